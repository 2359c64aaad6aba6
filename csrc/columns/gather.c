#include "columns/gather.h"

#include <stdlib.h>

#include "columns/scalars.h"
#include "containers/map/map.h"
#include "object/class.h"
#include "object/property.h"

enum { VALUES_PER_POLL = 2048, PREFETCHED_ITEMS = 8 };

typedef struct {
    napi_env env;
    size_t until_poll;
    /* A survey makes the columns, but puts every holder at position 0, and no scalar anywhere. */
    bool is_survey;
} gatherer;

/* The values being read, innermost first. Nothing roots them until a safepoint comes. */
typedef struct trail {
    const struct trail *outer;
    value holder, store;
} trail;

static bool put_other(gatherer *g, column *c, size_t at, value v, const trail *outer);

INLINE bool put_value(gatherer *g, column *c, size_t at, value v, const trail *outer) {
    if (UNLIKELY(g->is_survey)) return !value_is_object(v) || put_other(g, c, 0, v, outer);
    if (value_is_double(v))
        return column_put_word(g->env, c, at, COLUMN_DOUBLE, v - FIRST_DOUBLE_WORD);
    if (value_is_small_integer(v))
        return LIKELY(c->kind == COLUMN_INTEGER)
                   ? column_put_word(g->env, c, at, COLUMN_INTEGER, v - ZERO_WORD)
                   : column_put_integer(g->env, c, at, v);
    if (!value_is_cell(v))
        return !value_is_boolean(v) || column_put_boolean(g->env, c, at, v == VALUE_TRUE);
    const string *text = value_cell(v);
    if (cell_kind(text) != ark_kind_string) return put_other(g, c, at, v, outer);
    if (UNLIKELY(string_has_surrogate(text))) return column_refuse(g->env, c, "a lone surrogate");
    return column_put_text(g->env, c, at, COLUMN_STRING, text->bytes, string_length(text));
}

static NOINLINE bool poll(gatherer *g, const trail *t) {
    g->until_poll = heap_is_stressed() ? 1 : VALUES_PER_POLL;
    uint32_t mark = g->env->top;
    for (; t != NULL; t = t->outer)
        if (!env_keep(g->env, t->holder) || !env_keep(g->env, t->store)) return false;
    env_poll(g->env);
    g->env->top = mark;
    return true;
}

/* Before a container's member is fetched. It is a safepoint. */
INLINE bool next_member(gatherer *g, const trail *t) {
    return LIKELY(--g->until_poll > 0) || poll(g, t);
}

/* ---- Structs ---- */

static NOINLINE bool learn_shape(napi_env env, column *c, const shape *s,
                                 struct known_shape *known) {
    free((void *)known->children);
    *known = (struct known_shape){0, heap_may_malloc(env_mutator(env))
                                         ? (column **)calloc(s->count + 1, sizeof(column *))
                                         : NULL};
    if (known->children == NULL) return env_out_of_memory(env);
    for (uint32_t i = class_first_field(s); i < s->count; i++) {
        const property *p = &s->table->entries[i];
        if (!property_is_named_data(p)) continue;
        value name = key_as_name(env, p->key);
        if (name == VALUE_EMPTY ||
            (known->children[i] = column_child(env, c, value_cell(name))) == NULL)
            return false;
    }
    known->id = s->id;
    return true;
}

static bool put_fields(gatherer *g, column *c, size_t at, const trail *t) {
    const object *o = value_cell(t->holder);
    const shape *s = object_shape(o);
    struct known_shape *known = &c->index->shapes[s->id % KNOWN_SHAPES];
    if (UNLIKELY(known->id != s->id) && !learn_shape(g->env, c, s, known)) return false;
    for (uint32_t i = 0, count = s->count; i < count; i++)
        if (known->children[i] != NULL &&
            !put_value(g, known->children[i], at,
                       slot_load(object_word(o, s->table->entries[i].word)), t))
            return false;
    return true;
}

static bool put_by_position(gatherer *g, column *c, size_t at, const trail *t) {
    const tuple *items = value_cell(t->holder);
    if (items->length != c->child_count)
        return column_refuse(g->env, c, "a tuple of %u items among records of %zu fields",
                             items->length, c->child_count);
    for (size_t i = 0; i < items->length; i++)
        if (!put_value(g, c->children[i], at, tuple_at(items, i), t)) return false;
    return true;
}

/* ---- Maps and sets ---- */

static bool put_named(gatherer *g, column *c, size_t at, value key, value v, const trail *t) {
    if (!value_is(key, ark_kind_string))
        return column_refuse(g->env, c,
                             "a key that is no str, unless a field declares SendableMap[K, V],");
    column *child = column_child(g->env, c, value_cell(key));
    /* A key of a ConcurrentMap comes twice if it is removed and added meanwhile. */
    return child != NULL &&
           ((child->length > at && !g->is_survey) || put_value(g, child, at, v, t));
}

static bool put_entry(gatherer *g, column *entries, size_t at, value key, value v, const trail *t) {
    column *keys = entries->children[0];
    if (at >= INT32_MAX) return column_refuse(g->env, entries, "more than %d entries", INT32_MAX);
    trail held = {t, key, v};
    return column_claim(g->env, entries, at) && put_value(g, keys, at, key, &held) &&
           (g->is_survey || keys->length > at || column_refuse(g->env, keys, "None")) &&
           put_value(g, entries->children[1], at, v, t);
}

static bool put_keyed(gatherer *g, column *c, size_t at, trail *t) {
    map *m = value_cell(t->holder);
    MAP_READ_SCOPE(g->env, m);
    const table *entries = map_table(m);
    t->store = cell_value(entries);
    size_t count = 0;
    for (size_t i = 0, used = table_used(entries); i < used; i++) {
        value key, v;
        if (!next_member(g, t)) return false;
        if (!table_entry(entries, i, &key, &v)) continue;
        size_t position = g->is_survey ? 0 : c->end + count++;
        bool is_put = c->kind == COLUMN_STRUCT ? put_named(g, c, at, key, v, t)
                      : c->kind == COLUMN_MAP  ? put_entry(g, c->children[0], position, key, v, t)
                                               : put_value(g, c->children[0], position, key, t);
        if (!is_put) return false;
    }
    if (c->kind != COLUMN_STRUCT) column_advance(c, at, count);
    return true;
}

/* ---- Lists ---- */

static bool put_array(gatherer *g, column *c, size_t at, const trail *t) {
    array *a = value_cell(t->holder);
    READ_SCOPE(g->env, a);
    size_t count = array_length(a);
    for (size_t i = 0; i < count; i++)
        if (!next_member(g, t) || !put_value(g, c->children[0], c->end + i, array_at(a, i), t))
            return false;
    column_advance(c, at, count);
    return true;
}

/* For a tuple, a typed array or a bit vector. */
static bool put_elements(gatherer *g, column *c, size_t at, const trail *t) {
    object *o = value_cell(t->holder);
    ACCESS_SCOPE(scope);
    if (cell_kind(o) != ark_kind_tuple && !access_read(g->env, (container *)o, &scope))
        return false;
    size_t count = object_descriptor_of(o)->element_count(o);
    for (size_t i = 0; i < count; i++) {
        value item = next_member(g, t) ? object_get_element(g->env, o, (uint32_t)i) : VALUE_EMPTY;
        if (item == VALUE_EMPTY || !put_value(g, c->children[0], c->end + i, item, t)) return false;
    }
    column_advance(c, at, count);
    return true;
}

/* ---- Choosing among them ---- */

/* COLUMN_NULL if there is none. What the column is already decides between two. */
static column_kind kind_of_holder(const column *c, ark_kind kind) {
    switch (kind) {
    case ark_kind_object: return COLUMN_STRUCT;
    case ark_kind_map:
    case ark_kind_concurrent_map: return c->kind == COLUMN_MAP ? COLUMN_MAP : COLUMN_STRUCT;
    case ark_kind_tuple: return c->kind == COLUMN_STRUCT ? COLUMN_STRUCT : COLUMN_LIST;
    case ark_kind_array:
    case ark_kind_set:
    case ark_kind_typed_array:
    case ark_kind_bit_vector: return COLUMN_LIST;
    default: return COLUMN_NULL;
    }
}

static bool put_holder(gatherer *g, column *c, size_t at, value v, const trail *outer) {
    ark_kind kind = cell_kind(value_cell(v));
    column_kind wanted = kind_of_holder(c, kind);
    if (UNLIKELY(wanted == COLUMN_NULL))
        return column_refuse(g->env, c, "the %s", cell_descriptors[kind]->name);
    if (UNLIKELY(!column_begin(g->env, c, at, wanted))) return false;
    trail t = {outer, v, VALUE_EMPTY};
    if (wanted == COLUMN_STRUCT) c->length = at + 1;
    if (LIKELY(kind == ark_kind_object)) return next_member(g, &t) && put_fields(g, c, at, &t);
    if (UNLIKELY(class_field_count(object_shape(value_cell(v))) != 0))
        return column_refuse(g->env, c, "a container that also has fields");
    if (kind == ark_kind_array) return put_array(g, c, at, &t);
    if (kind_is_keyed(kind)) return put_keyed(g, c, at, &t);
    return next_member(g, &t) &&
           (wanted == COLUMN_STRUCT ? put_by_position : put_elements)(g, c, at, &t);
}

static bool put_other(gatherer *g, column *c, size_t at, value v, const trail *outer) {
    while (value_is(v, ark_kind_coded)) {
        const tuple *coded = value_cell(v);
        if (coded->length != ark_coded_parts || tuple_at(coded, ark_coded_plain) == VALUE_UNDEFINED)
            return column_refuse(g->env, c, "a coded value with no plain form");
        column_kind kind = kind_of_coded(c, coded);
        if (kind != COLUMN_NULL)
            return g->is_survey || column_put_coded(g->env, c, at, kind, coded);
        v = tuple_at(coded, ark_coded_plain);
        if (!value_is_object(v)) return put_value(g, c, at, v, outer);
    }
    if (value_is(v, ark_kind_integer) || value_is(v, ark_kind_bigint))
        return column_put_integer(g->env, c, at, v);
    if (!value_is(v, ark_kind_bytes)) return put_holder(g, c, at, v, outer);
    const bytes *content = value_cell(v);
    return g->is_survey ||
           column_put_text(g->env, c, at, COLUMN_BYTES, content->data, content->length);
}

/* ---- A whole table ---- */

enum { DECLARED_NAME, DECLARED_KIND, DECLARED_CHILDREN };

static bool is_declaration(value v) {
    const tuple *parts = value_cell(v);
    return value_is(v, ark_kind_tuple) && parts->length >= DECLARED_CHILDREN &&
           value_is(tuple_at(parts, DECLARED_NAME), ark_kind_string) &&
           tuple_at(parts, DECLARED_KIND) - ZERO_WORD < COLUMN_KINDS;
}

static bool declare_children(napi_env env, column *c, value declared) {
    const tuple *parts = value_cell(declared);
    column *holder = c->kind == COLUMN_MAP ? c->children[0] : c;
    for (size_t i = 0; i + DECLARED_CHILDREN < parts->length; i++) {
        value inner = tuple_at(parts, i + DECLARED_CHILDREN);
        if (!is_declaration(inner) || (c->kind != COLUMN_STRUCT && i >= holder->child_count))
            return column_refuse(env, c, "a malformed declaration");
        column *child =
            c->kind == COLUMN_STRUCT
                ? column_child(env, c, value_cell(tuple_at(value_cell(inner), DECLARED_NAME)))
                : holder->children[i];
        column_kind kind = (column_kind)value_integer(tuple_at(value_cell(inner), DECLARED_KIND));
        if (child == NULL || (child->kind != kind && !column_adapt(env, child, kind)) ||
            !declare_children(env, child, inner))
            return false;
    }
    return true;
}

static bool put_records(napi_env env, column *root, array *records, bool is_survey, size_t *row) {
    gatherer g = {env, 1, is_survey};
    READ_SCOPE(env, records);
    size_t count = array_length(records);
    if (!is_survey && !column_reserve(env, root, count)) return false;
    for (size_t i = 0; i < count; i++) {
        value record = array_at(records, *row = i);
        __builtin_prefetch(value_cell(array_at(records, i + PREFETCHED_ITEMS)));
        if (UNLIKELY(!value_is_object(record) ||
                     kind_of_holder(root, value_kind(record)) != COLUMN_STRUCT))
            return column_refuse(env, root, "a record that is neither an object nor a map");
        if (!put_holder(&g, root, is_survey ? 0 : i, record, NULL)) return false;
    }
    return is_survey || column_finish(env, root, count);
}

typedef enum { PASS_OF_FEW_COLUMNS, PASS_SURVEY, PASS_OF_ALL_COLUMNS } pass;

/*
 * Each column is as long as the table, so keys that are data would fill memory before they reached
 * the limit. A table that turns out to be wide is therefore surveyed, and then begun again.
 */
column *gather_columns(napi_env env, array *records, value declared, size_t *row) {
    for (pass now = PASS_OF_FEW_COLUMNS;; now++) {
        column *root = column_new(env, NULL, "", 0);
        if (root == NULL) return NULL;
        root->most_descendants = now == PASS_OF_FEW_COLUMNS ? FEW_COLUMNS : MAX_COLUMNS;
        bool is_done =
            column_set_kind(env, root, COLUMN_STRUCT) &&
            (is_declaration(declared) || column_refuse(env, root, "a malformed declaration")) &&
            declare_children(env, root, declared) &&
            put_records(env, root, records, now == PASS_SURVEY, row);
        if (is_done && now != PASS_SURVEY) return root;
        bool is_wide = now == PASS_OF_FEW_COLUMNS && root->descendants > FEW_COLUMNS;
        column_release(root);
        if (env->out_of_memory || !(is_done || is_wide)) return NULL;
        env->exception = VALUE_EMPTY;
    }
}
