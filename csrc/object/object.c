#include "object/object.h"

#include "object/annex.h"
#include "object/error.h"

void object_trace(const void *c, tracer *t) {
    uint64_t header = cell_header(c);
    const shape *s = value_cell(header >> CELL_PAYLOAD_SHIFT);
    trace_cell(t, s);
    /* An annex's copy may be being rewritten. All the shapes of one object agree on its slots. */
    if (UNLIKELY(header & OBJECT_ANNEXED)) s = value_cell(word_load(&((const annex *)s)->original));
    trace_slots(t, object_word(c, s->first_slot), s->words - s->first_slot);
}

void object_register_kind(ark_kind kind, object_descriptor *descriptor) {
    if (descriptor->cell.trace == NULL) descriptor->cell.trace = object_trace;
    cell_descriptors[kind] = &descriptor->cell;
}

shape *object_true_shape(const void *o) {
    const annex *extra = object_annex(o);
    return extra != NULL ? extra->original : object_shape(o);
}

void object_change_shape(napi_env env, object *local_object, shape *s) {
    ASSERT_SLOW(object_is_local(local_object), "a shared object's layout never changes");
    ASSERT_SLOW(s->words == object_shape(local_object)->words, "an object keeps its size");
    annex *extra = object_annex(local_object);
    if (extra != NULL) {
        annex_copy_shape(env, extra, s);
    } else {
        heap_store_header(env_mutator(env), local_object, cell_value(s));
    }
}

bool object_inherits(const object *o, value prototype) {
    for (value link = object_prototype(o); link != VALUE_NULL;
         link = object_prototype(value_cell(link)))
        if (link == prototype) return true;
    return false;
}

bool object_set_prototype(napi_env env, object *o, value prototype) {
    if (!object_is_local(o) || value_is_shared_object(prototype))
        return throw_type_error(env, ark_cause_fixed_layout,
                                "Cannot set proto with sendable object");
    if (prototype == object_prototype(o)) return true;
    if (cell_has(o, OBJECT_SEALED))
        return throw_type_error(env, ark_cause_fixed_layout,
                                "Cannot set the prototype of a sealed object");
    if (prototype != VALUE_NULL &&
        (prototype == cell_value(o) || object_inherits(value_cell(prototype), cell_value(o))))
        return throw_type_error(env, ark_cause_bad_argument, "A prototype chain cannot be a cycle");
    shape *own = shape_as_dictionary(env, object_true_shape(o));
    if (own == NULL) return false;
    own->prototype = prototype;
    object_change_shape(env, o, own);
    return true;
}
