/* The callbacks of JSON.stringify: `toJSON` and the replacer; and Python's `default`. */
#include "ason/base64.h"
#include "ason/writer.h"
#include "containers/array/array.h"
#include "object/convert.h"
#include "object/property.h"

bool frames_keep(napi_env env, const frame *innermost) {
    for (const frame *f = innermost; f != NULL; f = f->parent) {
        if (!locals_reserve(env, 3 + (size_t)f->copied)) return false;
        for (size_t i = 0; i < f->copied; i++) locals_push(env, slot_load(&f->copy[i]));
        locals_push(env, f->holder);
        locals_push(env, f->key);
        locals_push(env, f->held);
    }
    return true;
}

static value unboxed(napi_env env, value v) {
    return value_is(v, ark_kind_boxed) ? value_to_primitive(env, v, false) : v;
}

/* The keys come once each, in the order of the list. */
static bool set_allowed_keys(writer *w, const array *list) {
    napi_env env = w->text.env;
    size_t length = array_length(list);
    vector *keys = vector_new(env, length, true);
    object *seen = keys != NULL ? plain_object_new(env, true) : NULL;
    if (seen == NULL || !env_keep(env, cell_value(keys)) || !env_keep(env, cell_value(seen)))
        return false;
    for (size_t i = 0; i < length; i++) {
        value name = unboxed(env, array_at(list, i));
        if (name == VALUE_EMPTY) return false;
        if (!value_is_number(name) && !value_is(name, ark_kind_string)) continue;
        value key = key_from_value(env, name);
        if (key == VALUE_EMPTY) return false;
        if (object_has_own(env, seen, key)) continue;
        if (!object_put(env, seen, key, VALUE_TRUE, PROPERTY_ATTRIBUTES)) return false;
        vector_store(env, keys, w->allowed_count++, key);
    }
    w->allowed_keys = cell_value(keys);
    return true;
}

bool hooks_set_replacer(writer *w, frame *outermost, value replacer, value document) {
    napi_env env = w->text.env;
    if (value_is(replacer, ark_kind_array) && !set_allowed_keys(w, value_cell(replacer)))
        return false;
    if ((outermost->key = key_from_c_string(env, "")) == VALUE_EMPTY) return false;
    if (!value_is_function(replacer)) return true;
    object *wrapper = plain_object_new(env, true);
    w->replacer = replacer;
    outermost->holder = cell_value(wrapper);
    return wrapper != NULL &&
           object_put(env, wrapper, outermost->key, document, PROPERTY_ATTRIBUTES);
}

static value call_hooks(writer *w, const frame *f, value v) {
    napi_env env = w->text.env;
    value name = key_as_name(env, f->key);
    if (name == VALUE_EMPTY || !frames_keep(env, f) || !env_keep(env, name) || !env_keep(env, v))
        return VALUE_EMPTY;
    value method =
        value_is_object(v) ? object_get_named(env, value_cell(v), "toJSON") : VALUE_UNDEFINED;
    if (method == VALUE_EMPTY) return VALUE_EMPTY;
    if (value_is_function(method)) v = function_call(env, value_cell(method), v, 1, &name);
    if (v != VALUE_EMPTY && w->replacer != VALUE_EMPTY)
        v = function_call(env, value_cell(w->replacer), f->holder, 2, (value[]){name, v});
    return v != VALUE_EMPTY && env_keep(env, v) ? unboxed(env, v) : VALUE_EMPTY;
}

value hooks_apply(writer *w, const frame *f, value v) {
    napi_env env = w->text.env;
    if (w->replacer == VALUE_EMPTY && !value_is(v, ark_kind_boxed)) {
        if (!value_is_object(v)) return v;
        value key = key_from_c_string(env, "toJSON");
        object *holder;
        if (key == VALUE_EMPTY) return VALUE_EMPTY;
        if (object_lookup(env, value_cell(v), key, &holder) == NULL) {
            const shape *s = object_shape(value_cell(v));
            *hookless_place(w, s) = s->id;
            return v;
        }
    }
    uint32_t mark = env->top;
    v = call_hooks(w, f, v);
    env->top = mark;
    hooks_forget(w);
    return v;
}

/* Empty if it refuses, or if there is no memory. */
static value ask_for_substitute(const writer *w, const frame *f, value v) {
    napi_env env = w->text.env;
    napi_value argument = frames_keep(env, f) ? handle_new(env, v) : NULL;
    if (argument == NULL) return VALUE_EMPTY;
    call callback;
    host_code_begin(env, &callback);
    napi_value made = w->rules.substitute(env, argument, w->options->data);
    env_resume(env);
    value result = handle_value(env, made);
    frame_close(env, &callback);
    return result;
}

char *write_substitute(writer *w, char *out, const frame *f, value v) {
    napi_env env = w->text.env;
    /* It has the same path, and counts as a level, so that an endless chain of them ends. */
    frame deeper = *f;
    if (++deeper.depth > ARK_ASON_MAX_DEPTH) return refuse_substitutes(w, f);
    if (!stack_check(env)) return NULL;
    uint32_t mark = env->top;
    value other = ask_for_substitute(w, f, v);
    env->top = mark;
    if (env->out_of_memory || env->exception != VALUE_EMPTY) return NULL;
    if (other == VALUE_EMPTY) return refuse_value(w, f, v);
    return other == v && value_is(v, ark_kind_bytes) ? put_base64(&w->text, out, value_cell(v))
                                                     : write_value(w, out, &deeper, other);
}
