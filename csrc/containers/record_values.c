#include "containers/record_values.h"

#include "object/convert.h"

enum { MOST_HASHED_VALUES = 256 };

/* The compared parts of a record, or of a tuple if `words` is NULL. */
typedef struct {
    const void *holder;
    const vector *words;
    size_t count;
} parts;

INLINE parts parts_of(value v) {
    const vector *words = record_compared_words(v);
    const tuple *t = value_cell(v);
    return (parts){t, words, words != NULL ? vector_length(words) : t->length};
}

INLINE value part_at(parts own, size_t index) {
    return own.words != NULL ? record_compared_field(own.holder, own.words, index)
                             : tuple_at(own.holder, index);
}

static uint64_t hash_within(value v, int *budget) {
    if (--*budget < 0) return 0;
    parts own = parts_of(v);
    if (own.words != NULL) record_settle(value_cell(v));
    uint64_t hash = own.count;
    for (size_t i = 0; i < own.count; i++) {
        value part = part_at(own, i);
        hash = hash_pair(hash, (uint32_t)(leads_to_record_value(part) ? hash_within(part, budget)
                                                                      : value_hash(part)));
    }
    return hash;
}

uint64_t record_values_hash(value v) { return hash_within(v, &(int){MOST_HASHED_VALUES}); }

typedef struct {
    bool as_python;
    int64_t budget;
} comparison;

static bool equal_within(comparison *c, value a, value b, int depth) {
    if (a == b) return true;
    if (!leads_to_record_value(a))
        return c->as_python ? python_keys_equal(a, b) : same_value_zero(a, b);
    if (!leads_to_record_value(b) || depth > MAX_KEY_DEPTH) return false;
    parts x = parts_of(a), y = parts_of(b);
    if (x.words != y.words || x.count != y.count || (c->budget -= (int64_t)x.count) < 0)
        return false;
    for (size_t i = 0; i < x.count; i++)
        if (!equal_within(c, part_at(x, i), part_at(y, i), depth + 1)) return false;
    return true;
}

bool record_values_equal(value a, value b, bool as_python) {
    return equal_within(&(comparison){as_python, MAX_KEY_WEIGHT}, a, b, 0);
}

static uint64_t hash_object(const object *o) {
    value v = cell_value(o);
    return record_compared_words(v) != NULL ? record_values_hash(v) : hash_pair(v, 0);
}

static bool objects_equal(const object *a, const object *b) {
    return record_compared_words(cell_value(a)) != NULL &&
           record_values_equal(cell_value(a), cell_value(b), false);
}

AT_LOAD void register_plain_objects(void) {
    static object_descriptor objects = {
        .cell.name = "object", .hash = hash_object, .equals = objects_equal};
    object_register_kind(ark_kind_object, &objects);
}
