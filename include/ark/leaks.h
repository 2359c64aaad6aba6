/**
 * Finding leaks: what is alive, and what keeps it so.
 *
 * Each call collects, and stops every thread's use of the heap for a time that is linear in the
 * live objects. A kind of root is one of these strings:
 *
 * - "local handle": a `napi_value` of an open scope, or one made with no scope open.
 * - "reference": a `napi_ref` with a count above 0, or a C++ `Global`.
 * - "sendable reference": a `napi_sendable_ref`, or a C++ `SendableGlobal`.
 * - "proxy": an `ark_root`, which is what a Python proxy holds. So are the built-in classes held.
 * - "pending exception".
 * - "shared module".
 * - "runtime": a queued job, a wait in progress or a global object.
 */
#ifndef ARK_LEAKS_H
#define ARK_LEAKS_H

#include "values.h"

EXTERN_C_START

/** The live values of one class. Classes with one name count as one. */
typedef struct {
    /** For what has no class: "Object", "Function", "(string)", "(layouts)" and the like. */
    const char *name;
    bool is_local;
    size_t count;
    /** Includes backing stores, but not the other values that the instances hold. */
    size_t bytes;
    /** The sizes that hosts have reported for wrapped pointers and external buffers. */
    size_t native_bytes;
} ark_class_count;

typedef struct {
    /** Only to compare with: it may belong to another thread, or have been destroyed since. */
    napi_env env;
    ark_env_stats stats;
} ark_env_count;

typedef struct {
    const char *kind;
    /** How many roots of this kind hold something in the heap. */
    size_t count;
} ark_root_count;

typedef struct {
    size_t class_count;
    /** The most bytes first. */
    const ark_class_count *classes;
    size_t env_count;
    const ark_env_count *envs;
    size_t root_count;
    const ark_root_count *roots;
} ark_census;

/** Counts what is alive by class, the handles of every env, and the roots by kind. */
NAPI_EXTERN napi_status ark_take_census(napi_env env, ark_census **result);
/** NULL is ignored. */
NAPI_EXTERN void ark_free_census(ark_census *census);

typedef struct {
    /** `.field`, `[3]`, `["key"]`, or something like `<key>` or `<class>`. Empty at the root. */
    const char *edge;
    /** The class of the value that the edge leads to, named as in a census. */
    const char *name;
} ark_path_step;

typedef struct {
    const char *root_kind;
    /** The env that has the root, only to compare with. NULL for a root of the process. */
    napi_env root_env;
    /** At least 1. The first is the value that the root holds. */
    size_t step_count;
    const ark_path_step *steps;
    /** Where the root was made, as lines of text, or NULL. See `ark_track_references`. */
    const char *origin;
} ark_path;

/**
 * From now on, records the stack that makes each reference, sendable reference or root, for paths.
 * Turning it off drops the records. `ARK_TRACK_REFERENCES=1` turns it on from the start.
 */
NAPI_EXTERN void ark_track_references(bool enabled);

/**
 * A shortest path from a root to `value`, or NULL if only the caller holds it. The handle `value`
 * does not count as a root, nor does one more of the kind `own_root`, unless that is NULL.
 */
NAPI_EXTERN napi_status ark_find_path(napi_env env, napi_value value, const char *own_root,
                                      ark_path **result);
/**
 * A shortest path to a typical instance of a class in the census, or NULL if it has none. That is
 * the middle one by distance from the roots, so it is a leaked one if a leak holds most of them.
 */
NAPI_EXTERN napi_status ark_find_class_path(napi_env env, const char *name, ark_path **result);
/** NULL is ignored. */
NAPI_EXTERN void ark_free_path(ark_path *path);

/**
 * Writes a `.heapsnapshot` file for Chrome DevTools. It shows the heap's strings, so a new file is
 * readable by its owner only. If the file fails, it gives `napi_generic_failure` and sets `errno`.
 */
NAPI_EXTERN napi_status ark_write_heap_snapshot(napi_env env, const char *file);

EXTERN_C_END

#endif
