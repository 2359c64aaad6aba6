/*
 * Inquiries: which cells only certain roots keep alive. A binding's weak references rest on this.
 *
 * - An ordinary cycle answers one. It passes over those roots until all else is marked, notes which
 *   of their cells are marked by then, and goes on to mark the others. So it frees none of them.
 * - One inquiry is open at a time.
 */
#pragma once

#include "heap/mutator.h"

typedef struct {
    const slot *root; /* from root_new */
    const cell *held;
    bool is_reached; /* the answer: also without all the roots in question */
} root_question;

/*
 * The roots are in rising order, and stay as they are meanwhile. `m` is not running, and does the
 * work. While the collector is suspended, all count as reached unless the host `insists`.
 */
void heap_inquire(mutator *m, root_question *questions, size_t count, bool insists)
    ARK_PRIVATE(heap_inquire);

/* For the cycle, in the opening pause, and in each that finds nothing left to mark. */
void inquiry_begin(void);
/* False if there is nothing to answer, so that marking may end. */
bool inquiry_begin_answering(void);

/* The questions that remain for whoever goes up through the roots from some place. */
typedef struct {
    const root_question *next, *end;
} hidden_roots;

hidden_roots inquiry_roots_from(const slot *first);
INLINE bool inquiry_hides(hidden_roots *hidden, const slot *root) {
    while (UNLIKELY(hidden->next != hidden->end) && hidden->next->root < root) hidden->next++;
    return hidden->next != hidden->end && hidden->next->root == root;
}
