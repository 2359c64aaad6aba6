/* For system components: wraps and externals with a size or a tag. */
#include "api/api.h"
#include "ark/sendable.h"
#include "napi/ohos/system.h"
#include "object/tag_note.h"

napi_status napi_wrap_with_size(napi_env env, napi_value target, void *pointer,
                                napi_finalize finalize, void *hint, napi_ref *result, size_t size) {
    return napi_wrap_enhance(env, target, pointer, finalize, false, hint, size, result);
}

napi_status napi_wrap_async_finalizer(napi_env env, napi_value target, void *pointer,
                                      napi_finalize finalize, void *hint, napi_ref *result,
                                      size_t size) {
    return napi_wrap_enhance(env, target, pointer, finalize, true, hint, size, result);
}

/* The object keeps the note alive. */
static napi_status note_tag(napi_env env, napi_value target, bool has_pointers,
                            const napi_type_tag *tag, vector **note) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(has_pointers && tag);
    API_OBJECT(o, target);
    if (!object_is_local(o) || object_wrapped(o) != NULL)
        return api_fail(env, napi_invalid_arg, ark_cause_bad_argument,
                        "The object is already wrapped, or is Sendable");
    API_TRY(*note = tag_note_attach(env, o, tag));
    return napi_ok;
}

static napi_status wrap_tagged(napi_env env, napi_value target, native_data data, bool has_pointers,
                               const napi_type_tag *tag, napi_ref *result) {
    vector *note = NULL;
    napi_status status = note_tag(env, target, has_pointers, tag, &note);
    if (status == napi_ok)
        status = napi_wrap_with_size(env, target, data.pointer, data.finalize, data.hint, result,
                                     data.size);
    if (status != napi_ok) return status;
    API_ENTER(env);
    API_OBJECT(o, target);
    tag_note_fill(env, note, object_wrapped(o));
    return api_ok(env);
}

napi_status napi_wrap_s(napi_env env, napi_value target, void *pointer, napi_finalize finalize,
                        void *hint, const napi_type_tag *tag, napi_ref *result) {
    return wrap_tagged(env, target, (native_data){pointer, finalize, hint, 0}, pointer && finalize,
                       tag, result);
}

napi_status napi_wrap_enhance_s(napi_env env, napi_value target, void *pointer,
                                napi_finalize finalize, bool async_finalizer, void *hint,
                                size_t size, const napi_type_tag *tag, napi_ref *result) {
    (void)async_finalizer;
    return wrap_tagged(env, target, (native_data){pointer, finalize, hint, size}, pointer != NULL,
                       tag, result);
}

static napi_status give_if_tagged(napi_env env, const object *o, const native *record,
                                  const napi_type_tag *tag, void **result) {
    if (!tag_note_matches(o, record, tag))
        return api_fail(env, napi_invalid_arg, ark_cause_bad_argument,
                        "The pointer was not given with this type tag");
    API_RETURN(result, record->pointer);
}

napi_status napi_unwrap_s(napi_env env, napi_value target, const napi_type_tag *tag,
                          void **result) {
    API_ENTER_INSPECTING(env);
    API_NOT_NULL(tag && result);
    API_OBJECT(o, target);
    const native *record = object_is_local(o) ? object_wrapped(o) : NULL;
    *result = NULL;
    return record != NULL ? give_if_tagged(env, o, record, tag, result) : api_ok(env);
}

/* Unlike the others, it works while an exception is pending. */
napi_status napi_create_external_with_size(napi_env env, void *data, napi_finalize finalize,
                                           void *hint, napi_value *result, size_t size) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_TRY(locals_reserve(env, 1));
    API_RETURN_HANDLE(result, external_new(env, (native_data){data, finalize, hint, size}, true));
}

napi_status napi_create_external_s(napi_env env, void *data, napi_finalize finalize, void *hint,
                                   const napi_type_tag *tag, napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(tag && result);
    external *e;
    API_TRY(locals_reserve(env, 1) &&
            (e = value_cell(external_new(env, (native_data){data, finalize, hint, 0}, true))));
    native *record = value_cell(slot_load(&e->native));
    vector *note = tag_note_attach(env, &e->base, tag);
    if (note == NULL) native_cancel(record);
    API_TRY(note);
    tag_note_fill(env, note, record);
    API_RETURN_HANDLE(result, cell_value(e));
}

napi_status napi_get_value_external_s(napi_env env, napi_value handle, const napi_type_tag *tag,
                                      void **result) {
    API_ENTER_INSPECTING(env);
    API_NOT_NULL(tag && result);
    API_CELL(external, e, handle, ark_kind_external, napi_invalid_arg);
    return give_if_tagged(env, &e->base, value_cell(slot_load(&e->native)), tag, result);
}
