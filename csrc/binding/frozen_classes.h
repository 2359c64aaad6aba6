/* Makes a record class frozen, or a value class: see object/frozen_class.h. */
#pragma once

#include "binding/datum.h"
#include "object/frozen_class.h"

/*
 * For a class with read-only fields that has no instances yet. `compared` tells for each field
 * whether it counts, or is NULL if instances compare by identity.
 */
napi_status ark_freeze_class(napi_env env, napi_value sendable_class, const char *compared,
                             size_t count) ARK_PRIVATE(ark_freeze_class);

/* These need no running mutator, and do nothing to an instance of any other class. */
INLINE void root_open_record(ark_root root) {
    void *o = value_cell(root_value(root));
    if (record_is_frozen(o)) cell_set_flags(o, RECORD_OPEN);
}

INLINE void root_settle_record(ark_root root) {
    void *o = value_cell(root_value(root));
    if (record_is_frozen(o)) record_settle(o);
}
