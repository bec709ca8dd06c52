/* A quick hash that tells whether a list of names is still the one that was described. */
#ifndef SOURCES_API_LAYOUT_HASH_H
#define SOURCES_API_LAYOUT_HASH_H

#include <stdint.h>
#include <string.h>

static inline uint64_t layout_hash_add_number(uint64_t layout_hash, uint64_t number)
{
    layout_hash = (layout_hash ^ number) * UINT64_C(0x9e3779b97f4a7c15) + 1;
    return layout_hash ^ layout_hash >> 29;
}

/* Takes eight bytes at a step, where the hash of base/hash.h takes one. */
static inline uint64_t layout_hash_add(uint64_t layout_hash, const void *data, size_t size)
{
    const unsigned char *bytes = data;
    uint64_t word;
    layout_hash = layout_hash_add_number(layout_hash, size);
    for (; size >= sizeof word; size -= sizeof word, bytes += sizeof word) {
        memcpy(&word, bytes, sizeof word);
        layout_hash = layout_hash_add_number(layout_hash, word);
    }
    word = 0;
    if (size > 0)
        memcpy(&word, bytes, size);
    return layout_hash_add_number(layout_hash, word);
}

#endif
