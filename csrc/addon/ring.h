/* Circular lists whose links are the first member of their records. A zeroed head is empty. */
#pragma once

#include "heap/base.h"

typedef struct ring {
    struct ring *next, *previous;
} ring;

INLINE bool ring_is_empty(const ring *head) { return head->next == NULL || head->next == head; }
/* Each gives NULL if it is empty. */
INLINE void *ring_first(const ring *head) { return ring_is_empty(head) ? NULL : head->next; }
INLINE void *ring_last(const ring *head) { return ring_is_empty(head) ? NULL : head->previous; }

INLINE void ring_append(ring *head, ring *link) {
    *link = (ring){head, head->next != NULL ? head->previous : head};
    link->previous->next = head->previous = link;
}

/* It may be repeated. */
INLINE void ring_remove(ring *link) {
    if (link->next == NULL) return;
    link->previous->next = link->next;
    link->next->previous = link->previous;
    *link = (ring){0};
}
