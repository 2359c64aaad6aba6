#include "python/convert/members.h"

#include "python/graph/deep.h"

static np_part members_part;

np_members *np_members_of(np_state *state) { return np_part_state(state, &members_part); }

static void put_first(np_member_set *set, const np_member *member) {
    const np_member *earlier = atomic_exchange(&(*set)[0], member);
    if (earlier != member) STORE_RELEASE(&(*set)[1], earlier);
}

static const np_member *cache(np_members *members, PyObject *capsule) {
    if (capsule == NULL) return NULL;
    const np_member *member = PyCapsule_GetPointer(capsule, NULL);
    void *cell = value_cell(slot_load(&member->cell));
    put_first(&members->by_cell[np_hash_address(cell) % NP_MEMBER_SETS], member);
    put_first(&members->by_object[np_hash_address(member->object) % NP_MEMBER_SETS], member);
    return member;
}

const np_member *np_recall_member(np_state *state, PyObject *object) {
    np_members *members = np_members_of(state);
    PyObject *address = members->owned == NULL ? NULL : PyLong_FromVoidPtr(object);
    PyObject *entry = address == NULL ? NULL : PyDict_GetItemWithError(members->owned, address);
    Py_XDECREF(address);
    return entry == NULL ? NULL : cache(members, PyTuple_GET_ITEM(entry, 0));
}

static void free_member(PyObject *capsule) { PyMem_Free(PyCapsule_GetPointer(capsule, NULL)); }

const np_member *np_add_member(np_context *cx, PyObject *object, napi_value coded) {
    np_members *members = np_members_of(cx->state);
    value cell, brand;
    if (NP_FAILS(cx->env, ark_intern_coded, coded, &cell, &brand)) return NULL;
    np_member *member = PyMem_Malloc(sizeof *member);
    if (member == NULL) return (np_member *)PyErr_NoMemory();
    *member = (np_member){{cell}, brand, object};
    PyObject *capsule = PyCapsule_New(member, NULL, free_member);
    if (capsule == NULL) return PyMem_Free(member), NULL;
    // The tuple holds the member, where Python's collector can see it.
    PyObject *entry = Py_BuildValue("(NO)", capsule, object), *address = PyLong_FromVoidPtr(object);
    PyObject *first = entry && address ? PyDict_SetDefault(members->owned, address, entry) : NULL;
    Py_XDECREF(entry);
    Py_XDECREF(address);
    return first == NULL ? NULL : cache(members, PyTuple_GET_ITEM(first, 0));
}

static int members_exec(PyObject *Py_UNUSED(module), np_state *state) {
    return (np_members_of(state)->owned = PyDict_New()) == NULL ? -1 : 0;
}

static int members_traverse(void *slice, visitproc visit, void *arg) {
    Py_VISIT(((np_members *)slice)->owned);
    return 0;
}

static void members_clear(void *slice) {
    PyObject *owned = ((np_members *)slice)->owned;
    memset(slice, 0, sizeof(np_members));
    Py_XDECREF(owned);
}

NP_PART(members_part, .exec = members_exec, .state_size = sizeof(np_members),
        .traverse = members_traverse, .clear = members_clear);
