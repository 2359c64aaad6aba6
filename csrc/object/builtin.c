#include "object/builtin.h"

#include "object/property.h"

static global_entry *globals;

static value interned(napi_env env, const char *name) {
    return cell_value(string_intern(env, name, strlen(name)));
}

value builtin_function(napi_env env, const char *name, builtin body, const void *data) {
    if (body == NULL) return VALUE_UNDEFINED;
    value its_name = interned(env, name);
    if (its_name == VALUE_EMPTY) return VALUE_EMPTY;
    return cell_value(
        function_new(env, its_name, (function_body){.builtin = body, .data = (void *)data}, false));
}

static value member_content(napi_env env, const builtin_member *m) {
    if (m->method != NULL) return builtin_function(env, m->name, m->method, m->data);
    value getter = builtin_function(env, m->name, m->getter, m->data),
          setter = builtin_function(env, m->name, m->setter, m->data);
    return getter != VALUE_EMPTY && setter != VALUE_EMPTY ? accessor_new(env, getter, setter)
                                                          : VALUE_EMPTY;
}

bool builtin_add_members(napi_env env, const builtin_member *members, bool for_local,
                         member_list *prototype, member_list *statics) {
    for (const builtin_member *m = members; m != NULL && m->name != NULL; m++) {
        value key =
            m->symbol != SYMBOL_NONE ? symbol_well_known(env, m->symbol) : interned(env, m->name);
        if (!members_add_plain(m->is_static ? statics : prototype, key, member_content(env, m),
                               for_local ? napi_default_method : 0))
            return false;
    }
    return true;
}

value builtin_class_build(napi_env env, intrinsic *self) {
    const builtin_class *described = (const builtin_class *)self;
    size_t capacity = BUILTIN_EXTRA_MEMBERS;
    for (const builtin_member *m = described->members; m != NULL && m->name != NULL; m++)
        capacity++;
    value name = interned(env, described->name);
    class_definition definition;
    if (name == VALUE_EMPTY ||
        !class_definition_start(env, &definition, self->shared ? CLASS_RECORD : CLASS_LOCAL, name,
                                capacity))
        return VALUE_EMPTY;
    definition.brand = self->shared ? name : VALUE_EMPTY;
    definition.layout = described->layout;
    definition.constructor =
        (function_body){.builtin = described->construct, .data = (void *)described->data};
    if (described->parent != NULL &&
        (definition.parent = intrinsic_get(env, &described->parent->intrinsic)) == VALUE_EMPTY)
        return VALUE_EMPTY;
    if (!builtin_add_members(env, described->members, !self->shared, &definition.prototype,
                             &definition.statics))
        return VALUE_EMPTY;
    if (described->extend != NULL && !described->extend(env, described, &definition))
        return VALUE_EMPTY;
    return cell_value(class_define(env, &definition));
}

bool builtin_has_instance(const builtin_class *described, value v) {
    const function *f = value_is_object(v) ? object_shape(value_cell(v))->class_function : NULL;
    for (; f != NULL; f = value_cell(slot_load(&f->parent)))
        if (f->builtin == described->construct) return f->data == described->data;
    return false;
}

void global_add(global_entry *entry) {
    entry->next = globals;
    globals = entry;
}

void global_add_class(global_entry *entry, builtin_class *described) {
    *entry = (global_entry){.name = described->name, .content = &described->intrinsic};
    global_add(entry);
}

static value build_global(napi_env env, intrinsic *self) {
    (void)self;
    object *global = plain_object_new(env, true);
    value tag = symbol_well_known(env, SYMBOL_TO_STRING_TAG), name = interned(env, "global");
    if (global == NULL || tag == VALUE_EMPTY || name == VALUE_EMPTY ||
        !object_define(env, global, tag, name, PROPERTY_CONFIGURABLE) ||
        !object_define_named(env, global, "globalThis", cell_value(global), napi_default_method))
        return VALUE_EMPTY;
    for (const global_entry *entry = globals; entry != NULL; entry = entry->next)
        if (!object_define_named(env, global, entry->name, intrinsic_get(env, entry->content),
                                 napi_default_method))
            return VALUE_EMPTY;
    return cell_value(global);
}

object *global_object(napi_env env) {
    static intrinsic global = {.build = build_global};
    return value_cell(intrinsic_get(env, &global));
}
