/**
 * Operations on all that a value leads to. None of them recurses, and each keeps cycles and
 * aliasing. Functions, externals, channels, locks and conditions are neither entered nor copied.
 */
#ifndef ARK_DEEP_H
#define ARK_DEEP_H

#include "binding.h"

EXTERN_C_START

/**
 * Makes a sendable value, and all that it holds, read-only for good. It stops the world, so no
 * thread sees it half done. It throws, with nothing changed, if it meets a container that is being
 * written or a buffer that is on loan for writing.
 */
NAPI_EXTERN napi_status ark_freeze_deep(napi_env env, napi_value value);

/**
 * A copy with the same classes, which is not frozen. No constructor runs. It throws if it would
 * have to copy an object that has native data. `copies` is NULL or a SendableMap from objects to
 * their copies, which a deep copy uses and extends.
 */
NAPI_EXTERN napi_status ark_copy(napi_env env, napi_value value, bool deep, napi_value copies,
                                 napi_value *result);

/** As `napi_serialize_inner`, but a failure throws an error that says why. */
NAPI_EXTERN napi_status ark_serialize(napi_env env, napi_value value, napi_value transfer_list,
                                      napi_value clone_list, bool transfer_by_default,
                                      bool clone_sendables_by_default, void **result);
/** As `napi_delete_serialization_data`, with no env. NULL is ignored. */
NAPI_EXTERN void ark_delete_serialization(void *data);

/** For bindings, as is the rest: a flat record of what a value led to when it was captured. */
typedef struct ark_graph__ *ark_graph;

typedef enum {
    /** Only tuples are entered. */
    ark_capture_tuples,
    /**
     * What a user would call the data. Fields are the enumerable properties, getters included. A
     * view's one item is its bytes. Errors and objects with native data are not entered.
     */
    ark_capture_data,
    /**
     * All that it takes to make shared objects again elsewhere. A view's items are its buffer, byte
     * offset and length. It throws on what has a meaning only in this process.
     */
    ark_capture_state,
} ark_capture;

/**
 * One object. Its items are its fields' keys and values in turn, and then its contents: elements,
 * or keys and values in turn. A buffer has its bytes, and a BitVector its bytes and length.
 */
typedef struct {
    /** The object itself; see `ark_graph_get_source`. */
    uint64_t source;
    size_t first_item;
    uint32_t field_count;
    uint32_t content_count;
    /** A sparse local array's elements that come after its contents. */
    uint32_t trailing_holes;
    /** An `ark_kind`. */
    uint8_t kind;
    /** A typed array's `napi_typedarray_type`. */
    uint8_t variant;
    bool is_local;
} ark_graph_node;

/** Item 0 is the value itself. The graph belongs to `env`'s thread. */
NAPI_EXTERN napi_status ark_graph_capture(napi_env env, napi_value value, ark_capture what,
                                          ark_graph *result);
NAPI_EXTERN const ark_graph_node *ark_graph_get_nodes(ark_graph graph, size_t *count);
/**
 * Reads items, all of which must exist. An absent datum stands for the node whose index is its
 * integer. Text and roots are on loan until the graph is deleted: do not release them.
 */
NAPI_EXTERN void ark_graph_read(ark_graph graph, size_t first, size_t count, ark_datum *items);
/** Lends a node's object likewise. */
NAPI_EXTERN void ark_graph_get_source(const ark_graph_node *node, ark_datum *result);
/** Never 0. Shared objects with one layout have the same class, and the same fields in order. */
NAPI_EXTERN uint64_t ark_graph_get_layout(const ark_graph_node *node);
NAPI_EXTERN void ark_graph_delete(ark_graph graph);

/** A SendableArray of `count` elements, or a shared map or set with room for `count` entries. */
NAPI_EXTERN napi_status ark_create_container(napi_env env, ark_kind kind, size_t count,
                                             napi_value *result);
/**
 * Fills a container that is being built: an array from index `start`, a set, or a map from keys and
 * values in turn. A failure may leave some of the items in it.
 */
NAPI_EXTERN napi_status ark_put_items(napi_env env, napi_value container, size_t start,
                                      size_t count, const ark_datum *items);

EXTERN_C_END

#endif
