/*
 * The state of one parse, and the tokens of JSON. parse.c and typed.c build values from them.
 *
 * - The text is never copied or changed, and needs no terminator. All reads go through `look`, for
 *   which it seems to go on in zeros. No token holds a zero, so no position passes the end.
 * - A line of the text is followed by its line feed instead. Only space and steps can hold that,
 * and they stop at `end`.
 * - The members of unfinished containers wait on one stack, which is all that a safepoint roots.
 * - A function that gives a position fails with NULL.
 */
#pragma once

#include "ark/ason.h"
#include "ason/decimal.h"
#include "ason/rules.h"
#include "ason/scan.h"
#include "ason/workspace.h"
#include "containers/array/array.h"
#include "containers/map/map.h"
#include "object/number.h"

enum {
    LOOK_AHEAD = 96,
    CHECKPOINT_BYTES = 16 * 1024,
    STACK_SLACK = 8, /* for the container that a checkpoint's last member opens */
};

/* A value and the position after it. A failure has no value. */
typedef struct {
    value v;
    const char *next;
} parsed;

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define PARSE_FAILED ((parsed){VALUE_EMPTY, NULL})

typedef struct {
    napi_env env;
    const char *start, *end;
    const char *tail_start; /* from here on, `tail` is read instead of the text */
    const char *checkpoint; /* until here, the stack has room for a value per byte */
    byte_buffer stack;
    size_t top;
    byte_buffer unescaped;
    pinned_stack *pin;
    workspace *space;
    shape *root_shape;
    const shape *array_shape; /* NULL until there has been a SendableArray */
    value dictionary_key;     /* on its way from a step to parse.c; otherwise empty */
    unsigned depth;
    ark_ason_big_int_mode big_ints;
    ark_ason_return_type objects;
    parse_rules rules;
    bool is_local;
    bool is_trusted; /* the text obeys the rule of strings, so it may hold lone surrogates */
    bool has_collected;
    char tail[2 * LOOK_AHEAD];
} reader;

bool reader_open(reader *r, napi_env env, const char *text, size_t length, bool is_trusted,
                 const ark_ason_parse_options *options);
/* Reads only this part of the text, without a leading byte order mark. The stack stays as it is. */
INLINE void reader_focus(reader *r, const char *start, const char *end) {
    r->start = end - start >= 3 && memcmp(start, BYTE_ORDER_MARK, 3) == 0 ? start + 3 : start;
    r->end = end;
}
/* Gives the document's value, unless more than space follows it. */
value reader_finish(reader *r, parsed document);
/* The same, and ends the parse. */
value reader_close(reader *r, parsed document);

/* Each throws a SyntaxError with the position. The second also says what stands there. */
COLD const char *reader_refuse(reader *r, const char *at, const char *reason);
COLD const char *reader_expected(reader *r, const char *at, const char *expected);

/* LOOK_AHEAD bytes of the text. */
INLINE const char *look(const reader *r, const char *at) {
    return LIKELY(at < r->tail_start) ? at : r->tail + (at - r->tail_start);
}

INLINE char byte_at(const reader *r, const char *at) { return LIKELY(at < r->end) ? *at : '\0'; }

INLINE bool is_space(char byte) {
    return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}

const char *skip_more_space(const reader *r, const char *at);

INLINE const char *skip_space(const reader *r, const char *at) {
    if (LIKELY(byte_at(r, at) > ' ')) return at;
    if (byte_at(r, at) == ' ' && byte_at(r, at + 1) > ' ') return at + 1;
    return skip_more_space(r, at);
}

/* ---- The stack ---- */

INLINE value *reader_stack(const reader *r) { return (value *)r->stack.bytes; }

/* Room for `count` values above the top, besides those that the checkpoint allows for. */
INLINE bool reader_reserve(reader *r, size_t count) {
    return buffer_reserve(r->env, &r->stack,
                          (r->top + count + CHECKPOINT_BYTES + STACK_SLACK) * sizeof(value));
}

bool reader_pass_checkpoint(reader *r, const char *at);

/* Before each member. It is a safepoint: the stack below `top` must be all that is held. */
INLINE bool reader_poll(reader *r, const char *at) {
    return LIKELY(at < r->checkpoint) || reader_pass_checkpoint(r, at);
}

/* Around any other safepoint. `mark` is `env->top` from before; unpin even if pinning failed. */
bool reader_pin(reader *r);
void reader_unpin(reader *r, uint32_t mark);

COLD bool reader_too_deep(reader *r, const char *at);

/* Before each container. Its end takes one from `depth`. */
INLINE bool reader_descend(reader *r, const char *at) {
    return LIKELY(++r->depth <= ARK_ASON_MAX_DEPTH) ? stack_check(r->env) : reader_too_deep(r, at);
}

/* ---- Strings ---- */

/* What a string token stands for. The bytes are good until the next one is read. */
typedef struct {
    const char *bytes;
    size_t length;
    uint64_t flags;
} token_text;

const char *read_text_slowly(reader *r, const char *quote, token_text *text);

INLINE const char *read_text(reader *r, const char *quote, token_text *text) {
    for (const char *at = quote + 1;; at += 2 * BLOCK) {
        const char *bytes = look(r, at);
        block first = block_load(bytes), second = block_load(bytes + BLOCK);
        uint32_t stops = unusual_bits(first, second);
        if (stops == 0) continue;
        if (UNLIKELY(bytes[first_bit(stops)] != '"')) return read_text_slowly(r, quote, text);
        at += first_bit(stops);
        *text = (token_text){quote + 1, (size_t)(at - quote - 1), STRING_ASCII | STRING_VERBATIM};
        return at + 1;
    }
}

INLINE parsed read_string(reader *r, const char *quote) {
    token_text text;
    const char *next = read_text(r, quote, &text);
    if (UNLIKELY(next == NULL)) return PARSE_FAILED;
    return (parsed){cell_value(string_new(r->env, text.bytes, text.length, text.flags)), next};
}

/* ---- Numbers and literals ---- */

enum { MOST_EXACT_DIGITS = 19, ALWAYS_SMALL_DIGITS = 14 };

INLINE bool is_digit(char byte) { return (uint8_t)(byte - '0') < 10; }

/* Each byte is one digit, and the lowest byte is the leading one. */
INLINE uint64_t eight_digits_value(uint64_t digits) {
    digits = (digits * (10 << 8 | 1) >> 8) & UINT64_C(0x00FF00FF00FF00FF);
    digits = (digits * (100 << 16 | 1) >> 16) & UINT64_C(0x0000FFFF0000FFFF);
    return digits * (UINT64_C(10000) << 32 | 1) >> 32;
}

/* Appends up to 24 digits to `total`, which may wrap round. Gives their number. */
INLINE size_t take_digits(const char *bytes, uint64_t *total) {
    size_t count = 0;
    for (; count < 24; count += 8) {
        uint64_t digits = load_word(bytes + count) ^ EVERY_BYTE('0');
        uint64_t others = (digits | (digits + EVERY_BYTE(0x80 - 10))) & EVERY_BYTE(0x80);
        if (others != 0) {
            unsigned more = first_bit(others) / 8;
            *total = *total * small_powers_of_ten[more] +
                     eight_digits_value(digits << 8 << (56 - 8 * more));
            return count + more;
        }
        *total = *total * small_powers_of_ten[8] + eight_digits_value(digits);
    }
    return count;
}

/* For every number, however long or malformed. */
parsed read_number_slowly(reader *r, const char *at);
/* For an integer that is not sure to be small, or that is 0. */
value read_integer(reader *r, bool negative, uint64_t magnitude);

/* Adds the exponent that starts at the `e`. Gives its length, or 0 unless it has 1 to 3 digits. */
INLINE size_t take_exponent(const char *mark, int *exponent) {
    size_t sign = mark[1] == '-' || mark[1] == '+';
    uint64_t magnitude = 0;
    size_t count = take_digits(mark + 1 + sign, &magnitude);
    if (count == 0 || count > 3) return 0;
    *exponent += mark[1] == '-' ? -(int)magnitude : (int)magnitude;
    return 1 + sign + count;
}

/* `at` is a digit or a minus sign. */
INLINE parsed read_number(reader *r, const char *at) {
    const char *bytes = look(r, at);
    bool negative = *bytes == '-';
    const char *first = bytes + negative;
    uint64_t digits = 0, bits;
    size_t count = take_digits(first, &digits);
    if (UNLIKELY(count - 1 >= MOST_EXACT_DIGITS || (*first == '0' && count > 1) ||
                 r->big_ints == ark_ason_always_parse_as_bigint))
        return read_number_slowly(r, at);
    const char *end = first + count;
    int exponent = 0;
    if (*end == '.') {
        size_t decimals = take_digits(end + 1, &digits);
        if (UNLIKELY(decimals == 0 || count + decimals - (*first == '0') > MOST_EXACT_DIGITS))
            return read_number_slowly(r, at);
        exponent = -(int)decimals;
        end += 1 + decimals;
    } else if (LIKELY((*end | ' ') != 'e')) {
        return (parsed){LIKELY(count <= ALWAYS_SMALL_DIGITS && digits >= negative)
                            ? small_integer_value(negative ? -(int64_t)digits : (int64_t)digits)
                            : read_integer(r, negative, digits),
                        at + (end - bytes)};
    }
    if (UNLIKELY((*end | ' ') == 'e')) {
        size_t length = take_exponent(end, &exponent);
        if (length == 0) return read_number_slowly(r, at);
        end += length;
    }
    if (UNLIKELY(!decimal_to_bits(digits, exponent, &bits))) return read_number_slowly(r, at);
    return (parsed){(bits | (uint64_t)negative << 63) + FIRST_DOUBLE_WORD, at + (end - bytes)};
}

parsed read_other_literal(reader *r, const char *at);

/* `true`, `false` or `null`. For anything else, it throws that a value was expected. */
INLINE parsed read_literal(reader *r, const char *at) {
    const char *bytes = look(r, at);
    if (memcmp(bytes, "null", 4) == 0) return (parsed){VALUE_NULL, at + 4};
    if (memcmp(bytes, "true", 4) == 0) return (parsed){VALUE_TRUE, at + 4};
    if (memcmp(bytes, "false", 5) == 0) return (parsed){VALUE_FALSE, at + 5};
    return read_other_literal(r, at);
}

/* ---- Between the members of objects ---- */

/* Reads up to the next value, or past the closing brace, for which the key's bytes are NULL. */
const char *read_key(reader *r, const char *at, bool is_first, token_text *key);

INLINE bool step_matches(const reader *r, const step *guess, uint64_t origin, const char *at) {
    const char *bytes = look(r, at);
    if (UNLIKELY(guess->origin != origin || guess->length > r->end - at)) return false;
    uint64_t same = equal_bits(bytes, guess->text) | equal_bits(bytes + BLOCK, guess->text + BLOCK)
                                                         << BLOCK;
    if (LIKELY(first_bit(~same) >= guess->length)) return true;
    if (same != UINT32_MAX) return false;
    same = 0;
    for (unsigned i = 0; i < STEP_TEXT_BYTES - 2 * BLOCK; i += BLOCK)
        same |= (uint64_t)equal_bits(bytes + 2 * BLOCK + i, guess->text + 2 * BLOCK + i) << i;
    return 2 * BLOCK + first_bit(~same) >= guess->length;
}

/* Says what a key means, in a step whose `origin` is set. Setting that to 0 makes it one-off. */
typedef bool (*step_resolver)(reader *r, const void *context, const token_text *key, step *result);

/*
 * Reads the step at `*at` when `*guess` was wrong, and corrects the guess. A step that cannot be
 * kept is put in `one_off`, whose `inner` stays as it is.
 */
step *read_step(reader *r, const char **at, step **guess, uint64_t origin, bool is_first,
                step_resolver resolve, const void *context, step *one_off);

/* Moves `*at` over the next step. */
INLINE step *take_step(reader *r, const char **at, step **guess, uint64_t origin, bool is_first,
                       step_resolver resolve, const void *context, step *one_off) {
    step *taken = *guess;
    if (LIKELY(step_matches(r, taken, origin, *at))) {
        *at += taken->length;
        return taken;
    }
    const char *after = *at; /* so that the caller's position can stay in a register */
    taken = read_step(r, &after, guess, origin, is_first, resolve, context, one_off);
    *at = after;
    return taken;
}

/* ---- Containers ---- */

/* Reads one value, which may follow space. `guess` is at the first step of the next object. */
typedef parsed (*value_reader)(reader *r, const char *at, step **guess, const void *type);

/* Gives the position after the bracket, and leaves the items on the stack, even if it fails. */
INLINE const char *read_items(reader *r, const char *bracket, step **guess, value_reader read_item,
                              const void *type) {
    if (UNLIKELY(!reader_descend(r, bracket))) return NULL;
    const char *at = skip_space(r, bracket + 1);
    if (byte_at(r, at) != ']') {
        for (size_t top = r->top;; at++) {
            if (UNLIKELY(!reader_poll(r, at))) return NULL;
            parsed item = read_item(r, at, guess, type);
            if (UNLIKELY(item.v == VALUE_EMPTY)) {
                r->top = top;
                return NULL;
            }
            reader_stack(r)[top] = item.v;
            r->top = ++top;
            at = item.next;
            if (LIKELY(byte_at(r, at) == ',')) continue;
            at = skip_space(r, at);
            if (LIKELY(byte_at(r, at) == ']')) break;
            if (byte_at(r, at) != ',') return reader_expected(r, at, "',' or ']'");
        }
    }
    r->depth--;
    return at + 1;
}

/* Gives the position after the brace, and leaves each key on the stack with its value above it. */
const char *read_entries(reader *r, const char *brace, step **guess, value_reader read_value,
                         const void *type);
/* Of two entries with one key, the last value wins, at the first position. */
value pop_map(reader *r, size_t base, ark_kind kind);

/* Takes the values from `base` up off the stack. */
INLINE vector *pop_vector(reader *r, size_t base) {
    size_t count = r->top - base;
    r->top = base;
    vector *items = env_allocate(
        r->env, count <= MAX_VECTOR_LENGTH ? sizeof(vector) + count * sizeof(slot) : SIZE_MAX,
        WITH_REFERENCES);
    if (UNLIKELY(items == NULL)) return NULL;
    cell_init(items, KIND_VECTOR | (r->is_local ? CELL_LOCAL : 0), count);
    const value *from = reader_stack(r) + base;
    for (size_t i = 0; i < count; i++) slot_init(&items->items[i], from[i]);
    return items;
}

INLINE value pop_array(reader *r, size_t base) {
    size_t count = r->top - base;
    const vector *items = count > 0 ? pop_vector(r, base) : NULL;
    if (UNLIKELY(count > 0 && items == NULL)) return VALUE_EMPTY;
    array *a = LIKELY(r->array_shape != NULL) ? object_allocate(r->env, r->array_shape)
                                              : array_new(r->env, 0, r->is_local);
    if (UNLIKELY(a == NULL)) return VALUE_EMPTY;
    if (UNLIKELY(r->array_shape == NULL) && !r->is_local) r->array_shape = object_shape(a);
    memset((cell *)a + 1, 0, sizeof *a - sizeof(cell));
    STORE_RELAXED(&a->length, (uint32_t)count);
    slot_init(&a->store, cell_value(items));
    return cell_value(a);
}

/* The stack above `base` is the object's words: one to ignore, then the properties. */
INLINE value pop_object(reader *r, size_t base, const shape *s) {
    r->top = base;
    object *o = object_allocate(r->env, s);
    if (UNLIKELY(o == NULL)) return VALUE_EMPTY;
    const value *from = reader_stack(r) + base;
    for (uint32_t i = 1, words = s->words; i < words; i++) slot_init(object_word(o, i), from[i]);
    return cell_value(o);
}
