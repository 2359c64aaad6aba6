/* HiLog's format strings: those of printf, with a privacy mark after the percent sign. */
#pragma once

#include <stdarg.h>
#include <stddef.h>

/* Writes at most `size` bytes, the NUL included. What it does not understand stays as it is. */
void log_format(char *out, size_t size, const char *format, va_list *arguments);
