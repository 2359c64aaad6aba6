#include "ason/schema.h"

#include <stdlib.h>

#include "ason/formats.h"
#include "containers/immutable.h"
#include "containers/map/map.h"
#include "heap/roots.h"
#include "object/unicode.h"

enum { ANY_COUNT = -1, VALUES_PER_TYPE = 3 };

const char *const token_names[TOKEN_SORTS] = {"null", "bool",  "int",   "float",
                                              "str",  "array", "object"};

static const struct {
    unsigned tokens;
    int member_count;
} kinds[] = {
    [ark_ason_type_any] = {(1 << TOKEN_SORTS) - 1, 0},
    [ark_ason_type_null] = {1 << TOKEN_NULL, 0},
    [ark_ason_type_boolean] = {1 << TOKEN_BOOLEAN, 0},
    [ark_ason_type_integer] = {1 << TOKEN_INTEGER, 0},
    [ark_ason_type_double] = {1 << TOKEN_DOUBLE, 0},
    [ark_ason_type_string] = {1 << TOKEN_STRING, 0},
    [ark_ason_type_array] = {1 << TOKEN_ARRAY, 1},
    [ark_ason_type_set] = {1 << TOKEN_ARRAY, 1},
    [ark_ason_type_tuple] = {1 << TOKEN_ARRAY, 1},
    [ark_ason_type_fixed_tuple] = {1 << TOKEN_ARRAY, ANY_COUNT},
    [ark_ason_type_map] = {1 << TOKEN_OBJECT, 2},
    [ark_ason_type_concurrent_map] = {1 << TOKEN_OBJECT, 2},
    [ark_ason_type_object] = {1 << TOKEN_OBJECT, 0},
    [ark_ason_type_record] = {1 << TOKEN_OBJECT, ANY_COUNT},
    [ark_ason_type_union] = {0, ANY_COUNT},
    [ark_ason_type_tagged] = {1 << TOKEN_OBJECT, ANY_COUNT},
};

static bool refuse(napi_env env, size_t index, const char *problem) {
    return throw_type_error(env, ark_cause_bad_argument, "Type %zu of the schema %s", index,
                            problem);
}

static const shape *instances_of(value v, ark_kind kind) {
    const shape *s = value_is_sendable_class(v) ? class_instance_shape(value_cell(v)) : NULL;
    return s != NULL && s->kind == kind ? s : NULL;
}

/* NULL if there is nothing wrong. */
static const char *problem_of(napi_env env, const ark_ason_type *type, size_t count) {
    if ((unsigned)type->kind >= COUNT_OF(kinds)) return "has an unknown kind";
    int expected = kinds[type->kind].member_count;
    if ((expected != ANY_COUNT && type->member_count != (size_t)expected) ||
        type->member_count > INT32_MAX || (type->member_count > 0 && type->members == NULL))
        return "has the wrong number of members";
    for (size_t i = 0; i < type->member_count; i++)
        if (type->members[i].type >= count ||
            (unsigned)type->members[i].fallback > ark_ason_fallback_hook)
            return "has a member that is out of range";
    value choices = handle_value(env, type->choices), v = handle_value(env, type->value);
    if (type->choices != NULL && !(value_is_map(choices) && value_is_shared_object(choices)))
        return "has choices that are no SendableMap";
    if (type->kind == ark_ason_type_union && (type->choices != NULL || type->hook != 0))
        return "is a union with choices or a hook; give them to its members";
    if (type->kind == ark_ason_type_fixed_tuple && type->value != NULL &&
        instances_of(v, ark_kind_tuple) == NULL)
        return "needs a tag for tuples";
    if (type->format != ark_ason_format_none &&
        (type->kind != ark_ason_type_string || (unsigned)type->format > ark_ason_format_base64))
        return "cannot have that format";
    if (format_is_coded(type->format) && instances_of(v, ark_kind_coded) == NULL)
        return "needs a tag for coded values";
    if (type->kind == ark_ason_type_tagged &&
        (!value_is(v, ark_kind_string) || type->choices == NULL || type->hook != 0))
        return "needs the key of its tag and choices, and takes no hook";
    if (type->kind != ark_ason_type_record) return NULL;
    const shape *s = instances_of(v, ark_kind_object);
    if (s == NULL || s->words != s->count + 1)
        return "needs a Sendable class that extends no container";
    return class_field_count(s) == type->member_count ? NULL : "needs one member for each field";
}

static bool copy_type(napi_env env, ark_ason_schema schema, size_t index,
                      const ark_ason_type *given, schema_member *members, slot *kept) {
    schema_type *type = &schema->types[index];
    unsigned tokens = kinds[given->kind].tokens;
    const string *name = string_from_c(env, given->name != NULL ? given->name
                                            : tokens == 0 ? "one of a union"
                                                          : token_names[__builtin_ctz(tokens)]);
    if (name == NULL) return false;
    if (given->format == ark_ason_format_numeral) tokens |= 1 << TOKEN_INTEGER | 1 << TOKEN_DOUBLE;
    bool is_tagged = given->kind == ark_ason_type_tagged,
         is_refined =
             given->format >= ark_ason_format_date || given->choices != NULL || given->hook != 0,
         has_class = is_tagged || format_is_coded(given->format) ||
                     given->kind == ark_ason_type_record ||
                     given->kind == ark_ason_type_fixed_tuple;
    *type = (schema_type){.kind = given->kind,
                          .format = given->format,
                          .is_refined = is_refined && !is_tagged,
                          .hook = given->hook,
                          .member_count = (uint32_t)given->member_count,
                          .members = members,
                          .class_or_tag = has_class ? handle_value(env, given->value) : VALUE_EMPTY,
                          .choices = handle_value(env, given->choices),
                          .id = unique_id(),
                          .name = name->bytes};
    slot_init(&kept[0], cell_value(name));
    slot_init(&kept[1], type->class_or_tag);
    slot_init(&kept[2], type->choices);
    for (unsigned sort = 0; sort < TOKEN_SORTS; sort++)
        type->handlers[sort] = tokens >> sort & 1 ? type : NULL;
    schema->has_hooks |= type->hook != 0;
    for (size_t i = 0; i < type->member_count; i++) {
        const ark_ason_member *m = &given->members[i];
        members[i] = (schema_member){&schema->types[m->type], m->fallback, m->hook};
        schema->has_hooks |= m->fallback == ark_ason_fallback_hook;
    }
    return true;
}

static bool join_union(napi_env env, ark_ason_schema schema, size_t index) {
    schema_type *type = &schema->types[index];
    for (size_t i = 0; type->kind == ark_ason_type_union && i < type->member_count; i++) {
        const schema_type *alternative = type->members[i].type;
        if (alternative->kind == ark_ason_type_union || alternative->kind == ark_ason_type_any)
            return refuse(env, index, "is a union with a member that is a union, or anything");
        for (unsigned sort = 0; sort < TOKEN_SORTS; sort++) {
            if (alternative->handlers[sort] == NULL) continue;
            if (type->handlers[sort] != NULL)
                return throw_type_error(env, ark_cause_bad_argument,
                                        "%s is ambiguous: %s and %s both come from a JSON %s",
                                        type->name, type->handlers[sort]->name, alternative->name,
                                        token_names[sort]);
            type->handlers[sort] = alternative;
        }
    }
    return true;
}

static bool check_tagged(napi_env env, ark_ason_schema schema, size_t index) {
    const schema_type *type = &schema->types[index];
    for (size_t i = 0; type->kind == ark_ason_type_tagged && i < type->member_count; i++)
        if (type->members[i].type->kind != ark_ason_type_record)
            return refuse(env, index, "has a tag, and a member that is no record");
    return true;
}

static bool fill(napi_env env, ark_ason_schema schema, size_t count, const ark_ason_type *types) {
    vector *kept = vector_new(env, VALUES_PER_TYPE * count, false);
    if (kept == NULL) return false;
    schema_member *members = (schema_member *)&schema->types[count];
    for (size_t i = 0; i < count; members += types[i++].member_count)
        if (!copy_type(env, schema, i, &types[i], members, &kept->items[VALUES_PER_TYPE * i]))
            return false;
    for (size_t i = 0; i < count; i++)
        if (!join_union(env, schema, i) || !check_tagged(env, schema, i)) return false;
    /* Doubles take the integers that nothing else does. */
    for (schema_type *type = schema->types; type < schema->types + count; type++)
        if (type->handlers[TOKEN_INTEGER] == NULL)
            type->handlers[TOKEN_INTEGER] = type->handlers[TOKEN_DOUBLE];
    schema->root = root_new(env_mutator(env), cell_value(kept));
    return schema->root != NULL || env_out_of_memory(env);
}

ark_ason_schema schema_new(napi_env env, size_t count, const ark_ason_type *types) {
    size_t size = sizeof(struct ark_ason_schema__);
    for (size_t i = 0; i < count; i++) {
        const char *problem = problem_of(env, &types[i], count);
        if (problem != NULL) {
            refuse(env, i, problem);
            return NULL;
        }
        size += sizeof(schema_type) + types[i].member_count * sizeof(schema_member);
    }
    ark_ason_schema schema = heap_may_malloc(env_mutator(env)) ? calloc(1, size) : NULL;
    if (schema != NULL ? fill(env, schema, count, types) : env_out_of_memory(env)) return schema;
    free(schema);
    return NULL;
}

void schema_free(ark_ason_schema schema) {
    if (schema != NULL) root_release(schema->root);
    free(schema);
}
