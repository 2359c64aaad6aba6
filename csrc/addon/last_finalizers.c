#include "addon/last_finalizers.h"

#include <search.h>
#include <stdlib.h>

#include "addon/module.h"
#include "addon/ring.h"
#include "object/realm.h"

typedef struct {
    ring link;
    napi_cleanup_hook callback;
    void *data;
    const module *module;
} last_finalizer;

typedef struct {
    ring all;
    void *by_data; /* a tsearch tree */
} registry;

static realm_part registry_part;

static int compare_data(const void *left, const void *right) {
    return memcmp((const void *)&((const last_finalizer *)left)->data,
                  (const void *)&((const last_finalizer *)right)->data, sizeof(void *));
}

static void forget(registry *known, last_finalizer *f) {
    tdelete(f, &known->by_data, compare_data);
    ring_remove(&f->link);
    free(f);
}

bool last_finalizer_add(napi_env env, napi_cleanup_hook callback, void *data) {
    registry *known = realm_part_state(env, &registry_part);
    last_finalizer *fresh = known != NULL ? malloc(sizeof *fresh) : NULL;
    if (fresh == NULL) return env_out_of_memory(env);
    *fresh = (last_finalizer){.callback = callback, .data = data, .module = running_module(env)};
    last_finalizer **found = (last_finalizer **)tsearch(fresh, &known->by_data, compare_data);
    if (found != NULL && *found == fresh) {
        ring_append(&known->all, &fresh->link);
    } else {
        free(fresh);
    }
    return found != NULL || env_out_of_memory(env);
}

void last_finalizer_remove(napi_env env, napi_cleanup_hook callback, void *data) {
    registry *known = env->realm->parts[registry_part.place];
    if (known == NULL) return;
    last_finalizer **found =
        (last_finalizer **)tfind(&(last_finalizer){.data = data}, &known->by_data, compare_data);
    if (found != NULL && (*found)->callback == callback) forget(known, *found);
}

static void run_all(napi_env env, void *state) {
    registry *known = state;
    mutator_resume(env_mutator(env));
    for (last_finalizer *f; (f = ring_last(&known->all)) != NULL; env_forget_failure(env)) {
        last_finalizer due = *f;
        forget(known, f);
        call frame;
        module_code_begin(env, &frame, due.module);
        due.callback(due.data);
        host_code_end(env, &frame);
    }
    mutator_leave(env_mutator(env));
}

/* Instance data has the order 0. */
static realm_part registry_part = {.size = sizeof(registry), .order = 1, .release = run_all};

AT_LOAD void register_last_finalizers(void) { realm_add_part(&registry_part); }
