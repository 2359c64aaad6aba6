/* Buffers, their views and dates, in both dialects. */
#include "napi/ohos/buffers.h"

#include "api/device.h"
#include "api/napi/dialect.h"
#include "ark/elements.h"
#include "builtins/date.h"
#include "containers/buffer/typed_array.h"
#include "object/unicode.h"

napi_status napi_is_arraybuffer(napi_env env, napi_value handle, bool *result) {
    return api_is_kind(env, handle, ark_kind_array_buffer, result);
}
napi_status napi_is_typedarray(napi_env env, napi_value handle, bool *result) {
    return api_is_kind(env, handle, ark_kind_typed_array, result);
}
napi_status napi_is_dataview(napi_env env, napi_value handle, bool *result) {
    return api_is_kind(env, handle, ark_kind_data_view, result);
}
napi_status napi_is_date(napi_env env, napi_value handle, bool *result) {
    return api_is_kind(env, handle, ark_kind_date, result);
}
napi_status napi_is_bitvector(napi_env env, napi_value handle, bool *result) {
    return api_is_kind(env, handle, ark_kind_bit_vector, result);
}

static napi_status create_buffer(napi_env env, size_t length, bool is_local, void **data,
                                 napi_value *result) {
    API_ENTER_INSPECTING(env);
    API_NOT_NULL(result && (data || is_local));
    array_buffer *b;
    API_TRY(locals_reserve(env, 1) && (b = buffer_new(env, length, NULL, is_local)));
    if (data != NULL) *data = length != 0 || is_local ? buffer_escape(env, b).bytes : NULL;
    API_RETURN_HANDLE(result, cell_value(b));
}

INLINE napi_status create_arraybuffer(napi_env env, size_t length, void **data, napi_value *result,
                                      dialect as) {
    API_DEVICE_ARGUMENT_FIRST(as, data, "a place for the address of the bytes");
    return create_buffer(env, length, true, data, result);
}
API_IN_BOTH_DIALECTS(create_arraybuffer,
                     (napi_env env, size_t length, void **data, napi_value *result),
                     (env, length, data, result))
napi_status napi_create_sendable_arraybuffer(napi_env env, size_t length, void **data,
                                             napi_value *result) {
    return create_buffer(env, length, false, data, result);
}

static napi_status create_external(napi_env env, native_data data, size_t length, bool is_local,
                                   bool is_detached, napi_value *result) {
    API_ENTER_INSPECTING(env);
    API_NOT_NULL(result);
    array_buffer *b;
    API_TRY(locals_reserve(env, 1) && (b = buffer_new_external(env, data, length, is_local)));
    if (is_detached) buffer_detach(env, b);
    API_RETURN_HANDLE(result, cell_value(b));
}

napi_status ark_create_external_arraybuffer(napi_env env, void *data, size_t length,
                                            napi_finalize finalize, void *hint,
                                            napi_value *result) {
    return create_external(env, owned_bytes(data, length, finalize, hint), length, true, false,
                           result);
}

static napi_status create_external_arraybuffer(napi_env env, void *data, size_t length,
                                               napi_finalize finalize, void *hint,
                                               napi_value *result, dialect as) {
    API_DEVICE_ARGUMENT_FIRST(as, data && finalize, "both the bytes and a finalizer");
    return create_external(env, owned_bytes(data, length, finalize, hint), length, true,
                           as == AS_NODE && data == NULL, result);
}
API_IN_BOTH_DIALECTS(create_external_arraybuffer,
                     (napi_env env, void *data, size_t length, napi_finalize finalize, void *hint,
                      napi_value *result),
                     (env, data, length, finalize, hint, result))

napi_status ark_create_external_sendable_arraybuffer(napi_env env, void *data, size_t length,
                                                     napi_finalize finalize, void *hint,
                                                     size_t native_size, napi_value *result) {
    return create_external(env, (native_data){data, finalize, hint, native_size}, length, false,
                           false, result);
}

INLINE napi_status get_arraybuffer_info(napi_env env, napi_value handle, void **data,
                                        size_t *length, dialect as) {
    API_ENTER(env);
    API_DEVICE_ARGUMENT(as, length, "a place for the length");
    API_CELL(array_buffer, b, handle, ark_kind_array_buffer,
             as == AS_NODE ? napi_invalid_arg : napi_arraybuffer_expected);
    span bytes = data != NULL ? buffer_escape(env, b) : buffer_span(b);
    if (data != NULL) *data = bytes.bytes;
    if (length != NULL) *length = bytes.length;
    return api_ok(env);
}
API_IN_BOTH_DIALECTS(get_arraybuffer_info,
                     (napi_env env, napi_value handle, void **data, size_t *length),
                     (env, handle, data, length))

napi_status napi_detach_arraybuffer(napi_env env, napi_value handle) {
    API_ENTER(env);
    API_CELL(array_buffer, b, handle, ark_kind_array_buffer, napi_arraybuffer_expected);
    API_TRY(buffer_detach(env, b));
    return api_ok(env);
}

static napi_status is_detached_arraybuffer(napi_env env, napi_value handle, bool *result,
                                           dialect as) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_VALUE(v, handle);
    API_REQUIRE(as == AS_NODE || value_is(v, ark_kind_array_buffer), napi_invalid_arg);
    API_RETURN(result, value_is(v, ark_kind_array_buffer) && buffer_is_detached(value_cell(v)));
}
API_IN_BOTH_DIALECTS(is_detached_arraybuffer, (napi_env env, napi_value handle, bool *result),
                     (env, handle, result))

static napi_status create_typed_array(napi_env env, element_type type, size_t length,
                                      napi_value handle, size_t offset, bool is_local,
                                      napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result);
    API_CELL(array_buffer, b, handle, ark_kind_array_buffer, napi_arraybuffer_expected);
    API_REQUIRE(object_is_local(b) == is_local, napi_arraybuffer_expected);
    if ((unsigned)type >= TYPED_ARRAY_TYPES) *result = NULL;
    API_REQUIRE((unsigned)type < TYPED_ARRAY_TYPES, napi_invalid_arg);
    API_RETURN_HANDLE(result, cell_value(typed_array_new(env, type, b, offset, length)));
}

napi_status ark_ohos_create_typedarray(napi_env env, napi_typedarray_type type, size_t length,
                                       napi_value buffer, size_t offset, napi_value *result) {
    return create_typed_array(env, type, length, buffer, offset, true, result);
}
napi_status ark_create_sendable_typedarray(napi_env env, napi_typedarray_type type, size_t length,
                                           napi_value buffer, size_t offset, napi_value *result) {
    return create_typed_array(env, type, length, buffer, offset, false, result);
}
napi_status napi_create_sendable_typedarray(napi_env env, napi_typedarray_type type, size_t length,
                                            napi_value buffer, size_t offset, napi_value *result) {
    element_type allowed = type <= napi_float32_array ? type : (element_type)TYPED_ARRAY_TYPES;
    return create_typed_array(env, allowed, length, buffer, offset, false, result);
}

/* Rewords the core's refusal of a range as Node.js has it. */
static napi_status refuse_range(napi_env env, napi_status status, const char *code,
                                const string *message) {
    value its_code = cell_value(string_from_c(env, code));
    env->exception = VALUE_EMPTY;
    if (its_code != VALUE_EMPTY)
        throw_value(env, error_new(env, ERROR_RANGE, ark_cause_out_of_range, its_code,
                                   cell_value(message)));
    return api_failure_as(env, status);
}

static bool range_was_refused(napi_env env) {
    return error_cause(env->exception) == ark_cause_out_of_range;
}

napi_status napi_create_typedarray(napi_env env, napi_typedarray_type type, size_t length,
                                   napi_value handle, size_t offset, napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result);
    API_CELL(array_buffer, b, handle, ark_kind_array_buffer, napi_invalid_arg);
    API_REQUIRE(object_is_local(b), napi_arraybuffer_expected);
    API_REQUIRE((unsigned)type < TYPED_ARRAY_TYPES, napi_invalid_arg);
    buffer_view *v = typed_array_new(env, type, b, offset, length);
    unsigned size = 1u << element_shift(type);
    if (v == NULL && range_was_refused(env)) {
        return offset % size != 0
                   ? refuse_range(
                         env, napi_generic_failure, "ERR_NAPI_INVALID_TYPEDARRAY_ALIGNMENT",
                         string_format(env, "start offset of %s should be a multiple of %u",
                                       typed_array_classes[true][type].name, size))
                   : refuse_range(env, napi_generic_failure, "ERR_NAPI_INVALID_TYPEDARRAY_LENGTH",
                                  string_from_c(env, "Invalid typed array length"));
    }
    API_RETURN_HANDLE(result, cell_value(v));
}

static napi_status create_dataview(napi_env env, size_t length, napi_value handle, size_t offset,
                                   napi_value *result, dialect as) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result);
    API_CELL(array_buffer, b, handle, ark_kind_array_buffer,
             as == AS_NODE ? napi_invalid_arg : napi_arraybuffer_expected);
    API_REQUIRE(object_is_local(b), napi_arraybuffer_expected);
    buffer_view *v = data_view_new(env, b, offset, length);
    if (v == NULL && range_was_refused(env))
        return refuse_range(env, napi_pending_exception, "ERR_NAPI_INVALID_DATAVIEW_ARGS",
                            string_from_c(env,
                                          "byte_offset + byte_length should be less than or "
                                          "equal to the size in bytes of the array passed in"));
    API_RETURN_HANDLE(result, cell_value(v));
}
API_IN_BOTH_DIALECTS(create_dataview,
                     (napi_env env, size_t length, napi_value handle, size_t offset,
                      napi_value *result),
                     (env, length, handle, offset, result))

/* Where the results go. Any may be NULL. */
typedef struct {
    napi_typedarray_type *type;
    size_t *length, *byte_length;
    void **data;
    napi_value *buffer;
    size_t *offset;
} view_info;

static napi_status get_view_info(napi_env env, napi_value handle, ark_kind kind, view_info out) {
    API_ENTER(env);
    API_CELL(buffer_view, v, handle, kind, napi_invalid_arg);
    array_buffer *b = view_buffer(v);
    API_TRY(locals_reserve(env, 1));
    span items = out.data != NULL ? view_escape(env, v) : view_span(v);
    if (out.type != NULL) *out.type = view_type(v);
    if (out.length != NULL) *out.length = items.length;
    if (out.byte_length != NULL) *out.byte_length = items.length << element_shift(view_type(v));
    if (out.data != NULL) *out.data = items.bytes;
    if (out.buffer != NULL)
        *out.buffer = handle_new(env, b != NULL ? cell_value(b) : VALUE_UNDEFINED);
    if (out.offset != NULL) *out.offset = view_offset(v);
    return api_ok(env);
}

napi_status napi_get_typedarray_info(napi_env env, napi_value handle, napi_typedarray_type *type,
                                     size_t *length, void **data, napi_value *buffer,
                                     size_t *offset) {
    return get_view_info(env, handle, ark_kind_typed_array,
                         (view_info){type, length, NULL, data, buffer, offset});
}
napi_status ark_ohos_get_typedarray_info(napi_env env, napi_value handle,
                                         napi_typedarray_type *type, size_t *bytes, void **data,
                                         napi_value *buffer, size_t *offset) {
    return get_view_info(env, handle, ark_kind_typed_array,
                         (view_info){type, NULL, bytes, data, buffer, offset});
}
napi_status napi_get_dataview_info(napi_env env, napi_value handle, size_t *bytes, void **data,
                                   napi_value *buffer, size_t *offset) {
    return get_view_info(env, handle, ark_kind_data_view,
                         (view_info){NULL, NULL, bytes, data, buffer, offset});
}

static napi_status create_date(napi_env env, double time, napi_value *result, dialect as) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result);
    date *fresh = date_new(env, time);
    if (fresh != NULL && as == AS_OPENHARMONY) fresh->time = time;
    API_RETURN_HANDLE(result, cell_value(fresh));
}
API_IN_BOTH_DIALECTS(create_date, (napi_env env, double time, napi_value *result),
                     (env, time, result))

napi_status napi_get_date_value(napi_env env, napi_value handle, double *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result);
    API_CELL(date, d, handle, ark_kind_date, napi_date_expected);
    API_RETURN(result, d->time);
}
