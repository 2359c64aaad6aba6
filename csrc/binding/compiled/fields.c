#include "binding/compiled/fields.h"

#include "binding/compiled/shared.h"

value jit_admit_slowly(jit_run *run, jit_field *field, value v) {
    value shared = jit_shareable(run, v);
    if (shared == VALUE_EMPTY) return VALUE_EMPTY;
    value admitted = field_convert(run->env, field->property, shared, NUMBERS_EXACT);
    if (admitted == VALUE_EMPTY) {
        env_forget_failure(run->env);
    } else if (admitted == v && value_is_shared_object(v)) {
        uint64_t id = object_shape(value_cell(v))->id;
        STORE_RELAXED(&field->accepted[id % JIT_REMEMBERED_SHAPES], id);
    }
    return admitted;
}
