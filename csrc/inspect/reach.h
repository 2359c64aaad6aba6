/* Which objects only their proxies keep alive. A binding's weak references rest on this. */
#pragma once

#include "object/env.h"

typedef struct {
    const cell *cell;
    bool is_root_hidden; /* starts false */
    bool is_reached;
} reach_query;

/*
 * Tells which of the cells could be reached if each had one proxy root less. They are distinct, and
 * in rising order. The caller is not running. False if memory ran out.
 */
bool reach_without_proxies(reach_query *queries, size_t count) ARK_PRIVATE(reach_without_proxies);
/* Orders queries for qsort. */
INLINE int reach_by_address(const void *a, const void *b) {
    uintptr_t x = (uintptr_t)((const reach_query *)a)->cell,
              y = (uintptr_t)((const reach_query *)b)->cell;
    return (x > y) - (x < y);
}
