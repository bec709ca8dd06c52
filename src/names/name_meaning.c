#include "names/name_meaning.h"

#include "names/name_labels.h"

enum {
    ANY_LOSS = WORD_DROP | WORD_SHORTAGE,
    ANY_FAULT = WORD_ERROR | WORD_MISHAP,
    ANY_UNIT = WORD_PACKETS | WORD_BYTES,
};

/* Whether every word is a label, a filler, or of one of these classes. */
static bool says_only(const struct tokens *tokens, enum stat_dir dir, uint32_t classes)
{
    classes |= WORD_QUEUE | WORD_FILLER;
    for (int i = 0; i < tokens->count; i++) {
        bool is_label = tokens->list[i].used || (dir && name_dir_at(tokens, i) == dir) ||
                        (token_has(tokens, i, WORD_PRIORITY) && i + 1 < tokens->count &&
                         tokens->list[i + 1].used && (tokens->classes & WORD_QUEUE));
        if (!is_label && !token_has(tokens, i, classes))
            return false;
    }
    return true;
}

/* The last word, leaving out labels and suffixes such as .nic. */
static int last_word(const struct tokens *tokens)
{
    int last = tokens->count - 1;
    while (last > 0 && token_has(tokens, last, WORD_NUMBER | WORD_LAYER))
        last--;
    return last;
}

static enum stat_kind find_kind(const struct tokens *tokens, const struct stat_decl *decl)
{
    uint32_t classes = tokens->classes;
    /* A level that was passed, or was not there, is an event. */
    if (decl->bucket.present || decl->trouble || !(classes & (WORD_LEVEL | WORD_LEVEL_IF_LAST)) ||
        tokens_include(tokens, "no not passed exceeded above below over under"))
        return STAT_COUNTER;
    bool is_level = (classes & WORD_LEVEL) && !(classes & WORD_TALLY);
    if (is_level && tokens_include(tokens, "max hwm highwater peak"))
        return STAT_MAX;
    int last = last_word(tokens);
    /* But chan_3 is a label, and rx_status_11 one of a series. */
    bool numbered = token_has(tokens, last + 1, WORD_NUMBER) && tokens->list[last].after != '[';
    return is_level || (token_has(tokens, last, WORD_LEVEL_IF_LAST) && !numbered) ? STAT_GAUGE
                                                                                  : STAT_COUNTER;
}

/* An XDP program's verdict, unlike a failure to send what it passed on. */
static bool is_xdp_verdict(const struct tokens *tokens, enum stat_dir dir)
{
    for (int i = 0; dir != STAT_TX && i < tokens->count; i++)
        if (token_has(tokens, i, WORD_XDP) && token_has(tokens, i + 1, WORD_DROP))
            return true;
    return false;
}

static enum stat_trouble find_loss(const struct tokens *tokens, enum stat_dir dir)
{
    uint32_t classes = tokens->classes;
    /* What overflows or goes missing there is a message, a filter rule or an interrupt. */
    if ((classes & (WORD_CONTROL | WORD_INTENDED)) ||
        ((classes & WORD_MEASURE) && !(classes & WORD_DROP) && !dir))
        return STAT_ERROR;
    /* A ring that could not be refilled has lost nothing yet. */
    if (!(classes & WORD_DROP) && tokens_include(tokens, "replenish refill alloc"))
        return STAT_ERROR;
    if (classes & WORD_SHORTAGE)
        return STAT_DROP;
    return classes & WORD_ERROR ? STAT_ERROR : STAT_DROP;
}

static enum stat_trouble find_trouble(const struct tokens *tokens, const struct stat_decl *decl)
{
    uint32_t classes = tokens->classes;
    if ((classes & WORD_INTENDED) && !(classes & (WORD_ERROR | WORD_SHORTAGE)))
        return STAT_NO_TROUBLE;
    if (classes & ANY_LOSS)
        return is_xdp_verdict(tokens, decl->dir) ? STAT_NO_TROUBLE : find_loss(tokens, decl->dir);
    /* XDP has no queue to wait in. */
    if ((classes & WORD_XDP) && tokens_include(tokens, "full"))
        return STAT_DROP;
    /* A receive FIFO fails by being full. */
    if ((classes & ANY_FAULT) == WORD_ERROR && decl->dir == STAT_RX &&
        tokens_include(tokens, "fifo"))
        return STAT_DROP;
    if ((classes & ANY_FAULT) || ((classes & WORD_EXCESS) && decl->dir == STAT_TX))
        return STAT_ERROR;
    bool is_flaw =
        (classes & WORD_FLAW) && !decl->bucket.present && decl->queue == STAT_NONE &&
        says_only(tokens, decl->dir, WORD_FLAW | WORD_LAYER | WORD_PACKETS | WORD_NUMBER);
    return is_flaw ? STAT_ERROR : STAT_NO_TROUBLE;
}

/* Such as a bad CRC, which is a frame's even if a descriptor reports it. */
static bool names_frame_fault(const struct tokens *tokens)
{
    for (int i = 0; i < tokens->count; i++)
        if (token_has(tokens, i, ANY_FAULT) && token_has(tokens, i, WORD_OF_PACKETS) &&
            token_has(tokens, i, WORD_USUALLY_RX | WORD_USUALLY_TX))
            return !(tokens->classes & WORD_CONTROL);
    return false;
}

static enum stat_unit find_unit(const struct tokens *tokens, const struct stat_decl *decl)
{
    uint32_t classes = tokens->classes;
    if (decl->bucket.present)
        return STAT_UNIT_PACKETS;
    if ((classes & WORD_MEASURE) && !(classes & WORD_DROP))
        return STAT_UNIT_COUNT;
    /* A frame size is no number of frames. */
    if (decl->kind != STAT_COUNTER && token_is(tokens, last_word(tokens), "size"))
        return STAT_UNIT_COUNT;
    /* An illegal byte or a non-octet error spoils one frame. */
    if (classes & WORD_BYTES)
        return tokens_include(tokens, "illegal non") ? STAT_UNIT_PACKETS : STAT_UNIT_BYTES;
    if ((classes & WORD_PACKETS) || decl->trouble == STAT_DROP || names_frame_fault(tokens) ||
        ((classes & WORD_DROP) && !(classes & WORD_CONTROL)))
        return STAT_UNIT_PACKETS;
    if ((classes & WORD_OF_EVENTS) || decl->kind != STAT_COUNTER)
        return STAT_UNIT_COUNT;
    /* Collisions are events, but frames are counted by how many they met. */
    if ((classes & WORD_COLLISION) &&
        ((classes & WORD_NUMBER) || tokens_include(tokens, "one mcol scol")))
        return STAT_UNIT_PACKETS;
    /* rx_errors, tx_pri0 and queue_0_rx_cnt can be nothing else. */
    if ((classes & WORD_OF_PACKETS) ||
        (decl->dir && (decl->trouble || says_only(tokens, decl->dir, WORD_PRIORITY))))
        return STAT_UNIT_PACKETS;
    return STAT_UNIT_COUNT;
}

static enum stat_coverage find_coverage(const struct tokens *tokens, const struct stat_decl *decl)
{
    if (decl->unit == STAT_UNIT_COUNT || decl->bucket.present || decl->kind != STAT_COUNTER)
        return STAT_COVERS_SOME;
    if (says_only(tokens, decl->dir, ANY_UNIT | WORD_DROP))
        return tokens_include(tokens, "trunc truncated wred aged windowdrop ifdown")
                   ? STAT_COVERS_SOME
                   : STAT_COVERS_ALL;
    if (says_only(tokens, decl->dir, ANY_UNIT | WORD_CAST))
        return STAT_COVERS_ONE_CAST;
    return (tokens->classes & (ANY_UNIT | WORD_TALLY)) &&
                   says_only(tokens, decl->dir, ANY_UNIT | WORD_XDP)
               ? STAT_COVERS_XDP_PATH
               : STAT_COVERS_SOME;
}

void name_meaning(const struct tokens *tokens, struct stat_decl *decl)
{
    decl->trouble = find_trouble(tokens, decl);
    decl->kind = find_kind(tokens, decl);
    decl->unit = find_unit(tokens, decl);
    decl->coverage = find_coverage(tokens, decl);
    /* Queues count what passes between host and NIC, which has no FCS. */
    if (decl->unit == STAT_UNIT_BYTES && decl->queue != STAT_NONE)
        decl->fcs = STAT_FCS_EXCLUDED;
}
