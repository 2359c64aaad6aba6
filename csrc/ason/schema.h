/*
 * Schemas: graphs of types, outside the heap and immutable.
 *
 * - One root holds all the values that the types refer to.
 * - Every type says which one handles each sort of token: itself, a member of its union, or none.
 *   So parsing never tries one alternative after another.
 */
#pragma once

#include "ark/ason_schema.h"
#include "object/env.h"

typedef enum {
    TOKEN_NULL,
    TOKEN_BOOLEAN,
    TOKEN_INTEGER,
    TOKEN_DOUBLE,
    TOKEN_STRING,
    TOKEN_ARRAY,
    TOKEN_OBJECT,
    TOKEN_SORTS
} token_sort;

typedef struct {
    const struct schema_type *type;
    ark_ason_fallback fallback;
    uint32_t hook;
} schema_member;

typedef struct schema_type {
    const struct schema_type *handlers[TOKEN_SORTS];
    ark_ason_type_kind kind;
    ark_ason_format format;
    bool is_refined; /* it has choices, a coded format or a hook */
    uint32_t hook;
    uint32_t member_count;
    schema_member *members;
    value class_or_tag, choices;
    uint64_t id;
    const char *name;
} schema_type;

struct ark_ason_schema__ {
    slot *root;
    bool has_hooks;
    schema_type types[];
};

/* Python's names, since they are also the plainest. */
extern const char *const token_names[TOKEN_SORTS];

/* Throws if the description breaks a rule of ark/ason_schema.h. */
ark_ason_schema schema_new(napi_env env, size_t count, const ark_ason_type *types);
void schema_free(ark_ason_schema schema);
