#include "ason/parse.h"

#include "object/store.h"

static parsed parse_array(reader *r, const char *bracket, step **guess);
static parsed parse_object(reader *r, const char *brace, step **guess);
static parsed parse_map(reader *r, const char *brace, step **guess);

INLINE parsed parse_value(reader *r, const char *at, step **guess, const void *type) {
    (void)type;
    for (;; at = skip_space(r, at)) {
        char first = peek(r, at);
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
    return next != NULL ? (parsed){pop_map(r, base), next} : PARSE_FAILED;
}

/* As upstream's, a shared object's properties are of field type NONE and not configurable. */
static bool add_key(reader *r, const void *so_far, const token_text *name, step *result) {
    value key = key_from_bytes(r->env, name->bytes, name->length);
    if (key == VALUE_EMPTY) return false;
    property wanted = r->is_local ? local_property(key, PROPERTY_ATTRIBUTES)
                                  : shared_property(key, PROPERTY_WRITABLE | PROPERTY_ENUMERABLE,
                                                    ark_field_none, 0, VALUE_EMPTY);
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

/* The stack holds the shape so far, then the values in its order. */
static parsed parse_object(reader *r, const char *brace, step **guess) {
    if (UNLIKELY(!reader_descend(r, brace))) return PARSE_FAILED;
    size_t base = r->top;
    shape *s = r->root_shape;
    step one_off;
    one_off.inner = &r->space->no_step;
    const char *at = brace + 1;
    for (;;) {
        step *taken = *guess;
        if (LIKELY(step_matches(r, taken, cell_value(s), at))) {
            at += taken->length;
        } else {
            const char *after = at;
            taken = read_step(r, &after, guess, cell_value(s), s == r->root_shape, add_key, s,
                              &one_off);
            if (taken == NULL) return PARSE_FAILED;
            at = after;
        }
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
