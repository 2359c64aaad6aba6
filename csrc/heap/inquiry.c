#include "heap/inquiry.h"

#include <pthread.h>

#include "heap/cycle.h"
#include "heap/pacer.h"

static struct {
    /* These change under the world's lock, and only while no cycle is at work on them. */
    root_question *questions;
    size_t count;
    uint64_t asked;
    bool is_hiding; /* it changes in pauses */
    _Atomic uint64_t answered;
    chore answering;
} inquiry;

void heap_inquire(mutator *m, root_question *questions, size_t count, bool insists) {
    for (size_t i = 0; i < count; i++) questions[i].is_reached = true;
    if (count == 0 || (!insists && pacer_is_suspended())) return;
    /* It may have to wait its turn, and a cycle that the leak tools begin answers nothing. */
    for (uint64_t turn = 0; turn == 0 || inquiry.answered < turn;) {
        world_lock();
        if (turn == 0 && inquiry.answered == inquiry.asked) {
            inquiry.questions = questions;
            inquiry.count = count;
            turn = ++inquiry.asked;
        }
        uint64_t epoch = heap_epoch() + 1;
        world_unlock();
        cycle_see_through(m, epoch);
    }
}

void inquiry_begin(void) { inquiry.is_hiding = inquiry.answered != inquiry.asked; }

hidden_roots inquiry_roots_from(const slot *first) {
    if (!inquiry.is_hiding) return (hidden_roots){0};
    size_t low = 0;
    for (size_t high = inquiry.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (inquiry.questions[middle].root < first) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return (hidden_roots){inquiry.questions + low, inquiry.questions + inquiry.count};
}

/* It goes down through the questions twice, since one cell may lead to another. */
static bool answer_some(chore *answering, tracer *t) {
    size_t end, start = chore_take_entries(answering, &end);
    for (size_t i = end; i-- > start;) {
        root_question *question = &inquiry.questions[i % inquiry.count];
        if (i >= inquiry.count) {
            question->is_reached = cell_is_marked(question->held) || marking_has_overflowed();
        } else {
            trace_root(t, cell_value(question->held));
        }
    }
    if (start == 0) inquiry.answered++;
    return start > 0;
}

bool inquiry_begin_answering(void) {
    if (!inquiry.is_hiding) return false;
    inquiry.is_hiding = false;
    chore_add(&inquiry.answering, answer_some, 2 * inquiry.count, NULL);
    return true;
}

/* Nobody keeps its cells alive in the child, unless the cycle under way does. */
static void forget_inquiry_of_lost_thread(void) {
    if (!inquiry.is_hiding && !inquiry.answering.is_pending) inquiry.answered = inquiry.asked;
}

AT_LOAD void register_inquiries(void) { pthread_atfork(NULL, NULL, forget_inquiry_of_lost_thread); }
