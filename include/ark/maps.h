/** Sets, ConcurrentMap, atomic changes of one entry, and walks that allocate nothing. */
#ifndef ARK_MAPS_H
#define ARK_MAPS_H

#include "root.h"

EXTERN_C_START

/** A local Set or a SendableSet. */
NAPI_EXTERN napi_status ark_create_set(napi_env env, bool sendable, napi_value *result);
/** A shared map that never reports a conflict. The `napi_map_` functions take it. */
NAPI_EXTERN napi_status ark_create_concurrent_map(napi_env env, napi_value *result);

/** A SendableSet throws BusinessError 401 unless the value is sendable. */
NAPI_EXTERN napi_status ark_set_add(napi_env env, napi_value set, napi_value value);
NAPI_EXTERN napi_status ark_set_has(napi_env env, napi_value set, napi_value value, bool *result);
/** `deleted` may be NULL. */
NAPI_EXTERN napi_status ark_set_delete(napi_env env, napi_value set, napi_value value,
                                       bool *deleted);
NAPI_EXTERN napi_status ark_set_clear(napi_env env, napi_value set);
NAPI_EXTERN napi_status ark_set_get_size(napi_env env, napi_value set, uint32_t *result);

/**
 * If the key's value equals `expected`, makes it `desired`, in one step. `found` gets the value
 * that was there. In all three, NULL means that there is no entry. `found` itself may be NULL.
 */
NAPI_EXTERN napi_status ark_map_compare_exchange(napi_env env, napi_value map, napi_value key,
                                                 napi_value expected, napi_value desired,
                                                 napi_value *found, bool *exchanged);
/** Copies all the entries of one map into another, or of one set into another; or else none. */
NAPI_EXTERN napi_status ark_map_put_all(napi_env env, napi_value target, napi_value source);
/** Deletes all the keys of one map or set from another, in one write. */
NAPI_EXTERN napi_status ark_map_delete_all(napi_env env, napi_value target, napi_value source);

/** Where an item of two sets is. A union is all three parts. */
typedef enum { ark_set_only_first = 1, ark_set_in_both = 2, ark_set_only_second = 4 } ark_set_part;

/**
 * A new set of the items in `parts`, which are `ark_set_part` bits. It is Sendable if both are.
 * Those of the first set come first; but an intersection has the items and the order of the
 * smaller.
 */
NAPI_EXTERN napi_status ark_set_combine(napi_env env, napi_value first, napi_value second,
                                        uint32_t parts, napi_value *result);

/** A place between two entries. It stays valid whatever is done to the map. Zeroed, it is first. */
typedef struct {
    /** `UINT64_MAX` is after the last entry. */
    uint64_t serial;
    uint32_t hint;
} ark_map_cursor;

/**
 * Gives the entry after the cursor and moves past it; at the end, NULL. A set's value is its key.
 * `value` may be NULL.
 */
NAPI_EXTERN napi_status ark_map_next(napi_env env, napi_value map_or_set, ark_map_cursor *cursor,
                                     napi_value *key, napi_value *value);
/**
 * Moves past the next entry that `other` does not have with a strictly equal value. It gives that
 * value, or NULL at the end; and the value in `other`, or NULL. Both are maps, or both sets.
 */
NAPI_EXTERN napi_status ark_map_next_difference(napi_env env, napi_value map_or_set,
                                                napi_value other, ark_map_cursor *cursor,
                                                napi_value *value, napi_value *other_value);
/** `GetTotalElements`: the slots in use, those of deleted entries included. */
NAPI_EXTERN napi_status ark_map_get_slot_count(napi_env env, napi_value map_or_set,
                                               uint32_t *result);
/**
 * `GetKey` and `GetValue`: the entry in a slot, or NULL if it has none. Any change may renumber the
 * slots. `value` may be NULL.
 */
NAPI_EXTERN napi_status ark_map_get_slot(napi_env env, napi_value map_or_set, uint32_t slot,
                                         napi_value *key, napi_value *value);
/** What an iterator walks: `ark_kind_undefined` unless `value` is one of a map or a set. */
NAPI_EXTERN napi_status ark_map_iterator_get_source(napi_env env, napi_value value, ark_kind *kind,
                                                    bool *sendable);
/** An iterator over a set's entries, each of which is a local `[value, value]`. */
NAPI_EXTERN napi_status ark_set_get_entries(napi_env env, napi_value set, napi_value *result);
/** As `napi_map_iterator_get_next`, for an iterator of a set too. */
NAPI_EXTERN napi_status ark_map_iterator_next(napi_env env, napi_value iterator,
                                              napi_value *result);
/** What it gives, as "keys", "values" or "entries", and the slot at which it will look next. */
NAPI_EXTERN napi_status ark_map_iterator_get_state(napi_env env, napi_value iterator,
                                                   const char **gives, uint32_t *slot);

EXTERN_C_END

#endif
