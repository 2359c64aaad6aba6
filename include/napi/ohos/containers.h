/** OpenHarmony's maps. Each function takes a Map, a SendableMap or a ConcurrentMap. */
#ifndef ARK_NAPI_OHOS_CONTAINERS_H
#define ARK_NAPI_OHOS_CONTAINERS_H

#include "../../js_native_api_types.h"
#include "serialization.h"

EXTERN_C_START

NAPI_EXTERN napi_status napi_create_map(napi_env env, napi_value *result);
NAPI_EXTERN napi_status napi_create_sendable_map(napi_env env, napi_value *result);
/** True for a Map, a SendableMap and a ConcurrentMap. */
NAPI_EXTERN napi_status napi_is_map(napi_env env, napi_value value, bool *result);
/** True for a Set and a SendableSet. */
NAPI_EXTERN napi_status napi_is_set(napi_env env, napi_value value, bool *result);
/** True only for the iterator of a local Map. */
NAPI_EXTERN napi_status napi_is_map_iterator(napi_env env, napi_value value, bool *result);

/** A shared map throws BusinessError 401 unless the key and the value are sendable. */
NAPI_EXTERN napi_status napi_map_set_property(napi_env env, napi_value map, napi_value key,
                                              napi_value value);
NAPI_EXTERN napi_status napi_map_set_named_property(napi_env env, napi_value map,
                                                    const char *utf8name, napi_value value);
/** A missing key gives `undefined`. */
NAPI_EXTERN napi_status napi_map_get_property(napi_env env, napi_value map, napi_value key,
                                              napi_value *result);
NAPI_EXTERN napi_status napi_map_get_named_property(napi_env env, napi_value map,
                                                    const char *utf8name, napi_value *result);
NAPI_EXTERN napi_status napi_map_has_property(napi_env env, napi_value map, napi_value key,
                                              bool *result);
NAPI_EXTERN napi_status napi_map_has_named_property(napi_env env, napi_value map,
                                                    const char *utf8name, bool *result);
/** A missing key is no error. */
NAPI_EXTERN napi_status napi_map_delete_property(napi_env env, napi_value map, napi_value key);
NAPI_EXTERN napi_status napi_map_clear(napi_env env, napi_value map);
NAPI_EXTERN napi_status napi_map_get_size(napi_env env, napi_value map, uint32_t *result);

/** A local iterator, in insertion order. It sees the changes that are made between its steps. */
NAPI_EXTERN napi_status napi_map_get_entries(napi_env env, napi_value map, napi_value *result);
NAPI_EXTERN napi_status napi_map_get_keys(napi_env env, napi_value map, napi_value *result);
NAPI_EXTERN napi_status napi_map_get_values(napi_env env, napi_value map, napi_value *result);
/** A local `{value, done}`, in which an entry is a local `[key, value]`. */
NAPI_EXTERN napi_status napi_map_iterator_get_next(napi_env env, napi_value iterator,
                                                   napi_value *result);

EXTERN_C_END

#endif
