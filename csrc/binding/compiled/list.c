/* Local lists and tuples: their constructors, methods and arithmetic. */
#include "binding/compiled/cursor.h"
#include "binding/compiled/native.h"

bool jit_blank_new(jit_run *run, unsigned kind, size_t length, jit_blank *blank) {
    if (!jit_may_move(run, length)) return false;
    if (kind == KIND_JIT_TUPLE) {
        jit_tuple *made = jit_tuple_blank(run, length);
        if (made == NULL) return false;
        jit_keep(run, cell_value(made));
        *blank = (jit_blank){cell_value(made), made, made->items};
        return true;
    }
    jit_list *made = jit_list_new(run, length);
    if (made == NULL) return false;
    made->local.length = length;
    *blank = (jit_blank){cell_value(made), jit_store_of(&made->local), made->items};
    return true;
}

value jit_sequence_of(jit_run *run, unsigned kind, const slot *items, size_t count) {
    jit_blank blank;
    if (!jit_blank_new(run, kind, count, &blank)) return VALUE_EMPTY;
    jit_move(run, blank.holder, blank.items, items, count);
    return blank.made;
}

JIT_NATIVE(tuple, 0, SIZE_MAX) { return jit_tuple_new(run, args, count); }
JIT_NATIVE(list, 0, SIZE_MAX) { return jit_list_from(run, args, count); }

JIT_NATIVE(builtin_list, 0, 1) {
    return count == 0 ? jit_list_from(run, args, 0) : cell_value(jit_list_of(run, args[0]));
}

JIT_NATIVE(builtin_tuple, 0, 1) {
    jit_items all;
    if (count == 0) return jit_tuple_new(run, args, 0);
    if (value_is(args[0], KIND_JIT_TUPLE) || jit_has_shape(args[0], jit_shapes.tuple))
        return args[0];
    if (!jit_all_items(run, args[0], &all)) return VALUE_EMPTY;
    return jit_sequence_of(run, KIND_JIT_TUPLE, all.items, all.count);
}

/* The kind that adding to it or repeating it gives, or 0 if it is no list or tuple. */
static unsigned sequence_items(jit_run *run, value v, jit_items *items) {
    unsigned kind = value_is(v, KIND_JIT_LIST)       ? KIND_JIT_LIST
                    : jit_tuple_items(run, v, items) ? KIND_JIT_TUPLE
                                                     : 0;
    return kind != 0 && jit_all_items(run, v, items) ? kind : 0;
}

value jit_local_add(jit_run *run, value a, value b) {
    jit_items left, right;
    jit_blank blank;
    unsigned kind = sequence_items(run, a, &left);
    if (kind == 0 || kind != sequence_items(run, b, &right) ||
        !jit_blank_new(run, kind, left.count + right.count, &blank))
        return VALUE_EMPTY;
    jit_move(run, blank.holder, blank.items, left.items, left.count);
    jit_move(run, blank.holder, blank.items + left.count, right.items, right.count);
    return blank.made;
}

static bool extend(jit_run *run, jit_list *list, value iterable) {
    jit_items added;
    if (list == NULL || !jit_all_items(run, iterable, &added) || !jit_may_move(run, added.count) ||
        !jit_list_reserve(run, list, added.count))
        return false;
    jit_move(run, jit_store_of(&list->local), list->items + list->local.length,
             iterable == cell_value(list) ? list->items : added.items, added.count);
    list->local.length += added.count;
    return true;
}

value jit_local_iadd(jit_run *run, value a, value b) {
    if (!value_is(a, KIND_JIT_LIST)) return jit_local_add(run, a, b);
    /* A shared container's __radd__ comes before a list's own +=. */
    if (value_is_object(b) && !value_is(b, ark_kind_tuple)) return VALUE_EMPTY;
    return extend(run, jit_local_as(a, KIND_JIT_LIST), b) ? a : VALUE_EMPTY;
}

static bool repeated_length(size_t length, value times, size_t *result) {
    int64_t factor;
    return jit_as_index(times, &factor) &&
           !__builtin_mul_overflow(length, (size_t)LARGER(factor, 0), result) &&
           *result <= MAX_VECTOR_LENGTH;
}

/* Fills `length` slots with copies of the first `filled`. */
static void repeat(jit_run *run, const void *holder, slot *items, size_t filled, size_t length) {
    for (; filled < length; filled *= 2)
        jit_move(run, holder, items + filled, items, SMALLER(filled, length - filled));
}

value jit_local_mul(jit_run *run, value a, value b) {
    int64_t factor;
    bool is_reflected = jit_as_index(a, &factor);
    jit_items all;
    jit_blank blank;
    size_t length;
    unsigned kind = sequence_items(run, is_reflected ? b : a, &all);
    if (kind == 0 || !repeated_length(all.count, is_reflected ? a : b, &length) ||
        !jit_blank_new(run, kind, length, &blank))
        return VALUE_EMPTY;
    jit_move(run, blank.holder, blank.items, all.items, SMALLER(all.count, length));
    repeat(run, blank.holder, blank.items, all.count, length);
    return blank.made;
}

value jit_local_imul(jit_run *run, value a, value b) {
    if (!value_is(a, KIND_JIT_LIST)) return jit_local_mul(run, a, b);
    jit_list *list = value_cell(a);
    size_t filled = list->local.length, length;
    if (!repeated_length(filled, b, &length) ||
        !(length == 0 ? jit_list_reshape(run, list, 0, filled, 0)
                      : jit_list_reshape(run, list, filled, 0, length - filled)))
        return VALUE_EMPTY;
    repeat(run, jit_store_of(&list->local), list->items, filled, length);
    return a;
}

JIT_NATIVE(list_append, 2, 2) {
    return jit_none_if(jit_list_append(run, value_cell(args[0]), args[1]));
}

JIT_NATIVE(list_extend, 2, 2) {
    return jit_none_if(extend(run, jit_local_as(args[0], KIND_JIT_LIST), args[1]));
}

JIT_NATIVE(list_pop, 1, 2) {
    jit_list *list = value_cell(args[0]);
    int64_t index;
    if (count == 1) return jit_list_pop(run, list);
    value item = jit_as_index(args[1], &index) ? jit_list_get(list, index) : VALUE_EMPTY;
    if (item == VALUE_EMPTY) return VALUE_EMPTY;
    jit_keep(run, item);
    return jit_list_reshape(run, list, jit_place(index, list->local.length), 1, 0) ? item
                                                                                   : VALUE_EMPTY;
}

/* As a slice takes its bounds. */
static bool clamp(value bound, size_t length, size_t *result) {
    int64_t index;
    if (!jit_as_index(bound, &index)) return false;
    *result =
        index < 0 ? (size_t)LARGER(index + (int64_t)length, 0) : SMALLER((size_t)index, length);
    return true;
}

JIT_NATIVE(list_insert, 3, 3) {
    jit_list *list = value_cell(args[0]);
    size_t at;
    return jit_none_if(clamp(args[1], list->local.length, &at) &&
                       jit_list_insert(run, list, at, args[2]));
}

JIT_NATIVE(list_remove, 2, 2) {
    jit_list *list = value_cell(args[0]);
    size_t at = 0;
    return jit_none_if(jit_search(run, list->items, list->local.length, args[1], &at) == JIT_YES &&
                       jit_list_reshape(run, list, at, 1, 0));
}

JIT_NATIVE(list_clear, 1, 1) {
    jit_list *list = jit_local_as(args[0], KIND_JIT_LIST);
    if (list == NULL) return VALUE_EMPTY;
    if (list->local.length <= JIT_SHORT_WORK)
        return jit_none_if(jit_list_reshape(run, list, 0, list->local.length, 0));
    list->local.length = list->capacity = 0;
    heap_store(run->mutator, list, &list->local.store, VALUE_EMPTY);
    return VALUE_NULL;
}

JIT_NATIVE(list_copy, 1, 1) { return cell_value(jit_list_of(run, args[0])); }

void jit_list_reverse(jit_run *run, jit_list *list) {
    for (size_t i = 0; i < list->local.length / 2; i++) {
        jit_swap(run, &list->local, &list->items[i], &list->items[list->local.length - 1 - i]);
        jit_pace(run, i);
    }
}

JIT_NATIVE(list_reverse, 1, 1) {
    jit_list *list = jit_local_as(args[0], KIND_JIT_LIST);
    if (list == NULL || !jit_may_move(run, list->local.length)) return VALUE_EMPTY;
    jit_list_reverse(run, list);
    return VALUE_NULL;
}

static value index_of(jit_run *run, const value *args, size_t count) {
    jit_items all;
    if (!jit_all_items(run, args[0], &all)) return VALUE_EMPTY;
    size_t at = 0, end = all.count;
    if ((count > 2 && !clamp(args[2], all.count, &at)) ||
        (count > 3 && !clamp(args[3], all.count, &end)))
        return VALUE_EMPTY;
    return jit_search(run, all.items, end, args[1], &at) == JIT_YES ? jit_size(at) : VALUE_EMPTY;
}

static value count_of(jit_run *run, value sequence, value item) {
    jit_items all;
    if (!jit_all_items(run, sequence, &all) || !jit_may_work(run, all.count)) return VALUE_EMPTY;
    size_t found = 0;
    for (size_t i = 0; i < all.count; i++) {
        jit_answer answer = jit_item_equal(run, jit_word(&all.items[i]), item);
        if (answer == JIT_UNDECIDED) return VALUE_EMPTY;
        found += answer == JIT_YES;
        jit_pace(run, i);
    }
    return jit_size(found);
}

JIT_NATIVE(list_index, 2, 4) { return index_of(run, args, count); }
JIT_NATIVE(tuple_index, 2, 4) { return index_of(run, args, count); }
JIT_NATIVE(deque_index, 2, 4) { return index_of(run, args, count); }
JIT_NATIVE(list_count, 2, 2) { return count_of(run, args[0], args[1]); }
JIT_NATIVE(tuple_count, 2, 2) { return count_of(run, args[0], args[1]); }
JIT_NATIVE(deque_count, 2, 2) { return count_of(run, args[0], args[1]); }
