#include "binding/datum.h"

static value live_handle_value(napi_env env, napi_value handle) {
    value v = handle_value(env, handle);
    return v != VALUE_EMPTY ? v
                            : throw_type_error(env, ark_cause_stale_handle,
                                               "Stale handle: its scope has closed, it was "
                                               "deleted, or it belongs to another env");
}

value datum_other_value(napi_env env, const ark_datum *datum) {
    switch (datum->type) {
    case ark_datum_undefined: return VALUE_UNDEFINED;
    case ark_datum_null: return VALUE_NULL;
    case ark_datum_boolean: return boolean_value(datum->as.boolean);
    case ark_datum_integer: return exact_integer_value(env, datum->as.integer);
    case ark_datum_utf8:
        return cell_value(string_new(env, datum->as.text.bytes, datum->as.text.length, 0));
    case ark_datum_handle: return live_handle_value(env, datum->as.handle);
    default: return VALUE_REMOVED;
    }
}

bool datum_set_other(napi_env env, value v, ark_datum *result) {
    if (result->kind == ark_kind_integer) {
        result->type = ark_datum_integer;
        result->as.integer = value_integer(v);
        return true;
    }
    result->type = ark_datum_handle;
    result->as.handle = handle_new(env, v);
    return result->as.handle != NULL;
}

napi_status ark_datum_from_value(napi_env env, napi_value handle, ark_datum *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_VALUE(v, handle);
    API_RETURN_DATUM(result, v);
}

napi_status ark_datum_to_value(napi_env env, const ark_datum *datum, napi_value *result) {
    API_ENTER(env);
    API_NOT_NULL(datum && result);
    API_DATUM(v, datum);
    API_RETURN_HANDLE(result, v);
}
