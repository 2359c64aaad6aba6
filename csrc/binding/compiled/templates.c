/* Texts with fields in them: the operator % and the method `format`. */
#include "binding/compiled/format.h"
#include "binding/compiled/native.h"
#include "binding/compiled/shared.h"

/* NUL past the end, which no field takes. */
INLINE char letter_at(jit_text t, size_t at) { return at < t.length ? t.bytes[at] : (char)0; }

/* Reads from after the % to after the type. */
static bool read_percent_spec(jit_text t, size_t *at, jit_spec *spec) {
    *spec = JIT_EMPTY_SPEC;
    for (;; ++*at) {
        char flag = letter_at(t, *at);
        if (flag == '-') {
            spec->align = '<';
        } else if (flag == '0') {
            spec->pads_with_zeros = true;
        } else if (flag == '+' || flag == ' ') {
            if (spec->sign != '+') spec->sign = flag;
        } else {
            break;
        }
    }
    if (spec->align == '<') spec->pads_with_zeros = false;
    if (!jit_read_count(t, at, &spec->width)) return false;
    if (letter_at(t, *at) == '.' && (++*at, !jit_read_count(t, at, &spec->precision))) return false;
    spec->type = letter_at(t, (*at)++);
    return true;
}

static bool write_percent_field(jit_writer *w, value v, jit_spec *spec) {
    char type = spec->type;
    switch (type) {
    case 's':
    case 'r':
    case 'a':
        *spec = (jit_spec){.align = spec->align ? spec->align : (char)'>',
                           .width = spec->width,
                           .precision = spec->precision};
        return jit_write_field(w, v, type, spec);
    case 'd':
    case 'i':
        spec->type = 'd';
        if (value_is_double(v)) v = jit_int_of_float(w->run->env, value_double(v));
        return jit_write_field(w, v, 0, spec);
    default: return type != 0 && strchr("fxegXoEFG", type) && jit_write_field(w, v, 0, spec);
    }
}

value jit_text_interpolate(jit_run *run, value s, value operands) {
    jit_text t = jit_text_in(s);
    slot only;
    slot_init(&only, operands);
    jit_items own = {&only, 1};
    /* Whatever else can be written is no tuple, and no mapping either. */
    if (!jit_tuple_items(run, operands, &own) && value_is_object(operands)) return VALUE_EMPTY;
    if (!jit_may_work(run, t.length)) return VALUE_EMPTY;
    JIT_WRITER(w);
    size_t used = 0;
    for (size_t at = 0; at < t.length; jit_breathe(run)) {
        size_t start = at;
        while (at < t.length && t.bytes[at] != '%') at++;
        bool is_escape = at < t.length && letter_at(t, at + 1) == '%';
        if (!jit_write(&w, jit_text_part(t, start, at + is_escape))) return VALUE_EMPTY;
        if (at == t.length) break;
        at += 1 + (size_t)is_escape;
        jit_spec spec;
        if (!is_escape && (used == own.count || !read_percent_spec(t, &at, &spec) ||
                           !write_percent_field(&w, jit_item(own, used++), &spec)))
            return VALUE_EMPTY;
    }
    return used == own.count ? jit_written(&w) : VALUE_EMPTY;
}

/* A template numbers all of its fields, or none. */
typedef struct {
    const value *values;
    size_t count, next;
    bool has_numbers;
} operand_list;

/* Writes the field from after its { to after its }. */
static bool write_brace_field(jit_writer *w, jit_text t, size_t *at, operand_list *operands) {
    size_t start = *at;
    int number;
    if (!jit_read_count(t, at, &number)) return false;
    size_t which = *at != start ? (size_t)number : operands->next++;
    operands->has_numbers |= *at != start;
    if (which >= operands->count || (operands->has_numbers && operands->next != 0)) return false;
    char conversion = 0;
    if (letter_at(t, *at) == '!') {
        conversion = letter_at(t, *at + 1);
        if (conversion != 's' && conversion != 'r' && conversion != 'a') return false;
        *at += 2;
    }
    start = *at;
    if (letter_at(t, *at) == ':')
        for (start = ++*at; *at < t.length && t.bytes[*at] != '}' && t.bytes[*at] != '{';) ++*at;
    return letter_at(t, (*at)++) == '}' &&
           jit_write_formatted(w, operands->values[which], conversion,
                               jit_text_part(t, start, *at - 1));
}

JIT_NATIVE(str_format, 1, SIZE_MAX) {
    jit_text t = jit_text_in(args[0]);
    operand_list operands = {.values = args + 1, .count = count - 1};
    if (!jit_may_work(run, t.length)) return VALUE_EMPTY;
    JIT_WRITER(w);
    for (size_t at = 0; at < t.length; jit_breathe(run)) {
        size_t start = at;
        while (at < t.length && t.bytes[at] != '{' && t.bytes[at] != '}') at++;
        char brace = letter_at(t, at);
        bool is_escape = brace != 0 && letter_at(t, at + 1) == brace;
        if (!jit_write(&w, jit_text_part(t, start, at + is_escape))) return VALUE_EMPTY;
        if (brace == 0) break;
        at += 1 + (size_t)is_escape;
        if (!is_escape && (brace == '}' || !write_brace_field(&w, t, &at, &operands)))
            return VALUE_EMPTY;
    }
    return jit_written(&w);
}
