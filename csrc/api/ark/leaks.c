/* Finding leaks. */
#include "inspect/leaks.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/api.h"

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
    survey_root own[2] = {{value_cell(target), is_pin ? "reference" : "local handle", env},
                          {own_root != NULL ? value_cell(target) : NULL, own_root, env}};
    env->held_text = VALUE_EMPTY;
    mutator_leave(env_mutator(env));
    return outcome(env, path_find(NULL, own, result));
}

napi_status ark_find_class_path(napi_env env, const char *name, ark_path **result) {
    API_CHECK_ENV(env);
    API_NOT_NULL(name && result);
    return outcome(env, path_find(name, (survey_root[2]){0}, result));
}

void ark_free_path(ark_path *path) { free(path); }

static napi_status file_failure(napi_env env, int reason) {
    api_fail(env, napi_generic_failure, ark_cause_none, "The snapshot's file cannot be written");
    errno = reason;
    return napi_generic_failure;
}

napi_status ark_write_heap_snapshot(napi_env env, const char *name) {
    API_CHECK_ENV(env);
    API_NOT_NULL(name);
    int descriptor = open(name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (file == NULL) {
        int reason = errno;
        if (descriptor >= 0) close(descriptor);
        return file_failure(env, reason);
    }
    bool had_memory = snapshot_write(file), lost_some = ferror(file);
    if (fclose(file) != 0) return file_failure(env, errno);
    return lost_some ? file_failure(env, EIO) : outcome(env, had_memory);
}
