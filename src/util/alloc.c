#include "util/alloc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/compiler.h"

static void (*_Atomic last_cleanup)(void);

void on_out_of_memory(void (*cleanup)(void))
{
    last_cleanup = cleanup;
}

_Noreturn void out_of_memory(void)
{
    void (*cleanup)(void) = last_cleanup;
    if (cleanup)
        cleanup();
    fputs("nicstat-tui: out of memory\n", stderr);
    _exit(EXIT_FAILURE);
}

void *must_have(void *allocated)
{
    if (!allocated)
        out_of_memory();
    return allocated;
}

HOT int must_succeed(int result)
{
    if (result < 0)
        out_of_memory();
    return result;
}

void *xcalloc(size_t count, size_t size)
{
    return must_have(calloc(count ? count : 1, size ? size : 1));
}

void *xmemdup(const void *data, size_t size)
{
    void *copy = xcalloc(1, size);
    return size ? memcpy(copy, data, size) : copy;
}

char *xstrdup(const char *text)
{
    return must_have(strdup(text));
}

void *grow_zeroed(void *array, size_t count, size_t *capacity, size_t size)
{
    if (count == *capacity) {
        *capacity = count ? 2 * count : 8;
        array = must_have(reallocarray(array, *capacity, size));
    }
    memset((char *)array + count * size, 0, size);
    return array;
}
