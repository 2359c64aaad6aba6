/* What the writer throws. */
#include <math.h>

#include "ason/path.h"
#include "ason/writer.h"
#include "object/convert.h"

static char *refuse(napi_env env, const frame *f, ark_cause cause, const string *reason) {
    json_path path = {0};
    for (; f->parent != NULL && !path.cut; f = f->parent) {
        if (!f->keyed) {
            path_prepend_index(&path, (size_t)value_integer(f->key));
            continue;
        }
        const string *name = value_describe(env, f->key);
        if (name == NULL) return NULL;
        path_prepend_name(&path, name->bytes, string_length(name));
    }
    path_throw(env, &path, cause, reason);
    return NULL;
}

static const char *kind_name(value v) {
    value key = coded_part(v, ark_coded_key);
    return value_is(key, ark_kind_string) ? ((const string *)value_cell(key))->bytes
                                          : cell_descriptors[value_kind(v)]->name;
}

char *refuse_value(const writer *w, const frame *f, value v) {
    napi_env env = w->text.env;
    if (value_is_double(v)) {
        double number = value_double(v);
        return refuse(env, f, ark_cause_bad_argument,
                      string_format(env, "JSON has no form for %s",
                                    isnan(number) ? "NaN"
                                    : number < 0  ? "-Infinity"
                                                  : "Infinity"));
    }
    return refuse(env, f, ark_cause_unsupported,
                  string_format(env, "JSON has no form for the %s", kind_name(v)));
}

char *refuse_substitutes(const writer *w, const frame *f) {
    napi_env env = w->text.env;
    return refuse(env, f, ark_cause_out_of_range,
                  string_format(env, "the results of default= are nested more than %d deep",
                                ARK_ASON_MAX_DEPTH));
}

bool refuse_fields(const writer *w, const frame *f, const object *o) {
    const shape *s = object_shape(o);
    for (uint32_t i = 0; w->is_strict && !object_is_local(o) && i < s->count; i++) {
        const property *p = &s->table->entries[i];
        if ((p->flags & (PROPERTY_ENUMERABLE | PROPERTY_VESTIGE)) != PROPERTY_ENUMERABLE) continue;
        refuse(w->text.env, f, ark_cause_unsupported,
               string_format(w->text.env,
                             "JSON has no form for the %s with fields (write unshare(value), or a "
                             "plain copy of its contents)",
                             kind_name(cell_value(o))));
        return true;
    }
    return false;
}

char *refuse_key(const writer *w, const frame *f, value key) {
    napi_env env = w->text.env;
    const char *name = kind_name(key), *article = strspn(name, "aeiouAEIOU") > 0 ? "an" : "a";
    return refuse(env, f->parent, ark_cause_unsupported,
                  string_format(env, "JSON has no form for a key that is %s %s", article, name));
}

/* A cycle is noticed some way past where it closes, which is what users want to hear of. */
static const frame *first_repeat(const frame *innermost) {
    const frame *first = NULL;
    for (const frame *f = innermost; f->parent != NULL; f = f->parent) {
        const frame *outer = f->parent;
        while (outer != NULL && outer->holder != f->holder) outer = outer->parent;
        if (outer != NULL) first = f;
    }
    return first;
}

char *refuse_nesting(const writer *w, const frame *f) {
    napi_env env = w->text.env;
    const frame *repeat = first_repeat(f);
    if (repeat == NULL)
        return refuse(env, f->parent, ark_cause_out_of_range,
                      string_format(env, "nested more than %d deep", ARK_ASON_MAX_DEPTH));
    return refuse(
        env, repeat->parent, ark_cause_bad_argument,
        string_format(env, "%s",
                      w->is_strict ? "circular reference"
                                   : "stack contains value, usually caused by circular structure"));
}
