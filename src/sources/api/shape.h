/* A quick hash that tells whether a list of names is still the one that was described. */
#ifndef SOURCES_API_SHAPE_H
#define SOURCES_API_SHAPE_H

#include <stdint.h>
#include <string.h>

static inline uint64_t shape_add_number(uint64_t shape, uint64_t number)
{
    shape = (shape ^ number) * UINT64_C(0x9e3779b97f4a7c15) + 1;
    return shape ^ shape >> 29;
}

/* Takes eight bytes at a step, where the hash of base/hash.h takes one. */
static inline uint64_t shape_add(uint64_t shape, const void *data, size_t size)
{
    const unsigned char *bytes = data;
    uint64_t word;
    shape = shape_add_number(shape, size);
    for (; size >= sizeof word; size -= sizeof word, bytes += sizeof word) {
        memcpy(&word, bytes, sizeof word);
        shape = shape_add_number(shape, word);
    }
    word = 0;
    if (size > 0)
        memcpy(&word, bytes, size);
    return shape_add_number(shape, word);
}

#endif
