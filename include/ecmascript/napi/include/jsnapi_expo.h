/** Upstream's path to `jsnapi_expo.h`. */
#include "../../../jsnapi_expo.h"
