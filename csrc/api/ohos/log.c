/* HiLog. */
#include "loop/log.h"

void ark_log_set_handler(ark_log_handler handler) { log_handler = handler; }
void ark_log_set_level(int level) { log_lowest_level = level; }

bool ark_log_is_enabled(unsigned domain, const char *tag, int level) {
    (void)domain, (void)tag;
    return log_is_enabled(level);
}

int ark_log_message(int type, int level, unsigned domain, const char *tag, const char *message) {
    (void)type;
    return log_message(level, domain, tag, message);
}

int ark_log_print_list(int type, int level, unsigned domain, const char *tag, const char *format,
                       void *arguments) {
    if (format == NULL || arguments == NULL) return -1;
    char message[LOG_MESSAGE_SIZE];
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
