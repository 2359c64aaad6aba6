#include "ason/stream.h"

stream *stream_open(napi_env env, const ark_ason_stringify_options *options) {
    workspace *space = workspace_of(env);
    if (space == NULL) return NULL;
    byte_buffer memory = buffer_take(&space->idle_stream);
    if (!buffer_reserve(env, &memory, sizeof(stream))) return NULL;
    stream *s = (stream *)memory.bytes;
    s->depth = 0;
    s->has_failed = false;
    if ((s->out = writer_open(&s->writer, env, options)) != NULL) return s;
    stream_close(s, NULL);
    return NULL;
}

void stream_close(stream *s, ark_ason_text *result) {
    writer *w = &s->writer;
    if (s->depth > 0) s->out = w->text.buffer.bytes;
    writer_close(w, result == NULL ? NULL : s->out - (s->out != w->text.buffer.bytes), result);
    buffer_give_back(&workspace_if_any(w->text.env)->idle_stream,
                     (byte_buffer){(char *)s, sizeof *s});
}

/* NULL if there is no memory. A value stays on the line of its key. */
static char *start_token(stream *s) {
    writer *w = &s->writer;
    return w->is_indented && s->depth > 0 && s->out[-1] != ' ' ? start_line(w, s->out)
                                                               : output_room(&w->text, s->out, 1);
}

bool stream_prepare(stream *s) {
    output *text = &s->writer.text;
    char *out = s->has_failed ? NULL : start_token(s);
    if (out == NULL) return stream_fail(s);
    s->out = out;
    if (!s->writer.is_indented) text->checkpoint = text->limit;
    return true;
}

NOINLINE bool stream_put_text_slowly(stream *s, const char *bytes, size_t length, bool is_ascii,
                                     bool is_key) {
    char *end = NULL;
    if (!stream_has_room(s)) {
        if (!stream_prepare(s)) return false;
        end = try_short_text(s->out, bytes, length);
    }
    if (end == NULL) end = put_text(&s->writer.text, s->out, bytes, length, is_ascii);
    return stream_end_text(s, end, is_key);
}

static char *write_key_of_map(writer *w, char *out, const frame *outermost, value key) {
    frame f;
    if (!frame_enter(w, &f, outermost, VALUE_NULL, true)) return NULL;
    value name = name_of_key(w, &out, &f, key);
    if (name == VALUE_EMPTY) return NULL;
    out = put_string(&w->text, out, value_cell(name), cell_header(value_cell(name)));
    return out != NULL ? put_colon(out, w->is_indented) : NULL;
}

bool stream_put_value(stream *s, value v, bool is_key) {
    writer *w = &s->writer;
    size_t length = output_length(&w->text, s->out);
    unsigned level = w->level;
    frame outermost = {.depth = is_key ? 0 : s->depth};
    char *out = start_token(s);
    if (out != NULL) {
        writer_begin_value(w, length);
        out = is_key ? write_key_of_map(w, out, &outermost, v)
                     : write_value_and_comma(w, out, &outermost, v);
    }
    w->level = level;
    w->text.checkpoint = w->text.buffer.bytes;
    s->out = out != NULL ? out : w->text.buffer.bytes + length;
    return out != NULL;
}
