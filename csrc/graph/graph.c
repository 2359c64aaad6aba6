#include "graph/graph.h"

#include <stdlib.h>

#include "builtins/date.h"
#include "containers/array/array.h"
#include "containers/buffer/bit_vector.h"
#include "containers/buffer/buffer.h"
#include "heap/collector.h"
#include "heap/os.h"
#include "object/number.h"
#include "object/property.h"

enum { FIRST_NODES = 32, FIRST_ITEMS = 128, MAX_NODES = 1 << 30, MOST_TO_VALIDATE = 32 };

static struct {
    pthread_mutex_t lock; /* taken only while running, or under the world's lock */
    graph *all;
} graphs = {.lock = PTHREAD_MUTEX_INITIALIZER};

bool kind_is_data(unsigned kind) {
    return kind == ark_kind_object || kind == ark_kind_error ||
           (kind >= ark_kind_boxed && kind <= ark_kind_date) || kind_is_immutable(kind);
}

static NOINLINE bool grow_items(graph *g, size_t more) {
    size_t capacity = LARGER(g->item_count + more, LARGER(2 * g->item_capacity, FIRST_ITEMS));
    value *items = realloc(g->items, capacity * sizeof *items);
    if (items == NULL) return false;
    g->items = items;
    g->item_capacity = capacity;
    return true;
}

INLINE bool reserve_items(graph *g, size_t more) {
    chore_finish(&g->tracing);
    return LIKELY(more <= g->item_capacity - g->item_count) || grow_items(g, more);
}
INLINE void push_item(graph *g, value v) { g->items[g->item_count++] = v; }

/* Neighbours in the heap tend to be met together, so they stay neighbours here. */
INLINE uint32_t *address_entry(const graph *g, value v) {
    size_t mask = 2 * g->node_capacity - 1, hash = (v >> 10) * GOLDEN_RATIO >> 32;
    for (size_t at = hash + (v >> 5 & 31);; at += 33) {
        uint32_t *entry = &g->by_address[at & mask];
        if (*entry == 0 || g->nodes[*entry - 1].source == v) return entry;
    }
}

static NOINLINE bool grow_nodes(graph *g) {
    size_t capacity = LARGER(2 * g->node_capacity, FIRST_NODES);
    graph_node *nodes = capacity <= MAX_NODES ? realloc(g->nodes, capacity * sizeof *nodes) : NULL;
    if (nodes == NULL) return false;
    g->nodes = nodes;
    uint32_t *by_address = calloc(2 * capacity, sizeof *by_address);
    if (by_address == NULL) return false;
    free(g->by_address);
    g->by_address = by_address;
    g->node_capacity = capacity;
    for (size_t i = 0; i < g->node_count; i++) *address_entry(g, nodes[i].source) = (uint32_t)i + 1;
    return true;
}

/* A link to the object's node, which is added if it is new. Empty if there is no memory. */
INLINE value link_to(graph *g, value v) {
    if (UNLIKELY(g->node_count == g->node_capacity) && !grow_nodes(g)) return VALUE_EMPTY;
    uint32_t *entry = address_entry(g, v);
    if (*entry == 0) {
        const object *o = value_cell(v);
        g->nodes[g->node_count++] = (graph_node){.source = v,
                                                 .kind = (uint8_t)cell_kind(o),
                                                 .variant = object_shape(o)->variant,
                                                 .is_local = object_is_local(o)};
        *entry = (uint32_t)g->node_count;
    }
    return link_value(*entry - 1);
}

INLINE bool list_fields(graph *g, const object *o, bool enumerable_only) {
    const shape *s = object_shape(o);
    if (!reserve_items(g, 2 * (size_t)s->count)) return false;
    for (uint32_t i = 0; i < s->count; i++) {
        const property *p = &s->table->entries[i];
        if (p->key == VALUE_REMOVED || (p->flags & PROPERTY_VESTIGE)) continue;
        if (enumerable_only &&
            (!(p->flags & PROPERTY_ENUMERABLE) || value_is(p->key, ark_kind_symbol)))
            continue;
        push_item(g, p->key);
        push_item(g, slot_load(property_slot(o, s, p)));
    }
    return true;
}

INLINE bool list_slots(graph *g, const slot *slots, size_t count) {
    if (!reserve_items(g, count)) return false;
    value *to = g->items + g->item_count;
    for (size_t i = 0; i < count; i++) to[i] = slot_load(&slots[i]);
    g->item_count += count;
    return true;
}

INLINE bool list_entries(graph *g, const table *t) {
    size_t used = table_used(t);
    if (used > 0 && !reserve_items(g, used * t->width)) return false;
    value key, v;
    for (size_t at = 0; at < used; at++) {
        if (!table_entry(t, at, &key, &v)) continue;
        push_item(g, key);
        if (t->width == 2) push_item(g, v);
    }
    return true;
}

/* The store is shorter than the array if that is sparse, or if a writer is at work. */
INLINE bool list_elements(graph *g, const array *a) {
    const vector *store = value_cell(slot_load(&a->store));
    size_t start = LOAD_ACQUIRE(&a->start), length = array_length(a), room = vector_length(store);
    return start >= room || list_slots(g, store->items + start, SMALLER(length, room - start));
}

/* The values that a container holds. If a writer is at work, they may be wrong. */
INLINE bool list_values(graph *g, const object *o) {
    unsigned kind = cell_kind(o);
    if (kind_is_keyed(kind)) return list_entries(g, map_table((const map *)o));
    if (kind == ark_kind_array) return list_elements(g, (const array *)o);
    if (kind == ark_kind_tuple)
        return list_slots(g, ((const tuple *)o)->items, ((const tuple *)o)->length);
    return kind != ark_kind_typed_array || list_slots(g, &((const buffer_view *)o)->buffer, 1);
}

bool graph_add_node(graph *g, value v) {
    chore_finish(&g->tracing);
    return link_to(g, v) != VALUE_EMPTY;
}

bool graph_list_held(graph *g, const object *o) {
    chore_finish(&g->tracing);
    g->item_count = 0;
    return list_fields(g, o, false) && list_values(g, o);
}

/* An empty value is a failure passing through. */
static bool add_item(napi_env env, graph *g, value v) {
    if (v == VALUE_EMPTY) return false;
    if (!reserve_items(g, 1)) return env_out_of_memory(env);
    push_item(g, v);
    return true;
}

static bool add_bytes(napi_env env, graph *g, const array_buffer *b, span part, unsigned shift) {
    if (b != NULL && buffer_is_detached(b))
        return throw_detached(env, "A detached buffer cannot be copied");
    return add_item(env, g, cell_value(bytes_new(env, part.bytes, part.length << shift)));
}

static bool add_view(napi_env env, graph *g, buffer_view *v, bool as_data) {
    READ_SCOPE(env, v);
    array_buffer *b = view_buffer(v);
    if (as_data) return add_bytes(env, g, b, view_span(v), element_shift(view_type(v)));
    return add_item(env, g, b != NULL ? cell_value(b) : VALUE_UNDEFINED) &&
           add_item(env, g, small_integer_value(LOAD_RELAXED(&v->offset))) &&
           add_item(env, g, small_integer_value(LOAD_RELAXED(&v->length)));
}

static bool add_text_of(napi_env env, graph *g, object *o, const char *name) {
    value content = object_get_named(env, o, name);
    return content != VALUE_EMPTY && add_item(env, g, cell_value(value_to_string(env, content)));
}

static bool add_bits(napi_env env, graph *g, bit_vector *v) {
    READ_SCOPE(env, v); /* so that the length stays */
    int64_t length = (int64_t)bit_vector_length(v);
    bytes *packed = bytes_new(env, NULL, (size_t)(length + 7) / 8);
    return packed != NULL &&
           bit_vector_to_bytes(env, v, (bit_range){0, length}, (uint8_t *)packed->data) &&
           add_item(env, g, cell_value(packed)) && add_item(env, g, small_integer_value(length));
}

static NOINLINE bool add_rare_contents(napi_env env, graph *g, object *o, bool as_data) {
    switch (cell_kind(o)) {
    case ark_kind_array_buffer:
        return add_bytes(env, g, (array_buffer *)o, buffer_span((array_buffer *)o), 0);
    case ark_kind_typed_array:
    case ark_kind_data_view: return add_view(env, g, (buffer_view *)o, as_data);
    case ark_kind_bit_vector: return add_bits(env, g, (bit_vector *)o);
    case ark_kind_date: return add_item(env, g, double_value(((const date *)o)->time));
    case ark_kind_boxed: return add_item(env, g, value_to_primitive(env, cell_value(o), false));
    case ark_kind_error:
        return add_text_of(env, g, o, "name") && add_text_of(env, g, o, "message") &&
               add_item(env, g, small_integer_value(error_cause(cell_value(o))));
    default: return list_values(g, o) || env_out_of_memory(env);
    }
}

/* Taking the scope would cost more than reading a small container, so check afterwards instead. */
INLINE bool list_if_small_and_still(graph *g, const object *o) {
    const container *c = (const container *)o;
    uint64_t stamp = access_stamp(c);
    size_t first = g->item_count, size = cell_kind(o) == ark_kind_array
                                             ? array_length((const array *)o)
                                             : table_used(map_table((const map *)o));
    if (size <= MOST_TO_VALIDATE && list_values(g, o) && access_all_unchanged(c, stamp))
        return true;
    g->item_count = first;
    return false;
}

INLINE bool add_contents(napi_env env, graph *g, object *o, bool as_data) {
    unsigned kind = cell_kind(o);
    if (kind == ark_kind_object) return true;
    if (kind != ark_kind_array && !kind_is_keyed(kind))
        return add_rare_contents(env, g, o, as_data);
    if (list_if_small_and_still(g, o)) return true;
    ACCESS_SCOPE(scope);
    return (kind == ark_kind_concurrent_map || access_read(env, (container *)o, &scope)) &&
           (list_values(g, o) || env_out_of_memory(env));
}

/* Makes the fields from `first` on what a reader of the object would see. */
static bool read_as_user(napi_env env, graph *g, object *o, size_t first, bool as_data) {
    for (size_t at = first; at < g->item_count; at += 2) {
        value key = as_data ? key_as_name(env, g->items[at]) : g->items[at], v = g->items[at + 1];
        if (key == VALUE_EMPTY) return false;
        g->items[at] = key;
        if (LIKELY(!value_is(v, ark_kind_accessor))) continue;
        value getter = ((const accessor *)value_cell(v))->getter;
        v = getter != VALUE_UNDEFINED
                ? function_call(env, value_cell(getter), cell_value(o), 0, NULL)
                : getter;
        if (v == VALUE_EMPTY) return false;
        chore_finish(&g->tracing);
        g->items[at + 1] = v;
    }
    return true;
}

INLINE bool link_items(napi_env env, graph *g, const graph_policy *policy, size_t first,
                       const object *holder) {
    chore_finish(&g->tracing);
    for (value *item = g->items + first, *end = g->items + g->item_count; item < end; item++) {
        if (UNLIKELY((size_t)(end - item) % ITEMS_BETWEEN_POLLS == 0)) {
            env_poll(env);
            chore_finish(&g->tracing);
        }
        if (!value_is_cell(*item) || cell_kind(value_cell(*item)) <= ark_kind_bigint) continue;
        value choice = policy->choose(env, policy, holder, *item);
        if (choice == GRAPH_ENTER && (choice = link_to(g, *item)) == VALUE_EMPTY)
            env_out_of_memory(env);
        if (choice == VALUE_EMPTY) return false;
        *item = choice;
    }
    return true;
}

static bool fill_node(napi_env env, graph *g, const graph_policy *policy, graph_node *node) {
    object *o = value_cell(node->source);
    size_t first = node->first_item = g->item_count;
    value only = policy->replace != NULL ? policy->replace(env, policy, node) : GRAPH_ENTER;
    if (only != GRAPH_ENTER) {
        node->content_count = 1;
        return add_item(env, g, only);
    }
    bool as_user = policy->as_data || node->is_local;
    if (!list_fields(g, o, as_user)) return env_out_of_memory(env);
    if (as_user && !read_as_user(env, g, o, first, policy->as_data)) return false;
    size_t contents = g->item_count;
    if (!add_contents(env, g, o, policy->as_data)) return false;
    node->field_count = (uint32_t)((contents - first) / 2);
    node->content_count = (uint32_t)(g->item_count - contents);
    if (node->is_local && node->kind == ark_kind_array)
        node->trailing_holes = (uint32_t)array_length((array *)o) - node->content_count;
    return link_items(env, g, policy, first, o); /* which moves the nodes */
}

graph *graph_new(napi_env env) {
    graph *g = heap_may_malloc(env_mutator(env)) ? malloc(sizeof *g) : NULL;
    if (g == NULL) {
        env_out_of_memory(env);
        return NULL;
    }
    pthread_mutex_lock(&graphs.lock);
    *g = (graph){.next = graphs.all, .link = &graphs.all};
    if (g->next != NULL) g->next->link = &g->next;
    graphs.all = g;
    pthread_mutex_unlock(&graphs.lock);
    return g;
}

graph *graph_capture(napi_env env, value v, const graph_policy *policy) {
    graph *g = graph_new(env);
    if (g == NULL) return NULL;
    bool complete = add_item(env, g, v) && link_items(env, g, policy, 0, NULL);
    for (size_t next = 0; complete && next < g->node_count; next++) {
        env_poll(env);
        complete = fill_node(env, g, policy, &g->nodes[next]);
    }
    free(g->by_address);
    g->by_address = NULL;
    if (complete) return g;
    graph_free(g);
    return NULL;
}

void graph_unroot(graph *g) {
    chore_finish(&g->tracing);
    pthread_mutex_lock(&graphs.lock);
    *g->link = g->next;
    if (g->next != NULL) g->next->link = g->link;
    pthread_mutex_unlock(&graphs.lock);
}

void graph_free_unrooted(graph *g) {
    free(g->nodes);
    free(g->items);
    free(g->by_address);
    free(g);
}

/* The positions are those of the items, and then of the nodes. */
static bool trace_some(chore *tracing, tracer *t) {
    const graph *g = CHORE_OWNER(graph, tracing, tracing);
    for (size_t end, i = chore_take_entries(tracing, &end); i < end; i++) {
        const value *held = i < g->item_count ? &g->items[i] : &g->nodes[i - g->item_count].source;
        trace_slots(t, (const slot *)held, 1);
    }
    return tracing->position > 0;
}

static void trace_graphs(tracer *t) {
    for (graph *g = graphs.all; g != NULL; g = g->next)
        chore_add(&g->tracing, trace_some, g->item_count + g->node_count, t);
}

AT_LOAD void register_graphs(void) {
    static heap_client client = {.trace_roots = trace_graphs};
    heap_add_client(&client);
}
