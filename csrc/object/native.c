#include "object/native.h"

typedef struct {
    native base;
    uint64_t token;
} referenced_native;

typedef struct {
    native base;
    napi_type_tag tag;
} tagged_native;

INLINE void *allocate(napi_env env, size_t size, uint64_t flags, native_data data) {
    native *record = env_allocate(env, size, LEAF);
    if (record == NULL) return NULL;
    cell_init(record, KIND_NATIVE | flags, (uintptr_t)running_module(env));
    record->pointer = data.pointer;
    STORE_RELAXED(&record->finalize, data.finalize);
    record->hint = data.hint;
    STORE_RELAXED(&record->size, SMALLER(data.size, (size_t)1 << 40)); /* so no sum overflows */
    return record;
}

native *native_new(napi_env env, native_data data, bool is_local) {
    return allocate(env, sizeof(native), is_local ? CELL_LOCAL : 0, data);
}

native *native_new_tagged(napi_env env, native_data data, const napi_type_tag *tag) {
    tagged_native *record = allocate(env, sizeof *record, NATIVE_TAGGED, data);
    if (record == NULL) return NULL;
    record->tag = *tag;
    return &record->base;
}

native *native_new_referenced(napi_env env, native_data data, bool is_local, uint64_t token,
                              bool ends_with_it) {
    /* Only its own realm can look the reference up. */
    uint64_t flags = NATIVE_REFERENCED | (is_local ? CELL_LOCAL : 0) |
                     (is_local && ends_with_it ? NATIVE_ENDS_WITH_REFERENCE : 0);
    referenced_native *record = allocate(env, sizeof *record, flags, data);
    if (record == NULL) return NULL;
    record->token = token;
    return &record->base;
}

uint64_t native_reference(const native *record) {
    return record != NULL && cell_has(record, NATIVE_REFERENCED)
               ? ((const referenced_native *)record)->token
               : 0;
}

bool native_is_tagged(const native *record) {
    return record != NULL && cell_has(record, NATIVE_TAGGED);
}

bool native_has_tag(const native *record, const napi_type_tag *tag) {
    return native_is_tagged(record) &&
           memcmp(&((const tagged_native *)record)->tag, tag, sizeof *tag) == 0;
}

AT_LOAD void register_natives(void) {
    static const cell_descriptor descriptor = {.name = "native"};
    cell_descriptors[KIND_NATIVE] = &descriptor;
}
