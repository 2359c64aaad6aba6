#include "object/strict_reports.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct report {
    call_site site;
    const char *text;
    size_t times;
    struct report *next;
} report;

/* A fork must not take it, since it then waits for running mutators, who may want it too. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static report *printed, *waiting;

static char *describe(const report *r) {
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    if (out == NULL) return NULL;
    const char *name = call_site_function(&r->site), *variant = "ark_ohos_";
    bool is_variant = strstr(name, variant) == name; /* its caller wrote the standard name */
    (void)fprintf(out, "%s%s: %s", is_variant ? "napi_" : "",
                  is_variant ? name + strlen(variant) : name, r->text);
    if (r->times > 1) (void)fprintf(out, " (%zu times)", r->times);
    (void)fputc('\n', out);
    call_site_print(&r->site, out);
    (void)fclose(out);
    return text;
}

/* False for a repeat. */
static bool add(report **link, const report *found) {
    pthread_mutex_lock(&lock);
    while (*link != NULL && ((*link)->text != found->text ||
                             call_site_address(&(*link)->site) != call_site_address(&found->site)))
        link = &(*link)->next;
    bool is_new = *link == NULL;
    if (!is_new) {
        (*link)->times++;
    } else if ((*link = malloc(sizeof **link)) != NULL) {
        **link = *found;
    }
    pthread_mutex_unlock(&lock);
    return is_new;
}

void strict_add_report(const call_site *site, const char *text, bool prints) {
    report found = {*site, text, 1, NULL};
    if (!add(prints ? &printed : &waiting, &found) || !prints) return;
    char *described = describe(&found);
    (void)fprintf(stderr, "ARK_STRICT: %s", described != NULL ? described : text);
    free(described);
}

char *strict_take_report(void) {
    pthread_mutex_lock(&lock);
    report *oldest = waiting;
    if (oldest != NULL) waiting = oldest->next;
    pthread_mutex_unlock(&lock);
    char *text = oldest != NULL ? describe(oldest) : NULL;
    free(oldest);
    return text;
}

/* The child of a fork answers only for itself. A thread that it lacks may have been in a list. */
static void recover_in_child(void) {
    if (pthread_mutex_trylock(&lock) == 0) {
        for (report *r; (r = printed) != NULL; free(r)) printed = r->next;
        pthread_mutex_unlock(&lock);
    } else {
        printed = waiting = NULL;
        pthread_mutex_init(&lock, NULL);
    }
}

/* It runs after the destructors of the host and its modules, which need the library. */
__attribute__((destructor)) static void fail_the_process(void) {
    pthread_mutex_lock(&lock);
    bool has_printed = printed != NULL;
    pthread_mutex_unlock(&lock);
    if (!has_printed) return;
    (void)fflush(NULL);
    _exit(STRICT_EXIT_STATUS);
}

AT_LOAD void register_reports(void) { pthread_atfork(NULL, NULL, recover_in_child); }
