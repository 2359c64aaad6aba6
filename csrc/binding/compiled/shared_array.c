/* SendableArray. */
#include "binding/compiled/native.h"
#include "binding/compiled/shared_kinds.h"
#include "containers/array/list.h"

/* Moving a slot is about as much work as an eighth of an item. */
INLINE bool may_move(jit_run *run, size_t slots) { return jit_may_work(run, slots / 8); }

static bool read_slice(const value bounds[3], ark_slice *slice) {
    *slice = (ark_slice){0, INT64_MAX, 1};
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
        !may_move(run, likely.count))
        return VALUE_EMPTY;
    return cell_value(list_slice(run->env, a, slice));
}

value jit_array_setslice(jit_run *run, array *a, const value bounds[3], value items) {
    ark_slice slice;
    return jit_none_if(jit_is_array(items) && read_slice(bounds, &slice) &&
                       may_move(run, array_length(a) + array_length(value_cell(items))) &&
                       list_replace(run->env, a, slice, value_cell(items)));
}

static bool note_item(napi_env env, value item, void *place) {
    (void)env;
    *(value *)place = item;
    return true;
}

value jit_array_take(jit_run *run, array *a, int64_t index) {
    value item = VALUE_EMPTY;
    return list_take(run->env, a, index, note_item, &item) ? item : VALUE_EMPTY;
}

value jit_array_contains(jit_run *run, array *a, value item) {
    (void)run, (void)a, (void)item;
    return VALUE_EMPTY;
}
