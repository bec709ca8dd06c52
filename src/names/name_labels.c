#include "names/name_labels.h"

#include <string.h>

#include "names/name_buckets.h"

enum { MAX_PRIORITY = 15, MAX_QUEUE = 65535, MAX_BARE_QUEUE = 1023 };

enum stat_dir name_dir_at(const struct tokens *tokens, int index)
{
    if (token_has(tokens, index, WORD_RX | WORD_TX))
        return token_has(tokens, index, WORD_RX) ? STAT_RX : STAT_TX;
    /* Not as in timed_out, out_of_sync or in_lpi_mode. */
    if (!token_is(tokens, index, "in out") || index == tokens->count - 1 ||
        token_is(tokens, index + 1, "of lpi progress"))
        return STAT_NO_DIR;
    return token_is(tokens, index, "in") ? STAT_RX : STAT_TX;
}

/* "Rx + Tx" and tx-rx-64-frames, unlike rx_tx_timeout or the verdict in rx_xdp_tx. */
static bool names_both(const struct tokens *tokens, int index)
{
    const uint32_t dirs = WORD_RX | WORD_TX;
    return token_is(tokens, index, "rx tx") && token_is(tokens, index + 1, "rx tx") &&
           (tokens->list[index].classes & dirs) != (tokens->list[index + 1].classes & dirs);
}

/* A DSA conduit lists its switch port's counters as p06_*; what that receives, the host sent. */
static bool is_seen_from_switch(const struct tokens *tokens)
{
    return token_is(tokens, 0, "p") && token_has(tokens, 1, WORD_NUMBER) &&
           strlen(tokens->list[1].text) == 2 && tokens->list[1].after == '_';
}

static enum stat_dir implied_dir(const struct tokens *tokens)
{
    uint32_t classes = tokens->classes;
    /* It is mostly received packets that go missing, but missed_irqs are none. */
    if ((classes & WORD_CONTROL) || ((classes & WORD_SHORTAGE) && (classes & WORD_MEASURE)))
        return STAT_NO_DIR;
    /* XDP runs on what is received, but has queues of its own for sending. */
    if (classes & WORD_XDP)
        return token_has(tokens, 0, WORD_XDP) && token_has(tokens, 1, WORD_QUEUE) ? STAT_TX
                                                                                  : STAT_RX;
    if (classes & WORD_USUALLY_TX)
        return STAT_TX;
    return classes & WORD_USUALLY_RX ? STAT_RX : STAT_NO_DIR;
}

/* xdp_tx and xdp_tx_errors count a verdict on received packets, unlike xdp_tx_bytes. */
static bool is_xdp_tx_verdict(const struct tokens *tokens, int index)
{
    int last = tokens->count - 1;
    return token_has(tokens, index - 1, WORD_XDP) && token_is(tokens, index, "tx") &&
           (index == last || (index + 1 == last && token_has(tokens, last, WORD_ERROR)));
}

/* The first one named wins: rx_xdp_tx happens on the receive side. */
static enum stat_dir own_dir(const struct tokens *tokens, bool may_infer)
{
    for (int i = 0; i < tokens->count; i++) {
        enum stat_dir dir = name_dir_at(tokens, i);
        if (is_xdp_tx_verdict(tokens, i))
            return STAT_RX;
        if (dir)
            return names_both(tokens, i) ? STAT_NO_DIR : dir;
    }
    return may_infer ? implied_dir(tokens) : STAT_NO_DIR;
}

enum stat_dir name_dir(const struct tokens *tokens, bool may_infer)
{
    enum stat_dir dir = own_dir(tokens, may_infer);
    if (dir && is_seen_from_switch(tokens))
        return dir == STAT_RX ? STAT_TX : STAT_RX;
    return dir;
}

static int32_t take_number(struct tokens *tokens, int index)
{
    tokens->list[index].used = true;
    return (int32_t)tokens->list[index].number;
}

/* The 1 of pause_1us_count. */
static bool is_a_measure(const struct tokens *tokens, int index)
{
    return token_has(tokens, index + 1, WORD_MEASURE) &&
           tokens->list[index].after == tokens->list[index + 1].text[0];
}

static int32_t find_priority(struct tokens *tokens)
{
    for (int i = 1; i < tokens->count; i++)
        if (token_is_free_number(tokens, i) && token_has(tokens, i - 1, WORD_PRIORITY) &&
            tokens->list[i].number <= MAX_PRIORITY && !is_a_measure(tokens, i))
            return take_number(tokens, i);
    return STAT_NONE;
}

/* rx3_bytes and rx-3.bytes, but not Rx64Byte, rx-64-frames or rx65_127. */
static bool is_joined_to_dir(const struct tokens *tokens, int index)
{
    const struct token *token = &tokens->list[index];
    return index == 1 && token_is(tokens, 0, "rx tx") && token->before != '_' &&
           token->before != ' ' && token->after &&
           strchr(token->number < 64 ? "_.: " : "_.:", token->after) &&
           !token_is(tokens, 2, "to") && !token_has(tokens, 2, WORD_NUMBER);
}

/* rx_queue_3_bytes, rxq3_bytes, [3]: rx_bytes, rx_bytes[3], 3: rcv_pkts, and rx64_bytes. */
static int32_t find_stated_queue(struct tokens *tokens, const char *name)
{
    for (int i = 0; i < tokens->count; i++) {
        const struct token *token = &tokens->list[i];
        if (!token_is_free_number(tokens, i) || token->number > MAX_QUEUE)
            continue;
        bool in_brackets = token->before == '[' && token->after == ']' &&
                           !token_is(tokens, i - 1, "cpu lane port vf bin");
        if (token_has(tokens, i - 1, WORD_QUEUE) || in_brackets || (i == 0 && strchr(name, ':')) ||
            is_joined_to_dir(tokens, i))
            return take_number(tokens, i);
    }
    return STAT_NONE;
}

/* rx_3_bytes and tx-3-packets, once it is clear that the number is no frame size. */
static int32_t find_bare_queue(struct tokens *tokens)
{
    if (tokens->count < 3 || !token_is(tokens, 0, "rx tx") || !token_is_free_number(tokens, 1))
        return STAT_NONE;
    const struct token *number = &tokens->list[1];
    /* Nor is it the 1 of tx_1_collision, or a standard such as 802_3 or 1588. */
    if (number->after != number->before || number->number > MAX_BARE_QUEUE ||
        token_has(tokens, 2, WORD_NUMBER | WORD_COLLISION) || token_is(tokens, 2, "to"))
        return STAT_NONE;
    return take_number(tokens, 1);
}

static void remember_bucket(struct label_history *history, const struct stat_decl *decl)
{
    history->last_bucket[decl->dir] = decl->bucket;
    if (decl->bucket.high != UINT64_MAX && decl->bucket.high > history->largest_size)
        history->largest_size = decl->bucket.high;
}

void name_numbers(struct tokens *tokens, struct label_history *history, struct stat_decl *decl)
{
    decl->priority = find_priority(tokens);
    decl->queue = find_stated_queue(tokens, decl->name);
    /* 3_1: is a queue and its traffic class. */
    if (tokens->count > 1 && tokens->list[0].used && token_is_free_number(tokens, 1) &&
        tokens->list[1].after == ':')
        decl->priority = take_number(tokens, 1);

    const struct bucket_hints hints = {
        .previous = history->last_bucket[decl->dir],
        .largest = history->largest_size,
        .among_queues = history->after_bare_queue,
    };
    decl->bucket = name_bucket(tokens, &hints);
    history->after_bare_queue = false;
    if (decl->bucket.present) {
        remember_bucket(history, decl);
    } else if (decl->queue == STAT_NONE) {
        decl->queue = find_bare_queue(tokens);
        history->after_bare_queue = decl->queue != STAT_NONE;
    }
}
