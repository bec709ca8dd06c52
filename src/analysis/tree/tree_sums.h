/* The rows of the tree that add up devices, in parts that are added anew only after a change. */
#ifndef ANALYSIS_TREE_TREE_SUMS_H
#define ANALYSIS_TREE_TREE_SUMS_H

#include "analysis/tree/tree_node.h"

struct sum_term {
    size_t device;            /* its place among the nodes */
    bool is_counted, is_held; /* see stacking.h */
};

/* All zeros is empty. */
struct tree_sums {
    struct tree_sum *list;
    size_t count, capacity;
};

/* Takes over the terms, which are in order of place. The node's own figures stay in its sum. */
void tree_sums_add(struct tree_sums *sums, const struct tree *all, size_t node,
                   struct sum_term *terms, size_t count);
void tree_sums_note_change(struct tree_sums *sums, size_t device);
/* Brings the figures of the next outdated sum from `*at` up to date, and gives its node. */
bool tree_sums_next(struct tree_sums *sums, size_t *at, const struct baseline_view *from,
                    struct tree *all, size_t *node);
void tree_sums_free(struct tree_sums *sums);

#endif
