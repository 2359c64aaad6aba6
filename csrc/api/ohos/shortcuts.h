#pragma once

#include "api/api.h"

/* How OpenHarmony's newer string functions begin: they refuse NULL, and a pending exception. */
napi_status api_check_text(napi_env env, const void *text);
