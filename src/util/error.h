/* A failure's explanation, in memory that the caller owns. */
#ifndef UTIL_ERROR_H
#define UTIL_ERROR_H

#include "base/compiler.h"

struct error {
    char text[1024];
};

void error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2);

/* Sets the text and yields -1, for `return FAIL(error, ...)`. */
#define FAIL(error, ...) (error_set((error), __VA_ARGS__), -1)

/* Prints a line on stderr under the program's name, with control characters escaped. */
void log_error(const char *format, ...) PRINTF_LIKE(1);
/* From now on, a line that stderr has no room for is dropped. Safe in a signal handler. */
void log_errors_without_waiting(void);

#endif
