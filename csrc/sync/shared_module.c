#include "sync/shared_module.h"

#include <limits.h>
#include <stdlib.h>

#include "heap/collector.h"
#include "heap/os.h"
#include "heap/roots.h"
#include "object/hash.h"
#include "object/store.h"

enum { BUCKETS = 1024 };

struct shared_module {
    shared_module *next;
    slot made;
    _Atomic uint32_t settlements;
    bool claimed;
    pthread_t maker;
    const shared_module *maker_awaits;
    shared_module *next_claimed;
    size_t length;
    char name[];
};

static struct {
    pthread_mutex_t lock; /* taken only while running */
    shared_module *buckets[BUCKETS];
    shared_module *claimed;
} modules = {.lock = PTHREAD_MUTEX_INITIALIZER};

shared_module *shared_module_named(napi_env env, const char *name, size_t length) {
    pthread_mutex_lock(&modules.lock);
    shared_module **link = &modules.buckets[hash_bytes(name, length) % BUCKETS];
    while (*link != NULL && ((*link)->length != length || memcmp((*link)->name, name, length) != 0))
        link = &(*link)->next;
    if (*link == NULL && (*link = calloc(1, sizeof **link + length)) != NULL)
        memcpy((*link)->name, name, (*link)->length = length);
    shared_module *module = *link;
    pthread_mutex_unlock(&modules.lock);
    if (module == NULL) env_out_of_memory(env);
    return module;
}

value shared_module_value(const shared_module *module) { return slot_load(&module->made); }

static bool is_mine(const shared_module *module) {
    return module->claimed && pthread_equal(module->maker, pthread_self());
}

static void note_waiting_for(const shared_module *awaited) {
    for (shared_module *held = modules.claimed; held != NULL; held = held->next_claimed)
        if (is_mine(held)) held->maker_awaits = awaited;
}

static bool leads_back_to_me(const shared_module *module) {
    while (module != NULL && module->claimed && !is_mine(module)) module = module->maker_awaits;
    return module != NULL && is_mine(module);
}

static void await_settlement(napi_env env, shared_module *module, uint64_t deadline_ns) {
    uint32_t seen = module->settlements;
    note_waiting_for(module);
    pthread_mutex_unlock(&modules.lock);
    mutator_leave(env_mutator(env));
    os_wait(&module->settlements, seen, deadline_ns);
    mutator_resume(env_mutator(env));
    pthread_mutex_lock(&modules.lock);
    note_waiting_for(NULL);
}

module_claim shared_module_claim(napi_env env, shared_module *module, uint64_t deadline_ns,
                                 bool take) {
    pthread_mutex_lock(&modules.lock);
    while (module->claimed && !leads_back_to_me(module) && os_now_ns() < deadline_ns)
        await_settlement(env, module, deadline_ns);
    module_claim outcome = leads_back_to_me(module) ? MODULE_DEADLOCK : MODULE_MISSING;
    if (shared_module_value(module) != VALUE_EMPTY) {
        outcome = MODULE_READY;
    } else if (take && !module->claimed) {
        outcome = MODULE_CLAIMED;
        module->claimed = true;
        module->maker = pthread_self();
        module->maker_awaits = NULL;
        module->next_claimed = modules.claimed;
        modules.claimed = module;
    }
    pthread_mutex_unlock(&modules.lock);
    return outcome;
}

static void end_claim(shared_module *module) {
    shared_module **link = &modules.claimed;
    while (*link != module) link = &(*link)->next_claimed;
    *link = module->next_claimed;
    module->claimed = false;
    module->settlements++;
    os_wake(&module->settlements, INT_MAX);
}

bool shared_module_settle(shared_module *module, value made) {
    pthread_mutex_lock(&modules.lock);
    bool mine = is_mine(module);
    if (mine) {
        root_store(&module->made, process_accepts(made) ? made : VALUE_EMPTY);
        end_claim(module);
    }
    pthread_mutex_unlock(&modules.lock);
    return mine;
}

static void end_claims(bool mine) {
    for (shared_module *module = modules.claimed, *next; module != NULL; module = next) {
        next = module->next_claimed;
        if (is_mine(module) == mine) end_claim(module);
    }
}

void shared_modules_abandon(void) {
    pthread_mutex_lock(&modules.lock);
    end_claims(true);
    pthread_mutex_unlock(&modules.lock);
}

static void drop_claims_of_lost_threads(void) { end_claims(false); }

static void trace_modules(tracer *t) {
    trace_roots_as(t, "shared module", NULL);
    for (size_t i = 0; i < BUCKETS; i++)
        for (const shared_module *module = modules.buckets[i]; module != NULL;
             module = module->next)
            trace_slot(t, &module->made);
}

AT_LOAD void register_shared_modules(void) {
    static heap_client client = {.trace_roots = trace_modules};
    heap_add_client(&client);
    pthread_atfork(NULL, NULL, drop_claims_of_lost_threads);
}
