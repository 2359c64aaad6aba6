#include "containers/atomics.h"

#include "containers/array/sequence.h"
#include "containers/map/entry.h"

static bool is_numeric(value v) { return value_is_number(v) || value_is(v, ark_kind_bigint); }

static double as_double(value v) {
    return value_is_number(v) ? value_number(v) : bigint_to_double(value_cell(v));
}

/* An integer of any size. One that is not safe is out of every range. */
static bool is_index(value key, int64_t *index) {
    if (!is_numeric(key)) return false;
    double number = as_double(key);
    *index = INT64_MAX;
    return __builtin_fabs(number) > (double)MAX_SAFE_INTEGER || double_as_integer(number, index);
}

bool atomic_place_of(napi_env env, object *holder, value key, atomic_place *place) {
    bool has_elements =
        cell_kind(holder) == ark_kind_array || cell_kind(holder) == ark_kind_typed_array;
    *place = (atomic_place){.holder = holder};
    if (has_elements && is_index(key, &place->index)) return true;
    if (value_is_object(key))
        return throw_type_error(env, ark_cause_bad_argument, "The key must be a name or an index");
    if ((key = key_from_value(env, key)) == VALUE_EMPTY) return false;
    place->property = shape_find(env, object_shape(holder), key);
    if (place->property != NULL && !(place->property->flags & PROPERTY_ACCESSOR)) return true;
    const string *name = value_describe(env, key);
    const char *remedy =
        value_is_map(cell_value(holder)) ? "; ConcurrentMap.compute updates an entry" : "";
    return name != NULL &&
           throw_type_error(env, ark_cause_fixed_layout,
                            "The %s has no field %s to update atomically%s",
                            cell_descriptors[cell_kind(holder)]->name, name->bytes, remedy);
}

static COLD bool throw_not_numbers(napi_env env) {
    return throw_type_error(env, ark_cause_bad_argument,
                            "An atomic addition needs two numbers or two BigInts");
}

/* An integer or a BigInt, as a sign and words. */
typedef struct {
    const uint64_t *words;
    size_t length;
    bool negative;
} magnitude;

static magnitude magnitude_of(value v, uint64_t *room) {
    const bigint *big = value_cell(v);
    if (!value_is_integer(v))
        return (magnitude){big->words, bigint_length(big), cell_has(big, BIGINT_NEGATIVE)};
    *room = (uint64_t)__builtin_llabs(value_integer(v));
    return (magnitude){room, 1, value_integer(v) < 0};
}

static __int128_t signed_word(magnitude m, size_t i) {
    __int128_t word = i < m.length ? m.words[i] : 0;
    return m.negative ? -word : word;
}

static value big_sum(napi_env env, value a, value b, number_rule numbers) {
    uint64_t rooms[2];
    magnitude x = magnitude_of(a, &rooms[0]), y = magnitude_of(b, &rooms[1]);
    size_t length = LARGER(x.length, y.length) + 1;
    uint64_t *words = env_scratch(env, length, sizeof *words);
    if (words == NULL) return VALUE_EMPTY;
    __int128_t carry = 0;
    for (size_t i = 0; i < length; i++, carry >>= 64)
        words[i] = (uint64_t)(carry += signed_word(x, i) + signed_word(y, i));
    bool negative = carry < 0, plus_one = true;
    for (size_t i = 0; negative && i < length; i++)
        plus_one &= (words[i] = ~words[i] + plus_one) == 0;
    while (length > 1 && words[length - 1] == 0) length--;
    if (numbers == NUMBERS_EXACT && length == 1 && words[0] <= MAX_SAFE_INTEGER)
        return integer_value(env, negative ? -(int64_t)words[0] : (int64_t)words[0]);
    return bigint_new(env, negative, length, words);
}

static NOINLINE value any_sum(napi_env env, value a, value b, number_rule numbers) {
    if (!is_numeric(a) || !is_numeric(b) ||
        (numbers == NUMBERS_LOOSE && value_is_number(a) != value_is_number(b)))
        return throw_not_numbers(env);
    if (value_is_double(a) || value_is_double(b)) return double_value(as_double(a) + as_double(b));
    return numbers == NUMBERS_LOOSE && value_is_number(a)
               ? integer_value(env, value_integer(a) + value_integer(b))
               : big_sum(env, a, b, numbers);
}

INLINE value sum_of(napi_env env, value a, value b, number_rule numbers) {
    if (LIKELY(value_is_small_integer(a) && value_is_small_integer(b)))
        return integer_value(env, value_integer(a) + value_integer(b));
    return any_sum(env, a, b, numbers);
}

/* The cell in which open_slot's answer lies. */
INLINE const void *cell_of(const atomic_place *place) {
    return LIKELY(place->property != NULL)
               ? property_holder(place->holder, object_shape(place->holder), place->property)
               : array_vector((const array *)place->holder);
}

/* The slot of a field or of an array's element. NULL is a failure. */
INLINE slot *open_slot(napi_env env, const atomic_place *place, container **held) {
    if (LIKELY(place->property != NULL))
        return property_slot(place->holder, object_shape(place->holder), place->property);
    array *a = (array *)place->holder;
    if (!access_read_briefly(env, &a->base, held) || !array_make_dense(env, a)) return NULL;
    slot *element = array_slot(a, from_either_end(place->index, array_length(a)));
    if (element == NULL) throw_bad_index(env);
    return element;
}

typedef struct {
    void *address;
    element_type type;
} element_place;

static bool open_element(napi_env env, const atomic_place *place, element_place *element) {
    buffer_view *v = (buffer_view *)place->holder;
    span items = view_span(v);
    size_t index = from_either_end(place->index, items.length);
    unsigned shift = element_shift(view_type(v));
    if (!view_admit(env, v)) return false;
    if (index >= items.length) return sequence_prepare(env, v) && throw_bad_index(env);
    *element = (element_place){items.bytes + (index << shift), view_type(v)};
    return (uintptr_t)items.bytes % (1u << shift) == 0 ||
           throw_range(env, "An atomic update needs host memory that is aligned to its elements");
}

static bool check_operand(napi_env env, element_type type, value v, number_rule numbers) {
    bool suits = numbers == NUMBERS_EXACT
                     ? is_numeric(v) && (type_is_float(type) || !value_is_double(v))
                 : type_is_bigint(type) ? value_is(v, ark_kind_bigint)
                                        : value_is_number(v);
    return suits || throw_type_error(env, ark_cause_bad_argument, "The typed array needs %s",
                                     type_is_float(type)        ? "a number"
                                     : numbers == NUMBERS_EXACT ? "an integer"
                                     : type_is_bigint(type)     ? "a BigInt"
                                                                : "a number");
}

#define BY_SIZE(element, operation)                                                                \
    switch (element_shift((element).type)) {                                                       \
    case 0: return operation(uint8_t);                                                             \
    case 1: return operation(uint16_t);                                                            \
    case 2: return operation(uint32_t);                                                            \
    default: return operation(uint64_t);                                                           \
    }

#define FETCH_ADD(type) atomic_fetch_add((_Atomic type *)element.address, (type)delta)

/* Each gives the bits that were there. */
INLINE uint64_t element_fetch_add(element_place element, uint64_t delta) {
    BY_SIZE(element, FETCH_ADD);
}

INLINE uint64_t element_swap(element_place element, uint64_t old, uint64_t fresh) {
    return element_compare_swap(element.address, element_shift(element.type), old, fresh);
}

/* An element's value, made before the update so that nothing can fail after it. */
typedef struct {
    bigint *room;
    element_type type;
} element_result;

static bool result_prepare(napi_env env, element_type type, element_result *result) {
    *result = (element_result){NULL, type};
    return !type_is_bigint(type) ||
           (result->room = env_allocate(env, sizeof(bigint) + sizeof(uint64_t), LEAF)) != NULL;
}

static value result_of(napi_env env, element_result result, uint64_t bits, number_rule numbers) {
    if (result.room == NULL) return element_value(env, result.type, bits);
    bool negative = result.type == napi_bigint64_array && (int64_t)bits < 0;
    if (numbers == NUMBERS_EXACT && negative == ((int64_t)bits < 0) &&
        integer_is_small((int64_t)bits))
        return small_integer_value((int64_t)bits);
    cell_init(result.room, ark_kind_bigint | (negative ? BIGINT_NEGATIVE : 0), bits != 0);
    result.room->words[0] = negative ? -bits : bits;
    return cell_value(result.room);
}

/* Python's addition to an integer, which is refused if the sum does not fit. */
static bool add_without_wrapping(napi_env env, element_place element, value delta, uint64_t *sum) {
    uint64_t room, seen = element_load(element.address, 0, element_shift(element.type)), old;
    magnitude step = magnitude_of(delta, &room);
    bool is_signed = type_is_signed_integer(element.type);
    uint64_t mask = element_mask(element_shift(element.type));
    __int128_t most = mask >> is_signed, least = is_signed ? -most - 1 : 0;
    do {
        old = seen;
        __int128_t exact = signed_word(step, 0) +
                           (is_signed ? (__int128_t)element_integer(element.type, old) : old);
        if (step.length > 1 || exact < least || exact > most)
            return throw_element_overflow(env, element.type);
        *sum = (uint64_t)exact & mask;
    } while ((seen = element_swap(element, old, *sum)) != old);
    return true;
}

static value add_to_element(napi_env env, const atomic_place *place, value delta,
                            number_rule numbers) {
    element_place element = {0};
    element_result result;
    if (!open_element(env, place, &element) || !check_operand(env, element.type, delta, numbers) ||
        !result_prepare(env, element.type, &result))
        return VALUE_EMPTY;
    unsigned shift = element_shift(element.type);
    uint64_t sum = 0;
    if (!type_wraps(element.type)) {
        uint64_t seen = element_load(element.address, 0, shift), old;
        do {
            old = seen;
            sum = element_of_double(element.type,
                                    element_double(element.type, old) + as_double(delta));
        } while ((seen = element_swap(element, old, sum)) != old);
    } else if (numbers == NUMBERS_EXACT) {
        if (!add_without_wrapping(env, element, delta, &sum)) return VALUE_EMPTY;
    } else {
        uint64_t step = element_of_value(element.type, delta);
        sum = (element_fetch_add(element, step) + step) & element_mask(shift);
    }
    return result_of(env, result, sum, numbers);
}

value atomic_add(napi_env env, const atomic_place *place, value delta, number_rule numbers) {
    if (place->property == NULL && !sequence_is_array(place->holder))
        return add_to_element(env, place, delta, numbers);
    BRIEF_READER(held);
    slot *target = open_slot(env, place, &held);
    if (UNLIKELY(target == NULL)) return VALUE_EMPTY;
    for (;;) {
        value old = slot_load(target), sum = sum_of(env, old, delta, numbers);
        if (LIKELY(sum != VALUE_EMPTY))
            sum = store_admit(env, place->holder, place->property, sum, numbers);
        if (UNLIKELY(sum == VALUE_EMPTY) ||
            LIKELY(heap_replace(env_mutator(env), cell_of(place), target, old, sum)))
            return sum;
    }
}

value atomic_add_to_entry(napi_env env, map *m, const table_key *key, value delta) {
    for (;;) {
        value old = map_entry_get(env, m, key);
        if (UNLIKELY(old == VALUE_EMPTY)) return VALUE_EMPTY;
        value sum =
            sum_of(env, old != VALUE_REMOVED ? old : small_integer_value(0), delta, NUMBERS_EXACT);
        if (UNLIKELY(sum == VALUE_EMPTY)) return VALUE_EMPTY;
        if (LIKELY(old != VALUE_REMOVED)) {
            update_outcome outcome = map_entry_update(env, m, key, old, sum);
            if (outcome != UPDATE_STALE) return outcome == UPDATE_DONE ? sum : VALUE_EMPTY;
        } else {
            value found = map_entry_exchange(env, m, key, VALUE_REMOVED, sum);
            if (found == VALUE_EMPTY) return VALUE_EMPTY;
            if (found == VALUE_REMOVED) return sum;
        }
    }
}

static bool holds_exactly(element_type type, value integer) {
    element_pattern pattern;
    return type_is_bigint(type) && value_is_integer(integer)
               ? type == napi_bigint64_array || value_integer(integer) >= 0
               : element_pattern_of(type, integer, &pattern);
}

/* The expected value is converted as a stored one would be, unless that wraps an exact integer. */
static value exchange_element(napi_env env, const atomic_place *place, value expected,
                              value desired, number_rule numbers, bool *exchanged) {
    element_place element = {0};
    element_result result;
    if (!open_element(env, place, &element) ||
        !check_operand(env, element.type, expected, numbers) ||
        !check_operand(env, element.type, desired, numbers) ||
        !result_prepare(env, element.type, &result))
        return VALUE_EMPTY;
    element_type type = element.type;
    uint64_t wanted = element_of_value(type, expected), seen = wanted, old,
             fresh = element_of_value(type, desired);
    if (numbers == NUMBERS_EXACT && !element_of_exact(env, type, desired, &fresh))
        return VALUE_EMPTY;
    *exchanged = false;
    if (numbers == NUMBERS_EXACT && !type_is_float(type) && !holds_exactly(type, expected))
        return result_of(env, result, element_swap(element, 0, 0), numbers);
    do {
        old = seen;
        seen = element_swap(element, old, fresh);
        *exchanged = seen == old;
    } while (!*exchanged && type_is_float(type) &&
             same_value_zero(element_value(env, type, seen), element_value(env, type, wanted)));
    return result_of(env, result, seen, numbers);
}

value atomic_compare_exchange(napi_env env, const atomic_place *place, value expected,
                              value desired, number_rule numbers, bool *exchanged) {
    if (place->property == NULL && !sequence_is_array(place->holder))
        return exchange_element(env, place, expected, desired, numbers, exchanged);
    BRIEF_READER(held);
    slot *target = open_slot(env, place, &held);
    if (target == NULL || (desired = store_admit(env, place->holder, place->property, desired,
                                                 numbers)) == VALUE_EMPTY)
        return VALUE_EMPTY;
    for (;;) {
        value old = atomic_load(&target->word), found = old != VALUE_EMPTY ? old : VALUE_UNDEFINED;
        /* Python reads both null and undefined as None. */
        *exchanged =
            same_value_zero(found, expected) ||
            (numbers == NUMBERS_EXACT && value_is_nullish(found) && value_is_nullish(expected));
        if (!*exchanged || heap_replace(env_mutator(env), cell_of(place), target, old, desired))
            return found;
    }
}
