#include "binding/compiled/compare.h"

#include <math.h>

#include "binding/compiled/cursor.h"
#include "binding/compiled/native.h"
#include "binding/compiled/text.h"
#include "object/frozen_class.h"

/* Past these, Python does it: it has RecursionError, and lets the collector run meanwhile. */
enum { DEEPEST = 24, MOST_STEPS = 32 * JIT_SHORT_WORK };

/* One comparison or digest, through all that is nested. */
typedef struct {
    jit_run *run;
    bool may_breathe;
    unsigned depth;
    size_t steps;
} descent;

static bool take_step(descent *d) {
    if (LIKELY(++d->steps % JIT_SHORT_WORK != 0)) return true;
    d->run->fuel -= JIT_SHORT_WORK / 8;
    if (!d->may_breathe) return d->steps < MOST_STEPS;
    jit_breathe(d->run);
    return d->run->may_poll;
}

/* Values of two different families are never equal, and have no order. */
typedef enum {
    STRANGE,
    NUMBER,
    TEXT,
    UNIQUE,
    MEMBER,
    RECORD,
    TUPLE,
    LIST,
    DICT,
    SET,
    DEQUE
} family;

static family family_of_coded(jit_run *run, value *v) {
    const jit_class *known = jit_class_of(run, *v);
    unsigned traits = known != NULL ? LOAD_RELAXED(&known->traits) : 0;
    if (!(traits & JIT_IS_ENUM)) return STRANGE;
    if (!(traits & JIT_IS_ITS_VALUE)) return traits & JIT_EQUALS_ITSELF ? MEMBER : STRANGE;
    *v = tuple_at(value_cell(*v), ark_coded_plain);
    return jit_is_text(*v) ? TEXT : NUMBER;
}

/* It replaces a member of an IntEnum or StrEnum by its value. */
INLINE family family_of(jit_run *run, value *v) {
    if (*v >= FIRST_INTEGER_WORD || value_is_boolean(*v)) return NUMBER;
    if (!value_is_cell(*v)) return *v == VALUE_NULL ? UNIQUE : STRANGE;
    jit_items items;
    unsigned kind = cell_kind(value_cell(*v));
    switch (kind) {
    case ark_kind_integer:
    case ark_kind_bigint: return NUMBER;
    case ark_kind_object:
        return jit_has_trait(run, *v, JIT_EQUALS_ITSELF)      ? UNIQUE
               : jit_has_trait(run, *v, JIT_EQUALS_BY_FIELDS) ? RECORD
                                                              : STRANGE;
    case ark_kind_coded: return family_of_coded(run, v);
    case ark_kind_tuple: return jit_tuple_items(run, *v, &items) ? TUPLE : STRANGE;
    case KIND_JIT_TUPLE: return TUPLE;
    case KIND_JIT_LIST:
    case KIND_JIT_DICT:
    case KIND_JIT_SET:
    case KIND_JIT_DEQUE: return jit_local_as(*v, kind) ? LIST + (kind - KIND_JIT_LIST) : STRANGE;
    default: return jit_is_text(*v) ? TEXT : STRANGE;
    }
}

/* For a tuple or a list. */
INLINE jit_items items_of(value v) {
    const void *c = value_cell(v);
    if (cell_kind(c) == KIND_JIT_TUPLE)
        return (jit_items){((const jit_tuple *)c)->items, cell_payload(c)};
    if (cell_kind(c) == KIND_JIT_LIST)
        return (jit_items){((const jit_list *)c)->items, ((const jit_list *)c)->local.length};
    return (jit_items){((const tuple *)c)->items, ((const tuple *)c)->length};
}

INLINE value item_at(jit_items of, size_t index) { return jit_defined(jit_word(&of.items[index])); }

bool jit_compared_fields(jit_run *run, value v, slot room[JIT_MOST_COMPARED_FIELDS],
                         size_t *count) {
    const vector *words = record_compared_words(v);
    if (words == NULL || (*count = vector_length(words)) > JIT_MOST_COMPARED_FIELDS ||
        !jit_has_trait(run, v, JIT_EQUALS_BY_FIELDS))
        return false;
    for (size_t i = 0; i < *count; i++) {
        value field = record_compared_field(value_cell(v), words, i);
        if (field == VALUE_UNDEFINED) return false; /* reading it may raise */
        slot_init(&room[i], field);
    }
    return true;
}

typedef struct {
    jit_items items;
    slot room[JIT_MOST_COMPARED_FIELDS];
} record_fields;

INLINE bool read_fields(descent *d, value record, record_fields *fields) {
    fields->items.items = fields->room;
    return jit_compared_fields(d->run, record, fields->room, &fields->items.count);
}

static jit_order order_texts(value a, value b) {
    jit_text x, y;
    if (!jit_text_of(a, &x) || !jit_text_of(b, &y)) return JIT_UNKNOWN_ORDER;
    int sign = jit_text_compare(x, y);
    return sign < 0 ? JIT_LESS : sign > 0 ? JIT_GREATER : JIT_EQUAL;
}

static jit_answer equal(descent *d, value a, value b);

INLINE jit_answer items_equal(descent *d, value a, value b) {
    if (!take_step(d)) return JIT_UNDECIDED;
    if (a == b) return a != JIT_NAN ? JIT_YES : JIT_UNDECIDED;
    return jit_are_small_integers(a, b) ? JIT_NO : equal(d, a, b);
}

static jit_answer sequences_equal(descent *d, jit_items a, jit_items b, bool are_lists) {
    /* Tuples of different lengths still compare their items, which might raise. */
    if (are_lists && a.count != b.count) return JIT_NO;
    jit_answer answer = JIT_YES;
    for (size_t i = 0; i < SMALLER(a.count, b.count) && answer == JIT_YES; i++)
        answer = items_equal(d, item_at(a, i), item_at(b, i));
    return answer == JIT_YES ? a.count == b.count : answer;
}

static jit_answer deques_equal(descent *d, const jit_deque *a, const jit_deque *b) {
    jit_answer answer = a->local.length == b->local.length;
    for (size_t i = 0; i < a->local.length && answer == JIT_YES; i++)
        answer = items_equal(d, jit_word(jit_deque_place(a, i)), jit_word(jit_deque_place(b, i)));
    return answer;
}

/* Whether `b` has all the entries of `a`. */
static jit_answer is_within(descent *d, const jit_table *a, const jit_table *b) {
    size_t width = jit_table_width(a);
    jit_answer answer = a->local.length <= b->local.length;
    for (size_t i = 0; i < a->used && answer == JIT_YES; i++) {
        const slot *entry = &a->entries[i * width];
        if (!take_step(d)) return JIT_UNDECIDED;
        if (jit_word(entry) == VALUE_EMPTY) continue;
        jit_probe probe = jit_table_find(d->run, b, width, jit_word(entry));
        answer = probe.found == JIT_YES && width == JIT_DICT_WIDTH
                     ? items_equal(d, jit_word(entry + 1), jit_word(probe.entry + 1))
                     : probe.found;
    }
    return answer;
}

static jit_answer tables_equal(descent *d, const jit_table *a, const jit_table *b) {
    if (a->flavor == JIT_COUNTER && b->flavor == JIT_COUNTER)
        return jit_counters_equal(d->run, a, b);
    return a->local.length == b->local.length ? is_within(d, a, b) : JIT_NO;
}

static NOINLINE jit_answer records_equal(descent *d, value a, value b) {
    record_fields x, y;
    if (!read_fields(d, a, &x) || !read_fields(d, b, &y)) return JIT_UNDECIDED;
    if (record_compared_words(a) != record_compared_words(b)) return JIT_NO;
    return sequences_equal(d, x.items, y.items, false);
}

static jit_answer containers_equal(descent *d, family both, value a, value b) {
    if (both == RECORD) return records_equal(d, a, b);
    if (both == DEQUE) return deques_equal(d, value_cell(a), value_cell(b));
    if (both == DICT || both == SET) return tables_equal(d, value_cell(a), value_cell(b));
    return sequences_equal(d, items_of(a), items_of(b), both == LIST);
}

static jit_answer equal(descent *d, value a, value b) {
    family left = family_of(d->run, &a), right = family_of(d->run, &b);
    if (left == STRANGE || right == STRANGE) return JIT_UNDECIDED;
    if (left != right) return JIT_NO;
    if (left == UNIQUE) return a == b;
    if (left == MEMBER) return jit_members_equal(a, b);
    if (left == NUMBER || left == TEXT) {
        jit_order order = left == TEXT ? order_texts(a, b) : jit_compare_numbers(a, b);
        return order != JIT_UNKNOWN_ORDER ? order == JIT_EQUAL : JIT_UNDECIDED;
    }
    if (d->depth == DEEPEST) return JIT_UNDECIDED;
    d->depth++;
    jit_answer answer = containers_equal(d, left, a, b);
    d->depth--;
    return answer;
}

static jit_order order(descent *d, value a, value b);

static jit_order order_sequences(descent *d, jit_items a, jit_items b) {
    for (size_t i = 0; i < SMALLER(a.count, b.count); i++) {
        value x = item_at(a, i), y = item_at(b, i);
        if (!take_step(d)) return JIT_UNKNOWN_ORDER;
        if (x == y && x != JIT_NAN) continue;
        jit_order found = order(d, x, y);
        if (found == JIT_LESS || found == JIT_GREATER) return found;
        if (found != JIT_EQUAL && items_equal(d, x, y) != JIT_YES) return JIT_UNKNOWN_ORDER;
    }
    return a.count < b.count ? JIT_LESS : a.count > b.count ? JIT_GREATER : JIT_EQUAL;
}

static NOINLINE jit_order order_records(descent *d, value a, value b) {
    record_fields x, y;
    return jit_has_trait(d->run, a, JIT_ORDERS_BY_FIELDS) && read_fields(d, a, &x) &&
                   record_compared_words(a) == record_compared_words(b) && read_fields(d, b, &y)
               ? order_sequences(d, x.items, y.items)
               : JIT_UNKNOWN_ORDER;
}

static jit_order order(descent *d, value a, value b) {
    family both = family_of(d->run, &a);
    if (both != family_of(d->run, &b)) return JIT_UNKNOWN_ORDER;
    if (both == NUMBER) return jit_compare_numbers(a, b);
    if (both == TEXT) return order_texts(a, b);
    if ((both != TUPLE && both != LIST && both != RECORD) || d->depth == DEEPEST)
        return JIT_UNKNOWN_ORDER;
    d->depth++;
    jit_order found =
        both == RECORD ? order_records(d, a, b) : order_sequences(d, items_of(a), items_of(b));
    d->depth--;
    return found;
}

jit_answer jit_equal_slowly(jit_run *run, value a, value b) {
    return equal(&(descent){.run = run, .may_breathe = true}, a, b);
}

INLINE bool are_plainly_equal(value a, value b) {
    if (a == b) return a != JIT_NAN;
    return value_is(a, ark_kind_string) && value_is(b, ark_kind_string) &&
           jit_strings_equal(value_cell(a), value_cell(b));
}

jit_answer jit_item_equal_slowly(jit_run *run, value a, value b) {
    if (value_is(a, ark_kind_string) && value_is(b, ark_kind_string))
        return jit_strings_equal(value_cell(a), value_cell(b));
    if (value_is(a, KIND_JIT_TUPLE) && jit_is_tuple_of(b, cell_payload(value_cell(a)))) {
        jit_items x = items_of(a), y = items_of(b);
        size_t i = 0, quick = SMALLER(x.count, JIT_SHORT_WORK);
        while (i < quick && are_plainly_equal(jit_word(&x.items[i]), jit_word(&y.items[i]))) i++;
        if (i == x.count) return JIT_YES;
    }
    return equal(&(descent){.run = run}, a, b);
}

jit_answer jit_less_slowly(jit_run *run, value a, value b) {
    if (jit_has_shape(a, jit_shapes.tuple) && jit_has_shape(b, jit_shapes.tuple)) {
        jit_items x = items_of(a), y = items_of(b);
        jit_answer answer = x.count != 0 && y.count != 0
                                ? jit_number_less(jit_word(x.items), jit_word(y.items))
                                : JIT_UNDECIDED;
        if (answer != JIT_UNDECIDED) return answer;
    }
    jit_order found = order(&(descent){.run = run}, a, b);
    if (found == JIT_UNORDERED || found == JIT_UNKNOWN_ORDER) return JIT_UNDECIDED;
    return found == JIT_LESS;
}

jit_answer jit_table_is_within(jit_run *run, const jit_table *a, const jit_table *b) {
    return is_within(&(descent){.run = run, .may_breathe = true}, a, b);
}

jit_answer jit_search(jit_run *run, const slot *items, size_t count, value item, size_t *at) {
    descent d = {.run = run, .may_breathe = true};
    for (; *at < count; ++*at) {
        jit_answer answer = items_equal(&d, jit_word(&items[*at]), item);
        if (answer != JIT_NO) return answer;
    }
    return JIT_NO;
}

static uint64_t digest_number(value v) {
    jit_long whole;
    if (value_is_double(v)) {
        double number = value_double(v);
        if (isnan(number)) return 0;
        /* An int of 2^127 or more is left to Python, so no key here can equal such a float. */
        if (fabs(number) >= 0x1p127 || (fabs(number) < 0x1p53 && (double)(int64_t)number != number))
            return v ^ v >> 32;
        whole = fabs(number) < 0x1p53 ? (int64_t)number : (jit_long)number;
    } else if (!jit_as_whole(v, &whole)) {
        return 0;
    }
    if (whole == (int64_t)whole && integer_is_small((int64_t)whole))
        return small_integer_value((int64_t)whole);
    return hash_pair((uint64_t)whole, (uint64_t)(whole >> 64)) | 1;
}

static uint64_t digest(descent *d, value key);

INLINE uint64_t digest_items(descent *d, jit_items of) {
    uint64_t state = of.count;
    for (size_t i = 0; i < of.count; i++) {
        value item = item_at(of, i);
        uint64_t part = value_is_small_integer(item)      ? item
                        : value_is(item, ark_kind_string) ? string_hash(value_cell(item))
                                                          : digest(d, item);
        if (part == 0 || !take_step(d)) return 0;
        state = fold_multiply(state ^ part, GOLDEN_RATIO);
    }
    return state | 1;
}

static NOINLINE uint64_t digest_record(descent *d, value key) {
    record_fields fields;
    if (d->depth == DEEPEST || !read_fields(d, key, &fields)) return 0;
    d->depth++;
    uint64_t found = digest_items(d, fields.items);
    d->depth--;
    return found;
}

static uint64_t digest(descent *d, value key) {
    switch (family_of(d->run, &key)) {
    case NUMBER: return digest_number(key);
    case TEXT:
        key = jit_flattened(d->run, key);
        return key != VALUE_EMPTY ? string_hash(value_cell(key)) : 0;
    case UNIQUE: return key;
    case RECORD: return digest_record(d, key);
    case MEMBER: return (uint64_t)((const tuple *)value_cell(key))->hash + 1;
    case TUPLE: {
        if (d->depth == DEEPEST) return 0;
        d->depth++;
        uint64_t found = digest_items(d, items_of(key));
        d->depth--;
        return found;
    }
    default: return 0;
    }
}

uint64_t jit_digest_slowly(jit_run *run, value key) {
    descent d = {.run = run, .depth = 1};
    if (value_is(key, KIND_JIT_TUPLE)) return digest_items(&d, items_of(key));
    return digest(&d, key);
}

/* The foreign word for an escaped container, or else `v`. */
static value seen_by_python(value v) {
    const jit_local *local = value_cell(v);
    bool has_twin = value_is_cell(v) && jit_kind_has_twin(cell_kind(local));
    return has_twin && local->twin != VALUE_EMPTY ? local->twin : v;
}

/* Whether Python gets a new object for it each time. */
static bool is_copied(value v) {
    if (!value_is_cell(v)) return v >= FIRST_INTEGER_WORD;
    unsigned kind = cell_kind(value_cell(v));
    return kind <= ark_kind_bigint || kind_is_immutable(kind) || kind == KIND_JIT_TUPLE ||
           jit_is_text(v);
}

static jit_answer identical_to_foreign(value foreign, value v) {
    const char *object = jit_untagged(foreign);
    value type = jit_tagged(JIT_FOREIGN_TAG, *(void *const *)(object + jit_foreign.type_offset));
    if (jit_is_foreign(v) || !value_is_cell(v) || !is_copied(v)) return JIT_NO;
    bool may_be = value_is_object(v)            ? true
                  : value_is(v, KIND_JIT_TUPLE) ? type == jit_foreign.tuple_class
                  : jit_is_text(v)              ? type == jit_foreign.str_class
                                                : type == jit_foreign.int_class;
    return may_be ? JIT_UNDECIDED : JIT_NO;
}

static jit_answer identical(descent *d, value a, value b);

static jit_answer tuples_identical(descent *d, jit_items a, jit_items b) {
    if (d->depth == DEEPEST) return JIT_UNDECIDED;
    d->depth++;
    jit_answer answer = a.count == b.count;
    for (size_t i = 0; i < a.count && answer == JIT_YES; i++)
        answer = take_step(d) ? identical(d, item_at(a, i), item_at(b, i)) : JIT_UNDECIDED;
    d->depth--;
    return answer;
}

static jit_answer identical(descent *d, value a, value b) {
    if (value_is(a, ark_kind_coded) && value_is(b, ark_kind_coded))
        return jit_has_trait(d->run, a, JIT_IS_ENUM) ? jit_members_equal(a, b)
               : a == b                              ? JIT_YES
                                                     : JIT_UNDECIDED;
    a = seen_by_python(a);
    b = seen_by_python(b);
    if (a == b) return JIT_YES;
    if (jit_is_foreign(a)) return identical_to_foreign(a, b);
    if (jit_is_foreign(b)) return identical_to_foreign(b, a);
    if (!is_copied(a) || !is_copied(b) || value_is_double(a) || value_is_double(b) ||
        value_is(a, ark_kind_coded) || value_is(b, ark_kind_coded))
        return JIT_NO;
    if (value_is_object(a) || value_is_object(b)) return JIT_UNDECIDED;
    if (value_is(a, KIND_JIT_TUPLE) && value_is(b, KIND_JIT_TUPLE))
        return tuples_identical(d, items_of(a), items_of(b));
    return equal(d, a, b);
}

jit_answer jit_identical_slowly(jit_run *run, value a, value b) {
    return identical(&(descent){.run = run}, a, b);
}

jit_answer jit_truth_slowly(jit_run *run, value v) {
    if (value_is_double(v)) return value_double(v) != 0;
    if (!value_is_cell(v)) return JIT_UNDECIDED;
    jit_text text;
    if (jit_text_of(v, &text)) return text.length != 0;
    if (value_is(v, ark_kind_integer)) return value_integer(v) != 0;
    if (value_is(v, ark_kind_bigint)) return bigint_length(value_cell(v)) != 0;
    if (value_is(v, ark_kind_object) || value_is(v, ark_kind_coded)) {
        if (jit_has_trait(run, v, JIT_ALWAYS_TRUE)) return JIT_YES;
        if (value_is(v, ark_kind_coded))
            return family_of_coded(run, &v) != STRANGE && !value_is_object(v) ? jit_truth(run, v)
                                                                              : JIT_UNDECIDED;
    }
    value length = jit_length(run, v);
    return length != VALUE_EMPTY ? length != ZERO_WORD : JIT_UNDECIDED;
}

INLINE value comes_before(jit_run *run, value a, value b, bool or_equals) {
    const jit_table *x = jit_local_as(a, KIND_JIT_SET), *y = jit_local_as(b, KIND_JIT_SET);
    if (x != NULL && y != NULL)
        return !or_equals && x->local.length == y->local.length
                   ? VALUE_FALSE
                   : jit_answer_value(jit_table_is_within(run, x, y));
    jit_order found = a >= FIRST_INTEGER_WORD && b >= FIRST_INTEGER_WORD
                          ? jit_compare_numbers(a, b)
                          : order(&(descent){.run = run, .may_breathe = true}, a, b);
    if (found == JIT_UNKNOWN_ORDER) return VALUE_EMPTY;
    return boolean_value(found == JIT_LESS || (or_equals && found == JIT_EQUAL));
}

JIT_NATIVE(lt, 2, 2) { return comes_before(run, args[0], args[1], false); }
JIT_NATIVE(le, 2, 2) { return comes_before(run, args[0], args[1], true); }
JIT_NATIVE(gt, 2, 2) { return comes_before(run, args[1], args[0], false); }
JIT_NATIVE(ge, 2, 2) { return comes_before(run, args[1], args[0], true); }
JIT_NATIVE(eq, 2, 2) { return jit_answer_value(jit_equal(run, args[0], args[1])); }

JIT_NATIVE(ne, 2, 2) {
    jit_answer answer = jit_equal(run, args[0], args[1]);
    return answer != JIT_UNDECIDED ? boolean_value(answer == JIT_NO) : VALUE_EMPTY;
}

JIT_NATIVE(identical, 2, 2) { return jit_answer_value(jit_identical(run, args[0], args[1])); }
JIT_NATIVE(truth, 1, 1) { return jit_answer_value(jit_truth(run, args[0])); }

JIT_NATIVE(builtin_bool, 0, 1) {
    return count == 0 ? VALUE_FALSE : jit_answer_value(jit_truth(run, args[0]));
}
