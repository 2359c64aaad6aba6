#include "columns/arrow.h"

#include <errno.h>
#include <stdlib.h>

#include "columns/column.h"

enum { ARROW_NULLABLE = 2, MOST_BUFFERS = 3 };

/* What an exported node owns. The pointers to its children follow it, and then the children. */
typedef struct {
    column *source;
    const void *buffers[MOST_BUFFERS];
} node;

static node *node_new(column *c, size_t child_size) {
    node *n = calloc(1, sizeof *n + c->child_count * (sizeof(void *) + child_size));
    if (n != NULL) n->source = column_retain(c);
    return n;
}

static void node_free(node *n) {
    column_release(n->source);
    free(n);
}

/* ---- Schemas ---- */

static void release_schema(arrow_schema *schema) {
    for (int64_t i = 0; i < schema->child_count; i++)
        if (schema->children[i]->release != NULL) schema->children[i]->release(schema->children[i]);
    node_free(schema->private_data);
    schema->release = NULL;
}

bool arrow_export_schema(column *c, arrow_schema *out) {
    node *n = node_new(c, sizeof *out);
    if (n == NULL) return false;
    arrow_schema **pointers = (arrow_schema **)(n + 1),
                 *children = (arrow_schema *)(pointers + c->child_count);
    *out = (arrow_schema){c->format,
                          c->name,
                          .flags = ARROW_NULLABLE,
                          .children = pointers,
                          .release = release_schema,
                          .private_data = n};
    for (size_t i = 0; i < c->child_count; i++, out->child_count++) {
        if (arrow_export_schema(c->children[i], pointers[i] = &children[i])) continue;
        release_schema(out);
        return false;
    }
    /* Arrow lets neither a map's entries nor its keys be null. */
    if (c->kind == COLUMN_MAP && out->child_count > 0)
        children->flags = children->children[0]->flags = 0;
    return true;
}

/* ---- Arrays ---- */

static void release_array(arrow_array *a) {
    for (int64_t i = 0; i < a->child_count; i++)
        if (a->children[i]->release != NULL) a->children[i]->release(a->children[i]);
    node_free(a->private_data);
    a->release = NULL;
}

static int64_t buffer_count(column_kind kind) {
    return kind == COLUMN_NULL                             ? 0
           : kind == COLUMN_STRUCT                         ? 1
           : kind == COLUMN_STRING || kind == COLUMN_BYTES ? 3
                                                           : 2;
}

static bool export_array(column *c, arrow_array *out) {
    node *n = node_new(c, sizeof *out);
    if (n == NULL) return false;
    n->buffers[0] = c->valid_count < c->length ? c->validity : NULL;
    n->buffers[1] = c->values;
    n->buffers[2] =
        c->text.bytes != NULL ? c->text.bytes : c->values; /* with no text, any address */
    arrow_array **pointers = (arrow_array **)(n + 1),
                *children = (arrow_array *)(pointers + c->child_count);
    *out = (arrow_array){.length = (int64_t)c->length,
                         .null_count = (int64_t)(c->length - c->valid_count),
                         .buffer_count = buffer_count(c->kind),
                         .buffers = n->buffers,
                         .children = pointers,
                         .release = release_array,
                         .private_data = n};
    for (size_t i = 0; i < c->child_count; i++, out->child_count++) {
        if (export_array(c->children[i], pointers[i] = &children[i])) continue;
        release_array(out);
        return false;
    }
    return true;
}

/* ---- Streams ---- */

typedef struct {
    column *root;
    bool has_ended;
} stream_state;

static int get_schema(arrow_stream *stream, arrow_schema *out) {
    return arrow_export_schema(((stream_state *)stream->private_data)->root, out) ? 0 : ENOMEM;
}

static int get_next(arrow_stream *stream, arrow_array *out) {
    stream_state *state = stream->private_data;
    *out = (arrow_array){0};
    if (!state->has_ended && !export_array(state->root, out)) return ENOMEM;
    state->has_ended = true;
    return 0;
}

static const char *get_last_error(arrow_stream *stream) {
    (void)stream;
    return "out of memory";
}

static void release_stream(arrow_stream *stream) {
    column_release(((stream_state *)stream->private_data)->root);
    free(stream->private_data);
    stream->release = NULL;
}

bool arrow_export_stream(column *root, arrow_stream *out) {
    stream_state *state = malloc(sizeof *state);
    if (state == NULL) return false;
    *state = (stream_state){column_retain(root), false};
    *out = (arrow_stream){get_schema, get_next, get_last_error, release_stream, state};
    return true;
}
