#include "ason/workspace.h"

#include <pthread.h>
#include <stdlib.h>

#include "ason/put_number.h"
#include "object/realm.h"

enum { LARGEST_IDLE = 8 << 20, SMALLEST_BUFFER = 1024 };

static void release_workspace(napi_env env, void *state) {
    (void)env;
    workspace *space = state;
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

AT_LOAD void register_workspaces(void) { realm_add_part(&part); }
