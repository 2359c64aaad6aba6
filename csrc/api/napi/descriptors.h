/*
 * From the descriptors of the C API to the runtime's members. These helpers give a status, for
 * API_TRY_STATUS, and reach no safepoint.
 */
#pragma once

#include "api/api.h"
#include "ark/sendable.h"
#include "object/class.h"

/* The key, and the value, method or accessor. Its functions are local or shared as asked. */
napi_status descriptor_read(napi_env env, const napi_property_descriptor *descriptor, bool is_local,
                            value *key, value *content);
INLINE bool descriptor_is_method(const napi_property_descriptor *descriptor) {
    return descriptor->method != NULL && descriptor->getter == NULL && descriptor->setter == NULL;
}
/* Gives the flags of object/function.h to the functions, if any, that were made for `content`. */
void descriptor_mark(const napi_property_descriptor *descriptor, value content, uint64_t flags);
/* Adds the descriptor to a list, typed as upstream would unless it is local. */
napi_status descriptor_add(napi_env env, const napi_property_descriptor *descriptor, bool is_local,
                           ark_sendable_type data_type, member_list *list);
/* With `as_fields`, a NULL value is no default rather than undefined. */
napi_status properties_add(napi_env env, ark_property_list properties, bool as_fields,
                           member_list *list);
/* The name of a class or function, cut at its first NUL. */
value api_name(napi_env env, const char *utf8name, size_t length);
