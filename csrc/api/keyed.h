/* Maps and sets as arguments. */
#pragma once

#include "api/api.h"
#include "containers/map/map.h"

/* Declares `name` for a handle that the predicate accepts. */
#define API_KEYED(accepts, name, handle)                                                           \
    API_VALUE_IF(accepts, name##_value, handle, napi_object_expected);                             \
    map *name = value_cell(name##_value)
