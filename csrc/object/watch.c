#include "object/watch.h"

#include <stdlib.h>

bool watch_reference(napi_env env, uint64_t token, napi_finalize finalize, void *data) {
    native *watch =
        native_new(env, (native_data){data, finalize, (void *)(uintptr_t)token, 0}, true);
    if (watch != NULL) native_arm_as_watch(env, watch);
    return watch != NULL;
}

static void return_text(napi_env env, void *data, void *token) {
    host_text given = *(host_text *)data;
    free(data);
    mutator_enter(env_mutator(env));
    reference *weak = reference_find(&env->realm->references, (uintptr_t)token);
    if (weak != NULL) reference_delete(&env->realm->references, weak);
    mutator_leave(env_mutator(env));
    if (given.finalize != NULL) {
        given.finalize((void *)given.text, given.hint);
    } else {
        given.finalize_in_env(env, (void *)given.text, given.hint);
    }
}

bool watch_host_text(napi_env env, value made, host_text given) {
    host_text *kept = malloc(sizeof *kept);
    reference *weak = kept != NULL ? reference_new(&env->realm->references, made, 0) : NULL;
    if (weak != NULL && watch_reference(env, LOAD_RELAXED(&weak->token), return_text, kept)) {
        *kept = given;
        return true;
    }
    if (weak != NULL) reference_delete(&env->realm->references, weak);
    free(kept);
    return env_out_of_memory(env);
}
