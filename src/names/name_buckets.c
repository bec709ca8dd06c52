#include "names/name_buckets.h"

#include "util/alloc.h"

enum {
    FCS_SIZE = 4,
    SMALLEST_FRAME = 64,
    LARGEST_PLAIN_FRAME = 1518,
    LARGEST_TAGGED_FRAME = 1522,
    LARGEST_FRAME = 65535,
};

#define OPEN_END UINT64_MAX

static const struct stat_bucket no_bucket = {0};

/* Where RMON's buckets and their usual extensions end. */
static const uint64_t usual_bounds[] = {64, 127, 255, 511, 1023, 1518, 2047, 4095, 8191};

static struct stat_bucket bucket(uint64_t low, uint64_t high)
{
    return (struct stat_bucket){true, low, high};
}

static bool is_unit(const struct tokens *tokens, int index)
{
    return token_has(tokens, index, WORD_BYTES) || token_is(tokens, index, "b");
}

static bool is_size_word(const struct tokens *tokens, int index)
{
    return token_is(tokens, index, "size sz len length hist eq equal");
}

static bool is_power_of_two(uint64_t number)
{
    return (number & (number - 1)) == 0;
}

/* 15xx is the largest standard frame, whose size depends on its tags. */
static uint64_t size_at(const struct tokens *tokens, int at)
{
    uint64_t number = tokens->list[at].number;
    return number == 15 && token_is(tokens, at + 1, "xx") ? LARGEST_PLAIN_FRAME : number;
}

/* The index of the next token that is not a unit or a joining word. */
static int next_meaningful(const struct tokens *tokens, int index)
{
    do
        index++;
    while (is_unit(tokens, index) || token_is(tokens, index, "to or and thru xx"));
    return index;
}

/* 65_to_127, 65b_127b, 1519_max, 64_or_less. */
static struct stat_bucket range_from(struct tokens *tokens, int at)
{
    uint64_t low = size_at(tokens, at);
    int next = next_meaningful(tokens, at);
    if (token_is_free_number(tokens, next) && (low <= 1 || low >= SMALLEST_FRAME - FCS_SIZE)) {
        uint64_t high = size_at(tokens, next);
        if (high > low && high >= SMALLEST_FRAME - 1 && high <= LARGEST_FRAME) {
            tokens->list[next].used = true;
            return bucket(low, high);
        }
    }
    if (low < SMALLEST_FRAME)
        return no_bucket;
    bool to_x = token_is(tokens, next - 1, "to") && token_is(tokens, next, "x");
    if (tokens->list[at].after == '+' || to_x ||
        token_is(tokens, next, "max up big jumbo plus more mtu above over greater larger inf"))
        return bucket(token_is(tokens, at + 1, "xx") ? low + 1 : low, OPEN_END);
    return token_is(tokens, next, "less fewer smaller below") ? bucket(0, low) : no_bucket;
}

/* The bucket that ends at this size begins where the one before it ends. */
static struct stat_bucket ending_at(uint64_t size, const struct bucket_hints *hints)
{
    /* Rx128Byte follows Rx64Byte and is RMON's 65 to 127. */
    uint64_t high = is_power_of_two(size) ? size - 1 : size;
    uint64_t below = SMALLEST_FRAME;
    /* The margin makes 1522 the 1518 bucket with room for tags. */
    for (size_t i = 0; i < COUNT_OF(usual_bounds) && usual_bounds[i] + 32 < high; i++)
        below = usual_bounds[i];
    uint64_t previous = hints->previous.high;
    bool follows = previous < high && (previous > below || previous == SMALLEST_FRAME - 1);
    return bucket((follows && previous + 1 >= below ? previous : below) + 1, high);
}

/* lt64, greater_than_1518, GTE2048, >1518. */
static struct stat_bucket comparison_with(const struct tokens *tokens, int at,
                                          const struct bucket_hints *hints)
{
    uint64_t size = size_at(tokens, at);
    char sign = tokens->list[at].before;
    int word = token_is(tokens, at - 1, "than to") ? at - 2 : at - 1;
    if (size < SMALLEST_FRAME)
        return no_bucket;
    bool below = sign == '<' || token_is(tokens, word, "lt less under below small smaller min");
    if (below || token_is(tokens, word, "le lte leq upto up")) {
        /* In a series, lt_255 does not count again what lt_127 has. */
        return size > SMALLEST_FRAME + 1 ? ending_at(size, hints) : bucket(0, size - below);
    }
    if (sign == '>' || token_is(tokens, word, "gt greater over above larger more"))
        return bucket(size + 1, OPEN_END);
    return token_is(tokens, word, "ge gte geq") ? bucket(size, OPEN_END) : no_bucket;
}

static bool is_usual_bound(uint64_t size)
{
    for (size_t i = 0; i < COUNT_OF(usual_bounds); i++)
        if (size == usual_bounds[i])
            return true;
    return size == LARGEST_TAGGED_FRAME || is_power_of_two(size);
}

/* 64_bytes, size_127, Rx255Byte, 1548_bytes_packets, and rx_2001 after rx_1523_2000. */
static struct stat_bucket lone_size(const struct tokens *tokens, int at,
                                    const struct bucket_hints *hints)
{
    const struct token *token = &tokens->list[at];
    uint64_t size = token->number;
    bool joined_to_unit = is_unit(tokens, at + 1) && token->after != '_';
    bool sizes_packets = is_unit(tokens, at + 1) && token_has(tokens, at + 2, WORD_PACKETS);
    bool called_a_size = joined_to_unit || sizes_packets || is_size_word(tokens, at - 1);
    if (size < SMALLEST_FRAME || (hints->among_queues && !called_a_size))
        return no_bucket;
    bool ends_name = at == tokens->count - 1;
    bool after_unit = token_has(tokens, at - 1, WORD_PACKETS | WORD_BYTES);
    bool before_unit = is_unit(tokens, at + 1) || token_has(tokens, at + 1, WORD_PACKETS);
    if (!called_a_size && !ends_name && !after_unit && !before_unit)
        return no_bucket;
    if (size == SMALLEST_FRAME)
        return bucket(size, size);
    if (size > LARGEST_PLAIN_FRAME &&
        (size - 1 == hints->previous.high || size - 1 == LARGEST_PLAIN_FRAME ||
         size - 1 == LARGEST_TAGGED_FRAME))
        return bucket(size, OPEN_END);
    bool in_series = hints->previous.present && hints->previous.high < size;
    bool ends_bucket = is_usual_bound(size) ? called_a_size || in_series || after_unit
                                            : called_a_size && size > LARGEST_PLAIN_FRAME;
    return ends_bucket ? ending_at(size, hints) : no_bucket;
}

/* size_big, frames_to_max, RxMaxByte: whatever the buckets before it leave. */
static struct stat_bucket all_the_rest(const struct tokens *tokens,
                                       const struct bucket_hints *hints)
{
    for (int i = 1; hints->largest && i < tokens->count; i++) {
        bool sized = token_is(tokens, i - 1, "size sz") && token_is(tokens, i, "big jumbo max");
        bool frames_to = token_has(tokens, i - 2, WORD_PACKETS) && token_is(tokens, i - 1, "to");
        if (!sized && !(token_is(tokens, i, "max") && (frames_to || is_unit(tokens, i + 1))))
            continue;
        uint64_t end = hints->previous.high;
        if (end < LARGEST_PLAIN_FRAME || end == OPEN_END)
            end = hints->largest;
        return end >= 1023 ? bucket(end + 1, OPEN_END) : no_bucket;
    }
    return no_bucket;
}

struct stat_bucket name_bucket(struct tokens *tokens, const struct bucket_hints *hints)
{
    if (tokens->classes & WORD_NO_SIZE)
        return no_bucket;
    for (int at = 0; at < tokens->count; at++) {
        if (!token_is_free_number(tokens, at) || tokens->list[at].number > LARGEST_FRAME)
            continue;
        struct stat_bucket found = range_from(tokens, at);
        if (!found.present)
            found = comparison_with(tokens, at, hints);
        if (!found.present && !token_has(tokens, at - 1, WORD_INDEXED))
            found = lone_size(tokens, at, hints);
        if (found.present) {
            tokens->list[at].used = true;
            return found;
        }
    }
    return all_the_rest(tokens, hints);
}
