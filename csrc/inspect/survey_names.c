/* What a survey calls cells, and the references between them. */
#include "inspect/survey.h"

#include <stdio.h>

#include "containers/array/array.h"
#include "containers/immutable.h"
#include "containers/map/map.h"
#include "object/number_text.h"

typedef struct {
    edge_visitor visit;
    void *context;
    const object *shown; /* whose shape and slots have been visited already, or NULL */
} listener;

static void report(const listener *to, edge_type type, value key, value v) {
    if (value_is_cell(v)) to->visit(to->context, (survey_edge){type, key, NULL}, value_cell(v));
}

static void report_internal(const listener *to, edge_type type, const char *name, value v) {
    if (value_is_cell(v)) to->visit(to->context, (survey_edge){type, 0, name}, value_cell(v));
}

static bool is_shape_or_slot(const object *o, const cell *c) {
    const shape *s = object_shape(o);
    for (uint32_t word = s->first_slot; word < s->words; word++)
        if (slot_load(object_word(o, word)) == cell_value(c)) return true;
    return c == &s->cell;
}

static void report_traced(void *context, const cell *from, const cell *c, bool first) {
    (void)from, (void)first;
    const listener *to = context;
    if (to->shown == NULL || !is_shape_or_slot(to->shown, c))
        report_internal(to, EDGE_INTERNAL, cell_descriptors[cell_kind(c)]->name, cell_value(c));
}

static void report_unnamed(listener *to, const cell *c) {
    void (*trace)(const void *, tracer *) = cell_descriptors[cell_kind(c)]->trace;
    if (trace != NULL)
        trace(c, &(tracer){.only_reports = true, .on_edge = report_traced, .context = to});
}

static void report_items(const listener *to, const slot *items, size_t count) {
    for (size_t i = 0; i < count; i++)
        report(to, EDGE_ELEMENT, small_integer_value((int64_t)i), slot_load(&items[i]));
}

static void report_entries(const listener *to, const table *t) {
    value key, v;
    for (size_t position = 0; position < table_used(t); position++) {
        if (!table_entry(t, position, &key, &v)) continue;
        report_internal(to, EDGE_INTERNAL, t->width == 1 ? "member" : "key", key);
        if (t->width != 1) report(to, EDGE_ENTRY, key, v);
    }
}

/* Gives the slot of the backing store that it has shown, if any. */
static const slot *report_contents(listener *to, const object *o) {
    if (cell_kind(o) == ark_kind_array) {
        const array *a = (const array *)o;
        size_t stored = vector_length(value_cell(slot_load(&a->store))), start = a->start;
        if (start < stored)
            report_items(to, array_items(a), SMALLER(array_length(a), stored - start));
        return &a->store;
    }
    if (kind_is_keyed(cell_kind(o))) {
        report_entries(to, map_table((const map *)o));
        return &((const map *)o)->table;
    }
    if (value_has_items(cell_value(o))) {
        report_items(to, ((const tuple *)o)->items, ((const tuple *)o)->length);
    } else if (object_descriptor_of(o)->cell.trace != object_trace) {
        to->shown = o;
        report_unnamed(to, &o->cell);
    }
    return NULL;
}

static void report_object(listener *to, const object *o) {
    const shape *s = object_shape(o);
    uint32_t first_property = s->words, overflow = 0;
    for (uint32_t i = 0; i < s->count; i++) {
        const property *p = &s->table->entries[i];
        if (p->key == VALUE_REMOVED) continue;
        first_property = SMALLER(first_property, p->word);
        if (p->word >= s->words) overflow = s->words - 1;
        report(to, EDGE_PROPERTY, p->key, slot_load(property_slot(o, s, p)));
    }
    const slot *store = report_contents(to, o);
    for (uint32_t word = s->first_slot; word < s->words; word++) {
        const slot *place = object_word(o, word);
        value v = slot_load(place);
        if (!value_is_cell(v)) continue;
        if (place == store || word == overflow) {
            report_internal(to, EDGE_STORE, place == store ? "elements" : "properties", v);
        } else if (word < first_property || !cell_is_users(value_cell(v))) {
            report_internal(to, EDGE_INTERNAL, cell_descriptors[value_kind(v)]->name, v);
        }
    }
    report_internal(to, EDGE_INTERNAL, cell_has(o, OBJECT_ANNEXED) ? "attached" : "class",
                    cell_value(s));
}

void survey_edges(const survey_node *from, edge_visitor visit, void *context) {
    listener to = {visit, context, NULL};
    if (cell_has(from->cell, CELL_OBJECT)) {
        report_object(&to, (const object *)from->cell);
    } else if (!from->is_shown_store) {
        report_unnamed(&to, from->cell);
    }
}

static uint32_t string_text(survey *s, value text) {
    const string *content = value_cell(text);
    return survey_text(s, content->bytes, string_length(content));
}

uint32_t survey_class_name(survey *s, const cell *c) {
    const function *its_class = cell_has(c, CELL_OBJECT) ? object_shape(c)->class_function : NULL;
    if (its_class != NULL) return string_text(s, slot_load(&its_class->name));
    switch (cell_kind(c)) {
    case ark_kind_object: return survey_c_text(s, "Object");
    case ark_kind_function: return survey_c_text(s, "Function");
    case ark_kind_string: return survey_c_text(s, "(string)");
    case KIND_SHAPE:
    case KIND_PROPERTY_TABLE: return survey_c_text(s, "(layouts)");
    default: break;
    }
    char text[64] = "(";
    char *end = stpncpy(text + 1, cell_descriptors[cell_kind(c)]->name, sizeof text - 2);
    *end++ = ')';
    return survey_text(s, text, (size_t)(end - text));
}

uint32_t survey_key_name(survey *s, value key) {
    char text[LABEL_BYTES + 3];
    if (value_is(key, ark_kind_string)) return string_text(s, key);
    if (value_is_number(key)) return survey_text(s, text, number_to_text(value_number(key), text));
    if (value_is_boolean(key)) return survey_c_text(s, key == VALUE_TRUE ? "true" : "false");
    if (!value_is_cell(key)) return survey_c_text(s, key == VALUE_NULL ? "null" : "undefined");
    uint32_t name = value_is_object(key)
                        ? survey_class_name(s, value_cell(key))
                        : survey_c_text(s, cell_descriptors[value_kind(key)]->name);
    if (s->failed) return 0;
    (void)snprintf(text, sizeof text, "<%s>", survey_text_bytes(s, name));
    return survey_c_text(s, text);
}
