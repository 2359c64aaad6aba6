/*
 * Usage: churn LAYOUT RECORDS FIELDS THREADS REPLACEMENTS SEED
 *
 * Threads replace records, each in a container of its own, and time every BATCH replacements. A
 * record is numbers and one string. churn.go does the same, and bench_pauses.py reads both. In the
 * layout "young", the new records die at once, beside an array of old ones; in "handles", beside
 * old ones that local handles hold.
 */
#define _GNU_SOURCE
#include <ark/gc.h>
#include <ark/root.h>
#include <ark/sendable.h>
#include <napi/native_api.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "clock.h"

#define OK(call) ((call) == napi_ok ? (void)0 : (fputs("failed: " #call "\n", stderr), exit(1)))

enum { BATCH = 50, MOST_FIELDS = 8, MOST_THREADS = 8, MICROSECONDS = 20000 };
enum { WORTH_A_LOOK_NS = 50000, LOOK_EVERY_NS = 500000 };

static enum { ARRAY, LIST, MAP, ROOTS, YOUNG, HANDLES, IDLE } layout;
static const char *const layout_names[] = {"array", "list",    "map", "proxies",
                                           "young", "handles", "idle"};
static size_t records, fields, replacements; /* the first and last are for each thread */
static pthread_barrier_t together;

typedef struct {
    pthread_t thread;
    napi_env env;
    uint64_t random;
    napi_value record_class, container;
    ark_field first, last, next;
    ark_root *roots;
    double longest, longest_net, total;
    /* As of the last look at what the system has taken. */
    double off_core;
    long sleeps;
    unsigned batches[MICROSECONDS]; /* by how long they took */
} worker;

static uint32_t random_index(worker *w) {
    w->random ^= w->random << 13;
    w->random ^= w->random >> 7;
    w->random ^= w->random << 17;
    return (uint32_t)((w->random >> 32) * records >> 32);
}

static napi_value define_class(napi_env env) {
    static const ark_field_type any = {.mask = ark_field_generic};
    ark_property members[MOST_FIELDS] = {0};
    ark_class_definition definition = {.instance = {fields, members}};
    for (size_t i = 0; i < fields; i++) {
        OK(napi_create_string_utf8(env, &"abcdefgh"[i], 1, &members[i].key));
        members[i].attributes = napi_writable;
        members[i].type = &any;
    }
    napi_value defined;
    OK(napi_create_string_utf8(env, "Record", NAPI_AUTO_LENGTH, &definition.name));
    OK(ark_define_record_class(env, &definition, &defined));
    return defined;
}

/* In a list, its first field becomes the link. */
static napi_value new_record(const worker *w, uint32_t number) {
    napi_value values[MOST_FIELDS], record;
    for (size_t i = 0; i + 1 < fields; i++)
        OK(napi_create_double(w->env, number * 0.5, &values[i]));
    OK(napi_create_string_utf8(w->env, "a replacement", 13, &values[fields - 1]));
    OK(ark_new_record(w->env, w->record_class, fields, values, &record));
    return record;
}

/* A list is a queue: the oldest record goes, since no other can be found quickly. */
static void add_to_list(const worker *w, napi_value record, bool replaces) {
    napi_value end;
    OK(ark_field_get(w->env, w->container, w->last, &end));
    OK(ark_field_set(w->env, end, w->next, record));
    OK(ark_field_set(w->env, w->container, w->last, record));
    if (!replaces) return;
    OK(ark_field_get(w->env, w->container, w->first, &end));
    OK(ark_field_get(w->env, end, w->next, &end));
    OK(ark_field_set(w->env, w->container, w->first, end));
}

static void put(worker *w, uint32_t index, bool replaces) {
    napi_handle_scope scope;
    napi_value key;
    OK(napi_open_handle_scope(w->env, &scope));
    napi_value record = new_record(w, index);
    if (layout == ARRAY || (layout == YOUNG && !replaces)) {
        OK(napi_set_element(w->env, w->container, index, record));
    } else if (layout == LIST) {
        add_to_list(w, record, replaces);
    } else if (layout == MAP) {
        OK(napi_create_uint32(w->env, index, &key));
        OK(napi_map_set_property(w->env, w->container, key, record));
    } else if (layout == ROOTS) {
        ark_root_release(w->roots[index]);
        OK(ark_root_create(w->env, record, &w->roots[index]));
    }
    OK(napi_close_handle_scope(w->env, scope));
}

static void build(worker *w) {
    OK(napi_create_ark_runtime(&w->env));
    w->record_class = define_class(w->env);
    if (layout == ARRAY || layout == YOUNG)
        OK(napi_create_sendable_array_with_length(w->env, records, &w->container));
    if (layout == MAP) OK(napi_create_sendable_map(w->env, &w->container));
    if (layout == ROOTS) w->roots = calloc(records, sizeof(ark_root));
    if (layout == LIST) {
        OK(ark_field_create(w->env, "a", 1, &w->first));
        OK(ark_field_create(w->env, "b", 1, &w->last));
        w->next = w->first;
        w->container = new_record(w, 0);
        OK(ark_field_set(w->env, w->container, w->last, w->container));
    }
    for (uint32_t i = 0; i < records && layout != IDLE; i++)
        layout == HANDLES ? (void)new_record(w, i) : put(w, i, false);
}

/*
 * How long the thread has been off its core since it last asked, for another process or for the
 * hypervisor. It gives 0 if the thread has slept, since the collector may have made it do that.
 */
static double time_taken_away(worker *w) {
    struct timespec used;
    struct rusage usage;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    double off_core = now_ns() - ((double)used.tv_sec * 1e9 + (double)used.tv_nsec);
    getrusage(RUSAGE_THREAD, &usage);
    double taken = usage.ru_nvcsw == w->sleeps ? off_core - w->off_core : 0;
    w->off_core = off_core;
    w->sleeps = usage.ru_nvcsw;
    return taken;
}

static void *work(void *argument) {
    worker *w = argument;
    build(w);
    pthread_barrier_wait(&together);
    ark_gc_stalls ignored;
    OK(ark_gc_get_stalls(w->env, true, &ignored));
    time_taken_away(w);
    double began = now_ns(), before = began, next_look = began;
    for (size_t done = 0; done < replacements; done += BATCH) {
        for (int i = 0; i < BATCH && layout != IDLE; i++) put(w, random_index(w), true);
        double after = now_ns(), took = after - before;
        w->batches[took < MICROSECONDS * 1e3 ? (size_t)(took / 1e3) : MICROSECONDS - 1]++;
        if (took > w->longest) w->longest = took;
        before = after;
        if (took < WORTH_A_LOOK_NS && after < next_look) continue;
        double net = took - time_taken_away(w);
        if (net > w->longest_net) w->longest_net = net;
        next_look = after + LOOK_EVERY_NS;
    }
    w->total = before - began;
    return NULL;
}

/* The time that all but one batch in a thousand stay under. */
static double percentile_ns(const worker *workers, size_t threads) {
    size_t slower = 0, allowed = threads * replacements / BATCH / 1000, at = MICROSECONDS;
    while (slower <= allowed && at-- > 0)
        for (size_t i = 0; i < threads; i++) slower += workers[i].batches[at];
    return (double)(at + 1) * 1e3;
}

int main(int argc, char **argv) {
    static worker workers[MOST_THREADS];
    if (argc != 7) return 2;
    while (layout < IDLE && strcmp(argv[1], layout_names[layout]) != 0) layout++;
    size_t threads = strtoul(argv[4], NULL, 10);
    records = strtoul(argv[2], NULL, 10) / threads;
    fields = strtoul(argv[3], NULL, 10);
    replacements = strtoul(argv[5], NULL, 10) / threads;
    pthread_barrier_init(&together, NULL, (unsigned)threads);
    for (size_t i = 0; i < threads; i++) {
        workers[i].random = (strtoul(argv[6], NULL, 10) + i + 1) * 0x9E3779B97F4A7C15;
        pthread_create(&workers[i].thread, NULL, work, &workers[i]);
    }
    double longest = 0, longest_net = 0, total = 0;
    for (size_t i = 0; i < threads; i++) {
        pthread_join(workers[i].thread, NULL);
        if (workers[i].longest > longest) longest = workers[i].longest;
        if (workers[i].longest_net > longest_net) longest_net = workers[i].longest_net;
        total += workers[i].total;
    }
    ark_gc_stalls stalls;
    ark_gc_stats stats;
    struct rusage usage;
    OK(ark_gc_get_stalls(workers[0].env, false, &stalls));
    OK(ark_gc_get_stats(workers[0].env, &stats));
    getrusage(RUSAGE_SELF, &usage);
    /* Roots are live memory too, both the heap's and this program's list of them. A record
     * has two handles. */
    size_t root_bytes = layout == ROOTS ? 2 * sizeof(ark_root) : layout == HANDLES ? 32 : 0;
    size_t live = stats.live_bytes + threads * records * root_bytes;
    printf("%.0f %.0f %.1f %ld %zu %llu %llu %.0f\n", longest, percentile_ns(workers, threads),
           total / (double)(threads * replacements), usage.ru_maxrss * 1024, live,
           (unsigned long long)stalls.longest_pause_ns, (unsigned long long)stalls.longest_ns,
           longest_net);
    return 0;
}
