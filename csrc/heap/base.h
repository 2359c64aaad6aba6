/* Compiler hints, assertions and sanitizer hooks. Assertions are for our own bugs only. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define INLINE static inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
#define COLD __attribute__((cold, noinline))
/* Runs when the library is loaded, in no particular order: for registering, nothing else. */
#define AT_LOAD __attribute__((constructor)) static
/*
 * Ends the declaration of a function or variable that the extension or compiled code needs, itself
 * or through an inline function. The library exports it as ark_private_NAME, under ARK_PRIVATE.
 */
#define ARK_PRIVATE(name) __asm__("ark_private_" #name) __attribute__((visibility("default")))

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
/* 2^64 / phi. A product with it has high bits that depend on all bits of the other factor. */
#define GOLDEN_RATIO UINT64_C(0x9E3779B97F4A7C15)

#define SMALLER(a, b) ((a) < (b) ? (a) : (b))
#define LARGER(a, b) ((a) > (b) ? (a) : (b))

#define LOAD_RELAXED(place) atomic_load_explicit(place, memory_order_relaxed)
#define LOAD_ACQUIRE(place) atomic_load_explicit(place, memory_order_acquire)
#define STORE_RELAXED(place, content) atomic_store_explicit(place, content, memory_order_relaxed)
#define STORE_RELEASE(place, content) atomic_store_explicit(place, content, memory_order_release)

#ifndef __has_feature
#define __has_feature(name) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
#define UNDER_ASAN 1
#define POISON(start, size) ASAN_POISON_MEMORY_REGION(start, size)
#define UNPOISON(start, size) ASAN_UNPOISON_MEMORY_REGION(start, size)
#else
#define UNDER_ASAN 0
#define POISON(start, size) ((void)(start), (void)(size))
#define UNPOISON(start, size) ((void)(start), (void)(size))
#endif
#if defined(__SANITIZE_THREAD__) || __has_feature(thread_sanitizer)
#define UNDER_TSAN 1
#else
#define UNDER_TSAN 0
#endif

#if UNDER_TSAN /* which does not support fences */
#define FENCE(order) ((void)0)
#else
#define FENCE(order) atomic_thread_fence(order)
#endif

_Noreturn COLD void runtime_panic(const char *file, int line, const char *message)
    ARK_PRIVATE(runtime_panic);

/* Checked in every build. */
#define ASSERT(condition, message)                                                                 \
    (LIKELY(condition) ? (void)0 : runtime_panic(__FILE__, __LINE__, message))
/* Checked under the sanitizers, for hot paths. */
#define ASSERT_SLOW(condition, message) ASSERT(!(UNDER_ASAN || UNDER_TSAN) || (condition), message)
