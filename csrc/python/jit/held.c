/**
 * Most objects are temporaries, and are never stored in a local container. Such a one is "fresh":
 * it is released as soon as no root has it, as CPython would. The others are "settled", and finding
 * out which of those are unused takes a sweep of all the containers, which gets a fixed share of
 * time.
 */
#include "python/jit/held.h"

#include <time.h>

#include "binding/compiled/keyed.h"
#include "heap/os.h"

enum {
    /** A fresh object that is not among so many of the topmost roots is left to a sweep. */
    NEAR_ROOTS = 256,
    /** While a settled object has a finalizer, a sweep of so many words comes before each call. */
    SHORT_SWEEP = 512,
    FEWEST_BETWEEN_SWEEPS = 32,
    TIME_PER_SWEEP = 32,
    SHORT_TUPLE = 8,
};

/** The content of a settled object's entry. */
enum { NOTICED = 1, REACHED = 2 };

static uint64_t coarse_now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void recount(np_run *run) {
    run->held.count = run->core.fresh_count + run->held.settled.count + run->held.pair_count;
}

bool np_jit_settle(np_run *run, value word, bool is_noticed) {
    np_held *held = &run->held;
    if (!np_word_add(&held->settled, word, is_noticed ? NOTICED : 0)) return false;
    if (held->settled.count == 1) held->sweep_at_ns = coarse_now_ns();
    held->noticed_count += is_noticed;
    held->count++;
    return true;
}

static void remove_fresh(np_run *run, size_t index) {
    run->core.fresh[index] = run->core.fresh[--run->core.fresh_count];
    run->held.count--;
}

static bool settle_fresh(np_run *run, size_t index) {
    value word = run->core.fresh[index].word;
    if (!np_jit_settle(run, word, np_jit_has_finalizer(word))) return false;
    remove_fresh(run, index);
    return true;
}

static bool make_room(np_run *run) {
    size_t index = 0;
    while (index < JIT_MOST_FRESH - 1 && np_jit_has_finalizer(run->core.fresh[index].word)) index++;
    return settle_fresh(run, index);
}

value np_jit_hold(np_run *run, PyObject *object) {
    jit_run *core = &run->core;
    value word = np_jit_foreign(object);
    for (size_t i = 0; i < core->fresh_count; i++)
        if (core->fresh[i].word == word) return word;
    if (np_word_find(&run->held.settled, word) != NULL) return word;
    if (core->fresh_count == JIT_MOST_FRESH && !make_room(run))
        return PyErr_NoMemory(), VALUE_EMPTY;
    core->fresh[core->fresh_count++] = (jit_fresh){.word = word};
    run->held.count++;
    Py_INCREF(object);
    return word;
}

/** Whether one of the `most` topmost roots has it. It notes which. */
static bool find_root(const jit_run *core, jit_fresh *fresh, size_t most) {
    size_t count = (size_t)(core->top - core->roots);
    for (size_t at = count, end = count - Py_MIN(count, most); at-- > end;)
        if (core->roots[at] == fresh->word) return fresh->root = (uint32_t)at, true;
    return false;
}

NP_NOINLINE void look_for_fresh(np_run *run, size_t index) {
    jit_run *core = &run->core;
    jit_fresh *fresh = &core->fresh[index];
    value word = fresh->word;
    size_t most = np_jit_has_finalizer(word) ? SIZE_MAX : NEAR_ROOTS;
    if (find_root(core, fresh, most)) return;
    if (fresh->is_stored || (size_t)(core->top - core->roots) > most) {
        settle_fresh(run, index); // without memory it stays fresh
    } else {
        remove_fresh(run, index);
        Py_DECREF((PyObject *)jit_untagged(word));
    }
}

typedef struct {
    np_word_map *settled, seen;
    np_word_stack waiting;
    size_t words;
    bool failed;
} sweep;

static void reach_foreign(sweep *s, value word) {
    np_word_entry *entry = np_word_find(s->settled, word);
    if (entry != NULL) entry->content |= REACHED;
}

static bool is_local_cell(value v) {
    return value_is_cell(v) && cell_has(value_cell(v), CELL_LOCAL);
}

/** True if that was all, because it holds no other local cell. */
static bool reach_flat_tuple(sweep *s, const jit_tuple *items) {
    if (cell_payload(items) > SHORT_TUPLE) return false;
    for (size_t i = 0; i < cell_payload(items); i++) {
        value item = jit_word(&items->items[i]);
        if (jit_is_foreign(item)) reach_foreign(s, item);
        if (is_local_cell(item)) return false;
    }
    return true;
}

static void reach(sweep *s, value v) {
    if (jit_is_foreign(v)) reach_foreign(s, v);
    if (!is_local_cell(v)) return;
    unsigned kind = cell_kind(value_cell(v));
    if (kind == KIND_JIT_TUPLE ? reach_flat_tuple(s, value_cell(v)) : !jit_kind_has_twin(kind))
        return;
    if (np_word_find(&s->seen, v) == NULL)
        s->failed |= !np_word_add(&s->seen, v, 0) || !np_word_push(&s->waiting, v);
}

static void reach_all(sweep *s, const slot *items, size_t count) {
    s->words += count;
    for (size_t i = 0; i < count; i++) reach(s, jit_word(&items[i]));
}

static void reach_contents(sweep *s, const void *container) {
    const jit_local *local = container;
    unsigned kind = cell_kind(container);
    if (kind == KIND_JIT_TUPLE) {
        reach_all(s, ((const jit_tuple *)container)->items, cell_payload(container));
    } else if (local->twin != VALUE_EMPTY) {
        reach_foreign(s, local->twin);
    } else if (kind == KIND_JIT_CURSOR || kind == KIND_JIT_VIEW) {
        reach_all(s, &local->store, 1);
    } else if (kind != KIND_JIT_SET && local->length != 0) {
        const vector *store = jit_store_of(local);
        reach_all(s, store->items, kind == KIND_JIT_LIST ? local->length : vector_length(store));
    }
}

/** Marks the settled objects that are in use. False if there was no memory for that. */
static bool mark_reached(np_run *run) {
    np_held *held = &run->held;
    sweep s = {.settled = &held->settled, .words = (size_t)(run->core.top - run->core.roots)};
    for (const value *root = run->core.roots; root < run->core.top; root++) reach(&s, *root);
    for (size_t i = 0; i < held->pair_count; i++) reach(&s, slot_load(held->pairs[i].root));
    while (s.waiting.count != 0) reach_contents(&s, value_cell(np_word_pop(&s.waiting)));
    held->sweep_words = s.words + held->settled.count;
    np_word_map_free(&s.seen);
    np_word_stack_free(&s.waiting);
    return !s.failed;
}

/** Keeps those that have `wanted` among their marks. */
static void release_settled(np_run *run, uint64_t wanted) {
    np_held *held = &run->held;
    np_word_map before = held->settled, after = {0};
    size_t kept = 0;
    for (size_t i = 0; i < before.size; i++) kept += (before.entries[i].content & wanted) != 0;
    if (!np_word_reserve(&after, kept)) return;
    held->noticed_count = 0;
    for (size_t i = 0; i < before.size; i++) {
        np_word_entry *entry = &before.entries[i];
        if (!(entry->content & wanted)) continue;
        np_word_add(&after, entry->key, entry->content & NOTICED);
        held->noticed_count += entry->content & NOTICED;
        entry->key = 0;
    }
    held->settled = after;
    recount(run);
    for (size_t i = 0; i < before.size; i++)
        Py_XDECREF((PyObject *)jit_untagged(before.entries[i].key));
    np_word_map_free(&before);
}

NP_NOINLINE void sweep_settled(np_run *run) {
    np_held *held = &run->held;
    uint64_t start = os_now_ns();
    bool is_complete = mark_reached(run);
    uint64_t spent = os_now_ns() - start;
    if (is_complete) release_settled(run, REACHED);
    held->sweep_at_count = held->settled.count + held->sweep_words;
    held->sweep_at_ns = coarse_now_ns() + TIME_PER_SWEEP * spent;
}

/** Time bounds the memory that waits here, since making a large object takes long. */
static bool is_sweep_due(const np_held *held) {
    return (held->noticed_count != 0 && held->sweep_words <= SHORT_SWEEP) ||
           held->settled.count > held->sweep_at_count + FEWEST_BETWEEN_SWEEPS ||
           coarse_now_ns() > held->sweep_at_ns;
}

void np_jit_release_unused(np_run *run) {
    const jit_run *core = &run->core;
    for (size_t i = core->fresh_count; i-- > 0;) {
        const value *root = core->roots + core->fresh[i].root;
        if (root >= core->top || *root != core->fresh[i].word) look_for_fresh(run, i);
    }
    if (run->held.settled.count != 0 && is_sweep_due(&run->held)) sweep_settled(run);
}

void np_jit_release_all(np_run *run) {
    np_held *held = &run->held;
    while (held->pair_count != 0) {
        np_jit_pair pair = held->pairs[--held->pair_count];
        root_release(pair.root);
        Py_DECREF(pair.object);
    }
    while (run->core.fresh_count != 0)
        Py_DECREF((PyObject *)jit_untagged(run->core.fresh[--run->core.fresh_count].word));
    if (held->settled.size != 0) release_settled(run, 0);
    held->count = held->sweep_words = held->sweep_at_count = 0;
}

/** Each miss wears down all the others by what the cheapest had left, and that one goes. */
static np_jit_pair *evict_pair(np_run *run) {
    np_jit_pair *pairs = run->held.pairs, *cheapest = pairs;
    for (size_t i = 1; i < NP_JIT_PAIRS; i++)
        if (pairs[i].credit < cheapest->credit) cheapest = &pairs[i];
    // Dropping the last reference might run Python code, so it waits among the held objects.
    if (np_jit_hold(run, cheapest->object) == VALUE_EMPTY) return PyErr_Clear(), NULL;
    Py_DECREF(cheapest->object);
    root_release(cheapest->root);
    for (size_t i = 0, credit = cheapest->credit; i < NP_JIT_PAIRS; i++) pairs[i].credit -= credit;
    return cheapest;
}

void np_jit_remember(np_run *run, PyObject *object, value v, size_t cost) {
    np_held *held = &run->held;
    slot *root = root_new(run->core.mutator, v);
    if (root == NULL) return;
    np_jit_pair *pair =
        held->pair_count < NP_JIT_PAIRS ? &held->pairs[held->pair_count++] : evict_pair(run);
    if (pair != NULL) {
        *pair = (np_jit_pair){Py_NewRef(object), root, cost, cost};
    } else {
        root_release(root);
    }
    recount(run);
}
