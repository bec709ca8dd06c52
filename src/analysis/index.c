#include "analysis/index.h"

#include <stdlib.h>

#include "util/alloc.h"

/* Entries are counted from 1. */
struct index_bucket {
    uint32_t first, last;
};

struct index_entry {
    uint64_t key;
    uint32_t place, next;
};

void index_reset(struct index *index, size_t expected)
{
    free(index->buckets);
    index->bucket_count = expected + 1;
    index->buckets = xcalloc(index->bucket_count, sizeof *index->buckets);
    index->count = 0;
}

/* Multiplying by the golden ratio spreads keys that are evenly spaced, as ids and addresses are. */
static struct index_bucket *bucket_of(const struct index *index, uint64_t key)
{
    uint64_t hash = key * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    return &index->buckets[hash * index->bucket_count >> 32];
}

void index_add(struct index *index, uint64_t key, size_t place)
{
    struct index_bucket *bucket = bucket_of(index, key);
    *APPEND(index->entries, index->count, index->capacity) =
        (struct index_entry){key, (uint32_t)place, 0};
    uint32_t added = (uint32_t)index->count;
    *(bucket->last ? &index->entries[bucket->last - 1].next : &bucket->first) = added;
    bucket->last = added;
}

void index_free(struct index *index)
{
    free(index->buckets);
    free(index->entries);
    *index = (struct index){0};
}

struct index_search index_find(const struct index *index, uint64_t key)
{
    struct index_search search = {index, key, bucket_of(index, key)->first, NO_PLACE};
    index_next(&search);
    return search;
}

void index_next(struct index_search *search)
{
    search->place = NO_PLACE;
    while (search->entry && search->place == NO_PLACE) {
        const struct index_entry *entry = &search->index->entries[search->entry - 1];
        search->entry = entry->next;
        if (entry->key == search->key)
            search->place = entry->place;
    }
}

size_t index_merge(struct index_search *searches, size_t count, size_t least)
{
    size_t place = NO_PLACE;
    for (struct index_search *search = searches; search < searches + count; search++) {
        while (search->place < least)
            index_next(search);
        place = search->place < place ? search->place : place;
    }
    return place;
}
