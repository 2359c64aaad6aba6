/* Numbers and text into fields. Knowing the sort of the value leaves little of the store to run. */
#include "ark/binding_stores.h"

#include "api/datum.h"
#include "object/field.h"

static COLD napi_status set_slowly(napi_env env, ark_root root, ark_field field, value number) {
    ark_datum datum;
    datum_set_immediate(number, &datum);
    mutator_leave(env_mutator(env));
    return ark_root_set_field(env, root, field, &datum);
}

INLINE napi_status set_number(napi_env env, ark_root root, ark_field field, value number,
                              bool is_double) {
    if (UNLIKELY(!mutator_enter(env_mutator(env)))) return napi_invalid_arg;
    object *o = value_cell(root_value(root));
    if (UNLIKELY(env->exception != VALUE_EMPTY || !value_is_object(cell_value(o))))
        return set_slowly(env, root, field, number);
    const shape *s = object_shape(o);
    const property *p = field_guess(field, s);
    if (UNLIKELY(p == NULL)) return set_slowly(env, root, field, number);
    if (value_is_cell(number) || value_is_double(number) != is_double ||
        number < FIRST_INTEGER_WORD)
        __builtin_unreachable();
    bool stored = store(env, o, p, field_guessed_slot(field, o, s, p), number, NUMBERS_EXACT);
    napi_status status = LIKELY(stored) ? api_ok(env) : api_failure(env);
    mutator_leave(env_mutator(env));
    return status;
}

napi_status ark_root_set_double(napi_env env, ark_root root, ark_field field, double number) {
    return set_number(env, root, field, double_value(number), true);
}

napi_status ark_root_set_int32(napi_env env, ark_root root, ark_field field, int32_t number) {
    return set_number(env, root, field, small_integer_value(number), false);
}

napi_status ark_root_set_ascii(napi_env env, ark_root root, ark_field field, const char *text,
                               size_t length) {
    API_ENTER_GUARDED(env);
    API_ROOT_OBJECT(o, root);
    value v = cell_value(string_new(env, text, length, STRING_ASCII));
    API_TRY(v && field_set(env, o, field, v, NUMBERS_EXACT));
    return api_ok(env);
}
