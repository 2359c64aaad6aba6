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
