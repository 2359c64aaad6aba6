/** For OpenHarmony sources that include libuv's header and use none of it. A real one wins. */
#pragma GCC system_header

#if __has_include_next(<uv.h>)
#include_next <uv.h>
#else
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef struct uv_loop_s uv_loop_t;
#endif
