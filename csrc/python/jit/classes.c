/** Calls native functions, and finds out from Python the traits of the classes that they meet. */
#include "python/jit/runs.h"

#include "binding/compiled/text.h"

enum { MOST_CLASSES = JIT_CLASS_TABLE_SIZE / 2, MOST_LESSONS_PER_CALL = 64 };

typedef struct {
    jit_class known;
    ark_root shape_root;
} class_entry;

static np_part classes_part;
static atomic_size_t class_count;
static const uint32_t no_version;

uint32_t np_jit_version_of(PyTypeObject *type) {
    PyObject *name = PyUnicode_InternFromString("__init__");
    if (name != NULL) (void)_PyType_Lookup(type, name); // which gives the class a version
    Py_XDECREF(name);
    PyErr_Clear();
    return type->tp_version_tag;
}

static class_entry *entry_for(np_run *run, const shape *s) {
    class_entry *fresh = NULL;
    for (size_t at = jit_class_position(s);; at = (at + 1) % JIT_CLASS_TABLE_SIZE) {
        jit_class *known = np_jit_classes[at];
        if (known == NULL && fresh == NULL) {
            if (class_count >= MOST_CLASSES || (fresh = calloc(1, sizeof *fresh)) == NULL) break;
            fresh->known = (jit_class){.shape = s, .version = &no_version, .seen_version = 1};
            if ((fresh->shape_root = root_for(run->core.env, cell_value(s))) == NULL) break;
        }
        if (known == NULL &&
            atomic_compare_exchange_strong(&np_jit_classes[at], &known, &fresh->known)) {
            class_count++;
            return fresh;
        }
        if (known->shape != s) continue;
        if (fresh != NULL) root_drop(fresh->shape_root);
        free(fresh);
        return (class_entry *)known;
    }
    free(fresh);
    return NULL;
}

static bool ask_for_traits(np_run *run, value object, jit_class *known) {
    PyObject *instance = np_jit_to_python(run, object);
    if (instance == NULL) return false;
    PyTypeObject *type = Py_TYPE(instance);
    PyObject *classes = *(PyObject **)np_part_state(run->state, &classes_part);
    uint32_t version = np_jit_version_of(type);
    PyObject *traits = version == 0 || PySet_Add(classes, (PyObject *)type) < 0
                           ? NULL
                           : np_call_python(py_traits_of, "(O)", type);
    if (traits != NULL) {
        known->python_class = type;
        known->traits = (uint32_t)PyLong_AsUnsignedLong(traits);
        __atomic_store_n(&known->version, &type->tp_version_tag, __ATOMIC_RELAXED);
        known->seen_version = version;
    }
    Py_XDECREF(traits);
    Py_DECREF(instance);
    return traits != NULL;
}

/** A failure is dropped unless it is an interrupt, since CPython is about to do the operation. */
static bool learn_class(np_run *run, value object) {
    if (cell_has(value_cell(object), OBJECT_ANNEXED)) return false;
    class_entry *entry = entry_for(run, object_shape(value_cell(object)));
    if (entry == NULL) return false;
    *run->core.top++ = object;
    bool learnt = np_jit_enter_python(run) && ask_for_traits(run, object, &entry->known);
    if (!learnt && run->has_gil) {
        if (PyErr_ExceptionMatches(PyExc_Exception)) PyErr_Clear();
        run->exception = np_take_exception();
    }
    np_jit_leave_python(run);
    return learnt;
}

static bool flatten_all(np_run *run, value *args, size_t count) {
    bool changed = false;
    for (size_t i = 0; i < count; i++) {
        value flat = jit_flattened(&run->core, args[i]);
        changed |= flat != VALUE_EMPTY && flat != args[i];
        if (flat != VALUE_EMPTY) args[i] = flat;
    }
    return changed;
}

value np_jit_call_native(np_run *run, const jit_native *native, value *args, size_t count) {
    jit_run *core = &run->core;
    env_forget_failure(core->env); // of a call from native code, which has declined
    for (int lessons = 0; lessons < MOST_LESSONS_PER_CALL; lessons++) {
        core->top = args + count;
        core->unknown_object = VALUE_EMPTY;
        value result = native->function(core, args, count);
        if (NP_LIKELY(result != VALUE_EMPTY)) return result;
        run->needed_roots = core->unknown_object == VALUE_EMPTY;
        env_forget_failure(core->env);
        core->may_poll = true;
        result = native->function(core, args, count);
        core->may_poll = false;
        if (NP_LIKELY(result != VALUE_EMPTY)) return result;
        run->needed_roots = false;
        core->top = args + count;
        bool may_go_better = core->unknown_object != VALUE_EMPTY || flatten_all(run, args, count);
        env_forget_failure(core->env);
        env_forget_refusal(core->env);
        if (!may_go_better || (core->unknown_object && !learn_class(run, core->unknown_object)))
            break;
    }
    core->top = args + count;
    return VALUE_EMPTY;
}

void np_jit_forget_classes(np_state *state) {
    for (size_t at = 0; class_count != 0 && at < JIT_CLASS_TABLE_SIZE; at++) {
        class_entry *entry = (class_entry *)atomic_exchange(&np_jit_classes[at], NULL);
        if (entry == NULL) continue;
        class_count--;
        if (state == NULL) continue;
        root_drop(entry->shape_root);
        free(entry);
    }
    if (state == NULL) return;
    PyObject *classes = *(PyObject **)np_part_state(state, &classes_part);
    if (classes != NULL) PySet_Clear(classes);
}

static int classes_exec(PyObject *Py_UNUSED(module), np_state *state) {
    return (*(PyObject **)np_part_state(state, &classes_part) = PySet_New(NULL)) == NULL ? -1 : 0;
}

NP_PART(classes_part, .exec = classes_exec, .state_size = sizeof(PyObject *), .object_count = 1);
