/*
 * Array buffers, local and Sendable, and the views of them: typed arrays and data views.
 *
 * - The bytes belong to a memory cell that carries its own length and that only the collector
 *   frees. So a span is good until the next safepoint, whatever other threads detach meanwhile.
 * - A buffer whose address has escaped keeps that cell until the buffer dies, even when detached.
 * - OBJECT_CONTENTS_FROZEN on a buffer makes all its views read-only.
 * - A typed array is local exactly when its buffer is. A data view is always local.
 */
#pragma once

#include "containers/access.h"
#include "object/builtin.h"

enum { KIND_BUFFER_MEMORY = KIND_BASE_CONTAINERS, KIND_BIT_WORDS };

#define MAX_SENDABLE_BUFFER_BYTES INT32_MAX
#define MAX_LOCAL_BUFFER_BYTES UINT32_MAX

/* It is local only if a host owns the bytes and finalizes them on one env's thread. */
typedef struct {
    cell cell; /* the payload is the length */
    uint8_t *bytes;
    native *owner;                    /* NULL if the bytes are in the cell */
    _Atomic uint64_t outside_writers; /* borrows and long jobs that write while not running */
} buffer_memory;

typedef struct {
    object base;
    slot memory;   /* empty if there never was any; null once detached */
    slot retained; /* the memory, once its address has escaped */
} array_buffer;

/* A typed array's element type is its shape's variant. That of a data view is napi_uint8_array. */
typedef struct {
    container base;
    _Atomic uint32_t offset; /* in bytes */
    _Atomic uint32_t length; /* in elements */
    slot buffer;
} buffer_view;

typedef struct {
    uint8_t *bytes;
    size_t length; /* in bytes for a buffer, in elements for a view */
} span;

enum { TYPED_ARRAY_TYPES = napi_biguint64_array + 1 };

/* The first index of the two tables is `is_local`. */
extern builtin_class array_buffer_classes[2], typed_array_classes[2][TYPED_ARRAY_TYPES],
    data_view_class;
/* The parents of the eleven, which have no instances of their own. */
extern builtin_class typed_array_base_classes[2];

/* Zeroed if `content` is NULL. */
array_buffer *buffer_new(napi_env env, size_t length, const void *content, bool is_local);
/* The caller writes every byte before anyone else can see it. */
array_buffer *buffer_new_unfilled(napi_env env, size_t length, bool is_local);
/* Over the host's `data.pointer`. It arms the finalizer, so nothing may fail afterwards. */
array_buffer *buffer_new_external(napi_env env, native_data data, size_t length, bool is_local);
/* For a call that fails after that, so that its caller still owns the bytes. */
INLINE void buffer_cancel_finalizer(const array_buffer *external) {
    native_cancel(((buffer_memory *)value_cell(slot_load(&external->memory)))->owner);
}
/* Gives a new instance its zeroed memory. */
bool buffer_init(napi_env env, array_buffer *b, size_t length);

/*
 * A transfer: take the memory, detach once nothing can fail, and give it to a new buffer. The cell
 * is never local, so a shared cell may hold it. Taking changes nothing, and throws if it is
 * detached.
 */
buffer_memory *buffer_transferable_memory(napi_env env, const array_buffer *b);
/* Throws if it is frozen. Detaching twice is harmless. */
bool buffer_detach(napi_env env, array_buffer *b);
/* For one that is not frozen. Of calls that race, only one gives true. */
INLINE bool buffer_detach_once(napi_env env, array_buffer *b) {
    return heap_exchange(env_mutator(env), b, &b->memory, VALUE_NULL) != VALUE_NULL;
}

INLINE bool buffer_is_detached(const array_buffer *b) {
    return slot_load(&b->memory) == VALUE_NULL;
}
INLINE bool throw_range(napi_env env, const char *message) {
    return throw_error(env, ERROR_RANGE, ark_cause_out_of_range, "%s", message);
}
INLINE bool throw_detached(napi_env env, const char *message) {
    return throw_type_error(env, ark_cause_detached, "%s", message);
}

INLINE span memory_span(value memory) {
    const buffer_memory *m = value_cell(memory);
    return LIKELY(value_is_cell(memory)) ? (span){m->bytes, cell_payload(m)} : (span){0};
}
/* Empty once detached. */
INLINE span buffer_span(const array_buffer *b) { return memory_span(slot_load(&b->memory)); }
/* The same for a host, which may use it as long as the buffer lives. */
span buffer_escape(napi_env env, array_buffer *b);

/* For deep freeze, with the world stopped: a writable borrow or Python buffer is out. */
INLINE bool buffer_has_outside_writer(const array_buffer *b) {
    value memory = slot_load(&b->memory);
    return value_is_cell(memory) &&
           ((const buffer_memory *)value_cell(memory))->outside_writers != 0;
}

/* A host's bytes count toward a collection only if one would free them. */
INLINE native_data owned_bytes(void *bytes, size_t length, napi_finalize finalize, void *hint) {
    return (native_data){bytes, finalize, hint, finalize != NULL ? length : 0};
}

/* The log2 of an element's size. */
INLINE unsigned element_shift(napi_typedarray_type type) {
    return (UINT64_C(0x33322211000) >> 4 * type) & 3;
}
INLINE napi_typedarray_type view_type(const buffer_view *v) { return object_shape(v)->variant; }
/* NULL if a subclass never ran its base's constructor. */
INLINE array_buffer *view_buffer(const buffer_view *v) { return value_cell(slot_load(&v->buffer)); }

/* The view's part of its buffer's span; empty unless all of it is there. */
INLINE span view_within(const buffer_view *v, span whole) {
    size_t offset = LOAD_RELAXED(&v->offset), length = LOAD_RELAXED(&v->length);
    return LIKELY(whole.bytes != NULL &&
                  offset + (length << element_shift(view_type(v))) <= whole.length)
               ? (span){whole.bytes + offset, length}
               : (span){0};
}
INLINE span view_span(const buffer_view *v) {
    const array_buffer *b = view_buffer(v);
    return LIKELY(b != NULL) ? view_within(v, buffer_span(b)) : (span){0};
}
span view_escape(napi_env env, const buffer_view *v);
INLINE size_t view_offset(const buffer_view *v) {
    return view_buffer(v) == NULL || buffer_is_detached(view_buffer(v)) ? 0
                                                                        : LOAD_RELAXED(&v->offset);
}

/* Throws if the view or its buffer is frozen. No safepoint may come between this and the write. */
INLINE bool view_admit(napi_env env, const buffer_view *v) {
    const array_buffer *b = view_buffer(v);
    return contents_admit(env, v) && (b == NULL || contents_admit(env, b));
}

/* Points a new instance at a range, which it checks. `length` counts elements. */
bool view_init(napi_env env, buffer_view *v, array_buffer *b, size_t offset, size_t length);
buffer_view *typed_array_new(napi_env env, napi_typedarray_type type, array_buffer *b,
                             size_t offset, size_t length);
buffer_view *data_view_new(napi_env env, array_buffer *b, size_t offset, size_t length);
