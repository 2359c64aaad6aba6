#include "binding/compiled/heaps.h"

#include "binding/compiled/cursor.h"
#include "binding/compiled/native.h"
#include "binding/compiled/shared_kinds.h"

#define UNDECIDED SIZE_MAX

/* The items of a list, or of an array whose write scope is held. */
typedef struct {
    const void *holder;
    slot *items;
    size_t length;
} heap;

INLINE heap heap_of_list(const jit_list *list) {
    return (heap){jit_store_of(&list->local), list->items, list->local.length};
}

INLINE heap heap_of_array(const array *a) {
    return (heap){array_vector(a), array_items(a), array_length(a)};
}

INLINE size_t parent_of(size_t at) { return (at - 1) / 2; }

/* Where an item that is added at the end comes to rest. */
INLINE size_t place_from_below(jit_run *run, heap h, value item) {
    size_t at = h.length;
    for (; at > 0; at = parent_of(at)) {
        jit_answer rises = jit_less(run, item, jit_word(&h.items[parent_of(at)]));
        if (rises != JIT_YES) return rises == JIT_NO ? at : UNDECIDED;
    }
    return at;
}

/* The last place is new. */
INLINE void lower_down_to_end(jit_run *run, heap h, size_t place, value item) {
    for (size_t at = h.length - 1; at > place; at = parent_of(at))
        heap_store(run->mutator, h.holder, &h.items[at], jit_word(&h.items[parent_of(at)]));
    heap_store(run->mutator, h.holder, &h.items[place], item);
}

/* Puts `item` in place of what `top` has. As in CPython, it goes to a leaf and then back up. */
INLINE bool replace_top(jit_run *run, heap h, size_t top, value item) {
    size_t at = top;
    for (size_t child; (child = 2 * at + 1) < h.length; at = child) {
        if (child + 1 == h.length) continue;
        jit_answer is_left =
            jit_less(run, jit_word(&h.items[child]), jit_word(&h.items[child + 1]));
        if (UNLIKELY(is_left == JIT_UNDECIDED)) return false;
        child += is_left == JIT_NO;
    }
    for (; at > top; at = parent_of(at)) {
        jit_answer rises = jit_less(run, item, jit_word(&h.items[at]));
        if (UNLIKELY(rises == JIT_UNDECIDED)) return false;
        if (rises == JIT_NO) break;
    }
    for (;; at = parent_of(at)) {
        value displaced = jit_word(&h.items[at]);
        heap_store(run->mutator, h.holder, &h.items[at], item);
        if (at == top) return true;
        item = displaced;
    }
}

/* An array's holes are left to Python. */
INLINE value top_of(heap h) { return h.length != 0 ? jit_defined(jit_word(h.items)) : VALUE_EMPTY; }

/* Gives the smallest item. The caller then drops the last place. */
INLINE value take_top(jit_run *run, heap h) {
    value top = top_of(h);
    if (top == VALUE_EMPTY || --h.length == 0) return top;
    return replace_top(run, h, 0, jit_word(&h.items[h.length])) ? top : VALUE_EMPTY;
}

bool jit_heap_push(jit_run *run, jit_list *list, value item) {
    size_t place = place_from_below(run, heap_of_list(list), item);
    if (place == UNDECIDED || !jit_list_append(run, list, item)) return false;
    lower_down_to_end(run, heap_of_list(list), place, item);
    return true;
}

value jit_heap_pop(jit_run *run, jit_list *list) {
    value top = take_top(run, heap_of_list(list));
    if (top != VALUE_EMPTY) jit_list_pop(run, list);
    return top;
}

static bool push_shared(jit_run *run, array *a, value item) {
    if ((item = jit_shareable(run, item)) == VALUE_EMPTY) return false;
    QUICK_WRITE_SCOPE(run->env, a, ACCESS_BRIEF);
    size_t place = place_from_below(run, heap_of_array(a), item);
    if (place == UNDECIDED || !array_reshape(run->env, a, array_length(a), 0, 1)) return false;
    lower_down_to_end(run, heap_of_array(a), place, item);
    return true;
}

static value pop_shared(jit_run *run, array *a) {
    QUICK_WRITE_SCOPE(run->env, a, ACCESS_BRIEF);
    value top = take_top(run, heap_of_array(a));
    if (top != VALUE_EMPTY) (void)array_remove(run->env, a, array_length(a) - 1);
    return top;
}

JIT_NATIVE(heapq_heappush, 2, 2) {
    void *c = value_cell(args[0]);
    if (value_is(args[0], KIND_JIT_LIST)) return jit_none_if(jit_heap_push(run, c, args[1]));
    return jit_none_if(jit_is_array(args[0]) && push_shared(run, c, args[1]));
}

JIT_NATIVE(heapq_heappop, 1, 1) {
    if (value_is(args[0], KIND_JIT_LIST)) return jit_heap_pop(run, value_cell(args[0]));
    return jit_is_array(args[0]) ? pop_shared(run, value_cell(args[0])) : VALUE_EMPTY;
}

/* heappushpop gives the item itself unless the top is less. */
static value exchange(jit_run *run, heap h, value item, value stored, bool pushes_first) {
    value top = top_of(h);
    if (pushes_first) {
        jit_answer stays = h.length != 0 ? jit_less(run, top, item) : JIT_NO;
        if (stays != JIT_YES) return stays == JIT_NO ? item : VALUE_EMPTY;
    }
    return top != VALUE_EMPTY && replace_top(run, h, 0, stored) ? top : VALUE_EMPTY;
}

static value exchange_in(jit_run *run, value c, value item, bool pushes_first) {
    const jit_list *list = jit_local_as(c, KIND_JIT_LIST);
    jit_note_stored(run, item);
    if (list != NULL) return exchange(run, heap_of_list(list), item, item, pushes_first);
    value stored = jit_is_array(c) ? jit_shareable(run, item) : VALUE_EMPTY;
    if (stored == VALUE_EMPTY) return VALUE_EMPTY;
    array *a = value_cell(c);
    QUICK_WRITE_SCOPE(run->env, a, ACCESS_BRIEF);
    return exchange(run, heap_of_array(a), item, stored, pushes_first);
}

JIT_NATIVE(heapq_heapreplace, 2, 2) { return exchange_in(run, args[0], args[1], false); }
JIT_NATIVE(heapq_heappushpop, 2, 2) { return exchange_in(run, args[0], args[1], true); }

/* A copy that is a heap, since a late comparison may decline. */
static const jit_list *heapified(jit_run *run, heap h) {
    if (!jit_may_work(run, h.length)) return NULL;
    const jit_list *copy = value_cell(jit_sequence_of(run, KIND_JIT_LIST, h.items, h.length));
    for (size_t top = h.length / 2; copy != NULL && top-- > 0;) {
        if (!replace_top(run, heap_of_list(copy), top, jit_word(&copy->items[top]))) return NULL;
        jit_pace(run, top);
    }
    return copy;
}

static bool heapify_shared(jit_run *run, array *a) {
    WRITE_SCOPE(run->env, a);
    const jit_list *copy = heapified(run, heap_of_array(a));
    if (copy == NULL || !contents_admit(run->env, a)) return false;
    array_move(run->env, a, array_items(a), copy->items, copy->local.length);
    return true;
}

JIT_NATIVE(heapq_heapify, 1, 1) {
    if (jit_is_array(args[0])) return jit_none_if(heapify_shared(run, value_cell(args[0])));
    const jit_list *list = jit_local_as(args[0], KIND_JIT_LIST);
    const jit_list *copy = list != NULL ? heapified(run, heap_of_list(list)) : NULL;
    if (copy != NULL)
        jit_move(run, jit_store_of(&list->local), list->items, copy->items, copy->local.length);
    return jit_none_if(copy != NULL);
}

/* Those above serve napi_py.heapq. The standard library's functions refuse a shared array. */
#define ON_LIST(name, arguments)                                                                   \
    JIT_NATIVE(list_heapq_##name, arguments, arguments) {                                          \
        return value_is(args[0], KIND_JIT_LIST) ? native_heapq_##name(run, args, count)            \
                                                : VALUE_EMPTY;                                     \
    }
ON_LIST(heappush, 2)
ON_LIST(heappop, 1)
ON_LIST(heapreplace, 2)
ON_LIST(heappushpop, 2)
ON_LIST(heapify, 1)

/* The arguments are those of bisect: a sequence, an item, and perhaps two bounds. */
static size_t bisect(jit_run *run, const value *args, size_t count, bool after_equals) {
    value length = jit_is_read_by_position(run, args[0]) ? jit_length(run, args[0]) : VALUE_EMPTY;
    int64_t low = 0, high;
    if ((count > 2 && !jit_as_index(args[2], &low)) || length == VALUE_EMPTY ||
        !jit_as_index(count > 3 && args[3] != VALUE_NULL ? args[3] : length, &high) || low < 0 ||
        high < 0)
        return UNDECIDED;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        value item = jit_item_by_position(run, args[0], (size_t)middle);
        jit_answer less =
            after_equals ? jit_less(run, args[1], item) : jit_less(run, item, args[1]);
        if (less == JIT_UNDECIDED) return UNDECIDED;
        if ((less == JIT_YES) == after_equals) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return (size_t)low;
}

static value find(jit_run *run, const value *args, size_t count, bool after_equals) {
    size_t at = bisect(run, args, count, after_equals);
    return at != UNDECIDED ? jit_int(run->env, (int64_t)at) : VALUE_EMPTY;
}

static bool insert_shared(jit_run *run, array *a, size_t at, value item) {
    if ((item = jit_shareable(run, item)) == VALUE_EMPTY) return false;
    QUICK_WRITE_SCOPE(run->env, a, ACCESS_BRIEF);
    at = SMALLER(at, array_length(a));
    if (!jit_may_move(run, array_length(a)) || !array_reshape(run->env, a, at, 0, 1)) return false;
    array_write(run->env, a, array_items(a) + at, item);
    return true;
}

static value insort(jit_run *run, const value *args, size_t count, bool after_equals) {
    jit_list *list = jit_local_as(args[0], KIND_JIT_LIST);
    size_t at = bisect(run, args, count, after_equals);
    if (at == UNDECIDED) return VALUE_EMPTY;
    if (list != NULL)
        return jit_none_if(jit_list_insert(run, list, SMALLER(at, list->local.length), args[1]));
    return jit_none_if(jit_is_array(args[0]) &&
                       insert_shared(run, value_cell(args[0]), at, args[1]));
}

JIT_NATIVE(bisect_bisect, 2, 4) { return find(run, args, count, true); }
JIT_NATIVE(bisect_bisect_right, 2, 4) { return find(run, args, count, true); }
JIT_NATIVE(bisect_bisect_left, 2, 4) { return find(run, args, count, false); }
JIT_NATIVE(bisect_insort, 2, 4) { return insort(run, args, count, true); }
JIT_NATIVE(bisect_insort_right, 2, 4) { return insort(run, args, count, true); }
JIT_NATIVE(bisect_insort_left, 2, 4) { return insort(run, args, count, false); }
