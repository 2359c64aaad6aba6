#include "binding/frozen_classes.h"

#include "object/class.h"

static value compared_words(napi_env env, const shape *s, const char *compared, size_t count) {
    size_t length = 0;
    for (size_t i = 0; i < count; i++) length += compared[i] != 0;
    vector *words = vector_new(env, length, false);
    const property *fields = count > 0 ? s->table->entries + class_first_field(s) : NULL;
    for (size_t i = 0, at = 0; words != NULL && i < count; i++)
        if (compared[i]) slot_init(&words->items[at++], small_integer_value(fields[i].word));
    return cell_value(words);
}

napi_status ark_freeze_class(napi_env env, napi_value sendable_class, const char *compared,
                             size_t count) {
    API_ENTER_GUARDED(env);
    API_VALUE_IF(value_is_sendable_class, v, sendable_class, napi_function_expected);
    function *f = value_cell(v);
    const shape *s = class_instance_shape(f);
    API_REQUIRE(s->kind == ark_kind_object && f->callback == NULL &&
                    slot_load(&f->owned) == VALUE_EMPTY && count <= class_field_count(s),
                napi_invalid_arg);
    value mark = compared != NULL ? compared_words(env, s, compared, count) : VALUE_TRUE;
    API_TRY(mark);
    env_store(env, f, &f->owned, mark);
    return api_ok(env);
}
