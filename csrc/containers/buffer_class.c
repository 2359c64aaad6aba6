/* The classes of buffers and their views. */
#include "containers/buffer.h"

#define BUFFER_LAYOUT                                                                              \
    {ark_kind_array_buffer, 0, sizeof(array_buffer), offsetof(array_buffer, memory)}

builtin_class array_buffer_classes[2] = {
    {.intrinsic = BUILTIN_SHARED, .name = "SendableArrayBuffer", .layout = BUFFER_LAYOUT},
    {.intrinsic = BUILTIN_LOCAL, .name = "ArrayBuffer", .layout = BUFFER_LAYOUT}};
builtin_class typed_array_classes[2][TYPED_ARRAY_TYPES], data_view_class;
