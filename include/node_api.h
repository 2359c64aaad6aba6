/** All of Node-API. */
#ifndef SRC_NODE_API_H_
#define SRC_NODE_API_H_

#include "js_native_api.h"

#endif
