#include "object/realm.h"

#include <stdlib.h>

#include "heap/os.h"
#include "heap/roots.h"
#include "object/native.h"

static realm_part *parts[MAX_REALM_PARTS]; /* in closing order */
static unsigned part_count;

static unsigned place_of(intrinsic *wanted) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static unsigned places;
    pthread_mutex_lock(&lock);
    if (wanted->place == 0) wanted->place = ++places;
    pthread_mutex_unlock(&lock);
    ASSERT(wanted->place < MAX_LOCAL_INTRINSICS, "MAX_LOCAL_INTRINSICS is too low");
    return wanted->place;
}

value intrinsic_build(napi_env env, intrinsic *wanted) {
    value built = wanted->build(env, wanted);
    if (built == VALUE_EMPTY) return VALUE_EMPTY;
    if (!wanted->shared) return env->realm->intrinsics[place_of(wanted)] = built;
    slot *root = root_new(env_mutator(env), built);
    if (root == NULL) return env_out_of_memory(env);
    /* Threads may build it at the same time; all use the first one published. */
    value none = VALUE_EMPTY;
    if (!atomic_compare_exchange_strong(&wanted->built.word, &none, built)) root_release(root);
    return slot_load(&wanted->built);
}

void realm_add_part(realm_part *part) {
    ASSERT(part_count < MAX_REALM_PARTS, "MAX_REALM_PARTS is too low");
    unsigned at = part->place = part_count++;
    for (; at > 0 && parts[at - 1]->order > part->order; at--) parts[at] = parts[at - 1];
    parts[at] = part;
}

void *realm_part_state(napi_env env, const realm_part *part) {
    void **state = &env->realm->parts[part->place];
    if (*state == NULL && heap_may_malloc(env_mutator(env))) *state = calloc(1, part->size);
    if (*state == NULL) env_out_of_memory(env);
    return *state;
}

void realm_close(napi_env env) {
    realm *owner = env->realm;
    mutator_enter(env_mutator(env));
    owner->closing = true;
    env->exception = VALUE_EMPTY;
    mutator_leave(env_mutator(env));
    for (unsigned i = 0; i < part_count; i++) {
        void *state = owner->parts[parts[i]->place];
        if (state != NULL && parts[i]->close != NULL) parts[i]->close(env, state);
    }
    natives_finalize_all(env);
    for (unsigned i = 0; i < part_count; i++) {
        void *state = owner->parts[parts[i]->place];
        if (state != NULL && parts[i]->release != NULL) parts[i]->release(env, state);
    }
    natives_finalize_all(env);
}

void realm_free(realm *owner) {
    natives_hand_over(owner);
    references_free(&owner->references);
    for (unsigned i = 0; i < part_count; i++) free(owner->parts[i]);
    free(owner);
}
