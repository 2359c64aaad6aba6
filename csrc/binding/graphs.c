#include "binding/graphs.h"

#include "binding/keyed_datum.h"
#include "containers/array/array.h"
#include "graph/deep.h"
#include "object/annex.h"

napi_status ark_graph_capture(napi_env env, napi_value handle, ark_capture what,
                              ark_graph *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result);
    API_REQUIRE(what <= ark_capture_state, napi_invalid_arg);
    API_VALUE(v, handle);
    graph *g = deep_capture(env, v, what);
    API_TRY(g);
    API_RETURN(result, g);
}

const ark_graph_node *ark_graph_get_nodes(ark_graph g, size_t *count) {
    *count = g->node_count;
    return g->nodes;
}

/* It reads only what never changes, so it needs no running mutator. */
INLINE void read_item(const value *item, ark_datum *result) {
    value v = *item;
    if (value_is_link(v)) {
        result->type = ark_datum_absent;
        result->as.integer = value_link(v);
        return;
    }
    if (datum_set_immediate(v != VALUE_EMPTY ? v : VALUE_UNDEFINED, result)) return;
    const string *text = value_cell(v);
    result->kind = cell_kind(text);
    if (result->kind == ark_kind_string) {
        result->type = cell_has(text, STRING_ASCII) ? ark_datum_ascii : ark_datum_utf8;
        result->as.text = (ark_text){text->bytes, string_length(text)};
    } else if (result->kind == ark_kind_integer) {
        result->type = ark_datum_integer;
        result->as.integer = value_integer(v);
    } else {
        const function *its_class =
            value_is_shared_object(v) ? object_shape(value_cell(v))->class_function : NULL;
        result->type = ark_datum_root;
        result->as.object = (ark_rooted){(ark_root)item, its_class ? its_class->class_id : 0};
    }
}

void ark_graph_read(ark_graph g, size_t first, size_t count, ark_datum *items) {
    for (size_t i = 0; i < count; i++) read_item(&g->items[first + i], &items[i]);
}

void ark_graph_get_source(const ark_graph_node *node, ark_datum *result) {
    read_item(&node->source, result);
}

uint64_t ark_graph_get_layout(const ark_graph_node *node) {
    return object_shape(value_cell(node->source))->id;
}

void ark_graph_delete(napi_env env, ark_graph g) {
    mutator_enter(env_mutator(env));
    graph_unroot(g);
    mutator_leave(env_mutator(env));
    graph_free_unrooted(g);
}

napi_status ark_copy_state(napi_env env, napi_value handle, napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result);
    API_VALUE(v, handle);
    API_RETURN_HANDLE(result, deep_copy_state(env, v));
}

napi_status ark_set_copy_mark(napi_env env, napi_value handle, napi_value mark_handle) {
    API_ENTER_GUARDED(env);
    API_VALUE_IF(value_is_shared_object, v, handle, napi_object_expected);
    API_VALUE_IF(value_is_sendable, mark, mark_handle, napi_invalid_arg);
    API_TRY(object_set_copy_mark(env, value_cell(v), mark));
    return api_ok(env);
}

napi_status ark_get_copy_mark(napi_env env, napi_value handle, napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result);
    API_VALUE(v, handle);
    const annex *extra = value_is_shared_object(v) ? object_annex(value_cell(v)) : NULL;
    value mark = extra != NULL ? slot_load(&extra->copy_mark) : VALUE_EMPTY;
    API_RETURN_HANDLE(result, mark != VALUE_EMPTY ? mark : VALUE_UNDEFINED);
}

napi_status ark_create_container(napi_env env, ark_kind kind, size_t count, napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result);
    API_REQUIRE(kind == ark_kind_array || kind_is_keyed(kind), napi_invalid_arg);
    API_RETURN_HANDLE(result, kind == ark_kind_array
                                  ? cell_value(array_new(env, count, false))
                                  : cell_value(map_new(env, kind, count, false)));
}

INLINE value item_value(napi_env env, const ark_datum *item) {
    value v = datum_value(env, item);
    return v != VALUE_REMOVED ? v : VALUE_UNDEFINED;
}

static NOINLINE bool put_elements(napi_env env, array *a, size_t start, size_t count,
                                  const ark_datum *items) {
    WRITE_SCOPE(env, a);
    if (start + count > array_length(a) && !array_resize(env, a, start + count)) return false;
    slot *elements = array_slot(a, start);
    for (size_t i = 0; i < count; i++) {
        value v = item_value(env, &items[i]);
        if (v == VALUE_EMPTY || !array_store(env, a, &elements[i], v)) return false;
    }
    return true;
}

static NOINLINE bool put_entries(napi_env env, map *m, size_t count, const ark_datum *items,
                                 bool as_python) {
    MAP_WRITE_SCOPE(env, m);
    size_t width = cell_kind(m) == ark_kind_set ? 1 : 2;
    for (const ark_datum *entry = items; entry + width <= items + count; entry += width) {
        table_key key;
        value v = width == 2 ? item_value(env, entry + 1) : VALUE_TRUE;
        if (v == VALUE_EMPTY || !datum_key(env, entry, &key)) return false;
        key.as_python = as_python;
        if (!map_put(env, m, &key, v)) return false;
    }
    return true;
}

static bool is_container(value v) { return value_is(v, ark_kind_array) || value_is_keyed(v); }

/* With `size`, keys compare as in Python. */
static napi_status put_items(napi_env env, napi_value handle, size_t start, size_t count,
                             const ark_datum *items, size_t *size) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(items);
    API_VALUE_IF(is_container, v, handle, napi_object_expected);
    API_REQUIRE(start <= MAX_ARRAY_LENGTH && count <= MAX_ARRAY_LENGTH, napi_invalid_arg);
    API_TRY(value_is_keyed(v) ? put_entries(env, value_cell(v), count, items, size != NULL)
                              : put_elements(env, value_cell(v), start, count, items));
    if (size != NULL)
        *size =
            value_is_keyed(v) ? table_count(map_table(value_cell(v))) : array_length(value_cell(v));
    return api_ok(env);
}

napi_status ark_put_items(napi_env env, napi_value handle, size_t start, size_t count,
                          const ark_datum *items) {
    return put_items(env, handle, start, count, items, NULL);
}

napi_status ark_put_python_items(napi_env env, napi_value handle, size_t start, size_t count,
                                 const ark_datum *items, size_t *size) {
    return put_items(env, handle, start, count, items, size);
}
