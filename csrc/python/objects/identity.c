/** The table of live proxies, and `id`. */
#include "python/objects/identity.h"

#include <sched.h>

enum { SMALLEST_BITS = 4, PAGE_SHIFT = 15, SERIAL_SHIFT = 48 };

typedef struct {
    uint64_t id;
    np_proxy *proxy;
} entry;

/** A hash table with linear probing, at most half full. Neighbours in the heap share one. */
struct np_identities {
    _Alignas(64) entry *entries;
    size_t count;
    unsigned bits;
    bool is_orphan;
    atomic_bool is_locked;
};

#ifdef Py_GIL_DISABLED
/** It spins: a holder never detaches, so no pause of Python's, nor a fork, finds it held. */
NP_INLINE void lock(np_identities *table) {
    while (atomic_exchange_explicit(&table->is_locked, true, memory_order_acquire))
        for (unsigned spins = 0; LOAD_RELAXED(&table->is_locked); spins++)
            if (spins > 1000) sched_yield();
}
NP_INLINE void unlock(np_identities *table) { STORE_RELEASE(&table->is_locked, false); }
#else
NP_INLINE void lock(np_identities *Py_UNUSED(table)) {}
NP_INLINE void unlock(np_identities *Py_UNUSED(table)) {}
#endif

/* A proxy whose last reference has gone stays in the table for a moment, and must not be revived.
 */
#if !defined(Py_GIL_DISABLED)
NP_INLINE void allow_holding(PyObject *Py_UNUSED(proxy)) {}
NP_INLINE bool try_to_hold(PyObject *proxy) { return Py_REFCNT(proxy) > 0 && Py_NewRef(proxy); }
#elif PY_VERSION_HEX >= 0x030E0000
NP_INLINE void allow_holding(PyObject *proxy) { PyUnstable_EnableTryIncRef(proxy); }
NP_INLINE bool try_to_hold(PyObject *proxy) { return PyUnstable_TryIncRef(proxy); }
#else
NP_INLINE void allow_holding(PyObject *proxy) { proxy->ob_ref_shared |= _Py_REF_MAYBE_WEAKREF; }
NP_INLINE bool try_to_hold(PyObject *proxy) {
    Py_ssize_t count = _Py_atomic_load_ssize_relaxed(&proxy->ob_ref_shared);
    while (count != 0 && count != _Py_REF_MERGED)
        if (_Py_atomic_compare_exchange_ssize(&proxy->ob_ref_shared, &count,
                                              count + (1 << _Py_REF_SHARED_SHIFT)))
            return true;
    return false;
}
#endif

/** A local object dies with its env, though its proxy may not. So its id also names the env. */
NP_INLINE uint64_t id_of(const np_proxy *proxy) {
    if (NP_LIKELY(proxy->root != NULL)) return root_identity(proxy->root);
    return proxy->local->identity | (proxy->local->owner->serial % UINT16_MAX + 1) << SERIAL_SHIFT;
}

NP_INLINE np_identities *table_for(np_state *state, uint64_t id) {
    return state->identities[(id >> PAGE_SHIFT) % NP_IDENTITY_TABLES];
}

NP_INLINE size_t capacity_of(const np_identities *table) { return (size_t)1 << table->bits; }
NP_INLINE size_t home_of(const np_identities *table, uint64_t id) {
    return (id >> 3) * GOLDEN_RATIO >> (64 - table->bits);
}

/** The entry of `id`, or else the empty one where it belongs. */
NP_INLINE entry *find(const np_identities *table, uint64_t id) {
    size_t at = home_of(table, id);
    while (table->entries[at].id != id && table->entries[at].id != 0)
        at = (at + 1) & (capacity_of(table) - 1);
    return &table->entries[at];
}

NP_NOINLINE bool resize(np_identities *table, unsigned bits) {
    entry *old = table->entries, *fresh = calloc((size_t)1 << bits, sizeof *fresh);
    if (fresh == NULL) return false;
    size_t old_capacity = old != NULL ? capacity_of(table) : 0;
    table->entries = fresh;
    table->bits = bits;
    for (size_t i = 0; i < old_capacity; i++)
        if (old[i].id != 0) *find(table, old[i].id) = old[i];
    free(old);
    return true;
}

/** Moves up the entries that had to pass this one, so that no search stops short. */
NP_INLINE void erase(np_identities *table, const entry *gone) {
    entry *entries = table->entries;
    size_t mask = capacity_of(table) - 1, gap = (size_t)(gone - entries);
    for (size_t at = (gap + 1) & mask; entries[at].id != 0; at = (at + 1) & mask) {
        if (((at - home_of(table, entries[at].id)) & mask) < ((at - gap) & mask)) continue;
        entries[gap] = entries[at];
        gap = at;
    }
    entries[gap] = (entry){0};
}

NP_INLINE void unlock_and_free_if_done(np_identities *table) {
    bool is_done = table->is_orphan && table->count == 0;
    unlock(table);
    if (NP_LIKELY(!is_done)) return;
    free(table->entries);
    free(table);
}

PyObject *np_find_proxy(np_state *state, ark_root root) {
    uint64_t id = root_identity(root);
    np_identities *table = table_for(state, id);
    lock(table);
    PyObject *proxy = (PyObject *)find(table, id)->proxy;
    if (proxy != NULL && !try_to_hold(proxy)) proxy = NULL;
    unlock(table);
    return proxy;
}

NP_INLINE const np_context *owner_of(const np_proxy *proxy) {
    return proxy->local != NULL ? proxy->local->owner : NULL;
}

PyObject *np_intern_proxy(np_state *state, PyObject *proxy) {
    if (proxy == NULL) return NULL;
    np_proxy *fresh = (np_proxy *)proxy;
    uint64_t id = id_of(fresh);
    np_identities *table = table_for(state, id);
    PyObject *result = NULL;
    allow_holding(proxy);
    lock(table);
    if (NP_LIKELY(table->count < capacity_of(table) / 2) || resize(table, table->bits + 1)) {
        entry *place = find(table, id);
        result = (PyObject *)place->proxy;
        if (result == NULL || owner_of(place->proxy) != owner_of(fresh) || !try_to_hold(result)) {
            *place = (entry){id, fresh};
            fresh->identities = table;
            table->count++;
            result = proxy;
        }
    }
    unlock(table);
    if (result != proxy) Py_DECREF(proxy);
    return result != NULL ? result : PyErr_NoMemory();
}

void np_forget_proxy(np_proxy *proxy) {
    np_identities *table = proxy->identities;
    uint64_t id = id_of(proxy);
    lock(table);
    const entry *place = find(table, id);
    if (NP_LIKELY(place->proxy == proxy)) erase(table, place); // or else a successor has it
    if (--table->count < capacity_of(table) / 16 && table->bits > SMALLEST_BITS + 2)
        resize(table, table->bits - 2);
    unlock_and_free_if_done(table);
}

/*
 * `id` is the address of a Python object, and a proxy lives only while it is in use. To keep each
 * proxy that `id` has seen would cost memory, and an audit hook that slows the whole process. So
 * the built-in's entry in CPython's method table is replaced by one that knows proxies.
 */
static PyCFunction address_id;

static PyObject *id_knowing_proxies(PyObject *module, PyObject *object) {
    const PyTypeObject *type = Py_TYPE(object);
    while (type != NULL && type->tp_dealloc != np_proxy_dealloc) type = type->tp_base;
    if (type == NULL || ((np_proxy *)object)->identities == NULL) return address_id(module, object);
    PyObject *id = PyLong_FromUnsignedLongLong(id_of((np_proxy *)object));
    if (id != NULL && PySys_Audit("builtins.id", "O", id) < 0) Py_CLEAR(id);
    return id;
}

static int teach_id(void) {
    PyObject *builtins = PyImport_ImportModule("builtins");
    const PyModuleDef *definition = builtins != NULL ? PyModule_GetDef(builtins) : NULL;
    Py_XDECREF(builtins);
    for (PyMethodDef *method = definition ? definition->m_methods : NULL; method && method->ml_name;
         method++) {
        if (strcmp(method->ml_name, "id") != 0 || method->ml_flags != METH_O) continue;
        PyCFunction none = NULL, own = __atomic_load_n(&method->ml_meth, __ATOMIC_ACQUIRE);
        if (__atomic_compare_exchange_n(&address_id, &none, own, false, __ATOMIC_SEQ_CST,
                                        __ATOMIC_SEQ_CST))
            __atomic_store_n(&method->ml_meth, id_knowing_proxies, __ATOMIC_SEQ_CST);
        return 0;
    }
    if (!PyErr_Occurred())
        PyErr_SetString(PyExc_ImportError, "napi_py cannot find the built-in id");
    return -1;
}

int np_open_identities(np_state *state) {
    for (size_t i = 0; i < NP_IDENTITY_TABLES; i++) {
        np_identities *table = aligned_alloc(_Alignof(np_identities), sizeof *table);
        if (table != NULL) *(state->identities[i] = table) = (np_identities){0};
        if (table == NULL || !resize(table, SMALLEST_BITS)) return PyErr_NoMemory(), -1;
    }
    return teach_id();
}

void np_close_identities(np_state *state) {
    for (size_t i = 0; i < NP_IDENTITY_TABLES && state->identities[i] != NULL; i++) {
        lock(state->identities[i]);
        state->identities[i]->is_orphan = true;
        unlock_and_free_if_done(state->identities[i]);
    }
}
