#include "containers/buffer/buffer.h"

enum { BYTES_ALIGNMENT = 16 };

static bool check_size(napi_env env, size_t length, bool is_local) {
    return length <= (is_local ? MAX_LOCAL_BUFFER_BYTES : MAX_SENDABLE_BUFFER_BYTES) ||
           throw_range(env, "Out of range");
}

static buffer_memory *memory_allocate(napi_env env, size_t length, bool zeroed) {
    size_t size = sizeof(buffer_memory) + sizeof(cell) + length; /* with room to align */
    buffer_memory *m = zeroed ? env_allocate_zeroed(env, size, WITH_REFERENCES)
                              : env_allocate(env, size, WITH_REFERENCES);
    if (m == NULL) return NULL;
    cell_init(m, KIND_BUFFER_MEMORY, length);
    m->bytes = (uint8_t *)(m + 1) + -(uintptr_t)(m + 1) % BYTES_ALIGNMENT;
    m->owner = NULL;
    STORE_RELAXED(&m->outside_writers, 0);
    return m;
}

static buffer_memory *memory_new(napi_env env, size_t length, const void *content) {
    buffer_memory *m = memory_allocate(env, length, content == NULL);
    if (m != NULL && content != NULL) memcpy(m->bytes, content, length);
    return m;
}

static array_buffer *buffer_adopt(napi_env env, buffer_memory *memory, bool is_local) {
    array_buffer *b = memory != NULL && check_size(env, cell_payload(memory), is_local)
                          ? builtin_new(env, &array_buffer_classes[is_local])
                          : NULL;
    if (b != NULL) slot_init(&b->memory, cell_value(memory));
    return b;
}

array_buffer *buffer_new(napi_env env, size_t length, const void *content, bool is_local) {
    if (!check_size(env, length, is_local)) return NULL;
    return buffer_adopt(env, memory_new(env, length, content), is_local);
}

array_buffer *buffer_new_unfilled(napi_env env, size_t length, bool is_local) {
    if (!check_size(env, length, is_local)) return NULL;
    return buffer_adopt(env, memory_allocate(env, length, false), is_local);
}

array_buffer *buffer_new_external(napi_env env, native_data data, size_t length, bool is_local) {
    if (!check_size(env, length, is_local)) return NULL;
    native *owner = native_new(env, data, is_local);
    buffer_memory *m = owner != NULL ? env_allocate(env, sizeof *m, WITH_REFERENCES) : NULL;
    if (m == NULL) return NULL;
    cell_init(m, KIND_BUFFER_MEMORY | (is_local ? CELL_LOCAL : 0), data.pointer ? length : 0);
    m->bytes = data.pointer;
    m->owner = owner;
    STORE_RELAXED(&m->outside_writers, 0);
    array_buffer *b = buffer_adopt(env, m, is_local);
    if (b == NULL) return NULL;
    buffer_escape(env, b);
    native_arm(env, owner);
    return b;
}

static bool throw_initialized(napi_env env) {
    return throw_type_error(env, ark_cause_bad_argument, "The constructor has already run");
}

bool buffer_init(napi_env env, array_buffer *b, size_t length) {
    if (!contents_admit(env, b)) return false;
    buffer_memory *m =
        check_size(env, length, object_is_local(b)) ? memory_new(env, length, NULL) : NULL;
    return m != NULL &&
           (heap_replace(env_mutator(env), b, &b->memory, VALUE_EMPTY, cell_value(m)) ||
            throw_initialized(env));
}

buffer_memory *buffer_transferable_memory(napi_env env, const array_buffer *b) {
    value memory = slot_load(&b->memory);
    if (memory == VALUE_NULL) {
        throw_detached(env, "The srcData is detached buffer.");
        return NULL;
    }
    if (memory != VALUE_EMPTY && !cell_has(value_cell(memory), CELL_LOCAL))
        return value_cell(memory);
    span bytes = memory_span(memory);
    return memory_new(env, bytes.length, bytes.bytes);
}

bool buffer_detach(napi_env env, array_buffer *b) {
    if (!contents_admit(env, b)) return false;
    env_store(env, b, &b->memory, VALUE_NULL);
    return true;
}

span buffer_escape(napi_env env, array_buffer *b) {
    value memory = slot_load(&b->memory);
    if (value_is_cell(memory) && slot_load(&b->retained) != memory)
        env_store(env, b, &b->retained, memory);
    return memory_span(memory);
}

bool view_init(napi_env env, buffer_view *v, array_buffer *b, size_t offset, size_t length) {
    unsigned shift = element_shift(view_type(v));
    size_t available = buffer_span(b).length;
    WRITE_SCOPE(env, v); /* or racing constructors could mix their ranges and buffers */
    if (view_buffer(v) != NULL) return throw_initialized(env);
    if (offset % (1u << shift) != 0)
        return throw_range(env, "The offset cannot be an integral multiple of elementSize.");
    if (buffer_is_detached(b)) return throw_detached(env, "The srcData is detached buffer.");
    if (offset > available || length > (available - offset) >> shift)
        return throw_range(env, "The newByteLength is out of range.");
    if (store_admit(env, v, NULL, cell_value(b), NUMBERS_LOOSE) == VALUE_EMPTY) return false;
    STORE_RELAXED(&v->offset, (uint32_t)offset);
    STORE_RELAXED(&v->length, (uint32_t)length);
    env_store(env, v, &v->buffer, cell_value(b));
    return true;
}

static buffer_view *view_new(napi_env env, builtin_class *its_class, array_buffer *b, size_t offset,
                             size_t length) {
    buffer_view *v = builtin_new(env, its_class);
    return v != NULL && view_init(env, v, b, offset, length) ? v : NULL;
}

buffer_view *typed_array_new(napi_env env, napi_typedarray_type type, array_buffer *b,
                             size_t offset, size_t length) {
    if (b == NULL) return NULL;
    return view_new(env, &typed_array_classes[object_is_local(b)][type], b, offset, length);
}

buffer_view *data_view_new(napi_env env, array_buffer *b, size_t offset, size_t length) {
    return b != NULL ? view_new(env, &data_view_class, b, offset, length) : NULL;
}

static void trace_memory(const void *c, tracer *t) {
    trace_cell(t, ((const buffer_memory *)c)->owner);
}

AT_LOAD void register_buffers(void) {
    static const cell_descriptor memory = {.name = "buffer memory", .trace = trace_memory};
    static object_descriptor descriptor = {.cell.name = "array buffer"};
    cell_descriptors[KIND_BUFFER_MEMORY] = &memory;
    object_register_kind(ark_kind_array_buffer, &descriptor);
}

span view_escape(napi_env env, const buffer_view *v) {
    array_buffer *b = view_buffer(v);
    return b != NULL ? view_within(v, buffer_escape(env, b)) : (span){0};
}
