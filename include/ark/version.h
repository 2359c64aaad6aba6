/** The version of the headers, and that of the library which is loaded. */
#ifndef ARK_VERSION_H
#define ARK_VERSION_H

#include "../js_native_api_types.h"

/** The number in the library's SONAME. It changes when the ABI breaks. */
#define ARK_VERSION_MAJOR 0
#define ARK_VERSION_MINOR 2
#define ARK_VERSION_PATCH 0

EXTERN_C_START

typedef struct {
    uint32_t major;
    uint32_t minor;
    uint32_t patch;
    /** The three numbers with dots between them. */
    const char *text;
} ark_version;

/** The loaded library's version. It needs no env, and the result is never NULL and never freed. */
NAPI_EXTERN const ark_version *ark_get_version(void);

EXTERN_C_END

#endif
