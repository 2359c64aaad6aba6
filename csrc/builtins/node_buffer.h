/* The class Buffer of Node.js: a local Uint8Array that converts to and from UTF-8. */
#pragma once

#include "containers/buffer/buffer.h"

/* A NULL buffer is a failure passing through. */
buffer_view *node_buffer_new(napi_env env, array_buffer *b, size_t offset, size_t length);
bool is_node_buffer(const buffer_view *v);
