/*
 * Chunks that the keeper makes ready before a growing heap needs them. The first touch of a huge
 * page takes 0.1 ms, and in a virtual machine often several.
 */
#pragma once

#include "heap/space.h"

/* Whether allocators have begun on another chunk since it last said so. */
bool space_has_grown(void);
size_t space_spare_bytes(void);

/* The slow part, for a thread that is not running. NULL if there is no memory. */
chunk *space_prepare_chunk(void);
/* For a running mutator. */
void space_add_prepared(chunk *c);
