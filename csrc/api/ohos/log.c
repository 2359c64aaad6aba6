/* HiLog. */
#include "loop/log.h"

#include <stdio.h>
#include <string.h>

#include "heap/base.h"
#include "hilog/log.h"

enum { MESSAGE_SIZE = 4096 };

static _Atomic(ark_log_handler) current_handler;
static _Atomic int lowest_level;

void ark_log_set_handler(ark_log_handler handler) { current_handler = handler; }
void ark_log_set_level(int level) { lowest_level = level; }

bool ark_log_is_enabled(unsigned domain, const char *tag, int level) {
    (void)domain, (void)tag;
    return level >= LOG_DEBUG && level <= LOG_FATAL && level >= lowest_level;
}

int ark_log_message(int type, int level, unsigned domain, const char *tag, const char *message) {
    (void)type;
    if (message == NULL || !ark_log_is_enabled(domain, tag, level)) return -1;
    if (tag == NULL) tag = "";
    ark_log_handler handler = current_handler;
    if (handler == NULL || !handler(level, domain, tag, message))
        (void)fprintf(stderr, "%c %05X/%s: %s\n", "DIWEF"[level - LOG_DEBUG], domain, tag, message);
    return (int)strlen(message);
}

int ark_log_print_list(int type, int level, unsigned domain, const char *tag, const char *format,
                       void *arguments) {
    if (format == NULL || arguments == NULL) return -1;
    char message[MESSAGE_SIZE];
    log_format(message, sizeof message, format, arguments);
    return ark_log_message(type, level, domain, tag, message);
}

int ark_log_print(int type, int level, unsigned domain, const char *tag, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = ark_log_print_list(type, level, domain, tag, format, (void *)&arguments);
    va_end(arguments);
    return length;
}
