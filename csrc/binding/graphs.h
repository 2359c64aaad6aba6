/* The bulk transfers with which the extension converts whole graphs. */
#pragma once

#include "ark/deep.h"
#include "binding/datum.h"
#include "graph/capture.h"

/* Item 0 is the value itself. The graph belongs to `env`'s thread. */
napi_status ark_graph_capture(napi_env env, napi_value value, ark_capture what, ark_graph *result)
    ARK_PRIVATE(ark_graph_capture);
const ark_graph_node *ark_graph_get_nodes(ark_graph graph, size_t *count)
    ARK_PRIVATE(ark_graph_get_nodes);
/*
 * Reads items, all of which must exist. An absent datum stands for the node whose index is its
 * integer. Text and roots are good until the graph is deleted: do not release them.
 */
void ark_graph_read(ark_graph graph, size_t first, size_t count, ark_datum *items)
    ARK_PRIVATE(ark_graph_read);
/* Reads a node's object likewise. */
void ark_graph_get_source(const ark_graph_node *node, ark_datum *result)
    ARK_PRIVATE(ark_graph_get_source);
/* Never 0. Shared objects with one layout have the same class, and the same fields in order. */
uint64_t ark_graph_get_layout(const ark_graph_node *node) ARK_PRIVATE(ark_graph_get_layout);
void ark_graph_delete(napi_env env, ark_graph graph) ARK_PRIVATE(ark_graph_delete);

/* A deep copy that refuses what `ark_capture_state` refuses. */
napi_status ark_copy_state(napi_env env, napi_value value, napi_value *result)
    ARK_PRIVATE(ark_copy_state);
/* A shared object's mark is any sendable value, which lasts as long as it does; or undefined. */
napi_status ark_set_copy_mark(napi_env env, napi_value object, napi_value mark)
    ARK_PRIVATE(ark_set_copy_mark);
napi_status ark_get_copy_mark(napi_env env, napi_value object, napi_value *result)
    ARK_PRIVATE(ark_get_copy_mark);

/* A SendableArray of `count` elements, or a shared map or set with room for `count` entries. */
napi_status ark_create_container(napi_env env, ark_kind kind, size_t count, napi_value *result)
    ARK_PRIVATE(ark_create_container);
/*
 * Fills a container that is being built: an array from index `start`, a set, or a map from keys and
 * values in turn. Keys compare as in ArkTS. A failure may leave some of the items in it.
 */
napi_status ark_put_items(napi_env env, napi_value container, size_t start, size_t count,
                          const ark_datum *items) ARK_PRIVATE(ark_put_items);
/* The same with keys compared as in Python. It gives the container's new size. */
napi_status ark_put_python_items(napi_env env, napi_value container, size_t start, size_t count,
                                 const ark_datum *items, size_t *size)
    ARK_PRIVATE(ark_put_python_items);
