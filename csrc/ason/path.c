#include "ason/path.h"

#include <stdio.h>

#include "object/error.h"
#include "object/property.h"
#include "object/unicode.h"

enum { LONGEST_NAME = 60, LONGEST_ESCAPE = 6 };

static void prepend(json_path *path, const char *text, size_t length) {
    path->cut |= length > PATH_BYTES - path->length;
    if (path->cut) return;
    path->length += length;
    memcpy(path->text + PATH_BYTES - path->length, text, length);
}

void path_prepend_index(json_path *path, size_t index) {
    char text[24];
    prepend(path, text, (size_t)snprintf(text, sizeof text, "[%zu]", index));
}

static bool is_identifier(const char *name, size_t length) {
    for (size_t i = 0; i < length; i++) {
        uint8_t byte = (uint8_t)name[i];
        bool is_letter = (uint8_t)((byte | ' ') - 'a') < 26 || byte == '_' || byte >= 0x80;
        if (!is_letter && (i == 0 || byte < '0' || byte > '9')) return false;
    }
    return length > 0;
}

void path_prepend_name(json_path *path, const char *name, size_t length) {
    if (length <= LONGEST_NAME && is_identifier(name, length)) {
        prepend(path, name, length);
        prepend(path, ".", 1);
        return;
    }
    size_t shown = SMALLER(length, LONGEST_NAME);
    while (shown < length && utf8_continues(name[shown])) shown--;
    char text[LONGEST_NAME * LONGEST_ESCAPE + 8], *out = stpcpy(text, "[\"");
    for (size_t i = 0; i < shown; i++) {
        if (name[i] == '"' || name[i] == '\\') *out++ = '\\';
        if ((uint8_t)name[i] >= ' ') {
            *out++ = name[i];
        } else {
            out += snprintf(out, LONGEST_ESCAPE + 1, "\\u%04x", name[i]);
        }
    }
    out = stpcpy(out, shown < length ? "...\"]" : "\"]");
    prepend(path, text, (size_t)(out - text));
}

bool path_throw(napi_env env, const json_path *path, ark_cause cause, const string *reason) {
    const string *where = string_format(env, "$%s%.*s", path->cut ? "..." : "", (int)path->length,
                                        path->text + PATH_BYTES - path->length);
    if (reason == NULL || where == NULL) return false;
    value error = error_new(
        env, cause == ark_cause_out_of_range ? ERROR_RANGE : ERROR_TYPE, cause, VALUE_EMPTY,
        cell_value(string_format(env, "%s at %s", reason->bytes, where->bytes)));
    return error != VALUE_EMPTY &&
           object_define_named(env, value_cell(error), "reason", cell_value(reason),
                               napi_default_method) &&
           object_define_named(env, value_cell(error), "path", cell_value(where),
                               napi_default_method) &&
           throw_value(env, error);
}
