/* Local dicts, with defaultdict and Counter: their constructors and methods. */
#include "binding/compiled/cursor.h"
#include "binding/compiled/native.h"

static jit_table *dict_new(jit_run *run, jit_flavor flavor, value factory) {
    jit_table *made = jit_table_new(run, KIND_JIT_DICT);
    if (made == NULL) return NULL;
    made->flavor = flavor;
    made->factory = factory;
    return made;
}

static value make_default(jit_run *run, value factory) {
    if (factory == jit_foreign.int_class) return ZERO_WORD;
    if (factory == jit_foreign.list_class) return jit_list_from(run, NULL, 0);
    if (factory == jit_foreign.float_class) return double_value(0);
    if (factory == jit_foreign.set_class) return cell_value(jit_table_new(run, KIND_JIT_SET));
    return factory == jit_foreign.dict_class ? cell_value(jit_table_new(run, KIND_JIT_DICT))
                                             : VALUE_EMPTY;
}

value jit_dict_missing(jit_run *run, jit_table *dict, uint32_t hash, value key) {
    if (dict->flavor != JIT_DEFAULT_DICT)
        return dict->flavor == JIT_COUNTER ? ZERO_WORD : VALUE_EMPTY;
    value made = jit_table_reserve(run, dict, 1) ? make_default(run, dict->factory) : VALUE_EMPTY;
    if (made != VALUE_EMPTY)
        jit_put(run, &dict->local, jit_table_push(run, dict, JIT_DICT_WIDTH, hash, key) + 1, made);
    return made;
}

/* The next two may decline halfway, so they take a new dict. */
static bool add_pairs(jit_run *run, jit_table *dict, value iterable) {
    jit_items pairs, pair;
    if (!jit_all_items(run, iterable, &pairs) || !jit_may_work(run, pairs.count)) return false;
    for (size_t i = 0; i < pairs.count; i++) {
        value item = jit_word(&pairs.items[i]);
        if (!(value_is(item, KIND_JIT_LIST) ? jit_all_items(run, item, &pair)
                                            : jit_tuple_items(run, item, &pair)) ||
            pair.count != 2 ||
            !jit_dict_set(run, dict, jit_defined(jit_word(&pair.items[0])),
                          jit_defined(jit_word(&pair.items[1]))))
            return false;
        jit_pace(run, i);
    }
    return true;
}

static bool add_counts(jit_run *run, jit_table *counter, value iterable) {
    jit_items all;
    if (!jit_all_items(run, iterable, &all) || !jit_may_work(run, all.count)) return false;
    for (size_t i = 0; i < all.count; i++) {
        value key = jit_word(&all.items[i]);
        jit_probe probe = jit_table_find(run, counter, JIT_DICT_WIDTH, key);
        slot *entry = jit_dict_entry(run, counter, probe, key);
        if (entry == NULL) return false;
        value so_far = probe.found == JIT_YES ? jit_word(entry + 1) : ZERO_WORD;
        jit_put(run, &counter->local, entry + 1, so_far + 1);
        jit_pace(run, i);
    }
    return true;
}

typedef bool filler(jit_run *run, jit_table *dict, value iterable);

/* A dict of the entries of a mapping, or of what `fill` makes of another iterable. */
static jit_table *entries_of(jit_run *run, value source, filler *fill) {
    if (value_is(source, KIND_JIT_DICT)) return jit_local_as(source, KIND_JIT_DICT);
    if (value_is(source, ark_kind_map) || value_is(source, ark_kind_concurrent_map)) {
        source = jit_view_of(run, source, JIT_ITEMS);
        jit_keep(run, source);
        fill = add_pairs;
    }
    jit_table *made = value_is(source, ark_kind_object) ? NULL : dict_new(run, JIT_PLAIN, 0);
    return made != NULL && fill(run, made, source) ? made : NULL;
}

static value construct(jit_run *run, value source, jit_flavor flavor, value factory) {
    if (source == VALUE_EMPTY) return cell_value(dict_new(run, flavor, factory));
    jit_table *made = entries_of(run, source, flavor == JIT_COUNTER ? add_counts : add_pairs);
    if (cell_value(made) == source) made = jit_table_copy(run, made);
    if (made == NULL) return VALUE_EMPTY;
    made->flavor = flavor;
    made->factory = factory;
    return cell_value(made);
}

JIT_NATIVE(dict, 0, SIZE_MAX) {
    jit_table *made = count % 2 == 0 ? dict_new(run, JIT_PLAIN, 0) : NULL;
    for (size_t i = 0; made != NULL && i < count; i += 2)
        if (!jit_dict_set(run, made, args[i], args[i + 1])) return VALUE_EMPTY;
    return cell_value(made);
}

JIT_NATIVE(builtin_dict, 0, 1) { return construct(run, count ? args[0] : 0, JIT_PLAIN, 0); }
JIT_NATIVE(collections_Counter, 0, 1) {
    return construct(run, count ? args[0] : 0, JIT_COUNTER, 0);
}

JIT_NATIVE(collections_defaultdict, 1, 2) {
    if (make_default(run, args[0]) == VALUE_EMPTY) return VALUE_EMPTY;
    return construct(run, count > 1 ? args[1] : VALUE_EMPTY, JIT_DEFAULT_DICT, args[0]);
}

JIT_NATIVE(dict_copy, 1, 1) {
    const jit_table *dict = value_cell(args[0]);
    return construct(run, args[0], dict->flavor, dict->factory);
}

JIT_NATIVE(dict_get, 2, 3) {
    return jit_dict_get(run, value_cell(args[0]), args[1], count == 3 ? args[2] : VALUE_NULL);
}

JIT_NATIVE(dict_setdefault, 2, 3) {
    jit_table *dict = value_cell(args[0]);
    jit_probe probe = jit_table_find(run, dict, JIT_DICT_WIDTH, args[1]);
    slot *entry = jit_dict_entry(run, dict, probe, args[1]);
    if (entry != NULL && probe.found == JIT_NO) {
        value given = count == 3 ? args[2] : VALUE_NULL;
        jit_note_stored(run, given);
        jit_put(run, &dict->local, entry + 1, given);
    }
    return entry != NULL ? jit_word(entry + 1) : VALUE_EMPTY;
}

JIT_NATIVE(dict_pop, 2, 3) {
    jit_table *dict = value_cell(args[0]);
    jit_probe probe = jit_table_find(run, dict, JIT_DICT_WIDTH, args[1]);
    if (probe.found != JIT_YES) return probe.found == JIT_NO && count == 3 ? args[2] : VALUE_EMPTY;
    value item = jit_word(probe.entry + 1);
    jit_table_remove(run, dict, probe);
    return item;
}

JIT_NATIVE(dict_popitem, 1, 1) {
    jit_table *dict = value_cell(args[0]);
    if (dict->local.length == 0) return VALUE_EMPTY;
    uint32_t last = dict->used - 1;
    while (jit_word(&dict->entries[(size_t)last * JIT_DICT_WIDTH]) == VALUE_EMPTY) last--;
    slot *entry = &dict->entries[(size_t)last * JIT_DICT_WIDTH];
    value pair = jit_tuple_new(run, (value[]){jit_word(entry), jit_word(entry + 1)}, 2);
    uint32_t hash = jit_hash(run, jit_word(entry));
    if (pair == VALUE_EMPTY || hash == 0) return VALUE_EMPTY;
    jit_table_remove(run, dict, (jit_probe){entry, hash, JIT_YES});
    dict->used = last;
    return pair;
}

JIT_NATIVE(dict_clear, 1, 1) {
    jit_table *dict = jit_local_as(args[0], KIND_JIT_DICT);
    if (dict != NULL) jit_table_clear(run, dict);
    return jit_none_if(dict != NULL);
}

/* The entries of `counts`, each with what the counter has for its key added. */
static jit_table *totals_with(jit_run *run, const jit_table *counter, const jit_table *counts) {
    jit_table *totals = jit_table_copy(run, counts);
    for (size_t i = 0; totals != NULL && i < totals->used; i++) {
        slot *entry = &totals->entries[i * JIT_DICT_WIDTH];
        value had = jit_dict_get(run, counter, jit_word(entry), ZERO_WORD);
        value added = jit_word(entry + 1);
        if (!jit_are_small_integers(had, added) || !value_is_small_integer(had + added - ZERO_WORD))
            return NULL;
        jit_put(run, &totals->local, entry + 1, had + added - ZERO_WORD);
        jit_pace(run, i);
    }
    return totals;
}

static bool update(jit_run *run, jit_table *dict, value source) {
    bool counts = dict != NULL && dict->flavor == JIT_COUNTER;
    const jit_table *other = dict ? entries_of(run, source, counts ? add_counts : add_pairs) : NULL;
    if (other != NULL && counts) other = totals_with(run, dict, other);
    return other != NULL && jit_table_merge(run, dict, other, JIT_MERGE_ADD);
}

JIT_NATIVE(dict_update, 2, 2) {
    return jit_none_if(update(run, jit_local_as(args[0], KIND_JIT_DICT), args[1]));
}

value jit_dict_union(jit_run *run, bool in_place, jit_table *a, value b) {
    const jit_table *other = jit_local_as(b, KIND_JIT_DICT);
    if (other == NULL || a->flavor != JIT_PLAIN || other->flavor != JIT_PLAIN) return VALUE_EMPTY;
    jit_table *result = in_place ? a : jit_table_copy(run, a);
    return update(run, result, b) ? cell_value(result) : VALUE_EMPTY;
}

/* Whether every count of `a` is a small int, and equal to that of `b`. */
static jit_answer counts_agree(jit_run *run, const jit_table *a, const jit_table *b) {
    jit_answer answer = a->used <= JIT_SHORT_WORK ? JIT_YES : JIT_UNDECIDED;
    for (size_t i = 0; answer == JIT_YES && i < a->used; i++) {
        const slot *entry = &a->entries[i * JIT_DICT_WIDTH];
        if (jit_word(entry) == VALUE_EMPTY) continue;
        value own = jit_word(entry + 1), other = jit_dict_get(run, b, jit_word(entry), ZERO_WORD);
        answer = jit_are_small_integers(own, other) ? own == other : JIT_UNDECIDED;
    }
    return answer;
}

jit_answer jit_counters_equal(jit_run *run, const jit_table *a, const jit_table *b) {
    jit_answer answer = counts_agree(run, a, b);
    return answer == JIT_YES ? counts_agree(run, b, a) : answer;
}
