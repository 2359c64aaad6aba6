/* What the C API notes about a reference, and the references that come with a finalizer. */
#pragma once

#include "api/api.h"

enum {
    REFERENCE_AS_OPENHARMONY = 1,
    REFERENCE_HAS_FINALIZER = 2,
    /* Its count is one more than its user sees. A registered symbol must seem never to die. */
    REFERENCE_STAYS_STRONG = 4,
};

/* Deletes one that has a finalizer, and deals with that as its dialect does. A safepoint. */
void reference_delete_with_finalizer(napi_env env, reference *entry);
