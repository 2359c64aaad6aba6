/*
 * An object's native data: wrapped pointers, a type tag and further finalizers.
 *
 * - Few objects have any, so none has a word for it. Instead its header points to an annex, which
 *   starts with a copy of its shape, id included, and so passes for that shape.
 * - An annex is attached once and never replaced. All its members may be changed by racing threads.
 */
#pragma once

#include "object/native.h"
#include "object/object.h"

enum { MAX_NATIVE_FIELDS = 1 << 16 };

typedef struct {
    shape copy;
    shape *original;
    slot first_field; /* a native or empty; wrapping uses this one */
    slot fields;      /* the count, if it is 1; else a vector whose first item is unused */
    slot tag;         /* a local object's, as a BigInt; for a shared one, the native last taken */
    slot attachments; /* a list of vectors: a value, and the rest */
    slot copy_mark;   /* a shared object's, if it is a copy that may leave the process */
} annex;

INLINE annex *object_annex(const void *o) {
    uint64_t header = cell_header(o);
    return header & OBJECT_ANNEXED ? (annex *)(uintptr_t)(header >> CELL_PAYLOAD_SHIFT) : NULL;
}

void annex_copy_shape(napi_env env, annex *extra, shape *original);

/* The native that the object wraps, or NULL. */
INLINE native *object_wrapped(const void *o) {
    const annex *extra = object_annex(o);
    return extra != NULL ? value_cell(slot_load(&extra->first_field)) : NULL;
}

/* Replaces any earlier native, whose finalizer then runs after a collection. `tag` may be NULL. */
bool object_wrap(napi_env env, object *o, native_data data, const napi_type_tag *tag);
/* Detaches the native and gives it to one caller. NULL if there is none. */
native *object_take_wrapped(napi_env env, object *o);

/* Keeps `v` alive as long as the object. A shared object needs a shared one. */
bool object_attach(napi_env env, object *o, value v);
/* The newest attached value that passes the test, or empty. */
value object_find_attached(const object *o, bool (*passes)(value attached, value given),
                           value given);
value object_attached_of_kind(const object *o, unsigned kind);
bool object_add_finalizer(napi_env env, object *o, native_data data);

/* As object_wrap and object_add_finalizer, which arm it. NULL is a failure passing through. */
bool object_wrap_native(napi_env env, object *o, native *record);
bool object_add_native(napi_env env, object *o, native *record);
/* The one of its natives that was handed out with this reference, or NULL. */
native *object_referenced_native(const object *o, uint64_t token);

/* Both are shared. Copies of the object do not get the mark, and freezing does not reach it. */
bool object_set_copy_mark(napi_env env, object *o, value mark);

/* Only a local object has a tag of its own. A shared one has that of what it wraps. */
bool object_set_tag(napi_env env, object *o, const napi_type_tag *tag);
bool object_is_tagged(const object *o);
bool object_has_tag(const object *o, const napi_type_tag *tag);
/* `wrapped` is what object_wrapped gave. As upstream, a tag outlasts the removal of its wrap. */
bool shared_wrap_has_tag(const object *o, const native *wrapped, const napi_type_tag *tag);

/* Only the first count other than 0 takes effect. */
bool object_set_native_field_count(napi_env env, object *o, uint32_t count);
uint32_t object_native_field_count(const object *o);
/* An index past the count is ignored, or gives NULL. A NULL pointer empties the field. */
bool object_set_native_field(napi_env env, object *o, uint32_t index, native_data data);
void *object_native_field(const object *o, uint32_t index);

/* A value that is nothing but a native pointer. */
typedef struct {
    object base;
    slot native;
} external;

value external_new(napi_env env, native_data data, bool is_local);
INLINE void *external_pointer(const external *e) {
    const native *record = value_cell(slot_load(&e->native));
    return record->pointer;
}
