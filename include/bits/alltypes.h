/** musl's basic types, which OpenHarmony sources include by this name. */
#pragma GCC system_header

#if __has_include_next(<bits/alltypes.h>)
#include_next <bits/alltypes.h>
#else
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#endif
