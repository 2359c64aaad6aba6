#include "ason/formats.h"

#include <math.h>

#include "ason/base64.h"
#include "containers/immutable.h"
#include "object/number.h"

enum { SECONDS_END = 19, FRACTION_BYTES = 7, OFFSET_BYTES = 6, UUID_BYTES = 36 };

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

static const int16_t days_before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};

/* Those of the first so many years. */
INLINE int days_in_years(int count) { return 365 * count + count / 4 - count / 100 + count / 400; }

int day_number(const char *text) {
    int century = two_digits(text, 100), years = two_digits(text + 2, 100),
        month = two_digits(text + 5, 13), day = two_digits(text + 8, 32);
    if ((century | years) <= 0 || month < 1 || day < 1 || text[4] != '-' || text[7] != '-')
        return -1;
    int past = 100 * century + years - 1, is_leap = (years != 0 ? years : century) % 4 == 0;
    if (day > days_before[month] - days_before[month - 1] + (is_leap && month == 2)) return -1;
    return days_in_years(past) + days_before[month - 1] + (is_leap && month > 2) + day;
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

static void put_digits(char *out, int count, int number) {
    for (; count > 0; number /= 10) out[--count] = (char)('0' + number % 10);
}

static void put_date(char *out, int day) {
    int past = day / 366, month = 1;
    while (days_in_years(past + 1) < day) past++;
    int is_leap = days_in_years(past + 1) - days_in_years(past) - 365;
    day -= days_in_years(past);
    while (day > days_before[month] + (is_leap && month >= 2)) month++;
    put_digits(out, 4, past + 1);
    put_digits(out + 5, 2, month);
    put_digits(out + 8, 2, day - days_before[month - 1] - (is_leap && month > 2));
}

value datetime_from_epoch(napi_env env, const function *tag, double seconds) {
    const int64_t second = 1000000, day = 86400 * second;
    if (!(fabs(seconds) < 1e12)) return VALUE_REMOVED;
    int64_t whole = (int64_t)seconds;
    int64_t instant =
        EPOCH_DAY * day + whole * second + (int64_t)rint((seconds - (double)whole) * 1e6);
    if (instant < day || instant / day > days_in_years(9999)) return VALUE_REMOVED;
    char text[] = "0000-00-00T00:00:00.000000Z";
    int clock = (int)(instant % day / second);
    put_date(text, (int)(instant / day));
    put_digits(text + 11, 2, clock / 3600);
    put_digits(text + 14, 2, clock / 60 % 60);
    put_digits(text + 17, 2, clock % 60);
    put_digits(text + 20, 6, (int)(instant % second));
    return read_datetime(env, tag, text, sizeof text - 1);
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
    if (format == ark_ason_format_base64) return base64_read(env, text, length);
    bool fits = format == ark_ason_format_date ? length == DATE_BYTES && day_number(text) > 0
                                               : is_uuid(text, length);
    return fits ? coded_value(env, tag, VALUE_EMPTY, text, length) : VALUE_REMOVED;
}
