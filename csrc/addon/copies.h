/* Copies of the library find each other by an ELF note, which no renaming or stripping removes. */
#pragma once

#include "heap/base.h"

/* As ark_get_library_file. */
const char *library_copy_file(size_t index);
/* 0 in the first copy, and all ones in a later one. */
extern uintptr_t library_highest_refused_env __attribute__((visibility("hidden")));
bool library_is_first_copy(void);
