/** The memory of buffers and typed arrays: giving the host's to the heap, and borrowing the heap's
 * as with JNI's `Get<Type>ArrayElements`. */
#ifndef ARK_ELEMENTS_H
#define ARK_ELEMENTS_H

#include "values.h"

EXTERN_C_START

/**
 * A Sendable buffer over the host's memory; NULL memory makes it empty. `native_size` counts toward
 * the next collection. The finalizer may be NULL. If the call succeeds, it runs once on the
 * finalizer thread, after the buffer and every borrow of it have gone.
 */
NAPI_EXTERN napi_status ark_create_external_sendable_arraybuffer(napi_env env, void *data,
                                                                 size_t byte_length,
                                                                 napi_finalize finalize, void *hint,
                                                                 size_t native_size,
                                                                 napi_value *result);
/** As `napi_create_external_arraybuffer`, but strict mode too allows NULL bytes or no finalizer. */
NAPI_EXTERN napi_status ark_create_external_arraybuffer(napi_env env, void *data, size_t length,
                                                        napi_finalize finalize, void *hint,
                                                        napi_value *result);
/** As `napi_create_sendable_typedarray`, for all eleven types. */
NAPI_EXTERN napi_status ark_create_sendable_typedarray(napi_env env, napi_typedarray_type type,
                                                       size_t length, napi_value arraybuffer,
                                                       size_t byte_offset, napi_value *result);
/** How many elements are equal to `value`, as `includes` compares. */
NAPI_EXTERN napi_status ark_typedarray_count(napi_env env, napi_value typedarray, napi_value value,
                                             size_t *result);
/**
 * The Sendable class of arrays, array buffers, bit vectors or typed arrays, to construct or extend.
 * `type` matters only for typed arrays.
 */
NAPI_EXTERN napi_status ark_get_sequence_class(napi_env env, ark_kind kind,
                                               napi_typedarray_type type, napi_value *result);

typedef enum {
    /** The object's own memory, which the host promises not to write. */
    ark_borrow_read_only,
    /** Its own memory. It throws if the object is frozen, and deep freeze fails while it lasts. */
    ark_borrow_writable,
    /** Read-only if the object is frozen, and otherwise writable. */
    ark_borrow_direct,
    /** A private copy, which only a commit writes back. */
    ark_borrow_copy,
} ark_borrow_mode;

typedef enum {
    /** Writes a copy back, and ends the borrow. */
    ark_release_commit,
    /** Writes a copy back; the borrow goes on. */
    ark_release_commit_and_keep,
    /** Ends the borrow and discards a copy. It needs no env, and any thread may do it. */
    ark_release_abort,
} ark_release_mode;

/** As a count: all the elements from the start on. */
#define ARK_TO_END SIZE_MAX

/** A borrowed range. The host changes none of its members. */
typedef struct {
    void *data;
    size_t start;
    size_t count;
    size_t byte_length;
    /** `napi_uint8_array` for a buffer or a data view. */
    napi_typedarray_type type;
    bool is_copy;
    bool is_writable;
    /** The runtime's own. */
    void *hold;
} ark_elements;

/**
 * Borrows elements of a buffer, typed array or data view. The memory is good until the release,
 * whatever happens to the object or its handle, and no collection waits for it. A borrow of a local
 * object must end before its env does. A bad range or a detached buffer throws.
 */
NAPI_EXTERN napi_status ark_borrow_elements(napi_env env, napi_value value, size_t start,
                                            size_t count, ark_borrow_mode mode,
                                            ark_elements *result);
/**
 * A commit throws if the object is frozen, detached or in use; the borrow then goes on, so that the
 * host can try again or abort. One that has ended gives `napi_invalid_arg`.
 */
NAPI_EXTERN napi_status ark_release_elements(napi_env env, ark_elements *elements,
                                             ark_release_mode mode);

EXTERN_C_END

#endif
