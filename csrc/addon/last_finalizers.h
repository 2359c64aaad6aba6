/* Callbacks that run, newest first, once a closing realm's hooks and instance data are gone. */
#pragma once

#include "node_api.h"
#include "object/env.h"

/* There is one for each `data`; a second is ignored. */
bool last_finalizer_add(napi_env env, napi_cleanup_hook callback, void *data);
void last_finalizer_remove(napi_env env, napi_cleanup_hook callback, void *data);
