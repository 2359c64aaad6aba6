#include "object/native.h"

#include <limits.h>

#include "heap/collector.h"
#include "heap/os.h"

enum { ROUNDS_BEHIND_ALLOWED = 2, STUCK_AFTER_NS = 20000000, NATIVE_TAGGED = CELL_KIND_FLAG };

typedef struct {
    native base;
    napi_type_tag tag;
} tagged_native;

static struct {
    pthread_mutex_t lock; /* for `orphans`; taken only while running */
    native *orphans;      /* armed by realms that have since closed */
    native *due;          /* filled in the pause, taken by the finalizer thread while running */
    native *taken; /* one round's worth, so that a round ends even if more keep falling due */
    bool any_due;  /* as of the last pause */
    _Atomic bool thread_started;
    _Atomic uint32_t rounds_asked, rounds_done;
    _Atomic uint64_t finished, stuck_at; /* counts of shared finalizers */
    _Atomic int64_t external_bytes;
} shared = {.lock = PTHREAD_MUTEX_INITIALIZER, .stuck_at = UINT64_MAX};

static _Thread_local bool on_finalizer_thread;

static void push(native **list, native *record) {
    record->next = *list;
    *list = record;
}

INLINE void *allocate(napi_env env, size_t size, uint64_t flags, native_data data) {
    native *record = env_allocate(env, size, LEAF);
    if (record == NULL) return NULL;
    cell_init(record, KIND_NATIVE | flags, (uintptr_t)running_module(env));
    record->pointer = data.pointer;
    STORE_RELAXED(&record->finalize, data.finalize);
    record->hint = data.hint;
    record->size = SMALLER(data.size, (size_t)1 << 40); /* so that no sum of them overflows */
    return record;
}

native *native_new(napi_env env, native_data data, bool is_local) {
    return allocate(env, sizeof(native), is_local ? CELL_LOCAL : 0, data);
}

native *native_new_tagged(napi_env env, native_data data, const napi_type_tag *tag) {
    tagged_native *record = allocate(env, sizeof *record, NATIVE_TAGGED, data);
    if (record == NULL) return NULL;
    record->tag = *tag;
    return &record->base;
}

bool native_is_tagged(const native *record) {
    return record != NULL && cell_has(record, NATIVE_TAGGED);
}

bool native_has_tag(const native *record, const napi_type_tag *tag) {
    return native_is_tagged(record) &&
           memcmp(&((const tagged_native *)record)->tag, tag, sizeof *tag) == 0;
}

void native_arm(napi_env env, native *record) {
    if (LOAD_RELAXED(&record->finalize) == NULL && record->size == 0) return;
    push(&env->realm->natives, record);
    if (record->size != 0) heap_count_native(env_mutator(env), record->size);
}

void native_finalize(napi_env env, native *record) {
    napi_finalize finalize = native_cancel(record);
    if (finalize == NULL) return;
    void *pointer = record->pointer, *hint = record->hint;
    const struct module *maker = (const struct module *)(uintptr_t)cell_payload(record);
    value pending = env->exception;
    call frame;
    host_code_begin(env, &frame);
    frame.module = maker;
    finalize(env, pointer, hint);
    host_code_end(env, &frame);
    if (pending == VALUE_EMPTY) env->exception = VALUE_EMPTY; /* nobody could catch it */
}

int64_t natives_adjust_external(napi_env env, int64_t change) {
    int64_t before = atomic_load(&shared.external_bytes), after;
    do {
        if (__builtin_add_overflow(before, change, &after)) after = INT64_MAX;
        after = LARGER(after, 0);
    } while (!atomic_compare_exchange_weak(&shared.external_bytes, &before, after));
    if (change > 0) heap_count_native(env_mutator(env), (size_t)change);
    return after;
}

static void finalize_list(napi_env env, native **list) {
    for (native *record; (record = *list) != NULL;) {
        *list = record->next;
        native_finalize(env, record);
        if (list == &shared.taken)
            STORE_RELAXED(&shared.finished, LOAD_RELAXED(&shared.finished) + 1);
    }
}

void natives_finalize_due(napi_env env) {
    realm *owner = env->realm;
    /* A finalizer's own calls would fail while an exception is pending, so it waits. */
    if (owner->finalizing || env->exception != VALUE_EMPTY) return;
    owner->finalizing = true;
    finalize_list(env, &owner->due_natives);
    owner->finalizing = false;
}

static void retire_local_natives(realm *owner) {
    native **last = &owner->due_natives;
    while (*last != NULL) last = &(*last)->next;
    for (native **link = &owner->natives, *record; (record = *link) != NULL;) {
        if (!cell_has(record, CELL_LOCAL)) {
            link = &record->next;
            continue;
        }
        *link = record->next;
        push(last, record); /* newest first, since those may depend on older ones */
        last = &record->next;
    }
}

void natives_finalize_all(napi_env env) {
    mutator_enter(env_mutator(env));
    env->exception = VALUE_EMPTY;
    env->realm->finalizing = true;
    /* A finalizer may arm further natives. */
    for (retire_local_natives(env->realm); env->realm->due_natives != NULL;
         retire_local_natives(env->realm))
        finalize_list(env, &env->realm->due_natives);
    mutator_leave(env_mutator(env));
}

void natives_hand_over(realm *owner) {
    pthread_mutex_lock(&shared.lock);
    for (native *record; (record = owner->natives) != NULL; push(&shared.orphans, record))
        owner->natives = record->next;
    pthread_mutex_unlock(&shared.lock);
}

static void *run_shared_finalizers(void *unused) {
    on_finalizer_thread = true;
    pthread_setname_np(pthread_self(), "ark-finalizer");
    napi_env env = NULL;
    for (unsigned round = 0; (env = env_new()) == NULL; round++) os_back_off(round);
    for (;;) {
        uint32_t asked = atomic_load(&shared.rounds_asked);
        mutator_enter(env_mutator(env));
        finalize_list(env, &shared.taken); /* left by the thread that a fork lost */
        shared.taken = shared.due;
        shared.due = NULL;
        finalize_list(env, &shared.taken);
        natives_finalize_due(env);
        mutator_leave(env_mutator(env));
        atomic_store(&shared.rounds_done, asked);
        os_wake(&shared.rounds_done, INT_MAX);
        os_wait(&shared.rounds_asked, asked, OS_FOREVER);
    }
    return unused;
}

void natives_await_shared(void) {
    if (on_finalizer_thread || !shared.thread_started) return;
    uint32_t asked = atomic_load(&shared.rounds_asked);
    for (uint32_t done; (int32_t)(asked - (done = atomic_load(&shared.rounds_done))) > 0;)
        os_wait(&shared.rounds_done, done, OS_FOREVER);
}

/* Gives up on a finalizer that seems stuck: it may need a lock that the caller holds. */
static void let_finalizers_catch_up(void) {
    if (on_finalizer_thread || !shared.thread_started) return;
    uint32_t wanted = atomic_load(&shared.rounds_asked) - ROUNDS_BEHIND_ALLOWED;
    for (uint32_t done; (int32_t)(wanted - (done = atomic_load(&shared.rounds_done))) > 0;) {
        uint64_t finished = shared.finished, deadline = os_now_ns() + STUCK_AFTER_NS;
        if (finished == shared.stuck_at) return;
        os_wait(&shared.rounds_done, done, deadline);
        if (shared.finished == finished && os_now_ns() >= deadline) shared.stuck_at = finished;
    }
}

static void trace_list(tracer *t, const native *record) {
    for (; record != NULL; record = record->next) trace_cell(t, record);
}

static void trace_due_natives(tracer *t) {
    trace_list(t, shared.due);
    trace_list(t, shared.taken);
    for (napi_env env = env_list(); env != NULL; env = env->next)
        if (env->owns_realm) trace_list(t, env->realm->due_natives);
}

static size_t sweep_list(native **link, native **local_due) {
    size_t live_bytes = 0;
    for (native *record; (record = *link) != NULL;) {
        if (cell_is_marked(record)) {
            live_bytes += record->size;
            link = &record->next;
            continue;
        }
        *link = record->next;
        if (LOAD_RELAXED(&record->finalize) == NULL) continue;
        STORE_RELAXED(cell_mark(record), 1); /* a leaf: nothing else comes back to life with it */
        push(cell_has(record, CELL_LOCAL) ? local_due : &shared.due, record);
    }
    return live_bytes;
}

static size_t sweep_natives(void) {
    size_t live_bytes = (size_t)shared.external_bytes + sweep_list(&shared.orphans, &shared.due);
    for (napi_env env = env_list(); env != NULL; env = env->next) {
        realm *owner = env->realm;
        if (!env->owns_realm) continue;
        live_bytes += sweep_list(&owner->natives, &owner->due_natives);
        if (owner->due_natives != NULL && owner->on_finalizers_due != NULL)
            owner->on_finalizers_due(owner);
    }
    shared.any_due = shared.due != NULL || shared.taken != NULL;
    return live_bytes;
}

static void wake_finalizer_thread(void) {
    if (!shared.any_due) return;
    atomic_fetch_add(&shared.rounds_asked, 1);
    pthread_t thread;
    if (!shared.thread_started && os_start_thread(&thread, run_shared_finalizers, NULL)) {
        pthread_detach(thread);
        shared.thread_started = true;
    }
    os_wake(&shared.rounds_asked, 1);
}

static void forget_thread_in_child(void) { shared.thread_started = on_finalizer_thread; }

AT_LOAD void register_natives(void) {
    static const cell_descriptor descriptor = {.name = "native"};
    static heap_client client = {.trace_roots = trace_due_natives,
                                 .sweep_weak = sweep_natives,
                                 .after_pause = wake_finalizer_thread,
                                 .hold_back = let_finalizers_catch_up};
    cell_descriptors[KIND_NATIVE] = &descriptor;
    heap_add_client(&client);
    pthread_atfork(NULL, NULL, forget_thread_in_child);
}
