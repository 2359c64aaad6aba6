/** OpenHarmony's logging. Under Python, messages go to the logger `hilog.<tag>`. */
#ifndef ARK_HILOG_LOG_H
#define ARK_HILOG_LOG_H

#include <stdarg.h>

#include "../ark/log.h"

#ifndef LOG_DOMAIN
#define LOG_DOMAIN (0)
#endif
#ifndef LOG_TAG
#define LOG_TAG NULL
#endif

typedef enum { LOG_APP } LogType;
typedef enum { LOG_DEBUG = 3, LOG_INFO, LOG_WARN, LOG_ERROR, LOG_FATAL } LogLevel;

#define OH_LOG_Print ark_log_print
#define OH_LOG_PrintMsg ark_log_message
#define OH_LOG_IsLoggable ark_log_is_enabled
#define OH_LOG_SetMinLogLevel ark_log_set_level
#define OH_LOG_VPrint(type, level, domain, tag, format, arguments)                                 \
    __extension__({                                                                                \
        va_list ark_list;                                                                          \
        va_copy(ark_list, arguments);                                                              \
        int ark_length = ark_log_print_list(type, level, domain, tag, format, &ark_list);          \
        va_end(ark_list);                                                                          \
        ark_length;                                                                                \
    })

#define OH_LOG_DEBUG(type, ...)                                                                    \
    ((void)OH_LOG_Print(type, LOG_DEBUG, LOG_DOMAIN, LOG_TAG, __VA_ARGS__))
#define OH_LOG_INFO(type, ...)                                                                     \
    ((void)OH_LOG_Print(type, LOG_INFO, LOG_DOMAIN, LOG_TAG, __VA_ARGS__))
#define OH_LOG_WARN(type, ...)                                                                     \
    ((void)OH_LOG_Print(type, LOG_WARN, LOG_DOMAIN, LOG_TAG, __VA_ARGS__))
#define OH_LOG_ERROR(type, ...)                                                                    \
    ((void)OH_LOG_Print(type, LOG_ERROR, LOG_DOMAIN, LOG_TAG, __VA_ARGS__))
#define OH_LOG_FATAL(type, ...)                                                                    \
    ((void)OH_LOG_Print(type, LOG_FATAL, LOG_DOMAIN, LOG_TAG, __VA_ARGS__))

#endif
