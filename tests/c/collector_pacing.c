/* When the collector runs, on which threads, and what it gives back. */
#include <ark/deep.h>
#include <ark/root.h>
#include <ark/sendable.h>
#include <dlfcn.h>
#include <malloc.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "check.h"

enum { MIB = 1 << 20 };

static bool stressed(void) { return getenv("ARK_GC_STRESS") != NULL; }

static ark_gc_stats stats_of(napi_env env) {
    ark_gc_stats stats;
    OK(ark_gc_get_stats(env, &stats));
    return stats;
}

/* Puts a new array of 256 bytes at the index. */
static void replace(napi_env env, napi_value all, uint32_t index) {
    napi_value fresh;
    OK(napi_create_sendable_array_with_length(env, 27, &fresh));
    OK(napi_set_element(env, all, index, fresh));
    OK(ark_delete_local(env, fresh));
}

static napi_value filled(napi_env env, uint32_t count) {
    napi_value all;
    OK(napi_create_sendable_array_with_length(env, count, &all));
    for (uint32_t i = 0; i < count; i++) replace(env, all, i);
    return all;
}

enum { RECORDS = 64 << 10 };

/* The most that the heap held while all was replaced a few times, as a multiple of what is alive.
 */
static double peak_under_churn(napi_env env) {
    napi_value all = filled(env, RECORDS);
    size_t live = collected(env).live_bytes, peak = 0;
    for (uint32_t i = 0; i < 4 * RECORDS; i++) {
        replace(env, all, i * 7919 % RECORDS);
        size_t used = i % 64 == 0 ? stats_of(env).used_bytes : 0;
        if (used > peak) peak = used;
    }
    OK(ark_delete_local(env, all));
    return (double)peak / (double)live;
}

TEST(the_heap_stays_near_its_growth_factor_with_any_number_of_threads) {
    if (stressed()) return;
    for (int threads = 0; threads <= 3; threads += 3) {
        OK(ark_gc_set_threads(env, threads));
        double usual = peak_under_churn(env);
        CHECK(usual > 1.4 && usual < 3.3); /* on a busy machine, slices get little done */
    }
    OK(ark_gc_set_threads(env, 0));
    OK(ark_gc_set_growth(env, 4.5));
    CHECK(peak_under_churn(env) > 3.5);
    OK(ark_gc_set_growth(env, 1.75));
}

TEST(a_suspended_collector_holds_nobody_up_and_then_catches_up) {
    ark_gc_stalls stalls;
    napi_value all = filled(env, 1);
    OK(ark_gc_suspend(env));
    OK(ark_gc_suspend(env));
    uint64_t before = collected(env).collections;
    OK(ark_gc_resume(env));
    OK(ark_gc_get_stalls(env, true, &stalls));
    for (int i = 0; i < 2 * RECORDS; i++) replace(env, all, 0);
    OK(ark_gc_get_stalls(env, false, &stalls));
    CHECK(stats_of(env).collections == before && stats_of(env).used_bytes > 32 * MIB);
    CHECK(stalls.longest_pause_ns == 0 && (stressed() || stalls.count == 0));
    OK(ark_gc_resume(env));
    for (int i = 0; i < RECORDS && stats_of(env).collections == before; i++) replace(env, all, 0);
    CHECK(stats_of(env).used_bytes < 16 * MIB);
    OK(ark_gc_get_stalls(env, false, &stalls));
    CHECK(stalls.count > 0 && stalls.longest_pause_ns > 0 && stalls.total_ns >= stalls.longest_ns);
}

TEST(steps_alone_keep_the_heap_small) {
    napi_value all = filled(env, 1);
    OK(ark_gc_suspend(env));
    collected(env);
    for (int frame = 0; frame < 100; frame++) {
        for (int i = 0; i < 2000; i++) replace(env, all, 0);
        bool finished;
        OK(ark_gc_step(env, UINT64_MAX, &finished));
        CHECK(finished && stats_of(env).used_bytes < 8 * MIB);
    }
    OK(ark_gc_resume(env));
}

TEST(settings_out_of_range_are_refused) {
    FAILS(ark_gc_set_growth(env, 1), napi_invalid_arg, ark_cause_bad_argument);
    FAILS(ark_gc_set_growth(env, NAN), napi_invalid_arg, ark_cause_bad_argument);
    FAILS(ark_gc_set_threads(env, -2), napi_invalid_arg, ark_cause_bad_argument);
    FAILS(ark_gc_set_threads(env, ARK_GC_MAX_THREADS + 1), napi_invalid_arg,
          ark_cause_bad_argument);
    FAILS(ark_gc_resume(env), napi_invalid_arg, ark_cause_bad_argument);
}

/* ---- Freezing beside a writer ---- */

static napi_sendable_ref growing;
static atomic_bool has_grown;

/* Makes a chain longer and longer, until its end is frozen. */
static void *extend_chain(void *unused) {
    napi_env env;
    napi_value last;
    CHECK(napi_create_ark_runtime(&env) == napi_ok);
    OK(napi_get_strong_sendable_reference_value(env, growing, &last));
    for (napi_value next; ark_array_push(env, last, next = filled(env, 0)) == napi_ok;
         last = next) {
        OK(ark_delete_local(env, last));
        has_grown = true;
        usleep(1);
    }
    CHECK_THROWN("TypeError: Cannot assign to read only property");
    CHECK(napi_destroy_ark_runtime(&env) == napi_ok);
    return unused;
}

TEST(a_large_freeze_takes_in_what_another_thread_adds_meanwhile) {
    pthread_t writer;
    OK(ark_gc_suspend(env));
    napi_value all = filled(env, 20000), link = filled(env, 0);
    OK(napi_set_element(env, all, 0, link));
    OK(napi_create_strong_sendable_reference(env, link, &growing));
    OK(ark_gc_resume(env));
    CHECK(pthread_create(&writer, NULL, extend_chain, NULL) == 0);
    while (!has_grown) usleep(100);
    OK(ark_freeze_deep(env, all));
    pthread_join(writer, NULL);
    for (uint32_t length = 1; length > 0;) {
        THROWS(ark_array_push(env, link, link), "TypeError: Cannot assign to read only property");
        OK(napi_get_array_length(env, link, &length));
        OK(napi_get_element(env, link, 0, &link));
    }
    OK(napi_delete_strong_sendable_reference(env, growing));
}

/* ---- A system with pages of 64 KiB, or one that refuses. The library finds these two here. ----
 */

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__) /* those have their own */
static long pretended_page_bytes;
static bool refuses;
static size_t discarded_bytes;

__attribute__((visibility("default"))) long sysconf(int name) {
    long (*real)(int);
    *(void **)&real = dlsym(RTLD_NEXT, "sysconf");
    return name == _SC_PAGESIZE && pretended_page_bytes != 0 ? pretended_page_bytes : real(name);
}

__attribute__((visibility("default"))) int madvise(void *start, size_t size, int advice) {
    if (advice == MADV_DONTNEED && pretended_page_bytes != 0) {
        CHECK(((uintptr_t)start | size) % (size_t)pretended_page_bytes == 0);
        if (refuses) return -1;
        discarded_bytes += size;
    }
    return (int)syscall(SYS_madvise, start, size, advice);
}

TEST(only_what_the_system_takes_back_counts_as_given_back) {
    enum { PER_PAGE = 4, ARRAYS = 2000 * PER_PAGE };
    static napi_value arrays[ARRAYS];
    if (stressed()) return;
    for (int i = 0; i < ARRAYS; i++)
        OK(napi_create_sendable_array_with_length(env, 1000, &arrays[i]));
    size_t full = collected(env).committed_bytes;
    for (int i = 0; i < ARRAYS; i++) /* three pages in four, so one of them has no empty partner */
        if (i % (4 * PER_PAGE) != 0) OK(ark_delete_local(env, arrays[i]));
    pretended_page_bytes = 64 << 10;
    refuses = true;
    size_t refused = collected(env).committed_bytes;
    refuses = false;
    size_t given_back = refused - collected(env).committed_bytes;
    pretended_page_bytes = 0;
    CHECK(refused > full - 12 * MIB); /* whole chunks are unmapped all the same */
    CHECK(given_back > 16 * MIB && given_back <= discarded_bytes);
}

static atomic_int trims;

__attribute__((visibility("default"))) int malloc_trim(size_t pad) {
    (void)pad;
    return ++trims;
}

TEST(malloc_is_trimmed_once_after_many_roots_have_gone) {
    static ark_root roots[MIB];
    if (stressed()) return;
    OK(ark_gc_set_threads(env, 0));
    napi_value held = made_by(env, napi_create_sendable_array);
    for (size_t i = 0; i < MIB; i++) OK(ark_root_create(env, held, &roots[i]));
    collected(env);
    for (size_t i = 0; i < MIB; i++) ark_root_release(roots[i]);
    trims = 0;
    collected(env);
    CHECK(trims == 1);
    collected(env);
    CHECK(trims == 1);
}
#endif
