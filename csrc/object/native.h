/*
 * Native pointers and their finalizers.
 *
 * - A native is a leaf cell that its owner refers to, so the two die together.
 * - Once armed, its finalizer runs exactly once unless it is cancelled: a local one on its realm's
 *   thread, at teardown at the latest, and a shared one on the finalizer thread.
 * - Threads that outrun the finalizer thread wait for it, so that its queue stays bounded.
 * - Arm last, when nothing can fail any more, or a failed call would free the caller's data.
 */
#pragma once

#include "object/handles.h"

enum {
    NATIVE_TAGGED = CELL_KIND_FLAG,
    NATIVE_WATCH = CELL_KIND_FLAG << 1,
    NATIVE_REFERENCED = CELL_KIND_FLAG << 2,
    NATIVE_ENDS_WITH_REFERENCE = CELL_KIND_FLAG << 3,
};

typedef struct native {
    cell cell; /* the payload is the module that made it */
    void *pointer;
    _Atomic(napi_finalize) finalize;
    void *hint;
    _Atomic size_t size; /* counts toward the next collection */
    struct native *next;
} native;

typedef struct {
    void *pointer;
    napi_finalize finalize;
    void *hint;
    size_t size;
} native_data;

native *native_new(napi_env env, native_data data, bool is_local);
/* A shared one. The tag is part of it, so that no race can pair it with another pointer. */
native *native_new_tagged(napi_env env, native_data data, const napi_type_tag *tag);
/*
 * One that was handed out with the reference that `token` names. If it `ends_with_it`, deleting
 * that cancels a local one, even after its object has died.
 */
native *native_new_referenced(napi_env env, native_data data, bool is_local, uint64_t token,
                              bool ends_with_it);
/* For these three, `record` may be NULL. The first gives the token, or 0. */
uint64_t native_reference(const native *record);
bool native_is_tagged(const native *record);
bool native_has_tag(const native *record, const napi_type_tag *tag);
void native_arm(napi_env env, native *record);
/* For object/watch.h: a local one, that lasts as long as the reference whose token is its hint. */
void native_arm_as_watch(napi_env env, native *record);
/* Gives the finalizer that now will not run, to one caller only. */
INLINE napi_finalize native_cancel(native *record) {
    return atomic_exchange(&record->finalize, NULL);
}
/* Runs the finalizer now, unless it has run or was cancelled. A safepoint. */
void native_finalize(napi_env env, native *record);
/* Takes away what a finalizer has thrown, if anything, and reports it. A safepoint. */
void native_report_uncaught(napi_env env);
/* Set by the event loop. `has_user` is false if nobody can be expected to run that any more. */
extern void (*native_uncaught_handler)(napi_env env, value thrown, bool has_user);
/* Gives the new total, which never falls below zero. */
int64_t natives_adjust_external(napi_env env, int64_t change);

/* Runs the realm's due finalizers, unless they are already being run. A safepoint. */
void natives_finalize_due(napi_env env);
/* Waits for the shared finalizers that are due. The caller is not running. */
void natives_await_shared(void);

/* At teardown: finalizes all local natives, while not running; then passes on the shared ones. */
void natives_finalize_all(napi_env env);
void natives_hand_over(realm *owner);
