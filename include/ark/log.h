/** What is behind `hilog/log.h`. Its types and levels are that header's `LogType` and `LogLevel`.
 */
#ifndef ARK_LOG_H
#define ARK_LOG_H

#include "../js_native_api_types.h"

EXTERN_C_START

/** Called on the thread that logs. False leaves the message to be printed. */
typedef bool (*ark_log_handler)(int level, unsigned domain, const char *tag, const char *message);

/** With none, messages go to standard error. */
NAPI_EXTERN void ark_log_set_handler(ark_log_handler handler);
/** Messages of a lower level are dropped. */
NAPI_EXTERN void ark_log_set_level(int level);
NAPI_EXTERN bool ark_log_is_enabled(unsigned domain, const char *tag, int level);
/** Logs text as it is. Gives its length, or -1 if it was dropped. */
NAPI_EXTERN int ark_log_message(int type, int level, unsigned domain, const char *tag,
                                const char *message);
/**
 * Formats like `printf`, but an argument reads `<private>` unless it is marked as in `%{public}d`.
 * A message is cut at 4095 bytes.
 */
NAPI_EXTERN int ark_log_print(int type, int level, unsigned domain, const char *tag,
                              const char *format, ...);
/** The same, from the address of a `va_list`. */
NAPI_EXTERN int ark_log_print_list(int type, int level, unsigned domain, const char *tag,
                                   const char *format, void *arguments);

EXTERN_C_END

#endif
