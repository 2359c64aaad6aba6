/* What strict mode has found. A repeat from the same place only counts. Any thread may call. */
#pragma once

#include "object/call_site.h"

/* The exit status of a process that has printed a report, as under ThreadSanitizer. */
enum { STRICT_EXIT_STATUS = 66 };

/* `text` is static. */
void strict_add_report(const call_site *site, const char *text, bool prints);
/* The oldest that was not printed, as text to be freed. NULL if none is left, or no memory. */
char *strict_take_report(void) ARK_PRIVATE(strict_take_report);
