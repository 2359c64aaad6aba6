/*
 * The state of one write, and the steps that all containers share. Like those of output.h, they
 * take the end of the text and give the new end, or NULL.
 *
 * The containers being written form a chain of frames on the C stack. Nothing is rooted until a
 * safepoint comes, and then it is exactly what the frames hold.
 */
#pragma once

#include "ark/ason.h"
#include "ason/plan.h"
#include "ason/put_number.h"
#include "ason/put_string.h"
#include "ason/rules.h"
#include "containers/array/array.h"
#include "containers/immutable.h"

typedef struct frame {
    const struct frame *parent;
    value holder;     /* empty in the outermost frame, unless a replacer needs one */
    value key;        /* of the member being written */
    value held;       /* anything else that must outlast a safepoint */
    value landmark;   /* the holder at the last depth that was a power of two, to notice cycles */
    const slot *copy; /* of a small container's contents */
    unsigned depth;
    uint8_t copied; /* the length of the copy */
    bool keyed;     /* its members have names, even if they are numbers */
} frame;

enum {
    HOOKLESS_SHAPES = 32,
    /* Up to so many members, copying a container costs less than taking its scope. */
    MOST_COPIED = 16,
};

typedef struct {
    output text;
    bool is_strict, is_indented, indents_with_spaces;
    bool is_bare;             /* strict, and not indented */
    bool skips_scalar_frames; /* with no indentation and no replacer */
    key_order order;
    plan_cache *plans;
    const ark_ason_stringify_options *options;
    write_rules rules;             /* none, until the caller sets them */
    size_t next_poll, long_length; /* lengths of the text */
    size_t indent_length;
    unsigned level;
    value replacer;     /* a function, or empty */
    value allowed_keys; /* a vector, or empty */
    size_t allowed_count;
    uint64_t *hookless; /* ids of shapes that lead to no `toJSON`; NULL in the strict dialect */
} writer;

/* `options` must last as long as the writer. Gives the start of the text, or NULL. */
char *writer_open(writer *w, napi_env env, const ark_ason_stringify_options *options);
/* Ends the writer, even one that failed to open. Unless `end` is NULL, it hands over the text. */
void writer_close(writer *w, char *end, ark_ason_text *result);
/* Counts the text from `length` on towards `on_long_text`, and towards the next poll. */
void writer_begin_value(writer *w, size_t length);

/* Roots what the frames hold. Undo it by restoring `env->top`. */
bool frames_keep(napi_env env, const frame *innermost);

/* Takes a function or an array as the replacer, and roots what it makes. It ignores all else. */
bool hooks_set_replacer(writer *w, frame *outermost, value replacer, value document);
/* What to write for the frame's member `v`, after `toJSON` and the replacer. A safepoint. */
value hooks_apply(writer *w, const frame *f, value v);
/* Writes what the rules' `substitute` gives for the frame's member `v`. A safepoint. */
char *write_substitute(writer *w, char *out, const frame *f, value v);
/* After any callback, which may have defined a `toJSON`. */
INLINE void hooks_forget(writer *w) {
    if (w->hookless != NULL) memset(w->hookless, 0, HOOKLESS_SHAPES * sizeof *w->hookless);
}

/* Each throws with the path of the frame's member, and gives NULL. */
COLD char *refuse_value(const writer *w, const frame *f, value v);
COLD char *refuse_substitutes(const writer *w, const frame *f);
COLD char *refuse_key(const writer *w, const frame *f, value key);
/* Whether a container has fields that a strict text would lose. If so, it has thrown. */
COLD bool refuse_fields(const writer *w, const frame *f, const object *o);
INLINE bool would_lose_fields(const writer *w, const frame *f, const object *o) {
    return UNLIKELY(object_shape(o)->count != 0) && refuse_fields(w, f, o);
}
/* For a frame that is too deep, or whose holder is also that of an outer one. */
COLD char *refuse_nesting(const writer *w, const frame *f);

char *pass_checkpoint(writer *w, char *out, const frame *f);

/* Before a member is fetched: makes room, and is a safepoint. */
INLINE char *checkpoint(writer *w, char *out, const frame *f) {
    return LIKELY(out < w->text.checkpoint) ? out : pass_checkpoint(w, out, f);
}

/* Comparing with one landmark finds any cycle within three rounds. Callbacks must not run twice. */
INLINE bool closes_cycle(const writer *w, const frame *f) {
    if (LIKELY(w->is_strict)) return f->holder == f->parent->landmark;
    const frame *outer = f->parent;
    while (outer != NULL && outer->holder != f->holder) outer = outer->parent;
    return outer != NULL;
}

INLINE bool frame_enter(const writer *w, frame *f, const frame *parent, value holder, bool keyed) {
    unsigned depth = parent->depth + 1;
    f->parent = parent;
    f->holder = holder;
    f->key = f->held = VALUE_EMPTY;
    f->landmark = (depth & parent->depth) == 0 ? holder : parent->landmark;
    f->depth = depth;
    f->copied = 0;
    f->keyed = keyed;
    if (UNLIKELY(depth > ARK_ASON_MAX_DEPTH || closes_cycle(w, f))) {
        refuse_nesting(w, f);
        return false;
    }
    return stack_check(w->text.env);
}

/* In fewer instructions than a comparison with so wide a constant. */
INLINE bool is_unboxed_number(value v) { return v / FIRST_INTEGER_WORD != 0; }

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
    if (LIKELY(had_members)) {
        out--;
        if (UNLIKELY(indented) && (out = start_line(w, out)) == NULL) return NULL;
    }
    *out = bracket;
    return out + 1;
}

INLINE char *put_colon(char *out, bool indented) {
    memcpy(out, ": ", 2);
    return out + 1 + indented;
}

/* `key` is a string, or an index. */
INLINE char *write_key(writer *w, char *out, value key, bool indented) {
    if (UNLIKELY((out = begin_member(w, out, indented)) == NULL)) return NULL;
    if (UNLIKELY(is_unboxed_number(key))) {
        *out = '"';
        out = put_integer_slowly(out + 1, value_integer(key));
        *out++ = '"';
    } else {
        out = put_string(&w->text, out, value_cell(key), cell_header(value_cell(key)));
        if (UNLIKELY(out == NULL)) return NULL;
    }
    return put_colon(out, indented);
}

/* ---- Values ---- */

char *write_array(writer *w, char *out, const frame *parent, array *a);
char *write_shared_object(writer *w, char *out, const frame *parent, value v);
char *write_other(writer *w, char *out, const frame *parent, value v);
/* For the properties of an object of any kind. */
char *write_any_object(writer *w, char *out, const frame *parent, value v);
/* For a tuple, a typed array or a bit vector. */
char *write_elements(writer *w, char *out, const frame *parent, object *o);
/* For a map or a set. */
char *write_keyed(writer *w, char *out, const frame *parent, value v);
/* The string for a map's key. Any other is named by its JSON text, written at `*out` meanwhile. */
value name_of_key(writer *w, char **out, frame *f, value key);

/* `undefined` for any other value. */
INLINE value coded_part(value v, ark_coded_part part) {
    const tuple *t = value_cell(v);
    return UNLIKELY(value_is(v, ark_kind_coded)) && t->length == ark_coded_parts ? tuple_at(t, part)
                                                                                 : VALUE_UNDEFINED;
}

/* An enum's value, a date's ISO text and so on. A coded value that has none stays as it is. */
INLINE value plain_form(value v) {
    for (value plain; (plain = coded_part(v, ark_coded_plain)) != VALUE_UNDEFINED;) v = plain;
    return v;
}

/* For a value that is no cell and no number. A hole is null too. */
INLINE char *put_word(char *out, value v) {
    static const char words[][8] = {"null", "null", "null", "null", "false", "true"};
    memcpy(out, words[v], 8);
    return out + 4 + (v == VALUE_FALSE);
}

/* For a number that is no cell. NULL if it is not finite. */
INLINE char *put_number(const writer *w, char *out, value v) {
    if (v - ZERO_WORD < BILLION) return put_up_to_nine_digits(out, (uint32_t)v);
    return value_is_double(v) ? put_double(out, v - FIRST_DOUBLE_WORD, w->is_strict)
                              : put_integer_slowly(out, (int64_t)(v - ZERO_WORD));
}

/* NULL if there is no memory, and also for all that needs a frame. */
INLINE char *put_scalar(writer *w, char *out, value v) {
    if (is_unboxed_number(v)) return put_number(w, out, v);
    if (v <= VALUE_TRUE) return put_word(out, v);
    uint64_t header = cell_header(value_cell(v));
    return (uint8_t)header == ark_kind_string ? put_string(&w->text, out, value_cell(v), header)
                                              : NULL;
}

INLINE char *write_value(writer *w, char *out, const frame *f, value v) {
    if (is_unboxed_number(v)) {
        char *end = put_number(w, out, v);
        return LIKELY(end != NULL) ? end : write_other(w, out, f, v);
    }
    if (v <= VALUE_TRUE) return put_word(out, v);
    uint64_t header = cell_header(value_cell(v));
    if ((uint8_t)header == ark_kind_string) return put_string(&w->text, out, value_cell(v), header);
    if ((uint8_t)header == ark_kind_array) return write_array(w, out, f, value_cell(v));
    return LIKELY((header & (UINT8_MAX | CELL_LOCAL)) == ark_kind_object)
               ? write_shared_object(w, out, f, v)
               : write_other(w, out, f, v);
}

INLINE char *write_value_and_comma(writer *w, char *out, const frame *f, value v) {
    if (UNLIKELY((out = write_value(w, out, f, v)) == NULL)) return NULL;
    *out = ',';
    return out + 1;
}

/* The same, after a step that may have failed. */
INLINE char *write_member(writer *w, char *out, const frame *f, value v) {
    return LIKELY(out != NULL) ? write_value_and_comma(w, out, f, v) : NULL;
}

/* What JSON.stringify leaves out of an object, and writes as null in an array. */
INLINE bool is_left_out(const writer *w, value v) {
    if (w->is_strict) return false;
    if (!value_is_cell(v)) return v == VALUE_UNDEFINED;
    unsigned kind = cell_kind(value_cell(v));
    return kind == ark_kind_function || kind == ark_kind_symbol;
}

INLINE uint64_t *hookless_place(const writer *w, const shape *s) {
    return &w->hookless[s->id % HOOKLESS_SHAPES];
}

INLINE value with_hooks(writer *w, const frame *f, value v) {
    if (w->is_strict) return v;
    if (LIKELY(w->replacer == VALUE_EMPTY)) {
        if (!value_is_object(v)) return v;
        const shape *s = object_shape(value_cell(v));
        if (LIKELY(*hookless_place(w, s) == s->id)) return v;
    }
    return hooks_apply(w, f, v);
}
