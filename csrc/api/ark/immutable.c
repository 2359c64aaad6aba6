/* Tuples, bytes and coded values. */
#include "containers/immutable.h"

#include "binding/datum.h"

napi_status ark_get_tag(napi_env env, ark_kind kind, napi_value name_handle, napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result);
    API_REQUIRE(kind == ark_kind_tuple || kind == ark_kind_coded, napi_invalid_arg);
    API_CELL(string, name, name_handle, ark_kind_string, napi_string_expected);
    API_RETURN_HANDLE(result, cell_value(immutable_tag(env, kind, name)));
}

static bool is_tag_for(value tag, size_t count) {
    if (!value_is_sendable_class(tag)) return false;
    const shape *s = class_instance_shape(value_cell(tag));
    return s->count == 0 &&
           (s->kind == ark_kind_tuple || (s->kind == ark_kind_coded && count == ark_coded_parts));
}

/* The items come as handles or as datums. */
INLINE napi_status create_tuple(napi_env env, napi_value tag_handle, size_t count,
                                const napi_value *handles, const ark_datum *datums,
                                napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result && (handles || datums || count == 0));
    API_VALUE_OR(tag, tag_handle, VALUE_EMPTY);
    API_REQUIRE(tag == VALUE_EMPTY || is_tag_for(tag, count), napi_invalid_arg);
    tuple *t = tuple_start(
        env, tag != VALUE_EMPTY ? value_cell(tag) : immutable_tag(env, ark_kind_tuple, NULL),
        count);
    API_TRY(t);
    for (size_t i = 0; i < count; i++) {
        if (handles != NULL) {
            API_VALUE(item, handles[i]);
            slot_init(&t->items[i], item);
        } else {
            API_DATUM(item, &datums[i]);
            slot_init(&t->items[i], item);
        }
    }
    API_RETURN_HANDLE(result, tuple_finish(env, t));
}

napi_status ark_create_tuple(napi_env env, napi_value tag, size_t count, const napi_value *items,
                             napi_value *result) {
    return create_tuple(env, tag, count, items, NULL, result);
}

napi_status ark_create_tuple_of_datums(napi_env env, napi_value tag, size_t count,
                                       const ark_datum *items, napi_value *result) {
    return create_tuple(env, tag, count, NULL, items, result);
}

napi_status ark_get_tuple_length(napi_env env, napi_value handle, size_t *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_VALUE_IF(value_has_items, v, handle, napi_object_expected);
    API_RETURN(result, ((const tuple *)value_cell(v))->length);
}

napi_status ark_get_tuple_item(napi_env env, napi_value handle, size_t index, napi_value *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_VALUE_IF(value_has_items, v, handle, napi_object_expected);
    const tuple *t = value_cell(v);
    API_RETURN_HANDLE(result, index < t->length ? tuple_at(t, index) : VALUE_UNDEFINED);
}

napi_status ark_root_tuple_get(napi_env env, ark_root root, size_t index, ark_datum *result,
                               size_t *length) {
    API_ENTER(env);
    API_NOT_NULL(root && result);
    API_REQUIRE(value_has_items(root_value(root)), napi_object_expected);
    const tuple *t = value_cell(root_value(root));
    if (length != NULL) *length = t->length;
    API_RETURN_DATUM(result, index < t->length ? tuple_at(t, index) : VALUE_REMOVED);
}

napi_status ark_create_bytes(napi_env env, const void *data, size_t length, napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result && (data || length == 0));
    API_RETURN_HANDLE(result, cell_value(bytes_new(env, data, length)));
}

napi_status ark_get_bytes(napi_env env, napi_value handle, const void **data, size_t *length) {
    API_ENTER(env);
    API_NOT_NULL(data && length);
    API_CELL(bytes, b, handle, ark_kind_bytes, napi_object_expected);
    *data = b->data;
    API_RETURN(length, b->length);
}
