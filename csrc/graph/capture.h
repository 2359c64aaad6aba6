/* What a captured graph looks like to its reader. */
#pragma once

#include "heap/base.h"

/* A flat record of what a value led to when it was captured. */
typedef struct ark_graph__ *ark_graph;

typedef enum {
    /* Only tuples are entered. */
    ark_capture_tuples,
    /*
     * What a user would call the data. Fields are the enumerable properties, getters included. A
     * view's one item is its bytes. Errors and objects with native data are not entered.
     */
    ark_capture_data,
    /*
     * All that it takes to make shared objects again elsewhere. A view's items are its buffer, byte
     * offset and length. It throws on what has a meaning only in this process.
     */
    ark_capture_state,
} ark_capture;

/*
 * One object. Its items are its fields' keys and values in turn, and then its contents: elements,
 * or keys and values in turn. A buffer has its bytes, and a BitVector its bytes and length.
 */
typedef struct {
    /* The object itself; see `ark_graph_get_source`. */
    uint64_t source;
    size_t first_item;
    uint32_t field_count;
    uint32_t content_count;
    /* A sparse local array's elements that come after its contents. */
    uint32_t trailing_holes;
    /* An `ark_kind`. */
    uint8_t kind;
    /* A typed array's `napi_typedarray_type`. */
    uint8_t variant;
    bool is_local;
} ark_graph_node;
