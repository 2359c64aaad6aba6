#include "builtins/node_buffer.h"

#include <strings.h>

#include "containers/array/sequence.h"
#include "object/unicode.h"

#define UINT8_ARRAY (&typed_array_classes[true][napi_uint8_array])

static builtin_class buffer_class;

buffer_view *node_buffer_new(napi_env env, array_buffer *b, size_t offset, size_t length) {
    buffer_view *v = b != NULL ? builtin_new(env, &buffer_class) : NULL;
    return v != NULL && view_init(env, v, b, offset, length) ? v : NULL;
}

bool is_node_buffer(const buffer_view *v) {
    const function *maker = object_shape(v)->class_function;
    return maker != NULL && maker->data == &buffer_class;
}

static value of_bytes(napi_env env, size_t length, const void *content) {
    return cell_value(node_buffer_new(env, buffer_new(env, length, content, true), 0, length));
}

static bool check_encoding(napi_env env, value encoding) {
    const char *name =
        value_is(encoding, ark_kind_string) ? ((const string *)value_cell(encoding))->bytes : "";
    return encoding == VALUE_UNDEFINED || strcasecmp(name, "utf8") == 0 ||
           strcasecmp(name, "utf-8") == 0 ||
           throw_type_error(env, ark_cause_unsupported, "Buffer converts only UTF-8, not \"%s\"",
                            name);
}

/* Takes what the constructor of Uint8Array does. */
static value convert(napi_env env, const call *c) {
    function *parent = builtin_constructor(env, UINT8_ARRAY);
    value arguments[] = {call_arg(c, 0), call_arg(c, 1), call_arg(c, 2)};
    buffer_view *v =
        parent != NULL ? value_cell(function_construct(env, parent, COUNT_OF(arguments), arguments))
                       : NULL;
    return v != NULL ? cell_value(node_buffer_new(env, view_buffer(v), view_offset(v),
                                                  view_span(v).length))
                     : VALUE_EMPTY;
}

static value from(napi_env env, const call *c) {
    if (!value_is(call_arg(c, 0), ark_kind_string)) return convert(env, c);
    const string *text = value_cell(call_arg(c, 0));
    char *bytes =
        check_encoding(env, call_arg(c, 1)) ? env_scratch(env, string_length(text), 1) : NULL;
    return bytes != NULL ? of_bytes(env, string_write_utf8(text, bytes, string_length(text)), bytes)
                         : VALUE_EMPTY;
}

static value allocate(napi_env env, const call *c) {
    size_t length;
    if (call_arg(c, 1) != VALUE_UNDEFINED)
        return throw_type_error(env, ark_cause_unsupported, "Buffer.alloc fills only with zeros");
    return size_argument(env, call_arg(c, 0), "Invalid Buffer length", &length)
               ? of_bytes(env, length, NULL)
               : VALUE_EMPTY;
}

static value is_buffer(napi_env env, const call *c) {
    function *own = builtin_constructor(env, &buffer_class);
    return own != NULL ? class_has_instance(env, own, call_arg(c, 0)) : VALUE_EMPTY;
}

static value to_string(napi_env env, const call *c) {
    if (!value_is(c->receiver, ark_kind_typed_array))
        return throw_type_error(env, ark_cause_bad_argument,
                                "toString needs a Buffer as its receiver");
    const buffer_view *v = value_cell(c->receiver);
    index_range range;
    if (!check_encoding(env, call_arg(c, 0)) ||
        !range_arguments(env, c, 1, view_span(v).length, &range))
        return VALUE_EMPTY;
    span all = view_span(v);
    range = range_within(range, all.length);
    const char *start = all.bytes != NULL ? (const char *)all.bytes + range.from : "";
    return cell_value(string_from_utf8(env, start, range.to - range.from));
}

static builtin_class buffer_class = {
    .intrinsic = BUILTIN_LOCAL,
    .name = "Buffer",
    .parent = UINT8_ARRAY,
    .construct = from,
    .data = &buffer_class,
    .members =
        (const builtin_member[]){{.name = "from", .method = from, .is_static = true},
                                 {.name = "alloc", .method = allocate, .is_static = true},
                                 {.name = "allocUnsafe", .method = allocate, .is_static = true},
                                 {.name = "isBuffer", .method = is_buffer, .is_static = true},
                                 {.name = "toString", .method = to_string},
                                 {0}},
};

AT_LOAD void register_node_buffers(void) {
    static global_entry entry;
    global_add_class(&entry, &buffer_class);
}
