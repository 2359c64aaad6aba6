/* Checks of the heap's rules and of the collector's own, for tests and the stress modes. */
#pragma once

/* STRESS_COLLECTING's collection: as heap_verify, but a broken rule stops the process. */
void verify_or_panic(void);
/* In the pause that ends marking: stops the process unless all that is reachable is marked. */
void verify_marking(void);
