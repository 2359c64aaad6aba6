#include "object/tag_note.h"

/* The tag is kept as four small integers. */
enum { RECORD, TAG, TAG_PARTS = 4 };

static value tag_part(const napi_type_tag *tag, unsigned part) {
    return small_integer_value((uint32_t)((part < 2 ? tag->lower : tag->upper) >> part % 2 * 32));
}

vector *tag_note_attach(napi_env env, object *o, const napi_type_tag *tag) {
    vector *note = vector_new(env, TAG + TAG_PARTS, true);
    if (note == NULL) return NULL;
    for (unsigned i = 0; i < TAG_PARTS; i++) slot_init(&note->items[TAG + i], tag_part(tag, i));
    return object_attach(env, o, cell_value(note)) ? note : NULL;
}

void tag_note_fill(napi_env env, vector *note, const native *record) {
    vector_store(env, note, RECORD, cell_value(record));
}

static bool is_note_of(value attached, value record) {
    const vector *note = value_is(attached, KIND_VECTOR) ? value_cell(attached) : NULL;
    return vector_length(note) == TAG + TAG_PARTS && slot_load(&note->items[RECORD]) == record;
}

bool tag_note_matches(const object *o, const native *record, const napi_type_tag *tag) {
    const vector *note = value_cell(object_find_attached(o, is_note_of, cell_value(record)));
    for (unsigned i = 0; note != NULL && i < TAG_PARTS; i++)
        if (slot_load(&note->items[TAG + i]) != tag_part(tag, i)) return false;
    return note != NULL;
}
