#include "object/strict_critical.h"

#include <stdlib.h>

#include "object/strict.h"

static _Thread_local call_site *opening;

void critical_note_open(void) {
    if (opening == NULL) opening = malloc(sizeof *opening);
    if (opening != NULL) call_site_capture(opening);
}

void critical_note_closed(void) {
    free(opening);
    opening = NULL;
}

static bool needs_vm(const char *function) {
    static const char *const parts_of_other_names[] = {
        "close_critical_scope", "in_critical_scope", "get_last_error_info",
        "get_cb_info",          "get_value_double",  "get_value_int",
        "get_value_uint",       "get_value_bool",    "reference_",
        "handle_scope",         "queue_async_work",  "threadsafe_function",
        "instance_data",        "cleanup_",          "_version"};
    for (size_t i = 0; i < COUNT_OF(parts_of_other_names); i++)
        if (strstr(function, parts_of_other_names[i]) != NULL) return false;
    return true;
}

bool critical_admits(void) {
    if (opening == NULL) return true;
    call_site site;
    call_site_capture(&site);
    if (strict_trusts(&site)) { /* Python has control again, so the callback has returned */
        strict_fault_at(opening, "The critical scope was never closed, and a device aborts then");
        critical_note_closed();
        return true;
    }
    return !needs_vm(call_site_function(&site)) ||
           !strict_fault_at(&site, "A device aborts on this call while a critical scope is open");
}
