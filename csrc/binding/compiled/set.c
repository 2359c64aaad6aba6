/* Local sets. Whatever changes one also goes into its log: see keyed.h. */
#include "binding/compiled/cursor.h"
#include "binding/compiled/native.h"

/* Past these a set is left to Python, so that its history costs bounded memory and time. */
enum { FREE_LOG_WORDS = 1 << 21, LOG_WORDS_PER_KEY = 8, DEEPEST_LOG = 48 };

/* The log, with room for so many more words. */
static jit_list *open_log(jit_run *run, jit_table *set, size_t more) {
    jit_list *log = value_cell(jit_word(&set->log));
    if (log == NULL) {
        if ((log = jit_table_keys(run, set)) == NULL) return NULL;
        heap_store(run->mutator, set, &set->log, cell_value(log));
    }
    return jit_list_reserve(run, log, more) ? log : NULL;
}

static size_t replay_cost(const jit_table *set) {
    const jit_list *log = value_cell(jit_word(&set->log));
    return set->nested_cost + (log != NULL ? log->local.length : set->used);
}

static bool is_affordable(size_t cost, size_t keys) {
    return cost <= FREE_LOG_WORDS + LOG_WORDS_PER_KEY * keys;
}

/* After this, `log_step` cannot fail. */
static bool prepare_step(jit_run *run, jit_table *set, jit_table *operand) {
    return operand->log_depth < DEEPEST_LOG &&
           is_affordable(replay_cost(set) + replay_cost(operand),
                         set->local.length + operand->local.length) &&
           open_log(run, operand, 0) != NULL && open_log(run, set, JIT_APPLY_WORDS) != NULL;
}

static void log_words(jit_run *run, jit_table *set, jit_set_step step, const jit_list *operand) {
    const value words[JIT_APPLY_WORDS] = {JIT_LOG_APPLY, jit_size(step), cell_value(operand),
                                          jit_size(operand->local.length)};
    for (size_t i = 0; i < JIT_APPLY_WORDS; i++)
        jit_list_push(run, value_cell(jit_word(&set->log)), words[i]);
}

static void log_step(jit_run *run, jit_table *set, jit_set_step step, const jit_table *operand) {
    log_words(run, set, step, value_cell(jit_word(&operand->log)));
    set->nested_cost += replay_cost(operand);
    set->log_depth = LARGER(set->log_depth, (uint8_t)(operand->log_depth + 1));
}

/* It may decline halfway, so it takes a new set. */
static jit_table *set_of(jit_run *run, const slot *items, size_t count) {
    jit_table *made = jit_may_work(run, count) ? jit_table_new(run, KIND_JIT_SET) : NULL;
    for (size_t i = 0; made != NULL && i < count; i++) {
        if (!jit_set_add(run, made, jit_word(&items[i]))) return NULL;
        jit_pace(run, i);
    }
    return made;
}

static jit_table *set_of_iterable(jit_run *run, value iterable) {
    jit_items all;
    return jit_all_items(run, iterable, &all) ? set_of(run, all.items, all.count) : NULL;
}

/* The keys of `from` that `other` has, or those that it lacks. */
static jit_table *filtered(jit_run *run, const jit_table *from, const jit_table *other,
                           jit_answer wanted) {
    jit_table *made = jit_may_work(run, from->used) ? jit_table_new(run, KIND_JIT_SET) : NULL;
    for (size_t i = 0; made != NULL && i < from->used; i++) {
        value key = jit_word(&from->entries[i]);
        jit_pace(run, i);
        if (key == VALUE_EMPTY) continue;
        jit_probe probe = jit_table_find(run, other, JIT_SET_WIDTH, key);
        if (probe.found == JIT_UNDECIDED) return NULL;
        if (probe.found != wanted) continue;
        if (!jit_table_reserve(run, made, 1)) return NULL;
        jit_table_push(run, made, JIT_SET_WIDTH, probe.hash, key);
    }
    return made;
}

/* Of two keys that are equal, as 1 and 1.0 are, CPython keeps that of the smaller set. */
static jit_table *common_keys(jit_run *run, const jit_table *a, const jit_table *b) {
    return b->local.length > a->local.length ? filtered(run, a, b, JIT_YES)
                                             : filtered(run, b, a, JIT_YES);
}

static bool change(jit_run *run, jit_table *set, jit_set_step step, jit_table *other) {
    if (set == NULL || other == NULL || set == other || !prepare_step(run, set, other))
        return false;
    if (step == JIT_INTERSECTION_UPDATE) {
        const jit_table *common = common_keys(run, set, other);
        if (common == NULL) return false;
        jit_table_adopt(run, set, common);
    } else if (!jit_table_merge(run, set, other,
                                step == JIT_UPDATE              ? JIT_MERGE_ADD
                                : step == JIT_DIFFERENCE_UPDATE ? JIT_MERGE_REMOVE
                                                                : JIT_MERGE_TOGGLE)) {
        return false;
    }
    log_step(run, set, step, other);
    return true;
}

static jit_table *keys_after(jit_run *run, jit_set_step step, const jit_table *a,
                             const jit_table *b) {
    if (step == JIT_INTERSECTION) return common_keys(run, a, b);
    if (step == JIT_DIFFERENCE) return filtered(run, a, b, JIT_NO);
    jit_table *made = jit_table_copy(run, a);
    jit_merge how = step == JIT_UNION ? JIT_MERGE_ADD : JIT_MERGE_TOGGLE;
    return made != NULL && jit_table_merge(run, made, b, how) ? made : NULL;
}

static value combine(jit_run *run, jit_table *a, jit_set_step step, jit_table *b) {
    jit_table *made = a != NULL && b != NULL && a != b ? jit_table_new(run, KIND_JIT_SET) : NULL;
    const jit_table *keys = made != NULL ? keys_after(run, step, a, b) : NULL;
    if (keys == NULL || !prepare_step(run, made, a)) return VALUE_EMPTY;
    log_step(run, made, JIT_BECOME, a);
    made->local.length = a->local.length; /* what the cost is measured against */
    if (!prepare_step(run, made, b)) return VALUE_EMPTY;
    log_step(run, made, step, b);
    jit_table_adopt(run, made, keys);
    return cell_value(made);
}

static jit_table *as_set(value v) { return jit_local_as(v, KIND_JIT_SET); }

value jit_local_combine(jit_run *run, char sign, bool in_place, value a, value b) {
    jit_table *dict = jit_local_as(a, KIND_JIT_DICT);
    if (dict != NULL) return sign == '|' ? jit_dict_union(run, in_place, dict, b) : VALUE_EMPTY;
    jit_set_step step = sign == '|'   ? JIT_UNION
                        : sign == '&' ? JIT_INTERSECTION
                        : sign == '-' ? JIT_DIFFERENCE
                                      : JIT_SYMMETRIC_DIFFERENCE;
    if (!in_place) return combine(run, as_set(a), step, as_set(b));
    return change(run, as_set(a), step + (JIT_UPDATE - JIT_UNION), as_set(b)) ? a : VALUE_EMPTY;
}

/* CPython sizes a set in advance for another set or for a plain dict, which changes its order. */
static bool update(jit_run *run, jit_table *set, value iterable) {
    if (value_is(iterable, KIND_JIT_SET)) return change(run, set, JIT_UPDATE, as_set(iterable));
    const jit_table *dict = jit_local_as(iterable, KIND_JIT_DICT);
    jit_table *added = set != NULL ? set_of_iterable(run, iterable) : NULL;
    if (added == NULL) return false;
    bool is_from_dict = dict != NULL && dict->flavor == JIT_PLAIN;
    const jit_list *keys = is_from_dict ? open_log(run, added, 0) : NULL;
    size_t words = is_from_dict ? JIT_APPLY_WORDS : added->used, before = set->local.length;
    jit_list *log = value_cell(jit_word(&set->log));
    if (is_from_dict && !is_affordable(replay_cost(set), before + added->used)) return false;
    if ((is_from_dict || log != NULL) && (log = open_log(run, set, words)) == NULL) return false;
    if ((is_from_dict && keys == NULL) || !jit_table_merge(run, set, added, JIT_MERGE_ADD))
        return false;
    if (is_from_dict) {
        log_words(run, set, JIT_UPDATE_FROM_DICT, keys);
        set->nested_cost += keys->local.length;
    } else if (log != NULL) {
        size_t count = set->local.length - before;
        jit_move(run, jit_store_of(&log->local), log->items + log->local.length,
                 set->entries + set->used - count, count);
        log->local.length += count;
    }
    return true;
}

static value construct(jit_run *run, value iterable) {
    if (!value_is(iterable, KIND_JIT_SET) && !value_is(iterable, KIND_JIT_DICT))
        return cell_value(set_of_iterable(run, iterable));
    jit_table *made = jit_table_new(run, KIND_JIT_SET);
    return update(run, made, iterable) ? cell_value(made) : VALUE_EMPTY;
}

JIT_NATIVE(set, 0, SIZE_MAX) { return cell_value(set_of(run, (const slot *)args, count)); }
JIT_NATIVE(set_copy, 1, 1) { return construct(run, args[0]); }

JIT_NATIVE(builtin_set, 0, 1) {
    return count == 0 ? cell_value(jit_table_new(run, KIND_JIT_SET)) : construct(run, args[0]);
}

JIT_NATIVE(set_add, 2, 2) { return jit_none_if(jit_set_add(run, value_cell(args[0]), args[1])); }
JIT_NATIVE(set_update, 2, 2) { return jit_none_if(update(run, as_set(args[0]), args[1])); }

/* Whether the key was there. */
static jit_answer discard(jit_run *run, jit_table *set, value key) {
    jit_probe probe = jit_table_find(run, set, JIT_SET_WIDTH, key);
    if (probe.found != JIT_YES) return probe.found;
    jit_list *log =
        is_affordable(replay_cost(set), set->local.length) ? open_log(run, set, 2) : NULL;
    if (log == NULL) return JIT_UNDECIDED;
    jit_list_push(run, log, JIT_LOG_DISCARD);
    jit_list_push(run, log, jit_word(probe.entry));
    jit_table_remove(run, set, probe);
    return JIT_YES;
}

JIT_NATIVE(set_remove, 2, 2) {
    return jit_none_if(discard(run, value_cell(args[0]), args[1]) == JIT_YES);
}

JIT_NATIVE(set_discard, 2, 2) {
    return jit_none_if(discard(run, value_cell(args[0]), args[1]) != JIT_UNDECIDED);
}

JIT_NATIVE(set_clear, 1, 1) {
    jit_table *set = as_set(args[0]);
    if (set == NULL) return VALUE_EMPTY;
    jit_table_clear(run, set);
    set->nested_cost = set->log_depth = 0;
    return VALUE_NULL;
}

#define SET_ALGEBRA(name, step, in_place_name)                                                     \
    JIT_NATIVE(name, 2, 2) { return combine(run, as_set(args[0]), step, as_set(args[1])); }        \
    JIT_NATIVE(in_place_name, 2, 2) {                                                              \
        return jit_none_if(change(run, as_set(args[0]), step##_UPDATE, as_set(args[1])));          \
    }

SET_ALGEBRA(set_intersection, JIT_INTERSECTION, set_intersection_update)
SET_ALGEBRA(set_difference, JIT_DIFFERENCE, set_difference_update)
SET_ALGEBRA(set_symmetric_difference, JIT_SYMMETRIC_DIFFERENCE, set_symmetric_difference_update)

JIT_NATIVE(set_union, 2, 2) { return combine(run, as_set(args[0]), JIT_UNION, as_set(args[1])); }

static const jit_table *keys_of(jit_run *run, value iterable) {
    return value_is(iterable, KIND_JIT_SET) ? as_set(iterable) : set_of_iterable(run, iterable);
}

static value is_subset(jit_run *run, value a, value b) {
    const jit_table *inner = keys_of(run, a), *outer = keys_of(run, b);
    return inner && outer ? jit_answer_value(jit_table_is_within(run, inner, outer)) : VALUE_EMPTY;
}

JIT_NATIVE(set_issubset, 2, 2) { return is_subset(run, args[0], args[1]); }
JIT_NATIVE(set_issuperset, 2, 2) { return is_subset(run, args[1], args[0]); }

JIT_NATIVE(set_isdisjoint, 2, 2) {
    const jit_table *a = as_set(args[0]), *b = keys_of(run, args[1]);
    const jit_table *common = a != NULL && b != NULL ? common_keys(run, a, b) : NULL;
    return common != NULL ? boolean_value(common->local.length == 0) : VALUE_EMPTY;
}
