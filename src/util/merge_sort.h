/* A stable sort for what is sorted again and again: qsort() allocates each time. */
#ifndef UTIL_MERGE_SORT_H
#define UTIL_MERGE_SORT_H

#include <stddef.h>

/* All zeros is none yet. The caller frees `data`. */
struct sort_room {
    void *data;
    size_t size;
};

/* What is in order already costs one look, and no room. */
void merge_sort(void *array, size_t count, size_t size, int (*compare)(const void *, const void *),
                struct sort_room *room);

#endif
