#include "python/jit/members.h"

#include "binding/compiled/compare.h"

enum { BUCKETS = 256 };
enum { BY_OBJECT, BY_VALUE, ORDERS };

typedef struct known_member {
    PyObject *object;
    slot *root;
    struct known_member *next[ORDERS];
} known_member;

typedef struct {
    _Atomic(PyObject *) enum_type;
    _Atomic(known_member *) buckets[ORDERS][BUCKETS];
} member_state;

static np_part member_part;

static member_state *own(np_state *state) { return np_part_state(state, &member_part); }

static _Atomic(known_member *) *bucket_of_object(np_state *state, const PyObject *object) {
    return &own(state)->buckets[BY_OBJECT][np_hash_address(object) % BUCKETS];
}

static _Atomic(known_member *) *bucket_of_value(np_state *state, value coded) {
    return &own(state)->buckets[BY_VALUE][((const tuple *)value_cell(coded))->hash % BUCKETS];
}

value np_jit_member_value(np_state *state, const PyObject *object) {
    const known_member *m = LOAD_ACQUIRE(bucket_of_object(state, object));
    while (m != NULL && m->object != object) m = m->next[BY_OBJECT];
    return m != NULL ? slot_load(m->root) : VALUE_EMPTY;
}

PyObject *np_jit_member_of(np_state *state, value coded) {
    const known_member *m = LOAD_ACQUIRE(bucket_of_value(state, coded));
    while (m != NULL && !jit_members_equal(slot_load(m->root), coded)) m = m->next[BY_VALUE];
    return m != NULL ? m->object : NULL;
}

int np_jit_is_member(np_state *state, PyObject *object) {
    PyObject *base = own(state)->enum_type, *none = NULL;
    if (base == NULL) {
        if ((base = np_import(py_Enum)) == NULL) return -1;
        if (!atomic_compare_exchange_strong(&own(state)->enum_type, &none, base))
            Py_SETREF(base, none);
    }
    return PyType_Check(base) && PyObject_TypeCheck(object, (PyTypeObject *)base);
}

static void link_member(_Atomic(known_member *) *bucket, known_member *added, size_t order) {
    added->next[order] = LOAD_RELAXED(bucket);
    while (!atomic_compare_exchange_weak(bucket, &added->next[order], added)) continue;
}

void np_jit_add_member(np_run *run, PyObject *object, value coded) {
    if (np_jit_member_value(run->state, object) != VALUE_EMPTY) return;
    known_member *added = PyMem_RawMalloc(sizeof *added);
    if (added == NULL || (added->root = root_new(run->core.mutator, coded)) == NULL) {
        PyMem_RawFree(added);
        return;
    }
    added->object = Py_NewRef(object);
    link_member(bucket_of_object(run->state, object), added, BY_OBJECT);
    link_member(bucket_of_value(run->state, coded), added, BY_VALUE);
}

static int traverse_members(void *slice, visitproc visit, void *arg) {
    for (size_t i = 0; i < BUCKETS; i++)
        for (known_member *m = ((member_state *)slice)->buckets[BY_OBJECT][i]; m;
             m = m->next[BY_OBJECT])
            Py_VISIT(m->object);
    return 0;
}

static void clear_members(void *slice) {
    member_state *state = slice;
    for (size_t i = 0; i < BUCKETS; i++) state->buckets[BY_VALUE][i] = NULL;
    for (size_t i = 0; i < BUCKETS; i++) {
        for (known_member *m = atomic_exchange(&state->buckets[BY_OBJECT][i], NULL), *next; m;
             m = next) {
            next = m->next[BY_OBJECT];
            root_release(m->root);
            Py_DECREF(m->object);
            PyMem_RawFree(m);
        }
    }
}

void np_jit_forget_members(np_state *state) { clear_members(own(state)); }

NP_PART(member_part, .state_size = sizeof(member_state), .object_count = 1,
        .traverse = traverse_members, .clear = clear_members);
