/*
 * Native functions: Python's operators, built-ins and methods, on the values of words.h.
 *
 * - One either gives exactly what CPython would, or declines by giving VALUE_EMPTY, with nothing
 *   changed. CPython then does the operation. So none of them raises: every error is CPython's own.
 * - It needs no GIL. Its mutator is running, and it reaches no safepoint but jit_breathe.
 * - It takes any number of arguments of any sort. A method's first argument is its receiver.
 * - When it declines, it may leave an exception or a lack of memory in the env. They are dropped.
 */
#pragma once

#include "binding/compiled/run.h"

typedef value jit_function(jit_run *run, const value *args, size_t count);

typedef struct jit_native {
    const char *name;
    jit_function *function;
    size_t fewest, most; /* arguments; it is never called with another count */
    struct jit_native *next;
} jit_native;

/* The minor version of the Python that is running, for what differs between them. */
extern int jit_python_minor ARK_PRIVATE(jit_python_minor);

/* Python's classes as foreign words. The extension sets both variables. */
typedef struct {
    value int_class, float_class, bool_class, str_class;
    value tuple_class, list_class, set_class, dict_class, range_class;
    size_t type_offset; /* where an object has the address of its class */
} jit_foreign_table;

extern jit_foreign_table jit_foreign ARK_PRIVATE(jit_foreign);

/* CPython's own tables of Unicode, which need no GIL. */
typedef struct {
    int (*is_alpha)(uint32_t), (*is_decimal)(uint32_t), (*is_digit)(uint32_t);
    int (*is_numeric)(uint32_t), (*is_lower)(uint32_t), (*is_upper)(uint32_t);
    int (*is_title)(uint32_t);
    uint32_t (*to_lower)(uint32_t), (*to_upper)(uint32_t);
} jit_letter_table;

extern jit_letter_table jit_letters ARK_PRIVATE(jit_letters);

void jit_add_native(jit_native *added) ARK_PRIVATE(jit_add_native);
/* NULL if there is none of that name. */
const jit_native *jit_find_native(const char *name) ARK_PRIVATE(jit_find_native);

/* Defines and registers one. Its body follows, and has `run`, `args` and `count`. */
#define JIT_NATIVE(name, fewest, most)                                                             \
    static jit_function native_##name;                                                             \
    AT_LOAD void register_##name(void) {                                                           \
        static jit_native entry = {#name, native_##name, fewest, most, NULL};                      \
        jit_add_native(&entry);                                                                    \
    }                                                                                              \
    static value native_##name(__attribute__((unused)) jit_run *run,                               \
                               __attribute__((unused)) const value *args,                          \
                               __attribute__((unused)) size_t count)
