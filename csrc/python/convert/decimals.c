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

/**
 * The private layout of `_decimal`'s objects, with libmpdec's `mpd_t` inside. Its constructor alone
 * takes longer than a read may; docs/performance.rst has the figures.
 */
typedef struct {
    PyObject ob_base;
    Py_hash_t hash;
    uint8_t flags;
    int64_t exponent, digit_count, word_count, room;
    uint64_t *words, own_words[4];
} decimal_object;

enum { DECIMAL_NEGATIVE = 1, DECIMAL_OWNS_NO_MEMORY = 16 | 32 };

/** Sets all but the header and `words`. False unless it is a few digits, and perhaps a point. */
static bool fill_decimal(decimal_object *number, const char *text) {
    bool negative = *text == '-';
    const char *first = text + negative, *point = NULL, *at = first;
    uint64_t coefficient = 0;
    int64_t digit_count = 0;
    for (; *at != '\0'; at++) {
        if (*at == '.' && point == NULL && at != first) {
            point = at;
            continue;
        }
        if (!Py_ISDIGIT(*at) || digit_count == MOST_EXACT_DIGITS) return false;
        coefficient = coefficient * 10 + (uint64_t)(*at - '0');
        digit_count += coefficient != 0;
    }
    number->hash = -1;
    number->flags = DECIMAL_OWNS_NO_MEMORY | (negative ? DECIMAL_NEGATIVE : 0);
    number->exponent = point != NULL ? point + 1 - at : 0;
    number->digit_count = Py_MAX(digit_count, 1);
    number->word_count = 1;
    number->room = Py_ARRAY_LENGTH(number->own_words);
    number->own_words[0] = coefficient;
    return at != first;
}

/** Whether the constructor makes what `fill_decimal` does; or -1. */
static int check_layout(PyTypeObject *type) {
    static const char sample[] = "-123456789012345.678";
    decimal_object ours;
    if (type->tp_basicsize != sizeof ours || !fill_decimal(&ours, sample)) return 0;
    decimal_object *real = (decimal_object *)PyObject_CallFunction((PyObject *)type, "s", sample);
    if (real == NULL) return -1;
    bool agrees = real->hash == ours.hash && real->flags == ours.flags &&
                  real->exponent == ours.exponent && real->digit_count == ours.digit_count &&
                  real->word_count == ours.word_count && real->room == ours.room &&
                  real->words == real->own_words && real->own_words[0] == ours.own_words[0];
    Py_DECREF(real);
    return agrees;
}

PyObject *np_decode_decimal(np_state *Py_UNUSED(state), PyObject *type,
                            const ark_coded_glance *coded) {
    static atomic_int knows_layout = -1;
    if (!NP_LIKELY(knows_layout >= 0)) knows_layout = check_layout((PyTypeObject *)type);
    if (!NP_LIKELY(knows_layout >= 0)) return NULL;
    decimal_object parsed;
    if (knows_layout > 0 && strlen(coded->plain) == coded->length &&
        fill_decimal(&parsed, coded->plain)) {
        decimal_object *number = (decimal_object *)PyType_GenericAlloc((PyTypeObject *)type, 0);
        if (number == NULL) return NULL;
        parsed.words = number->own_words;
        memcpy(&number->hash, &parsed.hash,
               offsetof(decimal_object, own_words[1]) - offsetof(decimal_object, hash));
        return (PyObject *)number;
    }
    PyObject *text = np_ascii_string((ark_text){coded->plain, coded->length});
    if (text != NULL) Py_SETREF(text, PyObject_CallOneArg(type, text));
    return text;
}
