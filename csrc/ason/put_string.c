#include "ason/put_string.h"

#include "object/unicode.h"

enum { WINDOW = 2 * BLOCK, LONGEST_ESCAPE = 6, SURROGATE_LEAD = 0xED };

char *put_long_verbatim(output *o, char *out, const char *bytes, size_t length) {
    if (UNLIKELY((out = output_room(o, out, length + 2)) == NULL)) return NULL;
    out[0] = out[length + 1] = '"';
    return (char *)mempcpy(out + 1, bytes, length) + 1;
}

/* The bytes to escape, and the lead byte that surrogates share with some Hangul. */
INLINE block_test is_suspect(block bytes) {
    return needs_escape(bytes) | (block_test)(bytes == SURROGATE_LEAD);
}

/* Copies a window, and gives a bit for each suspect in it. */
INLINE uint32_t copy_window(char *out, const char *from, bool is_ascii) {
    block first = block_load(from), second = block_load(from + BLOCK);
    block_store(out, first);
    block_store(out + BLOCK, second);
    return is_ascii ? unusual_bits(first, second)
                    : pair_bits(is_suspect(first), is_suspect(second));
}

/*
 * Mends the copy of a window's first `*width` bytes, moving what follows each escape along. Gives
 * how much longer the copy has become. The width grows if it ends within a surrogate.
 */
INLINE size_t insert_escapes(char *out, const char *from, uint32_t suspects, size_t *width) {
    static const char letters[256] = {['"'] = '"',  ['\\'] = '\\', ['\b'] = 'b', ['\f'] = 'f',
                                      ['\n'] = 'n', ['\r'] = 'r',  ['\t'] = 't'};
    size_t growth = 0;
    for (; suspects != 0; suspects &= suspects - 1) {
        size_t at = first_bit(suspects);
        const char *next = from + at;
        char *escape = out + growth + at, letter = letters[(uint8_t)*next];
        if (LIKELY(letter != '\0')) {
            escape[0] = '\\';
            escape[1] = letter;
            memcpy(escape + 2, next + 1, WINDOW);
            growth++;
            continue;
        }
        uint32_t point = utf8_next(&next);
        if (point >= 0x80 && point < 0xD800) continue;
        memcpy(escape, "\\u", 2);
        for (int i = 0; i < 4; i++) escape[2 + i] = "0123456789abcdef"[point >> (12 - 4 * i) & 15];
        memcpy(escape + LONGEST_ESCAPE, next, WINDOW);
        growth += LONGEST_ESCAPE - (size_t)(next - from - at);
        *width = LARGER(*width, (size_t)(next - from));
    }
    return growth;
}

INLINE char *put_escaped(output *o, char *out, const char *from, size_t left, bool is_ascii) {
    enum { REACH = 2 * WINDOW + 2 }; /* of insert_escapes, into the text */
    char padded[2 * REACH];
    if (UNLIKELY((out = output_room(o, out, left + 2)) == NULL)) return NULL;
    *out++ = '"';
    for (bool is_near_end = false; left > 0;) {
        for (; left >= REACH && copy_window(out, from, is_ascii) == 0; left -= WINDOW) {
            from += WINDOW;
            out += WINDOW;
        }
        if (left < REACH && !is_near_end) {
            is_near_end = true;
            if (UNLIKELY(!may_read_ahead(from, sizeof padded)))
                from = memcpy(memset(padded, 0, sizeof padded), from, left);
        }
        uint32_t suspects = copy_window(out, from, is_ascii);
        size_t width = WINDOW;
        if (left < WINDOW) {
            suspects &= (1u << left) - 1;
            width = left;
        }
        if (suspects != 0) {
            /* The slack has room for a window of escapes. */
            size_t growth = insert_escapes(out, from, suspects, &width);
            width = SMALLER(width, left); /* a caller may have cut a character short */
            if (UNLIKELY((out = output_room(o, out + growth + width, left)) == NULL)) return NULL;
        } else {
            out += width;
        }
        from += width;
        left -= width;
    }
    *out = '"';
    return out + 1;
}

char *put_text(output *o, char *out, const char *bytes, size_t length, bool is_ascii) {
    if (is_ascii) return put_escaped(o, out, bytes, length, true);
    o->is_ascii = false;
    return put_escaped(o, out, bytes, length, false);
}
