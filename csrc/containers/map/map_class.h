/* What the C API shares with the methods of maps and sets. */
#pragma once

#include "containers/iterator.h"
#include "containers/map/map.h"

iterator *map_iterator_new(napi_env env, map *m, iterator_mode mode);
/* The class whose instances an iterator walks. NULL unless it is one of a map or set. */
const builtin_class *map_iterator_class(value v);
/* The slot after that of the last entry that it gave. */
uint32_t map_iterator_slot(const iterator *it);
