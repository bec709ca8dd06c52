/* A growing string. All zeros is an empty one. */
#ifndef UTIL_BUFFER_H
#define UTIL_BUFFER_H

#include <stdarg.h>
#include <stddef.h>

#include "base/compiler.h"

struct buffer {
    char *data;
    size_t length, capacity;
};

/* A stretch of text that is not terminated. */
struct span {
    const char *start;
    size_t length;
};

/* Returns `size` more bytes at its end, for the caller to fill. */
char *buffer_extend(struct buffer *buffer, size_t size);
void buffer_append(struct buffer *buffer, const char *data, size_t size);
void buffer_puts(struct buffer *buffer, const char *text);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));
/* Replaces the contents with the whole file. Returns 0, or -errno and leaves it empty. */
int buffer_read_file(struct buffer *buffer, const char *path);
/* The same with all that is left to read from a descriptor. */
int buffer_read_descriptor(struct buffer *buffer, int descriptor);

/* Always terminated, never NULL. */
const char *buffer_text(const struct buffer *buffer);
void buffer_clear(struct buffer *buffer);
void buffer_copy(struct buffer *to, const struct buffer *from);
void buffer_free(struct buffer *buffer);

#endif
