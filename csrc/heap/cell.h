/*
 * Values, slots and cells: all that the collector knows about what it manages.
 *
 * - A value is one word. It points to a cell exactly when it lies in [8, 2^48).
 * - A slot is a value that other threads may read: loads acquire, stores release. Zeroed memory is
 *   valid slots. Once its cell is published, it changes only through heap/barrier.h.
 * - A cell starts with a header word: kind, flags and a 48-bit payload. The kind and CELL_LOCAL
 *   never change, and no flag is ever cleared.
 * - A cell without CELL_LOCAL never refers to one with it.
 */
#pragma once

#include "heap/base.h"

typedef uint64_t value;
typedef struct {
    _Atomic value word;
} slot;
typedef struct cell {
    _Atomic uint64_t header;
} cell;

/* No value at all: a hole, a free entry, or a failure. */
#define VALUE_EMPTY ((value)0)

enum {
    CELL_OBJECT = 1 << 8, /* the payload is a shape */
    CELL_LOCAL = 1 << 9,  /* belongs to one env */
    CELL_FROZEN = 1 << 10,
    CELL_KIND_FLAG = 1 << 11, /* this and the next four bits mean what the kind says */
    CELL_PAYLOAD_SHIFT = 16,
    CELL_KINDS = 256,
};

INLINE bool value_is_cell(value v) { return v - 8 < (UINT64_C(1) << 48) - 8; }
INLINE void *value_cell(value v) { return (void *)(uintptr_t)v; }
/* NULL gives VALUE_EMPTY, so a failed allocation stays a failure. */
INLINE value cell_value(const void *c) { return (value)(uintptr_t)c; }

INLINE value slot_load(const slot *s) { return LOAD_ACQUIRE(&s->word); }
/* Not for a published cell: see heap/barrier.h. */
INLINE void slot_init(slot *s, value v) { STORE_RELAXED(&s->word, v); }

INLINE uint64_t cell_header(const void *c) { return LOAD_ACQUIRE(&((const cell *)c)->header); }
INLINE unsigned cell_kind(const void *c) { return (uint8_t)cell_header(c); }
INLINE bool cell_has(const void *c, uint64_t flags) { return (cell_header(c) & flags) != 0; }
INLINE uint64_t cell_payload(const void *c) { return cell_header(c) >> CELL_PAYLOAD_SHIFT; }
INLINE void cell_set_flags(void *c, uint64_t flags) {
    ASSERT_SLOW(flags >> CELL_PAYLOAD_SHIFT == 0 && flags % CELL_FROZEN == 0,
                "a cell keeps its kind, its payload and its heap");
    atomic_fetch_or(&((cell *)c)->header, flags);
}
/* Not for a published cell. */
INLINE void cell_init(void *c, uint64_t kind_and_flags, uint64_t payload) {
    ASSERT_SLOW(kind_and_flags >> CELL_PAYLOAD_SHIFT == 0, "flags stay clear of the payload");
    ASSERT_SLOW(payload >> (64 - CELL_PAYLOAD_SHIFT) == 0, "a payload has 48 bits");
    STORE_RELAXED(&((cell *)c)->header, kind_and_flags | payload << CELL_PAYLOAD_SHIFT);
}
