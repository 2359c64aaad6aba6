/** Targets: how an attribute is read or written, or a call is made, without Python. None changes.
 */
#ifndef NAPI_PY_JIT_TARGET_H
#define NAPI_PY_JIT_TARGET_H

#include "python/jit/link.h"

#include "binding/compiled/fields.h"

/** `napi_py.jit._targets` has the same. */
typedef enum {
    NP_TARGET_FIELD,  /* of the receiver or, if there is a holder, of that */
    NP_TARGET_ITEM,   /* of a named tuple, or a part of a coded value */
    NP_TARGET_RECORD, /* a new one */
    NP_TARGET_NATIVE,
    NP_TARGET_PROGRAM,
    NP_TARGET_DEFERRED, /* a method that Python is to look up when it is called */
} np_target_type;

/** Where a parameter's value comes from: an argument of the call, or else a default. */
typedef struct {
    size_t argument;
    np_link *preset;
} np_source;

typedef struct {
    np_handle handle;
    np_target_type type;
    /** A static's class, or a new record's shape. */
    value holder;
    const jit_native *native;
    struct np_program *program;
    /** The item's index, or the number of a record's fields or of a program's parameters. */
    size_t count;
    /** Whether the arguments are the parameters as they stand. */
    bool is_in_order;
    np_source *sources;
    jit_field fields[];
} np_target;

extern const np_handle_kind np_target_kind;
extern np_target np_deferred;

#endif
