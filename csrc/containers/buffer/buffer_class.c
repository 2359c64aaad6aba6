/* The classes SendableArrayBuffer, ArrayBuffer and DataView. */
#include "containers/array/sequence.h"
#include "object/unicode.h"

static const family buffer_families[2] = {{ark_kind_array_buffer, false},
                                          {ark_kind_array_buffer, true}},
                    data_views = {ark_kind_data_view, true};

static value construct_buffer(napi_env env, const call *c) {
    if (c->new_target == VALUE_EMPTY) return throw_needs_new(env, c, "ArrayBuffer");
    RECEIVER(array_buffer);
    size_t length;
    return size_argument(env, call_arg(c, 0), "Out of range", &length) &&
                   buffer_init(env, self, length)
               ? c->receiver
               : VALUE_EMPTY;
}

static value get_buffer_length(napi_env env, const call *c) {
    RECEIVER(array_buffer);
    if (buffer_is_detached(self) && !object_is_local(self))
        return throw_detached(env, "IsDetachedBuffer");
    return small_integer_value((int64_t)buffer_span(self).length);
}

static value slice_buffer(napi_env env, const call *c) {
    RECEIVER(array_buffer);
    index_range range;
    if (!range_arguments(env, c, 0, buffer_span(self).length, &range)) return VALUE_EMPTY;
    span all = buffer_span(self);
    if (buffer_is_detached(self)) return throw_detached(env, "this value IsDetachedBuffer");
    range = range_within(range, all.length);
    const uint8_t *content = range.from < range.to ? all.bytes + range.from : NULL;
    return cell_value(buffer_new(env, range.to - range.from, content, object_is_local(self)));
}

static value is_view(napi_env env, const call *c) {
    (void)env;
    value v = call_arg(c, 0);
    return boolean_value(value_is(v, ark_kind_data_view) ||
                         family_has(&typed_array_families[call_family(c)->is_local], v));
}

static value get_tag(napi_env env, const call *c) {
    const family *f = call_family(c);
    return cell_value(string_from_c(
        env, f == &data_views ? data_view_class.name : array_buffer_classes[f->is_local].name));
}

#define BUFFER_CLASS(sharing, its_name, f)                                                         \
    {                                                                                              \
        .intrinsic = sharing, .name = its_name,                                                    \
        .layout = {ark_kind_array_buffer, 0, sizeof(array_buffer),                                 \
                   offsetof(array_buffer, memory)},                                                \
        .construct = construct_buffer, .data = f, .members = (const builtin_member[]) {            \
            GETTER(f, "byteLength", get_buffer_length), METHOD(f, "slice", slice_buffer),          \
                TAG_GETTER(f, get_tag), STATIC_METHOD(f, "isView", is_view), SPECIES_GETTER, {0}   \
        }                                                                                          \
    }

builtin_class array_buffer_classes[2] = {
    BUFFER_CLASS(BUILTIN_SHARED, "SendableArrayBuffer", &buffer_families[false]),
    BUFFER_CLASS(BUILTIN_LOCAL, "ArrayBuffer", &buffer_families[true])};

value view_get_buffer(napi_env env, const call *c) {
    RECEIVER(buffer_view);
    return view_buffer(self) != NULL ? cell_value(view_buffer(self)) : VALUE_UNDEFINED;
}

value view_get_byte_length(napi_env env, const call *c) {
    RECEIVER(buffer_view);
    return small_integer_value((int64_t)(view_span(self).length << element_shift(view_type(self))));
}

value view_get_byte_offset(napi_env env, const call *c) {
    RECEIVER(buffer_view);
    return small_integer_value((int64_t)view_offset(self));
}

bool view_init_from_arguments(napi_env env, const call *c, buffer_view *v) {
    array_buffer *b = value_cell(call_arg(c, 0));
    size_t offset, length, size = (size_t)1 << element_shift(view_type(v));
    if (!size_argument(env, call_arg(c, 1), "The offset is less than 0.", &offset) ||
        !size_argument(env, call_arg(c, 2), "The newByteLength is less than 0.", &length))
        return false;
    /* view_init words the refusal of a misaligned offset, and of a detached buffer. */
    if (call_arg(c, 2) == VALUE_UNDEFINED && offset % size == 0 && !buffer_is_detached(b)) {
        size_t available = buffer_span(b).length;
        if (available % size != 0)
            return throw_error(env, ERROR_RANGE, ark_cause_out_of_range,
                               "The byte length of %s should be a multiple of %zu",
                               typed_array_classes[true][view_type(v)].name, size);
        if (offset > available) return throw_range(env, "The newByteLength is less than 0.");
        length = (available - offset) / size;
    }
    return view_init(env, v, b, offset, length);
}

static value construct_data_view(napi_env env, const call *c) {
    if (c->new_target == VALUE_EMPTY) return throw_needs_new(env, c, "DataView");
    RECEIVER(buffer_view);
    if (!value_is(call_arg(c, 0), ark_kind_array_buffer))
        return throw_type_error(env, ark_cause_bad_argument, "A DataView needs an ArrayBuffer");
    return view_init_from_arguments(env, c, self) ? c->receiver : VALUE_EMPTY;
}

typedef struct {
    family receivers;
    element_type type;
} data_access;

static uint8_t *data_place(napi_env env, buffer_view *v, size_t offset, element_type type) {
    span all = view_span(v);
    if (!sequence_prepare(env, v)) return NULL;
    if (offset + ((size_t)1 << element_shift(type)) <= all.length) return all.bytes + offset;
    throw_range(env, "Offset is outside the bounds of the DataView");
    return NULL;
}

static uint64_t in_byte_order(uint64_t bits, element_type type, value little_endian) {
    return value_is_truthy(little_endian)
               ? bits
               : __builtin_bswap64(bits) >> (64 - (8u << element_shift(type)));
}

static value get_data(napi_env env, const call *c) {
    RECEIVER(buffer_view);
    element_type type = ((const data_access *)c->callee->data)->type;
    size_t offset;
    if (!size_argument(env, call_arg(c, 0), "The offset is less than 0.", &offset))
        return VALUE_EMPTY;
    const uint8_t *place = data_place(env, self, offset, type);
    if (place == NULL) return VALUE_EMPTY;
    uint64_t bits = 0;
    memcpy(&bits, place, (size_t)1 << element_shift(type));
    return element_value(env, type, in_byte_order(bits, type, call_arg(c, 1)));
}

static value set_data(napi_env env, const call *c) {
    RECEIVER(buffer_view);
    element_type type = ((const data_access *)c->callee->data)->type;
    size_t offset;
    if (!size_argument(env, call_arg(c, 0), "The offset is less than 0.", &offset))
        return VALUE_EMPTY;
    value v = element_coerce(env, type, call_arg(c, 1));
    uint8_t *place = v != VALUE_EMPTY ? data_place(env, self, offset, type) : NULL;
    if (place == NULL || !view_admit(env, self)) return VALUE_EMPTY;
    uint64_t bits = in_byte_order(element_of_value(type, v), type, call_arg(c, 2));
    memcpy(place, &bits, (size_t)1 << element_shift(type));
    return VALUE_UNDEFINED;
}

#define DATA_ACCESS(type) (&(const data_access){{ark_kind_data_view, true}, type})
#define DATA_METHODS(its_name, type)                                                               \
    METHOD(DATA_ACCESS(type), "get" its_name, get_data),                                           \
        METHOD(DATA_ACCESS(type), "set" its_name, set_data)

builtin_class data_view_class = {.intrinsic = BUILTIN_LOCAL,
                                 .name = "DataView",
                                 .layout = VIEW_LAYOUT(ark_kind_data_view, napi_uint8_array),
                                 .construct = construct_data_view,
                                 .data = &data_views,
                                 .members = (const builtin_member[]){
                                     VIEW_MEMBERS(&data_views),
                                     TAG_GETTER(&data_views, get_tag),
                                     DATA_METHODS("Int8", napi_int8_array),
                                     DATA_METHODS("Uint8", napi_uint8_array),
                                     DATA_METHODS("Int16", napi_int16_array),
                                     DATA_METHODS("Uint16", napi_uint16_array),
                                     DATA_METHODS("Int32", napi_int32_array),
                                     DATA_METHODS("Uint32", napi_uint32_array),
                                     DATA_METHODS("Float32", napi_float32_array),
                                     DATA_METHODS("Float64", napi_float64_array),
                                     DATA_METHODS("BigInt64", napi_bigint64_array),
                                     DATA_METHODS("BigUint64", napi_biguint64_array),
                                     {0},
                                 }};

AT_LOAD void register_buffer_classes(void) {
    static global_entry entries[3];
    global_add_class(&entries[0], &array_buffer_classes[false]);
    global_add_class(&entries[1], &array_buffer_classes[true]);
    global_add_class(&entries[2], &data_view_class);
}
