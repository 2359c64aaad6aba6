#include "ason/workspace.h"

#include <pthread.h>
#include <stdlib.h>

#include "ason/put_number.h"
#include "containers/work_memory.h"
#include "object/realm.h"

enum { LARGEST_IDLE = 8 << 20, SMALLEST_BUFFER = 1024 };

pinned_stack *stack_pin(napi_env env, workspace *space, byte_buffer stack, size_t count,
                        byte_buffer unescaped) {
    pinned_stack *pin = space->idle_pin;
    space->idle_pin = NULL;
    if (pin == NULL && (pin = work_memory(env, NULL, sizeof *pin)) == NULL) return NULL;
    *pin = (pinned_stack){stack, unescaped, count, .next = space->pins, .link = &space->pins};
    if (pin->next != NULL) pin->next->link = &pin->next;
    return space->pins = pin;
}

void stack_unpin(workspace *space, pinned_stack *pin) {
    chore_finish(&pin->tracing);
    *pin->link = pin->next;
    if (pin->next != NULL) pin->next->link = pin->link;
    free(space->idle_pin);
    space->idle_pin = pin;
}

/* Those that are left belong to stacks that were abandoned in a hook. */
static void free_pinned_stacks(napi_env env, workspace *space) {
    mutator_enter(env_mutator(env));
    while (space->pins != NULL) {
        stack_unpin(space, space->pins);
        free(space->idle_pin->stack.bytes);
        free(space->idle_pin->unescaped.bytes);
    }
    mutator_leave(env_mutator(env));
    free(space->idle_pin);
    space->idle_pin = NULL;
}

static void release_workspace(napi_env env, void *state) {
    workspace *space = state;
    free_pinned_stacks(env, space);
    free(buffer_take(&space->idle_stack).bytes);
    free(buffer_take(&space->idle_text).bytes);
    free(buffer_take(&space->idle_stream).bytes);
    for (int order = 0; order < KEY_ORDERS; order++)
        free(buffer_take(&space->idle_plans[order]).bytes);
}

static realm_part part = {.size = sizeof(workspace), .release = release_workspace};

workspace *workspace_if_any(napi_env env) { return env->realm->parts[part.place]; }

static void fill_tables(void) {
    decimal_prepare();
    digits_prepare();
}

void number_tables_prepare(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_tables);
}

workspace *workspace_of(napi_env env) {
    workspace *space = workspace_if_any(env);
    if (LIKELY(space != NULL)) return space;
    number_tables_prepare();
    space = realm_part_state(env, &part);
    if (space != NULL) space->first_step = &space->no_step;
    return space;
}

void buffer_give_back(byte_buffer *idle, byte_buffer used) {
    if (LIKELY(idle->bytes == NULL && used.capacity <= LARGEST_IDLE)) {
        *idle = used;
    } else {
        free(used.bytes);
    }
}

bool buffer_grow(napi_env env, byte_buffer *buffer, size_t capacity) {
    capacity = LARGER(capacity, buffer->capacity + buffer->capacity / 2 + SMALLEST_BUFFER);
    char *bytes = heap_may_malloc(env_mutator(env)) ? realloc(buffer->bytes, capacity) : NULL;
    if (bytes == NULL) return env_out_of_memory(env);
    *buffer = (byte_buffer){bytes, capacity};
    return true;
}

void steps_forget(workspace *space) {
    space->epoch = heap_epoch();
    memset((void *)space->recent_keys, 0, sizeof space->recent_keys);
    if (space->step_count == 0) return;
    while (space->step_count > 0) space->steps[--space->step_count].origin = 0;
    memset(space->step_index, 0, sizeof space->step_index);
}

uint16_t *steps_find(workspace *space, uint64_t origin, const char *text, size_t length) {
    for (size_t at = hash_bytes(text, length) + (origin * GOLDEN_RATIO >> 32);; at++) {
        uint16_t *place = &space->step_index[at % STEP_INDEX_SIZE];
        if (*place == 0) return place;
        const step *known = &space->steps[*place - 1];
        if (known->origin == origin && known->length == length &&
            memcmp(known->text, text, length) == 0)
            return place;
    }
}

step *steps_add(workspace *space, uint16_t *place, const step *model, const char *text) {
    if (space->step_count == MAX_STEPS) {
        steps_forget(space);
        place = steps_find(space, model->origin, text, model->length);
    }
    step *added = &space->steps[space->step_count++];
    *place = (uint16_t)space->step_count;
    memcpy(added, model, offsetof(step, text));
    memcpy(added->text, text, model->length);
    return added;
}

static bool trace_some_values(chore *tracing, tracer *t) {
    const slot *values = (const slot *)CHORE_OWNER(pinned_stack, tracing, tracing)->stack.bytes;
    size_t end, start = chore_take_entries(tracing, &end);
    trace_slots(t, values + start, end - start);
    return start > 0;
}

static void trace_pinned_stacks(tracer *t) {
    for (napi_env env = env_list_awake(); env != NULL; env = env_next_awake(env)) {
        const workspace *space = env->owns_realm ? workspace_if_any(env) : NULL;
        for (pinned_stack *pin = space != NULL ? space->pins : NULL; pin != NULL; pin = pin->next)
            chore_add(&pin->tracing, trace_some_values, pin->count, t);
    }
}

AT_LOAD void register_workspaces(void) {
    static heap_client client = {.trace_roots = trace_pinned_stacks};
    heap_add_client(&client);
    realm_add_part(&part);
}
