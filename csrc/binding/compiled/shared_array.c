/* SendableArray. */
#include "binding/compiled/cursor.h"
#include "binding/compiled/native.h"
#include "binding/compiled/shared_kinds.h"
#include "containers/array/list.h"

static const ark_slice everything = {0, INT64_MAX, 1}, the_end = {INT64_MAX, INT64_MAX, 1};

static bool read_slice(const value bounds[3], ark_slice *slice) {
    *slice = everything;
    if (bounds[2] != VALUE_NULL && (!jit_as_index(bounds[2], &slice->step) || slice->step == 0))
        return false;
    if (slice->step < 0) *slice = (ark_slice){INT64_MAX, INT64_MIN, slice->step};
    return (bounds[0] == VALUE_NULL || jit_as_index(bounds[0], &slice->start)) &&
           (bounds[1] == VALUE_NULL || jit_as_index(bounds[1], &slice->stop));
}

value jit_array_getslice(jit_run *run, array *a, const value bounds[3]) {
    ark_slice slice;
    jit_slice likely;
    if (!read_slice(bounds, &slice) || !jit_slice_of(bounds, array_length(a), &likely) ||
        !jit_may_move(run, likely.count))
        return VALUE_EMPTY;
    return cell_value(list_slice(run->env, jit_bulk_pace(run), a, slice));
}

/* A new array of what any native iterable gives. It is kept. */
static array *array_of(jit_run *run, value source) {
    jit_items own;
    if (!jit_all_items(run, source, &own) || !jit_may_work(run, own.count)) return NULL;
    array *made = array_new(run->env, own.count, false);
    jit_keep(run, cell_value(made));
    for (size_t i = 0; made != NULL && i < own.count; i++, jit_breathe(run)) {
        value item = jit_shareable(run, jit_item(own, i));
        if (item == VALUE_EMPTY) return NULL;
        array_write(run->env, made, array_items(made) + i, item);
    }
    return made;
}

static bool replace(jit_run *run, array *a, ark_slice slice, value items) {
    array *source = jit_is_array(items) ? value_cell(items) : array_of(run, items);
    return source != NULL && jit_may_move(run, array_length(source)) &&
           list_replace(run->env, jit_bulk_pace(run), a, slice, source);
}

static array *copy_of(jit_run *run, array *a) {
    array *made = jit_may_move(run, array_length(a))
                      ? list_slice(run->env, jit_bulk_pace(run), a, everything)
                      : NULL;
    jit_keep(run, cell_value(made));
    return made;
}

value jit_array_setslice(jit_run *run, array *a, const value bounds[3], value items) {
    ark_slice slice;
    return jit_none_if(read_slice(bounds, &slice) && jit_may_move(run, array_length(a)) &&
                       replace(run, a, slice, items));
}

value jit_array_update(jit_run *run, array *a, int64_t index, value expected, value v) {
    value found = array_item_get(run->env, a, index);
    if (found == VALUE_EMPTY || found == VALUE_REMOVED) return VALUE_EMPTY;
    if (!jit_is_still(found, expected)) return VALUE_FALSE;
    return jit_was_updated(array_item_update(run->env, a, index, found, v));
}

value jit_array_add(jit_run *run, bool in_place, array *a, value items) {
    if (!in_place &&
        (!(jit_is_array(items) || value_is(items, KIND_JIT_LIST)) || (a = copy_of(run, a)) == NULL))
        return VALUE_EMPTY;
    return replace(run, a, the_end, items) ? cell_value(a) : VALUE_EMPTY;
}

value jit_array_mul(jit_run *run, bool in_place, array *a, value times) {
    int64_t count;
    if (!jit_as_index(times, &count) || (count = LARGER(count, 0)) > MAX_ARRAY_LENGTH ||
        !jit_may_move(run, array_length(a) * (size_t)count) ||
        (!in_place && (a = copy_of(run, a)) == NULL))
        return VALUE_EMPTY;
    return list_repeat(run->env, jit_bulk_pace(run), a, (size_t)count) ? cell_value(a)
                                                                       : VALUE_EMPTY;
}

/* ---- Searching ---- */

typedef struct {
    jit_run *run;
    value item;
} needle;

static value matches(napi_env env, value element, const void *context) {
    const needle *wanted = context;
    (void)env;
    return jit_answer_value(jit_item_equal(wanted->run, jit_defined(element), wanted->item));
}

/* Gives the count or the index, which is -1 for none. */
static bool search(jit_run *run, array *a, value item, list_query query, int64_t *result) {
    /* The core passes by itself over what cannot equal one of these. */
    bool is_plain =
        (item >= FIRST_INTEGER_WORD && item != JIT_NAN) || value_is(item, ark_kind_string);
    query.context = &(needle){run, item};
    return jit_may_work(run, array_length(a) / 4) &&
           list_search(run->env, a, &query, is_plain ? item : VALUE_EMPTY, matches, result);
}

INLINE list_query all_over(ark_search_goal goal) { return (list_query){goal, 0, INT64_MAX, NULL}; }

value jit_array_contains(jit_run *run, array *a, value item) {
    int64_t at;
    return search(run, a, item, all_over(ark_search_first), &at) ? boolean_value(at >= 0)
                                                                 : VALUE_EMPTY;
}

#define SELF ((array *)value_cell(args[0]))

JIT_NATIVE(array_index, 2, 4) {
    list_query query = all_over(ark_search_first);
    int64_t at;
    if ((count > 2 && !jit_as_index(args[2], &query.start)) ||
        (count > 3 && !jit_as_index(args[3], &query.stop)))
        return VALUE_EMPTY;
    return search(run, SELF, args[1], query, &at) && at >= 0 ? small_integer_value(at)
                                                             : VALUE_EMPTY;
}

JIT_NATIVE(array_count, 2, 2) {
    int64_t found;
    return search(run, SELF, args[1], all_over(ark_search_count), &found)
               ? small_integer_value(found)
               : VALUE_EMPTY;
}

JIT_NATIVE(array_remove, 2, 2) {
    int64_t at;
    return jit_none_if(search(run, SELF, args[1], all_over(ark_search_remove), &at) && at >= 0);
}

/* ---- The other methods ---- */

JIT_NATIVE(napi_py_SendableArray, 0, 1) {
    if (count == 0) return cell_value(array_new(run->env, 0, false));
    return cell_value(jit_is_array(args[0]) ? copy_of(run, SELF) : array_of(run, args[0]));
}

JIT_NATIVE(array_append, 2, 2) {
    value item = jit_shareable(run, args[1]);
    return jit_none_if(item != VALUE_EMPTY && array_item_append(run->env, SELF, item));
}

JIT_NATIVE(array_pop, 1, 2) {
    int64_t index;
    if (count == 1) return jit_present(array_item_pop(run->env, SELF));
    return jit_as_index(args[1], &index) ? jit_present(array_item_take(run->env, SELF, index))
                                         : VALUE_EMPTY;
}

JIT_NATIVE(array_insert, 3, 3) {
    int64_t index;
    value item = jit_shareable(run, args[2]);
    return jit_none_if(item != VALUE_EMPTY && jit_as_index(args[1], &index) &&
                       list_insert(run->env, SELF, index, &item, 1));
}

JIT_NATIVE(array_extend, 2, 2) { return jit_none_if(replace(run, SELF, the_end, args[1])); }
JIT_NATIVE(array_clear, 1, 1) {
    return jit_none_if(list_replace(run->env, jit_bulk_pace(run), SELF, everything, NULL));
}
JIT_NATIVE(array_copy, 1, 1) { return cell_value(copy_of(run, SELF)); }

/* The core's own loops in these two may be safepoints, however short the array is. */
JIT_NATIVE(array_reverse, 1, 1) {
    return jit_none_if(run->may_poll && list_reverse(run->env, SELF));
}

static value sort(jit_run *run, array *a, value reverse) {
    bool sorted = false;
    return jit_none_if(run->may_poll && value_is_boolean(reverse) &&
                       list_sort_plain(run->env, a, reverse == VALUE_TRUE, &sorted) && sorted);
}

JIT_NATIVE(array_sort, 1, 1) { return sort(run, SELF, VALUE_FALSE); }
JIT_NATIVE(array_sort__reverse, 2, 2) { return sort(run, SELF, args[1]); }

JIT_NATIVE(array_tolist, 1, 1) {
    const array *snapshot = copy_of(run, SELF);
    return snapshot != NULL ? cell_value(jit_list_of(run, cell_value(snapshot))) : VALUE_EMPTY;
}
