/* Loops that are compiled twice on x86-64: for any processor, and for one with AVX2. */
#pragma once

#include "heap/base.h"

#ifdef __x86_64__
#define WIDE __attribute__((target("avx2,bmi2,popcnt")))
INLINE bool processor_is_wide(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}
#else
#define WIDE
INLINE bool processor_is_wide(void) { return false; }
#endif

/* Likewise for AVX-512. A build for ThreadSanitizer does without, so the tests reach both ways. */
#if defined(__x86_64__) && !UNDER_TSAN
#define WIDEST __attribute__((target("avx512f,avx512dq,avx512bw,avx512vl,bmi2,popcnt")))
INLINE bool processor_is_widest(void) {
    return __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512vl") && processor_is_wide();
}
#else
INLINE bool processor_is_widest(void) { return false; }
#endif
