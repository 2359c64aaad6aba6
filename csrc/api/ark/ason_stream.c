/* JSON token by token. */
#include "api/api.h"
#include "ason/stream.h"

napi_status ark_ason_stream_open(napi_env env, const ark_ason_stringify_options *options,
                                 ark_ason_stream *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(options && result);
    API_REQUIRE(options->dialect == ark_ason_dialect_strict && options->replacer == NULL,
                napi_invalid_arg);
    stream *opened = stream_open(env, options);
    API_TRY(opened);
    API_RETURN(result, opened);
}

void ark_ason_stream_close(ark_ason_stream s, ark_ason_text *result) { stream_close(s, result); }

bool ark_ason_put_opening(ark_ason_stream s, char bracket) {
    return stream_begin_token(s) && stream_put_opening(s, bracket);
}

bool ark_ason_put_closing(ark_ason_stream s, char bracket) {
    return stream_put_closing(s, bracket);
}

bool ark_ason_put_string(ark_ason_stream s, const char *text, size_t length, bool is_ascii) {
    return stream_put_text(s, text, length, is_ascii, false);
}

bool ark_ason_put_key(ark_ason_stream s, const char *text, size_t length, bool is_ascii) {
    return stream_put_text(s, text, length, is_ascii, true);
}

bool ark_ason_put_integer(ark_ason_stream s, int64_t integer) {
    return stream_begin_token(s) && stream_end_value(s, put_integer(s->out, integer));
}

bool ark_ason_put_double(ark_ason_stream s, double number) {
    return stream_begin_token(s) &&
           stream_end_value(s, put_double(s->out, double_value(number) - FIRST_DOUBLE_WORD, true));
}

bool ark_ason_put_boolean(ark_ason_stream s, bool truth) {
    return stream_begin_token(s) && stream_end_value(s, put_word(s->out, boolean_value(truth)));
}

bool ark_ason_put_null(ark_ason_stream s) {
    return stream_begin_token(s) && stream_end_value(s, put_word(s->out, VALUE_NULL));
}
