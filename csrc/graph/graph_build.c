/* New objects from a graph: first all of them empty, so that cycles close, and then their items. */
#include <stdlib.h>

#include "builtins/date.h"
#include "containers/array/array.h"
#include "containers/buffer/bit_vector.h"
#include "containers/buffer/buffer.h"
#include "graph/graph.h"
#include "object/property.h"

typedef struct {
    napi_env env;
    const graph *g;
    vector *built;
} building;

static value content(const building *job, const graph_node *node, size_t index) {
    return built_item(job->built, node_contents(job->g, node)[index]);
}

static bool is_view(const graph_node *node) {
    return node->kind == ark_kind_typed_array || node->kind == ark_kind_data_view;
}

static value new_error(const building *job, const graph_node *node) {
    value name = content(job, node, ERROR_NAME);
    error_type type = error_type_named(name);
    value fresh = error_new(job->env, type < ERROR_TYPES ? type : ERROR_PLAIN,
                            (ark_cause)value_integer(content(job, node, ERROR_CAUSE)), VALUE_EMPTY,
                            content(job, node, ERROR_MESSAGE));
    if (fresh == VALUE_EMPTY || type < ERROR_TYPES) return fresh;
    return object_define_named(job->env, value_cell(fresh), "name", name, napi_default_method)
               ? fresh
               : VALUE_EMPTY;
}

static void *new_local(const building *job, const graph_node *node) {
    napi_env env = job->env;
    switch (node->kind) {
    case ark_kind_array: return array_new(env, 0, true);
    case ark_kind_map:
    case ark_kind_set: return map_new(env, node->kind, 0, true);
    case ark_kind_array_buffer: return builtin_new(env, &array_buffer_classes[true]);
    case ark_kind_typed_array: return builtin_new(env, &typed_array_classes[true][node->variant]);
    case ark_kind_data_view: return builtin_new(env, &data_view_class);
    case ark_kind_date: return date_new(env, value_double(content(job, node, 0)));
    case ark_kind_boxed: return value_to_object(env, content(job, node, 0));
    case ark_kind_error: return value_cell(new_error(job, node));
    default: return plain_object_new(env, true);
    }
}

/* The content is the bytes to copy, or the memory of a buffer that was moved. */
static bool fill_buffer(napi_env env, array_buffer *b, value content) {
    if (value_is(content, KIND_BUFFER_MEMORY)) {
        env_store(env, b, &b->memory, content);
        return true;
    }
    const bytes *data = value_cell(content);
    if (!buffer_init(env, b, data->length)) return false;
    memcpy(buffer_span(b).bytes, data->data, data->length);
    return true;
}

static value new_shell(const building *job, const graph_node *node) {
    void *fresh = node->is_local
                      ? new_local(job, node)
                      : object_new(job->env, object_true_shape(value_cell(node->source)));
    bool failed = fresh == NULL || (node->kind == ark_kind_array_buffer &&
                                    !fill_buffer(job->env, fresh, content(job, node, 0)));
    return failed ? VALUE_EMPTY : cell_value(fresh);
}

static value new_tuple(const building *job, const graph_node *node) {
    const function *tag = object_shape(value_cell(node->source))->class_function;
    tuple *t = tuple_start(job->env, tag, node->content_count);
    if (t == NULL) return VALUE_EMPTY;
    for (size_t i = 0; i < node->content_count; i++) slot_init(&t->items[i], content(job, node, i));
    return tuple_finish(job->env, t);
}

static int by_weight(const void *a, const void *b) {
    const tuple *first = value_cell((*(const graph_node *const *)a)->source),
                *second = value_cell((*(const graph_node *const *)b)->source);
    return (first->weight > second->weight) - (first->weight < second->weight);
}

/* A tuple needs its items first, and is heavier than any of them. */
static bool make_tuples(const building *job, size_t count) {
    const graph *g = job->g;
    const graph_node **order = (const graph_node **)env_scratch(job->env, count, sizeof *order);
    if (order == NULL) return false;
    for (size_t i = 0, found = 0; found < count; i++)
        if (g->nodes[i].kind == ark_kind_tuple) order[found++] = &g->nodes[i];
    qsort((void *)order, count, sizeof *order, by_weight);
    for (size_t i = 0; i < count; i++) {
        value fresh = new_tuple(job, order[i]);
        if (fresh == VALUE_EMPTY) return false;
        vector_store(job->env, job->built, (size_t)(order[i] - g->nodes), fresh);
    }
    return true;
}

static bool fill_fields(const building *job, const graph_node *node, object *o) {
    const value *field = node_fields(job->g, node);
    for (uint32_t i = 0; i < node->field_count; i++, field += 2) {
        value v = built_item(job->built, field[1]);
        if (node->is_local) {
            if (!object_define(job->env, o, field[0], v, napi_default_jsproperty)) return false;
            continue;
        }
        const property *p = shape_find(job->env, object_shape(o), field[0]);
        /* What replaces an object in the copy may be of a class that the field refuses. */
        if (value_is_object(v) && !(v = field_convert(job->env, p, v, NUMBERS_EXACT))) return false;
        property_write(job->env, o, object_shape(o), p, v);
    }
    return true;
}

static bool fill_array(const building *job, const graph_node *node, array *a) {
    STORE_RELAXED(&a->length, node->trailing_holes);
    if (node->content_count == 0) return true;
    vector *elements = vector_new(job->env, node->content_count, node->is_local);
    if (elements == NULL) return false;
    env_store(job->env, a, &a->store, cell_value(elements));
    for (size_t i = 0; i < node->content_count; i++)
        if (node_contents(job->g, node)[i] != VALUE_EMPTY &&
            !array_store(job->env, a, &elements->items[i], content(job, node, i)))
            return false;
    STORE_RELEASE(&a->length, node->content_count + node->trailing_holes);
    return true;
}

static bool fill_map(const building *job, const graph_node *node, map *m) {
    size_t width = node->kind == ark_kind_set ? 1 : 2;
    if (!map_reserve(job->env, m, node->content_count / width)) return false;
    for (size_t i = 0; i < node->content_count; i += width) {
        table_key key = key_of_value(content(job, node, i));
        if (!map_put(job->env, m, &key, content(job, node, i + width - 1))) return false;
    }
    return true;
}

static bool fill_view(const building *job, const graph_node *node, buffer_view *v) {
    value buffer = content(job, node, VIEW_BUFFER);
    return !value_is(buffer, ark_kind_array_buffer) ||
           view_init(job->env, v, value_cell(buffer),
                     (size_t)value_integer(content(job, node, VIEW_OFFSET)),
                     (size_t)value_integer(content(job, node, VIEW_LENGTH)));
}

static bool fill_bits(const building *job, const graph_node *node, bit_vector *v) {
    const bytes *packed = value_cell(content(job, node, BITS_BYTES));
    size_t length = (size_t)value_integer(content(job, node, BITS_LENGTH));
    const bit_vector *copy = bit_vector_from_bytes(job->env, (const uint8_t *)packed->data, length);
    if (copy == NULL) return false;
    env_store(job->env, v, &v->words, slot_load(&copy->words));
    STORE_RELEASE(&v->length, length);
    return true;
}

static bool fill(const building *job, const graph_node *node, void *o) {
    if (!fill_fields(job, node, o)) return false;
    if (kind_is_keyed(node->kind)) return fill_map(job, node, o);
    if (node->kind == ark_kind_array) return fill_array(job, node, o);
    if (is_view(node)) return fill_view(job, node, o);
    return node->kind != ark_kind_bit_vector || fill_bits(job, node, o);
}

vector *graph_build(napi_env env, const graph *g, graph_attacher attach) {
    building job = {env, g, vector_new(env, g->node_count, true)};
    if (job.built == NULL || !env_keep(env, cell_value(job.built))) return NULL;
    size_t tuples = 0;
    for (size_t i = 0; i < g->node_count; i++) {
        const graph_node *node = &g->nodes[i];
        if (node->kind == ark_kind_tuple) {
            tuples++;
            continue;
        }
        env_poll(env);
        value fresh = node->kind == KIND_NATIVE_BINDING ? attach(env, content(&job, node, 0))
                                                        : new_shell(&job, node);
        if (fresh == VALUE_EMPTY) return NULL;
        vector_store(env, job.built, i, fresh);
    }
    if (tuples > 0 && !make_tuples(&job, tuples)) return NULL;
    /* Maps and sets go last, since a key may be hashed by its fields. */
    for (int keyed = 0; keyed <= 1; keyed++) {
        for (size_t i = 0; i < g->node_count; i++) {
            if (kind_is_keyed(g->nodes[i].kind) != keyed) continue;
            env_poll(env);
            if (!fill(&job, &g->nodes[i], value_cell(slot_load(&job.built->items[i])))) return NULL;
        }
    }
    return job.built;
}
