/** Upstream's path to the conversions between `Local` and `napi_value`. */
#include "../jsnapi.h"
