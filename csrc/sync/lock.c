#include "sync/lock.h"

#include "sync/names.h"

enum {
    HAND_OVERS_OF_A_CONVOY = 4,
    /* The first pause is spun, and is enough for waiters that are spinning too. */
    FIRST_PAUSE_NS = 4000,
    /* Each waiter is allowed one of these, which is longer than it takes to wake. */
    NAP_NS = 50000,
    MOST_NAPS = 100,
};

#define NAMED_GATE_CLASS(its_name, kind)                                                           \
    {                                                                                              \
        .intrinsic = BUILTIN_SHARED, .name = (its_name),                                           \
        .layout = {kind, 0, sizeof(named_gate), offsetof(named_gate, name)}                        \
    }

static builtin_class lock_class = NAMED_GATE_CLASS("Lock", ark_kind_lock),
                     condition_class = NAMED_GATE_CLASS("Condition", ark_kind_condition);

static struct {
    uint32_t count;
    pthread_t survivor;
    uint32_t survivor_since; /* it has made every fork since there had been so many */
} forks;

void locks_note_fork(void) {
    if (!pthread_equal(forks.survivor, pthread_self())) forks.survivor_since = forks.count;
    forks.survivor = pthread_self();
    forks.count++;
}

static COLD void drop_holds_of_lost_threads(lock *l) {
    bool survives = !l->several_holders && l->forks >= forks.survivor_since &&
                    pthread_equal(l->holder, forks.survivor);
    l->forks = forks.count;
    if (survives) return;
    if (!l->exclusive) l->forgiven_holds += l->holds;
    l->holds = 0;
    l->exclusive = false;
}

INLINE void catch_up(lock *l) {
    if (UNLIKELY(l->forks != forks.count)) drop_holds_of_lost_threads(l);
}

static named_gate *create(napi_env env, builtin_class *described, value name, lock *its_lock) {
    named_gate *fresh = builtin_new(env, described);
    if (fresh == NULL) return NULL;
    slot_init(&fresh->name, name);
    slot_init(&fresh->lock, cell_value(its_lock));
    return name != VALUE_EMPTY ? names_find_or_add(env, fresh) : fresh;
}

lock *lock_new(napi_env env, value name) { return create(env, &lock_class, name, NULL); }

condition *condition_new(napi_env env, value name, lock *its_lock) {
    return create(env, &condition_class, name, its_lock);
}

INLINE bool take_hold(lock *l, ark_lock_mode mode, pthread_t thread) {
    if (l->holds != 0 && (l->exclusive || mode == ark_lock_exclusive)) return false;
    l->several_holders = l->holds != 0 && (l->several_holders || !pthread_equal(l->holder, thread));
    l->holder = thread;
    l->exclusive = mode == ark_lock_exclusive;
    l->holds++;
    return true;
}

INLINE void grant(lock *l) {
    for (ticket *t;
         (t = l->queue.first) != NULL && take_hold(l, (ark_lock_mode)t->kind, t->thread);) {
        ticket_make_ready(t);
        l->granted_ns = os_now_ns();
    }
}

/* Whether handing it over took at least half as long as the hold that is ending. */
static bool was_held_briefly(const lock *l) {
    return l->taken_up_ns > l->granted_ns &&
           os_now_ns() - l->taken_up_ns < 2 * (l->taken_up_ns - l->granted_ns);
}

/* The last holder has just left. */
INLINE void track_convoy(lock *l) {
    bool goes_on = l->queue.first != NULL && was_held_briefly(l);
    l->hand_overs = goes_on ? SMALLER(l->hand_overs + 1, HAND_OVERS_OF_A_CONVOY) : 0;
    STORE_RELAXED(&l->convoy, l->hand_overs < HAND_OVERS_OF_A_CONVOY ? 0 : l->queue.length);
}

void lock_let_convoy_pass(const lock *l, uint64_t deadline_ns) {
    uint32_t naps = SMALLER(LOAD_RELAXED(&l->convoy), MOST_NAPS);
    signal_pause(SMALLER(os_now_ns() + FIRST_PAUSE_NS, deadline_ns), true);
    for (; naps > 0 && lock_has_convoy(l) && !deadline_has_passed(deadline_ns); naps--)
        signal_pause(SMALLER(os_now_ns() + NAP_NS, deadline_ns), false);
}

INLINE bool drop_hold(lock *l, ark_lock_mode mode) {
    if (l->holds == 0 || l->exclusive != (mode == ark_lock_exclusive)) {
        if (mode == ark_lock_exclusive || l->forgiven_holds == 0) return false;
        l->forgiven_holds--;
        return true;
    }
    if (--l->holds == 0) track_convoy(l);
    l->exclusive = false;
    grant(l);
    return true;
}

bool lock_try_acquire(lock *l, ark_lock_mode mode) {
    INSIDE_GATE(l);
    catch_up(l);
    return l->queue.first == NULL && take_hold(l, mode, pthread_self());
}

bool lock_release(lock *l, ark_lock_mode mode) {
    INSIDE_GATE(l);
    catch_up(l);
    return drop_hold(l, mode);
}

ark_lock_info lock_info(lock *l) {
    INSIDE_GATE(l);
    catch_up(l);
    return (ark_lock_info){l->exclusive, l->exclusive ? 0 : l->holds, l->queue.length};
}

bool lock_is_mine(lock *l) {
    INSIDE_GATE(l);
    catch_up(l);
    return l->exclusive && pthread_equal(l->holder, pthread_self());
}

void lock_join(ticket *t) {
    lock *l = (lock *)t->target;
    catch_up(l);
    queue_add(&l->queue, t, false);
    grant(l);
}

void lock_after_leaving(ticket *t, bool unused) {
    lock *l = (lock *)t->target;
    /* In this order: after a fork, catching up would drop the same hold again. */
    if (unused) drop_hold(l, (ark_lock_mode)t->kind);
    catch_up(l);
    grant(l);
}

void condition_join(ticket *t) {
    condition *c = (condition *)t->target;
    queue_add(&c->queue, t, false);
    if (condition_lock(c) != NULL) lock_release(condition_lock(c), ark_lock_exclusive);
}

void condition_notify(condition *c, size_t count) {
    INSIDE_GATE(c);
    queue_wake(&c->queue, count);
}

AT_LOAD void register_locks(void) {
    static object_descriptor locks = {.cell.name = "lock"}, conditions = {.cell.name = "condition"};
    object_register_kind(ark_kind_lock, &locks);
    object_register_kind(ark_kind_condition, &conditions);
}
