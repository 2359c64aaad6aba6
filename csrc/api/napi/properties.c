/* Access to one property, by handle, by C string, by index or by field. */
#include "api/api.h"
#include "ark/facade.h"
#include "containers/array/array.h"
#include "object/convert.h"
#include "object/field.h"

typedef enum { AS_NODE, AS_OPENHARMONY } dialect;

/* Declares `name`, or returns a status. Node.js boxes a primitive that has properties. */
#define API_READABLE(name, handle, as)                                                             \
    value name##_value = handle_value(env, handle);                                                \
    if (UNLIKELY(!value_is_object(name##_value))) {                                                \
        if ((as) != AS_NODE || name##_value == VALUE_EMPTY || name##_value == VALUE_UNDEFINED ||   \
            name##_value == VALUE_NULL)                                                            \
            return api_bad_handle(env, handle, napi_object_expected);                              \
        API_TRY(name##_value = cell_value(value_to_object(env, name##_value)));                    \
        API_TRY(env_keep(env, name##_value));                                                      \
    }                                                                                              \
    object *name = value_cell(name##_value)

INLINE napi_status get_property(napi_env env, napi_value target, napi_value key, napi_value *result,
                                dialect as) {
    API_ENTER_INSPECTING(env);
    API_NOT_NULL(key && result);
    API_READABLE(o, target, as);
    API_VALUE(name, key);
    API_RETURN_HANDLE(result, object_get(env, o, name));
}

INLINE napi_status get_named_property(napi_env env, napi_value target, const char *utf8name,
                                      napi_value *result, dialect as) {
    API_ENTER_INSPECTING(env);
    API_NOT_NULL(utf8name && result);
    API_READABLE(o, target, as);
    API_RETURN_HANDLE(result, object_get_named(env, o, utf8name));
}

napi_status napi_get_property(napi_env env, napi_value target, napi_value key, napi_value *result) {
    return get_property(env, target, key, result, AS_NODE);
}
napi_status ark_ohos_get_property(napi_env env, napi_value target, napi_value key,
                                  napi_value *result) {
    return get_property(env, target, key, result, AS_OPENHARMONY);
}
napi_status napi_get_named_property(napi_env env, napi_value target, const char *utf8name,
                                    napi_value *result) {
    return get_named_property(env, target, utf8name, result, AS_NODE);
}
napi_status ark_ohos_get_named_property(napi_env env, napi_value target, const char *utf8name,
                                        napi_value *result) {
    return get_named_property(env, target, utf8name, result, AS_OPENHARMONY);
}

/* Arrays are the usual case, and skip the call through their descriptor. */
INLINE value get_any_element(napi_env env, object *o, uint32_t index) {
    if (UNLIKELY(cell_kind(o) != ark_kind_array)) return object_get_element(env, o, index);
    value element = array_get(env, (array *)o, index);
    return element != VALUE_REMOVED ? element : VALUE_UNDEFINED;
}

INLINE bool set_any_element(napi_env env, object *o, uint32_t index, value v, element_write how) {
    return LIKELY(cell_kind(o) == ark_kind_array)
               ? array_set(env, (array *)o, index, v, object_is_local(o) ? ELEMENT_MAY_APPEND : how)
               : object_set_element(env, o, index, v, how);
}

napi_status napi_get_element(napi_env env, napi_value target, uint32_t index, napi_value *result) {
    API_ENTER_INSPECTING(env);
    API_NOT_NULL(result);
    API_OBJECT(o, target);
    API_RETURN_HANDLE(result, get_any_element(env, o, index));
}

/* Node.js writes in sloppy mode: a local object that refuses a write ignores it. */
static COLD bool is_forgiven(napi_env env, dialect as, const object *o) {
    ark_cause cause = error_cause(env->exception);
    bool refused = cause == ark_cause_read_only || cause == ark_cause_frozen ||
                   cause == ark_cause_fixed_layout;
    /* After a setter has run, the exception is the setter's own. */
    if (as != AS_NODE || !refused || !object_is_local(o) ||
        LOAD_RELAXED(&env_mutator(env)->state) == MUTATOR_COMMITTED)
        return false;
    env->exception = VALUE_EMPTY;
    return true;
}

INLINE napi_status set_property(napi_env env, napi_value target, napi_value key, napi_value content,
                                dialect as) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(key && content);
    API_OBJECT(o, target);
    API_VALUE(name, key);
    API_VALUE(v, content);
    API_TRY(object_set(env, o, name, v) || is_forgiven(env, as, o));
    return api_ok(env);
}

INLINE napi_status set_named_property(napi_env env, napi_value target, const char *utf8name,
                                      napi_value content, dialect as) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(utf8name && content);
    API_OBJECT(o, target);
    API_VALUE(v, content);
    value key = key_from_c_string(env, utf8name);
    API_TRY(key && (object_set(env, o, key, v) || is_forgiven(env, as, o)));
    return api_ok(env);
}

INLINE napi_status set_element(napi_env env, napi_value target, uint32_t index, napi_value content,
                               dialect as) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(content);
    API_OBJECT(o, target);
    API_VALUE(v, content);
    API_TRY(set_any_element(env, o, index, v, ELEMENT_MAY_APPEND) || is_forgiven(env, as, o));
    return api_ok(env);
}

napi_status napi_set_property(napi_env env, napi_value target, napi_value key, napi_value content) {
    return set_property(env, target, key, content, AS_NODE);
}
napi_status ark_ohos_set_property(napi_env env, napi_value target, napi_value key,
                                  napi_value content) {
    return set_property(env, target, key, content, AS_OPENHARMONY);
}
napi_status napi_set_named_property(napi_env env, napi_value target, const char *utf8name,
                                    napi_value content) {
    return set_named_property(env, target, utf8name, content, AS_NODE);
}
napi_status ark_ohos_set_named_property(napi_env env, napi_value target, const char *utf8name,
                                        napi_value content) {
    return set_named_property(env, target, utf8name, content, AS_OPENHARMONY);
}
napi_status napi_set_element(napi_env env, napi_value target, uint32_t index, napi_value content) {
    return set_element(env, target, index, content, AS_NODE);
}
napi_status ark_ohos_set_element(napi_env env, napi_value target, uint32_t index,
                                 napi_value content) {
    return set_element(env, target, index, content, AS_OPENHARMONY);
}

napi_status ark_overwrite_element(napi_env env, napi_value target, uint32_t index,
                                  napi_value content) {
    API_ENTER_GUARDED(env);
    API_OBJECT(o, target);
    API_VALUE(v, content);
    API_TRY(set_any_element(env, o, index, v, ELEMENT_MUST_EXIST));
    return api_ok(env);
}

static napi_value index_handle(uint32_t index) {
    return (napi_value)(uintptr_t)small_integer_value(index);
}

napi_status napi_has_property(napi_env env, napi_value target, napi_value key, bool *result) {
    API_ENTER_INSPECTING(env);
    API_NOT_NULL(key && result);
    API_OBJECT(o, target);
    API_VALUE(name, key);
    value its_key = key_from_value(env, name);
    API_TRY(its_key);
    API_RETURN(result, object_has(env, o, its_key));
}

napi_status napi_has_own_property(napi_env env, napi_value target, napi_value key, bool *result) {
    API_ENTER_INSPECTING(env);
    API_NOT_NULL(key && result);
    API_OBJECT(o, target);
    API_VALUE(name, key);
    API_REQUIRE(value_is(name, ark_kind_string) || value_is(name, ark_kind_symbol),
                napi_name_expected);
    value its_key = key_from_value(env, name);
    API_TRY(its_key);
    API_RETURN(result, object_has_own(env, o, its_key));
}

napi_status napi_has_named_property(napi_env env, napi_value target, const char *utf8name,
                                    bool *result) {
    API_ENTER_INSPECTING(env);
    API_NOT_NULL(utf8name && result);
    API_OBJECT(o, target);
    value key = key_from_c_string(env, utf8name);
    API_TRY(key);
    API_RETURN(result, object_has(env, o, key));
}

napi_status napi_has_element(napi_env env, napi_value target, uint32_t index, bool *result) {
    return napi_has_property(env, target, index_handle(index), result);
}

napi_status napi_delete_property(napi_env env, napi_value target, napi_value key, bool *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(key);
    API_OBJECT(o, target);
    API_VALUE(name, key);
    value its_key = key_from_value(env, name), gone;
    API_TRY(its_key && (gone = object_delete(env, o, its_key)));
    if (result != NULL) *result = gone == VALUE_TRUE;
    return api_ok(env);
}

napi_status napi_delete_element(napi_env env, napi_value target, uint32_t index, bool *result) {
    return napi_delete_property(env, target, index_handle(index), result);
}
