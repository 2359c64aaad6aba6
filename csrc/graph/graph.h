/*
 * Graphs: flat records of what a value leads to, on which every deep operation is built.
 *
 * - An object that is entered becomes one node, however often it is met. Items are values, or links
 *   that give a node's index. Nodes are filled in the order of their indices, so nothing recurses.
 * - A graph lies outside the heap and roots all it holds. It changes only while its owner runs,
 *   who first finishes the collector's `tracing` of it.
 * - Each container is read between two writes. The whole is not one moment's picture.
 */
#pragma once

#include "ark/deep.h"
#include "containers/immutable.h"
#include "containers/map/map.h"
#include "graph/capture.h"

typedef struct ark_graph__ graph;
typedef ark_graph_node graph_node;

/* A node of this kind has one item, a native_binding. */
enum { KIND_NATIVE_BINDING = KIND_TABLE + 1 };
/* The contents of some kinds of node. */
enum { VIEW_BUFFER, VIEW_OFFSET, VIEW_LENGTH };
enum { BITS_BYTES, BITS_LENGTH };
enum { ERROR_NAME, ERROR_MESSAGE, ERROR_CAUSE };

#define GRAPH_ENTER VALUE_REMOVED

typedef struct graph_policy {
    /*
     * For a cell that is not a primitive: GRAPH_ENTER, the item to keep, or a failure. `holder` is
     * NULL for the first value. It reaches no safepoint.
     */
    value (*choose)(napi_env env, const struct graph_policy *self, const object *holder, value v);
    /* May be NULL. Gives a node's only item, or GRAPH_ENTER for the usual ones. */
    value (*replace)(napi_env env, const struct graph_policy *self, graph_node *node);
    bool as_data; /* see ark_capture_data */
} graph_policy;

struct ark_graph__ {
    graph_node *nodes;
    value *items;
    size_t node_count, node_capacity, item_count, item_capacity;
    uint32_t *by_address;  /* one more than a node's index; twice the node capacity */
    _Atomic bool received; /* for serialization */
    chore tracing;
    graph *next, **link;
};

/* Whether a kind's objects are nothing but data, once any native data is set aside. */
bool kind_is_data(unsigned kind);
INLINE bool is_constant(value v) {
    return kind_is_immutable(value_kind(v)) && !cell_has(value_cell(v), TUPLE_HOLDS_MUTABLE);
}

/* Only a pause can be sure of it. */
INLINE bool is_being_written(const object *o) {
    unsigned kind = cell_kind(o);
    bool has_scope = kind == ark_kind_array || kind_is_keyed(kind) ||
                     kind == ark_kind_typed_array || kind == ark_kind_bit_vector;
    return has_scope && access_stamp((const container *)o) % 2 == 1;
}

INLINE value *node_fields(const graph *g, const graph_node *node) {
    return &g->items[node->first_item];
}
INLINE value *node_contents(const graph *g, const graph_node *node) {
    return node_fields(g, node) + 2 * (size_t)node->field_count;
}

/* The caller roots `v`. A safepoint. */
graph *graph_capture(napi_env env, value v, const graph_policy *policy);
/* The caller is running, or holds the world's lock. */
void graph_unroot(graph *g);
/* It may take long, and needs neither. */
void graph_free_unrooted(graph *g);
INLINE void graph_free(graph *g) {
    graph_unroot(g);
    graph_free_unrooted(g);
}

/* For a walk of one's own. The last two give false, and throw nothing, if there is no memory. */
graph *graph_new(napi_env env);
/* Makes the object a node with no items, unless it is one. */
bool graph_add_node(graph *g, value v);
/* Replaces the graph's items by the values in a shared object. */
bool graph_list_held(graph *g, const object *o);

/* Gives the object for a node of KIND_NATIVE_BINDING. A safepoint. */
typedef value (*graph_attacher)(napi_env env, value binding);
/*
 * New objects like the captured ones, in a vector by node that it keeps as by env_keep. `attach`
 * may be NULL if there is no such node. A safepoint.
 */
vector *graph_build(napi_env env, const graph *g, graph_attacher attach);
INLINE value built_item(const vector *built, value item) {
    return value_is_link(item) ? slot_load(&built->items[value_link(item)]) : item;
}
