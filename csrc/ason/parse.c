#include "ason/parse.h"

#include "object/store.h"

enum { WIDEST_RECORD = 128, LATE_KEYS_PER_SHAPE = 32 };

static parsed parse_array(reader *r, const char *bracket, step **guess);
static parsed parse_object(reader *r, const char *brace, step **guess);
static parsed parse_map(reader *r, const char *brace, step **guess);

INLINE parsed parse_value(reader *r, const char *at, step **guess, const void *type) {
    (void)type;
    for (;; at = skip_space(r, at)) {
        char first = byte_at(r, at);
        if (first == '"') return read_string(r, at);
        if (is_digit(first) || first == '-') return read_number(r, at);
        if (first == '{')
            return (UNLIKELY(r->objects == ark_ason_return_map) ? parse_map : parse_object)(r, at,
                                                                                            guess);
        if (first == '[') return parse_array(r, at, guess);
        if (first > ' ' || !is_space(first)) return read_literal(r, at);
    }
}

parsed parse_any(reader *r, const char *at, step **guess, const void *type) {
    return parse_value(r, at, guess, type);
}

static parsed parse_array(reader *r, const char *bracket, step **guess) {
    size_t base = r->top;
    const char *next = read_items(r, bracket, guess, parse_value, NULL);
    return LIKELY(next != NULL) ? (parsed){pop_array(r, base), next} : PARSE_FAILED;
}

static parsed parse_map(reader *r, const char *brace, step **guess) {
    size_t base = r->top;
    const char *next = read_entries(r, brace, guess, parse_any, NULL);
    return next != NULL ? (parsed){pop_map(r, base, ark_kind_map), next} : PARSE_FAILED;
}

/* As upstream's, it is of field type NONE and not configurable. */
INLINE property parsed_property(value key) {
    return shared_property(key, PROPERTY_WRITABLE | PROPERTY_ENUMERABLE, ark_field_none, 0,
                           VALUE_EMPTY);
}

/*
 * Once most of the steps are taken, new keys are more likely data than names. Some still join the
 * tree of shapes, so that records among the dictionaries get their shapes in the end.
 */
static bool looks_like_dictionary(workspace *space, const shape *s) {
    return s->count >= WIDEST_RECORD ||
           (space->step_count > MAX_STEPS / 4 * 3 && ++space->late_keys % LATE_KEYS_PER_SHAPE != 0);
}

/* For the first key of a dictionary's rest, it ends the steps and sets `dictionary_key`. */
static bool add_key(reader *r, const void *so_far, const token_text *name, step *result) {
    value key = key_from_bytes(r->env, name->bytes, name->length);
    if (key == VALUE_EMPTY) return false;
    if (!r->is_local && looks_like_dictionary(r->space, so_far)) {
        r->dictionary_key = key;
        result->origin = 0;
        return true;
    }
    property wanted = r->is_local ? local_property(key, PROPERTY_ATTRIBUTES) : parsed_property(key);
    shape *s = shape_with(r->env, (shape *)so_far, &wanted);
    if (s == NULL) return false;
    if (s->is_dictionary) result->origin = 0;
    result->shape = s;
    result->count = s->count;
    result->position = wanted.word - (wanted.word >= s->words); /* less a local's overflow word */
    return true;
}

static NOINLINE value pop_local_object(reader *r, size_t base, const shape *s) {
    uint32_t last = s->words - 1;
    vector *overflow = NULL;
    if (s->count >= last && (overflow = pop_vector(r, base + last)) == NULL) return VALUE_EMPTY;
    value *words = reader_stack(r) + base;
    for (uint32_t i = s->count + 1; i < last; i++) words[i] = VALUE_EMPTY;
    words[last] = cell_value(overflow);
    return pop_object(r, base, s);
}

/* Above the values of `s` lie keys and values in turn. The values move down into their places. */
static value pop_dictionary(reader *r, size_t base, const shape *s) {
    value *words = reader_stack(r) + base, *end = reader_stack(r) + r->top,
          *pair = words + s->words;
    shape *dictionary = shape_as_roomy_dictionary(r->env, s, (size_t)(end - pair) / 2);
    if (dictionary == NULL) return VALUE_EMPTY;
    const property model = parsed_property(VALUE_EMPTY);
    for (; pair < end; pair += 2)
        words[dictionary_add_shared(dictionary, pair[0], &model)] = pair[1];
    return pop_object(r, base, dictionary);
}

/* The rest of an object, from the value of `dictionary_key`. Its table is sized just once. */
static NOINLINE parsed parse_dictionary(reader *r, const char *at, size_t base, shape *s,
                                        step **guess) {
    value key = r->dictionary_key;
    r->dictionary_key = VALUE_EMPTY;
    reader_stack(r)[base] = cell_value(s);
    for (size_t top = base + s->words;;) {
        reader_stack(r)[top] = key;
        r->top = ++top;
        parsed member = reader_poll(r, at) ? parse_value(r, at, guess, NULL) : PARSE_FAILED;
        if (member.v == VALUE_EMPTY) return PARSE_FAILED;
        reader_stack(r)[top++] = member.v;
        r->top = top;
        token_text name;
        if ((at = read_key(r, member.next, false, &name)) == NULL) return PARSE_FAILED;
        if (name.bytes == NULL) break;
        if ((key = key_from_bytes(r->env, name.bytes, name.length)) == VALUE_EMPTY)
            return PARSE_FAILED;
    }
    r->depth--;
    return (parsed){pop_dictionary(r, base, s), at};
}

/* The stack holds the shape so far, then the values in its order. */
static parsed parse_object(reader *r, const char *brace, step **guess) {
    if (UNLIKELY(!reader_descend(r, brace))) return PARSE_FAILED;
    size_t base = r->top;
    shape *s = r->root_shape;
    step one_off;
    one_off.inner = &r->space->no_step;
    const char *at = brace + 1;
    for (;;) {
        step *taken =
            take_step(r, &at, guess, cell_value(s), s == r->root_shape, add_key, s, &one_off);
        if (UNLIKELY(taken == NULL)) return PARSE_FAILED;
        size_t place = base + taken->position;
        if (place == base) break;
        s = taken->shape;
        reader_stack(r)[base] = cell_value(s);
        reader_stack(r)[place] = VALUE_EMPTY;
        r->top = base + 1 + taken->count;
        if (UNLIKELY(!reader_poll(r, at))) return PARSE_FAILED;
        parsed member = parse_value(r, at, &taken->inner, NULL);
        if (UNLIKELY(member.v == VALUE_EMPTY)) return PARSE_FAILED;
        reader_stack(r)[place] = member.v;
        at = member.next;
        guess = &taken->next;
    }
    if (UNLIKELY(r->dictionary_key != VALUE_EMPTY))
        return parse_dictionary(r, at, base, s, &one_off.inner);
    r->depth--;
    return (parsed){UNLIKELY(r->is_local) ? pop_local_object(r, base, s) : pop_object(r, base, s),
                    at};
}

value ason_parse(napi_env env, const char *text, size_t length, bool is_trusted,
                 const ark_ason_parse_options *options) {
    reader r;
    if (!reader_open(&r, env, text, length, is_trusted, options)) return VALUE_EMPTY;
    return reader_close(&r, parse_any(&r, r.start, &r.space->first_step, NULL));
}
