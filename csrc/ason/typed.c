/* Builds the values that a schema describes. */
#include "ason/typed.h"

#include "ason/aliases.h"
#include "ason/formats.h"
#include "containers/immutable.h"
#include "object/number_text.h"

static parsed read_member(reader *r, const char *at, step **guess, const void *type);

INLINE token_sort scalar_sort(value v) {
    return value_is_double(v)                              ? TOKEN_DOUBLE
           : value_is_small_integer(v) || value_is_cell(v) ? TOKEN_INTEGER
           : v == VALUE_NULL                               ? TOKEN_NULL
                                                           : TOKEN_BOOLEAN;
}

/* ---- Choices and hooks ---- */

static value run_hook(reader *r, const schema_type *type, uint32_t hook, value v) {
    const ark_ason_typing *typing = ((typed_reader *)r)->typing;
    napi_env env = r->env;
    uint32_t mark = env->top;
    napi_value argument = reader_pin(r) ? handle_new(env, v) : NULL;
    value result = VALUE_EMPTY;
    if (argument != NULL) {
        call frame;
        host_code_begin(env, &frame);
        napi_value made = typing->run_hook(env, hook, argument, typing->data);
        env_resume(env);
        result = handle_value(env, made);
        frame_close(env, &frame);
    }
    reader_unpin(r, mark);
    if (argument == NULL || env->exception != VALUE_EMPTY) return VALUE_EMPTY;
    if (result == VALUE_EMPTY) return wrong_value(r, type, v);
    return value_is_sendable(result)
               ? result
               : throw_type_error(env, ark_cause_not_sendable, "A hook must give a sendable value");
}

static value refine_slowly(reader *r, const schema_type *type, value v) {
    if (v == VALUE_EMPTY) return v;
    value chosen = type->choices != VALUE_EMPTY ? map_lookup(r->env, value_cell(type->choices), v)
                                                : VALUE_REMOVED;
    if (LIKELY(chosen != VALUE_REMOVED)) return chosen;
    return type->hook != 0 ? run_hook(r, type, type->hook, v) : wrong_value(r, type, v);
}

INLINE parsed refine(reader *r, const schema_type *type, parsed read) {
    return LIKELY(!type->is_refined) ? read : (parsed){refine_slowly(r, type, read.v), read.next};
}

/* A string that is among the choices, or in the format, need never be made. */
static value refine_text(reader *r, const schema_type *type, token_text text) {
    value known = VALUE_REMOVED;
    if (type->choices != VALUE_EMPTY) {
        table_key key = key_of_text(text.bytes, text.length, false);
        known = map_get(r->env, value_cell(type->choices), &key);
    }
    if (known == VALUE_REMOVED && type->format >= ark_ason_format_date)
        known = format_read(r->env, type->format, value_cell(type->class_or_tag), text.bytes,
                            text.length);
    if (known != VALUE_REMOVED) return known;
    return refine_slowly(r, type,
                         cell_value(string_new(r->env, text.bytes, text.length, text.flags)));
}

static parsed read_refined_string(reader *r, const char *quote, const schema_type *type) {
    token_text text;
    const char *next = read_text(r, quote, &text);
    return next != NULL ? (parsed){refine_text(r, type, text), next} : PARSE_FAILED;
}

/* ---- Records ---- */

/* Sets the member's place among the words of an instance. An unknown key gets UINT32_MAX. */
static bool find_field(reader *r, const void *instances, const token_text *name, step *result) {
    const shape *s = instances;
    const property *field = NULL;
    if (aliases_of(s) != NULL) {
        for (uint32_t i = class_first_field(s); field == NULL && i < s->count; i++)
            if (string_has_bytes(value_cell(json_key(s, i)), name->bytes, name->length))
                field = &s->table->entries[i];
    } else {
        value key = key_from_bytes(r->env, name->bytes, name->length);
        if (key == VALUE_EMPTY) return false;
        field = shape_search(s, key);
    }
    bool is_known = field != NULL && !(field->flags & PROPERTY_VESTIGE);
    result->position = is_known ? field->word : UINT32_MAX;
    return true;
}

static NOINLINE value fall_back(reader *r, const schema_type *type, const schema_member *field,
                                const shape *s, uint32_t position) {
    switch (field->fallback) {
    case ark_ason_fallback_undefined: return VALUE_UNDEFINED;
    case ark_ason_fallback_empty_array: return cell_value(array_new(r->env, 0, false));
    case ark_ason_fallback_empty_map: return cell_value(map_new(r->env, ark_kind_map, 0, false));
    case ark_ason_fallback_empty_set: return cell_value(map_new(r->env, ark_kind_set, 0, false));
    case ark_ason_fallback_hook: return run_hook(r, type, field->hook, VALUE_UNDEFINED);
    default: break;
    }
    value preset = class_default(value_cell(type->class_or_tag), position);
    return preset != VALUE_EMPTY ? preset : missing_field(r, type, json_key(s, position));
}

/* The class has the last word on every value, whatever the schema or a hook says. */
INLINE value pop_record(reader *r, size_t base, const schema_type *type, const shape *s) {
    for (uint32_t first = class_first_field(s), i = first; i < s->count; i++) {
        const property *field = &s->table->entries[i];
        value v = reader_stack(r)[base + 1 + i];
        if (v == VALUE_EMPTY) {
            const schema_member *described = &type->members[i - first];
            if ((v = fall_back(r, type, described, s, i)) == VALUE_EMPTY) return v;
            reader_stack(r)[base + 1 + i] = v;
            if (described->fallback <= ark_ason_fallback_undefined) continue;
        }
        if (LIKELY(field->fast_accepts & value_sort(v))) continue;
        if (value_is_shared_object(v) && (field->mask & ark_field_sendable) &&
            field->classes == cell_value(object_shape(value_cell(v))->class_function))
            continue;
        if ((v = field_convert(r->env, field, v, NUMBERS_EXACT)) == VALUE_EMPTY) return v;
        reader_stack(r)[base + 1 + i] = v;
    }
    return pop_object(r, base, s);
}

INLINE parsed read_typed(reader *r, const char *at, step **guess, const void *type);

/* The stack holds the instance's words, each empty until its key comes. */
static parsed read_record(reader *r, const char *at, step **guess, const schema_type *type) {
    const shape *s = class_instance_shape(value_cell(type->class_or_tag));
    size_t base = r->top;
    if (UNLIKELY(!reader_descend(r, at) || !reader_reserve(r, s->words))) return PARSE_FAILED;
    memset(reader_stack(r) + base, 0, s->words * sizeof(value));
    uint32_t first_word = 1 + class_first_field(s);
    if (first_word > 1) reader_stack(r)[base + 1] = VALUE_UNDEFINED;
    r->top += s->words;
    step one_off;
    one_off.inner = &r->space->no_step;
    at++;
    for (bool is_first = true;; is_first = false) {
        const char *before = at;
        step *taken = take_step(r, &at, guess, record_origin(type->id, is_first), is_first,
                                find_field, s, &one_off);
        if (UNLIKELY(taken == NULL)) return PARSE_FAILED;
        uint32_t word = taken->position;
        if (word == 0) break;
        if (UNLIKELY(!reader_poll(r, at))) return PARSE_FAILED;
        parsed found;
        if (LIKELY(word != UINT32_MAX)) {
            found = read_typed(r, at, &taken->inner, type->members[word - first_word].type);
            if (UNLIKELY(found.v == VALUE_EMPTY)) return failed_at_key(r, json_key(s, word - 1));
            reader_stack(r)[base + word] = found.v;
        } else if (r->rules.forbids_unknown) {
            return unknown_field(r, type, before, is_first);
        } else if ((found = skip_value(r, at, &taken->inner, NULL)).v == VALUE_EMPTY) {
            return PARSE_FAILED;
        }
        at = found.next;
        guess = &taken->next;
    }
    r->depth--;
    return (parsed){pop_record(r, base, type, s), at};
}

/* ---- Maps ---- */

static value convert_key(reader *r, const schema_type *type, value key) {
    const schema_type *handler = type->handlers[TOKEN_STRING];
    const string *text = value_cell(key);
    if (handler != NULL)
        return handler->is_refined ? refine_text(r, handler,
                                                 (token_text){text->bytes, string_length(text),
                                                              cell_header(text) & STRING_ASCII})
                                   : key;
    uint32_t mark = r->env->top;
    bool may_be_scalar = strchr("[{\"", text->bytes[0]) == NULL && text->bytes[0] > ' ' &&
                         (uint8_t)text->bytes[0] < 0x80 &&
                         text->bytes[string_length(text) - 1] > ' ';
    value v = may_be_scalar && reader_pin(r)
                  ? ason_parse(r->env, text->bytes, string_length(text), true,
                               &(ark_ason_parse_options){.big_int_mode = ark_ason_exact_integers})
                  : VALUE_EMPTY;
    reader_unpin(r, mark);
    if (r->env->out_of_memory) return VALUE_EMPTY;
    r->env->exception = VALUE_EMPTY;
    handler = v != VALUE_EMPTY ? type->handlers[scalar_sort(v)] : NULL;
    if (handler == NULL) return wrong_value(r, type, key);
    if (handler->kind == ark_ason_type_double)
        v = double_value(number_from_text(text->bytes, string_length(text)));
    return refine(r, handler, (parsed){v, NULL}).v;
}

static parsed read_map(reader *r, const char *brace, step **guess, const schema_type *type) {
    size_t base = r->top;
    const char *next = read_entries(r, brace, guess, read_member, type->members[1].type);
    if (next == NULL)
        return (r->top - base) % 2 == 1 ? failed_at_key(r, reader_stack(r)[r->top - 1])
                                        : PARSE_FAILED;
    const schema_type *keys = type->members[0].type;
    if (keys->handlers[TOKEN_STRING] != keys || keys->is_refined) {
        for (size_t at = base; at < r->top; at += 2) {
            value key = convert_key(r, keys, reader_stack(r)[at]);
            if (key == VALUE_EMPTY) return failed_at_key(r, reader_stack(r)[at]);
            reader_stack(r)[at] = key;
        }
    }
    ark_kind kind = type->kind == ark_ason_type_map ? ark_kind_map : ark_kind_concurrent_map;
    return (parsed){pop_map(r, base, kind), next};
}

/* ---- Arrays, sets and tuples ---- */

static value pop_set(reader *r, size_t base) {
    map *set = map_new(r->env, ark_kind_set, r->top - base, false);
    for (size_t at = base; set != NULL && at < r->top; at++) {
        table_key key = key_of_value(reader_stack(r)[at]);
        key.as_python = r->rules.keys_as_python;
        if (!map_put(r->env, set, &key, VALUE_TRUE)) return VALUE_EMPTY;
    }
    r->top = base;
    return cell_value(set);
}

static value pop_tuple(reader *r, size_t base, value tag) {
    size_t count = r->top - base;
    r->top = base;
    tuple *t = tuple_start(
        r->env, tag != VALUE_EMPTY ? value_cell(tag) : immutable_tag(r->env, ark_kind_tuple, NULL),
        count);
    if (t == NULL) return VALUE_EMPTY;
    for (size_t i = 0; i < count; i++) slot_init(&t->items[i], reader_stack(r)[base + i]);
    return tuple_finish(r->env, t);
}

typedef struct {
    const schema_type *type;
    size_t base;
} tuple_in_progress;

/* Surplus items are skipped, so that the error can count them. */
static parsed read_fixed_item(reader *r, const char *at, step **guess, const void *context) {
    const tuple_in_progress *t = context;
    size_t index = r->top - t->base;
    return index < t->type->member_count ? read_member(r, at, guess, t->type->members[index].type)
                                         : skip_value(r, at, guess, NULL);
}

static parsed read_fixed_tuple(reader *r, const char *bracket, step **guess,
                               const schema_type *type) {
    tuple_in_progress t = {type, r->top};
    const char *next = read_items(r, bracket, guess, read_fixed_item, &t);
    size_t count = r->top - t.base;
    if (next == NULL) return failed_at_index(r, count);
    return (parsed){count == type->member_count
                        ? pop_tuple(r, t.base, type->class_or_tag)
                        : note_mismatch(r, "expected an array of length %u, got one of length %zu",
                                        type->member_count, count),
                    next};
}

static parsed read_sequence(reader *r, const char *bracket, step **guess, const schema_type *type) {
    if (type->kind == ark_ason_type_fixed_tuple) return read_fixed_tuple(r, bracket, guess, type);
    size_t base = r->top;
    const char *next = read_items(r, bracket, guess, read_typed, type->members[0].type);
    if (UNLIKELY(next == NULL)) return failed_at_index(r, r->top - base);
    return (parsed){LIKELY(type->kind == ark_ason_type_array) ? pop_array(r, base)
                    : type->kind == ark_ason_type_set         ? pop_set(r, base)
                                                              : pop_tuple(r, base, VALUE_EMPTY),
                    next};
}

/* ---- Choosing among them ---- */

/* Under its own mode for BigInts, which the typed parts do not follow. */
static parsed read_untyped(reader *r, const char *at, step **guess) {
    r->big_ints = ((typed_reader *)r)->untyped_big_ints;
    parsed read = parse_any(r, at, guess, NULL);
    r->big_ints = ark_ason_exact_integers;
    return read;
}

static parsed read_other_object(reader *r, const char *brace, step **guess,
                                const schema_type *type) {
    if (type->kind == ark_ason_type_tagged) {
        const schema_type *chosen = choose_by_tag(r, brace, type);
        return chosen != NULL ? read_member(r, brace, guess, chosen) : PARSE_FAILED;
    }
    if (type->kind != ark_ason_type_object) return read_map(r, brace, guess, type);
    ark_ason_return_type usual = r->objects;
    r->objects = ark_ason_return_object;
    parsed read = read_untyped(r, brace, guess);
    r->objects = usual;
    return read;
}

/* For a scalar that the type does not take as it is. */
static NOINLINE parsed convert_scalar(reader *r, const schema_type *type, parsed read) {
    token_sort sort = scalar_sort(read.v);
    if (!r->rules.is_lenient || (sort != TOKEN_INTEGER && sort != TOKEN_DOUBLE))
        return wrong_token(r, type, sort);
    const schema_type *whole = type->handlers[TOKEN_INTEGER], *text = type->handlers[TOKEN_STRING];
    int64_t integer;
    if (whole != NULL && double_as_integer(value_double(read.v), &integer))
        return refine(r, whole, (parsed){integer_value(r->env, integer), read.next});
    if (text == NULL || text->format != ark_ason_format_datetime)
        return whole != NULL ? (parsed){wrong_value(r, type, read.v), NULL}
                             : wrong_token(r, type, sort);
    value moment =
        value_is_number(read.v)
            ? datetime_from_epoch(r->env, value_cell(text->class_or_tag), value_number(read.v))
            : VALUE_REMOVED;
    return (parsed){moment != VALUE_REMOVED ? moment : wrong_value(r, text, read.v), read.next};
}

INLINE parsed read_scalar(reader *r, const char *at, char first, const schema_type *type) {
    parsed read = is_digit(first) || first == '-' ? read_number(r, at) : read_literal(r, at);
    if (UNLIKELY(read.v == VALUE_EMPTY)) return read;
    token_sort sort = scalar_sort(read.v);
    const schema_type *handler = type->handlers[sort];
    if (UNLIKELY(handler == NULL)) return convert_scalar(r, type, read);
    if (sort == TOKEN_INTEGER && handler->kind == ark_ason_type_double)
        read.v =
            double_value(value_is_number(read.v) ? value_number(read.v)
                                                 : number_from_text(at, (size_t)(read.next - at)));
    if (UNLIKELY(handler->format == ark_ason_format_numeral))
        read.v = cell_value(string_new(r->env, at, (size_t)(read.next - at), STRING_ASCII));
    return refine(r, handler, read);
}

INLINE parsed read_typed(reader *r, const char *at, step **guess, const void *wanted) {
    const schema_type *type = wanted;
    if (UNLIKELY(type->kind == ark_ason_type_any))
        return refine(r, type, read_untyped(r, at, guess));
    at = skip_space(r, at);
    char first = byte_at(r, at);
    if (first == '"') {
        const schema_type *handler = type->handlers[TOKEN_STRING];
        if (UNLIKELY(handler == NULL)) return wrong_token(r, type, TOKEN_STRING);
        return LIKELY(!handler->is_refined) ? read_string(r, at)
                                            : read_refined_string(r, at, handler);
    }
    if (first != '{' && first != '[') return read_scalar(r, at, first, type);
    token_sort sort = first == '{' ? TOKEN_OBJECT : TOKEN_ARRAY;
    const schema_type *handler = type->handlers[sort];
    if (UNLIKELY(handler == NULL)) return wrong_token(r, type, sort);
    return refine(r, handler,
                  first == '[' ? read_sequence(r, at, guess, handler)
                  : handler->kind == ark_ason_type_record
                      ? read_record(r, at, guess, handler)
                      : read_other_object(r, at, guess, handler));
}

static parsed read_member(reader *r, const char *at, step **guess, const void *type) {
    return read_typed(r, at, guess, type);
}

value ason_parse_by_rules(napi_env env, const char *text, size_t length, bool is_trusted,
                          const ark_ason_typing *typing, const ark_ason_parse_options *options,
                          parse_rules rules, size_t *lines) {
    typed_reader typed;
    reader *r = &typed.base;
    if (!reader_open(r, env, text, length, is_trusted, options)) return VALUE_EMPTY;
    r->rules = rules;
    typed.typing = typing;
    typed.mismatch = NULL;
    typed.untyped_big_ints = r->big_ints;
    if (typing != NULL) r->big_ints = ark_ason_exact_integers;
    value_reader read_value = typing != NULL ? read_member : parse_any;
    const schema_type *type = typing != NULL ? typing->schema->types : NULL;
    value result =
        reader_close(r, lines != NULL ? read_lines(r, read_value, type, lines)
                                      : read_value(r, r->start, &r->space->first_step, type));
    if (typed.mismatch != NULL && !env->out_of_memory)
        path_throw(env, &typed.path, ark_cause_field_type, typed.mismatch);
    return env->out_of_memory ? VALUE_EMPTY : result;
}

value ason_parse_typed(napi_env env, const char *text, size_t length, bool is_trusted,
                       const ark_ason_typing *typing, const ark_ason_parse_options *options) {
    return ason_parse_by_rules(env, text, length, is_trusted, typing, options, (parse_rules){0},
                               NULL);
}
