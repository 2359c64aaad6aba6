/**
 * Feeds dicts, lists, tuples and dataclasses to the core's stream of JSON. What it does not know
 * goes through the heap, so the core has every rule and words every error.
 *
 * - A function that gives `bool` fails with false, and a Python exception only if that must reach
 *   the caller as it is.
 * - Items are borrowed. A function that may run code or let a lock go first takes a reference.
 */
#include "python/json/ason.h"

#include "binding/ason.h"

enum { LEVELS_PER_STACK_CHECK = 16, FEW_ENTRIES = 48, KNOWN_TYPES = 8, MOST_KEPT_FORMS = 256 };

/** Both are owned. `form` is what `ason._values.form_of` has said of the type. */
typedef struct {
    PyObject *type, *form;
} known_type;

typedef struct {
    ark_ason_stream stream;
    ason_call *call;
    bool sorts;
    unsigned depth;
    /** The open container at the last depth that was a power of two, to notice cycles. */
    PyObject *landmark;
    /** The names of the fields of the dataclass that is being opened. */
    PyObject *names;
    /** How many types have been met. The last few are in `known`. */
    unsigned met;
    known_type *known;
} walk;

typedef struct {
    /** What `form_of` has said, by the version of a type and whether keys are sorted. */
    PyObject *forms;
} plain_state;

static np_part plain_part;

static bool write_dict(walk *w, PyObject *dict);
static bool write_dict_subclass(walk *w, PyObject *mapping);
static bool write_sequence(walk *w, PyObject *sequence);
static bool write_instance(walk *w, PyObject *object);

static bool forget_refusal(napi_env env, napi_status status) {
    if (status == napi_ok) return true;
    np_raise(env, status);
    if (PyErr_ExceptionMatches(PyExc_Exception)) PyErr_Clear(); // but not an interrupt
    return false;
}

static bool write_boxed(walk *w, PyObject *object, bool is_key) {
    np_context *cx = w->call->cx;
    np_scope scope = {0};
    ark_datum value;
    bool written = np_box_for_json(cx, &scope, object, w->call->refused, &value) == 0;
    if (written) {
        napi_status status = ark_ason_put_datum(w->stream, &value, &w->call->rules, is_key);
        ason_retake_gil(w->call);
        written = forget_refusal(cx->env, status);
        if (w->call->refusal != NULL) np_restore_exception(Py_NewRef(w->call->refusal));
    }
    np_scope_close(cx, &scope);
    return written;
}

static __attribute__((noinline)) bool write_through_heap(walk *w, PyObject *object, bool is_key) {
    bool written;
    Py_INCREF(object);
    NP_BEGIN_UNLOCKED();
    written = write_boxed(w, object, is_key);
    Py_DECREF(object);
    NP_END_UNLOCKED();
    return written;
}

NP_INLINE bool put_text(walk *w, ark_text text, bool is_ascii, bool is_key) {
    return (is_key ? ark_ason_put_key : ark_ason_put_string)(w->stream, text.bytes, text.length,
                                                             is_ascii);
}

/** For a `str` that is not plain ASCII. */
static __attribute__((noinline)) bool write_wide_text(walk *w, PyObject *string, bool is_key) {
    ark_text text;
    bool written = np_text(Py_NewRef(string), &text) ? put_text(w, text, false, is_key)
                                                     : write_through_heap(w, string, is_key);
    Py_DECREF(string);
    return written;
}

NP_INLINE bool write_item(walk *w, PyObject *item) {
    PyTypeObject *type = Py_TYPE(item);
    ark_datum value;
    if (type == &PyUnicode_Type)
        return NP_LIKELY(PyUnicode_IS_COMPACT_ASCII(item))
                   ? put_text(w, np_ascii_text(item), true, false)
                   : write_wide_text(w, item, false);
    if (type == &PyLong_Type && NP_LIKELY(np_box_simple(item, &value)))
        return ark_ason_put_integer(w->stream, value.as.integer);
    if (type == &PyDict_Type) return write_dict(w, item);
    if (type == &PyFloat_Type && NP_LIKELY(isfinite(PyFloat_AS_DOUBLE(item))))
        return ark_ason_put_double(w->stream, PyFloat_AS_DOUBLE(item));
    if (type == &PyList_Type || type == &PyTuple_Type) return write_sequence(w, item);
    if (type == &PyBool_Type) return ark_ason_put_boolean(w->stream, item == Py_True);
    if (item == Py_None) return ark_ason_put_null(w->stream);
    return PyDict_Check(item) ? write_dict_subclass(w, item) : write_instance(w, item);
}

static __attribute__((noinline)) bool write_unusual_entry(walk *w, PyObject *key, PyObject *item) {
    Py_INCREF(item);
    bool written = (PyUnicode_CheckExact(key) ? write_wide_text : write_through_heap)(w, key, true);
    written = written && write_item(w, item);
    Py_DECREF(item);
    return written;
}

NP_INLINE bool write_entry(walk *w, PyObject *key, PyObject *item) {
    if (!NP_LIKELY(PyUnicode_CheckExact(key) && PyUnicode_IS_COMPACT_ASCII(key)))
        return write_unusual_entry(w, key, item);
    return put_text(w, np_ascii_text(key), true, true) && write_item(w, item);
}

/* ---- Containers ---- */

static __attribute__((cold)) bool changed_size(PyObject *container) {
    PyErr_Format(PyExc_RuntimeError, "%s changed size while it was being written",
                 Py_TYPE(container)->tp_name);
    return false;
}

typedef bool (*member_writer)(walk *w, PyObject *container);

NP_INLINE bool write_container(walk *w, PyObject *container, const char brackets[2],
                               member_writer write_members) {
    PyObject *landmark = w->landmark;
    unsigned depth = w->depth + 1;
    if (container == landmark || !ark_ason_put_opening(w->stream, brackets[0])) return false;
    if (!NP_LIKELY(depth % LEVELS_PER_STACK_CHECK != 0) &&
        !forget_refusal(w->call->cx->env, ark_check_stack(w->call->cx->env)))
        return false;
    if ((depth & (depth - 1)) == 0) w->landmark = container;
    w->depth = depth;
    bool written = write_members(w, Py_NewRef(container));
    Py_DECREF(container);
    w->depth = depth - 1;
    w->landmark = landmark;
    return written && ark_ason_put_closing(w->stream, brackets[1]);
}

NP_INLINE bool write_items(walk *w, PyObject *sequence) {
    bool written = true;
    Py_BEGIN_CRITICAL_SECTION(sequence);
    for (Py_ssize_t i = 0, count = Py_SIZE(sequence); written && i < count; i++)
        written = NP_LIKELY(Py_SIZE(sequence) == count)
                      ? write_item(w, PyList_CheckExact(sequence) ? PyList_GET_ITEM(sequence, i)
                                                                  : PyTuple_GET_ITEM(sequence, i))
                      : changed_size(sequence);
    Py_END_CRITICAL_SECTION();
    return written;
}

NP_INLINE bool write_entries(walk *w, PyObject *dict) {
    bool written = true;
    Py_BEGIN_CRITICAL_SECTION(dict);
    PyObject *key, *item;
    Py_ssize_t position = 0, count = PyDict_GET_SIZE(dict);
    for (Py_ssize_t left = count; written && left > 0; left--)
        written =
            NP_LIKELY(PyDict_GET_SIZE(dict) == count && PyDict_Next(dict, &position, &key, &item))
                ? write_entry(w, key, item)
                : changed_size(dict);
    Py_END_CRITICAL_SECTION();
    return written;
}

typedef struct {
    /** The first bytes of the key, which settle most comparisons. */
    uint64_t lead;
    PyObject *key, *item;
} entry;

/** Strings have the same order in Python as in the core. */
static inline int compare_entries(const void *first, const void *second) {
    const entry *a = first, *b = second;
    return a->lead == b->lead ? PyUnicode_Compare(a->key, b->key) : a->lead < b->lead ? -1 : 1;
}

/** False if a key is no string, or has no UTF-8. */
static bool sort_entries(entry *entries, Py_ssize_t count) {
    for (entry *e = entries; e < entries + count; e++) {
        ark_text name;
        if (!PyUnicode_CheckExact(e->key) || !np_text(e->key, &name)) return false;
        for (size_t i = 0; i < Py_MIN(name.length, sizeof e->lead); i++)
            e->lead |= (uint64_t)(uint8_t)name.bytes[i] << (56 - 8 * i);
    }
    if (count > FEW_ENTRIES) {
        qsort(entries, (size_t)count, sizeof *entries, compare_entries);
        return true;
    }
    for (Py_ssize_t sorted = 1, at; sorted < count; sorted++) {
        entry next = entries[sorted];
        for (at = sorted; at > 0 && compare_entries(&next, &entries[at - 1]) < 0; at--)
            entries[at] = entries[at - 1];
        entries[at] = next;
    }
    return true;
}

static __attribute__((noinline)) bool write_sorted_entries(walk *w, PyObject *dict) {
    entry *entries;
    Py_ssize_t count = 0;
    Py_BEGIN_CRITICAL_SECTION(dict);
    entries = PyMem_New(entry, (size_t)PyDict_GET_SIZE(dict));
    PyObject *key, *item;
    for (Py_ssize_t position = 0; entries != NULL && PyDict_Next(dict, &position, &key, &item);)
        entries[count++] = (entry){0, Py_NewRef(key), Py_NewRef(item)};
    Py_END_CRITICAL_SECTION();
    bool written = entries != NULL && sort_entries(entries, count);
    for (Py_ssize_t i = 0; i < count; i++) {
        written = written &&
                  (PyDict_GET_SIZE(dict) == count ? write_entry(w, entries[i].key, entries[i].item)
                                                  : changed_size(dict));
        Py_DECREF(entries[i].key);
        Py_DECREF(entries[i].item);
    }
    PyMem_Free(entries);
    return written;
}

NP_INLINE bool write_entries_in_order(walk *w, PyObject *dict) {
    return w->sorts && PyDict_GET_SIZE(dict) > 1 ? write_sorted_entries(w, dict)
                                                 : write_entries(w, dict);
}

/** Its `items` method decides what is written, as in `share`. */
static bool write_entries_of_subclass(walk *w, PyObject *mapping) {
    bool written;
    NP_BEGIN_UNLOCKED();
    PyObject *items = PyMapping_Items(mapping), *dict = items != NULL ? PyDict_New() : NULL;
    written = dict != NULL && PyDict_MergeFromSeq2(dict, items, 1) == 0 &&
              write_entries_in_order(w, dict);
    Py_XDECREF(items);
    Py_XDECREF(dict);
    NP_END_UNLOCKED();
    return written;
}

static bool write_sequence(walk *w, PyObject *sequence) {
    return write_container(w, sequence, "[]", write_items);
}

static bool write_dict(walk *w, PyObject *dict) {
    return write_container(w, dict, "{}", write_entries_in_order);
}

static bool write_dict_subclass(walk *w, PyObject *mapping) {
    return write_container(w, mapping, "{}", write_entries_of_subclass);
}

/* ---- Dataclasses, and objects for `default` ---- */

/** The caller holds the names. */
static bool write_fields(walk *w, PyObject *instance) {
    PyObject *names = w->names;
    bool written = true;
    for (Py_ssize_t i = 0; written && i < PyTuple_GET_SIZE(names); i++) {
        PyObject *name = PyTuple_GET_ITEM(names, i), *item = PyObject_GetAttr(instance, name);
        written = item != NULL && write_entry(w, name, item);
        Py_XDECREF(item);
    }
    return written;
}

/** Asking Python takes longer than writing a small text. A version keeps no type alive. */
static PyObject *find_form(const walk *w, PyObject *object) {
    PyObject *forms = ((plain_state *)np_part_state(w->call->cx->state, &plain_part))->forms;
    uint64_t version = Py_TYPE(object)->tp_version_tag;
    PyObject *key = PyLong_FromUnsignedLongLong(2 * version + w->sorts);
    PyObject *form = key == NULL ? NULL : PyObject_GetItem(forms, key);
    if (form == NULL && key != NULL) {
        PyErr_Clear();
        form = np_call_python(py_json_form_of, "(OO)", object, w->sorts ? Py_True : Py_False);
        if (PyDict_GET_SIZE(forms) >= MOST_KEPT_FORMS) PyDict_Clear(forms);
        if (form != NULL && version != 0 && PyDict_SetItem(forms, key, form) < 0) Py_CLEAR(form);
    }
    Py_XDECREF(key);
    return form;
}

/** A new reference. */
static PyObject *form_of(walk *w, PyObject *object) {
    PyObject *type = (PyObject *)Py_TYPE(object);
    for (unsigned i = 0; i < Py_MIN(w->met, KNOWN_TYPES); i++)
        if (w->known[i].type == type) return Py_NewRef(w->known[i].form);
    PyObject *form = find_form(w, object);
    if (form == NULL) return NULL;
    known_type *place = &w->known[w->met % KNOWN_TYPES];
    if (w->met++ < KNOWN_TYPES) *place = (known_type){0};
    Py_XSETREF(place->type, Py_NewRef(Py_TYPE(object)));
    Py_XSETREF(place->form, Py_NewRef(form));
    return form;
}

/** The core bounds a chain of substitutes, so it gets any that may need one in turn. */
static bool write_substitute_of(walk *w, PyObject *object) {
    PyObject *other = PyObject_CallOneArg(w->call->fallback, object);
    if (other == NULL) return false;
    bool is_plain =
        PyUnicode_CheckExact(other) || PyDict_CheckExact(other) || PyList_CheckExact(other);
    bool written = is_plain ? write_item(w, other) : write_boxed(w, other, false);
    Py_DECREF(other);
    return written;
}

static bool write_by_form(walk *w, PyObject *object) {
    PyObject *form = w->names = form_of(w, object);
    if (form == NULL) return false;
    bool written = PyTuple_Check(form) ? write_container(w, object, "{}", write_fields)
                   : form == Py_True && w->call->fallback != NULL ? write_substitute_of(w, object)
                                                                  : write_boxed(w, object, false);
    Py_DECREF(form);
    return written;
}

/** Whether the heap takes it with no help from `shareable`; or -1. */
static int is_for_heap(np_context *cx, PyObject *object) {
    if (PyLong_CheckExact(object) || PyFloat_CheckExact(object) || np_is_proxy(cx->state, object) ||
        PyUnicode_CheckExact(object) || PyBytes_CheckExact(object) || PyBool_Check(object) ||
        PyAnySet_CheckExact(object) || object == Py_None)
        return 1;
    PyObject *codec = np_codec_of(cx, Py_TYPE(object));
    return codec == NULL ? -1 : codec != Py_None;
}

static __attribute__((noinline)) bool write_instance(walk *w, PyObject *object) {
    bool written;
    Py_INCREF(object);
    NP_BEGIN_UNLOCKED();
    int for_heap = is_for_heap(w->call->cx, object);
    written =
        for_heap > 0 ? write_boxed(w, object, false) : for_heap == 0 && write_by_form(w, object);
    Py_DECREF(object);
    NP_END_UNLOCKED();
    return written;
}

int ason_write_plain(ason_call *call, PyObject *object, const ark_ason_stringify_options *options,
                     ark_ason_text *text) {
    if (!PyDict_Check(object) && !PyList_CheckExact(object) && !PyTuple_CheckExact(object)) {
        int for_heap = is_for_heap(call->cx, object);
        if (for_heap != 0) return for_heap < 0 ? -1 : 0;
    }
    known_type known[KNOWN_TYPES];
    walk w = {.call = call, .sorts = options->sort_keys, .known = known};
    if (NP_FAILS(call->cx->env, ark_ason_stream_open, options, &w.stream)) return -1;
    bool written = write_item(&w, object);
    ark_ason_stream_close(w.stream, written ? text : NULL);
    for (unsigned i = 0; i < Py_MIN(w.met, KNOWN_TYPES); i++) {
        Py_DECREF(known[i].type);
        Py_DECREF(known[i].form);
    }
    return written ? 1 : PyErr_Occurred() ? -1 : 0;
}

static int plain_exec(PyObject *Py_UNUSED(module), np_state *state) {
    plain_state *own = np_part_state(state, &plain_part);
    return (own->forms = PyDict_New()) == NULL ? -1 : 0;
}

NP_PART(plain_part, .exec = plain_exec, .state_size = sizeof(plain_state), .object_count = 1);
