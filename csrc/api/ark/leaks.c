/* Finding leaks. */
#include "inspect/leaks.h"

#include <errno.h>
#include <stdlib.h>

#include "api/api.h"
#include "object/origins.h"

static napi_status outcome(napi_env env, bool had_memory) {
    return had_memory ? api_ok(env)
                      : api_fail(env, napi_generic_failure, ark_cause_out_of_memory,
                                 "There is no memory to survey the heap");
}

napi_status ark_take_census(napi_env env, ark_census **result) {
    API_CHECK_ENV(env);
    API_NOT_NULL(result);
    ark_census *census = census_take();
    if (census != NULL) *result = census;
    return outcome(env, census != NULL);
}

void ark_free_census(ark_census *census) { free(census); }

napi_status ark_find_path(napi_env env, napi_value handle, const char *own_root,
                          ark_path **result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_VALUE(target, handle);
    if (!value_is_cell(target)) API_RETURN(result, NULL);
    bool is_pin = ((uintptr_t)handle & REFERENCE_TAG) == REFERENCE_TAG;
    survey_root own[2] = {{value_cell(target), is_pin ? "reference" : "local handle", env, NULL},
                          {own_root != NULL ? value_cell(target) : NULL, own_root, env, NULL}};
    env->held_text = VALUE_EMPTY;
    mutator_leave(env_mutator(env));
    return outcome(env, path_find(NULL, own, result));
}

napi_status ark_find_class_path(napi_env env, const char *name, ark_path **result) {
    API_CHECK_ENV(env);
    API_NOT_NULL(name && result);
    return outcome(env, path_find(name, (survey_root[2]){0}, result));
}

void ark_track_references(bool enabled) { origins_want(enabled); }

void ark_free_path(ark_path *path) { free(path); }

napi_status ark_write_heap_snapshot(napi_env env, const char *name) {
    API_CHECK_ENV(env);
    API_NOT_NULL(name);
    bool had_memory = true;
    int reason = snapshot_save(name, &had_memory);
    if (reason == 0) return outcome(env, had_memory);
    api_fail(env, napi_generic_failure, ark_cause_none, "The snapshot's file cannot be written");
    errno = reason;
    return napi_generic_failure;
}
