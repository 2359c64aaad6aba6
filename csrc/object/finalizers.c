/* Which natives are armed, when their finalizers fall due, and who runs them; see native.h. */
#include "object/native.h"

#include <limits.h>

#include "heap/collector.h"
#include "heap/os.h"

enum { ROUNDS_BEHIND_ALLOWED = 2, STUCK_AFTER_NS = 20000000, NATIVES_PER_STEP = 32 };
static struct {
    pthread_mutex_t lock; /* for the next two; taken only while running */
    armed_list orphans;   /* armed by realms that have since closed */
    native *fallen, *first_fallen;
    _Atomic size_t live_bytes;
    chore keeping_due, keeping_taken;
    native *due;   /* filled in the pause, taken by the finalizer thread while running */
    native *taken; /* one round's worth, so that a round ends even if more keep falling due */
    bool any_due;  /* as of the last pause */
    _Atomic bool thread_started, knows_host;
    _Atomic uint32_t rounds_asked, rounds_done;
    _Atomic uint64_t finished, stuck_at; /* counts of shared finalizers */
    _Atomic int64_t external_bytes;
} shared = {.lock = PTHREAD_MUTEX_INITIALIZER, .stuck_at = UINT64_MAX};

static _Thread_local bool on_finalizer_thread;

static void push(native **list, native *record) {
    record->next = *list;
    *list = record;
}

/* `*last` is the list's last record, unless the list is empty. */
static void push_noting_last(native **list, native **last, native *record) {
    if (*list == NULL) *last = record;
    push(list, record);
}

static void move_to_front(native **list, native **moved, native *last_moved) {
    if (*moved == NULL) return;
    last_moved->next = *list;
    *list = *moved;
    *moved = NULL;
}

static void add_armed(armed_list *armed, native *record) {
    push_noting_last(&armed->fresh, &armed->oldest_fresh, record);
}

/* It is a leaf, so nothing else comes back to life with it. */
static void keep_for_this_cycle(const native *record) {
    if (heap_marks_new_cells()) mark_add(cell_mark(record), heap_clock.colour);
}

void native_arm(napi_env env, native *record) {
    if (LOAD_RELAXED(&record->finalize) == NULL && record->size == 0) return;
    env->realm->has_had_natives = true;
    if (UNLIKELY(!LOAD_RELAXED(&shared.knows_host)) && !cell_has(record, CELL_LOCAL)) {
        os_note_host_signals(); /* the collector's thread may be the one that starts ours */
        STORE_RELAXED(&shared.knows_host, true);
    }
    add_armed(&env->realm->natives, record);
    if (record->size != 0) heap_count_native(env_mutator(env), record->size);
}

void native_arm_as_watch(napi_env env, native *record) {
    cell_set_flags(record, NATIVE_WATCH);
    native_arm(env, record);
}

void (*native_uncaught_handler)(napi_env env, value thrown, bool has_user);

void native_report_uncaught(napi_env env) {
    value thrown = env->exception;
    if (LIKELY(thrown == VALUE_EMPTY)) return;
    env->exception = VALUE_EMPTY;
    native_uncaught_handler(env, thrown, !on_finalizer_thread && !env->realm->closing);
}

void native_finalize(napi_env env, native *record) {
    napi_finalize finalize = native_cancel(record);
    if (finalize == NULL ||
        (cell_has(record, NATIVE_ENDS_WITH_REFERENCE) &&
         reference_find(&env->realm->references, native_reference(record)) == NULL))
        return;
    void *pointer = record->pointer, *hint = record->hint;
    const struct module *maker = (const struct module *)(uintptr_t)cell_payload(record);
    value pending = env->exception;
    call frame;
    host_code_begin(env, &frame);
    frame.module = maker;
    finalize(env, pointer, hint);
    host_code_end(env, &frame);
    if (pending == VALUE_EMPTY) native_report_uncaught(env);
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

/* Takes the realm's natives back from the collector, and leaves the armed ones in `older`. */
static void gather(realm *owner) {
    armed_list *armed = &owner->natives;
    chore_finish(&armed->keeping_due);
    chore_finish(&armed->clearing);
    move_to_front(&owner->due_natives, &armed->fallen, armed->first_fallen);
    move_to_front(&armed->older, &armed->fresh, armed->oldest_fresh);
}

/* Makes due those that have the flag, unless some are due already. False if none is then. */
static bool retire(realm *owner, uint64_t flag) {
    gather(owner);
    if (owner->due_natives != NULL) return true;
    native **last = &owner->due_natives;
    for (native **link = &owner->natives.older, *record; (record = *link) != NULL;) {
        if (!cell_has(record, flag)) {
            link = &record->next;
            continue;
        }
        *link = record->next;
        keep_for_this_cycle(record);
        push(last, record); /* newest first, since those may depend on older ones */
        last = &record->next;
    }
    return owner->due_natives != NULL;
}

void natives_finalize_all(napi_env env) {
    mutator_enter(env_mutator(env));
    env->exception = VALUE_EMPTY;
    env->realm->finalizing = true;
    /* A finalizer may arm further natives. */
    while (retire(env->realm, NATIVE_WATCH) || retire(env->realm, CELL_LOCAL))
        finalize_list(env, &env->realm->due_natives);
    mutator_leave(env_mutator(env));
}

void natives_hand_over(realm *owner) {
    gather(owner);
    pthread_mutex_lock(&shared.lock);
    for (native *record; (record = owner->natives.older) != NULL;
         add_armed(&shared.orphans, record))
        owner->natives.older = record->next;
    pthread_mutex_unlock(&shared.lock);
}

static void *run_shared_finalizers(void *unused) {
    on_finalizer_thread = true;
    pthread_setname_np(pthread_self(), "ark-finalizer");
    os_take_host_signals();
    napi_env env = NULL;
    for (unsigned round = 0; (env = env_new()) == NULL; round++) os_back_off(round);
    env->role = ENV_FINALIZING;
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

/* ---- For the collector ---- */

/* Whoever finalizes these only moves the list's head along, so the links stay as they are. */
static bool trace_some_due(chore *walk, tracer *t) {
    const native *record = (const native *)walk->position;
    for (unsigned i = 0; i < NATIVES_PER_STEP && record != NULL; i++, record = record->next)
        trace_cell(t, record);
    walk->position = (uintptr_t)record;
    return record != NULL;
}

static void trace_due(chore *walk, const native *first, tracer *t) {
    if (first != NULL) chore_add(walk, trace_some_due, (uintptr_t)first, t);
}

static void trace_due_natives(tracer *t) {
    trace_due(&shared.keeping_due, shared.due, t);
    trace_due(&shared.keeping_taken, shared.taken, t);
    for (napi_env env = env_list_awake(); env != NULL; env = env_next_awake(env))
        if (env->owns_realm)
            trace_due(&env->realm->natives.keeping_due, env->realm->due_natives, t);
}

static bool is_still_wanted(armed_list *armed, const native *record) {
    if (!cell_has(record, NATIVE_WATCH)) return cell_is_marked(record);
    const realm *owner = CHORE_OWNER(realm, natives, armed);
    const reference *entry = reference_find(&owner->references, (uintptr_t)record->hint);
    return entry != NULL && reference_value(entry) != VALUE_EMPTY;
}

static bool check_some(chore *walk, tracer *unused) {
    (void)unused;
    armed_list *armed = CHORE_OWNER(armed_list, clearing, walk);
    native *record, *fallen = NULL, *first_fallen = NULL;
    size_t live_bytes = 0;
    for (unsigned i = 0; i < NATIVES_PER_STEP && (record = *armed->unchecked) != NULL; i++) {
        if (is_still_wanted(armed, record)) {
            keep_for_this_cycle(record);
            live_bytes += record->size;
            armed->unchecked = &record->next;
            continue;
        }
        *armed->unchecked = record->next;
        if (LOAD_RELAXED(&record->finalize) == NULL) continue;
        keep_for_this_cycle(record);
        if (cell_has(record, CELL_LOCAL)) {
            push_noting_last(&armed->fallen, &armed->first_fallen, record);
        } else {
            push_noting_last(&fallen, &first_fallen, record);
        }
    }
    shared.live_bytes += live_bytes;
    pthread_mutex_lock(&shared.lock);
    if (shared.fallen == NULL) shared.first_fallen = first_fallen;
    move_to_front(&shared.fallen, &fallen, first_fallen);
    pthread_mutex_unlock(&shared.lock);
    return *armed->unchecked != NULL;
}

static void begin_checking(armed_list *armed) {
    move_to_front(&armed->older, &armed->fresh, armed->oldest_fresh);
    armed->unchecked = &armed->older;
    if (armed->older != NULL) chore_add(&armed->clearing, check_some, 0, NULL);
}

static void check_all_natives(void) {
    shared.live_bytes = 0;
    begin_checking(&shared.orphans);
    for (napi_env env = env_list_awake(); env != NULL; env = env_next_awake(env))
        if (env->owns_realm) begin_checking(&env->realm->natives);
}

static size_t make_the_fallen_due(void) {
    move_to_front(&shared.due, &shared.fallen, shared.first_fallen);
    for (napi_env env = env_list_awake(); env != NULL; env = env_next_awake(env)) {
        realm *owner = env->realm;
        if (!env->owns_realm) continue;
        move_to_front(&owner->due_natives, &owner->natives.fallen, owner->natives.first_fallen);
        if (owner->due_natives != NULL && owner->on_finalizers_due != NULL)
            owner->on_finalizers_due(owner);
    }
    shared.any_due = shared.due != NULL || shared.taken != NULL;
    return (size_t)shared.external_bytes + shared.live_bytes;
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

AT_LOAD void register_finalizers(void) {
    static heap_client client = {.trace_roots = trace_due_natives,
                                 .begin_clearing = check_all_natives,
                                 .end_clearing = make_the_fallen_due,
                                 .after_clearing = wake_finalizer_thread,
                                 .hold_back = let_finalizers_catch_up};
    heap_add_client(&client);
    pthread_atfork(NULL, NULL, forget_thread_in_child);
}
