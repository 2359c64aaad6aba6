#include "heap/chores.h"

#include "heap/marking.h"
#include "heap/os.h"

static struct {
    pthread_mutex_t lock;
    chore *first;
    _Atomic size_t unfinished;
    _Atomic unsigned owners_waiting; /* or the collector would take the lock again and again */
} chores = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void put_on_the_list(chore *c) {
    c->next = chores.first;
    c->link = &chores.first;
    if (c->next != NULL) c->next->link = &c->next;
    chores.first = c;
}

void chore_add(chore *c, bool (*step)(chore *self, tracer *t), size_t position, tracer *t) {
    ASSERT(!LOAD_RELAXED(&c->is_pending), "a phase does not end before its chores");
    c->step = step;
    c->position = position;
    if (t != NULL && t->on_edge != NULL) {
        while (step(c, t)) continue;
        return;
    }
    put_on_the_list(c);
    chores.unfinished++;
    STORE_RELAXED(&c->is_pending, true);
}

static void take_off_the_list(const chore *c) {
    *c->link = c->next;
    if (c->next != NULL) c->next->link = c->link;
}

/* From here on its owner may free it. */
static void declare_finished(chore *c) {
    STORE_RELEASE(&c->is_pending, false);
    chores.unfinished--;
}

static void lock_as_owner(void) {
    chores.owners_waiting++;
    os_lock_briefly(&chores.lock);
    chores.owners_waiting--;
}

bool chore_withdraw(chore *c) {
    if (!LOAD_ACQUIRE(&c->is_pending)) return false;
    lock_as_owner();
    bool is_pending = LOAD_RELAXED(&c->is_pending);
    if (is_pending) take_off_the_list(c);
    pthread_mutex_unlock(&chores.lock);
    return is_pending;
}

void chore_hand_back(chore *c) {
    lock_as_owner();
    put_on_the_list(c);
    pthread_mutex_unlock(&chores.lock);
}

bool chore_work(chore *c, size_t floor) {
    marker k;
    tracer t = {0};
    marker_open(&k, &t, heap_clock.colour);
    bool has_more = true;
    while (has_more && c->position >= floor) has_more = c->step(c, &t);
    marker_close(&k);
    has_more ? chore_hand_back(c) : declare_finished(c);
    return has_more;
}

void chore_finish_slowly(chore *c) {
    if (chore_withdraw(c)) chore_work(c, 0);
}

bool chores_step(tracer *t) {
    if (chores_are_done() || chores.owners_waiting != 0 || pthread_mutex_trylock(&chores.lock) != 0)
        return false;
    chore *c = chores.first;
    if (c != NULL && !c->step(c, t)) {
        take_off_the_list(c);
        declare_finished(c);
    }
    pthread_mutex_unlock(&chores.lock);
    return c != NULL;
}

bool chores_are_done(void) { return chores.unfinished == 0; }
