/* The fields and properties of shared objects, by root. */
#pragma once

#include "binding/datum.h"

/* Whether a shared object shows it among its items. Nothing is ever removed from a shared shape. */
INLINE bool property_is_item(const property *p) {
    return (p->flags & PROPERTY_ENUMERABLE) && !value_is(p->key, ark_kind_symbol);
}

/* For code that recurses: throws a RangeError, as a call would, if the stack is nearly used up. */
napi_status ark_check_stack(napi_env env) ARK_PRIVATE(ark_check_stack);

/* May run a getter. */
napi_status ark_root_get_field(napi_env env, ark_root object, ark_field field, ark_datum *result)
    ARK_PRIVATE(ark_root_get_field);
/* May run a setter. */
napi_status ark_root_set_field(napi_env env, ark_root object, ark_field field,
                               const ark_datum *datum) ARK_PRIVATE(ark_root_set_field);
/* As `ark_new_record`. The error for a refused value has the field's name as its `key`. */
napi_status ark_root_new_record(napi_env env, ark_root sendable_class, size_t count,
                                const ark_datum *values, ark_root *result)
    ARK_PRIVATE(ark_root_new_record);

/*
 * Reads an own named property, which may run its getter; absent if there is none. `name` is
 * well-formed UTF-8.
 */
napi_status ark_root_get_own(napi_env env, ark_root object, ark_text name, ark_datum *result)
    ARK_PRIVATE(ark_root_get_own);
/* As `ark_root_set_field`, by name. */
napi_status ark_root_set_named(napi_env env, ark_root object, ark_text name, const ark_datum *datum)
    ARK_PRIVATE(ark_root_set_named);
/*
 * Counts an object's items: its own enumerable properties, less symbols and a container's
 * elements. Asking again about one layout takes constant time.
 */
napi_status ark_root_count_items(napi_env env, ark_root object, size_t *result)
    ARK_PRIVATE(ark_root_count_items);
/*
 * Reads the next item, in the order of their definition. `cursor` starts at 0. The key is text that
 * is good while the object lives, an integer for an index, or absent at the end. Reading `value`
 * may run a getter; it may be NULL.
 */
napi_status ark_root_next_item(napi_env env, ark_root object, uint32_t *cursor, ark_datum *key,
                               ark_datum *value) ARK_PRIVATE(ark_root_next_item);
/* As `root_identity`, for local values too. It is good while the value lives. */
napi_status ark_get_identity(napi_env env, napi_value value, uint64_t *result)
    ARK_PRIVATE(ark_get_identity);

/* The property key for a binding's name. The mutator is running. */
value key_from_name(napi_env env, ark_text name);
