#include "names/name_pairs.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "names/name_tokens.h"
#include "util/alloc.h"

struct pair_candidate {
    uint64_t subject;
    int32_t index;
};

/* A hash of all that the name says besides its unit: the same for rx_bytes and rx_total_frames. */
static uint64_t subject_of(const struct stat_decl *decl)
{
    struct tokens tokens;
    tokens_split(&tokens, decl->name);
    uint64_t hash = hash_number(hash_number(HASH_START, decl->dir), (uint64_t)decl->queue);
    hash = hash_number(hash, decl->trouble);
    for (int i = 0; i < tokens.count; i++) {
        const struct token *token = &tokens.list[i];
        bool is_tally = (token->classes & WORD_TALLY) && (token->classes & WORD_FILLER);
        if (!(token->classes & (WORD_PACKETS | WORD_BYTES)) && !is_tally && token->before != '#' &&
            !token_is(&tokens, i, "total"))
            hash = hash_bytes(hash, token->text, strlen(token->text) + 1);
    }
    return hash;
}

static int compare_candidates(const void *a, const void *b)
{
    const struct pair_candidate *left = a;
    const struct pair_candidate *right = b;
    if (left->subject != right->subject)
        return left->subject < right->subject ? -1 : 1;
    return (left->index > right->index) - (left->index < right->index);
}

/* A driver may count one subject at two layers, so the nearer packet counter wins. */
static void offer_packets(struct stat_layout *layout, const struct pair_candidate *list,
                          size_t count, bool backwards)
{
    const struct pair_candidate *packets = NULL;
    for (size_t i = 0; i < count; i++) {
        const struct pair_candidate *at = &list[backwards ? count - 1 - i : i];
        struct stat_decl *decl = &layout->stats[at->index];
        if (decl->unit == STAT_UNIT_PACKETS)
            packets = at;
        else if (packets && packets->subject == at->subject &&
                 (decl->packets == STAT_NONE ||
                  abs(packets->index - at->index) < abs(decl->packets - at->index)))
            decl->packets = packets->index;
    }
}

void name_pair_counters(struct stat_layout *layout, size_t first)
{
    struct pair_candidate *list = xcalloc(layout->count - first + 1, sizeof *list);
    size_t count = 0;
    for (size_t i = first; i < layout->count; i++) {
        const struct stat_decl *decl = &layout->stats[i];
        if (decl->kind == STAT_COUNTER && !decl->bucket.present &&
            (decl->unit == STAT_UNIT_PACKETS || decl->unit == STAT_UNIT_BYTES))
            list[count++] = (struct pair_candidate){subject_of(decl), (int32_t)i};
    }
    qsort(list, count, sizeof *list, compare_candidates);
    offer_packets(layout, list, count, false);
    offer_packets(layout, list, count, true);
    free(list);
}
