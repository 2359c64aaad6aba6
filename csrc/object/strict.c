#include "object/strict.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

#include "object/strict_critical.h"
#include "object/strict_reports.h"

_Atomic(strict_mode) strict_setting;
static _Atomic(const char *) trusted_library;

AT_LOAD void read_strict_setting(void) {
    const char *setting = getenv("ARK_STRICT");
    if (setting != NULL && strcmp(setting, "1") == 0) strict_setting = STRICT_PRINTING;
}

strict_mode strict_set_mode(strict_mode mode) {
    strict_mode before = atomic_exchange(&strict_setting, mode);
    envs_follow_strict_mode();
    return before;
}

void strict_trust(const void *address) {
    Dl_info info;
    if (dladdr(address, &info)) trusted_library = info.dli_fname;
}

static bool is_trusted(const char *file) {
    const char *library = trusted_library, *name = library != NULL ? strrchr(library, '/') : NULL;
    return name != NULL && strncmp(file, library, (size_t)(name + 1 - library)) == 0;
}

bool strict_trusts(const call_site *site) { return is_trusted(call_site_file(site)); }

static bool is_node_addon(const char *file) {
    const char *suffix = strrchr(file, '.');
    return suffix != NULL && strcmp(suffix, ".node") == 0;
}

static bool report(const call_site *site, const char *text, bool is_device_rule) {
    const char *file = call_site_file(site);
    if (is_trusted(file) || (is_device_rule && is_node_addon(file))) return false;
    strict_add_report(site, text, strict_setting != STRICT_COLLECTING);
    return true;
}

static bool report_this_call(const char *text, bool is_device_rule) {
    if (!strict_is_on()) return false;
    call_site site;
    call_site_capture(&site);
    return report(&site, text, is_device_rule);
}

bool strict_fault(const char *text) { return report_this_call(text, false); }
bool strict_device_refuses(const char *text) { return report_this_call(text, true); }
bool strict_fault_at(const call_site *site, const char *text) { return report(site, text, false); }

NOINLINE uint64_t strict_this_thread(void) {
    static _Atomic uint64_t threads;
    static _Thread_local uint64_t number;
    return number != 0 ? number : (number = ++threads);
}

static const char *foreign_thread_text(void) {
    char name[16] = "";
    pthread_getname_np(pthread_self(), name, sizeof name);
    return strcmp(name, "ark-worker") == 0
               ? "The env was used in the execute callback of async work, which runs on another "
                 "thread: use it in the complete callback"
               : "The env was used on a thread that does not own it: reach its thread with a "
                 "thread-safe function or napi_send_event";
}

bool strict_admits(napi_env env) {
    uint64_t owner = LOAD_RELAXED(&env->thread), caller = strict_this_thread();
    if (owner == 0) {
        strict_fault("The env has been destroyed");
        return false;
    }
    if (env->role == ENV_FINALIZING)
        return !strict_device_refuses(
            "A device gives the finalizer of a Sendable object a NULL env, so it cannot use one");
    if (owner == caller) return critical_admits();
    if (strict_fault(foreign_thread_text())) return false;
    STORE_RELAXED(&env->thread, caller);
    return true;
}
