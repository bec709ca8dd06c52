#include "analysis/tree/tree_sums.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/cover.h"
#include "analysis/traffic.h"
#include "stats/combine.h"
#include "util/alloc.h"

enum { TERMS_PER_PART = 32 };

struct tree_part {
    struct stat_value figures[3][NODE_FIGURES];
    struct stat_value echoes;
    bool is_current;
};

struct tree_sum {
    size_t node;
    struct sum_term *terms;
    size_t term_count;
    struct stat_value own[3][NODE_FIGURES];
    struct tree_part *parts;
    bool is_current;
};

void tree_sums_add(struct tree_sums *sums, const struct tree *all, size_t node,
                   struct sum_term *terms, size_t count)
{
    struct tree_sum *sum = APPEND(sums->list, sums->count, sums->capacity);
    *sum = (struct tree_sum){.node = node, .terms = terms, .term_count = count};
    memcpy(sum->own, all->nodes[node].figures, sizeof sum->own);
    sum->parts = xcalloc(count / TERMS_PER_PART + 1, sizeof *sum->parts);
}

static int compare_device(const void *key, const void *element)
{
    size_t device = *(const size_t *)key;
    size_t other = ((const struct sum_term *)element)->device;
    return (device > other) - (device < other);
}

void tree_sums_note_change(struct tree_sums *sums, size_t device)
{
    for (size_t i = 0; i < sums->count; i++) {
        struct tree_sum *sum = &sums->list[i];
        const struct sum_term *term =
            bsearch(&device, sum->terms, sum->term_count, sizeof *term, compare_device);
        if (term)
            sum->is_current = sum->parts[(term - sum->terms) / TERMS_PER_PART].is_current = false;
    }
}

/*
 * A device whose traffic is counted elsewhere still drops packets of its own. But a VLAN and the
 * like also count as dropped what the link below refused to send, so those are only `echoes`.
 */
static void add_own_drops(const struct baseline_view *from, struct stat_value *echoes,
                          struct tree_node *sum, const struct tree_node *node, bool is_held)
{
    struct stat_value *rx = &sum->figures[STAT_RX][NODE_DROPS];
    struct stat_value *tx = &sum->figures[STAT_TX][NODE_DROPS];
    if (is_held) {
        *tx = stat_add_counts(*tx, traffic_qdisc_drops(from, node->device_state));
        return;
    }
    *rx = stat_add_counts(*rx, node->figures[STAT_RX][NODE_DROPS]);
    *echoes = cover_larger(*echoes, node->figures[STAT_TX][NODE_DROPS]);
}

static void add_up_part(struct tree_part *part, const struct baseline_view *from,
                        const struct tree *all, const struct sum_term *terms, size_t count)
{
    struct tree_node sum = node_new(NODE_GROUP, "");
    part->echoes = stat_absent();
    for (const struct sum_term *term = terms; term < terms + count; term++) {
        if (term->is_counted)
            node_add_figures(&sum, &all->nodes[term->device]);
        else
            add_own_drops(from, &part->echoes, &sum, &all->nodes[term->device], term->is_held);
    }
    memcpy(part->figures, sum.figures, sizeof part->figures);
    part->is_current = true;
}

static void add_up(struct tree_sum *sum, const struct baseline_view *from, struct tree *all)
{
    struct tree_node *node = &all->nodes[sum->node];
    struct stat_value echoes = stat_absent();
    memcpy(node->figures, sum->own, sizeof node->figures);
    for (size_t first = 0; first < sum->term_count; first += TERMS_PER_PART) {
        struct tree_part *part = &sum->parts[first / TERMS_PER_PART];
        size_t left = sum->term_count - first;
        if (!part->is_current)
            add_up_part(part, from, all, sum->terms + first,
                        left < TERMS_PER_PART ? left : TERMS_PER_PART);
        for (enum stat_dir dir = STAT_RX; dir <= STAT_TX; dir++)
            for (size_t i = 0; i < NODE_FIGURES; i++)
                node->figures[dir][i] =
                    stat_add_counts(node->figures[dir][i], part->figures[dir][i]);
        echoes = cover_larger(echoes, part->echoes);
    }
    node->figures[STAT_TX][NODE_DROPS] = cover_larger(node->figures[STAT_TX][NODE_DROPS], echoes);
    sum->is_current = true;
}

bool tree_sums_next(struct tree_sums *sums, size_t *at, const struct baseline_view *from,
                    struct tree *all, size_t *node)
{
    while (*at < sums->count && sums->list[*at].is_current)
        ++*at;
    if (*at == sums->count)
        return false;
    add_up(&sums->list[*at], from, all);
    *node = sums->list[*at].node;
    return true;
}

void tree_sums_free(struct tree_sums *sums)
{
    for (size_t i = 0; i < sums->count; i++) {
        free(sums->list[i].terms);
        free(sums->list[i].parts);
    }
    free(sums->list);
    *sums = (struct tree_sums){0};
}
