/** One-line bindings for `BitVector`. As an end of a range, -1 is the end of the vector. */
#include "python/containers/sequence.h"

#include "ark/bit_vector.h"

/** An "O&" converter, within a scope. None gives NULL. */
static int to_handle(PyObject *object, void *result) {
    return object == Py_None ||
           (*(napi_value *)result = np_to_value(np_here(), object, np_to_store)) != NULL;
}

NP_SCOPED(bits_from_bytes) {
    const char *bytes;
    Py_ssize_t size, length;
    napi_value vector;
    if (!PyArg_ParseTuple(argument, "y#n", &bytes, &size, &length)) return NULL;
    if (length < 0 || length > 8 * size)
        return PyErr_Format(PyExc_ValueError, "%zd bytes do not hold %zd bits", size, length);
    return NP_FAILS(cx->env, ark_create_bit_vector, (size_t)length, (const uint8_t *)bytes, &vector)
               ? NULL
               : np_from_value(cx, vector);
}

NP_SCOPED(bits_to_bytes) {
    napi_value vector = np_to_value(cx, argument, np_to_store);
    size_t length;
    if (vector == NULL || NP_FAILS(cx->env, ark_bit_vector_length, vector, &length)) return NULL;
    PyObject *bytes = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)(length + 7) / 8);
    if (bytes != NULL && NP_FAILS(cx->env, ark_bit_vector_get_bytes, vector, 0, length,
                                  (uint8_t *)PyBytes_AS_STRING(bytes)))
        Py_CLEAR(bytes);
    return bytes;
}

NP_SCOPED(bits_take) {
    napi_value vector = NULL;
    Py_ssize_t index;
    int bit;
    if (!PyArg_ParseTuple(argument, "O&n", to_handle, &vector, &index) ||
        NP_FAILS(cx->env, ark_bit_vector_take, vector, index, &bit))
        return NULL;
    return bit < 0 ? np_no_item(PyTuple_GET_ITEM(argument, 0)) : PyLong_FromLong(bit);
}

NP_SCOPED(bits_query) {
    napi_value vector = NULL;
    Py_ssize_t from, to;
    int bit, query;
    int64_t result;
    if (!PyArg_ParseTuple(argument, "O&nnpi", to_handle, &vector, &from, &to, &bit, &query) ||
        NP_FAILS(cx->env, ark_bit_vector_query, vector, (size_t)from, (size_t)to, bit, query,
                 &result))
        return NULL;
    return PyLong_FromLongLong(result);
}

NP_SCOPED(bits_slice) {
    napi_value vector = NULL, copy;
    Py_ssize_t from, to;
    if (!PyArg_ParseTuple(argument, "O&nn", to_handle, &vector, &from, &to) ||
        NP_FAILS(cx->env, ark_bit_vector_slice, vector, (size_t)from, (size_t)to, &copy))
        return NULL;
    return np_from_value(cx, copy);
}

NP_SCOPED(bits_replace) {
    napi_value vector = NULL, bits = NULL;
    Py_ssize_t from, to;
    if (!PyArg_ParseTuple(argument, "O&nnO&", to_handle, &vector, &from, &to, to_handle, &bits) ||
        NP_FAILS(cx->env, ark_bit_vector_replace, vector, (size_t)from, (size_t)to, bits))
        return NULL;
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"bits_from_bytes", bits_from_bytes, METH_VARARGS, "Calls `ark_create_bit_vector`."},
    {"bits_to_bytes", bits_to_bytes, METH_O, "Calls `ark_bit_vector_get_bytes`."},
    {"bits_take", bits_take, METH_VARARGS, "Calls `ark_bit_vector_take`."},
    {"bits_query", bits_query, METH_VARARGS, "Calls `ark_bit_vector_query`."},
    {"bits_slice", bits_slice, METH_VARARGS, "Calls `ark_bit_vector_slice`."},
    {"bits_replace", bits_replace, METH_VARARGS, "Calls `ark_bit_vector_replace`."},
    {0},
};

static int bit_vector_exec(PyObject *module, np_state *state) {
    np_register_kind(state, ark_kind_bit_vector, true, py_BitVector);
    return PyModule_AddIntConstant(module, "KIND_BIT_VECTOR", ark_kind_bit_vector);
}

NP_PART(bit_vector_part, .functions = functions, .exec = bit_vector_exec);
