#pragma once

#include "object/function.h"

/* The new target for running a class's constructor on an instance; NULL if that is not allowed. */
const function *constructor_target(napi_env env, function *its_class, value instance);
