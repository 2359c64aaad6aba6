/*
 * Serialization data: a graph that holds nothing local, and so belongs to no env.
 *
 * - Serializing has no effect, such as detaching a buffer, until nothing can fail any more.
 * - The data does not change afterwards, so several threads may deserialize it at once.
 */
#pragma once

#include "graph/graph.h"
#include "napi/ohos/serialization.h"

/* What makes an object travel as native data. A graph has a copy, with the detached pointer. */
typedef struct {
    cell cell;
    napi_native_binding_detach_callback detach;
    napi_native_binding_attach_callback attach;
    void *pointer, *hint;
    napi_detach_finalize_callback finalize;
    void *finalize_hint;
} native_binding;

/* For a local object. It hides any earlier one. The header of `model` is ignored. */
bool binding_add(napi_env env, object *o, const native_binding *model);
/* NULL if the object has none. */
native_binding *binding_of(const object *o);

typedef struct {
    value transfer_list, clone_list; /* each an array or undefined */
    bool transfer_by_default, clone_by_default;
} serialize_options;

/* Both are safepoints: root the value and the lists. */
graph *serialize(napi_env env, value v, serialize_options options);
value deserialize(napi_env env, graph *g);
/* The caller is not running. */
void serialization_delete(graph *g);
