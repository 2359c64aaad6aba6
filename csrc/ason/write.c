#include "ason/write.h"

#include <stdlib.h>

#include "ason/writer.h"
#include "containers/map.h"
#include "object/enumerate.h"
#include "object/property.h"
#include "object/unicode.h"

enum { POLL_BYTES = 32 * 1024, LONG_TEXT_BYTES = 256 * 1024 };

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

char *pass_checkpoint(writer *w, char *out, const frame *f) {
    size_t length = output_length(&w->text, out);
    if (length >= w->next_poll && !poll(w, f, length)) return NULL;
    out = output_grow(&w->text, length, w->next_poll - length);
    if (out != NULL) w->text.checkpoint = w->text.buffer.bytes + w->next_poll;
    return out;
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

char *start_line(writer *w, char *out) {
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

/* ---- Entering a container ---- */

/* Comparing with one landmark finds any cycle within three rounds. Callbacks must not run twice. */
INLINE bool closes_cycle(const writer *w, const frame *f) {
    if (LIKELY(w->is_strict)) return f->holder == f->parent->landmark;
    const frame *outer = f->parent;
    while (outer != NULL && outer->holder != f->holder) outer = outer->parent;
    return outer != NULL;
}

INLINE bool frame_enter(const writer *w, frame *f, const frame *parent, value holder, bool keyed) {
    unsigned depth = parent->depth + 1;
    *f = (frame){.parent = parent,
                 .holder = holder,
                 .landmark = (depth & parent->depth) == 0 ? holder : parent->landmark,
                 .depth = depth,
                 .keyed = keyed};
    if (UNLIKELY(depth > ARK_ASON_MAX_DEPTH || closes_cycle(w, f))) return refuse_nesting(w, f);
    return stack_check(w->text.env);
}

/* ---- Arrays and their like ---- */

INLINE bool is_finite_double(value v) { return value_is_double(v) && isfinite(value_double(v)); }

INLINE char *write_item(writer *w, char *out, const frame *f, value v) {
    if (!is_finite_double(v) || UNLIKELY(out == NULL)) return write_member(w, out, f, v);
    out = put_double_in_series(out, v, w->is_strict);
    *out = ',';
    return out + 1;
}

static NOINLINE char *write_array_in_scope(writer *w, char *out, const frame *parent, array *a) {
    frame f;
    if (UNLIKELY(!frame_enter(w, &f, parent, cell_value(a), false))) return NULL;
    READ_SCOPE(w->text.env, a);
    bool indented = is_indented(w);
    out = open_bracket(w, out, '[', indented);
    for (size_t i = 0, count = array_length(a); i < count; i++) {
        f.key = small_integer_value((int64_t)i);
        if (UNLIKELY((out = checkpoint(w, out, &f)) == NULL)) return NULL;
        value item = with_hooks(w, &f, array_at(a, i));
        if (UNLIKELY(item == VALUE_EMPTY)) return NULL;
        out = write_item(w, begin_member(w, out, indented), &f, item);
        if (UNLIKELY(out == NULL)) return NULL;
    }
    return close_bracket(w, out, ']', indented);
}

/* It cannot be refused, and writing it is no safepoint. */
INLINE bool needs_no_frame(value v) {
    return value_is_double(v) ? is_finite_double(v) : value_kind(v) <= ark_kind_string;
}

/* The first `count` items, or NULL if a writer has just moved them. */
INLINE const slot *first_items(const array *a, size_t count) {
    const vector *store = value_cell(slot_load(&a->store));
    size_t start = LOAD_ACQUIRE(&a->start);
    return start + count <= vector_length(store) ? &store->items[start] : NULL;
}

/* Taking the scope would cost as much as writing a short array, and make its writers fail. */
char *write_array(writer *w, char *out, const frame *parent, array *a) {
    uint64_t stamp = access_stamp(&a->base);
    size_t count = array_length(a);
    value few[FEW_ITEMS];
    if (count > FEW_ITEMS || !w->is_bare || parent->depth == ARK_ASON_MAX_DEPTH)
        return write_array_in_scope(w, out, parent, a);
    const slot *items = count > 0 ? first_items(a, count) : NULL;
    if (count > 0 && items == NULL) return write_array_in_scope(w, out, parent, a);
    for (size_t i = 0; i < count; i++)
        if (!needs_no_frame(few[i] = slot_load(&items[i])))
            return write_array_in_scope(w, out, parent, a);
    if (UNLIKELY(!access_unchanged(&a->base, stamp)))
        return write_array_in_scope(w, out, parent, a);
    if (UNLIKELY((out = output_room(&w->text, out, 1)) == NULL)) return NULL;
    if (count == 0) return mempcpy(out, "[]", 2);
    *out++ = '[';
    for (size_t i = 0; i < count; i++) out = write_item(w, out, parent, few[i]);
    if (LIKELY(out != NULL)) out[-1] = ']';
    return out;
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
static NOINLINE char *write_by_shape(writer *w, char *out, frame *f, bool indented) {
    const object *o = value_cell(f->holder);
    const shape *s = object_shape(o);
    for (uint32_t i = 0; i < s->count; i++) {
        const property *p = &s->table->entries[i];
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
    return out;
}

INLINE char *write_by_plan(writer *w, char *out, frame *f, const planned_key *planned,
                           bool indented) {
    const object *o = value_cell(f->holder);
    for (const planned_key *end = planned + object_shape(o)->count; planned < end; planned++) {
        if (UNLIKELY((out = checkpoint(w, out, f)) == NULL)) return NULL;
        value v = slot_load(object_word(o, planned->word));
        uint32_t length = planned->length;
        f->key = planned->key;
        if (LIKELY(length != 0)) {
            if (UNLIKELY((out = begin_member(w, out, indented)) == NULL)) return NULL;
            memcpy(out, planned->text, PLAN_TEXT_BYTES);
            out += length;
            if (indented) *out++ = ' ';
        } else {
            out = write_key(w, out, planned->key, indented);
        }
        if (UNLIKELY((out = write_member(w, out, f, v)) == NULL)) return NULL;
    }
    return out;
}

INLINE char *write_properties(writer *w, char *out, const frame *parent, value v, bool indented) {
    const planned_key *plan = plan_for(w->plans, object_shape(value_cell(v)));
    frame f;
    if (UNLIKELY(!frame_enter(w, &f, parent, v, true))) return NULL;
    out = open_bracket(w, out, '{', indented);
    out = LIKELY(plan != NULL) ? write_by_plan(w, out, &f, plan, indented)
                               : write_by_shape(w, out, &f, indented);
    return close_bracket(w, out, '}', indented);
}

char *write_shared_object(writer *w, char *out, const frame *parent, value v) {
    if (UNLIKELY(w->plans == NULL)) return write_other(w, out, parent, v);
    return UNLIKELY(is_indented(w)) ? write_properties(w, out, parent, v, true)
                                    : write_properties(w, out, parent, v, false);
}

int compare_names(const void *a, const void *b) {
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

/* ---- All the rest ---- */

static NOINLINE char *write_other_object(writer *w, char *out, const frame *parent, value v) {
    ark_kind kind = value_kind(v);
    bool is_table = kind_is_keyed(kind) && w->options->dialect != ark_ason_dialect_json,
         holds_numbers = kind == ark_kind_typed_array || kind == ark_kind_bit_vector,
         has_elements = kind == ark_kind_tuple || (holds_numbers && w->is_strict);
    frame f;
    if (!frame_enter(w, &f, parent, v, is_table ? kind != ark_kind_set : !has_elements))
        return NULL;
    if (is_table) return write_keyed(w, out, &f);
    if (has_elements) return write_elements(w, out, &f);
    if (w->is_strict && kind != ark_kind_object) return refuse_value(w, parent, v);
    if (holds_numbers && value_is_shared_object(v)) return mempcpy(out, "{}", 2);
    return write_listed_object(w, out, &f);
}

char *write_other(writer *w, char *out, const frame *parent, value v) {
    ark_kind kind = value_kind(v);
    if (kind == ark_kind_integer) return put_integer(out, value_integer(v));
    if (kind == ark_kind_bigint && w->options->dialect != ark_ason_dialect_json)
        return put_bigint(&w->text, out, value_cell(v));
    value plain = plain_form(v);
    if (plain != v) return write_value(w, out, parent, plain);
    if (is_left_out(w, v)) return mempcpy(out, "null", 4);
    return kind < ark_kind_object ? refuse_value(w, parent, v)
                                  : write_other_object(w, out, parent, v);
}

/* False if there is no memory. */
static bool take_plans(writer *w, byte_buffer *memory) {
    bool is_new = memory->bytes == NULL;
    if (!buffer_reserve(w->text.env, memory, sizeof(plan_cache))) return false;
    w->plans = (plan_cache *)memory->bytes;
    if (UNLIKELY(is_new || w->plans->overflowed)) plans_clear(w->plans);
    return true;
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
                .is_bare = options->indent == NULL && replacer == VALUE_EMPTY};
    if (options->indent != NULL) {
        w.indent_length = strlen(options->indent);
        w.indents_with_spaces = strspn(options->indent, " ") == w.indent_length;
        w.text.non_ascii = !bytes_are_ascii(options->indent, w.indent_length);
    }
    uint32_t mark = env->top;
    byte_buffer plans = buffer_take(&space->spare_plans);
    bool follows_shapes = is_strict && !options->sort_keys;
    char *end = !follows_shapes || take_plans(&w, &plans) ? write_document(&w, v, replacer) : NULL;
    buffer_give_back(&space->spare_plans, plans);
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
