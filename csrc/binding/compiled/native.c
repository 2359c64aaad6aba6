#include "binding/compiled/native.h"

int jit_python_minor;
jit_foreign_table jit_foreign;

static jit_native *natives;

void jit_add_native(jit_native *added) {
    ASSERT(jit_find_native(added->name) == NULL, "two native functions have one name");
    added->next = natives;
    natives = added;
}

const jit_native *jit_find_native(const char *name) {
    const jit_native *found = natives;
    while (found != NULL && strcmp(found->name, name) != 0) found = found->next;
    return found;
}
