/*
 * A quicksort that splits a vector of keys at a time, in place, and sorts each short part in
 * registers.
 *
 * - A part knows bounds of its keys, and every split narrows them. So equal keys end the recursion.
 * - Once sampling has failed too often, the pivot halves the bounds. So no input is quadratic.
 */
#include "containers/buffer/keys_quicksort.h"

#ifdef WIDEST
#include <immintrin.h>
#include <string.h>

#define LANEWISE WIDEST INLINE
#define UNROLLED _Pragma("GCC unroll 16")
/* A loop from 7 to 0. GCC would not unroll a real one around others, and rows would be memory. */
#define EACH_BIT_DOWN(name, statement)                                                             \
    WITH(name, 7, statement);                                                                      \
    WITH(name, 6, statement);                                                                      \
    WITH(name, 5, statement);                                                                      \
    WITH(name, 4, statement);                                                                      \
    WITH(name, 3, statement);                                                                      \
    WITH(name, 2, statement);                                                                      \
    WITH(name, 1, statement);                                                                      \
    WITH(name, 0, statement)
#define WITH(name, number, statement)                                                              \
    do {                                                                                           \
        const unsigned name = number;                                                              \
        statement;                                                                                 \
    } while (0)
/* An intrinsic for the width of the keys. */
#define SIZED(wide, name, ...) ((wide) ? name##64(__VA_ARGS__) : name##32(__VA_ARGS__))

typedef __m512i lanes;
typedef __mmask16 lane_set;

enum { MOST_ROWS = 16, BLOCK_ROWS = MOST_ROWS / 2 };

INLINE unsigned lane_bits(bool wide) { return wide ? 3 : 4; }
INLINE size_t lane_count(bool wide) { return (size_t)1 << lane_bits(wide); }
INLINE size_t bytes_of(size_t count, bool wide) { return count << (2 + wide); }

/* `count` is less than 256, and may exceed the lanes. */
LANEWISE lane_set first_lanes(size_t count) { return (lane_set)_bzhi_u32(0xFFFF, (unsigned)count); }

LANEWISE lanes all_lanes(uint64_t key, bool wide) {
    return wide ? _mm512_set1_epi64((int64_t)key) : _mm512_set1_epi32((int32_t)key);
}

LANEWISE lanes lane_numbers(bool wide) {
    return wide ? _mm512_setr_epi64(0, 1, 2, 3, 4, 5, 6, 7)
                : _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
}

/*
 * One step of a bitonic network: it orders each key with the one whose rank differs by `flipped`.
 * The low bits of a rank are the row, so most steps move nothing between lanes.
 */
LANEWISE void order_pairs(lanes *rows, unsigned row_bits, unsigned flipped, bool wide) {
    static const lane_set with_bit[] = {0xAAAA, 0xCCCC, 0xF0F0, 0xFF00};
    unsigned row_flip = flipped & ((1u << row_bits) - 1), lane_flip = flipped >> row_bits;
    lanes partners = lane_numbers(wide) ^ all_lanes(lane_flip, wide);
    UNROLLED for (unsigned row = 0; row < 1u << row_bits; row++) {
        unsigned other = row ^ row_flip;
        if (other < row) continue;
        lanes a = rows[row], b = rows[other];
        if (lane_flip == 0) {
            rows[row] = SIZED(wide, _mm512_min_epu, a, b);
            rows[other] = SIZED(wide, _mm512_max_epu, a, b);
            continue;
        }
        lane_set later = with_bit[31 - __builtin_clz(lane_flip)];
        lanes for_a = SIZED(wide, _mm512_permutexvar_epi, partners, b),
              for_b = SIZED(wide, _mm512_permutexvar_epi, partners, a),
              least_a = SIZED(wide, _mm512_min_epu, a, for_a),
              least_b = SIZED(wide, _mm512_min_epu, b, for_b);
        rows[row] = SIZED(wide, _mm512_mask_max_epu, least_a, later, a, for_a);
        rows[other] = SIZED(wide, _mm512_mask_max_epu, least_b, later, b, for_b);
    }
}

/* Merges sorted runs into runs of 2^bits keys. */
LANEWISE void merge(lanes *rows, unsigned row_bits, unsigned bits, bool wide) {
    order_pairs(rows, row_bits, (1u << bits) - 1, wide);
    EACH_BIT_DOWN(bit, if (bit + 1 < bits) order_pairs(rows, row_bits, 1u << bit, wide));
}

/* Interleaves the two halves, which rotates the bits of each key's place to the left. */
LANEWISE void interleave(lanes *rows, unsigned row_bits, bool wide) {
    lanes numbers = lane_numbers(wide), one = all_lanes(1, wide), mixed[MOST_ROWS];
    lanes low = SIZED(wide, _mm512_srli_epi, numbers, 1) | (numbers & one) << lane_bits(wide),
          high = low | all_lanes(lane_count(wide) / 2, wide);
    unsigned half = 1u << row_bits >> 1;
    UNROLLED for (unsigned row = 0; row < 2 * half; row++) {
        mixed[row] = SIZED(wide, _mm512_permutex2var_epi, rows[row / 2], row % 2 ? high : low,
                           rows[half + row / 2]);
    }
    UNROLLED for (unsigned row = 0; row < 2 * half; row++) rows[row] = mixed[row];
}

LANEWISE void sort_rows(char *keys, size_t count, unsigned row_bits, bool wide) {
    lanes rows[MOST_ROWS];
    lane_set used[MOST_ROWS];
    UNROLLED for (unsigned row = 0; row < 1u << row_bits; row++) {
        size_t first = row * lane_count(wide);
        used[row] = first_lanes(SMALLER(count - SMALLER(first, count), 16));
        rows[row] = SIZED(wide, _mm512_mask_loadu_epi, all_lanes(UINT64_MAX, wide), used[row],
                          keys + row * sizeof(lanes));
    }
    unsigned rank_bits = row_bits + lane_bits(wide);
    EACH_BIT_DOWN(left, if (left < rank_bits) merge(rows, row_bits, rank_bits - left, wide));
    EACH_BIT_DOWN(round, if (round < row_bits) interleave(rows, row_bits, wide));
    UNROLLED for (unsigned row = 0; row < 1u << row_bits; row++) {
        SIZED(wide, _mm512_mask_storeu_epi, keys + row * sizeof(lanes), used[row], rows[row]);
    }
}

LANEWISE void sort_short(char *keys, size_t count, bool wide) {
    size_t rows = (count + lane_count(wide) - 1) >> lane_bits(wide);
    if (rows > 8) {
        sort_rows(keys, count, 4, wide);
    } else if (rows > 4) {
        sort_rows(keys, count, 3, wide);
    } else if (rows > 2) {
        sort_rows(keys, count, 2, wide);
    } else {
        sort_rows(keys, count, 1, wide);
    }
}

WIDEST NOINLINE static void sort_short_wide(char *keys, size_t count) {
    sort_short(keys, count, true);
}

WIDEST NOINLINE static void sort_short_narrow(char *keys, size_t count) {
    sort_short(keys, count, false);
}

LANEWISE uint64_t sampled_median(const char *keys, size_t count, bool wide) {
    char samples[64 * sizeof(uint64_t)];
    size_t taken = count > 4096 ? 64 : 16, size = bytes_of(1, wide), stride = count / taken;
    for (size_t i = 0; i < taken; i++)
        memcpy(samples + i * size, keys + (i * stride + stride / 2) * size, size);
    (wide ? sort_short_wide : sort_short_narrow)(samples, taken);
    uint64_t median = 0;
    memcpy(&median, samples + taken / 2 * size, size);
    return median;
}

LANEWISE lane_set lanes_above(lanes keys, lanes pivots, bool wide) {
    return wide ? _mm512_cmpgt_epu64_mask(keys, pivots) : _mm512_cmpgt_epu32_mask(keys, pivots);
}

/* Writes the chosen keys from `to` on, and nothing else. */
LANEWISE void put_chosen(char *to, lanes keys, lane_set chosen, bool wide) {
    lanes packed = SIZED(wide, _mm512_mask_compress_epi, keys, chosen, keys);
    SIZED(wide, _mm512_mask_storeu_epi, to, first_lanes((size_t)__builtin_popcount(chosen)),
          packed);
}

/* Where a split writes next: the keys above the pivot go below `high`, and the rest at `low`. */
typedef struct {
    char *low, *high;
    lanes pivots;
} gap;

/* Sorts a vector by side and writes it to both. Each needs room for it; or they share just that. */
LANEWISE void distribute(gap *g, lanes keys, bool wide) {
    lanes backwards = lane_numbers(wide) ^ all_lanes(lane_count(wide) - 1, wide);
    lane_set above = lanes_above(keys, g->pivots, wide);
    lanes highs = SIZED(wide, _mm512_mask_compress_epi, keys, above, keys);
    highs = SIZED(wide, _mm512_permutexvar_epi, backwards, highs);
    keys = SIZED(wide, _mm512_mask_compress_epi, highs, ~above, keys);
    _mm512_storeu_si512(g->low, keys);
    _mm512_storeu_si512(g->high - sizeof(lanes), keys);
    size_t bytes_above = bytes_of((unsigned)__builtin_popcount(above), wide);
    g->low += sizeof(lanes) - bytes_above;
    g->high -= bytes_above;
}

/* The same for the first `count` keys at `from`, fewer than a vector. It writes nothing else. */
LANEWISE void distribute_few(gap *g, const char *from, size_t count, bool wide) {
    lanes keys = SIZED(wide, _mm512_maskz_loadu_epi, first_lanes(count), from);
    lane_set above = lanes_above(keys, g->pivots, wide);
    size_t bytes_above = bytes_of((unsigned)__builtin_popcount(above), wide);
    put_chosen(g->low, keys, first_lanes(count) & ~above, wide);
    put_chosen(g->high -= bytes_above, keys, above, wide);
    g->low += bytes_of(count, wide) - bytes_above;
}

LANEWISE void load_block(lanes *rows, const char *from) {
    UNROLLED for (unsigned row = 0; row < BLOCK_ROWS; row++) {
        rows[row] = _mm512_loadu_si512(from + row * sizeof(lanes));
    }
}

/*
 * Moves the keys above the pivot to the end, and counts the rest. It sets a block aside at each
 * end, and always reads next on the side with less room, so neither side runs out.
 */
LANEWISE size_t split(char *keys, size_t count, uint64_t pivot, bool wide) {
    lanes aside[2 * BLOCK_ROWS], block[BLOCK_ROWS];
    gap g = {keys, keys + bytes_of(count, wide), all_lanes(pivot, wide)};
    const char *left = g.low + sizeof block, *right = g.high - sizeof block;
    load_block(aside, g.low);
    load_block(aside + BLOCK_ROWS, right);
    size_t odd = count % lane_count(wide);
    distribute_few(&g, left, odd, wide);
    for (left += bytes_of(odd, wide); (size_t)(right - left) % sizeof block != 0;
         left += sizeof(lanes))
        distribute(&g, _mm512_loadu_si512(left), wide);
    while (left != right) {
        if (left - g.low < g.high - right) {
            load_block(block, left);
            left += sizeof block;
        } else {
            load_block(block, right -= sizeof block);
        }
        UNROLLED for (unsigned row = 0; row < BLOCK_ROWS; row++) distribute(&g, block[row], wide);
    }
    UNROLLED for (unsigned row = 0; row < 2 * BLOCK_ROWS; row++) distribute(&g, aside[row], wide);
    return (size_t)(g.low - keys) / bytes_of(1, wide);
}

typedef struct {
    char *keys;
    size_t count;
    uint64_t least, most;
    unsigned samplings; /* that are left */
} part;

WIDEST static void sort_part_wide(part *p);
WIDEST static void sort_part_narrow(part *p);

LANEWISE void sort_part(part p, bool wide) {
    while (p.count > MOST_ROWS * lane_count(wide) && p.least != p.most) {
        uint64_t pivot = p.least + (p.most - p.least) / 2;
        if (p.samplings > 0) {
            pivot = sampled_median(p.keys, p.count, wide);
            pivot -= pivot == p.most;
            p.samplings--;
        }
        size_t low = split(p.keys, p.count, pivot, wide);
        (wide ? sort_part_wide
              : sort_part_narrow)(&(part){p.keys, low, p.least, pivot, p.samplings});
        p = (part){p.keys + bytes_of(low, wide), p.count - low, pivot + 1, p.most, p.samplings};
    }
    if (p.least != p.most) (wide ? sort_short_wide : sort_short_narrow)(p.keys, p.count);
}

WIDEST static void sort_part_wide(part *p) { sort_part(*p, true); }
WIDEST static void sort_part_narrow(part *p) { sort_part(*p, false); }

WIDEST void keys_quicksort(void *keys, size_t count, bool wide) {
    unsigned samplings = 2 * (64 - (unsigned)__builtin_clzll(count | 1));
    part all = {keys, count, 0, wide ? UINT64_MAX : UINT32_MAX, samplings};
    (wide ? sort_part_wide : sort_part_narrow)(&all);
}
#endif
