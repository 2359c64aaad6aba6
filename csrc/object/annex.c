#include "object/annex.h"

#include <string.h>

#include "object/number.h"
#include "object/realm.h"

void annex_copy_shape(napi_env env, annex *extra, shape *original) {
    /* The header stays the annex's own. The copy's references are traced through the original. */
    memcpy(&extra->copy.id, &original->id, sizeof(shape) - offsetof(shape, id));
    heap_store_word(env_mutator(env), extra, (void *)&extra->original, cell_value(original));
}

static annex *ensure_annex(napi_env env, object *o) {
    uint64_t header = cell_header(o);
    if (header & OBJECT_ANNEXED) return object_annex(o);
    annex *fresh = env_allocate(env, sizeof *fresh, WITH_REFERENCES);
    if (fresh == NULL) return NULL;
    *fresh = (annex){0};
    cell_init(fresh, KIND_ANNEX | (header & CELL_LOCAL), 0);
    annex_copy_shape(env, fresh, value_cell(header >> CELL_PAYLOAD_SHIFT));
    heap_store_header_once(env_mutator(env), o, OBJECT_ANNEXED, cell_value(fresh));
    return object_annex(o);
}

bool object_wrap(napi_env env, object *o, native_data data, const napi_type_tag *tag) {
    return object_wrap_native(env, o,
                              tag != NULL ? native_new_tagged(env, data, tag)
                                          : native_new(env, data, object_is_local(o)));
}

bool object_wrap_native(napi_env env, object *o, native *record) {
    annex *extra = record != NULL ? ensure_annex(env, o) : NULL;
    if (extra == NULL) return false;
    env_store(env, extra, &extra->first_field, cell_value(record));
    native_arm(env, record);
    return true;
}

native *object_take_wrapped(napi_env env, object *o) {
    annex *extra = object_annex(o);
    if (extra == NULL || slot_load(&extra->first_field) == VALUE_EMPTY) return NULL;
    heap_replace(env_mutator(env), extra, &extra->fields, VALUE_EMPTY, small_integer_value(1));
    value taken = heap_exchange(env_mutator(env), extra, &extra->first_field, VALUE_EMPTY);
    /* One with no tag must not stay: its size would go on counting. */
    if (taken != VALUE_EMPTY && !object_is_local(o))
        env_store(env, extra, &extra->tag,
                  native_is_tagged(value_cell(taken)) ? taken : VALUE_EMPTY);
    return value_cell(taken);
}

bool object_attach(napi_env env, object *o, value v) {
    vector *link = vector_new(env, 2, object_is_local(o));
    annex *extra = link != NULL ? ensure_annex(env, o) : NULL;
    if (extra == NULL) return false;
    slot_init(&link->items[0], v);
    do {
        slot_init(&link->items[1], slot_load(&extra->attachments));
    } while (!heap_replace(env_mutator(env), extra, &extra->attachments, slot_load(&link->items[1]),
                           cell_value(link)));
    return true;
}

value object_find_attached(const object *o, bool (*passes)(value attached, value given),
                           value given) {
    const annex *extra = object_annex(o);
    for (const vector *link = extra != NULL ? value_cell(slot_load(&extra->attachments)) : NULL;
         link != NULL; link = value_cell(slot_load(&link->items[1])))
        if (passes(slot_load(&link->items[0]), given)) return slot_load(&link->items[0]);
    return VALUE_EMPTY;
}

static bool has_kind(value attached, value kind) { return value_is(attached, (unsigned)kind); }

value object_attached_of_kind(const object *o, unsigned kind) {
    return object_find_attached(o, has_kind, kind);
}

bool object_add_finalizer(napi_env env, object *o, native_data data) {
    return object_add_native(env, o, native_new(env, data, object_is_local(o)));
}

bool object_add_native(napi_env env, object *o, native *record) {
    if (record == NULL || !object_attach(env, o, cell_value(record))) return false;
    native_arm(env, record);
    return true;
}

static bool has_reference(value attached, value token) {
    return value_is(attached, KIND_NATIVE) && native_reference(value_cell(attached)) == token;
}

native *object_referenced_native(const object *o, uint64_t token) {
    native *wrapped = object_wrapped(o);
    if (native_reference(wrapped) == token) return wrapped;
    return value_cell(object_find_attached(o, has_reference, token));
}

bool object_set_copy_mark(napi_env env, object *o, value mark) {
    annex *extra = ensure_annex(env, o);
    if (extra != NULL) env_store(env, extra, &extra->copy_mark, mark);
    return extra != NULL;
}

bool object_set_tag(napi_env env, object *o, const napi_type_tag *tag) {
    /* A BigInt drops leading zero words, so a third word keeps both halves of the tag. */
    value stored = bigint_new(env, false, 3, (uint64_t[]){tag->lower, tag->upper, 1});
    annex *extra = stored != VALUE_EMPTY ? ensure_annex(env, o) : NULL;
    if (extra != NULL) env_store(env, extra, &extra->tag, stored);
    return extra != NULL;
}

static const void *stored_tag(const object *o) {
    const annex *extra = object_annex(o);
    return extra != NULL ? value_cell(slot_load(&extra->tag)) : NULL;
}

bool object_is_tagged(const object *o) { return stored_tag(o) != NULL; }

bool shared_wrap_has_tag(const object *o, const native *wrapped, const napi_type_tag *tag) {
    return native_has_tag(wrapped != NULL ? wrapped : stored_tag(o), tag);
}

bool object_has_tag(const object *o, const napi_type_tag *tag) {
    if (!object_is_local(o)) return shared_wrap_has_tag(o, object_wrapped(o), tag);
    const bigint *stored = stored_tag(o);
    return stored != NULL && stored->words[0] == tag->lower && stored->words[1] == tag->upper;
}

uint32_t object_native_field_count(const object *o) {
    const annex *extra = object_annex(o);
    if (extra == NULL) return 0;
    value fields = slot_load(&extra->fields);
    if (value_is_cell(fields)) return (uint32_t)vector_length(value_cell(fields));
    return fields != VALUE_EMPTY || slot_load(&extra->first_field) != VALUE_EMPTY;
}

bool object_set_native_field_count(napi_env env, object *o, uint32_t count) {
    if (count == 0 || object_native_field_count(o) != 0) return true;
    value fields = count == 1 ? small_integer_value(1)
                              : cell_value(vector_new(env, count, object_is_local(o)));
    annex *extra = fields != VALUE_EMPTY ? ensure_annex(env, o) : NULL;
    if (extra != NULL) heap_replace(env_mutator(env), extra, &extra->fields, VALUE_EMPTY, fields);
    return extra != NULL;
}

static slot *field_slot(const object *o, uint32_t index) {
    if (index >= object_native_field_count(o)) return NULL;
    annex *extra = object_annex(o);
    return index == 0 ? &extra->first_field
                      : &((vector *)value_cell(slot_load(&extra->fields)))->items[index];
}

bool object_set_native_field(napi_env env, object *o, uint32_t index, native_data data) {
    slot *field = field_slot(o, index);
    if (field == NULL) return true;
    native *record = data.pointer != NULL ? native_new(env, data, object_is_local(o)) : NULL;
    if (record == NULL && data.pointer != NULL) return false;
    annex *extra = object_annex(o);
    heap_replace(env_mutator(env), extra, &extra->fields, VALUE_EMPTY, small_integer_value(1));
    env_store(env, index == 0 ? extra : value_cell(slot_load(&extra->fields)), field,
              cell_value(record));
    if (record != NULL) native_arm(env, record);
    return true;
}

void *object_native_field(const object *o, uint32_t index) {
    const slot *field = field_slot(o, index);
    const native *record = field != NULL ? value_cell(slot_load(field)) : NULL;
    return record != NULL ? record->pointer : NULL;
}

static value build_external_shape(napi_env env, intrinsic *self) {
    object_layout layout = {ark_kind_external, 0, sizeof(external), offsetof(external, native)};
    return cell_value(shape_new_root(env, layout, VALUE_NULL, !self->shared));
}

value external_new(napi_env env, native_data data, bool is_local) {
    static intrinsic shapes[2] = {{.build = build_external_shape, .shared = true},
                                  {.build = build_external_shape}};
    const shape *root = value_cell(intrinsic_get(env, &shapes[is_local]));
    native *record = root != NULL ? native_new(env, data, is_local) : NULL;
    external *fresh = record != NULL ? object_new(env, root) : NULL;
    if (fresh == NULL) return VALUE_EMPTY;
    slot_init(&fresh->native, cell_value(record));
    native_arm(env, record);
    return cell_value(fresh);
}

static void trace_annex(const void *c, tracer *t) {
    const annex *extra = c;
    trace_word(t, &extra->original); /* which holds all that the copy refers to */
    trace_slot(t, &extra->first_field);
    trace_slot(t, &extra->fields);
    trace_slot(t, &extra->tag);
    trace_slot(t, &extra->attachments);
    trace_slot(t, &extra->copy_mark);
}

AT_LOAD void register_annexes(void) {
    static const cell_descriptor annexes = {.name = "annex", .trace = trace_annex};
    static object_descriptor externals = {.cell.name = "external"};
    cell_descriptors[KIND_ANNEX] = &annexes;
    object_register_kind(ark_kind_external, &externals);
}
