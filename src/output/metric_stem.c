#include "output/metric_stem.h"

#include <string.h>

#include "util/alloc.h"
#include "util/format.h"
#include "util/text.h"

enum { MAX_PIECES = 40 };

#define QUEUE_WORDS "queue|q|ring|rxq|txq|rq|sq|wq|qp"
#define PRIORITY_WORDS "priority|prio|pri"

/* A run of letters or of digits. */
struct piece {
    struct short_text word;
    bool is_joined; /* to the one before, as in "ipv6" */
};

struct pieces {
    struct piece list[MAX_PIECES];
    int count;
};

static const struct {
    const char *words, *instead;
} spellings[] = {
    {"pkts", "packets"},
    {"octets", "bytes"},
    /* These would be taken for a metric's type, or for a unit that should have been bytes. */
    {"counter", "count"},
    {"gauge", "level"},
    {"histogram", "hist"},
    {"summary", "overall"},
    {"bits", "bit"},
};

static const struct {
    const char *words;
    int decimals;
} time_units[] = {
    {"ns|nsec|nsecs|nanoseconds", 9},
    {"us|usec|usecs|microseconds", 6},
    {"ms|msec|msecs|milliseconds", 3},
    {"sec|secs", 0},
};

/* As words of their own, these would claim a unit that is no base unit. */
static const char lookalike_units[] =
    "s|ms|us|ns|sec|b|kb|mb|gb|tb|pb|m|h|d|minutes|hours|days|weeks|*oseconds|*iseconds|*bits|"
    "*obytes|*abytes|*ibytes|milli*s|kilo*s|kelvins|fahrenheit|inches|yards|miles|pounds";

enum letter_class { OTHER, DIGIT, LOWER, UPPER };

static enum letter_class class_of(char character)
{
    if (character >= '0' && character <= '9')
        return DIGIT;
    if (character >= 'a' && character <= 'z')
        return LOWER;
    return character >= 'A' && character <= 'Z' ? UPPER : OTHER;
}

/* "TCPListenDrops" is TCP, Listen and Drops, and "IRQs" is one word. */
static bool begins_word(const char *at)
{
    if (class_of(at[0]) != UPPER)
        return false;
    return class_of(at[-1]) != UPPER ||
           (class_of(at[1]) == LOWER && (at[1] != 's' || class_of(at[2]) == LOWER));
}

static bool split(struct pieces *pieces, const char *name)
{
    size_t length = 0;
    for (const char *at = name; *at; at++) {
        enum letter_class class = class_of(*at);
        enum letter_class before = at == name ? OTHER : class_of(at[-1]);
        if ((unsigned char)*at > '~')
            return false;
        if (class == OTHER)
            continue;
        if (before == OTHER || (class == DIGIT) != (before == DIGIT) || begins_word(at)) {
            if (pieces->count == MAX_PIECES)
                return false;
            pieces->list[pieces->count++].is_joined = before != OTHER && class != UPPER;
            length = 0;
        }
        char *word = pieces->list[pieces->count - 1].word.text;
        if (length + 1 == sizeof(struct short_text))
            return false;
        word[length++] = (char)(class == UPPER ? *at - 'A' + 'a' : *at);
    }
    return true;
}

static bool is_one_of(const struct pieces *pieces, int index, const char *words)
{
    return index >= 0 && index < pieces->count &&
           text_matches(words, pieces->list[index].word.text);
}

static void drop(struct pieces *pieces, int index)
{
    struct piece *piece = &pieces->list[index];
    memmove(piece, piece + 1, (size_t)(--pieces->count - index) * sizeof *piece);
    piece->is_joined = false;
}

/* The 4 of "l4_csum[4]" is the one that stands alone, or after a word that announces it. */
static void drop_number(struct pieces *pieces, int32_t number, const char *announcers)
{
    struct short_text digits = format_short("%d|0%d|00%d", number, number, number);
    int best = -1;
    int best_rank = 0;
    for (int i = 0; number != STAT_NONE && i < pieces->count; i++) {
        int rank = is_one_of(pieces, i - 1, announcers)                              ? 3
                   : !pieces->list[i].is_joined || is_one_of(pieces, i - 1, "rx|tx") ? 2
                                                                                     : 1;
        if (rank > best_rank && is_one_of(pieces, i, digits.text)) {
            best = i;
            best_rank = rank;
        }
    }
    if (best >= 0)
        drop(pieces, best);
    if (best_rank == 3)
        drop(pieces, best - 1);
}

/* Only the first, and a repeat next to it: the tx of "tx_xdp_tx" is a verdict. */
static void drop_direction(struct pieces *pieces, enum stat_dir dir)
{
    int at = 0;
    while (dir && at < pieces->count && !is_one_of(pieces, at, stat_dir_name(dir)))
        at++;
    while (dir && pieces->count > 1 && is_one_of(pieces, at, stat_dir_name(dir)))
        drop(pieces, at);
}

static void respell(struct pieces *pieces)
{
    for (int i = 0; i < pieces->count; i++)
        for (size_t at = 0; at < COUNT_OF(spellings); at++)
            if (is_one_of(pieces, i, spellings[at].words))
                pieces->list[i].word = format_short("%s", spellings[at].instead);
}

/* "busy_ns" is a time. "pause_1us" and "ns" are counts of something. */
static int convert_time(struct pieces *pieces, enum stat_unit unit)
{
    int last = pieces->count - 1;
    if (unit != STAT_UNIT_COUNT || last < 1 || is_one_of(pieces, last - 1, "%|per"))
        return 0;
    for (size_t i = 0; i < COUNT_OF(time_units); i++) {
        if (is_one_of(pieces, last, time_units[i].words)) {
            pieces->list[last].word = format_short("seconds");
            return time_units[i].decimals;
        }
    }
    return 0;
}

bool metric_stem_append(struct buffer *out, const struct stat_decl *decl, int *decimals)
{
    struct pieces pieces = {0};
    *decimals = 0;
    if (!split(&pieces, decl->name))
        return false;
    drop_number(&pieces, decl->queue, QUEUE_WORDS);
    drop_number(&pieces, decl->priority, PRIORITY_WORDS);
    drop_direction(&pieces, decl->dir);
    respell(&pieces);
    /* A histogram's values are counts, whatever its bounds are. */
    if (decl->kind != STAT_HISTOGRAM)
        *decimals = convert_time(&pieces, decl->unit);

    bool says_bytes = false;
    for (int i = 0; i < pieces.count; i++) {
        bool stands_alone = i + 1 == pieces.count || !pieces.list[i + 1].is_joined;
        bool misleads = stands_alone && is_one_of(&pieces, i, lookalike_units);
        if (misleads && pieces.count == 1)
            return false;
        if (misleads && i == 0) {
            pieces.list[1].is_joined = true;
            misleads = false;
        }
        if (decl->unit == STAT_UNIT_BYTES && is_one_of(&pieces, i, "byte"))
            pieces.list[i].word = format_short("bytes");
        says_bytes |= is_one_of(&pieces, i, "bytes");
        buffer_printf(out, "%s%s", pieces.list[i].is_joined || misleads ? "" : "_",
                      pieces.list[i].word.text);
    }
    if (decl->unit == STAT_UNIT_BYTES && !says_bytes)
        buffer_puts(out, "_bytes");
    return pieces.count > 0;
}
