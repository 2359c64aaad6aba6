/**
 * Python's containers into the heap, without recursion. A mutable one is made empty when it is
 * first met and filled later, so cycles close. A tuple is made once its items exist.
 */
#include "python/containers/map.h"
#include "python/convert/memo.h"
#include "python/graph/twins.h"
#include "python/runtime/stack.h"

enum { CHUNK = 128, CACHED_STRINGS = 128 };

/** Whether a mutable object is refused or copied. Only `np_box_for_json` converts all. */
typedef enum { REFUSE_MUTABLE, CONVERT_MUTABLE, CONVERT_ALL } conversion;

/** The items of a list or dict that have yet to go into `target`. */
typedef struct {
    PyObject *source;
    napi_value target;
    Py_ssize_t position, done, expected;
    bool only_keys;
    /** Whether it is a list whose keys may repeat. Those of a dict or set must all stay. */
    bool may_repeat;
    /** For the values of a dataclass: the layout of `target`. */
    const np_layout *layout;
} fill_job;

typedef struct {
    PyObject *tuple;
    napi_value tag;
    Py_ssize_t next;
    bool is_aliased;
} open_tuple;

/** A string gets a handle when it is seen for the second time. */
typedef struct {
    PyObject *string;
    napi_value value;
} cached_string;

typedef struct {
    np_context *cx;
    np_stack jobs, tuples, tuple_items;
    np_memo memo;
    /** For values, then for keys. NULL if too few are expected. */
    cached_string (*strings)[CACHED_STRINGS];
    /** See `np_box_for_json`. */
    PyObject *refused;
} builder;

static int give_handle(ark_datum *result, napi_value value) {
    result->type = ark_datum_handle;
    result->as.handle = value;
    return value == NULL ? -1 : 1;
}

static int reuse_string(builder *b, PyObject *string, bool is_key, ark_datum *text) {
    size_t place = np_hash_address(string) % CACHED_STRINGS;
    cached_string *entry = &b->strings[is_key][place];
    if (entry->string != string) {
        *entry = (cached_string){string, NULL};
        return 1;
    }
    /* The memo keeps the string alive, so that its address goes on meaning this text. */
    if (entry->value == NULL && (NP_FAILS(b->cx->env, ark_datum_to_value, text, &entry->value) ||
                                 np_memo_set(&b->memo, string, entry->value) < 0))
        return -1;
    return give_handle(text, entry->value);
}

static inline Py_ssize_t item_count(PyObject *source) {
    return PyDict_CheckExact(source) ? 2 * PyDict_GET_SIZE(source) : PyList_GET_SIZE(source);
}

/** Steals `source`, a list or a dict. */
static inline int add_job(builder *b, ark_kind kind, PyObject *source, napi_value target) {
    fill_job *job = np_push(&b->jobs, sizeof *job);
    if (job == NULL) return Py_DECREF(source), -1;
    *job = (fill_job){source, target, .expected = item_count(source),
                      .only_keys = kind == ark_kind_set};
    return 0;
}

/** Steals `source`, which may be a failure passing through. */
static napi_value start_container(builder *b, ark_kind kind, PyObject *source) {
    if (source == NULL) return NULL;
    size_t count = (size_t)item_count(source) / (kind == ark_kind_map ? 2 : 1);
    napi_value target;
    if (NP_FAILS(b->cx->env, ark_create_container, kind, count, &target))
        return Py_DECREF(source), NULL;
    return add_job(b, kind, source, target) < 0 ? NULL : target;
}

static bool is_plain_container(PyObject *object) {
    return PyDict_CheckExact(object) || PyList_CheckExact(object) || PySet_CheckExact(object);
}

static napi_value start_twin(builder *b, PyObject *object) {
    if (PySet_CheckExact(object)) return start_container(b, ark_kind_set, PySequence_List(object));
    return start_container(b, PyDict_CheckExact(object) ? ark_kind_map : ark_kind_array,
                           Py_NewRef(object));
}

NP_INLINE int begin_item(builder *b, PyObject *object, Py_ssize_t owners, conversion rule,
                         bool is_key, ark_datum *result);

/** Whether the values lead nowhere, so that their record can be made at once. */
static bool are_leaves(PyObject *values) {
    ark_datum datum;
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(values); i++) {
        PyObject *item = PyList_GET_ITEM(values, i);
        if (!np_box_simple(item, &datum) && !PyBool_Check(item)) return false;
    }
    return PyList_GET_SIZE(values) <= NP_FEW_ITEMS;
}

static napi_value make_record(builder *b, const np_layout *layout, PyObject *values) {
    napi_env env = b->cx->env;
    ark_datum data[NP_FEW_ITEMS];
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(values); i++)
        if (begin_item(b, PyList_GET_ITEM(values, i), 2, REFUSE_MUTABLE, false, &data[i]) < 0)
            return NULL;
    ark_root root = NULL;
    napi_value record;
    bool failed = NP_FAILS(env, ark_root_new_record, layout->shared_class,
                           (size_t)PyList_GET_SIZE(values), data, &root) ||
                  NP_FAILS(env, ark_root_get_value, root, &record);
    root_drop(root);
    return failed ? NULL : record;
}

/** `values` is a list of those of a dataclass's instance, and `layout` that of its twin. */
static napi_value start_record(builder *b, const np_layout *layout, PyObject *values) {
    if (are_leaves(values)) return make_record(b, layout, values);
    napi_env env = b->cx->env;
    napi_value shared_class, target;
    if (NP_FAILS(env, ark_root_get_value, layout->shared_class, &shared_class) ||
        NP_FAILS(env, ark_new_blank_instance, shared_class, &target) ||
        add_job(b, ark_kind_object, Py_NewRef(values), target) < 0)
        return NULL;
    NP_TOP(b->jobs, fill_job)->layout = layout;
    return target;
}

static int put_fields(np_context *cx, const fill_job *job, Py_ssize_t count,
                      const ark_datum *data) {
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *field = PyTuple_GetItem(job->layout->fields, job->done - count + i);
        napi_value value;
        if (field == NULL || NP_FAILS(cx->env, ark_datum_to_value, &data[i], &value) ||
            NP_FAILS(cx->env, ark_field_set, job->target, ((np_field *)field)->handle, value))
            return -1;
    }
    return 0;
}

static napi_value convert(builder *b, PyObject *object, conversion rule) {
    np_context *cx = b->cx;
    if (is_plain_container(object)) return start_twin(b, object);
    const np_layout *layout;
    PyObject *values =
        rule == CONVERT_MUTABLE ? np_take_dataclass_apart(cx->state, object, &layout) : NULL;
    if (values != NULL) {
        napi_value record = start_record(b, layout, values);
        Py_DECREF(values);
        return record;
    }
    if (PyErr_Occurred()) return NULL;
    bool is_sendable = PyUnicode_CheckExact(object) || PyLong_CheckExact(object) ||
                       PyBytes_CheckExact(object) ||
                       (np_is_proxy(cx->state, object) && ((np_proxy *)object)->root != NULL);
    /* Whether a frozenset is sendable depends on its items. */
    PyObject *codec = is_sendable                      ? Py_True
                      : PyFrozenSet_CheckExact(object) ? Py_None
                                                       : np_codec_of(cx, Py_TYPE(object));
    if (codec != Py_None) return codec == NULL ? NULL : np_to_value(cx, object, np_to_store);
    PyObject *twin =
        np_call_python(rule == CONVERT_ALL ? py_json_twin : py_shareable, "(O)", object);
    if (twin == NULL) return NULL;
    napi_value value = NULL;
    if (!PyTuple_CheckExact(twin) || twin == object) {
        value = is_plain_container(twin) ? start_twin(b, twin) : np_to_value(cx, twin, np_to_store);
    } else if ((layout = np_note_twin(cx->state, object, PyTuple_GET_ITEM(twin, 0))) != NULL) {
        value = start_record(b, layout, PyTuple_GET_ITEM(twin, 1));
    }
    Py_DECREF(twin);
    return value;
}

/** Turns the refusal that has been raised into a coded value with no plain form. */
static napi_value stand_in_for(np_context *cx, PyObject *object, PyObject *refused) {
    PyObject *name = np_call_python(py_name_refused, "(ON)", object, np_take_exception());
    ark_datum parts[ark_coded_parts] = {[ark_coded_plain].type = ark_datum_undefined,
                                        [ark_coded_detail].type = ark_datum_null};
    if (refused != NULL)
        parts[ark_coded_detail] =
            (ark_datum){.type = ark_datum_integer, .as.integer = PyList_GET_SIZE(refused)};
    napi_value tag, value;
    bool failed =
        name == NULL || (refused != NULL && PyList_Append(refused, object) < 0) ||
        give_handle(&parts[ark_coded_key], np_to_value(cx, name, np_to_store)) < 0 ||
        NP_FAILS(cx->env, napi_create_string_utf8, NP_STAND_IN_TAG, NAPI_AUTO_LENGTH, &tag) ||
        NP_FAILS(cx->env, ark_get_tag, ark_kind_coded, tag, &tag) ||
        NP_FAILS(cx->env, ark_create_tuple_of_datums, tag, ark_coded_parts, parts, &value);
    Py_XDECREF(name);
    return failed ? NULL : value;
}

/** Gives 1 and its tag, which is NULL for a plain tuple; 0 if it is no tuple to box; or -1. */
static int find_tuple_tag(np_context *cx, PyObject *object, napi_value *tag) {
    *tag = NULL;
    if (PyTuple_CheckExact(object) || !PyTuple_Check(object)) return PyTuple_CheckExact(object);
    PyObject *codec = np_codec_of(cx, Py_TYPE(object));
    if (codec == NULL) return -1;
    if (codec == Py_None || PyTuple_GET_ITEM(codec, NP_CODEC_ENCODE) != Py_None) return 0;
    *tag = np_to_value(cx, PyTuple_GET_ITEM(codec, NP_CODEC_TAG), np_to_store);
    return *tag == NULL ? -1 : 1;
}

NP_NOINLINE int begin_other(builder *b, PyObject *object, bool is_aliased, conversion rule,
                            ark_datum *result) {
    napi_value tag, known = is_aliased ? np_memo_get(&b->memo, object) : NULL;
    if (known != NULL) return give_handle(result, known);
    int found = find_tuple_tag(b->cx, object, &tag);
    if (found != 0) {
        open_tuple *opened = found < 0 ? NULL : np_push(&b->tuples, sizeof *opened);
        if (opened != NULL) *opened = (open_tuple){object, tag, 0, is_aliased};
        return opened == NULL ? -1 : 0;
    }
    napi_value value =
        rule == REFUSE_MUTABLE ? np_to_value(b->cx, object, np_to_store) : convert(b, object, rule);
    if (value == NULL && rule == CONVERT_ALL) value = stand_in_for(b->cx, object, b->refused);
    return value != NULL && is_aliased && np_memo_set(&b->memo, object, value) < 0
               ? -1
               : give_handle(result, value);
}

/**
 * Gives 1 and a datum, 0 if it has opened a tuple, or -1. With no more references than `owners`,
 * an object cannot be met again.
 */
NP_INLINE int begin_item(builder *b, PyObject *object, Py_ssize_t owners, conversion rule,
                         bool is_key, ark_datum *result) {
    if (np_box_simple(object, result)) {
        if (result->type != ark_datum_ascii || Py_REFCNT(object) <= owners) return 1;
        if (result->as.text.length <= NP_LONGEST_COPIED)
            return b->strings != NULL ? reuse_string(b, object, is_key, result) : 1;
    } else if (PyBool_Check(object)) {
        *result = (ark_datum){.type = ark_datum_boolean, .as.boolean = object == Py_True};
        return 1;
    }
    return begin_other(b, object, Py_REFCNT(object) > owners, rule, result);
}

static int close_tuple(builder *b, ark_datum *result) {
    open_tuple done = *NP_TOP(b->tuples, open_tuple);
    size_t count = (size_t)done.next;
    b->tuples.count--;
    b->tuple_items.count -= count;
    const ark_datum *items = count > 0 ? NP_TOP(b->tuple_items, ark_datum) + 1 : NULL;
    napi_value value;
    if (NP_FAILS(b->cx->env, ark_create_tuple_of_datums, done.tag, count, items, &value) ||
        (done.is_aliased && np_memo_set(&b->memo, done.tuple, value) < 0))
        return -1;
    return give_handle(result, value);
}

static int finish_tuples(builder *b, conversion rule, ark_datum *result) {
    for (;;) {
        open_tuple *top = NP_TOP(b->tuples, open_tuple);
        int status =
            top->next == PyTuple_GET_SIZE(top->tuple)
                ? close_tuple(b, result)
                : begin_item(b, PyTuple_GET_ITEM(top->tuple, top->next++), 1, rule, false, result);
        if (status < 0 || b->tuples.count == 0) return status;
        if (status == 0) continue;
        ark_datum *place = np_push(&b->tuple_items, sizeof *place);
        if (place == NULL) return -1;
        *place = *result;
    }
}

NP_INLINE int box_item(builder *b, PyObject *object, Py_ssize_t owners, conversion rule,
                       bool is_key, ark_datum *result) {
    int status = begin_item(b, object, owners, rule, is_key, result);
    return status == 0 ? finish_tuples(b, rule, result) : status;
}

/** New references, since boxing may run code that changes the source. */
static Py_ssize_t take_chunk(fill_job *job, PyObject **items) {
    PyObject *source = job->source;
    Py_ssize_t count = 0;
    Py_BEGIN_CRITICAL_SECTION(source);
    Py_ssize_t wanted = Py_MIN(job->expected - job->done, CHUNK);
    if (item_count(source) != job->expected) {
        wanted = 0;
    } else if (PyDict_CheckExact(source)) {
        while (count < wanted &&
               PyDict_Next(source, &job->position, items + count, items + count + 1))
            count += 2;
    } else {
        for (; count < wanted; count++) items[count] = PyList_GET_ITEM(source, job->done + count);
    }
    for (Py_ssize_t i = 0; i < count; i++) Py_INCREF(items[i]);
    Py_END_CRITICAL_SECTION();
    job->done += count;
    return count;
}

static int fill_chunk(builder *b, conversion rule) {
    PyObject *items[CHUNK];
    ark_datum data[CHUNK];
    fill_job *top = NP_TOP(b->jobs, fill_job);
    Py_ssize_t count = take_chunk(top, items);
    /* Boxing adds jobs, and so moves them. */
    fill_job job = {top->source,    top->target,     0,          top->done, top->expected,
                    top->only_keys, top->may_repeat, top->layout};
    bool has_keys = PyDict_CheckExact(job.source) || (job.may_repeat && !job.only_keys),
         finished = job.done == job.expected;
    if (count == 0 && !finished) {
        PyErr_Format(PyExc_RuntimeError, "%s changed size while it was being copied",
                     Py_TYPE(job.source)->tp_name);
        return -1;
    }
    if (finished) b->jobs.count--;
    conversion key_rule = rule == CONVERT_ALL ? rule : REFUSE_MUTABLE;
    int status = 0;
    for (Py_ssize_t i = 0; i < count && status >= 0; i++) {
        bool is_key = job.only_keys || (has_keys && i % 2 == 0);
        status = box_item(b, items[i], 2, is_key ? key_rule : rule, is_key, &data[i]);
        if (is_key && status >= 0 && rule != CONVERT_ALL)
            status = np_check_boxed_key(b->cx, items[i], &data[i], NP_TO_STORE);
    }
    size_t size = 0;
    if (status >= 0 && job.layout != NULL) {
        status = put_fields(b->cx, &job, count, data);
        size = (size_t)job.done;
    } else if (status >= 0)
        status = np_check(b->cx->env,
                          ark_put_python_items(b->cx->env, job.target, (size_t)(job.done - count),
                                               (size_t)count, data, &size));
    if (status >= 0 && size < (size_t)job.done >> has_keys && !job.may_repeat &&
        rule != CONVERT_ALL)
        status = np_call_python(py_refuse_merge, "(O)", job.source) == NULL ? -1 : 0;
    for (Py_ssize_t i = 0; i < count; i++) Py_DECREF(items[i]);
    if (finished) Py_DECREF(job.source);
    return status;
}

/** Runs the jobs unless it has failed already, and frees the builder. */
static int finish(builder *b, conversion rule, int status) {
    enum { CHUNKS_BEFORE_CACHING = 32 };
    for (size_t chunks = 0; status >= 0 && b->jobs.count > 0; chunks++) {
        if (chunks == CHUNKS_BEFORE_CACHING) b->strings = PyMem_Calloc(2, sizeof *b->strings);
        status = fill_chunk(b, rule);
    }
    for (; b->jobs.count > 0; b->jobs.count--) Py_DECREF(NP_TOP(b->jobs, fill_job)->source);
    np_memo_free(&b->memo);
    PyMem_Free(b->strings);
    PyMem_Free(b->jobs.items);
    PyMem_Free(b->tuples.items);
    PyMem_Free(b->tuple_items.items);
    return status;
}

napi_value np_box_nested_tuple(np_context *cx, PyObject *tuple) {
    builder b = {.cx = cx};
    ark_datum datum;
    int status = box_item(&b, tuple, PY_SSIZE_T_MAX, REFUSE_MUTABLE, false, &datum);
    return finish(&b, REFUSE_MUTABLE, status) < 0 ? NULL : datum.as.handle;
}

static int box_deeply(np_context *cx, PyObject *object, conversion rule, PyObject *refused,
                      ark_datum *result) {
    builder b = {.cx = cx, .refused = refused};
    return finish(&b, rule, box_item(&b, object, 0, rule, false, result)) < 0 ? -1 : 0;
}

int np_box_for_json(np_context *cx, np_scope *scope, PyObject *object, PyObject *refused,
                    ark_datum *result) {
    if (np_box_simple(object, result)) return 0;
    if (PyUnicode_CheckExact(object) || PyBool_Check(object) || np_is_proxy(cx->state, object))
        return np_box_slow(cx, scope, object, np_to_store, result);
    return np_scope_open(cx, scope) < 0 ? -1 : box_deeply(cx, object, CONVERT_ALL, refused, result);
}

napi_value np_value_for_json(np_context *cx, PyObject *object, PyObject *refused) {
    ark_datum datum;
    napi_value value;
    bool failed = box_deeply(cx, object, CONVERT_ALL, refused, &datum) < 0 ||
                  NP_FAILS(cx->env, ark_datum_to_value, &datum, &value);
    return failed ? NULL : value;
}

NP_SCOPED(share) {
    ark_datum datum;
    napi_value value;
    if (box_deeply(cx, argument, CONVERT_MUTABLE, NULL, &datum) < 0 ||
        NP_FAILS(cx->env, ark_datum_to_value, &datum, &value))
        return NULL;
    return np_from_value(cx, value);
}

napi_value np_box_keyed(np_context *cx, ark_kind kind, PyObject *source) {
    builder b = {.cx = cx};
    napi_value keyed = start_container(&b, kind, Py_NewRef(source));
    if (keyed != NULL) NP_TOP(b.jobs, fill_job)->may_repeat = PyList_CheckExact(source);
    return finish(&b, REFUSE_MUTABLE, keyed == NULL ? -1 : 0) < 0 ? NULL : keyed;
}

static PyMethodDef functions[] = {
    {"share", share, METH_O, "A deep copy of plain data in the shared heap."},
    {0},
};

NP_PART(share_part, .functions = functions);
