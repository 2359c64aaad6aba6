/* String tokens that hold escapes or more than ASCII. */
#include "ason/reader.h"
#include "object/unicode.h"
#include "object/utf8_check.h"

/* Finds the fault that the check of a block has noticed. */
static COLD const char *refuse_encoding(reader *r, const char *at) {
    for (int length; (length = utf8_measure((const uint8_t *)look(r, at), LOOK_AHEAD)) > 0;)
        at += length;
    return reader_refuse(r, at, "invalid UTF-8");
}

/* Gives the first quote, backslash or control character, having checked all before it. */
INLINE const char *scan_run(reader *r, const char *start, uint64_t *flags) {
    uint32_t owed = 0;
    for (const char *at = start;; at += BLOCK) {
        const char *bytes = look(r, at);
        block b = block_load(bytes);
        uint32_t stops = block_bits(needs_escape(b)), reached = stops ^ (stops - 1);
        if ((non_ascii_bits(b) & reached) | owed) {
            *flags = 0;
            if (!r->is_trusted && UNLIKELY(utf8_block_faults(bytes, &owed) & reached))
                return refuse_encoding(r, start);
        }
        if (stops != 0) return at + first_bit(stops);
    }
}

/* Negative unless there are four hexadecimal digits. */
INLINE int32_t code_unit(const char *digits) {
    uint32_t word = load_half_word(digits), ones = 0x01010101, tops = ones * 0x80,
             lower = word | ones * ' ';
    uint32_t figures = (word + ones * (0x80 - '0')) & ~(word + ones * (0x7F - '9')),
             letters = (lower + ones * (0x80 - 'a')) & ~(lower + ones * (0x7F - 'f'));
    if (((figures | letters) & ~word & tops) != tops) return -1;
    uint32_t worth = __builtin_bswap32((word & ones * 15) + (letters >> 7 & ones) * 9);
    worth = (worth | worth >> 4) & 0x00FF00FF;
    return (int32_t)((worth | worth >> 8) & 0xFFFF);
}

/* Writes at most 4 bytes. Gives the position after the escape. */
INLINE const char *unescape(reader *r, const char *backslash, char **out, uint64_t *flags) {
    static const char meanings[256] = {['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
                                       ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t'};
    const char *bytes = look(r, backslash);
    if (bytes[1] != 'u') {
        if (LIKELY((*(*out)++ = meanings[(uint8_t)bytes[1]]) != '\0')) return backslash + 2;
        return reader_expected(r, backslash + 1, "one of \"\\/bfnrtu after a backslash");
    }
    int32_t point = code_unit(bytes + 2), length = 6;
    if (UNLIKELY(point < 0))
        return reader_refuse(r, backslash, "expected four hexadecimal digits after \\u");
    if (point >> 10 == 0xD800 >> 10 && bytes[6] == '\\' && bytes[7] == 'u') {
        int32_t low = code_unit(bytes + 8);
        if (low >> 10 == 0xDC00 >> 10) {
            point = 0x10000 + ((point & 0x3FF) << 10 | (low & 0x3FF));
            length = 12;
        }
    }
    if (point >= 0x80) *flags = 0;
    *out = utf8_write(*out, (uint32_t)point);
    return backslash + length;
}

static COLD const char *refuse_stop(reader *r, const char *quote, const char *at) {
    if (at == r->end) return reader_refuse(r, quote, "unterminated string");
    if (at == r->start + 1 && *at == '\0') return reader_expected(r, at, "text");
    return reader_refuse(r, at,
                         *at == '\n' || *at == '\r' ? "unescaped line break in a string"
                                                    : "unescaped control character in a string");
}

const char *read_text_slowly(reader *r, const char *quote, token_text *text) {
    uint64_t flags = STRING_ASCII;
    const char *run = quote + 1, *at = scan_run(r, run, &flags);
    if (UNLIKELY(at == NULL)) return NULL;
    if (byte_at(r, at) == '"') {
        /* Trusted text may hold a lone surrogate, which is written as an escape. */
        *text = (token_text){run, (size_t)(at - run), r->is_trusted ? flags : STRING_VERBATIM};
        return at + 1;
    }
    for (size_t length = 0;;) {
        size_t run_length = (size_t)(at - run);
        if (UNLIKELY(!buffer_reserve(r->env, &r->unescaped, length + run_length + 2 * BLOCK)))
            return NULL;
        char *out = r->unescaped.bytes + length;
        if (LIKELY(run_length <= 2 * BLOCK)) {
            memcpy(out, look(r, run), 2 * BLOCK);
        } else {
            memcpy(out, run, run_length);
        }
        out += run_length;
        if (byte_at(r, at) == '"') {
            *text = (token_text){r->unescaped.bytes, length + run_length, flags};
            return at + 1;
        }
        if (UNLIKELY(byte_at(r, at) != '\\')) return refuse_stop(r, quote, at);
        if (UNLIKELY((run = at = unescape(r, at, &out, &flags)) == NULL)) return NULL;
        length = (size_t)(out - r->unescaped.bytes);
        if (byte_at(r, at) != '\\' && UNLIKELY((at = scan_run(r, at, &flags)) == NULL)) return NULL;
    }
}
