/*
 * The methods of str that classify, change or pad its characters.
 *
 * What a letter or a digit is beyond ASCII depends on the version of Unicode, so that is declined.
 */
#include "binding/compiled/native.h"
#include "binding/compiled/text_writer.h"
#include "containers/immutable.h"

enum { LOWER = 1, UPPER = 2, DIGIT = 4, BLANK = 8, OTHER = 16, WIDE = 32, LETTER = LOWER | UPPER };

INLINE unsigned class_of(char byte) {
    unsigned c = (uint8_t)byte;
    return c - 'a' < 26      ? LOWER
           : c - 'A' < 26    ? UPPER
           : c - '0' < 10    ? DIGIT
           : c >= 0x80       ? WIDE
           : jit_is_space(c) ? BLANK
                             : OTHER;
}

/* Whether it has a character of the `needed` classes, and none of the `barred` ones. */
INLINE value consists_of(jit_run *run, value s, unsigned needed, unsigned barred) {
    jit_text t = jit_text_in(s);
    unsigned seen = 0;
    if (!jit_may_work(run, t.length)) return VALUE_EMPTY;
    for (size_t i = 0; i < t.length && !(seen & barred); i++) {
        seen |= class_of(t.bytes[i]);
        if (UNLIKELY((i + 1) % JIT_SHORT_WORK == 0)) jit_breathe(run);
    }
    if (seen & barred) return VALUE_FALSE;
    return seen & WIDE ? VALUE_EMPTY : boolean_value((seen & needed) != 0);
}

#define ALL_OF(name, classes)                                                                      \
    JIT_NATIVE(str_##name, 1, 1) { return consists_of(run, args[0], classes, ~((classes) | WIDE)); }

ALL_OF(isalpha, LETTER)
ALL_OF(isalnum, LETTER | DIGIT)
ALL_OF(isdigit, DIGIT)
ALL_OF(isdecimal, DIGIT)
ALL_OF(isnumeric, DIGIT)
ALL_OF(isspace, BLANK)

JIT_NATIVE(str_islower, 1, 1) { return consists_of(run, args[0], LOWER, UPPER); }
JIT_NATIVE(str_isupper, 1, 1) { return consists_of(run, args[0], UPPER, LOWER); }
JIT_NATIVE(str_isascii, 1, 1) { return boolean_value(jit_text_is_ascii(jit_text_in(args[0]))); }

typedef enum { TO_LOWER, TO_UPPER, SWAP_CASE, CAPITALIZE, TITLE } casing;

INLINE bool needs_upper(casing how, const char *text, size_t at) {
    switch (how) {
    case SWAP_CASE: return class_of(text[at]) == LOWER;
    case CAPITALIZE: return at == 0;
    case TITLE: return at == 0 || !(class_of(text[at - 1]) & LETTER);
    default: return how == TO_UPPER;
    }
}

INLINE value recase(jit_run *run, value s, casing how) {
    jit_text t = jit_text_in(s);
    if (!jit_may_work(run, t.length / 4) || !jit_text_is_ascii(t)) return VALUE_EMPTY;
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
JIT_NATIVE(str_casefold, 1, 1) { return native_str_lower(run, args, count); }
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
