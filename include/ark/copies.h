/** Each copy of the library would have a heap of its own, so a process may use only one. */
#ifndef ARK_COPIES_H
#define ARK_COPIES_H

#include "../js_native_api_types.h"

EXTERN_C_START

/**
 * The file of the `index`th copy of the library in the process, in the order of loading, or NULL if
 * there are no more. It finds renamed, private and statically linked copies too. In any copy but
 * the first, `napi_create_ark_runtime` gives `napi_generic_failure`, and each function that takes
 * an env gives `napi_invalid_arg`.
 */
NAPI_EXTERN const char *ark_get_library_file(size_t index);

EXTERN_C_END

#endif
