#include "api/napi/dialect.h"

#include "object/convert.h"

napi_status api_failure_as(napi_env env, napi_status if_thrown) {
    return env->out_of_memory ? api_failure(env)
                              : api_fail(env, if_thrown, error_cause(env->exception), NULL);
}

napi_status api_box(napi_env env, napi_value handle, dialect as, napi_status if_nullish) {
    value primitive = handle_value(env, handle);
    if (as != AS_NODE || primitive == VALUE_EMPTY)
        return api_bad_handle(env, handle, napi_object_expected);
    const object *box = value_to_object(env, primitive);
    return box != NULL && env_keep(env, cell_value(box)) ? napi_ok
                                                         : api_failure_as(env, if_nullish);
}
