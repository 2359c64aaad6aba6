/*
 * The state of one write, which write.c shares with its two helpers: hooks.c for the callbacks of
 * JSON.stringify, and faults.c for errors.
 *
 * The containers being written form a chain of frames on the C stack. Nothing is rooted until a
 * safepoint comes, and then it is exactly what the frames hold.
 */
#pragma once

#include "ark/ason.h"
#include "ason/output.h"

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
    bool follows_shapes; /* keys are written in the order of their definition */
    value replacer;      /* a function, or empty */
    value allowed_keys;  /* a vector, or empty */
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
