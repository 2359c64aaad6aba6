#include <Python.h>

#include "_glue.h"

#include <ark/maps.h>
#include <napi/native_api.h>
#include <stdatomic.h>

static glue_released *_Atomic released;

void glue_keep_for_good(uintptr_t object) {
    PyGILState_STATE state = PyGILState_Ensure();
    Py_INCREF((PyObject *)object);
    PyGILState_Release(state);
}

uintptr_t glue_new_key(void) {
    static _Atomic uintptr_t last;
    return ++last;
}

void glue_release(napi_env env, void *data, void *hint) {
    (void)env;
    (void)data;
    glue_released *node = malloc(sizeof *node);
    if (node == NULL) return; /* Python then keeps its object: a leak, but safe */
    node->key = (uintptr_t)hint;
    node->next = released;
    while (!atomic_compare_exchange_weak(&released, &node->next, node)) continue;
}

void glue_release_data(napi_env env, void *data, void *hint) {
    (void)hint;
    glue_release(env, NULL, data);
}

glue_released *glue_take_released(void) { return atomic_exchange(&released, NULL); }

void glue_free(glue_released *node) { free(node); }

int glue_classify(napi_env env, napi_value value) {
    ark_kind kind;
    bool sendable = false;
    if (ark_get_kind(env, value, &kind) != napi_ok) return -1;
    int detail = 0;
    if (kind == ark_kind_iterator) {
        ark_kind source = ark_kind_undefined;
        ark_map_iterator_get_source(env, value, &source, &sendable);
        if (source == ark_kind_map) detail = glue_over_map;
    } else if (kind >= ark_kind_object) {
        napi_is_sendable(env, value, &sendable);
    }
    napi_typedarray_type type;
    if (kind == ark_kind_typed_array &&
        napi_get_typedarray_info(env, value, &type, NULL, NULL, NULL, NULL) == napi_ok)
        detail = (int)type << glue_element_shift;
    return (int)kind | detail | (sendable ? glue_sendable : 0);
}
