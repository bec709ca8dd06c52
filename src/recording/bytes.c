#include "recording/bytes.h"

#include <string.h>

enum { LONGEST_NUMBER = 10, MORE = 0x80, LONGEST_UNARY = 6, ESCAPED_BITS = 6, WORD_BITS = 32 };

static size_t spell_number(char *bytes, uint64_t number)
{
    size_t size = 0;
    for (; number >= MORE; number >>= 7)
        bytes[size++] = (char)(number | MORE);
    bytes[size++] = (char)number;
    return size;
}

void put_number(struct buffer *out, uint64_t number)
{
    char bytes[LONGEST_NUMBER];
    buffer_append(out, bytes, spell_number(bytes, number));
}

void put_difference(struct buffer *out, int64_t value, int64_t reference)
{
    put_number(out, fold_sign((uint64_t)value - (uint64_t)reference));
}

void put_group(struct buffer *out, const char *data, size_t size)
{
    put_number(out, size);
    if (size)
        buffer_append(out, data, size);
}

void close_group(struct buffer *out, size_t start)
{
    char bytes[LONGEST_NUMBER];
    size_t size = out->length - start;
    size_t shift = spell_number(bytes, size);
    buffer_append(out, bytes, shift);
    memmove(out->data + start + shift, out->data + start, size);
    memcpy(out->data + start, bytes, shift);
}

struct cursor cursor_over(const void *data, size_t size, bool *failed)
{
    const uint8_t *start = data ? data : (const void *)"";
    return (struct cursor){start, start + size, failed};
}

uint64_t get_number(struct cursor *in)
{
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && in->at < in->end; shift += 7) {
        uint8_t byte = *in->at++;
        number |= (uint64_t)(byte & (MORE - 1)) << shift;
        if (!(byte & MORE))
            return number;
    }
    *in->failed = true;
    return 0;
}

size_t get_at_most(struct cursor *in, size_t limit)
{
    uint64_t number = get_number(in);
    *in->failed |= number > limit;
    return number > limit ? 0 : (size_t)number;
}

int64_t get_difference(struct cursor *in, int64_t reference)
{
    return (int64_t)((uint64_t)reference + unfold_sign(get_number(in)));
}

struct cursor get_group(struct cursor *in)
{
    uint64_t size = get_number(in);
    if (size > cursor_left(in)) {
        *in->failed = true;
        size = 0;
    }
    in->at += size;
    return (struct cursor){in->at - size, in->at, in->failed};
}

static void spill(struct bit_writer *out, unsigned size)
{
    char bytes[WORD_BITS / 8];
    for (unsigned i = 0; i < size; i++, out->held >>= 8)
        bytes[i] = (char)out->held;
    buffer_append(&out->bytes, bytes, size);
}

static void put_bits(struct bit_writer *out, uint64_t bits, unsigned count)
{
    for (unsigned part; count; count -= part, bits >>= part) {
        part = count < WORD_BITS ? count : WORD_BITS;
        out->held |= (bits & ((UINT64_C(1) << part) - 1)) << out->held_count;
        out->held_count += part;
        if (out->held_count >= WORD_BITS) {
            spill(out, WORD_BITS / 8);
            out->held_count -= WORD_BITS;
        }
    }
}

void bit_writer_flush(struct bit_writer *out)
{
    spill(out, (out->held_count + 7) / 8);
    out->held_count = 0;
}

static void refill(struct bit_reader *in)
{
    for (; in->held_count <= 56 && in->bytes.at < in->bytes.end; in->held_count += 8)
        in->held |= (uint64_t)*in->bytes.at++ << in->held_count;
}

static inline uint64_t get_bits(struct bit_reader *in, unsigned count)
{
    uint64_t bits = 0;
    for (unsigned done = 0, part; done < count; done += part) {
        part = count - done < WORD_BITS ? count - done : WORD_BITS;
        if (in->held_count < part)
            refill(in);
        if (in->held_count < part) {
            *in->bytes.failed = true;
            return 0;
        }
        bits |= (in->held & ((UINT64_C(1) << part) - 1)) << done;
        in->held >>= part;
        in->held_count -= part;
    }
    return bits;
}

/* A scale is the running mean of the numbers' lengths, in quarters of a bit. */
static unsigned usual_length(uint16_t scale)
{
    return (scale + 2U) / 4;
}

static void adapt(uint16_t *scale, uint64_t number)
{
    unsigned quarters = 4 * bit_length(number);
    *scale = (uint16_t)(*scale ? (3U * *scale + quarters) / 4 : quarters);
}

void put_scaled(struct bit_writer *out, uint16_t *scale, uint64_t number)
{
    unsigned usual = usual_length(*scale);
    unsigned length = bit_length(number);
    unsigned excess = length > usual ? length - usual : 0;
    if (excess < LONGEST_UNARY)
        put_bits(out, 1U << excess, excess + 1);
    else
        put_bits(out, (excess - LONGEST_UNARY) << LONGEST_UNARY, LONGEST_UNARY + ESCAPED_BITS);
    put_bits(out, number, excess ? length - 1 : usual);
    adapt(scale, number);
}

uint64_t get_scaled(struct bit_reader *in, uint16_t *scale)
{
    if (in->held_count < LONGEST_UNARY)
        refill(in);
    unsigned excess = (unsigned)__builtin_ctzll(in->held | 1U << LONGEST_UNARY);
    if (excess < LONGEST_UNARY)
        get_bits(in, excess + 1);
    else
        excess += (unsigned)(get_bits(in, LONGEST_UNARY + ESCAPED_BITS) >> LONGEST_UNARY);
    unsigned length = usual_length(*scale) + excess;
    if (length > 64) {
        *in->bytes.failed = true;
        return 0;
    }
    uint64_t number =
        excess ? UINT64_C(1) << (length - 1) | get_bits(in, length - 1) : get_bits(in, length);
    adapt(scale, number);
    return number;
}
