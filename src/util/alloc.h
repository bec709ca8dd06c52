/* The program's one answer to running out of memory: restore the terminal, say so and exit. */
#ifndef UTIL_ALLOC_H
#define UTIL_ALLOC_H

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Appends one element to a growing array and yields it, zeroed. */
#define APPEND(array, count, capacity)                                                             \
    ((array) = grow_zeroed((array), (count), &(capacity), sizeof(__typeof__(*(array)))),           \
     &(array)[(count)++])

_Noreturn void out_of_memory(void);
/* Called first by out_of_memory(); NULL for nothing. */
void on_out_of_memory(void (*cleanup)(void));

/* For constructors that return NULL, and for calls that return a negative number, on ENOMEM. */
void *must_have(void *allocated) __attribute__((returns_nonnull));
int must_succeed(int result);

void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xmemdup(const void *data, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
void *grow_zeroed(void *array, size_t count, size_t *capacity, size_t size)
    __attribute__((returns_nonnull));

#endif
