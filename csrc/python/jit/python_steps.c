/** Has CPython do an instruction, and gives exceptions their tracebacks. */
#include "python/jit/program.h"

#include "python/objects/update.h"

/** An operation in Python takes about as long as so many turns of a native loop. */
enum { FUEL_PER_STEP = 16, FEW_ARGUMENTS = 8, DEPTH_FOR_THE_FRONT_END = 50 };

static PyObject *fallback_of(np_site *site, np_call_form form) {
    PyObject *known = LOAD_ACQUIRE(&site->fallbacks[form]);
    if (NP_LIKELY(known != NULL)) return known;
    int *calls_left = np_jit_calls_left(PyThreadState_Get());
    *calls_left += DEPTH_FOR_THE_FRONT_END;
    known = PyObject_CallMethod(site->described, "fallback", "i", form);
    *calls_left -= DEPTH_FOR_THE_FRONT_END;
    if (known != NULL && PyList_Append(site->program->handle.kept, known) < 0) Py_CLEAR(known);
    Py_XDECREF(known);
    site->fallbacks[form] = known;
    return known;
}

/** Methods of the built-in containers never look at the calling frame, so they need no stub. */
static bool is_plain_container(PyObject *object) {
    return PyList_CheckExact(object) || PyDict_CheckExact(object) || PySet_CheckExact(object) ||
           PyUnicode_CheckExact(object);
}

static PyObject *call_fallback(np_run *run, np_site *site, np_call_form form, PyObject **arguments,
                               size_t count, int depth) {
    if (site->op == NP_GLOBAL) {
        PyObject *found = np_link_look_up(site->link);
        if (found != NULL) return found;
    }
    bool is_direct =
        form == NP_CALL_BY_NAME && !site->has_keywords && is_plain_container(*arguments);
    PyObject *fallback = is_direct ? Py_None : fallback_of(site, form);
    if (fallback == NULL) return NULL;
    // Python counts no compiled frames. A stub's frame takes the place of the innermost.
    int *calls_left = np_jit_calls_left(run->thread);
    int uncounted = run->first_depth - depth - PyFunction_Check(fallback);
    *calls_left -= uncounted;
    const void *noted = np_watch_stores();
    PyObject *result = is_direct ? PyObject_VectorcallMethod(site->name, arguments, count, NULL)
                                 : PyObject_Vectorcall(fallback, arguments, count, NULL);
    run->core.hidden_calls += np_has_stored(noted);
    *calls_left += uncounted;
    return result;
}

static bool is_passed(const np_site *site, np_call_form form, size_t index) {
    if (form == NP_CALL_TO_UPDATE) return index != NP_MARK_OPERAND;
    if (site->op == NP_SET_BACK || site->op == NP_ITEM_BACK) return index < 3;
    if (site->op != NP_CALL || !site->has_receiver || form == NP_CALL_UNBOUND) return true;
    return index != (form == NP_CALL_PLAINLY);
}

static PyObject *call_with_operands(np_run *run, np_site *site, np_call_form form,
                                    const value *operands, int depth) {
    PyObject *few[FEW_ARGUMENTS], *result = NULL;
    PyObject **arguments = site->count <= FEW_ARGUMENTS ? few : PyMem_New(PyObject *, site->count);
    if (arguments == NULL) return PyErr_NoMemory();
    size_t count = 0, index = 0;
    for (; index < site->count; index++) {
        if (!is_passed(site, form, index)) continue;
        int which = site->operands[index];
        arguments[count] =
            which < 0 ? Py_NewRef(PyTuple_GET_ITEM(site->program->constant_objects, ~which))
                      : np_jit_to_python(run, operands[index]);
        if (arguments[count] == NULL) break;
        count++;
    }
    if (index == site->count) result = call_fallback(run, site, form, arguments, count, depth);
    while (count > 0) Py_DECREF(arguments[--count]);
    if (arguments != few) PyMem_Free((void *)arguments);
    return result;
}

value np_jit_ask_python(np_run *run, np_site *site, np_call_form form, const value *operands,
                        int depth) {
    if (run->exception != NULL) return VALUE_EMPTY;
    run->core.top = (value *)operands + site->count;
    run->core.fuel -= FUEL_PER_STEP;
    NP_COUNT(&site->python_count, LOAD_RELAXED(&site->python_count) < UINT32_MAX);
    NP_COUNT(&site->program->python_steps, 1);
    PyObject *result = NULL;
    if (np_jit_enter_python(run)) {
        np_jit_release_unused(run);
        result = call_with_operands(run, site, form, operands, depth);
        if (result != NULL && LOAD_RELAXED(&site->program->is_strict) && !site->is_exceptional)
            Py_SETREF(result, PyObject_CallMethod(site->described, "refuse_the_gil", NULL));
        bool stores = site->op == NP_SET_BACK || site->op == NP_ITEM_BACK;
        if (result != NULL && form != NP_CALL_TO_UPDATE && (stores || site->target == NP_NO_PLACE))
            Py_SETREF(result, Py_NewRef(stores ? Py_True : Py_None));
    }
    np_jit_leave_python(run);
    np_jit_effort effort =
        result != NULL && Py_REFCNT(result) == 1 ? np_jit_wholly : np_jit_cheaply;
    value converted = result != NULL ? np_jit_from_python(run, result, effort) : VALUE_EMPTY;
    if (!run->has_gil) return VALUE_EMPTY;
    mutator_leave(run->core.mutator);
    if (converted == VALUE_EMPTY) run->exception = np_take_exception();
    Py_XDECREF(result);
    np_jit_leave_python(run);
    return converted;
}

bool np_jit_add_traceback(np_run *run, np_site *site) {
    bool is_in = np_jit_enter_python(run);
    if (is_in) {
        int *calls_left = np_jit_calls_left(run->thread);
        *calls_left += DEPTH_FOR_THE_FRONT_END;
        PyObject *traced = PyObject_CallMethod(site->described, "trace", "(O)", run->exception);
        *calls_left -= DEPTH_FOR_THE_FRONT_END;
        if (traced != NULL) Py_SETREF(run->exception, traced);
        np_jit_note_failure(run);
    }
    np_jit_leave_python(run);
    return is_in;
}

/** `next` for a source of compiled code: a sequence, which is read by position, or an iterator. */
static PyObject *next_item(PyObject *module, PyObject *const *args, Py_ssize_t count) {
    if (count != 2) return PyErr_Format(PyExc_TypeError, "it takes a source and a position");
    bool is_iterator = PyIter_Check(args[0]);
    PyObject *item = is_iterator ? PyIter_Next(args[0]) : PyObject_GetItem(args[0], args[1]);
    if (item != NULL ||
        (PyErr_Occurred() && (is_iterator || !PyErr_ExceptionMatches(PyExc_IndexError))))
        return item;
    PyErr_Clear();
    return PyObject_GetAttrString(module, "JIT_END");
}

static PyObject *swap_handled(PyObject *Py_UNUSED(module), PyObject *exception) {
    if (exception != Py_None && !PyExceptionInstance_Check(exception))
        return PyErr_Format(PyExc_TypeError, "it takes an exception or None");
    PyObject **handled = &PyThreadState_Get()->exc_info->exc_value, *outer = *handled;
    *handled = exception != Py_None ? Py_NewRef(exception) : NULL;
    return outer != NULL ? outer : Py_NewRef(Py_None);
}

static PyMethodDef functions[] = {
    {"jit_next", NP_FUNCTION(next_item), METH_FASTCALL, "The next item of a source, or JIT_END."},
    {"jit_swap_handled", swap_handled, METH_O,
     "Sets the exception that this frame is handling, and gives the last."},
    {0},
};

NP_PART(python_steps_part, .functions = functions);
