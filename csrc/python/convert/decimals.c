#include "python/convert/everyday.h"

enum { MOST_EXACT_DIGITS = 18, LONGEST_EXPONENT = 9 };

/** The int or float that `digits` times a power of ten equals. False if it is not sure. */
static bool find_twin(ark_text digits, long exponent, bool negative, ark_datum *twin) {
    twin->type = ark_datum_null;
    if (exponent < 0 && digits.bytes[digits.length - 1] != '5') return true;
    if ((long)digits.length + Py_MAX(exponent, 0) > MOST_EXACT_DIGITS) return false;
    int64_t number = 0;
    for (size_t i = 0; i < digits.length; i++) number = number * 10 + (digits.bytes[i] - '0');
    if (exponent >= 0) {
        while (exponent-- > 0) number *= 10;
        *twin = (ark_datum){.type = ark_datum_integer, .as.integer = negative ? -number : number};
        return true;
    }
    // A tenth is a fifth of a half, and only the halves are exact in a float.
    double scale = negative ? -1 : 1;
    for (; exponent < 0 && number % 5 == 0; exponent++, scale /= 2) number /= 5;
    if (exponent == 0 && number <= NP_MAX_SAFE_INTEGER)
        *twin = (ark_datum){.type = ark_datum_double, .as.number = (double)number * scale};
    return true;
}

/** The key is the digits with no zeros at either end, and the exponent that goes with them. */
static bool encode(const char *text, np_encoded *result) {
    bool negative = *text == '-', is_fraction = false;
    char *first = result->key + negative, *end = first;
    long exponent = 0;
    result->key[0] = '-';
    for (text += negative; *text != '\0' && Py_TOUPPER(*text) != 'E'; text++) {
        if (*text != '.' && !Py_ISDIGIT(*text)) return false; // an infinity or a NaN
        exponent -= is_fraction;
        is_fraction |= *text == '.';
        if (*text != '.' && (*text != '0' || end != first)) *end++ = *text;
    }
    if (*text != '\0' && strlen(text) > LONGEST_EXPONENT) return false;
    if (*text != '\0') exponent += strtol(text + 1, NULL, 10);
    for (; end != first && end[-1] == '0'; end--) exponent++;
    if (end == first) {
        result->parts[ark_coded_key] = np_ascii_datum("0", 1);
        result->parts[ark_coded_detail] = (ark_datum){.type = ark_datum_integer};
        return true;
    }
    ark_text digits = {first, (size_t)(end - first)};
    *end++ = 'e';
    if (exponent < 0) *end++ = '-';
    end = np_write_number(end, (uint64_t)labs(exponent), 1);
    result->parts[ark_coded_key] = np_ascii_datum(result->key, (size_t)(end - result->key));
    return find_twin(digits, exponent, negative, &result->parts[ark_coded_detail]);
}

int np_encode_decimal(PyObject *object, np_encoded *result) {
    PyObject *string = Py_TYPE(object)->tp_str(object);
    if (string == NULL) return -1;
    bool fits = PyUnicode_CheckExact(string) && PyUnicode_IS_COMPACT_ASCII(string) &&
                (size_t)PyUnicode_GET_LENGTH(string) < sizeof result->plain;
    if (fits) {
        ark_text text = np_ascii_text(string);
        memcpy(result->plain, text.bytes, text.length + 1);
        result->parts[ark_coded_plain] = np_ascii_datum(result->plain, text.length);
    }
    Py_DECREF(string);
    return fits && encode(result->plain, result);
}

PyObject *np_decode_decimal(np_state *Py_UNUSED(state), PyObject *type,
                            const ark_coded_glance *coded) {
    PyObject *text = np_ascii_string((ark_text){coded->plain, coded->length});
    if (text != NULL) Py_SETREF(text, PyObject_CallOneArg(type, text));
    return text;
}
