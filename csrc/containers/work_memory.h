/* Memory for one call that must outlast safepoints, which env_scratch does not. */
#pragma once

#include <stdlib.h>

#include "object/env.h"

INLINE void work_memory_free(void *variable) { free(*(void **)variable); }
/* On a pointer variable: frees it when its block ends. */
#define FREED_AT_EXIT __attribute__((cleanup(work_memory_free)))

/* As realloc. On failure `old` is intact. */
INLINE void *work_memory(napi_env env, void *old, size_t size) {
    void *fresh = heap_may_malloc(env_mutator(env)) ? realloc(old, LARGER(size, 1)) : NULL;
    if (fresh == NULL) env_out_of_memory(env);
    return fresh;
}
