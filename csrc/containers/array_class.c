/* The classes SendableArray and Array. */
#include "containers/array.h"

static value get_length(napi_env env, const call *c) {
    size_t length;
    if (!value_is(c->receiver, ark_kind_array))
        return throw_business_error(env, BUSINESS_BAD_RECEIVER, ark_cause_bad_argument,
                                    "The length method cannot be bound.");
    return array_get_length(env, value_cell(c->receiver), &length)
               ? small_integer_value((int64_t)length)
               : VALUE_EMPTY;
}

static value construct_array(napi_env env, const call *c) {
    if (c->new_target == VALUE_EMPTY)
        return throw_business_error(env, BUSINESS_NEEDS_NEW, ark_cause_bad_argument,
                                    "The ArkTS Array's constructor cannot be directly invoked.");
    for (size_t i = 0; i < c->argc; i++)
        if (!array_push(env, value_cell(c->receiver), call_arg(c, i))) return VALUE_EMPTY;
    return c->receiver;
}

static const builtin_member members[] = {{.name = "length", .getter = get_length}, {0}};

#define ARRAY_CLASS(family, its_name)                                                              \
    {.intrinsic = family,                                                                          \
     .name = its_name,                                                                             \
     .layout = {ark_kind_array, 0, sizeof(array), offsetof(array, store)},                         \
     .construct = construct_array,                                                                 \
     .members = members}

builtin_class sendable_array_class = ARRAY_CLASS(BUILTIN_SHARED, "SendableArray");
builtin_class local_array_class = ARRAY_CLASS(BUILTIN_LOCAL, "Array");

AT_LOAD void register_array_classes(void) {
    static global_entry sendable = {.name = "SendableArray",
                                    .content = &sendable_array_class.intrinsic},
                        ordinary = {.name = "Array", .content = &local_array_class.intrinsic};
    global_add(&sendable);
    global_add(&ordinary);
}
