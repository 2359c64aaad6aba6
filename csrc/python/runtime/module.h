/** The parts of the extension, and the state that it has in each interpreter. */
#ifndef NAPI_PY_MODULE_H
#define NAPI_PY_MODULE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <pthread.h>
#include <stdatomic.h>

#include "ark/constructor.h"
#include "ark/sendable.h"
#include "binding/datum.h"
#include "binding/objects.h"
#include "napi/native_api.h"
#include "python/runtime/python_names.h"

#if PY_VERSION_HEX < 0x030D0000
#define Py_IsFinalizing _Py_IsFinalizing
#endif

#define NP_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define NP_INLINE static inline __attribute__((always_inline))
#define NP_NOINLINE static __attribute__((noinline))
/** For a method table: any of CPython's function signatures. */
#define NP_FUNCTION(function) ((PyCFunction)(void (*)(void))(function))

/** Before Python 3.13 the GIL is all there is. Either is let go when Python code runs. */
#ifndef Py_BEGIN_CRITICAL_SECTION
#define Py_BEGIN_CRITICAL_SECTION(object) {
#define Py_END_CRITICAL_SECTION() }
#endif

/**
 * Brackets a call of Python code inside a critical section, and lets go of its object meanwhile.
 * That code may switch to a greenlet that wants the object, and would wait for its own thread.
 * Detaching suspends every section, and only the innermost is resumed.
 */
#if defined(Py_GIL_DISABLED) && PY_VERSION_HEX >= 0x030E0000
#define NP_BEGIN_UNLOCKED()                                                                        \
    {                                                                                              \
        PyMutex unshared = {0};                                                                    \
        Py_BEGIN_CRITICAL_SECTION_MUTEX(&unshared);                                                \
        PyEval_RestoreThread(PyEval_SaveThread())
#define NP_END_UNLOCKED()                                                                          \
    Py_END_CRITICAL_SECTION();                                                                     \
    }
#else
#define NP_BEGIN_UNLOCKED() {
#define NP_END_UNLOCKED() }
#endif

enum { NP_KIND_LIMIT = 64, NP_BOXER_LIMIT = 16, NP_CLASS_BUCKETS = 1024, NP_IDENTITY_TABLES = 64 };

static inline size_t np_hash_address(const void *address) {
    return (uintptr_t)address * UINT64_C(0x9E3779B97F4A7C15) >> 32;
}

typedef struct np_state np_state;
typedef struct np_context np_context;
typedef struct np_identities np_identities;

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
/** Likewise for a type that only the module needs. Gives 0 or -1. */
int np_add_base_type(PyObject *module, PyType_Spec *spec, PyTypeObject *base);
/** Adds a function whose `__module__` is the public module `home`. Gives 0 or -1. */
int np_add_public_function(PyObject *module, const char *home, const char *name,
                           PyMethodDef *definition);
PyObject *np_import(np_name name);
/** Imports a function and calls it. `format` is that of `Py_BuildValue` and must give a tuple. */
PyObject *np_call_python(np_name name, const char *format, ...);
/** Reads the arguments `(key, /, default)` of a method. With no default, `otherwise` stays. */
static inline bool np_find_default(const char *method, PyObject *const *args, Py_ssize_t count,
                                   PyObject *names, PyObject **otherwise) {
    Py_ssize_t named = names == NULL ? 0 : PyTuple_GET_SIZE(names);
    if (count < 1 || count + named > 2 ||
        (named == 1 && PyUnicode_CompareWithASCIIString(PyTuple_GET_ITEM(names, 0), "default"))) {
        PyErr_Format(PyExc_TypeError, "%s() takes a key and an optional default", method);
        return false;
    }
    if (count + named == 2) *otherwise = args[1];
    return true;
}

/** Takes the Python exception that is set, or gives NULL; and sets it again, stealing it. */
PyObject *np_take_exception(void);
void np_restore_exception(PyObject *exception);

/** Why a value is boxed. A value that is passed may become a local object, or a copy. */
typedef enum { np_to_store, np_to_pass } np_purpose;

/** Gives 1 and a handle, 0 if the type is not its own, or -1. A scope is open. */
typedef int (*np_boxer)(np_context *cx, PyObject *object, napi_value *result);
/** Gives the Python value for a root or a handle. It owns a root, even when it fails. */
typedef PyObject *(*np_unboxer)(np_context *cx, const ark_datum *datum);

typedef struct {
    np_unboxer unboxer;
    np_name import;
    _Atomic(PyTypeObject *) type;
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
    PyObject *python_boxers;
    np_boxer boxers[2][NP_BOXER_LIMIT];
    /** Indexed by whether the object is shared, then by `ark_kind`. */
    np_kind kinds[2][NP_KIND_LIMIT];
    _Atomic(np_class_entry *) classes[NP_CLASS_BUCKETS];
    /** The live proxies; see objects/identity.h. */
    np_identities *identities[NP_IDENTITY_TABLES];
};

/** The current interpreter's. Prefer `np_here()->state`, which is faster. */
np_state *np_find_state(void);

/* The specs of the types in `np_state`. */
extern PyType_Spec np_proxy_spec, np_object_spec, np_function_spec, np_class_spec, np_record_spec,
    np_field_spec;

#endif
