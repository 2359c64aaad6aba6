#include "object/enumerate.h"

#include <stdlib.h>

#include "object/function.h"
#include "object/property.h"

typedef struct {
    napi_env env;
    key_query query;
    object *start;
    vector *keys;
    size_t count;
} listing;

typedef enum { GROUP_INDICES, GROUP_STRINGS, GROUP_SYMBOLS, GROUP_ALL } key_group;

static key_group group_of(value key) {
    return key_is_index(key)                ? GROUP_INDICES
           : value_is(key, ark_kind_string) ? GROUP_STRINGS
                                            : GROUP_SYMBOLS;
}

static size_t element_count(const object *o) {
    const object_descriptor *kind = object_descriptor_of(o);
    return kind->element_count != NULL ? kind->element_count(o) : 0;
}

static void offer(listing *list, const object *holder, value key, unsigned attributes) {
    unsigned filter = list->query.filter;
    if ((filter & PROPERTY_ATTRIBUTES & ~attributes) != 0) return;
    if (filter & (group_of(key) == GROUP_SYMBOLS ? napi_key_skip_symbols : napi_key_skip_strings))
        return;
    for (const object *nearer = list->start; nearer != holder;
         nearer = value_cell(object_prototype(nearer)))
        if (object_has_own(list->env, nearer, key)) return;
    /* A shared container may have grown since it was measured. */
    if (list->count < vector_length(list->keys)) slot_init(&list->keys->items[list->count++], key);
}

static void offer_named(listing *list, const object *holder, key_group group) {
    const shape *s = object_shape(holder);
    for (uint32_t i = 0; i < s->count; i++) {
        const property *p = &s->table->entries[i];
        if (p->key == VALUE_REMOVED || (group != GROUP_ALL && group != group_of(p->key))) continue;
        offer(list, holder, p->key,
              property_attributes(holder, p) |
                  (p->flags & PROPERTY_ACCESSOR ? PROPERTY_WRITABLE : 0));
    }
}

static int compare_indices(const void *a, const void *b) {
    return (slot_load(a) > slot_load(b)) - (slot_load(a) < slot_load(b));
}

static void offer_all(listing *list, const object *holder) {
    unsigned attributes = element_attributes(holder);
    for (size_t i = 0, count = element_count(holder); i < count; i++) {
        value key = small_integer_value((int64_t)i);
        if (object_has_own(list->env, holder, key)) offer(list, holder, key, attributes);
    }
    if (list->query.as_defined) {
        offer_named(list, holder, GROUP_ALL);
        return;
    }
    size_t first = list->count;
    offer_named(list, holder, GROUP_INDICES);
    qsort(list->keys->items + first, list->count - first, sizeof(slot), compare_indices);
    offer_named(list, holder, GROUP_STRINGS);
    offer_named(list, holder, GROUP_SYMBOLS);
}

static const object *next_holder(const listing *list, const object *holder) {
    return list->query.inherited && object_prototype(holder) != VALUE_NULL
               ? value_cell(object_prototype(holder))
               : NULL;
}

vector *object_keys(napi_env env, object *o, key_query query, size_t *count) {
    listing list = {.env = env, .query = query, .start = o};
    size_t most = 0;
    if (!(query.filter & napi_key_enumerable) && !function_complete(env, o)) return NULL;
    for (const object *holder = o; holder != NULL; holder = next_holder(&list, holder))
        most += element_count(holder) + object_shape(holder)->count;
    list.keys = vector_new(env, most, true);
    if (list.keys == NULL) return NULL;
    for (const object *holder = o; holder != NULL; holder = next_holder(&list, holder))
        offer_all(&list, holder);
    for (size_t i = 0; query.indices_as_names && i < list.count; i++) {
        value name = key_as_name(env, slot_load(&list.keys->items[i]));
        if (name == VALUE_EMPTY) return NULL;
        slot_init(&list.keys->items[i], name);
    }
    *count = list.count;
    return list.keys;
}
