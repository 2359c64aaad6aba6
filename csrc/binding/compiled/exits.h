/* What the extension and a shared object of generated code know about each other. */
#pragma once

#include "binding/compiled/run.h"

/* What native code gives besides a value: it has left by an exit, or does not take this frame. */
#define JIT_EXIT VALUE_REMOVED
#define JIT_REFUSED VALUE_UNDEFINED

/* Enters at the loop at `position`, or if that is negative at the start. */
typedef value jit_entry(jit_run *run, value *frame, int depth, int position);

/* The shared object's one export, `jit_unit`. */
typedef struct {
    const char *build_id;
    /* The addresses that the code uses, which the extension fills in, as it does `unit`. */
    uint64_t *words;
    /* For each program; NULL for one that only the unit's own code calls. */
    jit_entry *const *entries;
    void *unit;
    _Atomic bool is_taken;
} jit_unit_head;
