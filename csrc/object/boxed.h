/* Primitives as objects. Each type has a prototype in each realm; value_to_object makes the boxes.
 */
#pragma once

#include "object/object.h"

/* For the type of `sample`, which is a primitive other than null and undefined. */
object *boxed_prototype(napi_env env, value sample);
value boxed_content(const void *box);
