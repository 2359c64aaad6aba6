/* Objects as mappings and as keys, for language bindings. */
#include "ark/binding_lookup.h"

#include "api/datum.h"
#include "object/property.h"

napi_status ark_root_get_own(napi_env env, ark_root root, ark_text name, ark_datum *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(root && name.bytes && result);
    API_ROOT_OBJECT(o, root);
    value key = key_from_bytes(env, name.bytes, name.length);
    API_TRY(key);
    const shape *s = object_shape(o);
    bool is_own = cached_data_property(env, s, key) != NULL || shape_find(env, s, key) != NULL;
    API_RETURN_DATUM(result, is_own ? object_get(env, o, key) : VALUE_REMOVED);
}

napi_status ark_get_identity(napi_env env, napi_value handle, uint64_t *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_VALUE(v, handle);
    API_RETURN(result, v); /* nothing ever moves */
}
