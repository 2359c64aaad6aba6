#include "containers/immutable.h"

#include "containers/map/map.h"
#include "containers/record_values.h"

/* Bounds the depth to which tuples_equal recurses. */
#define MAX_TUPLE_WEIGHT (UINT64_C(1) << 48)

static value refuse_construction(napi_env env, const call *c) {
    (void)c;
    return throw_type_error(env, ark_cause_unsupported, "Immutable values have no constructor");
}

static size_t count_items(const object *o) { return ((const tuple *)o)->length; }

static value get_length(napi_env env, const call *c) {
    const void *self = value_cell(c->receiver);
    if (value_is(c->receiver, ark_kind_tuple))
        return small_integer_value((int64_t)count_items(self));
    if (value_is(c->receiver, ark_kind_bytes))
        return small_integer_value((int64_t)((const bytes *)self)->length);
    return throw_business_error(env, BUSINESS_BAD_RECEIVER, ark_cause_bad_argument,
                                "The length method cannot be bound.");
}

static const builtin_member members[] = {{.name = "length", .getter = get_length}, {0}};

#define IMMUTABLE_CLASS(its_name, kind, type, its_members)                                         \
    {.intrinsic = BUILTIN_SHARED,                                                                  \
     .name = its_name,                                                                             \
     .layout = {kind, 0, sizeof(type), sizeof(type)},                                              \
     .construct = refuse_construction,                                                             \
     .members = its_members}

static builtin_class tuple_class = IMMUTABLE_CLASS("Tuple", ark_kind_tuple, tuple, members),
                     bytes_class = IMMUTABLE_CLASS("Bytes", ark_kind_bytes, bytes, members),
                     coded_class = IMMUTABLE_CLASS("Coded", ark_kind_coded, tuple, NULL);

static value build_tag_table(napi_env env, intrinsic *self) {
    (void)self;
    return cell_value(map_new(env, ark_kind_concurrent_map, 0, false));
}

/* Tags by their names, and interned coded values by themselves. */
static intrinsic tag_table = {.build = build_tag_table, .shared = true};

value coded_intern(napi_env env, value coded) {
    map *table = value_cell(intrinsic_get(env, &tag_table));
    table_key key = key_of_value(coded);
    value first =
        table != NULL ? map_exchange(env, table, &key, VALUE_REMOVED, coded) : VALUE_EMPTY;
    return first != VALUE_REMOVED ? first : coded;
}

static function *find_or_define_tag(napi_env env, function *parent, const char *name,
                                    size_t length) {
    map *tags = value_cell(intrinsic_get(env, &tag_table));
    if (tags == NULL || parent == NULL) return NULL;
    table_key key = key_of_text(name, length, false);
    value tag = map_get(env, tags, &key);
    if (tag == VALUE_REMOVED) {
        value brand = cell_value(string_intern(env, name, length));
        class_definition definition;
        if (!brand || !class_definition_start(env, &definition, CLASS_RECORD, brand, 0))
            return NULL;
        definition.brand = brand;
        definition.parent = cell_value(parent);
        definition.constructor.builtin = refuse_construction;
        value fresh = cell_value(class_define(env, &definition));
        tag = fresh != VALUE_EMPTY ? map_exchange(env, tags, &key, VALUE_REMOVED, fresh) : fresh;
        if (tag == VALUE_REMOVED) tag = fresh;
    }
    if (tag == VALUE_EMPTY ||
        class_instance_shape(value_cell(tag))->kind == class_instance_shape(parent)->kind)
        return value_cell(tag);
    throw_type_error(env, ark_cause_bad_argument,
                     "A tag serves either tuples or coded values, not both");
    return NULL;
}

function *immutable_tag(napi_env env, ark_kind kind, const string *name) {
    function *parent =
        builtin_constructor(env, kind == ark_kind_tuple ? &tuple_class : &coded_class);
    if (name == NULL) return parent;
    const char *colon = memchr(name->bytes, ':', string_length(name));
    if (colon != NULL)
        parent = find_or_define_tag(env, parent, name->bytes, (size_t)(colon - name->bytes));
    return find_or_define_tag(env, parent, name->bytes, string_length(name));
}

static void *allocate(napi_env env, const function *its_class, size_t size) {
    void *fresh = its_class != NULL ? env_allocate(env, size, WITH_REFERENCES) : NULL;
    if (fresh == NULL) return NULL;
    const shape *s = class_instance_shape(its_class);
    cell_init(fresh, s->kind | CELL_OBJECT | CELL_FROZEN | OBJECT_CONTENTS_FROZEN, cell_value(s));
    return fresh;
}

static bool check_length(napi_env env, size_t length) {
    return length <= MAX_INDEX || throw_error(env, ERROR_RANGE, ark_cause_out_of_range,
                                              "A tuple or bytes holds at most 2^32 - 2 items");
}

tuple *tuple_start(napi_env env, const function *tag, size_t length) {
    if (!check_length(env, length)) return NULL;
    tuple *t = allocate(env, tag, sizeof(tuple) + length * sizeof(slot));
    if (t != NULL) t->length = (uint32_t)length;
    return t;
}

static uint64_t weight_of(value v) {
    return value_has_items(v) ? ((const tuple *)value_cell(v))->weight : 0;
}
static size_t compared_items(const tuple *t) {
    return cell_kind(t) == ark_kind_coded ? SMALLER(t->length, ark_coded_key + 1) : t->length;
}

static bool has_twin(const tuple *t) {
    if (cell_kind(t) != ark_kind_coded || t->length != ark_coded_parts) return false;
    value detail = tuple_at(t, ark_coded_detail);
    if (value_is_nullish(detail) || value_has_items(detail)) return false;
    const string *tag = value_cell(slot_load(&object_shape(&t->base)->class_function->name));
    return strncmp(tag->bytes, "enum:", strlen("enum:")) == 0 || strcmp(tag->bytes, "decimal") == 0;
}

value tuple_finish(napi_env env, tuple *t) {
    uint64_t hash = t->length, weight = t->length + 1, inner_depth = 0;
    bool holds_mutable = false, holds_record_value = false;
    for (size_t i = 0; i < t->length; i++) {
        value item = tuple_at(t, i);
        if (!holder_accepts(t, item))
            return throw_type_error(env, ark_cause_not_sendable,
                                    "A tuple's items must be sendable");
        bool is_hashed_later = value_is_object(item) && leads_to_record_value(item);
        holds_record_value |= is_hashed_later;
        if (i < compared_items(t) && !is_hashed_later)
            hash = hash_pair(hash, (uint32_t)value_hash(item));
        if (!value_is_object(item)) continue;
        holds_mutable |=
            !kind_is_immutable(value_kind(item)) || cell_has(value_cell(item), TUPLE_HOLDS_MUTABLE);
        if (value_has_items(item))
            inner_depth = LARGER(inner_depth, (uint64_t)((const tuple *)value_cell(item))->depth);
        if ((weight += weight_of(item)) > MAX_TUPLE_WEIGHT)
            return throw_error(env, ERROR_RANGE, ark_cause_out_of_range,
                               "Written out, this tuple would have over 2^48 items");
    }
    if (holds_mutable && cell_kind(t) == ark_kind_coded)
        return throw_type_error(env, ark_cause_bad_argument,
                                "The parts of a coded value must be immutable");
    t->has_twin = has_twin(t);
    t->hash = (uint32_t)(t->has_twin ? value_hash(tuple_at(t, ark_coded_detail)) : hash);
    t->weight = weight;
    t->depth = SMALLER(inner_depth, MAX_KEY_DEPTH) + 1;
    if (holds_mutable) cell_set_flags(t, TUPLE_HOLDS_MUTABLE);
    if (holds_record_value) cell_set_flags(t, TUPLE_HOLDS_RECORD_VALUE);
    return cell_value(t);
}

bytes *bytes_new(napi_env env, const void *data, size_t length) {
    if (!check_length(env, length)) return NULL;
    bytes *b = allocate(env, builtin_constructor(env, &bytes_class), sizeof(bytes) + length);
    if (b == NULL) return NULL;
    b->length = length;
    STORE_RELAXED(&b->hash, 0);
    if (data != NULL) memcpy(b->data, data, length);
    return b;
}

/* It loops on the heaviest item, so that each level of recursion at least halves the weight. */
INLINE bool items_equal(const tuple *a, const tuple *b, bool as_python) {
    while (a != b) {
        if (a->hash != b->hash || a->length != b->length || cell_kind(a) != cell_kind(b))
            return false;
        if (cell_kind(a) == ark_kind_coded && object_shape(a)->id != object_shape(b)->id)
            return false;
        const tuple *next_a = NULL, *next_b = NULL;
        for (size_t i = 0; i < compared_items(a); i++) {
            value x = tuple_at(a, i), y = tuple_at(b, i);
            if (as_python) x = twin_or_self(x), y = twin_or_self(y);
            if (weight_of(x) > a->weight / 2 && value_has_items(y)) {
                next_a = value_cell(x);
                next_b = value_cell(y);
            } else if (!(as_python ? python_keys_equal(x, y) : same_value_zero(x, y))) {
                return false;
            }
        }
        a = next_a;
        b = next_b;
    }
    return true;
}

static bool tuples_equal(const object *first, const object *second) {
    return items_equal((const tuple *)first, (const tuple *)second, false);
}

bool python_keys_equal(value a, value b) {
    if (leads_to_record_value(a)) return record_values_equal(a, b, true);
    a = twin_or_self(a), b = twin_or_self(b);
    if (value_has_items(a) && value_has_items(b))
        return items_equal(value_cell(a), value_cell(b), true);
    return same_value_zero(primitive_as_python_key(a), primitive_as_python_key(b));
}

static uint64_t hash_tuple(const object *o) {
    return cell_has(o, TUPLE_HOLDS_RECORD_VALUE) ? record_values_hash(cell_value(o))
                                                 : ((const tuple *)o)->hash;
}

static void trace_tuple(const void *c, tracer *t) {
    object_trace(c, t);
    trace_slots(t, ((const tuple *)c)->items, count_items(c));
}

static value get_item(napi_env env, object *o, uint32_t index) {
    (void)env;
    return index < count_items(o) ? tuple_at((const tuple *)o, index) : VALUE_UNDEFINED;
}

static bool refuse_change(napi_env env, object *o, uint32_t index) {
    (void)o;
    return throw_read_only(env, ark_cause_frozen, small_integer_value(index));
}

static bool refuse_item(napi_env env, object *o, uint32_t index, value v, element_write how) {
    (void)v, (void)how;
    return refuse_change(env, o, index);
}

static size_t count_bytes(const object *o) { return ((const bytes *)o)->length; }

static value get_byte(napi_env env, object *o, uint32_t index) {
    (void)env;
    return index < count_bytes(o) ? small_integer_value((uint8_t)((const bytes *)o)->data[index])
                                  : VALUE_UNDEFINED;
}

static uint64_t hash_contents(const object *o) {
    bytes *b = (bytes *)o;
    uint32_t hash = LOAD_RELAXED(&b->hash);
    if (hash == 0) STORE_RELAXED(&b->hash, hash = string_hash_of(b->data, b->length));
    return hash;
}

static bool bytes_equal(const object *first, const object *second) {
    const bytes *a = (const bytes *)first, *b = (const bytes *)second;
    return a->length == b->length && memcmp(a->data, b->data, a->length) == 0;
}

AT_LOAD void register_immutables(void) {
    static object_descriptor tuples = {.cell = {.name = "tuple", .trace = trace_tuple},
                                       .element_count = count_items,
                                       .get_element = get_item,
                                       .set_element = refuse_item,
                                       .delete_element = refuse_change,
                                       .hash = hash_tuple,
                                       .equals = tuples_equal};
    static object_descriptor byte_strings = {.cell.name = "bytes",
                                             .element_count = count_bytes,
                                             .get_element = get_byte,
                                             .set_element = refuse_item,
                                             .delete_element = refuse_change,
                                             .hash = hash_contents,
                                             .equals = bytes_equal};
    static object_descriptor coded_values = {.cell = {.name = "coded value", .trace = trace_tuple},
                                             .hash = hash_tuple,
                                             .equals = tuples_equal};
    object_register_kind(ark_kind_tuple, &tuples);
    object_register_kind(ark_kind_bytes, &byte_strings);
    object_register_kind(ark_kind_coded, &coded_values);
}
