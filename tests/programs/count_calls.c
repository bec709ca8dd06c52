/*
 * Preloaded into the program to count what its threads, but for the main one, must not do in steady
 * state. The file $CALL_COUNTS holds two 64-bit numbers: allocations, and comparisons of strings.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ALLOCATIONS, COMPARISONS, KINDS };

int strcmp(const char *left, const char *right);

static uint64_t *counts;
static _Thread_local bool is_main_thread;

__attribute__((constructor)) static void start(void)
{
    const char *path = getenv("CALL_COUNTS");
    int file = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    void *map = mmap(NULL, KINDS * sizeof *counts, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (map == MAP_FAILED)
        abort();
    close(file);
    is_main_thread = true;
    counts = map;
}

static void count(int kind)
{
    if (counts && !is_main_thread)
        __atomic_fetch_add(&counts[kind], 1, __ATOMIC_RELAXED);
}

#define NEXT(name)                                                                                 \
    static __typeof__(name) *next;                                                                 \
    if (!next)                                                                                     \
    *(void **)&next = dlsym(RTLD_NEXT, #name)

void *malloc(size_t size)
{
    NEXT(malloc);
    count(ALLOCATIONS);
    return next(size);
}

void *calloc(size_t nmemb, size_t size)
{
    NEXT(calloc);
    count(ALLOCATIONS);
    return next(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
    NEXT(realloc);
    count(ALLOCATIONS);
    return next(ptr, size);
}

int strcmp(const char *left, const char *right)
{
    count(COMPARISONS);
    for (; *left && *left == *right; left++)
        right++;
    return (unsigned char)*left - (unsigned char)*right;
}
