/** Upstream's path to `ArkNativeEngine`. */
#include "../../../jsnapi.h"
