/*
 * Where a host called the library: the stack above the call, and its source lines.
 *
 * Nothing here touches the heap. All but the first function may wait for the dynamic loader.
 */
#pragma once

#include <stdio.h>

#include "heap/base.h"

typedef struct {
    void *frames[24]; /* return addresses, innermost first */
    int count;
    int caller; /* the first that is past the library's own; `count` if none is */
} call_site;

void call_site_capture(call_site *site);
INLINE const void *call_site_address(const call_site *site) {
    return site->caller < site->count ? site->frames[site->caller] : NULL;
}
/* The path of the caller's library or program; "" if it is not known. */
const char *call_site_file(const call_site *site);
/* The exported function that was called. */
const char *call_site_function(const call_site *site);
/* Writes an indented line for each frame in the caller's file. It runs addr2line. */
void call_site_print(const call_site *site, FILE *out);
