/* Arguments, and the methods that run no callback. */
#include "containers/array/sequence.h"

#include "containers/iterator.h"
#include "object/convert.h"

const family array_families[2] = {{ark_kind_array, false}, {ark_kind_array, true}};
const family typed_array_families[2] = {{ark_kind_typed_array, false},
                                        {ark_kind_typed_array, true}};

static const char *upstream_spelling(ark_kind kind, const char *name) {
    static const char *const of_arrays[] = {"FindLast", "FindLastIndex", "CopyWithin",
                                            "Reverse",  "ReduceRight",   "ToLocaleString"};
    for (size_t i = 0; kind == ark_kind_array && i < COUNT_OF(of_arrays); i++)
        if (strcmp(name + 1, of_arrays[i] + 1) == 0) return of_arrays[i];
    if (kind == ark_kind_typed_array && strcmp(name, "lastIndexOf") == 0) return "lastindexOf";
    return kind == ark_kind_bit_vector && strcmp(name, "values") == 0 ? "Symbol.iterator" : name;
}

bool throw_bad_receiver(napi_env env, const call *c) {
    const family *f = call_family(c);
    const char *name = ((const string *)value_cell(slot_load(&c->callee->name)))->bytes;
    if (f->is_local)
        return throw_type_error(env, ark_cause_bad_argument, "The receiver of %s is no local %s",
                                name, cell_descriptors[f->kind]->name);
    return throw_business_error(env, BUSINESS_BAD_RECEIVER, ark_cause_bad_argument,
                                "The %s method cannot be bound%s", upstream_spelling(f->kind, name),
                                f->kind == ark_kind_bit_vector ? "" : ".");
}

bool throw_needs_new(napi_env env, const call *c, const char *class_name) {
    if (call_family(c)->is_local)
        return throw_type_error(env, ark_cause_bad_argument, "Constructor %s requires 'new'",
                                class_name);
    return throw_business_error(env, BUSINESS_NEEDS_NEW, ark_cause_bad_argument,
                                "The %s%s's constructor cannot be directly invoked.",
                                call_family(c)->kind == ark_kind_bit_vector ? "" : "ArkTS ",
                                class_name);
}

bool integer_argument(napi_env env, value v, int64_t if_undefined, int64_t *result) {
    if (v == VALUE_UNDEFINED || value_is_small_integer(v)) {
        *result = v == VALUE_UNDEFINED ? if_undefined : value_integer(v);
        return true;
    }
    if ((v = value_to_number(env, v)) == VALUE_EMPTY) return false;
    double number = value_number(v), most = (double)MAX_SAFE_INTEGER;
    *result = __builtin_isnan(number) ? 0 : (int64_t)LARGER(SMALLER(number, most), -most);
    return true;
}

bool size_argument(napi_env env, value v, const char *refusal, size_t *result) {
    int64_t size;
    if (!integer_argument(env, v, 0, &size)) return false;
    *result = (size_t)size;
    return size >= 0 || throw_range(env, refusal);
}

bool range_arguments(napi_env env, const call *c, size_t first, size_t length,
                     index_range *result) {
    int64_t from, to;
    if (!integer_argument(env, call_arg(c, first), 0, &from) ||
        !integer_argument(env, call_arg(c, first + 1), (int64_t)length, &to))
        return false;
    result->from = position_within(from, length);
    result->to = LARGER(result->from, position_within(to, length));
    return true;
}

function *callback_argument(napi_env env, value v, const char *refusal) {
    if (value_is_function(v)) return value_cell(v);
    throw_type_error(env, ark_cause_bad_argument, "%s", refusal);
    return NULL;
}

bool sequence_put(napi_env env, void *s, size_t index, value v) {
    if (!sequence_is_array(s)) return typed_array_set(env, s, index, v);
    slot *place = array_slot(s, index);
    return array_accepts(env, s, v) && (place == NULL || array_store(env, s, place, v));
}

void *sequence_like(napi_env env, const void *s, size_t length) {
    bool is_local = object_is_local(s);
    void *fresh = sequence_is_array(s)
                      ? (void *)array_new(env, length, is_local)
                      : (void *)typed_array_allocate(env, view_type(s), length, is_local);
    return fresh != NULL && env_keep(env, cell_value(fresh)) ? fresh : NULL;
}

/* `to` is `from`, or new and like it. */
static bool copy_range(napi_env env, void *to, size_t at, void *from, index_range range) {
    if (!sequence_is_array(to)) return typed_array_copy(env, to, at, from, range);
    if (!contents_admit(env, to)) return false;
    range = range_within(range, array_length(from));
    index_range target =
        range_within((index_range){at, at + range.to - range.from}, array_length(to));
    array_move_as(env, IN_STEPS, to, array_items(to) + target.from, array_items(from) + range.from,
                  target.to - target.from);
    return true;
}

void *sequence_slice(napi_env env, void *s, index_range range) {
    if (!sequence_is_array(s)) return typed_array_slice(env, s, range);
    void *fresh = sequence_like(env, s, range.to - range.from);
    return fresh != NULL && copy_range(env, fresh, 0, s, range) ? fresh : NULL;
}

bool sequence_fill(napi_env env, void *s, index_range range, value v) {
    if (!sequence_is_array(s))
        return typed_array_fill(env, s, range, element_of_value(view_type(s), v));
    if (store_admit(env, s, NULL, v, NUMBERS_LOOSE) == VALUE_EMPTY) return false;
    range = range_within(range, array_length(s));
    if (range.from < range.to)
        array_fill(env, IN_STEPS, s, array_items(s) + range.from, range.to - range.from, v);
    return true;
}

bool sequence_reverse(napi_env env, void *s) {
    if (!sequence_is_array(s)) return typed_array_reverse(env, s);
    slot *items = array_items(s);
    for (size_t low = 0, high = array_length(s); high - low >= 2; low++, high--) {
        env_pace(env, IN_STEPS, low);
        value first = slot_load(&items[low]);
        array_write(env, s, &items[low], slot_load(&items[high - 1]));
        array_write(env, s, &items[high - 1], first);
    }
    return true;
}

value_words words_equal_to(value v) {
    value_words words = {{v, v, v}, value_is_cell(v)};
    int64_t integer;
    if (value_is_number(v) && double_as_integer(value_number(v), &integer)) {
        words.word[1] = double_value((double)integer);
        words.word[2] = integer == 0 ? double_value(-0.0) : v;
        words.may_be_cell = !integer_is_small(integer);
        if (!words.may_be_cell) words.word[0] = small_integer_value(integer);
    }
    return words;
}

typedef struct {
    array *fresh;
    function *mapper;
    value receiver;
} collection;

static bool collect_item(napi_env env, value item, void *context) {
    const collection *job = context;
    if (job->mapper != NULL) {
        value arguments[] = {item, small_integer_value((int64_t)array_length(job->fresh))};
        item = function_call(env, job->mapper, job->receiver, COUNT_OF(arguments), arguments);
    }
    return item != VALUE_EMPTY && array_accepts(env, job->fresh, item) &&
           array_push(env, job->fresh, item);
}

bool array_collect(napi_env env, array *fresh, value source, value mapper, value receiver) {
    collection job = {fresh, NULL, receiver};
    if (fresh == NULL || !env_keep(env, cell_value(fresh))) return false;
    if (mapper != VALUE_UNDEFINED &&
        (job.mapper = callback_argument(env, mapper, "the mapfn is not callable.")) == NULL)
        return false;
    if (value_is_nullish(source))
        return throw_type_error(env, ark_cause_bad_argument, "The items is null.");
    return iterate(env, source, ITERABLE_OR_ARRAY_LIKE, collect_item, &job);
}

value sequence_get_length(napi_env env, const call *c) {
    RECEIVER(void);
    size_t length = sequence_length(self);
    if (sequence_is_array(self) && !array_get_length(env, self, &length)) return VALUE_EMPTY;
    return small_integer_value((int64_t)length);
}

value sequence_species(napi_env env, const call *c) {
    (void)env;
    return c->receiver;
}

value sequence_at_method(napi_env env, const call *c) {
    SEQUENCE_RECEIVER(void, READ_SCOPE);
    size_t length = sequence_length(self);
    int64_t index;
    if (!integer_argument(env, call_arg(c, 0), 0, &index)) return VALUE_EMPTY;
    return sequence_at(env, self, from_either_end(index, length));
}

value sequence_slice_method(napi_env env, const call *c) {
    SEQUENCE_RECEIVER(void, READ_SCOPE);
    index_range range;
    if (!range_arguments(env, c, 0, sequence_length(self), &range)) return VALUE_EMPTY;
    return sequence_prepare(env, self) ? cell_value(sequence_slice(env, self, range)) : VALUE_EMPTY;
}

value sequence_fill_method(napi_env env, const call *c) {
    SEQUENCE_RECEIVER(void, WRITE_SCOPE);
    value v = call_arg(c, 0);
    if (sequence_is_array(self) ? !array_accepts(env, self, v)
                                : (v = element_coerce(env, view_type(self), v)) == VALUE_EMPTY)
        return VALUE_EMPTY;
    index_range range;
    bool filled = env_keep(env, v) && range_arguments(env, c, 1, sequence_length(self), &range) &&
                  sequence_prepare(env, self) && sequence_fill(env, self, range, v);
    return filled ? c->receiver : VALUE_EMPTY;
}

value sequence_reverse_method(napi_env env, const call *c) {
    SEQUENCE_RECEIVER(void, WRITE_SCOPE);
    return sequence_reverse(env, self) ? c->receiver : VALUE_EMPTY;
}

value sequence_copy_within(napi_env env, const call *c) {
    SEQUENCE_RECEIVER(void, WRITE_SCOPE);
    if (call_arg(c, 0) == VALUE_UNDEFINED && call_family(c) == &array_families[false])
        return throw_business_error(env, BUSINESS_BAD_RECEIVER, ark_cause_bad_argument,
                                    "Target index cannot be undefined.");
    size_t length = sequence_length(self);
    int64_t target;
    index_range range;
    bool copied = integer_argument(env, call_arg(c, 0), 0, &target) &&
                  range_arguments(env, c, 1, length, &range) && sequence_prepare(env, self) &&
                  copy_range(env, self, position_within(target, length), self, range);
    return copied ? c->receiver : VALUE_EMPTY;
}

typedef enum { INCLUDES, INDEX_OF, LAST_INDEX_OF } search_method;

static int64_t search_array(const array *a, index_range range, value wanted, search_method how) {
    range = range_within(range, array_length(a));
    const slot *items = array_items(a);
    /* An empty element is undefined, except that the index methods skip a local array's holes. */
    value_words words = words_equal_to(wanted);
    if (wanted == VALUE_UNDEFINED && (how == INCLUDES || !object_is_local(a)))
        words.word[1] = VALUE_EMPTY;
    for (size_t left = range.to - range.from; left > 0; left--) {
        size_t at = how == LAST_INDEX_OF ? range.from + left - 1 : range.to - left;
        value item = slot_load(&items[at]);
        if (words_match(&words, item)) return (int64_t)at;
    }
    return -1;
}

static value search(napi_env env, const call *c, search_method how) {
    SEQUENCE_RECEIVER(void, READ_SCOPE);
    size_t length = sequence_length(self);
    value wanted = call_arg(c, 0);
    int64_t start = -1, found = -1;
    if ((how != LAST_INDEX_OF || c->argc > 1) && !integer_argument(env, call_arg(c, 1), 0, &start))
        return VALUE_EMPTY;
    index_range range = {position_within(start, length), length};
    if (how == LAST_INDEX_OF)
        range = (index_range){0, start < -(int64_t)length ? 0 : range.from + 1};
    if (how != INCLUDES && !strict_equals(wanted, wanted)) return small_integer_value(-1);
    if (sequence_is_array(self)) {
        found = search_array(self, range, wanted, how);
    } else if (!typed_array_scan(env, self, range, wanted,
                                 how == LAST_INDEX_OF ? SCAN_LAST : SCAN_FIRST, &found)) {
        return VALUE_EMPTY;
    }
    return how == INCLUDES ? boolean_value(found >= 0) : small_integer_value(found);
}

value sequence_includes(napi_env env, const call *c) { return search(env, c, INCLUDES); }
value sequence_index_of(napi_env env, const call *c) { return search(env, c, INDEX_OF); }
value sequence_last_index_of(napi_env env, const call *c) { return search(env, c, LAST_INDEX_OF); }

static value step(napi_env env, iterator *it) {
    void *s = value_cell(slot_load(&it->source));
    value element;
    if (sequence_is_array(s)) {
        element = array_get(env, s, (int64_t)it->position);
    } else {
        uint64_t stamp = access_stamp(s);
        element = sequence_prepare(env, s) ? typed_array_get(env, s, it->position) : VALUE_EMPTY;
        if (stamp % 2 == 1) return access_conflict(env);
    }
    if (element == VALUE_REMOVED) return element;
    value item = iterator_item(env, it, small_integer_value((int64_t)it->position), element);
    it->position += item != VALUE_EMPTY;
    return item;
}

static value start_iterating(napi_env env, const call *c, iterator_mode mode) {
    static const iterator_driver drivers[2] = {{"SendableArray Iterator", step},
                                               {"Array Iterator", step}};
    RECEIVER(void);
    size_t length;
    if (sequence_is_array(self) ? !array_get_length(env, self, &length)
                                : !sequence_prepare(env, self))
        return VALUE_EMPTY;
    return cell_value(iterator_new(env, &drivers[object_is_local(self)], self, mode));
}

value sequence_values(napi_env env, const call *c) {
    return start_iterating(env, c, ITERATE_VALUES);
}
value sequence_keys(napi_env env, const call *c) { return start_iterating(env, c, ITERATE_KEYS); }
value sequence_entries(napi_env env, const call *c) {
    return start_iterating(env, c, ITERATE_ENTRIES);
}
