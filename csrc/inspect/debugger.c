/*
 * What tools/gdb_printers.py needs to read values with no debug information and no calls, as in a
 * core file. It finds the table by its symbol.
 */
#include "containers/array/array.h"
#include "containers/buffer/buffer.h"
#include "containers/immutable.h"
#include "containers/map/map.h"
#include "object/number.h"

typedef struct {
    const char *name; /* NULL at the end */
    uint64_t number;
} debugger_fact;

#define NUMBER(name) {#name, (uint64_t)(name)}
#define ADDRESS(name) {#name, (uintptr_t)&(name)}
#define SIZE(type) {#type, sizeof(type)}
#define PLACE(type, member) {#type "." #member, offsetof(type, member)}

typedef struct napi_env__ env;

extern const debugger_fact debugger_facts[] ARK_PRIVATE(debugger_facts);
const debugger_fact debugger_facts[] = {
    ADDRESS(env_list_place),
    ADDRESS(cell_descriptors),
    NUMBER(TOKEN_TAG),
    NUMBER(REFERENCE_TAG),
    NUMBER(TOKEN_INDEX_MASK),
    NUMBER(FIRST_SEGMENT_BITS),
    NUMBER(FIRST_LINK_WORD),
    NUMBER(FIRST_INTEGER_WORD),
    NUMBER(FIRST_DOUBLE_WORD),
    NUMBER(ZERO_WORD),
    NUMBER(VALUE_REMOVED),
    NUMBER(VALUE_UNDEFINED),
    NUMBER(VALUE_NULL),
    NUMBER(VALUE_FALSE),
    NUMBER(VALUE_TRUE),
    NUMBER(CELL_OBJECT),
    NUMBER(CELL_LOCAL),
    NUMBER(CELL_PAYLOAD_SHIFT),
    NUMBER(BIGINT_NEGATIVE),
    NUMBER(PROPERTY_VESTIGE),
    NUMBER(ark_kind_integer),
    NUMBER(ark_kind_string),
    NUMBER(ark_kind_bigint),
    NUMBER(ark_kind_object),
    NUMBER(ark_kind_function),
    NUMBER(ark_kind_array),
    NUMBER(ark_kind_map),
    NUMBER(ark_kind_concurrent_map),
    NUMBER(ark_kind_typed_array),
    NUMBER(ark_kind_tuple),
    NUMBER(ark_kind_coded),
    PLACE(env, locals),
    PLACE(env, top),
    PLACE(env, realm),
    PLACE(env, next),
    PLACE(realm, references.segments),
    SIZE(local),
    PLACE(local, token),
    PLACE(local, content),
    SIZE(reference),
    PLACE(reference, token),
    PLACE(reference, content),
    PLACE(cell_descriptor, name),
    PLACE(wide_integer, integer),
    PLACE(bigint, words),
    PLACE(string, bytes),
    PLACE(vector, items),
    PLACE(shape, table),
    PLACE(shape, count),
    PLACE(shape, words),
    PLACE(shape, class_function),
    PLACE(property_table, entries),
    SIZE(property),
    PLACE(property, key),
    PLACE(property, word),
    PLACE(property, traits),
    PLACE(function, name),
    PLACE(function, class_id),
    PLACE(array, start),
    PLACE(array, length),
    PLACE(array, store),
    PLACE(buffer_view, length),
    PLACE(tuple, length),
    PLACE(tuple, items),
    PLACE(map, table),
    PLACE(table, width),
    PLACE(table, used),
    PLACE(table, count),
    PLACE(table, first),
    PLACE(table, successor),
    PLACE(table, entries),
    {0},
};
