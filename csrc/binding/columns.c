#include "binding/columns.h"

#include "columns/gather.h"

napi_status ark_gather_columns(napi_env env, napi_value records, napi_value declared, size_t *row,
                               column **result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(row && result);
    API_CELL(array, rows, records, ark_kind_array, napi_array_expected);
    API_REQUIRE(!object_is_local(rows), napi_array_expected);
    API_VALUE(declaration, declared);
    column *root = gather_columns(env, rows, declaration, row);
    API_TRY(root);
    API_RETURN(result, root);
}
