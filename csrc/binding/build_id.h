/*
 * Which build this is. Code that uses the private interface has the core's layouts compiled in, so
 * it compares the library's id with its own ARK_BUILD_ID (cmake/BuildId.cmake) before anything
 * else.
 */
#pragma once

#include "ark_build_id.h"
#include "heap/base.h"

extern const char build_id[] ARK_PRIVATE(build_id);
