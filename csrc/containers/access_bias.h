/*
 * The bias of a container toward an env that writes it often. That env then takes the write scope
 * with plain stores, and whoever else wants a scope pays to take the bias away.
 *
 * - A container's word names the env by its seat. An env keeps its seat for ever, and a later env
 *   in the same memory inherits it, so at most one thread at a time acts as a seat's env.
 * - Others change a biased word only while they count as the seat's visitors and it is not busy.
 *   The env sets `busy` and then reads `visitors`; a visitor does the reverse. The visitor fences
 *   all threads in between, so at least one of the two sees the other.
 * - A seat is busy for a few instructions, with no safepoint among them.
 * - A bias is given once in BIAS_WRITES writes at most, which bounds the cost of those fences.
 */
#pragma once

#include "object/env.h"

enum { BIAS_WRITES = 4096, BIAS_SEATS = 2048 };

/* A mark is this bit and a seat's number. It stands where the count of readers would. */
#define BIAS_MARK (UINT32_C(1) << 30)

typedef struct {
    _Alignas(64) _Atomic(napi_env) env;
    _Atomic uint32_t visitors;
    _Atomic bool busy;
} bias_seat;

extern bias_seat bias_seats[BIAS_SEATS] ARK_PRIVATE(bias_seats);

/* The env's mark, or 0 if it can have none. */
COLD uint32_t bias_mark_for(napi_env env) ARK_PRIVATE(bias_mark_for);
/* Removes `mark` from the word, unless a writer has it by then or it has gone. */
COLD void bias_revoke(napi_env env, _Atomic uint64_t *word, uint32_t mark) ARK_PRIVATE(bias_revoke);

/* Replaces `seen` by `claimed` if its low half is this env's mark, with no locked instruction. */
INLINE bool bias_claim(napi_env env, _Atomic uint64_t *word, uint64_t seen, uint64_t claimed) {
    uint32_t number = (uint32_t)seen - BIAS_MARK;
    if (number >= BIAS_SEATS || LOAD_RELAXED(&bias_seats[number].env) != env) return false;
    bias_seat *seat = &bias_seats[number];
    STORE_RELAXED(&seat->busy, true);
    atomic_signal_fence(memory_order_seq_cst); /* bias_revoke makes this a real fence */
    bool is_ours = LOAD_ACQUIRE(&seat->visitors) == 0 && LOAD_RELAXED(word) == seen;
    if (LIKELY(is_ours)) STORE_RELAXED(word, claimed);
    STORE_RELEASE(&seat->busy, false);
#if !UNDER_TSAN
    atomic_thread_fence(memory_order_release); /* who sees the writer's changes sees its claim */
#endif
    return is_ours;
}
