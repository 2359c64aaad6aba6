/* Sorting unsigned keys with AVX-512, which is three times as fast as dealing them into buckets. */
#pragma once

#include "containers/buffer/wide.h"

#ifdef WIDEST
/* Keys are words if `wide`, otherwise half words. No other thread can reach them. */
WIDEST void keys_quicksort(void *keys, size_t count, bool wide);
#endif
