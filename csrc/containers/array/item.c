#include "containers/array/item.h"

#include "containers/array/list.h"

update_outcome array_item_update_slowly(napi_env env, array *a, int64_t index, value expected,
                                        value v) {
    slots_access access;
    if (store_admit(env, a, NULL, v, NUMBERS_LOOSE) == VALUE_EMPTY ||
        !slots_enter_slowly(env, &a->base, &access))
        return UPDATE_FAILED;
    update_outcome outcome = array_item_write(env, a, access, index, expected, v);
    if (outcome == UPDATE_FAILED) throw_bad_index(env);
    return outcome;
}

INLINE bool receive_item(napi_env env, value item, void *result) {
    (void)env;
    *(value *)result = item;
    return true;
}

value array_item_take(napi_env env, array *a, int64_t index) {
    value item = VALUE_EMPTY;
    return list_take(env, a, index, receive_item, &item) ? item : VALUE_EMPTY;
}
