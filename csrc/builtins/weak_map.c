#include "builtins/weak_map.h"

#include <pthread.h>
#include <stdlib.h>

#include "containers/array/array.h"
#include "containers/map/map.h"
#include "heap/collector.h"
#include "object/annex.h"

/* An entry is an array. It has no content once it is deleted. */
enum { COLLECTION, CONTENT };

typedef struct key_list {
    reference_table slots;
    uint32_t until_pruning; /* in additions */
    struct key_list *next, **link;
} key_list;

static pthread_mutex_t lists_lock = PTHREAD_MUTEX_INITIALIZER; /* taken only while running */
static key_list *lists;

static void free_list(napi_env env, void *data, void *hint) {
    (void)hint;
    key_list *list = data;
    mutator_resume(env_mutator(env));
    pthread_mutex_lock(&lists_lock);
    if ((*list->link = list->next) != NULL) list->next->link = list->link;
    pthread_mutex_unlock(&lists_lock);
    references_free(&list->slots);
    mutator_leave(env_mutator(env));
    free(list);
}

static bool is_list(value attached, value unused) {
    (void)unused;
    return value_is(attached, KIND_NATIVE) &&
           ((native *)value_cell(attached))->finalize == free_list;
}

static key_list *list_if_any(const object *collection) {
    const native *record = value_cell(object_find_attached(collection, is_list, VALUE_EMPTY));
    return record != NULL ? record->pointer : NULL;
}

static key_list *list_of(napi_env env, object *collection) {
    key_list *list = list_if_any(collection);
    if (list != NULL) return list;
    list = calloc(1, sizeof *list);
    if (list == NULL ||
        !object_add_finalizer(env, collection, (native_data){list, free_list, NULL, 0})) {
        free(list);
        env_out_of_memory(env);
        return NULL;
    }
    pthread_mutex_lock(&lists_lock);
    if ((list->next = lists) != NULL) lists->link = &list->next;
    *(list->link = &lists) = list;
    pthread_mutex_unlock(&lists_lock);
    return list;
}

/* Frees the slots of keys that have died, seldom enough to cost each addition a constant. */
static void prune(key_list *list) {
    if (list->until_pruning-- > 0) return;
    list->until_pruning = list->slots.used / 2;
    for (uint32_t i = list->slots.used; i-- > 0;) {
        reference *key = reference_at(&list->slots, i);
        if (LOAD_RELAXED(&key->token) != 0 && slot_load(&key->content) == VALUE_EMPTY)
            reference_delete(&list->slots, key);
    }
}

static bool is_local_object(value v) {
    return value_is_object(v) && object_is_local(value_cell(v));
}

static bool is_entry_of(value attached, value collection) {
    return value_is(attached, ark_kind_array) &&
           array_at(value_cell(attached), COLLECTION) == collection;
}

/* From each key that cannot hold its entry to that entry. */
static map *other_keys(const object *collection) {
    return value_cell(object_attached_of_kind(collection, ark_kind_map));
}

static array *entry_of(napi_env env, const object *collection, value key) {
    if (is_local_object(key))
        return value_cell(
            object_find_attached(value_cell(key), is_entry_of, cell_value(collection)));
    const map *others = other_keys(collection);
    value found = others != NULL ? map_lookup(env, others, key) : VALUE_REMOVED;
    return found != VALUE_REMOVED ? value_cell(found) : NULL;
}

static bool file_entry(napi_env env, object *collection, value key, value entry) {
    if (is_local_object(key)) return object_attach(env, value_cell(key), entry);
    map *others = other_keys(collection);
    if (others == NULL && ((others = map_new(env, ark_kind_map, 0, true)) == NULL ||
                           !object_attach(env, collection, cell_value(others))))
        return false;
    return map_set(env, others, key, entry) != VALUE_EMPTY;
}

static array *add_entry(napi_env env, object *collection, value key) {
    key_list *list = list_of(env, collection);
    array *entry = list != NULL ? array_new(env, 0, true) : NULL;
    if (entry == NULL || !array_push(env, entry, cell_value(collection))) return NULL;
    prune(list);
    reference *listed = reference_new(&list->slots, key, 0);
    if (listed != NULL && file_entry(env, collection, key, cell_value(entry))) return entry;
    if (listed != NULL) reference_delete(&list->slots, listed);
    env_out_of_memory(env);
    return NULL;
}

bool weak_put(napi_env env, object *collection, value key, value content) {
    array *entry = entry_of(env, collection, key);
    if (entry == NULL) entry = add_entry(env, collection, key);
    return entry != NULL && array_set(env, entry, CONTENT, content, ELEMENT_MAY_APPEND);
}

value weak_get(napi_env env, const object *collection, value key) {
    const array *entry = entry_of(env, collection, key);
    return entry != NULL && array_length(entry) > CONTENT ? array_at(entry, CONTENT)
                                                          : VALUE_REMOVED;
}

uint32_t weak_slot_count(const object *collection) {
    const key_list *list = list_if_any(collection);
    return list != NULL ? list->slots.used : 0;
}

value weak_key_at(napi_env env, const object *collection, uint32_t position) {
    if (position >= weak_slot_count(collection)) return VALUE_REMOVED;
    value key = reference_value(reference_at(&list_if_any(collection)->slots, position));
    return key != VALUE_EMPTY && weak_get(env, collection, key) != VALUE_REMOVED ? key
                                                                                 : VALUE_REMOVED;
}

static const char *name_of(const call *c) { return ((const builtin_class *)c->callee->data)->name; }

static value construct(napi_env env, const call *c) {
    if (c->new_target == VALUE_EMPTY)
        return throw_type_error(env, ark_cause_bad_argument, "Constructor %s requires 'new'",
                                name_of(c));
    if (call_arg(c, 0) == VALUE_UNDEFINED) return c->receiver;
    return throw_type_error(env, ark_cause_unsupported, "A %s starts empty", name_of(c));
}

bool value_is_weak_map(value v) { return builtin_has_instance(&weak_map_class, v); }
bool value_is_weak_set(value v) { return builtin_has_instance(&weak_set_class, v); }

/* Every function's data is its class. */
static object *receiver(napi_env env, const call *c) {
    if (builtin_has_instance(c->callee->data, c->receiver)) return value_cell(c->receiver);
    throw_type_error(env, ark_cause_bad_argument, "The receiver is not a %s", name_of(c));
    return NULL;
}

static value find(napi_env env, const call *c) {
    const object *self = receiver(env, c);
    return self != NULL ? weak_get(env, self, call_arg(c, 0)) : VALUE_EMPTY;
}

static value has(napi_env env, const call *c) {
    value found = find(env, c);
    return found != VALUE_EMPTY ? boolean_value(found != VALUE_REMOVED) : VALUE_EMPTY;
}

static value get(napi_env env, const call *c) {
    value found = find(env, c);
    return found != VALUE_REMOVED ? found : VALUE_UNDEFINED;
}

static value put(napi_env env, const call *c) {
    object *self = receiver(env, c);
    if (self != NULL && !is_local_object(call_arg(c, 0)))
        return throw_type_error(env, ark_cause_bad_argument,
                                "The key of a %s must be a local object", name_of(c));
    value content = call_arg(c, c->callee->data == &weak_map_class);
    return self != NULL && weak_put(env, self, call_arg(c, 0), content) ? c->receiver : VALUE_EMPTY;
}

static value delete_entry(napi_env env, const call *c) {
    value found = has(env, c);
    if (found != VALUE_TRUE) return found;
    array *entry = entry_of(env, value_cell(c->receiver), call_arg(c, 0));
    return array_resize(env, entry, CONTENT) ? VALUE_TRUE : VALUE_EMPTY;
}

static const builtin_member map_members[] = {
    {.name = "get", .method = get, .data = &weak_map_class},
    {.name = "set", .method = put, .data = &weak_map_class},
    {.name = "has", .method = has, .data = &weak_map_class},
    {.name = "delete", .method = delete_entry, .data = &weak_map_class},
    {0}};
static const builtin_member set_members[] = {
    {.name = "add", .method = put, .data = &weak_set_class},
    {.name = "has", .method = has, .data = &weak_set_class},
    {.name = "delete", .method = delete_entry, .data = &weak_set_class},
    {0}};

builtin_class weak_map_class = {.intrinsic = BUILTIN_LOCAL,
                                .name = "WeakMap",
                                .construct = construct,
                                .data = &weak_map_class,
                                .members = map_members};
builtin_class weak_set_class = {.intrinsic = BUILTIN_LOCAL,
                                .name = "WeakSet",
                                .construct = construct,
                                .data = &weak_set_class,
                                .members = set_members};

static void clear_dead_keys(void) {
    for (key_list *list = lists; list != NULL; list = list->next)
        references_clear_dead(&list->slots);
}

AT_LOAD void register_weak_collections(void) {
    static global_entry map_entry, set_entry;
    static heap_client client = {.begin_clearing = clear_dead_keys};
    global_add_class(&map_entry, &weak_map_class);
    global_add_class(&set_entry, &weak_set_class);
    heap_add_client(&client);
}
