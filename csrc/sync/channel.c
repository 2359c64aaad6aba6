#include "sync/channel.h"

#include "object/error.h"
#include "object/store.h"

enum { SMALLEST_RING = 8, LARGEST_IDLE_RING = 1024 };
#define LARGEST_RING (UINT32_C(1) << 31)

static builtin_class channel_class = {
    .intrinsic = BUILTIN_SHARED,
    .name = "Channel",
    .layout = {ark_kind_channel, 0, sizeof(channel), offsetof(channel, stores)},
};

channel *channel_new(napi_env env, ark_channel_options options) {
    channel *c = builtin_new(env, &channel_class);
    if (c == NULL) return NULL;
    c->capacity = options.capacity;
    c->turn_after = options.turn_after;
    return c;
}

bool channel_admits(napi_env env, const channel *c, value v) {
    return holder_accepts(c, v) ||
           throw_type_error(env, ark_cause_not_sendable, "A channel takes only sendable values");
}

INLINE bool has_waiters(const channel_side *side) {
    return side->threads.first != NULL || side->loops.first != NULL;
}

static void wake(channel_side *side, size_t count) {
    queue_wake(&side->threads, count);
    if (side->loops.first != NULL) queue_wake_parties(&side->loops, count);
}

/* A thread that is still spinning costs nothing to wake, and choosing it lets the others sleep. */
static void wake_receivers(channel *c, size_t count) {
    const ticket_queue *threads = &c->receivers.threads;
    size_t left = count;
    for (;
         left > 0 && threads->last != NULL && LOAD_RELAXED(&threads->last->signal) == SIGNAL_CLEAR;
         left--)
        ticket_make_ready(threads->last);
    queue_wake(&c->receivers.threads, left);
    if (c->receivers.loops.first != NULL) queue_wake_parties(&c->receivers.loops, count);
}

INLINE size_t room(const channel *c) {
    return c->capacity == 0 ? SIZE_MAX : c->capacity - SMALLER(c->length, c->capacity);
}

INLINE vector *ring_store(const channel *c, unsigned priority) {
    return value_cell(slot_load(&c->stores[priority]));
}

INLINE slot *ring_slot(const channel *c, unsigned priority, uint32_t index) {
    vector *store = ring_store(c, priority);
    return &store->items[(c->rings[priority].head + index) & (vector_length(store) - 1)];
}

static bool ring_resize(napi_env env, channel *c, unsigned priority, size_t needed) {
    if (needed > LARGEST_RING) return env_out_of_memory(env);
    size_t length = SMALLEST_RING;
    while (length < needed) length *= 2;
    vector *fresh = vector_new(env, length, false);
    if (fresh == NULL) return false;
    for (uint32_t i = 0; i < c->rings[priority].count; i++)
        slot_init(&fresh->items[i], slot_load(ring_slot(c, priority, i)));
    c->rings[priority].head = 0;
    env_store(env, c, &c->stores[priority], cell_value(fresh));
    return true;
}

INLINE bool ring_reserve(napi_env env, channel *c, unsigned priority, size_t more) {
    size_t needed = c->rings[priority].count + more;
    return LIKELY(needed <= vector_length(ring_store(c, priority))) ||
           ring_resize(env, c, priority, needed);
}

static void ring_shrink_if_sparse(napi_env env, channel *c, unsigned priority) {
    size_t count = c->rings[priority].count, length = vector_length(ring_store(c, priority));
    if (length <= LARGEST_IDLE_RING || count >= length / 8) return;
    if (count == 0) {
        env_store(env, c, &c->stores[priority], VALUE_EMPTY);
    } else if (!ring_resize(env, c, priority, LARGER(2 * count, LARGEST_IDLE_RING))) {
        env_forget_refusal(env);
    }
}

sync_outcome channel_put(napi_env env, channel *c, const value *items, size_t count,
                         ark_priority priority, size_t *sent) {
    INSIDE_GATE(c);
    if (c->closed) return SYNC_CLOSED;
    size_t fitting = SMALLER(count, room(c));
    if (!ring_reserve(env, c, priority, fitting)) {
        wake(&c->senders, 1); /* pass on the wake-up that this sender did not use */
        return SYNC_FAILED;
    }
    for (size_t i = 0; i < fitting; i++)
        env_store(env, ring_store(c, priority), ring_slot(c, priority, c->rings[priority].count++),
                  items[i]);
    c->length += fitting;
    *sent += fitting;
    if (has_waiters(&c->receivers)) wake_receivers(c, fitting);
    return fitting == count ? SYNC_DONE : SYNC_TIMEOUT;
}

bool channel_put_back(napi_env env, channel *c, value item, ark_priority priority) {
    INSIDE_GATE(c);
    if (!ring_reserve(env, c, priority, 1)) return false;
    c->rings[priority].head--;
    c->rings[priority].count++;
    env_store(env, ring_store(c, priority), ring_slot(c, priority, 0), item);
    c->length++;
    wake(&c->receivers, 1);
    return true;
}

/* The channel is not empty. */
INLINE unsigned next_priority(channel *c) {
    unsigned priority = 0;
    while (c->rings[priority].count == 0) priority++;
    while (c->turn_after != 0 && priority < ark_priority_low) {
        unsigned lower = priority + 1;
        if (c->rings[lower].count == 0) lower = ark_priority_low;
        if (c->rings[lower].count == 0 || c->streaks[priority]++ < c->turn_after) break;
        c->streaks[priority] = 0;
        priority = lower;
    }
    return priority;
}

sync_outcome channel_take(napi_env env, channel *c, size_t limit, channel_sink sink,
                          void *context) {
    INSIDE_GATE(c);
    if (c->length == 0) return c->closed ? SYNC_CLOSED : SYNC_TIMEOUT;
    size_t taken = 0;
    unsigned used_rings = 0;
    for (; taken < limit && c->length > 0; taken++, c->length--) {
        unsigned priority = next_priority(c);
        slot *oldest = ring_slot(c, priority, 0);
        if (UNLIKELY(!sink(env, slot_load(oldest), priority, context))) break;
        env_store(env, ring_store(c, priority), oldest, VALUE_EMPTY);
        c->rings[priority].head++;
        c->rings[priority].count--;
        used_rings |= 1u << priority;
    }
    if (UNLIKELY(taken == 0)) {
        wake(&c->receivers, 1); /* pass on the wake-up that this receiver did not use */
        return SYNC_FAILED;
    }
    env->out_of_memory = false; /* a later item's failure only shortens the batch */
    for (; used_rings != 0; used_rings &= used_rings - 1)
        ring_shrink_if_sparse(env, c, (unsigned)__builtin_ctz(used_rings));
    if (c->capacity != 0 && has_waiters(&c->senders)) wake(&c->senders, taken);
    return SYNC_DONE;
}

void channel_close(channel *c) {
    INSIDE_GATE(c);
    c->closed = true;
    wake(&c->receivers, SIZE_MAX);
    wake(&c->senders, SIZE_MAX);
}

ark_channel_info channel_info(channel *c) {
    INSIDE_GATE(c);
    return (ark_channel_info){c->length, c->capacity, c->closed};
}

static bool is_worth_trying(const ticket *t) {
    const channel *c = (const channel *)t->target;
    return c->closed || (t->kind == ark_wait_item ? c->length : room(c)) != 0;
}

static channel_side *side_of(const ticket *t) {
    channel *c = (channel *)t->target;
    return t->kind == ark_wait_item ? &c->receivers : &c->senders;
}

void channel_join(ticket *t, bool to_front) {
    if (is_worth_trying(t)) {
        ticket_make_ready(t);
    } else if (t->loop != NULL) {
        queue_add_to_party(&side_of(t)->loops, t, to_front);
    } else {
        queue_add(&side_of(t)->threads, t, to_front);
        t->worth_spinning |= t->kind == ark_wait_item && !to_front;
    }
}

void channel_pass_on(ticket *t) {
    if (is_worth_trying(t)) wake(side_of(t), 1);
}

AT_LOAD void register_channels(void) {
    static object_descriptor descriptor = {.cell.name = "channel"};
    object_register_kind(ark_kind_channel, &descriptor);
}
