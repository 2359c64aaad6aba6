/**
 * Local containers into Python objects, with all that they lead to.
 *
 * - Each object is made empty and filled later, so nothing recurses and cycles are kept.
 * - No cell changes until all the twins are complete.
 */
#include "binding/compiled/cursor.h"
#include "binding/compiled/native.h"
#include "binding/compiled/text.h"
#include "python/jit/convert.h"

typedef struct {
    np_run *run;
    /** The object for each cell that has been met, which it owns. */
    np_word_map made;
    /** The cells that get a twin, each after the one that led to it. */
    np_word_stack escaping;
    np_word_stack blank_tuples;
    size_t filled, items;
    bool has_finalizer, may_have_cursors;
} escape;

static PyObject *made_for(const escape *e, value v) {
    const np_word_entry *entry = np_word_find(&e->made, v);
    return entry != NULL ? (PyObject *)(uintptr_t)entry->content : NULL;
}

/** Gives `object` back, and drops it if this fails. */
static PyObject *note_made(escape *e, value v, PyObject *object, np_word_stack *later) {
    if (object == NULL) return NULL;
    if ((later == NULL || np_word_push(later, v)) && np_word_add(&e->made, v, (uintptr_t)object))
        return Py_NewRef(object);
    Py_DECREF(object);
    return PyErr_NoMemory();
}

static PyObject *complete(escape *e, value v);
static PyObject *replay(escape *e, const slot *log, size_t length);

static PyObject *replay_operand(escape *e, const slot *log_and_length) {
    const jit_list *log = value_cell(jit_word(log_and_length));
    return replay(e, log->items, (size_t)value_integer(jit_word(log_and_length + 1)));
}

static PyObject *dict_of_keys(escape *e, const jit_list *keys) {
    PyObject *dict = PyDict_New();
    for (size_t i = 0; dict != NULL && i < keys->local.length; i++) {
        PyObject *key = complete(e, jit_word(&keys->items[i]));
        if (key == NULL || PyDict_SetItem(dict, key, Py_None) < 0) Py_CLEAR(dict);
        Py_XDECREF(key);
    }
    return dict;
}

/** Gives the set that the log goes on with. */
static PyObject *replay_step(escape *e, PyObject *set, const slot *words) {
    static const char *const methods[] = {
        [JIT_UPDATE_FROM_DICT] = "update",
        [JIT_UNION] = "union",
        [JIT_INTERSECTION] = "intersection",
        [JIT_DIFFERENCE] = "difference",
        [JIT_SYMMETRIC_DIFFERENCE] = "symmetric_difference",
        [JIT_UPDATE] = "update",
        [JIT_INTERSECTION_UPDATE] = "intersection_update",
        [JIT_DIFFERENCE_UPDATE] = "difference_update",
        [JIT_SYMMETRIC_DIFFERENCE_UPDATE] = "symmetric_difference_update",
    };
    int64_t step = value_integer(jit_word(words));
    PyObject *operand = step == JIT_UPDATE_FROM_DICT
                            ? dict_of_keys(e, value_cell(jit_word(words + 1)))
                            : replay_operand(e, words + 1);
    if (operand == NULL || step == JIT_BECOME) return operand;
    PyObject *result = PyObject_CallMethod(set, methods[step], "(N)", operand);
    if (result == Py_None) Py_SETREF(result, Py_NewRef(set));
    return result;
}

/** It recurses only as deep as logs may nest. */
static PyObject *replay(escape *e, const slot *log, size_t length) {
    PyObject *set = PySet_New(NULL);
    for (size_t i = 0; set != NULL && i < length; i++) {
        value word = jit_word(&log[i]);
        if (word == JIT_LOG_APPLY) {
            Py_SETREF(set, replay_step(e, set, &log[i + 1]));
            i += JIT_APPLY_WORDS - 1;
            continue;
        }
        PyObject *key = complete(e, word == JIT_LOG_DISCARD ? jit_word(&log[++i]) : word);
        if (key == NULL || (word == JIT_LOG_DISCARD ? PySet_Discard : PySet_Add)(set, key) < 0)
            Py_CLEAR(set);
        Py_XDECREF(key);
    }
    return set;
}

static void forget(escape *e) {
    for (size_t i = 0; i < e->made.size; i++)
        Py_XDECREF((PyObject *)(uintptr_t)e->made.entries[i].content);
    np_word_map_free(&e->made);
    np_word_stack_free(&e->escaping);
    np_word_stack_free(&e->blank_tuples);
}

/** Its keys are made apart, since a tuple that has been met already may still be blank. */
static PyObject *new_set(np_run *run, const jit_table *set) {
    const jit_list *log = value_cell(jit_word(&set->log));
    escape keys = {.run = run};
    PyObject *made = log != NULL ? replay(&keys, log->items, log->local.length)
                                 : replay(&keys, set->entries, set->used);
    forget(&keys);
    return made;
}

static PyObject *new_dict(escape *e, const jit_table *dict) {
    e->may_have_cursors |= dict->has_had_cursor;
    if (dict->flavor == JIT_PLAIN) return PyDict_New();
    return dict->flavor == JIT_COUNTER
               ? np_call_python(py_Counter, "()")
               : np_call_python(py_defaultdict, "(O)", jit_untagged(dict->factory));
}

static PyObject *new_deque(escape *e, const jit_deque *deque) {
    e->may_have_cursors |= deque->has_had_cursor;
    return deque->longest == SIZE_MAX
               ? np_call_python(py_deque, "()")
               : np_call_python(py_deque, "(()n)", (Py_ssize_t)deque->longest);
}

static PyObject *begin(escape *e, value v);

static PyObject *new_view(escape *e, const jit_cursor *view) {
    static const char *const methods[] = {"keys", "values", "items"};
    PyObject *mapping = begin(e, jit_word(&view->local.store));
    if (mapping != NULL)
        Py_SETREF(mapping, PyObject_CallMethod(mapping, methods[view->part], NULL));
    return mapping;
}

static PyObject *new_twin(escape *e, const jit_local *local) {
    switch (cell_kind(local)) {
    case KIND_JIT_LIST: return PyList_New((Py_ssize_t)local->length);
    case KIND_JIT_DICT: return new_dict(e, (const jit_table *)local);
    case KIND_JIT_SET: return new_set(e->run, (const jit_table *)local);
    case KIND_JIT_DEQUE: return new_deque(e, (const jit_deque *)local);
    case KIND_JIT_VIEW: return new_view(e, (const jit_cursor *)local);
    default: return PyErr_Format(PyExc_SystemError, "a container holds a cursor");
    }
}

/** Whether making it again for each place that has it could multiply the work. */
static bool is_worth_sharing(const void *c) {
    unsigned kind = cell_kind(c);
    return jit_is_text(cell_value(c)) ? cell_payload(c) > NP_JIT_COSTLY
                                      : kind == ark_kind_bigint || kind_is_immutable(kind);
}

/** A new reference to the object for `v`, which may not be filled yet. */
static PyObject *begin(escape *e, value v) {
    const jit_local *local = value_cell(v);
    e->items++;
    if (value_is_cell(v) && jit_kind_has_twin(cell_kind(local)) && local->twin != VALUE_EMPTY)
        v = local->twin;
    if (!value_is_cell(v)) {
        e->has_finalizer |= jit_is_foreign(v) && np_jit_has_finalizer(v);
        return np_jit_to_python(e->run, v);
    }
    unsigned kind = cell_kind(local);
    if (kind != KIND_JIT_TUPLE && !jit_kind_has_twin(kind) && !is_worth_sharing(local))
        return np_jit_to_python(e->run, v);
    PyObject *known = made_for(e, v);
    if (known == NULL && kind == KIND_JIT_TUPLE) known = np_jit_remembered_object(e->run, v);
    if (known != NULL) return Py_NewRef(known);
    if (kind == KIND_JIT_TUPLE)
        return note_made(e, v, PyTuple_New((Py_ssize_t)cell_payload(local)), &e->blank_tuples);
    return jit_kind_has_twin(kind) ? note_made(e, v, new_twin(e, local), &e->escaping)
                                   : note_made(e, v, np_jit_to_python(e->run, v), NULL);
}

static bool fill_items(escape *e, PyObject *sequence, const slot *items, size_t count) {
    for (size_t i = 0; i < count; i++) {
        PyObject *item = begin(e, jit_word(&items[i]));
        if (item == NULL) return false;
        PySequence_Fast_ITEMS(sequence)[i] = item;
    }
    return true;
}

static bool fill_tuples(escape *e) {
    while (e->blank_tuples.count != 0) {
        const jit_tuple *from = value_cell(np_word_pop(&e->blank_tuples));
        if (!fill_items(e, made_for(e, cell_value(from)), from->items, cell_payload(from)))
            return false;
    }
    return true;
}

/** As `begin`, but every tuple is filled, so a key can be hashed. */
static PyObject *complete(escape *e, value v) {
    PyObject *made = begin(e, v);
    if (made != NULL && !fill_tuples(e)) Py_CLEAR(made);
    return made;
}

static bool fill_dict(escape *e, PyObject *twin, const jit_table *dict) {
    bool is_filled = true;
    for (size_t i = 0; is_filled && i < dict->used; i++) {
        const slot *entry = &dict->entries[i * JIT_DICT_WIDTH];
        if (jit_word(entry) == VALUE_EMPTY) continue;
        PyObject *key = complete(e, jit_word(entry));
        PyObject *item = key != NULL ? complete(e, jit_word(entry + 1)) : NULL;
        is_filled = item != NULL && PyDict_SetItem(twin, key, item) == 0;
        Py_XDECREF(key);
        Py_XDECREF(item);
    }
    return is_filled;
}

static bool fill_deque(escape *e, PyObject *twin, const jit_deque *deque) {
    PyObject *items = PyList_New((Py_ssize_t)deque->local.length);
    for (size_t i = 0; items != NULL && i < deque->local.length; i++) {
        PyObject *item = complete(e, jit_word(jit_deque_place(deque, i)));
        PyList_SET_ITEM(items, i, item);
        if (item == NULL) Py_CLEAR(items);
    }
    PyObject *done = items != NULL ? PyObject_CallMethod(twin, "extend", "(N)", items) : NULL;
    Py_XDECREF(done);
    return done != NULL;
}

static bool fill_twin(escape *e, value v) {
    const jit_list *list = value_cell(v);
    switch (cell_kind(list)) {
    case KIND_JIT_LIST:
        return fill_items(e, made_for(e, v), list->items, list->local.length) && fill_tuples(e);
    case KIND_JIT_DICT: return fill_dict(e, made_for(e, v), value_cell(v));
    case KIND_JIT_DEQUE: return fill_deque(e, made_for(e, v), value_cell(v));
    default: return true;
    }
}

static bool fill_twins(escape *e) {
    bool is_filled = fill_tuples(e);
    while (is_filled && e->filled < e->escaping.count)
        is_filled = fill_twin(e, e->escaping.words[e->filled++]);
    return is_filled;
}

static PyObject *new_iterator(escape *e, const jit_cursor *cursor) {
    jit_run *core = &e->run->core;
    PyObject *source = begin(e, jit_word(&cursor->local.store));
    if (source == NULL || !fill_twins(e)) return Py_XDECREF(source), NULL;
    size_t passed;
    env_resume(core->env);
    jit_cursor_state state = jit_cursor_progress(core, cursor, &passed);
    env_forget_failure(core->env);
    mutator_leave(core->mutator);
    PyObject *made =
        cursor->walk == JIT_BY_INDEX
            ? np_call_python(py_items_before, "(Nn)", source, (Py_ssize_t)cursor->position)
            : np_call_python(py_resume, "(Niini)", source, cursor->part, cursor->backwards,
                             (Py_ssize_t)passed, state);
    return note_made(e, cell_value(cursor), made, &e->escaping);
}

static bool take_cursors_along(escape *e) {
    const jit_run *core = &e->run->core;
    for (const value *root = core->roots; root < core->top; root++) {
        const jit_cursor *cursor = jit_local_as(*root, KIND_JIT_CURSOR);
        if (cursor == NULL || (cursor->walk != JIT_OVER_DICT && cursor->walk != JIT_OVER_DEQUE) ||
            made_for(e, jit_word(&cursor->local.store)) == NULL || made_for(e, *root) != NULL)
            continue;
        PyObject *iterator = new_iterator(e, cursor);
        if (iterator == NULL) return false;
        Py_DECREF(iterator);
    }
    return true;
}

static bool commit(escape *e, value v, PyObject *result) {
    np_run *run = e->run;
    bool is_costly = value_is(v, KIND_JIT_TUPLE) && e->items > NP_JIT_COSTLY;
    if (e->escaping.count == 0 && !is_costly) return true;
    if (!np_word_reserve(&run->held.settled, e->escaping.count)) return PyErr_NoMemory(), false;
    env_resume(run->core.env);
    // In this order, each that is left can still be reached at a safepoint.
    while (e->escaping.count != 0) {
        value container = np_word_pop(&e->escaping);
        value twin = np_jit_foreign(Py_NewRef(made_for(e, container)));
        np_jit_settle(run, twin, e->has_finalizer);
        jit_local_escape(&run->core, value_cell(container), twin);
        mutator_poll(run->core.mutator);
    }
    if (is_costly) np_jit_remember(run, result, v, e->items);
    mutator_leave(run->core.mutator);
    return true;
}

/** A short tuple that holds nothing local, as most results are, needs no table. */
static PyObject *begin_outermost(escape *e, value v) {
    const jit_cursor *cursor = jit_local_as(v, KIND_JIT_CURSOR);
    const jit_tuple *from = value_cell(v);
    if (cursor != NULL) return new_iterator(e, cursor);
    if (cell_kind(from) != KIND_JIT_TUPLE || cell_payload(from) >= NP_JIT_COSTLY)
        return begin(e, v);
    for (size_t i = 0; i < cell_payload(from); i++) {
        value item = jit_word(&from->items[i]);
        if (value_is_cell(item) && cell_has(value_cell(item), CELL_LOCAL)) return begin(e, v);
    }
    PyObject *made = PyTuple_New((Py_ssize_t)cell_payload(from));
    if (made != NULL && !fill_items(e, made, from->items, cell_payload(from))) Py_CLEAR(made);
    return made;
}

PyObject *np_jit_escape(np_run *run, value v) {
    escape e = {.run = run};
    PyObject *result = begin_outermost(&e, v);
    if (result != NULL && !(fill_twins(&e) && (!e.may_have_cursors || take_cursors_along(&e)) &&
                            commit(&e, v, result)))
        Py_CLEAR(result);
    forget(&e);
    return result;
}
