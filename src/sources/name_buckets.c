#include "sources/name_buckets.h"

#include "util/alloc.h"

enum { SMALLEST_FRAME = 64, LARGEST_FRAME = 65535, LARGEST_PLAIN_FRAME = 1518 };

static struct stat_bucket bucket(uint64_t low, uint64_t high)
{
    return (struct stat_bucket){true, low, high};
}

static bool is_unit(const struct tokens *tokens, int index)
{
    return token_has(tokens, index, WORD_BYTES) || token_is(tokens, index, "b");
}

/* The index of the next token that is not a unit or a joining word. */
static int next_meaningful(const struct tokens *tokens, int index)
{
    do
        index++;
    while (is_unit(tokens, index) || token_is(tokens, index, "to") ||
           token_is(tokens, index, "or") || token_is(tokens, index, "and"));
    return index;
}

/* 65_to_127, 65b_127b, 1519_max, 64_or_less. */
static struct stat_bucket range_from(struct tokens *tokens, int at)
{
    uint64_t low = tokens->list[at].number;
    int next = next_meaningful(tokens, at);
    if (token_has(tokens, next, WORD_NUMBER) && (low == 0 || low >= SMALLEST_FRAME - 4)) {
        uint64_t high = tokens->list[next].number;
        if (high > low && high >= SMALLEST_FRAME - 1 && high <= LARGEST_FRAME) {
            tokens->list[next].used = true;
            return bucket(low, high);
        }
    }
    if (low >= SMALLEST_FRAME && token_has(tokens, next, WORD_OPEN_END))
        return bucket(low, UINT64_MAX);
    if (low >= SMALLEST_FRAME && token_is(tokens, next, "less"))
        return bucket(0, low);
    return (struct stat_bucket){0};
}

/* lt64, greater_than_1518, GTE2048. */
static struct stat_bucket comparison_with(const struct tokens *tokens, int at)
{
    uint64_t size = tokens->list[at].number;
    int word = token_is(tokens, at - 1, "than") ? at - 2 : at - 1;
    if (size < SMALLEST_FRAME)
        return (struct stat_bucket){0};
    if (token_has(tokens, word, WORD_BELOW | WORD_AT_MOST))
        return bucket(0, size - token_has(tokens, word, WORD_BELOW));
    if (token_has(tokens, word, WORD_ABOVE | WORD_AT_LEAST))
        return bucket(size + token_has(tokens, word, WORD_ABOVE), UINT64_MAX);
    return (struct stat_bucket){0};
}

/* 64_bytes, size_127: the lower bound is where the usual RMON bucket before it ends. */
static struct stat_bucket up_to(const struct tokens *tokens, int at,
                                const struct bucket_hints *hints)
{
    static const uint64_t usual_bounds[] = {4095, 2047, LARGEST_PLAIN_FRAME, 1023, 511, 255,
                                            127,  64};
    uint64_t size = tokens->list[at].number;
    bool named_a_size = token_has(tokens, at - 1, WORD_SIZE);
    if (size == SMALLEST_FRAME) {
        bool stands_alone = at == tokens->count - 1 || is_unit(tokens, at + 1);
        if (named_a_size || (stands_alone && !hints->queues_reach_here))
            return bucket(size, size);
    }
    if (!named_a_size || size <= SMALLEST_FRAME)
        return (struct stat_bucket){0};
    size_t below = 0;
    /* 1522 is the 1518 bucket with room for a VLAN tag, and 128 may stand for 127. */
    while (below + 1 < COUNT_OF(usual_bounds) && usual_bounds[below] + 8 >= size)
        below++;
    uint64_t low = usual_bounds[below];
    if (hints->previous.high < size && hints->previous.high > low)
        low = hints->previous.high;
    return bucket(low + 1, size);
}

/* size_big, frames_to_max. */
static struct stat_bucket all_the_rest(const struct tokens *tokens,
                                       const struct bucket_hints *hints)
{
    for (int i = 0; i < tokens->count; i++) {
        bool big = token_is(tokens, i, "size") && token_is(tokens, i + 1, "big");
        bool to_max = token_has(tokens, i, WORD_SIZE) && token_is(tokens, i + 1, "to") &&
                      token_is(tokens, i + 2, "max");
        uint64_t previous = hints->previous.high;
        if ((big || to_max) && previous >= LARGEST_PLAIN_FRAME && previous < UINT64_MAX)
            return bucket(previous + 1, UINT64_MAX);
    }
    return (struct stat_bucket){0};
}

struct stat_bucket name_bucket(struct tokens *tokens, const struct bucket_hints *hints)
{
    for (int at = 0; at < tokens->count; at++) {
        struct token *token = &tokens->list[at];
        if (!(token->classes & WORD_NUMBER) || token->used || token->number > LARGEST_FRAME)
            continue;
        struct stat_bucket found = comparison_with(tokens, at);
        if (!found.present)
            found = range_from(tokens, at);
        if (!found.present)
            found = up_to(tokens, at, hints);
        if (found.present) {
            token->used = true;
            return found;
        }
    }
    return all_the_rest(tokens, hints);
}
