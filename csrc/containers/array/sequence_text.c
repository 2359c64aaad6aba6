/* Joining the elements of a sequence into a string. */
#include "containers/array/sequence.h"
#include "containers/work_memory.h"
#include "object/property.h"
#include "object/unicode.h"

typedef struct {
    char *bytes;
    size_t length, capacity;
} builder;

static bool is_surrogate(const char *bytes, uint8_t half) {
    return (uint8_t)bytes[0] == 0xED && ((uint8_t)bytes[1] & 0xF0) == half;
}

static bool append(napi_env env, builder *b, const string *part) {
    if (part == NULL) return false;
    const char *bytes = part->bytes, *end = bytes + string_length(part);
    size_t needed = b->length + string_length(part);
    if (needed > MAX_STRING_BYTES) return string_too_long(env) != NULL;
    if (needed >= b->capacity) {
        char *larger = work_memory(env, b->bytes, 2 * needed + 64);
        if (larger == NULL) return false;
        *b = (builder){larger, b->length, 2 * needed + 64};
    }
    char *out = b->bytes + b->length;
    if (b->length >= 3 && is_surrogate(out - 3, 0xA0) && is_surrogate(bytes, 0xB0)) {
        const char *high = out - 3; /* two halves meet, and become one code point */
        uint32_t point = 0x10000 + ((utf8_next(&high) & 0x3FF) << 10);
        out = utf8_write(out - 3, point + (utf8_next(&bytes) & 0x3FF));
    }
    copy_bytes(out, bytes, (size_t)(end - bytes));
    b->length = (size_t)(out - b->bytes) + (size_t)(end - bytes);
    return true;
}

static const string *element_text(napi_env env, value element, bool for_locale) {
    if (element != VALUE_EMPTY && for_locale && value_is_object(element)) {
        value method = object_get_named(env, value_cell(element), "toLocaleString");
        function *f = method != VALUE_EMPTY
                          ? callback_argument(env, method, "toLocaleString is not callable.")
                          : NULL;
        element = f != NULL ? function_call(env, f, element, 0, NULL) : VALUE_EMPTY;
    }
    return element != VALUE_EMPTY ? value_to_string(env, element) : NULL;
}

/* The first of a join's own locals. It is true once the separator is text, which may be a join too.
 */
static bool has_begun(const call *c) { return c->env->locals[c->floor].content == VALUE_TRUE; }

/* A sequence that contains itself is empty the second time, as in every engine. */
static bool is_being_joined(const call *c) {
    for (const call *outer = c->caller; outer != NULL; outer = outer->caller) {
        if (outer->receiver != c->receiver || outer->callee == NULL) continue;
        builtin body = outer->callee->builtin;
        if ((body == sequence_join || body == sequence_to_string ||
             body == sequence_to_locale_string) &&
            has_begun(outer))
            return true;
    }
    return false;
}

static value join(napi_env env, const call *c, value separator, bool for_locale) {
    if (!env_keep(env, VALUE_FALSE)) return VALUE_EMPTY;
    SEQUENCE_RECEIVER(void, READ_SCOPE);
    size_t length = is_being_joined(c) ? 0 : sequence_length(self);
    const string *between =
        separator == VALUE_UNDEFINED ? string_from_c(env, ",") : value_to_string(env, separator);
    uint32_t kept = env->top;
    if (between == NULL || !env_keep(env, VALUE_UNDEFINED) || !env_keep(env, cell_value(between)))
        return VALUE_EMPTY;
    local_set(env, c->floor, VALUE_TRUE);
    if (length > 1 && string_length(between) > MAX_STRING_BYTES / (length - 1))
        return cell_value(string_too_long(env));
    FREED_AT_EXIT builder b = {0};
    for (size_t i = 0; i < length; i++) {
        env_poll(env);
        if (i > 0 && !append(env, &b, between)) return VALUE_EMPTY;
        value element = local_set(env, kept, sequence_at(env, self, i));
        if (!value_is_nullish(element) && !append(env, &b, element_text(env, element, for_locale)))
            return VALUE_EMPTY;
    }
    return cell_value(
        string_new(env, b.bytes, b.length, bytes_are_ascii(b.bytes, b.length) ? STRING_ASCII : 0));
}

value sequence_join(napi_env env, const call *c) { return join(env, c, call_arg(c, 0), false); }
value sequence_to_string(napi_env env, const call *c) {
    return join(env, c, VALUE_UNDEFINED, false);
}
value sequence_to_locale_string(napi_env env, const call *c) {
    return join(env, c, VALUE_UNDEFINED, true);
}
