/** The type slots and list methods of `SendableArray`. The items of a collection are boxed before
 * the one call that stores them, so a refused item changes nothing. */
#include "binding/array.h"
#include "python/containers/sequence.h"

/** How many items are converted for each call to the core. */
enum { BATCH = 64 };

static const ark_slice everything = {0, INT64_MAX, 1}, the_end = {INT64_MAX, INT64_MAX, 1};

typedef struct {
    PyTypeObject *base_type;
} array_state;

static np_part array_part;

bool np_is_array(np_state *state, PyObject *object) {
    return PyObject_TypeCheck(object,
                              ((array_state *)np_part_state(state, &array_part))->base_type);
}

static Py_ssize_t array_len(PyObject *self) {
    NP_ROOTED(self, -1);
    size_t length;
    return NP_FAILS(cx->env, ark_root_array_length, root, &length) ? -1 : (Py_ssize_t)length;
}

static int unpack_slice(PyObject *key, ark_slice *slice) {
    Py_ssize_t start, stop, step;
    int status = PySlice_Unpack(key, &start, &stop, &step);
    *slice = (ark_slice){start, stop, step};
    return status;
}

static PyObject *copy_slice(PyObject *self, const ark_slice *slice) {
    NP_ROOTED(self, NULL);
    ark_datum copy = {.type = ark_datum_root, .kind = ark_kind_array};
    return NP_FAILS(cx->env, ark_root_array_slice, root, slice, &copy.as.object.root)
               ? NULL
               : np_unbox(cx, &copy);
}

static PyObject *array_subscript(PyObject *self, PyObject *key) {
    ark_slice slice;
    if (PySlice_Check(key)) return unpack_slice(key, &slice) < 0 ? NULL : copy_slice(self, &slice);
    Py_ssize_t index = np_index(key);
    return index == -1 && PyErr_Occurred()
               ? NULL
               : np_subscript(self, key, ark_root_array_get, index, PLACE_ITEM);
}

static PyObject *array_item(PyObject *self, Py_ssize_t index) {
    return index < 0 ? np_no_item(self) : np_item(self, ark_root_array_get, index);
}

/** Boxes `count` items, which the caller keeps alive, and inserts them at once. */
static int insert_batch(np_context *cx, ark_root root, int64_t index, PyObject *const *items,
                        size_t count) {
    np_scope scope = {0};
    ark_datum data[BATCH];
    int status = 0;
    for (size_t i = 0; i < count && status == 0; i++)
        status = np_box(cx, &scope, items[i], &data[i]);
    if (status == 0)
        status = np_check(cx->env,
                          ark_root_array_insert(cx->env, root, index, count, count ? data : NULL));
    np_scope_close(cx, &scope);
    return status;
}

/** Appends what the iterator gives: straight to `target` if that is one batch, else to a new
 * `*staged`. */
static int drain(np_context *cx, PyObject *iterator, ark_root target, ark_root *staged) {
    PyObject *items[BATCH];
    for (size_t count = BATCH; count == BATCH;) {
        for (count = 0; count < BATCH && (items[count] = PyIter_Next(iterator)) != NULL;) count++;
        bool failed = count < BATCH ? PyErr_Occurred() != NULL : PyErr_CheckSignals() < 0;
        if (!failed && *staged == NULL && (count == BATCH || target == NULL))
            failed = NP_FAILS(cx->env, ark_root_array_create, 0, NULL, staged);
        failed = failed ||
                 insert_batch(cx, *staged != NULL ? *staged : target, INT64_MAX, items, count) < 0;
        for (size_t i = 0; i < count; i++) Py_DECREF(items[i]);
        if (failed) return -1;
    }
    return 0;
}

size_t np_box_simple_items(void *sequence, size_t first, size_t count, ark_datum *results) {
    size_t size = (size_t)PySequence_Fast_GET_SIZE(sequence), done = 0;
    PyObject **items = PySequence_Fast_ITEMS(sequence);
    count = first < size ? Py_MIN(count, size - first) : 0;
    while (done < count && np_box_simple(items[first + done], &results[done])) done++;
    return done;
}

int np_extend_simply(np_context *cx, ark_root root, PyObject *items) {
    if (!PyList_CheckExact(items) && !PyTuple_CheckExact(items)) return 0;
    bool extended = false;
    napi_status status;
    Py_BEGIN_CRITICAL_SECTION(items);
    status = ark_root_array_extend(cx->env, root, (size_t)PySequence_Fast_GET_SIZE(items),
                                   np_box_simple_items, items, &extended);
    Py_END_CRITICAL_SECTION();
    return np_check(cx->env, status) < 0 ? -1 : extended;
}

static PyObject *array_iter(PyObject *self) { return np_iterate(self, ark_root_array_get, 0, 1); }

/** Assigns a shared array to a slice, or deletes the slice if `items` is NULL. */
static int replace_by_array(PyObject *self, const ark_slice *slice, PyObject *items) {
    NP_ROOTED(self, -1);
    ark_root source = items == NULL ? NULL : np_root(items);
    if (items != NULL && source == NULL) return -1;
    return np_check(cx->env, ark_root_array_replace(cx->env, root, slice, source));
}

/** The same for any iterable. A subclass's own `__iter__` counts, as it does for a list. */
static int replace_slice(PyObject *self, const ark_slice *slice, PyObject *items) {
    if (items == NULL || items == self || Py_TYPE(items)->tp_iter == array_iter)
        return replace_by_array(self, slice, items);
    NP_ROOTED(self, -1);
    int extended = slice == &the_end ? np_extend_simply(cx, root, items) : 0;
    if (extended != 0) return extended < 0 ? -1 : 0;
    PyObject *iterator = PyObject_GetIter(items);
    if (iterator == NULL) return -1;
    ark_root staged = NULL;
    int status = drain(cx, iterator, slice == &the_end ? root : NULL, &staged);
    if (status == 0 && staged != NULL)
        status = np_check(cx->env, ark_root_array_replace(cx->env, root, slice, staged));
    root_drop(staged);
    Py_DECREF(iterator);
    return status;
}

static PyObject *take(PyObject *self, Py_ssize_t index) {
    if (index == -1 && PyErr_Occurred()) return NULL;
    NP_ROOTED(self, NULL);
    ark_datum datum;
    if (NP_FAILS(cx->env, ark_root_array_take, root, index, &datum)) return NULL;
    if (datum.type == ark_datum_absent) return np_no_item(self);
    if (datum.type != ark_datum_root) return np_unbox(cx, &datum);
    // Unboxing an object may import its class, and fail. The element then goes back.
    np_scope scope = {0};
    ark_datum kept = {.type = ark_datum_handle};
    bool is_kept = np_scope_open(cx, &scope) == 0 &&
                   !NP_FAILS(cx->env, ark_datum_to_value, &datum, &kept.as.handle);
    PyObject *item = is_kept ? np_unbox(cx, &datum) : NULL;
    int64_t place = index == -1 ? INT64_MAX : index + (index < 0);
    if (item == NULL)
        np_check(cx->env, ark_root_array_insert(cx->env, root, place, 1, is_kept ? &kept : &datum));
    if (!is_kept) root_drop(datum.as.object.root);
    np_scope_close(cx, &scope);
    return item;
}

/** Stores at `*index`, or appends if that is NULL. */
static inline int store_item(PyObject *self, const Py_ssize_t *index, PyObject *item) {
    NP_ROOTED(self, -1);
    np_scope scope = {0};
    ark_datum datum;
    int status = np_box(cx, &scope, item, &datum);
    if (status == 0)
        status = np_check(cx->env, index ? ark_root_array_set(cx->env, root, *index, &datum)
                                         : ark_root_array_push(cx->env, root, &datum));
    np_scope_close(cx, &scope);
    return status;
}

static int array_assign(PyObject *self, PyObject *key, PyObject *item) {
    ark_slice slice;
    if (PySlice_Check(key))
        return unpack_slice(key, &slice) < 0 ? -1 : replace_slice(self, &slice, item);
    Py_ssize_t index = np_index(key);
    if (index == -1 && PyErr_Occurred()) return -1;
    int updated =
        np_stores_update(self, key) ? np_update_item(self, key, index, PLACE_ITEM, item) : 0;
    if (updated != 0) return updated < 0 ? -1 : 0;
    if (item != NULL) return store_item(self, &index, item);
    PyObject *taken = take(self, index);
    Py_XDECREF(taken);
    return taken == NULL ? -1 : 0;
}

static PyObject *none_unless_failed(int status) { return status < 0 ? NULL : Py_NewRef(Py_None); }

static PyObject *array_append(PyObject *self, PyObject *item) {
    return none_unless_failed(store_item(self, NULL, item));
}

static bool has_length(const PyTypeObject *type) {
    return (type->tp_as_sequence != NULL && type->tp_as_sequence->sq_length != NULL) ||
           (type->tp_as_mapping != NULL && type->tp_as_mapping->mp_length != NULL);
}

/** What has no length computes its items, perhaps from those before. So each is stored at once. */
static int extend(PyObject *self, PyObject *items) {
    if (has_length(Py_TYPE(items))) return replace_slice(self, &the_end, items);
    PyObject *iterator = PyObject_GetIter(items), *item;
    if (iterator == NULL) return -1;
    int status = 0;
    for (size_t count = 1; status == 0 && (item = PyIter_Next(iterator)) != NULL; count++) {
        status = store_item(self, NULL, item);
        Py_DECREF(item);
        if (status == 0 && count % BATCH == 0) status = PyErr_CheckSignals();
    }
    Py_DECREF(iterator);
    return PyErr_Occurred() ? -1 : 0;
}

static PyObject *array_extend(PyObject *self, PyObject *items) {
    return none_unless_failed(extend(self, items));
}

static PyObject *array_clear(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    return none_unless_failed(replace_slice(self, &everything, NULL));
}

static PyObject *array_copy(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    return copy_slice(self, &everything);
}

static PyObject *array_insert(PyObject *self, PyObject *const *args, Py_ssize_t count) {
    if (count != 2)
        return PyErr_Format(PyExc_TypeError, "insert expected 2 arguments, got %zd", count);
    Py_ssize_t index = PyNumber_AsSsize_t(args[0], NULL);
    if (index == -1 && PyErr_Occurred()) return NULL;
    NP_ROOTED(self, NULL);
    return none_unless_failed(insert_batch(cx, root, index, args + 1, 1));
}

static PyObject *array_pop(PyObject *self, PyObject *const *args, Py_ssize_t count) {
    if (count > 1)
        return PyErr_Format(PyExc_TypeError, "pop expected at most 1 argument, got %zd", count);
    return take(self, count == 0 ? -1 : np_index(args[0]));
}

static PyObject *array_reverse(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    NP_ROOTED(self, NULL);
    return none_unless_failed(np_check(cx->env, ark_root_array_reverse(cx->env, root)));
}

static PyObject *array_extend_in_place(PyObject *self, PyObject *items) {
    return extend(self, items) < 0 ? NULL : Py_NewRef(self);
}

static PyObject *append_array(PyObject *self, PyObject *items) {
    return replace_by_array(self, &the_end, items) < 0 ? NULL : Py_NewRef(self);
}

static PyObject *array_repeat_in_place(PyObject *self, PyObject *argument) {
    Py_ssize_t times = PyNumber_AsSsize_t(argument, PyExc_OverflowError);
    if (times == -1 && PyErr_Occurred()) return NULL;
    NP_ROOTED(self, NULL);
    return NP_FAILS(cx->env, ark_root_array_repeat, root, (size_t)Py_MAX(times, 0))
               ? NULL
               : Py_NewRef(self);
}

static PyObject *change_a_copy(PyObject *self, binaryfunc change, PyObject *argument) {
    PyObject *copy = copy_slice(self, &everything);
    if (copy != NULL) Py_SETREF(copy, change(copy, argument));
    return copy;
}

/** A list on the left is refused: `a_list += array` would come here, and leave the list alone. */
static PyObject *array_add(PyObject *left, PyObject *right) {
    np_context *cx = np_here();
    if (cx == NULL) return NULL;
    if (!np_is_array(cx->state, left) || !(PyList_Check(right) || np_is_array(cx->state, right)))
        Py_RETURN_NOTIMPLEMENTED;
    return change_a_copy(left, PyList_Check(right) ? array_extend_in_place : append_array, right);
}

static PyObject *array_multiply(PyObject *left, PyObject *right) {
    np_context *cx = np_here();
    if (cx == NULL) return NULL;
    PyObject *self = np_is_array(cx->state, left) ? left : right,
             *times = self == left ? right : left;
    if (!PyIndex_Check(times)) Py_RETURN_NOTIMPLEMENTED;
    return change_a_copy(self, array_repeat_in_place, times);
}

PyObject *np_array_items(np_context *cx, ark_root root, PyObject *convert) {
    size_t length;
    if (NP_FAILS(cx->env, ark_root_array_length, root, &length)) return NULL;
    PyObject *list = PyList_New((Py_ssize_t)length);
    if (list == NULL) return NULL;
    PyObject_GC_UnTrack(list); // unboxing may run code, which must not find it half made
    for (size_t i = 0; i < length; i++) {
        ark_datum datum;
        PyObject *item = lookup_element(cx->env, root, i, &datum) != LOOKUP_PRESENT &&
                                 NP_FAILS(cx->env, ark_root_array_get, root, (int64_t)i, &datum)
                             ? NULL
                             : np_unbox(cx, &datum);
        if (item != NULL && convert != NULL) Py_SETREF(item, PyObject_CallOneArg(convert, item));
        if (item == NULL) {
            Py_DECREF(list);
            return NULL;
        }
        PyList_SET_ITEM(list, (Py_ssize_t)i, item);
    }
    PyObject_GC_Track(list);
    return list;
}

static PyObject *array_tolist(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    NP_ROOTED(self, NULL);
    ark_root copy;
    if (NP_FAILS(cx->env, ark_root_array_slice, root, &everything, &copy)) return NULL;
    PyObject *list = np_array_items(cx, copy, NULL);
    root_drop(copy);
    return list;
}

static PyObject *array_reversed(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    Py_ssize_t length = array_len(self);
    return length < 0 ? NULL : np_iterate(self, ark_root_array_get, length - 1, -1);
}

static PyObject *array_tp_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    np_context *cx = np_here();
    if (cx == NULL) return NULL;
    if (PyObject_TypeCheck(type, cx->state->class_type)) return np_record_new(type, args, keywords);
    ark_root root;
    return NP_FAILS(cx->env, ark_root_array_create, 0, NULL, &root) ? NULL
                                                                    : np_wrap_root(cx, type, root);
}

static int array_init(PyObject *self, PyObject *args, PyObject *keywords) {
    PyObject *items = NULL;
    if (!PyArg_UnpackTuple(args, Py_TYPE(self)->tp_name, 0, 1, &items)) return -1;
    NP_ROOTED(self, -1);
    Py_ssize_t length = array_len(self);
    if (length < 0 || ((items != NULL || length > 0) &&
                       replace_slice(self, length > 0 ? &everything : &the_end, items) < 0))
        return -1;
    if (keywords == NULL && !PyObject_TypeCheck(Py_TYPE(self), cx->state->class_type)) return 0;
    PyObject *done = np_call_python(py_init_fields, "(OO)", self, keywords ? keywords : Py_None);
    Py_XDECREF(done);
    return done == NULL ? -1 : 0;
}

#define DOC(signature, text) signature "\n--\n\n" text

static PyMethodDef methods[] = {
    {"append", array_append, METH_O, DOC("append($self, item, /)", "Adds an item at the end.")},
    {"extend", array_extend, METH_O,
     DOC("extend($self, items, /)",
         "Adds a collection at the end in one write, or an iterator's items as they come.")},
    {"insert", NP_FUNCTION(array_insert), METH_FASTCALL,
     DOC("insert($self, index, item, /)", "Adds an item before `index`.")},
    {"pop", NP_FUNCTION(array_pop), METH_FASTCALL,
     DOC("pop($self, index=-1, /)",
         "Removes an item and returns it. Both ends take constant time.")},
    {"remove", np_array_remove, METH_O,
     DOC("remove($self, item, /)", "Removes the first equal item.")},
    {"index", np_array_index, METH_VARARGS,
     DOC("index($self, item, start=0, stop=sys.maxsize, /)",
         "The position of the first equal item.")},
    {"count", np_array_count, METH_O, DOC("count($self, item, /)", "The number of equal items.")},
    {"sort", NP_FUNCTION(np_array_sort), METH_VARARGS | METH_KEYWORDS,
     DOC("sort($self, compare=None, /, *, key=None, reverse=False)",
         "Sorts stably in place, as `list.sort` or by an ArkTS comparator. A failure changes "
         "nothing.")},
    {"reverse", array_reverse, METH_NOARGS, DOC("reverse($self, /)", "Reverses in place.")},
    {"clear", array_clear, METH_NOARGS, DOC("clear($self, /)", "Removes all items.")},
    {"copy", array_copy, METH_NOARGS,
     DOC("copy($self, /)", "A shallow copy, which is not frozen.")},
    {"tolist", array_tolist, METH_NOARGS,
     DOC("tolist($self, /)", "A list of the items at one moment.")},
    {"__reversed__", array_reversed, METH_NOARGS, NULL},
    {"__class_getitem__", Py_GenericAlias, METH_O | METH_CLASS, NULL},
    {0},
};

static PyType_Spec array_spec = {
    .name = "napi_py._native.Array",
    .flags = NP_BASE_TYPE_FLAGS,
    .slots = (PyType_Slot[]){{Py_tp_new, array_tp_new},
                             {Py_tp_init, array_init},
                             {Py_tp_iter, array_iter},
                             {Py_tp_methods, methods},
                             {Py_tp_richcompare, np_array_compare},
                             {Py_nb_add, array_add},
                             {Py_nb_multiply, array_multiply},
                             {Py_nb_inplace_add, array_extend_in_place},
                             {Py_nb_inplace_multiply, array_repeat_in_place},
                             {Py_sq_length, array_len},
                             {Py_sq_item, array_item},
                             {Py_sq_contains, np_array_contains},
                             {Py_mp_subscript, array_subscript},
                             {Py_mp_ass_subscript, array_assign},
                             {0}},
};

static int array_exec(PyObject *module, np_state *state) {
    array_state *own = np_part_state(state, &array_part);
    np_register_kind(state, ark_kind_array, true, py_SendableArray);
    own->base_type = np_add_type(module, &array_spec, state->proxy_type);
    return own->base_type == NULL ? -1
                                  : PyModule_AddIntConstant(module, "KIND_ARRAY", ark_kind_array);
}

NP_PART(array_part, .exec = array_exec, .state_size = sizeof(array_state), .object_count = 1);
