#include "binding/tuples.h"

#include "api/ark/tuples.h"

napi_status ark_create_tuple_of_datums(napi_env env, napi_value tag_handle, size_t count,
                                       const ark_datum *items, napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result && (items || count == 0));
    API_NEW_TUPLE(t, tag_handle, count);
    for (size_t i = 0; i < count; i++) {
        API_DATUM(item, &items[i]);
        slot_init(&t->items[i], item);
    }
    API_RETURN_HANDLE(result, tuple_finish(env, t));
}

napi_status ark_root_tuple_get(napi_env env, ark_root root, size_t index, ark_datum *result,
                               size_t *length) {
    API_ENTER(env);
    API_NOT_NULL(root && result);
    API_REQUIRE(value_has_items(root_value(root)), napi_object_expected);
    const tuple *t = value_cell(root_value(root));
    if (length != NULL) *length = t->length;
    API_RETURN_DATUM(result, index < t->length ? tuple_at(t, index) : VALUE_REMOVED);
}
