#include "ason/formats.h"

#include "containers/immutable.h"
#include "object/number.h"

enum { DATE_BYTES = 10, SECONDS_END = 19, FRACTION_BYTES = 7, OFFSET_BYTES = 6, UUID_BYTES = 36 };

/* With an empty key, the text is the key. */
static value coded_value(napi_env env, const function *tag, value key, const char *text,
                         size_t length) {
    value plain = cell_value(string_new(env, text, length, STRING_ASCII));
    tuple *t = plain != VALUE_EMPTY ? tuple_start(env, tag, ark_coded_parts) : NULL;
    if (t == NULL) return VALUE_EMPTY;
    slot_init(&t->items[ark_coded_key], key != VALUE_EMPTY ? key : plain);
    slot_init(&t->items[ark_coded_plain], plain);
    slot_init(&t->items[ark_coded_detail], VALUE_NULL);
    return tuple_finish(env, t);
}

/* Negative unless they are digits, and their value is below `limit`. */
INLINE int two_digits(const char *text, int limit) {
    unsigned tens = (uint8_t)(text[0] - '0'), ones = (uint8_t)(text[1] - '0');
    int number = (int)(10 * tens + ones);
    return ones < 10 && number < limit ? number : -1;
}

/* The day's number, from 1 for 0001-01-01. Negative if there is no such day. */
static int day_number(const char *text) {
    static const int16_t days_before[] = {0,   31,  59,  90,  120, 151, 181,
                                          212, 243, 273, 304, 334, 365};
    int century = two_digits(text, 100), years = two_digits(text + 2, 100),
        month = two_digits(text + 5, 13), day = two_digits(text + 8, 32);
    if ((century | years) <= 0 || month < 1 || day < 1 || text[4] != '-' || text[7] != '-')
        return -1;
    int past = 100 * century + years - 1, is_leap = (years != 0 ? years : century) % 4 == 0;
    if (day > days_before[month] - days_before[month - 1] + (is_leap && month == 2)) return -1;
    return 365 * past + past / 4 - past / 100 + past / 400 + days_before[month - 1] +
           (is_leap && month > 2) + day;
}

/* Of HH:MM. Negative if it is not that. */
static int minutes_of(const char *text) {
    int hours = two_digits(text, 24), minutes = two_digits(text + 3, 60);
    return (hours | minutes) < 0 || text[2] != ':' ? -1 : 60 * hours + minutes;
}

/* The plain form has six decimals or none, and a zero offset in place of Z. */
static value read_datetime(napi_env env, const function *tag, const char *text, size_t length) {
    if (length < SECONDS_END || text[DATE_BYTES] != 'T' || text[16] != ':') return VALUE_REMOVED;
    int64_t day = day_number(text), minutes = minutes_of(text + 11),
            seconds = two_digits(text + 17, 60), microseconds = 0;
    if ((day | minutes | seconds) < 0) return VALUE_REMOVED;
    char plain[SECONDS_END + FRACTION_BYTES + OFFSET_BYTES],
        *out = mempcpy(plain, text, SECONDS_END);
    const char *at = text + SECONDS_END, *end = text + length;
    if (end - at >= 2 && at[0] == '.' && (uint8_t)(at[1] - '0') < 10) {
        out[0] = *at++;
        for (int i = 1; i < FRACTION_BYTES; i++) {
            out[i] = at < end && (uint8_t)(*at - '0') < 10 ? *at++ : '0';
            microseconds = 10 * microseconds + (out[i] - '0');
        }
        while (at < end && (uint8_t)(*at - '0') < 10) at++;
        if (microseconds != 0) out += FRACTION_BYTES;
    }
    if (at == end) return coded_value(env, tag, VALUE_EMPTY, plain, (size_t)(out - plain));
    if (end - at == 1 && *at == 'Z') {
        at = "+00:00";
    } else if (end - at != OFFSET_BYTES || (*at != '+' && *at != '-')) {
        return VALUE_REMOVED;
    }
    int offset = minutes_of(at + 1);
    if (offset < (*at == '-')) return VALUE_REMOVED;
    out = mempcpy(out, at, OFFSET_BYTES);
    minutes += day * 24 * 60 + (*at == '-' ? offset : -offset);
    int64_t instant = (minutes * 60 + seconds) * 1000000 + microseconds;
    value key =
        integer_is_safe(instant) ? integer_value(env, instant) : bigint_from_int64(env, instant);
    return key != VALUE_EMPTY ? coded_value(env, tag, key, plain, (size_t)(out - plain))
                              : VALUE_EMPTY;
}

static bool is_uuid(const char *text, size_t length) {
    const uint64_t hyphens = 1 << 8 | 1 << 13 | 1 << 18 | 1 << 23;
    bool fits = length == UUID_BYTES;
    for (size_t i = 0; length == UUID_BYTES && i < UUID_BYTES; i++)
        fits &= hyphens >> i & 1 ? text[i] == '-'
                                 : ((uint8_t)(text[i] - '0') < 10) | ((uint8_t)(text[i] - 'a') < 6);
    return fits;
}

value format_read(napi_env env, ark_ason_format format, const function *tag, const char *text,
                  size_t length) {
    if (format == ark_ason_format_datetime) return read_datetime(env, tag, text, length);
    bool fits = format == ark_ason_format_date ? length == DATE_BYTES && day_number(text) > 0
                                               : is_uuid(text, length);
    return fits ? coded_value(env, tag, VALUE_EMPTY, text, length) : VALUE_REMOVED;
}
