#include "binding/compiled/words.h"

#include "ason/workspace.h"
#include "containers/array/array.h"
#include "containers/buffer/bit_vector.h"
#include "containers/immutable.h"
#include "containers/map/map.h"

jit_shape_table jit_shapes;

static bool find_shape(const function *built_in, const shape **result) {
    if (built_in != NULL) *result = class_instance_shape(built_in);
    return built_in != NULL;
}

static bool find_map_shape(napi_env env, ark_kind kind, const shape **result) {
    return find_shape(builtin_constructor(env, map_class(kind, false)), result);
}

bool jit_find_shapes(napi_env env) {
    jit_shape_table *s = &jit_shapes;
    number_tables_prepare();
    for (size_t type = 0; type < TYPED_ARRAY_TYPES; type++)
        if (!find_shape(builtin_constructor(env, &typed_array_classes[0][type]), &s->typed[type]))
            return false;
    return find_shape(builtin_constructor(env, &sendable_array_class), &s->array) &&
           find_map_shape(env, ark_kind_map, &s->map) &&
           find_map_shape(env, ark_kind_concurrent_map, &s->concurrent_map) &&
           find_map_shape(env, ark_kind_set, &s->set) &&
           find_shape(builtin_constructor(env, &bit_vector_class), &s->bits) &&
           find_shape(immutable_tag(env, ark_kind_tuple, NULL), &s->tuple);
}

static jit_sort sort_of_int_cell(value v) {
    jit_long integer;
    if (!jit_cell_as_long(v, &integer)) return JIT_OTHER;
    return integer == (int64_t)integer ? JIT_INT : JIT_LONG;
}

static jit_sort sort_of_cell(value v) {
    unsigned kind = cell_kind(value_cell(v));
    const shape *s = object_shape(value_cell(v));
    switch (kind) {
    case ark_kind_string: return JIT_STR;
    case ark_kind_integer:
    case ark_kind_bigint: return sort_of_int_cell(v);
    case ark_kind_object: return JIT_RECORD;
    case ark_kind_coded: return JIT_CODED;
    case ark_kind_array: return s == jit_shapes.array ? JIT_ARRAY : JIT_OTHER;
    case ark_kind_map: return s == jit_shapes.map ? JIT_MAP : JIT_OTHER;
    case ark_kind_concurrent_map: return s == jit_shapes.concurrent_map ? JIT_MAP : JIT_OTHER;
    case ark_kind_set: return s == jit_shapes.set ? JIT_SHARED_SET : JIT_OTHER;
    case ark_kind_tuple: return s == jit_shapes.tuple ? JIT_SHARED_TUPLE : JIT_OTHER;
    case ark_kind_typed_array:
        return s == jit_shapes.typed[s->variant] ? JIT_TYPED + s->variant : JIT_OTHER;
    default:
        return kind >= KIND_JIT_TUPLE && kind < KIND_JIT_FIRST_OTHER
                   ? JIT_TUPLE + (kind - KIND_JIT_TUPLE)
                   : JIT_OTHER;
    }
}

jit_sort jit_sort_of(value v) {
    if (v >= FIRST_INTEGER_WORD) return value_is_double(v) ? JIT_FLOAT : JIT_INT;
    if (value_is_cell(v)) return sort_of_cell(v);
    if (v > VALUE_TRUE) return jit_is_foreign(v) ? JIT_FOREIGN : JIT_TARGET;
    if (v >= VALUE_NULL) return v == VALUE_NULL ? JIT_NONE : JIT_BOOL;
    return v == JIT_END ? JIT_ENDED : JIT_UNBOUND;
}

bool jit_cell_as_long(value v, jit_long *result) {
    if (value_is(v, ark_kind_integer)) return *result = value_integer(v), true;
    const bigint *big = value_cell(v);
    if (!value_is(v, ark_kind_bigint) || bigint_length(big) > 2) return false;
    unsigned __int128 magnitude = 0;
    for (size_t i = bigint_length(big); i-- > 0;) magnitude = magnitude << 64 | big->words[i];
    if (magnitude >> 127 != 0) return false;
    *result = cell_has(big, BIGINT_NEGATIVE) ? -(jit_long)magnitude : (jit_long)magnitude;
    return true;
}

value jit_long_cell(napi_env env, jit_long integer) {
    if (integer == (int64_t)integer && integer_is_safe((int64_t)integer))
        return wide_integer_new(env, (int64_t)integer);
    unsigned __int128 magnitude =
        integer < 0 ? -(unsigned __int128)integer : (unsigned __int128)integer;
    uint64_t words[] = {(uint64_t)magnitude, (uint64_t)(magnitude >> 64)};
    return bigint_new(env, integer < 0, COUNT_OF(words), words);
}
