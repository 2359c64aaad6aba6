/** Upstream's path to `EcmaVM`. */
#include "../jsnapi.h"
