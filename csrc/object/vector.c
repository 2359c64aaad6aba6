#include "object/vector.h"

vector *vector_new(napi_env env, size_t length, bool is_local) {
    size_t size = length <= MAX_VECTOR_LENGTH ? sizeof(vector) + length * sizeof(slot) : SIZE_MAX;
    vector *fresh = env_allocate_zeroed(env, size, WITH_REFERENCES);
    if (fresh != NULL) cell_init(fresh, KIND_VECTOR | (is_local ? CELL_LOCAL : 0), length);
    return fresh;
}

vector *vector_resized(napi_env env, const vector *old, size_t length, bool is_local) {
    vector *fresh = vector_new(env, length, is_local);
    size_t kept = fresh != NULL ? SMALLER(vector_length(old), length) : 0;
    for (size_t i = 0; i < kept; i++) slot_init(&fresh->items[i], slot_load(&old->items[i]));
    return fresh;
}

static void trace_vector(const void *c, tracer *t) {
    trace_slots(t, ((const vector *)c)->items, cell_payload(c));
}

AT_LOAD void register_vectors(void) {
    static const cell_descriptor descriptor = {.name = "vector", .trace = trace_vector};
    cell_descriptors[KIND_VECTOR] = &descriptor;
}
