#include "containers/access.h"

#include <pthread.h>

static void drop_readers_of_lost_threads(void) {
    for (napi_env env = env_list(); env != NULL; env = env->next)
        while (env->readers != NULL && env->readers->thread != __builtin_thread_pointer())
            access_end(env->readers);
}

AT_LOAD void prepare_access_for_forks(void) {
    pthread_atfork(NULL, NULL, drop_readers_of_lost_threads);
}
