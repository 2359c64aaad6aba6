/* The wording of what a schema refuses. */
#include <stdarg.h>

#include "ason/typed.h"
#include "object/unicode.h"

enum { LONGEST_QUOTATION = 60 };

static size_t shown_length(const char *text, size_t length) {
    size_t shown = SMALLER(length, LONGEST_QUOTATION);
    while (shown < length && utf8_continues(text[shown])) shown--;
    return shown;
}

value note_mismatch(reader *r, const char *format, ...) {
    typed_reader *typed = (typed_reader *)r;
    va_list arguments;
    va_start(arguments, format);
    typed->mismatch = string_format_list(r->env, format, arguments);
    va_end(arguments);
    typed->path.length = 0;
    typed->path.cut = false;
    return VALUE_EMPTY;
}

parsed wrong_token(reader *r, const schema_type *type, token_sort sort) {
    return (parsed){note_mismatch(r, "expected %s, got %s", type->name, token_names[sort]), NULL};
}

value wrong_value(reader *r, const schema_type *type, value v) {
    if (v == VALUE_UNDEFINED || value_is_object(v))
        return note_mismatch(r, "invalid %s", type->name);
    const string *text = value_describe(r->env, v);
    if (text == NULL) return VALUE_EMPTY;
    size_t length = string_length(text), shown = shown_length(text->bytes, length);
    bool is_iso = type->format == ark_ason_format_date || type->format == ark_ason_format_datetime;
    const char *quote = value_is(v, ark_kind_string) ? "\"" : "";
    return note_mismatch(r, "expected %s%s, got %s%.*s%s%s", type->name,
                         is_iso && *quote                         ? " (ISO 8601)"
                         : is_iso                                 ? " (seconds since 1970)"
                         : type->format == ark_ason_format_base64 ? " (base64)"
                                                                  : "",
                         quote, (int)shown, text->bytes, shown < length ? "..." : "", quote);
}

parsed failed_at_index(reader *r, size_t index) {
    typed_reader *typed = (typed_reader *)r;
    if (typed->mismatch != NULL) path_prepend_index(&typed->path, index);
    return PARSE_FAILED;
}

parsed failed_at_key(reader *r, value key) {
    typed_reader *typed = (typed_reader *)r;
    const string *name = typed->mismatch != NULL ? value_describe(r->env, key) : NULL;
    if (name != NULL) path_prepend_name(&typed->path, name->bytes, string_length(name));
    return PARSE_FAILED;
}

value missing_field(reader *r, const schema_type *type, value key) {
    const string *name = value_describe(r->env, key);
    return name != NULL
               ? note_mismatch(r, "missing the field \"%s\" of %s", name->bytes, type->name)
               : VALUE_EMPTY;
}

parsed unknown_field(reader *r, const schema_type *type, const char *at, bool is_first) {
    token_text key;
    if (read_key(r, at, is_first, &key) == NULL) return PARSE_FAILED;
    size_t shown = shown_length(key.bytes, key.length);
    note_mismatch(r, "unknown field \"%.*s%s\" of %s", (int)shown, key.bytes,
                  shown < key.length ? "..." : "", type->name);
    return PARSE_FAILED;
}
