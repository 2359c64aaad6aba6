/* The choices that Python has beyond the public options. Zeroed, they change nothing. */
#pragma once

#include "ark/ason.h"

typedef struct {
    bool allows_nan;      /* NaN, Infinity and -Infinity are numbers */
    bool forbids_unknown; /* a record refuses a key that names no field */
    bool is_lenient;      /* 5.0 is an integer, and a number of seconds is a datetime */
    bool keys_as_python;  /* 1 and true are one item of a set */
} parse_rules;

typedef struct {
    bool allows_nan;
    /*
     * If not NULL, it gives what to write for bytes, and for a value with no JSON form; or NULL to
     * refuse it. Bytes that it gives back unchanged are written in base64. It gets the options'
     * data.
     */
    napi_value (*substitute)(napi_env env, napi_value v, void *data);
} write_rules;
