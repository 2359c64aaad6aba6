/* Checks of the options of the JSON calls. */
#pragma once

#include "api/api.h"
#include "ason/parse.h"
#include "ason/schema.h"
#include "ason/write.h"

/* Each declares `chosen`, or returns a status. */
#define API_PARSE_OPTIONS(options)                                                                 \
    const ark_ason_parse_options *chosen =                                                         \
        (options) != NULL ? (options) : &(ark_ason_parse_options){0};                              \
    API_REQUIRE((unsigned)chosen->big_int_mode <= ark_ason_exact_integers &&                       \
                    (unsigned)chosen->return_type <= ark_ason_return_local,                        \
                napi_invalid_arg)
#define API_STRINGIFY_OPTIONS(options)                                                             \
    const ark_ason_stringify_options *chosen =                                                     \
        (options) != NULL ? (options) : &(ark_ason_stringify_options){0};                          \
    API_REQUIRE((unsigned)chosen->dialect < ark_ason_dialect_strict ||                             \
                    (chosen->dialect == ark_ason_dialect_strict && chosen->replacer == NULL),      \
                napi_invalid_arg);                                                                 \
    API_VALUE_OR(replacer, chosen->replacer, VALUE_EMPTY)

INLINE bool is_usable(const ark_ason_typing *typing, const ark_ason_parse_options *options) {
    return typing->schema != NULL && (typing->run_hook != NULL || !typing->schema->has_hooks) &&
           options->return_type != ark_ason_return_local;
}
