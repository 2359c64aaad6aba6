/*
 * Continuations: a fiber, and a guest env that uses the runner of whoever resumes it.
 *
 * - Switches happen while running, with no safepoint, so a bare value can cross.
 * - A suspended env has the dead mutator: calls on it fail, and its handles stay roots.
 * - The host has a frame open for the length of a run, so it cannot be destroyed meanwhile.
 * - A record's memory is never freed. A token also holds its serial number, so a stale one shows.
 */
#pragma once

#include "loop/fiber.h"
#include "loop/stack_observer.h"
#include "object/handles.h"

typedef enum {
    CONTINUATION_STALE,
    CONTINUATION_SUSPENDED, /* or not started */
    CONTINUATION_MOUNTED,
    CONTINUATION_FINISHED,
} continuation_state;

typedef struct continuation {
    _Atomic uint32_t stamp; /* the serial number, and the state in the low byte */
    bool started, cancelled, returned;
    napi_env env;
    fiber *fiber;
    /* It starts and ends with the mutator running. */
    void (*body)(struct continuation *self);
    void (*entry)(napi_env env, void *data);
    void *data;
    value crossing;
    /* While it is mounted. */
    napi_env host;
    const call *host_frame;
    const void *foreign_frame;
    struct continuation *next, **link; /* its owner's to use, while it exists */
} continuation;

extern _Atomic(const ark_stack_observer *) stack_observer;
extern const char continuation_no_stack[];

/*
 * It is suspended, and only without its own realm may its env be given locals before it starts. If
 * it fails with `*no_stack` set, nothing has been thrown or noted.
 */
continuation *continuation_new(napi_env host, bool own_realm, void (*body)(continuation *self),
                               bool *no_stack);
/* The body of a continuation that has an entry. */
void continuation_call_entry(continuation *self);

uint64_t continuation_token(const continuation *k);
/* Mounts it if it is suspended, or if `even_finished` and it has finished. Gives the old state. */
continuation_state continuation_claim(uint64_t token, bool even_finished, continuation **result);
/* For one that is claimed: runs it until it stops, with `crossing` going either way. */
void continuation_resume(napi_env host, continuation *k);
/* Resumes and unmounts it, and throws what it threw. The caller has reserved a handle for `out`. */
bool continuation_run(napi_env host, continuation *k, value in, napi_value *out, bool *done);
/* Gives up the claim. If it has returned, its env and stack end first. A safepoint. */
void continuation_unmount(napi_env host, continuation *k);
/* For one that is claimed: cancels it if it is suspended, and frees it. A safepoint. */
void continuation_destroy(napi_env host, continuation *k);

/* The continuation whose env this is, if the caller is on its stack. */
continuation *continuation_of(napi_env env);
/* Why it cannot be suspended now, or NULL. */
const char *continuation_pinned(const continuation *k);
/* From inside. False if it has been cancelled, before or meanwhile. */
bool continuation_suspend(continuation *k);
/* The same for one with an entry: finalizers that are due run first, and `out` crosses. */
bool continuation_yield(continuation *k, value out);
