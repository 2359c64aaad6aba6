/* JSON through the C API, for bench_ason.py to load. Each function makes `calls` calls. */
#include <ark/ason.h>
#include <napi/native_api.h>

#include <stdlib.h>

static napi_env env;

static void must(napi_status status) {
    if (status != napi_ok) abort();
}

__attribute__((constructor)) static void start(void) { must(napi_create_ark_runtime(&env)); }

void parse(const char *text, size_t length, size_t calls) {
    for (napi_handle_scope scope; calls > 0; calls--) {
        napi_value document;
        must(napi_open_handle_scope(env, &scope));
        must(ark_ason_parse(env, text, length, NULL, &document));
        must(napi_close_handle_scope(env, scope));
    }
}

/* The document lasts as long as the process. */
napi_value keep(const char *text, size_t length, ark_ason_return_type objects) {
    napi_value document;
    ark_ason_parse_options options = {.return_type = objects};
    must(ark_ason_parse(env, text, length, &options, &document));
    return document;
}

void stringify(napi_value document, ark_ason_dialect dialect, size_t calls) {
    ark_ason_stringify_options options = {.dialect = dialect};
    for (napi_handle_scope scope; calls > 0; calls--) {
        napi_value text;
        must(napi_open_handle_scope(env, &scope));
        must(ark_ason_stringify(env, document, &options, &text));
        must(napi_close_handle_scope(env, scope));
    }
}
