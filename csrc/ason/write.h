/*
 * Values to JSON text, in every dialect.
 *
 * - A shared container is read under its scope, or else a small one in one validated step.
 * - Writing is a safepoint. The caller roots the replacer.
 */
#pragma once

#include "ark/ason.h"
#include "ason/rules.h"
#include "object/string.h"

/* `replacer` is empty if there is none; the one in `options` is ignored. */
bool ason_write(napi_env env, value v, const ark_ason_stringify_options *options, value replacer,
                write_rules rules, ark_ason_text *result);
/* A string, or undefined. */
value ason_stringify(napi_env env, value v, const ark_ason_stringify_options *options,
                     value replacer);
/* It needs no running mutator. `env` may be NULL. */
void ason_release_text(napi_env env, ark_ason_text *text);
