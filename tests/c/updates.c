/* Threads that stay in the heap, as compiled code does, and update the same places by value. */
#include <pthread.h>

#include "ark/atomic.h"
#include "ark/maps.h"
#include "binding/array.h"
#include "binding/field.h"
#include "containers/map/entry.h"

#include "check.h"

enum { ROUNDS = 200000, MOST_THREADS = 4 };

typedef struct job {
    void (*step)(napi_env env, const struct job *self, int round);
    ark_root target;
    int index, rounds;
    /* It leaves the heap for a while after so many rounds, so that another can be alone. */
    int burst;
} job;

static void *target_of(const job *j) { return value_cell(root_value(j->target)); }
static value next_integer(value v) { return small_integer_value(value_integer(v) + 1); }

static void run_steps(napi_env env, const job *j) {
    mutator *m = env_mutator(env);
    mutator_enter(m);
    for (int round = 0; round < j->rounds; round++) {
        j->step(env, j, round);
        mutator_poll(m);
        if (j->burst == 0 || round % j->burst != 0) continue;
        mutator_leave(m);
        nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
        mutator_enter(m);
    }
    mutator_leave(m);
}

static void *run_job(void *j) {
    napi_env env;
    CHECK(napi_create_ark_runtime(&env) == napi_ok);
    run_steps(env, j);
    CHECK(napi_destroy_ark_runtime(&env) == napi_ok);
    return NULL;
}

static void run_together(job *jobs, size_t count) {
    pthread_t threads[MOST_THREADS];
    for (size_t i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], NULL, run_job, &jobs[i]) == 0);
    for (size_t i = 0; i < count; i++) CHECK(pthread_join(threads[i], NULL) == 0);
}

static ark_root rooted(napi_env env, napi_value handle) {
    ark_root root;
    OK(ark_root_create(env, handle, &root));
    return root;
}

static ark_root two_zeros(napi_env env) {
    napi_value zeros;
    OK(napi_create_sendable_array_with_length(env, 2, &zeros));
    for (uint32_t i = 0; i < 2; i++) OK(napi_set_element(env, zeros, i, new_int(env, 0)));
    return rooted(env, zeros);
}

static int64_t item_of(ark_root root, size_t index) {
    return value_integer(array_at(value_cell(root_value(root)), index));
}

static void add_to_item(napi_env env, const job *j, int round) {
    (void)round;
    for (update_outcome outcome = UPDATE_STALE; outcome != UPDATE_DONE;) {
        value old = array_item_get(env, target_of(j), j->index);
        outcome = array_item_update(env, target_of(j), j->index, old, next_integer(old));
        CHECK(outcome != UPDATE_FAILED);
    }
}

static void set_and_check(napi_env env, const job *j, int round) {
    CHECK(array_item_get(env, target_of(j), j->index) == small_integer_value(round));
    CHECK(array_item_set(env, target_of(j), j->index, small_integer_value(round + 1)));
}

/* The store moves each time, as it grows and shrinks. */
static void grow_and_shrink(napi_env env, const job *j, int round) {
    (void)round;
    for (int i = 0; i < 100; i++) CHECK(array_item_append(env, target_of(j), VALUE_NULL));
    for (int i = 0; i < 100; i++) CHECK(array_item_pop(env, target_of(j)) == VALUE_NULL);
}

TEST(no_store_is_lost_while_another_thread_moves_the_elements) {
    ark_root items = two_zeros(env);
    int rounds = scaled(ROUNDS);
    job jobs[] = {{add_to_item, items, 0, rounds, 0},
                  {add_to_item, items, 0, rounds, 0},
                  {set_and_check, items, 1, rounds, 0},
                  {grow_and_shrink, items, 0, 30, 1}};
    run_together(jobs, COUNT_OF(jobs));
    CHECK(item_of(items, 0) == 2 * (int64_t)rounds && item_of(items, 1) == rounds);
    root_drop(items);
}

TEST(threads_that_fill_different_slots_stop_writing_the_word) {
    ark_root items = two_zeros(env);
    const container *c = value_cell(root_value(items));
    napi_env other;
    CHECK(napi_create_ark_runtime(&other) == napi_ok);
    int rounds = 2 * BIAS_WRITES;
    for (int round = 0; round < rounds; round++)
        for (int index = 0; index < 2; index++)
            run_steps(index ? env : other, &(job){add_to_item, items, index, 1, 0});
    bool can_fence_others = !(env_mutator(env)->attention & ATTENTION_FENCE);
    CHECK(!can_fence_others || c->mod_record / ACCESS_WRITE <= BIAS_WRITES + 1);
    CHECK(item_of(items, 0) == rounds && item_of(items, 1) == rounds);
    CHECK(napi_destroy_ark_runtime(&other) == napi_ok);
    root_drop(items);
}

/* A host's thread. Its own writes would fail only on meeting another host's. */
static void add_and_set_as_host(napi_env env, const job *j, int round) {
    mutator_leave(env_mutator(env));
    napi_handle_scope scope;
    napi_value items;
    OK(napi_open_handle_scope(env, &scope));
    OK(ark_root_get_value(env, j->target, &items));
    OK(ark_atomic_add(env, items, new_int(env, 0), new_int(env, 1), NULL));
    OK(napi_set_element(env, items, 1, new_int(env, round + 1)));
    OK(napi_close_handle_scope(env, scope));
    mutator_enter(env_mutator(env));
}

TEST(a_host_thread_neither_loses_an_update_nor_causes_a_conflict) {
    ark_root items = two_zeros(env);
    job jobs[] = {{add_to_item, items, 0, scaled(5 * ROUNDS), 0},
                  {add_and_set_as_host, items, 0, scaled(ROUNDS / 10), 500}};
    run_together(jobs, COUNT_OF(jobs));
    CHECK(item_of(items, 0) == jobs[0].rounds + jobs[1].rounds);
    CHECK(item_of(items, 1) == jobs[1].rounds);
    root_drop(items);
}

TEST(a_thread_that_is_alone_removes_its_bias) {
    ark_root items = two_zeros(env);
    const container *c = value_cell(root_value(items));
    napi_env idle;
    CHECK(napi_create_ark_runtime(&idle) == napi_ok);
    for (int tries = 0; tries < 1000 && !env_mutator(env)->is_alone; tries++)
        run_steps(env, &(job){add_to_item, items, 0, BIAS_WRITES, 0});
    run_steps(env, &(job){add_to_item, items, 0, 2, 0});
    CHECK(env_mutator(env)->is_alone && (uint32_t)c->mod_record == 0);
    CHECK(napi_destroy_ark_runtime(&idle) == napi_ok);
    root_drop(items);
}

static void add_to_field(napi_env env, const job *j, int round) {
    (void)round;
    object *o = target_of(j);
    const shape *s = object_shape(o);
    const property *p = &s->table->entries[0];
    for (value old = VALUE_EMPTY;
         old == VALUE_EMPTY ||
         update_property(env, o, s, p, old, next_integer(old), NUMBERS_EXACT) != UPDATE_DONE;)
        old = slot_load(property_slot(o, s, p));
}

static napi_value new_counter(napi_env env) {
    napi_value counter;
    napi_property_descriptor n = {
        .utf8name = "n", .value = new_int(env, 0), .attributes = napi_writable};
    OK(napi_create_sendable_object_with_properties(env, 1, &n, &counter));
    return counter;
}

TEST(a_thread_is_alone_until_another_enters) {
    ark_root counter = rooted(env, new_counter(env));
    napi_env other;
    CHECK(napi_create_ark_runtime(&other) == napi_ok);
    for (int turn = 0; turn < 2; turn++) {
        for (int tries = 0; tries < 1000 && !env_mutator(env)->is_alone; tries++)
            run_steps(env, &(job){add_to_field, counter, 0, BIAS_WRITES, 0});
        CHECK(env_mutator(env)->is_alone);
        new_string(other, "enters");
        CHECK(!env_mutator(env)->is_alone);
    }
    CHECK(napi_destroy_ark_runtime(&other) == napi_ok);
    root_drop(counter);
}

TEST(no_update_is_lost_as_solos_begin_and_end) {
    napi_value counter = new_counter(env);
    ark_root root = rooted(env, counter);
    job jobs[] = {{add_to_field, root, 0, scaled(10 * ROUNDS), 0},
                  {add_to_field, root, 0, scaled(ROUNDS / 10), 500}};
    run_together(jobs, COUNT_OF(jobs));
    CHECK(int_of(env, get_named(env, counter, "n")) == jobs[0].rounds + jobs[1].rounds);
    root_drop(root);
}

static void add_to_entry(napi_env env, const job *j, int round) {
    (void)round;
    table_key key = key_of_value(VALUE_NULL);
    for (update_outcome outcome = UPDATE_STALE; outcome != UPDATE_DONE;) {
        value old = map_entry_get(env, target_of(j), &key);
        outcome = map_entry_update(env, target_of(j), &key, old, next_integer(old));
        CHECK(outcome != UPDATE_FAILED);
    }
}

static void add_and_delete_entries(napi_env env, const job *j, int round) {
    for (int i = 0; i < 100; i++) {
        table_key key = key_of_value(small_integer_value(round));
        CHECK(map_entry_set(env, target_of(j), &key, VALUE_TRUE) == VALUE_REMOVED);
        CHECK(map_entry_delete(env, target_of(j), &key) == VALUE_TRUE);
    }
}

TEST(no_update_is_lost_while_another_thread_rebuilds_the_table) {
    napi_value maps[2], key = made_by(env, napi_get_null), count;
    OK(napi_create_sendable_map(env, &maps[0]));
    OK(ark_create_concurrent_map(env, &maps[1]));
    for (size_t i = 0; i < COUNT_OF(maps); i++) {
        OK(napi_map_set_property(env, maps[i], key, new_int(env, 0)));
        ark_root root = rooted(env, maps[i]);
        job jobs[] = {{add_to_entry, root, 0, scaled(ROUNDS), 0},
                      {add_to_entry, root, 0, scaled(ROUNDS), 0},
                      {add_and_delete_entries, root, 0, 30, 1}};
        run_together(jobs, COUNT_OF(jobs));
        OK(napi_map_get_property(env, maps[i], key, &count));
        CHECK(int_of(env, count) == 2 * (int64_t)scaled(ROUNDS));
        root_drop(root);
    }
}
