/*
 * A writer that its caller feeds with tokens.
 *
 * - Only stream_open and stream_put_value need a running mutator.
 * - As in any writer, a comma follows each value, until a bracket or the end takes its place.
 * - A stream that has failed is empty, and never has room again.
 */
#pragma once

#include "ark/ason_stream.h"
#include "ason/writer.h"

typedef struct ark_ason_stream__ {
    char *out;
    unsigned depth;
    bool has_failed;
    writer writer;
} stream;

stream *stream_open(napi_env env, const ark_ason_stringify_options *options);
void stream_close(stream *s, ark_ason_text *result);
/* A safepoint. A failure leaves the text as it was. */
bool stream_put_value(stream *s, value v, bool is_key);

/* Makes room, and starts a line if one is due. */
bool stream_prepare(stream *s);
/* Gives false. A lack of memory is not left for the env's next call to find. */
INLINE bool stream_fail(stream *s) {
    output *text = &s->writer.text;
    s->out = text->checkpoint = text->buffer.bytes; /* which the failed step may have moved */
    s->depth = 0;
    s->has_failed = true;
    return text->env->out_of_memory = false;
}

/* With indentation it is always false, so that stream_prepare starts each line. */
INLINE bool stream_has_room(const stream *s) { return LIKELY(s->out < s->writer.text.checkpoint); }
/* Before each token but a closing bracket. */
INLINE bool stream_begin_token(stream *s) { return stream_has_room(s) || stream_prepare(s); }

/* Takes the end of a value, which may be a failure. */
INLINE bool stream_end_value(stream *s, char *end) {
    if (UNLIKELY(end == NULL)) return stream_fail(s);
    *end = ',';
    s->out = end + 1;
    return true;
}

/* The rest write one token, where there is room for it. */

INLINE bool stream_put_opening(stream *s, char bracket) {
    s->out = open_bracket(&s->writer, s->out, bracket, s->writer.is_indented);
    return LIKELY(++s->depth <= ARK_ASON_MAX_DEPTH) || stream_fail(s);
}

INLINE bool stream_put_closing(stream *s, char bracket) {
    if (UNLIKELY(s->depth-- == 0)) return stream_fail(s);
    return stream_end_value(s, close_bracket(&s->writer, s->out, bracket, s->writer.is_indented));
}

INLINE bool stream_end_text(stream *s, char *end, bool is_key) {
    if (!is_key || UNLIKELY(end == NULL)) return stream_end_value(s, end);
    s->out = put_colon(end, s->writer.is_indented);
    return true;
}

bool stream_put_text_slowly(stream *s, const char *bytes, size_t length, bool is_ascii,
                            bool is_key);

/* This one makes its own room, so that the usual case calls nothing and saves no register. */
INLINE bool stream_put_text(stream *s, const char *bytes, size_t length, bool is_ascii,
                            bool is_key) {
    char *end = stream_has_room(s) ? try_short_text(s->out, bytes, length) : NULL;
    return LIKELY(end != NULL) ? stream_end_text(s, end, is_key)
                               : stream_put_text_slowly(s, bytes, length, is_ascii, is_key);
}
