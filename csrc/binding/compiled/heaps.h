/*
 * heapq and bisect, on local lists and on shared arrays.
 *
 * - A heap ends up laid out exactly as CPython's would be.
 * - All the comparisons come before the first move, so declining changes nothing.
 */
#pragma once

#include "binding/compiled/local.h"

bool jit_heap_push(jit_run *run, jit_list *list, value item) ARK_PRIVATE(jit_heap_push);
value jit_heap_pop(jit_run *run, jit_list *list) ARK_PRIVATE(jit_heap_pop);
