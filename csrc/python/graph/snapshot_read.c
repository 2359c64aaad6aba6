/**
 * New objects from the parts of a snapshot, without recursion: first all that can change, empty, so
 * that cycles close; then the tuples, which need their items; and then the fields and contents.
 *
 * Nothing in the data is trusted. The first pass checks all of it but the encoding of text, and
 * makes no object before it has seen that object's items, so a false count costs no memory.
 */
#include "python/graph/snapshot.h"
#include "python/runtime/stack.h"

enum { CHUNK = 128, ANY_COUNT = -1 };

/** How to make the nodes of one shape: a `napi_py._graph.snapshot._Plan`, from which it borrows. */
typedef struct {
    PyObject *source, *fields;
    /** `ark_kind_undefined` for binary data, which is left to Python. */
    ark_kind kind;
    /** A shared class or a tuple's tag; NULL for the kind's own. */
    napi_value maker;
    /** For an object with no class, whose `fields` are names. Other fields are `np_field`s. */
    ark_property *properties;
    /**
     * None, unless a named tuple's fields have changed. Then it has, for each of them, the index of
     * a stored item, or a tuple of the default.
     */
    PyObject *arrangement;
    Py_ssize_t content_count;
    int is_unfinished;
} node_plan;

typedef struct {
    const node_plan *plan;
    const uint8_t *items;
    size_t content_count;
    /** NULL until it has been made. */
    napi_value value;
    bool is_open;
} stored_node;

typedef struct {
    item_tag tag;
    uint64_t operand;
    const char *bytes;
} stored_item;

/** A tuple whose items from `at` on may not exist yet. */
typedef struct {
    stored_node *node;
    const uint8_t *at;
    size_t left;
} open_tuple;

typedef struct {
    np_context *cx;
    const uint8_t *end;
    /** Tuples. Each value is boxed when it is first needed. */
    PyObject *plan_sources, *values;
    node_plan *plans;
    napi_value *boxed_values;
    stored_node *nodes;
    size_t node_count;
    np_stack kept_texts, open_tuples, tuple_items;
} restorer;

__attribute__((cold)) static int damaged(const char *how) {
    np_call_python(py_refuse_damage, "(s)", how);
    return -1;
}

static void *allocate(size_t count, size_t size) {
    void *memory = PyMem_Calloc(count, size);
    return memory != NULL ? memory : PyErr_NoMemory();
}

/* ---- Items ---- */

NP_INLINE int take_number(const restorer *r, const uint8_t **at, uint64_t *result) {
    uint64_t number = 0;
    for (unsigned shift = 0; NP_LIKELY(*at < r->end && shift < 7 * LONGEST_NUMBER); shift += 7) {
        uint8_t byte = *(*at)++;
        number |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80) return *result = number, 0;
    }
    return *result = 0, damaged("a number is cut short");
}

NP_INLINE int take_item(const restorer *r, const uint8_t **at, stored_item *item) {
    uint64_t number;
    if (take_number(r, at, &number) < 0) return -1;
    *item = (stored_item){number % (1 << TAG_BITS), number >> TAG_BITS, (const char *)*at};
    uint64_t length = item->tag == TAG_DOUBLE                               ? sizeof(double)
                      : item->tag == TAG_TEXT || item->tag == TAG_KEPT_TEXT ? item->operand
                                                                            : 0;
    if (length > (size_t)(r->end - *at)) return damaged("an item is cut short");
    *at += length;
    return 0;
}

NP_NOINLINE int check_utf8(ark_text text) {
    PyObject *string = PyUnicode_DecodeUTF8(text.bytes, (Py_ssize_t)text.length, "surrogatepass");
    if (string != NULL) return Py_DECREF(string), 0;
    if (!PyErr_ExceptionMatches(PyExc_UnicodeDecodeError)) return -1;
    PyErr_Clear();
    return damaged("its text is not UTF-8");
}

NP_INLINE int text_datum(const stored_item *item, ark_datum *result) {
    uint8_t bits = 0;
    for (size_t i = 0; i < item->operand; i++) bits |= (uint8_t)item->bytes[i];
    result->type = bits < 0x80 ? ark_datum_ascii : ark_datum_utf8;
    result->as.text = (ark_text){item->bytes, item->operand};
    return bits < 0x80 ? 0 : check_utf8(result->as.text);
}

/** An int that is a number is in the data, so one among the values is a BigInt. */
NP_NOINLINE napi_value box_value(restorer *r, size_t index) {
    PyObject *object = PyTuple_GET_ITEM(r->values, index);
    napi_value *boxed = &r->boxed_values[index];
    ark_datum simple;
    if (!PyLong_CheckExact(object) || !np_box_simple(object, &simple))
        return *boxed = np_to_value(r->cx, object, np_to_store);
    return NP_FAILS(r->cx->env, napi_create_bigint_int64, simple.as.integer, boxed) ? NULL : *boxed;
}

/** For an item that has been checked. */
NP_INLINE int item_datum(restorer *r, const stored_item *item, ark_datum *result) {
    uint64_t operand = item->operand;
    napi_value handle;
    switch (item->tag) {
    case TAG_CONSTANT:
        result->type = operand == CONSTANT_UNDEFINED ? ark_datum_undefined
                       : operand == CONSTANT_NULL    ? ark_datum_null
                                                     : ark_datum_boolean;
        result->as.boolean = operand == CONSTANT_TRUE;
        return 0;
    case TAG_INTEGER:
        result->type = ark_datum_integer;
        result->as.integer = (int64_t)(operand >> 1 ^ -(operand & 1));
        return 0;
    case TAG_DOUBLE:
        result->type = ark_datum_double;
        memcpy(&result->as.number, item->bytes, sizeof(double));
        return 0;
    case TAG_NODE: handle = r->nodes[operand].value; break;
    case TAG_VALUE:
        handle = r->boxed_values[operand] ? r->boxed_values[operand] : box_value(r, operand);
        break;
    case TAG_REPEATED_TEXT: handle = NP_ITEMS(r->kept_texts, napi_value)[operand]; break;
    default: return text_datum(item, result);
    }
    result->type = ark_datum_handle;
    result->as.handle = handle;
    return handle == NULL ? -1 : 0;
}

static int take_datums(restorer *r, const uint8_t **place, size_t count, ark_datum *datums) {
    const uint8_t *at = *place;
    stored_item item;
    for (size_t i = 0; i < count; i++)
        if (take_item(r, &at, &item) < 0 || item_datum(r, &item, &datums[i]) < 0) return -1;
    *place = at;
    return 0;
}

static PyObject *datum_object(restorer *r, const ark_datum *datum) {
    return datum->type == ark_datum_handle ? np_from_value(r->cx, datum->as.handle)
                                           : np_unbox(r->cx, datum);
}

/* ---- The first pass ---- */

static int open_plan(restorer *r, node_plan *plan, PyObject *source) {
    static const char *const names[] = {
        [ark_kind_object] = "object",       [ark_kind_tuple] = "tuple",
        [ark_kind_array] = "SendableArray", [ark_kind_map] = "SendableMap",
        [ark_kind_set] = "SendableSet",     [ark_kind_concurrent_map] = "ConcurrentMap"};
    const char *name;
    PyObject *maker, *rest[2];
    if (!PyTuple_Check(source)) return PyErr_BadArgument(), -1;
    if (!PyArg_ParseTuple(plan->source = source, "sOO!npOOO:plan", &name, &maker, &PyTuple_Type,
                          &plan->fields, &plan->content_count, &plan->is_unfinished, rest, rest + 1,
                          &plan->arrangement))
        return -1;
    for (ark_kind kind = 0; kind < Py_ARRAY_LENGTH(names); kind++)
        if (names[kind] != NULL && strcmp(names[kind], name) == 0) plan->kind = kind;
    if (maker != Py_None && !(plan->maker = np_to_value(r->cx, maker, np_to_store))) return -1;
    size_t count = (size_t)PyTuple_GET_SIZE(plan->fields);
    bool has_class = plan->kind != ark_kind_object || plan->maker != NULL;
    if (!has_class && !(plan->properties = allocate(count, sizeof(ark_property)))) return -1;
    for (size_t i = 0; i < count; i++) {
        PyObject *field = PyTuple_GET_ITEM(plan->fields, i);
        if (has_class) {
            if (!Py_IS_TYPE(field, r->cx->state->field_type)) return PyErr_BadArgument(), -1;
            continue;
        }
        plan->properties[i].attributes = napi_writable | napi_enumerable;
        if (!(plan->properties[i].key = np_to_value(r->cx, field, np_to_store))) return -1;
    }
    return 0;
}

static int keep_text(restorer *r, const stored_item *item) {
    ark_datum text;
    napi_value *kept = np_push(&r->kept_texts, sizeof *kept);
    return kept == NULL || text_datum(item, &text) < 0
               ? -1
               : np_check(r->cx->env, ark_datum_to_value(r->cx->env, &text, kept));
}

static int check_items(restorer *r, const uint8_t **place, uint64_t count) {
    const uint8_t *at = *place;
    for (stored_item item; count > 0; count--) {
        if (take_item(r, &at, &item) < 0) return -1;
        if (item.tag == TAG_KEPT_TEXT && keep_text(r, &item) < 0) return -1;
        if (item.tag == TAG_NODE && item.operand >= r->node_count)
            return damaged("it refers to a node that it lacks");
        if ((item.tag == TAG_CONSTANT && item.operand > CONSTANT_TRUE) ||
            (item.tag == TAG_VALUE && item.operand >= (size_t)PyTuple_GET_SIZE(r->values)) ||
            (item.tag == TAG_REPEATED_TEXT && item.operand >= r->kept_texts.count))
            return damaged("it refers to a value that it lacks");
    }
    *place = at;
    return 0;
}

static bool has_pairs(const node_plan *plan) {
    return plan->kind == ark_kind_map || plan->kind == ark_kind_concurrent_map;
}

static napi_status make_empty(napi_env env, stored_node *node) {
    const node_plan *plan = node->plan;
    if (plan->kind == ark_kind_tuple) return napi_ok;
    if (plan->maker != NULL) return ark_new_blank_instance(env, plan->maker, &node->value);
    if (plan->kind != ark_kind_object)
        return ark_create_container(env, plan->kind, node->content_count >> has_pairs(plan),
                                    &node->value);
    return ark_new_s_with_properties(env, (size_t)PyTuple_GET_SIZE(plan->fields), plan->properties,
                                     &node->value);
}

static int start_node(restorer *r, const uint8_t **at, stored_node *node) {
    uint64_t shape, count;
    if (take_number(r, at, &shape) < 0 || take_number(r, at, &count) < 0) return -1;
    if (shape >= (size_t)PyTuple_GET_SIZE(r->plan_sources))
        return damaged("it refers to a shape that it lacks");
    const node_plan *plan = &r->plans[shape];
    if (plan->content_count == ANY_COUNT ? has_pairs(plan) && count % 2 == 1
                                         : count != (uint64_t)plan->content_count) {
        np_call_python(py_refuse_count, "(OK)", plan->source, (unsigned long long)count);
        return -1;
    }
    *node = (stored_node){plan, *at, count, NULL, false};
    if (check_items(r, at, (uint64_t)PyTuple_GET_SIZE(plan->fields) + count) < 0) return -1;
    return np_check(r->cx->env, make_empty(r->cx->env, node));
}

/* ---- Tuples ---- */

static int open_node(restorer *r, stored_node *node) {
    if (node->is_open) return damaged("a tuple holds itself");
    open_tuple *opened = np_push(&r->open_tuples, sizeof *opened);
    if (opened == NULL) return -1;
    *opened = (open_tuple){node, node->items, node->content_count};
    node->is_open = true;
    return 0;
}

/** Fills `arranged` from the `count` stored items. */
static int arrange_items(restorer *r, PyObject *arrangement, const ark_datum *stored, size_t count,
                         ark_datum *arranged) {
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(arrangement); i++) {
        PyObject *source = PyTuple_GET_ITEM(arrangement, i);
        if (PyTuple_Check(source) && PyTuple_GET_SIZE(source) == 1) {
            arranged[i].type = ark_datum_handle;
            arranged[i].as.handle = np_to_value(r->cx, PyTuple_GET_ITEM(source, 0), np_to_store);
            if (arranged[i].as.handle == NULL) return -1;
            continue;
        }
        size_t index = PyLong_AsSize_t(source);
        if (index >= count) return PyErr_BadArgument(), -1;
        arranged[i] = stored[index];
    }
    return 0;
}

static int close_node(restorer *r, stored_node *node) {
    const uint8_t *at = node->items;
    size_t count = node->content_count;
    r->open_tuples.count--;
    PyObject *arrangement = node->plan->arrangement;
    size_t arranged = PyTuple_Check(arrangement) ? (size_t)PyTuple_GET_SIZE(arrangement) : 0;
    if (np_reserve(&r->tuple_items, count + arranged, sizeof(ark_datum)) < 0) return -1;
    ark_datum *items = NP_ITEMS(r->tuple_items, ark_datum);
    if (take_datums(r, &at, count, items) < 0) return -1;
    if (arranged != 0) {
        if (arrange_items(r, arrangement, items, count, items + count) < 0) return -1;
        items += count;
        count = arranged;
    }
    return np_check(r->cx->env, ark_create_tuple_of_datums(r->cx->env, node->plan->maker, count,
                                                           items, &node->value));
}

static int make_tuple(restorer *r, stored_node *first) {
    int status = open_node(r, first);
    while (status == 0 && r->open_tuples.count > 0) {
        open_tuple *top = NP_TOP(r->open_tuples, open_tuple);
        stored_item item;
        if (top->left-- == 0) {
            status = close_node(r, top->node);
        } else if ((status = take_item(r, &top->at, &item)) == 0 && item.tag == TAG_NODE &&
                   r->nodes[item.operand].value == NULL) {
            status = open_node(r, &r->nodes[item.operand]);
        }
    }
    return status;
}

/* ---- Fields and contents ---- */

static int explain_refusal(restorer *r, const stored_node *node, np_field *field,
                           const ark_datum *datum) {
    PyObject *error = np_take_exception(), *owner = np_from_value(r->cx, node->value);
    PyObject *refused = owner == NULL ? NULL : datum_object(r, datum);
    np_restore_exception(error);
    if (refused != NULL) np_explain_refusal(field, Py_TYPE(owner), refused);
    Py_XDECREF(refused);
    Py_XDECREF(owner);
    return -1;
}

static int set_field(restorer *r, const stored_node *node, ark_root root, size_t index,
                     const ark_datum *datum) {
    napi_env env = r->cx->env;
    if (node->plan->properties == NULL) {
        np_field *field = (np_field *)PyTuple_GET_ITEM(node->plan->fields, index);
        return NP_FAILS(env, ark_root_set_field, root, field->handle, datum)
                   ? explain_refusal(r, node, field, datum)
                   : 0;
    }
    napi_value value;
    return NP_FAILS(env, ark_datum_to_value, datum, &value) ||
                   NP_FAILS(env, napi_set_property, node->value, node->plan->properties[index].key,
                            value)
               ? -1
               : 0;
}

/** A field that is `undefined` stays unset. */
static int fill_fields(restorer *r, const stored_node *node, const uint8_t **at) {
    size_t count = (size_t)PyTuple_GET_SIZE(node->plan->fields);
    ark_root root = NULL;
    if (count > 0 && NP_FAILS(r->cx->env, ark_root_create, node->value, &root)) return -1;
    int status = 0;
    for (size_t i = 0; i < count && status == 0; i++) {
        ark_datum datum;
        status = take_datums(r, at, 1, &datum);
        if (status == 0 && datum.type != ark_datum_undefined)
            status = set_field(r, node, root, i, &datum);
    }
    if (root != NULL) root_drop(root);
    return status;
}

static int fill_contents(restorer *r, const stored_node *node, const uint8_t **at) {
    ark_datum items[CHUNK];
    for (size_t done = 0; done < node->content_count; done += CHUNK) {
        size_t count = Py_MIN(node->content_count - done, CHUNK);
        if (take_datums(r, at, count, items) < 0 ||
            NP_FAILS(r->cx->env, ark_put_items, node->value, done, count, items))
            return -1;
    }
    return 0;
}

/** A value is given as it is, so a buffer's bytes are not copied into the heap and out again. */
static PyObject *take_object(restorer *r, const uint8_t **at) {
    stored_item item;
    ark_datum datum;
    if (take_item(r, at, &item) < 0) return NULL;
    if (item.tag == TAG_VALUE) return Py_NewRef(PyTuple_GET_ITEM(r->values, item.operand));
    return item_datum(r, &item, &datum) < 0 ? NULL : datum_object(r, &datum);
}

/** Lists the plan, the object and the `count` items that it still lacks. */
static int leave_unfinished(restorer *r, const stored_node *node, const uint8_t **at, size_t count,
                            PyObject *unfinished) {
    PyObject *rest = np_new_tuple((PyObject *)&PyTuple_Type, count);
    for (size_t i = 0; rest != NULL && i < count; i++) {
        np_set_tuple_item(rest, i, take_object(r, at));
        if (PyTuple_GET_ITEM(rest, i) == NULL) Py_CLEAR(rest);
    }
    if (np_finish_tuple(rest) == NULL) return -1;
    PyObject *entry =
        Py_BuildValue("ONN", node->plan->source, np_from_value(r->cx, node->value), rest);
    int status = entry == NULL ? -1 : PyList_Append(unfinished, entry);
    Py_XDECREF(entry);
    return status;
}

static int add_defaults(restorer *r, const stored_node *node) {
    PyObject *outcome = np_call_python(py_add_defaults, "(ON)", node->plan->source,
                                       np_from_value(r->cx, node->value));
    Py_XDECREF(outcome);
    return outcome == NULL ? -1 : 0;
}

static int fill_node(restorer *r, const stored_node *node, PyObject *unfinished) {
    const uint8_t *at = node->items;
    if (node->plan->kind == ark_kind_tuple) return 0;
    if (fill_fields(r, node, &at) < 0) return -1;
    if (node->plan->kind == ark_kind_undefined)
        return leave_unfinished(r, node, &at, node->content_count, unfinished);
    if (node->plan->kind == ark_kind_object)
        return node->plan->is_unfinished ? add_defaults(r, node) : 0;
    if (fill_contents(r, node, &at) < 0) return -1;
    return node->plan->is_unfinished ? leave_unfinished(r, node, &at, 0, unfinished) : 0;
}

static PyObject *restore(restorer *r, const uint8_t *at, PyObject *unfinished) {
    size_t plan_count = (size_t)PyTuple_GET_SIZE(r->plan_sources);
    uint64_t count;
    if (take_number(r, &at, &count) < 0) return NULL;
    if (count > (size_t)(r->end - at) / 2) return damaged("it lacks some of its nodes"), NULL;
    if (!(r->plans = allocate(plan_count, sizeof *r->plans)) ||
        !(r->nodes = allocate(r->node_count = count, sizeof *r->nodes)) ||
        !(r->boxed_values = allocate((size_t)PyTuple_GET_SIZE(r->values), sizeof(napi_value))))
        return NULL;
    for (size_t i = 0; i < plan_count; i++)
        if (open_plan(r, &r->plans[i], PyTuple_GET_ITEM(r->plan_sources, i)) < 0) return NULL;
    const uint8_t *first = at;
    if (check_items(r, &at, 1) < 0) return NULL;
    for (size_t i = 0; i < count; i++)
        if (start_node(r, &at, &r->nodes[i]) < 0) return NULL;
    if (at != r->end) return damaged("it has data after its last node"), NULL;
    for (size_t i = 0; i < count; i++)
        if (r->nodes[i].value == NULL && make_tuple(r, &r->nodes[i]) < 0) return NULL;
    // Maps and sets go last, since a key may be hashed by its fields.
    for (int keyed = 0; keyed <= 1; keyed++)
        for (const stored_node *node = r->nodes; node < r->nodes + count; node++)
            if ((has_pairs(node->plan) || node->plan->kind == ark_kind_set) == keyed &&
                fill_node(r, node, unfinished) < 0)
                return NULL;
    ark_datum datum;
    return take_datums(r, &first, 1, &datum) < 0 ? NULL : datum_object(r, &datum);
}

NP_SCOPED(read_snapshot) {
    restorer r = {.cx = cx};
    PyObject *data, *unfinished;
    if (!PyArg_ParseTuple(argument, "O!SO!O!:read_snapshot", &PyTuple_Type, &r.plan_sources, &data,
                          &PyTuple_Type, &r.values, &PyList_Type, &unfinished))
        return NULL;
    const uint8_t *start = (const uint8_t *)PyBytes_AS_STRING(data);
    r.end = start + PyBytes_GET_SIZE(data);
    PyObject *result = restore(&r, start, unfinished);
    for (Py_ssize_t i = 0; r.plans != NULL && i < PyTuple_GET_SIZE(r.plan_sources); i++)
        PyMem_Free(r.plans[i].properties);
    void *owned[] = {r.plans,
                     r.nodes,
                     (void *)r.boxed_values,
                     r.kept_texts.items,
                     r.open_tuples.items,
                     r.tuple_items.items};
    for (size_t i = 0; i < Py_ARRAY_LENGTH(owned); i++) PyMem_Free(owned[i]);
    return result;
}

static PyMethodDef functions[] = {
    {"read_snapshot", read_snapshot, METH_VARARGS,
     "The value of a snapshot's plans, data and values. It lists what Python has to finish."},
    {0},
};

NP_PART(snapshot_read_part, .functions = functions);
