#include "columns/column.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "ason/path.h"
#include "object/error.h"
#include "object/unicode.h"

const column_traits traits_of_kind[COLUMN_KINDS] = {
    [COLUMN_NULL] = {"None", "n", 0},
    [COLUMN_BOOLEAN] = {"bool", "b", 1},
    [COLUMN_INTEGER] = {"int", "l", 64},
    [COLUMN_DOUBLE] = {"float", "g", 64},
    [COLUMN_DATE] = {"date", "tdD", 32},
    [COLUMN_TIME] = {"time", "ttu", 64},
    [COLUMN_DATETIME] = {"datetime", "tsu:", 64},
    [COLUMN_DURATION] = {"timedelta", "tDu", 64},
    [COLUMN_DECIMAL] = {"Decimal", "d:", 128},
    [COLUMN_STRING] = {"str", "U", 64},
    [COLUMN_BYTES] = {"bytes", "Z", 64},
    [COLUMN_LIST] = {"array", "+L", 64},
    [COLUMN_MAP] = {"map", "+m", 32},
    [COLUMN_STRUCT] = {"record", "+s", 0},
};

bool column_refuse(napi_env env, const column *c, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const string *reason = string_format_list(env, format, arguments);
    va_end(arguments);
    json_path path = {0};
    for (; c->parent != NULL; c = c->parent) path_prepend_name(&path, c->name, strlen(c->name));
    return reason != NULL &&
           throw_type_error(env, ark_cause_field_type, "a table cannot hold %s at $%.*s",
                            reason->bytes, (int)path.length, path.text + PATH_BYTES - path.length);
}

/* Replaces a block by a larger one, whose new part is zeroed. On failure the old one stays. */
static void *grown(napi_env env, void *old, size_t old_size, size_t size) {
    char *block = !heap_may_malloc(env_mutator(env)) ? NULL
                  : old == NULL                      ? calloc(1, size)
                                                     : realloc(old, size);
    if (block == NULL) {
        env_out_of_memory(env);
    } else if (old != NULL) {
        memset(block + old_size, 0, size - old_size);
    }
    return block;
}

static bool make_room_for_child(napi_env env, column *parent) {
    column *root = parent;
    while (root->parent != NULL) root = root->parent;
    if (parent->depth == MAX_COLUMN_DEPTH)
        return column_refuse(env, parent, "a cycle, or values nested more than %d deep,",
                             MAX_COLUMN_DEPTH);
    if (++root->descendants > root->most_descendants)
        return column_refuse(env, parent,
                             "more than %d columns (if keys are data, declare a SendableMap[K, V])",
                             MAX_COLUMNS);
    size_t size = parent->child_count * sizeof(column *);
    column **children =
        (column **)grown(env, (void *)parent->children, size, size + sizeof(column *));
    if (children != NULL) parent->children = children;
    return children != NULL;
}

column *column_new(napi_env env, column *parent, const char *name, size_t length) {
    if (parent != NULL && !make_room_for_child(env, parent)) return NULL;
    column *c = grown(env, NULL, 0, sizeof *c + length + 1);
    if (c == NULL) return NULL;
    memcpy(c->name, name, length);
    atomic_init(&c->references, 1);
    if ((c->parent = parent) != NULL) {
        c->depth = parent->depth + 1;
        parent->children[parent->child_count++] = c;
    }
    return c;
}

column *column_child(napi_env env, column *parent, const string *name) {
    size_t length = string_length(name);
    column **bucket = &parent->index->buckets[string_hash(name) % NAME_BUCKETS];
    for (column *c = *bucket; c != NULL; c = c->next_in_bucket)
        if (string_has_bytes(name, c->name, strlen(c->name))) return c;
    if (strlen(name->bytes) != length || string_has_surrogate(name)) {
        column_refuse(env, parent, "a key with a NUL or a lone surrogate");
        return NULL;
    }
    column *c = column_new(env, parent, name->bytes, length);
    if (c == NULL) return NULL;
    c->next_in_bucket = *bucket;
    return *bucket = c;
}

static column *add_child(napi_env env, column *parent, const char *name) {
    return column_new(env, parent, name, strlen(name));
}

bool column_set_kind(napi_env env, column *c, column_kind kind) {
    c->kind = kind;
    if (kind == COLUMN_STRUCT) return (c->index = grown(env, NULL, 0, sizeof *c->index)) != NULL;
    if (kind == COLUMN_LIST) return add_child(env, c, "item") != NULL;
    if (kind != COLUMN_MAP) return true;
    column *entries = add_child(env, c, "entries");
    return entries != NULL && column_set_kind(env, entries, COLUMN_STRUCT) &&
           add_child(env, entries, "key") != NULL && add_child(env, entries, "value") != NULL;
}

/* With room for the last offset. */
static size_t size_of(size_t count, size_t bits) { return (count + 1) * bits / 8 + 1; }

bool column_reserve(napi_env env, column *c, size_t count) {
    enum { FEWEST = 16 };
    /* A field will be as long as its struct, whose capacity is exact if it is the table. */
    size_t expected = c->parent != NULL && c->parent->kind == COLUMN_STRUCT ? c->parent->capacity
                                                                            : 2 * c->capacity;
    size_t capacity = LARGER(LARGER(count, expected), FEWEST), bits = traits_of_kind[c->kind].bits;
    uint8_t *validity = grown(env, c->validity, size_of(c->capacity, 1), size_of(capacity, 1));
    if (validity == NULL) return false;
    c->validity = validity;
    void *values = grown(env, c->values, size_of(c->capacity, bits), size_of(capacity, bits));
    if (values == NULL) return false;
    c->values = values;
    c->capacity = capacity;
    return true;
}

static void drop_index(column *c) {
    for (size_t i = 0; c->index != NULL && i < KNOWN_SHAPES; i++)
        free((void *)c->index->shapes[i].children);
    free(c->index);
    c->index = NULL;
}

bool column_finish(napi_env env, column *c, size_t length) {
    if (LARGER(length, 1) > c->capacity && !column_reserve(env, c, length)) return false;
    if (kind_has_offsets(c->kind)) column_pass_to(c, length);
    c->length = length;
    const char *format = traits_of_kind[c->kind].arrow_format;
    if (c->kind == COLUMN_DECIMAL) {
        (void)snprintf(c->format, sizeof c->format, "d:%d,%d", DECIMAL_DIGITS, c->scale);
    } else {
        stpcpy(stpcpy(c->format, format), c->is_aware ? "UTC" : "");
    }
    for (size_t i = 0; i < c->child_count; i++)
        if (!column_finish(env, c->children[i], c->kind == COLUMN_STRUCT ? length : c->end))
            return false;
    drop_index(c);
    c->parent = c->next_in_bucket = NULL;
    return true;
}

size_t column_length(const column *c) { return c->length; }

const char *column_child_name(const column *c, size_t index) {
    return index < c->child_count ? c->children[index]->name : NULL;
}

void column_release(column *c) {
    if (c == NULL || atomic_fetch_sub(&c->references, 1) != 1) return;
    for (size_t i = 0; i < c->child_count; i++) column_release(c->children[i]);
    drop_index(c);
    free((void *)c->children);
    free(c->text.bytes);
    free(c->values);
    free(c->validity);
    free(c);
}
