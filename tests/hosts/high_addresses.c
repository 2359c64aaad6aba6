/* Stands for an allocator that tags its pointers, and a kernel that maps above 48 bits. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <sys/mman.h>

#define main run_the_harness_tests
#include "check.h"
#undef main

#define TAG ((uintptr_t)1 << 56)
enum { LARGE = 1 << 20 };

void *__libc_calloc(size_t, size_t);
void __libc_free(void *);

static bool is_high;

void *calloc(size_t count, size_t size) {
    char *memory = __libc_calloc(count, size);
    return is_high && count * size >= LARGE ? memory + TAG : memory;
}

void free(void *memory) { __libc_free((void *)((uintptr_t)memory & ~TAG)); }

void *mmap(void *start, size_t size, int protection, int flags, int file, off_t offset) {
    __typeof__(mmap) *real = dlsym(RTLD_NEXT, "mmap");
    return is_high ? (void *)TAG : real(start, size, protection, flags, file, offset);
}

int main(void) {
    napi_env env;
    napi_value value;
    napi_status status = napi_ok;
    void *bytes;
    CHECK(napi_create_ark_runtime(&env) == napi_ok);
    OK(napi_create_arraybuffer(env, 1, &bytes, &value));
    is_high = true;
    CHECK(napi_create_arraybuffer(env, LARGE, &bytes, &value) == napi_generic_failure);
    for (int i = 0; i < LARGE && status == napi_ok; i++)
        status = napi_create_arraybuffer(env, 4000, &bytes, &value);
    CHECK(last_error(env).engine_error_code == ark_cause_out_of_memory);
    is_high = false;
    OK(napi_create_arraybuffer(env, LARGE, &bytes, &value));
    OK(ark_gc_verify(env));
    return 0;
}
