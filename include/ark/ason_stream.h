/**
 * For bindings: JSON from data that is not in the heap, token by token, in the strict dialect.
 *
 * The stream adds commas, colons and indentation. It trusts the caller to pair the brackets, and
 * to put a key before each value of an object. It belongs to its env, which may make other calls
 * meanwhile. The functions that give `bool` throw nothing, never collect, and are false if memory
 * runs out. After any failure the text is dropped and every later token is refused, so it is enough
 * to check the last one.
 */
#ifndef ARK_ASON_STREAM_H
#define ARK_ASON_STREAM_H

#include "ason.h"

EXTERN_C_START

typedef struct ark_ason_stream__ *ark_ason_stream;

/**
 * The options must name the strict dialect, and last until the stream is closed. `sort_keys` and
 * `on_long_text` have no effect on tokens.
 */
NAPI_EXTERN napi_status ark_ason_stream_open(napi_env env,
                                             const ark_ason_stringify_options *options,
                                             ark_ason_stream *result);
/**
 * Frees the stream. Unless `result` is NULL it gives the text, as `ark_ason_write` does. That is
 * empty after a failure, or if a bracket is still open.
 */
NAPI_EXTERN void ark_ason_stream_close(ark_ason_stream stream, ark_ason_text *result);

/** `bracket` is `[` or `{`. Also false past `ARK_ASON_MAX_DEPTH`. */
NAPI_EXTERN bool ark_ason_put_opening(ark_ason_stream stream, char bracket);
/** `bracket` is `]` or `}`. Also false if none is open. */
NAPI_EXTERN bool ark_ason_put_closing(ark_ason_stream stream, char bracket);
/** Well-formed UTF-8, in which a lone surrogate is encoded like any other code point. `is_ascii`
 * promises that it is all ASCII. */
NAPI_EXTERN bool ark_ason_put_string(ark_ason_stream stream, const char *text, size_t length,
                                     bool is_ascii);
/** Likewise. */
NAPI_EXTERN bool ark_ason_put_key(ark_ason_stream stream, const char *text, size_t length,
                                  bool is_ascii);
NAPI_EXTERN bool ark_ason_put_integer(ark_ason_stream stream, int64_t integer);
/** Also false for NaN and the infinities. */
NAPI_EXTERN bool ark_ason_put_double(ark_ason_stream stream, double number);
NAPI_EXTERN bool ark_ason_put_boolean(ark_ason_stream stream, bool truth);
NAPI_EXTERN bool ark_ason_put_null(ark_ason_stream stream);
EXTERN_C_END

#endif
