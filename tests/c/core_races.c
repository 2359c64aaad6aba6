/* The heap and its tables under contention and churn: no starving, false refusal or hoarding. */
#include <ark/sendable.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "check.h"

static bool stressed(void) { return getenv("ARK_GC_STRESS") != NULL; }

static ark_gc_stats stats_of(napi_env env) {
    ark_gc_stats stats;
    OK(ark_gc_get_stats(env, &stats));
    return stats;
}

static void make_garbage(napi_env env, size_t length) {
    napi_value array;
    OK(napi_create_sendable_array_with_length(env, length, &array));
    OK(ark_delete_local(env, array));
}

static atomic_bool stopping;
static void (*chore)(napi_env env);

static void *repeat_chore(void *unused) {
    napi_env env;
    CHECK(napi_create_ark_runtime(&env) == napi_ok);
    while (!stopping) chore(env);
    CHECK(napi_destroy_ark_runtime(&env) == napi_ok);
    return unused;
}

/* Runs `work` while other threads keep repeating `repeated`. */
static void beside(napi_env env, int count, void (*repeated)(napi_env), void (*work)(napi_env)) {
    pthread_t threads[4];
    stopping = false;
    chore = repeated;
    for (int i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], NULL, repeat_chore, NULL) == 0);
    work(env);
    stopping = true;
    for (int i = 0; i < count; i++) pthread_join(threads[i], NULL);
}

static void litter(napi_env env) { make_garbage(env, 2000); }

static void litter_in_big_pieces(napi_env env) {
    for (int i = 0; i < 300; i++) make_garbage(env, 60000);
}

TEST(other_threads_garbage_does_not_fail_a_call_at_the_limit) {
    OK(ark_gc_set_limit(env, collected(env).live_bytes + (1 << 20)));
    beside(env, 3, litter, litter_in_big_pieces);
    OK(ark_gc_set_limit(env, 0));
}

static napi_value next_name(napi_env env, napi_callback_info info) {
    static int names;
    char name[32];
    (void)info;
    (void)snprintf(name, sizeof name, "name%d", names++);
    return new_string(env, name);
}

TEST(garbage_does_not_fail_a_call_that_has_run_a_callback) {
    napi_value key = made_by(env, napi_create_object);
    napi_property_descriptor to_string = {.utf8name = "toString", .method = next_name};
    OK(napi_define_properties(env, key, 1, &to_string));
    size_t live = collected(env).live_bytes;
    for (size_t pages = 12; pages < 24; pages++) {
        OK(ark_gc_set_limit(env, live + (pages << 15)));
        for (int i = 0; i < scaled(10000); i++) {
            napi_handle_scope scope;
            OK(napi_open_handle_scope(env, &scope));
            OK(napi_set_property(env, made_by(env, napi_create_object), key, key));
            OK(napi_close_handle_scope(env, scope));
        }
    }
    OK(ark_gc_set_limit(env, 0));
}

TEST(a_large_native_size_does_not_let_garbage_pile_up) {
    int64_t total, mapped_file = INT64_C(100) << 30;
    OK(napi_adjust_external_memory(env, mapped_file, &total));
    collected(env);
    for (int i = 0; i < scaled(8000); i++) litter(env);
    CHECK(stats_of(env).used_bytes < 32 << 20);
    OK(napi_adjust_external_memory(env, -mapped_file, &total));
}

TEST(memory_goes_back_when_a_thinned_out_heap_dies) {
    enum { ALL = 16000, OLD = 13000 };
    static napi_value arrays[ALL];
    if (stressed()) return;
    for (int i = 0; i < ALL; i++) OK(napi_create_sendable_array_with_length(env, 1000, &arrays[i]));
    for (int i = 0; i < OLD; i++)
        if (i % 64 >= 32) OK(ark_delete_local(env, arrays[i]));
    collected(env);
    for (int i = OLD; i < ALL; i++) /* these fill the spare pages that were kept */
        OK(napi_create_sendable_array_with_length(env, 500, &arrays[i]));
    for (int i = 0; i < 10000; i++)
        if (i % 64 < 32) OK(ark_delete_local(env, arrays[i]));
    ark_gc_stats stats = collected(env);
    CHECK(stats.committed_bytes < stats.live_bytes + (20 << 20));
}

static void set_or_delete(napi_env env, napi_value object, int index, bool set) {
    napi_value key = new_int(env, index);
    OK(set ? napi_set_property(env, object, key, key)
           : napi_delete_property(env, object, key, NULL));
}

TEST(an_object_used_as_a_full_cache_is_not_copied_for_each_key) {
    int size = stressed() ? 64 : 1024, steps = scaled(20000);
    napi_value cache = made_by(env, napi_create_object);
    for (int i = 0; i < size; i++) set_or_delete(env, cache, i, true);
    uint64_t before = collected(env).collections;
    for (int i = 0; i < steps; i++) {
        set_or_delete(env, cache, i, false);
        set_or_delete(env, cache, i + size, true);
    }
    CHECK(stats_of(env).collections - before < (stressed() ? 50 : 3));
}

TEST(keys_that_come_and_go_leave_the_others_in_reach) {
    napi_value object = made_by(env, napi_create_object);
    bool present[100] = {false}, found;
    for (uint32_t i = 0, random = 1; i < (uint32_t)scaled(5000); i++) {
        random = random * 1664525 + 1013904223;
        int index = (int)(random >> 16) % 100;
        set_or_delete(env, object, index, present[index] = !present[index]);
        for (uint32_t key = 0; key < 100; key++) {
            OK(napi_has_element(env, object, key, &found));
            CHECK(found == present[key]);
        }
    }
}

static atomic_int unfinalized;
static pthread_mutex_t host_lock = PTHREAD_MUTEX_INITIALIZER;

static void finalize_slowly(napi_env env, void *data, void *hint) {
    (void)env, (void)data, (void)hint;
    pthread_mutex_lock(&host_lock);
    pthread_mutex_unlock(&host_lock);
    nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
    unfinalized--;
}

static void drop_large_natives(napi_env env, int count) {
    for (int i = 0; i < count; i++) {
        napi_value array = made_by(env, napi_create_sendable_array);
        unfinalized++;
        OK(napi_wrap_sendable_with_size(env, array, &host_lock, finalize_slowly, NULL, 1 << 20));
        OK(ark_delete_local(env, array));
    }
}

TEST(slow_finalizers_hold_back_the_thread_that_feeds_them) {
    /* Each spell in which a busy machine does not run the finalizer thread lets a burst through. */
    bool kept_up = false;
    for (int attempt = 0; attempt < 20 && !kept_up; attempt++) {
        drop_large_natives(env, 300);
        kept_up = unfinalized < 100;
        collected(env);
    }
    CHECK(kept_up && unfinalized == 0);
}

TEST(a_finalizer_that_waits_for_a_lock_does_not_stop_its_holder) {
    pthread_mutex_lock(&host_lock);
    drop_large_natives(env, 200);
    CHECK(unfinalized == 200);
    pthread_mutex_unlock(&host_lock);
    collected(env);
    CHECK(unfinalized == 0);
}

static time_t patience_ends;

static void finalize_and_breed(napi_env env, void *data, void *hint) {
    (void)hint;
    CHECK(time(NULL) < patience_ends);
    if (stopping) return;
    napi_value array = made_by(env, napi_create_sendable_array);
    OK(napi_wrap_sendable(env, array, data, finalize_and_breed, NULL));
    OK(ark_delete_local(env, array));
    OK(ark_gc_collect(env));
}

TEST(a_collection_does_not_wait_for_finalizers_that_fall_due_later) {
    stopping = false;
    patience_ends = time(NULL) + 30;
    finalize_and_breed(env, &stopping, NULL);
    stopping = true;
    collected(env);
    collected(env);
}

static napi_sendable_ref contested;

static napi_value contested_value(napi_env env) {
    napi_value v;
    OK(napi_get_strong_sendable_reference_value(env, contested, &v));
    return v;
}

static atomic_bool inside_callback;

static napi_value linger(napi_env env, napi_callback_info info) {
    (void)env, (void)info;
    inside_callback = true;
    while (!stopping) usleep(100);
    return NULL;
}

static void for_each(napi_env env, napi_callback visit) {
    napi_value array = contested_value(env), visitor;
    OK(napi_create_function(env, NULL, 0, visit, NULL, &visitor));
    OK(napi_call_function(env, array, get_named(env, array, "forEach"), 1, &visitor, NULL));
}

static void read_slowly(napi_env env) { for_each(env, linger); }

static pid_t child;

static napi_value fork_while_reading(napi_env env, napi_callback_info info) {
    (void)info;
    child = fork();
    THROWS(ark_array_push(env, contested_value(env), new_int(env, 1)),
           "BusinessError: Concurrent modification exception");
    return NULL;
}

static void fork_and_write(napi_env env) {
    while (!inside_callback) usleep(100);
    for_each(env, fork_while_reading);
    if (child == 0) _exit(ark_array_push(env, contested_value(env), new_int(env, 1)) != napi_ok);
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

TEST(a_forked_child_keeps_only_its_own_readers) {
    napi_value array;
    OK(napi_create_sendable_array_with_length(env, 1, &array));
    OK(napi_create_strong_sendable_reference(env, array, &contested));
    beside(env, 1, read_slowly, fork_and_write);
    OK(napi_delete_strong_sendable_reference(env, contested));
}

static const napi_type_tag tags[] = {{1, 1}, {2, 2}};

/* Each pointer is that of its own tag. */
static void wrap_with_each_tag(napi_env env) {
    napi_value object = contested_value(env);
    for (int i = 0; i < 2; i++)
        OK(napi_wrap_sendable_s(env, object, (void *)&tags[i], NULL, NULL, &tags[i]));
    OK(ark_delete_local(env, object));
}

static void unwrap_by_each_tag(napi_env env) {
    napi_value object = contested_value(env);
    for (int i = 0; i < scaled(1000000); i++) {
        void *pointer;
        napi_status status = napi_unwrap_sendable_s(env, object, &tags[i % 2], &pointer);
        CHECK(status == napi_invalid_arg || (status == napi_ok && pointer == &tags[i % 2]));
    }
}

TEST(a_tag_never_gives_the_pointer_of_a_racing_wrap) {
    napi_value array = made_by(env, napi_create_sendable_array);
    OK(napi_create_strong_sendable_reference(env, array, &contested));
    wrap_with_each_tag(env);
    beside(env, 1, wrap_with_each_tag, unwrap_by_each_tag);
    OK(napi_delete_strong_sendable_reference(env, contested));
}

/* For this thread alone. False where filters are not allowed, as under an emulator. */
static bool refuse_membarrier(void) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_membarrier, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

static void collect_in_a_sandbox(napi_env env) {
    napi_value kept = new_string(env, "kept");
    if (!refuse_membarrier()) (void)fputs("  no seccomp here, so no sandbox\n", stderr);
    for (int i = 0; i < 20; i++) OK(ark_gc_verify(env));
    CHECK_TEXT(kept, "kept");
}

/* The last test, since a filter cannot be removed. */
TEST(a_host_may_enter_a_sandbox_after_its_first_env) {
    beside(env, 2, litter, collect_in_a_sandbox);
}
