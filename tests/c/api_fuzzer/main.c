/*
 * Seeded random calls to the whole C API and to the methods of whatever it makes. No sequence may
 * crash, hang or break the heap. ARK_FUZZ_SECONDS lengthens the run, ARK_FUZZ_SEED changes it, and
 * ARK_FUZZ_TRACE prints each call.
 */
#define ARK_NODE_DIALECT 1
#include <pthread.h>
#include <time.h>

#include "../check.h"
#include "arguments.h"

enum { THREADS = 3, CALLS_PER_ROUND = 150, SHARED_PLACES = 16, HEAP_LIMIT = 48 << 20 };

typedef struct {
    const char *name;
    napi_status (*run)(fuzzer *f);
} operation;

#include "api_calls.inc"

/*
 * A buffer's bytes are plain memory, which users must guard themselves, and these threads do not.
 * The loops over such bytes are all in these files.
 */
__attribute__((visibility("default"))) const char *__tsan_default_suppressions(void) {
    return "race:containers/elements\nrace:containers/borrow.c\n";
}

static __thread fuzzer *current;
static napi_sendable_ref meeting_place; /* through which the threads pass shared objects */

static long setting(const char *name) {
    return getenv(name) != NULL ? strtol(getenv(name), NULL, 10) : 0;
}

static void trace(const char *what) {
    if (getenv("ARK_FUZZ_TRACE") != NULL) (void)fprintf(stderr, "%p %s\n", (void *)current, what);
}

#define STEP(call)                                                                                 \
    do {                                                                                           \
        napi_status step = (call);                                                                 \
        if (step != napi_ok) return step;                                                          \
    } while (0)

static napi_status any_member(fuzzer *f, napi_value holder, napi_value *member) {
    napi_value keys, key;
    uint32_t count;
    STEP(napi_get_all_property_names(f->env, holder, napi_key_include_prototypes,
                                     napi_key_all_properties, napi_key_keep_numbers, &keys));
    STEP(napi_get_array_length(f->env, keys, &count));
    STEP(napi_get_element(f->env, keys, below(f, count + 1), &key));
    char name[40] = "";
    (void)napi_get_value_string_utf8(f->env, key, name, sizeof name, NULL);
    trace(name);
    STEP(napi_get_property(f->env, holder, key, member));
    return napi_ok;
}

static napi_status call_a_method(fuzzer *f) {
    napi_value self = any_token(f, VALUES), holder = self, method, result;
    if (below(f, 8) != 0) STEP(napi_get_prototype(f->env, self, &holder));
    STEP(any_member(f, holder, &method));
    STEP(napi_call_function(f->env, below(f, 10) == 0 ? any_token(f, VALUES) : self, method,
                            below(f, 4), any_values(f, (napi_value[FEW]){0}), &result));
    keep(f, VALUES, result);
    return napi_ok;
}

static napi_status construct_a_global(fuzzer *f) {
    napi_value global, constructor, result;
    STEP(napi_get_global(f->env, &global));
    STEP(any_member(f, global, &constructor));
    if (below(f, 4) == 0) keep(f, VALUES, constructor);
    STEP(napi_new_instance(f->env, constructor, below(f, 3), any_values(f, (napi_value[FEW]){0}),
                           &result));
    keep(f, VALUES, result);
    return napi_ok;
}

static napi_status trade_with_others(fuzzer *f) {
    napi_value place, taken;
    STEP(napi_get_strong_sendable_reference_value(f->env, meeting_place, &place));
    napi_status status = napi_get_element(f->env, place, below(f, SHARED_PLACES), &taken);
    if (status == napi_ok) keep(f, VALUES, taken);
    if (status == napi_ok)
        status = napi_set_element(f->env, place, below(f, SHARED_PLACES), any_token(f, VALUES));
    return status;
}

static napi_status make_a_primitive(fuzzer *f) {
    napi_value made;
    STEP(below(f, 3) == 0 ? napi_create_function(f->env, "f", 1, fuzzing_callback, NULL, &made)
                          : napi_create_int64(f->env, any_integer(f), &made));
    keep(f, VALUES, made);
    return napi_ok;
}

static const operation *any_operation(fuzzer *f) {
    static const operation composites[] = {
        {"method", call_a_method},    {"method", call_a_method},
        {"method", call_a_method},    {"construct", construct_a_global},
        {"trade", trade_with_others}, {"primitive", make_a_primitive},
    };
    return below(f, 2) == 0 ? &ONE_OF(f, composites) : &ONE_OF(f, api_calls);
}

static void drop_exception(fuzzer *f) {
    napi_value thrown;
    CHECK(napi_get_and_clear_last_exception(f->env, &thrown) == napi_ok);
}

static void random_call(fuzzer *f) {
    const operation *chosen = any_operation(f);
    trace(chosen->name);
    CHECK(chosen->run(f) <= napi_destroy_ark_runtime_env_not_exist);
    if (below(f, 10) != 0) drop_exception(f);
}

static napi_value fuzzing_callback(napi_env env, napi_callback_info info) {
    fuzzer *f = current;
    if (f == NULL || f->env != env) return NULL;
    keep(f, CALLBACK_INFOS, info);
    napi_value first, self;
    OK(napi_get_cb_info(env, info, &(size_t){1}, &first, &self, NULL));
    /* The callback's handles end with it, so the caller gets its own back. */
    void *callers[POOL_SIZE];
    memcpy((void *)callers, (void *)f->pools[VALUES], sizeof callers);
    keep(f, VALUES, first);
    keep(f, VALUES, self);
    for (unsigned calls = below(f, 4); calls > 0 && f->budget > 0; calls--) {
        f->budget--;
        random_call(f);
    }
    napi_value result = any_token(f, VALUES);
    if (below(f, 20) != 0) memcpy((void *)f->pools[VALUES], (void *)callers, sizeof callers);
    return result;
}

static size_t failures_injected;

/* Makes one call again and again, failing each of its allocations in turn. */
static void starved_call(fuzzer *f) {
    napi_env env = f->env;
    const operation *chosen = any_operation(f);
    const fuzzer before = *f;
    for (size_t nth = 1; nth < 300; nth++, failures_injected++) {
        trace(chosen->name);
        *f = before;
        OK(ark_gc_fail_allocation(env, nth));
        napi_status status = chosen->run(f);
        bool starved =
            status != napi_ok && last_error(env).engine_error_code == ark_cause_out_of_memory;
        OK(ark_gc_fail_allocation(env, 0));
        drop_exception(f);
        if (!starved) return;
        OK(ark_gc_verify(env));
    }
}

static napi_value run_round(napi_env env, napi_callback_info info) {
    void *one_call;
    OK(napi_get_cb_info(env, info, NULL, NULL, NULL, &one_call));
    fuzzer *f = current;
    for (int i = 0; i < 3 * POOL_SIZE; i++) {
        (void)(i % 3 == 0   ? make_a_primitive(f)
               : i % 3 == 1 ? trade_with_others(f)
                            : construct_a_global(f));
        drop_exception(f);
    }
    for (int i = 0; i < CALLS_PER_ROUND; i++) {
        f->budget = one_call == (void *)random_call ? 20 : 0;
        ((void (*)(fuzzer *))one_call)(f);
    }
    drop_exception(f);
    return NULL;
}

static void fuzz(uint64_t seed, int rounds, void (*one_call)(fuzzer *)) {
    fuzzer f = {.random = seed + 1000 * (uint64_t)setting("ARK_FUZZ_SEED")};
    current = &f;
    time_t end = time(NULL) + setting("ARK_FUZZ_SECONDS") / 2;
    for (int round = 0; round < rounds || time(NULL) < end; round++) {
        CHECK(napi_create_ark_runtime(&f.env) == napi_ok);
        napi_value function;
        /* Another thread may have filled the heap. */
        if (napi_create_function(f.env, NULL, 0, run_round, (void *)one_call, &function) == napi_ok)
            (void)napi_call_function(f.env, NULL, function, 0, NULL, NULL);
        CHECK(ark_gc_verify(f.env) == napi_ok);
        f.budget = 0;
        CHECK(napi_destroy_ark_runtime(&f.env) == napi_ok);
        for (int i = 0; i < POOL_SIZE; i++) f.pools[CALLBACK_INFOS][i] = NULL;
    }
    current = NULL;
}

static void set_up(napi_env env) {
    napi_value place;
    OK(napi_create_sendable_array_with_length(env, SHARED_PLACES, &place));
    OK(napi_create_strong_sendable_reference(env, place, &meeting_place));
    OK(ark_gc_set_limit(env, HEAP_LIMIT));
}

static void *fuzz_on_thread(void *seed) {
    fuzz((uintptr_t)seed, scaled(1000) / 20, random_call);
    return NULL;
}

TEST(each_allocation_of_each_call_may_fail) {
    set_up(env);
    fuzz(0, scaled(1000) / 50, starved_call);
    CHECK(failures_injected > 200);
}

TEST(random_calls_from_several_threads_break_nothing) {
    set_up(env);
    pthread_t threads[THREADS];
    for (uintptr_t i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, fuzz_on_thread, (void *)(i + 1)) == 0);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}
