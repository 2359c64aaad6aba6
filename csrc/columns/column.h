/*
 * Columns: values in Arrow's layout, outside the heap. A table is a struct column.
 *
 * - Values are put at rising positions. One that is passed over is null, so a null costs nothing.
 * - A column has no kind until it is declared, or gets its first value.
 * - A finished column never changes, and any thread may release it, with no env.
 */
#pragma once

#include "ason/workspace.h"
#include "columns/arrow.h"

/* napi_py/_graph/table.py has the same numbers. */
typedef enum {
    COLUMN_NULL,
    COLUMN_BOOLEAN,
    COLUMN_INTEGER,
    COLUMN_DOUBLE,
    COLUMN_DATE,
    COLUMN_TIME,
    COLUMN_DATETIME,
    COLUMN_DURATION,
    COLUMN_DECIMAL,
    COLUMN_STRING,
    COLUMN_BYTES,
    COLUMN_LIST,
    COLUMN_MAP, /* its child is a struct of a key and a value */
    COLUMN_STRUCT,
    COLUMN_KINDS
} column_kind;

typedef struct {
    const char *name, *arrow_format;
    uint8_t bits; /* of one value, or of one offset */
} column_traits;

extern const column_traits traits_of_kind[COLUMN_KINDS];

enum {
    MAX_COLUMNS = 10000,
    FEW_COLUMNS = 256,
    MAX_COLUMN_DEPTH = 32,
    DECIMAL_DIGITS = 38,
    KNOWN_SHAPES = 16,
    NAME_BUCKETS = 256
};

/* How a struct finds its children while it is being filled. */
typedef struct {
    struct known_shape {
        uint64_t id;
        column **children; /* by position in the shape; NULL for a property that is left out */
    } shapes[KNOWN_SHAPES];
    column *buckets[NAME_BUCKETS];
} child_index;

struct column {
    column_kind kind;
    bool is_aware; /* for datetimes */
    uint8_t scale; /* for decimals */
    uint8_t depth;
    size_t length, capacity, valid_count;
    size_t end; /* the last offset: how many bytes or items there are */
    uint8_t *validity;
    void *values; /* or offsets */
    byte_buffer text;
    uint64_t coded_shape_id; /* of the last coded value, and the kind that it stood for */
    column_kind coded_kind;
    size_t child_count;
    column **children;
    child_index *index;
    column *parent, *next_in_bucket;      /* only until it is finished */
    size_t descendants, most_descendants; /* in the root alone */
    _Atomic size_t references;
    char format[sizeof "d:38,255"];
    char name[];
};

INLINE bool kind_has_offsets(column_kind kind) {
    return kind >= COLUMN_STRING && kind <= COLUMN_MAP;
}

/* Arrow's text is strict UTF-8. */
INLINE bool string_has_surrogate(const string *s) {
    const char *at = s->bytes, *end = at + string_length(s);
    while (!cell_has(s, STRING_ASCII) && (at = memchr(at, 0xED, (size_t)(end - at))) != NULL)
        if ((uint8_t)*++at >= 0xA0) return true;
    return false;
}

/* It is added to `parent`, or else is a root, which the caller releases. */
column *column_new(napi_env env, column *parent, const char *name, size_t length);
/* A struct's child of that name, which is added if it is new. */
column *column_child(napi_env env, column *parent, const string *name);
/* For a column of no kind. A list or a map gets its child. */
bool column_set_kind(napi_env env, column *c, column_kind kind);
/* Throws an error that names the column, and gives false. */
__attribute__((cold, format(printf, 3, 4))) bool column_refuse(napi_env env, const column *c,
                                                               const char *format, ...);

bool column_reserve(napi_env env, column *c, size_t count);

INLINE void set_bit(uint8_t *bits, size_t at) { bits[at / 8] |= (uint8_t)(1 << at % 8); }

/* Before a value is written. `at` is no less than the length. */
INLINE bool column_claim(napi_env env, column *c, size_t at) {
    if (UNLIKELY(at >= c->capacity) && !column_reserve(env, c, at + 1)) return false;
    set_bit(c->validity, at);
    c->valid_count++;
    return true;
}

INLINE void column_set_offset(column *c, size_t at) {
    if (UNLIKELY(c->kind == COLUMN_MAP)) {
        ((int32_t *)c->values)[at] = (int32_t)c->end;
    } else {
        ((int64_t *)c->values)[at] = (int64_t)c->end;
    }
}

/* For a kind with offsets: the positions that were passed over are empty. */
INLINE void column_pass_to(column *c, size_t at) {
    while (c->length < at) column_set_offset(c, ++c->length);
}

/* After a value of so many bytes or items. */
INLINE void column_advance(column *c, size_t at, size_t count) {
    column_pass_to(c, at);
    c->end += count;
    column_set_offset(c, c->length = at + 1);
}

/* Pads it and its children with nulls. */
bool column_finish(napi_env env, column *c, size_t length);

INLINE column *column_retain(column *c) {
    atomic_fetch_add(&c->references, 1);
    return c;
}
