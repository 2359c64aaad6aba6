#include "heap/os.h"

#include "heap/cell.h"

#include <linux/futex.h>
#include <linux/membarrier.h>
#include <malloc.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { NS_PER_SECOND = 1000000000, STORES_SETTLE_NS = 1000000, LONGEST_EXIT_NS = 100000000 };

/*
 * Present if the host runs under LeakSanitizer, which would otherwise not look into the heap, and
 * would report the native data of live objects. The names are the sanitizer's.
 */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
__attribute__((weak, visibility("default"))) void __lsan_register_root_region(const void *, size_t);
__attribute__((weak, visibility("default"))) void __lsan_unregister_root_region(const void *,
                                                                                size_t);
/* NOLINTEND(bugprone-reserved-identifier) */

void runtime_panic(const char *file, int line, const char *message) {
    (void)fprintf(stderr, "ark_jsruntime: internal error at %s:%d: %s\n", file, line, message);
    abort();
}

bool os_fits_values(const void *start, size_t size) {
    static atomic_bool has_said;
    if (value_is_cell(cell_value(start)) && value_is_cell(cell_value(start) + size - 1))
        return true;
    if (!atomic_exchange(&has_said, true))
        (void)fprintf(stderr,
                      "ark_jsruntime: refusing memory at %p, since a value holds only 48 bits of "
                      "an address. Turn off pointer tagging, as of MTE or HWASan.\n",
                      start);
    return false;
}

void *os_map_aligned(size_t size, bool prefer_huge_pages) {
    char *wide = mmap(NULL, 2 * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (wide == MAP_FAILED) return NULL;
    if (!os_fits_values(wide, 2 * size)) return munmap(wide, 2 * size), NULL;
    /* The top half adjoins the previous mapping, so the kernel can merge the two. */
    size_t before = size - ((uintptr_t)wide & (size - 1));
    char *start = wide + before;
    munmap(wide, before);
    if (before < size) munmap(start + size, size - before);
    if (prefer_huge_pages) madvise(start, size, MADV_HUGEPAGE);
    if (__lsan_register_root_region != NULL) __lsan_register_root_region(start, size);
    return start;
}

void os_unmap(void *start, size_t size) {
    if (__lsan_unregister_root_region != NULL) __lsan_unregister_root_region(start, size);
    munmap(start, size);
}

void os_prefer_huge_pages(void *start, size_t size) {
    enum { HUGE_PAGE_BYTES = 2 << 20 };
    size_t before = -(uintptr_t)start % HUGE_PAGE_BYTES;
    if (size >= before + HUGE_PAGE_BYTES)
        madvise((char *)start + before, (size - before) & -(size_t)HUGE_PAGE_BYTES, MADV_HUGEPAGE);
}

void os_avoid_huge_pages(void *start, size_t size) { madvise(start, size, MADV_NOHUGEPAGE); }

size_t os_page_bytes(void) { return (size_t)sysconf(_SC_PAGESIZE); }

bool os_discard(void *start, size_t size) { return madvise(start, size, MADV_DONTNEED) == 0; }

void os_trim_malloc(void) {
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

bool os_prepare_fence_all(void) {
    return !UNDER_TSAN &&
           syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0;
}

void os_fence_all(void) {
    if (syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == 0) return;
    /* The host has since entered a sandbox. No processor holds a store back for this long. */
    uint64_t settled = os_now_ns() + STORES_SETTLE_NS;
    for (unsigned round = 0; os_now_ns() < settled; round++) os_back_off(round);
}

void os_wait(_Atomic uint32_t *word, uint32_t expected, uint64_t deadline_ns) {
    struct timespec deadline = {(time_t)(deadline_ns / NS_PER_SECOND),
                                (long)(deadline_ns % NS_PER_SECOND)};
    syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, expected,
            deadline_ns == OS_FOREVER ? NULL : &deadline, NULL, FUTEX_BITSET_MATCH_ANY);
}

void os_wake(_Atomic uint32_t *word, int sleepers) {
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, sleepers, NULL, NULL, 0);
}

void os_back_off(unsigned round) {
    if (round < 200) {
        os_spin_hint();
    } else if (round < 300) {
        sched_yield();
    } else {
        os_nap();
    }
}

void os_nap(void) { nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL); }

void os_wait_a_moment(unsigned round) {
    if (round >= 16) os_nap();
    for (unsigned spins = 0; round < 16 && spins < 64; spins++) os_spin_hint();
}

void os_lock_briefly(pthread_mutex_t *lock) {
    for (unsigned tries = 0; tries < 64; tries++) {
        if (pthread_mutex_trylock(lock) == 0) return;
        for (unsigned spins = 0; spins < 8; spins++) os_spin_hint();
    }
    pthread_mutex_lock(lock);
}

uint64_t os_now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

uint64_t os_random(void) {
    uint64_t bits;
    return getrandom(&bits, sizeof bits, GRND_NONBLOCK) == sizeof bits ? bits : os_now_ns();
}

unsigned os_cpu_count(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (unsigned)CPU_COUNT(&allowed) : 1;
}

/* The kernel kills a thread that blocks its own fault, before any handler can report it. */
static void admit_faults(sigset_t *blocked) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGABRT};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) sigdelset(blocked, faults[i]);
}

bool os_start_thread(pthread_t *thread, void *(*run)(void *), void *argument) {
    sigset_t all, previous;
    sigfillset(&all);
    admit_faults(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    bool started = pthread_create(thread, NULL, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return started;
}

enum { LAST_SIGNAL = 64 };
static _Atomic uint64_t blocked_by_host; /* a bit for each signal, from 1 */

void os_note_host_signals(void) {
    sigset_t blocked;
    uint64_t bits = 0;
    pthread_sigmask(SIG_SETMASK, NULL, &blocked);
    for (int number = 1; number <= LAST_SIGNAL; number++)
        bits |= (uint64_t)(sigismember(&blocked, number) == 1) << (number - 1);
    blocked_by_host = bits;
}

void os_take_host_signals(void) {
    sigset_t blocked;
    uint64_t bits = blocked_by_host;
    sigemptyset(&blocked);
    for (int number = 1; number <= LAST_SIGNAL; number++)
        if (bits >> (number - 1) & 1) sigaddset(&blocked, number);
    admit_faults(&blocked);
    pthread_sigmask(SIG_SETMASK, &blocked, NULL);
}

int os_become_background_thread(const char *name) {
    pthread_setname_np(pthread_self(), name);
    if (sched_getscheduler(0) == SCHED_OTHER)
        sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
    return (int)syscall(SYS_gettid);
}

/* It gives up in the end, since a later thread may have been given the id. */
void os_await_exit(int thread_id) {
    uint64_t deadline = os_now_ns() + LONGEST_EXIT_NS;
    for (unsigned round = 0;
         syscall(SYS_tgkill, getpid(), thread_id, 0) == 0 && os_now_ns() < deadline; round++)
        os_back_off(round);
}

void os_stack_bounds(uintptr_t *low, uintptr_t *high) {
    /* Asking about the main thread reads /proc, so each thread asks once. */
    static _Thread_local struct {
        void *start;
        size_t size;
        bool asked;
    } stack;
    pthread_attr_t attributes;
    if (!stack.asked && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &stack.start, &stack.size);
        pthread_attr_destroy(&attributes);
    }
    stack.asked = true;
    *low = (uintptr_t)stack.start;
    *high = *low + stack.size;
}
