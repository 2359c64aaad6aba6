#include "containers/buffer/typed_array.h"

#include "containers/work_memory.h"
#include "object/convert.h"

enum { LONG_JOB_BYTES = 256 << 10 };

static array_buffer *buffer_for(napi_env env, element_type type, size_t length, bool is_local) {
    size_t bytes = SMALLER(length, (size_t)MAX_LOCAL_BUFFER_BYTES + 1) << element_shift(type);
    return buffer_new(env, bytes, NULL, is_local);
}

buffer_view *typed_array_allocate(napi_env env, element_type type, size_t length, bool is_local) {
    return typed_array_new(env, type, buffer_for(env, type, length, is_local), 0, length);
}

bool typed_array_init(napi_env env, buffer_view *v, size_t length) {
    array_buffer *b = buffer_for(env, view_type(v), length, object_is_local(v));
    return b != NULL && view_init(env, v, b, 0, length);
}

/* Only the low 64 bits, which are all that an element keeps. */
static value bigint_from_text(napi_env env, const string *text) {
    const char *spaces = " \t\n\v\f\r", *at = text->bytes + strspn(text->bytes, spaces);
    bool negative = *at == '-', has_sign = negative || *at == '+';
    const char *digits = at += has_sign;
    uint64_t bits = 0;
    for (; *at >= '0' && *at <= '9'; at++) bits = 10 * bits + (uint64_t)(*at - '0');
    if ((has_sign && at == digits) || at + strspn(at, spaces) != text->bytes + string_length(text))
        return throw_error(env, ERROR_SYNTAX, ark_cause_syntax,
                           "Cannot convert a string that is no decimal integer to a BigInt");
    return bigint_new(env, negative, 1, &bits);
}

value element_coerce(napi_env env, element_type type, value v) {
    if (!type_is_bigint(type)) return value_is_number(v) ? v : value_to_number(env, v);
    v = value_to_primitive(env, v, false);
    if (v == VALUE_EMPTY || value_is(v, ark_kind_bigint)) return v;
    if (value_is_boolean(v)) return bigint_from_int64(env, v == VALUE_TRUE);
    if (value_is(v, ark_kind_string)) return bigint_from_text(env, value_cell(v));
    return throw_type_error(env, ark_cause_bad_argument, "Cannot convert the value to a BigInt");
}

bool typed_array_set(napi_env env, buffer_view *v, size_t index, value content) {
    element_type type = view_type(v);
    if ((content = element_coerce(env, type, content)) == VALUE_EMPTY || !view_admit(env, v))
        return false;
    span items = view_span(v);
    if (index < items.length)
        element_store(items.bytes, index, element_shift(type), element_of_value(type, content));
    return true;
}

/* A bulk operation on part of a view, whose memory it roots. */
typedef struct {
    napi_env env;
    uint32_t top;
    bool writes, is_outside;
    element_type type;
    buffer_memory *memory;
    span items;
} job;

static void job_end(job *j) {
    if (j->is_outside) {
        mutator_resume(env_mutator(j->env));
        if (j->writes) j->memory->outside_writers--;
    }
    j->env->top = j->top;
}

static bool job_begin(job *j, const buffer_view *v, index_range range) {
    if (j->writes && !view_admit(j->env, v)) return false;
    value memory = view_buffer(v) != NULL ? slot_load(&view_buffer(v)->memory) : VALUE_EMPTY;
    span all = view_within(v, memory_span(memory));
    range = range_within(range, all.length);
    j->type = view_type(v);
    if (range.from == range.to) return true;
    j->memory = value_cell(memory);
    j->items = (span){all.bytes + (range.from << element_shift(j->type)), range.to - range.from};
    return env_keep(j->env, memory);
}

/* From here on the job touches only its bytes. The count keeps them from being frozen under it. */
static void job_step_outside(job *j) {
    if (j->items.length << element_shift(j->type) < LONG_JOB_BYTES) return;
    if (j->writes) j->memory->outside_writers++;
    j->is_outside = true;
    mutator_leave(env_mutator(j->env));
}

#define JOB(name, view, range, will_write)                                                         \
    __attribute__((cleanup(job_end))) job name = {env, env->top, .writes = (will_write)};          \
    if (!job_begin(&(name), view, range)) return 0

static const index_range everything = {0, SIZE_MAX};

bool typed_array_scan(napi_env env, buffer_view *v, index_range range, value wanted, scan_goal goal,
                      int64_t *result) {
    element_pattern pattern;
    *result = goal == SCAN_COUNT ? 0 : -1;
    if (!element_pattern_of(view_type(v), wanted, &pattern)) return true;
    JOB(j, v, range, false);
    job_step_outside(&j);
    *result = elements_scan(j.type, j.items, pattern, goal);
    if (goal != SCAN_COUNT && *result >= 0) *result += (int64_t)range.from;
    return true;
}

bool typed_array_count(napi_env env, buffer_view *v, value wanted, int64_t *count) {
    READ_SCOPE(env, v);
    return typed_array_scan(env, v, everything, wanted, SCAN_COUNT, count);
}

bool typed_array_fill(napi_env env, buffer_view *v, index_range range, uint64_t bits) {
    JOB(j, v, range, true);
    job_step_outside(&j);
    elements_fill(j.type, j.items, bits);
    return true;
}

bool typed_array_reverse(napi_env env, buffer_view *v) {
    JOB(j, v, everything, true);
    job_step_outside(&j);
    elements_reverse(j.type, j.items);
    return true;
}

bool typed_array_sort(napi_env env, buffer_view *v, bool descending) {
    JOB(j, v, everything, true);
    FREED_AT_EXIT void *room = work_memory(env, NULL, elements_sort_room(j.type, j.items.length));
    if (room == NULL) return false;
    job_step_outside(&j);
    elements_sort(j.type, j.items, room);
    if (descending) elements_reverse(j.type, j.items);
    return true;
}

buffer_view *typed_array_slice(napi_env env, buffer_view *v, index_range range) {
    JOB(j, v, range, false);
    size_t size = j.items.length << element_shift(j.type);
    array_buffer *b = buffer_new_unfilled(env, size, object_is_local(v));
    buffer_view *fresh = typed_array_new(env, j.type, b, 0, j.items.length);
    if (fresh == NULL || !env_keep(env, cell_value(fresh))) return NULL;
    uint8_t *bytes = buffer_span(b).bytes;
    job_step_outside(&j);
    if (size != 0) memcpy(bytes, j.items.bytes, size);
    return fresh;
}

bool typed_array_equals(napi_env env, buffer_view *a, buffer_view *b, bool *equal) {
    JOB(left, a, everything, false);
    JOB(right, b, everything, false);
    if (!(*equal = left.items.length == right.items.length)) return true;
    job_step_outside(&right);
    *equal = elements_equal(left.type, left.items, right.type, right.items.bytes);
    return true;
}

bool typed_array_copy(napi_env env, buffer_view *to, size_t at, buffer_view *from,
                      index_range range) {
    if (type_is_bigint(view_type(to)) != type_is_bigint(view_type(from)))
        return throw_type_error(env, ark_cause_bad_argument, "Cannot mix BigInt and other types");
    JOB(source, from, range, false);
    JOB(target, to, ((index_range){at, at + source.items.length}), true);
    const uint8_t *bytes = source.items.bytes;
    size_t size = target.items.length << element_shift(source.type);
    bool overlaps =
        size != 0 && target.items.bytes < bytes + size &&
        bytes < target.items.bytes + (target.items.length << element_shift(target.type));
    FREED_AT_EXIT uint8_t *copy = NULL;
    if (overlaps && !elements_convert_keeps_bits(target.type, source.type) &&
        (copy = work_memory(env, NULL, size)) == NULL)
        return false;
    job_step_outside(&target);
    elements_convert(target.type, target.items, source.type,
                     copy != NULL ? memcpy(copy, bytes, size) : bytes);
    return true;
}

static size_t count_elements(const object *o) { return view_span((const buffer_view *)o).length; }

static value get_element(napi_env env, object *o, uint32_t index) {
    value element = typed_array_get(env, (buffer_view *)o, index);
    return element != VALUE_REMOVED ? element : VALUE_UNDEFINED;
}

static bool set_element(napi_env env, object *o, uint32_t index, value v, element_write how) {
    (void)how;
    return typed_array_set(env, (buffer_view *)o, index, v);
}

AT_LOAD void register_views(void) {
    static object_descriptor data_view = {.cell.name = "data view"},
                             typed_array = {.cell.name = "typed array",
                                            .element_count = count_elements,
                                            .get_element = get_element,
                                            .set_element = set_element};
    object_register_kind(ark_kind_typed_array, &typed_array);
    object_register_kind(ark_kind_data_view, &data_view);
}
