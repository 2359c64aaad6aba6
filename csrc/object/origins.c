#include "object/origins.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct record {
    const slot *place;
    value held;
    struct record *next;
    origin origin;
} record;

_Atomic bool origins_wanted;

static struct {
    pthread_mutex_t lock;
    record **buckets;
    size_t bucket_count, count;
} table = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* The link to the slot's record, or the end of its chain. There are buckets. */
static record **link_to(const slot *place) {
    record **link = &table.buckets[((uintptr_t)place * GOLDEN_RATIO >> 32) % table.bucket_count];
    while (*link != NULL && (*link)->place != place) link = &(*link)->next;
    return link;
}

/* With no buckets, it frees the records. */
static void move_to(record **buckets, size_t bucket_count) {
    record **old = table.buckets;
    size_t old_count = table.bucket_count;
    table.buckets = buckets;
    table.bucket_count = bucket_count;
    for (size_t i = 0; i < old_count; i++) {
        for (record *each = old[i], *next; each != NULL; each = next) {
            next = each->next;
            each->next = NULL;
            buckets != NULL ? (void)(*link_to(each->place) = each) : free(each);
        }
    }
    if (buckets == NULL) table.count = 0;
    free((void *)old);
}

void origins_want(bool wanted) {
    void *frame;
    if (wanted) backtrace(&frame, 1); /* its first use loads a library */
    pthread_mutex_lock(&table.lock);
    origins_wanted = wanted;
    if (!wanted) move_to(NULL, 0);
    pthread_mutex_unlock(&table.lock);
}

static record *record_for(const slot *place) {
    if (table.count >= table.bucket_count) {
        size_t more = LARGER(2 * table.count, 1024);
        record **buckets = (record **)calloc(more, sizeof(record *));
        if (buckets == NULL) return NULL;
        move_to(buckets, more);
    }
    record **link = link_to(place);
    if (*link == NULL && (*link = calloc(1, sizeof **link)) != NULL) {
        (*link)->place = place;
        table.count++;
    }
    return *link;
}

void origin_record(const slot *place, const char *words) {
    origin made = {0};
    if (words != NULL) {
        size_t length = strlen(words), kept = SMALLER(length, sizeof made.words - 1);
        memcpy(made.words, words + length - kept, kept); /* the end of a path says the most */
    } else {
        made.frame_count = backtrace(made.frames, ORIGIN_FRAMES);
    }
    pthread_mutex_lock(&table.lock);
    record *own = origins_wanted ? record_for(place) : NULL;
    if (own != NULL) *own = (record){place, slot_load(place), own->next, made};
    pthread_mutex_unlock(&table.lock);
}

bool origin_find(const slot *place, value held, origin *result) {
    pthread_mutex_lock(&table.lock);
    const record *found = table.buckets != NULL ? *link_to(place) : NULL;
    bool is_current = found != NULL && found->held == held;
    if (is_current) *result = found->origin;
    pthread_mutex_unlock(&table.lock);
    return is_current;
}

void origin_append(const origin *found, char text[ORIGIN_TEXT_BYTES]) {
    size_t used = strlen(text);
    if (found->frame_count == 0)
        (void)snprintf(text + used, ORIGIN_TEXT_BYTES - used, "%s\n", found->words);
    Dl_info own = {0}, info;
    struct link_map *loaded;
    dladdr(&table, &own);
    for (int i = 0; i < found->frame_count; i++, used = strlen(text)) {
        const char *call = (const char *)found->frames[i] - 1;
        if (!dladdr1(call, &info, (void **)&loaded, RTLD_DL_LINKMAP) ||
            info.dli_fbase == own.dli_fbase)
            continue;
        /* The number is the one that addr2line takes, even for a program at a fixed address. */
        (void)snprintf(text + used, ORIGIN_TEXT_BYTES - used, "%s+%#zx%s%s\n", info.dli_fname,
                       (size_t)((uintptr_t)call - loaded->l_addr), info.dli_sname ? " in " : "",
                       info.dli_sname ? info.dli_sname : "");
    }
}

/* A thread that the child does not have may have been changing the table. */
static void recover_in_child(void) {
    if (pthread_mutex_trylock(&table.lock) != 0) {
        table.buckets = NULL;
        table.bucket_count = table.count = 0;
    }
    table.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

AT_LOAD void prepare_origins(void) {
    pthread_atfork(NULL, NULL, recover_in_child);
    const char *setting = getenv("ARK_TRACK_REFERENCES");
    if (setting != NULL && strcmp(setting, "1") == 0) origins_want(true);
}
