/* Plain values into fields. Knowing the sort of the value leaves little of the store to run. */
#include "ark/binding_stores.h"

#include "binding/datum.h"
#include "object/field.h"

INLINE bool store_plainly(ark_root root, ark_field field, value v) {
    value holder = root_value(root);
    if (UNLIKELY(!value_is_object(holder))) return false;
    const object *o = value_cell(holder);
    const shape *s = object_shape(o);
    const property *p = field_guess(field, s);
    if (UNLIKELY(p == NULL || !store_passes(o, p, v))) return false;
    slot_publish(field_guessed_slot(field, o, s, p), v);
    return true;
}

/* It calls nothing, and so saves no registers. */
INLINE bool poke(napi_env env, ark_root root, ark_field field, value v) {
    mutator *m = env_mutator(env);
    bool stored = mutator_start(m, MUTATOR_FRESH) && store_plainly(root, field, v);
    mutator_leave(m);
    return stored;
}

bool ark_root_poke_double(napi_env env, ark_root root, ark_field field, double number) {
    value v = double_value(number);
    if (!value_is_double(v)) __builtin_unreachable();
    return poke(env, root, field, v);
}

bool ark_root_poke_int32(napi_env env, ark_root root, ark_field field, int32_t number) {
    return poke(env, root, field, small_integer_value(number));
}

bool ark_root_poke_boolean(napi_env env, ark_root root, ark_field field, bool truth) {
    return poke(env, root, field, boolean_value(truth));
}

bool ark_root_poke_null(napi_env env, ark_root root, ark_field field) {
    return poke(env, root, field, VALUE_NULL);
}

napi_status ark_root_set_ascii(napi_env env, ark_root root, ark_field field, const char *text,
                               size_t length) {
    API_ENTER_INSPECTING(env);
    API_ROOT_OBJECT(o, root);
    value v = cell_value(string_new(env, text, length, STRING_ASCII));
    API_TRY(v && field_set(env, o, field, v, NUMBERS_EXACT));
    return api_ok(env);
}
