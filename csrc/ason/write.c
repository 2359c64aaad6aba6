#include "ason/write.h"

#include <math.h>
#include <stdlib.h>

#include "ason/writer.h"
#include "containers/array.h"
#include "containers/immutable.h"
#include "containers/map.h"
#include "object/enumerate.h"
#include "object/property.h"
#include "object/unicode.h"

enum { POLL_BYTES = 32 * 1024, LONG_TEXT_BYTES = 256 * 1024, FEW_ITEMS = 8 };

static char *write_other(writer *w, char *out, const frame *parent, value v);

/* ---- Safepoints ---- */

static bool poll(writer *w, const frame *f, size_t length) {
    napi_env env = w->text.env;
    w->next_poll = length + (heap_is_stressed() ? 0 : POLL_BYTES);
    bool reports =
        length >= LONG_TEXT_BYTES && !w->has_reported_length && w->options->on_long_text != NULL;
    if (!reports && LOAD_RELAXED(&env_mutator(env)->attention) == 0) return true;
    uint32_t mark = env->top;
    if (!frames_keep(env, f)) return false;
    if (reports) {
        w->has_reported_length = true;
        mutator_leave(env_mutator(env));
        w->options->on_long_text(w->options->data);
        mutator_resume(env_mutator(env));
    }
    env_poll(env);
    env->top = mark;
    return true;
}

static NOINLINE char *pass_checkpoint(writer *w, char *out, const frame *f) {
    size_t length = output_length(&w->text, out);
    if (length >= w->next_poll && !poll(w, f, length)) return NULL;
    out = output_grow(&w->text, length, w->next_poll - length);
    if (out != NULL) w->text.checkpoint = w->text.buffer.bytes + w->next_poll;
    return out;
}

/* Before a member is fetched: makes room, and is a safepoint. */
INLINE char *checkpoint(writer *w, char *out, const frame *f) {
    return LIKELY(out < w->text.checkpoint) ? out : pass_checkpoint(w, out, f);
}

/* A getter is a safepoint. */
static value fetch_property(writer *w, const frame *f) {
    napi_env env = w->text.env;
    object *o = value_cell(f->holder);
    const shape *s = object_shape(o);
    const property *p = shape_find(env, s, f->key);
    if (p != NULL && !(p->flags & PROPERTY_ACCESSOR)) return slot_load(property_slot(o, s, p));
    uint32_t mark = env->top;
    value v = frames_keep(env, f) ? object_get(env, o, f->key) : VALUE_EMPTY;
    env->top = mark;
    return v;
}

/* ---- Punctuation. Each member is followed by a comma, and the closing bracket takes its place. */

static NOINLINE char *start_line(writer *w, char *out) {
    out = output_room(&w->text, out, w->level * w->indent_length + 1);
    if (out == NULL) return NULL;
    *out++ = '\n';
    if (w->indents_with_spaces) {
        char *end = out + w->level * w->indent_length;
        for (; out < end; out += BLOCK) memset(out, ' ', BLOCK);
        return end;
    }
    for (unsigned i = 0; i < w->level; i++)
        out = mempcpy(out, w->options->indent, w->indent_length);
    return out;
}

INLINE char *begin_member(writer *w, char *out, bool indented) {
    return UNLIKELY(indented) ? start_line(w, out) : out;
}

INLINE char *open_bracket(writer *w, char *out, char bracket, bool indented) {
    w->level += indented;
    *out = bracket;
    return out + 1;
}

INLINE char *close_bracket(writer *w, char *out, char bracket, bool indented) {
    if (UNLIKELY(out == NULL)) return NULL;
    bool had_members = out[-1] == ',';
    w->level -= indented;
    out = UNLIKELY(indented) && had_members ? start_line(w, out - 1)
                                            : output_room(&w->text, out - had_members, 1);
    if (LIKELY(out != NULL)) *out++ = bracket;
    return out;
}

/* `key` is a string, or an index. */
INLINE char *write_key(writer *w, char *out, value key, bool indented) {
    if (UNLIKELY((out = begin_member(w, out, indented)) == NULL)) return NULL;
    if (UNLIKELY(key_is_index(key))) {
        *out = '"';
        out = put_integer(out + 1, value_integer(key));
        *out++ = '"';
    } else if (UNLIKELY((out = put_string(&w->text, out, value_cell(key))) == NULL)) {
        return NULL;
    }
    memcpy(out, ": ", 2);
    return out + 1 + indented;
}

/* ---- Values ---- */

/* An enum's value, a date's ISO text and so on. */
INLINE value plain_form(value v) {
    while (UNLIKELY(value_is(v, ark_kind_coded)) &&
           ((const tuple *)value_cell(v))->length == ark_coded_parts)
        v = tuple_at(value_cell(v), ark_coded_plain);
    return v;
}

INLINE char *write_value(writer *w, char *out, const frame *f, value v) {
    if (value_is_small_integer(v)) return put_integer(out, value_integer(v));
    if (value_is_double(v)) {
        if (LIKELY(isfinite(value_double(v))))
            return put_double(out, value_double(v), w->is_strict);
        return w->is_strict ? refuse_value(w, f, v) : mempcpy(out, "null", 4);
    }
    if (!value_is_cell(v)) {
        static const char words[][8] = {"null", "null", "null", "null", "false", "true"};
        memcpy(out, words[v], 8);
        return out + 4 + (v == VALUE_FALSE);
    }
    if (cell_kind(value_cell(v)) == ark_kind_string)
        return put_string(&w->text, out, value_cell(v));
    return write_other(w, out, f, v);
}

INLINE char *write_member(writer *w, char *out, const frame *f, value v) {
    if (UNLIKELY(out == NULL) || UNLIKELY((out = write_value(w, out, f, v)) == NULL)) return NULL;
    *out = ',';
    return out + 1;
}

/* What JSON.stringify leaves out of an object, and writes as null in an array. */
static bool is_left_out(const writer *w, value v) {
    return !w->is_strict &&
           (v == VALUE_UNDEFINED || value_is_function(v) || value_is(v, ark_kind_symbol));
}

INLINE value with_hooks(writer *w, const frame *f, value v) {
    return LIKELY(w->is_strict) || v == VALUE_EMPTY ? v : hooks_apply(w, f, v);
}

INLINE bool is_indented(const writer *w) { return w->options->indent != NULL; }

/* ---- Arrays and their like ---- */

/* Taking the scope would cost as much as writing a short array, and make its writers fail. */
INLINE bool copy_few_primitives(const array *a, value items[FEW_ITEMS], size_t *count) {
    uint64_t stamp = access_stamp(&a->base);
    if ((*count = array_length(a)) > FEW_ITEMS) return false;
    for (size_t i = 0; i < *count; i++)
        if (value_kind(items[i] = array_at(a, i)) > ark_kind_bigint) return false;
    return access_unchanged(&a->base, stamp);
}

static char *write_array(writer *w, char *out, frame *f) {
    array *a = value_cell(f->holder);
    bool indented = is_indented(w);
    out = open_bracket(w, out, '[', indented);
    value few[FEW_ITEMS];
    size_t count;
    if (w->replacer == VALUE_EMPTY && copy_few_primitives(a, few, &count)) {
        for (size_t i = 0; i < count; i++) {
            f->key = small_integer_value((int64_t)i);
            if (UNLIKELY((out = output_room(&w->text, out, 1)) == NULL)) return NULL;
            out = write_member(w, begin_member(w, out, indented), f, few[i]);
            if (UNLIKELY(out == NULL)) return NULL;
        }
        return close_bracket(w, out, ']', indented);
    }
    READ_SCOPE(w->text.env, a);
    count = array_length(a);
    for (size_t i = 0; i < count; i++) {
        f->key = small_integer_value((int64_t)i);
        if (UNLIKELY((out = checkpoint(w, out, f)) == NULL)) return NULL;
        value item = with_hooks(w, f, array_at(a, i));
        if (UNLIKELY(item == VALUE_EMPTY)) return NULL;
        out = write_member(w, begin_member(w, out, indented), f, item);
        if (UNLIKELY(out == NULL)) return NULL;
    }
    return close_bracket(w, out, ']', indented);
}

/* Tuples, typed arrays and bit vectors. */
static char *write_elements(writer *w, char *out, frame *f) {
    object *o = value_cell(f->holder);
    ACCESS_SCOPE(scope);
    if (cell_kind(o) != ark_kind_tuple && !access_read(w->text.env, (container *)o, &scope))
        return NULL;
    bool indented = is_indented(w);
    out = open_bracket(w, out, '[', indented);
    for (size_t i = 0, count = object_descriptor_of(o)->element_count(o); i < count; i++) {
        f->key = small_integer_value((int64_t)i);
        if ((out = checkpoint(w, out, f)) == NULL) return NULL;
        value item = with_hooks(w, f, object_get_element(w->text.env, o, (uint32_t)i));
        if (item == VALUE_EMPTY) return NULL;
        if ((out = write_member(w, begin_member(w, out, indented), f, item)) == NULL) return NULL;
    }
    return close_bracket(w, out, ']', indented);
}

/* ---- Objects ---- */

/* A shared object's layout never changes, so its shape serves as the list of its keys. */
static char *write_shared_object(writer *w, char *out, frame *f) {
    const object *o = value_cell(f->holder);
    const shape *s = object_shape(o);
    bool indented = is_indented(w);
    out = open_bracket(w, out, '{', indented);
    const property *p = s->count > 0 ? s->table->entries : NULL;
    for (uint32_t left = s->count; left > 0; left--, p++) {
        f->key = p->key;
        if (UNLIKELY((out = checkpoint(w, out, f)) == NULL)) return NULL;
        value v = slot_load(object_word(o, p->word));
        if (UNLIKELY(!(p->flags & PROPERTY_ENUMERABLE) || value_is(p->key, ark_kind_symbol)))
            continue;
        if (UNLIKELY(p->flags & PROPERTY_ACCESSOR) && (v = fetch_property(w, f)) == VALUE_EMPTY)
            return NULL;
        out = write_member(w, write_key(w, out, p->key, indented), f, v);
        if (UNLIKELY(out == NULL)) return NULL;
    }
    return close_bracket(w, out, '}', indented);
}

/* Each item starts with a string. */
static int compare_names(const void *a, const void *b) {
    const string *x = value_cell(slot_load(a)), *y = value_cell(slot_load(b));
    size_t x_length = string_length(x), y_length = string_length(y);
    int order = memcmp(x->bytes, y->bytes, SMALLER(x_length, y_length));
    return order != 0 ? order : (x_length > y_length) - (x_length < y_length);
}

static const vector *list_keys(const writer *w, object *o, size_t *count) {
    *count = w->allowed_count;
    if (w->allowed_keys != VALUE_EMPTY) return value_cell(w->allowed_keys);
    key_query query = {.filter = napi_key_enumerable | napi_key_skip_symbols,
                       .as_defined = w->is_strict,
                       .indices_as_names = w->options->sort_keys};
    vector *keys = object_keys(w->text.env, o, query, count);
    if (keys != NULL && w->options->sort_keys)
        qsort(keys->items, *count, sizeof(slot), compare_names);
    return keys;
}

static char *write_listed_object(writer *w, char *out, frame *f) {
    size_t count;
    const vector *keys = list_keys(w, value_cell(f->holder), &count);
    if (keys == NULL) return NULL;
    f->held = cell_value(keys);
    bool indented = is_indented(w);
    out = open_bracket(w, out, '{', indented);
    for (size_t i = 0; i < count; i++) {
        f->key = slot_load(&keys->items[i]);
        if ((out = checkpoint(w, out, f)) == NULL) return NULL;
        value v = with_hooks(w, f, fetch_property(w, f));
        if (v == VALUE_EMPTY) return NULL;
        if (is_left_out(w, v)) continue;
        if ((out = write_member(w, write_key(w, out, f->key, indented), f, v)) == NULL) return NULL;
    }
    return close_bracket(w, out, '}', indented);
}

/* ---- Maps and sets. Upstream's dialect gives their own members no hooks and no indentation. */

/* A key that is no string is named by its JSON text, which is written at `*out` for the moment. */
static value name_of_key(writer *w, char **out, frame *f, value key) {
    key = plain_form(key);
    if (value_is(key, ark_kind_string)) return key;
    if (is_left_out(w, key)) return cell_value(string_from_c(w->text.env, "undefined"));
    if (w->is_strict && value_kind(key) > ark_kind_bigint) return cell_value(refuse_key(w, f, key));
    size_t start = output_length(&w->text, *out);
    f->key = key;
    const char *end = write_value(w, *out, f, key);
    if (end == NULL) return VALUE_EMPTY;
    *out = w->text.buffer.bytes + start;
    return cell_value(string_new(w->text.env, *out, (size_t)(end - *out), 0));
}

/* Leaves a vector of names and values in `f->held`. */
static char *list_entries(writer *w, char *out, frame *f, size_t *count) {
    const table *t = map_table(value_cell(f->holder));
    size_t used = table_used(t), listed = 0;
    vector *pairs = vector_new(w->text.env, 2 * used, true);
    if (pairs == NULL) return NULL;
    f->held = cell_value(pairs);
    for (size_t at = 0; at < used; at++) {
        value key, v;
        if (!table_entry(t, at, &key, &v) || is_left_out(w, v)) continue;
        slot_init(&pairs->items[listed++], key);
        slot_init(&pairs->items[listed++], v);
    }
    for (size_t i = 0; i < listed; i += 2) {
        value name = name_of_key(w, &out, f, slot_load(&pairs->items[i]));
        if (name == VALUE_EMPTY) return NULL;
        slot_init(&pairs->items[i], name);
    }
    *count = listed / 2;
    qsort(pairs->items, w->options->sort_keys ? *count : 0, 2 * sizeof(slot), compare_names);
    return out;
}

static char *write_listed_entries(writer *w, char *out, frame *f, bool indented) {
    size_t count = 0;
    out = list_entries(w, out, f, &count);
    const vector *pairs = value_cell(f->held);
    for (size_t i = 0; out != NULL && i < count; i++) {
        f->key = slot_load(&pairs->items[2 * i]);
        if ((out = checkpoint(w, out, f)) == NULL) return NULL;
        out = write_member(w, write_key(w, out, f->key, indented), f,
                           slot_load(&pairs->items[2 * i + 1]));
    }
    return out;
}

/* The table is held, since a callback may give a local map or set another. */
static char *write_table(writer *w, char *out, frame *f, bool indented) {
    const table *t = map_table(value_cell(f->holder));
    f->held = cell_value(t);
    for (size_t at = 0, used = table_used(t), index = 0; at < used; at++) {
        value key, v;
        if (UNLIKELY((out = checkpoint(w, out, f)) == NULL)) return NULL;
        if (!table_entry(t, at, &key, &v)) continue;
        if (!f->keyed) {
            f->key = small_integer_value((int64_t)index++);
            out = begin_member(w, out, indented);
        } else if (LIKELY((f->key = name_of_key(w, &out, f, key)) != VALUE_EMPTY)) {
            out = write_key(w, out, f->key, indented);
        } else {
            return NULL;
        }
        if (UNLIKELY((out = write_member(w, out, f, v)) == NULL)) return NULL;
    }
    return out;
}

static char *write_keyed(writer *w, char *out, frame *f) {
    map *m = value_cell(f->holder);
    MAP_READ_SCOPE(w->text.env, m);
    bool indented = is_indented(w) && w->is_strict;
    out = open_bracket(w, out, f->keyed ? '{' : '[', indented);
    bool is_listed = f->keyed && (!w->is_strict || w->options->sort_keys || map_is_concurrent(m));
    out = (is_listed ? write_listed_entries : write_table)(w, out, f, indented);
    return close_bracket(w, out, f->keyed ? '}' : ']', indented);
}

/* ---- Choosing among them ---- */

/* Comparing with one landmark finds any cycle within three rounds. Callbacks must not run twice. */
INLINE bool closes_cycle(const writer *w, const frame *f) {
    if (LIKELY(w->is_strict)) return f->holder == f->parent->landmark;
    const frame *outer = f->parent;
    while (outer != NULL && outer->holder != f->holder) outer = outer->parent;
    return outer != NULL;
}

static NOINLINE char *write_rare_object(writer *w, char *out, frame *f) {
    ark_kind kind = value_kind(f->holder);
    if (kind_is_keyed(kind) && w->options->dialect != ark_ason_dialect_json) {
        f->keyed = kind != ark_kind_set;
        return write_keyed(w, out, f);
    }
    bool holds_numbers = kind == ark_kind_typed_array || kind == ark_kind_bit_vector;
    if (kind == ark_kind_tuple || (holds_numbers && w->is_strict)) return write_elements(w, out, f);
    if (w->is_strict && kind != ark_kind_object) return refuse_value(w, f->parent, f->holder);
    if (holds_numbers && value_is_shared_object(f->holder)) return mempcpy(out, "{}", 2);
    f->keyed = true;
    return write_listed_object(w, out, f);
}

static char *write_other(writer *w, char *out, const frame *parent, value v) {
    v = plain_form(v);
    ark_kind kind = value_kind(v);
    if (UNLIKELY(kind != ark_kind_object && kind != ark_kind_array)) {
        if (kind == ark_kind_integer) return put_integer(out, value_integer(v));
        if (kind < ark_kind_bigint) return write_value(w, out, parent, v);
        if (kind == ark_kind_bigint && w->options->dialect != ark_ason_dialect_json)
            return put_bigint(&w->text, out, value_cell(v));
        if (is_left_out(w, v)) return mempcpy(out, "null", 4);
        if (kind < ark_kind_object) return refuse_value(w, parent, v);
    }
    unsigned depth = parent->depth + 1;
    frame f = {.parent = parent,
               .holder = v,
               .landmark = (depth & parent->depth) == 0 ? v : parent->landmark,
               .depth = depth};
    if (UNLIKELY(depth > ARK_ASON_MAX_DEPTH || closes_cycle(w, &f))) return refuse_nesting(w, &f);
    if (UNLIKELY(!stack_check(w->text.env))) return NULL;
    if (kind == ark_kind_array) return write_array(w, out, &f);
    if (UNLIKELY(kind != ark_kind_object || !w->follows_shapes || object_is_local(value_cell(v))))
        return write_rare_object(w, out, &f);
    f.keyed = true;
    return write_shared_object(w, out, &f);
}

static char *write_document(writer *w, value v, value replacer) {
    frame outermost = {0};
    char *out = output_grow(&w->text, 0, 1);
    if (out == NULL) return NULL;
    if (!w->is_strict &&
        (!env_keep(w->text.env, v) || !hooks_set_replacer(w, &outermost, replacer, v) ||
         (v = hooks_apply(w, &outermost, v)) == VALUE_EMPTY))
        return NULL;
    return is_left_out(w, v) ? out : write_value(w, out, &outermost, v);
}

bool ason_write(napi_env env, value v, const ark_ason_stringify_options *options, value replacer,
                ark_ason_text *result) {
    workspace *space = workspace_of(env);
    if (space == NULL) return false;
    bool is_strict = options->dialect == ark_ason_dialect_strict;
    writer w = {.text = {.env = env, .buffer = buffer_take(&space->spare_text)},
                .options = options,
                .is_strict = is_strict,
                .follows_shapes = is_strict && !options->sort_keys};
    if (options->indent != NULL) {
        w.indent_length = strlen(options->indent);
        w.indents_with_spaces = strspn(options->indent, " ") == w.indent_length;
        w.text.non_ascii = !bytes_are_ascii(options->indent, w.indent_length);
    }
    uint32_t mark = env->top;
    char *end = write_document(&w, v, replacer);
    env->top = mark;
    if (end == NULL) {
        buffer_give_back(&space->spare_text, w.text.buffer);
        return false;
    }
    *end = '\0';
    *result = (ark_ason_text){w.text.buffer.bytes, output_length(&w.text, end),
                              w.text.non_ascii == 0, w.text.buffer.capacity};
    return true;
}

value ason_stringify(napi_env env, value v, const ark_ason_stringify_options *options,
                     value replacer) {
    ark_ason_text text;
    if (!ason_write(env, v, options, replacer, &text)) return VALUE_EMPTY;
    value result = text.length == 0 ? VALUE_UNDEFINED
                                    : cell_value(string_new(env, text.bytes, text.length,
                                                            text.is_ascii ? STRING_ASCII : 0));
    ason_release_text(env, &text);
    return result;
}

void ason_release_text(napi_env env, ark_ason_text *text) {
    workspace *space = env != NULL && env->realm != NULL ? workspace_if_any(env) : NULL;
    if (space != NULL) {
        buffer_give_back(&space->spare_text, (byte_buffer){text->bytes, text->capacity});
    } else {
        free(text->bytes);
    }
    *text = (ark_ason_text){0};
}
