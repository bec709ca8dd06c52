/* The rows of the tree that stand for network namespaces. */
#ifndef ANALYSIS_TREE_TREE_NAMESPACES_H
#define ANALYSIS_TREE_TREE_NAMESPACES_H

#include "analysis/tree/tree_node.h"

/*
 * Appends a row for each namespace that has one of the tree's devices, or has lost packets, and
 * makes it their parent.
 */
void tree_add_namespaces(struct tree *all, const struct baseline_view *from,
                         const struct tree_query *query);

#endif
