#include "containers/array.h"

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

/* Moves the first `kept` elements to the start of a new store. */
static NOINLINE bool move_to_new_store(napi_env env, array *a, size_t kept, size_t capacity) {
    vector *fresh = vector_new(env, SMALLER(capacity, MAX_ARRAY_LENGTH), object_is_local(a));
    if (fresh == NULL) return false;
    const slot *old = array_slot(a, 0);
    for (size_t i = 0; i < kept; i++) slot_init(&fresh->items[i], slot_load(&old[i]));
    slot_publish(&a->store, cell_value(fresh));
    STORE_RELEASE(&a->start, 0);
    return true;
}

bool array_resize(napi_env env, array *a, size_t length) {
    size_t old_length = array_length(a),
           room = vector_length(value_cell(slot_load(&a->store))) - LOAD_RELAXED(&a->start);
    if (UNLIKELY(length > room)) {
        if (!check_length(env, length) ||
            !move_to_new_store(env, a, old_length, LARGER(length, old_length + old_length / 2 + 3)))
            return false;
    }
    for (size_t i = length; i < old_length; i++) slot_publish(array_slot(a, i), VALUE_EMPTY);
    STORE_RELEASE(&a->length, (uint32_t)length);
    return true;
}

bool array_get_length(napi_env env, const array *a, size_t *length) {
    if (access_stamp(&a->base) % 2 == 1) return access_conflict(env);
    *length = array_length(a);
    return true;
}

/* The value is checked first, so that a refused one leaves the array as long as it was. */
static bool grow_and_set(napi_env env, array *a, size_t index, value v) {
    if (cell_has(a, OBJECT_SEALED))
        return throw_type_error(env, ark_cause_fixed_layout,
                                "Cannot add an element to a sealed array");
    if (store_admit(env, a, NULL, v, NUMBERS_LOOSE) == VALUE_EMPTY ||
        !array_resize(env, a, index + 1))
        return false;
    slot_publish(array_slot(a, index), v);
    return true;
}

bool array_set(napi_env env, array *a, int64_t index, value v, element_write how) {
    WRITE_SCOPE(env, a);
    slot *place = array_slot(a, (size_t)index + (index < 0 ? array_length(a) : 0));
    if (LIKELY(place != NULL)) return store(env, a, NULL, place, v, NUMBERS_LOOSE);
    if (index >= 0 && how == ELEMENT_MAY_APPEND) return grow_and_set(env, a, (size_t)index, v);
    return throw_business_error(env, BUSINESS_OUT_OF_RANGE, ark_cause_out_of_range,
                                "The value of index is out of range.");
}

bool array_push(napi_env env, array *a, value v) {
    WRITE_SCOPE(env, a);
    return grow_and_set(env, a, array_length(a), v);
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
    const slot *place = array_slot((const array *)o, index);
    return place != NULL && (!object_is_local(o) || slot_load(place) != VALUE_EMPTY);
}

/* A SendableArray has no holes: as upstream, it reports success and keeps the element. */
static bool delete_element(napi_env env, object *o, uint32_t index) {
    if (!object_is_local(o)) return true;
    if (cell_has(o, OBJECT_SEALED))
        return throw_type_error(env, ark_cause_fixed_layout,
                                "Cannot delete an element of a sealed array");
    slot_publish(array_slot((array *)o, index), VALUE_EMPTY);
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
