#include "loop/timers.h"

#include <stdlib.h>

bool timers_reserve(timer_heap *heap) {
    if (heap->count + 1 < heap->capacity) return true;
    size_t capacity = LARGER(2 * heap->capacity, 8);
    timer **items = (timer **)realloc((void *)heap->items, capacity * sizeof(timer *));
    if (items == NULL) return false;
    heap->items = items;
    heap->capacity = capacity;
    return true;
}

static void put(timer_heap *heap, size_t place, timer *t) {
    heap->items[place] = t;
    t->place = place;
}

/* Fills the gap at `place` with `t`, moving it up or down to where it belongs. */
static void fill_gap(timer_heap *heap, size_t place, timer *t) {
    timer **items = heap->items;
    for (; place > 1 && items[place / 2]->deadline_ns > t->deadline_ns; place /= 2)
        put(heap, place, items[place / 2]);
    for (size_t child; (child = 2 * place) <= heap->count; place = child) {
        child += child < heap->count && items[child + 1]->deadline_ns < items[child]->deadline_ns;
        if (items[child]->deadline_ns >= t->deadline_ns) break;
        put(heap, place, items[child]);
    }
    put(heap, place, t);
}

void timers_add(timer_heap *heap, timer *t) { fill_gap(heap, ++heap->count, t); }

void timers_remove(timer_heap *heap, timer *t) {
    if (t->place == 0) return;
    timer *last = heap->items[heap->count--];
    if (last != t) fill_gap(heap, t->place, last);
    t->place = 0;
}
