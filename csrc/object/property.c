#include "object/property.h"

#include "object/convert.h"
#include "object/error.h"
#include "object/function.h"

enum { FEWEST_WORDS_TO_RECLAIM = 32 };

value accessor_new(napi_env env, value getter, value setter) {
    accessor *pair = env_allocate(env, sizeof *pair, WITH_REFERENCES);
    if (pair == NULL) return VALUE_EMPTY;
    cell_init(pair,
              ark_kind_accessor |
                  (value_is_sendable(getter) && value_is_sendable(setter) ? 0 : CELL_LOCAL),
              0);
    pair->getter = getter;
    pair->setter = setter;
    return cell_value(pair);
}

static bool is_element(const object *o, value key) {
    return key_is_index(key) && object_descriptor_of(o)->get_element != NULL;
}

const property *object_lookup(napi_env env, object *o, value key, object **holder) {
    for (value link = cell_value(o); link != VALUE_NULL; link = object_prototype(*holder)) {
        *holder = value_cell(link);
        const property *found = shape_find(env, object_shape(*holder), key);
        if (found != NULL) return found;
    }
    return NULL;
}

static value property_content(const object *holder, const property *p) {
    return slot_load(property_slot(holder, object_shape(holder), p));
}

value property_read(napi_env env, object *receiver, const object *holder, const property *p) {
    value content = property_content(holder, p);
    if (!(p->flags & PROPERTY_ACCESSOR)) return content;
    value getter = ((const accessor *)value_cell(content))->getter;
    return getter == VALUE_UNDEFINED
               ? VALUE_UNDEFINED
               : function_call(env, value_cell(getter), cell_value(receiver), 0, NULL);
}

INLINE const property *lookup_and_cache(napi_env env, object *o, value name, value key,
                                        object **holder) {
    const property *found = object_lookup(env, o, key, holder);
    if (found != NULL && *holder == o && name != key && value_is(name, ark_kind_string)) {
        const shape *s = object_shape(o);
        *property_cache_entry(env, s, name) = (struct property_cache_entry){s->id, name, found};
    }
    return found;
}

value object_get_slowly(napi_env env, object *o, value name) {
    value key = key_from_value(env, name);
    if (key == VALUE_EMPTY) return VALUE_EMPTY;
    if (is_element(o, key)) return object_get_element(env, o, (uint32_t)value_integer(key));
    object *holder;
    const property *found = lookup_and_cache(env, o, name, key, &holder);
    return found != NULL ? property_read(env, o, holder, found) : VALUE_UNDEFINED;
}

static bool throw_not_extensible(napi_env env, value key) {
    if (value_is(key, ark_kind_symbol))
        return throw_about_key(env, ark_cause_fixed_layout, key,
                               "Cannot add property in prevent extensions");
    const string *name = value_to_string(env, key);
    const string *message =
        name != NULL
            ? string_format(env, "Cannot add property \"%s\" in prevent extensions", name->bytes)
            : NULL;
    return message != NULL && throw_about_key(env, ark_cause_fixed_layout, key, message->bytes);
}

static slot *overflow_slot(const object *o) { return object_word(o, object_shape(o)->words - 1); }

/* Done before the shape changes, so that a failure changes nothing. */
static bool make_room_for_one_more(napi_env env, object *o) {
    const shape *s = object_shape(o);
    if (s->next_word < s->words - 1) return true;
    const vector *old = value_cell(slot_load(overflow_slot(o)));
    size_t length = vector_length(old);
    if (LARGER(s->next_word, s->words) - s->words < length) return true;
    vector *larger = vector_resized(env, old, 2 * length + 3, true);
    if (larger != NULL) env_store(env, o, overflow_slot(o), cell_value(larger));
    return larger != NULL;
}

bool object_put(napi_env env, object *o, value key, value v, unsigned flags) {
    property wanted = local_property(key, flags);
    shape *next =
        make_room_for_one_more(env, o) ? shape_with(env, object_true_shape(o), &wanted) : NULL;
    if (next == NULL) return false;
    object_change_shape(env, o, next);
    property_write(env, o, next, &wanted, v); /* a local object takes any value */
    return true;
}

bool object_set_slowly(napi_env env, object *o, value name, value v, number_rule numbers) {
    value key = key_from_value(env, name);
    if (key == VALUE_EMPTY) return false;
    if (is_element(o, key))
        return object_set_element(env, o, (uint32_t)value_integer(key), v, ELEMENT_MUST_EXIST);
    object *holder;
    const property *found = lookup_and_cache(env, o, name, key, &holder);
    if (found != NULL && (found->flags & PROPERTY_ACCESSOR)) {
        value setter = ((const accessor *)value_cell(property_content(holder, found)))->setter;
        if (setter == VALUE_UNDEFINED)
            return throw_about_key(env, ark_cause_read_only, key,
                                   "Cannot set property when setter is undefined");
        return function_call(env, value_cell(setter), cell_value(o), 1, &v) != VALUE_EMPTY;
    }
    if (found != NULL && holder == o)
        return store_property(env, o, object_shape(o), found, v, numbers);
    if (found != NULL && !(property_attributes(holder, found) & PROPERTY_WRITABLE))
        return throw_read_only(env, ark_cause_read_only, key);
    if (!object_is_local(o) || cell_has(o, OBJECT_SEALED)) return throw_not_extensible(env, key);
    return object_put(env, o, key, v, PROPERTY_ATTRIBUTES);
}

bool object_forgive_refusal(napi_env env, const object *o) {
    ark_cause cause = error_cause(env->exception);
    bool refused = cause == ark_cause_read_only || cause == ark_cause_frozen ||
                   cause == ark_cause_fixed_layout;
    /* After a setter has run, the exception is the setter's own. */
    if (!refused || !object_is_local(o) ||
        LOAD_RELAXED(&env_mutator(env)->state) == MUTATOR_COMMITTED)
        return false;
    env->exception = VALUE_EMPTY;
    return true;
}

bool object_has_own(napi_env env, const object *o, value key) {
    if (!is_element(o, key)) return shape_find(env, object_shape(o), key) != NULL;
    const object_descriptor *kind = object_descriptor_of(o);
    uint32_t index = (uint32_t)value_integer(key);
    return kind->has_element != NULL ? kind->has_element(o, index) : index < kind->element_count(o);
}

bool object_has(napi_env env, const object *o, value key) {
    object *holder;
    return is_element(o, key) ? object_has_own(env, o, key)
                              : object_lookup(env, (object *)o, key, &holder) != NULL;
}

unsigned property_attributes(const object *o, const property *p) {
    unsigned lost = (cell_has(o, CELL_FROZEN) ? PROPERTY_WRITABLE : 0) |
                    (cell_has(o, CELL_FROZEN | OBJECT_SEALED) ? PROPERTY_CONFIGURABLE : 0);
    return p->flags & PROPERTY_ATTRIBUTES & ~lost;
}

unsigned element_attributes(const object *o) {
    if (cell_has(o, OBJECT_CONTENTS_FROZEN) || cell_kind(o) == ark_kind_boxed)
        return PROPERTY_ENUMERABLE;
    return PROPERTY_ATTRIBUTES;
}

/* Gives the object a new dictionary, its overflow properties packed together. */
static bool repack(napi_env env, object *o) {
    const shape *old = object_true_shape(o);
    shape *packed = shape_as_dictionary(env, old);
    vector *overflow = packed != NULL ? vector_new(env, packed->count, true) : NULL;
    if (overflow == NULL) return false;
    packed->next_word = packed->words;
    for (property *p = packed->table->entries; p < packed->table->entries + packed->count; p++) {
        if (p->word < packed->words) continue;
        slot_init(&overflow->items[packed->next_word - packed->words],
                  slot_load(property_slot(o, old, p)));
        p->word = packed->next_word++;
    }
    env_store(env, o, overflow_slot(o), cell_value(overflow));
    object_change_shape(env, o, packed);
    return true;
}

value object_delete(napi_env env, object *o, value key) {
    if (!object_has_own(env, o, key)) return VALUE_TRUE;
    if (is_element(o, key)) {
        const object_descriptor *kind = object_descriptor_of(o);
        if (kind->delete_element == NULL) return VALUE_FALSE;
        return kind->delete_element(env, o, (uint32_t)value_integer(key)) ? VALUE_TRUE
                                                                          : VALUE_EMPTY;
    }
    shape *s = object_true_shape(o);
    if (!(property_attributes(o, shape_find(env, s, key)) & PROPERTY_CONFIGURABLE))
        return VALUE_FALSE;
    if (!object_is_local(o))
        return throw_about_key(env, ark_cause_fixed_layout, key,
                               "shared obj does not support changing or deleting attributes");
    bool sparse = s->next_word >
                  s->words + FEWEST_WORDS_TO_RECLAIM + 2 * (size_t)(s->count - s->table->removed);
    if ((!s->is_dictionary || sparse) && !repack(env, o)) return VALUE_EMPTY;
    s = object_true_shape(o);
    const property *doomed = shape_search(s, key);
    property_write(env, o, s, doomed, VALUE_EMPTY);
    dictionary_remove(env, s, doomed);
    object_change_shape(env, o, s);
    return VALUE_TRUE;
}

/* What ECMAScript lets a definition do to a property that is not configurable. */
static bool may_redefine(const object *o, const property *p, value v, unsigned flags) {
    unsigned now = property_attributes(o, p) | (p->flags & PROPERTY_ACCESSOR);
    if (now & PROPERTY_CONFIGURABLE) return true;
    return now & PROPERTY_WRITABLE ? (flags | PROPERTY_WRITABLE) == now
                                   : flags == now && same_value_zero(property_content(o, p), v);
}

bool object_define(napi_env env, object *local_object, value key, value v, unsigned attributes) {
    ASSERT_SLOW(object_is_local(local_object), "only a local object can be given properties");
    if (is_element(local_object, key))
        return object_set_element(env, local_object, (uint32_t)value_integer(key), v,
                                  ELEMENT_MAY_APPEND);
    unsigned flags = attributes & PROPERTY_ATTRIBUTES;
    if (value_is(v, ark_kind_accessor)) flags = (flags & ~PROPERTY_WRITABLE) | PROPERTY_ACCESSOR;
    const property *present = shape_find(env, object_shape(local_object), key);
    bool allowed = present != NULL ? may_redefine(local_object, present, v, flags)
                                   : !cell_has(local_object, OBJECT_SEALED);
    return allowed ? object_put(env, local_object, key, v, flags)
                   : throw_about_key(env, ark_cause_fixed_layout, key, "Cannot define property");
}

bool object_define_named(napi_env env, object *local_object, const char *name, value v,
                         unsigned attributes) {
    value key = v != VALUE_EMPTY ? key_from_c_string(env, name) : VALUE_EMPTY;
    return key != VALUE_EMPTY && object_define(env, local_object, key, v, attributes);
}

/* Upstream cannot freeze what its C API has made. */
static bool has_vestige(const shape *s) {
    return s->count > 0 && ((s->table->entries[0].flags | s->table->entries[s->count - 1].flags) &
                            PROPERTY_VESTIGE);
}

bool object_freeze(napi_env env, object *o) {
    bool is_array = cell_kind(o) == ark_kind_array;
    if (!object_is_local(o) && (is_array || has_vestige(object_shape(o))))
        return throw_type_error(env, ark_cause_fixed_layout,
                                "Cannot update sendable object's attributes");
    if (cell_kind(o) == ark_kind_typed_array && object_descriptor_of(o)->element_count(o) != 0)
        return throw_type_error(env, ark_cause_fixed_layout, "Cannot define property");
    object_seal(o);
    cell_set_flags(o, CELL_FROZEN | (is_array ? OBJECT_CONTENTS_FROZEN : 0));
    /* Another thread may have passed the check and not yet written. */
    if (!object_is_local(o)) mutator_await_others(env_mutator(env));
    return true;
}

void object_seal(object *o) {
    if (object_is_local(o)) cell_set_flags(o, OBJECT_SEALED);
}

static void trace_accessor(const void *c, tracer *t) {
    trace_value(t, ((const accessor *)c)->getter);
    trace_value(t, ((const accessor *)c)->setter);
}

AT_LOAD void register_accessors(void) {
    static const cell_descriptor descriptor = {.name = "accessor", .trace = trace_accessor};
    cell_descriptors[ark_kind_accessor] = &descriptor;
}
