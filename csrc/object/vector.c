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

void slots_move_in_steps(napi_env env, const void *holder, slot *to, const slot *from,
                         size_t count) {
    for (size_t done = 0; done < count; done += ITEMS_BETWEEN_POLLS) {
        size_t part = SMALLER(count - done, ITEMS_BETWEEN_POLLS);
        size_t at = to < from ? done : count - done - part;
        if (done != 0) env_poll(env);
        heap_move(env_mutator(env), holder, to + at, from + at, part);
    }
}

void slots_fill_in_steps(napi_env env, const void *holder, slot *first, size_t count, value v) {
    for (size_t done = 0; done < count; done += ITEMS_BETWEEN_POLLS) {
        if (done != 0) env_poll(env);
        heap_fill(env_mutator(env), holder, first + done,
                  SMALLER(count - done, ITEMS_BETWEEN_POLLS), v);
    }
}

static void trace_vector(const void *c, tracer *t) {
    trace_slots(t, ((const vector *)c)->items, cell_payload(c));
}

AT_LOAD void register_vectors(void) {
    static const cell_descriptor descriptor = {.name = "vector", .trace = trace_vector};
    cell_descriptors[KIND_VECTOR] = &descriptor;
}
