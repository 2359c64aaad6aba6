/** Does one instruction on any values: natively if it can, and otherwise through CPython. */
#include "python/jit/program.h"

#include "binding/compiled/keyed.h"
#include "containers/immutable.h"
#include "object/annex.h"

/** A site that has met this many classes or functions leaves any further ones to Python. */
enum { MOST_LESSONS = 64 };

/** The operands of a store, and of a conditional one. */
enum { OWNER, KEY, NEW_VALUE, EXPECTED };

static np_target *target_if(value meaning, np_target_type type) {
    np_target *target = jit_untagged(meaning);
    return jit_is_target(meaning) && target->type == type ? target : NULL;
}

/** Other objects come and go, so their addresses make no keys. It needs no GIL. */
static bool is_lasting(const np_site *site, PyObject *object) {
    if (PyType_Check(object)) return true;
    if (site->op != NP_CALL) return PyModule_CheckExact(object);
    PyObject *self = PyCFunction_Check(object) ? PyCFunction_GET_SELF(object) : NULL;
    return PyFunction_Check(object) || (self != NULL && PyModule_Check(self));
}

value np_jit_meaning_slowly(np_run *run, np_site *site, value subject, value key) {
    bool is_shared = value_is_shared_object(subject);
    if (LOAD_RELAXED(&site->lessons) >= MOST_LESSONS ||
        (is_shared && object_annex(value_cell(subject)) != NULL) ||
        (jit_is_foreign(subject) ? !is_lasting(site, jit_untagged(subject)) : site->op == NP_CALL))
        return VALUE_EMPTY;
    jit_sort sort = jit_sort_of(subject);
    site->lessons++;
    if (np_jit_enter_python(run)) {
        PyObject *sample =
            is_shared || sort == JIT_FOREIGN ? np_jit_to_python(run, subject) : Py_NewRef(Py_None);
        Py_XDECREF(PyObject_CallMethod(site->described, "learn", "iN", sort, sample));
        np_jit_note_failure(run);
    }
    np_jit_leave_python(run);
    for (np_meaning *known = site->meanings; known != NULL; known = known->next)
        if (known->key == key && run->exception == NULL) return np_link_content(run, known->link);
    return VALUE_EMPTY;
}

/** False if Python must make the call. The callee's frame starts above the arguments. */
static bool call_program(np_run *run, const np_target *target, const value *arguments, int depth,
                         value *result) {
    value *frame = run->core.top;
    if (!np_program_is_current(target->program) || !jit_has_room(&run->core, frame, depth))
        return false;
    for (size_t i = 0; i < target->count; i++) {
        const np_source *source = &target->sources[i];
        run->core.top = frame + i;
        frame[i] = source->preset == NULL ? arguments[source->argument]
                                          : np_link_content(run, source->preset);
        if (frame[i] == VALUE_EMPTY) return false;
    }
    *result = np_jit_run(run, target->program, frame, depth - 1);
    return true;
}

/** For a property, or an operator's method. */
static bool call_hidden(np_run *run, value meaning, const value *arguments, int depth,
                        value *result) {
    const np_target *target = target_if(meaning, NP_TARGET_PROGRAM);
    run->core.hidden_calls += target != NULL && target->program->may_store;
    return target != NULL && call_program(run, target, arguments, depth, result);
}

static value holder_of(const np_target *field, value owner) {
    return field->holder != VALUE_EMPTY ? field->holder : owner;
}

static value get_attribute(value meaning, value owner) {
    if (!jit_is_target(meaning)) return meaning;
    const np_target *target = jit_untagged(meaning);
    const tuple *parts = value_cell(owner);
    if (target->type == NP_TARGET_ITEM && target->count < parts->length)
        return jit_defined(tuple_at(parts, target->count));
    if (target->type != NP_TARGET_FIELD) return VALUE_EMPTY;
    value found = jit_field_load(holder_of(target, owner), target->fields->word);
    return found != VALUE_UNDEFINED ? found : VALUE_EMPTY;
}

/** Whether doing the operator again is harmless, and would be what the statement means. */
static bool may_redo(const np_run *run, const value *operands) {
    value old = operands[EXPECTED];
    bool is_mutable = value_is_object(old) && !kind_is_immutable(value_kind(old));
    value mark = operands[NP_MARK_OPERAND];
    return mark == JIT_END ||
           (!is_mutable &&
            (mark == VALUE_NULL || mark == small_integer_value(run->core.hidden_calls)));
}

/** A Decimal, say, has to be in the heap before it can be stored on a condition. */
static void share_new_value(np_run *run, value *operands) {
    if (!jit_is_foreign(operands[NEW_VALUE]) || !np_jit_enter_python(run)) {
        np_jit_leave_python(run);
        return;
    }
    np_context *cx = np_here();
    np_scope scope = {0};
    ark_datum datum;
    if (cx != NULL && np_box(cx, &scope, jit_untagged(operands[NEW_VALUE]), &datum) == 0) {
        env_resume(cx->env); // which a host's run need not be on
        value shared = datum_value(cx->env, &datum);
        if (shared > VALUE_UNDEFINED && value_is_sendable(shared)) operands[NEW_VALUE] = shared;
        env_forget_failure(cx->env);
        mutator_leave(env_mutator(cx->env));
    }
    np_scope_close(cx, &scope);
    np_jit_note_failure(run);
    np_jit_leave_python(run);
}

static value set_attribute(np_run *run, const np_site *site, value meaning, value *operands) {
    np_target *field = target_if(meaning, NP_TARGET_FIELD);
    if (field == NULL) return VALUE_EMPTY;
    bool is_conditional = site->op == NP_SET_BACK && may_redo(run, operands);
    if (is_conditional) share_new_value(run, operands);
    value holder = holder_of(field, operands[OWNER]);
    value admitted = jit_admit(&run->core, field->fields, operands[NEW_VALUE]);
    if (admitted == VALUE_EMPTY) return VALUE_EMPTY;
    mutator *m = run->core.mutator;
    if (!is_conditional)
        return jit_field_store(m, holder, field->fields->word, admitted) ? VALUE_TRUE : VALUE_EMPTY;
    update_outcome outcome =
        jit_field_update(m, holder, field->fields->word, operands[EXPECTED], admitted);
    return outcome != UPDATE_FAILED ? boolean_value(outcome == UPDATE_DONE) : VALUE_EMPTY;
}

static value store_item_back(np_run *run, const np_site *site, value *operands) {
    static _Atomic(const jit_native *) set_item;
    bool is_conditional = may_redo(run, operands);
    if (is_conditional && value_is_shared_object(operands[OWNER])) share_new_value(run, operands);
    // A copy, so that all the operands stay rooted for Python.
    value *reordered = operands + site->count;
    reordered[0] = operands[OWNER];
    reordered[1] = operands[KEY];
    reordered[2] = operands[is_conditional ? EXPECTED : NEW_VALUE];
    reordered[3] = operands[NEW_VALUE];
    if (!is_conditional) {
        if (set_item == NULL) set_item = jit_find_native("setitem");
        return np_jit_call_native(run, set_item, reordered, 3) ? VALUE_TRUE : VALUE_EMPTY;
    }
    return np_jit_call_native(run, site->native, reordered, 4);
}

/** It is sure to find a method, and the same one later. */
static bool has_fixed_method(np_run *run, value receiver, PyObject *name) {
    PyTypeObject *type = Py_TYPE((PyObject *)jit_untagged(receiver));
    if (!(type->tp_flags & Py_TPFLAGS_IMMUTABLETYPE) || type->tp_dictoffset != 0 ||
        type->tp_getattro != PyObject_GenericGetAttr)
        return false;
    mutator_leave(run->core.mutator); // with no GIL in the build, a lookup may wait for a lock
    PyObject *found = _PyType_Lookup(type, name);
    np_jit_leave_python(run);
    return found != NULL && Py_IS_TYPE(found, &PyMethodDescr_Type);
}

static value find_method(np_run *run, np_site *site, value receiver) {
    value meaning = np_jit_meaning(run, site, receiver);
    if (meaning != VALUE_EMPTY || run->exception != NULL) return meaning;
    bool defers = site->may_defer || (jit_is_foreign(receiver) && run->has_gil &&
                                      has_fixed_method(run, receiver, site->name));
    return defers ? jit_tagged(JIT_TARGET_TAG, &np_deferred) : VALUE_EMPTY;
}

static value make_call(np_run *run, np_site *site, value *operands, int depth) {
    bool is_method = jit_is_target(operands[0]);
    value meaning = is_method ? operands[0] : np_jit_meaning(run, site, operands[0]), result;
    value *arguments = operands + 1 + (site->has_receiver && !is_method);
    size_t count = (size_t)(operands + site->count - arguments);
    const np_target *program = target_if(meaning, NP_TARGET_PROGRAM);
    const np_target *native = target_if(meaning, NP_TARGET_NATIVE);
    if (program != NULL && call_program(run, program, arguments, depth, &result)) return result;
    if (native != NULL && (result = np_jit_call_native(run, native->native, arguments, count)))
        return result;
    if (is_method && program != NULL)
        operands[0] = np_jit_foreign((PyObject *)program->program->function);
    np_call_form form = !is_method ? NP_CALL_PLAINLY : program ? NP_CALL_UNBOUND : NP_CALL_BY_NAME;
    return np_jit_ask_python(run, site, form, operands, depth);
}

static value new_record(np_run *run, np_site *site, value *operands) {
    np_target *target = target_if(np_jit_meaning(run, site, operands[0]), NP_TARGET_RECORD);
    if (target == NULL || target->count != site->count - 1) return VALUE_NULL;
    const shape *s = value_cell(target->holder);
    value *fields = operands + 1, made = VALUE_NULL;
    for (size_t i = 0; i < target->count && made != VALUE_EMPTY; i++)
        made = fields[i] = jit_admit_first(&run->core, s, &target->fields[i], fields[i]);
    if (made != VALUE_EMPTY) made = jit_record_new(run->core.mutator, s, fields, target->count);
    env_forget_refusal(run->core.env);
    return made != VALUE_EMPTY ? made : VALUE_NULL;
}

/** Whether CPython's store must not overwrite another thread's. A class has statics. */
static bool ends_update(const np_run *run, const np_site *site, const value *operands) {
    if (site->op != NP_SET_BACK && site->op != NP_ITEM_BACK) return false;
    value owner = operands[OWNER];
    bool is_class = site->op == NP_SET_BACK && jit_is_foreign(owner) &&
                    PyType_Check((PyObject *)jit_untagged(owner));
    return (is_class || value_is_shared_object(owner)) && may_redo(run, operands);
}

/** An empty dict raises the same KeyError, and then the real one need not escape. */
static void spare_dict(np_run *run, const np_site *site, value *operands) {
    const jit_table *dict = jit_local_as(operands[0], KIND_JIT_DICT);
    if (dict == NULL || dict->flavor != JIT_PLAIN || site->native == NULL ||
        strcmp(site->native->name, "getitem") != 0 ||
        jit_dict_has(&run->core, dict, operands[KEY]) != VALUE_FALSE)
        return;
    const jit_table *empty = jit_table_new(&run->core, KIND_JIT_DICT);
    if (empty != NULL) operands[0] = cell_value(empty);
    env_forget_refusal(run->core.env);
}

static value perform(np_run *run, np_site *site, value *operands, int depth) {
    value result = VALUE_EMPTY, meaning = VALUE_EMPTY;
    switch (site->op) {
    case NP_BOUND: result = operands[0] != VALUE_EMPTY ? VALUE_NULL : VALUE_EMPTY; break;
    case NP_GLOBAL: result = np_link_content(run, site->link); break;
    case NP_APPLY:
        if (site->native != NULL)
            result = np_jit_call_native(run, site->native, operands, site->count);
        if (result == VALUE_EMPTY && site->is_optional) result = JIT_END;
        if (result == VALUE_EMPTY && site->has_method && value_is(operands[0], ark_kind_object) &&
            run->exception == NULL)
            meaning = np_jit_meaning(run, site, operands[0]);
        if (call_hidden(run, meaning, operands, depth, &result)) return result;
        if (result == VALUE_EMPTY && site->count == 2) spare_dict(run, site, operands);
        break;
    case NP_GET:
        meaning = np_jit_meaning(run, site, operands[OWNER]);
        if (call_hidden(run, meaning, operands, depth, &result)) return result;
        result = get_attribute(meaning, operands[OWNER]);
        break;
    case NP_SET:
    case NP_SET_BACK:
        meaning = np_jit_meaning(run, site, operands[OWNER]);
        if (call_hidden(run, meaning, operands, depth, &result))
            return result != VALUE_EMPTY ? VALUE_TRUE : VALUE_EMPTY;
        result = set_attribute(run, site, meaning, operands);
        break;
    case NP_ITEM_BACK: result = store_item_back(run, site, operands); break;
    case NP_METHOD: result = find_method(run, site, operands[0]); break;
    case NP_CALL: return make_call(run, site, operands, depth);
    case NP_NEW: result = new_record(run, site, operands); break;
    default: break;
    }
    if (run->exception != NULL) return VALUE_EMPTY;
    if (result != VALUE_EMPTY) return result;
    np_call_form form = ends_update(run, site, operands) ? NP_CALL_TO_UPDATE : NP_CALL_PLAINLY;
    return np_jit_ask_python(run, site, form, operands, depth);
}

value np_jit_perform(jit_run *core, void *instruction, value *operands, int depth) {
    np_site *site = instruction;
    core->top = operands + site->count;
    for (size_t i = 0; i < Py_MIN(site->count, NP_PROFILED_OPERANDS); i++)
        np_note_sort(&site->operand_sorts[i], operands[i]);
    np_run *run = (np_run *)core;
    env_forget_failure(core->env); // of the native code's own attempt
    run->needed_roots = false;
    value result = perform(run, site, operands, depth);
    if (run->needed_roots) STORE_RELAXED(&site->needs_roots, true);
    run->needed_roots = false;
    np_note_sort(&site->result_sorts, result);
    return result;
}
