/* Dates: local objects that hold a time in milliseconds since 1970, or NaN. */
#pragma once

#include "object/builtin.h"

typedef struct {
    object base;
    double time;
} date;

/* Clips the time as ECMAScript does. OpenHarmony does not, so `time` may hold any number. */
date *date_new(napi_env env, double time);
