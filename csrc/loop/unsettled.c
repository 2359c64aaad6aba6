#include "loop/unsettled.h"

#include <stdlib.h>

#include "loop/loop.h"
#include "object/realm.h"
#include "object/strict.h"

typedef struct {
    struct origin {
        uint64_t deferred;
        call_site site;
    } *items;
    size_t count, capacity;
} origins;

static realm_part origins_part;

/* Settling deletes the reference that a deferred is, so it needs no hook of its own. */
static void drop_settled(napi_env env, origins *all) {
    size_t kept = 0;
    for (size_t i = 0; i < all->count; i++)
        if (reference_find(&env->realm->references, all->items[i].deferred) != NULL)
            all->items[kept++] = all->items[i];
    all->count = kept;
}

static bool make_room(napi_env env, origins *all) {
    drop_settled(env, all);
    size_t wanted = 2 * all->count + 8;
    struct origin *items = realloc(all->items, wanted * sizeof *items);
    if (items != NULL) *all = (origins){items, all->count, wanted};
    return items != NULL;
}

void unsettled_note(napi_env env, uint64_t deferred) {
    origins *all = env->realm->closing ? NULL : realm_part_state(env, &origins_part);
    env_forget_refusal(env);
    if (all == NULL || (all->count == all->capacity && !make_room(env, all))) return;
    all->items[all->count].deferred = deferred;
    call_site_capture(&all->items[all->count++].site);
}

size_t unsettled_flush(napi_env env, bool reports) {
    origins *all = env->realm->parts[origins_part.place];
    if (all == NULL) return 0;
    drop_settled(env, all);
    size_t reported = 0;
    for (size_t i = 0; reports && i < all->count; i++)
        reported += strict_fault_at(&all->items[i].site,
                                    "The promise was never settled: call napi_resolve_deferred or "
                                    "napi_reject_deferred on every path");
    free(all->items);
    *all = (origins){0};
    return reported;
}

static void report_the_rest(napi_env env, void *state) {
    (void)state;
    unsettled_flush(env, strict_is_on());
}

/* After the completions, hooks and finalizers, which may still settle some. */
static realm_part origins_part = {
    .size = sizeof(origins), .order = LOOP_CLOSING_ORDER + 1, .release = report_the_rest};

AT_LOAD void register_origins(void) { realm_add_part(&origins_part); }
