#include "graph/serialize.h"

#include "containers/array/array.h"
#include "containers/buffer/buffer.h"
#include "object/annex.h"
#include "object/strict.h"

static value binding_copy(napi_env env, const native_binding *model) {
    native_binding *copy = env_allocate(env, sizeof *copy, LEAF);
    if (copy == NULL) return VALUE_EMPTY;
    *copy = *model;
    cell_init(copy, KIND_NATIVE_BINDING, 0);
    return cell_value(copy);
}

bool binding_add(napi_env env, object *o, const native_binding *model) {
    value copy = binding_copy(env, model);
    return copy != VALUE_EMPTY && object_attach(env, o, copy);
}

native_binding *binding_of(const object *o) {
    return value_cell(object_attached_of_kind(o, KIND_NATIVE_BINDING));
}

typedef struct {
    graph_policy base;
    serialize_options options;
    map *listed; /* from each listed object to whether it is transferred; may be NULL */
} serialize_policy;

static bool refuse(napi_env env, const char *reason) {
    return throw_type_error(env, ark_cause_bad_argument, "Cannot serialize: %s", reason);
}

static bool is_local_buffer(value v) {
    return value_is(v, ark_kind_array_buffer) && !value_is_sendable(v);
}

static bool read_list(napi_env env, serialize_policy *policy, value list, bool transferred) {
    if (list == VALUE_UNDEFINED) return true;
    if (!value_is(list, ark_kind_array)) return refuse(env, "a list must be an array");
    if (policy->listed == NULL && (!(policy->listed = map_new(env, ark_kind_map, 0, true)) ||
                                   !env_keep(env, cell_value(policy->listed))))
        return false;
    for (size_t i = 0; i < array_length(value_cell(list)); i++) {
        value entry = array_at(value_cell(list), i);
        if (transferred && !is_local_buffer(entry))
            return refuse(env, "only a local ArrayBuffer can be transferred");
        if (!is_local_buffer(entry) && !value_is_shared_object(entry))
            return refuse(env, "only a local ArrayBuffer or a shared object can be cloned");
        value before = map_set(env, policy->listed, entry, boolean_value(transferred));
        if (before == VALUE_EMPTY) return false;
        if (before == boolean_value(!transferred)) return refuse(env, "a buffer is in both lists");
    }
    return true;
}

/* VALUE_TRUE if it is to be transferred, VALUE_FALSE if cloned, else VALUE_REMOVED. */
static value listing(napi_env env, const serialize_policy *policy, value v) {
    return policy->listed != NULL ? map_lookup(env, policy->listed, v) : VALUE_REMOVED;
}

static value choose(napi_env env, const graph_policy *self, const object *holder, value v) {
    const serialize_policy *policy = (const serialize_policy *)self;
    unsigned kind = value_kind(v);
    if (cell_has(value_cell(v), CELL_LOCAL) || kind == ark_kind_symbol) {
        if (value_is_object(v) && (kind_is_data(kind) || binding_of(value_cell(v)) != NULL))
            return GRAPH_ENTER;
        if (holder != NULL && !object_is_local(holder))
            return v; /* a well-known symbol, as a key */
        return throw_type_error(env, ark_cause_not_sendable, "Cannot serialize a local %s",
                                cell_descriptors[kind]->name);
    }
    bool is_cloned = policy->options.clone_by_default ||
                     (holder != NULL && !object_is_local(holder)) ||
                     listing(env, policy, v) == VALUE_FALSE;
    return is_cloned && kind_is_data(kind) && !is_constant(v) ? GRAPH_ENTER : v;
}

static value replace(napi_env env, const graph_policy *self, graph_node *node) {
    const serialize_policy *policy = (const serialize_policy *)self;
    const native_binding *binding = binding_of(value_cell(node->source));
    if (binding != NULL) {
        node->kind = KIND_NATIVE_BINDING;
        return binding_copy(env, binding);
    }
    if (!is_local_buffer(node->source)) return GRAPH_ENTER;
    const array_buffer *b = value_cell(node->source);
    value listed = listing(env, policy, node->source);
    if (listed == VALUE_TRUE || (listed != VALUE_FALSE && policy->options.transfer_by_default))
        return buffer_span(b).length > 0 ? cell_value(buffer_transferable_memory(env, b))
                                         : GRAPH_ENTER;
    value memory = slot_load(&b->memory);
    if (value_is_cell(memory) && ((const buffer_memory *)value_cell(memory))->owner != NULL)
        return refuse(env, "a buffer with external memory can be transferred, but not cloned");
    return GRAPH_ENTER;
}

static bool is_moved_buffer(const graph *g, const graph_node *node) {
    return node->kind == ark_kind_array_buffer &&
           value_is(*node_contents(g, node), KIND_BUFFER_MEMORY);
}

static native_binding *node_binding(const graph *g, const graph_node *node) {
    return node->kind == KIND_NATIVE_BINDING ? value_cell(*node_contents(g, node)) : NULL;
}

static void detach_all(napi_env env, graph *g) {
    mutator_commit(env_mutator(env));
    for (graph_node *node = g->nodes; node < g->nodes + g->node_count; node++) {
        native_binding *binding = node_binding(g, node);
        if (binding != NULL) {
            call frame;
            host_code_begin(env, &frame);
            binding->pointer = binding->detach(env, binding->pointer, binding->hint);
            host_code_end(env, &frame);
        } else if (is_moved_buffer(g, node)) {
            (void)buffer_detach(env, value_cell(node->source)); /* a local one is never frozen */
        }
        chore_finish(&g->tracing);
        if (node->is_local) node->source = VALUE_EMPTY;
    }
}

/* A device writes no less than a word for each value, and the bytes of the buffers it copies. */
static bool is_too_large_for_a_device(const graph *g) {
    enum { MOST_BYTES = 16 << 20 };
    size_t bytes = g->item_count * sizeof(value);
    for (const graph_node *node = g->nodes; node < g->nodes + g->node_count; node++) {
        bytes -= node->field_count * sizeof(value); /* its keys */
        if (node->kind == ark_kind_array_buffer && !is_moved_buffer(g, node))
            bytes += buffer_span(value_cell(node->source)).length;
    }
    return bytes > MOST_BYTES && strict_device_refuses("A device serializes at most 16 MiB");
}

graph *serialize(napi_env env, value v, serialize_options options) {
    serialize_policy policy = {{.choose = choose, .replace = replace}, options, NULL};
    uint32_t top = env->top;
    graph *g = read_list(env, &policy, options.transfer_list, true) &&
                       read_list(env, &policy, options.clone_list, false)
                   ? graph_capture(env, v, &policy.base)
                   : NULL;
    env->top = top;
    if (g != NULL && strict_is_on() && is_too_large_for_a_device(g)) {
        graph_free(g);
        refuse(env, "the data is larger than a device allows");
        return NULL;
    }
    if (g != NULL) detach_all(env, g);
    return g;
}

static value attach(napi_env env, value cell) {
    const native_binding *binding = value_cell(cell);
    call frame;
    host_code_begin(env, &frame);
    napi_value attached = binding->attach(env, binding->pointer, binding->hint);
    env_resume(env);
    value result = attached != NULL ? handle_value(env, attached) : VALUE_UNDEFINED;
    frame_close(env, &frame);
    if (result == VALUE_EMPTY)
        throw_type_error(env, ark_cause_stale_handle, "An attach callback returned a stale handle");
    return env->exception == VALUE_EMPTY ? result : VALUE_EMPTY;
}

value deserialize(napi_env env, graph *g) {
    bool moves_memory = false;
    for (size_t i = 0; i < g->node_count; i++) moves_memory |= is_moved_buffer(g, &g->nodes[i]);
    if (moves_memory && atomic_exchange(&g->received, true))
        return throw_detached(env, "The transferred buffers have been deserialized already");
    uint32_t top = env->top;
    const vector *built = graph_build(env, g, attach);
    env->top = top;
    if (built != NULL) return built_item(built, g->items[0]);
    atomic_store(&g->received, false);
    return VALUE_EMPTY;
}

void serialization_delete(graph *g) {
    for (size_t i = 0; i < g->node_count; i++) {
        const native_binding *binding = node_binding(g, &g->nodes[i]);
        if (binding != NULL && binding->finalize != NULL)
            binding->finalize(binding->pointer, binding->finalize_hint);
    }
    world_lock();
    graph_unroot(g);
    world_unlock();
    graph_free_unrooted(g);
}

AT_LOAD void register_bindings(void) {
    static const cell_descriptor descriptor = {.name = "native binding"};
    cell_descriptors[KIND_NATIVE_BINDING] = &descriptor;
}
