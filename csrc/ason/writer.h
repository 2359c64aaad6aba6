/*
 * The state of one write, and the steps that all containers share. Like those of output.h, they
 * take the end of the text and give the new end, or NULL.
 *
 * The containers being written form a chain of frames on the C stack. Nothing is rooted until a
 * safepoint comes, and then it is exactly what the frames hold.
 */
#pragma once

#include <math.h>

#include "ark/ason.h"
#include "ason/output.h"
#include "ason/plan.h"
#include "containers/array.h"
#include "containers/immutable.h"

typedef struct frame {
    const struct frame *parent;
    value holder;   /* empty in the outermost frame, unless a replacer needs one */
    value key;      /* of the member being written */
    value held;     /* anything else that must outlast a safepoint */
    value landmark; /* the holder at the last depth that was a power of two, to notice cycles */
    unsigned depth;
    bool keyed; /* its members have names, even if they are numbers */
} frame;

typedef struct {
    output text;
    size_t next_poll; /* a length of the text */
    const ark_ason_stringify_options *options;
    size_t indent_length;
    unsigned level;
    bool is_strict, indents_with_spaces, has_reported_length;
    bool is_bare;       /* with no indentation and no replacer */
    plan_cache *plans;  /* NULL unless keys are written in the order of their definition */
    value replacer;     /* a function, or empty */
    value allowed_keys; /* a vector, or empty */
    size_t allowed_count;
} writer;

/* Roots what the frames hold. Undo it by restoring `env->top`. */
bool frames_keep(napi_env env, const frame *innermost);

/* Takes a function or an array as the replacer, and roots what it makes. It ignores all else. */
bool hooks_set_replacer(writer *w, frame *outermost, value replacer, value document);
/* What to write for the frame's member `v`, after `toJSON` and the replacer. A safepoint. */
value hooks_apply(writer *w, const frame *f, value v);

/* Each throws with the path of the frame's member, and gives NULL. */
COLD char *refuse_value(const writer *w, const frame *f, value v);
COLD char *refuse_key(const writer *w, const frame *f, value key);
/* For a frame that is too deep, or whose holder is also that of an outer one. */
COLD char *refuse_nesting(const writer *w, const frame *f);

char *pass_checkpoint(writer *w, char *out, const frame *f);

/* Before a member is fetched: makes room, and is a safepoint. */
INLINE char *checkpoint(writer *w, char *out, const frame *f) {
    return LIKELY(out < w->text.checkpoint) ? out : pass_checkpoint(w, out, f);
}

/* ---- Punctuation. Each member is followed by a comma, and the closing bracket takes its place. */

char *start_line(writer *w, char *out);

INLINE char *begin_member(writer *w, char *out, bool indented) {
    return UNLIKELY(indented) ? start_line(w, out) : out;
}

INLINE char *open_bracket(writer *w, char *out, char bracket, bool indented) {
    w->level += indented;
    *out = bracket;
    return out + 1;
}

INLINE char *close_bracket(writer *w, char *out, char bracket, bool indented) {
    if (UNLIKELY(out == NULL)) return NULL;
    bool had_members = out[-1] == ',';
    w->level -= indented;
    out = UNLIKELY(indented) && had_members ? start_line(w, out - 1)
                                            : output_room(&w->text, out - had_members, 1);
    if (LIKELY(out != NULL)) *out++ = bracket;
    return out;
}

/* `key` is a string, or an index. */
INLINE char *write_key(writer *w, char *out, value key, bool indented) {
    if (UNLIKELY((out = begin_member(w, out, indented)) == NULL)) return NULL;
    if (UNLIKELY(key_is_index(key))) {
        *out = '"';
        out = put_integer(out + 1, value_integer(key));
        *out++ = '"';
    } else if (UNLIKELY((out = put_string(&w->text, out, value_cell(key))) == NULL)) {
        return NULL;
    }
    out[0] = ':';
    out[1] = ' ';
    return out + 1 + indented;
}

/* ---- Values ---- */

char *write_array(writer *w, char *out, const frame *parent, array *a);
char *write_shared_object(writer *w, char *out, const frame *parent, value v);
char *write_other(writer *w, char *out, const frame *parent, value v);
/* For the frame of a map or a set. */
char *write_keyed(writer *w, char *out, frame *f);
/* For qsort, of items that start with a string. */
int compare_names(const void *a, const void *b);

/* An enum's value, a date's ISO text and so on. */
INLINE value plain_form(value v) {
    while (UNLIKELY(value_is(v, ark_kind_coded)) &&
           ((const tuple *)value_cell(v))->length == ark_coded_parts)
        v = tuple_at(value_cell(v), ark_coded_plain);
    return v;
}

INLINE char *write_value(writer *w, char *out, const frame *f, value v) {
    if (value_is_small_integer(v)) return put_integer(out, value_integer(v));
    if (value_is_double(v)) {
        if (LIKELY(isfinite(value_double(v))))
            return put_double(out, value_double(v), w->is_strict);
        return w->is_strict ? refuse_value(w, f, v) : mempcpy(out, "null", 4);
    }
    if (!value_is_cell(v)) {
        static const char words[][8] = {"null", "null", "null", "null", "false", "true"};
        memcpy(out, words[v], 8);
        return out + 4 + (v == VALUE_FALSE);
    }
    uint64_t sort = cell_header(value_cell(v)) & (UINT8_MAX | CELL_LOCAL);
    if (sort == ark_kind_string) return put_string(&w->text, out, value_cell(v));
    if (sort == ark_kind_object) return write_shared_object(w, out, f, v);
    if ((uint8_t)sort == ark_kind_array) return write_array(w, out, f, value_cell(v));
    return write_other(w, out, f, v);
}

INLINE char *write_member(writer *w, char *out, const frame *f, value v) {
    if (UNLIKELY(out == NULL) || UNLIKELY((out = write_value(w, out, f, v)) == NULL)) return NULL;
    *out = ',';
    return out + 1;
}

/* What JSON.stringify leaves out of an object, and writes as null in an array. */
INLINE bool is_left_out(const writer *w, value v) {
    return !w->is_strict &&
           (v == VALUE_UNDEFINED || value_is_function(v) || value_is(v, ark_kind_symbol));
}

INLINE value with_hooks(writer *w, const frame *f, value v) {
    return LIKELY(w->is_strict) || v == VALUE_EMPTY ? v : hooks_apply(w, f, v);
}

INLINE bool is_indented(const writer *w) { return w->options->indent != NULL; }
