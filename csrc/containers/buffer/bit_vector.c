#include "containers/buffer/bit_vector.h"

#include <inttypes.h>

#include "containers/array/array.h"
#include "containers/buffer/wide.h"

typedef _Atomic uint64_t word;

typedef struct {
    cell cell; /* the payload is the number of words */
    word words[];
} bit_store;

INLINE bit_store *store_of(const bit_vector *v) { return value_cell(slot_load(&v->words)); }
INLINE size_t capacity_of(const bit_store *s) { return s != NULL ? 64 * cell_payload(s) : 0; }
INLINE word *words_of(const bit_vector *v) {
    return store_of(v) != NULL ? store_of(v)->words : NULL;
}
INLINE uint64_t bit_of(size_t index) { return UINT64_C(1) << index % 64; }

/* The words that a range touches, and its bits in the first and the last. It is not empty. */
typedef struct {
    size_t first, last;
    uint64_t first_mask, last_mask;
} word_range;

INLINE word_range words_in(size_t from, size_t to) {
    word_range r = {from / 64, (to - 1) / 64, UINT64_MAX << from % 64, UINT64_MAX >> -to % 64};
    if (r.first == r.last) r.first_mask = r.last_mask = r.first_mask & r.last_mask;
    return r;
}

INLINE uint64_t mask_at(word_range r, size_t i) {
    return i == r.first ? r.first_mask : i == r.last ? r.last_mask : UINT64_MAX;
}

INLINE void put_masked(word *place, uint64_t bits, uint64_t mask) {
    STORE_RELAXED(place, (LOAD_RELAXED(place) & ~mask) | (bits & mask));
}

static void change_bits(word *words, size_t from, size_t to, bit_change change) {
    if (from >= to) return;
    word_range r = words_in(from, to);
    uint64_t kept = change == BITS_FLIP ? UINT64_MAX : 0,
             toggled = change != BITS_CLEAR ? UINT64_MAX : 0;
    put_masked(&words[r.first], (LOAD_RELAXED(&words[r.first]) & kept) ^ toggled, r.first_mask);
    if (r.first == r.last) return;
#pragma GCC unroll 8
    for (size_t i = r.first + 1; i < r.last; i++)
        STORE_RELAXED(&words[i], (LOAD_RELAXED(&words[i]) & kept) ^ toggled);
    put_masked(&words[r.last], (LOAD_RELAXED(&words[r.last]) & kept) ^ toggled, r.last_mask);
}

/* The low `count` bits of the result are those from `from` on. */
INLINE uint64_t read_bits(const word *words, size_t from, size_t count) {
    uint64_t bits = LOAD_RELAXED(&words[from / 64]) >> from % 64;
    if (from % 64 + count > 64) bits |= LOAD_RELAXED(&words[from / 64 + 1]) << (64 - from % 64);
    return bits;
}

/* Forwards, so within one store only to a lower position. */
static void copy_bits(word *target, size_t at, const word *source, size_t from, size_t count) {
    for (size_t step; count > 0; at += step, from += step, count -= step) {
        if (at % 64 == 0 && count >= 64) {
            step = count / 64 * 64;
            for (size_t i = 0; i < count / 64; i++)
                STORE_RELAXED(&target[at / 64 + i],
                              read_bits(source + from / 64 + i, from % 64, 64));
        } else {
            step = SMALLER(count, 64 - at % 64);
            put_masked(&target[at / 64], read_bits(source, from, step) << at % 64,
                       words_in(at, at + step).first_mask);
        }
    }
}

INLINE size_t count_ones(const word *words, word_range r) {
    size_t ones = (size_t)__builtin_popcountll(LOAD_RELAXED(&words[r.first]) & r.first_mask);
    if (r.first == r.last) return ones;
#pragma GCC unroll 8
    for (size_t i = r.first + 1; i < r.last; i++)
        ones += (size_t)__builtin_popcountll(LOAD_RELAXED(&words[i]));
    return ones + (size_t)__builtin_popcountll(LOAD_RELAXED(&words[r.last]) & r.last_mask);
}

WIDE static size_t count_ones_wide(const word *words, word_range r) { return count_ones(words, r); }

INLINE int64_t find_bit(const word *words, word_range r, bool bit, bool backwards) {
    uint64_t other = bit ? 0 : UINT64_MAX;
#pragma GCC unroll 8
    for (size_t n = 0; n <= r.last - r.first; n++) {
        size_t i = backwards ? r.last - n : r.first + n;
        uint64_t found = LOAD_RELAXED(&words[i]) ^ other;
        if (LIKELY(found == 0) || (found &= mask_at(r, i)) == 0) continue;
        return (int64_t)(64 * i) +
               (backwards ? 63 - __builtin_clzll(found) : __builtin_ctzll(found));
    }
    return -1;
}

bool throw_bit_range(napi_env env, const char *name, int64_t most, int64_t received) {
    return throw_business_error(
        env, BUSINESS_OUT_OF_RANGE, ark_cause_out_of_range,
        "The value of \"%s\" is out of range. It must be >= 0 && <= %" PRId64
        ". Received value is: %" PRId64,
        name, most, received);
}

static bool check_range(napi_env env, const bit_vector *v, bit_range *range) {
    int64_t length = (int64_t)bit_vector_length(v);
    if (range->to == BITS_END) range->to = length;
    if (range->from == BITS_END) range->from = length;
    if (range->to < 0 || range->to > length)
        return throw_bit_range(env, "toIndex", length, range->to);
    return (range->from >= 0 && range->from <= range->to) ||
           throw_bit_range(env, "fromIndex", range->to - 1, range->from);
}

static bit_store *store_new(napi_env env, size_t length, size_t slack) {
    if (length > MAX_BIT_VECTOR_LENGTH) {
        throw_bit_range(env, "length", MAX_BIT_VECTOR_LENGTH, (int64_t)SMALLER(length, INT64_MAX));
        return NULL;
    }
    size_t count = SMALLER(length + slack, MAX_BIT_VECTOR_LENGTH) / 64 + 1;
    bit_store *fresh = env_allocate_zeroed(env, sizeof *fresh + count * sizeof(word), LEAF);
    if (fresh != NULL) cell_init(fresh, KIND_BIT_WORDS, count);
    return fresh;
}

/* Takes a new store, unless that is a failure passing through. */
static bool move_to(napi_env env, bit_vector *v, bit_store *fresh) {
    if (fresh == NULL) return false;
    copy_bits(fresh->words, 0, words_of(v), 0, bit_vector_length(v));
    env_store(env, v, &v->words, cell_value(fresh));
    return true;
}

static bool set_length(napi_env env, bit_vector *v, size_t length) {
    enum { SMALLEST_TO_SHRINK = 1 << 12 };
    size_t old_length = bit_vector_length(v), capacity = capacity_of(store_of(v));
    if (length > SMALLER(capacity, MAX_BIT_VECTOR_LENGTH) &&
        !move_to(env, v, store_new(env, length, old_length / 2)))
        return false;
    STORE_RELEASE(&v->length, length);
    if (capacity >= SMALLEST_TO_SHRINK && length < capacity / 4) {
        if (move_to(env, v, store_new(env, length, length / 2))) return true;
        env_forget_refusal(env);
    }
    change_bits(words_of(v), length, old_length, BITS_CLEAR);
    return true;
}

bit_vector *bit_vector_new(napi_env env, size_t length) {
    bit_vector *v = builtin_new(env, &bit_vector_class);
    return v != NULL && set_length(env, v, length) ? v : NULL;
}

static bit_vector *copy_of(napi_env env, const bit_vector *v, size_t from, size_t count) {
    bit_vector *fresh = bit_vector_new(env, count);
    if (fresh != NULL) copy_bits(words_of(fresh), 0, words_of(v), from, count);
    return fresh;
}

bit_vector *bit_vector_slice(napi_env env, bit_vector *v, bit_range range) {
    READ_SCOPE(env, v);
    if (!check_range(env, v, &range)) return NULL;
    return copy_of(env, v, (size_t)range.from, (size_t)(range.to - range.from));
}

bit_vector *bit_vector_from_bytes(napi_env env, const uint8_t *bytes, size_t length) {
    bit_vector *fresh = bit_vector_new(env, length);
    if (fresh == NULL || length == 0) return fresh;
    memcpy((void *)words_of(fresh), bytes, (length + 7) / 8);
    change_bits(words_of(fresh), length, (length + 7) / 8 * 8, BITS_CLEAR);
    return fresh;
}

bool bit_vector_to_bytes(napi_env env, bit_vector *v, bit_range range, uint8_t *bytes) {
    const bit_vector *copy = bit_vector_slice(env, v, range);
    if (copy != NULL && bit_vector_length(copy) != 0)
        memcpy(bytes, (const void *)words_of(copy), (bit_vector_length(copy) + 7) / 8);
    return copy != NULL;
}

int bit_vector_get(const bit_vector *v, size_t index) {
    if (index >= bit_vector_length(v)) return -1;
    const bit_store *s = store_of(v);
    return index < capacity_of(s) ? (LOAD_RELAXED(&s->words[index / 64]) & bit_of(index)) != 0 : -1;
}

static bool check_index(napi_env env, const bit_vector *v, int64_t index) {
    return (size_t)index < bit_vector_length(v) ||
           throw_bit_range(env, "index", (int64_t)bit_vector_length(v) - 1, index);
}

bool bit_vector_set(napi_env env, bit_vector *v, int64_t index, bool bit) {
    BRIEF_READER(held);
    if (!contents_admit(env, v) || !access_read_briefly(env, &v->base, &held) ||
        !check_index(env, v, index))
        return false;
    if (bit) {
        atomic_fetch_or(&words_of(v)[index / 64], bit_of((size_t)index));
    } else {
        atomic_fetch_and(&words_of(v)[index / 64], ~bit_of((size_t)index));
    }
    return true;
}

update_outcome bit_vector_update(napi_env env, bit_vector *v, int64_t index, bool expected,
                                 bool bit) {
    BRIEF_READER(held);
    if (!contents_admit(env, v) || !access_read_briefly(env, &v->base, &held) ||
        !check_index(env, v, index))
        return UPDATE_FAILED;
    word *place = &words_of(v)[index / 64];
    uint64_t mask = bit_of((size_t)index), seen = LOAD_RELAXED(place);
    do {
        if (((seen & mask) != 0) != expected) return UPDATE_STALE;
    } while (!atomic_compare_exchange_weak(place, &seen, bit ? seen | mask : seen & ~mask));
    return UPDATE_DONE;
}

bool bit_vector_push(napi_env env, bit_vector *v, bool bit) {
    QUICK_WRITE_SCOPE(env, v, ACCESS_BRIEF);
    size_t index = bit_vector_length(v);
    if (!set_length(env, v, index + 1)) return false;
    put_masked(&words_of(v)[index / 64], -(uint64_t)bit, bit_of(index));
    return true;
}

static bool remove_bits(napi_env env, bit_vector *v, size_t from, size_t to) {
    size_t length = bit_vector_length(v);
    if (from != to) copy_bits(words_of(v), from, words_of(v), to, length - to);
    return set_length(env, v, length - (to - from));
}

bool bit_vector_take(napi_env env, bit_vector *v, int64_t index, int *bit) {
    QUICK_WRITE_SCOPE(env, v, ACCESS_BRIEF);
    size_t at = from_either_end(index, bit_vector_length(v));
    *bit = bit_vector_get(v, at);
    return *bit < 0 || remove_bits(env, v, at, at + 1);
}

bool bit_vector_resize(napi_env env, bit_vector *v, int64_t length) {
    WRITE_SCOPE(env, v);
    if (length >= 0) return set_length(env, v, (size_t)length);
    return throw_business_error(
        env, BUSINESS_OUT_OF_RANGE, ark_cause_out_of_range,
        "The value of \"length\" is out of range. It must be >= 0. Received value is: %" PRId64,
        length);
}

bool bit_vector_change(napi_env env, bit_vector *v, bit_range range, bit_change change) {
    WRITE_SCOPE(env, v);
    if (!check_range(env, v, &range)) return false;
    change_bits(words_of(v), (size_t)range.from, (size_t)range.to, change);
    return true;
}

bool bit_vector_scan(napi_env env, bit_vector *v, bit_range range, bool bit, scan_goal goal,
                     int64_t *result) {
    READ_SCOPE(env, v);
    if (!check_range(env, v, &range)) return false;
    *result = goal == SCAN_COUNT ? 0 : -1;
    if (range.from == range.to) return true;
    const word *words = words_of(v);
    word_range r = words_in((size_t)range.from, (size_t)range.to);
    if (goal == SCAN_COUNT) {
        int64_t ones =
            (int64_t)(processor_is_wide() ? count_ones_wide(words, r) : count_ones(words, r));
        *result = bit ? ones : range.to - range.from - ones;
    } else {
        *result =
            goal == SCAN_LAST ? find_bit(words, r, bit, true) : find_bit(words, r, bit, false);
    }
    return true;
}

bool bit_vector_replace(napi_env env, bit_vector *v, bit_range range, bit_vector *bits) {
    WRITE_SCOPE(env, v);
    if (!check_range(env, v, &range)) return false;
    size_t from = (size_t)range.from, to = (size_t)range.to, length = bit_vector_length(v);
    if (bits == NULL) return remove_bits(env, v, from, to);
    if (bits == v && (bits = copy_of(env, v, 0, length)) == NULL) return false;
    READ_SCOPE(env, bits);
    size_t count = bit_vector_length(bits);
    if (count != to - from) {
        const bit_vector *tail = copy_of(env, v, to, length - to);
        if (tail == NULL || !set_length(env, v, from + count + length - to)) return false;
        copy_bits(words_of(v), from + count, words_of(tail), 0, length - to);
    }
    copy_bits(words_of(v), from, words_of(bits), 0, count);
    return true;
}

static size_t count_elements(const object *o) { return bit_vector_length((const bit_vector *)o); }

static value get_element(napi_env env, object *o, uint32_t index) {
    int bit = bit_vector_get((bit_vector *)o, index);
    return bit >= 0 ? small_integer_value(bit)
                    : throw_bit_range(env, "index", (int64_t)count_elements(o) - 1, index);
}

static bool set_element(napi_env env, object *o, uint32_t index, value v, element_write how) {
    (void)how;
    return bit_vector_set(env, (bit_vector *)o, index, value_as_bit(v));
}

static bool delete_element(napi_env env, object *o, uint32_t index) {
    (void)o, (void)index;
    return throw_type_error(env, ark_cause_fixed_layout,
                            "Can not delete property in Container Object");
}

AT_LOAD void register_bit_vectors(void) {
    static const cell_descriptor words = {.name = "bit words"};
    static object_descriptor descriptor = {.cell.name = "bit vector",
                                           .element_count = count_elements,
                                           .get_element = get_element,
                                           .set_element = set_element,
                                           .delete_element = delete_element};
    cell_descriptors[KIND_BIT_WORDS] = &words;
    object_register_kind(ark_kind_bit_vector, &descriptor);
}
