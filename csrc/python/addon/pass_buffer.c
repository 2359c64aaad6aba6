/** Python's buffers as arguments. Writable memory is lent until native code cannot reach it. */
#include "python/addon/pass.h"

typedef struct {
    np_origin origin;
    Py_buffer view;
} loan;

static void release_view(void *view) { PyBuffer_Release(view); }

void np_end_loan(napi_env Py_UNUSED(env), void *Py_UNUSED(bytes), void *hint) {
    loan *lent = hint;
    np_origin_release(&lent->origin, release_view, &lent->view);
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

/** If it succeeds, the result owns the loan. */
static int lend(np_context *cx, napi_env env, loan *lent, napi_typedarray_type type,
                napi_value *result) {
    if (!PyBuffer_IsContiguous(&lent->view, 'C')) {
        PyErr_SetString(PyExc_BufferError,
                        "cannot pass a writable buffer that is not contiguous; pass a copy");
        return -1;
    }
    if (type != napi_uint8_array && lent->view.len != 0 &&
        (uintptr_t)lent->view.buf % (size_t)lent->view.itemsize != 0) {
        PyErr_SetString(PyExc_BufferError,
                        "cannot pass a writable buffer whose items are not aligned; pass a copy");
        return -1;
    }
    if (np_origin_hold(cx, env, &lent->origin) < 0) return -1;
    if (!NP_FAILS(env, ark_create_loan, type, lent->view.buf, (size_t)lent->view.len, np_end_loan,
                  lent, result))
        return 1;
    napi_py_release_interpreter(lent->origin.interpreter);
    return -1;
}

/** Native code may write to any buffer, so it cannot have memory that is read-only. */
static int copy(napi_env env, const Py_buffer *view, napi_typedarray_type type,
                napi_value *result) {
    napi_value buffer;
    void *bytes;
    if (NP_FAILS(env, napi_create_arraybuffer, (size_t)view->len, &bytes, &buffer) ||
        PyBuffer_ToContiguous(bytes, view, view->len, 'C') < 0)
        return -1;
    // ctypes gives the format of bytes to a union of any size.
    napi_status status =
        type == napi_uint8_array
            ? node_api_create_buffer_from_arraybuffer(env, buffer, 0, (size_t)view->len, result)
            : napi_create_typedarray(env, type, (size_t)(view->len / view->itemsize), buffer, 0,
                                     result);
    return np_check(env, status) < 0 ? -1 : 1;
}

int np_pass_buffer(np_context *cx, napi_env env, PyObject *object, napi_value *result) {
    if (PyBytes_CheckExact(object))
        return NP_FAILS(env, napi_create_buffer_copy, (size_t)PyBytes_GET_SIZE(object),
                        PyBytes_AS_STRING(object), NULL, result)
                   ? -1
                   : 1;
    // A subclass of these may be something else first, such as an enum.
    if (!PyObject_CheckBuffer(object) || PyBytes_Check(object) || PyUnicode_Check(object)) return 0;
    loan *lent = malloc(sizeof *lent);
    if (lent == NULL) return PyErr_NoMemory(), -1;
    if (PyObject_GetBuffer(object, &lent->view, PyBUF_RECORDS_RO) < 0) return free(lent), -1;
    napi_typedarray_type type;
    bool is_copied = lent->view.readonly;
    int found = lent->view.ndim == 0                   ? 0
                : element_type(&lent->view, &type) < 0 ? -1
                : is_copied                            ? copy(env, &lent->view, type, result)
                                                       : lend(cx, env, lent, type, result);
    if (found <= 0 || is_copied) {
        PyBuffer_Release(&lent->view);
        free(lent);
    }
    return found;
}
