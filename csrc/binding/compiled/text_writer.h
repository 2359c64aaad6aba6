/*
 * A text that is put together piece by piece, outside the heap, and the formats that write to one.
 *
 * A function that gives false declines. Any may breathe, so its operands are rooted.
 */
#pragma once

#include <stdlib.h>

#include "binding/compiled/text.h"

typedef struct {
    jit_run *run;
    char *bytes;
    size_t length, capacity;
    char first[512];
} jit_writer;

INLINE void jit_writer_end(jit_writer *w) {
    if (UNLIKELY(w->bytes != w->first)) free(w->bytes);
}

/* Declares one that lasts until the block ends. */
#define JIT_WRITER(name)                                                                           \
    __attribute__((cleanup(jit_writer_end))) jit_writer name;                                      \
    jit_writer_start(&(name), run)

INLINE void jit_writer_start(jit_writer *w, jit_run *run) {
    w->run = run;
    w->bytes = w->first;
    w->length = 0;
    w->capacity = sizeof w->first;
}

bool jit_writer_grow(jit_writer *w, size_t more);

INLINE bool jit_writer_reserve(jit_writer *w, size_t more) {
    return LIKELY(more <= w->capacity - w->length) || jit_writer_grow(w, more);
}

INLINE bool jit_write(jit_writer *w, jit_text t) {
    if (!jit_writer_reserve(w, t.length)) return false;
    jit_copy_text(w->run, w->bytes + w->length, t);
    w->length += t.length;
    return true;
}

INLINE value jit_written(const jit_writer *w) {
    return jit_text_copy(w->run, (jit_text){w->bytes, w->length, false});
}

/* `t` with `fill`, which is one code point, so many times before and after it. */
bool jit_write_padded(jit_writer *w, jit_text t, jit_text fill, size_t before, size_t after);

/* `s % operands`. */
value jit_text_interpolate(jit_run *run, value s, value operands);
