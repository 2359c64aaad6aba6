#include "containers/array/list.h"

#include "containers/work_memory.h"

/* The positions `first`, `first + step` and so on. */
typedef struct {
    int64_t first, step;
    size_t count;
} stride;

static int64_t slice_bound(int64_t index, int64_t length, bool backwards) {
    if (index < 0) index += length;
    return LARGER(SMALLER(index, length - backwards), -(int64_t)backwards);
}

static stride resolve(ark_slice slice, size_t length) {
    bool backwards = slice.step < 0;
    int64_t first = slice_bound(slice.start, (int64_t)length, backwards),
            stop = slice_bound(slice.stop, (int64_t)length, backwards),
            distance = backwards ? first - stop : stop - first,
            step = LARGER(SMALLER(slice.step, MAX_SAFE_INTEGER), -MAX_SAFE_INTEGER);
    return (stride){first, step, distance > 0 ? (size_t)((distance - 1) / llabs(step) + 1) : 0};
}

INLINE slot *stride_slot(slot *items, stride s, size_t i) {
    return items + s.first + (int64_t)i * s.step;
}

/* It is kept, as by env_keep. */
static array *copy_of(napi_env env, bulk_pace pace, const array *a, stride s) {
    array *fresh = array_new(env, s.count, false);
    if (fresh == NULL || !env_keep(env, cell_value(fresh))) return NULL;
    slot *from = array_items(a), *to = array_items(fresh);
    if (s.step == 1) {
        array_move_as(env, pace, fresh, to, from + s.first, s.count);
        return fresh;
    }
    for (size_t i = 0; i < s.count; env_pace(env, pace, i++))
        array_write(env, fresh, &to[i], slot_load(stride_slot(from, s, i)));
    return fresh;
}

static stride all_of(const array *a) { return (stride){0, 1, array_length(a)}; }

array *list_slice(napi_env env, bulk_pace pace, array *a, ark_slice slice) {
    READ_SCOPE(env, a);
    uint32_t top = env->top;
    array *fresh = copy_of(env, pace, a, resolve(slice, array_length(a)));
    env->top = top;
    return fresh;
}

static bool delete_stride(napi_env env, bulk_pace pace, array *a, stride s) {
    if (s.count == 0) return true;
    if (s.step < 0) s = (stride){s.first + (int64_t)(s.count - 1) * s.step, -s.step, s.count};
    slot *items = array_items(a);
    size_t between = (size_t)s.step - 1;
    for (size_t i = 0; between != 0 && i + 1 < s.count; i++) {
        if (pace == IN_STEPS) env_poll(env);
        array_move_as(env, pace, a, stride_slot(items, s, i) - i, stride_slot(items, s, i) + 1,
                      between);
    }
    return array_reshape_as(env, pace, a, (size_t)s.first + (s.count - 1) * between, s.count, 0);
}

static bool assign_stride(napi_env env, bulk_pace pace, array *a, stride s, array *items) {
    READ_SCOPE(env, items);
    size_t count = array_length(items);
    if (s.step == 1) {
        if (!array_reshape_as(env, pace, a, (size_t)s.first, s.count, count)) return false;
        array_move_as(env, pace, a, array_items(a) + s.first, array_items(items), count);
        return true;
    }
    if (count != s.count)
        return throw_error(env, ERROR_RANGE, ark_cause_out_of_range,
                           "attempt to assign sequence of size %zu to extended slice of size %zu",
                           count, s.count);
    for (size_t i = 0; i < count; env_pace(env, pace, i++))
        array_write(env, a, stride_slot(array_items(a), s, i), array_at(items, i));
    return true;
}

bool list_replace(napi_env env, bulk_pace pace, array *a, ark_slice slice, array *items) {
    WRITE_SCOPE(env, a);
    stride s = resolve(slice, array_length(a));
    if (items == NULL) return delete_stride(env, pace, a, s);
    uint32_t top = env->top;
    if (items == a) items = copy_of(env, pace, a, all_of(a));
    bool assigned = items != NULL && assign_stride(env, pace, a, s, items);
    env->top = top;
    return assigned;
}

bool list_insert(napi_env env, array *a, int64_t index, const value *items, size_t count) {
    QUICK_WRITE_SCOPE(env, a, ACCESS_BRIEF);
    for (size_t i = 0; i < count; i++)
        if (store_admit(env, a, NULL, items[i], NUMBERS_LOOSE) == VALUE_EMPTY) return false;
    size_t at = position_within(index, array_length(a));
    if (!array_reshape(env, a, at, 0, count)) return false;
    slot *gap = array_items(a) + at;
    for (size_t i = 0; i < count; i++) array_write(env, a, &gap[i], items[i]);
    return true;
}

bool list_repeat(napi_env env, bulk_pace pace, array *a, size_t times) {
    WRITE_SCOPE(env, a);
    size_t done = array_length(a), length;
    if (__builtin_mul_overflow(done, times, &length)) length = SIZE_MAX;
    if (!array_resize_as(env, pace, a, length)) return false;
    for (; done < length; done *= 2)
        array_move_as(env, pace, a, array_items(a) + done, array_items(a),
                      SMALLER(done, length - done));
    return true;
}

bool list_reverse(napi_env env, array *a) {
    WRITE_SCOPE(env, a);
    return sequence_reverse(env, a);
}

/* The next element that is equal to the wanted one, or that only the host can judge. */
static size_t next_candidate(const array *a, index_range range, const value_words *wanted) {
    const slot *items = array_items(a);
    size_t at = range.from;
    for (; at < range.to; at++) {
        value item = slot_load(&items[at]);
        if (words_match(wanted, item)) break;
        if (item < FIRST_INTEGER_WORD && item != VALUE_NULL && !value_is(item, ark_kind_string))
            break;
    }
    return at;
}

static bool search_held(napi_env env, array *a, const list_query *search, value wanted,
                        list_matcher ask, int64_t *result) {
    size_t length = array_length(a);
    index_range range = {position_within(search->start, length),
                         position_within(search->stop, length)};
    value_words words = words_equal_to(wanted);
    *result = search->goal == ark_search_count ? 0 : -1;
    for (; range.from < range.to; range.from++) {
        if (wanted != VALUE_EMPTY && (range.from = next_candidate(a, range, &words)) == range.to)
            break;
        value element = array_at(a, range.from);
        value answer =
            words_match(&words, element) ? VALUE_TRUE : ask(env, element, search->context);
        if (answer == VALUE_EMPTY || answer == VALUE_REMOVED) return answer != VALUE_EMPTY;
        if (answer == VALUE_FALSE) continue;
        if (search->goal != ark_search_count) {
            *result = (int64_t)range.from;
            return search->goal == ark_search_first || array_reshape(env, a, range.from, 1, 0);
        }
        ++*result;
    }
    return true;
}

bool list_search(napi_env env, array *a, const list_query *search, value wanted, list_matcher ask,
                 int64_t *result) {
    ACCESS_SCOPE(scope);
    if (search->goal == ark_search_remove ? !access_write(env, &a->base, &scope)
                                          : !access_read(env, &a->base, &scope))
        return false;
    uint32_t top = env->top;
    bool searched = env_keep(env, wanted) && search_held(env, a, search, wanted, ask, result);
    env->top = top;
    return searched;
}

/* It ticks off the indices in a bit each, after the order itself. */
static bool is_permutation(napi_env env, uint32_t *order, size_t count) {
    uint32_t *seen = memset(order + count, 0, (count / 32 + 1) * sizeof *order);
    for (size_t i = 0; i < count; env_pace(env, IN_STEPS, i++)) {
        if (order[i] >= count || (seen[order[i] / 32] >> order[i] % 32 & 1)) return false;
        seen[order[i] / 32] |= UINT32_C(1) << order[i] % 32;
    }
    return true;
}

static bool put_in_order(napi_env env, array *a, const array *copy, uint32_t *order) {
    size_t count = array_length(copy);
    if (!is_permutation(env, order, count))
        return throw_range(env, "The order must name each index once");
    slot *to = array_items(a), *from = array_items(copy);
    for (size_t i = 0; i < count; env_pace(env, IN_STEPS, i++))
        array_write(env, a, &to[i], slot_load(&from[order[i]]));
    return true;
}

bool list_arrange(napi_env env, array *a, list_arranger arrange, void *context) {
    WRITE_SCOPE(env, a);
    size_t count = array_length(a);
    FREED_AT_EXIT uint32_t *order =
        work_memory(env, NULL, (count + count / 32 + 1) * sizeof *order);
    uint32_t top = env->top;
    array *copy = order != NULL ? copy_of(env, IN_STEPS, a, all_of(a)) : NULL;
    if (copy == NULL) return false;
    cell_set_flags(copy, OBJECT_CONTENTS_FROZEN);
    bool given_up = false, arranged = arrange(env, copy, order, &given_up, context) &&
                                      (given_up || put_in_order(env, a, copy, order));
    env->top = top;
    return arranged;
}
