/*
 * How any thread wakes an event loop, whether it sleeps on its own or its host polls a descriptor.
 *
 * - Ringing takes no lock, and makes a system call only on the first ring since the last reset.
 * - The owner resets the bell and only then looks for work, so no ring is missed.
 */
#pragma once

#include "heap/os.h"

typedef struct {
    _Atomic uint32_t state;
    _Atomic bool has_descriptors;
    int poll_fd, ring_fd, timer_fd; /* the first is an epoll over the other two */
    uint64_t alarm_ns;
} doorbell;

void doorbell_ring(doorbell *bell);

/* The rest are for the owner. This one says that it is at work, so that rings cost nothing. */
void doorbell_mute(doorbell *bell);
/* The descriptor is now unreadable until the next ring, or the deadline. */
void doorbell_reset(doorbell *bell, uint64_t deadline_ns);
void doorbell_set_alarm(doorbell *bell, uint64_t deadline_ns);
/* Spins briefly, then sleeps. It may return early. */
void doorbell_wait(doorbell *bell, uint64_t deadline_ns);
/* Opens it on first use. -1 and errno if that fails. */
int doorbell_descriptor(doorbell *bell);
/* After a fork: stops sharing the descriptors with the parent. */
void doorbell_renew(doorbell *bell);
void doorbell_close(doorbell *bell);
