#include "addon/module.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

#include "heap/roots.h"
#include "loop/loop.h"
#include "object/builtin.h"
#include "object/error.h"
#include "object/unicode.h"

struct module {
    void *library;
    _Atomic(napi_addon_register_func) init;
    _Atomic int32_t api_version;
    _Atomic(module *) next;
    char url[];
};

typedef struct resolver {
    ark_module_resolver resolve;
    void *data;
    _Atomic(struct resolver *) next;
} resolver;

/* Both only grow, at their ends. They take no lock, since the dynamic loader holds its own. */
static _Atomic(module *) modules;
static _Atomic(resolver *) resolvers;

static module *module_new(void *library) {
    struct link_map *map;
    char *path =
        dlinfo(library, RTLD_DI_LINKMAP, (void *)&map) == 0 ? realpath(map->l_name, NULL) : NULL;
    module *m = calloc(1, sizeof *m + sizeof "file://" + (path != NULL ? 3 * strlen(path) : 0));
    if (m != NULL) m->library = library;
    if (m != NULL && path != NULL) {
        char *out = stpcpy(m->url, "file://");
        for (const unsigned char *at = (unsigned char *)path; *at != '\0'; at++) {
            bool is_plain = *at > ' ' && *at < 0x7F && strchr("\"#%<>?\\`{}", *at) == NULL;
            out += sprintf(out, is_plain ? "%c" : "%%%02X", *at);
        }
    }
    free(path);
    return m;
}

/* Makes it on first use. NULL if there is no memory. */
static module *module_of(void *library) {
    module *fresh = NULL;
    for (_Atomic(module *) *link = &modules;;) {
        module *m = atomic_load(link);
        if (m == NULL) {
            if (fresh == NULL && (fresh = module_new(library)) == NULL) return NULL;
            if (atomic_compare_exchange_strong(link, &m, fresh)) return fresh;
        }
        if (m->library == library) {
            free(fresh);
            return m;
        }
        link = &m->next;
    }
}

/* Opens the library that holds an address again, and for good. */
static void *library_at(const void *address, int flags) {
    Dl_info info;
    return dladdr(address, &info)
               ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE | flags)
               : NULL;
}

/* It goes by address, since the library may be opened by anyone, or as another's dependency. */
void module_register(const napi_module *described) {
    void *library = library_at(described, 0);
    if (library == NULL)
        library = library_at((const void *)(uintptr_t)described->nm_register_func, 0);
    module *m = library != NULL ? module_of(library) : NULL;
    if (m != NULL) m->init = described->nm_register_func;
}

const module *module_at(const void *address) {
    const void *library = library_at(address, 0);
    const module *m = modules;
    while (m != NULL && m->library != library) m = m->next;
    return m;
}

const char *module_url(const module *m) { return m != NULL ? m->url : ""; }

int32_t module_api_version(const module *m) {
    return m != NULL ? LOAD_RELAXED(&m->api_version) : 0;
}

static int32_t declared_api_version(void *library) {
    int32_t (*get)(void) =
        (int32_t (*)(void))(uintptr_t)dlsym(library, "node_api_module_get_api_version_v1");
    return get != NULL ? get() : 0;
}

static value throw_coded(napi_env env, const char *code, const string *message) {
    value its_code = cell_value(string_from_c(env, code));
    return its_code != VALUE_EMPTY && throw_value(env, error_new(env, ERROR_PLAIN, ark_cause_none,
                                                                 its_code, cell_value(message)));
}

/* A library's constructors are host code, and the loader's lock may keep it waiting. */
static const module *open_module(napi_env env, const char *path) {
    call frame;
    host_code_begin(env, &frame);
    /* Addons leave our symbols undefined, or look them up with dlsym. */
    library_at((const void *)&modules, RTLD_GLOBAL);
    /* Binding now turns a missing symbol into an error, where a later call would end the process.
     */
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    const char *failure = library == NULL ? dlerror() : NULL;
    module *m = library != NULL ? module_of(library) : NULL;
    if (m != NULL && m->init == NULL)
        m->init = (napi_addon_register_func)(uintptr_t)dlsym(library, "napi_register_module_v1");
    if (m != NULL) STORE_RELAXED(&m->api_version, declared_api_version(library));
    host_code_end(env, &frame);
    if (m != NULL && m->init != NULL) return m;
    if (library == NULL) {
        throw_coded(env, "ERR_DLOPEN_FAILED", string_from_c(env, failure));
    } else if (m == NULL) {
        env_out_of_memory(env);
    } else {
        throw_coded(env, "ERR_NOT_A_MODULE",
                    string_format(env,
                                  "%s is no Node-API module: it neither calls napi_module_register "
                                  "nor exports napi_register_module_v1",
                                  path));
    }
    return NULL;
}

/* A handle that is no longer good counts as NULL, since OpenHarmony never looks at it. */
static value run_init(napi_env env, const module *m, value exports) {
    uint32_t mark = env->top;
    napi_value given = handle_new(env, exports);
    if (given == NULL) return VALUE_EMPTY;
    call frame;
    module_code_begin(env, &frame, m);
    napi_value returned = m->init(env, given);
    env_resume(env);
    value replacement = handle_value(env, returned);
    frame_close(env, &frame);
    env->top = mark;
    if (env->exception != VALUE_EMPTY) return VALUE_EMPTY;
    return replacement != VALUE_EMPTY ? replacement : exports;
}

value module_load(napi_env env, const char *path) {
    const module *m = stack_check(env) ? open_module(env, path) : NULL;
    tenant *t = m != NULL ? tenant_of(env, m) : NULL;
    if (t == NULL) return VALUE_EMPTY;
    if (t->exports != NULL) return slot_load(&t->exports->content);
    /* Building the global object completes the prototypes, as with `constructor`. */
    value exports =
        global_object(env) != NULL ? cell_value(plain_object_new(env, true)) : VALUE_EMPTY;
    if (exports == VALUE_EMPTY) return VALUE_EMPTY;
    /* Before Init, so that modules can load each other. */
    t->exports = reference_new(&env->realm->references, exports, 1);
    if (t->exports == NULL) return env_out_of_memory(env);
    if ((exports = run_init(env, m, exports)) != VALUE_EMPTY) {
        heap_shade(slot_load(&t->exports->content));
        root_store(&t->exports->content, exports);
    } else {
        reference_delete(&env->realm->references, t->exports);
        t->exports = NULL;
    }
    return exports;
}

bool module_add_resolver(ark_module_resolver resolve, void *data) {
    resolver *fresh = malloc(sizeof *fresh), *last = NULL;
    if (fresh == NULL) return false;
    *fresh = (resolver){.resolve = resolve, .data = data};
    for (_Atomic(resolver *) *link = &resolvers;
         !atomic_compare_exchange_strong(link, &last, fresh); last = NULL)
        link = &last->next;
    return true;
}

value module_resolve(napi_env env, const char *path) {
    if (!stack_check(env)) return VALUE_EMPTY;
    for (const resolver *r = resolvers; r != NULL; r = r->next) {
        call frame;
        host_code_begin(env, &frame);
        napi_value answer = r->resolve(env, path, r->data);
        env_resume(env);
        value found = handle_value(env, answer);
        frame_close(env, &frame);
        if (env->exception != VALUE_EMPTY) return VALUE_EMPTY;
        if (found != VALUE_EMPTY) return found;
    }
    const char *suffix = strrchr(path, '.');
    if (suffix != NULL && strcmp(suffix, ".so") == 0) return module_load(env, path);
    return throw_error(
        env, ERROR_REFERENCE, ark_cause_unsupported,
        "Cannot load the module \"%s\": there is no script engine, and nothing stands in for it "
        "(see napi_py.stand_in or ark_add_module_resolver)",
        path);
}

void module_finalize(napi_env env, const module *m, native_data data) {
    if (data.finalize == NULL) return;
    call frame;
    module_code_begin(env, &frame, m);
    data.finalize(env, data.pointer, data.hint);
    host_code_end(env, &frame);
}

typedef struct {
    loop_task task;
    const module *module;
    native_data data;
} posted_finalizer;

static void run_posted(napi_env env, loop_task *task, bool closing) {
    posted_finalizer posted = *(posted_finalizer *)task;
    free(task);
    module_finalize(env, posted.module, posted.data);
    if (closing) native_report_uncaught(env);
}

bool module_post_finalizer(napi_env env, native_data data) {
    /* While the realm closes, a finalizer that nothing holds runs after those that are due. */
    if (env->realm->closing) {
        native *record = native_new(env, data, true);
        if (record != NULL) native_arm(env, record);
        return record != NULL;
    }
    loop *l = loop_of(env);
    if (l == NULL) return false;
    posted_finalizer *posted = malloc(sizeof *posted);
    if (posted == NULL) return env_out_of_memory(env);
    *posted = (posted_finalizer){{.run = run_posted}, running_module(env), data};
    return loop_post(l, &posted->task, napi_priority_low, false);
}

static void release_tenants(napi_env env, void *state) {
    tenant **first = (tenant **)state;
    mutator_enter(env_mutator(env));
    for (tenant *t; (t = *first) != NULL; free(t)) {
        module_finalize(env, t->module, t->instance_data);
        native_report_uncaught(env);
        tenant **link = first; /* the finalizer may have added others */
        while (*link != t) link = &(*link)->next;
        *link = t->next;
    }
    mutator_leave(env_mutator(env));
}

static realm_part tenants_part = {.size = sizeof(tenant *), .release = release_tenants};

tenant *tenant_find(napi_env env, const module *m) {
    tenant **first = (tenant **)env->realm->parts[tenants_part.place];
    tenant *t = first != NULL ? *first : NULL;
    while (t != NULL && t->module != m) t = t->next;
    return t;
}

tenant *tenant_of(napi_env env, const module *m) {
    tenant *t = tenant_find(env, m);
    if (t != NULL) return t;
    tenant **first = (tenant **)realm_part_state(env, &tenants_part);
    if (first == NULL || (t = malloc(sizeof *t)) == NULL) {
        env_out_of_memory(env);
        return NULL;
    }
    *t = (tenant){.module = m, .next = *first};
    return *first = t;
}

AT_LOAD void register_tenants(void) { realm_add_part(&tenants_part); }
