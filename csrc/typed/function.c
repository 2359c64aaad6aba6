#include "typed/function.h"

#include "object/property.h"
#include "object/unicode.h"
#include "typed/any.h"

/* The frame keeps the arguments alive, so `slots` can stand in for their roots. */
static bool lend_arguments(napi_env env, const call *c, const ark_typed_function *typed,
                           slot *slots, ark_any *arguments) {
    size_t first = typed->is_method;
    if (c->argc > typed->count - first)
        return throw_type_error(env, ark_cause_bad_argument, "%s() takes at most %zu arguments",
                                typed->name, typed->count - first);
    for (size_t i = 0; i < typed->count; i++) {
        const ark_parameter *parameter = &typed->parameters[i];
        value v = i < first ? c->receiver : call_arg(c, i - first);
        if (v == VALUE_UNDEFINED && parameter->default_value.type != ark_any_absent) {
            arguments[i] = parameter->default_value;
        } else if (i >= first + c->argc) {
            return throw_type_error(env, ark_cause_bad_argument, "%s() is missing argument %zu",
                                    typed->name, i + 1 - first);
        } else if (!value_is_sendable(v)) {
            return throw_type_error(env, ark_cause_not_sendable, "%s() takes only sendable values",
                                    typed->name);
        } else if (!any_set_rootless(v, &arguments[i])) {
            slot_init(&slots[i], v);
            arguments[i] = (ark_any){.type = ark_any_root, .content.root = (ark_root)&slots[i]};
        }
    }
    return true;
}

static napi_status read_call(napi_env env, const call *c, slot *slots, ark_any *arguments) {
    API_ENTER_GUARDED(env);
    API_TRY(lend_arguments(env, c, c->callee->data, slots, arguments));
    return api_ok(env);
}

static napi_value call_by_handles(napi_env env, napi_callback_info info) {
    const ark_typed_function *typed = info->callee->data;
    slot slots[ARK_MAX_PARAMETERS];
    ark_any arguments[ARK_MAX_PARAMETERS];
    ark_typed_result returned;
    napi_value result = NULL;
    if (read_call(env, info, slots, arguments) == napi_ok &&
        typed->callback(env, typed->data, arguments, &returned)) {
        ark_any_to_value(env, &returned.value, &result);
        if (returned.value.type == ark_any_root) root_drop(returned.value.content.root);
    }
    if (result == NULL) /* it keeps an exception that is pending */
        ark_throw_error(env, ark_cause_out_of_memory, "Error", "Out of memory", 0, NULL);
    return result;
}

static bool is_complete(const ark_typed_function *typed) {
    if (!typed->name || !typed->result_type || !typed->callback) return false;
    for (size_t i = 0; i < typed->count; i++)
        if (typed->parameters == NULL || typed->parameters[i].type == NULL) return false;
    return true;
}

napi_status ark_create_typed_function(napi_env env, const ark_typed_function *typed,
                                      napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(typed && result);
    API_REQUIRE(typed->count <= ARK_MAX_PARAMETERS && typed->count >= typed->is_method,
                napi_invalid_arg);
    API_NOT_NULL(is_complete(typed));
    function_body body = {.callback = call_by_handles, .data = (void *)typed};
    function *f = function_new(env, cell_value(string_from_c(env, typed->name)), body, false);
    API_TRY(f && locals_reserve(env, 1) &&
            function_own_data(env, f, (native_data){body.data, typed->finalize, typed->data, 0}));
    API_RETURN_HANDLE(result, cell_value(f));
}

napi_status ark_get_typed_function(napi_env env, napi_value handle,
                                   const ark_typed_function **result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_VALUE(v, handle);
    const function *f = value_is_function(v) ? value_cell(v) : NULL;
    API_RETURN(result, f != NULL && f->callback == call_by_handles ? f->data : NULL);
}

static bool add_detail(napi_env env, value error, const char *name, value v) {
    return v == VALUE_REMOVED ||
           (v && object_define_named(env, value_cell(error), name, v, napi_default_method));
}

napi_status ark_throw_error(napi_env env, ark_cause cause, const char *name, const char *message,
                            size_t count, const ark_error_detail *details) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(name && message && (details || count == 0));
    API_REQUIRE(cause <= ark_cause_overflow, napi_invalid_arg);
    value its_name = cell_value(string_from_c(env, name));
    API_TRY(its_name);
    error_type type = error_type_named(its_name);
    value error = error_new(env, type == ERROR_TYPES ? ERROR_PLAIN : type, cause, VALUE_EMPTY,
                            cell_value(string_from_c(env, message)));
    API_TRY(error && (type != ERROR_TYPES || add_detail(env, error, "name", its_name)));
    for (size_t i = 0; i < count; i++) {
        API_NOT_NULL(details[i].name);
        API_TRY(add_detail(env, error, details[i].name, any_value(env, &details[i].value)));
    }
    throw_value(env, error);
    return api_ok(env);
}

static _Atomic(wait_wrapper) wrapper_of_waits;

void set_wait_wrapper(wait_wrapper wrapper) { STORE_RELEASE(&wrapper_of_waits, wrapper); }

napi_status ark_wait_without_gil(napi_env env, ark_root awaitable, ark_awaited awaited,
                                 ark_wait_callback wait, void *data, int64_t timeout_ns) {
    API_CHECK_ENV(env);
    API_NOT_NULL(awaitable && wait);
    API_REQUIRE(awaited <= ark_awaited_room, napi_invalid_arg);
    wait_wrapper wrapper = LOAD_ACQUIRE(&wrapper_of_waits);
    return wrapper != NULL ? wrapper(env, awaitable, awaited, wait, data, timeout_ns)
                           : wait(env, data, timeout_ns);
}
