#include "object/boxed.h"

#include <math.h>

#include "object/builtin.h"
#include "object/convert.h"
#include "object/error.h"
#include "object/number.h"
#include "object/property.h"
#include "object/unicode.h"

typedef struct {
    object base;
    slot primitive;
} boxed;

value boxed_content(const void *box) { return slot_load(&((const boxed *)box)->primitive); }

static value value_of(napi_env env, const call *c) {
    if (value_is(c->receiver, ark_kind_boxed)) return boxed_content(value_cell(c->receiver));
    return !value_is_object(c->receiver) && !value_is_nullish(c->receiver)
               ? c->receiver
               : throw_type_error(env, ark_cause_bad_argument,
                                  "The receiver is not a boxed primitive");
}

static value to_string(napi_env env, const call *c) {
    value primitive = value_of(env, c);
    return primitive != VALUE_EMPTY ? cell_value(value_describe(env, primitive)) : VALUE_EMPTY;
}

/* Divides in place, and gives the remainder. */
static unsigned divide(uint64_t *words, size_t count, unsigned divisor) {
    __extension__ unsigned __int128 rest = 0;
    while (count-- > 0) {
        rest = rest << 64 | words[count];
        words[count] = (uint64_t)(rest / divisor);
        rest %= divisor;
    }
    return (unsigned)rest;
}

static value in_radix(napi_env env, const bigint *big, unsigned radix) {
    enum { MOST_WORDS = 1024 }; /* the time is quadratic */
    size_t count = bigint_length(big), room = 64 * count + 2;
    if (count > MOST_WORDS)
        return throw_error(env, ERROR_RANGE, ark_cause_out_of_range,
                           "A BigInt of over 65,536 bits converts only to decimal");
    uint64_t *words = env_scratch(env, count, sizeof *words);
    char *text = words != NULL ? env_scratch(env, room, 1) : NULL;
    if (text == NULL) return VALUE_EMPTY;
    memcpy(words, big->words, count * sizeof *words);
    size_t start = room;
    do {
        text[--start] = "0123456789abcdefghijklmnopqrstuvwxyz"[divide(words, count, radix)];
        if (count > 0 && words[count - 1] == 0) count--;
    } while (count > 0);
    if (cell_has(big, BIGINT_NEGATIVE)) text[--start] = '-';
    return cell_value(string_new(env, text + start, room - start, STRING_ASCII));
}

static value numeric_to_string(napi_env env, const call *c) {
    if (call_arg(c, 0) == VALUE_UNDEFINED) return to_string(env, c);
    value given = value_to_number(env, call_arg(c, 0));
    value v = given != VALUE_EMPTY ? value_of(env, c) : VALUE_EMPTY;
    if (v == VALUE_EMPTY) return VALUE_EMPTY;
    double radix = trunc(value_number(given));
    if (!(radix >= 2 && radix <= 36))
        return throw_error(env, ERROR_RANGE, ark_cause_out_of_range,
                           "toString() radix must be between 2 and 36");
    if (radix == 10) return to_string(env, c);
    int64_t integer;
    if (value_is_number(v) && double_as_integer(value_number(v), &integer) &&
        (v = bigint_from_int64(env, integer)) == VALUE_EMPTY)
        return VALUE_EMPTY;
    return value_is(v, ark_kind_bigint)
               ? in_radix(env, value_cell(v), (unsigned)radix)
               : throw_error(env, ERROR_RANGE, ark_cause_unsupported,
                             "A number that is no safe integer converts only to decimal");
}

static size_t length_of(value primitive) {
    return value_is(primitive, ark_kind_string) ? string_utf16_length(value_cell(primitive)) : 0;
}

static value get_length(napi_env env, const call *c) {
    (void)env;
    bool is_boxed = value_is(c->receiver, ark_kind_boxed);
    return small_integer_value(
        (int64_t)length_of(is_boxed ? boxed_content(value_cell(c->receiver)) : c->receiver));
}

static value get_description(napi_env env, const call *c) {
    value v = value_of(env, c);
    if (!value_is(v, ark_kind_symbol)) return v != VALUE_EMPTY ? VALUE_UNDEFINED : VALUE_EMPTY;
    return ((const symbol *)value_cell(v))->description;
}

typedef struct {
    intrinsic root;
    builtin_member members[4];
} boxed_type;

static value build_root(napi_env env, intrinsic *self) {
    const shape *plain = plain_shape(env, true);
    member_list members;
    if (plain == NULL || !members_start(env, &members, 3) ||
        !builtin_add_members(env, ((boxed_type *)self)->members, true, &members, NULL))
        return VALUE_EMPTY;
    const object *prototype = members_object(env, (shape *)plain, &members);
    object_layout layout = {ark_kind_boxed, 0, sizeof(boxed), offsetof(boxed, primitive)};
    return prototype != NULL ? cell_value(shape_new_root(env, layout, cell_value(prototype), true))
                             : VALUE_EMPTY;
}

#define BOXED_TYPE(as_text, ...)                                                                   \
    {                                                                                              \
        {.build = build_root}, {                                                                   \
            {.name = "toString", .method = as_text}, {.name = "valueOf", .method = value_of},      \
                __VA_ARGS__                                                                        \
        }                                                                                          \
    }

static const shape *root_for(napi_env env, value primitive) {
    static boxed_type types[] = {
        [napi_boolean] = BOXED_TYPE(to_string, {0}),
        [napi_number] = BOXED_TYPE(numeric_to_string, {0}),
        [napi_string] = BOXED_TYPE(to_string, {.name = "length", .getter = get_length}),
        [napi_symbol] = BOXED_TYPE(to_string, {.name = "description", .getter = get_description}),
        [napi_bigint] = BOXED_TYPE(numeric_to_string, {0}),
    };
    /* What is no value of ECMAScript's, such as an accessor, has no better place. */
    napi_valuetype type = value_type(primitive);
    return value_cell(intrinsic_get(env, &types[type != napi_object ? type : napi_boolean].root));
}

object *boxed_prototype(napi_env env, value sample) {
    const shape *root = root_for(env, sample);
    return root != NULL ? value_cell(root->prototype) : NULL;
}

object *value_to_object(napi_env env, value v) {
    if (value_is_object(v)) return value_cell(v);
    if (value_is_nullish(v)) {
        throw_type_error(env, ark_cause_bad_argument, "Cannot convert undefined or null to object");
        return NULL;
    }
    const shape *root = root_for(env, v);
    boxed *fresh = root != NULL ? object_new(env, root) : NULL;
    if (fresh != NULL) slot_init(&fresh->primitive, v);
    return (object *)fresh;
}

/* A string's elements are its UTF-16 units. */

static size_t count_units(const object *o) { return length_of(boxed_content(o)); }

static value get_unit(napi_env env, object *o, uint32_t index) {
    if (index >= count_units(o)) return VALUE_UNDEFINED;
    return cell_value(string_slice(env, value_cell(boxed_content(o)), index, (size_t)index + 1));
}

static bool refuse_unit(napi_env env, object *o, uint32_t index, value v, element_write how) {
    (void)o, (void)v, (void)how;
    return throw_read_only(env, ark_cause_read_only, small_integer_value(index));
}

AT_LOAD void register_boxed_primitives(void) {
    static object_descriptor descriptor = {.cell.name = "boxed primitive",
                                           .element_count = count_units,
                                           .get_element = get_unit,
                                           .set_element = refuse_unit};
    object_register_kind(ark_kind_boxed, &descriptor);
}
