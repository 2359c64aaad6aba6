/* Threads that race on one sequence: a call may report a conflict, but never tears or loses data.
 */
#include <ark/atomic.h>
#include <ark/bit_vector.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "calls.h"

enum { THREADS = 3 };

typedef void (*step)(napi_env env, napi_value shared, int thread, int round);

typedef struct {
    napi_sendable_ref shared;
    step run;
    int thread, rounds;
    pthread_t id;
} racer;

static atomic_bool stop;
static atomic_int balance;

static void *run_racer(void *argument) {
    const racer *r = argument;
    napi_env env;
    napi_value shared;
    CHECK(napi_create_ark_runtime(&env) == napi_ok);
    OK(napi_get_strong_sendable_reference_value(env, r->shared, &shared));
    for (int round = 0; round < r->rounds && !stop; round++) {
        napi_handle_scope scope;
        OK(napi_open_handle_scope(env, &scope));
        r->run(env, shared, r->thread, round);
        OK(napi_close_handle_scope(env, scope));
    }
    CHECK(napi_destroy_ark_runtime(&env) == napi_ok);
    return NULL;
}

static void start(napi_env env, racer *r, napi_value shared) {
    OK(napi_create_strong_sendable_reference(env, shared, &r->shared));
    CHECK(pthread_create(&r->id, NULL, run_racer, r) == 0);
}

static void finish(napi_env env, const racer *r) {
    CHECK(pthread_join(r->id, NULL) == 0);
    OK(napi_delete_strong_sendable_reference(env, r->shared));
}

/* Gives the rounds that each thread ran. */
static int race(napi_env env, napi_value shared, step run) {
    racer racers[THREADS];
    int rounds = scaled(6000);
    stop = false;
    balance = 0;
    for (int i = 0; i < THREADS; i++) {
        racers[i] = (racer){.run = run, .thread = i, .rounds = rounds};
        start(env, &racers[i], shared);
    }
    for (int i = 0; i < THREADS; i++) finish(env, &racers[i]);
    return rounds;
}

static bool went_through(napi_env env, napi_status status) {
    if (status != napi_ok) CHECK_THROWN("BusinessError: Concurrent modification exception");
    return status == napi_ok;
}

static void churn_array(napi_env env, napi_value a, int thread, int round) {
    const char *const others[] = {"sort", "reverse", "slice", "toString", "includes"};
    napi_value result;
    napi_valuetype type;
    int choice = (round / 50 + thread) % 5;
    if (choice < 2) {
        balance +=
            went_through(env, try_call(env, a, choice ? "push" : "unshift", ARGS(S("x")), &result));
    } else if (choice == 4) {
        went_through(env, try_call(env, a, others[round % 5], NO_ARGS, &result));
    } else if (went_through(env,
                            try_call(env, a, choice == 2 ? "pop" : "shift", NO_ARGS, &result))) {
        OK(napi_typeof(env, result, &type));
        balance -= type == napi_string;
    }
    if (went_through(env, napi_get_element(env, a, 3, &result)))
        CHECK(strcmp(text_of(env, result), "x") == 0 ||
              strcmp(text_of(env, result), "undefined") == 0);
}

TEST(an_array_holds_what_the_calls_that_succeeded_left) {
    napi_value a = NEW("SendableArray", NULL);
    race(env, a, churn_array);
    CHECK(int_of(env, get_named(env, a, "length")) == balance);
}

static void fill_or_count(napi_env env, napi_value typed, int thread, int round) {
    napi_value result;
    size_t count;
    if (thread == 0) {
        went_through(env, try_call(env, typed, round % 3 ? "fill" : "sort",
                                   round % 3 ? ARGS(N(round % 2)) : NO_ARGS, &result));
    } else if (went_through(env, ark_typedarray_count(env, typed, N(1), &count))) {
        CHECK(count == 0 || count == 300);
    }
}

TEST(a_reader_of_a_typed_array_sees_no_half_done_write) {
    race(env, NEW("SendableInt32Array", N(300)), fill_or_count);
}

static void add_everywhere(napi_env env, napi_value places, int thread, int round) {
    napi_value result;
    for (uint32_t i = 0; i < 3; i++)
        OK(ark_atomic_add(env, element_at(env, places, i), i ? N(0) : S("n"), N(1), NULL));
    napi_value a = element_at(env, places, 3);
    if (thread == 0)
        went_through(env,
                     try_call(env, a, round % 400 < 200 ? "push" : "pop", ARGS(N(0)), &result));
    balance += went_through(env, ark_atomic_add(env, a, N(0), N(1), NULL));
}

TEST(atomic_additions_are_never_lost) {
    napi_value counter;
    napi_property_descriptor n = {.utf8name = "n", .value = N(0), .attributes = napi_writable};
    OK(napi_create_sendable_object_with_properties(env, 1, &n, &counter));
    napi_value a = CALL(global_named(env, "SendableArray"), "create", N(6000), N(0));
    napi_value places = NEW("SendableArray", counter, NEW("SendableInt32Array", N(1)),
                            NEW("SendableFloat32Array", N(1)), a);
    int total = THREADS * race(env, places, add_everywhere);
    CHECK(int_of(env, get_named(env, counter, "n")) == total);
    for (uint32_t i = 1; i < 3; i++)
        CHECK(int_of(env, element_at(env, element_at(env, places, i), 0)) == total);
    CHECK(int_of(env, element_at(env, a, 0)) == balance);
}

static void set_own_bit(napi_env env, napi_value v, int thread, int round) {
    bool bit;
    if (thread == 0) went_through(env, ark_bit_vector_push(env, v, false));
    balance += went_through(
        env, ark_bit_vector_set(env, v, (size_t)round * THREADS + (size_t)thread, true));
    OK(ark_bit_vector_get(env, v, 0, &bit));
}

TEST(bits_that_are_set_side_by_side_survive_growth) {
    napi_value v = NEW("BitVector", N(THREADS * (int64_t)scaled(6000)));
    int64_t ones;
    race(env, v, set_own_bit);
    OK(ark_bit_vector_query(env, v, 0, ARK_TO_END, true, ark_bits_count, &ones));
    CHECK(ones == balance && ones > 0);
}

static void read_or_detach(napi_env env, napi_value holder, int thread, int round) {
    napi_value typed, result;
    if (!went_through(env, napi_get_element(env, holder, 0, &typed))) return;
    if (thread == 0) {
        napi_detach_arraybuffer(env, get_named(env, typed, "buffer"));
        went_through(env, napi_set_element(env, holder, 0, NEW("SendableFloat64Array", N(2000))));
    } else if (try_call(env, typed, round % 2 ? "slice" : "includes", ARGS(N(1)), &result) !=
               napi_ok) {
        CHECK(strstr(take_exception(env), "detached") != NULL);
    }
}

TEST(a_buffer_may_be_detached_under_its_readers) {
    race(env, NEW("SendableArray", NEW("SendableFloat64Array", N(2000))), read_or_detach);
}

static void detach_next(napi_env env, napi_value buffers, int thread, int round) {
    (void)thread, (void)round;
    balance += napi_detach_arraybuffer(env, element_at(env, buffers, (uint32_t)balance)) == napi_ok;
}

TEST(one_of_the_threads_that_detach_a_buffer_succeeds) {
    napi_value buffers = NEW("SendableArray", NULL);
    int count = THREADS * scaled(6000), detached = 0;
    for (int i = 0; i < count; i++) CALL(buffers, "push", NEW("SendableArrayBuffer", N(1)));
    race(env, buffers, detach_next);
    for (int i = 0; i < count; i++) {
        bool is_detached;
        OK(napi_is_detached_arraybuffer(env, element_at(env, buffers, (uint32_t)i), &is_detached));
        detached += is_detached;
    }
    CHECK(detached == balance && detached > 0);
}

/* A BitVector runs no callback, so another thread has to hold its scope: nearly all the time. */
enum { MANY_BITS = 1 << 22 };

static void hold_scope(napi_env env, napi_value v, int for_writing, int round) {
    (void)round;
    went_through(env, for_writing ? ark_bit_vector_change(env, v, 0, MANY_BITS / 2, ark_bits_flip)
                                  : ark_bit_vector_query(env, v, 0, MANY_BITS / 2, true,
                                                         ark_bits_count, &(int64_t){0}));
}

TEST(each_method_of_a_bit_vector_takes_its_scope) {
    static const struct {
        const char *name;
        bool writes;
        int first;
    } methods[] = {{"push", true, 0},
                   {"pop", true, 0},
                   {"resize", true, MANY_BITS},
                   {"setAllBits", true, 0},
                   {"setBitsByRange", true, 0},
                   {"flipBitByIndex", true, 0},
                   {"flipBitsByRange", true, 0},
                   {"getBitsByRange", false, 0},
                   {"getBitCountByRange", false, 0},
                   {"getIndexOf", false, 0},
                   {"getLastIndexOf", false, 0},
                   {"has", false, 0}};
    napi_value v = NEW("BitVector", N(MANY_BITS)), result;
    for (int held_for_writing = 0; held_for_writing < 2; held_for_writing++) {
        racer holder = {.run = hold_scope, .thread = held_for_writing, .rounds = INT32_MAX};
        stop = false;
        start(env, &holder, v);
        for (size_t i = 0; i < sizeof methods / sizeof *methods; i++) {
            const napi_value *argv = ARGS(N(methods[i].first), N(1), N(2));
            if (!methods[i].writes && !held_for_writing) {
                OK(try_call(env, v, methods[i].name, argv, &result));
                continue;
            }
            while (went_through(env, try_call(env, v, methods[i].name, argv, &result))) usleep(100);
        }
        stop = true;
        finish(env, &holder);
    }
}
