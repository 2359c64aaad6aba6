/* Strings, in quotes and with their escapes. See output.h for the conventions. */
#pragma once

#include "ason/output.h"
#include "ason/scan.h"

enum { SHORT_STRING_BYTES = 2 * BLOCK, SMALLEST_OS_PAGE = 4096 };

/* Whether `count` bytes can be loaded, however few of them belong to the string. */
INLINE bool may_read_ahead(const char *bytes, size_t count) {
    return !UNDER_ASAN && !UNDER_TSAN &&
           (uintptr_t)bytes % SMALLEST_OS_PAGE <= SMALLEST_OS_PAGE - count;
}

INLINE char *put_short_text(char *out, block first, block second, size_t length) {
    out[0] = '"';
    block_store(out + 1, first);
    block_store(out + 1 + BLOCK, second);
    out[length + 1] = '"';
    return out + length + 2;
}

/* For bytes that obey the rule of strings, of any length. They need no terminator. */
char *put_text(output *o, char *out, const char *bytes, size_t length, bool is_ascii);

/* NULL unless the text is short, and ASCII that needs no escape. */
INLINE char *try_short_text(char *out, const char *bytes, size_t length) {
    if (UNLIKELY(length - 1 >= SHORT_STRING_BYTES || !may_read_ahead(bytes, SHORT_STRING_BYTES)))
        return NULL;
    block first = block_load(bytes), second = block_load(bytes + BLOCK);
    return LIKELY(unusual_bits(first, second) << (SHORT_STRING_BYTES - length) == 0)
               ? put_short_text(out, first, second, length)
               : NULL;
}

char *put_long_verbatim(output *o, char *out, const char *bytes, size_t length);

/* `header` is the string's. */
INLINE char *put_string(output *o, char *out, const string *s, uint64_t header) {
    size_t length = header >> CELL_PAYLOAD_SHIFT;
    if (!(header & STRING_VERBATIM)) {
        char *end = try_short_text(out, s->bytes, length);
        return LIKELY(end != NULL) ? end
                                   : put_text(o, out, s->bytes, length, header & STRING_ASCII);
    }
    if (UNLIKELY(!(header & STRING_ASCII))) o->is_ascii = false;
    if (UNLIKELY(length > SHORT_STRING_BYTES || !may_read_ahead(s->bytes, SHORT_STRING_BYTES)))
        return put_long_verbatim(o, out, s->bytes, length);
    return put_short_text(out, block_load(s->bytes), block_load(s->bytes + BLOCK), length);
}
