/* The smallest host: it makes a Sendable object and says which library it has loaded. */
#define _GNU_SOURCE
#include <ark/version.h>
#include <link.h>
#include <napi/native_api.h>
#include <stdio.h>
#include <string.h>

static int print_if_ours(struct dl_phdr_info *object, size_t size, void *data) {
    (void)size, (void)data;
    if (strstr(object->dlpi_name, "libark_jsruntime")) puts(object->dlpi_name);
    return 0;
}

int main(void) {
    napi_env env;
    napi_value array;
    bool sendable = false;
    if (napi_create_ark_runtime(&env) != napi_ok ||
        napi_create_sendable_array(env, &array) != napi_ok ||
        napi_is_sendable(env, array, &sendable) != napi_ok ||
        napi_destroy_ark_runtime(&env) != napi_ok || !sendable) {
        return 1;
    }
    puts(ark_get_version()->text);
    return dl_iterate_phdr(print_if_ours, NULL);
}
