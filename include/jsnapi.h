/** `jsnapi_expo.h`, and `JSON`. */
#ifndef ARK_JSNAPI_H
#define ARK_JSNAPI_H

#include "jsnapi_expo.h"

#endif
