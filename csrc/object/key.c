#include "object/key.h"

#include "object/convert.h"
#include "object/realm.h"
#include "object/unicode.h"
#include "object/weak_set.h"

static weak_set names, registered_symbols;

typedef struct {
    const char *bytes;
    size_t length;
} spelling;

static inline bool name_matches(const void *member, const void *wanted) {
    const spelling *text = wanted;
    return string_has_bytes(member, text->bytes, text->length);
}

string *string_intern(napi_env env, const char *bytes, size_t length) {
    spelling wanted = {bytes, length};
    uint32_t hash = string_hash_of(bytes, length);
    string *name = weak_set_find(&names, hash, name_matches, &wanted);
    if (name != NULL) return name;
    name = string_new(env, bytes, length,
                      STRING_INTERNED | (bytes_are_ascii(bytes, length) ? STRING_ASCII : 0));
    if (name == NULL) return NULL;
    STORE_RELAXED(&name->hash, hash);
    return weak_set_add(env, &names, hash, name_matches, &wanted, name);
}

static value index_spelled_by(const char *bytes, size_t length) {
    if (length == 0 || length > 10 || (bytes[0] == '0' && length > 1)) return VALUE_EMPTY;
    int64_t index = 0;
    for (size_t i = 0; i < length; i++) {
        if (bytes[i] < '0' || bytes[i] > '9') return VALUE_EMPTY;
        index = index * 10 + (bytes[i] - '0');
    }
    return index <= MAX_INDEX ? small_integer_value(index) : VALUE_EMPTY;
}

value key_from_bytes(napi_env env, const char *bytes, size_t length) {
    value index = index_spelled_by(bytes, length);
    return index != VALUE_EMPTY ? index : cell_value(string_intern(env, bytes, length));
}

value key_from_utf8(napi_env env, const char *bytes, size_t length) {
    if (bytes_are_ascii(bytes, length)) return key_from_bytes(env, bytes, length);
    const string *repaired = string_from_mixed_utf8(env, bytes, length);
    return repaired != NULL ? key_from_bytes(env, repaired->bytes, string_length(repaired))
                            : VALUE_EMPTY;
}

value key_from_new_c_string(napi_env env, const char *name) {
    value key = key_from_utf8(env, name, strlen(name));
    if (value_is_cell(key)) *name_cache_entry(env, name) = value_cell(key);
    return key;
}

value key_from_value_slowly(napi_env env, value v) {
    int64_t index;
    if (value_is(v, ark_kind_symbol)) return v;
    if (value_is_number(v) && double_as_integer(value_number(v), &index) && index >= 0 &&
        index <= MAX_INDEX)
        return small_integer_value(index);
    const string *name = value_to_string(env, v);
    return name != NULL ? key_from_bytes(env, name->bytes, string_length(name)) : VALUE_EMPTY;
}

value key_as_name(napi_env env, value key) {
    return key_is_index(key) ? cell_value(value_to_string(env, key)) : key;
}

value symbol_new(napi_env env, value description) {
    symbol *fresh = env_allocate(env, sizeof *fresh, WITH_REFERENCES);
    if (fresh == NULL) return VALUE_EMPTY;
    cell_init(fresh, ark_kind_symbol, 0);
    fresh->description = description;
    return cell_value(fresh);
}

static bool symbol_matches(const void *member, const void *name) {
    return ((const symbol *)member)->description == cell_value(name);
}

value symbol_for(napi_env env, const string *description) {
    const string *name = string_intern(env, description->bytes, string_length(description));
    if (name == NULL) return VALUE_EMPTY;
    void *found = weak_set_find(&registered_symbols, string_hash(name), symbol_matches, name);
    if (found != NULL) return cell_value(found);
    value fresh = symbol_new(env, cell_value(name));
    if (fresh == VALUE_EMPTY) return VALUE_EMPTY;
    cell_set_flags(value_cell(fresh), SYMBOL_REGISTERED);
    return cell_value(weak_set_add(env, &registered_symbols, string_hash(name), symbol_matches,
                                   name, value_cell(fresh)));
}

typedef struct {
    intrinsic intrinsic;
    const char *description;
} named_symbol;

static value build_symbol(napi_env env, intrinsic *self) {
    const string *description = string_from_c(env, ((named_symbol *)self)->description);
    return description != NULL ? symbol_new(env, cell_value(description)) : VALUE_EMPTY;
}

value symbol_well_known(napi_env env, well_known which) {
    static named_symbol symbols[WELL_KNOWN_SYMBOLS] = {
        [SYMBOL_ITERATOR] = {{.build = build_symbol, .shared = true}, "Symbol.iterator"},
        [SYMBOL_SPECIES] = {{.build = build_symbol, .shared = true}, "Symbol.species"},
        [SYMBOL_TO_STRING_TAG] = {{.build = build_symbol, .shared = true}, "Symbol.toStringTag"},
        [SYMBOL_SENDABLE_ELEMENTS] = {{.build = build_symbol, .shared = true}, "sendableElements"},
        [SYMBOL_HAS_INSTANCE] = {{.build = build_symbol, .shared = true}, "Symbol.hasInstance"},
        [SYMBOL_TO_PRIMITIVE] = {{.build = build_symbol, .shared = true}, "Symbol.toPrimitive"},
    };
    return intrinsic_get(env, &symbols[which].intrinsic);
}

static void trace_symbol(const void *c, tracer *t) {
    trace_value(t, ((const symbol *)c)->description);
}

AT_LOAD void register_keys(void) {
    static const cell_descriptor descriptor = {.name = "symbol", .trace = trace_symbol};
    cell_descriptors[ark_kind_symbol] = &descriptor;
    weak_set_register(&names);
    weak_set_register(&registered_symbols);
}
