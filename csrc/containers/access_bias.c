#include "containers/access_bias.h"

#include "heap/os.h"
#include "object/hash.h"

enum { SEATS_TO_TRY = 8 };

bias_seat bias_seats[BIAS_SEATS];

uint32_t bias_mark_for(napi_env env) {
    if (LOAD_RELAXED(&env_mutator(env)->attention) & ATTENTION_FENCE) return 0;
    uint64_t first = hash_pair((uintptr_t)env, 0);
    for (unsigned tried = 0; tried < SEATS_TO_TRY; tried++) {
        uint32_t number = (first + tried) % BIAS_SEATS;
        napi_env seated = NULL;
        if (atomic_compare_exchange_strong(&bias_seats[number].env, &seated, env) || seated == env)
            return BIAS_MARK | number;
    }
    return 0;
}

void bias_revoke(napi_env env, _Atomic uint64_t *word, uint32_t mark) {
    bias_seat *seat = &bias_seats[mark - BIAS_MARK];
    atomic_fetch_add(&seat->visitors, 1);
    if (LOAD_RELAXED(&seat->env) != env) os_fence_all();
    for (unsigned round = 0; LOAD_ACQUIRE(&seat->busy); round++) os_back_off(round);
    uint64_t seen = LOAD_RELAXED(word);
    while ((uint32_t)seen == mark && !atomic_compare_exchange_weak(word, &seen, seen - mark))
        continue;
    atomic_fetch_sub(&seat->visitors, 1);
}
