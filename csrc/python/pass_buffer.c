/** Python's buffers as arguments. Writable memory is lent until its heap object is collected. */
#include "pass.h"

typedef struct {
    np_way_back way_back;
    Py_buffer view;
} loan;

static void release_view(void *view) { PyBuffer_Release(view); }

static void end_loan(napi_env Py_UNUSED(env), void *Py_UNUSED(bytes), void *hint) {
    loan *lent = hint;
    np_way_back_close(&lent->way_back, release_view, &lent->view);
    free(lent);
}

static int element_type(const Py_buffer *view, napi_typedarray_type *result) {
    static const char codes[] = "bB?hHiIfdqQ"; // in the order of the types
    *result = napi_uint8_array;
    if (view->format == NULL || strcmp(view->format, "B") == 0) return 0;
    const char *format =
        view->format + (strchr("@=<", view->format[0]) != NULL && view->format[0] != '\0');
    int code = format[0] == 'c' || format[0] == '?' ? 'B'
               : format[0] == 'l'                   ? (view->itemsize == 8 ? 'q' : 'i')
               : format[0] == 'L'                   ? (view->itemsize == 8 ? 'Q' : 'I')
                                                    : format[0];
    if (code != '\0' && format[1] == '\0' && strchr(codes, code) != NULL) {
        *result = (napi_typedarray_type)(strchr(codes, code) - codes);
        return 0;
    }
    PyErr_Format(PyExc_TypeError, "cannot pass a buffer of the format '%s': no typed array has it",
                 view->format);
    return -1;
}

/** Takes over the view. */
static napi_value lend(np_context *cx, napi_env env, loan *lent) {
    napi_value buffer = NULL;
    if (!PyBuffer_IsContiguous(&lent->view, 'C')) {
        PyErr_SetString(PyExc_BufferError,
                        "cannot pass a writable buffer that is not contiguous; pass a copy");
    } else if (np_way_back_open(cx, env, &lent->way_back) == 0) {
        if (!NP_FAILS(env, napi_create_external_arraybuffer, lent->view.buf, (size_t)lent->view.len,
                      end_loan, lent, &buffer))
            return buffer;
        napi_py_release_interpreter(lent->way_back.interpreter);
    }
    PyBuffer_Release(&lent->view);
    free(lent);
    return NULL;
}

/** Likewise. Native code may write to any buffer, so it cannot have memory that is read-only. */
static napi_value copy(napi_env env, loan *lent) {
    napi_value buffer;
    void *bytes;
    bool failed = NP_FAILS(env, napi_create_arraybuffer, (size_t)lent->view.len, &bytes, &buffer) ||
                  PyBuffer_ToContiguous(bytes, &lent->view, lent->view.len, 'C') < 0;
    PyBuffer_Release(&lent->view);
    free(lent);
    return failed ? NULL : buffer;
}

napi_value np_pass_buffer(np_context *cx, napi_env env, PyObject *object) {
    napi_value value;
    if (PyBytes_CheckExact(object))
        return NP_FAILS(env, napi_create_buffer_copy, (size_t)PyBytes_GET_SIZE(object),
                        PyBytes_AS_STRING(object), NULL, &value)
                   ? NULL
                   : value;
    loan *lent = malloc(sizeof *lent);
    if (lent == NULL) return (napi_value)PyErr_NoMemory();
    napi_typedarray_type type;
    bool has_view = PyObject_GetBuffer(object, &lent->view, PyBUF_RECORDS_RO) == 0;
    if (!has_view || element_type(&lent->view, &type) < 0) {
        if (has_view) PyBuffer_Release(&lent->view);
        free(lent);
        return NULL;
    }
    size_t count = (size_t)(lent->view.len / lent->view.itemsize);
    napi_value buffer = lent->view.readonly ? copy(env, lent) : lend(cx, env, lent);
    if (buffer == NULL) return NULL;
    napi_status status =
        type == napi_uint8_array
            ? node_api_create_buffer_from_arraybuffer(env, buffer, 0, count, &value)
            : napi_create_typedarray(env, type, count, buffer, 0, &value);
    return np_check(env, status) < 0 ? NULL : value;
}

void np_end_loans(napi_env env, PyObject *const *args, const napi_value *values, size_t count,
                  ark_moment lent, napi_value returned) {
    for (size_t i = 0; i < count; i++)
        if (PyByteArray_CheckExact(args[i])) ark_reclaim_buffer(env, values[i], lent, returned);
}
