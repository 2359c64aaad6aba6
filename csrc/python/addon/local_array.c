/** Reads the elements of a local array, for `LocalArray`. */
#include "python/addon/pass.h"

static PyObject *local_item(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    np_context *cx = np_here();
    if (cx == NULL) return NULL;
    ark_datum key, item;
    if (count != 2 || !np_box_simple(args[1], &key))
        return PyErr_Format(PyExc_TypeError, "local_item() takes an object and a simple key");
    napi_ref array = np_own_reference(cx, args[0]);
    if (array == NULL) return np_call_python(py_refuse_foreign_local, "()");
    return NP_FAILS(cx->env, ark_reference_get, array, &key, &item) ? NULL : np_unbox(cx, &item);
}

static PyMethodDef functions[] = {
    {"local_item", NP_FUNCTION(local_item), METH_FASTCALL,
     "An element or a property of a local object, or None."},
    {0},
};

static int local_array_exec(PyObject *Py_UNUSED(module), np_state *state) {
    np_register_kind(state, ark_kind_array, false, py_LocalArray);
    return 0;
}

NP_PART(local_array_part, .functions = functions, .exec = local_array_exec);
