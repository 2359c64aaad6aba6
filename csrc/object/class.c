#include "object/class.h"

#include "object/convert.h"
#include "object/error.h"
#include "object/property.h"
#include "object/unicode.h"

bool class_definition_start(napi_env env, class_definition *definition, class_style style,
                            value name, size_t capacity) {
    *definition = (class_definition){.style = style, .name = name};
    return members_start(env, &definition->instance, capacity) &&
           members_start(env, &definition->statics, capacity) &&
           members_start(env, &definition->prototype, capacity);
}

static bool check_parent(napi_env env, value parent, bool child_is_local) {
    bool is_class =
        value_is_function(parent) && ((const function *)value_cell(parent))->class_id != 0;
    if (child_is_local && value_is_shared_object(parent))
        return throw_type_error(env, ark_cause_not_sendable,
                                "The subclass of sendable class must be a sendable class");
    if (!child_is_local && !value_is_sendable_class(parent))
        return throw_type_error(env, ark_cause_not_sendable,
                                "Class not derived from a sendable object");
    return is_class ||
           throw_type_error(env, ark_cause_bad_argument, "A class can extend only a class");
}

/* Moves what was added since `old_count` to the front. */
static void move_to_front(member_list *list, size_t old_count) {
    for (size_t i = old_count; i < list->count; i++) {
        member last = list->items[list->count - 1];
        memmove(list->items + 1, list->items, (list->count - 1) * sizeof last);
        list->items[0] = last;
    }
}

static unsigned builtin_attributes(const class_definition *definition) {
    return definition->style == CLASS_LOCAL ? napi_default_method : 0;
}

/* Its `constructor` is undefined as yet. */
static object *make_prototype(napi_env env, class_definition *definition, const function *parent) {
    bool is_local = definition->style == CLASS_LOCAL;
    const shape *plain = plain_shape(env, is_local);
    if (plain == NULL) return NULL;
    value above = parent != NULL                     ? class_instance_shape(parent)->prototype
                  : definition->parent == VALUE_NULL ? VALUE_NULL
                                                     : plain->prototype;
    member_list *members = &definition->prototype;
    size_t given = members->count;
    value key = key_from_c_string(env, "constructor");
    bool goes_last = definition->as_node;
    for (size_t i = 0; i < given; i++) goes_last &= members->items[i].property.key != key;
    if (!members_add_plain(members, key, VALUE_UNDEFINED, builtin_attributes(definition)))
        return NULL;
    if (!goes_last) move_to_front(members, given);
    if (definition->style == CLASS_NATIVE && !members_add_vestige(env, members, VALUE_NULL))
        return NULL;
    return members_object(env, shape_new_root(env, PLAIN_LAYOUT, above, is_local), members);
}

static function *make_constructor(napi_env env, class_definition *definition,
                                  const function *parent, const object *prototype) {
    bool is_local = definition->style == CLASS_LOCAL, is_native = definition->style == CLASS_NATIVE;
    shape *root = parent != NULL
                      ? shape_new_root(env, FUNCTION_LAYOUT, cell_value(parent), is_local)
                      : function_root_shape(env, is_local);
    member_list *members = &definition->statics;
    size_t given = members->count;
    /* Upstream leaves a native class's `prototype` property null. */
    if (!members_add_plain(members, key_from_c_string(env, "name"), definition->name,
                           builtin_attributes(definition) & PROPERTY_CONFIGURABLE) ||
        !members_add_plain(members, key_from_c_string(env, "prototype"),
                           is_native ? VALUE_NULL : cell_value(prototype),
                           builtin_attributes(definition) & PROPERTY_WRITABLE) ||
        (is_native && !members_add_plain(members, symbol_well_known(env, SYMBOL_SENDABLE_ELEMENTS),
                                         VALUE_UNDEFINED, 0)))
        return NULL;
    move_to_front(members, given);
    if (is_native && !members_add_vestige(env, members, VALUE_NULL)) return NULL;
    return members_object(env, root, members);
}

static void add_inherited_fields(member_list *fields, const function *parent) {
    const shape *s = parent != NULL ? class_instance_shape(parent) : NULL;
    for (uint32_t i = s != NULL ? class_first_field(s) : 0; s != NULL && i < s->count; i++)
        fields->items[fields->count++] = (member){s->table->entries[i], class_default(parent, i)};
}

static void add_own_fields(member_list *fields, const class_definition *definition) {
    for (size_t i = 0; i < definition->instance.count; i++) {
        member *field = &fields->items[fields->count++];
        *field = definition->instance.items[i];
        if (definition->style == CLASS_NATIVE) field->first = VALUE_UNDEFINED;
    }
}

static shape *add_fields(napi_env env, shape *root, const class_definition *definition,
                         const function *parent) {
    member_list fields;
    size_t inherited = parent != NULL ? class_instance_shape(parent)->count : 0;
    if (!members_start(env, &fields, inherited + 2 * definition->instance.count)) return NULL;
    /* A key keeps its first place and takes its last type, so the child's always wins. */
    if (definition->style == CLASS_NATIVE) {
        if (!members_add_vestige(env, &fields, VALUE_UNDEFINED)) return NULL;
        add_own_fields(&fields, definition);
    }
    add_inherited_fields(&fields, parent);
    add_own_fields(&fields, definition);
    shape *s = members_shape(env, root, &fields);
    vector *defaults = s != NULL ? vector_new(env, s->count, false) : NULL;
    if (defaults == NULL) return NULL;
    for (size_t i = 0; i < fields.count; i++)
        slot_init(&defaults->items[fields.items[i].property.word - root->words],
                  fields.items[i].first);
    slot_init(&root->class_function->defaults, cell_value(defaults));
    return s;
}

static object_layout instance_layout(const class_definition *definition, const function *parent) {
    if (definition->layout.size != 0) return definition->layout;
    if (parent == NULL) return PLAIN_LAYOUT;
    const shape *s = class_instance_shape(parent);
    object_layout layout = shape_base_layout(s);
    if (definition->style == CLASS_LOCAL) layout.size = s->next_word * sizeof(slot);
    return layout;
}

static value argument_source(napi_env env, const void *c, size_t index) {
    (void)env;
    return call_arg(c, index);
}

static value construct_record(napi_env env, const call *c) {
    if (c->new_target == VALUE_EMPTY)
        return throw_type_error(env, ark_cause_bad_argument, "class constructor cannot call");
    return record_fill(env, value_cell(c->receiver), c->argc, argument_source, c, NUMBERS_LOOSE)
               ? c->receiver
               : VALUE_EMPTY;
}

/* Accessors belong on the prototype, wherever they were listed; defaults must be sendable. */
static bool sort_out_fields(napi_env env, class_definition *definition) {
    size_t kept = 0;
    for (size_t i = 0; i < definition->instance.count; i++) {
        member field = definition->instance.items[i];
        if (field.property.flags & PROPERTY_ACCESSOR) {
            definition->prototype.items[definition->prototype.count++] = field;
        } else if (definition->style == CLASS_RECORD && !value_is_sendable(field.first)) {
            return throw_unsendable_member(env, field.property.key);
        } else {
            definition->instance.items[kept++] = field;
        }
    }
    definition->instance.count = kept;
    return true;
}

/* A module's Init runs on each thread, and so defines its class on each. They share a brand. */
static bool brand_for_module(napi_env env, class_definition *definition) {
    if (definition->style != CLASS_NATIVE || definition->brand != VALUE_EMPTY ||
        running_module(env) == NULL)
        return true;
    const string *text =
        string_format(env, "module:%p:%zx:%zu:%s", (const void *)running_module(env),
                      (size_t)definition->constructor.callback, (size_t)definition->instance.count,
                      ((const string *)value_cell(definition->name))->bytes);
    if (text != NULL)
        definition->brand = cell_value(string_intern(env, text->bytes, string_length(text)));
    return definition->brand != VALUE_EMPTY;
}

/* Points the prototype's `constructor`, and the methods that were made for it, at the class. */
static bool adopt_members(napi_env env, function *f, object *prototype,
                          const member_list *members) {
    for (size_t i = 0; i < members->count; i++) {
        function *method = value_cell(members->items[i].first);
        if (value_is_function(members->items[i].first) && cell_has(method, FUNCTION_IS_METHOD) &&
            slot_load(&method->owned) == VALUE_EMPTY)
            slot_init(&method->owned, cell_value(f));
    }
    value key = key_from_c_string(env, "constructor");
    if (key == VALUE_EMPTY) return false;
    const shape *s = object_shape(prototype);
    slot *constructor = property_slot(prototype, s, shape_search(s, key));
    if (slot_load(constructor) == VALUE_UNDEFINED) slot_init(constructor, cell_value(f));
    return true;
}

function *class_define(napi_env env, class_definition *definition) {
    bool is_local = definition->style == CLASS_LOCAL;
    bool has_parent = definition->parent != VALUE_EMPTY && !value_is_nullish(definition->parent);
    if (has_parent && !check_parent(env, definition->parent, is_local)) return NULL;
    if (!sort_out_fields(env, definition) || !brand_for_module(env, definition)) return NULL;
    const function *parent = has_parent ? value_cell(definition->parent) : NULL;
    object *prototype = make_prototype(env, definition, parent);
    function *f = prototype != NULL ? make_constructor(env, definition, parent, prototype) : NULL;
    shape *s = f != NULL ? shape_new_root(env, instance_layout(definition, parent),
                                          cell_value(prototype), is_local)
                         : NULL;
    if (s == NULL) return NULL;
    s->class_function = f;
    if (!is_local && (s = add_fields(env, s, definition, parent)) == NULL) return NULL;

    function_init(env, f, definition->name, definition->constructor);
    if (f->callback == NULL && f->builtin == NULL) f->builtin = construct_record;
    f->class_id = unique_id();
    slot_init(&f->instance_shape, cell_value(s));
    slot_init(&f->parent, cell_value(parent));
    slot_init(&f->brand, definition->brand);
    return adopt_members(env, f, prototype, &definition->prototype) ? f : NULL;
}

bool class_inherit(napi_env env, function *child, function *parent) {
    if (!check_parent(env, cell_value(parent), object_is_local(child))) return false;
    if (child->class_id == 0)
        return throw_type_error(env, ark_cause_bad_argument, "Only a class can extend a class");
    value above = object_prototype(child);
    if (!object_set_prototype(env, &child->base, cell_value(parent))) return false;
    if (!object_set_prototype(env, value_cell(class_instance_shape(child)->prototype),
                              class_instance_shape(parent)->prototype)) {
        shape *own = object_true_shape(child); /* private since the first step */
        heap_store_word(env_mutator(env), own, &own->prototype, above);
        object_change_shape(env, &child->base, own);
        return false;
    }
    env_store(env, child, &child->parent, cell_value(parent));
    return true;
}

value class_has_instance(napi_env env, function *f, value v) {
    if (!value_is_object(v)) return VALUE_FALSE;
    value prototype = f->class_id != 0 ? class_instance_shape(f)->prototype
                                       : object_get_named(env, &f->base, "prototype");
    return prototype != VALUE_EMPTY ? boolean_value(object_inherits(value_cell(v), prototype))
                                    : VALUE_EMPTY;
}

value class_claims(napi_env env, function *f, value v) {
    value key = symbol_well_known(env, SYMBOL_HAS_INSTANCE);
    value judge = key != VALUE_EMPTY ? object_get(env, &f->base, key) : VALUE_EMPTY;
    if (LIKELY(value_is_nullish(judge))) return class_has_instance(env, f, v);
    if (judge == VALUE_EMPTY) return VALUE_EMPTY;
    if (!value_is_function(judge))
        return throw_type_error(env, ark_cause_bad_argument,
                                "Symbol.hasInstance is not a function");
    value answer = function_call(env, value_cell(judge), cell_value(f), 1, &v);
    return answer != VALUE_EMPTY ? boolean_value(value_is_truthy(answer)) : VALUE_EMPTY;
}

static const char *class_name(const function *f) {
    return ((const string *)value_cell(slot_load(&f->name)))->bytes;
}

bool record_refuse_count(napi_env env, const function *sendable_class, size_t count) {
    return throw_type_error(
        env, ark_cause_bad_argument, "%s has %u fields, but was given %zu values",
        class_name(sendable_class), class_field_count(class_instance_shape(sendable_class)), count);
}

value record_default(napi_env env, const function *sendable_class, uint32_t position) {
    value preset = class_default(sendable_class, position);
    if (preset != VALUE_EMPTY) return preset;
    value key = class_instance_shape(sendable_class)->table->entries[position].key;
    const string *name = value_describe(env, key);
    const string *message = name != NULL
                                ? string_format(env, "%s needs a value for its field \"%s\"",
                                                class_name(sendable_class), name->bytes)
                                : NULL;
    return message != NULL && throw_about_key(env, ark_cause_bad_argument, key, message->bytes);
}

const function *constructor_target(napi_env env, function *its_class, value instance) {
    /* A record's filler has no data. */
    bool is_container = its_class->data != NULL && its_class->builtin != NULL;
    bool is_allowed = value_is_sendable_class(cell_value(its_class)) && value_is_object(instance) &&
                      (its_class->callback != NULL || is_container) &&
                      class_has_instance(env, its_class, instance) == VALUE_TRUE;
    return is_allowed ? object_shape(value_cell(instance))->class_function : NULL;
}
