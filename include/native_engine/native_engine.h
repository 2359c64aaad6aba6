/** Upstream's path to `NativeEngine`. */
#include "../jsnapi.h"
