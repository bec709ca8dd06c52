#include "util/merge_sort.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

struct sorting {
    size_t size;
    int (*compare)(const void *, const void *);
    char *end;
};

static char *end_of_run(const struct sorting *sorting, char *at)
{
    for (at += sorting->size; at < sorting->end; at += sorting->size)
        if (sorting->compare(at - sorting->size, at) > 0)
            break;
    return at;
}

static void merge(const struct sorting *sorting, char *out, char *right, const char *end,
                  struct sort_room *room)
{
    size_t length = (size_t)(right - out);
    if (length > room->size) {
        free(room->data);
        *room = (struct sort_room){must_have(malloc(2 * length)), 2 * length};
    }
    char *left = memcpy(room->data, out, length);
    for (const char *left_end = left + length; left < left_end; out += sorting->size) {
        char **next = right < end && sorting->compare(left, right) > 0 ? &right : &left;
        memcpy(out, *next, sorting->size);
        *next += sorting->size;
    }
}

void merge_sort(void *array, size_t count, size_t size, int (*compare)(const void *, const void *),
                struct sort_room *room)
{
    if (count < 2)
        return;
    const struct sorting sorting = {size, compare, (char *)array + count * size};
    for (size_t runs = 2; runs > 1;) {
        runs = 0;
        for (char *first = array; first < sorting.end; runs++) {
            char *middle = end_of_run(&sorting, first);
            char *end = middle < sorting.end ? end_of_run(&sorting, middle) : middle;
            if (end > middle)
                merge(&sorting, first, middle, end, room);
            first = end;
        }
    }
}
