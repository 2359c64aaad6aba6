/* The fortified longjmp refuses to jump to another stack. */
#undef _FORTIFY_SOURCE

#include "loop/fiber.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

enum {
    GUARD_BYTES = 64 << 10, /* a whole page on any system, and wider than most frames */
    MAPPED_BYTES = GUARD_BYTES + FIBER_STACK_BYTES,
    MAPPINGS_PER_STACK = 2,
    USUAL_MAPPING_LIMIT = 65530,
    MOST_IDLE_STACKS = 64,
};

/* Weak, so that a sanitized program is told even if this library was built plainly. */
#define WEAK __attribute__((weak, visibility("default")))
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
WEAK void __sanitizer_start_switch_fiber(void **fake_stack, const void *low, size_t size);
WEAK void __sanitizer_finish_switch_fiber(void *fake_stack, const void **low, size_t *size);
WEAK void *__tsan_get_current_fiber(void);
WEAK void *__tsan_create_fiber(unsigned flags);
WEAK void __tsan_destroy_fiber(void *identity);
WEAK void __tsan_switch_to_fiber(void *identity, unsigned flags);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* One end of a switch. All but the first member are for the sanitizers. */
typedef struct {
    jmp_buf registers;
    const void *low;
    size_t size;
    void *fake_stack, *identity;
} side;

struct fiber {
    side inside, outside;
    void (*body)(void *argument);
    void *argument;
    bool started;
    fiber *next_idle;
};

static struct {
    pthread_mutex_t lock; /* taken only while running */
    fiber *idle;
    size_t idle_count, mapped, limit;
} stacks = {.lock = PTHREAD_MUTEX_INITIALIZER};

char *fiber_stack_low(const fiber *f) { return (char *)f->inside.low; }

INLINE void announce_departure(void **fake_stack, const side *to) {
    if (__sanitizer_start_switch_fiber)
        __sanitizer_start_switch_fiber(fake_stack, to->low, to->size);
    if (__tsan_switch_to_fiber) __tsan_switch_to_fiber(to->identity, 0);
}

INLINE void announce_arrival(const side *at, side *from) {
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(at->fake_stack, &from->low, &from->size);
}

static NOINLINE void jump(side *from, side *to, const ucontext_t *start) {
    if (_setjmp(from->registers) == 0) {
        announce_departure(&from->fake_stack, to);
        if (start != NULL) setcontext(start);
        _longjmp(to->registers, 1);
    }
    announce_arrival(from, to);
}

void fiber_leave(fiber *f) { jump(&f->inside, &f->outside, NULL); }

/* makecontext passes only ints. */
static void run_bodies(unsigned high, unsigned low) {
    fiber *f = (fiber *)((uintptr_t)high << 32 | low);
    announce_arrival(&f->inside, &f->outside);
    for (; f->body != NULL; fiber_leave(f)) f->body(f->argument);
    announce_departure(NULL, &f->outside);
    _longjmp(f->outside.registers, 1);
}

static NOINLINE void aim_at_stack(fiber *f, ucontext_t *context) {
    getcontext(context);
    context->uc_stack = (stack_t){.ss_sp = fiber_stack_low(f), .ss_size = FIBER_STACK_BYTES};
    context->uc_link = NULL;
    makecontext(context, (void (*)(void))run_bodies, 2, (unsigned)((uintptr_t)f >> 32),
                (unsigned)(uintptr_t)f);
}

static NOINLINE void start(fiber *f) {
    ucontext_t context;
    aim_at_stack(f, &context);
    f->started = true;
    if (__tsan_create_fiber) f->inside.identity = __tsan_create_fiber(0);
    jump(&f->outside, &f->inside, &context);
}

void fiber_enter(fiber *f) {
    if (__tsan_get_current_fiber) f->outside.identity = __tsan_get_current_fiber();
    if (LIKELY(f->started)) {
        jump(&f->outside, &f->inside, NULL);
    } else {
        start(f);
    }
}

static size_t stack_limit(void) {
    char text[32] = "";
    FILE *setting = fopen("/proc/sys/vm/max_map_count", "re");
    bool known = setting != NULL && fgets(text, sizeof text, setting) != NULL;
    if (setting != NULL) (void)fclose(setting);
    size_t mappings = known ? strtoul(text, NULL, 10) : USUAL_MAPPING_LIMIT;
    return (mappings - mappings / 8) / MAPPINGS_PER_STACK;
}

static fiber *map_fiber(void) {
    char *guard = mmap(NULL, MAPPED_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (guard == MAP_FAILED) return NULL;
    madvise(guard, MAPPED_BYTES, MADV_NOHUGEPAGE); /* or one touch could commit megabytes */
    fiber *f = mprotect(guard, GUARD_BYTES, PROT_NONE) == 0 ? calloc(1, sizeof *f) : NULL;
    if (f == NULL) {
        munmap(guard, MAPPED_BYTES);
        return NULL;
    }
    f->inside.low = guard + GUARD_BYTES;
    f->inside.size = FIBER_STACK_BYTES;
    return f;
}

fiber *fiber_new(void (*body)(void *argument), void *argument) {
    pthread_mutex_lock(&stacks.lock);
    if (stacks.limit == 0) stacks.limit = stack_limit();
    fiber *f = stacks.idle;
    if (f != NULL) {
        stacks.idle = f->next_idle;
        stacks.idle_count--;
    } else if (stacks.mapped < stacks.limit && (f = map_fiber()) != NULL) {
        stacks.mapped++;
    }
    pthread_mutex_unlock(&stacks.lock);
    if (f == NULL) return NULL;
    f->body = body;
    f->argument = argument;
    return f;
}

void fiber_free(fiber *f) {
    pthread_mutex_lock(&stacks.lock);
    bool is_kept = stacks.idle_count < MOST_IDLE_STACKS;
    if (is_kept) {
        f->next_idle = stacks.idle;
        stacks.idle = f;
        stacks.idle_count++;
    } else {
        stacks.mapped--;
    }
    pthread_mutex_unlock(&stacks.lock);
    if (is_kept) return;
    f->body = NULL;
    if (f->started) fiber_enter(f); /* a last exit lets AddressSanitizer free its own stack */
    if (f->inside.identity != NULL) __tsan_destroy_fiber(f->inside.identity);
    munmap(fiber_stack_low(f) - GUARD_BYTES, MAPPED_BYTES);
    free(f);
}
