/* The order of siblings in a tree that --sort asks for. */
#ifndef ANALYSIS_TREE_TREE_SORT_H
#define ANALYSIS_TREE_TREE_SORT_H

#include "analysis/tree/tree_node.h"

/* For a tree_query, whose context is a struct sort_order. Figures are of packets, both ways. */
int tree_compare_by_order(const struct tree_node *a, const struct tree_node *b, void *order);

#endif
