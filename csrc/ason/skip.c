/* Passing over values: those of unknown keys, and those that come before a tag. */
#include "ason/typed.h"

static bool ignore_key(reader *r, const void *context, const token_text *name, step *result) {
    (void)r, (void)context, (void)name;
    result->position = UINT32_MAX;
    return true;
}

static parsed skip_object(reader *r, const char *at, step **guess) {
    if (!reader_descend(r, at++)) return PARSE_FAILED;
    step one_off;
    one_off.inner = &r->space->no_step;
    for (bool is_first = true;; is_first = false) {
        step *taken = take_step(r, &at, guess, record_origin(0, is_first), is_first, ignore_key,
                                NULL, &one_off);
        if (taken == NULL) return PARSE_FAILED;
        if (taken->position == 0) break;
        if (!reader_poll(r, at)) return PARSE_FAILED;
        parsed skipped = skip_value(r, at, &taken->inner, NULL);
        if (skipped.v == VALUE_EMPTY) return PARSE_FAILED;
        at = skipped.next;
        guess = &taken->next;
    }
    r->depth--;
    return (parsed){VALUE_NULL, at};
}

/* The end of a short number with no exponent, whose value is not worked out; or else NULL. */
INLINE const char *pass_usual_number(const reader *r, const char *at) {
    const char *bytes = look(r, at), *end = bytes + (*bytes == '-');
    uint64_t unused = 0;
    size_t whole = take_digits(end, &unused), decimals = 1;
    if (whole - 1 >= MOST_EXACT_DIGITS || (*end == '0' && whole > 1)) return NULL;
    end += whole;
    if (*end == '.') end += 1 + (decimals = take_digits(end + 1, &unused));
    return decimals - 1 < MOST_EXACT_DIGITS && (*end | ' ') != 'e' ? at + (end - bytes) : NULL;
}

parsed skip_value(reader *r, const char *at, step **guess, const void *type) {
    at = skip_space(r, at);
    char first = byte_at(r, at);
    size_t base = r->top;
    token_text text;
    if (first == '{') return skip_object(r, at, guess);
    if (first != '"' && first != '[') {
        const char *next = pass_usual_number(r, at);
        return next != NULL ? (parsed){VALUE_NULL, next} : parse_any(r, at, guess, type);
    }
    at = first == '"' ? read_text(r, at, &text) : read_items(r, at, guess, skip_value, NULL);
    r->top = base;
    return (parsed){at != NULL ? VALUE_NULL : VALUE_EMPTY, at};
}

/* The position of the tag's value. */
static const char *find_tag(reader *r, const char *at, const schema_type *type) {
    const string *wanted = value_cell(type->class_or_tag);
    step *guess = &r->space->no_step;
    for (bool is_first = true;; is_first = false) {
        token_text key;
        if ((at = read_key(r, at, is_first, &key)) == NULL) return NULL;
        if (key.bytes == NULL) return value_cell(missing_field(r, type, type->class_or_tag));
        if (string_has_bytes(wanted, key.bytes, key.length)) return at;
        parsed skipped = reader_poll(r, at) ? skip_value(r, at, &guess, NULL) : PARSE_FAILED;
        if (skipped.v == VALUE_EMPTY) return NULL;
        at = skipped.next;
    }
}

static COLD const schema_type *wrong_tag(reader *r, const char *at, const schema_type *type) {
    step *guess = &r->space->no_step;
    value tag = parse_any(r, at, &guess, NULL).v;
    if (tag != VALUE_EMPTY) wrong_value(r, type, tag);
    failed_at_key(r, type->class_or_tag);
    return NULL;
}

static value look_up_tag(reader *r, const char *at, const schema_type *type) {
    char first = byte_at(r, at);
    if (first == '"') {
        token_text text;
        if (read_text(r, at, &text) == NULL) return VALUE_EMPTY;
        table_key key = key_of_text(text.bytes, text.length, false);
        return map_get(r->env, value_cell(type->choices), &key);
    }
    if (!is_digit(first) && first != '-') return VALUE_REMOVED;
    value number = read_number(r, at).v;
    return number != VALUE_EMPTY ? map_lookup(r->env, value_cell(type->choices), number) : number;
}

const schema_type *choose_by_tag(reader *r, const char *brace, const schema_type *type) {
    const char *checkpoint = r->checkpoint;
    const char *at = reader_descend(r, brace) ? find_tag(r, brace + 1, type) : NULL;
    value position = at != NULL ? look_up_tag(r, at, type) : VALUE_EMPTY;
    if (position == VALUE_EMPTY) return NULL;
    if (!value_is_small_integer(position) ||
        (uint64_t)value_integer(position) >= type->member_count)
        return wrong_tag(r, at, type);
    /* The object is read again, and the stack has room only for what the old checkpoint allowed. */
    r->checkpoint = checkpoint;
    r->depth--;
    return type->members[value_integer(position)].type;
}
