/* The operators that other native functions are made of. Each declines as a native function does.
 */
#pragma once

#include "binding/compiled/run.h"

value jit_mul(jit_run *run, value a, value b);
value jit_floordiv(jit_run *run, value a, value b);
value jit_mod(jit_run *run, value a, value b);
value jit_pow(jit_run *run, value a, value b);
