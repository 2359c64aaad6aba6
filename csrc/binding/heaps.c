#include "binding/heaps.h"

#include "containers/array/array.h"

static bool is_as_read(const array *a, const ark_heap_change *change) {
    if (array_length(a) != change->length) return false;
    for (size_t i = 0; i < change->read_count; i++)
        if (array_at(a, change->reads[i].index) != change->reads[i].seen.word) return false;
    return true;
}

static update_outcome apply(napi_env env, array *a, const ark_heap_change *change, value item) {
    QUICK_WRITE_SCOPE(env, a, ACCESS_BRIEF);
    if (!is_as_read(a, change)) return UPDATE_STALE;
    if (change->growth < 0) item = array_at(a, change->length - 1);
    if (!store_admit(env, a, NULL, item, NUMBERS_EXACT) ||
        (change->growth > 0 && !array_reshape(env, a, change->length, 0, 1)))
        return UPDATE_FAILED;
    for (size_t i = 0; i < change->path_length; i++)
        array_write(env, a, array_items(a) + change->path[i],
                    i + 1 < change->path_length ? array_at(a, change->path[i + 1]) : item);
    if (change->growth < 0) (void)array_remove(env, a, change->length - 1);
    return UPDATE_DONE;
}

napi_status ark_root_heap_change(napi_env env, ark_root root, const ark_heap_change *change,
                                 const ark_datum *item, bool *changed) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(change && changed);
    API_ROOT_CELL(array, a, root, ark_kind_array, napi_array_expected);
    value v = item != NULL ? datum_value(env, item) : VALUE_NULL;
    API_TRY(v);
    update_outcome outcome = apply(env, a, change, v);
    API_TRY(outcome != UPDATE_FAILED);
    API_RETURN(changed, outcome == UPDATE_DONE);
}
