#include "ason/write.h"

#include <math.h>
#include <stdlib.h>

#include "ason/base64.h"
#include "ason/writer.h"
#include "containers/map/map.h"
#include "object/unicode.h"

enum { POLL_BYTES = 32 * 1024, LONG_TEXT_BYTES = 256 * 1024 };

/* ---- Safepoints ---- */

static bool poll(writer *w, const frame *f, size_t length) {
    napi_env env = w->text.env;
    w->next_poll = length + (heap_is_stressed() ? 0 : POLL_BYTES);
    bool reports = length >= w->long_length;
    if (!reports && LOAD_RELAXED(&env_mutator(env)->attention) == 0) return true;
    uint32_t mark = env->top;
    if (!frames_keep(env, f)) return false;
    if (reports) {
        w->long_length = SIZE_MAX;
        mutator_leave(env_mutator(env));
        w->options->on_long_text(w->options->data);
        env_resume(env);
    }
    env_poll(env);
    env->top = mark;
    return true;
}

char *pass_checkpoint(writer *w, char *out, const frame *f) {
    size_t length = output_length(&w->text, out);
    if (length >= w->next_poll && !poll(w, f, length)) return NULL;
    out = output_grow(&w->text, length, w->next_poll - length);
    if (out != NULL) w->text.checkpoint = w->text.buffer.bytes + w->next_poll;
    return out;
}

char *start_line(writer *w, char *out) {
    out = output_room(&w->text, out, w->level * w->indent_length + 1);
    if (out == NULL) return NULL;
    *out++ = '\n';
    if (w->indents_with_spaces) {
        char *end = out + w->level * w->indent_length;
        for (; out < end; out += BLOCK) memset(out, ' ', BLOCK);
        return end;
    }
    for (unsigned i = 0; i < w->level; i++)
        out = mempcpy(out, w->options->indent, w->indent_length);
    return out;
}

/* ---- The values that have no function of their own ---- */

static char *put_non_finite(char *out, double number) {
    return stpcpy(out, isnan(number) ? "NaN" : number < 0 ? "-Infinity" : "Infinity");
}

/* For the strict dialect. */
static char *write_formless(writer *w, char *out, const frame *parent, value v) {
    if (value_is_double(v))
        return w->rules.allows_nan ? put_non_finite(out, value_double(v))
                                   : refuse_value(w, parent, v);
    if (w->rules.substitute != NULL) return write_substitute(w, out, parent, v);
    return value_is(v, ark_kind_bytes) ? put_base64(&w->text, out, value_cell(v))
                                       : refuse_value(w, parent, v);
}

static NOINLINE char *write_rare(writer *w, char *out, const frame *parent, value v) {
    ark_kind kind = value_kind(v);
    if (kind == ark_kind_integer) return put_integer_slowly(out, value_integer(v));
    if (kind == ark_kind_bigint && w->options->dialect != ark_ason_dialect_json)
        return put_bigint(&w->text, out, value_cell(v));
    value plain = plain_form(v);
    if (plain != v) return write_value(w, out, parent, plain);
    if (is_left_out(w, v) || (kind == ark_kind_double && !w->is_strict))
        return put_word(out, VALUE_NULL);
    bool holds_numbers = kind == ark_kind_typed_array || kind == ark_kind_bit_vector;
    if (holds_numbers && w->is_strict) return write_elements(w, out, parent, value_cell(v));
    if (w->is_strict) return write_formless(w, out, parent, v);
    if (kind < ark_kind_object || kind == ark_kind_coded) return refuse_value(w, parent, v);
    if (holds_numbers && value_is_shared_object(v)) return mempcpy(out, "{}", 2);
    return write_any_object(w, out, parent, v);
}

char *write_other(writer *w, char *out, const frame *parent, value v) {
    ark_kind kind = value_kind(v);
    if (kind_is_keyed(kind) && w->options->dialect != ark_ason_dialect_json)
        return would_lose_fields(w, parent, value_cell(v)) ? NULL : write_keyed(w, out, parent, v);
    if (kind == ark_kind_tuple) return write_elements(w, out, parent, value_cell(v));
    return (kind == ark_kind_object ? write_any_object : write_rare)(w, out, parent, v);
}

/* ---- A whole text ---- */

static bool take_plans(writer *w, workspace *space) {
    byte_buffer memory = buffer_take(&space->idle_plans[w->order]);
    bool is_new = memory.bytes == NULL;
    if (!buffer_reserve(w->text.env, &memory, sizeof(plan_cache))) return false;
    w->plans = (plan_cache *)memory.bytes;
    if (UNLIKELY(is_new || plans_are_stale(w->plans))) plans_clear(w->plans, w->order);
    return true;
}

char *writer_open(writer *w, napi_env env, const ark_ason_stringify_options *options) {
    bool is_strict = options->dialect == ark_ason_dialect_strict,
         is_indented = options->indent != NULL;
    w->text.env = env;
    w->text.buffer = (byte_buffer){0};
    w->text.is_ascii = true;
    w->is_strict = is_strict;
    w->is_indented = is_indented;
    w->is_bare = is_strict && !is_indented;
    w->skips_scalar_frames = !is_indented;
    w->order = options->sort_keys ? KEYS_SORTED : is_strict ? KEYS_AS_DEFINED : KEYS_INDICES_FIRST;
    w->plans = NULL;
    w->options = options;
    w->rules = (write_rules){0};
    w->level = 0;
    w->replacer = w->allowed_keys = VALUE_EMPTY;
    w->allowed_count = 0;
    w->hookless = NULL;
    if (is_indented) {
        w->indent_length = strlen(options->indent);
        w->indents_with_spaces = strspn(options->indent, " ") == w->indent_length;
        w->text.is_ascii = bytes_are_ascii(options->indent, w->indent_length);
    }
    workspace *space = workspace_of(env);
    if (space == NULL || !take_plans(w, space)) return NULL;
    w->text.buffer = buffer_take(&space->idle_text);
    return output_grow(&w->text, 0, POLL_BYTES);
}

void writer_begin_value(writer *w, size_t length) {
    w->next_poll = length + (heap_is_stressed() ? 0 : POLL_BYTES);
    w->long_length = w->options->on_long_text != NULL ? length + LONG_TEXT_BYTES : SIZE_MAX;
    w->text.checkpoint =
        w->text.buffer.bytes + SMALLER(w->next_poll, output_length(&w->text, w->text.limit));
}

void writer_close(writer *w, char *end, ark_ason_text *result) {
    if (w->plans == NULL) return;
    workspace *space = workspace_if_any(w->text.env);
    buffer_give_back(&space->idle_plans[w->order],
                     (byte_buffer){(char *)w->plans, sizeof(plan_cache)});
    if (end == NULL) {
        buffer_give_back(&space->idle_text, w->text.buffer);
        return;
    }
    *end = '\0';
    *result = (ark_ason_text){w->text.buffer.bytes, output_length(&w->text, end), w->text.is_ascii,
                              w->text.buffer.capacity};
}

static char *write_with_hooks(writer *w, char *out, frame *outermost, value v, value replacer) {
    uint64_t hookless[HOOKLESS_SHAPES] = {0};
    w->hookless = hookless;
    w->skips_scalar_frames &= replacer == VALUE_EMPTY;
    if (!env_keep(w->text.env, v) || !hooks_set_replacer(w, outermost, replacer, v) ||
        (v = hooks_apply(w, outermost, v)) == VALUE_EMPTY) {
        out = NULL;
    } else if (!is_left_out(w, v)) {
        out = write_value(w, out, outermost, v);
    }
    w->hookless = NULL;
    return out;
}

bool ason_write(napi_env env, value v, const ark_ason_stringify_options *options, value replacer,
                write_rules rules, ark_ason_text *result) {
    writer w;
    char *out = writer_open(&w, env, options);
    if (out != NULL) {
        uint32_t mark = env->top;
        frame outermost = {0};
        w.rules = rules;
        writer_begin_value(&w, 0);
        out = w.is_strict ? write_value(&w, out, &outermost, v)
                          : write_with_hooks(&w, out, &outermost, v, replacer);
        env->top = mark;
    }
    writer_close(&w, out, result);
    return out != NULL;
}

value ason_stringify(napi_env env, value v, const ark_ason_stringify_options *options,
                     value replacer) {
    ark_ason_text text;
    if (!ason_write(env, v, options, replacer, (write_rules){0}, &text)) return VALUE_EMPTY;
    value result = text.length == 0 ? VALUE_UNDEFINED
                                    : cell_value(string_new(env, text.bytes, text.length,
                                                            text.is_ascii ? STRING_ASCII : 0));
    ason_release_text(env, &text);
    return result;
}

void ason_release_text(napi_env env, ark_ason_text *text) {
    workspace *space = env != NULL && env->realm != NULL ? workspace_if_any(env) : NULL;
    if (space != NULL) {
        buffer_give_back(&space->idle_text, (byte_buffer){text->bytes, text->capacity});
    } else {
        free(text->bytes);
    }
    *text = (ark_ason_text){0};
}
