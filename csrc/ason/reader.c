#include "ason/reader.h"

#include <stdio.h>

#include "object/property.h"
#include "object/unicode.h"

enum { WORTH_COLLECTING_BYTES = 4 << 20 };

static bool starts_with(const reader *r, const char *at, const char *prefix) {
    return memcmp(look(r, at), prefix, strlen(prefix)) == 0;
}

static const char *next_checkpoint(const reader *r, const char *at) {
    return heap_is_stressed() ? at : at + SMALLER(r->end - at, CHECKPOINT_BYTES);
}

static void take_text(reader *r, const char *text, size_t length) {
    size_t kept = SMALLER(length, LOOK_AHEAD);
    reader_focus(r, text, text + length);
    r->tail_start = r->end - kept;
    memcpy(r->tail, r->tail_start, kept);
    memset(r->tail + kept, 0, LOOK_AHEAD);
}

bool reader_open(reader *r, napi_env env, const char *text, size_t length, bool is_trusted,
                 const ark_ason_parse_options *options) {
    r->is_local = options->return_type == ark_ason_return_local;
    r->space = workspace_of(env);
    r->root_shape = r->space != NULL ? plain_shape(env, r->is_local) : NULL;
    if (r->root_shape == NULL) return false;
    steps_refresh(r->space);
    r->env = env;
    r->rules = (parse_rules){0};
    take_text(r, text, length);
    r->checkpoint = next_checkpoint(r, text);
    r->stack = buffer_take(&r->space->idle_stack);
    r->unescaped = buffer_take(&r->space->idle_text);
    r->top = r->depth = 0;
    r->pin = NULL;
    r->big_ints = options->big_int_mode;
    r->objects = options->return_type;
    r->is_trusted = is_trusted;
    r->has_collected = false;
    r->array_shape = NULL;
    r->dictionary_key = VALUE_EMPTY;
    return reader_reserve(r, 0) || reader_close(r, PARSE_FAILED);
}

value reader_close(reader *r, parsed document) {
    buffer_give_back(&r->space->idle_stack, r->stack);
    buffer_give_back(&r->space->idle_text, r->unescaped);
    return reader_finish(r, document);
}

value reader_finish(reader *r, parsed document) {
    if (document.v == VALUE_EMPTY || document.next == r->end) return document.v;
    const char *at = skip_space(r, document.next);
    return at == r->end || reader_expected(r, at, "the end of the text") ? document.v : VALUE_EMPTY;
}

const char *skip_more_space(const reader *r, const char *at) {
    for (;; at += 2 * BLOCK) {
        const char *bytes = look(r, at);
        uint32_t spaces = 0;
        for (int i = 0; i < 2 * BLOCK; i += BLOCK) {
            block b = block_load(bytes + i);
            spaces |= block_bits((block_test)((b == ' ') | (b == '\n') | (b == '\r') | (b == '\t')))
                      << i;
        }
        size_t left = (size_t)(r->end - at),
               passed = spaces != UINT32_MAX ? first_bit(~spaces) : 2 * BLOCK;
        if (spaces != UINT32_MAX || passed >= left) return at + SMALLER(passed, left);
    }
}

/* ---- Safepoints ---- */

bool reader_pin(reader *r) {
    r->pin = stack_pin(r->env, r->space, r->stack, r->top, r->unescaped);
    return r->pin != NULL;
}

void reader_unpin(reader *r, uint32_t mark) {
    if (r->pin != NULL) stack_unpin(r->space, r->pin);
    r->pin = NULL;
    r->env->top = mark;
    steps_refresh(r->space);
}

/* Parsing makes next to no garbage, so one collection frees all that any number of them would. */
static bool should_poll(const reader *r, const char *at) {
    unsigned attention = LOAD_RELAXED(&env_mutator(r->env)->attention);
    return (attention & (ATTENTION_STOP | ATTENTION_LATE)) || heap_is_stressed() ||
           ((attention & (ATTENTION_PACE | ATTENTION_COLLECT)) && !r->has_collected &&
            r->end - at > WORTH_COLLECTING_BYTES);
}

bool reader_pass_checkpoint(reader *r, const char *at) {
    r->checkpoint = next_checkpoint(r, at);
    if (!reader_reserve(r, 0)) return false;
    if (!should_poll(r, at)) return true;
    uint32_t mark = r->env->top;
    if (!reader_pin(r)) return false;
    env_poll(r->env);
    reader_unpin(r, mark);
    r->has_collected = true;
    return true;
}

/* ---- Errors ---- */

static bool define_count(napi_env env, value error, const char *name, size_t count) {
    return object_define_named(env, value_cell(error), name, integer_value(env, (int64_t)count),
                               napi_default_method);
}

static size_t count_characters(const char *from, const char *to) {
    size_t count = 0;
    for (; from < to; from++) count += !utf8_continues(*from);
    return count;
}

const char *reader_refuse(reader *r, const char *at, const char *reason) {
    napi_env env = r->env;
    size_t line = 1;
    const char *line_start = r->start;
    for (const char *found; (found = memchr(line_start, '\n', (size_t)(at - line_start))); line++)
        line_start = found + 1;
    size_t column = count_characters(line_start, at) + 1;
    value error = error_new(
        env, ERROR_SYNTAX, ark_cause_syntax, VALUE_EMPTY,
        cell_value(string_format(env, "%s at line %zu, column %zu", reason, line, column)));
    if (error != VALUE_EMPTY &&
        object_define_named(env, value_cell(error), "reason",
                            cell_value(string_from_c(env, reason)), napi_default_method) &&
        define_count(env, error, "line", line) && define_count(env, error, "column", column) &&
        define_count(env, error, "position", count_characters(r->start, line_start) + column - 1))
        throw_value(env, error);
    return NULL;
}

static bool is_wide_encoding(const reader *r) {
    const char *bytes = look(r, r->start);
    return starts_with(r, r->start, "\xFF\xFE") || starts_with(r, r->start, "\xFE\xFF") ||
           (r->end - r->start >= 2 && (bytes[0] == '\0' || bytes[1] == '\0'));
}

static bool follows_comma(const reader *r, const char *at) {
    while (at > r->start && is_space(at[-1])) at--;
    return at > r->start && at[-1] == ',';
}

/* Names the things that people take for JSON. NULL for any other. */
static const char *well_known_mistake(const reader *r, const char *at) {
    static const char *const mistakes[][2] = {
        {"//", "a comment"},
        {"/*", "a comment"},
        {"'", "a single quote"},
        {"```", "a Markdown fence"},
        {"True", "Python's True"},
        {"False", "Python's False"},
        {"None", "Python's None"},
        {"NaN", "NaN, which JSON does not have"},
        {"Infinity", "Infinity, which JSON does not have"},
        {"\xE2\x80\x9C", "a curly quote"},
        {"\xE2\x80\x9D", "a curly quote"},
        {"\xC2\xA0", "a no-break space"},
        {BYTE_ORDER_MARK, "a byte order mark"},
    };
    if (at == r->end) return "the end of the text";
    for (size_t i = 0; i < COUNT_OF(mistakes); i++)
        if (starts_with(r, at, mistakes[i][0])) return mistakes[i][1];
    return NULL;
}

const char *reader_expected(reader *r, const char *at, const char *expected) {
    if (at - r->start <= 2 && !r->is_trusted && is_wide_encoding(r))
        return reader_refuse(r, r->start, "expected UTF-8, got what looks like UTF-16 or UTF-32");
    uint8_t byte = (uint8_t)byte_at(r, at);
    if ((byte == ']' || byte == '}') && follows_comma(r, at))
        return reader_refuse(r, at, "trailing comma");
    char reason[128];
    const char *mistake = well_known_mistake(r, at);
    if (mistake != NULL) {
        (void)snprintf(reason, sizeof reason, "expected %s, got %s", expected, mistake);
    } else if (byte >= ' ' && byte <= '~') {
        (void)snprintf(reason, sizeof reason, "expected %s, got '%c'", expected, byte);
    } else {
        (void)snprintf(reason, sizeof reason, "expected %s, got byte 0x%02X", expected, byte);
    }
    return reader_refuse(r, at, reason);
}

bool reader_too_deep(reader *r, const char *at) {
    char reason[64];
    (void)snprintf(reason, sizeof reason, "nested more than %d deep", ARK_ASON_MAX_DEPTH);
    return reader_refuse(r, at, reason);
}

/* ---- Keys and steps ---- */

const char *read_key(reader *r, const char *at, bool is_first, token_text *key) {
    at = skip_space(r, at);
    if (byte_at(r, at) == '}') {
        key->bytes = NULL;
        return at + 1;
    }
    if (!is_first) {
        if (byte_at(r, at) != ',') return reader_expected(r, at, "',' or '}'");
        at = skip_space(r, at + 1);
    }
    if (byte_at(r, at) != '"') return reader_expected(r, at, "a key in double quotes");
    if ((at = read_text(r, at, key)) == NULL) return NULL;
    at = skip_space(r, at);
    return byte_at(r, at) == ':' ? skip_space(r, at + 1) : reader_expected(r, at, "':'");
}

step *read_step(reader *r, const char **at, step **guess, uint64_t origin, bool is_first,
                step_resolver resolve, const void *context, step *one_off) {
    workspace *space = r->space;
    token_text key;
    const char *text = *at;
    if ((*at = read_key(r, text, is_first, &key)) == NULL) return NULL;
    size_t length = (size_t)(*at - text);
    uint16_t *place = length <= STEP_TEXT_BYTES ? steps_find(space, origin, text, length) : NULL;
    if (place != NULL && *place != 0) return *guess = &space->steps[*place - 1];

    one_off->origin = origin;
    one_off->length = (uint32_t)length;
    one_off->next = &space->no_step;
    one_off->position = 0;
    if (key.bytes != NULL && !resolve(r, context, &key, one_off)) return NULL;
    /* A lone surrogate in a kept step would get past the check of a later, untrusted text. */
    if (place == NULL || one_off->origin == 0 || (r->is_trusted && memchr(text, 0xED, length)))
        return one_off;
    return *guess = steps_add(space, place, one_off, text);
}
