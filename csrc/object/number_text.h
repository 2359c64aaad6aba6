/* Doubles as ECMAScript writes and reads them: exact, shortest, and the same in every locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { NUMBER_TEXT_BYTES = 32 };

/* Gives the length; writes no terminator. */
size_t number_to_text(double number, char out[NUMBER_TEXT_BYTES]);
/* As printf's %.*e or %.*f. Gives the length, or 0 if there is not the room. */
size_t number_to_places(double number, bool scientific, int places, char *out, size_t room);
/* NaN unless the whole text, less the space around it, is a number. No text at all is 0. */
double number_from_text(const char *text, size_t length);

#ifdef __cplusplus
}
#endif
