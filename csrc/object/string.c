#include "object/string.h"

#include <stdarg.h>
#include <stdio.h>

#include "heap/os.h"
#include "object/error.h"
#include "object/unicode.h"

uint64_t hash_seeds[2];

void *string_too_long(napi_env env) {
    throw_error(env, ERROR_RANGE, ark_cause_out_of_range, "Invalid string length");
    return NULL;
}

int string_compare(const string *a, const string *b) {
    size_t a_length = string_length(a), b_length = string_length(b),
           common = SMALLER(a_length, b_length), at = 0;
    while (at + 8 <= common && load_word(a->bytes + at) == load_word(b->bytes + at)) at += 8;
    while (at < common && a->bytes[at] == b->bytes[at]) at++;
    if (at == common) return (a_length > b_length) - (a_length < b_length);
    while (utf8_continues(a->bytes[at])) at--;
    const char *in_a = a->bytes + at, *in_b = b->bytes + at;
    uint32_t x = utf8_next(&in_a), y = utf8_next(&in_b);
    /* Astral characters start with a surrogate, so they come before U+E000. */
    uint32_t first_x = utf16_first_unit(x), first_y = utf16_first_unit(y);
    return (first_x != first_y ? first_x < first_y : x < y) ? -1 : 1;
}

string *string_format_list(napi_env env, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    if (length < 0) return string_too_long(env);
    char *text = env_scratch(env, (size_t)length + 1, 1);
    if (text == NULL) return NULL;
    (void)vsnprintf(text, (size_t)length + 1, format, arguments);
    return string_from_utf8(env, text, (size_t)length);
}

string *string_format(napi_env env, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    string *text = string_format_list(env, format, arguments);
    va_end(arguments);
    return text;
}

AT_LOAD void register_strings(void) {
    static const cell_descriptor descriptor = {.name = "string"};
    cell_descriptors[ark_kind_string] = &descriptor;
    hash_seeds[0] = os_random() | 1;
    hash_seeds[1] = os_random() * GOLDEN_RATIO;
}
