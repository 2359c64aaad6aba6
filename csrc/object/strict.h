/*
 * Strict mode: what would break on an OpenHarmony device is refused, and reported with its place.
 *
 * - While it is on, every ordinary env is watched: it is not `is_plain`, and its entrance always
 *   wants attention. An env that is not watched pays nothing.
 * - A watched env belongs to one thread. A call from another is refused before it touches the env.
 * - Trusted code, which is the Python package's, is never refused, and an env moves with it.
 * - A fault is a bug on any runtime. A device's rule is waived for an addon of Node.js.
 */
#pragma once

#include "object/call_site.h"
#include "object/env.h"

typedef enum {
    STRICT_OFF,
    STRICT_PRINTING,   /* each report goes to stderr, and the process will exit with a failure */
    STRICT_COLLECTING, /* reports wait to be taken */
} strict_mode;

extern _Atomic(strict_mode) strict_setting ARK_PRIVATE(strict_setting);
INLINE bool strict_is_on(void) { return UNLIKELY(LOAD_RELAXED(&strict_setting) != STRICT_OFF); }

/* Gives the mode before. The caller is not running. */
strict_mode strict_set_mode(strict_mode mode) ARK_PRIVATE(strict_set_mode);
/* Trusts the libraries in and under the folder of the one that holds `address`. */
void strict_trust(const void *address) ARK_PRIVATE(strict_trust);
bool strict_trusts(const call_site *site);

/* A number for the calling thread that no other ever has. */
uint64_t strict_this_thread(void);
/* For an env that is not plain: whether the calling thread may use it. */
COLD bool strict_admits(napi_env env) ARK_PRIVATE(strict_admits);

/* Each reports the call in progress, unless it is exempt. Texts must be static. */
COLD bool strict_fault(const char *text);
COLD bool strict_device_refuses(const char *text);
/* The same for an earlier call. */
bool strict_fault_at(const call_site *site, const char *text);
