/* Maps under racing threads. These mean most under ThreadSanitizer. */
#include <ark/deep.h>
#include <pthread.h>
#include <stdatomic.h>

#include "methods_of_maps.h"

enum { THREADS = 3, STEADY_KEYS = 16 };

typedef struct {
    napi_sendable_ref map;
    void (*work)(napi_env env, napi_value map, int me);
    atomic_int next_id;
} race;

static atomic_int successes;

static void *run_one(void *argument) {
    race *shared = argument;
    napi_env env;
    napi_value map;
    CHECK(napi_create_ark_runtime(&env) == napi_ok);
    OK(napi_get_strong_sendable_reference_value(env, shared->map, &map));
    shared->work(env, map, atomic_fetch_add(&shared->next_id, 1));
    CHECK(napi_destroy_ark_runtime(&env) == napi_ok);
    return NULL;
}

static void run_race(napi_env env, napi_value map, void (*work)(napi_env, napi_value, int)) {
    race shared = {.work = work};
    pthread_t threads[THREADS];
    successes = 0;
    for (int i = 0; i < STEADY_KEYS; i++)
        OK(napi_map_set_property(env, map, new_int(env, i), new_int(env, 0)));
    OK(napi_create_strong_sendable_reference(env, map, &shared.map));
    for (int i = 0; i < THREADS; i++) CHECK(!pthread_create(&threads[i], NULL, run_one, &shared));
    for (int i = 0; i < THREADS; i++) CHECK(!pthread_join(threads[i], NULL));
    OK(napi_delete_strong_sendable_reference(env, shared.map));
}

static napi_value passing_key(napi_env env, int me, int round) {
    char name[32];
    (void)snprintf(name, sizeof name, "%d of %d", round, me);
    return new_string(env, name);
}

static napi_value add_one(napi_env env, napi_callback_info info) {
    napi_value old;
    OK(napi_get_cb_info(env, info, &(size_t){1}, &old, NULL, NULL));
    return new_int(env, int_of(env, old) + 1);
}

static void check_steady_keys_are_each_seen_once(napi_env env, napi_value map) {
    ark_map_cursor cursor = {0};
    napi_value key;
    napi_valuetype type;
    int seen = 0;
    for (OK(ark_map_next(env, map, &cursor, &key, NULL)); key != NULL;
         OK(ark_map_next(env, map, &cursor, &key, NULL))) {
        OK(napi_typeof(env, key, &type));
        if (type == napi_number) CHECK(int_of(env, key) == seen++);
    }
    CHECK(seen == STEADY_KEYS);
}

static void count_while_the_table_is_rebuilt(napi_env env, napi_value map, int me) {
    napi_value increment = function_of(env, add_one, NULL);
    for (int round = 0; round < scaled(20000); round++) {
        method(env, map, "compute", ARGS(new_int(env, round % STEADY_KEYS), increment));
        OK(napi_map_set_property(env, map, passing_key(env, me, round), map));
        if (round >= 5)
            CHECK(are_same(env, method(env, map, "remove", ARGS(passing_key(env, me, round - 5))),
                           map));
        if (round % 50 == 0) check_steady_keys_are_each_seen_once(env, map);
    }
}

TEST(a_concurrent_map_loses_no_update_to_a_rebuild) {
    napi_value map = made_by(env, ark_create_concurrent_map);
    run_race(env, map, count_while_the_table_is_rebuilt);
    int64_t total = 0;
    for (int i = 0; i < STEADY_KEYS; i++) total += int_of(env, value_at(env, map, new_int(env, i)));
    CHECK(total == (int64_t)THREADS * scaled(20000));
    CHECK(size_of(env, map) == STEADY_KEYS + THREADS * 5);
}

static void find_the_newest_keys(napi_env env, napi_value map, int me) {
    if (me == 0) {
        for (int key = STEADY_KEYS; key < scaled(200000); key++)
            OK(napi_map_set_property(env, map, new_int(env, key), map));
        successes = 1;
    }
    ark_map_cursor cursor = {0};
    while (successes == 0) {
        napi_value key;
        bool found = true;
        OK(ark_map_next(env, map, &cursor, &key, NULL));
        if (key != NULL) OK(napi_map_has_property(env, map, key, &found));
        CHECK(found);
    }
}

TEST(a_key_that_a_walk_has_seen_is_found_by_a_lookup) {
    run_race(env, made_by(env, ark_create_concurrent_map), find_the_newest_keys);
}

/* Whether the call succeeded. If it did not, that must be for the given cause. */
static bool passed(napi_env env, napi_status status, ark_cause excuse) {
    if (status == napi_ok) return true;
    CHECK(last_error(env).engine_error_code == excuse);
    take_exception(env);
    return false;
}

static void read_and_write(napi_env env, napi_value map, int me) {
    const ark_cause conflict = ark_cause_concurrent_modification;
    napi_value found;
    for (int round = 0; round < scaled(10000); round++) {
        napi_value key = passing_key(env, me, round);
        if (passed(env, napi_map_set_property(env, map, key, key), conflict) &&
            (round % 20 == 0 || !passed(env, napi_map_delete_property(env, map, key), conflict)))
            successes++;
        if (passed(env, napi_map_get_property(env, map, new_int(env, 3), &found), conflict))
            CHECK(int_of(env, found) == 0);
        if (round % 500 == 0) passed(env, ark_copy(env, map, true, NULL, &found), conflict);
    }
}

TEST(a_sendable_map_gives_the_right_answer_or_a_conflict) {
    napi_value map = made_by(env, napi_create_sendable_map);
    run_race(env, map, read_and_write);
    CHECK(size_of(env, map) == STEADY_KEYS + successes);
}

static void combine_while_it_changes(napi_env env, napi_value map, int me) {
    const ark_cause conflict = ark_cause_concurrent_modification;
    napi_value set = value_at(env, map, new_string(env, "set")), result;
    for (int round = 0; round < scaled(3000); round++) {
        napi_value fresh = instance_of(env, "SendableSet", NO_ARGS);
        if (me == 0) {
            OK(ark_set_add(env, fresh, new_int(env, round)));
            OK(ark_set_add(env, fresh, new_int(env, -1 - round)));
            passed(env, ark_map_put_all(env, set, fresh), conflict);
            if (round % 30 != 0) passed(env, ark_map_delete_all(env, set, fresh), conflict);
        } else if (passed(env, ark_map_put_all(env, fresh, set), conflict) &&
                   passed(env, ark_set_combine(env, set, fresh, ark_set_in_both, &result),
                          conflict)) {
            CHECK(size_of(env, fresh) % 2 == 0 && size_of(env, result) % 2 == 0);
        }
    }
}

TEST(whole_set_operations_see_all_of_a_write_or_none) {
    napi_value map = made_by(env, ark_create_concurrent_map);
    OK(napi_map_set_named_property(env, map, "set", instance_of(env, "SendableSet", NO_ARGS)));
    run_race(env, map, combine_while_it_changes);
}

static void copy_a_small_queue(napi_env env, napi_value map, int me) {
    const ark_cause conflict = ark_cause_concurrent_modification;
    napi_value queue = value_at(env, map, new_string(env, "queue")), copy, item;
    for (int round = 0; round < scaled(20000); round++) {
        if (me == 0) {
            napi_value push = get_named(env, queue, "push"), shift = get_named(env, queue, "shift");
            napi_value next = new_int(env, round);
            while (!passed(env, napi_call_function(env, queue, push, 1, &next, &item), conflict))
                continue;
            if (round >= 5)
                passed(env, napi_call_function(env, queue, shift, 0, NULL, &item), conflict);
        } else if (passed(env, ark_copy(env, queue, false, NULL, &copy), conflict)) {
            uint32_t length;
            OK(napi_get_array_length(env, copy, &length));
            for (int64_t i = 0, first = 0; i < length; i++) {
                OK(napi_get_element(env, copy, (uint32_t)i, &item));
                if (i == 0) first = int_of(env, item);
                CHECK(int_of(env, item) == first + i);
            }
        }
    }
}

TEST(a_small_container_is_copied_as_it_was_between_two_writes) {
    napi_value map = made_by(env, ark_create_concurrent_map);
    OK(napi_map_set_named_property(env, map, "queue", made_by(env, napi_create_sendable_array)));
    run_race(env, map, copy_a_small_queue);
}

static atomic_int size_when_frozen;

static void write_until_frozen(napi_env env, napi_value map, int me) {
    for (int round = 0; round < scaled(20000); round++) {
        if (me == 0 && round == scaled(20000) / 2) {
            OK(ark_freeze_deep(env, map));
            size_when_frozen = (int)size_of(env, map);
        }
        passed(env, napi_map_set_property(env, map, passing_key(env, me, round), map),
               ark_cause_frozen);
    }
}

TEST(no_write_lands_after_a_freeze) {
    napi_value map = made_by(env, ark_create_concurrent_map);
    run_race(env, map, write_until_frozen);
    CHECK(size_of(env, map) == size_when_frozen);
}
