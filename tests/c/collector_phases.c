/*
 * What a mutator may do in each phase of a collection. The collector is suspended and has no
 * thread, so it advances only when a test steps it.
 */
#include <ark/leaks.h>
#include <ark/root.h>
#include <sys/wait.h>
#include <unistd.h>

#include "binding/sync.h"
#include "containers/array/array.h"
#include "object/handles.h"
#include "phases.h"

/* ---- A value moves from where the marker has yet to come, to where it will not ---- */

/* Leaves `holder[0]` leading to what was there through a long chain. */
static void bury_under(napi_env env, napi_value holder, int links) {
    for (int i = 0; i < links; i++) IN_SCOPE {
            napi_value link = made_by(env, napi_create_array);
            OK(napi_set_element(env, link, 0, element_at(env, holder, 0)));
            OK(napi_set_element(env, holder, 0, link));
        }
}

static void bury(napi_env env, napi_value holder) { bury_under(env, holder, MANY); }

static napi_value dig_up(napi_env env, napi_value holder) {
    for (int i = 0; i <= MANY; i++) holder = element_at(env, holder, 0);
    return holder;
}

static void check_survives_moving(napi_env env, napi_value (*hide)(napi_env, napi_value canary),
                                  napi_value (*take_out)(napi_env, napi_value place)) {
    take_control(env);
    napi_value holder = made_by(env, napi_create_array);
    IN_SCOPE OK(napi_set_element(env, holder, 0, hide(env, new_canary(env))));
    bury(env, holder);
    begin_cycle(env);
    take_out(env, dig_up(env, holder));
    end_cycle(env);
    collected(env);
    CHECK(finalized == 0);
    give_up_control(env);
}

static napi_value in_field(napi_env env, napi_value canary) {
    napi_value place = made_by(env, napi_create_object);
    OK(napi_set_named_property(env, place, "held", canary));
    return place;
}

static napi_value out_of_field(napi_env env, napi_value place) {
    napi_value canary = get_named(env, place, "held");
    OK(napi_set_named_property(env, place, "held", new_int(env, 0)));
    return canary;
}

TEST(a_value_survives_leaving_a_field) { check_survives_moving(env, in_field, out_of_field); }

static napi_value in_array(napi_env env, napi_value canary) {
    napi_value place;
    OK(napi_create_sendable_array_with_length(env, 8, &place));
    OK(napi_set_element(env, place, 0, canary));
    return place;
}

static napi_value out_by_copying_over(napi_env env, napi_value place) {
    napi_value canary = element_at(env, place, 0);
    called(env, place, "copyWithin", ARGS(new_int(env, 0), new_int(env, 4)));
    return canary;
}

TEST(a_value_survives_being_copied_over) {
    check_survives_moving(env, in_array, out_by_copying_over);
}

typedef enum { FILL, REPLACE, EXCHANGE, STORE_WORD, TRY_STORE, PRIMITIVES } primitive;
static primitive chosen;

static napi_value out_by_a_primitive(napi_env env, napi_value place) {
    napi_value canary = element_at(env, place, 0);
    mutator *m = env_mutator(env);
    mutator_enter(m);
    const array *a = value_cell(handle_value(env, place));
    const vector *holder = array_vector(a);
    slot *first = array_items(a);
    if (chosen == FILL) heap_fill(m, holder, first, 1, VALUE_NULL);
    if (chosen == REPLACE) heap_replace(m, holder, first, slot_load(first), VALUE_NULL);
    if (chosen == EXCHANGE) heap_exchange(m, holder, first, VALUE_NULL);
    if (chosen == STORE_WORD) heap_store_word(m, holder, first, VALUE_NULL);
    if (chosen == TRY_STORE && !heap_try_store(m, first, VALUE_NULL))
        heap_store(m, holder, first, VALUE_NULL);
    CHECK(slot_load(first) == VALUE_NULL);
    mutator_leave(m);
    return canary;
}

TEST(a_value_survives_each_store_primitive) {
    for (chosen = 0; chosen < PRIMITIVES; chosen++)
        IN_SCOPE check_survives_moving(env, in_array, out_by_a_primitive);
}

static napi_value out_by_an_env_that_then_ends(napi_env env, napi_value place) {
    napi_value canary = element_at(env, place, 0);
    napi_env other;
    ark_root root;
    OK(ark_root_create(env, place, &root));
    OK(napi_create_ark_runtime(&other));
    OK(ark_root_get_value(other, root, &place));
    OK(napi_set_element(other, place, 0, new_int(other, 0)));
    OK(napi_destroy_ark_runtime(&other));
    ark_root_release(root);
    return canary;
}

TEST(a_value_survives_the_end_of_the_env_that_logged_it) {
    check_survives_moving(env, in_array, out_by_an_env_that_then_ends);
}

static napi_value in_prototype(napi_env env, napi_value canary) {
    return called(env, global_named(env, "Object"), "create", ARGS(in_field(env, canary)));
}

static napi_value out_with_the_shape(napi_env env, napi_value place) {
    napi_value canary = get_named(env, place, "held");
    called(env, global_named(env, "Object"), "setPrototypeOf",
           ARGS(place, made_by(env, napi_get_null)));
    return canary;
}

TEST(a_value_survives_a_change_of_shape) {
    check_survives_moving(env, in_prototype, out_with_the_shape);
}

static napi_value behind_an_annex(napi_env env, napi_value place) {
    OK(napi_type_tag_object(env, place, &(napi_type_tag){1, 2}));
    return place;
}

TEST(a_shape_survives_giving_way_to_an_annex) {
    check_survives_moving(env, in_prototype, behind_an_annex);
}

/* ---- Roots that are given up before the collector has come to them ---- */

TEST(values_survive_the_release_of_their_roots) {
    static ark_root roots[MANY];
    take_control(env);
    for (int i = 0; i < MANY; i++) IN_SCOPE OK(ark_root_create(env, new_canary(env), &roots[i]));
    collected(env); /* which leaves the block that is in use to be traced last */
    begin_cycle(env);
    for (int i = 0; i < MANY; i++) {
        napi_value canary;
        OK(ark_root_get_value(env, roots[i], &canary));
        ark_root_release(roots[i]);
    }
    for (int i = 0; i < MANY; i++) { /* which takes some of those slots again */
        OK(ark_root_create(env, new_int(env, i), &roots[i]));
        ark_root_release(roots[i]);
    }
    end_cycle(env);
    collected(env);
    CHECK(finalized == 0);
    give_up_control(env);
}

TEST(values_survive_the_deletion_of_their_sendable_references) {
    static napi_sendable_ref refs[MANY];
    take_control(env);
    for (int i = 0; i < MANY; i++)
        IN_SCOPE OK(napi_create_strong_sendable_reference(env, new_canary(env), &refs[i]));
    begin_cycle(env);
    for (int i = 0; i < MANY; i++) {
        napi_value canary;
        OK(napi_get_strong_sendable_reference_value(env, refs[i], &canary));
        OK(napi_delete_strong_sendable_reference(env, refs[i]));
    }
    end_cycle(env);
    collected(env);
    CHECK(finalized == 0);
    give_up_control(env);
}

/* ---- Weak holders ---- */

TEST(a_weak_reference_gives_a_lasting_value_or_none_in_every_phase) {
    static napi_ref refs[MANY];
    int revived = 0, cleared = 0;
    take_control(env);
    napi_value holder = made_by(env, napi_create_array), canary;
    bury(env, holder);
    for (int i = 0; i < MANY; i++)
        IN_SCOPE OK(napi_create_reference(env, new_canary(env), 0, &refs[i]));
    begin_cycle(env);
    for (int i = 0; step(env); i++) {
        OK(napi_get_reference_value(env, refs[i], &canary));
        ++*(canary != NULL ? &revived : &cleared);
    }
    collected(env);
    CHECK(revived > 0 && cleared > 0 && finalized == MANY - revived);
    give_up_control(env);
}

static napi_value with_numbered_key(napi_env env, int number) {
    char key[32];
    napi_value object = made_by(env, napi_create_object);
    (void)snprintf(key, sizeof key, "key%d", number);
    OK(napi_set_property(env, object, new_string(env, key), new_int(env, number)));
    return object;
}

TEST(dead_names_and_shapes_can_be_asked_for_again_in_every_phase) {
    take_control(env);
    napi_value holder = made_by(env, napi_create_array), all = made_by(env, napi_create_array);
    bury(env, holder);
    for (int i = 0; i < MANY; i++) IN_SCOPE with_numbered_key(env, i);
    begin_cycle(env);
    int count = 0;
    for (; step(env); count++) OK(napi_set_element(env, all, count, with_numbered_key(env, count)));
    for (int i = 0; i < MANY; i++) IN_SCOPE new_string(env, "overwrites");
    for (int i = 0; i < count; i++) IN_SCOPE {
            char key[32];
            (void)snprintf(key, sizeof key, "key%d", i);
            CHECK(int_of(env, get_named(env, element_at(env, all, i), key)) == i);
        }
    give_up_control(env);
}

TEST(a_dead_lock_that_is_asked_for_by_name_lives_again) {
    take_control(env);
    napi_value holder = made_by(env, napi_create_array), lock;
    bury(env, holder);
    IN_SCOPE OK(ark_lock_create(env, new_string(env, "revived"), &lock));
    begin_cycle(env);
    OK(ark_lock_create(env, new_string(env, "revived"), &lock));
    end_cycle(env);
    CHECK(cell_is_marked(value_cell(handle_value(env, lock))));
    give_up_control(env);
}

/* ---- What must work wherever the cycle has got to ---- */

enum { CANARIES = 1000, LINKS = 2000 };

/* A heap with dead canaries and other garbage, and an env that has made some of them. */
static napi_env begin_cycle_on_garbage(napi_env env) {
    napi_env other;
    napi_value garbage;
    CHECK(napi_create_ark_runtime(&other) == napi_ok);
    for (int i = 0; i < CANARIES / 2; i++) {
        OK(napi_create_external(other, &finalized, count_finalization, NULL, &garbage));
        OK(ark_delete_local(other, garbage));
        OK(ark_delete_local(other, new_canary(other)));
    }
    IN_SCOPE OK(napi_create_sendable_array_with_length(env, 3 << 17, &garbage));
    finalized = 0;
    begin_cycle(env);
    return other;
}

/* Runs `act` in each phase of a cycle after 0, 1, 3, 7 and so on steps, until the phase is over. */
static void at_many_points(napi_env env, void (*act)(napi_env env, napi_env other)) {
    take_control(env);
    napi_value holder = made_by(env, napi_create_array);
    bury_under(env, holder, LINKS);
    for (int i = 0; i < MANY; i++) /* or clearing would fit in the pause that begins it */
        OK(napi_create_reference(env, holder, 0, &(napi_ref){NULL}));
    for (collector_phase phase = PHASE_MARKING; phase < PHASES; phase++) {
        bool is_in_phase = true;
        for (int steps = 0; is_in_phase; steps = 2 * steps + 1) {
            napi_env other = begin_cycle_on_garbage(env);
            while (heap_phase() < phase && heap_phase() != PHASE_IDLE) step(env);
            is_in_phase = heap_phase() == phase;
            for (int i = 0; i < steps && is_in_phase; i++)
                is_in_phase = step(env) && heap_phase() == phase;
            act(env, other);
            CHECK(napi_destroy_ark_runtime(&other) == napi_ok);
            collected(env);
            CHECK(finalized == CANARIES);
        }
    }
    give_up_control(env);
}

static void do_nothing(napi_env env, napi_env other) { (void)env, (void)other; }

TEST(an_env_may_end_in_every_phase) { at_many_points(env, do_nothing); }

static void collect_what_has_just_died(napi_env env, napi_env other) {
    napi_ref weak;
    napi_value found;
    (void)other;
    IN_SCOPE OK(napi_create_reference(env, made_by(env, napi_create_object), 0, &weak));
    collected(env);
    OK(napi_get_reference_value(env, weak, &found));
    CHECK(found == NULL);
    OK(napi_delete_reference(env, weak));
}

TEST(collecting_frees_all_that_is_dead_in_every_phase) {
    at_many_points(env, collect_what_has_just_died);
}

static void fork_and_finish(napi_env env, napi_env other) {
    (void)other;
    pid_t child = fork();
    if (child == 0) _exit(ark_gc_verify(env) != napi_ok);
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

TEST(a_process_may_fork_in_every_phase) {
    /* ThreadSanitizer lets no child of a threaded process start the finalizer thread. */
    if (!UNDER_TSAN) at_many_points(env, fork_and_finish);
}

static void allocate_at_the_limit(napi_env env, napi_env other) {
    napi_value fits;
    (void)other;
    OK(ark_gc_set_limit(env, 3 << 20));
    IN_SCOPE OK(napi_create_sendable_array_with_length(env, 1 << 17, &fits));
    OK(ark_gc_set_limit(env, 0));
}

TEST(garbage_never_fails_a_call_at_the_limit_in_any_phase) {
    at_many_points(env, allocate_at_the_limit);
}

static void count_the_chain(napi_env env, napi_env other) {
    ark_census *census;
    (void)other;
    OK(ark_take_census(env, &census));
    CHECK(strcmp(census->classes[0].name, "Array") == 0);
    CHECK(census->classes[0].count - LINKS < 5);
    ark_free_census(census);
}

TEST(a_census_is_exact_in_every_phase) { at_many_points(env, count_the_chain); }
