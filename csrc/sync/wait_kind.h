/* The ways to wait on a channel, a lock or a condition. */
#pragma once

#include "ark/sync.h"

typedef enum {
    /* An item or the close of a channel. When the ticket is ready, try again to receive. */
    ark_wait_item,
    /* A lock. A ticket that is ready holds it. These two equal the `ark_lock_mode` values. */
    ark_wait_shared,
    ark_wait_exclusive,
    /* Room in a channel, or its close. When the ticket is ready, try again to send. */
    ark_wait_room,
    /* A condition. Taking the ticket releases the condition's lock, and nothing retakes it. */
    ark_wait_notice,
} ark_wait_kind;
