#include "binding/compiled/format.h"

#include "ason/put_number.h"
#include "binding/compiled/native.h"
#include "binding/compiled/shared.h"
#include "object/number_text.h"

/* A double has at most 309 digits before its point, and an int 128 in all. */
enum { MOST_PLACES = 100, DIGITS_ROOM = 320 + MOST_PLACES, DEEPEST_REPR = 8 };

INLINE bool is_digit(char c) { return c >= '0' && c <= '9'; }
INLINE bool is_one_of(char c, const char *choices) { return c != 0 && strchr(choices, c) != NULL; }

/* ---- Digits. Each function gives the end of what it wrote, or NULL. ---- */

static char *put_in_base(char *out, jit_magnitude n, unsigned base) {
    if (base == 10 && n <= INT64_MAX) return put_integer(out, (int64_t)n);
    char digits[128], *end = digits + sizeof digits, *first = end;
    do {
        *--first = "0123456789abcdef"[n % base];
    } while ((n /= base) != 0);
    return mempcpy(out, first, (size_t)(end - first));
}

static char *put_repr(char *out, double number) {
    if (isfinite(number)) return put_double(out, double_value(number) - FIRST_DOUBLE_WORD, true);
    return stpcpy(out, isnan(number) ? "nan" : number < 0 ? "-inf" : "inf");
}

static char *put_places(char *out, double magnitude, bool scientific, int places) {
    jit_long scaled;
    if (scientific || !jit_scale_to_places(magnitude, places, &scaled)) {
        size_t length = number_to_places(magnitude, scientific, places, out, DIGITS_ROOM - 1);
        return length != 0 ? out + length : NULL;
    }
    char digits[SHORT_TOKEN_BYTES + 8];
    int count = (int)(put_in_base(digits, (jit_magnitude)scaled, 10) - digits);
    int whole = LARGER(count - places, 0);
    copy_bytes(out, whole != 0 ? digits : "0", (size_t)LARGER(whole, 1));
    out += LARGER(whole, 1);
    if (places != 0) *out++ = '.';
    for (int zeros = places - count; zeros > 0; zeros--) *out++ = '0';
    copy_bytes(out, digits + whole, (size_t)(count - whole));
    return out + count - whole;
}

static char *without_last_zeros(const char *start, char *end) {
    if (memchr(start, '.', (size_t)(end - start)) == NULL) return end;
    while (end[-1] == '0') end--;
    return end - (end[-1] == '.');
}

/* The type g; or, with `keeps_point`, a precision and no type. */
static char *put_general(char *out, double magnitude, int digits, bool keeps_point) {
    char *end = put_places(out, magnitude, true, digits - 1);
    if (end == NULL) return NULL;
    *end = '\0';
    char *mark = strchr(out, 'e');
    int exponent = (int)strtol(mark + 1, NULL, 10);
    if (exponent < -4 || exponent >= digits - keeps_point) {
        char *kept = without_last_zeros(out, mark);
        return (char *)memmove(kept, mark, (size_t)(end - mark)) + (end - mark);
    }
    if ((end = put_places(out, magnitude, false, digits - 1 - exponent)) == NULL) return NULL;
    end = without_last_zeros(out, end);
    return keeps_point && memchr(out, '.', (size_t)(end - out)) == NULL ? stpcpy(end, ".0") : end;
}

static char *put_float(char *out, double magnitude, const jit_spec *spec) {
    int places = spec->precision != JIT_NO_PRECISION ? spec->precision : 6;
    if (spec->type == '%') magnitude *= 100;
    if (!isfinite(magnitude) || places > MOST_PLACES || spec->has_prefix) return NULL;
    switch (spec->type) {
    case 0:
        if (spec->precision == JIT_NO_PRECISION) return put_repr(out, magnitude);
        return put_general(out, magnitude, LARGER(places, 1), true);
    case 'g':
    case 'G': return put_general(out, magnitude, LARGER(places, 1), false);
    case 'e':
    case 'E': return put_places(out, magnitude, true, places);
    case 'f':
    case 'F': return put_places(out, magnitude, false, places);
    case '%':
        if ((out = put_places(out, magnitude, false, places)) != NULL) *out++ = '%';
        return out;
    default: return NULL;
    }
}

/* ---- str and repr ---- */

/* Whether other code points are printable depends on the version of Unicode. */
static bool write_quoted(jit_writer *w, jit_text t) {
    if (!jit_may_work(w->run, t.length) || !jit_text_is_ascii(t) ||
        !jit_writer_reserve(w, 4 * t.length + 2))
        return false;
    char quote = memchr(t.bytes, '\'', t.length) && !memchr(t.bytes, '"', t.length) ? '"' : '\'';
    char *out = w->bytes + w->length;
    *out++ = quote;
    for (size_t i = 0; i < t.length; i++) {
        char c = t.bytes[i];
        if (c == '\t' || c == '\n' || c == '\r') {
            out = stpcpy(out, c == '\t' ? "\\t" : c == '\n' ? "\\n" : "\\r");
        } else if (c < ' ' || c == 0x7F) {
            out = put_in_base(stpcpy(out, c < 0x10 ? "\\x0" : "\\x"), (uint8_t)c, 16);
        } else {
            if (c == quote || c == '\\') *out++ = '\\';
            *out++ = c;
        }
        if ((i + 1) % JIT_SHORT_WORK == 0) jit_breathe(w->run);
    }
    *out++ = quote;
    w->length = (size_t)(out - w->bytes);
    return true;
}

static bool write_repr(jit_writer *w, value v, int depth);

static bool write_tuple(jit_writer *w, jit_items own, int depth) {
    if (depth == DEEPEST_REPR || !jit_may_work(w->run, own.count) ||
        !jit_write(w, JIT_LITERAL("(")))
        return false;
    for (size_t i = 0; i < own.count; i++) {
        if ((i != 0 && !jit_write(w, JIT_LITERAL(", "))) ||
            !write_repr(w, jit_item(own, i), depth + 1))
            return false;
        jit_breathe(w->run);
    }
    return jit_write(w, own.count == 1 ? JIT_LITERAL(",)") : JIT_LITERAL(")"));
}

static bool write_repr(jit_writer *w, value v, int depth) {
    jit_long whole;
    jit_items own;
    if (!jit_writer_reserve(w, 2 * (size_t)SHORT_TOKEN_BYTES)) return false;
    char *out = w->bytes + w->length;
    if (jit_as_long(v, &whole)) {
        *out = '-';
        out = put_in_base(out + (whole < 0), jit_magnitude_of(whole), 10);
    } else if (value_is_double(v)) {
        out = put_repr(out, value_double(v));
    } else if (v == VALUE_NULL || value_is_boolean(v)) {
        out = stpcpy(out, v == VALUE_NULL ? "None" : v == VALUE_TRUE ? "True" : "False");
    } else if (jit_is_text(v)) {
        return write_quoted(w, jit_text_in(v));
    } else {
        return (value_is(v, KIND_JIT_TUPLE) || jit_has_shape(v, jit_shapes.tuple)) &&
               jit_tuple_items(w->run, v, &own) && write_tuple(w, own, depth);
    }
    w->length = (size_t)(out - w->bytes);
    return true;
}

static bool write_converted(jit_writer *w, value v, char conversion) {
    return conversion == 's' && jit_is_text(v) ? jit_write(w, jit_text_in(v)) : write_repr(w, v, 0);
}

/* ---- Fields ---- */

bool jit_read_count(jit_text t, size_t *at, int *result) {
    for (*result = 0; *at < t.length && is_digit(t.bytes[*at]); ++*at)
        if ((*result = *result * 10 + (t.bytes[*at] - '0')) > JIT_WIDEST_FIELD) return false;
    return true;
}

/* The letter at `*at`, which it then passes, if that is one of the choices; or else 0. */
INLINE char take_letter(jit_text t, size_t *at, const char *choices) {
    for (; *at < t.length && *choices != 0; choices++)
        if (t.bytes[*at] == *choices) return t.bytes[(*at)++];
    return 0;
}

static bool read_spec(jit_text t, jit_spec *spec) {
    *spec = JIT_EMPTY_SPEC;
    if (t.length == 0) return true;
    size_t at = jit_offset_after(t, 0);
    if ((spec->align = take_letter(t, &at, "<>^=")) != 0) {
        spec->fill = jit_text_part(t, 0, at - 1);
    } else {
        at = 0;
        spec->align = take_letter(t, &at, "<>^=");
    }
    spec->sign = take_letter(t, &at, "+- ");
    spec->has_prefix = take_letter(t, &at, "#");
    spec->pads_with_zeros = spec->fill.length == 0 && take_letter(t, &at, "0");
    if (!jit_read_count(t, &at, &spec->width)) return false;
    spec->grouping = take_letter(t, &at, ",_");
    if (take_letter(t, &at, ".") &&
        (at == t.length || !is_digit(t.bytes[at]) || !jit_read_count(t, &at, &spec->precision)))
        return false;
    spec->type = take_letter(t, &at, "fdsxeg%XboEFG");
    return at == t.length;
}

INLINE jit_text fill_of(const jit_spec *spec) {
    return spec->fill.length != 0  ? spec->fill
           : spec->pads_with_zeros ? JIT_LITERAL("0")
                                   : JIT_LITERAL(" ");
}

static bool write_aligned(jit_writer *w, jit_text t, const jit_spec *spec, char align) {
    size_t width = (size_t)spec->width, points = t.length / 4 < width ? jit_points_in(t) : width;
    if (points >= width) return jit_write(w, t);
    size_t spare = width - points, before = align == '<' ? 0 : align == '^' ? spare / 2 : spare;
    return jit_write_padded(w, t, fill_of(spec), before, spare - before);
}

static bool write_text_field(jit_writer *w, jit_text t, const jit_spec *spec) {
    if (spec->sign || spec->has_prefix || spec->grouping || spec->align == '=' ||
        (spec->type != 0 && spec->type != 's'))
        return false;
    if (spec->precision != JIT_NO_PRECISION) {
        size_t end = 0;
        for (int i = 0; i < spec->precision && end < t.length; i++) end = jit_offset_after(t, end);
        t.length = end;
    }
    return write_aligned(w, t, spec, spec->align ? spec->align : (char)'<');
}

/* Lays out the digits of a magnitude, of which the first `whole` may be grouped. */
static bool write_number(jit_writer *w, bool negative, jit_text digits, size_t whole,
                         const jit_spec *spec) {
    char text[2 * DIGITS_ROOM], *out = text, align = spec->align;
    if (align == 0) align = spec->pads_with_zeros ? '=' : '>';
    /* Python would group the zeros too. */
    if (spec->grouping && align == '=' && fill_of(spec).bytes[0] == '0') return false;
    if (negative || spec->sign == '+' || spec->sign == ' ') *out++ = negative ? '-' : spec->sign;
    if (spec->has_prefix && is_one_of(spec->type, "xXob")) {
        *out++ = '0';
        *out++ = spec->type;
    }
    size_t lead = (size_t)(out - text), group = is_one_of(spec->type, "xXob") ? 4 : 3;
    bool is_upper = spec->type >= 'A' && spec->type <= 'Z';
    for (size_t i = 0; i < digits.length; i++) {
        if (spec->grouping && i != 0 && i < whole && (whole - i) % group == 0)
            *out++ = spec->grouping;
        *out++ = (char)(digits.bytes[i] - (is_upper && digits.bytes[i] >= 'a' ? 'a' - 'A' : 0));
    }
    jit_text all = {text, (size_t)(out - text), true};
    if (align != '=') return write_aligned(w, all, spec, align);
    return jit_write(w, jit_text_part(all, 0, lead)) &&
           jit_write_padded(w, jit_text_part(all, lead, all.length), fill_of(spec),
                            LARGER((size_t)spec->width, all.length) - all.length, 0);
}

static bool write_float_field(jit_writer *w, double number, const jit_spec *spec) {
    char digits[DIGITS_ROOM], *end = put_float(digits, fabs(number), spec);
    if (end == NULL) return false;
    size_t length = (size_t)(end - digits), whole = 0;
    while (whole < length && is_digit(digits[whole])) whole++;
    return write_number(w, signbit(number), (jit_text){digits, length, true}, whole, spec);
}

static bool write_int_field(jit_writer *w, jit_long n, const jit_spec *spec) {
    unsigned base = 10;
    switch (spec->type) {
    case 0:
    case 'd': break;
    case 'x':
    case 'X': base = 16; break;
    case 'o': base = 8; break;
    case 'b': base = 2; break;
    default: return write_float_field(w, jit_long_as_double(n), spec);
    }
    if (spec->precision != JIT_NO_PRECISION || (spec->grouping == ',' && base != 10)) return false;
    char digits[DIGITS_ROOM];
    size_t length = (size_t)(put_in_base(digits, jit_magnitude_of(n), base) - digits);
    return write_number(w, n < 0, (jit_text){digits, length, true}, length, spec);
}

bool jit_write_field(jit_writer *w, value v, char conversion, const jit_spec *spec) {
    jit_long whole;
    if (jit_is_text(v) && (conversion == 0 || conversion == 's'))
        return write_text_field(w, jit_text_in(v), spec);
    if (conversion != 0) {
        jit_run *run = w->run;
        JIT_WRITER(converted);
        return write_converted(&converted, v, conversion) &&
               write_text_field(w, (jit_text){converted.bytes, converted.length, true}, spec);
    }
    if (value_is_double(v)) return write_float_field(w, value_double(v), spec);
    return jit_as_whole(v, &whole) && write_int_field(w, whole, spec);
}

bool jit_write_formatted(jit_writer *w, value v, char conversion, jit_text spec_text) {
    jit_spec spec;
    if (spec_text.length == 0) return write_converted(w, v, conversion ? conversion : (char)'s');
    return read_spec(spec_text, &spec) && jit_write_field(w, v, conversion, &spec);
}

/* ---- The functions ---- */

static value formatted(jit_run *run, value v, char conversion, jit_text spec) {
    if (spec.length == 0 && (conversion == 0 || conversion == 's') && jit_is_text(v)) return v;
    JIT_WRITER(w);
    return jit_write_formatted(&w, v, conversion, spec) ? jit_written(&w) : VALUE_EMPTY;
}

JIT_NATIVE(format, 3, 3) {
    jit_text spec;
    int64_t conversion;
    if (!jit_as_int(args[1], &conversion) || !jit_text_of(args[2], &spec)) return VALUE_EMPTY;
    return formatted(run, args[0], (char)conversion, spec);
}

JIT_NATIVE(builtin_format, 1, 2) {
    jit_text spec = JIT_LITERAL("");
    return count == 1 || jit_text_of(args[1], &spec) ? formatted(run, args[0], 0, spec)
                                                     : VALUE_EMPTY;
}

JIT_NATIVE(builtin_str, 0, 1) {
    return count == 0 ? jit_text_new(run, JIT_LITERAL(""))
                      : formatted(run, args[0], 's', JIT_LITERAL(""));
}

JIT_NATIVE(builtin_repr, 1, 1) { return formatted(run, args[0], 'r', JIT_LITERAL("")); }

JIT_NATIVE(builtin_hex, 1, 1) { return formatted(run, args[0], 0, JIT_LITERAL("#x")); }
JIT_NATIVE(builtin_oct, 1, 1) { return formatted(run, args[0], 0, JIT_LITERAL("#o")); }
JIT_NATIVE(builtin_bin, 1, 1) { return formatted(run, args[0], 0, JIT_LITERAL("#b")); }

JIT_NATIVE(join_text, 0, SIZE_MAX) {
    JIT_WRITER(w);
    jit_text piece;
    for (size_t i = 0; i < count; i++)
        if (!jit_text_of(args[i], &piece) || !jit_write(&w, piece)) return VALUE_EMPTY;
    return jit_written(&w);
}
