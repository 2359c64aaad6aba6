#include "addon/events.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

#include "addon/module.h"
#include "addon/ring.h"
#include "loop/loop.h"
#include "object/realm.h"

enum { PRIORITIES = napi_eprio_idle + 1 };

typedef struct {
    ring link;
    uint64_t id;
    ark_event_callback callback;
    void *data;
    unsigned forks;
} event;

typedef struct {
    loop *loop; /* NULL once it has closed */
    ring waiting[PRIORITIES];
    void *by_id; /* a tsearch tree */
    uint64_t last_id;
    /* For the realm's thread: whose code the latest callback was. */
    ark_event_callback known_callback;
    const module *known_module;
} mailbox;

/* For all mailboxes. It is taken only while not running, since a fork holds it as it pauses. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned forks; /* that have made this process */
static realm_part mailbox_part;

static void lock_mail(void) { pthread_mutex_lock(&lock); }
static void unlock_mail(void) { pthread_mutex_unlock(&lock); }

/* Takes the lock, and gives the env's mailbox if that is open. */
static mailbox *lock_mailbox(napi_env env) {
    lock_mail();
    env_lock_storage(env);
    mailbox *box = env->realm != NULL ? env->realm->parts[mailbox_part.place] : NULL;
    if (box != NULL && box->loop == NULL) box = NULL;
    env_unlock_storage(env); /* an open one cannot close, nor be freed, under the lock */
    return box;
}

bool events_open(napi_env env) {
    mutator_enter(env_mutator(env));
    mailbox *box = realm_part_state(env, &mailbox_part);
    bool is_open = box != NULL && (box->loop = loop_of(env)) != NULL;
    mutator_leave(env_mutator(env));
    return is_open;
}

static int compare_ids(const void *left, const void *right) {
    uint64_t a = ((const event *)left)->id, b = ((const event *)right)->id;
    return (a > b) - (a < b);
}

static event *take_out(mailbox *box, event *e) {
    tdelete(e, &box->by_id, compare_ids);
    ring_remove(&e->link);
    return e;
}

static event *take_most_urgent(mailbox *box) {
    lock_mail();
    event *e = NULL;
    for (unsigned i = 0; i < PRIORITIES && e == NULL; i++) e = ring_first(&box->waiting[i]);
    if (e != NULL) take_out(box, e);
    unlock_mail();
    return e;
}

static void finish(event *e, bool runs) {
    event due = *e;
    free(e);
    due.callback(due.data, runs && due.forks == forks); /* else the parent carries it out */
}

static const module *sender_of(mailbox *box, const event *e) {
    if (e->callback != box->known_callback) {
        box->known_callback = e->callback;
        box->known_module = module_at((const void *)(uintptr_t)e->callback);
    }
    return box->known_module;
}

static void run_ticket(napi_env env, loop_task *ticket, bool closing) {
    free(ticket);
    mailbox *box = env->realm->parts[mailbox_part.place];
    call frame;
    host_code_begin(env, &frame);
    event *e = take_most_urgent(box);
    if (e != NULL) {
        frame.module = sender_of(box, e);
        finish(e, !closing);
    }
    host_code_end(env, &frame);
}

static napi_status enqueue(mailbox *box, event *e, loop_task *ticket, napi_event_priority priority,
                           uint64_t *id) {
    if (box == NULL) return napi_closing;
    e->id = ++box->last_id;
    e->forks = forks;
    if (tsearch(e, &box->by_id, compare_ids) == NULL) return napi_generic_failure;
    ring_append(&box->waiting[priority], &e->link);
    if (id != NULL) *id = e->id;
    /* The loop's priorities begin at the second of these. It closes only after the mailbox. */
    loop_post(box->loop, ticket, (napi_task_priority)(LARGER((int)priority, 1) - 1), false);
    return napi_ok;
}

napi_status event_send(napi_env env, ark_event_callback callback, void *data,
                       napi_event_priority priority, uint64_t *id) {
    event *e = malloc(sizeof *e);
    loop_task *ticket = malloc(sizeof *ticket);
    napi_status status = napi_generic_failure;
    if (e != NULL && ticket != NULL) {
        *e = (event){.callback = callback, .data = data};
        *ticket = (loop_task){.run = run_ticket};
        status = enqueue(lock_mailbox(env), e, ticket, priority, id);
        unlock_mail();
    }
    if (status != napi_ok) {
        free(e);
        free(ticket);
    }
    return status; // NOLINT(clang-analyzer-unix.Malloc): the mailbox and the loop have them
}

napi_status event_cancel(napi_env env, uint64_t id) {
    mailbox *box = lock_mailbox(env);
    event **found =
        box != NULL ? (event **)tfind(&(event){.id = id}, &box->by_id, compare_ids) : NULL;
    event *e = found != NULL ? take_out(box, *found) : NULL;
    unlock_mail();
    if (e == NULL) return box != NULL ? napi_generic_failure : napi_closing;
    finish(e, false);
    return napi_ok;
}

/* The loop closes next, and its tickets free what is left. */
static void close_mailbox(napi_env env, void *state) {
    (void)env;
    lock_mail();
    ((mailbox *)state)->loop = NULL;
    unlock_mail();
}

static realm_part mailbox_part = {
    .size = sizeof(mailbox), .order = LOOP_CLOSING_ORDER - 1, .close = close_mailbox};

static void release_in_child(void) {
    forks++;
    unlock_mail();
}

AT_LOAD void register_mailboxes(void) {
    realm_add_part(&mailbox_part);
    pthread_atfork(lock_mail, unlock_mail, release_in_child);
}
