/* Every call that the heap makes to the operating system. */
#pragma once

#include <pthread.h>

#include "heap/base.h"

#define OS_FOREVER UINT64_MAX

/* Whether a value can point into this memory. If not, it says so once on standard error. */
bool os_fits_values(const void *start, size_t size);
/* Zeroed memory aligned to its size, a power of two. NULL if there is none that fits values. */
void *os_map_aligned(size_t size, bool prefer_huge_pages);
void os_unmap(void *start, size_t size);
/* For memory that will all be used, in no order: fewer faults, and fewer misses of the TLB. */
void os_prefer_huge_pages(void *start, size_t size);
void os_avoid_huge_pages(void *start, size_t size);
size_t os_page_bytes(void);
/* Gives whole pages back but keeps the addresses. False if the system refuses, as when locked. */
bool os_discard(void *start, size_t size);
/* Asks malloc to give its free memory back. */
void os_trim_malloc(void);

/* False if the kernel cannot fence other threads for us. */
bool os_prepare_fence_all(void);
void os_fence_all(void);

/* Sleeps while `*word` is `expected`, at most until the deadline. It may wake early. */
void os_wait(_Atomic uint32_t *word, uint32_t expected, uint64_t deadline_ns) ARK_PRIVATE(os_wait);
void os_wake(_Atomic uint32_t *word, int sleepers) ARK_PRIVATE(os_wake);
/* One round of a wait that nobody will signal: spins at first, then yields, then naps. */
void os_back_off(unsigned round);
/* The same, but it never yields, which could cost it a whole turn of the scheduler. */
void os_wait_a_moment(unsigned round);
void os_nap(void) ARK_PRIVATE(os_nap);
/* For a lock that nobody holds for long: spinning a little is quicker than sleeping. */
void os_lock_briefly(pthread_mutex_t *lock);

/* Monotonic. */
uint64_t os_now_ns(void) ARK_PRIVATE(os_now_ns);
uint64_t os_random(void);
unsigned os_cpu_count(void);
/* The thread blocks all signals but faults, so that the host's handlers run on the host's threads.
 */
bool os_start_thread(pthread_t *thread, void *(*run)(void *), void *argument)
    ARK_PRIVATE(os_start_thread);
/*
 * A thread that runs a host's code blocks what the host does, since its child processes inherit
 * that. The first notes what the calling thread blocks; the second gives the calling thread the
 * last note.
 */
void os_note_host_signals(void);
void os_take_host_signals(void);
/* Names the calling thread, and keeps it from taking a core when it wakes. Gives its id. */
int os_become_background_thread(const char *name);
/* Waits briefly until a thread that is ending no longer counts as one of the process's. */
void os_await_exit(int thread_id);
/* The calling thread's stack. Both are 0 if the system cannot tell. */
void os_stack_bounds(uintptr_t *low, uintptr_t *high) ARK_PRIVATE(os_stack_bounds);

INLINE void os_spin_hint(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}
