/* The classes SendableMap, SendableSet, ConcurrentMap, Map and Set. */
#include "containers/map/map_class.h"

#include "containers/map/map_bulk.h"
#include "object/property.h"

typedef enum { SENDABLE_MAP, SENDABLE_SET, CONCURRENT_MAP, LOCAL_MAP, LOCAL_SET, FAMILIES } family;

static builtin_class classes[FAMILIES];

static family family_of(ark_kind kind, bool is_local) {
    return (is_local ? LOCAL_MAP : SENDABLE_MAP) + (kind - ark_kind_map);
}

builtin_class *map_class(ark_kind kind, bool is_local) {
    return &classes[family_of(kind, is_local)];
}

uint32_t map_iterator_slot(const iterator *it) {
    value hint = slot_load(&it->state);
    return hint != VALUE_EMPTY ? (uint32_t)value_integer(hint) : 0;
}

static value step(napi_env env, iterator *it) {
    value key;
    ark_map_cursor cursor = {it->position, map_iterator_slot(it)};
    value v = map_step(env, value_cell(slot_load(&it->source)), &cursor, false, &key);
    if (v == VALUE_EMPTY || v == VALUE_REMOVED) return v;
    value item = iterator_item(env, it, key, v);
    if (item == VALUE_EMPTY) return VALUE_EMPTY;
    it->position = cursor.serial;
    env_store(env, it, &it->state, small_integer_value(cursor.hint));
    return item;
}

static const iterator_driver drivers[FAMILIES] = {{"SendableMap Iterator", step},
                                                  {"SendableSet Iterator", step},
                                                  {"ConcurrentMap Iterator", step},
                                                  {"Map Iterator", step},
                                                  {"Set Iterator", step}};

iterator *map_iterator_new(napi_env env, map *m, iterator_mode mode) {
    return iterator_new(env, &drivers[family_of(cell_kind(m), object_is_local(m))], m, mode);
}

const builtin_class *map_iterator_class(value v) {
    if (!value_is(v, ark_kind_iterator)) return NULL;
    const iterator_driver *driver = ((const iterator *)value_cell(v))->driver;
    return driver != NULL && driver->step == step ? &classes[driver - drivers] : NULL;
}

/* Every function's data is its class. */
static map *receiver(napi_env env, const call *c) {
    const builtin_class *owner = c->callee->data;
    bool shared = owner->intrinsic.shared;
    if (LIKELY(value_is(c->receiver, owner->layout.kind) &&
               value_is_shared_object(c->receiver) == shared))
        return value_cell(c->receiver);
    const char *name = ((const string *)value_cell(slot_load(&c->callee->name)))->bytes;
    if (shared && strcmp(name, "size") != 0) {
        throw_business_error(env, BUSINESS_BAD_RECEIVER, ark_cause_bad_argument,
                             "The %s method cannot be bound.", name);
    } else {
        throw_type_error(env, ark_cause_bad_argument, "obj is not %s%s", shared ? "Shared" : "JS",
                         owner->layout.kind == ark_kind_set ? "Set" : "Map");
    }
    return NULL;
}

/* Defines a builtin whose body has the checked receiver as `m`. */
#define METHOD(name)                                                                               \
    static value name##_body(napi_env env, const call *c, map *m);                                 \
    static value name(napi_env env, const call *c) {                                               \
        map *m = receiver(env, c);                                                                 \
        return m != NULL ? name##_body(env, c, m) : VALUE_EMPTY;                                   \
    }                                                                                              \
    static value name##_body(napi_env env, __attribute__((unused)) const call *c, map *m)

static value or_undefined(value found) { return found != VALUE_REMOVED ? found : VALUE_UNDEFINED; }
static value was_there(value found) {
    return found != VALUE_EMPTY ? boolean_value(found != VALUE_REMOVED) : VALUE_EMPTY;
}

static value exchange(napi_env env, const call *c, map *m, value expected, value desired) {
    table_key key = key_of_value(call_arg(c, 0));
    return map_exchange(env, m, &key, expected, desired);
}

METHOD(get_size) {
    size_t size = 0;
    return map_size(env, m, &size) ? small_integer_value((int64_t)size) : VALUE_EMPTY;
}
METHOD(get) { return or_undefined(map_lookup(env, m, call_arg(c, 0))); }
METHOD(has) { return was_there(map_lookup(env, m, call_arg(c, 0))); }
METHOD(set) { return exchange(env, c, m, MAP_ANYTHING, call_arg(c, 1)) ? c->receiver : 0; }
METHOD(add) { return exchange(env, c, m, MAP_ANYTHING, VALUE_TRUE) ? c->receiver : 0; }
METHOD(put) { return or_undefined(exchange(env, c, m, MAP_ANYTHING, call_arg(c, 1))); }
METHOD(put_if_absent) { return or_undefined(exchange(env, c, m, VALUE_REMOVED, call_arg(c, 1))); }
METHOD(delete_key) { return was_there(exchange(env, c, m, MAP_ANYTHING, VALUE_REMOVED)); }
METHOD(remove_key) { return or_undefined(exchange(env, c, m, MAP_ANYTHING, VALUE_REMOVED)); }
METHOD(clear) { return map_clear(env, m) ? VALUE_UNDEFINED : VALUE_EMPTY; }
METHOD(keys) { return cell_value(map_iterator_new(env, m, ITERATE_KEYS)); }
METHOD(values) { return cell_value(map_iterator_new(env, m, ITERATE_VALUES)); }
METHOD(entries) { return cell_value(map_iterator_new(env, m, ITERATE_ENTRIES)); }

METHOD(put_all) {
    if (!value_is_map(call_arg(c, 0)))
        return throw_business_error(env, BUSINESS_BAD_PARAMETER, ark_cause_bad_argument,
                                    "Parameter error.Only accept Map or SendableMap.");
    return map_put_all(env, IN_STEPS, m, value_cell(call_arg(c, 0)), KEYS_AS_IN_ARKTS)
               ? VALUE_UNDEFINED
               : VALUE_EMPTY;
}

METHOD(contains_value) {
    MAP_READ_SCOPE(env, m);
    const table *t = map_table(m);
    value wanted = call_arg(c, 0), key, v;
    for (size_t at = 0, used = table_used(t); at < used; at++)
        if (table_entry(t, at, &key, &v) && same_value_zero(v, wanted)) return VALUE_TRUE;
    return VALUE_FALSE;
}

static function *callback_argument(napi_env env, const call *c, size_t index) {
    if (value_is_function(call_arg(c, index))) return value_cell(call_arg(c, index));
    throw_type_error(env, ark_cause_bad_argument, "the callbackfun is not callable.");
    return NULL;
}

METHOD(for_each) {
    MAP_READ_SCOPE(env, m);
    function *visit = callback_argument(env, c, 0);
    if (visit == NULL) return VALUE_EMPTY;
    value arguments[] = {VALUE_EMPTY, VALUE_EMPTY, c->receiver};
    for (ark_map_cursor at = {0}; table_next(map_table(m), &at, &arguments[1], &arguments[0]);)
        if (!function_call(env, visit, call_arg(c, 1), COUNT_OF(arguments), arguments))
            return VALUE_EMPTY;
    return VALUE_UNDEFINED;
}

METHOD(compute) {
    function *update = callback_argument(env, c, 1);
    uint32_t mark = env->top;
    if (update == NULL || !env_keep(env, VALUE_UNDEFINED)) return VALUE_EMPTY;
    for (value seen = map_lookup(env, m, call_arg(c, 0));;) {
        value argument = local_set(env, mark, or_undefined(seen));
        value desired = function_call(env, update, VALUE_UNDEFINED, 1, &argument);
        value found = desired != VALUE_EMPTY ? exchange(env, c, m, seen, desired) : VALUE_EMPTY;
        if (found == VALUE_EMPTY) return VALUE_EMPTY;
        if (map_found_expected(found, seen)) return desired;
        seen = found;
    }
}

static value get_species(napi_env env, const call *c) {
    (void)env;
    return c->receiver;
}

typedef struct {
    function *adder;
    value target;
    bool takes_contents; /* of entries, which a Sendable set cannot hold as they are */
} filling;

static bool add_item(napi_env env, value item, void *context) {
    const filling *job = context;
    if (job->takes_contents && value_is(item, ark_kind_array) &&
        (item = object_get_element(env, value_cell(item), 1)) == VALUE_EMPTY)
        return false;
    if (value_is_set(job->target)) return function_call(env, job->adder, job->target, 1, &item);
    if (!value_is_object(item))
        return throw_type_error(env, ark_cause_bad_argument, "A map's entries must be objects");
    uint32_t top = env->top;
    value pair[2];
    bool added = (pair[0] = object_get_element(env, value_cell(item), 0)) &&
                 env_keep(env, pair[0]) &&
                 (pair[1] = object_get_element(env, value_cell(item), 1)) &&
                 function_call(env, job->adder, job->target, 2, pair);
    env->top = top;
    return added;
}

static value construct(napi_env env, const call *c) {
    const builtin_class *owner = c->callee->data;
    bool is_set = owner->layout.kind == ark_kind_set;
    if (c->new_target == VALUE_EMPTY && owner->intrinsic.shared)
        return throw_business_error(env, BUSINESS_NEEDS_NEW, ark_cause_bad_argument,
                                    "The ArkTS %s's constructor cannot be directly invoked.",
                                    is_set ? "Set" : "Map");
    if (c->new_target == VALUE_EMPTY)
        return throw_type_error(env, ark_cause_bad_argument, "Constructor %s requires 'new'",
                                owner->name);
    if (receiver(env, c) == NULL) return VALUE_EMPTY;
    if (value_is_nullish(call_arg(c, 0))) return c->receiver;
    /* A subclass may have its own. */
    value adder = object_get_named(env, value_cell(c->receiver), is_set ? "add" : "set");
    if (adder == VALUE_EMPTY || !env_keep(env, adder)) return VALUE_EMPTY;
    if (!value_is_function(adder))
        return throw_type_error(env, ark_cause_bad_argument, "adder is not callable");
    bool gives_entries = value_is(call_arg(c, 0), ark_kind_iterator) &&
                         ((const iterator *)value_cell(call_arg(c, 0)))->mode == ITERATE_ENTRIES;
    filling job = {value_cell(adder), c->receiver,
                   is_set && owner->intrinsic.shared && gives_entries};
    return iterate(env, call_arg(c, 0), ITERABLE_ONLY, add_item, &job) ? c->receiver : VALUE_EMPTY;
}

#define ROW(which, its_name, body) {.name = its_name, .method = body, .data = &classes[which]}
#define COMMON_ROWS(which)                                                                         \
    {.name = "size", .getter = get_size, .data = &classes[which]},                                 \
        {.name = "[Symbol.species]",                                                               \
         .getter = get_species,                                                                    \
         .symbol = SYMBOL_SPECIES,                                                                 \
         .is_static = true},                                                                       \
        ROW(which, "has", has), ROW(which, "delete", delete_key), ROW(which, "clear", clear),      \
        ROW(which, "forEach", for_each), ROW(which, "entries", entries),                           \
        ROW(which, "values", values)
#define SET_ROWS(which) COMMON_ROWS(which), ROW(which, "add", add)
#define MAP_ROWS(which)                                                                            \
    COMMON_ROWS(which), ROW(which, "keys", keys), ROW(which, "get", get), ROW(which, "set", set)
#define ARKTS_MAP_ROWS(which)                                                                      \
    MAP_ROWS(which), ROW(which, "put", put), ROW(which, "putAll", put_all),                        \
        ROW(which, "remove", remove_key), ROW(which, "containsValue", contains_value)

static const builtin_member sendable_map_members[] = {ARKTS_MAP_ROWS(SENDABLE_MAP), {0}};
static const builtin_member sendable_set_members[] = {SET_ROWS(SENDABLE_SET), {0}};
static const builtin_member local_map_members[] = {MAP_ROWS(LOCAL_MAP), {0}};
static const builtin_member local_set_members[] = {SET_ROWS(LOCAL_SET), {0}};
static const builtin_member concurrent_map_members[] = {
    ARKTS_MAP_ROWS(CONCURRENT_MAP),
    ROW(CONCURRENT_MAP, "putIfAbsent", put_if_absent),
    ROW(CONCURRENT_MAP, "compute", compute),
    {0},
};

static bool add_alias(napi_env env, member_list *members, value key, const char *original) {
    value wanted = key_from_c_string(env, original);
    for (size_t i = 0; i < members->count; i++)
        if (members->items[i].property.key == wanted)
            return members_add_plain(members, key, members->items[i].first,
                                     members->items[i].property.flags);
    return false; /* there was no memory for the name */
}

static bool add_aliases_and_tag(napi_env env, const builtin_class *self,
                                class_definition *definition) {
    member_list *members = &definition->prototype;
    bool is_set = self->layout.kind == ark_kind_set;
    return (!is_set || add_alias(env, members, key_from_c_string(env, "keys"), "values")) &&
           add_alias(env, members, symbol_well_known(env, SYMBOL_ITERATOR),
                     is_set ? "values" : "entries") &&
           members_add_plain(members, symbol_well_known(env, SYMBOL_TO_STRING_TAG),
                             definition->name, 0);
}

#define KEYED_CLASS(which, sharing, its_name, kind, its_members)                                   \
    [which] = {.intrinsic = sharing,                                                               \
               .name = its_name,                                                                   \
               .layout = {kind, 0, sizeof(map), offsetof(map, table)},                             \
               .construct = construct,                                                             \
               .data = &classes[which],                                                            \
               .members = its_members,                                                             \
               .extend = add_aliases_and_tag}

static builtin_class classes[FAMILIES] = {
    KEYED_CLASS(SENDABLE_MAP, BUILTIN_SHARED, "SendableMap", ark_kind_map, sendable_map_members),
    KEYED_CLASS(SENDABLE_SET, BUILTIN_SHARED, "SendableSet", ark_kind_set, sendable_set_members),
    KEYED_CLASS(CONCURRENT_MAP, BUILTIN_SHARED, "ConcurrentMap", ark_kind_concurrent_map,
                concurrent_map_members),
    KEYED_CLASS(LOCAL_MAP, BUILTIN_LOCAL, "Map", ark_kind_map, local_map_members),
    KEYED_CLASS(LOCAL_SET, BUILTIN_LOCAL, "Set", ark_kind_set, local_set_members),
};

AT_LOAD void register_keyed_classes(void) {
    static global_entry globals[FAMILIES];
    for (size_t i = 0; i < FAMILIES; i++) {
        globals[i] = (global_entry){.name = classes[i].name, .content = &classes[i].intrinsic};
        global_add(&globals[i]);
    }
}
