/* Copies of the library in the process. */
#include "ark/copies.h"

#include "addon/copies.h"

const char *ark_get_library_file(size_t index) { return library_copy_file(index); }
