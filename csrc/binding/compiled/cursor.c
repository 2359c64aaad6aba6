#include "binding/compiled/cursor.h"

#include "binding/compiled/native.h"
#include "binding/compiled/sync.h"
#include "binding/compiled/text.h"

static bool is_shared_map(value v) {
    return jit_has_shape(v, jit_shapes.map) || jit_has_shape(v, jit_shapes.concurrent_map);
}

static bool is_mapping(value v) { return jit_local_as(v, KIND_JIT_DICT) || is_shared_map(v); }

bool jit_is_read_by_position(jit_run *run, value v) {
    return jit_local_as(v, KIND_JIT_LIST) || value_is(v, KIND_JIT_TUPLE) ||
           jit_is_shared_sequence(run, v);
}

/* Sets up a cursor, in the heap or not, but for its header. */
static bool start(jit_run *run, jit_cursor *cursor, value source, jit_part part, bool backwards) {
    const jit_cursor *view = jit_local_as(source, KIND_JIT_VIEW);
    if (view != NULL) {
        source = jit_word(&view->local.store);
        part = view->part;
    }
    jit_table *dict = jit_local_as(source, KIND_JIT_DICT);
    jit_deque *deque = jit_local_as(source, KIND_JIT_DEQUE);
    jit_text text;
    size_t end = 0;
    *cursor = (jit_cursor){.local.store = {source}, .part = part, .backwards = backwards};
    if (dict != NULL) {
        cursor->walk = JIT_OVER_DICT;
        cursor->local.length = dict->local.length;
        end = dict->used;
    } else if (deque != NULL) {
        cursor->walk = JIT_OVER_DEQUE;
        cursor->changes = deque->changes;
        cursor->local.length = end = deque->local.length;
    } else if (jit_text_of(source, &text)) {
        cursor->walk = JIT_OVER_TEXT;
        end = text.length;
    } else if (jit_is_read_by_position(run, source)) {
        value length = jit_length(run, source);
        if (length == VALUE_EMPTY) return false;
        cursor->walk = JIT_BY_INDEX;
        cursor->local.length = end = (size_t)value_integer(length);
    } else {
        cursor->walk = JIT_OVER_MAP;
        return jit_keyed_start(source, backwards, &cursor->keyed);
    }
    cursor->position = backwards ? end : 0;
    return true;
}

static value new_cursor(jit_run *run, unsigned kind, value source, jit_part part, bool backwards) {
    jit_cursor *made = heap_allocate(run->mutator, sizeof *made, WITH_REFERENCES);
    if (made == NULL || !start(run, made, source, part, backwards)) return VALUE_EMPTY;
    cell_init(made, kind | CELL_LOCAL, 0);
    void *container = jit_store_of(&made->local);
    if (made->walk == JIT_OVER_DICT) ((jit_table *)container)->has_had_cursor = true;
    if (made->walk == JIT_OVER_DEQUE) ((jit_deque *)container)->has_had_cursor = true;
    return cell_value(made);
}

static value next_of_mapping(jit_run *run, jit_cursor *cursor, value source) {
    /* The pair comes first, since a step cannot be taken back. */
    jit_tuple *pair = NULL;
    if (cursor->part == JIT_ITEMS) {
        pair = value_cell(jit_tuple_new(run, (value[]){VALUE_NULL, VALUE_NULL}, 2));
        if (pair == NULL) return VALUE_EMPTY;
    }
    value key = VALUE_EMPTY, item = cursor->walk == JIT_OVER_DICT
                                        ? jit_dict_step(run, cursor, &key)
                                        : jit_keyed_next(run, source, &cursor->keyed, &key);
    if (item == VALUE_EMPTY || item == JIT_END) return item;
    cursor->taken += cursor->walk == JIT_OVER_MAP;
    if (pair == NULL) return cursor->part == JIT_KEYS ? key : item;
    slot_init(&pair->items[0], key);
    slot_init(&pair->items[1], item);
    return cell_value(pair);
}

static value next_of_deque(jit_cursor *cursor, const jit_deque *deque) {
    bool has_ended = cursor->taken == cursor->local.length;
    if (has_ended && cursor->backwards) return JIT_END;
    if (deque->local.twin != VALUE_EMPTY || deque->changes != cursor->changes) return VALUE_EMPTY;
    if (has_ended) return JIT_END;
    return jit_word(
        jit_deque_place(deque, cursor->backwards ? --cursor->position : cursor->position++));
}

static value next_by_index(jit_run *run, jit_cursor *cursor, value source) {
    if (cursor->backwards && cursor->position == 0) return JIT_END;
    value item = jit_item_by_position(run, source, cursor->position - cursor->backwards);
    if (item != VALUE_EMPTY && item != JIT_END)
        cursor->position += cursor->backwards ? SIZE_MAX : 1;
    return item;
}

value jit_cursor_next(jit_run *run, jit_cursor *cursor) {
    value source = jit_word(&cursor->local.store), item;
    if (source == VALUE_EMPTY) return VALUE_EMPTY;
    switch (cursor->walk) {
    case JIT_OVER_DEQUE: item = next_of_deque(cursor, value_cell(source)); break;
    case JIT_BY_INDEX: item = next_by_index(run, cursor, source); break;
    case JIT_OVER_TEXT:
        item = cursor->backwards ? jit_text_previous(run, source, &cursor->position)
                                 : jit_text_next(run, source, &cursor->position);
        break;
    default: return next_of_mapping(run, cursor, source);
    }
    cursor->taken += item != VALUE_EMPTY && item != JIT_END;
    return item;
}

jit_cursor_state jit_cursor_progress(jit_run *run, const jit_cursor *cursor, size_t *passed) {
    const jit_table *dict = jit_store_of(&cursor->local);
    jit_cursor trial = *cursor;
    value key;
    *passed = cursor->taken;
    if (jit_kind_has_twin(cell_kind(dict)) && dict->local.twin != VALUE_EMPTY) return JIT_SOUND;
    switch (cursor->walk) {
    case JIT_OVER_DEQUE:
        if ((key = next_of_deque(&trial, (const void *)dict)) == JIT_END)
            *passed = dict->local.length;
        return key != VALUE_EMPTY ? JIT_SOUND : JIT_SIZE_CHANGED;
    case JIT_OVER_MAP:
        return jit_keyed_next(run, cell_value(dict), &trial.keyed, &key) ? JIT_SOUND
                                                                         : JIT_SIZE_CHANGED;
    case JIT_OVER_DICT:
        if (dict->local.length != cursor->local.length) return JIT_SIZE_CHANGED;
        if (jit_dict_step(run, &trial, &key) == VALUE_EMPTY) return JIT_KEYS_CHANGED;
        *passed = 0;
        for (size_t i = 0; i < dict->used; i++) {
            bool is_behind = (i < cursor->position) != cursor->backwards;
            *passed += is_behind && jit_word(&dict->entries[2 * i]) != VALUE_EMPTY;
            if (i % JIT_SHORT_WORK == 0) mutator_poll(run->mutator);
        }
        return JIT_SOUND;
    default: return JIT_SOUND;
    }
}

/* A cursor is an operand that nothing else uses, so a copy may be used up in its place. */
static bool start_or_copy(jit_run *run, jit_cursor *cursor, value iterable) {
    const jit_cursor *given = jit_local_as(iterable, KIND_JIT_CURSOR);
    if (given != NULL) *cursor = *given;
    return given != NULL || start(run, cursor, iterable, JIT_KEYS, false);
}

static bool borrow_items(value v, jit_items *result) {
    const jit_list *list = jit_local_as(v, KIND_JIT_LIST);
    const jit_tuple *items = value_cell(v);
    if (list != NULL) *result = (jit_items){list->items, list->local.length};
    if (value_is(v, KIND_JIT_TUPLE)) *result = (jit_items){items->items, cell_payload(items)};
    return list != NULL || value_is(v, KIND_JIT_TUPLE);
}

/* It declines if another thread has made the container longer than `expected` meanwhile. */
static jit_list *drain(jit_run *run, jit_cursor *cursor, size_t expected) {
    jit_list *made = jit_may_work(run, expected) ? jit_list_new(run, expected) : NULL;
    for (size_t i = 0; made != NULL; i++) {
        value item = jit_cursor_next(run, cursor);
        if (item == JIT_END) break;
        if (item == VALUE_EMPTY || i == made->capacity) return NULL;
        jit_list_push(run, made, item);
        jit_pace(run, i);
    }
    return made;
}

jit_list *jit_list_of(jit_run *run, value iterable) {
    jit_items all;
    if (borrow_items(iterable, &all)) {
        jit_list *made = jit_may_move(run, all.count) ? jit_list_new(run, all.count) : NULL;
        if (made == NULL) return NULL;
        jit_move(run, jit_store_of(&made->local), made->items, all.items, all.count);
        made->local.length = all.count;
        return made;
    }
    const jit_table *set = jit_local_as(iterable, KIND_JIT_SET);
    if (set != NULL) return set->local.length <= 1 ? jit_table_keys(run, set) : NULL;
    jit_cursor cursor;
    if (!start_or_copy(run, &cursor, iterable)) return NULL;
    value length = jit_length(run, jit_word(&cursor.local.store));
    return length != VALUE_EMPTY ? drain(run, &cursor, (size_t)value_integer(length)) : NULL;
}

bool jit_all_items(jit_run *run, value iterable, jit_items *result) {
    return borrow_items(iterable, result) ||
           borrow_items(cell_value(jit_list_of(run, iterable)), result);
}

bool jit_reader_start(jit_run *run, jit_reader *reader, value iterable) {
    const jit_table *set = jit_local_as(iterable, KIND_JIT_SET);
    if (set != NULL) iterable = cell_value(jit_table_keys(run, set));
    reader->taken = 0;
    reader->has_cursor = !borrow_items(iterable, &reader->borrowed);
    return !reader->has_cursor || start_or_copy(run, &reader->cursor, iterable);
}

static value over_mapping(jit_run *run, unsigned kind, value mapping, jit_part part) {
    return is_mapping(mapping) ? new_cursor(run, kind, mapping, part, false) : VALUE_EMPTY;
}

value jit_view_of(jit_run *run, value mapping, jit_part part) {
    return over_mapping(run, KIND_JIT_VIEW, mapping, part);
}

JIT_NATIVE(iter, 1, 1) {
    if (jit_is_read_by_position(run, args[0]) || value_is(args[0], KIND_JIT_CURSOR) ||
        value_is(args[0], ark_kind_channel))
        return args[0];
    return new_cursor(run, KIND_JIT_CURSOR, args[0], JIT_KEYS, false);
}

JIT_NATIVE(iter_reversed, 1, 1) {
    return new_cursor(run, KIND_JIT_CURSOR, args[0], JIT_KEYS, true);
}

JIT_NATIVE(iter_keys, 1, 1) { return over_mapping(run, KIND_JIT_CURSOR, args[0], JIT_KEYS); }
JIT_NATIVE(iter_values, 1, 1) { return over_mapping(run, KIND_JIT_CURSOR, args[0], JIT_VALUES); }
JIT_NATIVE(iter_items, 1, 1) { return over_mapping(run, KIND_JIT_CURSOR, args[0], JIT_ITEMS); }
JIT_NATIVE(dict_keys, 1, 1) { return jit_view_of(run, args[0], JIT_KEYS); }
JIT_NATIVE(dict_values, 1, 1) { return jit_view_of(run, args[0], JIT_VALUES); }
JIT_NATIVE(dict_items, 1, 1) { return jit_view_of(run, args[0], JIT_ITEMS); }
JIT_NATIVE(map_keys, 1, 1) { return jit_view_of(run, args[0], JIT_KEYS); }
JIT_NATIVE(map_values, 1, 1) { return jit_view_of(run, args[0], JIT_VALUES); }
JIT_NATIVE(map_items, 1, 1) { return jit_view_of(run, args[0], JIT_ITEMS); }

JIT_NATIVE(next, 2, 2) {
    if (value_is(args[0], KIND_JIT_CURSOR)) return jit_cursor_next(run, value_cell(args[0]));
    if (value_is(args[0], ark_kind_channel)) return jit_channel_next(run, args[0]);
    if (!value_is_small_integer(args[1])) return VALUE_EMPTY;
    return jit_item_by_position(run, args[0], (size_t)value_integer(args[1]));
}
