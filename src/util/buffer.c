#include "util/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/alloc.h"

enum { READ_SIZE = 8192, PRINT_GUESS = 128, LARGEST_FILE = 256 << 20 };

/* Returns room for `size` more bytes and a terminator. */
static char *reserve(struct buffer *buffer, size_t size)
{
    if (buffer->length + size >= buffer->capacity) {
        buffer->capacity = 2 * (buffer->length + size) + 1;
        buffer->data = must_have(realloc(buffer->data, buffer->capacity));
    }
    return buffer->data + buffer->length;
}

static void commit(struct buffer *buffer, size_t size)
{
    buffer->length += size;
    buffer->data[buffer->length] = '\0';
}

char *buffer_extend(struct buffer *buffer, size_t size)
{
    char *room = reserve(buffer, size);
    commit(buffer, size);
    return room;
}

void buffer_append(struct buffer *buffer, const char *data, size_t size)
{
    memcpy(reserve(buffer, size), data, size);
    commit(buffer, size);
}

void buffer_puts(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    size_t size = (size_t)must_succeed(
        vsnprintf(reserve(buffer, PRINT_GUESS), PRINT_GUESS, format, arguments));
    if (size >= PRINT_GUESS)
        vsnprintf(reserve(buffer, size), size + 1, format, again);
    va_end(again);
    commit(buffer, size);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(buffer, format, arguments);
    va_end(arguments);
}

int buffer_read_descriptor(struct buffer *buffer, int descriptor)
{
    buffer_clear(buffer);
    /* Files in /proc come a page at a time, so a short read is not the end. */
    ssize_t size;
    while ((size = read(descriptor, reserve(buffer, READ_SIZE), READ_SIZE)) > 0) {
        commit(buffer, (size_t)size);
        if (buffer->length > LARGEST_FILE) {
            buffer_free(buffer);
            return -EFBIG;
        }
    }
    int result = size < 0 ? -errno : 0;
    if (result || buffer->length == 0)
        buffer_clear(buffer);
    return result;
}

int buffer_read_file(struct buffer *buffer, const char *path)
{
    buffer_clear(buffer);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return -errno;
    int result = buffer_read_descriptor(buffer, file);
    close(file);
    return result;
}

const char *buffer_text(const struct buffer *buffer)
{
    return buffer->data ? buffer->data : "";
}

void buffer_clear(struct buffer *buffer)
{
    buffer->length = 0;
    if (buffer->data)
        buffer->data[0] = '\0';
}

void buffer_copy(struct buffer *to, const struct buffer *from)
{
    buffer_clear(to);
    if (from->length)
        buffer_append(to, from->data, from->length);
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}
