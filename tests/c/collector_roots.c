/* Roots that are too many for the opening pause, and that change before the collector gets there.
 */
#include <ark/ason_schema.h>
#include <ark/continuation.h>
#include <ark/leaks.h>
#include <setjmp.h>

#include "binding/sync.h"
#include "heap/inquiry.h"
#include "object/handles.h"
#include "object/strands.h"
#include "phases.h"
#include "waiting.h"

enum { HOLDERS = 200, EACH = MANY / HOLDERS };

static napi_value canaries[MANY];
static const void *cells[MANY];

static void add_canaries(napi_env env, int first, int count) {
    for (int i = first; i < first + count; i++)
        cells[i] = value_cell(handle_value(env, canaries[i] = new_canary(env)));
}

/* Gives a place that the collector will not trace in this cycle. */
static napi_value begin_cycle_and_miss_most(napi_env env) {
    begin_cycle(env);
    int marked = 0;
    for (int i = 0; i < MANY; i++) marked += cell_is_marked(cells[i]);
    CHECK(heap_is_marking() && marked < MANY / 2);
    napi_value refuge;
    OK(napi_create_sendable_array_with_length(env, MANY, &refuge));
    return refuge;
}

static void move_canaries(napi_env env, napi_value refuge, int first, int count) {
    for (int i = first; i < first + count; i++) OK(napi_set_element(env, refuge, i, canaries[i]));
}

static void check_all_survive(napi_env env) {
    end_cycle(env);
    collected(env);
    CHECK(finalized == 0);
    give_up_control(env);
}

TEST(values_survive_the_reuse_of_their_locals) {
    take_control(env);
    napi_value holder = made_by(env, napi_create_array);
    IN_SCOPE {
        add_canaries(env, 0, MANY);
        napi_value refuge = begin_cycle_and_miss_most(env);
        move_canaries(env, refuge, 0, MANY);
        OK(napi_set_element(env, holder, 0, refuge));
    }
    for (int i = 0; i < MANY; i++) element_at(env, holder, 0);
    check_all_survive(env);
}

TEST(values_survive_the_deletion_of_their_locals) {
    take_control(env);
    add_canaries(env, 0, MANY);
    move_canaries(env, begin_cycle_and_miss_most(env), 0, MANY);
    for (int i = MANY; i-- > 0;) OK(ark_delete_local(env, canaries[i]));
    check_all_survive(env);
}

TEST(locals_are_traced_though_their_stack_grows) {
    take_control(env);
    add_canaries(env, 0, MANY);
    napi_value holder = begin_cycle_and_miss_most(env);
    OK(napi_set_element(env, holder, 0, holder));
    for (int i = 0; i < 2 * MANY; i++) element_at(env, holder, 0);
    check_all_survive(env);
}

/* It takes its canaries from an array, since a realm with finalizers of its own never sleeps. */
static void hold_then_move(napi_env env, void *number) {
    napi_value array;
    int first = (int)(intptr_t)number * EACH;
    OK(ark_continuation_yield(env, NULL, &array));
    for (int i = first; i < first + EACH; i++) canaries[i] = element_at(env, array, i);
    OK(ark_delete_local(env, array));
    if (ark_continuation_yield(env, NULL, &array) == napi_ok)
        move_canaries(env, array, first, EACH);
}

TEST(values_survive_the_end_of_continuations_that_slept_with_them) {
    ark_continuation all[HOLDERS];
    take_control(env);
    IN_SCOPE {
        napi_value gifts;
        OK(napi_create_sendable_array_with_length(env, MANY, &gifts));
        add_canaries(env, 0, MANY);
        move_canaries(env, gifts, 0, MANY);
        for (intptr_t i = 0; i < HOLDERS; i++) {
            OK(ark_continuation_create(env, hold_then_move, (void *)i, &all[i]));
            OK(ark_continuation_run(env, all[i], NULL, NULL, NULL));
            OK(ark_continuation_run(env, all[i], gifts, NULL, NULL));
        }
    }
    napi_value refuge = begin_cycle_and_miss_most(env);
    for (int i = 0; i < HOLDERS; i += 2) OK(ark_continuation_run(env, all[i], refuge, NULL, NULL));
    check_all_survive(env);
    for (int i = 0; i < HOLDERS; i++) OK(ark_continuation_destroy(env, all[i]));
}

static char stacks[HOLDERS + 1];
static int running;

static stack_name find_running(void) { return (stack_name){1, &stacks[running]}; }

TEST(values_survive_the_return_of_parked_stacks) {
    napi_handle_scope scopes[HOLDERS + 1];
    take_control(env);
    for (running = 0; running <= HOLDERS; running++) {
        strands_note_user(env, find_running);
        OK(napi_open_handle_scope(env, &scopes[running]));
        if (running < HOLDERS) add_canaries(env, running * EACH, EACH);
    }
    running = HOLDERS;
    napi_value refuge = begin_cycle_and_miss_most(env);
    for (running = 0; running < HOLDERS; running += 2) {
        move_canaries(env, refuge, running * EACH, EACH);
        OK(napi_close_handle_scope(env, scopes[running]));
    }
    running = HOLDERS;
    check_all_survive(env);
    for (running = 1; running < HOLDERS; running += 2)
        OK(napi_close_handle_scope(env, scopes[running]));
    running = HOLDERS;
    OK(napi_close_handle_scope(env, scopes[running]));
}

TEST(items_survive_the_end_of_the_waits_that_held_them) {
    napi_value channel = new_channel(env, 1), promise;
    take_control(env);
    send_int(env, channel, 0);
    for (int i = 0; i < MANY; i++) IN_SCOPE {
            add_canaries(env, i, 1);
            OK(ark_channel_send_async(env, channel, canaries[i], ark_priority_medium, ark_forever,
                                      &promise));
        }
    napi_value refuge = begin_cycle_and_miss_most(env);
    for (int i = 0; i < HOLDERS; i++) IN_SCOPE {
            OK(ark_channel_recv(env, channel, 0, &canaries[i]));
            move_canaries(env, refuge, i, 1);
            run_ready(env);
        }
    check_all_survive(env);
}

/* ---- A parser that never comes back from a hook ---- */

static jmp_buf way_out;

static napi_value leave_for_good(napi_env inner, uint32_t hook, napi_value v, void *env) {
    int64_t number = int_of(inner, v);
    (void)hook;
    if (number == 0) return new_canary(inner);
    begin_cycle(env);
    longjmp(way_out, 1);
}

TEST(an_env_may_end_while_the_stack_of_an_abandoned_parser_is_being_traced) {
    static char text[2 * MANY + 4] = "[";
    for (int i = 0; i <= MANY; i++) memcpy(&text[2 * i + 1], i < MANY ? "0," : "1]", 2);
    static napi_env other;
    static ark_ason_typing typing = {.run_hook = leave_for_good};
    ark_ason_type types[] = {
        {ark_ason_type_array, .member_count = 1, .members = &(ark_ason_member){.type = 1}},
        {ark_ason_type_any, .hook = 1}};
    take_control(env);
    OK(ark_ason_schema_create(env, 2, types, &typing.schema));
    OK(napi_create_ark_runtime(&other));
    typing.data = env;
    if (setjmp(way_out) == 0)
        ark_ason_parse_typed(other, text, strlen(text), &typing, NULL, &canaries[0]);
    CHECK(heap_is_marking());
    OK(ark_abandon_calls(other));
    OK(napi_destroy_ark_runtime(&other));
    ark_ason_schema_delete(typing.schema);
    end_cycle(env);
    collected(env);
    CHECK(finalized == MANY);
    give_up_control(env);
}

/* ---- Inquiries ---- */

static int by_root(const void *a, const void *b) {
    const slot *x = ((const root_question *)a)->root, *y = ((const root_question *)b)->root;
    return (x > y) - (x < y);
}

TEST(an_inquiry_finds_what_only_its_roots_hold_and_frees_none_of_it) {
    enum { ASKED = 3000 };
    static root_question questions[ASKED];
    take_control(env);
    napi_value holder = made_by(env, napi_create_sendable_array);
    for (int i = 0; i < ASKED; i++) IN_SCOPE {
            ark_root root;
            napi_value asked = new_canary(env);
            OK(ark_array_push(env, asked, N(i)));
            OK(ark_array_push(env, asked, new_canary(env)));
            if (i % 3 == 0) OK(ark_array_push(env, holder, asked));
            if (i % 3 == 2) {
                napi_value previous;
                OK(ark_root_get_value(env, (ark_root)questions[i - 1].root, &previous));
                OK(ark_array_push(env, asked, previous));
                OK(ark_array_push(env, previous, asked));
            }
            OK(ark_root_create(env, asked, &root));
            questions[i] =
                (root_question){(const slot *)root, value_cell(handle_value(env, asked)), false};
        }
    qsort(questions, ASKED, sizeof *questions, by_root);
    for (int is_under_way = 0; is_under_way < 2; is_under_way++) {
        if (is_under_way) begin_cycle(env);
        heap_inquire(env_mutator(env), questions, ASKED, true);
        for (int i = 0; i < ASKED; i++) IN_SCOPE {
                napi_value asked;
                OK(ark_root_get_value(env, (ark_root)questions[i].root, &asked));
                CHECK(questions[i].is_reached == (int_of(env, element_at(env, asked, 0)) % 3 == 0));
            }
    }
    check_all_survive(env);
    for (int i = 0; i < ASKED; i++) ark_root_release((ark_root)questions[i].root);
}
