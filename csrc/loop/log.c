#include "loop/log.h"

#include <stdio.h>
#include <string.h>

#include "heap/base.h"

enum { LONGEST_CONVERSION = 32 };

static bool skip(const char **cursor, const char *prefix) {
    bool found = strncmp(*cursor, prefix, strlen(prefix)) == 0;
    if (found) *cursor += strlen(prefix);
    return found;
}

/* Moves past the arguments of one conversion, such as "%-*ld". */
static void skip_arguments(const char *conversion, va_list *arguments) {
    for (const char *star = conversion; (star = strchr(star + 1, '*')) != NULL;)
        (void)va_arg(*arguments, int);
    char letter = conversion[strlen(conversion) - 1];
    // NOLINTBEGIN(bugprone-branch-clone): the branches differ in their types
    if (strchr("sp", letter) != NULL) {
        (void)va_arg(*arguments, void *);
    } else if (strchr("aAeEfFgG", letter) != NULL) {
        strchr(conversion, 'L') != NULL ? (void)va_arg(*arguments, long double)
                                        : (void)va_arg(*arguments, double);
    } else {
        strpbrk(conversion, "ljztL") != NULL &&letter != 'c' ? (void)va_arg(*arguments, int64_t)
                                                             : (void)va_arg(*arguments, int);
    }
    // NOLINTEND(bugprone-branch-clone)
}

/* Formats the conversion that `*format` points to and moves past it, or gives -1. */
static int convert(char *out, size_t room, const char **format, va_list *arguments) {
    const char *at = *format + 1;
    bool is_public = skip(&at, "{public}");
    if (!is_public) skip(&at, "{private}");
    size_t length = strspn(at, "-+ #0123456789.*");
    length += strspn(at + length, "hljztL");
    if (length > LONGEST_CONVERSION || at[length] == '\0' ||
        strchr("diouxXcspaAeEfFgG", at[length]) == NULL)
        return -1;
    char conversion[LONGEST_CONVERSION + 3] = "%";
    memcpy(conversion + 1, at, length + 1);
    *format = at + length + 1;
    va_list own;
    va_copy(own, *arguments);
    int written =
        is_public ? vsnprintf(out, room, conversion, own) : snprintf(out, room, "<private>");
    va_end(own);
    skip_arguments(conversion, arguments);
    return LARGER(written, 0);
}

void log_format(char *out, size_t size, const char *format, va_list *arguments) {
    size_t used = 0;
    while (*format != '\0' && used + 1 < size) {
        int written = *format == '%' ? convert(out + used, size - used, &format, arguments) : -1;
        if (written >= 0) {
            used += (size_t)written;
        } else {
            out[used++] = *format;
            format += strncmp(format, "%%", 2) == 0 ? 2 : 1;
        }
    }
    out[SMALLER(used, size - 1)] = '\0';
}

_Atomic(ark_log_handler) log_handler;
_Atomic int log_lowest_level;

bool log_is_enabled(int level) {
    return level >= LOG_DEBUG && level <= LOG_FATAL && level >= log_lowest_level;
}

int log_message(int level, unsigned domain, const char *tag, const char *message) {
    if (message == NULL || !log_is_enabled(level)) return -1;
    if (tag == NULL) tag = "";
    ark_log_handler handler = log_handler;
    if (handler == NULL || !handler(level, domain, tag, message))
        (void)fprintf(stderr, "%c %05X/%s: %s\n", "DIWEF"[level - LOG_DEBUG], domain, tag, message);
    return (int)strlen(message);
}
