/**
 * Steps through a program. That fills its profile, and does whatever its native code leaves out:
 * exceptions, paths that were never seen, and all that follows a failed guard until the next loop.
 */
#include "python/jit/unit.h"

#include "python/jit/notice.h"

/** The compiler's thread is told about a program each time that it gains so much heat. */
enum { HEAT_PER_NOTICE = 1024 };

static void warm(np_program *program, uint64_t *steps) {
    NP_COUNT(&program->steps, *steps);
    int64_t left = LOAD_RELAXED(&program->steps_to_observe);
    if (left > 0) {
        STORE_RELAXED(&program->steps_to_observe, left - (int64_t)*steps);
        if (left <= (int64_t)*steps) np_jit_wake();
    }
    *steps = 0;
    NP_COUNT(&program->heat, 1);
    if (LOAD_RELAXED(&program->heat) % HEAT_PER_NOTICE == 0) np_jit_wake();
}

NP_INLINE value operand(const np_program *program, const value *frame, int which) {
    return which >= 0 ? frame[which] : program->constants[~which];
}

static bool burn_fuel(np_run *run, value *top) {
    return NP_LIKELY(--run->core.fuel >= 0) || np_jit_refuel(&run->core, top);
}

/** Gives JIT_REFUSED if there is no native code that takes this frame. */
static value enter_native(np_run *run, np_program *program, value *frame, value *top, int position,
                          int depth) {
    const np_native_code *native = LOAD_ACQUIRE(&program->native);
    if (native == NULL || LOAD_RELAXED(&program->steps_to_observe) > 0 ||
        !np_unit_holds(&run->core, native->unit, top))
        return run->exception != NULL ? VALUE_EMPTY : JIT_REFUSED;
    value result = native->enter(&run->core, frame, depth, position);
    if (!NP_LIKELY(result != JIT_REFUSED)) NP_COUNT(&native->unit->refusals, 1);
    return result;
}

static value catch_exception(np_run *run, value *top) {
    run->core.top = top;
    value caught = np_jit_enter_python(run) ? np_jit_hold(run, run->exception) : VALUE_EMPTY;
    if (run->has_gil) Py_XSETREF(run->exception, np_take_exception());
    np_jit_leave_python(run);
    return caught;
}

static void reraise(np_run *run, value exception, value *top) {
    run->core.top = top;
    if (np_jit_enter_python(run)) run->exception = Py_NewRef((PyObject *)jit_untagged(exception));
    np_jit_leave_python(run);
}

/** Steps from `position`, or from its handler if an exception is set. */
static value step_from(np_run *run, np_program *program, value *frame, int position, int depth) {
    uint64_t steps = 0;
    for (;; steps++) {
        np_site *site = &program->sites[position];
        value *operands = frame + site->height, result = VALUE_NULL;
        if (!NP_LIKELY(run->exception == NULL)) {
            run->core.top = operands;
            if (site->op != NP_RERAISE && !np_jit_add_traceback(run, site)) return VALUE_EMPTY;
            if ((position = site->handler) == NP_NO_PLACE) return VALUE_EMPTY;
            site = &program->sites[position];
            result = catch_exception(run, frame + site->height);
            if (result == VALUE_EMPTY) return VALUE_EMPTY;
            np_note_sort(&site->result_sorts, frame[site->target] = result);
            position++;
            continue;
        }
        for (size_t i = 0; i < site->count; i++)
            operands[i] = operand(program, frame, site->operands[i]);
        int following = position + 1;
        switch (site->op) {
        case NP_MOVE: result = operands[0]; break;
        case NP_JUMP: following = site->yes; break;
        case NP_BRANCH:
            result = operands[0] == VALUE_TRUE ? VALUE_TRUE : VALUE_NULL;
            following = operands[0] == VALUE_TRUE ? site->yes : site->no;
            break;
        case NP_SAME: result = boolean_value(operands[0] == operands[1]); break;
        case NP_MARK: result = small_integer_value(run->core.hidden_calls); break;
        case NP_RETURN:
            np_note_sort(&site->result_sorts, operands[0]);
            warm(program, &steps);
            return operands[0];
        case NP_RERAISE: reraise(run, operands[0], operands); break;
        case NP_LOOP:
            np_note_sort(&site->result_sorts, result);
            if (!burn_fuel(run, operands)) break;
            warm(program, &steps);
            result = enter_native(run, program, frame, operands, position, depth);
            if (result == JIT_EXIT) {
                np_jit_restore_frame(run, frame, &position);
                continue;
            }
            if (result != JIT_REFUSED && result != VALUE_EMPTY) return result;
            result = VALUE_NULL;
            break;
        default: result = np_jit_perform(&run->core, site, operands, depth);
        }
        if (!NP_LIKELY(run->exception == NULL)) continue;
        np_note_sort(&site->result_sorts, result);
        if (site->target != NP_NO_PLACE) frame[site->target] = result;
        position = following;
    }
}

value np_jit_resume(jit_run *core, value *frame, int depth) {
    int position;
    np_program *program = np_jit_restore_frame((np_run *)core, frame, &position);
    return step_from((np_run *)core, program, frame, position, depth);
}

value np_jit_run(np_run *run, np_program *program, value *frame, int depth) {
    value *top = frame + program->parameter_count;
    if (!burn_fuel(run, top)) return VALUE_EMPTY;
    value result = enter_native(run, program, frame, top, NP_NO_PLACE, depth);
    if (NP_LIKELY(result > JIT_REFUSED || result == VALUE_EMPTY)) return result;
    if (result == JIT_EXIT) return np_jit_resume(&run->core, frame, depth);
    while (top < frame + program->variable_count) *top++ = VALUE_EMPTY;
    return step_from(run, program, frame, 0, depth);
}
