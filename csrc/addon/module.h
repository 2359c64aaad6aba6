/*
 * Native modules: libraries with an Init, and what each has in each realm.
 *
 * - A module is one library, whatever name it registers under. It is never unloaded or freed.
 * - All the modules of a realm share its env. Frames tell them apart: see running_module.
 */
#pragma once

#include "ark/module.h"
#include "node_api.h"
#include "object/native.h"

typedef struct module module;

/* What one module, or the host, has in one realm. */
typedef struct tenant {
    const module *module;
    native_data instance_data;
    reference *exports; /* NULL unless its Init has begun */
    struct tenant *next;
} tenant;

/* Needs no env. */
void module_register(const napi_module *described);
bool module_add_resolver(ark_module_resolver resolve, void *data);
/* The module whose library holds an address, or NULL. The mutator is not running. */
const module *module_at(const void *address);
/* "" for the host. */
const char *module_url(const module *m);

/* The version of Node-API that a Node.js addon declares; 0 for the host and for other modules. */
int32_t module_api_version(const module *m);

/* Both give the exports, and are safepoints. */
value module_load(napi_env env, const char *path);
value module_resolve(napi_env env, const char *path);

/* NULL if it has nothing there. The mutator need not be running. */
tenant *tenant_find(napi_env env, const module *m);
/* Makes it on first use. */
tenant *tenant_of(napi_env env, const module *m);

/* As host_code_begin, for a module's code. */
INLINE void module_code_begin(napi_env env, call *frame, const module *m) {
    host_code_begin(env, frame);
    frame->module = m;
}

/* Runs a module's finalizer, which may be NULL. An exception stays pending. A safepoint. */
void module_finalize(napi_env env, const module *m, native_data data);
/* The same, from the event loop. */
bool module_post_finalizer(napi_env env, native_data data);
