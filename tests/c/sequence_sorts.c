/* Sorting typed arrays beside qsort. Under ThreadSanitizer it is the portable sort that runs. */
#include <ark/elements.h>

#include "calls.h"

#define COMPARISON(type)                                                                           \
    static int compare_##type(const void *a, const void *b) {                                      \
        return (*(const type *)a > *(const type *)b) - (*(const type *)a < *(const type *)b);      \
    }
COMPARISON(int16_t)
COMPARISON(int32_t)
COMPARISON(uint64_t)

typedef enum { ANY, FEW, EXTREMES, DESCENDING, POWERS, ORGAN_PIPE, PATTERNS } pattern;

static uint64_t element_for(pattern p, size_t i, size_t count) {
    static uint64_t random = 1;
    random = random * 6364136223846793005 + 1442695040888963407;
    switch (p) {
    case ANY: return random ^ random >> 32;
    case FEW: return random >> 62;
    case EXTREMES: return -(random >> 63);
    case DESCENDING: return count - i;
    case POWERS: return UINT64_C(1) << (random >> 58);
    default: return i < count / 2 ? i : count - i;
    }
}

static void check_sort(napi_env env, const char *class, size_t size, size_t count, pattern p,
                       int (*compare)(const void *, const void *)) {
    napi_handle_scope scope;
    ark_elements items;
    OK(napi_open_handle_scope(env, &scope));
    napi_value typed = NEW(class, N((int64_t)count));
    OK(ark_borrow_elements(env, typed, 0, ARK_TO_END, ark_borrow_writable, &items));
    for (size_t i = 0; i < count; i++)
        memcpy((char *)items.data + i * size, &(uint64_t){element_for(p, i, count)}, size);
    void *expected = memcpy(malloc(items.byte_length), items.data, items.byte_length);
    qsort(expected, count, size, compare);
    CALL(typed, "sort", NULL);
    CHECK(memcmp(items.data, expected, items.byte_length) == 0);
    free(expected);
    OK(ark_release_elements(env, &items, ark_release_abort));
    OK(napi_close_handle_scope(env, scope));
}

TEST(a_sort_agrees_with_qsort_at_every_length) {
    for (size_t count = 1; count < (size_t)scaled(50000); count += count < 400 ? 1 : count) {
        for (pattern p = count < 400 ? count % PATTERNS : ANY; p < PATTERNS; p++) {
            check_sort(env, "SendableInt16Array", 2, count, p, compare_int16_t);
            check_sort(env, "SendableInt32Array", 4, count, p, compare_int32_t);
            check_sort(env, "SendableBigUint64Array", 8, count, p, compare_uint64_t);
        }
    }
}
