/* Values as text: `str`, `repr` and the fields of a format. Each function may decline. */
#pragma once

#include "binding/compiled/text_writer.h"

enum { JIT_NO_PRECISION = -1, JIT_WIDEST_FIELD = 4096 };

/* A letter that was not given is 0. */
typedef struct {
    jit_text fill;
    char align, sign, grouping, type;
    bool has_prefix; /* the flag # */
    bool pads_with_zeros;
    int width, precision;
} jit_spec;

#define JIT_EMPTY_SPEC ((jit_spec){.precision = JIT_NO_PRECISION})

/* `conversion` is 's', 'r', 'a', or 0 for none. */
bool jit_write_field(jit_writer *w, value v, char conversion, const jit_spec *spec);
bool jit_write_formatted(jit_writer *w, value v, char conversion, jit_text spec_text);

/* Reads the digits at `*at`, if any, as a width or a precision. */
bool jit_read_count(jit_text t, size_t *at, int *result);
