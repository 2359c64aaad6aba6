#include "python/jit/convert.h"

#include "binding/compiled/text.h"
#include "containers/immutable.h"
#include "python/jit/members.h"

/** What np_jit_cheaply converts. */
enum { MOST_CHEAP_CHARACTERS = 256, MOST_CHEAP_ITEMS = 32 };

typedef struct {
    PyObject *unbound, *end, *nan;
} convert_state;

static np_part convert_part;

static convert_state *own(const np_run *run) { return np_part_state(run->state, &convert_part); }

/** Does what reading it from a field would. Python's env is not the run's if a host began that. */
static PyObject *unbox_cell(np_run *run, value v) {
    np_context *cx = np_here_in(run->state);
    if (cx == NULL) return NULL;
    ark_datum datum;
    if (value_is(v, KIND_JIT_BUILDER)) {
        env_resume(run->core.env);
        v = jit_flattened(&run->core, v);
        env_forget_failure(run->core.env);
        mutator_leave(run->core.mutator);
    }
    env_resume(cx->env);
    bool is_read = datum_set(cx->env, v, &datum);
    if (!is_read) env_forget_failure(cx->env);
    mutator_leave(env_mutator(cx->env));
    return is_read ? np_unbox(cx, &datum) : PyErr_NoMemory();
}

static PyObject *coded_to_python(np_run *run, value v) {
    PyObject *made = Py_XNewRef(np_jit_member_of(run->state, v));
    if (made != NULL || (made = unbox_cell(run, v)) == NULL) return made;
    int is_member = np_jit_is_member(run->state, made);
    if (is_member < 0) Py_CLEAR(made);
    if (is_member > 0) {
        env_resume(run->core.env);
        np_jit_add_member(run, made, v);
        mutator_leave(run->core.mutator);
    }
    return made;
}

static PyObject *copy_to_python(np_run *run, value v) {
    if (!jit_is_text(v) || !jit_text_in(v).is_ascii) return unbox_cell(run, v);
    return np_ascii_string((ark_text){jit_text_in(v).bytes, jit_text_in(v).length});
}

static PyObject *remembered_copy(np_run *run, value v, size_t cost) {
    if (cost < NP_JIT_COSTLY) return copy_to_python(run, v);
    PyObject *made = Py_XNewRef(np_jit_remembered_object(run, v));
    if (made != NULL || (made = copy_to_python(run, v)) == NULL) return made;
    env_resume(run->core.env);
    np_jit_remember(run, made, v, cost);
    mutator_leave(run->core.mutator);
    return made;
}

PyObject *np_jit_to_python_slowly(np_run *run, value v) {
    if (value_is_double(v)) return Py_NewRef(own(run)->nan);
    if (v == VALUE_EMPTY || v == JIT_END) return Py_NewRef(v ? own(run)->end : own(run)->unbound);
    if (v == VALUE_UNDEFINED) Py_RETURN_NONE;
    if (!value_is_cell(v)) return PyErr_Format(PyExc_SystemError, "a target is no value");
    const void *c = value_cell(v);
    unsigned kind = cell_kind(c);
    jit_long whole;
    if (kind == ark_kind_object) return unbox_cell(run, v);
    if (jit_is_text(v)) return remembered_copy(run, v, cell_payload(c) / sizeof(value));
    if (kind == KIND_JIT_TUPLE || jit_kind_has_twin(kind)) return np_jit_escape(run, v);
    if (kind == ark_kind_coded) return coded_to_python(run, v);
    if (kind == ark_kind_tuple) return remembered_copy(run, v, ((const tuple *)c)->weight);
    if (kind == ark_kind_bytes)
        return remembered_copy(run, v, ((const bytes *)c)->length / sizeof(value));
    if (jit_as_long(v, &whole) && whole >= INT64_MIN && whole <= UINT64_MAX)
        return whole < 0 ? PyLong_FromLongLong((int64_t)whole)
                         : PyLong_FromUnsignedLongLong((uint64_t)whole);
    return unbox_cell(run, v);
}

/** One conversion from Python. Each tuple is made blank, stored in its parent, and filled later. */
typedef struct {
    np_run *run;
    np_jit_effort effort;
    size_t items;
    np_word_map tuples;
    /** Pairs of a Python tuple and its blank. */
    np_word_stack blanks;
} conversion;

/**
 * The next three leave the mutator. They give VALUE_EMPTY if the object is to stay foreign, perhaps
 * with an exception.
 */
static value box_as_field_would(np_run *run, PyObject *object) {
    np_scope scope = {0};
    ark_datum datum;
    mutator_leave(run->core.mutator);
    np_context *cx = np_here_in(run->state);
    bool is_boxed = cx != NULL && np_box_slow(cx, &scope, object, np_to_store, &datum) == 0;
    if (is_boxed) {
        env_resume(cx->env);
        *run->core.top++ = datum_value(cx->env, &datum);
        env_forget_failure(cx->env);
        mutator_leave(env_mutator(cx->env));
    }
    np_scope_close(cx, &scope);
    env_resume(run->core.env);
    return is_boxed ? *--run->core.top : VALUE_EMPTY;
}

/** Gives `v` if it converts back to that very member, or to a proxy of that type. */
static value if_it_comes_back(np_run *run, PyObject *object, value v) {
    *run->core.top++ = v;
    mutator_leave(run->core.mutator);
    PyObject *back = np_jit_to_python(run, v);
    bool is_same = back == object || (back != NULL && np_is_proxy(run->state, object) &&
                                      Py_TYPE(back) == Py_TYPE(object));
    Py_XDECREF(back);
    env_resume(run->core.env);
    run->core.top--;
    return is_same ? v : VALUE_EMPTY;
}

static value member_from_python(np_run *run, PyObject *object) {
    value v = np_jit_member_value(run->state, object);
    if (v != VALUE_EMPTY) return v;
    mutator_leave(run->core.mutator);
    int is_member = np_jit_is_member(run->state, object);
    env_resume(run->core.env);
    v = is_member > 0 ? box_as_field_would(run, object) : VALUE_EMPTY;
    return value_is(v, ark_kind_coded) ? if_it_comes_back(run, object, v) : VALUE_EMPTY;
}

static value proxy_from_python(np_run *run, PyObject *object) {
    value v = root_identity(((np_proxy *)object)->root);
    if (!value_is_object(v) || value_is(v, ark_kind_function)) return VALUE_EMPTY;
    return np_jit_is_usual_type(run->state, Py_TYPE(object), v) ? v
                                                                : if_it_comes_back(run, object, v);
}

static value int_from_python(np_run *run, PyObject *object) {
    int overflow;
    long long integer = PyLong_AsLongLongAndOverflow(object, &overflow);
    return overflow == 0 ? jit_int(run->core.env, integer) : box_as_field_would(run, object);
}

static value text_from_python(const conversion *c, PyObject *object) {
    size_t length = (size_t)PyUnicode_GET_LENGTH(object), cost = length / sizeof(value);
    value v = cost >= NP_JIT_COSTLY ? np_jit_remembered_value(c->run, object) : VALUE_EMPTY;
    if (v != VALUE_EMPTY || (c->effort == np_jit_cheaply && length > MOST_CHEAP_CHARACTERS))
        return v;
    v = PyUnicode_IS_COMPACT_ASCII(object)
            ? cell_value(
                  string_new(c->run->core.env, np_ascii_text(object).bytes, length, STRING_ASCII))
            : box_as_field_would(c->run, object);
    if (v != VALUE_EMPTY && cost >= NP_JIT_COSTLY) np_jit_remember(c->run, object, v, cost);
    return v;
}

static value blank_for(conversion *c, PyObject *object) {
    size_t length = (size_t)PyTuple_GET_SIZE(object);
    value v = np_jit_remembered_value(c->run, object);
    if (v != VALUE_EMPTY || (c->effort == np_jit_cheaply && c->items + length > MOST_CHEAP_ITEMS))
        return v;
    c->items += length;
    return cell_value(jit_tuple_blank(&c->run->core, length));
}

static value inner_tuple_from_python(conversion *c, PyObject *object) {
    const np_word_entry *met = np_word_find(&c->tuples, (uintptr_t)object);
    if (met != NULL) return met->content;
    size_t items = c->items;
    value v = blank_for(c, object);
    if (v == VALUE_EMPTY || c->items == items) return v;
    if ((Py_REFCNT(object) == 1 || np_word_add(&c->tuples, (uintptr_t)object, v)) &&
        np_word_push(&c->blanks, (uintptr_t)object) && np_word_push(&c->blanks, v))
        return v;
    return PyErr_NoMemory(), VALUE_EMPTY;
}

static value native_value(conversion *c, PyObject *object) {
    PyTypeObject *type = Py_TYPE(object);
    if (type == &PyUnicode_Type) return text_from_python(c, object);
    if (type == &PyTuple_Type) return inner_tuple_from_python(c, object);
    if (type == &PyLong_Type) return int_from_python(c->run, object);
    if (!(type->tp_flags & Py_TPFLAGS_HEAPTYPE)) return VALUE_EMPTY;
    if (np_is_proxy(c->run->state, object)) return proxy_from_python(c->run, object);
    return Py_IS_TYPE(type, &PyType_Type) ? VALUE_EMPTY : member_from_python(c->run, object);
}

/** Why it could not be converted is of no interest to the program, unlike a Ctrl-C. */
static value keep_foreign(np_run *run, PyObject *object) {
    env_forget_failure(run->core.env);
    if (PyErr_Occurred()) {
        if (!PyErr_ExceptionMatches(PyExc_Exception) || PyErr_ExceptionMatches(PyExc_MemoryError))
            return VALUE_EMPTY;
        mutator_leave(run->core.mutator);
        PyErr_Clear();
        env_resume(run->core.env);
    }
    return np_jit_hold(run, object);
}

static value item_from_python(conversion *c, PyObject *object) {
    value v = np_jit_simple_value(c->run->state, object);
    if (v == VALUE_EMPTY) v = native_value(c, object);
    return v != VALUE_EMPTY ? v : keep_foreign(c->run, object);
}

static bool fill_blank(conversion *c, PyObject *object, jit_tuple *blank) {
    jit_run *core = &c->run->core;
    for (size_t i = 0; i < cell_payload(blank); i++) {
        value item = item_from_python(c, PyTuple_GET_ITEM(object, i));
        if (item == VALUE_EMPTY) return false;
        jit_note_stored(core, item);
        heap_store(core->mutator, blank, &blank->items[i], item);
        mutator_poll(core->mutator);
    }
    return true;
}

static value tuple_from_python(conversion *c, PyObject *object) {
    jit_run *core = &c->run->core;
    value v = blank_for(c, object);
    if (v == VALUE_EMPTY) return keep_foreign(c->run, object);
    if (c->items == 0) return v;
    *core->top++ = v;
    bool is_filled = fill_blank(c, object, value_cell(v));
    while (is_filled && c->blanks.count != 0) {
        jit_tuple *blank = value_cell(np_word_pop(&c->blanks));
        is_filled = fill_blank(c, (PyObject *)(uintptr_t)np_word_pop(&c->blanks), blank);
    }
    core->top--;
    np_word_map_free(&c->tuples);
    np_word_stack_free(&c->blanks);
    if (is_filled && c->items > NP_JIT_COSTLY) np_jit_remember(c->run, object, v, c->items);
    return is_filled ? v : VALUE_EMPTY;
}

value np_jit_from_python_slowly(np_run *run, PyObject *object, np_jit_effort effort) {
    conversion c = {.run = run, .effort = effort};
    if (object == own(run)->end) return JIT_END;
    if (object == own(run)->unbound) return VALUE_EMPTY;
    if (PyTuple_CheckExact(object)) return tuple_from_python(&c, object);
    value v = native_value(&c, object);
    return v != VALUE_EMPTY ? v : keep_foreign(run, object);
}

static int add_sentinel(PyObject *module, const char *name, PyObject **sentinel) {
    *sentinel = PyObject_CallNoArgs((PyObject *)&PyBaseObject_Type);
    return PyModule_AddObjectRef(module, name, *sentinel);
}

static int convert_exec(PyObject *module, np_state *state) {
    convert_state *made = np_part_state(state, &convert_part);
    return add_sentinel(module, "JIT_UNBOUND", &made->unbound) < 0 ||
                   add_sentinel(module, "JIT_END", &made->end) < 0 ||
                   (made->nan = PyFloat_FromDouble(NAN)) == NULL
               ? -1
               : 0;
}

NP_PART(convert_part, .exec = convert_exec, .state_size = sizeof(convert_state), .object_count = 3);
