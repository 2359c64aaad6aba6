/**
 * The usual dates, times, durations and Decimals, to and from their coded parts.
 *
 * napi_py/_graph/codecs.py defines those parts and handles every value. These functions must give
 * exactly its results, and decline whatever is unusual.
 */
#ifndef NAPI_PY_EVERYDAY_H
#define NAPI_PY_EVERYDAY_H

#include "python/graph/deep.h"

/** As `_Form` in codecs.py. */
typedef enum {
    NP_FORM_OTHER,
    NP_FORM_MEMBER,
    NP_FORM_DATE,
    NP_FORM_DATETIME,
    NP_FORM_TIME,
    NP_FORM_DURATION,
    NP_FORM_DECIMAL,
} np_form;

/** The items of the detail of a time that has one. */
enum { NP_MOMENT_FOLD, NP_MOMENT_ZONE_KEY, NP_MOMENT_ZONE_NAME, NP_MOMENT_DETAILS };

/** Its text datums point into it. */
typedef struct {
    ark_datum parts[ark_coded_parts];
    char key[ARK_GLANCE_BYTES + 24], plain[ARK_GLANCE_BYTES];
    /** Whether a tuple of these has yet to be made for the last part. */
    bool has_detail;
    ark_datum detail[NP_MOMENT_DETAILS];
} np_encoded;

static inline ark_datum np_ascii_datum(const char *bytes, size_t length) {
    return (ark_datum){.type = ark_datum_ascii, .as.text = {bytes, length}};
}

/** Writes at least `width` digits, and gives their end. */
NP_INLINE char *np_write_number(char *at, uint64_t number, int width) {
    int length = 1;
    for (uint64_t rest = number; rest >= 10; rest /= 10) length++;
    length = Py_MAX(length, width);
    for (int i = length; i-- > 0; number /= 10) at[i] = (char)('0' + number % 10);
    return at + length;
}

/** Each gives 1, 0 if it declines, or -1. */
int np_encode_moment(np_state *state, np_form form, PyObject *object, np_encoded *result);
int np_encode_decimal(PyObject *object, np_encoded *result);

/** Gives NULL, with no exception, if it declines. */
PyObject *np_decode_moment(np_state *state, np_form form, const ark_coded_glance *coded);
PyObject *np_decode_decimal(np_state *state, PyObject *type, const ark_coded_glance *coded);

#endif
