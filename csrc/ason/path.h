/* Paths such as `$.lines[3].count`, for errors. One is built from the inside out. */
#pragma once

#include "object/string.h"

enum { PATH_BYTES = 400 };

/* It starts zeroed. The outer end of a path that outgrows it is left out. */
typedef struct {
    size_t length;
    bool cut;
    char text[PATH_BYTES]; /* filled from the end */
} json_path;

void path_prepend_index(json_path *path, size_t index);
/* The name is UTF-8. */
void path_prepend_name(json_path *path, const char *name, size_t length);
/* Throws an error that reads "`reason` at `path`", and has both as properties. */
COLD bool path_throw(napi_env env, const json_path *path, ark_cause cause, const string *reason);
