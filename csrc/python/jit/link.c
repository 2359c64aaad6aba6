#include "python/jit/link.h"

#include "python/jit/target.h"

/** A variable that keeps getting new functions or classes would otherwise keep them all. */
enum { MOST_KEPT_CHANGES = 64 };
/** Where a link's list has the object that it last found. */
enum { LAST_FOUND = 1 };

#define NEVER_SEEN UINT64_MAX

static np_part link_part;

static void release_link(np_handle *handle) { root_drop(((np_link *)handle)->root); }

const np_handle_kind np_link_kind = {"link", release_link};

#if PY_VERSION_HEX >= 0x030C0000
/** Counts the changes of watched names, in any dict. */
static _Atomic uint64_t dict_changes;
static int watcher;

static PyObject *watched_names(np_state *state) {
    return *(PyObject **)np_part_state(state, &link_part);
}

static PyObject *main_watched_names;

static int on_dict_event(PyDict_WatchEvent Py_UNUSED(event), PyObject *Py_UNUSED(dict),
                         PyObject *key, PyObject *Py_UNUSED(fresh)) {
    PyObject *names = main_watched_names;
    if (key == NULL || !PyUnicode_CheckExact(key) || names == NULL || PySet_Contains(names, key))
        dict_changes++;
    return 0;
}

static int watch_dict(np_link *link, PyObject *dict) {
    np_context *cx = np_here();
    if (cx == NULL) return -1;
    // Another set is that of a Python that has ended since, and taken its watcher with it.
    if (main_watched_names != watched_names(cx->state) &&
        (watcher = PyDict_AddWatcher(on_dict_event)) < 0)
        return -1;
    main_watched_names = watched_names(cx->state);
    link->watches[0] = (np_watch){&dict_changes, true, NEVER_SEEN};
    link->watch_count = 1;
    return PySet_Add(main_watched_names, link->name) < 0 ? -1 : PyDict_Watch(watcher, dict);
}

static void link_clear(void *slice) {
    if (*(PyObject **)slice == main_watched_names) main_watched_names = NULL;
}
#else
static int watch_dict(np_link *link, PyObject *dict) {
    const uint64_t *version = &((PyDictObject *)dict)->ma_version_tag;
    link->watches[link->watch_count++] = (np_watch){version, true, NEVER_SEEN};
    return 0;
}

static void link_clear(void *Py_UNUSED(slice)) {}
#endif

/** A dict tells its watchers before it changes, so this waits for a change that is under way. */
static PyObject *dict_item(PyObject *dict, PyObject *name) {
    PyObject *found;
    Py_BEGIN_CRITICAL_SECTION(dict);
    found = Py_XNewRef(PyDict_GetItemWithError(dict, name));
    Py_END_CRITICAL_SECTION();
    return found;
}

PyObject *np_link_look_up(const np_link *link) {
    if (PyCell_Check(link->holder)) return PyCell_Get(link->holder);
    PyObject *found = dict_item(link->holder, link->name);
    if (found == NULL && link->builtins != NULL && !PyErr_Occurred())
        found = dict_item(link->builtins, link->name);
    if (found == NULL) PyErr_Clear();
    return found;
}

static bool is_code(PyObject *object) {
    return PyFunction_Check(object) || PyCFunction_Check(object) || PyType_Check(object) ||
           PyModule_CheckExact(object) || object == Py_NotImplemented;
}

/** Whether the link may keep the Python objects that the conversion has left foreign. */
static bool may_keep(const np_link *link, const np_run *run) {
    if (link->holder == NULL) return true;
    for (size_t i = 0; i < run->core.fresh_count; i++)
        if (!is_code(jit_untagged(run->core.fresh[i].word)) || link->changes > MOST_KEPT_CHANGES)
            return false;
    return run->held.settled.count == 0;
}

/** Gives 0 or -1. The content may be empty, and the root NULL. */
static int convert(np_link *link, PyObject *object, value *content, ark_root *root) {
    if (np_handle_if(object, &np_target_kind) != NULL) {
        *content = jit_tagged(JIT_TARGET_TAG, object);
        return PyList_Append(link->handle.kept, object);
    }
    np_run *run = np_jit_begin_here();
    if (run == NULL) return -1;
    *content = np_jit_from_python(run, object, np_jit_wholly);
    if (!may_keep(link, run)) *content = VALUE_EMPTY;
    bool is_rootless = value_is_cell(*content) && !(*root = root_for(run->core.env, *content));
    bool has_foreign = *content != VALUE_EMPTY && run->core.fresh_count != 0;
    env_forget_refusal(run->core.env);
    np_jit_end(run);
    if (is_rootless) PyErr_NoMemory();
    return PyErr_Occurred() || (has_foreign && PyList_Append(link->handle.kept, object) < 0) ? -1
                                                                                             : 0;
}

/** A class's function gives a tuple of the meaning, or None. */
static PyObject *find_meaning(np_link *link, uint64_t *seen) {
    if (!PyType_Check(link->holder)) {
        for (size_t i = 0; i < link->watch_count; i++) seen[i] = np_watched_word(&link->watches[i]);
        return np_link_look_up(link);
    }
    if ((seen[0] = np_jit_version_of((PyTypeObject *)link->holder)) == 0) {
        static const uint32_t no_version;
        link->watches[0].address = &no_version;
        return NULL;
    }
    PyObject *found = PyObject_CallNoArgs(link->name);
    if (found != NULL) Py_SETREF(found, PyTuple_Check(found) ? PySequence_GetItem(found, 0) : NULL);
    return found;
}

/** The link must hold what a cell points to, or another object could come to have that address. */
static bool is_as_last_found(const np_link *link, PyObject *found) {
    bool is_same;
    Py_BEGIN_CRITICAL_SECTION(link);
    is_same =
        link->content != VALUE_EMPTY && PyList_GET_ITEM(link->handle.kept, LAST_FOUND) == found;
    Py_END_CRITICAL_SECTION();
    return is_same;
}

int np_link_refresh(np_link *link) {
    if (np_watches_hold(link->watches, link->watch_count)) return 0;
    uint64_t seen[NP_MOST_WATCHES] = {0};
    value content = VALUE_EMPTY;
    ark_root root = NULL;
    PyObject *found = find_meaning(link, seen), *replaced = NULL;
    bool is_same = found != NULL && is_as_last_found(link, found);
    if (PyErr_Occurred() || (found && !is_same && convert(link, found, &content, &root) < 0)) {
        Py_XDECREF(found);
        root_drop(root);
        return -1;
    }
    Py_BEGIN_CRITICAL_SECTION(link);
    PyObject **last = &PyList_GET_ITEM(link->handle.kept, LAST_FOUND);
    if (!is_same) {
        link->watches[0].seen = NEVER_SEEN;
        link->changes += link->content != VALUE_EMPTY && link->content != content;
        link->generation++;
        link->content = content;
        root_drop(link->root);
        link->root = root;
        replaced = *last;
        *last = Py_NewRef(content != VALUE_EMPTY ? found : Py_None);
    }
    for (size_t i = 0; (!is_same || *last == found) && i < link->watch_count; i++)
        link->watches[i].seen = seen[i];
    Py_END_CRITICAL_SECTION();
    Py_XDECREF(replaced);
    Py_XDECREF(found);
    return 0;
}

void np_jit_note_failure(np_run *run) {
    if (PyErr_ExceptionMatches(PyExc_Exception)) PyErr_Clear();
    if (PyErr_Occurred()) Py_XSETREF(run->exception, np_take_exception());
}

value np_link_content_slowly(np_run *run, np_link *link) {
    bool is_in = np_jit_enter_python(run), is_fresh = is_in && np_link_refresh(link) == 0;
    if (is_in && !is_fresh) np_jit_note_failure(run);
    np_jit_leave_python(run);
    return is_fresh ? link->content : VALUE_EMPTY;
}

static np_link *link_new(PyObject *kept, PyObject *holder) {
    np_link *link = np_handle_new(&np_link_kind, sizeof *link, kept);
    if (link != NULL && PyList_Append(link->handle.kept, Py_None) < 0) Py_CLEAR(link);
    if (link != NULL) link->holder = holder;
    return link;
}

static PyObject *link_constant(PyObject *Py_UNUSED(module), PyObject *object) {
    np_link *link = link_new(object, NULL);
    if (link == NULL) return NULL;
    value content = VALUE_EMPTY;
    int status = convert(link, object, &content, &link->root);
    link->content = content;
    PyList_SetItem(link->handle.kept, LAST_FOUND, Py_NewRef(object));
    if (status < 0) Py_CLEAR(link);
    return (PyObject *)link;
}

static PyObject *link_variable(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *holder, *name, *builtins;
    int is_volatile;
    if (!PyArg_ParseTuple(args, "OUOp:jit_link_variable", &holder, &name, &builtins, &is_volatile))
        return NULL;
    if (!PyCell_Check(holder) && !PyDict_Check(holder))
        return PyErr_Format(PyExc_TypeError, "a variable is in a dict or a cell");
    np_link *link = link_new(args, holder);
    if (link == NULL) return NULL;
    link->name = name;
    link->builtins = PyDict_Check(builtins) ? builtins : NULL;
    if (is_volatile) return (PyObject *)link;
    if (PyCell_Check(holder)) {
        link->watches[link->watch_count++] =
            (np_watch){&((PyCellObject *)holder)->ob_ref, true, NEVER_SEEN};
    } else if (watch_dict(link, holder) < 0 || (link->builtins && watch_dict(link, builtins) < 0)) {
        Py_CLEAR(link);
    }
    return (PyObject *)link;
}

static PyObject *link_member(PyObject *Py_UNUSED(module), PyObject *args) {
    PyTypeObject *type;
    PyObject *find;
    if (!PyArg_ParseTuple(args, "O!O:jit_link_member", &PyType_Type, &type, &find)) return NULL;
    np_link *link = link_new(args, (PyObject *)type);
    if (link == NULL) return NULL;
    link->name = find;
    link->watches[link->watch_count++] = (np_watch){&type->tp_version_tag, false, NEVER_SEEN};
    return (PyObject *)link;
}

/** A link to the cell that `find` gives for the subject's value, or None. */
static PyObject *link_to_cell(PyObject *subject, const void *(*find)(value)) {
    np_link *link = link_new(Py_None, NULL);
    np_context *cx = link == NULL ? NULL : np_here();
    np_scope scope = {0};
    ark_datum datum;
    if (cx != NULL && np_box(cx, &scope, subject, &datum) == 0) {
        mutator_resume(env_mutator(cx->env));
        link->content = cell_value(find(datum_value(cx->env, &datum)));
        if (link->content != VALUE_EMPTY) link->root = root_for(cx->env, link->content);
        env_forget_failure(cx->env);
        mutator_leave(env_mutator(cx->env));
    }
    np_scope_close(cx, &scope);
    if (link != NULL && link->root != NULL) return (PyObject *)link;
    Py_XDECREF(link);
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

static const void *own_shape(value v) {
    bool has_one = value_is_shared_object(v) && !cell_has(value_cell(v), OBJECT_ANNEXED);
    return has_one ? object_shape(value_cell(v)) : NULL;
}

static const void *instance_shape(value v) {
    return value_is_function(v) ? class_instance_shape(value_cell(v)) : NULL;
}

static const void *class_cell(value v) { return value_is_function(v) ? value_cell(v) : NULL; }

static PyObject *link_shape(PyObject *Py_UNUSED(module), PyObject *object) {
    return link_to_cell(object, own_shape);
}

static PyObject *link_instance_shape(PyObject *Py_UNUSED(module), PyObject *type) {
    return link_to_cell(type, instance_shape);
}

static PyObject *link_class(PyObject *Py_UNUSED(module), PyObject *type) {
    return link_to_cell(type, class_cell);
}

static PyObject *read_link(PyObject *Py_UNUSED(module), PyObject *object) {
    np_link *link = np_handle_as(object, &np_link_kind);
    if (link == NULL || np_link_refresh(link) < 0) return NULL;
    PyObject *result;
    Py_BEGIN_CRITICAL_SECTION(link);
    value content = link->content;
    result = Py_BuildValue("KOiI", (unsigned long long)content,
                           PyList_GET_ITEM(link->handle.kept, LAST_FOUND), jit_sort_of(content),
                           link->changes);
    Py_END_CRITICAL_SECTION();
    return result;
}

/** Native code may have the word as a constant, which it never roots, when the variable changes. */
static PyObject *pin_link(PyObject *Py_UNUSED(module), PyObject *object) {
    np_link *link = np_handle_as(object, &np_link_kind);
    np_context *cx = link == NULL || np_link_refresh(link) < 0 ? NULL : np_here();
    np_link *pin = cx == NULL ? NULL : link_new(object, NULL);
    if (pin == NULL) return NULL;
    Py_BEGIN_CRITICAL_SECTION(link);
    pin->content = link->content;
    pin->changes = link->changes;
    PyList_SetItem(pin->handle.kept, LAST_FOUND,
                   Py_NewRef(PyList_GET_ITEM(link->handle.kept, LAST_FOUND)));
    mutator_resume(env_mutator(cx->env));
    if (link->root != NULL) pin->root = root_for(cx->env, pin->content);
    env_forget_failure(cx->env);
    mutator_leave(env_mutator(cx->env));
    if (link->root != NULL && pin->root == NULL) Py_SETREF(pin, (np_link *)PyErr_NoMemory());
    Py_END_CRITICAL_SECTION();
    return (PyObject *)pin;
}

static PyObject *is_any_running(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    atomic_thread_fence(memory_order_seq_cst);
    return PyBool_FromLong(np_jit_is_any_active());
}

static PyMethodDef functions[] = {
    {"jit_link_constant", link_constant, METH_O, "A link to a value or a target."},
    {"jit_link_variable", link_variable, METH_VARARGS,
     "A link to an item of a dict, or to a cell."},
    {"jit_link_member", link_member, METH_VARARGS,
     "A link to what a function finds, for as long as a class does not change."},
    {"jit_link_shape", link_shape, METH_O, "A link to the shape of an object, or None."},
    {"jit_link_instance_shape", link_instance_shape, METH_O,
     "A link to the shape of a class's instances, or None."},
    {"jit_link_class", link_class, METH_O, "A link to a shared class, or None."},
    {"jit_pin_link", pin_link, METH_O, "A link to what another holds now."},
    {"jit_is_any_running", is_any_running, METH_NOARGS, "Whether any thread is in compiled code."},
    {"jit_read_link", read_link, METH_O,
     "Its word, its object, its sort and how often it changed."},
    {0},
};

static int link_exec(PyObject *Py_UNUSED(module), np_state *state) {
    return (*(PyObject **)np_part_state(state, &link_part) = PySet_New(NULL)) == NULL ? -1 : 0;
}

NP_PART(link_part, .functions = functions, .exec = link_exec, .state_size = sizeof(PyObject *),
        .object_count = 1, .clear = link_clear);
