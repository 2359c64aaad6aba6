/**
 * Finds the instruction before the running one. Every read of a field asks, so this uses CPython's
 * private frames: the public way makes a frame object, and costs several times the read.
 */
#include "python/objects/update.h"

#include <opcode.h>

#define Py_BUILD_CORE
#if PY_VERSION_HEX >= 0x030E0000
#include <internal/pycore_interpframe_structs.h>
#else
#include <internal/pycore_frame.h>
#endif
#undef Py_BUILD_CORE

/** An instruction is two bytes: its opcode and its argument. */
enum { UNIT = 2 };

NP_INLINE const uint8_t *running_instruction(void) {
#if PY_VERSION_HEX >= 0x030D0000
    const struct _PyInterpreterFrame *frame = PyThreadState_GetUnchecked()->current_frame;
    return frame != NULL ? (const uint8_t *)frame->instr_ptr : NULL;
#else
    const struct _PyInterpreterFrame *frame = _PyThreadState_UncheckedGet()->cframe->current_frame;
    return frame != NULL ? (const uint8_t *)frame->prev_instr : NULL;
#endif
}

typedef enum { UNRELATED, COPIES, EXTENDS, HIDES } opcode_role;

static const uint8_t roles[UINT8_MAX + 1] = {
    [COPY] = COPIES,
    [EXTENDED_ARG] = EXTENDS,
#if PY_VERSION_HEX >= 0x030C0000
    [INSTRUMENTED_LINE] = HIDES,
    [INSTRUMENTED_INSTRUCTION] = HIDES,
#else
    [EXTENDED_ARG_QUICK] = EXTENDS,
#endif
};

/** An attribute's read follows `COPY 1`, and a subscript's `COPY 2`. */
NP_INLINE bool copies_target(const uint8_t *unit) {
    return unit[0] == COPY && (unit[1] == 1 || unit[1] == 2);
}

/** By the code as it was compiled, in which no cache looks like an instruction. */
NP_NOINLINE bool surely_follows_copy(void) {
    PyFrameObject *frame = PyEval_GetFrame();
    if (frame == NULL) return false;
    PyCodeObject *code = PyFrame_GetCode(frame);
    PyObject *compiled = PyCode_GetCode(code);
    Py_DECREF(code);
    if (compiled == NULL) return PyErr_Clear(), true;
    const uint8_t *units = (const uint8_t *)PyBytes_AS_STRING(compiled);
    int at = PyFrame_GetLasti(frame) - UNIT;
    while (at > 0 && units[at] == EXTENDED_ARG) at -= UNIT;
    bool follows = at >= 0 && copies_target(units + at);
    Py_DECREF(compiled);
    return follows;
}

NP_NOINLINE bool follows_copy(const uint8_t *before) {
    if (roles[before[0]] == EXTENDS) before -= UNIT;
    if (roles[before[0]] == UNRELATED || (before[0] == COPY && !copies_target(before)))
        return false;
    // The last word of an inline cache may look like a COPY. That must not end a true note.
    return (before[0] == COPY && np_recent->noted.holder == NULL) || surely_follows_copy();
}

bool np_reads_to_update(void) {
    const uint8_t *running = running_instruction();
    return running != NULL && !NP_LIKELY(roles[running[-UNIT]] == UNRELATED) &&
           follows_copy(running - UNIT);
}
