/*
 * What each realm keeps from one call to the next: idle buffers, and the steps that the parser has
 * seen.
 *
 * - A call takes a buffer out and gives it back, so a call made from a callback finds none.
 * - A step is the exact text between one value of an object and the next, such as `, "id": `, and
 *   what that text meant. Its links are only guesses: a step applies when its origin and its text
 *   both match, whatever led to it.
 * - Steps hold bare shapes, so a collection outdates them all. Call steps_refresh after a
 * safepoint.
 */
#pragma once

#include "ason/plan.h"
#include "heap/collector.h"

typedef struct {
    char *bytes;
    size_t capacity;
} byte_buffer;

enum { STEP_TEXT_BYTES = 80, MAX_STEPS = 2048, STEP_INDEX_SIZE = 4 * MAX_STEPS, RECENT_KEYS = 256 };

typedef struct step {
    uint64_t origin; /* the shape so far, or what stands for a record's type; 0 matches nothing */
    shape *shape;    /* with this step's key */
    struct step *next;
    struct step *inner; /* the first step of an object in this member's value */
    uint32_t length;
    uint32_t position; /* where the member's value goes, from 1; 0 for the closing brace */
    uint32_t count;    /* of members so far */
    char text[STEP_TEXT_BYTES];
} step;

/* A reader's buffers while it is at a safepoint. It is off the C stack, which may never come back.
 */
typedef struct pinned_stack {
    byte_buffer stack, unescaped;
    size_t count; /* of values on the stack */
    chore tracing;
    struct pinned_stack *next, **link;
} pinned_stack;

typedef struct {
    pinned_stack *pins, *idle_pin;
    byte_buffer idle_stack, idle_text, idle_stream, idle_plans[KEY_ORDERS];
    uint64_t epoch;
    size_t step_count;
    size_t late_keys; /* new ones, met when most of the steps were taken */
    step no_step;
    step *first_step;                       /* of the last document */
    const string *recent_keys[RECENT_KEYS]; /* of maps, by hash; outdated like the steps */
    uint16_t step_index[STEP_INDEX_SIZE];
    step steps[MAX_STEPS];
} workspace;

/* NULL if there is no memory. */
workspace *workspace_of(napi_env env);
/* NULL if the realm has not needed one yet. */
workspace *workspace_if_any(napi_env env);

INLINE byte_buffer buffer_take(byte_buffer *idle) {
    byte_buffer taken = *idle;
    *idle = (byte_buffer){0};
    return taken;
}

/* Until it is unpinned, the values are roots and do not change. NULL if there is no memory. */
pinned_stack *stack_pin(napi_env env, workspace *space, byte_buffer stack, size_t count,
                        byte_buffer unescaped);
void stack_unpin(workspace *space, pinned_stack *pin);

void buffer_give_back(byte_buffer *idle, byte_buffer used);
bool buffer_grow(napi_env env, byte_buffer *buffer, size_t capacity);

INLINE bool buffer_reserve(napi_env env, byte_buffer *buffer, size_t capacity) {
    return LIKELY(capacity <= buffer->capacity) || buffer_grow(env, buffer, capacity);
}

void steps_forget(workspace *space);

INLINE void steps_refresh(workspace *space) {
    if (UNLIKELY(space->epoch != heap_epoch())) steps_forget(space);
}

/* The step's place in the index: one more than its number, or 0 where it would be added. */
uint16_t *steps_find(workspace *space, uint64_t origin, const char *text, size_t length);
/* Keeps a copy of `model` with its text, at the place just found. It may forget all the others. */
step *steps_add(workspace *space, uint16_t *place, const step *model, const char *text);

/* Fills the tables of decimal.h and put_number.h, unless that has been done. */
void number_tables_prepare(void);
