/* Maps and sets, by handle. */
#include "api/keyed.h"
#include "containers/map/map_class.h"
#include "object/unicode.h"

typedef bool (*predicate)(value v);

static napi_status create(napi_env env, ark_kind kind, bool is_local, napi_value *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_RETURN_HANDLE(result, cell_value(map_new(env, kind, 0, is_local)));
}

napi_status napi_create_map(napi_env env, napi_value *result) {
    return create(env, ark_kind_map, true, result);
}
napi_status napi_create_sendable_map(napi_env env, napi_value *result) {
    return create(env, ark_kind_map, false, result);
}
napi_status ark_create_concurrent_map(napi_env env, napi_value *result) {
    return create(env, ark_kind_concurrent_map, false, result);
}
napi_status ark_create_set(napi_env env, bool sendable, napi_value *result) {
    return create(env, ark_kind_set, !sendable, result);
}

static bool is_local_map_iterator(value v) {
    return map_iterator_class(v) == map_class(ark_kind_map, true);
}

napi_status napi_is_map(napi_env env, napi_value handle, bool *result) {
    return api_test(env, value_is_map, handle, result);
}
napi_status napi_is_set(napi_env env, napi_value handle, bool *result) {
    return api_test(env, value_is_set, handle, result);
}
napi_status napi_is_map_iterator(napi_env env, napi_value handle, bool *result) {
    return api_test(env, is_local_map_iterator, handle, result);
}

/* A key comes as a handle or as a name. */
typedef struct {
    napi_value handle;
    const char *name;
} given_key;

INLINE napi_status find_key(napi_env env, given_key given, table_key *key) {
    if (given.name == NULL) {
        API_VALUE(v, given.handle);
        key_set_value(key, v);
        return napi_ok;
    }
    size_t length = strlen(given.name);
    if (LIKELY(bytes_are_ascii(given.name, length))) {
        key_set_text(key, given.name, length, true);
        return napi_ok;
    }
    const string *repaired = string_from_utf8(env, given.name, length);
    if (repaired == NULL) return api_failure(env);
    key_set_value(key, cell_value(repaired));
    return napi_ok;
}

/* Declares `m` and `key`. */
#define API_ENTRY(accepts, target, given)                                                          \
    API_NOT_NULL((given).handle || (given).name);                                                  \
    API_KEYED(accepts, m, target);                                                                 \
    table_key key = {0};                                                                           \
    API_TRY_STATUS(find_key(env, given, &key))

INLINE napi_status put(napi_env env, predicate accepts, napi_value target, given_key given,
                       napi_value content) {
    API_ENTER_GUARDED(env);
    API_VALUE(v, content);
    API_ENTRY(accepts, target, given);
    API_TRY(map_exchange(env, m, &key, MAP_ANYTHING, v));
    return api_ok(env);
}

INLINE napi_status get(napi_env env, napi_value target, given_key given, napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result);
    API_ENTRY(value_is_map, target, given);
    value found = map_get(env, m, &key);
    API_RETURN_HANDLE(result, found != VALUE_REMOVED ? found : VALUE_UNDEFINED);
}

INLINE napi_status has(napi_env env, predicate accepts, napi_value target, given_key given,
                       bool *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result);
    API_ENTRY(accepts, target, given);
    value found = map_get(env, m, &key);
    API_TRY(found);
    API_RETURN(result, found != VALUE_REMOVED);
}

static napi_status delete_key(napi_env env, predicate accepts, napi_value target, given_key given,
                              bool *deleted) {
    API_ENTER_GUARDED(env);
    API_ENTRY(accepts, target, given);
    value found = map_exchange(env, m, &key, MAP_ANYTHING, VALUE_REMOVED);
    API_TRY(found);
    if (deleted != NULL) *deleted = found != VALUE_REMOVED;
    return api_ok(env);
}

static napi_status clear(napi_env env, predicate accepts, napi_value target) {
    API_ENTER_GUARDED(env);
    API_KEYED(accepts, m, target);
    API_TRY(map_clear(env, m));
    return api_ok(env);
}

static napi_status get_size(napi_env env, predicate accepts, napi_value target, uint32_t *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result);
    API_KEYED(accepts, m, target);
    size_t size = 0;
    API_TRY(map_size(env, m, &size));
    API_RETURN(result, (uint32_t)size);
}

napi_status napi_map_set_property(napi_env env, napi_value target, napi_value key, napi_value v) {
    return put(env, value_is_map, target, (given_key){.handle = key}, v);
}
napi_status napi_map_set_named_property(napi_env env, napi_value target, const char *name,
                                        napi_value v) {
    return put(env, value_is_map, target, (given_key){.name = name}, v);
}
napi_status napi_map_get_property(napi_env env, napi_value target, napi_value key,
                                  napi_value *result) {
    return get(env, target, (given_key){.handle = key}, result);
}
napi_status napi_map_get_named_property(napi_env env, napi_value target, const char *name,
                                        napi_value *result) {
    return get(env, target, (given_key){.name = name}, result);
}
napi_status napi_map_has_property(napi_env env, napi_value target, napi_value key, bool *result) {
    return has(env, value_is_map, target, (given_key){.handle = key}, result);
}
napi_status napi_map_has_named_property(napi_env env, napi_value target, const char *name,
                                        bool *result) {
    return has(env, value_is_map, target, (given_key){.name = name}, result);
}
napi_status napi_map_delete_property(napi_env env, napi_value target, napi_value key) {
    return delete_key(env, value_is_map, target, (given_key){.handle = key}, NULL);
}
napi_status napi_map_clear(napi_env env, napi_value target) {
    return clear(env, value_is_map, target);
}
napi_status napi_map_get_size(napi_env env, napi_value target, uint32_t *result) {
    return get_size(env, value_is_map, target, result);
}

napi_status ark_set_add(napi_env env, napi_value target, napi_value item) {
    return put(env, value_is_set, target, (given_key){.handle = item}, item);
}
napi_status ark_set_has(napi_env env, napi_value target, napi_value item, bool *result) {
    return has(env, value_is_set, target, (given_key){.handle = item}, result);
}
napi_status ark_set_delete(napi_env env, napi_value target, napi_value item, bool *deleted) {
    return delete_key(env, value_is_set, target, (given_key){.handle = item}, deleted);
}
napi_status ark_set_clear(napi_env env, napi_value target) {
    return clear(env, value_is_set, target);
}
napi_status ark_set_get_size(napi_env env, napi_value target, uint32_t *result) {
    return get_size(env, value_is_set, target, result);
}

static napi_status get_iterator(napi_env env, predicate accepts, napi_value target,
                                iterator_mode mode, napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result);
    API_KEYED(accepts, m, target);
    API_RETURN_HANDLE(result, cell_value(map_iterator_new(env, m, mode)));
}

napi_status napi_map_get_entries(napi_env env, napi_value target, napi_value *result) {
    return get_iterator(env, value_is_map, target, ITERATE_ENTRIES, result);
}
napi_status napi_map_get_keys(napi_env env, napi_value target, napi_value *result) {
    return get_iterator(env, value_is_map, target, ITERATE_KEYS, result);
}
napi_status napi_map_get_values(napi_env env, napi_value target, napi_value *result) {
    return get_iterator(env, value_is_map, target, ITERATE_VALUES, result);
}

napi_status ark_set_get_entries(napi_env env, napi_value target, napi_value *result) {
    return get_iterator(env, value_is_set, target, ITERATE_ENTRIES, result);
}

static bool is_keyed_iterator(value v) { return map_iterator_class(v) != NULL; }

static bool is_map_iterator(value v) {
    return map_iterator_class(v) != NULL && map_iterator_class(v)->layout.kind != ark_kind_set;
}

static napi_status get_next(napi_env env, predicate accepts, napi_value handle,
                            napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result);
    API_VALUE_IF(accepts, it, handle, napi_object_expected);
    API_TRY(locals_reserve(env, 1));
    API_RETURN_HANDLE(result, iterator_next(env, value_cell(it)));
}

napi_status napi_map_iterator_get_next(napi_env env, napi_value handle, napi_value *result) {
    return get_next(env, is_map_iterator, handle, result);
}
napi_status ark_map_iterator_next(napi_env env, napi_value handle, napi_value *result) {
    return get_next(env, is_keyed_iterator, handle, result);
}

napi_status ark_map_iterator_get_state(napi_env env, napi_value handle, const char **gives,
                                       uint32_t *position) {
    static const char *const names[] = {
        [ITERATE_VALUES] = "values", [ITERATE_KEYS] = "keys", [ITERATE_ENTRIES] = "entries"};
    API_ENTER(env);
    API_NOT_NULL(gives && position);
    API_VALUE_IF(is_keyed_iterator, v, handle, napi_object_expected);
    *gives = names[((const iterator *)value_cell(v))->mode];
    API_RETURN(position, map_iterator_slot(value_cell(v)));
}

napi_status ark_map_iterator_get_source(napi_env env, napi_value handle, ark_kind *kind,
                                        bool *sendable) {
    API_ENTER(env);
    API_NOT_NULL(kind && sendable);
    API_VALUE(v, handle);
    const builtin_class *source = map_iterator_class(v);
    *sendable = source != NULL && source->intrinsic.shared;
    API_RETURN(kind, source != NULL ? source->layout.kind : ark_kind_undefined);
}
