/* A value as one line of text. It allocates nothing, takes no scope and reaches no safepoint. */
#pragma once

#include "object/value.h"

/* `size` is above 0. */
void describe_value(value v, char *text, size_t size);
