/*
 * A survey numbers every live cell, breadth first from the roots, and names the references.
 *
 * - It is read inside one pause, and none of it outlives that but its texts.
 * - A node comes after its parent, which lies on a shortest path from a root.
 * - What is in a backing store counts as held by the store's owner, where it has a name.
 * - When memory runs out it sets `failed` and goes on doing nothing.
 */
#pragma once

#include "object/env.h"

enum { LABEL_BYTES = 1024 };

#define NO_NODE UINT32_MAX

typedef enum {
    EDGE_PROPERTY, /* `key` is its key */
    EDGE_ELEMENT,  /* `key` is its index */
    EDGE_ENTRY,    /* `key` is its key in a map */
    EDGE_INTERNAL,
    EDGE_STORE, /* to a backing store whose contents the other edges have shown */
} edge_type;

typedef struct {
    edge_type type;
    value key;
    const char *name; /* of the last two types */
} survey_edge;

typedef struct {
    const cell *cell;
    uint32_t parent; /* NO_NODE if a root holds it */
    bool is_shown_store;
} survey_node;

typedef struct {
    const cell *cell;
    const char *kind;
    napi_env env;
    const slot *place; /* may be NULL */
} survey_root;

/* Distinct texts, numbered in order. Each ends with a NUL. */
typedef struct {
    char *bytes;
    size_t used, capacity;
    size_t *starts;
    uint32_t *index; /* one more than a text's number; as long as `starts` may get, twice over */
    uint32_t count, mask;
} text_table;

typedef struct survey {
    /* The caller's. `read` runs in the pause, once the nodes are numbered. */
    void (*read)(struct survey *s);
    /* Each hides one such root, of that env or of none, and notes its place. */
    survey_root ignored[2];

    survey_node *nodes;
    survey_root *roots;
    size_t node_count, node_capacity, root_count, root_capacity, edge_count;
    text_table texts;
    bool failed;
    tracer marker;
} survey;

/* The caller is not running, and afterwards frees the texts. False if memory ran out. */
bool survey_run(survey *s);
void survey_free_texts(survey *s);

typedef void (*edge_visitor)(void *context, survey_edge edge, const cell *to);
void survey_edges(const survey_node *from, edge_visitor visit, void *context);

/* NO_NODE if only an ignored root leads to the cell. */
uint32_t survey_find(const cell *c);
/* The same in every survey for as long as the cell lives. */
uint64_t survey_lasting_id(const cell *c);

/* Zeroed, or NULL with `failed` set. */
void *survey_calloc(survey *s, size_t count, size_t size);
/* The array with room for one more item, or NULL with `failed` set and the old one intact. */
void *survey_room(survey *s, void *items, size_t count, size_t *capacity, size_t size);

/* The text's number. It is cut to LABEL_BYTES. */
uint32_t survey_text(survey *s, const char *bytes, size_t length);
INLINE uint32_t survey_c_text(survey *s, const char *text) {
    return survey_text(s, text, strlen(text));
}
/* Good until the next text is added. */
INLINE const char *survey_text_bytes(const survey *s, uint32_t number) {
    return s->texts.bytes + s->texts.starts[number];
}
INLINE size_t survey_text_length(const survey *s, uint32_t number) {
    return s->texts.starts[number + 1] - s->texts.starts[number] - 1;
}

/* These two give texts. The second is for the edge's key. */
uint32_t survey_class_name(survey *s, const cell *c);
uint32_t survey_key_name(survey *s, value key);

/* False for backing stores, shapes and the like. */
INLINE bool cell_is_users(const cell *c) { return cell_kind(c) < KIND_VECTOR; }
