/*
 * A libFuzzer target for JSON. Besides not crashing, the parser must agree with a plain recogniser
 * on what is JSON, whatever it builds; and what it builds must survive being written and read
 * again.
 */
#include <ark/ason_schema.h>
#include <ark/immutable.h>
#include <ark/sendable.h>
#include <ctype.h>
#include <math.h>
#include <napi/native_api.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition) ((condition) ? (void)0 : abort())
#define OK(call) REQUIRE((call) == napi_ok)

static napi_env env;
static ark_ason_schema schema;

/* ---- The recogniser. Its text ends in a NUL, and each function gives NULL for a fault. ---- */

static const char *after_space(const char *at) { return at + strspn(at, " \t\r\n"); }

static const char *after_digits(const char *at) {
    size_t count = strspn(at, "0123456789");
    return count > 0 ? at + count : NULL;
}

static const char *after_number(const char *at) {
    at += *at == '-';
    at = *at == '0' ? at + 1 : after_digits(at);
    if (at != NULL && *at == '.') at = after_digits(at + 1);
    if (at == NULL || tolower((uint8_t)*at) != 'e') return at;
    return after_digits(at + 1 + (at[1] == '+' || at[1] == '-'));
}

static const char *after_character(const char *at) {
    static const uint32_t least[] = {' ', 0, 0x80, 0x800, 0x10000};
    int ones = __builtin_clz(~((uint32_t)(uint8_t)*at << 24));
    uint32_t point = (uint8_t)*at++ & (0xFFu >> ones);
    if (ones == 1 || ones > 4) return NULL;
    for (int i = 1; i < ones; i++, at++) {
        if ((*at & 0xC0) != 0x80) return NULL;
        point = point << 6 | (*at & 0x3F);
    }
    return point >= least[ones] && point <= 0x10FFFF && point >> 11 != 0x1B ? at : NULL;
}

static const char *after_string(const char *at) {
    if (*at++ != '"') return NULL;
    while (at != NULL && *at != '"') {
        if (*at != '\\') {
            at = after_character(at);
        } else if (at[1] == 'u') {
            at = strspn(at + 2, "0123456789abcdefABCDEF") >= 4 ? at + 6 : NULL;
        } else {
            at = at[1] != '\0' && strchr("\"\\/bfnrt", at[1]) != NULL ? at + 2 : NULL;
        }
    }
    return at != NULL ? at + 1 : NULL;
}

static const char *after_value(const char *at) {
    at = after_space(at);
    if (strncmp(at, "true", 4) == 0 || strncmp(at, "null", 4) == 0) return at + 4;
    if (strncmp(at, "false", 5) == 0) return at + 5;
    if (*at != '[' && *at != '{') return *at == '"' ? after_string(at) : after_number(at);
    char closer = *at == '[' ? ']' : '}';
    if (*after_space(at + 1) == closer) return after_space(at + 1) + 1;
    do {
        if (closer == '}' &&
            ((at = after_string(after_space(at + 1))) == NULL || *(at = after_space(at)) != ':'))
            return NULL;
        if ((at = after_value(at + 1)) == NULL) return NULL;
    } while (*(at = after_space(at)) == ',');
    return *at == closer ? at + 1 : NULL;
}

static bool is_json(const char *text, size_t length) {
    const char *end = after_value(text + (strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0));
    return end != NULL && after_space(end) == text + length;
}

/* ---- The checks ---- */

static ark_cause cause_of(napi_status status) {
    napi_value error;
    ark_cause cause = ark_cause_none;
    if (status == napi_ok) return cause;
    REQUIRE(status == napi_pending_exception);
    OK(napi_get_and_clear_last_exception(env, &error));
    OK(ark_get_error_cause(env, error, &cause));
    return cause;
}

static void check_round_trip(napi_value document, const ark_ason_parse_options *parsing,
                             ark_ason_stringify_options writing) {
    ark_ason_text first, second;
    if (cause_of(ark_ason_write(env, document, &writing, &first)) != ark_cause_none) return;
    REQUIRE(is_json(first.bytes, first.length));
    OK(ark_ason_parse(env, first.bytes, first.length, parsing, &document));
    OK(ark_ason_write(env, document, &writing, &second));
    REQUIRE(strcmp(first.bytes, second.bytes) == 0);
    ark_ason_release_text(env, &first);
    ark_ason_release_text(env, &second);
}

static void check_number(napi_value document, const char *text) {
    double number;
    ark_ason_text written;
    if (napi_get_value_double(env, document, &number) != napi_ok || *text == '\xEF') return;
    REQUIRE(number == strtod(text, NULL));
    OK(ark_ason_write(env, document, NULL, &written));
    REQUIRE(isinf(number) || number == strtod(written.bytes, NULL));
    ark_ason_release_text(env, &written);
}

static napi_value string_of(const char *text) {
    napi_value result;
    OK(napi_create_string_utf8(env, text, NAPI_AUTO_LENGTH, &result));
    return result;
}

static napi_value keep_value(napi_env unused, uint32_t hook, napi_value value, void *data) {
    (void)unused, (void)hook, (void)data;
    return value;
}

#define MEMBERS(...)                                                                               \
    .member_count = sizeof((ark_ason_member[]){__VA_ARGS__}) / sizeof(ark_ason_member),            \
    .members = (ark_ason_member[]) {                                                               \
        __VA_ARGS__                                                                                \
    }

/* Any value fits at the top. A record's fields are `a` to `f`, each of another type. */
static void create_schema(void) {
    enum { TOP, RECORD, ARRAY, DOUBLE, MOMENT, NOTHING, MAP, INTEGER, SET, PAIR, ANY, DAY, COUNT };
    ark_property fields[6] = {0};
    const ark_field_type generic = {.mask = ark_field_generic};
    for (int i = 0; i < 6; i++)
        fields[i] = (ark_property){.key = string_of((char[]){(char)('a' + i), '\0'}),
                                   .value = string_of("default"),
                                   .attributes = napi_writable | napi_enumerable,
                                   .type = &generic};
    napi_value record, tag;
    OK(ark_define_record_class(
        env, &(ark_class_definition){.name = string_of("Record"), .instance = {6, fields}},
        &record));
    OK(ark_get_tag(env, ark_kind_coded, string_of("moment"), &tag));
    const ark_ason_type types[COUNT] = {
        [TOP] = {ark_ason_type_union, MEMBERS({.type = RECORD}, {.type = ARRAY}, {.type = DOUBLE},
                                              {.type = MOMENT}, {.type = NOTHING})},
        [RECORD] = {ark_ason_type_record, .value = record,
                    MEMBERS({.type = TOP}, {MAP, ark_ason_fallback_empty_map, 0},
                            {SET, ark_ason_fallback_hook, 1}, {.type = PAIR}, {.type = ANY},
                            {.type = DAY})},
        [ARRAY] = {ark_ason_type_array, MEMBERS({.type = TOP})},
        [DOUBLE] = {.kind = ark_ason_type_double},
        [MOMENT] = {ark_ason_type_string, .value = tag, .hook = 1,
                    .format = ark_ason_format_datetime},
        [NOTHING] = {.kind = ark_ason_type_null},
        [MAP] = {ark_ason_type_map, MEMBERS({.type = INTEGER}, {.type = TOP})},
        [INTEGER] = {.kind = ark_ason_type_integer},
        [SET] = {ark_ason_type_set, MEMBERS({.type = TOP})},
        [PAIR] = {ark_ason_type_fixed_tuple, MEMBERS({.type = INTEGER}, {.type = TOP})},
        [ANY] = {.kind = ark_ason_type_any},
        [DAY] = {ark_ason_type_string, .value = tag, .format = ark_ason_format_date},
    };
    OK(ark_ason_schema_create(env, COUNT, types, &schema));
}

static void check_typed(const char *text, size_t length, bool is_valid) {
    napi_value document;
    ark_cause cause = cause_of(ark_ason_parse_typed(
        env, text, length, &(ark_ason_typing){schema, keep_value, NULL}, NULL, &document));
    REQUIRE(cause == ark_cause_field_type ||
            cause == (is_valid ? ark_cause_none : ark_cause_syntax));
    if (cause == ark_cause_none) OK(ark_ason_stringify(env, document, NULL, &document));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t length) {
    if (length > ARK_ASON_MAX_DEPTH) return -1; /* a longer text could be past a limit */
    if (env == NULL) {
        OK(napi_create_ark_runtime(&env));
        create_schema();
    }
    const char *text = (const char *)data;
    char *terminated = calloc(length + 1, 1);
    REQUIRE(terminated != NULL);
    bool is_valid = is_json(memcpy(terminated, data, length), length);
    napi_handle_scope scope;
    OK(napi_open_handle_scope(env, &scope));
    for (unsigned type = ark_ason_return_object; type <= ark_ason_return_local; type++) {
        ark_ason_parse_options parsing = {(ark_ason_big_int_mode)((length + type) % 4),
                                          (ark_ason_return_type)type};
        napi_value document;
        ark_cause cause = cause_of(ark_ason_parse(env, text, length, &parsing, &document));
        REQUIRE(cause == (is_valid ? ark_cause_none : ark_cause_syntax));
        if (!is_valid) continue;
        check_number(document, terminated);
        ark_ason_dialect dialect = (ark_ason_dialect)(length / 4 % 3);
        parsing.big_int_mode =
            dialect == ark_ason_dialect_json ? ark_ason_big_int_default : ark_ason_exact_integers;
        check_round_trip(document, &parsing,
                         (ark_ason_stringify_options){.dialect = dialect,
                                                      .sort_keys = length % 5 == 0,
                                                      .indent = length % 7 == 0 ? "\t" : NULL});
    }
    check_typed(text, length, is_valid);
    OK(napi_close_handle_scope(env, scope));
    free(terminated);
    return 0;
}
