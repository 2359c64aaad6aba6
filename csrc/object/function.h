/*
 * Functions and calls.
 *
 * - A function's body is a host's callback, which runs outside the runtime, or a builtin, which
 *   runs inside it. Every call is a safepoint.
 * - The callee, receiver and arguments are rooted for the length of a call. So is all that a
 *   builtin keeps with env_keep.
 * - A builtin that fails must have changed nothing, or have called mutator_commit.
 */
#pragma once

#include "object/native.h"
#include "object/object.h"

typedef value (*builtin)(napi_env env, const call *c);

typedef struct function {
    object base;
    napi_callback callback;
    builtin builtin;
    void *data;
    const struct module *module;
    uint64_t class_id; /* 0 unless it is a class */
    slot name;
    /* Its body's own: the native that frees `data`, a builtin's captured value, a method's class.
     */
    slot owned;
    /* The rest are for classes. */
    slot instance_shape;
    slot parent;
    slot brand;
    union {
        slot defaults;    /* a vector, by position in the instance shape */
        slot constructed; /* of any other function: the shape of what `new` last made with it */
    };
} function;

enum {
    /* As V8's: `this` is always an object, and a method takes only the instances of its class. */
    FUNCTION_AS_NODE = OBJECT_KIND_FLAG,
    /* Without the above, it refuses only a receiver that holds another class's native object. */
    FUNCTION_IS_METHOD = OBJECT_KIND_FLAG << 1,
};

#define FUNCTION_LAYOUT                                                                            \
    ((object_layout){ark_kind_function, 0, sizeof(function), offsetof(function, name)})

typedef struct {
    napi_callback callback;
    builtin builtin;
    void *data;
} function_body;

/* `name` is a string; an empty one is a failure passing through. */
function *function_new(napi_env env, value name, function_body body, bool is_local);
function *function_new_from(napi_env env, shape *root, value name, function_body body);
void function_init(napi_env env, function *f, value name, function_body body);
/* Gives the function a finalizer for its data. It must be the last step that can fail. */
bool function_own_data(napi_env env, function *f, native_data data);
/* `name` is a string. Throws if the function is frozen. */
bool function_rename(napi_env env, function *f, value name);

/*
 * A local callback has its own `length` and `prototype`. Few are ever asked for those, so they are
 * made by this, which does nothing to any other object. Call it before looking at own properties.
 */
bool function_complete(napi_env env, object *o);
/* The same before looking at one key only. */
bool function_complete_for(napi_env env, object *o, value key);

INLINE bool value_is_function(value v) { return value_is(v, ark_kind_function); }
/* NULL unless it is a class. */
INLINE shape *class_instance_shape(const function *f) {
    return value_cell(slot_load(&f->instance_shape));
}

INLINE const local *call_arguments(const call *c) { return &c->env->locals[c->floor - c->argc]; }
/* Undefined past the end. */
INLINE value call_arg(const call *c, size_t index) {
    return index < c->argc ? call_arguments(c)[index].content : VALUE_UNDEFINED;
}

/*
 * A call in three steps, for callers with no array of values: begin, locals_push each argument, and
 * finish or construct. To give up after the first, set env->top back to what it was before.
 */
INLINE bool call_begin(napi_env env, function *f, value receiver, size_t argc) {
    if (UNLIKELY(!locals_reserve(env, SMALLER(argc, UINT32_MAX) + 2))) return false;
    locals_push(env, cell_value(f));
    locals_push(env, receiver);
    return true;
}

value call_finish(napi_env env, size_t argc);
value call_construct(napi_env env, size_t argc);
/* Runs a constructor on the receiver that call_begin was given, as `super(...)` does. */
value call_initialize(napi_env env, size_t argc, value new_target);

value function_call(napi_env env, function *f, value receiver, size_t argc, const value *argv);
value function_construct(napi_env env, function *f, size_t argc, const value *argv);

/* Throws a RangeError if the stack is nearly used up. For anything that recurses. */
bool stack_check_slowly(napi_env env) ARK_PRIVATE(stack_check_slowly);
INLINE bool stack_check(napi_env env) {
    return LIKELY((uintptr_t)__builtin_frame_address(0) - env->stack_floor < env->stack_span) ||
           stack_check_slowly(env);
}
