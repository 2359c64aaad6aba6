/* SendableArrays for language bindings. */
#include "binding/lists.h"

#include "containers/array/list.h"

#define API_LIST(name, root)                                                                       \
    API_ENTER_GUARDED(env);                                                                        \
    API_NOT_NULL(root);                                                                            \
    API_ROOT_CELL(array, name, root, ark_kind_array, napi_array_expected)

static bool is_array_or_null(ark_root root) {
    return root == NULL || value_is(root_value(root), ark_kind_array);
}

static array *array_or_null(ark_root root) {
    return root != NULL ? value_cell(root_value(root)) : NULL;
}

static bool root_array(napi_env env, array *a, ark_root *result) {
    ark_datum datum;
    if (!datum_set(env, cell_value(a), &datum)) return false;
    *result = datum.as.object.root;
    return true;
}

static bool insert_data(napi_env env, array *a, int64_t index, size_t count,
                        const ark_datum *data) {
    value few[16], *items = count <= COUNT_OF(few) ? few : env_scratch(env, count, sizeof *items);
    if (items == NULL) return false;
    for (size_t i = 0; i < count; i++) {
        if ((items[i] = datum_value(env, &data[i])) == VALUE_EMPTY) return false;
        if (items[i] == VALUE_REMOVED) items[i] = VALUE_UNDEFINED;
    }
    return list_insert(env, a, index, items, count);
}

napi_status ark_root_array_create(napi_env env, size_t count, const ark_datum *values,
                                  ark_root *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result && (values || count == 0));
    array *a = array_new(env, 0, false);
    API_TRY(a && (count == 0 || insert_data(env, a, 0, count, values)) &&
            root_array(env, a, result));
    return api_ok(env);
}

napi_status ark_root_array_insert(napi_env env, ark_root root, int64_t index, size_t count,
                                  const ark_datum *values) {
    API_LIST(a, root);
    API_NOT_NULL(values || count == 0);
    API_TRY(insert_data(env, a, index, count, values));
    return api_ok(env);
}

enum { SOURCE_BATCH = 32 };

/* Reads a host's `count` elements a batch ahead. */
typedef struct {
    ark_source source;
    void *context;
    size_t count, first, ready;
    ark_datum *batch;
} host_source;

#define HOST_SOURCE(name, source, context, count)                                                  \
    ark_datum name##_batch[SOURCE_BATCH];                                                          \
    host_source name = {source, context, count, .batch = name##_batch}

/* NULL if the host declines it. */
INLINE const ark_datum *host_element(host_source *host, size_t index) {
    if (UNLIKELY(index - host->first >= host->ready)) {
        host->first = index;
        host->ready = host->source(host->context, index, SMALLER(host->count - index, SOURCE_BATCH),
                                   host->batch);
        if (host->ready == 0) return NULL;
    }
    return &host->batch[index - host->first];
}

INLINE value ask_source(napi_env env, size_t index, void *context) {
    const ark_datum *datum = host_element(context, index);
    return datum != NULL ? datum_value(env, datum) : VALUE_REMOVED;
}

napi_status ark_root_array_extend(napi_env env, ark_root root, size_t count, ark_source source,
                                  void *context, bool *extended) {
    API_LIST(a, root);
    API_NOT_NULL(source && extended);
    HOST_SOURCE(host, source, context, count);
    API_TRY(list_extend(env, a, count, ask_source, &host, extended));
    return api_ok(env);
}

INLINE bool receive_datum(napi_env env, value item, void *result) {
    return datum_set(env, item, result);
}

napi_status ark_root_array_take(napi_env env, ark_root root, int64_t index, ark_datum *result) {
    API_LIST(a, root);
    API_NOT_NULL(result);
    API_TRY(list_take(env, a, index, receive_datum, result));
    return api_ok(env);
}

napi_status ark_root_array_slice(napi_env env, ark_root root, const ark_slice *slice,
                                 ark_root *result) {
    API_LIST(a, root);
    API_NOT_NULL(slice && result);
    API_REQUIRE(slice->step != 0, napi_invalid_arg);
    API_TRY(root_array(env, list_slice(env, IN_STEPS, a, *slice), result));
    return api_ok(env);
}

napi_status ark_root_array_replace(napi_env env, ark_root root, const ark_slice *slice,
                                   ark_root items) {
    API_LIST(a, root);
    API_NOT_NULL(slice);
    API_REQUIRE(slice->step != 0, napi_invalid_arg);
    API_REQUIRE(is_array_or_null(items), napi_array_expected);
    API_TRY(list_replace(env, IN_STEPS, a, *slice, array_or_null(items)));
    return api_ok(env);
}

napi_status ark_root_array_repeat(napi_env env, ark_root root, size_t times) {
    API_LIST(a, root);
    API_TRY(list_repeat(env, IN_STEPS, a, times));
    return api_ok(env);
}

napi_status ark_root_array_reverse(napi_env env, ark_root root) {
    API_LIST(a, root);
    API_TRY(list_reverse(env, a));
    return api_ok(env);
}

static value ask_host(napi_env env, value element, const void *context) {
    const ark_search *search = context;
    ark_datum datum;
    call frame;
    frame_open(env, &frame); /* first, so that a handle for the element is the matcher's own */
    bool passed = datum_set(env, element, &datum);
    int answer = 0;
    if (passed) {
        mutator_leave(env_mutator(env));
        answer = search->matches(search->context, &datum);
        env_resume(env);
    }
    frame_close(env, &frame);
    if (!passed || env->exception != VALUE_EMPTY) return VALUE_EMPTY;
    return answer < 0 ? VALUE_REMOVED : boolean_value(answer > 0);
}

napi_status ark_root_array_search(napi_env env, ark_root root, const ark_search *search,
                                  int64_t *result) {
    API_LIST(a, root);
    API_NOT_NULL(search && search->matches && result);
    value wanted = search->wanted != NULL ? datum_value(env, search->wanted) : VALUE_REMOVED;
    list_query query = {search->goal, search->start, search->stop, search};
    API_TRY(wanted && list_search(env, a, &query, wanted != VALUE_REMOVED ? wanted : VALUE_EMPTY,
                                  ask_host, result));
    return api_ok(env);
}

typedef struct {
    host_source *elements;
    ark_judge judge;
} host_side;

INLINE bool host_has_element(napi_env env, size_t index, value element, void *context) {
    const ark_datum *datum = host_element(((host_side *)context)->elements, index);
    if (datum == NULL) return false;
    switch (datum->type) { /* only what takes no allocation */
    case ark_datum_double: return plainly_equal(element, double_value(datum->as.number));
    case ark_datum_ascii:
    case ark_datum_utf8:
        return value_is(element, ark_kind_string) &&
               string_has_bytes(value_cell(element), datum->as.text.bytes, datum->as.text.length);
    case ark_datum_integer:
        return value_is_integer(element) && value_integer(element) == datum->as.integer;
    case ark_datum_handle: return false;
    default: return element == datum_value(env, datum);
    }
}

INLINE bool let_host_judge(napi_env env, size_t index, void *context) {
    const host_side *host = context;
    host->elements->ready = 0; /* the judge may change them */
    call frame;
    host_code_begin(env, &frame);
    bool goes_on = host->judge(host->elements->context, index);
    host_code_end(env, &frame);
    return goes_on && env->exception == VALUE_EMPTY;
}

napi_status ark_root_array_compare(napi_env env, ark_root root, const ark_comparison *how,
                                   int64_t *surplus) {
    API_LIST(a, root);
    API_NOT_NULL(how && (how->array || how->source) && how->judge && surplus);
    API_REQUIRE(is_array_or_null(how->array), napi_array_expected);
    HOST_SOURCE(elements, how->source, how->context, how->count);
    list_comparison with = {array_or_null(how->array), how->count, how->needs_equal_lengths,
                            &(host_side){&elements, how->judge}};
    API_TRY(list_compare(env, a, with, host_has_element, let_host_judge, surplus));
    return api_ok(env);
}

napi_status ark_root_array_sort(napi_env env, ark_root root, bool descending, bool *sorted) {
    API_LIST(a, root);
    API_NOT_NULL(sorted);
    API_TRY(list_sort_plain(env, a, descending, sorted));
    return api_ok(env);
}

napi_status ark_root_array_order(napi_env env, ark_root root, bool descending, uint32_t *order,
                                 size_t count, bool *ordered) {
    API_LIST(a, root);
    API_NOT_NULL((order || count == 0) && ordered);
    API_TRY(list_order_plain(env, a, descending, order, count, ordered));
    return api_ok(env);
}

typedef struct {
    ark_arranger arrange;
    void *context;
} host_arranger;

static bool let_host_arrange(napi_env env, array *copy, uint32_t *order, bool *given_up,
                             void *context) {
    const host_arranger *host = context;
    size_t count = array_length(copy);
    ark_root root;
    if (!root_array(env, copy, &root)) return false;
    call frame;
    host_code_begin(env, &frame);
    *given_up = !host->arrange(host->context, root, order, count);
    host_code_end(env, &frame);
    return env->exception == VALUE_EMPTY;
}

napi_status ark_root_array_arrange(napi_env env, ark_root root, ark_arranger arrange,
                                   void *context) {
    API_LIST(a, root);
    API_NOT_NULL(arrange);
    API_TRY(list_arrange(env, a, let_host_arrange, &(host_arranger){arrange, context}));
    return api_ok(env);
}
