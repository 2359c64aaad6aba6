/**
 * What the files of the extension `napi_py._native` share. They see only the core's public headers.
 *
 * Invariants:
 * - No Python object lives in a C global. It goes in `np_state`, or in a part's slice of it.
 * - A call leaves no handle, scope or pending exception behind in the thread's env.
 * - A function that gives `int` or a pointer fails with -1 or NULL and a Python exception set.
 *
 * A feature is a new file that edits no other:
 *
 *     typedef struct { PyTypeObject *map_type; } map_state;
 *     NP_PART(map_part, .functions = functions, .exec = map_exec,
 *             .state_size = sizeof(map_state), .object_count = 1);
 *
 * Its `exec` makes types with `np_add_type`, says what stands for its kinds of heap object with
 * `np_register_kind` or `np_register_unboxer`, and teaches boxing more Python types with
 * `np_register_boxer`. Python modules do the same by `_native.register_kind` and `register_boxer`.
 * array.c is a small model of all this.
 */
#ifndef NAPI_PY_INTERNAL_H
#define NAPI_PY_INTERNAL_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <pthread.h>
#include <stdatomic.h>

#ifndef ARK_NODE_DIALECT
#define ARK_NODE_DIALECT
#endif
#include "ark/binding_lookup.h"
#include "ark/binding_stores.h"
#include "ark/constructor.h"
#include "ark/sendable.h"
#include "napi/native_api.h"

#define NP_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define NP_INLINE static inline __attribute__((always_inline))
/** For a method table: any of CPython's function signatures. */
#define NP_FUNCTION(function) ((PyCFunction)(void (*)(void))(function))

enum {
    NP_KIND_LIMIT = 64,
    NP_BOXER_LIMIT = 16,
    NP_CLASS_BUCKETS = 1024,
    NP_SHELL_BUCKETS = 16,
    NP_SHELLS_PER_BUCKET = 4
};

typedef struct np_state np_state;
typedef struct np_context np_context;

/* ---- Parts (module.c) ---- */

typedef struct np_part {
    /** Added to the module. All the members are optional. */
    PyMethodDef *functions;
    /** Runs once per interpreter, after the types in `np_state` exist. It imports nothing. */
    int (*exec)(PyObject *module, np_state *state);
    /** The size of the part's zeroed slice of the module state. */
    size_t state_size;
    /** How many object pointers the slice starts with. They are traversed and cleared. */
    size_t object_count;
    /** For whatever else the slice holds. */
    int (*traverse)(void *slice, visitproc visit, void *arg);
    void (*clear)(void *slice);
    /* Set on registration. */
    size_t offset;
    struct np_part *next;
} np_part;

void np_register_part(np_part *part);

/** Defines and registers a part. `static np_part name;` declares it ahead. */
#define NP_PART(name, ...)                                                                         \
    static np_part name;                                                                           \
    __attribute__((constructor)) static void name##_register(void) { np_register_part(&(name)); }  \
    static np_part name = {__VA_ARGS__}

static inline void *np_part_state(np_state *state, const np_part *part) {
    return (char *)state + part->offset;
}

/** Makes a type and adds it to the module, which keeps it. The result is a new reference. */
PyTypeObject *np_add_type(PyObject *module, PyType_Spec *spec, PyTypeObject *base);
/** Imports "module:name". */
PyObject *np_import(const char *target);
/** Calls "module:name". `format` is that of `Py_BuildValue` and must give a tuple. */
PyObject *np_call_python(const char *target, const char *format, ...);
/** Takes the Python exception that is set, or gives NULL; and sets it again, stealing it. */
PyObject *np_take_exception(void);
void np_restore_exception(PyObject *exception);

/* ---- The state of one interpreter ---- */

/** Why a value is boxed. A value that is passed may become a local object, or a copy. */
typedef enum { np_to_store, np_to_pass } np_purpose;

/** Gives 1 and a handle, 0 if the type is not its own, or -1. A scope is open. */
typedef int (*np_boxer)(np_context *cx, PyObject *object, napi_value *result);
/** Gives the Python value for a root or a handle. It owns a root, even when it fails. */
typedef PyObject *(*np_unboxer)(np_context *cx, const ark_datum *datum);

typedef struct {
    np_unboxer unboxer;
    const char *import;
    _Atomic(PyObject *) target;
} np_kind;

/** Which type stands for a shared class. It is borrowed, and NULL once it is withdrawn. */
typedef struct np_class_entry {
    uint64_t id;
    _Atomic(PyTypeObject *) type;
    struct np_class_entry *next;
} np_class_entry;

struct np_state {
    /** The base of all proxies, and its subtypes with the heap's properties as attributes. */
    PyTypeObject *proxy_type, *object_type, *function_type;
    /** The metaclass of Sendable classes, their base, and the descriptor of their fields. */
    PyTypeObject *class_type, *record_type, *field_type;
    PyObject *undefined;
    PyObject *python_boxers[2];
    np_boxer boxers[2][NP_BOXER_LIMIT];
    /** Indexed by whether the object is shared, then by `ark_kind`. */
    np_kind kinds[2][NP_KIND_LIMIT];
    _Atomic(np_class_entry *) classes[NP_CLASS_BUCKETS];
};

/** The current interpreter's. Prefer `np_here()->state`, which is faster. */
np_state *np_find_state(void);

/* ---- The env of one thread in one interpreter (context.c) ---- */

/** The reference behind a proxy of a local object. */
typedef struct np_local {
    np_context *owner;
    napi_ref ref;
    uint64_t identity;
    struct np_local *next_dropped;
} np_local;

struct np_context {
    /** NULL once the env has been destroyed; likewise `state`. */
    _Atomic(PyInterpreterState *) interpreter;
    _Atomic(np_state *) state;
    napi_env env;
    /** Whether Python started the thread, so that the context ends with it. */
    bool is_guarded;
    /** While the env is being destroyed: the thread state that its finalizers may attach. */
    PyThreadState *closer;
    /** A dict from a name to the `Function` that a local object last inherited under it. */
    PyObject *methods;
    /** Dead proxies for reuse, by type; see proxy.c. */
    PyObject *shells[NP_SHELL_BUCKETS][NP_SHELLS_PER_BUCKET];
    /** Python buffers over its local objects, whose bytes a finalizer of the env may free. */
    atomic_size_t loans;
    /* The rest is private to context.c. */
    atomic_size_t holders;
    _Atomic(np_local *) dropped;
    pthread_t thread;
    bool thread_ended, closing;
    np_context *next_of_thread, *next_open;
};

#ifdef __GLIBC__
#define NP_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
#else
#define NP_THREAD_LOCAL _Thread_local
#endif
/** The context that this thread used last. Never NULL. */
extern NP_THREAD_LOCAL np_context *np_recent;
np_context *np_find_context(void);

/** The calling thread's context, made on first use. */
static inline np_context *np_here(void) {
    np_context *cx = np_recent;
    PyInterpreterState *known = atomic_load_explicit(&cx->interpreter, memory_order_relaxed);
    return NP_LIKELY(known == PyInterpreterState_Get()) ? cx : np_find_context();
}

/** As `np_here`, but with no call, for an object that remembers its state. */
static inline np_context *np_here_in(np_state *state) {
    np_context *cx = np_recent;
    np_state *known = atomic_load_explicit(&cx->state, memory_order_relaxed);
    return NP_LIKELY(known == state) ? cx : np_find_context();
}

/** Frees what other threads have left: references they dropped, and the envs of those that ended.
 */
void np_tidy(np_context *cx);
/** Destroys the envs of an interpreter that is ending. */
void np_close_contexts(np_state *state);
np_local *np_local_new(np_context *cx, napi_value value);
/** From any thread. */
void np_local_drop(np_local *local);

/* ---- Errors and scopes (errors.c) ---- */

/**
 * Raises what the env's last call failed with, and clears its pending exception. A Python
 * exception that is already set wins. Always gives NULL.
 */
PyObject *np_raise(napi_env env, napi_status status);

/**
 * Makes the Python exception that is set the env's pending error, unless it has one. If that error
 * comes back to `np_raise` on this thread, the very exception is raised again. Needs a scope.
 */
void np_throw(napi_env env);
/** A new reference to the dict under `key` in the thread state's own, made on first use. */
PyObject *np_thread_dict(const char *key);

/** Steals and raises `exception` again, after a call that reworded it and gave `outcome`. */
void np_raise_reworded(PyObject *exception, PyObject *outcome);

static inline int np_check(napi_env env, napi_status status) {
    if (NP_LIKELY(status == napi_ok)) return 0;
    np_raise(env, status);
    return -1;
}

/** `if (NP_FAILS(cx->env, napi_typeof, value, &type)) return NULL;` */
#define NP_FAILS(env, function, ...) (np_check(env, function(env, __VA_ARGS__)) < 0)

/** As `Py_EnterRecursiveCall`, which before 3.14 counts calls and cannot see the stack's size. */
static inline int np_enter_recursion(const char *where) {
    np_context *cx = np_here();
    if (cx == NULL || np_check(cx->env, ark_check_stack(cx->env)) < 0) return -1;
    return Py_EnterRecursiveCall(where);
}

/** A handle scope that opens only if something needs it. It starts as `{0}`. */
typedef struct {
    napi_handle_scope handle;
} np_scope;

static inline int np_scope_open(np_context *cx, np_scope *scope) {
    if (scope->handle != NULL) return 0;
    return np_check(cx->env, napi_open_handle_scope(cx->env, &scope->handle));
}

void np_scope_close_slow(np_context *cx, np_scope *scope);
/** Forgets why the last call failed, so raise first. */
static inline void np_scope_close(np_context *cx, np_scope *scope) {
    if (scope->handle != NULL) np_scope_close_slow(cx, scope);
}

/** Runs `body` in the thread's context and a scope of its own. */
typedef PyObject *(*np_scoped_body)(np_context *cx, PyObject *self, PyObject *argument);
PyObject *np_scoped(np_scoped_body body, PyObject *self, PyObject *argument);

/** Defines a `PyCFunction` whose body has `cx`, `self` and `argument`, and an open scope. */
#define NP_SCOPED(name)                                                                            \
    static PyObject *name##_body(np_context *cx, PyObject *self, PyObject *argument);              \
    static PyObject *name(PyObject *self, PyObject *argument) {                                    \
        return np_scoped(name##_body, self, argument);                                             \
    }                                                                                              \
    static PyObject *name##_body(np_context *cx, __attribute__((unused)) PyObject *self,           \
                                 __attribute__((unused)) PyObject *argument)

/* ---- Proxies (proxy.c, function.c) ---- */

/** Exactly one member is set. A subtype that adds none can be mixed with `Sendable`. */
typedef struct {
    PyObject ob_base;
    ark_root root;
    np_local *local;
} np_proxy;

void np_proxy_dealloc(PyObject *self);
void np_free_shells(np_context *cx);

static inline bool np_is_proxy(np_state *state, PyObject *object) {
    return Py_TYPE(object)->tp_dealloc == np_proxy_dealloc ||
           PyObject_TypeCheck(object, state->proxy_type);
}

/** The root of a proxy. If its object is local, it raises. */
ark_root np_no_root(PyObject *proxy);
static inline ark_root np_root(PyObject *proxy) {
    ark_root root = ((np_proxy *)proxy)->root;
    return NP_LIKELY(root != NULL) ? root : np_no_root(proxy);
}

/** A proxy of `type` that owns `root`. It releases the root if it fails. */
PyObject *np_wrap_root(PyTypeObject *type, ark_root root);
/** A proxy of `type` for a shared or local object. */
PyObject *np_wrap(np_context *cx, PyTypeObject *type, napi_value value);
/**
 * Makes the instances of a new subclass cheaper, if they hold no Python object. A user's class must
 * stay `collectable`: its instances hold it, and its methods hold the globals that hold them.
 */
void np_slim_type(PyTypeObject *type, bool collectable);
/** Boxes the arguments and calls without the GIL. A NULL `receiver` constructs. Needs a scope. */
PyObject *np_invoke(np_context *cx, napi_value function, napi_value receiver, PyObject *const *args,
                    size_t count);
/** A `Function` for a class, in place of the Python class that mirrors it. NULL gives None. */
PyObject *np_wrap_class(np_context *cx, napi_value value);
/** As `np_from_value`, but a function is bound to `receiver`. */
PyObject *np_from_member(np_context *cx, napi_value value, PyObject *receiver);

/* ---- Python to heap (box.c) ---- */

#define NP_MAX_SAFE_INTEGER ((INT64_C(1) << 53) - 1)

int np_box_slow(np_context *cx, np_scope *scope, PyObject *object, np_purpose purpose,
                ark_datum *result);

/** Boxes the commonest values, with no env and no error. False means that it takes `np_box`. */
NP_INLINE bool np_box_simple(PyObject *object, ark_datum *result) {
    PyTypeObject *type = Py_TYPE(object);
    if (type == &PyFloat_Type) {
        result->type = ark_datum_double;
        result->as.number = PyFloat_AS_DOUBLE(object);
        return true;
    }
    if (type == &PyLong_Type) {
        result->type = ark_datum_integer;
#if PY_VERSION_HEX >= 0x030C0000
        if (NP_LIKELY(PyUnstable_Long_IsCompact((PyLongObject *)object))) {
            result->as.integer = PyUnstable_Long_CompactValue((PyLongObject *)object);
            return true;
        }
#endif
        int overflow;
        result->as.integer = PyLong_AsLongLongAndOverflow(object, &overflow);
        return overflow == 0;
    }
    if (type == &PyUnicode_Type && PyUnicode_IS_COMPACT_ASCII(object)) {
        result->type = ark_datum_ascii;
        result->as.text.bytes = (const char *)((PyASCIIObject *)object + 1);
        result->as.text.length = (size_t)PyUnicode_GET_LENGTH(object);
        return true;
    }
    if (type->tp_dealloc == np_proxy_dealloc && ((np_proxy *)object)->root != NULL) {
        result->type = ark_datum_root;
        result->as.object.root = ((np_proxy *)object)->root;
        return true;
    }
    if (object != Py_None) return false;
    result->type = ark_datum_null;
    return true;
}

/** A datum to store, good while `object` lives and until `scope` closes. May run Python code. */
static inline int np_box(np_context *cx, np_scope *scope, PyObject *object, ark_datum *result) {
    if (NP_LIKELY(np_box_simple(object, result))) return 0;
    return np_box_slow(cx, scope, object, np_to_store, result);
}

/** A handle in the innermost scope, which the caller has opened. */
napi_value np_to_value(np_context *cx, PyObject *object, np_purpose purpose);
/** Likewise in any env of this thread; but only the thread's own takes what is not sendable. */
napi_value np_to_foreign_value(napi_env env, PyObject *object);
/** Adds a fallback. Those for `np_to_pass` go first when a value is passed. Only from `exec`. */
int np_register_boxer(np_state *state, np_purpose purpose, np_boxer boxer);
/** Likewise for "module:name", which gives a value to box instead, or `NotImplemented`. */
int np_register_python_boxer(np_state *state, np_purpose purpose, const char *import);

/* ---- Heap to Python (unbox.c) ---- */

PyObject *np_ascii_string(ark_text text);
PyObject *np_unbox_slow(np_context *cx, const ark_datum *datum);

/** The Python value of a datum that was just read. It takes over a root and deletes a handle. */
static inline PyObject *np_unbox(np_context *cx, const ark_datum *datum) {
    if (datum->type == ark_datum_double) return PyFloat_FromDouble(datum->as.number);
    if (datum->type == ark_datum_integer) return PyLong_FromLongLong(datum->as.integer);
    return np_unbox_slow(cx, datum);
}

/** The Python value of a handle, which stays good. NULL gives None. */
PyObject *np_from_value(np_context *cx, napi_value value);
/** Likewise from any env of this thread; but a local object converts only from `cx`'s own. */
PyObject *np_from_foreign_value(np_context *cx, napi_env env, napi_value value);
/** What `np_unbox` does with a root or a handle when its kind has no unboxer. */
PyObject *np_unbox_object(np_context *cx, const ark_datum *datum);

/**
 * Names what stands for shared or local objects of a kind: "module:name", imported on first sight.
 * It is a subtype of `Proxy`, or else a function that turns an `Object` proxy into the value.
 * Instances of Sendable classes that extend the kind keep their own class.
 */
void np_register_kind(np_state *state, ark_kind kind, bool shared, const char *import);
/** Takes over the unboxing of a kind altogether. Only from `exec`. */
void np_register_unboxer(np_state *state, ark_kind kind, bool shared, np_unboxer unboxer);
/** Makes `type` stand for the instances of a shared class, in place of any earlier one. */
np_class_entry *np_register_class(np_state *state, uint64_t id, PyTypeObject *type);

/** A borrowed reference, or NULL with no exception. */
static inline PyTypeObject *np_known_class(np_state *state, uint64_t id) {
    np_class_entry *entry =
        atomic_load_explicit(&state->classes[id % NP_CLASS_BUCKETS], memory_order_acquire);
    for (; entry != NULL; entry = entry->next) {
        PyTypeObject *type = atomic_load_explicit(&entry->type, memory_order_relaxed);
        if (entry->id == id && type != NULL) return type;
    }
    return NULL;
}

/* ---- Sendable classes (class.c, record.c, field.c) ---- */

/** A data descriptor for one field. */
typedef struct {
    PyObject ob_base;
    np_state *state;
    ark_field handle;
    /** Interned. */
    PyObject *name;
    /** What the field takes, in words. */
    PyObject *expected;
    /** Makes the default of each instance, or is NULL. */
    PyObject *factory;
    /** See spare.h. */
    PyObject *spare;
    /** Whether the shared class holds a default. */
    bool has_default;
    /** Whether the constructor takes it. */
    bool init;
    /** Whether `undefined` reads as None, not as a missing attribute. */
    bool optional;
    /** Whether it is likely to hold a number, which can be read with no env. */
    bool numeric;
} np_field;

enum { NP_SHORTCUTS = 32 };

/** A field by the address of its name. */
typedef struct {
    PyObject *name;
    np_field *field;
} np_shortcut;

/** How a Python class maps to its shared class. Once it is bound, only `checked_version` changes.
 */
typedef struct {
    np_state *state;
    /** Keeps `state` and `entry` good. */
    PyObject *module;
    np_class_entry *entry;
    ark_root shared_class;
    /** A tuple of `np_field`, in the order of `ark_new_record`. */
    PyObject *fields;
    bool has_post_init;
    /** A version of the class at which no shortcut's field was hidden by another attribute. */
    atomic_uint checked_version;
    np_shortcut shortcuts[NP_SHORTCUTS];
    /** So many positional arguments set the first fields, and leave the rest to plain defaults. */
    Py_ssize_t quick_least, quick_most;
    /** The index of the field that each positional argument sets. */
    Py_ssize_t positional_count;
    Py_ssize_t positions[];
} np_layout;

typedef struct {
    PyHeapTypeObject heap_type;
    /** NULL until the shared class is defined, which forward references postpone. */
    _Atomic(np_layout *) layout;
} np_class;

/** The layout of a Sendable class, whose shared class it defines if need be. */
np_layout *np_layout_of(np_state *state, PyTypeObject *type);
/** The `tp_new` of Sendable classes: an instance that holds only its defaults. */
PyObject *np_record_new(PyTypeObject *type, PyObject *args, PyObject *keywords);
PyObject *np_record_call(PyObject *type, PyObject *const *args, size_t flags, PyObject *names);
void np_add_shortcuts(np_layout *layout);
PyObject *np_record_getattr(PyObject *self, PyObject *name);
int np_record_setattr(PyObject *self, PyObject *name, PyObject *value);
int np_field_set(PyObject *field, PyObject *object, PyObject *value);
/** If a `FieldTypeError` is set, rewords it to name the class, the field and both types. */
void np_explain_refusal(np_field *field, PyTypeObject *owner, PyObject *value);

/* The specs of the types in `np_state`. */
extern PyType_Spec np_proxy_spec, np_object_spec, np_function_spec, np_class_spec, np_record_spec,
    np_field_spec;

#endif
