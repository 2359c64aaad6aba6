/*
 * Stable sorting. Where every comparison is decided, the keys are in a total order, and then any
 * stable sort gives CPython's result. The list changes only once the whole order is known.
 */
#include "binding/compiled/cursor.h"
#include "binding/compiled/native.h"
#include "binding/compiled/text.h"

enum { SHORT_RUN = 8, FEWEST_TO_DEAL = 256, DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

typedef struct {
    uint64_t rank; /* of two that differ, the lower comes first */
    size_t index;
} ranked;

typedef struct {
    jit_run *run;
    const slot *keys;
    bool descends;
    bool ranks_suffice; /* keys of one rank are equal */
    bool is_undecided;
} sorting;

typedef enum { UNRANKED, BY_NUMBER, BY_TEXT, IN_TUPLE = 4 } ranking;

INLINE ranking rank_key(value key, uint64_t *rank) {
    ranking nesting = UNRANKED;
    if (value_is(key, KIND_JIT_TUPLE) && cell_payload(value_cell(key)) != 0) {
        key = jit_word(((const jit_tuple *)value_cell(key))->items);
        nesting = IN_TUPLE;
    }
    if (key >= FIRST_INTEGER_WORD && key != JIT_NAN) {
        uint64_t bits = double_value(value_number(key) + 0.0) - FIRST_DOUBLE_WORD; /* not -0.0 */
        *rank = bits >> 63 ? ~bits : bits | UINT64_C(1) << 63;
        return BY_NUMBER | nesting;
    }
    jit_text text;
    if (!jit_text_of(key, &text)) return UNRANKED;
    *rank = 0;
    for (size_t i = 0; i < sizeof *rank; i++)
        *rank = *rank << 8 | (i < text.length ? (uint8_t)text.bytes[i] : 0);
    return BY_TEXT | nesting;
}

static void rank_all(sorting *s, ranked *all, size_t count) {
    ranking common = UNRANKED;
    for (size_t i = 0; i < count; i++) {
        uint64_t rank = 0;
        ranking own = rank_key(jit_word(&s->keys[i]), &rank);
        common = i == 0 || own == common ? own : UNRANKED;
        all[i] = (ranked){s->descends ? ~rank : rank, i};
        jit_pace(s->run, i);
    }
    for (size_t i = 0; common == UNRANKED && i < count; i++) all[i].rank = 0;
    s->ranks_suffice = common == BY_NUMBER;
}

static NOINLINE bool key_precedes(sorting *s, size_t a, size_t b) {
    value x = jit_word(&s->keys[s->descends ? b : a]), y = jit_word(&s->keys[s->descends ? a : b]);
    jit_answer answer = s->is_undecided ? JIT_UNDECIDED : jit_less(s->run, x, y);
    s->is_undecided = answer == JIT_UNDECIDED;
    return answer == JIT_YES;
}

INLINE bool precedes(sorting *s, ranked a, ranked b) {
    if (!s->ranks_suffice && a.rank == b.rank) return key_precedes(s, a.index, b.index);
    return a.rank < b.rank;
}

static void insertion_sort(sorting *s, ranked *all, size_t count) {
    for (size_t i = 1; i < count; i++) {
        ranked item = all[i];
        size_t at = i;
        for (; at > 0 && precedes(s, item, all[at - 1]); at--) all[at] = all[at - 1];
        all[at] = item;
    }
}

/* `spare` has room for half of them. */
static void merge_sort(sorting *s, ranked *all, size_t count, ranked *spare) {
    if (count <= SHORT_RUN) {
        insertion_sort(s, all, count);
        return;
    }
    size_t half = count / 2;
    merge_sort(s, all, half, spare);
    merge_sort(s, all + half, count - half, spare);
    if (count > JIT_SHORT_WORK / 8) jit_breathe(s->run);
    if (s->is_undecided || !precedes(s, all[half], all[half - 1])) return;
    memcpy(spare, all, half * sizeof *all);
    const ranked *left = spare, *right = all + half;
    size_t done = 0;
    for (; left < spare + half && right < all + count; done++) {
        bool takes_right = precedes(s, *right, *left);
        all[done] = *(takes_right ? right : left);
        right += takes_right;
        left += !takes_right;
        jit_pace(s->run, done);
    }
    memcpy(all + done, left, (size_t)(spare + half - left) * sizeof *all);
}

/*
 * Deals them into piles by the highest bits in which their ranks differ, which costs no comparison.
 * `spare` has room for them all. Each level settles a digit, so it recurses eight deep at most.
 */
static void radix_sort(sorting *s, ranked *all, size_t count, ranked *spare) {
    uint64_t differing = 0;
    bool is_in_order = true;
    for (size_t i = 1; count >= FEWEST_TO_DEAL && i < count; i++) {
        differing |= all[i].rank ^ all[0].rank;
        is_in_order &= all[i - 1].rank <= all[i].rank;
        jit_pace(s->run, i);
    }
    if (is_in_order) {
        merge_sort(s, all, count, spare);
        return;
    }
    int shift = LARGER(64 - DIGIT_BITS - __builtin_clzll(differing), 0);
    size_t ends[DIGITS] = {0}, start = 0;
    for (size_t i = 0; i < count; i++) {
        ends[(spare[i] = all[i]).rank >> shift & (DIGITS - 1)]++;
        jit_pace(s->run, i);
    }
    for (size_t digit = 0; digit < DIGITS; digit++) {
        start += ends[digit];
        ends[digit] = start - ends[digit];
    }
    for (size_t i = 0; i < count; i++) {
        all[ends[spare[i].rank >> shift & (DIGITS - 1)]++] = spare[i];
        jit_pace(s->run, i);
    }
    start = 0;
    for (size_t digit = 0; digit < DIGITS; start = ends[digit++]) {
        radix_sort(s, all + start, ends[digit] - start, spare);
        if (count > JIT_SHORT_WORK / 8) jit_breathe(s->run);
    }
}

static bool sort_list(jit_run *run, jit_list *list, const jit_list *keys, value reverse) {
    if (list == NULL || keys == NULL || keys->local.length != list->local.length ||
        !(value_is_boolean(reverse) || reverse == ZERO_WORD || reverse == ZERO_WORD + 1))
        return false;
    size_t count = list->local.length;
    if (count < 2) return true;
    if (!jit_may_work(run, 4 * count)) return false;
    sorting s = {.run = run, .keys = keys->items, .descends = jit_truth(run, reverse) == JIT_YES};
    JIT_SCRATCH(ranked, all, 2 * count);
    if (all == NULL) return false;
    rank_all(&s, all, count);
    radix_sort(&s, all, count, all + count);
    /* A new store, since an item that was in neither place would be lost at a safepoint. */
    jit_list *sorted = s.is_undecided ? NULL : jit_list_new(run, count);
    if (sorted == NULL) return false;
    for (size_t i = 0; i < count; i++) {
        jit_list_push(run, sorted, jit_word(&list->items[all[i].index]));
        jit_pace(run, i);
    }
    heap_store(run->mutator, list, &list->local.store, jit_word(&sorted->local.store));
    list->items = sorted->items;
    list->capacity = sorted->capacity;
    return true;
}

static jit_list *as_list(value v) { return jit_local_as(v, KIND_JIT_LIST); }

JIT_NATIVE(sort_by, 3, 3) {
    return jit_none_if(sort_list(run, as_list(args[0]), as_list(args[1]), args[2]));
}

JIT_NATIVE(list_sort, 1, 1) {
    return jit_none_if(sort_list(run, as_list(args[0]), as_list(args[0]), VALUE_FALSE));
}

JIT_NATIVE(list_sort__reverse, 2, 2) {
    return jit_none_if(sort_list(run, as_list(args[0]), as_list(args[0]), args[1]));
}

/* No two keys of a set are equal, so its order makes no difference. */
static jit_list *sorted(jit_run *run, value iterable, value reverse) {
    const jit_table *set = jit_local_as(iterable, KIND_JIT_SET);
    jit_list *made = set != NULL ? jit_table_keys(run, set) : jit_list_of(run, iterable);
    return sort_list(run, made, made, reverse) ? made : NULL;
}

JIT_NATIVE(builtin_sorted, 1, 1) { return cell_value(sorted(run, args[0], VALUE_FALSE)); }
JIT_NATIVE(builtin_sorted__reverse, 2, 2) { return cell_value(sorted(run, args[0], args[1])); }

/* At most `most` of its first items. */
static value first_of(jit_run *run, const jit_list *list, value most) {
    int64_t limit;
    if (list == NULL || !jit_as_int(most, &limit)) return VALUE_EMPTY;
    return jit_sequence_of(run, KIND_JIT_LIST, list->items,
                           SMALLER((size_t)LARGER(limit, 0), list->local.length));
}

JIT_NATIVE(dict_most_common, 1, 2) {
    if (((const jit_table *)value_cell(args[0]))->flavor != JIT_COUNTER) return VALUE_EMPTY;
    jit_list *pairs = jit_list_of(run, jit_view_of(run, args[0], JIT_ITEMS));
    const jit_list *counts = jit_list_of(run, jit_view_of(run, args[0], JIT_VALUES));
    if (!sort_list(run, pairs, counts, VALUE_TRUE)) return VALUE_EMPTY;
    return count == 1 || args[1] == VALUE_NULL ? cell_value(pairs) : first_of(run, pairs, args[1]);
}

JIT_NATIVE(heapq_nsmallest, 2, 2) {
    return first_of(run, sorted(run, args[1], VALUE_FALSE), args[0]);
}
JIT_NATIVE(heapq_nlargest, 2, 2) {
    return first_of(run, sorted(run, args[1], VALUE_TRUE), args[0]);
}
