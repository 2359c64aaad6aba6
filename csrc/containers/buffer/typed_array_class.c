/* The classes of typed arrays: eleven Sendable ones and eleven local ones, each set on one base. */
#include "containers/array/sequence.h"
#include "object/unicode.h"

/* A typed array of the type, with what `Array.from` would give. It is rooted. */
static buffer_view *collect(napi_env env, element_type type, bool is_local, const call *c,
                            size_t argc) {
    array *items = array_new(env, 0, true);
    if (!array_collect(env, items, call_arg(c, 0), argc > 1 ? call_arg(c, 1) : VALUE_UNDEFINED,
                       call_arg(c, 2)))
        return NULL;
    buffer_view *fresh = typed_array_allocate(env, type, array_length(items), is_local);
    if (fresh == NULL || !env_keep(env, cell_value(fresh))) return NULL;
    for (size_t i = 0; i < array_length(items); i++)
        if (!typed_array_set(env, fresh, i, array_at(items, i))) return NULL;
    return fresh;
}

static bool init_from(napi_env env, const call *c, buffer_view *self) {
    value source = call_arg(c, 0);
    size_t length;
    if (!value_is_object(source))
        return size_argument(env, source, "Invalid typed array length", &length) &&
               typed_array_init(env, self, length);
    void *from = value_cell(source);
    if (cell_kind(from) == ark_kind_array_buffer) {
        return object_is_local(from) == object_is_local(self)
                   ? view_init_from_arguments(env, c, self)
                   : throw_bad_parameter(env, ark_cause_not_sendable,
                                         "Parameter error. Only accept sendable value.");
    }
    buffer_view *content;
    if (cell_kind(from) != ark_kind_typed_array) {
        content = collect(env, view_type(self), object_is_local(self), c, 1);
    } else {
        length = view_span(from).length;
        content = typed_array_allocate(env, view_type(self), length, object_is_local(self));
        if (content == NULL || !env_keep(env, cell_value(content)) ||
            !sequence_prepare(env, from) ||
            !typed_array_copy(env, content, 0, from, (index_range){0, length}))
            return false;
    }
    return content != NULL &&
           view_init(env, self, view_buffer(content), 0, view_span(content).length);
}

static value construct(napi_env env, const call *c) {
    if (c->new_target == VALUE_EMPTY) return throw_needs_new(env, c, "TypedArray");
    RECEIVER(buffer_view);
    return init_from(env, c, self) ? c->receiver : VALUE_EMPTY;
}

static value refuse_base(napi_env env, const call *c) {
    (void)c;
    return throw_type_error(env, ark_cause_bad_argument, "TypedArray cannot be constructed");
}

/* The shape of the instances of the class that a static method was called on. */
static const shape *receiver_instances(napi_env env, const call *c) {
    const shape *s =
        value_is_function(c->receiver) ? class_instance_shape(value_cell(c->receiver)) : NULL;
    if (s != NULL && s->kind == ark_kind_typed_array) return s;
    throw_type_error(env, ark_cause_bad_argument, "The receiver is no class of typed arrays");
    return NULL;
}

static value static_from(napi_env env, const call *c) {
    const shape *s = receiver_instances(env, c);
    return s != NULL ? cell_value(collect(env, s->variant, cell_has(s, CELL_LOCAL), c, c->argc))
                     : VALUE_EMPTY;
}

static value static_of(napi_env env, const call *c) {
    const shape *s = receiver_instances(env, c);
    buffer_view *fresh =
        s != NULL ? typed_array_allocate(env, s->variant, c->argc, cell_has(s, CELL_LOCAL)) : NULL;
    if (fresh == NULL || !env_keep(env, cell_value(fresh))) return VALUE_EMPTY;
    for (size_t i = 0; i < c->argc; i++)
        if (!typed_array_set(env, fresh, i, call_arg(c, i))) return VALUE_EMPTY;
    return cell_value(fresh);
}

/* Other sources are converted first, so one that fails halfway changes nothing. */
static value set(napi_env env, const call *c) {
    SEQUENCE_RECEIVER(buffer_view, WRITE_SCOPE);
    size_t offset;
    if (!size_argument(env, call_arg(c, 1), "The targetOffset of This value is less than 0.",
                       &offset))
        return VALUE_EMPTY;
    buffer_view *source = value_is(call_arg(c, 0), ark_kind_typed_array)
                              ? value_cell(call_arg(c, 0))
                              : collect(env, view_type(self), true, c, 1);
    if (source == NULL || !sequence_prepare(env, source) || !sequence_prepare(env, self))
        return VALUE_EMPTY;
    size_t count = view_span(source).length;
    if (offset + count > view_span(self).length)
        return throw_range(env,
                           "The sum of srcLength and targetOffset is greater than targetLength.");
    return typed_array_copy(env, self, offset, source, (index_range){0, count}) ? VALUE_UNDEFINED
                                                                                : VALUE_EMPTY;
}

static value subarray(napi_env env, const call *c) {
    SEQUENCE_RECEIVER(buffer_view, READ_SCOPE);
    index_range range;
    if (!range_arguments(env, c, 0, view_span(self).length, &range)) return VALUE_EMPTY;
    if (view_buffer(self) == NULL) return cell_value(sequence_like(env, self, 0));
    size_t offset = view_offset(self) + (range.from << element_shift(view_type(self)));
    return cell_value(
        typed_array_new(env, view_type(self), view_buffer(self), offset, range.to - range.from));
}

static value get_tag(napi_env env, const call *c) {
    if (!value_is(c->receiver, ark_kind_typed_array)) return VALUE_UNDEFINED;
    const buffer_view *v = value_cell(c->receiver);
    return cell_value(
        string_from_c(env, typed_array_classes[object_is_local(v)][view_type(v)].name));
}

static bool add_element_size(napi_env env, const builtin_class *self,
                             class_definition *definition) {
    value key = key_from_c_string(env, "BYTES_PER_ELEMENT"),
          size = small_integer_value(1 << element_shift(self->layout.variant));
    return members_add_plain(&definition->statics, key, size, 0) &&
           members_add_plain(&definition->prototype, key, size, 0);
}

// clang-format off
#define TYPED_ARRAY_MEMBERS(f) \
    SEQUENCE_MEMBERS(f), \
    VIEW_MEMBERS(f), \
    GETTER(f, "length", sequence_get_length), \
    METHOD(f, "set", set), \
    METHOD(f, "subarray", subarray), \
    TAG_GETTER(f, get_tag), \
    STATIC_METHOD(f, "from", static_from), \
    STATIC_METHOD(f, "of", static_of)

#define SENDABLE (&typed_array_families[false])
#define LOCAL (&typed_array_families[true])

builtin_class typed_array_base_classes[2] = {
    {.intrinsic = BUILTIN_SHARED, .name = "SendableTypedArray", .construct = refuse_base,
     .members = (const builtin_member[]){TYPED_ARRAY_MEMBERS(SENDABLE), {0}}},
    {.intrinsic = BUILTIN_LOCAL, .name = "TypedArray", .construct = refuse_base,
     .members = (const builtin_member[]){TYPED_ARRAY_MEMBERS(LOCAL), FIND_LAST_MEMBERS(LOCAL), {0}}},
};
// clang-format on

builtin_class typed_array_classes[2][TYPED_ARRAY_TYPES];

AT_LOAD void register_typed_array_classes(void) {
    static const char *const names[TYPED_ARRAY_TYPES] = {
        "SendableInt8Array",     "SendableUint8Array",    "SendableUint8ClampedArray",
        "SendableInt16Array",    "SendableUint16Array",   "SendableInt32Array",
        "SendableUint32Array",   "SendableFloat32Array",  "SendableFloat64Array",
        "SendableBigInt64Array", "SendableBigUint64Array"};
    static global_entry entries[2][TYPED_ARRAY_TYPES];
    for (unsigned is_local = 0; is_local < 2; is_local++) {
        for (unsigned type = 0; type < TYPED_ARRAY_TYPES; type++) {
            typed_array_classes[is_local][type] = (builtin_class){
                .intrinsic = {.build = builtin_class_build, .shared = !is_local},
                .name = names[type] + (is_local ? strlen("Sendable") : 0),
                .layout = VIEW_LAYOUT(ark_kind_typed_array, (uint8_t)type),
                .parent = &typed_array_base_classes[is_local],
                .construct = construct,
                .data = &typed_array_families[is_local],
                .extend = add_element_size,
            };
            global_add_class(&entries[is_local][type], &typed_array_classes[is_local][type]);
        }
    }
}
