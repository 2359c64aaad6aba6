/** The checksum of a snapshot: a CRC-32 of its parts, in the form that docs/snapshots.rst gives. */
#include "python/graph/snapshot.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

enum { GATHERED_BYTES = 4096, FOLDED_BYTES = 64, LEAST_WORTH_FOLDING = 1024 };

typedef struct {
    /** `binascii.crc32`, and its result so far. */
    PyObject *crc32, *sum;
    size_t used;
    char gathered[GATHERED_BYTES];
} summer;

static int call_crc32(summer *s, const char *bytes, size_t length) {
    PyObject *view = PyMemoryView_FromMemory((char *)bytes, (Py_ssize_t)length, PyBUF_READ);
    if (view == NULL) return -1;
    Py_SETREF(s->sum, PyObject_CallFunctionObjArgs(s->crc32, view, s->sum, NULL));
    Py_DECREF(view);
    return s->sum == NULL ? -1 : 0;
}

#ifdef __x86_64__
/**
 * Shrinks whole blocks to one that has the same remainder, starting from the CRC's register.
 * `binascii.crc32` takes longer over a large value than all the copies of it that pickling makes.
 */
__attribute__((target("pclmul"))) static void fold(uint32_t state, const char *bytes, size_t blocks,
                                                   char folded[FOLDED_BYTES]) {
    // x^(512-32) and x^(512+32) modulo the polynomial, with their bits reflected.
    const __m128i powers = _mm_set_epi64x(0x1C6E41596, 0x154442BD4);
    __m128i lanes[FOLDED_BYTES / sizeof(__m128i)], next;
    memcpy(lanes, bytes, sizeof lanes);
    lanes[0] ^= _mm_cvtsi32_si128((int)state);
    for (bytes += FOLDED_BYTES; blocks > 1; blocks--) {
#pragma GCC unroll 4
        for (size_t i = 0; i < FOLDED_BYTES / sizeof next; i++, bytes += sizeof next) {
            memcpy(&next, bytes, sizeof next);
            lanes[i] = _mm_clmulepi64_si128(lanes[i], powers, 0x00) ^
                       _mm_clmulepi64_si128(lanes[i], powers, 0x11) ^ next;
        }
    }
    memcpy(folded, lanes, sizeof lanes);
}
#endif

static int sum_bytes(summer *s, const char *bytes, size_t length) {
#ifdef __x86_64__
    if (length >= LEAST_WORTH_FOLDING && __builtin_cpu_supports("pclmul")) {
        char folded[FOLDED_BYTES];
        fold(~(uint32_t)PyLong_AsUnsignedLongMask(s->sum), bytes, length / FOLDED_BYTES, folded);
        Py_SETREF(s->sum, PyLong_FromUnsignedLong(UINT32_MAX)); /* an empty register */
        if (s->sum == NULL || call_crc32(s, folded, sizeof folded) < 0) return -1;
        bytes += length - length % FOLDED_BYTES;
        length %= FOLDED_BYTES;
    }
#endif
    return call_crc32(s, bytes, length);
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
    if (text == NULL) return -1;
    // The string keeps this encoding, which pickle and the heap will ask for too.
    Py_ssize_t length;
    const char *bytes = PyUnicode_AsUTF8AndSize(text, &length);
    if (bytes == NULL) {
        PyErr_Clear();
        Py_SETREF(text, PyUnicode_AsEncodedString(text, "utf-8", "surrogatepass"));
        if (text == NULL) return -1;
        bytes = PyBytes_AS_STRING(text);
        length = PyBytes_GET_SIZE(text);
    }
    int status = add_run(s, letter, bytes, length);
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
