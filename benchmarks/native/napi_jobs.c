/* Node-API at work on text, wide objects and large arrays. SCALE multiplies the large inputs. */
#include "napi_cases.h"

enum {
    SHORT = 40,
    LONG = 2000 * SCALE,
    WIDE = 20,
    KEYS = 1000 * SCALE,
    RECORDS = 100000 * SCALE,
    BATCH = 100,
    MANY = 2000,
    LONG_BATCHES = 200 / SCALE + 1,
};

static char ascii[LONG + 1], accented[LONG + 4], copied[LONG + 4], names[KEYS][16];
static char16_t units[LONG + 1];
static size_t accented_length, unit_count;
static uint64_t random_state = SEED;

static uint32_t random_below(uint32_t bound) {
    random_state = random_state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)((random_state >> 32) * bound >> 32);
}

/* Words in Latin, Cyrillic and Han letters, as in a file of translations. */
static void write_texts(void) {
    static const char *const letters[] = {"e", "t", "a", "é", "д", "я", "語", "本"};
    for (size_t i = 0; i < LONG; i++) ascii[i] = (char)('a' + random_below(26));
    for (uint32_t script = 0; accented_length < LONG;) {
        bool ends_word = random_below(6) == 0;
        const char *next = ends_word     ? " "
                           : script == 0 ? letters[random_below(4)]
                                         : letters[2 + 2 * script + random_below(2)];
        if (ends_word) script = random_below(3);
        accented_length += (size_t)sprintf(accented + accented_length, "%s", next);
    }
    for (int i = 0; i < KEYS; i++) sprintf(names[i], "key_%u_%d", random_below(1000), i);
}

static napi_value new_text(napi_env env, const char *bytes, size_t length) {
    napi_value text;
    CHECK(napi_create_string_utf8(env, bytes, length, &text));
    return text;
}

/* Its properties are the first `count` names, all with one value. */
static napi_value new_record(napi_env env, uint32_t count, napi_value value) {
    napi_value record;
#ifdef SENDABLE
    static napi_property_descriptor fields[KEYS];
    for (uint32_t i = 0; i < count; i++)
        fields[i] = (napi_property_descriptor){
            .utf8name = names[i], .value = value, .attributes = napi_default_jsproperty};
    CHECK(napi_create_sendable_object_with_properties(env, count, fields, &record));
#else
    CHECK(napi_create_object(env, &record));
    for (uint32_t i = 0; i < count; i++)
        CHECK(napi_set_named_property(env, record, names[i], value));
#endif
    return record;
}

static napi_value new_number(napi_env env, double number) {
    napi_value value;
    CHECK(napi_create_double(env, number, &value));
    return value;
}

static void put_record(napi_env env, napi_value array, uint32_t index) {
    CHECK(napi_set_element(env, array, index, new_record(env, 4, new_number(env, index + 0.5))));
}

static void read_record(napi_env env, napi_value array, uint32_t index) {
    napi_value value;
    double number;
    CHECK(napi_get_element(env, array, index, &value));
    CHECK(napi_get_named_property(env, value, names[2], &value));
    CHECK(napi_get_value_double(env, value, &number));
    if (number != index + 0.5) fail("a record has lost its number");
}

static void throw_and_catch(napi_env env) {
    napi_value error;
    CHECK(napi_throw_type_error(env, "E_CODE", "something went wrong"));
    CHECK(napi_get_and_clear_last_exception(env, &error));
}

static napi_value new_buffer(napi_env env, size_t length) {
    napi_value buffer;
    void *bytes;
#ifdef SENDABLE
    CHECK(napi_create_sendable_arraybuffer(env, length, &bytes, &buffer));
#else
    CHECK(napi_create_arraybuffer(env, length, &bytes, &buffer));
#endif
    return buffer;
}

static double measure_text(napi_env env, const char *name) {
    napi_value out, plain = new_text(env, ascii, LONG),
                    mixed = new_text(env, accented, accented_length);
    size_t length;
    CHECK(napi_get_value_string_utf16(env, mixed, units, LONG + 1, &unit_count));
    napi_value brief = new_text(env, ascii, SHORT);
    TIMED("read a short string", MANY, BATCH,
          CHECK(napi_get_value_string_utf8(env, brief, copied, sizeof copied, &length)))
    TIMED("create long ASCII", LONG_BATCHES, BATCH, new_text(env, ascii, LONG))
    TIMED("read long ASCII", LONG_BATCHES, BATCH,
          CHECK(napi_get_value_string_utf8(env, plain, copied, sizeof copied, &length)))
    TIMED("create long UTF-8", LONG_BATCHES, BATCH, new_text(env, accented, accented_length))
    TIMED("read long UTF-8", LONG_BATCHES, BATCH,
          CHECK(napi_get_value_string_utf8(env, mixed, copied, sizeof copied, &length)))
    TIMED("create long UTF-16", LONG_BATCHES, BATCH,
          CHECK(napi_create_string_utf16(env, units, unit_count, &out)))
    TIMED("read long UTF-16", LONG_BATCHES, BATCH,
          CHECK(napi_get_value_string_utf16(env, mixed, units, LONG + 1, &length)))
    fail(name);
}

static double measure_array(napi_env env, const char *name) {
    napi_value array;
    CHECK(create_array(env, RECORDS, &array));
    TIMED("fill an array with records", RECORDS / BATCH, BATCH,
          put_record(env, array, batch * BATCH + i))
    for (uint32_t i = 0; i < RECORDS; i++) put_record(env, array, i);
    TIMED("read an array's records in no order", RECORDS / BATCH, BATCH,
          read_record(env, array, random_below(RECORDS)))
    fail(name);
}

static double measure(napi_env env, const char *name) {
    if (accented_length == 0) write_texts();
    if (strstr(name, "an array") != NULL) return measure_array(env, name);
    napi_value out, number = new_number(env, 1.5), wide = new_record(env, WIDE, number),
                    table = new_record(env, KEYS, number);
    TIMED("object with 20 properties", MANY / 10, BATCH, new_record(env, WIDE, number))
    TIMED("list 20 keys", MANY / 10, BATCH, CHECK(napi_get_property_names(env, wide, &out)))
    TIMED("get among many keys", MANY, BATCH,
          CHECK(napi_get_named_property(env, table, names[random_below(KEYS)], &out)))
    TIMED("throw and catch", MANY / 10, BATCH, throw_and_catch(env))
    TIMED("256-byte buffer", MANY / 10, BATCH, new_buffer(env, 256))
    return measure_text(env, name);
}
