/* The classes SendableArray and Array, and the methods that typed arrays lack. */
#include "containers/array/sequence.h"
#include "containers/work_memory.h"

static value length_of(const array *a) { return small_integer_value((int64_t)array_length(a)); }

static bool accepts_arguments(napi_env env, const call *c, const array *a, size_t first) {
    for (size_t i = first; i < c->argc; i++)
        if (!array_accepts(env, a, call_arg(c, i))) return false;
    return true;
}

/* Replaces a range by the arguments from `first` on. */
static bool put_arguments(napi_env env, const call *c, size_t first, array *a, index_range range) {
    size_t count = c->argc - SMALLER(first, c->argc);
    if (!accepts_arguments(env, c, a, first) || !contents_admit(env, a) ||
        !array_reshape_as(env, IN_STEPS, a, range.from, range.to - range.from, count))
        return false;
    for (size_t i = 0; i < count; i++)
        array_write(env, a, array_items(a) + range.from + i, call_arg(c, first + i));
    return true;
}

static index_range end_of(const array *a) {
    return (index_range){array_length(a), array_length(a)};
}

static bool is_length(value v, size_t *length) {
    int64_t integer;
    if (!value_is_number(v) || !double_as_integer(value_number(v), &integer)) return false;
    *length = (size_t)integer;
    return *length <= MAX_ARRAY_LENGTH;
}

static value construct_sendable(napi_env env, const call *c) {
    if (c->new_target == VALUE_EMPTY) return throw_needs_new(env, c, "Array");
    SEQUENCE_RECEIVER(array, WRITE_SCOPE);
    return put_arguments(env, c, 0, self, end_of(self)) ? c->receiver : VALUE_EMPTY;
}

static value construct_local(napi_env env, const call *c) {
    array *self = c->new_target != VALUE_EMPTY ? value_cell(c->receiver) : array_new(env, 0, true);
    if (self == NULL) return VALUE_EMPTY;
    size_t length;
    bool made = c->argc != 1 || !value_is_number(call_arg(c, 0))
                    ? put_arguments(env, c, 0, self, end_of(self))
                : is_length(call_arg(c, 0), &length) ? array_resize(env, self, length)
                                                     : throw_range(env, "Invalid array length");
    return made ? cell_value(self) : VALUE_EMPTY;
}

static value static_of(napi_env env, const call *c) {
    array *fresh = array_new(env, 0, call_family(c)->is_local);
    return fresh != NULL && put_arguments(env, c, 0, fresh, end_of(fresh)) ? cell_value(fresh)
                                                                           : VALUE_EMPTY;
}

static value static_from(napi_env env, const call *c) {
    bool is_local = call_family(c)->is_local;
    if (!is_local && value_is(call_arg(c, 0), ark_kind_typed_array) &&
        call_arg(c, 1) == VALUE_UNDEFINED)
        return throw_bad_parameter(env, ark_cause_bad_argument,
                                   "Parameter error.TypedArray not support yet.");
    array *fresh = array_new(env, 0, is_local);
    return array_collect(env, fresh, call_arg(c, 0), call_arg(c, 1), call_arg(c, 2))
               ? cell_value(fresh)
               : VALUE_EMPTY;
}

/* The prototype counts, since ECMAScript makes an array of it. */
static value static_is_array(napi_env env, const call *c) {
    const function *own = builtin_constructor(
        env, call_family(c)->is_local ? &local_array_class : &sendable_array_class);
    return own != NULL ? boolean_value(family_has(call_family(c), call_arg(c, 0)) ||
                                       call_arg(c, 0) == class_instance_shape(own)->prototype)
                       : VALUE_EMPTY;
}

static bool length_argument(napi_env env, const call *c, size_t *length) {
    return is_length(call_arg(c, 0), length) ||
           throw_bad_parameter(env, ark_cause_out_of_range,
                               "Parameter error.Invalid array length.");
}

/* Upstream counts the arguments before it looks at the receiver. */
static bool has_padding(napi_env env, const call *c) {
    return c->argc >= 2 || throw_bad_parameter(env, ark_cause_bad_argument,
                                               "Parameter error.Not enough parameters.");
}

static bool pad(napi_env env, const call *c, array *a) {
    index_range added = {array_length(a), 0};
    if (!length_argument(env, c, &added.to)) return false;
    return array_accepts(env, a, call_arg(c, 1)) &&
           (added.to <= added.from || (array_resize_as(env, IN_STEPS, a, added.to) &&
                                       sequence_fill(env, a, added, call_arg(c, 1))));
}

static value static_create(napi_env env, const call *c) {
    array *fresh = has_padding(env, c) ? array_new(env, 0, false) : NULL;
    return fresh != NULL && env_keep(env, cell_value(fresh)) && pad(env, c, fresh)
               ? cell_value(fresh)
               : VALUE_EMPTY;
}

static value extend_to(napi_env env, const call *c) {
    if (!has_padding(env, c)) return VALUE_EMPTY;
    SEQUENCE_RECEIVER(array, WRITE_SCOPE);
    return pad(env, c, self) ? VALUE_UNDEFINED : VALUE_EMPTY;
}

static value shrink_to(napi_env env, const call *c) {
    if (c->argc != 1)
        return throw_bad_parameter(env, ark_cause_bad_argument,
                                   "Parameter error.Not enough parameter.");
    SEQUENCE_RECEIVER(array, WRITE_SCOPE);
    size_t length;
    return length_argument(env, c, &length) &&
                   array_resize_as(env, IN_STEPS, self, SMALLER(length, array_length(self)))
               ? VALUE_UNDEFINED
               : VALUE_EMPTY;
}

/* A SendableArray ignores it, as upstream. */
static value set_length(napi_env env, const call *c) {
    RECEIVER(array);
    WRITE_SCOPE(env, self);
    if (!object_is_local(self)) return VALUE_UNDEFINED;
    value wanted = value_to_number(env, call_arg(c, 0));
    size_t length;
    if (wanted == VALUE_EMPTY || !contents_admit(env, self)) return VALUE_EMPTY;
    if (!is_length(wanted, &length)) return throw_range(env, "Invalid array length");
    return array_resize(env, self, length) ? VALUE_UNDEFINED : VALUE_EMPTY;
}

static value push(napi_env env, const call *c) {
    SEQUENCE_RECEIVER(array, WRITE_SCOPE);
    return put_arguments(env, c, 0, self, end_of(self)) ? length_of(self) : VALUE_EMPTY;
}

static value unshift(napi_env env, const call *c) {
    SEQUENCE_RECEIVER(array, WRITE_SCOPE);
    return put_arguments(env, c, 0, self, (index_range){0, 0}) ? length_of(self) : VALUE_EMPTY;
}

static value take_end(napi_env env, const call *c, bool last) {
    SEQUENCE_RECEIVER(array, WRITE_SCOPE);
    if (array_length(self) == 0) return VALUE_UNDEFINED;
    size_t at = last ? array_length(self) - 1 : 0;
    value element = array_at(self, at);
    return array_remove(env, self, at) ? element : VALUE_EMPTY;
}

static value pop(napi_env env, const call *c) { return take_end(env, c, true); }
static value shift(napi_env env, const call *c) { return take_end(env, c, false); }

static value splice(napi_env env, const call *c) {
    SEQUENCE_RECEIVER(array, WRITE_SCOPE);
    int64_t start, count = c->argc == 1 ? MAX_SAFE_INTEGER : 0;
    if (!integer_argument(env, call_arg(c, 0), 0, &start) ||
        (c->argc > 1 && !integer_argument(env, call_arg(c, 1), 0, &count)))
        return VALUE_EMPTY;
    size_t length = array_length(self), from = position_within(start, length);
    index_range range = range_within((index_range){from, from + (size_t)LARGER(count, 0)}, length);
    array *removed = sequence_slice(env, self, range);
    return removed != NULL && put_arguments(env, c, 2, self, range) ? cell_value(removed)
                                                                    : VALUE_EMPTY;
}

static bool append_all(napi_env env, array *to, array *from) {
    size_t at = array_length(to), count = array_length(from);
    if (!array_make_dense(env, from) || !array_resize_as(env, IN_STEPS, to, at + count))
        return false;
    array_move_as(env, IN_STEPS, to, array_items(to) + at, array_items(from), count);
    return true;
}

static bool concat_one(napi_env env, const call *c, array *joined, value part) {
    if (!family_has(call_family(c), part)) return array_push(env, joined, part);
    READ_SCOPE(env, value_cell(part));
    return append_all(env, joined, value_cell(part));
}

static value concat(napi_env env, const call *c) {
    SEQUENCE_RECEIVER(array, READ_SCOPE);
    array *joined = accepts_arguments(env, c, self, 0) ? sequence_like(env, self, 0) : NULL;
    if (joined == NULL || !append_all(env, joined, self)) return VALUE_EMPTY;
    for (size_t i = 0; i < c->argc; i++)
        if (!concat_one(env, c, joined, call_arg(c, i))) return VALUE_EMPTY;
    return cell_value(joined);
}

/* An open-addressed set of an array's elements, good until the next safepoint. */
typedef struct {
    value *members;
    size_t mask;
} lookup;

static value *lookup_place(lookup set, value v) {
    size_t at = value_hash(v) & set.mask;
    while (set.members[at] != VALUE_EMPTY && !same_value_zero(set.members[at], v))
        at = (at + 1) & set.mask;
    return &set.members[at];
}

static bool lookup_has(lookup set, value v) { return *lookup_place(set, v) != VALUE_EMPTY; }

static bool lookup_of(napi_env env, const array *a, lookup *set) {
    size_t length = array_length(a);
    for (set->mask = 3; set->mask < length + length / 2;) set->mask = 2 * set->mask + 1;
    set->members = env_allocate_zeroed(env, (set->mask + 1) * sizeof(value), LEAF);
    for (size_t i = 0; set->members != NULL && i < length; i++)
        if (!array_has_hole_at(a, i)) *lookup_place(*set, array_at(a, i)) = array_at(a, i);
    return set->members != NULL;
}

static value contains_all(napi_env env, const call *c) {
    SEQUENCE_RECEIVER(array, READ_SCOPE);
    if (!value_is(call_arg(c, 0), ark_kind_array))
        return throw_bad_parameter(env, ark_cause_bad_argument,
                                   "Parameter error.Only accept Array or SendableArray.");
    array *wanted = value_cell(call_arg(c, 0));
    ACCESS_SCOPE(of_wanted);
    lookup present;
    if (!access_read(env, &wanted->base, &of_wanted) || !lookup_of(env, self, &present))
        return VALUE_EMPTY;
    for (size_t i = 0; i < array_length(wanted); i++)
        if (!array_has_hole_at(wanted, i) && !lookup_has(present, array_at(wanted, i)))
            return VALUE_FALSE;
    return VALUE_TRUE;
}

static bool choose_members(napi_env env, const array *a, array *others, bool *keeps) {
    READ_SCOPE(env, others);
    lookup set;
    if (!lookup_of(env, others, &set)) return false;
    for (size_t i = 0; i < array_length(a); i++) keeps[i] = lookup_has(set, array_at(a, i));
    return true;
}

static bool choose_by(napi_env env, const array *a, function *predicate, bool *keeps) {
    for (size_t i = 0; i < array_length(a); i++) {
        value answer = function_call(env, predicate, VALUE_UNDEFINED, 1, (value[]){array_at(a, i)});
        if (answer == VALUE_EMPTY) return false;
        keeps[i] = value_is_truthy(answer);
    }
    return true;
}

/* It chooses first and moves afterwards, so a predicate that throws changes nothing. */
static value retain_all(napi_env env, const call *c) {
    SEQUENCE_RECEIVER(array, WRITE_SCOPE);
    value chooser = call_arg(c, 0);
    if (chooser == c->receiver) return VALUE_FALSE;
    if (!value_is(chooser, ark_kind_array) && !value_is_function(chooser))
        return throw_bad_parameter(env, ark_cause_bad_argument,
                                   "Parameter error.Only accept Array, SendableArray or callable.");
    size_t length = array_length(self), kept = 0;
    FREED_AT_EXIT bool *keeps = work_memory(env, NULL, length);
    if (keeps == NULL ||
        !(value_is_function(chooser) ? choose_by(env, self, value_cell(chooser), keeps)
                                     : choose_members(env, self, value_cell(chooser), keeps)))
        return VALUE_EMPTY;
    slot *items = array_items(self);
    for (size_t i = 0; i < length; i++)
        if (keeps[i]) array_write(env, self, &items[kept++], slot_load(&items[i]));
    return array_resize(env, self, kept) ? boolean_value(kept < length) : VALUE_EMPTY;
}

// clang-format off
#define ARRAY_MEMBERS(f) \
    {.name = "length", .getter = sequence_get_length, .setter = set_length, .data = f}, \
    SEQUENCE_MEMBERS(f), \
    FIND_LAST_MEMBERS(f), \
    METHOD(f, "concat", concat), \
    METHOD(f, "pop", pop), \
    METHOD(f, "push", push), \
    METHOD(f, "shift", shift), \
    METHOD(f, "splice", splice), \
    METHOD(f, "unshift", unshift), \
    STATIC_METHOD(f, "from", static_from), \
    STATIC_METHOD(f, "isArray", static_is_array), \
    STATIC_METHOD(f, "of", static_of)
// clang-format on

#define SENDABLE (&array_families[false])
#define LOCAL (&array_families[true])
#define ARRAY_LAYOUT {ark_kind_array, 0, sizeof(array), offsetof(array, store)}

builtin_class sendable_array_class = {.intrinsic = BUILTIN_SHARED,
                                      .name = "SendableArray",
                                      .layout = ARRAY_LAYOUT,
                                      .construct = construct_sendable,
                                      .data = SENDABLE,
                                      .members = (const builtin_member[]){
                                          ARRAY_MEMBERS(SENDABLE),
                                          METHOD(SENDABLE, "containsAll", contains_all),
                                          METHOD(SENDABLE, "extendTo", extend_to),
                                          METHOD(SENDABLE, "retainAll", retain_all),
                                          METHOD(SENDABLE, "shrinkTo", shrink_to),
                                          STATIC_METHOD(SENDABLE, "create", static_create),
                                          {0},
                                      }};

builtin_class local_array_class = {.intrinsic = BUILTIN_LOCAL,
                                   .name = "Array",
                                   .layout = ARRAY_LAYOUT,
                                   .construct = construct_local,
                                   .data = LOCAL,
                                   .members = (const builtin_member[]){ARRAY_MEMBERS(LOCAL), {0}}};

AT_LOAD void register_array_classes(void) {
    static global_entry entries[2];
    global_add_class(&entries[0], &sendable_array_class);
    global_add_class(&entries[1], &local_array_class);
}
