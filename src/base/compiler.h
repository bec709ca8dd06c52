/* Attributes for the compiler. */
#ifndef BASE_COMPILER_H
#define BASE_COMPILER_H

/*
 * A thread that wakes a thousand times a second finds its caches cold each time, and every page of
 * code that it touches then costs more than the work done there. So the code of a fast sample is
 * kept together, and calls into libraries as little as it can.
 */
#define HOT __attribute__((hot))

#define PRINTF_LIKE(format_at) __attribute__((format(printf, (format_at), (format_at) + 1)))

enum { CACHE_LINE = 64 };

#endif
