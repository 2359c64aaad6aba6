/*
 * Sorting typed arrays: elements become unsigned keys in private memory, which
 * are counted if they have at most 16 bits. Otherwise they are dealt into buckets by their leading
 * bits, unless the processor suits keys_quicksort.
 */
#include "containers/buffer/elements.h"
#include "containers/buffer/keys_quicksort.h"

enum {
    FEW = 24,             /* up to so many, insertion is faster */
    FEWEST_TO_COUNT = 64, /* 16-bit keys are counted from 256 times as many */
    WIDEST_DIGIT = 14,    /* for a bucket that fits the cache */
    COLD_DIGIT = 10,      /* for more keys than that */
    /* A level uses up at least as many bits of the key as its table's size has. */
    COUNTS_ROOM = (64 / WIDEST_DIGIT + 1) << WIDEST_DIGIT,
};

typedef uint32_t tally;

/* How the bits of an element map to a key that is ordered as unsigned. */
typedef struct {
    uint64_t sign, infinity; /* `infinity` is 0 unless it is a float */
} key_rule;

INLINE key_rule rule_of(element_type type) {
    uint64_t sign = UINT64_C(1) << ((8u << element_shift(type)) - 1);
    if (type_is_float(type)) return (key_rule){sign, element_of_double(type, __builtin_inf())};
    return (key_rule){type_is_signed_integer(type) ? sign : 0, 0};
}

INLINE uint64_t key_of(key_rule rule, uint64_t bits) {
    if (rule.infinity == 0) return bits ^ rule.sign;
    bool below_zero = bits - rule.sign <= rule.infinity;
    return (bits ^ (-(uint64_t)below_zero & (2 * rule.sign - 1))) | (below_zero ? 0 : rule.sign);
}

INLINE uint64_t bits_of(key_rule rule, uint64_t key) {
    if (rule.infinity == 0) return key ^ rule.sign;
    return key ^ (rule.sign | (-(uint64_t)(key < rule.sign) & (rule.sign - 1)));
}

static bool is_counted(unsigned shift, size_t count) {
    return shift < 2 && count >= (size_t)FEWEST_TO_COUNT << 7 * shift;
}

static void count_and_fill(element_type type, span items, tally *counts) {
    unsigned shift = element_shift(type);
    size_t keys = element_mask(shift) + 1;
    memset(counts, 0, keys * sizeof *counts);
    if (shift == 0) {
        for (size_t i = 0; i < items.length; i++) counts[element_load(items.bytes, i, 0)]++;
    } else {
        for (size_t i = 0; i < items.length; i++) counts[element_load(items.bytes, i, 1)]++;
    }
    for (size_t key = 0; key < keys; key++) {
        uint64_t bits = bits_of(rule_of(type), key);
        if (counts[bits] != 0) elements_fill(type, (span){items.bytes, counts[bits]}, bits);
        items.bytes += (size_t)counts[bits] << shift;
    }
}

/* Keys are words if `wide`, otherwise half words. */
INLINE uint64_t key_at(const void *keys, size_t i, bool wide) {
    return wide ? ((const uint64_t *)keys)[i] : ((const uint32_t *)keys)[i];
}

INLINE void set_key(void *keys, size_t i, bool wide, uint64_t key) {
    if (wide) {
        ((uint64_t *)keys)[i] = key;
    } else {
        ((uint32_t *)keys)[i] = (uint32_t)key;
    }
}

INLINE void *keys_from(void *keys, size_t i, bool wide) { return (char *)keys + (i << (2 + wide)); }

/* The last three keys stay in registers, since most keys move no further than that. */
INLINE void insert_each(void *to, const void *from, size_t count, bool wide) {
    uint64_t third = 0, second = 0, last = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t key = key_at(from, i, wide), lowest = SMALLER(key, third);
        third = LARGER(third, SMALLER(key, second));
        second = LARGER(second, SMALLER(key, last));
        last = LARGER(last, key);
        if (UNLIKELY(i < 3)) continue;
        size_t at = i - 3;
        for (; at > 0 && UNLIKELY(key_at(to, at - 1, wide) > lowest); at--)
            set_key(to, at, wide, key_at(to, at - 1, wide));
        set_key(to, at, wide, lowest);
    }
    if (count > 2) set_key(to, count - 3, wide, third);
    if (count > 1) set_key(to, count - 2, wide, second);
    if (count > 0) set_key(to, count - 1, wide, last);
}

INLINE unsigned bit_width(uint64_t x) { return x == 0 ? 0 : 64 - (unsigned)__builtin_clzll(x); }

static void deal_wide(void *keys, void *scratch, size_t count, tally *counts);
static void deal_narrow(void *keys, void *scratch, size_t count, tally *counts);

/* Sorts `keys`: deals them into `scratch`, sorts the large buckets there, and inserts all back. */
INLINE void deal(void *keys, void *scratch, size_t count, tally *counts, bool wide) {
    uint64_t least = UINT64_MAX, most = 0;
    for (size_t i = 0; i < count; i++) {
        least = SMALLER(least, key_at(keys, i, wide));
        most = LARGER(most, key_at(keys, i, wide));
    }
    if (least == most) return;
    unsigned width = bit_width(most - least), digit = bit_width(count);
    if (digit > WIDEST_DIGIT + 1 && width > WIDEST_DIGIT) digit = COLD_DIGIT;
    unsigned ignored = width - SMALLER(width, SMALLER(digit, WIDEST_DIGIT));
    size_t buckets = ((most - least) >> ignored) + 1;
    memset(counts, 0, buckets * sizeof *counts);
    for (size_t i = 0; i < count; i++) counts[(key_at(keys, i, wide) - least) >> ignored]++;
    tally largest = 0;
    for (tally bucket = 0, start = 0; bucket < buckets; bucket++) {
        tally size = counts[bucket];
        largest = LARGER(largest, size);
        counts[bucket] = start;
        start += size;
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t key = key_at(keys, i, wide);
        set_key(scratch, counts[(key - least) >> ignored]++, wide, key);
    }
    size_t done = 0;
    for (size_t bucket = 0, start = 0; largest > FEW && bucket < buckets;
         start = counts[bucket++]) {
        size_t size = counts[bucket] - start;
        if (size <= FEW) continue;
        void *to = keys_from(keys, start, wide), *from = keys_from(scratch, start, wide);
        insert_each(keys_from(keys, done, wide), keys_from(scratch, done, wide), start - done,
                    wide);
        if (ignored != 0) (wide ? deal_wide : deal_narrow)(from, to, size, counts + buckets);
        memcpy(to, from, size << (2 + wide));
        done = start + size;
    }
    insert_each(keys_from(keys, done, wide), keys_from(scratch, done, wide), count - done, wide);
}

static void deal_wide(void *keys, void *scratch, size_t count, tally *counts) {
    deal(keys, scratch, count, counts, true);
}

static void deal_narrow(void *keys, void *scratch, size_t count, tally *counts) {
    deal(keys, scratch, count, counts, false);
}

/* Room for as many keys again follows them, and then for the counts. */
static void deal_keys(void *keys, size_t count, bool wide) {
    void *scratch = keys_from(keys, count, wide);
    if (count <= FEW) {
        wide ? insert_each(keys, keys, count, true) : insert_each(keys, keys, count, false);
    } else {
        (wide ? deal_wide : deal_narrow)(keys, scratch, count, keys_from(scratch, count, wide));
    }
}

typedef void (*key_sorter)(void *keys, size_t count, bool wide);

/* The elements are copied as plain memory, so that the compiler may use vectors. */
INLINE void sort_by_keys(key_rule rule, span items, unsigned shift, void *keys, key_sorter sort) {
    bool wide = shift == 3;
    for (size_t i = 0; i < items.length; i++)
        set_key(keys, i, wide, key_of(rule, element_load_plain(items.bytes, i, shift)));
    size_t ordered = 1;
    while (ordered < items.length && key_at(keys, ordered - 1, wide) <= key_at(keys, ordered, wide))
        ordered++;
    if (ordered >= items.length) return;
    sort(keys, items.length, wide);
    for (size_t i = 0; i < items.length; i++)
        element_store_plain(items.bytes, i, shift, bits_of(rule, key_at(keys, i, wide)));
}

INLINE void sort_any(element_type type, span items, void *room, key_sorter sort) {
    unsigned shift = element_shift(type);
    key_rule integers = {rule_of(type).sign, 0};
    if (type == napi_float64_array) {
        sort_by_keys(rule_of(napi_float64_array), items, 3, room, sort);
    } else if (type == napi_float32_array) {
        sort_by_keys(rule_of(napi_float32_array), items, 2, room, sort);
    } else if (shift == 3) {
        sort_by_keys(integers, items, 3, room, sort);
    } else if (shift == 2) {
        sort_by_keys(integers, items, 2, room, sort);
    } else {
        sort_by_keys(integers, items, shift & 1, room, sort);
    }
}

#ifdef WIDEST
WIDEST static void sort_widest(element_type type, span items, void *room) {
    sort_any(type, items, room, keys_quicksort);
}
#endif

size_t elements_sort_room(element_type type, size_t count) {
    unsigned shift = element_shift(type);
    if (is_counted(shift, count)) return (element_mask(shift) + 1) * sizeof(tally);
    if (processor_is_widest()) return count << LARGER(shift, 2);
    return (2 * count << LARGER(shift, 2)) + (count > FEW ? COUNTS_ROOM * sizeof(tally) : 0);
}

void elements_sort(element_type type, span items, void *room) {
    if (is_counted(element_shift(type), items.length)) {
        count_and_fill(type, items, room);
#ifdef WIDEST
    } else if (processor_is_widest()) {
        sort_widest(type, items, room);
#endif
    } else {
        sort_any(type, items, room, deal_keys);
    }
}
