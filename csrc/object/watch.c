#include "object/watch.h"

#include <stdlib.h>

#include "heap/collector.h"
#include "object/realm.h"

typedef struct {
    native *first;
} watch_list;

static bool is_still_watched(const realm *owner, const native *watch) {
    const reference *entry = reference_find(&owner->references, (uintptr_t)watch->hint);
    value target = entry != NULL ? slot_load(&entry->content) : VALUE_EMPTY;
    return value_is_cell(target) ? cell_is_marked(value_cell(target)) : target != VALUE_EMPTY;
}

static void make_due(realm *owner, native **link) {
    native *watch = *link;
    *link = watch->next;
    watch->next = owner->due_natives;
    owner->due_natives = watch;
}

static void close_watches(napi_env env, void *state) {
    watch_list *list = state;
    mutator_enter(env_mutator(env));
    while (list->first != NULL) make_due(env->realm, &list->first);
    mutator_leave(env_mutator(env));
}

static realm_part part = {.size = sizeof(watch_list), .close = close_watches};

bool watch_reference(napi_env env, uint64_t token, napi_finalize finalize, void *data) {
    watch_list *list = realm_part_state(env, &part);
    native *watch =
        list != NULL
            ? native_new(env, (native_data){data, finalize, (void *)(uintptr_t)token, 0}, true)
            : NULL;
    if (watch == NULL) return false;
    watch->next = list->first;
    list->first = watch;
    return true;
}

static void return_text(napi_env env, void *data, void *token) {
    host_text given = *(host_text *)data;
    free(data);
    mutator_enter(env_mutator(env));
    reference *weak = reference_find(&env->realm->references, (uintptr_t)token);
    if (weak != NULL) reference_delete(&env->realm->references, weak);
    mutator_leave(env_mutator(env));
    given.finalize((void *)given.text, given.hint);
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

static void trace_watches(tracer *t) {
    for (napi_env env = env_list(); env != NULL; env = env->next) {
        const watch_list *list = env->owns_realm ? env->realm->parts[part.place] : NULL;
        for (const native *watch = list != NULL ? list->first : NULL; watch != NULL;
             watch = watch->next)
            trace_cell(t, watch);
    }
}

static size_t sweep_watches(void) {
    for (napi_env env = env_list(); env != NULL; env = env->next) {
        realm *owner = env->realm;
        watch_list *list = env->owns_realm ? owner->parts[part.place] : NULL;
        if (list == NULL) continue;
        for (native **link = &list->first; *link != NULL;) {
            if (is_still_watched(owner, *link)) {
                link = &(*link)->next;
            } else {
                make_due(owner, link);
            }
        }
        if (owner->due_natives != NULL && owner->on_finalizers_due != NULL)
            owner->on_finalizers_due(owner);
    }
    return 0;
}

AT_LOAD void register_watches(void) {
    static heap_client client = {.trace_roots = trace_watches, .sweep_weak = sweep_watches};
    realm_add_part(&part);
    heap_add_client(&client);
}
