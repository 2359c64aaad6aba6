/*
 * Stable sorting of values. It orders a copy and writes back only at the end, so a comparator
 * that throws changes nothing, and one that contradicts itself loses nothing.
 */
#include "containers/array/list.h"
#include "containers/work_memory.h"

typedef struct {
    uint64_t key;
    size_t index; /* in the copy */
} entry;

typedef struct sorter {
    napi_env env;
    /* Whether the left one goes after the right one, when their keys are equal. May be NULL. */
    bool (*settles_tie)(struct sorter *s, value left, value right);
    const vector *compared;
    function *comparator;
    bool descending, failed;
} sorter;

enum { SHORTEST_RUN_TO_POLL = 1024, LONGEST_TO_INSERT = 4 };

INLINE bool goes_after(sorter *s, const entry *left, const entry *right) {
    if (LIKELY(left->key != right->key) || s->settles_tie == NULL) return left->key > right->key;
    return s->settles_tie(s, slot_load(&s->compared->items[left->index]),
                          slot_load(&s->compared->items[right->index]));
}

static void merge(sorter *s, entry *out, const entry *left, size_t half, size_t count) {
    const entry *middle = left + half, *right = middle, *end = left + count;
    if (goes_after(s, middle - 1, middle)) {
        for (size_t merged = 1; left < middle && right < end; merged++) {
            if (UNLIKELY(merged % SHORTEST_RUN_TO_POLL == 0)) env_poll(s->env);
            bool from_right = goes_after(s, left, right);
            *out++ = *(from_right ? right : left);
            right += from_right;
            left += !from_right;
        }
    }
    memcpy(out, left, (size_t)(middle - left) * sizeof *out);
    memcpy(out + (middle - left), right, (size_t)(end - right) * sizeof *out);
}

/* Both start with the same entries. */
static void merge_sort(sorter *s, entry *sorted, entry *scratch, size_t count) {
    if (count > LONGEST_TO_INSERT) {
        merge_sort(s, scratch, sorted, count / 2);
        merge_sort(s, scratch + count / 2, sorted + count / 2, count - count / 2);
        if (count >= SHORTEST_RUN_TO_POLL) env_poll(s->env);
        if (!s->failed) merge(s, sorted, scratch, count / 2, count);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        entry moving = sorted[i];
        size_t at = i;
        for (; at > 0 && goes_after(s, &sorted[at - 1], &moving); at--) sorted[at] = sorted[at - 1];
        sorted[at] = moving;
    }
}

static bool ask_comparator(sorter *s, value left, value right) {
    if (s->failed) return false;
    value answer = function_call(s->env, s->comparator, VALUE_UNDEFINED, 2, (value[]){left, right});
    if (answer != VALUE_EMPTY) answer = value_to_number(s->env, answer);
    s->failed = answer == VALUE_EMPTY;
    return !s->failed && value_number(answer) > 0;
}

static bool compare_code_units(sorter *s, value left, value right) {
    (void)s;
    return string_compare(value_cell(left), value_cell(right)) > 0;
}

static bool compare_code_points(sorter *s, value left, value right) {
    const string *a = value_cell(s->descending ? right : left),
                 *b = value_cell(s->descending ? left : right);
    int order = memcmp(a->bytes, b->bytes, SMALLER(string_length(a), string_length(b)));
    return order != 0 ? order > 0 : string_length(a) > string_length(b);
}

static size_t common_prefix(const vector *strings, size_t count) {
    const string *first = value_cell(slot_load(&strings->items[0]));
    size_t common = string_length(first);
    for (size_t i = 1; i < count && common > 0; i++) {
        const string *other = value_cell(slot_load(&strings->items[i]));
        size_t most = SMALLER(common, string_length(other));
        for (common = 0; common < most && first->bytes[common] == other->bytes[common];) common++;
    }
    return common;
}

/* Eight bytes, cut where the order of code units may part from that of code points. */
static uint64_t string_key(const string *text, size_t skipped) {
    enum { FIRST_UNSURE_BYTE = 0xED };
    uint64_t key = 0;
    for (size_t i = 0; i < sizeof key && skipped + i < string_length(text); i++) {
        uint64_t byte = SMALLER((uint8_t)text->bytes[skipped + i], FIRST_UNSURE_BYTE);
        key |= byte << (56 - 8 * i);
        if (byte == FIRST_UNSURE_BYTE) break;
    }
    return key;
}

static uint64_t number_key(double number) {
    uint64_t bits = (element_pun){.wide = number + 0.0}.bits; /* -0 ties with 0 */
    return bits ^ ((uint64_t)((int64_t)bits >> 63) | UINT64_C(1) << 63);
}

/*
 * Orders the first `count` of `s->compared`: numbers, strings, or anything for a comparator. The
 * caller owns `*result` from the start, since a comparator may end the thread.
 */
static bool order(sorter *s, size_t count, entry **result) {
    entry *entries = *result = work_memory(s->env, NULL, 2 * count * sizeof *entries);
    if (entries == NULL || count == 0) return entries != NULL;
    bool by_text = s->settles_tie != NULL && s->comparator == NULL;
    size_t skipped = by_text ? common_prefix(s->compared, count) : 0;
    for (size_t i = 0; i < count; i++) {
        if ((i + 1) % SHORTEST_RUN_TO_POLL == 0) env_poll(s->env);
        value v = slot_load(&s->compared->items[i]);
        uint64_t key = by_text                 ? string_key(value_cell(v), skipped)
                       : s->comparator == NULL ? number_key(value_number(v))
                                               : 0;
        entries[i] = entries[count + i] = (entry){s->descending ? ~key : key, i};
    }
    merge_sort(s, entries, entries + count, count);
    return !s->failed;
}

static vector *kept_vector(napi_env env, size_t length) {
    vector *fresh = vector_new(env, length, true);
    return fresh != NULL && env_keep(env, cell_value(fresh)) ? fresh : NULL;
}

static const vector *string_forms(napi_env env, const vector *items, size_t count) {
    vector *forms = kept_vector(env, count);
    for (size_t i = 0; forms != NULL && i < count; i++) {
        env_poll(env);
        const string *text = value_to_string(env, slot_load(&items->items[i]));
        if (text == NULL) return NULL;
        vector_store(env, forms, i, cell_value(text));
    }
    return forms;
}

/* The elements other than undefined and holes, which go last in that order. */
typedef struct {
    vector *items;
    size_t count, undefined, length;
} element_copy;

static bool copy_elements(napi_env env, const void *sequence, element_copy *taken) {
    *taken = (element_copy){.length = sequence_length(sequence)};
    if ((taken->items = kept_vector(env, taken->length)) == NULL) return false;
    for (size_t i = 0; i < taken->length; i++) {
        if ((i + 1) % SHORTEST_RUN_TO_POLL == 0) env_poll(env);
        value element = sequence_entry(env, sequence, i);
        if (element == VALUE_EMPTY) return false;
        taken->undefined += element == VALUE_UNDEFINED;
        if (element != VALUE_UNDEFINED && element != VALUE_REMOVED)
            vector_store(env, taken->items, taken->count++, element);
    }
    return true;
}

static bool write_back(napi_env env, void *sequence, const element_copy *taken,
                       const entry *sorted) {
    const slot *items = taken->items->items;
    if (!sequence_is_array(sequence)) {
        for (size_t i = 0; i < taken->count; env_pace(env, IN_STEPS, i++))
            if (!typed_array_set(env, sequence, i, slot_load(&items[sorted[i].index])))
                return false;
        return true;
    }
    if (!contents_admit(env, sequence) ||
        !array_resize(env, sequence, LARGER(array_length(sequence), taken->length)))
        return false;
    slot *out = array_items(sequence);
    for (size_t i = 0; i < taken->count; env_pace(env, IN_STEPS, i++))
        array_write(env, sequence, out++, slot_load(&items[sorted[i].index]));
    for (size_t i = 0; i < taken->length - taken->count; env_pace(env, IN_STEPS, i++))
        array_write(env, sequence, out++, i < taken->undefined ? VALUE_UNDEFINED : VALUE_EMPTY);
    return true;
}

static bool sort_copied(sorter *s, void *sequence, const element_copy *taken) {
    FREED_AT_EXIT entry *sorted = NULL;
    return s->compared != NULL && order(s, taken->count, &sorted) &&
           write_back(s->env, sequence, taken, sorted);
}

value sequence_sort(napi_env env, const call *c) {
    SEQUENCE_RECEIVER(void, WRITE_SCOPE);
    sorter s = {env, .settles_tie = compare_code_units};
    if (call_arg(c, 0) != VALUE_UNDEFINED) {
        s.settles_tie = ask_comparator;
        s.comparator = callback_argument(env, call_arg(c, 0), "Callable is false");
        if (s.comparator == NULL) return VALUE_EMPTY;
    } else if (!sequence_is_array(self)) {
        return typed_array_sort(env, self, false) ? c->receiver : VALUE_EMPTY;
    }
    element_copy taken;
    if (!copy_elements(env, self, &taken)) return VALUE_EMPTY;
    s.compared = s.comparator != NULL ? taken.items : string_forms(env, taken.items, taken.count);
    return sort_copied(&s, self, &taken) ? c->receiver : VALUE_EMPTY;
}

static bool is_orderly(value v, bool as_text) {
    return as_text ? value_is(v, ark_kind_string) : value_is_number(v) && strict_equals(v, v);
}

/* Small integers, or doubles other than NaN and -0: then equal elements are the same word. */
static bool are_alike(napi_env env, const slot *items, size_t count, bool as_doubles) {
    for (size_t i = 0; i < count; env_pace(env, IN_STEPS, i++)) {
        value v = slot_load(&items[i]);
        if (as_doubles
                ? !value_is_double(v) || v == double_value(-0.0) || __builtin_isnan(value_double(v))
                : !value_is_small_integer(v))
            return false;
    }
    return true;
}

/* Stability cannot be seen among such elements, so they are sorted as a typed array's are. */
static bool sort_words(napi_env env, array *a, bool as_doubles, bool descending) {
    element_type type = as_doubles ? napi_float64_array : napi_biguint64_array;
    size_t count = array_length(a);
    uint64_t offset = as_doubles ? FIRST_DOUBLE_WORD : 0;
    FREED_AT_EXIT uint64_t *words =
        work_memory(env, NULL, count * sizeof *words + elements_sort_room(type, count));
    if (words == NULL) return false;
    slot *items = array_items(a);
    for (size_t i = 0; i < count; env_pace(env, IN_STEPS, i++))
        words[i] = slot_load(&items[i]) - offset;
    mutator_leave(env_mutator(env));
    elements_sort(type, (span){(uint8_t *)words, count}, words + count);
    mutator_resume(env_mutator(env));
    for (size_t i = 0; i < count; env_pace(env, IN_STEPS, i++))
        array_write(env, a, &items[i], words[descending ? count - 1 - i : i] + offset);
    return true;
}

/* Leaves `*sorted` NULL unless all are numbers other than NaN, or all are strings. The copy is
 * kept. */
static bool order_plain(napi_env env, const array *a, bool descending, element_copy *taken,
                        entry **sorted) {
    bool as_text = value_is(array_at(a, 0), ark_kind_string);
    const slot *items = array_items(a);
    for (size_t i = 0, length = array_length(a); i < length; env_pace(env, IN_STEPS, i++))
        if (!is_orderly(slot_load(&items[i]), as_text)) return true;
    if (copy_elements(env, a, taken)) {
        sorter s = {env, as_text ? compare_code_points : NULL, taken->items,
                    .descending = descending};
        order(&s, taken->count, sorted);
    }
    return *sorted != NULL;
}

bool list_sort_plain(napi_env env, array *a, bool descending, bool *sorted) {
    WRITE_SCOPE(env, a);
    bool as_doubles = value_is_double(array_at(a, 0));
    if ((*sorted = are_alike(env, array_items(a), array_length(a), as_doubles)))
        return sort_words(env, a, as_doubles, descending);
    element_copy taken;
    FREED_AT_EXIT entry *entries = NULL;
    uint32_t top = env->top;
    bool succeeded = order_plain(env, a, descending, &taken, &entries) &&
                     (entries == NULL || write_back(env, a, &taken, entries));
    env->top = top;
    *sorted = entries != NULL;
    return succeeded;
}

bool list_order_plain(napi_env env, array *a, bool descending, uint32_t *indices, size_t count,
                      bool *ordered) {
    WRITE_SCOPE(env, a); /* under the read scope, an atomic update could change a type */
    element_copy taken;
    FREED_AT_EXIT entry *entries = NULL;
    if (array_length(a) != count) return throw_range(env, "The order must name each index once");
    uint32_t top = env->top;
    bool succeeded = order_plain(env, a, descending, &taken, &entries);
    env->top = top;
    *ordered = entries != NULL;
    for (size_t i = 0; *ordered && i < count; i++) indices[i] = (uint32_t)entries[i].index;
    return succeeded;
}
