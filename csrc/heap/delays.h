/* How long pauses and stalls have taken. The figures are only reported, and need not agree exactly.
 */
#pragma once

#include <stdint.h>

/* Under the world's lock. */
void delays_note_pause(uint64_t ns);
void delays_note_stall(uint64_t ns);

typedef struct {
    uint64_t last_ns; /* the longest of the latest cycle */
    uint64_t max_ns, total_ns;
} pause_times;

pause_times delays_of_pauses(void);
