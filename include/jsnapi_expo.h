/** OpenHarmony's C++ API for Sendable objects, `namespace panda`: C++17, and headers only. */
#ifndef ARK_JSNAPI_EXPO_H
#define ARK_JSNAPI_EXPO_H

// Code that was written for upstream's header relies on these coming with it.
#include <cassert>
#include <functional>
#include <map>
#include <shared_mutex>
#include <unordered_map>

#include "panda/arrays.h"
#include "panda/bridge.h"
#include "panda/buffers.h"
#include "panda/functions.h"
#include "panda/globals.h"
#include "panda/maps.h"
#include "panda/promises.h"
#include "panda/runtime.h"
#include "panda/weak.h"

#endif
