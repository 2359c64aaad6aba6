#include "ason/aliases.h"

#include "object/error.h"
#include "object/store.h"

bool aliases_set(napi_env env, function *sendable_class, const tuple *keys) {
    const shape *s = class_instance_shape(sendable_class);
    if (aliases_of(s) != NULL) return true;
    bool fits =
        keys->length == class_field_count(s) && slot_load(&sendable_class->defaults) != VALUE_EMPTY;
    for (size_t i = 0; fits && i < keys->length; i++)
        fits = value_is(tuple_at(keys, i), ark_kind_string);
    if (!fits)
        return throw_type_error(env, ark_cause_bad_argument, "The class cannot have these aliases");
    vector *aliases = vector_resized(env, value_cell(slot_load(&sendable_class->defaults)),
                                     2 * (size_t)s->count, false);
    if (aliases == NULL) return false;
    for (uint32_t i = 0, first = class_first_field(s); i < s->count; i++)
        slot_init(&aliases->items[s->count + i],
                  i < first ? s->table->entries[i].key : tuple_at(keys, i - first));
    env_store(env, sendable_class, &sendable_class->defaults, cell_value(aliases));
    return true;
}
