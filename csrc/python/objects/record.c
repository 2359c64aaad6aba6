/**
 * Construction of Sendable instances. A class that keeps the generated constructor makes its
 * instance in one call to the core. With an `__init__`, `__new__` or `__setattr__` of its own, the
 * instance starts with only its defaults, and `Record.__init__` assigns the rest.
 */
#include "python/jit/notice.h"
#include "python/runtime/internal.h"

#include "binding/frozen_classes.h"

#define WHILE_CONSTRUCTING " while constructing a Sendable"

enum { STACK_FIELDS = 16 };

/**
 * The value of each field on its way into an instance, or NULL for none. They are borrowed from the
 * call's arguments until `draft_own`.
 */
typedef struct {
    np_layout *layout;
    PyTypeObject *type;
    Py_ssize_t count;
    bool owns_values;
    PyObject **values;
    ark_datum *data;
    PyObject *few_values[STACK_FIELDS];
    ark_datum few_data[STACK_FIELDS];
} draft;

static np_field *field_at(const np_layout *layout, Py_ssize_t index) {
    return (np_field *)PyTuple_GET_ITEM(layout->fields, index);
}

NP_INLINE int draft_open(draft *d, PyTypeObject *type, np_layout *layout) {
    d->layout = layout;
    d->type = type;
    d->count = PyTuple_GET_SIZE(layout->fields);
    d->owns_values = false;
    if (NP_LIKELY(d->count <= STACK_FIELDS)) {
        d->data = d->few_data;
        d->values = (PyObject **)memset((void *)d->few_values, 0, sizeof d->few_values);
        return 0;
    }
    d->data = PyMem_Calloc((size_t)d->count, sizeof(ark_datum) + sizeof(PyObject *));
    if (d->data == NULL) return PyErr_NoMemory(), -1;
    d->values = (PyObject **)(d->data + d->count);
    return 0;
}

static void draft_own(draft *d) {
    for (Py_ssize_t i = 0; i < d->count; i++) Py_XINCREF(d->values[i]);
    d->owns_values = true;
}

NP_INLINE void draft_close(draft *d) {
    for (Py_ssize_t i = 0; d->owns_values && i < d->count; i++) Py_XDECREF(d->values[i]);
    if (d->data != d->few_data) PyMem_Free(d->data);
}

static Py_ssize_t index_by_text(const np_layout *layout, PyObject *name) {
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(layout->fields) && PyUnicode_Check(name); i++)
        if (PyUnicode_Compare(field_at(layout, i)->name, name) == 0) return i;
    return -1;
}

/** Type checkers take a field's alias for its keyword. */
static Py_ssize_t index_by_keyword(const np_layout *layout, PyObject *name) {
    Py_ssize_t index = index_by_text(layout, name);
    for (Py_ssize_t i = 0; index < 0 && i < PyTuple_GET_SIZE(layout->fields); i++) {
        PyObject *alias = field_at(layout, i)->alias;
        if (alias != NULL && PyUnicode_Check(name) && PyUnicode_Compare(alias, name) == 0)
            index = i;
    }
    return index;
}

/** `guess` is tried first, since keywords tend to come in the order of the fields. */
NP_INLINE Py_ssize_t index_of(const np_layout *layout, PyObject *name, Py_ssize_t guess) {
    Py_ssize_t count = PyTuple_GET_SIZE(layout->fields);
    if (guess < count && field_at(layout, guess)->name == name) return guess;
    for (Py_ssize_t i = 0; i < count; i++)
        if (field_at(layout, i)->name == name) return i;
    return index_by_keyword(layout, name);
}

NP_INLINE int take_positional(draft *d, PyObject *const *args, Py_ssize_t count) {
    if (count > d->layout->positional_count) {
        PyErr_Format(PyExc_TypeError, "%s() takes at most %zd positional arguments (%zd given)",
                     d->type->tp_name, d->layout->positional_count, count);
        return -1;
    }
    for (Py_ssize_t i = 0; i < count; i++) d->values[d->layout->positions[i]] = args[i];
    return 0;
}

NP_INLINE int take_keyword(draft *d, PyObject *name, PyObject *value, Py_ssize_t guess) {
    Py_ssize_t index = index_of(d->layout, name, guess);
    bool known = index >= 0 && field_at(d->layout, index)->init;
    if (!known || d->values[index] != NULL) {
        PyErr_Format(PyExc_TypeError, "%s() got %s argument %R", d->type->tp_name,
                     known ? "multiple values for" : "an unexpected keyword", name);
        return -1;
    }
    d->values[index] = value;
    return 0;
}

static int check_required(const draft *d) {
    for (Py_ssize_t i = 0; i < d->count; i++) {
        np_field *field = field_at(d->layout, i);
        if (d->values[i] != NULL || field->has_default || field->factory || !field->init) continue;
        PyErr_Format(PyExc_TypeError, "%s() missing required argument %R", d->type->tp_name,
                     field->name);
        return -1;
    }
    return 0;
}

/** A factory or hook may lead back to the class with no Python frame to count the depth. */
static PyObject *call_hook(PyObject *object, const char *method) {
    if (np_enter_recursion(WHILE_CONSTRUCTING)) return NULL;
    PyObject *result =
        method == NULL ? PyObject_CallNoArgs(object) : PyObject_CallMethod(object, method, NULL);
    Py_LeaveRecursiveCall();
    return result;
}

static int run_factories(draft *d) {
    draft_own(d);
    for (Py_ssize_t i = 0; i < d->count; i++) {
        PyObject *factory = field_at(d->layout, i)->factory;
        if (d->values[i] != NULL || factory == NULL) continue;
        if ((d->values[i] = call_hook(factory, NULL)) == NULL) return -1;
    }
    return 0;
}

/** Explains the error that is set, if the core has named the field that refused its value. */
NP_NOINLINE void explain_by_key(PyTypeObject *type, np_layout *layout, PyObject *const *values,
                                Py_ssize_t count) {
    PyObject *error = np_take_exception();
    PyObject *key = PyObject_GetAttrString(error, "key");
    Py_ssize_t index = key == NULL ? -1 : index_by_text(layout, key);
    Py_XDECREF(key);
    PyErr_Clear();
    np_restore_exception(error);
    if (index >= 0 && index < count && values[index] != NULL)
        np_explain_refusal(field_at(layout, index), type, values[index]);
}

/** `values` are those of the first `count` fields, and `data` has room for as many. */
NP_INLINE PyObject *make_record(np_context *cx, PyTypeObject *type, np_layout *layout,
                                PyObject *const *values, Py_ssize_t count, ark_datum *data) {
    np_scope scope = {0};
    ark_root root = NULL;
    Py_ssize_t i = 0;
    for (; i < count; i++) {
        if (values[i] == NULL) {
            data[i].type = ark_datum_absent;
        } else if (np_box(cx, &scope, values[i], &data[i]) < 0) {
            np_explain_refusal(field_at(layout, i), type, values[i]);
            break;
        }
    }
    if (i == count &&
        NP_FAILS(cx->env, ark_root_new_record, layout->shared_class, (size_t)count, data, &root))
        explain_by_key(type, layout, values, count);
    np_scope_close(cx, &scope);
    return root != NULL ? np_wrap_root(cx, type, root) : NULL;
}

static PyObject *make_instance(np_context *cx, draft *d) {
    return make_record(cx, d->type, d->layout, d->values, d->count, d->data);
}

static int assign_values(const draft *d, PyObject *self) {
    for (Py_ssize_t i = 0; i < d->count; i++) {
        if (d->values[i] == NULL) continue;
        if (np_field_set((PyObject *)field_at(d->layout, i), self, d->values[i]) < 0) return -1;
    }
    return 0;
}

/** As a dataclass does. The defaults pass through it too, so they are read from the instance. */
static int assign_by_setattr(const draft *d, PyObject *self) {
    for (Py_ssize_t i = 0; i < d->count; i++) {
        np_field *field = field_at(d->layout, i);
        if (d->values[i] == NULL && !field->has_default && field->factory == NULL) continue;
        PyObject *item = d->values[i] != NULL ? Py_NewRef(d->values[i]) : np_field_get(field, self);
        int status = item == NULL ? -1 : PyObject_SetAttr(self, field->name, item);
        Py_XDECREF(item);
        if (status < 0) return -1;
    }
    return 0;
}

static int run_post_init(const np_layout *layout, PyObject *self) {
    if (NP_LIKELY(!layout->has_post_init)) return 0;
    PyObject *result = call_hook(self, "__post_init__");
    Py_XDECREF(result);
    return result == NULL ? -1 : 0;
}

static PyObject *refuse_abstract(PyTypeObject *type) {
    return np_call_python(py_refuse_abstract, "(O)", type);
}

static int store_default(np_context *cx, const np_layout *layout, napi_value shared_class,
                         napi_value instance, Py_ssize_t index) {
    np_field *field = field_at(layout, index);
    ark_property_info info;
    if (!field->has_default) return 0;
    if (NP_FAILS(cx->env, ark_get_class_field, shared_class, (uint32_t)index, &info)) return -1;
    if (info.value == NULL) return 0;
    return np_check(cx->env, ark_field_set(cx->env, instance, field->handle, info.value));
}

/** For the fields that have no value in the draft. */
static int store_defaults(np_context *cx, const draft *d, PyObject *self) {
    np_scope scope = {0};
    napi_value shared_class, instance;
    ark_root root = np_root(self);
    bool failed = root == NULL || np_scope_open(cx, &scope) < 0 ||
                  NP_FAILS(cx->env, ark_root_get_value, d->layout->shared_class, &shared_class) ||
                  NP_FAILS(cx->env, ark_root_get_value, root, &instance);
    for (Py_ssize_t i = 0; i < d->count && !failed; i++)
        failed =
            d->values[i] == NULL && store_default(cx, d->layout, shared_class, instance, i) < 0;
    np_scope_close(cx, &scope);
    return failed ? -1 : 0;
}

static PyObject *make_partial_instance(np_context *cx, draft *d) {
    np_scope scope = {0};
    napi_value shared_class, instance;
    PyObject *self = NULL;
    if (np_scope_open(cx, &scope) == 0 &&
        !NP_FAILS(cx->env, ark_root_get_value, d->layout->shared_class, &shared_class) &&
        !NP_FAILS(cx->env, ark_new_blank_instance, shared_class, &instance))
        self = np_wrap(cx, d->type, instance);
    if (self != NULL) root_open_record(((np_proxy *)self)->root);
    if (self != NULL && (store_defaults(cx, d, self) < 0 || assign_values(d, self) < 0))
        Py_CLEAR(self);
    np_scope_close(cx, &scope);
    return self;
}

ark_root np_adopt_blank(np_state *state, PyObject *proxy) {
    if (!np_is_class(Py_TYPE(proxy)) || Py_TYPE(proxy)->tp_new != np_record_new ||
        ((np_proxy *)proxy)->local != NULL)
        return np_no_root(proxy);
    np_context *cx = np_here_in(state);
    np_layout *layout = cx == NULL ? NULL : np_layout_of(state, Py_TYPE(proxy));
    np_scope scope = {0};
    napi_value shared_class, instance;
    ark_root root = NULL, none = NULL;
    bool made = layout != NULL && np_scope_open(cx, &scope) == 0 &&
                !NP_FAILS(cx->env, ark_root_get_value, layout->shared_class, &shared_class) &&
                !NP_FAILS(cx->env, ark_new_blank_instance, shared_class, &instance) &&
                !NP_FAILS(cx->env, ark_root_create, instance, &root);
    np_scope_close(cx, &scope);
    if (!made) return NULL;
    if (!__atomic_compare_exchange_n(&((np_proxy *)proxy)->root, &none, root, false,
                                     __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
        return root_drop(root), none;
    PyObject *listed = np_intern_proxy(state, Py_NewRef(proxy));
    Py_XDECREF(listed);
    return listed != NULL ? root : NULL;
}

static int record_init(PyObject *self, PyObject *args, PyObject *keywords);

/** Then `__init__` runs the factories, as a dataclass's does. Pydantic calls only `__new__`. */
static bool has_only_our_constructor(const PyTypeObject *type) {
    return type->tp_init == record_init && type->tp_new == np_record_new;
}

PyObject *np_record_new(PyTypeObject *type, PyObject *Py_UNUSED(args),
                        PyObject *Py_UNUSED(keywords)) {
    if (type->tp_flags & Py_TPFLAGS_IS_ABSTRACT) return refuse_abstract(type);
    np_context *cx = np_here();
    np_layout *layout = cx == NULL ? NULL : np_layout_of(cx->state, type);
    draft d;
    if (layout == NULL || draft_open(&d, type, layout) < 0) return NULL;
    bool failed = !has_only_our_constructor(type) && run_factories(&d) < 0;
    PyObject *self = failed ? NULL : make_partial_instance(cx, &d);
    draft_close(&d);
    return self;
}

static int record_init(PyObject *self, PyObject *args, PyObject *keywords) {
    np_context *cx = np_here();
    np_layout *layout = cx == NULL ? NULL : np_layout_of(cx->state, Py_TYPE(self));
    draft d;
    if (layout == NULL || draft_open(&d, Py_TYPE(self), layout) < 0) return -1;
    Py_INCREF(d.type);
    int status = take_positional(&d, PySequence_Fast_ITEMS(args), PyTuple_GET_SIZE(args));
    PyObject *name, *value;
    for (Py_ssize_t at = 0; status == 0 && keywords && PyDict_Next(keywords, &at, &name, &value);)
        status = take_keyword(&d, name, value, 0);
    // Boxing can run code that changes `keywords`, and the wording of a refusal may have.
    if (status == 0) draft_own(&d);
    // A subclass's `__init__` may assign the rest itself.
    if (status == 0 && d.type->tp_init == record_init) status = check_required(&d);
    // `self.__init__()` may be a reset, so it gives the defaults again.
    if (status == 0 && has_only_our_constructor(d.type))
        status = run_factories(&d) < 0 ? -1 : store_defaults(cx, &d, self);
    if (status == 0)
        status = layout->has_setters ? assign_by_setattr(&d, self) : assign_values(&d, self);
    if (status == 0) status = run_post_init(layout, self);
    draft_close(&d);
    Py_DECREF(d.type);
    return status;
}

/** Calls `__new__` and `__init__`, as `type` does. */
NP_NOINLINE PyObject *call_as_type(PyObject *type, PyObject *const *args, Py_ssize_t count,
                                   PyObject *names) {
    // The dict comes first: making it may collect, which must not find the tuple half made.
    PyObject *keywords = PyDict_New(), *positional = PyTuple_New(count), *result = NULL;
    bool packed = positional != NULL && keywords != NULL;
    for (Py_ssize_t i = 0; packed && i < count; i++)
        PyTuple_SET_ITEM(positional, i, Py_NewRef(args[i]));
    for (Py_ssize_t i = 0; packed && names != NULL && i < PyTuple_GET_SIZE(names); i++)
        packed = PyDict_SetItem(keywords, PyTuple_GET_ITEM(names, i), args[count + i]) == 0;
    if (packed && !np_enter_recursion(WHILE_CONSTRUCTING)) {
        result = Py_TYPE(type)->tp_call(type, positional, keywords);
        Py_LeaveRecursiveCall();
    }
    if (result != NULL && Py_IS_TYPE(result, (PyTypeObject *)type) && ((np_proxy *)result)->root)
        root_settle_record(((np_proxy *)result)->root);
    Py_XDECREF(positional);
    Py_XDECREF(keywords);
    return result;
}

/** Whether every field has a value, or a default that the shared class holds. */
NP_INLINE bool is_complete(const draft *d) {
    for (Py_ssize_t i = 0; i < d->count; i++)
        if (d->values[i] == NULL && !field_at(d->layout, i)->has_default) return false;
    return true;
}

/** A field with no default that the constructor does not take starts unset. */
static PyObject *complete_and_make(np_context *cx, draft *d) {
    if (check_required(d) < 0 || run_factories(d) < 0) return NULL;
    if (is_complete(d)) return make_instance(cx, d);
    PyObject *self = make_partial_instance(cx, d);
    if (self != NULL && !d->layout->has_post_init) root_settle_record(((np_proxy *)self)->root);
    return self;
}

NP_NOINLINE PyObject *construct(np_context *cx, PyTypeObject *type, np_layout *layout,
                                PyObject *const *args, Py_ssize_t count, PyObject *names) {
    draft d;
    if (draft_open(&d, type, layout) < 0) return NULL;
    int status = take_positional(&d, args, count);
    Py_ssize_t named = names == NULL ? 0 : PyTuple_GET_SIZE(names);
    for (Py_ssize_t i = 0; i < named && status == 0; i++)
        status = take_keyword(&d, PyTuple_GET_ITEM(names, i), args[count + i], count + i);
    PyObject *self = NULL;
    if (NP_LIKELY(status == 0))
        self = count + named == d.count || is_complete(&d) ? make_instance(cx, &d)
                                                           : complete_and_make(cx, &d);
    draft_close(&d);
    return self;
}

/** The commonest call: the arguments are the first fields, and the rest have plain defaults. */
NP_INLINE bool is_in_order(const np_layout *layout, Py_ssize_t count, PyObject *names,
                           Py_ssize_t total) {
    if (total < layout->needed_count || total > STACK_FIELDS || count > layout->leading_count)
        return false;
    if (total > count && total > PyTuple_GET_SIZE(layout->fields)) return false;
    for (Py_ssize_t i = count; i < total; i++) {
        const np_field *field = field_at(layout, i);
        if (field->name != PyTuple_GET_ITEM(names, i - count) || !field->init) return false;
    }
    return true;
}

/** The hook of a frozen class may still assign fields. It steals `self`. */
NP_NOINLINE PyObject *finish_with_hook(const np_layout *layout, PyObject *self) {
    root_open_record(((np_proxy *)self)->root);
    int status = run_post_init(layout, self);
    root_settle_record(((np_proxy *)self)->root);
    if (status < 0) Py_CLEAR(self);
    return self;
}

PyObject *np_record_call(PyObject *callable, PyObject *const *args, size_t flags, PyObject *names) {
    PyTypeObject *type = (PyTypeObject *)callable;
    Py_ssize_t count = PyVectorcall_NARGS(flags);
    np_jit_count_uses(1);
    if (type->tp_init != record_init || type->tp_new != np_record_new ||
        (type->tp_flags & Py_TPFLAGS_IS_ABSTRACT) || Py_TYPE(type)->tp_call != PyType_Type.tp_call)
        return call_as_type(callable, args, count, names);
    np_layout *layout = atomic_load_explicit(&((np_class *)type)->layout, memory_order_acquire);
    np_context *cx = NP_LIKELY(layout != NULL) ? np_here_in(layout->state) : np_here();
    if (cx == NULL || (layout == NULL && (layout = np_layout_of(cx->state, type)) == NULL))
        return NULL;
    if (!NP_LIKELY(!layout->has_setters)) return call_as_type(callable, args, count, names);
    Py_ssize_t total = count + (names == NULL ? 0 : PyTuple_GET_SIZE(names));
    ark_datum data[STACK_FIELDS];
    PyObject *self = NP_LIKELY(is_in_order(layout, count, names, total))
                         ? make_record(cx, type, layout, args, total, data)
                         : construct(cx, type, layout, args, count, names);
    return NP_LIKELY(!layout->has_post_init) || self == NULL ? self
                                                             : finish_with_hook(layout, self);
}

NP_SCOPED(blank_instance) {
    if (!PyType_Check(argument)) return PyErr_BadArgument(), NULL;
    if (np_layout_of(cx->state, (PyTypeObject *)argument) == NULL) return NULL;
    napi_value shared_class = np_to_value(cx, argument, np_to_store), instance;
    return shared_class == NULL ||
                   NP_FAILS(cx->env, ark_new_blank_instance, shared_class, &instance)
               ? NULL
               : np_wrap(cx, (PyTypeObject *)argument, instance);
}

static PyObject *settle(PyObject *module, PyObject *self) {
    if (np_is_proxy(PyModule_GetState(module), self) && ((np_proxy *)self)->root != NULL)
        root_settle_record(((np_proxy *)self)->root);
    return Py_NewRef(self);
}

static PyObject *post_init(PyObject *module, PyObject *self) {
    const np_layout *layout = np_layout_of(PyModule_GetState(module), Py_TYPE(self));
    if (layout == NULL || np_root(self) == NULL) return NULL;
    if (!layout->has_post_init)
        return PyErr_Format(PyExc_TypeError, "only its constructor can give %s its InitVar",
                            Py_TYPE(self)->tp_name);
    PyObject *finished = finish_with_hook(layout, Py_NewRef(self));
    Py_XDECREF(finished);
    return finished == NULL ? NULL : Py_NewRef(Py_None);
}

static PyMethodDef functions[] = {
    {"settle", settle, METH_O, "Ends the construction of an instance that `__new__` has made."},
    {"run_post_init", post_init, METH_O, "Runs the hook of an instance that the core has made."},
    {"blank_instance", blank_instance, METH_O, "An instance of a class, with no field set."},
    {0},
};

NP_PART(record_part, .functions = functions);

PyType_Spec np_record_spec = {
    .name = "napi_py._native.Record",
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_IMMUTABLETYPE,
    .slots = (PyType_Slot[]){{Py_tp_doc, "The constructor of Sendable classes."},
                             {Py_tp_new, np_record_new},
                             {Py_tp_init, record_init},
                             {Py_tp_getattro, np_record_getattr},
                             {Py_tp_setattro, np_record_setattr},
                             {0}},
};
