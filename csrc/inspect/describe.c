#include "inspect/describe.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "builtins/date.h"
#include "containers/array/array.h"
#include "containers/buffer/elements.h"
#include "containers/immutable.h"
#include "containers/map/map.h"
#include "object/number_text.h"
#include "object/unicode.h"

enum { MOST_LEVELS = 3, MOST_ITEMS = 16, MOST_BYTES = 200, MOST_WORDS = 4 };

typedef struct {
    char *at, *end; /* `end` is the place of the last NUL */
    unsigned level;
} writer;

static void put_bytes(writer *w, const char *bytes, size_t length) {
    if (length > (size_t)(w->end - w->at)) {
        for (length = (size_t)(w->end - w->at); length > 0 && utf8_continues(bytes[length]);)
            length--;
        w->end = w->at + length;
    }
    w->at = mempcpy(w->at, bytes, length);
}

static void put(writer *w, const char *text) { put_bytes(w, text, strlen(text)); }

__attribute__((format(printf, 2, 3))) static void put_format(writer *w, const char *format, ...) {
    char text[64];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    put(w, text);
}

/* Control characters are escaped, and in `binary` data all but ASCII. */
static void put_escaped(writer *w, const char *bytes, size_t length, bool binary) {
    size_t at = 0;
    for (size_t next; at < SMALLER(length, MOST_BYTES); at = next) {
        uint8_t byte = (uint8_t)bytes[at];
        for (next = at + 1; !binary && next < length && utf8_continues(bytes[next]);) next++;
        bool is_surrogate = next - at == 3 && byte == 0xED && (uint8_t)bytes[at + 1] >= 0xA0;
        if (is_surrogate) {
            put_format(w, "\\u%x", 0xD000 | (bytes[at + 1] & 0x3F) << 6 | (bytes[at + 2] & 0x3F));
        } else if (byte == '"' || byte == '\\' || byte == '\n') {
            put_format(w, "\\%c", byte == '\n' ? 'n' : byte);
        } else if (byte < ' ' || byte == 0x7F || (binary && byte > 0x7F)) {
            put_format(w, "\\x%02x", byte);
        } else {
            put_bytes(w, bytes + at, next - at);
        }
    }
    if (at < length) put(w, "...");
}

static void put_name(writer *w, value name) {
    const string *s = value_cell(name);
    if (value_is(name, ark_kind_string)) put_escaped(w, s->bytes, string_length(s), false);
}

static void put_number(writer *w, double number) {
    char text[NUMBER_TEXT_BYTES + 1] = "-0";
    if (number != 0 || !__builtin_signbit(number)) text[number_to_text(number, text)] = '\0';
    put(w, text);
}

static void put_bigint(writer *w, const bigint *big) {
    size_t length = bigint_length(big);
    put(w, cell_has(big, BIGINT_NEGATIVE) ? "-" : "");
    put_format(w, length > 1 ? "0x%" PRIx64 : "%" PRIu64, length > 0 ? big->words[length - 1] : 0);
    for (size_t i = 1; i < SMALLER(length, MOST_WORDS); i++)
        put_format(w, "%016" PRIx64, big->words[length - 1 - i]);
    put(w, length > MOST_WORDS ? "...n" : "n");
}

static void put_value(writer *w, value v);

/* Begins the item after `shown` others. False, with dots in its place, if it is one too many. */
static bool put_comma(writer *w, size_t shown) {
    bool fits = shown < MOST_ITEMS && w->level <= MOST_LEVELS && w->at != w->end;
    put(w, shown > 0 ? ", " : "");
    put(w, fits ? "" : "...");
    return fits;
}

static void put_elements(writer *w, value v) {
    const void *c = value_cell(v);
    bool is_array = value_is(v, ark_kind_array);
    size_t length = is_array ? array_length(c) : ((const tuple *)c)->length;
    put_format(w, "(%zu) [", length);
    for (size_t i = 0; i < length && put_comma(w, i); i++)
        put_value(w, is_array ? array_at(c, i) : tuple_at(c, i));
    put(w, "]");
}

static void put_numbers(writer *w, const buffer_view *view) {
    span items = view_span(view);
    element_type type = view_type(view);
    put_format(w, "(%zu) [", items.length);
    for (size_t i = 0; i < items.length && put_comma(w, i); i++) {
        uint64_t bits = element_load_plain(items.bytes, i, element_shift(type));
        if (type_is_float(type)) {
            put_number(w, element_double(type, bits));
        } else if (type == napi_biguint64_array) {
            put_format(w, "%" PRIu64, bits);
        } else {
            put_format(w, "%" PRId64, element_integer(type, bits));
        }
    }
    put(w, "]");
}

static void put_entries(writer *w, const table *t) {
    value key, v;
    put_format(w, "(%zu) {", table_count(t));
    for (size_t position = 0, shown = 0; position < table_used(t); position++) {
        if (!table_entry(t, position, &key, &v)) continue;
        if (!put_comma(w, shown++)) break;
        put_value(w, key);
        if (t->width == 1) continue;
        put(w, " => ");
        put_value(w, v);
    }
    put(w, "}");
}

/* An error's message is not enumerable. */
static void put_properties(writer *w, const object *o) {
    const shape *s = object_shape(o);
    size_t shown = 0;
    for (uint32_t i = 0; i < s->count; i++) {
        const property *p = &s->table->entries[i];
        if (p->key == VALUE_REMOVED || (p->flags & PROPERTY_VESTIGE)) continue;
        put(w, shown == 0 ? " {" : "");
        if (!put_comma(w, shown++)) break;
        value_is(p->key, ark_kind_string) ? put_name(w, p->key) : put_value(w, p->key);
        put(w, ": ");
        put_value(w, slot_load(property_slot(o, s, p)));
    }
    put(w, shown > 0 ? "}" : cell_kind(o) == ark_kind_object ? " {}" : "");
}

static void put_object(writer *w, value v) {
    const void *c = value_cell(v);
    const function *its_class = object_shape(c)->class_function;
    ark_kind kind = value_kind(v);
    put(w, object_is_local(c) ? "local " : "");
    if (kind == ark_kind_function) {
        put(w, ((const function *)c)->class_id != 0 ? "class " : "function ");
        put_name(w, slot_load(&((const function *)c)->name));
        return;
    }
    its_class != NULL ? put_name(w, slot_load(&its_class->name))
                      : put(w, kind == ark_kind_object ? "Object" : cell_descriptors[kind]->name);
    w->level++;
    if (kind == ark_kind_array || value_has_items(v)) {
        put_elements(w, v);
    } else if (kind_is_keyed(kind)) {
        put_entries(w, map_table(c));
    } else if (kind == ark_kind_typed_array) {
        put_numbers(w, c);
    } else if (kind == ark_kind_array_buffer) {
        put_format(w, "(%zu)", buffer_span(c).length);
    } else if (kind == ark_kind_date) {
        put_format(w, "(%.0f)", ((const date *)c)->time);
    } else if (kind == ark_kind_bytes) {
        put(w, " \"");
        put_escaped(w, ((const bytes *)c)->data, ((const bytes *)c)->length, true);
        put(w, "\"");
    }
    put_properties(w, c);
    w->level--;
}

static void put_value(writer *w, value v) {
    switch (value_kind(v)) {
    case ark_kind_undefined: put(w, "undefined"); break;
    case ark_kind_null: put(w, "null"); break;
    case ark_kind_boolean: put(w, v == VALUE_TRUE ? "true" : "false"); break;
    case ark_kind_integer:
    case ark_kind_double: put_number(w, value_number(v)); break;
    case ark_kind_bigint: put_bigint(w, value_cell(v)); break;
    case ark_kind_string:
        put(w, "\"");
        put_name(w, v);
        put(w, "\"");
        break;
    case ark_kind_symbol:
        put(w, "Symbol(");
        put_name(w, ((const symbol *)value_cell(v))->description);
        put(w, ")");
        break;
    default:
        value_is_object(v) ? put_object(w, v)
                           : put_format(w, "<%s>", cell_descriptors[value_kind(v)]->name);
    }
}

void describe_value(value v, char *text, size_t size) {
    writer w = {text, text + size - 1, 0};
    put_value(&w, v);
    *w.at = '\0';
}
