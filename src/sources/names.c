#include "sources/names.h"

#include <stdlib.h>
#include <string.h>

#include "sources/name_buckets.h"
#include "util/alloc.h"
#include "util/buffer.h"

enum { MAX_PRIORITY = 15, MAX_QUEUE = 65535 };

/* Drops that no single word gives away. */
static const char *const drop_phrases[][3] = {
    {"out", "of", "buffer"},   {"no", "dma", "resources"}, {"no", "bufs"},
    {"allowance", "exceeded"}, {"rx", "fifo", "errors"},
};

struct name_reader name_reader_start(struct stat_layout *layout, const char *driver)
{
    return (struct name_reader){
        .layout = layout,
        .driver = driver,
        .first = layout->count,
        .block_queue = STAT_NONE,
        .last_queue = {STAT_NONE, STAT_NONE, STAT_NONE},
    };
}

static bool is_free_number(const struct tokens *tokens, int index)
{
    return token_has(tokens, index, WORD_NUMBER) && !tokens->list[index].used;
}

static int32_t take_number(struct tokens *tokens, int index)
{
    tokens->list[index].used = true;
    return (int32_t)tokens->list[index].number;
}

/* "in" and "out" are directions, except as in out_of_buffer and in_range. */
static enum stat_dir dir_of_word(const struct tokens *tokens, int index)
{
    if (token_has(tokens, index, WORD_RX | WORD_TX))
        return token_has(tokens, index, WORD_RX) ? STAT_RX : STAT_TX;
    if (index > 1 || index == tokens->count - 1 || token_is(tokens, index + 1, "of") ||
        token_is(tokens, index + 1, "range") || token_is(tokens, index + 1, "use"))
        return STAT_NO_DIR;
    if (token_is(tokens, index, "in"))
        return STAT_RX;
    return token_is(tokens, index, "out") ? STAT_TX : STAT_NO_DIR;
}

/* The first one named wins: rx_xdp_tx happens on the receive side. */
static enum stat_dir find_dir(const struct tokens *tokens, const char *name)
{
    for (int i = 0; i < tokens->count; i++) {
        enum stat_dir dir = dir_of_word(tokens, i);
        enum stat_dir next = dir_of_word(tokens, i + 1);
        if (dir && next && next != dir && strchr(name, '+'))
            return STAT_NO_DIR;
        if (dir)
            return dir;
    }
    uint32_t classes = tokens_classes(tokens);
    if (classes & WORD_USUALLY_TX)
        return STAT_TX;
    return classes & WORD_USUALLY_RX ? STAT_RX : STAT_NO_DIR;
}

static int32_t find_priority(struct tokens *tokens)
{
    for (int i = 1; i < tokens->count; i++)
        if (is_free_number(tokens, i) && token_has(tokens, i - 1, WORD_PRIORITY) &&
            tokens->list[i].number <= MAX_PRIORITY)
            return take_number(tokens, i);
    return STAT_NONE;
}

/* rx_queue_3_bytes, rxq3_bytes, [3]: rx_bytes, rx_bytes[3], 3: rcv_pkts, and rx64_bytes. */
static int32_t find_stated_queue(struct tokens *tokens, const char *name)
{
    for (int i = 0; i < tokens->count; i++) {
        const struct token *token = &tokens->list[i];
        if (!is_free_number(tokens, i) || token->number > MAX_QUEUE)
            continue;
        bool after_dir = i == 1 && token_has(tokens, 0, WORD_RX | WORD_TX);
        bool set_apart = token->after == '_' || token->after == '.';
        bool attached = token->before == 'x' || token->before == '-';
        if (token_has(tokens, i - 1, WORD_QUEUE) || (token->before == '[' && token->after == ']') ||
            (i == 0 && strchr(name, ':')) ||
            (after_dir && attached && set_apart && !token_is(tokens, i + 1, "to")))
            return take_number(tokens, i);
    }
    return STAT_NONE;
}

/* rx_3_bytes, once it is clear that the number is no frame size. */
static int32_t find_bare_queue(struct tokens *tokens)
{
    if (tokens->count < 3 || !token_has(tokens, 0, WORD_RX | WORD_TX) || !is_free_number(tokens, 1))
        return STAT_NONE;
    const struct token *number = &tokens->list[1];
    bool is_quantity = number->after != '_' || number->number >= 1024;
    return is_quantity || token_has(tokens, 2, WORD_NUMBER) ? STAT_NONE : take_number(tokens, 1);
}

static void find_labels(struct name_reader *reader, struct tokens *tokens, struct stat_decl *decl)
{
    decl->priority = find_priority(tokens);
    decl->queue = find_stated_queue(tokens, decl->name);
    /* 3_1: is a queue and its traffic class. */
    if (tokens->count > 1 && tokens->list[0].used && is_free_number(tokens, 1) &&
        tokens->list[1].after == ':')
        decl->priority = take_number(tokens, 1);

    const struct bucket_hints hints = {
        .previous = reader->last_bucket[decl->dir],
        .queues_reach_here =
            reader->last_queue[decl->dir] == 63 || reader->last_queue[decl->dir] == 64,
    };
    decl->bucket = name_bucket(tokens, &hints);
    if (decl->bucket.present)
        reader->last_bucket[decl->dir] = decl->bucket;
    else if (decl->queue == STAT_NONE && (decl->queue = find_bare_queue(tokens)) != STAT_NONE)
        reader->last_queue[decl->dir] = decl->queue;
}

static bool has_drop_phrase(const struct tokens *tokens)
{
    for (size_t phrase = 0; phrase < COUNT_OF(drop_phrases); phrase++) {
        const char *const *words = drop_phrases[phrase];
        for (int i = 0; i < tokens->count; i++)
            if (token_is(tokens, i, words[0]) && token_is(tokens, i + 1, words[1]) &&
                (!words[2] || token_is(tokens, i + 2, words[2])))
                return true;
    }
    return false;
}

static enum stat_trouble find_trouble(const struct tokens *tokens, enum stat_dir dir)
{
    uint32_t classes = tokens_classes(tokens);
    for (int i = 0; i < tokens->count; i++)
        /* An XDP program's verdict, unlike a failure to send what it redirected. */
        if (dir != STAT_TX && token_has(tokens, i, WORD_XDP) && token_has(tokens, i + 1, WORD_DROP))
            return STAT_NO_TROUBLE;
    if (classes & WORD_INTENDED)
        return STAT_NO_TROUBLE;
    if ((classes & WORD_DROP) || has_drop_phrase(tokens))
        return STAT_DROP;
    return classes & WORD_ERROR ? STAT_ERROR : STAT_NO_TROUBLE;
}

/* Whether every word is a label, a filler, or of one of these classes. */
static bool says_only(const struct tokens *tokens, uint32_t classes)
{
    classes |= WORD_QUEUE | WORD_FILLER;
    for (int i = 0; i < tokens->count; i++)
        if (!tokens->list[i].used && !token_has(tokens, i, classes) && !dir_of_word(tokens, i))
            return false;
    return true;
}

static enum stat_unit find_unit(const struct tokens *tokens, const struct stat_decl *decl)
{
    uint32_t classes = tokens_classes(tokens);
    if (decl->bucket.present)
        return STAT_UNIT_PACKETS;
    if (classes & WORD_BYTES)
        return STAT_UNIT_BYTES;
    if (classes & WORD_PACKETS)
        return STAT_UNIT_PACKETS;
    if (decl->trouble == STAT_DROP)
        return STAT_UNIT_PACKETS;
    if ((classes & WORD_OF_EVENTS) || decl->kind == STAT_GAUGE)
        return STAT_UNIT_COUNT;
    /* queue_0_rx_cnt can be nothing else. */
    bool bare_tally = decl->dir && decl->queue != STAT_NONE &&
                      token_is(tokens, tokens->count - 1, "cnt") && says_only(tokens, 0);
    return (classes & WORD_OF_PACKETS) || (decl->trouble && decl->dir) || bare_tally
               ? STAT_UNIT_PACKETS
               : STAT_UNIT_COUNT;
}

static enum stat_coverage find_coverage(const struct tokens *tokens, const struct stat_decl *decl)
{
    const uint32_t plain = WORD_PACKETS | WORD_BYTES;
    if (decl->unit == STAT_UNIT_COUNT || decl->bucket.present || decl->kind != STAT_COUNTER)
        return STAT_COVERS_SOME;
    if (says_only(tokens, plain | WORD_DROP))
        return STAT_COVERS_ALL;
    if (says_only(tokens, plain | WORD_CAST))
        return STAT_COVERS_ONE_CAST;
    bool names_unit = tokens_classes(tokens) & plain;
    return names_unit && says_only(tokens, plain | WORD_XDP) ? STAT_COVERS_XDP_PATH
                                                             : STAT_COVERS_SOME;
}

static bool is_gauge(const struct tokens *tokens)
{
    uint32_t classes = tokens_classes(tokens);
    return (classes & WORD_GAUGE) && !(classes & (WORD_TALLY | WORD_DROP | WORD_ERROR));
}

/* Returns true for the row that opens a block. */
static bool follow_block(struct name_reader *reader, const struct tokens *tokens,
                         struct stat_decl *decl, bool indented, uint64_t value)
{
    int last = tokens->count - 1;
    bool opens = token_is(tokens, last, "queue") && tokens->list[last].after == '#';
    if (opens && value <= MAX_QUEUE) {
        reader->block_dir = decl->dir;
        reader->block_queue = (int32_t)value;
    } else if (!indented) {
        reader->block_queue = STAT_NONE;
    }
    if (reader->block_queue != STAT_NONE) {
        decl->dir = reader->block_dir;
        decl->queue = reader->block_queue;
    }
    return opens;
}

static char *trimmed_copy(const char *name, size_t length)
{
    while (length && (name[length - 1] == ' ' || name[length - 1] == '\t'))
        length--;
    while (length && (name[0] == ' ' || name[0] == '\t'))
        name++, length--;
    return length ? must_have(strndup(name, length)) : xstrdup("(unnamed)");
}

void name_reader_add(struct name_reader *reader, const char *name, size_t length, uint64_t value)
{
    char *trimmed = trimmed_copy(name, length);
    struct tokens tokens;
    tokens_split(&tokens, trimmed);

    struct stat_decl decl = stat_declare(trimmed, STAT_COUNTER, STAT_UNIT_COUNT);
    decl.dir = find_dir(&tokens, trimmed);
    find_labels(reader, &tokens, &decl);
    if (follow_block(reader, &tokens, &decl, length && name[0] == ' ', value) || is_gauge(&tokens))
        decl.kind = STAT_GAUGE;
    decl.trouble = find_trouble(&tokens, decl.dir);
    decl.unit = find_unit(&tokens, &decl);
    decl.coverage = find_coverage(&tokens, &decl);
    /* Queues count what passes between host and NIC, which has no FCS. */
    if (decl.unit == STAT_UNIT_BYTES && decl.queue != STAT_NONE)
        decl.fcs = STAT_FCS_EXCLUDED;
    must_succeed(stat_layout_add_numbered(reader->layout, &decl));
    free(trimmed);
}

/* The counter whose name differs from this one only in its word for the unit. */
static int find_packet_counter(const struct stat_layout *layout, const struct stat_decl *bytes,
                               struct buffer *name)
{
    static const char *const byte_words[] = {"bytes", "octets", "Octets", "Bytes", "byte"};
    static const char *const packet_words[] = {"packets", "pkts",    "frames",
                                               "cnt",     "Packets", "Frames"};
    for (size_t from = 0; from < COUNT_OF(byte_words); from++) {
        const char *word = strstr(bytes->name, byte_words[from]);
        for (size_t to = 0; word && to < COUNT_OF(packet_words); to++) {
            buffer_clear(name);
            buffer_printf(name, "%.*s%s%s", (int)(word - bytes->name), bytes->name,
                          packet_words[to], word + strlen(byte_words[from]));
            struct stat_decl like = *bytes;
            like.name = buffer_text(name);
            int found = stat_layout_find(layout, &like);
            if (found != STAT_NONE && layout->stats[found].unit == STAT_UNIT_PACKETS)
                return found;
        }
    }
    return STAT_NONE;
}

void name_reader_finish(struct name_reader *reader)
{
    struct buffer name = {0};
    for (size_t i = reader->first; i < reader->layout->count; i++) {
        struct stat_decl *decl = &reader->layout->stats[i];
        if (decl->unit == STAT_UNIT_BYTES && decl->kind == STAT_COUNTER)
            decl->packets = find_packet_counter(reader->layout, decl, &name);
    }
    buffer_free(&name);
}
