/* `Boolean`, `Number`, `String`, `BigInt` and `Symbol`. Calling one converts, and `new` boxes. */
#include <float.h>
#include <math.h>

#include "builtins/globals.h"
#include "containers/array/sequence.h"
#include "object/bigint_text.h"
#include "object/boxed.h"
#include "object/convert.h"
#include "object/number_text.h"
#include "object/property.h"
#include "object/unicode.h"

/* An empty sample is a failure passing through. */
static value constructor_for(napi_env env, value sample, const char *name, builtin body,
                             const builtin_member *statics) {
    return sample != VALUE_EMPTY
               ? global_constructor(env, name, body, statics, boxed_prototype(env, sample))
               : VALUE_EMPTY;
}

static value boxed_if_new(napi_env env, const call *c, value primitive) {
    return primitive == VALUE_EMPTY || c->new_target == VALUE_EMPTY
               ? primitive
               : cell_value(value_to_object(env, primitive));
}

static value refuse_new(napi_env env, const char *name) {
    return throw_type_error(env, ark_cause_bad_argument, "%s is not a constructor", name);
}

static value call_boolean(napi_env env, const call *c) {
    return boxed_if_new(env, c, boolean_value(value_is_truthy(call_arg(c, 0))));
}

static value build_boolean(napi_env env, intrinsic *self) {
    (void)self;
    return constructor_for(env, VALUE_TRUE, "Boolean", call_boolean, NULL);
}

static value nearest_double(napi_env env, const bigint *big) {
    if (bigint_length(big) > DBL_MAX_EXP / 64)
        return double_value(cell_has(big, BIGINT_NEGATIVE) ? -INFINITY : INFINITY);
    const string *text = bigint_to_string(env, big);
    return text != NULL ? double_value(number_from_text(text->bytes, string_length(text)))
                        : VALUE_EMPTY;
}

static value call_number(napi_env env, const call *c) {
    value v = c->argc > 0 ? value_to_primitive(env, call_arg(c, 0), false) : small_integer_value(0);
    if (v == VALUE_EMPTY) return VALUE_EMPTY;
    return boxed_if_new(env, c,
                        value_is(v, ark_kind_bigint) ? nearest_double(env, value_cell(v))
                                                     : value_to_number(env, v));
}

typedef struct {
    bool (*holds)(double number);
} number_test;

static bool is_nan(double number) { return isnan(number); }
static bool is_finite(double number) { return isfinite(number); }
static bool is_integer(double number) { return isfinite(number) && trunc(number) == number; }
static bool is_safe(double number) { return double_as_integer(number, &(int64_t){0}); }

static value test_number(napi_env env, const call *c) {
    (void)env;
    const number_test *test = c->callee->data;
    return boolean_value(value_is_number(call_arg(c, 0)) &&
                         test->holds(value_number(call_arg(c, 0))));
}

static value build_number(napi_env env, intrinsic *self) {
    (void)self;
    static const number_test tests[] = {{is_nan}, {is_finite}, {is_integer}, {is_safe}};
    static const builtin_member statics[] = {
        {.name = "isNaN", .method = test_number, .data = &tests[0]},
        {.name = "isFinite", .method = test_number, .data = &tests[1]},
        {.name = "isInteger", .method = test_number, .data = &tests[2]},
        {.name = "isSafeInteger", .method = test_number, .data = &tests[3]},
        {0}};
    static const global_constant constants[] = {{"EPSILON", DBL_EPSILON},
                                                {"MAX_SAFE_INTEGER", (double)MAX_SAFE_INTEGER},
                                                {"MIN_SAFE_INTEGER", -(double)MAX_SAFE_INTEGER},
                                                {"MAX_VALUE", DBL_MAX},
                                                {"MIN_VALUE", DBL_TRUE_MIN},
                                                {"NaN", NAN},
                                                {"NEGATIVE_INFINITY", -INFINITY},
                                                {"POSITIVE_INFINITY", INFINITY},
                                                {0}};
    value f = constructor_for(env, small_integer_value(0), "Number", call_number, statics);
    return global_add_constants(env, value_cell(f), constants) ? f : VALUE_EMPTY;
}

static value call_string(napi_env env, const call *c) {
    value v = call_arg(c, 0);
    const string *text = c->argc == 0 ? string_from_c(env, "")
                         : value_is(v, ark_kind_symbol) && c->new_target == VALUE_EMPTY
                             ? value_describe(env, v)
                             : value_to_string(env, v);
    return boxed_if_new(env, c, cell_value(text));
}

static value slice(napi_env env, const call *c) {
    const string *text = value_to_string(env, c->receiver);
    index_range range;
    if (text == NULL || !env_keep(env, cell_value(text)) ||
        !range_arguments(env, c, 0, string_utf16_length(text), &range))
        return VALUE_EMPTY;
    range = range_within(range, SIZE_MAX);
    return cell_value(string_slice(env, text, range.from, range.to));
}

static value build_string(napi_env env, intrinsic *self) {
    (void)self;
    static const builtin_member methods[] = {{.name = "slice", .method = slice}, {0}};
    value sample = key_from_c_string(env, "");
    value f = constructor_for(env, sample, "String", call_string, NULL);
    return f != VALUE_EMPTY && global_add_methods(env, boxed_prototype(env, sample), methods)
               ? f
               : VALUE_EMPTY;
}

static value bigint_from_double(napi_env env, double number) {
    if (!is_integer(number))
        return throw_error(env, ERROR_RANGE, ark_cause_out_of_range,
                           "The number cannot be converted to a BigInt: it is not an integer");
    uint64_t words[DBL_MAX_EXP / 64];
    double rest = fabs(number);
    for (size_t i = 0; i < COUNT_OF(words); i++, rest = trunc(ldexp(rest, -64)))
        words[i] = (uint64_t)fmod(rest, 0x1p64);
    return bigint_new(env, number < 0, COUNT_OF(words), words);
}

static value call_bigint(napi_env env, const call *c) {
    if (c->new_target != VALUE_EMPTY) return refuse_new(env, "BigInt");
    value v = value_to_primitive(env, call_arg(c, 0), false);
    if (v == VALUE_EMPTY) return VALUE_EMPTY;
    return value_is_number(v) ? bigint_from_double(env, value_number(v)) : value_to_bigint(env, v);
}

static value build_bigint(napi_env env, intrinsic *self) {
    (void)self;
    return constructor_for(env, bigint_from_int64(env, 0), "BigInt", call_bigint, NULL);
}

static value call_symbol(napi_env env, const call *c) {
    if (c->new_target != VALUE_EMPTY) return refuse_new(env, "Symbol");
    value description = call_arg(c, 0);
    if (description != VALUE_UNDEFINED) description = cell_value(value_to_string(env, description));
    return description != VALUE_EMPTY ? symbol_new(env, description) : VALUE_EMPTY;
}

static value registered_symbol(napi_env env, const call *c) {
    const string *description = value_to_string(env, call_arg(c, 0));
    return description != NULL ? symbol_for(env, description) : VALUE_EMPTY;
}

static value build_symbol(napi_env env, intrinsic *self) {
    (void)self;
    static const builtin_member statics[] = {{.name = "for", .method = registered_symbol}, {0}};
    /* Classes define members under all of these, though the runtime heeds only the known ones. */
    static const struct {
        const char *name;
        well_known known;
    } symbols[] = {{"iterator", SYMBOL_ITERATOR},
                   {"species", SYMBOL_SPECIES},
                   {"toStringTag", SYMBOL_TO_STRING_TAG},
                   {"asyncIterator", SYMBOL_NONE},
                   {"hasInstance", SYMBOL_HAS_INSTANCE},
                   {"toPrimitive", SYMBOL_TO_PRIMITIVE},
                   {"dispose", SYMBOL_NONE},
                   {"asyncDispose", SYMBOL_NONE}};
    object *f = value_cell(constructor_for(env, symbol_well_known(env, SYMBOL_ITERATOR), "Symbol",
                                           call_symbol, statics));
    for (size_t i = 0; i < COUNT_OF(symbols) && f != NULL; i++) {
        value description = cell_value(string_format(env, "Symbol.%s", symbols[i].name));
        if (description == VALUE_EMPTY ||
            !object_define_named(env, f, symbols[i].name,
                                 symbols[i].known != SYMBOL_NONE
                                     ? symbol_well_known(env, symbols[i].known)
                                     : symbol_new(env, description),
                                 0))
            return VALUE_EMPTY;
    }
    return cell_value(f);
}

AT_LOAD void register_primitive_globals(void) {
    static intrinsic built[] = {{.build = build_boolean},
                                {.build = build_number},
                                {.build = build_string},
                                {.build = build_bigint},
                                {.build = build_symbol}};
    static global_entry entries[] = {{.name = "Boolean", .content = &built[0]},
                                     {.name = "Number", .content = &built[1]},
                                     {.name = "String", .content = &built[2]},
                                     {.name = "BigInt", .content = &built[3]},
                                     {.name = "Symbol", .content = &built[4]}};
    for (size_t i = 0; i < COUNT_OF(entries); i++) global_add(&entries[i]);
}
