/** Strict mode, for the pytest plug-in. */
#include "python/addon/pass.h"

#include "loop/unsettled.h"
#include "object/strict.h"
#include "object/strict_reports.h"

__attribute__((constructor)) static void trust_the_package(void) {
    static const char here = 0;
    strict_trust(&here);
}

static PyObject *set_mode(PyObject *Py_UNUSED(module), PyObject *argument) {
    long mode = PyLong_AsLong(argument);
    if (PyErr_Occurred()) return NULL;
    if (mode < STRICT_OFF || mode > STRICT_COLLECTING)
        return PyErr_Format(PyExc_ValueError, "%ld is no strict mode", mode);
    return PyLong_FromLong(strict_set_mode((strict_mode)mode));
}

static PyObject *take_report(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    char *text = strict_take_report();
    if (text == NULL) Py_RETURN_NONE;
    PyObject *report = PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace");
    free(text);
    return report;
}

static PyObject *flush_promises(PyObject *Py_UNUSED(module), PyObject *reports) {
    np_context *cx = np_here();
    return cx == NULL ? NULL : PyLong_FromSize_t(unsettled_flush(cx->env, reports == Py_True));
}

static PyMethodDef functions[] = {
    {"strict_set_mode", set_mode, METH_O, "Gives the mode before."},
    {"strict_take_report", take_report, METH_NOARGS, "The oldest report, or None."},
    {"strict_flush_promises", flush_promises, METH_O,
     "Forgets this thread's pending promises; if told to, it reports and counts them first."},
    {0},
};

NP_PART(strict_part, .functions = functions);
