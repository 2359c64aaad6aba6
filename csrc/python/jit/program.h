/**
 * A program: the instructions of one function, as `napi_py.jit._ir` describes them, and its
 * profile.
 *
 * - A frame is a program's registers on a run's roots. An instruction's operands are copied above
 *   those in use, where they are also the start of a callee's frame.
 * - Any number of threads run one program. They race on its profile, which is only a hint.
 */
#ifndef NAPI_PY_JIT_PROGRAM_H
#define NAPI_PY_JIT_PROGRAM_H

#include "python/jit/target.h"

typedef enum {
    NP_MOVE,
    NP_JUMP,
    NP_BRANCH,
    NP_LOOP,
    NP_RETURN,
    NP_SAME,
    NP_MARK,
    NP_CATCH,
    NP_RERAISE,
    NP_BOUND,
    NP_RAISE,
    NP_GLOBAL,
    NP_APPLY,
    NP_GET,
    NP_SET,
    NP_SET_BACK,
    NP_ITEM_BACK,
    NP_METHOD,
    NP_CALL,
    NP_NEW,
} np_op;

enum { NP_MARK_OPERAND = 4, NP_PROFILED_OPERANDS = 3, NP_MOST_PARAMETERS = 64, NP_NO_PLACE = -1 };

/** What a site's name or callee means for one shape, sort or Python object. */
typedef struct np_meaning {
    value key;
    np_link *link;
    struct np_meaning *next;
} np_meaning;

/** How a call that is left to Python gets its operands. `napi_py.jit._programs` has the same. */
typedef enum {
    NP_CALL_PLAINLY,
    NP_CALL_BY_NAME,
    NP_CALL_UNBOUND,
    NP_CALL_TO_UPDATE,
    NP_CALL_FORMS
} np_call_form;

typedef struct np_program np_program;

/** One instruction. */
typedef struct {
    np_op op;
    bool has_receiver, may_defer, has_method, is_exceptional, has_keywords, is_optional;
    /** Registers. The first `height` are in use. */
    int target, height;
    /** Positions. */
    int yes, no, handler;
    size_t count;
    /** A register, or the complement of a constant's index. */
    const int *operands;
    const jit_native *native;
    np_link *link;
    np_program *program;
    /** The front end's `Site`, and the name of an attribute. */
    PyObject *described, *name;
    _Atomic(PyObject *) fallbacks[NP_CALL_FORMS];
    _Atomic(np_meaning *) meanings;
    atomic_uint lessons, python_count;
    /** Whether its native function has had work that takes a safepoint. */
    atomic_bool needs_roots;
    /** A bit for each `jit_sort` that has been seen. */
    _Atomic uint64_t result_sorts, operand_sorts[NP_PROFILED_OPERANDS];
} np_site;

/** A program's native code. */
typedef struct np_native_code {
    struct np_unit *unit;
    value (*enter)(jit_run *run, value *frame, int depth, int position);
} np_native_code;

struct np_program {
    np_handle handle;
    PyFunctionObject *function;
    /** What the function had when it was lowered. `prefixed_code` stands in for `code`. */
    PyObject *code, *prefixed_code, *defaults, *keyword_defaults;
    size_t site_count, parameter_count, variable_count, register_count;
    np_site *sites;
    value *constants;
    PyObject *constant_objects;
    int *operands;
    _Atomic(np_native_code *) native;
    bool may_store;
    atomic_bool is_enabled, is_strict;
    /** Calls and turns of loops that were stepped, their instructions, and those left to Python. */
    _Atomic uint64_t heat, steps, python_steps;
    /** While this is above 0, steps count it down, and its native code is passed over. */
    _Atomic int64_t steps_to_observe;
};

extern const np_handle_kind np_program_kind;

/** Whether calling the function may mean running the program. It needs no GIL. */
NP_INLINE bool np_program_is_current(const np_program *program) {
    const PyFunctionObject *function = program->function;
    PyObject *code = __atomic_load_n(&function->func_code, __ATOMIC_RELAXED);
    return LOAD_RELAXED(&program->is_enabled) &&
           (code == program->code || code == program->prefixed_code) &&
           __atomic_load_n(&function->func_defaults, __ATOMIC_RELAXED) == program->defaults &&
           __atomic_load_n(&function->func_kwdefaults, __ATOMIC_RELAXED) ==
               program->keyword_defaults;
}

/** A count that may lose an addition costs no locked instruction. */
#define NP_COUNT(counter, more) STORE_RELAXED(counter, LOAD_RELAXED(counter) + (more))

NP_INLINE void np_note_sort(_Atomic uint64_t *sorts, value v) {
    uint64_t bit = UINT64_C(1) << (value_is_small_integer(v) ? JIT_INT : jit_sort_of(v));
    if (!NP_LIKELY(LOAD_RELAXED(sorts) & bit)) atomic_fetch_or(sorts, bit);
}

/*
 * In all of these the mutator is running, and `depth` is how many more calls Python would allow.
 * Each gives VALUE_EMPTY, with `run->exception` set, if it raises.
 */

/** Runs a program whose arguments are the topmost roots. There is room for its frame. */
value np_jit_run(np_run *run, np_program *program, value *frame, int depth);
/** As `jit_services.perform`. */
value np_jit_perform(jit_run *core, void *site, value *operands, int depth);
/** Leaves an instruction to CPython. */
value np_jit_ask_python(np_run *run, np_site *site, np_call_form form, const value *operands,
                        int depth);
/** Gives the exception the instruction's place in the traceback. False if Python has ended. */
bool np_jit_add_traceback(np_run *run, np_site *site);

/** What the site's name means for `subject`, or what a call of it does. Empty if Python must say.
 */
value np_jit_meaning_slowly(np_run *run, np_site *site, value subject, value key);

NP_INLINE value np_jit_meaning(np_run *run, np_site *site, value subject) {
    value key = jit_is_foreign(subject)           ? subject
                : value_is_shared_object(subject) ? cell_payload(value_cell(subject))
                                                  : small_integer_value(jit_sort_of(subject));
    for (np_meaning *known = LOAD_ACQUIRE(&site->meanings); known != NULL; known = known->next)
        if (known->key == key) return np_link_content(run, known->link);
    return np_jit_meaning_slowly(run, site, subject, key);
}

#endif
