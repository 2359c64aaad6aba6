/** Upstream's path to `jsnapi.h`. */
#include "../../../jsnapi.h"
