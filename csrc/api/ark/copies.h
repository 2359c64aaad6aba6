/* Copies of the library find each other by an ELF note, which no renaming or stripping removes. */
#pragma once

#include "ark/copies.h"

bool library_is_first_copy(void);
