/* Objects as mappings and as keys, for language bindings. */
#include "ark/binding_lookup.h"

#include "api/datum.h"
#include "object/enumerate.h"
#include "object/property.h"

static NOINLINE value key_from_new_text(napi_env env, ark_text name) {
    value key = key_from_bytes(env, name.bytes, name.length);
    /* The cache is also read for C strings, which a NUL would end. */
    if (value_is_cell(key) && memchr(name.bytes, '\0', name.length) == NULL)
        *name_cache_entry(env, name.bytes) = value_cell(key);
    return key;
}

/* A binding's names are mostly constants, so the address is a good guess. */
INLINE value key_from_text(napi_env env, ark_text name) {
    const string *guess = *name_cache_entry(env, name.bytes);
    return LIKELY(guess != NULL && string_has_bytes(guess, name.bytes, name.length))
               ? cell_value(guess)
               : key_from_new_text(env, name);
}

napi_status ark_root_get_own(napi_env env, ark_root root, ark_text name, ark_datum *result) {
    API_ENTER_INSPECTING(env);
    API_NOT_NULL(root && name.bytes && result);
    API_ROOT_OBJECT(o, root);
    value key = key_from_text(env, name);
    API_TRY(key);
    const shape *s = object_shape(o);
    const property *p = shape_find(env, s, key);
    API_RETURN_DATUM(result, p == NULL                      ? VALUE_REMOVED
                             : p->flags & PROPERTY_ACCESSOR ? property_read(env, o, o, p)
                                                            : slot_load(property_slot(o, s, p)));
}

napi_status ark_root_set_named(napi_env env, ark_root root, ark_text name, const ark_datum *datum) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(root && name.bytes && datum);
    API_ROOT_OBJECT(o, root);
    value key = key_from_text(env, name);
    API_TRY(key);
    API_DATUM(v, datum);
    const shape *s = object_shape(o);
    const property *p = cached_data_property(env, s, key);
    API_TRY(LIKELY(p != NULL) ? store(env, o, p, property_slot(o, s, p), v, NUMBERS_EXACT)
                              : object_set_slowly(env, o, key, v, NUMBERS_EXACT));
    return api_ok(env);
}

napi_status ark_root_count_keys(napi_env env, ark_root root, size_t *result) {
    /* A shared shape never changes, and its id is never reused. */
    static _Thread_local struct tally {
        uint64_t shape_id;
        size_t count;
    } tallies[16];
    API_ENTER_INSPECTING(env);
    API_NOT_NULL(root && result);
    API_ROOT_OBJECT(o, root);
    uint64_t id = object_shape(o)->id;
    struct tally *known = &tallies[id % COUNT_OF(tallies)];
    if (LIKELY(known->shape_id == id)) API_RETURN(result, known->count);
    key_query query = {.filter = napi_key_enumerable | napi_key_skip_symbols, .as_defined = true};
    size_t count = 0;
    API_TRY(object_keys(env, o, query, &count));
    if (object_descriptor_of(o)->element_count == NULL) *known = (struct tally){id, count};
    API_RETURN(result, count);
}

napi_status ark_get_identity(napi_env env, napi_value handle, uint64_t *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_VALUE(v, handle);
    API_RETURN(result, v); /* nothing ever moves */
}
