#include "columns/scalars.h"

#include <stdlib.h>

#include "ason/formats.h"
#include "object/number.h"

#define SECOND INT64_C(1000000)
#define DAY (86400 * SECOND)

/* ---- Numbers ---- */

static bool as_double_bits(napi_env env, const column *c, int64_t integer, uint64_t *bits) {
    double number = (double)integer;
    memcpy(bits, &number, sizeof number);
    return (number < 0x1p63 && (int64_t)number == integer) ||
           column_refuse(env, c, "both floats and an int that no float equals");
}

bool column_adapt(napi_env env, column *c, column_kind kind) {
    if (c->kind == COLUMN_NULL) return column_set_kind(env, c, kind);
    if (c->kind != COLUMN_INTEGER || kind != COLUMN_DOUBLE)
        return column_refuse(env, c, "both %s and %s", traits_of_kind[c->kind].name,
                             traits_of_kind[kind].name);
    uint64_t *words = c->values;
    for (size_t i = 0; i < c->length; i++)
        if (!as_double_bits(env, c, (int64_t)words[i], &words[i])) return false;
    c->kind = kind;
    return true;
}

/* False for what is no integer, or has more than 64 bits. */
static bool as_int64(value v, int64_t *integer) {
    bool fits = value_is_integer(v);
    if (fits) *integer = value_integer(v);
    if (value_is(v, ark_kind_bigint))
        *integer = (int64_t)bigint_low_bits(value_cell(v), true, &fits);
    return fits;
}

bool column_put_integer(napi_env env, column *c, size_t at, value v) {
    int64_t integer = 0;
    uint64_t bits;
    if (!as_int64(v, &integer)) return column_refuse(env, c, "an int beyond int64");
    if (c->kind != COLUMN_DOUBLE)
        return column_put_word(env, c, at, COLUMN_INTEGER, (uint64_t)integer);
    return as_double_bits(env, c, integer, &bits) &&
           column_put_word(env, c, at, COLUMN_DOUBLE, bits);
}

bool column_put_boolean(napi_env env, column *c, size_t at, bool truth) {
    if (!column_begin(env, c, at, COLUMN_BOOLEAN)) return false;
    ((uint8_t *)c->values)[at / 8] |= (uint8_t)(truth << at % 8);
    c->length = at + 1;
    return true;
}

/* ---- Decimals ---- */

/* Appends a digit to a number of either sign. False if it would then have too many. */
static bool append_digit(__int128_t *number, int digit) {
    const __int128_t limit =
        (__int128_t)UINT64_C(10000000000000000000) * INT64_C(1000000000000000000);
    if (*number >= limit || *number <= -limit) return false;
    *number = *number * 10 + digit;
    return true;
}

static bool shift_left(__int128_t *number, long places) {
    for (; places > 0 && *number != 0; places--)
        if (!append_digit(number, 0)) return false;
    return true;
}

/* From the text that Python writes, such as -1.50 or 1.5E+3. */
static bool read_decimal(const char *at, __int128_t *digits, long *scale) {
    int sign = *at == '-' ? -1 : 1;
    bool is_past_point = false;
    for (at += sign < 0; *at != '\0' && (*at | ' ') != 'e'; at++) {
        if (*at == '.') {
            is_past_point = true;
        } else if (*at >= '0' && *at <= '9' && append_digit(digits, sign * (*at - '0'))) {
            *scale += is_past_point;
        } else {
            return false;
        }
    }
    long exponent = *at != '\0' ? strtol(at + 1, NULL, 10) : 0;
    if (exponent < INT32_MIN || exponent > INT32_MAX) return false;
    *scale -= exponent;
    return *scale <= DECIMAL_DIGITS;
}

/* The column's scale is the largest so far. */
static bool put_decimal(napi_env env, column *c, size_t at, const string *text) {
    if (!column_begin(env, c, at, COLUMN_DECIMAL)) return false;
    __int128_t *numbers = c->values;
    long scale = 0;
    bool fits = read_decimal(text->bytes, &numbers[at], &scale);
    if (fits && scale > c->scale) {
        for (size_t i = 0; fits && i < at; i++) fits = shift_left(&numbers[i], scale - c->scale);
        c->scale = (uint8_t)scale;
    }
    c->length = at + 1;
    return (fits && shift_left(&numbers[at], c->scale - scale)) ||
           column_refuse(env, c, "Decimals that are not finite, or need more than %d digits,",
                         DECIMAL_DIGITS);
}

/* ---- Dates and times, from the ISO 8601 that Python writes ---- */

static const char *take_digits(const char *at, int count, int64_t unit, int64_t *total) {
    int64_t number = 0;
    for (; count > 0 && *at >= '0' && *at <= '9'; count--) number = 10 * number + (*at++ - '0');
    *total += number * unit;
    return at;
}

/* HH:MM, perhaps with seconds and six decimals. Gives its end. */
static const char *read_clock(const char *at, int64_t *microseconds) {
    at = take_digits(at, 2, 3600 * SECOND, microseconds);
    if (*at == ':') at = take_digits(at + 1, 2, 60 * SECOND, microseconds);
    if (*at == ':') at = take_digits(at + 1, 2, SECOND, microseconds);
    return *at == '.' ? take_digits(at + 1, 6, 1, microseconds) : at;
}

static bool put_datetime(napi_env env, column *c, size_t at, value key, const string *text) {
    int64_t instant = 0, offset = 0;
    bool is_aware = as_int64(key, &instant); /* the key of most that have a zone */
    if (!is_aware) {
        if (string_length(text) <= DATE_BYTES) return column_refuse(env, c, "a malformed datetime");
        instant = day_number(text->bytes) * DAY;
        const char *zone = read_clock(text->bytes + DATE_BYTES + 1, &instant);
        is_aware = *zone != '\0';
        if (is_aware) read_clock(zone + 1, &offset);
        instant += *zone == '-' ? offset : -offset;
    }
    if (c->kind == COLUMN_DATETIME && c->valid_count > 0 && c->is_aware != is_aware)
        return column_refuse(env, c, "datetimes both with a zone and without");
    c->is_aware = is_aware;
    return column_put_word(env, c, at, COLUMN_DATETIME, (uint64_t)instant - EPOCH_DAY * DAY);
}

static bool put_date(napi_env env, column *c, size_t at, const string *text) {
    if (string_length(text) != DATE_BYTES) return column_refuse(env, c, "a malformed date");
    if (!column_begin(env, c, at, COLUMN_DATE)) return false;
    ((int32_t *)c->values)[at] = day_number(text->bytes) - EPOCH_DAY;
    c->length = at + 1;
    return true;
}

column_kind kind_of_coded(column *c, const tuple *coded) {
    static const char *const brands[COLUMN_KINDS] = {[COLUMN_DATE] = "date",
                                                     [COLUMN_TIME] = "time",
                                                     [COLUMN_DATETIME] = "date:datetime",
                                                     [COLUMN_DURATION] = "timedelta",
                                                     [COLUMN_DECIMAL] = "decimal"};
    const shape *s = object_shape(coded);
    if (LIKELY(s->id == c->coded_shape_id)) return c->coded_kind;
    const string *brand = value_cell(slot_load(&s->class_function->brand));
    c->coded_shape_id = s->id;
    c->coded_kind = COLUMN_NULL;
    for (column_kind kind = COLUMN_DATE; brand != NULL && kind <= COLUMN_DECIMAL; kind++)
        if (strcmp(brand->bytes, brands[kind]) == 0) c->coded_kind = kind;
    return c->coded_kind;
}

bool column_put_coded(napi_env env, column *c, size_t at, column_kind kind, const tuple *coded) {
    value key = tuple_at(coded, ark_coded_key), plain = tuple_at(coded, ark_coded_plain);
    if (!value_is(plain, ark_kind_string))
        return column_refuse(env, c, "a malformed %s", traits_of_kind[kind].name);
    const string *text = value_cell(plain);
    int64_t microseconds = 0;
    switch (kind) {
    case COLUMN_DATETIME: return put_datetime(env, c, at, key, text);
    case COLUMN_DATE: return put_date(env, c, at, text);
    case COLUMN_DECIMAL: return put_decimal(env, c, at, text);
    case COLUMN_TIME:
        if (*read_clock(text->bytes, &microseconds) != '\0')
            return column_refuse(env, c, "a time with a zone");
        break;
    default:
        if (!as_int64(key, &microseconds))
            return column_refuse(env, c, "a timedelta beyond 64 bits of microseconds");
    }
    return column_put_word(env, c, at, kind, (uint64_t)microseconds);
}
