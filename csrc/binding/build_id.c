#include "binding/build_id.h"

const char build_id[] = ARK_BUILD_ID;
