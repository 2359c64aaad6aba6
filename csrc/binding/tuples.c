#include "binding/tuples.h"

#include "api/ark/tuples.h"

napi_status ark_create_tuple_of_datums(napi_env env, napi_value tag_handle, size_t count,
                                       const ark_datum *items, napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result && (items || count == 0));
    API_NEW_TUPLE(t, tag_handle, count);
    for (size_t i = 0; i < count; i++) {
        API_DATUM(item, &items[i]);
        slot_init(&t->items[i], item);
    }
    API_RETURN_HANDLE(result, tuple_finish(env, t));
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

napi_status ark_create_coded(napi_env env, ark_root tag, const ark_datum *parts,
                             napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(tag && parts && result);
    API_DATUM(key, &parts[ark_coded_key]);
    API_DATUM(detail, &parts[ark_coded_detail]);
    bool repeats = parts[ark_coded_key].type == ark_datum_ascii &&
                   parts[ark_coded_key].as.text.bytes == parts[ark_coded_plain].as.text.bytes;
    value plain = repeats ? key : datum_value(env, &parts[ark_coded_plain]);
    tuple *t = plain ? tuple_start(env, value_cell(root_value(tag)), ark_coded_parts) : NULL;
    API_TRY(t);
    slot_init(&t->items[ark_coded_key], key);
    slot_init(&t->items[ark_coded_plain], plain);
    slot_init(&t->items[ark_coded_detail], detail);
    API_RETURN_HANDLE(result, tuple_finish(env, t));
}

napi_status ark_intern_coded(napi_env env, napi_value coded, value *interned, value *brand) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(interned && brand);
    API_CELL(tuple, t, coded, ark_kind_coded, napi_object_expected);
    API_TRY((*interned = coded_intern(env, cell_value(t))));
    API_RETURN(brand, slot_load(&object_shape(t)->class_function->brand));
}
