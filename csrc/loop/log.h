/* HiLog. Its format strings are those of printf, with a privacy mark after the percent sign. */
#pragma once

#include <stdarg.h>
#include <stddef.h>

#include "hilog/log.h"

enum { LOG_MESSAGE_SIZE = 4096 };

extern _Atomic(ark_log_handler) log_handler;
extern _Atomic int log_lowest_level;

bool log_is_enabled(int level);
/* To the handler, or else to stderr. Gives the length, or -1 if the message is left out. */
int log_message(int level, unsigned domain, const char *tag, const char *message);

/* Writes at most `size` bytes, the NUL included. What it does not understand stays as it is. */
void log_format(char *out, size_t size, const char *format, va_list *arguments);
