/* Calls and properties for language bindings, with no handles. */
#include "binding/operands.h"

#include "binding/datum.h"
#include "binding/loan.h"
#include "object/class.h"
#include "object/property.h"

INLINE value referenced(napi_env env, napi_ref ref) {
    const reference *entry = reference_find(&env->realm->references, (uintptr_t)ref);
    return LIKELY(entry != NULL) ? reference_value(entry) : VALUE_EMPTY;
}

napi_status ark_create_loan(napi_env env, napi_typedarray_type type, void *bytes, size_t length,
                            napi_finalize finalize, void *hint, napi_value *result) {
    API_ENTER_INSPECTING(env);
    API_NOT_NULL(finalize && result && (bytes || length == 0));
    API_REQUIRE((unsigned)type < TYPED_ARRAY_TYPES, napi_invalid_arg);
    API_TRY(locals_reserve(env, 1));
    API_RETURN_HANDLE(result, loan_new(env, type, (native_data){bytes, finalize, hint, 0}, length));
}

napi_status ark_prolong_loan(napi_env env, napi_value handle) {
    API_ENTER(env);
    API_VALUE(view, handle);
    loan_prolong(env, view);
    return api_ok(env);
}

INLINE napi_status read_operand(napi_env env, const ark_operand *operand, value *result) {
    if (operand->reference != NULL) {
        *result = referenced(env, operand->reference);
        return LIKELY(*result != VALUE_EMPTY) ? napi_ok : api_stale_reference(env);
    }
    *result = datum_value(env, &operand->datum);
    if (*result == VALUE_REMOVED) *result = VALUE_UNDEFINED;
    return LIKELY(*result != VALUE_EMPTY) ? napi_ok : api_failure(env);
}

napi_status ark_invoke(napi_env env, ark_invocation how, size_t count, ark_operand *operands,
                       ark_datum *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(operands && result);
    API_REQUIRE(count >= 2, napi_invalid_arg);
    /* As closing a scope would. */
    if (UNLIKELY(env->realm->due_natives != NULL) && env->call == NULL) natives_finalize_due(env);
    value callee, receiver;
    API_TRY_STATUS(read_operand(env, &operands[0], &callee));
    API_TRY_STATUS(read_operand(env, &operands[1], &receiver));
    API_REQUIRE(value_is_function(callee), napi_function_expected);
    function *f = value_cell(callee);
    const function *target = how == ark_invoke_super ? constructor_target(env, f, receiver) : f;
    API_REQUIRE(target != NULL, napi_invalid_arg);
    uint32_t top = env->top;
    bool lends = operands[1].is_lent, is_callback = f->callback != NULL;
    API_TRY(call_begin(env, f, receiver, count - 2));
    for (size_t i = 2; i < count; i++) {
        value argument;
        napi_status status = read_operand(env, &operands[i], &argument);
        if (UNLIKELY(status != napi_ok)) env->top = top;
        API_TRY_STATUS(status);
        locals_push(env, argument);
        lends |= operands[i].is_lent;
    }
    loan_start start = loan_begin(env);
    value returned = LIKELY(how == ark_invoke_function) ? call_finish(env, count - 2)
                     : how == ark_invoke_new            ? call_construct(env, count - 2)
                     : call_initialize(env, count - 2, cell_value(target)) ? VALUE_UNDEFINED
                                                                           : VALUE_EMPTY;
    API_TRY(datum_set(env, returned, result));
    /* A builtin can keep a value with no API call. */
    for (size_t i = 1; UNLIKELY(lends) && is_callback && i < count; i++)
        if (operands[i].is_lent)
            operands[i].taken_back = loan_take_back(
                env, start, handle_value(env, operands[i].datum.as.handle), returned);
    return api_ok(env);
}

napi_status ark_find_method(napi_env env, napi_ref target, const char *utf8name, uint64_t *result) {
    API_ENTER(env);
    API_NOT_NULL(utf8name && result);
    value v = referenced(env, target), key = key_from_c_string(env, utf8name);
    API_REQUIRE(value_is_object(v), napi_object_expected);
    API_TRY(key);
    object *holder;
    const property *p = key_is_index(key) ? NULL : object_lookup(env, value_cell(v), key, &holder);
    value found = p != NULL && cell_value(holder) != v
                      ? slot_load(property_slot(holder, object_shape(holder), p))
                      : VALUE_UNDEFINED;
    API_RETURN(result, value_is_function(found) ? found : 0);
}

/* A safepoint only if the datum is an object. */
INLINE value key_of(napi_env env, const ark_datum *datum) {
    if (datum->type == ark_datum_ascii)
        return key_from_bytes(env, datum->as.text.bytes, datum->as.text.length);
    value name = datum_value(env, datum);
    if (value_is_small_integer(name) && (uint64_t)value_integer(name) <= MAX_INDEX) return name;
    if (name == VALUE_EMPTY) return VALUE_EMPTY;
    return key_from_value(env, name != VALUE_REMOVED ? name : VALUE_UNDEFINED);
}

napi_status ark_reference_get(napi_env env, napi_ref target, const ark_datum *name,
                              ark_datum *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(name && result);
    value key = key_of(env, name);
    API_TRY(key);
    value v = referenced(env, target);
    API_REQUIRE(value_is_object(v), napi_object_expected);
    API_RETURN_DATUM(result, key_is_index(key) ? object_get_element(env, value_cell(v),
                                                                    (uint32_t)value_integer(key))
                                               : object_get(env, value_cell(v), key));
}

napi_status ark_define_entry(napi_env env, napi_value target, const ark_datum *name,
                             const ark_datum *datum) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(name && datum);
    API_OBJECT(o, target);
    API_REQUIRE(object_is_local(o), napi_invalid_arg);
    value key = key_of(env, name);
    API_TRY(key);
    API_DATUM(content, datum);
    API_TRY(object_define(env, o, key, content, napi_default_jsproperty));
    return api_ok(env);
}
