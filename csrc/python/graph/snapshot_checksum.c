/** The checksum of a snapshot: a CRC-32 of its parts, in the form that docs/snapshots.rst gives. */
#include "python/graph/snapshot.h"

enum { GATHERED_BYTES = 4096 };

typedef struct {
    /** `binascii.crc32`, and its result so far. */
    PyObject *crc32, *sum;
    size_t used;
    char gathered[GATHERED_BYTES];
} summer;

static int sum_bytes(summer *s, const char *bytes, size_t length) {
    PyObject *view = PyMemoryView_FromMemory((char *)bytes, (Py_ssize_t)length, PyBUF_READ);
    if (view == NULL) return -1;
    Py_SETREF(s->sum, PyObject_CallFunctionObjArgs(s->crc32, view, s->sum, NULL));
    Py_DECREF(view);
    return s->sum == NULL ? -1 : 0;
}

static int add_bytes(summer *s, const void *bytes, size_t length) {
    if (length > GATHERED_BYTES - s->used) {
        if (sum_bytes(s, s->gathered, s->used) < 0) return -1;
        s->used = 0;
        if (length > GATHERED_BYTES) return sum_bytes(s, bytes, length);
    }
    memcpy(s->gathered + s->used, bytes, length);
    s->used += length;
    return 0;
}

static int add_head(summer *s, char letter, uint64_t number) {
    return add_bytes(s, &letter, 1) < 0 ? -1 : add_bytes(s, &number, sizeof number);
}

static int add_run(summer *s, char letter, const char *bytes, Py_ssize_t length) {
    return add_head(s, letter, (uint64_t)length) < 0 ? -1 : add_bytes(s, bytes, (size_t)length);
}

/** Steals `text`. */
static int add_text(summer *s, char letter, PyObject *text) {
    if (text != NULL && !PyUnicode_IS_ASCII(text))
        Py_SETREF(text, PyUnicode_AsEncodedString(text, "utf-8", "surrogatepass"));
    if (text == NULL) return -1;
    int status = PyBytes_Check(text)
                     ? add_run(s, letter, PyBytes_AS_STRING(text), PyBytes_GET_SIZE(text))
                     : add_run(s, letter, PyUnicode_DATA(text), PyUnicode_GET_LENGTH(text));
    Py_DECREF(text);
    return status;
}

static int add_part(summer *s, PyObject *part);

static int add_tuple(summer *s, PyObject *tuple) {
    if (np_enter_recursion(" in a snapshot")) return -1;
    int status = add_head(s, 't', (uint64_t)PyTuple_GET_SIZE(tuple));
    for (Py_ssize_t i = 0; status == 0 && i < PyTuple_GET_SIZE(tuple); i++)
        status = add_part(s, PyTuple_GET_ITEM(tuple, i));
    Py_LeaveRecursiveCall();
    return status;
}

static int add_part(summer *s, PyObject *part) {
    if (PyUnicode_CheckExact(part)) return add_text(s, 's', Py_NewRef(part));
    if (PyTuple_CheckExact(part)) return add_tuple(s, part);
    if (PyBytes_CheckExact(part))
        return add_run(s, 'b', PyBytes_AS_STRING(part), PyBytes_GET_SIZE(part));
    if (PyLong_CheckExact(part)) return add_text(s, 'i', PyNumber_ToBase(part, 16));
    if (PyFloat_CheckExact(part)) {
        // Pickle's first protocol keeps neither the sign nor the payload of a NaN.
        double number = PyFloat_AS_DOUBLE(part);
        return add_run(s, 'f', (const char *)&number, isnan(number) ? 0 : sizeof number);
    }
    if (PyBool_Check(part)) return add_head(s, '?', part == Py_True);
    return add_head(s, part == Py_None ? 'n' : 'c', 0);
}

static PyObject *snapshot_checksum(PyObject *Py_UNUSED(module), PyObject *args) {
    summer s;
    PyObject *shapes, *values;
    const char *data;
    Py_ssize_t length;
    if (!PyArg_ParseTuple(args, "OOy#O:snapshot_checksum", &s.crc32, &shapes, &data, &length,
                          &values) ||
        (s.sum = PyLong_FromLong(0)) == NULL)
        return NULL;
    s.used = 0;
    if (add_part(&s, shapes) < 0 || add_run(&s, 'b', data, length) < 0 ||
        add_part(&s, values) < 0 || sum_bytes(&s, s.gathered, s.used) < 0)
        Py_CLEAR(s.sum);
    return s.sum;
}

static PyMethodDef functions[] = {
    {"snapshot_checksum", snapshot_checksum, METH_VARARGS,
     "What `crc32` gives for a snapshot's shapes, data and values."},
    {0},
};

NP_PART(snapshot_checksum_part, .functions = functions);
