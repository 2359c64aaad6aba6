/*
 * Channels: a ring of items for each priority.
 *
 * - An item stays in the channel until a receiver takes it itself. A ready ticket only says "try
 *   again", so giving one up loses nothing; the hint then passes to the next in line.
 * - Each change wakes one blocked thread and one ticket of every event loop, so a loop that is busy
 *   or not being run holds up nobody else.
 * - Freezing does not stop a channel.
 */
#pragma once

#include "sync/gate.h"

enum { CHANNEL_PRIORITIES = ark_priority_idle + 1 };

typedef struct {
    ticket_queue threads, loops;
} channel_side;

typedef struct {
    gate gate;
    size_t length;
    struct {
        uint32_t head, count;
    } rings[CHANNEL_PRIORITIES];
    channel_side receivers, senders;
    size_t capacity; /* 0 for no bound */
    uint32_t turn_after;
    uint32_t streaks[ark_priority_low]; /* items given while a lower priority waited */
    bool closed;
    slot stores[CHANNEL_PRIORITIES]; /* each a vector whose length is a power of two, or empty */
} channel;

channel *channel_new(napi_env env, ark_channel_options options);
/* Throws unless the value may be sent. */
bool channel_admits(napi_env env, const channel *c, value v);

/* None of these waits: SYNC_TIMEOUT stands for full or empty. This one adds to `*sent`. */
sync_outcome channel_put(napi_env env, channel *c, const value *items, size_t count,
                         ark_priority priority, size_t *sent);
bool channel_put_back(napi_env env, channel *c, value item, ark_priority priority);
/* Hears of an item, inside the gate, before it is removed. If it fails, the item stays. */
typedef bool (*channel_sink)(napi_env env, value item, ark_priority priority, void *context);
sync_outcome channel_take(napi_env env, channel *c, size_t limit, channel_sink sink, void *context);
void channel_close(channel *c);
ark_channel_info channel_info(channel *c);

/* For tickets, inside the gate. */
void channel_join(ticket *t, bool to_front);
void channel_pass_on(ticket *t);
