/*
 * The methods of str that classify, change or pad its characters.
 *
 * Beyond ASCII they go by the running Python's tables. Those give one character for one, so any
 * change of case that may give more, or depends on the neighbours, is declined.
 */
#include "binding/compiled/native.h"
#include "binding/compiled/text_writer.h"
#include "containers/immutable.h"

jit_letter_table jit_letters;

enum { LOWER = 1, UPPER = 2, TITLE_CASE = 4, ALPHA = 8 };
enum { DECIMAL = 16, DIGIT = 32, NUMERIC = 64, BLANK = 128 };

/* For ASCII. */
INLINE unsigned class_of(char byte) {
    unsigned c = (uint8_t)byte;
    return c - 'a' < 26   ? LOWER | ALPHA
           : c - 'A' < 26 ? UPPER | ALPHA
           : c - '0' < 10 ? DECIMAL | DIGIT | NUMERIC
                          : BLANK * jit_is_space(c);
}

static NOINLINE unsigned classes_of_wide(uint32_t point) {
    const jit_letter_table *t = &jit_letters;
    return LOWER * !!t->is_lower(point) | UPPER * !!t->is_upper(point) |
           TITLE_CASE * !!t->is_title(point) | ALPHA * !!t->is_alpha(point) |
           DECIMAL * !!t->is_decimal(point) | DIGIT * !!t->is_digit(point) |
           NUMERIC * !!t->is_numeric(point) | BLANK * jit_is_space(point);
}

/* Whether each character has one of the classes `each` and none of `barred`, and one is `needed`.
 */
INLINE value consists_of(jit_run *run, value s, unsigned each, unsigned barred, unsigned needed) {
    jit_text t = jit_text_in(s);
    unsigned seen = 0;
    if (!jit_may_work(run, t.length)) return VALUE_EMPTY;
    const char *at = t.bytes;
    for (size_t turn = 1; at < t.bytes + t.length; turn++) {
        unsigned classes = (uint8_t)*at < 0x80 ? class_of(*at++) : classes_of_wide(utf8_next(&at));
        if ((each != 0 && !(classes & each)) || (classes & barred)) return VALUE_FALSE;
        seen |= classes;
        if (UNLIKELY(turn % JIT_SHORT_WORK == 0)) jit_breathe(run);
    }
    return boolean_value((seen & needed) != 0);
}

#define ALL_OF(name, classes)                                                                      \
    JIT_NATIVE(str_##name, 1, 1) { return consists_of(run, args[0], classes, 0, classes); }

ALL_OF(isalpha, ALPHA)
ALL_OF(isalnum, ALPHA | DECIMAL | DIGIT | NUMERIC)
ALL_OF(isdigit, DIGIT)
ALL_OF(isdecimal, DECIMAL)
ALL_OF(isnumeric, NUMERIC)
ALL_OF(isspace, BLANK)

JIT_NATIVE(str_islower, 1, 1) { return consists_of(run, args[0], 0, UPPER | TITLE_CASE, LOWER); }
JIT_NATIVE(str_isupper, 1, 1) { return consists_of(run, args[0], 0, LOWER | TITLE_CASE, UPPER); }
JIT_NATIVE(str_isascii, 1, 1) { return boolean_value(jit_text_is_ascii(jit_text_in(args[0]))); }

typedef enum { TO_LOWER, TO_UPPER, SWAP_CASE, CAPITALIZE, TITLE } casing;

INLINE bool needs_upper(casing how, const char *text, size_t at) {
    switch (how) {
    case SWAP_CASE: return class_of(text[at]) & LOWER;
    case CAPITALIZE: return at == 0;
    case TITLE: return at == 0 || !(class_of(text[at - 1]) & ALPHA);
    default: return how == TO_UPPER;
    }
}

static bool changes_simply(casing how, uint32_t point, uint32_t changed) {
    enum { DOTTED_CAPITAL_I = 0x130, CAPITAL_SIGMA = 0x3A3, LAST_OF_CYRILLIC = 0x52F };
    if (how == TO_LOWER) return point != DOTTED_CAPITAL_I && point != CAPITAL_SIGMA;
    bool is_longer =
        point == 0xDF || point == 0x149 || point == 0x1F0 || point == 0x390 || point == 0x3B0;
    return point <= LAST_OF_CYRILLIC ? !is_longer
                                     : changed == point && !jit_letters.is_lower(point);
}

static value recase_wide(jit_run *run, jit_text t, casing how) {
    if ((how != TO_LOWER && how != TO_UPPER) || !jit_may_work(run, t.length)) return VALUE_EMPTY;
    JIT_WRITER(w);
    const char *at = t.bytes;
    for (size_t turn = 1; at < t.bytes + t.length; turn++) {
        uint32_t point = utf8_next(&at);
        uint32_t changed = (how == TO_LOWER ? jit_letters.to_lower : jit_letters.to_upper)(point);
        if (!changes_simply(how, point, changed) || !jit_writer_reserve(&w, 4)) return VALUE_EMPTY;
        w.length = (size_t)(utf8_write(w.bytes + w.length, changed) - w.bytes);
        if (UNLIKELY(turn % JIT_SHORT_WORK == 0)) jit_breathe(run);
    }
    return jit_written(&w);
}

INLINE value recase(jit_run *run, value s, casing how) {
    jit_text t = jit_text_in(s);
    if (!jit_may_work(run, t.length / 4)) return VALUE_EMPTY;
    if (!jit_text_is_ascii(t)) return recase_wide(run, t, how);
    string *made = string_allocate(run->env, t.length, STRING_ASCII);
    if (made == NULL) return VALUE_EMPTY;
    jit_keep(run, cell_value(made));
    for (size_t at = 0; at < t.length; jit_breathe(run)) {
        for (size_t end = SMALLER(t.length, at + JIT_BYTES_PER_BREATH); at < end; at++) {
            uint8_t c = (uint8_t)t.bytes[at], lower = c | ' ';
            bool is_letter = (uint8_t)(lower - 'a') < 26;
            made->bytes[at] = (char)(is_letter ? lower ^ needs_upper(how, t.bytes, at) * ' ' : c);
        }
    }
    return cell_value(made);
}

JIT_NATIVE(str_lower, 1, 1) { return recase(run, args[0], TO_LOWER); }
JIT_NATIVE(str_casefold, 1, 1) {
    return jit_text_is_ascii(jit_text_in(args[0])) ? native_str_lower(run, args, count)
                                                   : VALUE_EMPTY;
}
JIT_NATIVE(str_upper, 1, 1) { return recase(run, args[0], TO_UPPER); }
JIT_NATIVE(str_swapcase, 1, 1) { return recase(run, args[0], SWAP_CASE); }
JIT_NATIVE(str_capitalize, 1, 1) { return recase(run, args[0], CAPITALIZE); }
JIT_NATIVE(str_title, 1, 1) { return recase(run, args[0], TITLE); }

/* `align` is as in a format, where = pads with zeros after any sign. */
static value pad(jit_run *run, const value *args, size_t count, char align) {
    jit_text t = jit_text_in(args[0]), fill = align == '=' ? JIT_LITERAL("0") : JIT_LITERAL(" ");
    size_t points = jit_text_points(run, args[0]);
    int64_t width;
    if (points == SIZE_MAX || !jit_as_index(args[1], &width) ||
        (count > 2 && (!jit_text_of(args[2], &fill) || jit_points_in(fill) != 1)))
        return VALUE_EMPTY;
    if (width <= (int64_t)points) return args[0];
    size_t spare = (size_t)width - points, before = align == '<' ? 0 : spare;
    if (align == '^') before = spare / 2 + (spare & (size_t)width & 1);
    size_t sign = align == '=' && t.length != 0 && (t.bytes[0] == '-' || t.bytes[0] == '+');
    JIT_WRITER(w);
    return jit_write(&w, jit_text_part(t, 0, sign)) &&
                   jit_write_padded(&w, jit_text_part(t, sign, t.length), fill, before,
                                    spare - before)
               ? jit_written(&w)
               : VALUE_EMPTY;
}

JIT_NATIVE(str_ljust, 2, 3) { return pad(run, args, count, '<'); }
JIT_NATIVE(str_rjust, 2, 3) { return pad(run, args, count, '>'); }
JIT_NATIVE(str_center, 2, 3) { return pad(run, args, count, '^'); }
JIT_NATIVE(str_zfill, 2, 2) { return pad(run, args, count, '='); }

JIT_NATIVE(str_encode, 1, 1) {
    enum { SURROGATE_LEAD = 0xED };
    jit_text t = jit_text_in(args[0]);
    if (!jit_may_scan(run, t.length) || (!t.is_ascii && memchr(t.bytes, SURROGATE_LEAD, t.length)))
        return VALUE_EMPTY;
    return cell_value(bytes_new(run->env, t.bytes, t.length));
}
