#include "containers/iterator.h"

#include "containers/array/array.h"
#include "object/convert.h"
#include "object/number.h"
#include "object/property.h"
#include "object/unicode.h"

static builtin_class iterator_class;

iterator *iterator_new(napi_env env, const iterator_driver *driver, void *source,
                       iterator_mode mode) {
    iterator *it = builtin_new(env, &iterator_class);
    if (it == NULL) return NULL;
    it->driver = driver;
    it->mode = mode;
    slot_init(&it->source, cell_value(source));
    return it;
}

/* VALUE_REMOVED at the end. */
static value iterator_step(napi_env env, iterator *it) {
    if (slot_load(&it->source) == VALUE_EMPTY) return VALUE_REMOVED;
    value item = it->driver->step(env, it);
    if (item == VALUE_REMOVED) {
        env_store(env, it, &it->source, VALUE_EMPTY);
        env_store(env, it, &it->state, VALUE_EMPTY);
    }
    return item;
}

/* The result comes first, so that a lack of memory skips no item. */
value iterator_next(napi_env env, iterator *it) {
    object *result = plain_object_new(env, true);
    if (result == NULL ||
        !object_define_named(env, result, "value", VALUE_UNDEFINED, PROPERTY_ATTRIBUTES) ||
        !object_define_named(env, result, "done", VALUE_TRUE, PROPERTY_ATTRIBUTES) ||
        !locals_reserve(env, 1))
        return VALUE_EMPTY;
    value item = iterator_step(env, it);
    if (item == VALUE_EMPTY) return VALUE_EMPTY;
    if (item != VALUE_REMOVED) {
        const shape *s = object_shape(result);
        property_write(env, result, s, &s->table->entries[0], item);
        property_write(env, result, s, &s->table->entries[1], VALUE_FALSE);
    }
    return cell_value(result);
}

value iterator_item(napi_env env, const iterator *it, value key, value content) {
    if (key == VALUE_EMPTY || content == VALUE_EMPTY) return VALUE_EMPTY;
    if (it->mode != ITERATE_ENTRIES) return it->mode == ITERATE_KEYS ? key : content;
    array *pair = array_new(env, 2, true);
    if (pair == NULL) return VALUE_EMPTY;
    slot_init(array_slot(pair, 0), key);
    slot_init(array_slot(pair, 1), content);
    return cell_value(pair);
}

static value method_next(napi_env env, const call *c) {
    return value_is(c->receiver, ark_kind_iterator)
               ? iterator_next(env, value_cell(c->receiver))
               : throw_type_error(env, ark_cause_bad_argument, "The receiver is not an iterator");
}

static value method_itself(napi_env env, const call *c) {
    (void)env;
    return c->receiver;
}

static value get_tag(napi_env env, const call *c) {
    const iterator *it = value_cell(c->receiver);
    return value_is(c->receiver, ark_kind_iterator) && it->driver != NULL
               ? cell_value(string_from_c(env, it->driver->tag))
               : VALUE_UNDEFINED;
}

static builtin_class iterator_class = {
    .intrinsic = BUILTIN_LOCAL,
    .name = "Iterator",
    .layout = {ark_kind_iterator, 0, sizeof(iterator), offsetof(iterator, source)},
    .construct = method_itself,
    .members = (const builtin_member[]){
        {.name = "next", .method = method_next},
        {.name = "[Symbol.iterator]", .symbol = SYMBOL_ITERATOR, .method = method_itself},
        {.name = "[Symbol.toStringTag]", .symbol = SYMBOL_TO_STRING_TAG, .getter = get_tag},
        {0}}};

typedef struct {
    item_visitor visit;
    void *context;
    uint32_t item_local;
} visitor;

static bool visit_item(napi_env env, const visitor *v, value item) {
    if (item == VALUE_EMPTY) return false;
    local_set(env, v->item_local, item);
    env_poll(env);
    return v->visit(env, item, v->context);
}

static bool iterate_string(napi_env env, const string *text, const visitor *v) {
    for (const char *at = text->bytes, *end = at + string_length(text); at < end;) {
        const char *start = at;
        uint64_t flags = utf8_next(&at) < 0x80 ? STRING_ASCII : 0;
        if (!visit_item(env, v, cell_value(string_new(env, start, (size_t)(at - start), flags))))
            return false;
    }
    return true;
}

static bool iterate_array_like(napi_env env, object *source, const visitor *v) {
    value length = object_get_named(env, source, "length");
    if (length == VALUE_EMPTY || (length = value_to_number(env, length)) == VALUE_EMPTY)
        return false;
    double count = __builtin_trunc(value_number(length));
    if (count > MAX_ARRAY_LENGTH)
        return throw_error(env, ERROR_RANGE, ark_cause_out_of_range, "Invalid array length");
    for (uint32_t i = 0; i < count; i++)
        if (!visit_item(env, v, object_get_element(env, source, i))) return false;
    return true;
}

static value call_for_object(napi_env env, value method, value receiver, const char *what) {
    if (method == VALUE_EMPTY) return VALUE_EMPTY;
    if (!value_is_function(method))
        return throw_type_error(env, ark_cause_bad_argument, "%s is not a function", what);
    value result = function_call(env, value_cell(method), receiver, 0, NULL);
    return result == VALUE_EMPTY || value_is_object(result)
               ? result
               : throw_type_error(env, ark_cause_bad_argument, "%s must give an object", what);
}

static value step_any(napi_env env, object *it, const visitor *v) {
    if (cell_kind(it) == ark_kind_iterator) return iterator_step(env, (iterator *)it);
    value result = call_for_object(env, object_get_named(env, it, "next"), cell_value(it),
                                   "An iterator's next");
    if (result == VALUE_EMPTY) return VALUE_EMPTY;
    local_set(env, v->item_local, result);
    value done = object_get_named(env, value_cell(result), "done");
    if (done == VALUE_EMPTY) return VALUE_EMPTY;
    return value_is_truthy(done) ? VALUE_REMOVED
                                 : object_get_named(env, value_cell(result), "value");
}

/* Tells a host's iterator that it was given up. The visitor's exception wins over any other. */
static void abandon(napi_env env, object *it, const visitor *v) {
    value pending = env->exception;
    if (pending == VALUE_EMPTY) return;
    local_set(env, v->item_local, pending);
    env->exception = VALUE_EMPTY;
    value method = object_get_named(env, it, "return");
    if (value_is_function(method)) function_call(env, value_cell(method), cell_value(it), 0, NULL);
    env->exception = pending;
}

static bool iterate_with(napi_env env, value source, value method, const visitor *v) {
    value it = call_for_object(env, method, source, "Symbol.iterator");
    if (it == VALUE_EMPTY || !env_keep(env, it)) return false;
    if (it == source) mutator_commit(env_mutator(env)); /* it cannot be rewound */
    for (value item; (item = step_any(env, value_cell(it), v)) != VALUE_REMOVED;) {
        if (visit_item(env, v, item)) continue;
        if (item != VALUE_EMPTY) abandon(env, value_cell(it), v);
        return false;
    }
    return true;
}

static bool iterate_any(napi_env env, value source, iteration_source accepted, const visitor *v) {
    if (value_is(source, ark_kind_string)) return iterate_string(env, value_cell(source), v);
    if (value_is_object(source)) {
        value key = symbol_well_known(env, SYMBOL_ITERATOR);
        value method = key != VALUE_EMPTY ? object_get(env, value_cell(source), key) : VALUE_EMPTY;
        if (!value_is_nullish(method)) return iterate_with(env, source, method, v);
    }
    if (accepted == ITERABLE_ONLY || value_is_nullish(source))
        return throw_type_error(env, ark_cause_bad_argument, "The value is not iterable");
    return !value_is_object(source) || iterate_array_like(env, value_cell(source), v);
}

bool iterate(napi_env env, value source, iteration_source accepted, item_visitor visit,
             void *context) {
    visitor v = {visit, context, env->top};
    bool finished = env_keep(env, VALUE_UNDEFINED) && iterate_any(env, source, accepted, &v);
    env->top = v.item_local;
    return finished;
}

AT_LOAD void register_iterators(void) {
    static object_descriptor descriptor = {.cell.name = "iterator"};
    object_register_kind(ark_kind_iterator, &descriptor);
}
