/* What making a tuple from handles and from datums have in common. */
#pragma once

#include "api/api.h"
#include "ark/immutable.h"
#include "containers/immutable.h"

INLINE bool is_tag_for(value tag, size_t count) {
    if (!value_is_sendable_class(tag)) return false;
    const shape *s = class_instance_shape(value_cell(tag));
    return s->count == 0 &&
           (s->kind == ark_kind_tuple || (s->kind == ark_kind_coded && count == ark_coded_parts));
}

/* Declares `name`, whose items are yet to be filled in, or returns a status. */
#define API_NEW_TUPLE(name, tag_handle, count)                                                     \
    API_VALUE_OR(tag, tag_handle, VALUE_EMPTY);                                                    \
    API_REQUIRE(tag == VALUE_EMPTY || is_tag_for(tag, count), napi_invalid_arg);                   \
    tuple *name = tuple_start(                                                                     \
        env, tag != VALUE_EMPTY ? value_cell(tag) : immutable_tag(env, ark_kind_tuple, NULL),      \
        count);                                                                                    \
    API_TRY(name)
