#include "containers/access.h"

#include <pthread.h>
#include <stdlib.h>

bool access_add_record(napi_env env) {
    access_record *record = malloc(sizeof *record);
    if (record == NULL) return env_out_of_memory(env);
    *record = (access_record){.next = env->accesses};
    env->accesses = env->idle_accesses = record;
    return true;
}

bool access_is_open(napi_env env) {
    const access_record *record = env->accesses;
    while (record != NULL && record->held == NULL) record = record->next;
    return record != NULL;
}

void access_abandon_all(napi_env env) {
    for (access_record *record = env->accesses; record != NULL; record = record->next)
        access_release(record);
}

static void drop_readers_of_lost_threads(void) {
    for (napi_env env = env_list(); env != NULL; env = env->next)
        for (access_record *record = env->accesses; record != NULL; record = record->next)
            if (record->reader != NULL && record->reader != __builtin_thread_pointer())
                access_release(record);
}

AT_LOAD void prepare_access_for_forks(void) {
    pthread_atfork(NULL, NULL, drop_readers_of_lost_threads);
}
