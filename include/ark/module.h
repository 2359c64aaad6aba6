/** Loading native modules from a host, and standing in for the ArkTS modules that they load. */
#ifndef ARK_MODULE_H
#define ARK_MODULE_H

#include "root.h"

EXTERN_C_START

/**
 * Opens a library as `dlopen` does and gives the module's exports. Its Init runs once per env, and
 * the library stays open for good. It throws what Init throws, or an Error whose `code` is
 * `ERR_DLOPEN_FAILED` or `ERR_NOT_A_MODULE`.
 */
NAPI_EXTERN napi_status ark_load_module(napi_env env, const char *path, napi_value *result);

/** Gives the module's namespace, throws, or gives NULL for a path that is not its own. */
typedef napi_value (*ark_module_resolver)(napi_env env, const char *path, void *data);

/** From now on `napi_load_module` asks it, on any thread, after those that were added before. */
NAPI_EXTERN napi_status ark_add_module_resolver(ark_module_resolver resolve, void *data);

/** What has been made and not yet deleted or finalized. */
typedef struct {
    size_t async_works;
    size_t threadsafe_functions;
    /** In the whole process; the others count in one env. */
    size_t sendable_references;
} ark_module_stats;

NAPI_EXTERN napi_status ark_get_module_stats(napi_env env, ark_module_stats *result);

EXTERN_C_END

#endif
