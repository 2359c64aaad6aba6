#include "containers/array/array.h"

enum { LONGEST_EAGER_STORE = 1 << 24 };

static bool check_length(napi_env env, size_t length) {
    return length <= MAX_ARRAY_LENGTH ||
           throw_error(env, ERROR_RANGE, ark_cause_out_of_range, "Invalid array length");
}

array *array_adopt(napi_env env, vector *items, size_t length) {
    array *a = items != NULL ? builtin_new(env, cell_has(items, CELL_LOCAL) ? &local_array_class
                                                                            : &sendable_array_class)
                             : NULL;
    if (a == NULL) return NULL;
    slot_init(&a->store, cell_value(items));
    STORE_RELAXED(&a->length, (uint32_t)length);
    return a;
}

array *array_new(napi_env env, size_t length, bool is_local) {
    if (length == 0) return builtin_new(env, is_local ? &local_array_class : &sendable_array_class);
    return check_length(env, length) ? array_adopt(env, vector_new(env, length, is_local), length)
                                     : NULL;
}

array *array_new_sparse(napi_env env, size_t length) {
    array *a = array_new(env, length <= LONGEST_EAGER_STORE ? length : 0, true);
    if (a != NULL) STORE_RELAXED(&a->length, (uint32_t)length);
    return a;
}

INLINE size_t capacity_of(const array *a) { return vector_length(array_vector(a)); }
INLINE bool is_sparse(const array *a) { return capacity_of(a) < array_length(a); }

static bool store_at_least(napi_env env, array *sparse, size_t length) {
    vector *larger =
        vector_resized(env, array_vector(sparse), SMALLER(length, array_length(sparse)), true);
    if (larger != NULL) env_store(env, sparse, &sparse->store, cell_value(larger));
    return larger != NULL;
}

bool array_make_dense(napi_env env, array *a) {
    return LIKELY(!object_is_local(a) || !is_sparse(a)) || store_at_least(env, a, array_length(a));
}

/* The elements that a change keeps, before and after the gap that it leaves. */
typedef struct {
    size_t head, gap, tail;
    bulk_pace pace;
} plan;

static NOINLINE bool relocate(napi_env env, array *a, plan p, size_t front, size_t back) {
    size_t length = p.head + p.gap + p.tail;
    front = SMALLER(front, MAX_ARRAY_LENGTH - length);
    vector *fresh =
        vector_new(env, SMALLER(front + length + back, MAX_ARRAY_LENGTH), object_is_local(a));
    uint32_t top = env->top;
    if (fresh == NULL || (p.pace == IN_STEPS && !env_keep(env, cell_value(fresh)))) return false;
    const slot *old = array_items(a);
    slots_move(env, p.pace, fresh, fresh->items + front, old, p.head);
    slots_move(env, p.pace, fresh, fresh->items + front + length - p.tail,
               old + array_length(a) - p.tail, p.tail);
    env->top = top;
    env_store(env, a, &a->store, cell_value(fresh));
    STORE_RELEASE(&a->start, (uint32_t)front);
    STORE_RELEASE(&a->length, (uint32_t)length);
    return true;
}

/* Giving memory back is optional, so it never makes a removal fail. */
static bool try_to_shrink(napi_env env, array *a, plan p) {
    size_t slack = (p.head + p.gap + p.tail) / 4;
    if (relocate(env, a, p, slack, slack)) return true;
    env_forget_refusal(env);
    return false;
}

INLINE void slide(napi_env env, array *a, plan p) {
    size_t old_length = array_length(a), length = p.head + p.gap + p.tail;
    size_t freed = old_length > length ? old_length - length : 0;
    slot *items = array_items(a);
    if (p.head < p.tail) {
        if (p.head != 0) array_move_as(env, p.pace, a, items + old_length - length, items, p.head);
        array_fill(env, p.pace, a, items, freed, VALUE_EMPTY);
        STORE_RELEASE(&a->start, (uint32_t)(LOAD_RELAXED(&a->start) + old_length - length));
    } else {
        if (p.tail != 0)
            array_move_as(env, p.pace, a, items + length - p.tail, items + old_length - p.tail,
                          p.tail);
        array_fill(env, p.pace, a, items + length, freed, VALUE_EMPTY);
    }
    STORE_RELEASE(&a->length, (uint32_t)length);
}

bool array_reshape_as(napi_env env, bulk_pace pace, array *a, size_t at, size_t removed,
                      size_t added) {
    if (added == removed) return array_make_dense(env, a);
    if (UNLIKELY(cell_has(a, OBJECT_SEALED)))
        return throw_type_error(env, ark_cause_fixed_layout,
                                "Cannot change the length of a sealed array");
    size_t old_length = array_length(a), length = old_length - removed + added;
    ASSERT(at + removed <= old_length, "a change of shape lies inside its array");
    if (!check_length(env, LARGER(added, length)) || !array_make_dense(env, a)) return false;
    plan p = {at, added, old_length - at - removed, pace};
    size_t capacity = capacity_of(a), front = LOAD_RELAXED(&a->start),
           back = capacity - front - old_length;
    if (added < removed) {
        if (array_store_is_wasteful(length, capacity) && try_to_shrink(env, a, p)) return true;
    } else if (UNLIKELY(added - removed > (p.head < p.tail ? front : back))) {
        /* The other end keeps some room, or growing at both ends in turn would be quadratic. */
        size_t slack = LARGER(old_length + old_length / 2 + 3, length) - length, kept = length / 8;
        return p.head < p.tail ? relocate(env, a, p, slack, SMALLER(back, kept))
                               : relocate(env, a, p, SMALLER(front, kept), slack);
    }
    slide(env, a, p);
    return true;
}

bool array_resize_as(napi_env env, bulk_pace pace, array *a, size_t length) {
    size_t old_length = array_length(a), kept = SMALLER(length, old_length);
    return array_reshape_as(env, pace, a, kept, old_length - kept, length - kept);
}

void array_truncate(napi_env env, array *a, size_t length) {
    slide(env, a, (plan){length, 0, 0, IN_ONE_GO});
}

bool array_get_length(napi_env env, const array *a, size_t *length) {
    for (;;) {
        uint64_t stamp = access_stamp(&a->base);
        *length = array_length(a);
        if (LIKELY(access_unchanged(&a->base, stamp))) return true;
        if (!access_await_writer(env, &a->base, ACCESS_BRIEF)) return false;
    }
}

/* The value is checked first, so that a refused one leaves the array as long as it was. */
static bool grow_and_set(napi_env env, array *a, size_t index, value v) {
    if (cell_has(a, OBJECT_SEALED))
        return throw_type_error(env, ark_cause_fixed_layout,
                                "Cannot add an element to a sealed array");
    if (store_admit(env, a, NULL, v, NUMBERS_LOOSE) == VALUE_EMPTY) return false;
    if (index < array_length(a) ? !store_at_least(env, a, index + index / 2 + 4)
                                : !array_resize(env, a, index + 1))
        return false;
    array_write(env, a, array_slot(a, index), v);
    return true;
}

NOINLINE bool array_set_slowly(napi_env env, array *a, int64_t index, value v, element_write how) {
    QUICK_WRITE_SCOPE(env, a, ACCESS_SHORT);
    slot *place = array_slot(a, from_either_end(index, array_length(a)));
    if (LIKELY(place != NULL)) return array_store(env, a, place, v);
    if (index >= 0 && how == ELEMENT_MAY_APPEND) return grow_and_set(env, a, (size_t)index, v);
    return throw_bad_index(env);
}

bool array_remove(napi_env env, array *a, size_t index) {
    size_t length = array_length(a) - 1, capacity = capacity_of(a);
    if ((index != 0 && index != length) || object_is_local(a) ||
        array_store_is_wasteful(length, capacity))
        return array_reshape(env, a, index, 1, 0);
    array_write(env, a, array_items(a) + index, VALUE_EMPTY);
    if (index != length) STORE_RELEASE(&a->start, LOAD_RELAXED(&a->start) + 1);
    STORE_RELEASE(&a->length, (uint32_t)length);
    return true;
}

bool array_push_as(napi_env env, array *a, value v, access_manner manner) {
    QUICK_WRITE_SCOPE(env, a, manner);
    size_t length = array_length(a);
    if (UNLIKELY(LOAD_RELAXED(&a->start) + length >= capacity_of(a) || cell_has(a, OBJECT_SEALED)))
        return grow_and_set(env, a, length, v);
    if (!array_store(env, a, array_items(a) + length, v)) return false;
    STORE_RELEASE(&a->length, (uint32_t)length + 1);
    return true;
}

static size_t count_elements(const object *o) { return array_length((const array *)o); }

static value get_element(napi_env env, object *o, uint32_t index) {
    value element = array_get(env, (array *)o, index);
    return element != VALUE_REMOVED ? element : VALUE_UNDEFINED;
}

static bool set_element(napi_env env, object *o, uint32_t index, value v, element_write how) {
    return array_set(env, (array *)o, index, v, object_is_local(o) ? ELEMENT_MAY_APPEND : how);
}

static bool has_element(const object *o, uint32_t index) {
    return !array_has_hole_at((const array *)o, index);
}

/* A SendableArray has no holes: as upstream, it reports success and keeps the element. */
static bool delete_element(napi_env env, object *o, uint32_t index) {
    if (!object_is_local(o)) return true;
    if (cell_has(o, OBJECT_SEALED))
        return throw_type_error(env, ark_cause_fixed_layout,
                                "Cannot delete an element of a sealed array");
    slot *place = array_slot((array *)o, index);
    if (place != NULL) array_write(env, (array *)o, place, VALUE_EMPTY);
    return true;
}

AT_LOAD void register_arrays(void) {
    static object_descriptor descriptor = {
        .cell.name = "array",
        .element_count = count_elements,
        .get_element = get_element,
        .set_element = set_element,
        .has_element = has_element,
        .delete_element = delete_element,
    };
    object_register_kind(ark_kind_array, &descriptor);
}
