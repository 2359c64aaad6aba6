#include "python/jit/unit.h"

#include <dlfcn.h>

#include "binding/build_id.h"
#include "python/jit/notice.h"

/** `napi_py.jit._emit` has the same. */
typedef enum { FORM_WORD, FORM_INT, FORM_LONG, FORM_FLOAT, FORM_CONSTANT } form;

enum { EXITS_PER_NOTICE = 64 };

typedef struct {
    int index;
    form form;
    value constant;
} saved_register;

struct np_exit {
    np_program *program;
    int position;
    /** The register that the instruction before has just written, unseen by the profile. */
    int fresh;
    size_t count;
    saved_register *registers;
    _Atomic uint64_t taken;
};

static void release_unit(np_handle *handle) {
    np_unit *unit = (np_unit *)handle;
    for (size_t i = 0; i < unit->exit_count; i++) free(unit->exits[i].registers);
    free(unit->exits);
    free(unit->watches);
    free(unit->assumptions);
    free((void *)unit->programs);
    free(unit->codes);
}

static const np_handle_kind unit_kind = {"unit", release_unit};

/** Gives 1, 0 or -1. The watches are read first, so that no change can fall in between. */
static int check_assumptions(np_unit *unit) {
    uint64_t *seen = PyMem_New(uint64_t, unit->watch_count + 1);
    if (seen == NULL) return PyErr_NoMemory(), -1;
    int holds = 1;
    // Refreshing a class's link may give the class a new version, so it takes a second round.
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < unit->watch_count; i++) seen[i] = np_watched_word(&unit->watches[i]);
        for (size_t i = 0; holds > 0 && i < unit->assumption_count; i++) {
            const np_assumption *assumed = &unit->assumptions[i];
            holds =
                np_link_refresh(assumed->link) < 0
                    ? -1
                    : assumed->content == VALUE_EMPTY || assumed->content == assumed->link->content;
        }
    }
    for (size_t i = 0; holds > 0 && i < unit->program_count; i++)
        holds = np_program_is_current(unit->programs[i]);
    for (size_t i = 0; holds > 0 && i < unit->watch_count; i++) unit->watches[i].seen = seen[i];
    if (holds == 0) unit->is_dead = true;
    PyMem_Free(seen);
    return holds;
}

bool np_unit_holds_slowly(np_run *run, np_unit *unit, value *top) {
    run->core.top = top;
    int holds = np_jit_enter_python(run) ? check_assumptions(unit) : 0;
    if (holds < 0) np_jit_note_failure(run);
    np_jit_leave_python(run);
    run->core.has_raised = run->exception != NULL;
    return holds > 0;
}

static value restored(np_run *run, const saved_register *saved, const value **words) {
    if (saved->form == FORM_CONSTANT) return saved->constant;
    value word = *(*words)++;
    if (saved->form == FORM_WORD) return word;
    if (saved->form == FORM_FLOAT) return double_value(value_double(word + FIRST_DOUBLE_WORD));
    jit_long integer = (int64_t)word;
    if (saved->form == FORM_LONG) integer = (jit_long)((unsigned __int128)*(*words)++ << 64 | word);
    return jit_long_int(run->core.env, integer);
}

np_program *np_jit_restore_frame(np_run *run, value *frame, int *position) {
    np_exit *exit = &((np_unit *)run->core.exit_unit)->exits[run->core.exit];
    np_program *program = exit->program;
    NP_COUNT(&exit->taken, run->exception == NULL);
    if (LOAD_RELAXED(&exit->taken) % EXITS_PER_NOTICE == EXITS_PER_NOTICE - 1) np_jit_wake();
    env_forget_failure(run->core.env);
    env_forget_refusal(run->core.env);
    value *copy = frame + 2 * program->register_count;
    const value *words = memcpy(copy, frame, 2 * exit->count * sizeof *frame);
    memset(frame, 0, program->register_count * sizeof *frame);
    bool has_memory = true;
    for (const saved_register *saved = exit->registers; saved < exit->registers + exit->count;
         saved++) {
        frame[saved->index] = restored(run, saved, &words);
        has_memory &= frame[saved->index] != VALUE_EMPTY || saved->form == FORM_WORD ||
                      saved->form == FORM_CONSTANT;
    }
    *position = exit->position;
    if (exit->fresh != NP_NO_PLACE)
        np_note_sort(&program->sites[exit->position - 1].result_sorts, frame[exit->fresh]);
    if (!has_memory && run->exception == NULL) {
        run->core.top = frame + program->sites[exit->position].height;
        if (np_jit_enter_python(run)) run->exception = (PyErr_NoMemory(), np_take_exception());
        np_jit_leave_python(run);
    }
    return program;
}

static void add_watch(np_unit *unit, const void *address, bool is_wide) {
    for (size_t i = 0; i < unit->watch_count; i++)
        if (unit->watches[i].address == address) return;
    unit->watches[unit->watch_count++] = (np_watch){address, is_wide, UINT64_MAX};
}

static int read_assumption(np_unit *unit, PyObject *row) {
    PyObject *handle;
    unsigned long long content;
    if (!PyArg_ParseTuple(row, "OK", &handle, &content)) return -1;
    np_link *link = np_handle_as(handle, &np_link_kind);
    if (link == NULL) return -1;
    unit->assumptions[unit->assumption_count++] = (np_assumption){link, content};
    for (size_t i = 0; i < link->watch_count; i++)
        add_watch(unit, link->watches[i].address, link->watches[i].is_wide);
    // A cell may change and change back, and another unit refresh the link in between.
    if (link->holder != NULL && PyCell_Check(link->holder))
        add_watch(unit, &link->generation, true);
    return 0;
}

static int read_program(np_unit *unit, PyObject *handle) {
    np_program *program = np_handle_as(handle, &np_program_kind);
    if (program == NULL) return -1;
    unit->programs[unit->program_count++] = program;
    add_watch(unit, &program->function->func_code, true);
    if (program->defaults != NULL) add_watch(unit, &program->function->func_defaults, true);
    if (program->keyword_defaults) add_watch(unit, &program->function->func_kwdefaults, true);
    return 0;
}

static int read_exit(np_unit *unit, PyObject *row) {
    np_exit *exit = &unit->exits[unit->exit_count++];
    PyObject *handle, *registers;
    if (!PyArg_ParseTuple(row, "OiiO!", &handle, &exit->position, &exit->fresh, &PyTuple_Type,
                          &registers) ||
        (exit->program = np_handle_as(handle, &np_program_kind)) == NULL)
        return -1;
    exit->count = (size_t)PyTuple_GET_SIZE(registers);
    if ((exit->registers = calloc(exit->count + 1, sizeof *exit->registers)) == NULL)
        return PyErr_NoMemory(), -1;
    for (size_t i = 0; i < exit->count; i++) {
        int index, kind;
        unsigned long long constant;
        if (!PyArg_ParseTuple(PyTuple_GET_ITEM(registers, i), "iiK", &index, &kind, &constant))
            return -1;
        exit->registers[i] = (saved_register){index, (form)kind, constant};
    }
    return 0;
}

static int read_rows(np_unit *unit, PyObject *rows, int (*read)(np_unit *, PyObject *)) {
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(rows); i++)
        if (read(unit, PyTuple_GET_ITEM(rows, i)) < 0) return -1;
    return 0;
}

/** A word is a number; a link, for where its content is; or a program and a position, for a site.
 */
static int read_word(PyObject *item, uint64_t *word) {
    np_link *link = np_handle_if(item, &np_link_kind);
    PyObject *handle;
    Py_ssize_t position;
    if (link != NULL) {
        *word = (uintptr_t)&link->content;
    } else if (!PyTuple_Check(item)) {
        *word = PyLong_AsUnsignedLongLong(item);
    } else if (PyArg_ParseTuple(item, "On", &handle, &position)) {
        np_program *program = np_handle_as(handle, &np_program_kind);
        if (program != NULL) *word = (uintptr_t)&program->sites[position];
    }
    return PyErr_Occurred() ? -1 : 0;
}

static jit_unit_head *open_library(const char *path) {
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    jit_unit_head *head = library != NULL ? dlsym(library, "jit_unit") : NULL;
    if (head == NULL) {
        PyErr_Format(PyExc_OSError, "%s", dlerror());
    } else if (strcmp(head->build_id, build_id) != 0) {
        PyErr_Format(PyExc_OSError, "%s is for another build of the library", path);
        return NULL;
    }
    return head;
}

static int fill_unit(np_unit *unit, PyObject *assumptions, PyObject *programs, PyObject *exits) {
    size_t links = (size_t)PyTuple_GET_SIZE(assumptions),
           count = (size_t)PyTuple_GET_SIZE(programs);
    unit->watches = calloc(2 * links + 3 * count + 1, sizeof *unit->watches);
    unit->assumptions = calloc(links + 1, sizeof *unit->assumptions);
    unit->programs = (np_program **)calloc(count + 1, sizeof(np_program *));
    unit->codes = calloc(count + 1, sizeof *unit->codes);
    unit->exits = calloc((size_t)PyTuple_GET_SIZE(exits) + 1, sizeof *unit->exits);
    if (!unit->watches || !unit->assumptions || !unit->programs || !unit->codes || !unit->exits)
        return PyErr_NoMemory(), -1;
    return read_rows(unit, assumptions, read_assumption) < 0 ||
                   read_rows(unit, programs, read_program) < 0 ||
                   read_rows(unit, exits, read_exit) < 0
               ? -1
               : 0;
}

/** None if this library already serves another unit, since its table of words is static. */
static PyObject *load(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *path, *words, *assumptions, *programs, *exits;
    if (!PyArg_ParseTuple(args, "O!O!O!O!O!:jit_load", &PyBytes_Type, &path, &PyTuple_Type, &words,
                          &PyTuple_Type, &assumptions, &PyTuple_Type, &programs, &PyTuple_Type,
                          &exits))
        return NULL;
    jit_unit_head *head = open_library(PyBytes_AS_STRING(path));
    if (head == NULL) return NULL;
    if (atomic_exchange(&head->is_taken, true)) Py_RETURN_NONE;
    np_unit *unit = np_handle_new(&unit_kind, sizeof *unit, args);
    int status = unit == NULL ? -1 : fill_unit(unit, assumptions, programs, exits);
    for (Py_ssize_t i = 0; status == 0 && i < PyTuple_GET_SIZE(words); i++)
        status = read_word(PyTuple_GET_ITEM(words, i), &head->words[i]);
    if (status == 0) head->unit = unit;
    for (size_t i = 0; status == 0 && i < unit->program_count; i++) {
        if (head->entries[i] == NULL) continue;
        unit->codes[i] = (np_native_code){unit, head->entries[i]};
        status = PyList_Append(unit->programs[i]->handle.kept, (PyObject *)unit);
        if (status == 0) unit->programs[i]->native = &unit->codes[i];
    }
    if (status < 0) Py_CLEAR(unit);
    return (PyObject *)unit;
}

static PyObject *health(PyObject *Py_UNUSED(module), PyObject *handle) {
    np_unit *unit = np_handle_as(handle, &unit_kind);
    if (unit == NULL || (!unit->is_dead && check_assumptions(unit) < 0)) return NULL;
    PyObject *taken = PyDict_New();
    for (size_t i = 0; taken != NULL && i < unit->exit_count; i++) {
        if (unit->exits[i].taken == 0) continue;
        PyObject *number = PyLong_FromSize_t(i);
        PyObject *count = PyLong_FromUnsignedLongLong(unit->exits[i].taken);
        if (number == NULL || count == NULL || PyDict_SetItem(taken, number, count) < 0)
            Py_CLEAR(taken);
        Py_XDECREF(number);
        Py_XDECREF(count);
    }
    return Py_BuildValue("NKN", PyBool_FromLong(!unit->is_dead), (unsigned long long)unit->refusals,
                         taken);
}

static PyMethodDef functions[] = {
    {"jit_load", load, METH_VARARGS, "Loads a unit, and gives its programs their native code."},
    {"jit_health", health, METH_O, "Whether a unit lives, its refusals, and the exits taken."},
    {0},
};

NP_PART(unit_part, .functions = functions);

const jit_services np_jit_services = {np_jit_perform, np_jit_resume, np_jit_refuel, np_unit_holds,
                                      np_jit_may_block};
