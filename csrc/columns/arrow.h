/*
 * A finished table through Arrow's C data and C stream interfaces, whose layouts these are.
 *
 * - Nothing is copied. Each exported node holds a reference to its own column, so a consumer may
 *   move a child out and release the rest.
 * - None of it needs an env, the heap or Python, so a consumer may call it from any thread.
 */
#pragma once

#include "heap/base.h"

typedef struct column column;

size_t column_length(const column *c) ARK_PRIVATE(column_length);
/* NULL past the last child. */
const char *column_child_name(const column *c, size_t index) ARK_PRIVATE(column_child_name);
void column_release(column *c) ARK_PRIVATE(column_release);

typedef struct arrow_schema {
    const char *format, *name, *metadata;
    int64_t flags, child_count;
    struct arrow_schema **children, *dictionary;
    void (*release)(struct arrow_schema *);
    void *private_data;
} arrow_schema;

typedef struct arrow_array {
    int64_t length, null_count, offset, buffer_count, child_count;
    const void **buffers;
    struct arrow_array **children, *dictionary;
    void (*release)(struct arrow_array *);
    void *private_data;
} arrow_array;

typedef struct arrow_stream {
    int (*get_schema)(struct arrow_stream *, arrow_schema *);
    int (*get_next)(struct arrow_stream *, arrow_array *);
    const char *(*get_last_error)(struct arrow_stream *);
    void (*release)(struct arrow_stream *);
    void *private_data;
} arrow_stream;

/* Each is false if there is no memory, and then leaves nothing to release. */
bool arrow_export_schema(column *c, arrow_schema *out) ARK_PRIVATE(arrow_export_schema);
/* The stream has one batch. */
bool arrow_export_stream(column *root, arrow_stream *out) ARK_PRIVATE(arrow_export_stream);
