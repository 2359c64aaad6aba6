#include "graph/deep.h"

#include "object/annex.h"
#include "object/frozen_class.h"

static bool has_native_data(const object *o) { return object_native_field_count(o) != 0; }

static value refuse(napi_env env, const char *verb, value v, const char *reason) {
    const function *its_class =
        value_is_object(v) ? object_shape(value_cell(v))->class_function : NULL;
    const char *name = its_class != NULL
                           ? ((const string *)value_cell(slot_load(&its_class->name)))->bytes
                           : cell_descriptors[value_kind(v)]->name;
    return throw_type_error(env, ark_cause_bad_argument, "Cannot %s this %s: %s", verb, name,
                            reason);
}

typedef struct {
    graph_policy base;
    bool deep;
    const map *copies;
} copy_policy;

/* The map of copies would take equal values for one. */
static bool has_identity(value v) {
    return !value_is(v, ark_kind_tuple) && record_compared_words(v) == NULL;
}

static value choose_to_copy(napi_env env, const graph_policy *self, const object *holder, value v) {
    const copy_policy *policy = (const copy_policy *)self;
    const object *o = value_cell(v);
    unsigned kind = cell_kind(o);
    bool is_own_buffer =
        kind == ark_kind_array_buffer && holder != NULL &&
        (cell_kind(holder) == ark_kind_typed_array || cell_kind(holder) == ark_kind_data_view);
    if (!kind_is_data(kind) || is_constant(v) || !(policy->deep || holder == NULL || is_own_buffer))
        return v;
    if (has_native_data(o)) return refuse(env, "copy", v, "it has native data");
    if (kind == ark_kind_object && object_is_local(o) && object_shape(o)->class_function != NULL)
        return refuse(env, "copy", v, "its class is not Sendable");
    return policy->copies != NULL && has_identity(v) ? map_lookup(env, policy->copies, v)
                                                     : GRAPH_ENTER;
}

static bool note_copies(napi_env env, map *copies, const graph *g, const vector *built) {
    MAP_WRITE_SCOPE(env, copies);
    if (!map_reserve(env, copies, g->node_count)) return false;
    for (size_t i = 0; i < g->node_count; i++) {
        if (g->nodes[i].is_local || !has_identity(g->nodes[i].source)) continue;
        table_key key = key_of_value(g->nodes[i].source);
        if (!map_put(env, copies, &key, slot_load(&built->items[i]))) return false;
    }
    return true;
}

static value copy_by(napi_env env, value v, const graph_policy *policy, map *copies) {
    graph *g = graph_capture(env, v, policy);
    if (g == NULL) return VALUE_EMPTY;
    uint32_t top = env->top;
    const vector *built = graph_build(env, g, NULL);
    bool done = built != NULL && (copies == NULL || note_copies(env, copies, g, built));
    value copy = done ? built_item(built, g->items[0]) : VALUE_EMPTY;
    env->top = top;
    graph_free(g);
    return copy;
}

value deep_copy(napi_env env, value v, bool deep, map *copies) {
    _Static_assert(GRAPH_ENTER == VALUE_REMOVED, "what has no copy yet is entered");
    if (!deep) copies = NULL;
    copy_policy policy = {{.choose = choose_to_copy}, deep, copies};
    return copy_by(env, v, &policy.base, copies);
}

static value choose_tuples(napi_env env, const graph_policy *self, const object *holder, value v) {
    (void)env, (void)self, (void)holder;
    return value_is(v, ark_kind_tuple) ? GRAPH_ENTER : v;
}

static value choose_data(napi_env env, const graph_policy *self, const object *holder, value v) {
    (void)env, (void)self, (void)holder;
    unsigned kind = value_kind(v);
    bool has_plain_form = kind == ark_kind_object || kind == ark_kind_tuple ||
                          (kind >= ark_kind_array && kind <= ark_kind_bit_vector);
    return has_plain_form && !has_native_data(value_cell(v)) ? GRAPH_ENTER : v;
}

static value choose_state(napi_env env, const graph_policy *self, const object *holder, value v) {
    (void)self, (void)holder;
    const char *verb = "take a snapshot of";
    unsigned kind = value_kind(v);
    if (!value_is_sendable(v)) return refuse(env, verb, v, "it is not sendable");
    if (!kind_is_data(kind)) return refuse(env, verb, v, "it has a meaning only in this process");
    if (has_native_data(value_cell(v))) return refuse(env, verb, v, "it has native data");
    return kind == ark_kind_bytes || kind == ark_kind_coded ? v : GRAPH_ENTER;
}

static value choose_state_to_copy(napi_env env, const graph_policy *self, const object *holder,
                                  value v) {
    value choice = choose_state(env, self, holder, v);
    return choice == GRAPH_ENTER && is_constant(v) ? v : choice;
}

value deep_copy_state(napi_env env, value v) {
    static const graph_policy policy = {.choose = choose_state_to_copy};
    return copy_by(env, v, &policy, NULL);
}

graph *deep_capture(napi_env env, value v, ark_capture what) {
    static const graph_policy policies[] = {
        [ark_capture_tuples] = {.choose = choose_tuples},
        [ark_capture_data] = {.choose = choose_data, .as_data = true},
        [ark_capture_state] = {.choose = choose_state},
    };
    return graph_capture(env, v, &policies[what]);
}
