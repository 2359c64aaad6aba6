/*
 * Watches: finalizers that belong to a weak reference, not to its value.
 *
 * - A watch is a local native whose hint is the reference's token. Only its realm's list holds it.
 * - It falls due in the first collection that finds the reference cleared or deleted, or when the
 *   realm closes. So it runs on the realm's thread even if the value was shared.
 */
#pragma once

#include "object/native.h"

/* The realm must not be closing. */
bool watch_reference(napi_env env, uint64_t token, napi_finalize finalize, void *data);

typedef struct {
    void (*finalize)(void *text, void *hint);
    const void *text;
    void *hint;
    napi_finalize finalize_in_env; /* instead of the first, as Node.js has it */
} host_text;

/* Gives the text back to its host once the string that was made of it has died. */
bool watch_host_text(napi_env env, value made, host_text given);
