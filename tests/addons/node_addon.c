/* An addon as Node.js has them: it includes node_api.h alone, and declares its version. */
#include <node_api.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>

static napi_value argument(napi_env env, napi_callback_info info, size_t index) {
    napi_value two[2];
    napi_get_cb_info(env, info, &(size_t){2}, two, NULL, NULL);
    return two[index];
}

static napi_value same(napi_env env, napi_callback_info info) {
    bool equal;
    napi_value result;
    napi_strict_equals(env, argument(env, info, 0), argument(env, info, 1), &equal);
    napi_get_boolean(env, equal, &result);
    return result;
}

static napi_value call(napi_env env, napi_callback_info info) {
    napi_value global, result = NULL;
    napi_get_global(env, &global);
    napi_call_function(env, global, argument(env, info, 0), 0, NULL, &result);
    return result;
}

static void note(napi_env env, napi_value notes, const char *name) {
    const napi_extended_error_info *info;
    napi_value text;
    napi_get_last_error_info(env, &info);
    const char *message = info->error_message != NULL ? info->error_message : "ok";
    napi_get_and_clear_last_exception(env, &text);
    napi_create_string_utf8(env, message, NAPI_AUTO_LENGTH, &text);
    napi_set_named_property(env, notes, name, text);
}

static void idle(napi_env env, void *data) { (void)env, (void)data; }

/* The text of each status. A host gets away with most of these. */
static napi_value refusals(napi_env env, napi_callback_info info) {
    napi_value notes, one, text, result, f = argument(env, info, 0);
    napi_create_object(env, &notes);
    napi_create_int32(env, 1, &one);
    napi_create_string_utf8(env, "", 0, &text);
    napi_call_function(env, NULL, f, 0, NULL, &result);
    note(env, notes, "no receiver");
    napi_create_async_work(env, NULL, NULL, idle, NULL, NULL, &(napi_async_work){NULL});
    note(env, notes, "no name");
    napi_create_error(env, one, text, &result);
    note(env, notes, "numeric code");
    napi_unwrap(env, notes, &(void *){NULL});
    note(env, notes, "not wrapped");
    napi_throw_error(env, NULL, "first");
    napi_throw_error(env, NULL, "second");
    note(env, notes, "second throw");
    napi_ref ref = NULL;
    napi_create_reference(env, one, 1, &ref);
    note(env, notes, "reference to a number");
    if (ref != NULL) napi_delete_reference(env, ref);
    return notes;
}

static void print_blocked(const char *where) {
    sigset_t blocked;
    pthread_sigmask(SIG_SETMASK, NULL, &blocked);
    printf("%s blocks", where);
    for (int number = 1; number < 32; number++)
        if (sigismember(&blocked, number)) printf(" %d", number);
    puts("");
    (void)fflush(stdout);
}

static void print_from_work(napi_env env, void *data) {
    (void)env, (void)data;
    print_blocked("work");
}

static void print_from_finalizer(napi_env env, void *data, void *hint) {
    (void)env, (void)data, (void)hint;
    print_blocked("finalizer");
}

static napi_async_work work;

static void delete_work(napi_env env, napi_status status, void *data) {
    (void)status, (void)data;
    napi_delete_async_work(env, work);
}

static napi_value signals(napi_env env, napi_callback_info info) {
    napi_value name;
    napi_create_string_utf8(env, "work", NAPI_AUTO_LENGTH, &name);
    napi_create_async_work(env, NULL, name, print_from_work, delete_work, NULL, &work);
    napi_queue_async_work(env, work);
    napi_add_finalizer(env, argument(env, info, 0), NULL, print_from_finalizer, NULL, NULL);
    return NULL;
}

static pthread_t hooked;
static const char *hook_ran = "never";

static void note_thread(void *unused) {
    (void)unused;
    hook_ran = pthread_equal(hooked, pthread_self()) ? "on its thread" : "elsewhere";
}

static napi_value hook(napi_env env, napi_callback_info info) {
    (void)info;
    hooked = pthread_self();
    napi_add_env_cleanup_hook(env, note_thread, NULL);
    return NULL;
}

static napi_value where_hook_ran(napi_env env, napi_callback_info info) {
    (void)info;
    napi_value text;
    napi_create_string_utf8(env, hook_ran, NAPI_AUTO_LENGTH, &text);
    return text;
}

#define EXPORT(name) {#name, NULL, name, NULL, NULL, NULL, napi_default_jsproperty, NULL}

NAPI_MODULE_INIT() {
    napi_property_descriptor all[] = {EXPORT(same),    EXPORT(call), EXPORT(refusals),
                                      EXPORT(signals), EXPORT(hook), EXPORT(where_hook_ran)};
    napi_define_properties(env, exports, sizeof all / sizeof *all, all);
    return exports;
}
