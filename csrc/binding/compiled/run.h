/*
 * A run: one call from Python or from a host into compiled code, with all that it calls in turn.
 *
 * - Its mutator runs throughout, except while Python does something for it.
 * - It has a stack of roots of its own, which is not on the C stack, since a callback may switch
 *   stacks. The collector marks the words from `roots` to `top`. Compiled code writes there only
 *   before a safepoint, and holds bare values in between.
 * - Runs are reused and never freed.
 */
#pragma once

#include "binding/compiled/words.h"

/* What Python's operators make of the instances of one class. */
enum {
    JIT_ALWAYS_TRUE = 1,       /* it has no __bool__ and no __len__ */
    JIT_EQUALS_ITSELF = 2,     /* == and hash go by identity; for an enum, by member */
    JIT_IS_ENUM = 4,           /* so two coded values that are equal are one Python object */
    JIT_IS_PLAIN_TUPLE = 8,    /* a named tuple that overrides nothing of tuple's */
    JIT_IS_ITS_VALUE = 16,     /* an enum whose members compare and hash as their int or str does */
    JIT_IS_OF_ITS_CLASS = 32,  /* `__class__` is what `type` gives */
    JIT_EQUALS_BY_FIELDS = 64, /* == and hash are those of `frozen=True, eq=True` */
    JIT_ORDERS_BY_FIELDS = 128, /* it has `order=True`, over the same fields */
};

typedef struct {
    const shape *shape;
    void *python_class;
    /* The traits hold while the class has the version that was seen. */
    const uint32_t *version;
    _Atomic uint32_t seen_version, traits;
} jit_class;

enum { JIT_CLASS_TABLE_SIZE = 1 << 13, JIT_ROOT_STACK_WORDS = 1 << 18, JIT_SHORT_WORK = 2048 };

typedef struct jit_run jit_run;

/* A Python object that the run has lately come to hold: see python/jit/held.c. */
typedef struct {
    value word;
    uint32_t root;  /* where it was last found */
    bool is_stored; /* a local container may have it */
} jit_fresh;

enum { JIT_MOST_FRESH = 16 };

/* What only the extension can do. Each may be a safepoint, with the roots up to `top`. */
typedef struct {
    /* Does one instruction by any means. Its operands are the topmost roots. Empty if it raised. */
    value (*perform)(jit_run *run, void *site, value *operands, int depth);
    /* Finishes the call whose native code has just left by an exit. Empty if it raised. */
    value (*resume)(jit_run *run, value *frame, int depth);
    /* For when the fuel is used up. False if an exception has been raised, such as Ctrl-C. */
    bool (*refuel)(jit_run *run, value *top);
    /* Whether all that a unit assumes about Python's objects is still so. It sets `has_raised`. */
    bool (*holds)(jit_run *run, void *unit, value *top);
    /* Lets the GIL go before a wait. False if the wait must be left to Python instead. */
    bool (*may_block)(jit_run *run);
} jit_services;

struct jit_run {
    /* Each turn of a loop takes one. It bounds the time between two safepoints. */
    int64_t fuel;
    mutator *mutator;
    napi_env env;
    value *roots, *top, *roots_limit;
    uintptr_t stack_floor;
    const jit_services *services;
    /* The exit that native code last left by: its unit, and its number there. */
    void *exit_unit;
    uint32_t exit;
    /* Counts the properties, operators' methods and steps in CPython that may have stored. */
    uint32_t hidden_calls;
    /* Whether the native function in progress has its arguments among the roots. */
    bool may_poll;
    /* After a safepoint in native code: whether the code may go on, and if not, why. */
    bool unit_holds, has_raised;
    /* An object whose class had no known traits. Python is asked, and the function runs again. */
    value unknown_object;
    _Atomic(jit_class *) *classes;
    jit_run *next;
    size_t fresh_count;
    jit_fresh fresh[JIT_MOST_FRESH];
};

/* `size` is that of a struct that starts with the run. It needs no running mutator. */
jit_run *jit_run_new(size_t size) ARK_PRIVATE(jit_run_new);

/* Whether a Sendable class may have instances that do not inherit from it. */
extern atomic_bool jit_has_virtual_classes ARK_PRIVATE(jit_has_virtual_classes);

/* For a call of compiled code. `depth` is how many more calls Python would allow inside it. */
INLINE bool jit_has_room(const jit_run *run, const value *frame, int depth) {
    return depth > 0 && frame < run->roots_limit &&
           (uintptr_t)__builtin_frame_address(0) > run->stack_floor;
}

INLINE size_t jit_class_position(const shape *s) {
    return cache_position((uintptr_t)s, JIT_CLASS_TABLE_SIZE);
}

/* The class of a shared object. If this gives NULL, decline. */
INLINE const jit_class *jit_class_of(jit_run *run, value object) {
    const shape *s = object_shape(value_cell(object));
    for (size_t at = jit_class_position(s);; at = (at + 1) % JIT_CLASS_TABLE_SIZE) {
        const jit_class *known = LOAD_ACQUIRE(&run->classes[at]);
        if (UNLIKELY(known == NULL)) break;
        if (UNLIKELY(known->shape != s)) continue;
        if (LIKELY(__atomic_load_n(known->version, __ATOMIC_RELAXED) ==
                   LOAD_ACQUIRE(&known->seen_version)))
            return known;
        break;
    }
    run->unknown_object = object;
    return NULL;
}

/* False also if that is not known, so decline rather than conclude the opposite. */
INLINE bool jit_has_trait(jit_run *run, value object, unsigned trait) {
    const jit_class *known = jit_class_of(run, object);
    return known != NULL && (LOAD_RELAXED(&known->traits) & trait);
}

/*
 * Before work on so many items. If this is false, decline: the function is then called again with
 * its arguments rooted, and should call jit_breathe every JIT_SHORT_WORK items or so.
 */
INLINE bool jit_may_work(jit_run *run, size_t items) {
    run->fuel -= (int64_t)(items / 8);
    return items <= JIT_SHORT_WORK || run->may_poll;
}

/* Roots a value until the native function returns. Only if `may_poll`, and a few at most. */
INLINE void jit_keep(jit_run *run, value v) {
    if (run->may_poll) *run->top++ = v;
}

INLINE void jit_breathe(jit_run *run) {
    if (run->may_poll) mutator_poll(run->mutator);
}
