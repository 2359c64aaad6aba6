/*
 * A growing text, into which put_string.h and put_number.h write the tokens of JSON.
 *
 * - Each function takes the end of the text so far and gives the new end, or NULL. The buffer may
 *   move in any that takes the output. None is a safepoint.
 * - After output_room, OUTPUT_SLACK more bytes are free. That is enough for a few short tokens,
 *   for stores that are wider than what they write, and for closing every open container.
 */
#pragma once

#include "ark/ason.h"
#include "ason/workspace.h"

enum {
    SHORT_TOKEN_BYTES = 40,
    FEW_ITEMS = 8,
    OUTPUT_SLACK = SHORT_TOKEN_BYTES * (FEW_ITEMS + 2) + 2 * ARK_ASON_MAX_DEPTH,
};

typedef struct {
    napi_env env;
    byte_buffer buffer;
    char *limit;      /* OUTPUT_SLACK before the buffer's end */
    char *checkpoint; /* the writer's, at or before the limit; growing resets it */
    bool is_ascii;    /* its absence promises nothing */
} output;

INLINE size_t output_length(const output *o, const char *out) {
    return (size_t)(out - o->buffer.bytes);
}

/* Makes room for `more` bytes after the first `length`. */
static inline char *output_grow(output *o, size_t length, size_t more) {
    if (!buffer_reserve(o->env, &o->buffer, length + more + OUTPUT_SLACK)) return NULL;
    o->limit = o->buffer.bytes + o->buffer.capacity - OUTPUT_SLACK;
    o->checkpoint = o->buffer.bytes;
    return o->buffer.bytes + length;
}

INLINE char *output_room(output *o, char *out, size_t more) {
    return LIKELY((ptrdiff_t)more <= o->limit - out) ? out
                                                     : output_grow(o, output_length(o, out), more);
}
