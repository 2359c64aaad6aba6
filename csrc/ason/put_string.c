#include "ason/put_string.h"

#include "object/unicode.h"

enum { LONGEST_ESCAPE = 6, SURROGATE_LEAD = 0xED };

char *put_long_verbatim(output *o, char *out, const char *bytes, size_t length) {
    if (UNLIKELY((out = output_room(o, out, length + 2)) == NULL)) return NULL;
    out[0] = out[length + 1] = '"';
    return (char *)mempcpy(out + 1, bytes, length) + 1;
}

/* The bytes to escape, and the lead byte that surrogates share with some Hangul. */
INLINE block_test is_suspect(block bytes, bool is_ascii) {
    return is_ascii ? is_unusual(bytes)
                    : needs_escape(bytes) | (block_test)(bytes == SURROGATE_LEAD);
}

/* Writes the character at `*from`, escaped if it must be. */
INLINE char *put_suspect(char *out, const char **from) {
    static const char letters[256] = {['"'] = '"',  ['\\'] = '\\', ['\b'] = 'b', ['\f'] = 'f',
                                      ['\n'] = 'n', ['\r'] = 'r',  ['\t'] = 't'};
    out[0] = '\\';
    if (LIKELY((out[1] = letters[(uint8_t)**from]) != '\0')) return ++*from, out + 2;
    uint32_t point = utf8_next(from);
    if (point >= 0x80 && point < 0xD800) return utf8_write(out, point);
    out[1] = 'u';
    for (int i = 0; i < 4; i++) out[2 + i] = "0123456789abcdef"[point >> (12 - 4 * i) & 15];
    return out + LONGEST_ESCAPE;
}

/* Copies two blocks, and gives a bit for each suspect in them. */
INLINE uint32_t copy_blocks(char *out, const char *from, bool is_ascii) {
    block first = block_load(from), second = block_load(from + BLOCK);
    block_store(out, first);
    block_store(out + BLOCK, second);
    return block_bits(is_suspect(first, is_ascii)) | block_bits(is_suspect(second, is_ascii))
                                                         << BLOCK;
}

INLINE char *put_escaped(output *o, char *out, const char *from, size_t length, bool is_ascii) {
    if (UNLIKELY((out = output_room(o, out, length + 2)) == NULL)) return NULL;
    *out++ = '"';
    for (const char *end = from + length; from < end;) {
        size_t left = (size_t)(end - from);
        uint32_t suspects;
        if (left > 2 * BLOCK) {
            if ((suspects = copy_blocks(out, from, is_ascii)) == 0) {
                from += 2 * BLOCK;
                out += 2 * BLOCK;
                continue;
            }
        } else {
            char padded[2 * BLOCK];
            suspects = copy_blocks(out,
                                   LIKELY(may_read_ahead(from))
                                       ? from
                                       : memcpy(memset(padded, 0, sizeof padded), from, left),
                                   is_ascii);
            if (LIKELY(suspects << (2 * BLOCK - left) == 0)) {
                out += left;
                break;
            }
        }
        from += first_bit(suspects);
        out = output_room(o, out + first_bit(suspects), left + LONGEST_ESCAPE);
        if (UNLIKELY(out == NULL)) return NULL;
        out = put_suspect(out, &from);
    }
    *out = '"';
    return out + 1;
}

char *put_text_slowly(output *o, char *out, const char *bytes, size_t length, bool is_ascii) {
    if (is_ascii) return put_escaped(o, out, bytes, length, true);
    o->is_ascii = false;
    return put_escaped(o, out, bytes, length, false);
}
