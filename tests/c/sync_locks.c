/* Locks and conditions. */
#include "binding/sync.h"
#include "waiting.h"

static napi_value request(napi_env env, napi_value lock, ark_lock_mode mode) {
    napi_value promise;
    OK(ark_lock_acquire_async(env, lock, mode, ark_forever, &promise));
    return promise;
}

TEST(requests_are_granted_in_order_and_shared_ones_together) {
    napi_value lock = new_lock(env, NULL);
    OK(ark_lock_acquire(env, lock, ark_lock_shared, 0));
    napi_value writer = request(env, lock, ark_lock_exclusive);
    TIMES_OUT(ark_lock_acquire(env, lock, ark_lock_shared, MILLISECOND));
    napi_value reader = request(env, lock, ark_lock_shared);
    request(env, lock, ark_lock_shared);
    OK(ark_lock_release(env, lock, ark_lock_shared));
    run_ready(env);
    outcome(env, writer, ark_promise_fulfilled);
    outcome(env, reader, ark_promise_pending);
    STATUS(ark_lock_release(env, lock, ark_lock_shared), napi_invalid_arg);
    OK(ark_lock_release(env, lock, ark_lock_exclusive));
    run_all(env);
    CHECK(lock_info(env, lock).shared_holders == 2);
}

TEST(a_convoy_lasts_until_the_lock_is_free_and_nobody_overtakes_it) {
    napi_value lock = new_lock(env, NULL);
    ark_root root;
    OK(ark_root_create(env, lock, &root));
    OK(ark_lock_acquire(env, lock, ark_lock_exclusive, 0));
    request(env, lock, ark_lock_exclusive);
    CHECK(!ark_root_lock_avoid_convoy(root, 0));
    /* Each waiter comes late for its hold, and ends it at once. */
    for (int turn = 0; turn < 100 && !ark_root_lock_avoid_convoy(root, 0); turn++) {
        request(env, lock, ark_lock_exclusive);
        run_ready(env);
        OK(ark_lock_release(env, lock, ark_lock_exclusive));
        TIMES_OUT(ark_lock_acquire(env, lock, ark_lock_exclusive, (turn + 1) * MILLISECOND));
    }
    CHECK(ark_root_lock_avoid_convoy(root, ark_forever)); /* which gives up by itself */
    CHECK(lock_info(env, lock).waiters == 1);
    for (int i = 0; i < 2; i++) OK(ark_lock_release(env, lock, ark_lock_exclusive));
    CHECK(!ark_root_lock_avoid_convoy(root, 0));
    run_all(env);
    ark_root_release(root);
}

TEST(cancelling_lets_those_behind_in_and_leaks_no_hold) {
    napi_value lock = new_lock(env, NULL);
    OK(ark_lock_acquire(env, lock, ark_lock_shared, 0));
    napi_value writer = request(env, lock, ark_lock_exclusive);
    napi_value reader = request(env, lock, ark_lock_shared);
    OK(ark_cancel_wait(env, writer, NULL));
    CHECK(lock_info(env, lock).shared_holders == 2);
    OK(ark_cancel_wait(env, reader, NULL));
    run_all(env);
    CHECK(lock_info(env, lock).shared_holders == 1);
}

TEST(a_closing_env_gives_up_its_place) {
    napi_value lock = new_lock(env, "place");
    OK(ark_lock_acquire(env, lock, ark_lock_exclusive, 0));
    napi_env other;
    OK(napi_create_ark_runtime(&other));
    request(other, new_lock(other, "place"), ark_lock_exclusive);
    OK(ark_lock_release(env, lock, ark_lock_exclusive));
    CHECK(lock_info(env, lock).exclusive);
    OK(napi_destroy_ark_runtime(&other));
    CHECK(!lock_info(env, lock).exclusive);
}

TEST(names_are_weak_unless_the_lock_is_held) {
    new_lock(env, NULL);
    size_t before = collected(env).live_objects;
    napi_handle_scope scope;
    OK(napi_open_handle_scope(env, &scope));
    OK(ark_lock_acquire(env, new_lock(env, "held"), ark_lock_exclusive, 0));
    for (int i = 0; i < 100; i++) {
        char name[16];
        (void)snprintf(name, sizeof name, "%d", i);
        CHECK(are_same(env, new_lock(env, name), new_lock(env, name)));
    }
    OK(napi_close_handle_scope(env, scope));
    CHECK(collected(env).live_objects < before + 10);
    OK(ark_lock_release(env, new_lock(env, "held"), ark_lock_exclusive));
}

static long guarded;

static void count_under_lock(napi_env env, napi_value lock) {
    for (int done = 0; done < 2000;) {
        ark_lock_mode mode = done % 4 == 0 ? ark_lock_shared : ark_lock_exclusive;
        if (ark_lock_acquire(env, lock, mode, done % 2 ? 5000 : ark_forever) != napi_ok) continue;
        CHECK(guarded >= 0);
        if (mode == ark_lock_exclusive) guarded++;
        OK(ark_lock_release(env, lock, mode));
        done++;
    }
}

TEST(a_lock_excludes_racing_threads) {
    napi_value lock = new_lock(env, NULL);
    worker workers[4];
    for (int i = 0; i < 4; i++) start(env, &workers[i], count_under_lock, lock);
    for (int i = 0; i < 4; i++) join(&workers[i]);
    CHECK(guarded == 4 * 1500 && lock_info(env, lock).waiters == 0);
}

static int turn;

static void take_turns(napi_env env, napi_value condition, int parity) {
    napi_value lock;
    OK(ark_condition_get_lock(env, condition, &lock));
    OK(ark_lock_acquire(env, lock, ark_lock_exclusive, ark_forever));
    for (int i = 0; i < 300; i++, turn++) {
        while (turn % 2 != parity) OK(ark_condition_wait(env, condition, ark_forever));
        OK(ark_condition_notify(env, condition, 1));
    }
    OK(ark_lock_release(env, lock, ark_lock_exclusive));
}

static void take_odd_turns(napi_env env, napi_value condition) { take_turns(env, condition, 1); }

TEST(a_condition_misses_no_notification_under_its_lock) {
    napi_value condition;
    OK(ark_condition_create(env, NULL, new_lock(env, NULL), &condition));
    THROWS(ark_condition_wait(env, condition, 0),
           "Error: A wait on a condition needs its lock, held exclusively by this thread");
    worker other;
    start(env, &other, take_odd_turns, condition);
    take_turns(env, condition, 0);
    join(&other);
    CHECK(turn == 600);
}

static napi_value new_condition_with_two_waits(napi_env env, napi_value lock, napi_value waits[2]) {
    napi_value condition;
    OK(ark_condition_create(env, NULL, lock, &condition));
    for (int i = 0; i < 2; i++) {
        OK(ark_lock_acquire(env, lock, ark_lock_exclusive, 0));
        OK(ark_condition_wait_async(env, condition, ark_forever, &waits[i]));
    }
    return condition;
}

TEST(a_cancelled_waiter_passes_its_notice_on_and_retakes_the_lock) {
    napi_value lock = new_lock(env, NULL), waits[2];
    napi_value condition = new_condition_with_two_waits(env, lock, waits);
    OK(ark_condition_notify(env, condition, 1));
    OK(ark_cancel_wait(env, waits[0], NULL));
    for (int i = 0; i < 3; i++) run_ready(env);
    CHECK(rejection_cause(env, waits[0]) == ark_cause_cancelled);
    outcome(env, waits[1], ark_promise_pending);
    OK(ark_lock_release(env, lock, ark_lock_exclusive));
    run_all(env);
    outcome(env, waits[1], ark_promise_fulfilled);
    TIMES_OUT(ark_condition_wait(env, condition, MILLISECOND));
    OK(ark_lock_release(env, lock, ark_lock_exclusive));
}

TEST(a_notification_with_no_waiter_is_lost) {
    napi_value condition;
    OK(ark_condition_create(env, new_string(env, "bare"), NULL, &condition));
    OK(ark_condition_notify(env, condition, SIZE_MAX));
    TIMES_OUT(ark_condition_wait(env, condition, MILLISECOND));
}

static void hold_theirs_and_wait_for_mine(napi_env env, napi_value mine) {
    OK(ark_lock_acquire(env, new_lock(env, "theirs"), ark_lock_exclusive, 0));
    OK(ark_lock_acquire(env, mine, ark_lock_exclusive, ark_forever));
    OK(ark_lock_release(env, new_lock(env, "theirs"), ark_lock_exclusive));
}

TEST(the_child_of_a_fork_keeps_only_its_own_holds_and_waits) {
    napi_value mine = new_lock(env, NULL);
    OK(ark_lock_acquire(env, mine, ark_lock_exclusive, 0));
    worker other;
    start(env, &other, hold_theirs_and_wait_for_mine, mine);
    while (lock_info(env, mine).waiters == 0) usleep(100);
    napi_value theirs = request(env, new_lock(env, "theirs"), ark_lock_exclusive);
    pid_t child = fork();
    if (child == 0) CHECK(lock_info(env, mine).exclusive && lock_info(env, mine).waiters == 0);
    OK(ark_lock_release(env, mine, ark_lock_exclusive));
    run_all(env);
    outcome(env, theirs, ark_promise_fulfilled);
    if (child == 0) _exit(ark_lock_acquire(env, mine, ark_lock_exclusive, 0));
    join(&other);
    expect_success(child);
}

TEST(a_wait_cancelled_after_its_notification_passes_that_on) {
    napi_value lock = new_lock(env, NULL), waits[2];
    napi_value condition = new_condition_with_two_waits(env, lock, waits);
    OK(ark_lock_acquire(env, lock, ark_lock_exclusive, 0));
    OK(ark_condition_notify(env, condition, 1));
    run_ready(env); /* the first now waits for the lock */
    OK(ark_cancel_wait(env, waits[0], NULL));
    for (int i = 0; i < 2; i++) {
        OK(ark_lock_release(env, lock, ark_lock_exclusive));
        run_ready(env);
        run_ready(env);
    }
    CHECK(rejection_cause(env, waits[0]) == ark_cause_cancelled);
    outcome(env, waits[1], ark_promise_fulfilled);
}

TEST(for_a_binding_a_condition_stands_for_its_lock_if_it_has_one) {
    napi_value lock = new_lock(env, NULL), locks[] = {lock, NULL}, condition;
    for (int i = 0; i < 2; i++) {
        ark_root root;
        OK(ark_condition_create(env, NULL, locks[i], &condition));
        OK(ark_root_create(env, condition, &root));
        OK(ark_root_lock_acquire(env, root, ark_lock_exclusive));
        CHECK(lock_info(env, lock).exclusive == (locks[i] != NULL));
        CHECK(!ark_root_lock_avoid_convoy(root, ark_forever));
        ark_ticket ticket;
        napi_status status = ark_ticket_take(env, root, ark_wait_exclusive, NULL, &ticket);
        CHECK(status == (locks[i] != NULL ? napi_ok : napi_invalid_arg));
        OK(ark_root_lock_release(env, root, ark_lock_exclusive));
        if (status == napi_ok) {
            CHECK(ark_ticket_block(ticket, 0));
            OK(ark_ticket_end(env, ticket, false, NULL));
        }
        CHECK(!lock_info(env, lock).exclusive);
        ark_root_release(root);
    }
}
