#include "binding/objects.h"

#include "object/class.h"

#include "binding/field.h"
#include "object/property.h"

napi_status ark_check_stack(napi_env env) {
    API_ENTER(env);
    API_TRY(stack_check(env));
    return api_ok(env);
}

napi_status ark_root_get_field(napi_env env, ark_root root, ark_field field, ark_datum *result) {
    API_ENTER_INSPECTING(env);
    API_NOT_NULL(root && field && result);
    API_ROOT_OBJECT(o, root);
    value v = field_get(env, o, field);
    API_RETURN_DATUM(result, UNLIKELY(v == VALUE_UNDEFINED) && !object_has(env, o, field->key)
                                 ? VALUE_REMOVED
                                 : v);
}

napi_status ark_root_set_field(napi_env env, ark_root root, ark_field field,
                               const ark_datum *datum) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(root && field && datum);
    API_ROOT_OBJECT(o, root);
    API_DATUM(v, datum);
    API_TRY(field_set(env, o, field, v, NUMBERS_EXACT));
    return api_ok(env);
}

napi_status root_set_ascii(napi_env env, ark_root root, ark_field field, ark_text text) {
    API_ENTER_INSPECTING(env);
    API_ROOT_OBJECT(o, root);
    value v = cell_value(string_new(env, text.bytes, text.length, STRING_ASCII));
    API_TRY(v && field_set(env, o, field, v, NUMBERS_EXACT));
    return api_ok(env);
}

INLINE value datum_source(napi_env env, const void *values, size_t index) {
    return datum_value(env, (const ark_datum *)values + index);
}

napi_status ark_root_new_record(napi_env env, ark_root sendable_class, size_t count,
                                const ark_datum *values, ark_root *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(sendable_class && result && (values || count == 0));
    value f = root_value(sendable_class);
    API_REQUIRE(value_is_sendable_class(f), napi_function_expected);
    const shape *s = class_instance_shape(value_cell(f));
    bool has_only_fields = s->words == 1 + class_field_count(s);
    object *fresh = LIKELY(has_only_fields) ? object_allocate(env, s) : object_new(env, s);
    ark_root root;
    API_TRY(fresh && record_fill(env, fresh, count, datum_source, values, NUMBERS_EXACT) &&
            (root = root_for(env, cell_value(fresh))));
    API_RETURN(result, root);
}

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

value key_from_name(napi_env env, ark_text name) { return key_from_text(env, name); }

INLINE value own_value(napi_env env, object *o, const property *p) {
    return p->flags & PROPERTY_ACCESSOR ? property_read(env, o, o, p)
                                        : slot_load(property_slot(o, object_shape(o), p));
}

napi_status ark_root_get_own(napi_env env, ark_root root, ark_text name, ark_datum *result) {
    API_ENTER_INSPECTING(env);
    API_NOT_NULL(root && name.bytes && result);
    API_ROOT_OBJECT(o, root);
    value key = key_from_text(env, name);
    API_TRY(key);
    const property *p = shape_find(env, object_shape(o), key);
    API_RETURN_DATUM(result, p != NULL ? own_value(env, o, p) : VALUE_REMOVED);
}

napi_status ark_root_set_named(napi_env env, ark_root root, ark_text name, const ark_datum *datum) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(root && name.bytes && datum);
    API_ROOT_OBJECT(o, root);
    value key = key_from_text(env, name);
    API_TRY(key);
    API_DATUM(v, datum);
    API_TRY(object_set_by_rule(env, o, key, v, NUMBERS_EXACT));
    return api_ok(env);
}

napi_status ark_root_count_items(napi_env env, ark_root root, size_t *result) {
    /* A shared shape never changes, and its id is never reused. */
    static _Thread_local struct tally {
        uint64_t shape_id;
        size_t count;
    } tallies[16];
    API_ENTER(env);
    API_NOT_NULL(root && result);
    API_ROOT_OBJECT(o, root);
    const shape *s = object_shape(o);
    struct tally *known = &tallies[s->id % COUNT_OF(tallies)];
    if (known->shape_id != s->id) {
        *known = (struct tally){s->id, 0};
        for (uint32_t i = 0; i < s->count; i++)
            known->count += property_is_item(&s->table->entries[i]);
    }
    API_RETURN(result, known->count);
}

napi_status ark_root_next_item(napi_env env, ark_root root, uint32_t *cursor, ark_datum *key,
                               ark_datum *content) {
    API_ENTER_INSPECTING(env);
    API_NOT_NULL(root && cursor && key);
    API_ROOT_OBJECT(o, root);
    const shape *s = object_shape(o);
    uint32_t at = *cursor;
    while (at < s->count && !property_is_item(&s->table->entries[at])) at++;
    if (at >= s->count) API_RETURN_DATUM(key, VALUE_REMOVED);
    API_TRY(datum_set(env, s->table->entries[at].key, key));
    API_TRY(content == NULL || datum_set(env, own_value(env, o, &s->table->entries[at]), content));
    API_RETURN(cursor, at + 1);
}

napi_status ark_get_identity(napi_env env, napi_value handle, uint64_t *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_VALUE(v, handle);
    API_RETURN(result, v); /* nothing ever moves */
}
