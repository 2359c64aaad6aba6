#include "binding/compiled/run.h"

#include <stdlib.h>

#include "heap/collector.h"

atomic_bool jit_has_virtual_classes;
static _Atomic(jit_run *) all_runs;

jit_run *jit_run_new(size_t size) {
    jit_run *run = calloc(1, size);
    value *roots = malloc(JIT_ROOT_STACK_WORDS * sizeof *roots);
    if (run == NULL || roots == NULL) {
        free(run);
        free(roots);
        return NULL;
    }
    run->roots = run->top = roots;
    run->next = LOAD_RELAXED(&all_runs);
    while (!atomic_compare_exchange_weak(&all_runs, &run->next, run)) continue;
    return run;
}

static void trace_runs(tracer *t) {
    trace_roots_as(t, "compiled code", NULL);
    for (const jit_run *run = LOAD_ACQUIRE(&all_runs); run != NULL; run = run->next)
        for (const value *root = run->roots; root < run->top; root++) trace_value(t, *root);
}

AT_LOAD void register_runs(void) {
    static heap_client client = {.trace_roots = trace_runs};
    heap_add_client(&client);
}
