/* The numbers, texts and groups of a recording. See docs/reference/recording-format.md. */
#ifndef RECORDING_BYTES_H
#define RECORDING_BYTES_H

#include <stdbool.h>
#include <stdint.h>

#include "util/buffer.h"

/* Reading past the end gives zeros and sets `*failed`, which a group shares with its parent. */
struct cursor {
    const uint8_t *at, *end;
    bool *failed;
};

/* Small differences of either sign become small numbers. */
static inline uint64_t fold_sign(uint64_t difference)
{
    return difference << 1 ^ (0 - (difference >> 63));
}

static inline uint64_t unfold_sign(uint64_t number)
{
    return number >> 1 ^ (0 - (number & 1));
}

static inline unsigned bit_length(uint64_t number)
{
    return number ? 64 - (unsigned)__builtin_clzll(number) : 0;
}

static inline size_t cursor_left(const struct cursor *in)
{
    return (size_t)(in->end - in->at);
}

void put_number(struct buffer *out, uint64_t number);
void put_difference(struct buffer *out, int64_t value, int64_t reference);
void put_group(struct buffer *out, const char *data, size_t size);
/* Turns all that was appended from `start` on into a group. */
void close_group(struct buffer *out, size_t start);

struct cursor cursor_over(const void *data, size_t size, bool *failed);
uint64_t get_number(struct cursor *in);
/* Fails, and gives 0, for one above the limit. */
size_t get_at_most(struct cursor *in, size_t limit);
int64_t get_difference(struct cursor *in, int64_t reference);
struct cursor get_group(struct cursor *in);

/* A string of bits that holds numbers, each in about as many bits as the last ones of its scale. */
struct bit_writer {
    struct buffer bytes;
    uint64_t held;
    unsigned held_count;
};

struct bit_reader {
    struct cursor bytes;
    uint64_t held;
    unsigned held_count;
};

void put_scaled(struct bit_writer *out, uint16_t *scale, uint64_t number);
/* Pads to a whole byte. */
void bit_writer_flush(struct bit_writer *out);
uint64_t get_scaled(struct bit_reader *in, uint16_t *scale);

#endif
