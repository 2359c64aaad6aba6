/* The operators on containers of every sort: length, membership, items, slices and unpacking. */
#include "binding/compiled/cursor.h"
#include "binding/compiled/native.h"
#include "binding/compiled/text.h"

INLINE unsigned kind_of(value v) { return value_is_cell(v) ? cell_kind(value_cell(v)) : 0; }

value jit_length(jit_run *run, value v) {
    const jit_local *local = value_cell(v);
    size_t length;
    switch (kind_of(v)) {
    case KIND_JIT_TUPLE: return jit_size(cell_payload(local));
    case KIND_JIT_LIST:
    case KIND_JIT_DICT:
    case KIND_JIT_SET:
    case KIND_JIT_DEQUE: return jit_local_length(local, &length) ? jit_size(length) : VALUE_EMPTY;
    case KIND_JIT_VIEW: return jit_length(run, jit_word(&local->store));
    default: return jit_is_text(v) ? jit_text_length(run, v) : jit_shared_length(run, v);
    }
}

JIT_NATIVE(builtin_len, 1, 1) { return jit_length(run, args[0]); }

static value contains(jit_run *run, value container, value item) {
    const jit_cursor *view = value_cell(container);
    jit_items all;
    size_t at = 0;
    switch (kind_of(container)) {
    case KIND_JIT_DICT: return jit_dict_has(run, value_cell(container), item);
    case KIND_JIT_SET: return jit_set_has(run, value_cell(container), item);
    case KIND_JIT_DEQUE: return jit_answer_value(jit_deque_search(run, container, item, &at));
    case KIND_JIT_VIEW:
        if (view->part == JIT_KEYS) return contains(run, jit_word(&view->local.store), item);
        if (view->part == JIT_ITEMS) return VALUE_EMPTY;
        __attribute__((fallthrough));
    case KIND_JIT_TUPLE:
    case KIND_JIT_LIST:
        if (!jit_all_items(run, container, &all)) return VALUE_EMPTY;
        return jit_answer_value(jit_search(run, all.items, all.count, item, &at));
    default:
        return jit_is_text(container) ? jit_text_contains(run, container, item)
                                      : jit_shared_contains(run, container, item);
    }
}

JIT_NATIVE(contains, 2, 2) { return contains(run, args[0], args[1]); }

/* False unless the key is an index in range. */
INLINE bool find_place(value key, size_t length, size_t *at) {
    int64_t index;
    return jit_as_index(key, &index) && (*at = jit_place(index, length)) < length;
}

/* The slot of a list or deque that the key names, or NULL. */
INLINE slot *find_slot(value container, value key) {
    jit_list *list = value_cell(container);
    size_t at;
    if (!find_place(key, list->local.length, &at)) return NULL;
    return cell_kind(list) == KIND_JIT_LIST ? &list->items[at]
                                            : jit_deque_place(value_cell(container), at);
}

JIT_NATIVE(getitem, 2, 2) {
    const jit_tuple *items = value_cell(args[0]);
    const slot *place;
    size_t at;
    switch (kind_of(args[0])) {
    case KIND_JIT_TUPLE:
        return find_place(args[1], cell_payload(items), &at) ? jit_word(&items->items[at])
                                                             : VALUE_EMPTY;
    case KIND_JIT_LIST:
    case KIND_JIT_DEQUE:
        return (place = find_slot(args[0], args[1])) != NULL ? jit_word(place) : VALUE_EMPTY;
    case KIND_JIT_DICT: return jit_dict_getitem(run, value_cell(args[0]), args[1]);
    default:
        return jit_is_text(args[0]) ? jit_text_getitem(run, args[0], args[1])
                                    : jit_shared_getitem(run, args[0], args[1]);
    }
}

JIT_NATIVE(setitem, 3, 3) {
    slot *place;
    switch (kind_of(args[0])) {
    case KIND_JIT_LIST:
    case KIND_JIT_DEQUE:
        if ((place = find_slot(args[0], args[1])) == NULL) return VALUE_EMPTY;
        jit_note_stored(run, args[2]);
        jit_put(run, value_cell(args[0]), place, args[2]);
        return VALUE_NULL;
    case KIND_JIT_DICT:
        return jit_none_if(jit_dict_set(run, value_cell(args[0]), args[1], args[2]));
    default: return jit_shared_setitem(run, args[0], args[1], args[2]);
    }
}

JIT_NATIVE(store_item_back, 4, 4) {
    if (value_is_shared_object(args[0]))
        return jit_shared_update(run, args[0], args[1], args[2], args[3]);
    value stored = native_setitem(run, (value[]){args[0], args[1], args[3]}, 3);
    return stored != VALUE_EMPTY ? VALUE_TRUE : VALUE_EMPTY;
}

static bool delete_key(jit_run *run, jit_table *dict, value key) {
    jit_probe probe = jit_table_find(run, dict, JIT_DICT_WIDTH, key);
    if (probe.found == JIT_YES) jit_table_remove(run, dict, probe);
    return probe.found == JIT_YES || (probe.found == JIT_NO && dict->flavor == JIT_COUNTER);
}

JIT_NATIVE(delitem, 2, 2) {
    const jit_local *local = value_cell(args[0]);
    size_t at;
    switch (kind_of(args[0])) {
    case KIND_JIT_LIST:
        return jit_none_if(find_place(args[1], local->length, &at) &&
                           jit_list_reshape(run, value_cell(args[0]), at, 1, 0));
    case KIND_JIT_DEQUE:
        return jit_none_if(find_place(args[1], local->length, &at) &&
                           jit_deque_remove(run, value_cell(args[0]), at));
    case KIND_JIT_DICT: return jit_none_if(delete_key(run, value_cell(args[0]), args[1]));
    default: return jit_shared_delitem(run, args[0], args[1]);
    }
}

INLINE size_t index_in(jit_slice slice, size_t nth) {
    return (size_t)slice.start + nth * (size_t)slice.step;
}

JIT_NATIVE(getslice, 4, 4) {
    unsigned kind = kind_of(args[0]);
    if (jit_is_text(args[0])) return jit_text_getslice(run, args[0], args + 1);
    if (kind != KIND_JIT_LIST && kind != KIND_JIT_TUPLE)
        return jit_shared_getslice(run, args[0], args + 1);
    jit_items all;
    jit_slice slice;
    jit_blank blank;
    if (!jit_all_items(run, args[0], &all) || !jit_slice_of(args + 1, all.count, &slice) ||
        !jit_blank_new(run, kind, slice.count, &blank))
        return VALUE_EMPTY;
    if (slice.step == 1) {
        jit_move(run, blank.holder, blank.items, all.items + slice.start, slice.count);
        return blank.made;
    }
    for (size_t i = 0; i < slice.count; i++) {
        value item = jit_word(&all.items[index_in(slice, i)]);
        heap_store(run->mutator, blank.holder, &blank.items[i], item);
        jit_pace(run, i);
    }
    return blank.made;
}

JIT_NATIVE(setslice, 5, 5) {
    if (!value_is(args[0], KIND_JIT_LIST))
        return jit_shared_setslice(run, args[0], args + 1, args[4]);
    jit_list *list = jit_local_as(args[0], KIND_JIT_LIST);
    value source = args[4] == args[0] ? cell_value(jit_list_of(run, args[4])) : args[4];
    jit_items added;
    jit_slice slice;
    if (list == NULL || !jit_slice_of(args + 1, list->local.length, &slice) ||
        !jit_all_items(run, source, &added) || !jit_may_move(run, added.count))
        return VALUE_EMPTY;
    if (slice.step == 1) {
        if (!jit_list_reshape(run, list, (size_t)slice.start, slice.count, added.count))
            return VALUE_EMPTY;
        jit_move(run, jit_store_of(&list->local), list->items + slice.start, added.items,
                 added.count);
        return VALUE_NULL;
    }
    if (added.count != slice.count) return VALUE_EMPTY;
    for (size_t i = 0; i < slice.count; i++) {
        jit_put(run, &list->local, &list->items[index_in(slice, i)], jit_word(&added.items[i]));
        jit_pace(run, i);
    }
    return VALUE_NULL;
}

JIT_NATIVE(unpack, 2, 2) {
    if (!value_is_small_integer(args[1])) return VALUE_EMPTY;
    if (jit_length(run, args[0]) != args[1]) return VALUE_EMPTY;
    if (value_is(args[0], KIND_JIT_TUPLE) || jit_has_shape(args[0], jit_shapes.tuple))
        return args[0];
    jit_items all;
    if (!jit_all_items(run, args[0], &all) || jit_size(all.count) != args[1]) return VALUE_EMPTY;
    return jit_sequence_of(run, KIND_JIT_TUPLE, all.items, all.count);
}

JIT_NATIVE(unpack_in_place, 2, 2) {
    bool fits = value_is(args[0], KIND_JIT_LIST) && jit_length(run, args[0]) == args[1];
    return fits ? args[0] : native_unpack(run, args, count);
}

JIT_NATIVE(unpack_star, 3, 3) {
    jit_items all;
    jit_blank blank;
    if (!jit_are_small_integers(args[1], args[2]) || args[1] < ZERO_WORD || args[2] < ZERO_WORD)
        return VALUE_EMPTY;
    size_t before = (size_t)value_integer(args[1]), after = (size_t)value_integer(args[2]);
    if (!jit_all_items(run, args[0], &all) || all.count < before + after) return VALUE_EMPTY;
    value rest =
        jit_sequence_of(run, KIND_JIT_LIST, all.items + before, all.count - before - after);
    if (rest == VALUE_EMPTY || !jit_blank_new(run, KIND_JIT_TUPLE, before + 1 + after, &blank))
        return VALUE_EMPTY;
    jit_move(run, blank.holder, blank.items, all.items, before);
    heap_store(run->mutator, blank.holder, &blank.items[before], rest);
    jit_move(run, blank.holder, blank.items + before + 1, all.items + all.count - after, after);
    return blank.made;
}
