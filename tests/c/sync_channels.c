/* Channels. */
#include <stdatomic.h>

#include "waiting.h"

static void send_text(napi_env env, napi_value channel, const char *text, ark_priority priority) {
    OK(ark_channel_send(env, channel, new_string(env, text), priority, 0));
}

static const char *drained(napi_env env, napi_value channel) {
    static char all[64];
    size_t length = 0;
    for (napi_value item; ark_channel_recv(env, channel, 0, &item) == napi_ok;)
        all[length++] = text_of(env, item)[0];
    all[length] = '\0';
    return all;
}

TEST(items_leave_by_priority_and_then_by_age) {
    napi_value channel = new_channel(env, 0);
    const char *texts[] = {"e", "c", "a", "d", "b", "f"};
    const ark_priority priorities[] = {2, 1, 0, 1, 0, 3};
    for (int i = 0; i < 6; i++) send_text(env, channel, texts[i], priorities[i]);
    CHECK(strcmp(drained(env, channel), "abcdef") == 0);
}

TEST(lower_priorities_can_be_given_turns) {
    napi_value channel;
    OK(ark_channel_create(env, &(ark_channel_options){.turn_after = 2}, &channel));
    send_text(env, channel, "i", ark_priority_idle);
    send_text(env, channel, "l", ark_priority_low);
    for (int i = 0; i < 3; i++) send_text(env, channel, "m", ark_priority_medium);
    for (int i = 0; i < 7; i++) send_text(env, channel, "h", ark_priority_high);
    CHECK(strcmp(drained(env, channel), "hhmhhmhhlhmi") == 0);
}

TEST(order_survives_growth_while_the_ring_is_wrapped) {
    napi_value channel = new_channel(env, 0);
    int next = 0, count = scaled(5000);
    for (int i = 0; i < count; i++) {
        send_int(env, channel, i);
        if (i % 3 == 0) CHECK(recv_int(env, channel) == next++);
    }
    while (next < count) CHECK(recv_int(env, channel) == next++);
}

TEST(a_full_or_empty_channel_times_out_and_a_closed_one_drains) {
    napi_value channel = new_channel(env, 1), item;
    TIMES_OUT(ark_channel_recv(env, channel, MILLISECOND, &item));
    send_int(env, channel, 1);
    TIMES_OUT(ark_channel_send(env, channel, channel, ark_priority_high, MILLISECOND));
    OK(ark_channel_close(env, channel));
    FAILS(ark_channel_send(env, channel, channel, 0, ark_forever), napi_closing, ark_cause_closed);
    CHECK(recv_int(env, channel) == 1);
    FAILS(ark_channel_recv(env, channel, ark_forever, &item), napi_closing, ark_cause_closed);
}

TEST(a_batch_is_checked_first_and_reports_how_much_went) {
    napi_value channel = new_channel(env, 2), got[4];
    napi_value items[] = {new_int(env, 1), new_int(env, 2), made_by(env, napi_create_object)};
    size_t count;
    THROWS(ark_channel_send_many(env, channel, 3, items, 0, 0, &count),
           "TypeError: A channel takes only sendable values");
    CHECK(count == 0);
    items[2] = new_int(env, 3);
    TIMES_OUT(ark_channel_send_many(env, channel, 3, items, 0, 0, &count));
    CHECK(count == 2);
    OK(ark_channel_recv_many(env, channel, 4, 0, got, NULL, &count));
    CHECK(count == 2 && int_of(env, got[1]) == 2);
    STATUS(ark_channel_send(env, channel, items[0], 4, 0), napi_invalid_arg);
    STATUS(ark_channel_close(env, new_lock(env, NULL)), napi_invalid_arg);
}

static void send_greeting(napi_env env, napi_value channel) {
    send_text(env, channel, "from a thread that has gone", ark_priority_low);
}

TEST(items_outlive_their_sender) {
    napi_value channel = new_channel(env, 0), item;
    worker sender;
    start(env, &sender, send_greeting, channel);
    join(&sender);
    collected(env);
    OK(ark_channel_recv(env, channel, 0, &item));
    CHECK_TEXT(item, "from a thread that has gone");
}

static _Atomic int64_t total;

static void produce(napi_env env, napi_value channel) {
    for (int i = 1; i <= scaled(3000); i++) send_int(env, channel, i);
}

static void consume_blocking(napi_env env, napi_value channel) {
    napi_value item;
    for (napi_status status;
         (status = ark_channel_recv(env, channel, 20000, &item)) != napi_closing;)
        if (status == napi_ok) total += int_of(env, item);
}

static void consume_on_loop(napi_env env, napi_value channel) {
    for (bool open = true; open;) {
        napi_handle_scope scope;
        napi_value promise, item;
        ark_promise_state state;
        OK(napi_open_handle_scope(env, &scope));
        OK(ark_channel_recv_async(env, channel, 50000, &promise));
        run_all(env);
        OK(ark_promise_get_state(env, promise, &state, &item));
        if (state == ark_promise_fulfilled) total += int_of(env, item);
        open = state == ark_promise_fulfilled || rejection_cause(env, promise) == ark_cause_timeout;
        OK(napi_close_handle_scope(env, scope));
    }
}

TEST(racing_senders_receivers_and_timeouts_lose_nothing) {
    napi_value channel = new_channel(env, 3);
    worker producers[3], consumers[4];
    for (int i = 0; i < 4; i++)
        start(env, &consumers[i], i % 2 ? consume_blocking : consume_on_loop, channel);
    for (int i = 0; i < 3; i++) start(env, &producers[i], produce, channel);
    for (int i = 0; i < 3; i++) join(&producers[i]);
    OK(ark_channel_close(env, channel));
    for (int i = 0; i < 4; i++) join(&consumers[i]);
    int64_t each = scaled(3000);
    CHECK(total == 3 * each * (each + 1) / 2);
}

TEST(a_cancelled_receive_leaves_its_item_to_the_next) {
    napi_value channel = new_channel(env, 0), first, second;
    bool cancelled;
    OK(ark_channel_recv_async(env, channel, ark_forever, &first));
    OK(ark_channel_recv_async(env, channel, ark_forever, &second));
    send_int(env, channel, 7);
    OK(ark_cancel_wait(env, first, &cancelled));
    run_all(env);
    CHECK(cancelled && rejection_cause(env, first) == ark_cause_cancelled);
    CHECK(int_of(env, outcome(env, second, ark_promise_fulfilled)) == 7);
    OK(ark_cancel_wait(env, second, &cancelled));
    CHECK(!cancelled);
}

TEST(an_asynchronous_send_waits_for_room_or_the_close) {
    napi_value channel = new_channel(env, 1), sends[3];
    for (int i = 0; i < 3; i++)
        OK(ark_channel_send_async(env, channel, new_int(env, i), 1, ark_forever, &sends[i]));
    CHECK(recv_int(env, channel) == 0);
    run_ready(env);
    outcome(env, sends[1], ark_promise_fulfilled);
    OK(ark_channel_close(env, channel));
    run_all(env);
    CHECK(rejection_cause(env, sends[2]) == ark_cause_closed && recv_int(env, channel) == 1);
}

TEST(timeouts_expire_on_the_loop_in_any_order_of_starting) {
    napi_value channel = new_channel(env, 0), waits[40];
    for (int i = 0; i < 40; i++)
        OK(ark_channel_recv_async(env, channel, i % 4 ? (i * 7 % 11 + 1) * 100000 : INT64_MAX,
                                  &waits[i]));
    usleep(2000);
    run_ready(env);
    for (int i = 0; i < 40; i++)
        outcome(env, waits[i], i % 4 ? ark_promise_rejected : ark_promise_pending);
}

static void send_late(napi_env env, napi_value channel) {
    usleep(5000);
    send_int(env, channel, 9);
}

TEST(an_idle_loop_does_not_hold_up_a_blocked_thread) {
    napi_value channel = new_channel(env, 0), never_run;
    OK(ark_channel_recv_async(env, channel, ark_forever, &never_run));
    worker sender;
    start(env, &sender, send_late, channel);
    CHECK(recv_int(env, channel) == 9);
    join(&sender);
}

static void receive_nine_on_loop(napi_env env, napi_value channel) {
    napi_value promise;
    OK(ark_channel_recv_async(env, channel, ark_forever, &promise));
    run_all(env);
    CHECK(int_of(env, outcome(env, promise, ark_promise_fulfilled)) == 9);
}

TEST(an_idle_loop_does_not_hold_up_another_loop) {
    napi_value channel = new_channel(env, 0), waits[3];
    for (int i = 0; i < 3; i++) OK(ark_channel_recv_async(env, channel, ark_forever, &waits[i]));
    worker receiver;
    start(env, &receiver, receive_nine_on_loop, channel);
    send_late(env, channel);
    join(&receiver);
    run_ready(env); /* the first finds nothing, and keeps its place */
    for (int i = 0; i < 3; i++) send_int(env, channel, i);
    run_all(env);
    for (int i = 0; i < 3; i++)
        CHECK(int_of(env, outcome(env, waits[i], ark_promise_fulfilled)) == i);
}

TEST(a_failed_allocation_changes_nothing) {
    napi_value channel = new_channel(env, 0), promise;
    for (size_t nth = 1; nth < 30; nth++) {
        OK(ark_gc_fail_allocation(env, nth));
        napi_status status = ark_channel_recv_async(env, channel, INT64_MAX, &promise);
        OK(ark_gc_fail_allocation(env, 0));
        send_int(env, channel, 5);
        run_all(env);
        CHECK((status == napi_ok ? int_of(env, outcome(env, promise, ark_promise_fulfilled))
                                 : recv_int(env, channel)) == 5);
    }
}

TEST(a_sender_that_runs_out_of_memory_passes_its_turn_on) {
    napi_value channel = new_channel(env, 1), sends[2];
    send_int(env, channel, 0);
    /* The first needs a ring for a new priority. */
    OK(ark_channel_send_async(env, channel, new_int(env, 1), ark_priority_low, ark_forever,
                              &sends[0]));
    OK(ark_channel_send_async(env, channel, new_int(env, 2), ark_priority_medium, ark_forever,
                              &sends[1]));
    CHECK(recv_int(env, channel) == 0);
    OK(ark_gc_fail_allocation(env, 1));
    FAILS(napi_run_event_loop(env, napi_event_mode_nowait), napi_generic_failure,
          ark_cause_out_of_memory);
    run_ready(env);
    outcome(env, sends[0], ark_promise_rejected);
    outcome(env, sends[1], ark_promise_fulfilled);
}
