/* Finds the elements of an array by a key, where a search for each would take quadratic time. */
#ifndef ANALYSIS_INDEX_H
#define ANALYSIS_INDEX_H

#include <stddef.h>
#include <stdint.h>

#define NO_PLACE SIZE_MAX

/* A key may have many places, and a place many keys. All zeros may only be reset or freed. */
struct index {
    struct index_bucket *buckets;
    size_t bucket_count;
    struct index_entry *entries;
    size_t count, capacity;
};

struct index_search {
    const struct index *index;
    uint64_t key;
    uint32_t entry;
    size_t place; /* NO_PLACE after the last */
};

/* Empties it. It takes more keys than were expected, but then gets slower. */
void index_reset(struct index *index, size_t expected);
void index_add(struct index *index, uint64_t key, size_t place);
void index_free(struct index *index);

/* A key's places come in the order in which they were added. */
struct index_search index_find(const struct index *index, uint64_t key);
void index_next(struct index_search *search);
/* The lowest place from `least` on that any of them has, where places were added in order. */
size_t index_merge(struct index_search *searches, size_t count, size_t least);

#define FOR_EACH_PLACE(search, index, key)                                                         \
    for (struct index_search search = index_find((index), (key)); (search).place != NO_PLACE;      \
         index_next(&(search)))

#endif
