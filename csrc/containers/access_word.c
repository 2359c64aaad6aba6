/* The slow ways of a container's word: waiting for a brief holder, and removing a mark. */
#include "containers/access_slots.h"
#include "heap/os.h"

static void close_slots(container *c, uint64_t seen) {
    uint64_t closed = seen - OPEN_MARK;
    if (!atomic_compare_exchange_strong(&c->mod_record, &seen,
                                        closed | ACCESS_WRITER | ACCESS_BRIEF))
        return;
    os_fence_all();
    for (napi_env other = env_memories(); other != NULL; other = other->older_memory)
        for (unsigned round = 0; LOAD_ACQUIRE(&other->storing_in) == c; round++) os_back_off(round);
    access_end_write(c, closed);
}

static bool must_fail(uint32_t claim, uint32_t holders) {
    if (!(holders & ACCESS_WRITER)) return (claim & ACCESS_WRITER) && (holders & ~ACCESS_MANNERS);
    uint32_t manner = holders & ACCESS_MANNERS;
    return manner == ACCESS_LONG || (manner == ACCESS_SHORT && !(claim & ACCESS_BRIEF));
}

bool access_make_way(napi_env env, container *c, uint32_t claim, uint64_t seen) {
    uint32_t holders = (uint32_t)seen;
    if (holders == OPEN_MARK) {
        close_slots(c, seen);
    } else if ((holders & (ACCESS_WRITER | BIAS_MARK)) == BIAS_MARK) {
        bias_revoke(env, &c->mod_record, holders);
    } else if (must_fail(claim, holders)) {
        return access_conflict(env);
    } else {
        for (unsigned round = 0; LOAD_RELAXED(&c->mod_record) == seen; round++) os_back_off(round);
    }
    return true;
}

bool slots_enter_slowly(napi_env env, container *c, slots_access *access) {
    uint32_t holders = (uint32_t)LOAD_RELAXED(&c->mod_record) & ~(ACCESS_WRITER | ACCESS_MANNERS);
    if (!contents_admit(env, c) || !access_claim_write(env, c, ACCESS_BRIEF, &access->seen))
        return false;
    /* Another env's bias shows that two threads store here, and that it is written often. */
    bool opens =
        (holders & BIAS_MARK) && (uint32_t)access->seen == 0 && !env_mutator(env)->is_alone;
    if (opens) access->seen |= OPEN_MARK;
    access->way = SLOTS_CLAIMED;
    return true;
}
