/* The class BitVector. */
#include "containers/array/sequence.h"
#include "containers/buffer/bit_vector.h"
#include "containers/iterator.h"

static const family bit_vectors = {ark_kind_bit_vector, false};

static bool exact_integer(napi_env env, value v, const char *name, int64_t *result) {
    if (value_is_number(v) && double_as_integer(value_number(v), result)) return true;
    const string *shown = value_describe(env, v);
    return shown != NULL &&
           throw_business_error(env, BUSINESS_BAD_PARAMETER, ark_cause_bad_argument,
                                "The type of \"%s\" must be integer. Received value is: %s", name,
                                shown->bytes);
}

/* ArkTS refuses an empty range, after it has checked the end. */
static bool bit_range_arguments(napi_env env, const call *c, size_t first, bit_range *range) {
    if (!exact_integer(env, call_arg(c, first), "fromIndex", &range->from) ||
        !exact_integer(env, call_arg(c, first + 1), "toIndex", &range->to))
        return false;
    bool end_is_good = (size_t)range->to <= bit_vector_length(value_cell(c->receiver));
    return range->from != range->to || !end_is_good ||
           throw_bit_range(env, "fromIndex", range->to - 1, range->from);
}

static value undefined_if(bool succeeded) { return succeeded ? VALUE_UNDEFINED : VALUE_EMPTY; }

static value construct(napi_env env, const call *c) {
    if (c->new_target == VALUE_EMPTY) return throw_needs_new(env, c, "BitVector");
    RECEIVER(bit_vector);
    int64_t length;
    return exact_integer(env, call_arg(c, 0), "length", &length) &&
                   bit_vector_resize(env, self, LARGER(length, 0))
               ? c->receiver
               : VALUE_EMPTY;
}

static value get_length(napi_env env, const call *c) {
    RECEIVER(bit_vector);
    return small_integer_value((int64_t)bit_vector_length(self));
}

static value push(napi_env env, const call *c) {
    RECEIVER(bit_vector);
    return bit_vector_push(env, self, value_as_bit(call_arg(c, 0))) ? VALUE_TRUE : VALUE_EMPTY;
}

static value pop(napi_env env, const call *c) {
    RECEIVER(bit_vector);
    int bit;
    if (!bit_vector_take(env, self, -1, &bit)) return VALUE_EMPTY;
    return bit >= 0 ? small_integer_value(bit) : VALUE_UNDEFINED;
}

static value resize(napi_env env, const call *c) {
    RECEIVER(bit_vector);
    int64_t length;
    return undefined_if(exact_integer(env, call_arg(c, 0), "size", &length) &&
                        bit_vector_resize(env, self, length));
}

static bit_change change_to(value bit) { return value_as_bit(bit) ? BITS_SET : BITS_CLEAR; }

static value set_all(napi_env env, const call *c) {
    RECEIVER(bit_vector);
    return undefined_if(
        bit_vector_change(env, self, (bit_range){0, BITS_END}, change_to(call_arg(c, 0))));
}

static value change_range(napi_env env, const call *c, size_t first, bit_change change) {
    RECEIVER(bit_vector);
    bit_range range;
    return undefined_if(bit_range_arguments(env, c, first, &range) &&
                        bit_vector_change(env, self, range, change));
}

static value set_range(napi_env env, const call *c) {
    return change_range(env, c, 1, change_to(call_arg(c, 0)));
}
static value flip_range(napi_env env, const call *c) { return change_range(env, c, 0, BITS_FLIP); }

static value flip_one(napi_env env, const call *c) {
    RECEIVER(bit_vector);
    int64_t index, length = (int64_t)bit_vector_length(self);
    if (!exact_integer(env, call_arg(c, 0), "index", &index)) return VALUE_EMPTY;
    if (index < 0 || index >= length) return throw_bit_range(env, "index", length - 1, index);
    return undefined_if(bit_vector_change(env, self, (bit_range){index, index + 1}, BITS_FLIP));
}

static value get_range(napi_env env, const call *c) {
    RECEIVER(bit_vector);
    bit_range range;
    return bit_range_arguments(env, c, 0, &range) ? cell_value(bit_vector_slice(env, self, range))
                                                  : VALUE_EMPTY;
}

static value scan(napi_env env, const call *c, scan_goal goal) {
    RECEIVER(bit_vector);
    bit_range range;
    int64_t result;
    return bit_range_arguments(env, c, 1, &range) &&
                   bit_vector_scan(env, self, range, value_as_bit(call_arg(c, 0)), goal, &result)
               ? small_integer_value(result)
               : VALUE_EMPTY;
}

static value count(napi_env env, const call *c) { return scan(env, c, SCAN_COUNT); }
static value index_of(napi_env env, const call *c) { return scan(env, c, SCAN_FIRST); }
static value last_index_of(napi_env env, const call *c) { return scan(env, c, SCAN_LAST); }

/* Its range alone includes its end, if there is a bit there. */
static value has(napi_env env, const call *c) {
    value found = scan(env, c, SCAN_FIRST);
    if (found == VALUE_EMPTY) return VALUE_EMPTY;
    int last = bit_vector_get(value_cell(c->receiver), (size_t)value_number(call_arg(c, 2)));
    return boolean_value(value_integer(found) >= 0 || last == value_as_bit(call_arg(c, 0)));
}

static value step(napi_env env, iterator *it) {
    bit_vector *v = value_cell(slot_load(&it->source));
    READ_SCOPE(env, v);
    int bit = bit_vector_get(v, it->position++);
    return bit >= 0 ? small_integer_value(bit) : VALUE_REMOVED;
}

static value values(napi_env env, const call *c) {
    static const iterator_driver driver = {"BitVector Iterator", step};
    RECEIVER(bit_vector);
    return cell_value(iterator_new(env, &driver, self, ITERATE_VALUES));
}

builtin_class bit_vector_class = {
    .intrinsic = BUILTIN_SHARED,
    .name = "BitVector",
    .layout = {ark_kind_bit_vector, 0, sizeof(bit_vector), offsetof(bit_vector, words)},
    .construct = construct,
    .data = &bit_vectors,
    .members = (const builtin_member[]){
        GETTER(&bit_vectors, "length", get_length),
        GETTER(&bit_vectors, "size", get_length),
        METHOD(&bit_vectors, "flipBitByIndex", flip_one),
        METHOD(&bit_vectors, "flipBitsByRange", flip_range),
        METHOD(&bit_vectors, "getBitCountByRange", count),
        METHOD(&bit_vectors, "getBitsByRange", get_range),
        METHOD(&bit_vectors, "getIndexOf", index_of),
        METHOD(&bit_vectors, "getLastIndexOf", last_index_of),
        METHOD(&bit_vectors, "has", has),
        METHOD(&bit_vectors, "pop", pop),
        METHOD(&bit_vectors, "push", push),
        METHOD(&bit_vectors, "resize", resize),
        METHOD(&bit_vectors, "setAllBits", set_all),
        METHOD(&bit_vectors, "setBitsByRange", set_range),
        METHOD(&bit_vectors, "values", values),
        ITERATOR_METHOD(&bit_vectors, values),
        {0},
    }};

AT_LOAD void register_bit_vector_class(void) {
    static global_entry entry;
    global_add_class(&entry, &bit_vector_class);
}
