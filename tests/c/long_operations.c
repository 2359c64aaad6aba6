/* An operation on many items reaches safepoints as it goes, and bears a collection at any of them.
 */
#include <ark/maps.h>

#include "binding/lists.h"
#include "containers/map/map.h"
#include "phases.h"

enum { ITEMS = 10 * ITEMS_BETWEEN_POLLS };

static struct {
    void (*forget_cells)(mutator *m);
    bool had_to_fence;
    unsigned count;
} safepoints;

static void count_safepoint(mutator *m) {
    safepoints.forget_cells(m);
    m->epoch = UINT64_MAX; /* so that the next one comes here too */
    unsigned count = ++safepoints.count;
    if (count == 3 || count == 7) atomic_fetch_or(&m->attention, ATTENTION_COLLECT);
}

/* A mutator that has to fence itself takes the slow way at every safepoint. */
static void begin_counting(napi_env env) {
    mutator *m = env_mutator(env);
    safepoints.forget_cells = m->forget_cells;
    safepoints.had_to_fence = atomic_fetch_or(&m->attention, ATTENTION_FENCE) & ATTENTION_FENCE;
    safepoints.count = 0;
    m->forget_cells = count_safepoint;
    m->epoch = UINT64_MAX;
}

static unsigned end_counting(napi_env env) {
    mutator *m = env_mutator(env);
    m->forget_cells = safepoints.forget_cells;
    if (!safepoints.had_to_fence) atomic_fetch_and(&m->attention, ~ATTENTION_FENCE);
    return safepoints.count;
}

/* It polls for each of the passes that it makes over ITEMS. */
#define POLLS(passes, operation)                                                                   \
    (begin_counting(env), (void)(operation), CHECK(end_counting(env) >= 9 * (passes)))

static napi_value numbered_text(napi_env env, int number) {
    char text[16];
    (void)snprintf(text, sizeof text, "%08d", number);
    return S(text);
}

static napi_value texts(napi_env env, int count) {
    napi_value all = made_by(env, napi_create_sendable_array);
    for (int i = 0; i < count; i++) IN_SCOPE OK(ark_array_push(env, all, numbered_text(env, i)));
    return all;
}

/* From `at` on, ITEMS of them have the numbers that go from `first` by `step`. */
static void check_texts(napi_env env, napi_value all, int at, int first, int step) {
    for (int i = 0; i < ITEMS; i += i < ITEMS - 100 ? 97 : 1)
        IN_SCOPE CHECK(atoi(text_of(env, element_at(env, all, at + i))) == first + i * step);
}

TEST(the_methods_of_arrays_poll) {
    take_control(env);
    napi_value all = texts(env, ITEMS), made;
    POLLS(1, made = CALL(all, "slice", N(0)));
    check_texts(env, made, 0, 0, 1);
    POLLS(3, made = CALL(all, "concat", all));
    check_texts(env, made, ITEMS, 0, 1);
    POLLS(1, CALL(made, "copyWithin", N(5), N(0), N(ITEMS)));
    check_texts(env, made, 5, 0, 1);
    POLLS(1, CALL(made, "fill", numbered_text(env, 7), N(ITEMS)));
    check_texts(env, made, ITEMS, 7, 0);
    made = CALL(all, "slice", N(0));
    POLLS(1, CALL(made, "unshift", all));
    check_texts(env, made, 1, 0, 1);
    give_up_control(env);
}

TEST(the_operations_of_lists_poll) {
    ark_root all, part;
    napi_value value;
    bool sorted;
    take_control(env);
    OK(ark_root_create(env, texts(env, ITEMS), &all));
    POLLS(1, OK(ark_root_array_slice(env, all, &(ark_slice){-1, INT64_MIN / 2, -1}, &part)));
    OK(ark_root_get_value(env, part, &value));
    check_texts(env, value, 0, ITEMS - 1, -1);
    POLLS(2, OK(ark_root_array_repeat(env, part, 2)));
    check_texts(env, value, ITEMS, ITEMS - 1, -1);
    POLLS(1, OK(ark_root_array_reverse(env, part)));
    check_texts(env, value, ITEMS, 0, 1);
    POLLS(3, OK(ark_root_array_replace(env, part, &(ark_slice){ITEMS, ITEMS, 1}, part)));
    check_texts(env, value, 2 * ITEMS, 0, 1);
    POLLS(3, OK(ark_root_array_replace(env, part, &(ark_slice){0, 3 * ITEMS, 1}, NULL)));
    check_texts(env, value, 0, 0, 1);
    OK(ark_root_array_reverse(env, part));
    POLLS(4, OK(ark_root_array_sort(env, part, false, &sorted)));
    check_texts(env, value, 0, 0, 1);
    ark_root_release(all);
    ark_root_release(part);
    give_up_control(env);
}

TEST(a_sort_of_numbers_polls_as_it_reads_and_writes_back) {
    ark_root root;
    bool sorted;
    napi_value all = made_by(env, napi_create_sendable_array);
    for (int i = 0; i < ITEMS; i++) OK(ark_array_push(env, all, N(-i)));
    OK(ark_root_create(env, all, &root));
    POLLS(3, OK(ark_root_array_sort(env, root, false, &sorted)));
    CHECK(sorted && int_of(env, element_at(env, all, 0)) == 1 - ITEMS);
    ark_root_release(root);
}

static napi_value texts_by_number(napi_env env, int first, int count) {
    napi_value all = made_by(env, napi_create_sendable_map);
    for (int i = first; i < first + count; i++)
        IN_SCOPE OK(napi_map_set_property(env, all, N(i), numbered_text(env, i)));
    return all;
}

static void check_entries(napi_env env, napi_value all, int first, int count) {
    uint32_t size;
    OK(napi_map_get_size(env, all, &size));
    CHECK(size == (uint32_t)count);
    for (int i = first; i < first + count; i += 7) IN_SCOPE {
            napi_value text;
            OK(napi_map_get_property(env, all, N(i), &text));
            CHECK(atoi(text_of(env, text)) == i);
        }
}

TEST(the_operations_on_whole_maps_poll) {
    take_control(env);
    napi_value low = texts_by_number(env, 0, ITEMS), high = texts_by_number(env, ITEMS, ITEMS);
    napi_value all = made_by(env, napi_create_sendable_map);
    POLLS(1, OK(ark_map_put_all(env, all, low)));
    check_entries(env, all, 0, ITEMS);
    POLLS(4, OK(ark_map_put_all(env, all, high)));
    check_entries(env, all, 0, 2 * ITEMS);
    POLLS(1, OK(ark_map_delete_all(env, all, low)));
    check_entries(env, all, ITEMS, ITEMS);
    give_up_control(env);
}

TEST(a_large_map_shrinks_over_many_changes) {
    take_control(env);
    napi_value all = texts_by_number(env, 0, ITEMS);
    const map *m = value_cell(handle_value(env, all));
    int first = 0, end = ITEMS, steps = 0;
    while (map_table(m)->successor == NULL) OK(napi_map_delete_property(env, all, N(first++)));
    const table *large = map_table(m);
    size_t capacity = table_capacity(large);
    /* Insertions alone finish it too, and leave it with room. */
    for (; map_table(m) == large; steps++, end++)
        IN_SCOPE OK(napi_map_set_property(env, all, N(end), numbered_text(env, end)));
    CHECK(steps > 10 && table_capacity(map_table(m)) < capacity / 3);
    check_entries(env, all, first, end - first);
    give_up_control(env);
}
