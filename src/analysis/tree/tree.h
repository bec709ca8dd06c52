/* The watched devices as a tree, with sums that count each packet once. */
#ifndef ANALYSIS_TREE_TREE_H
#define ANALYSIS_TREE_TREE_H

#include "analysis/tree/tree_node.h"

/* Parents come before their children, and the total last. */
struct tree tree_build(const struct baseline_view *from, const struct tree_query *query);

/*
 * The same for one who asks again and again: only what has changed is worked out anew. The tree is
 * the cache's, and lasts until the next call.
 */
struct tree_cache *tree_cache_new(void);
void tree_cache_free(struct tree_cache *cache);
/* Needed only where a monitor may have been replaced by another at the same address. */
void tree_cache_forget(struct tree_cache *cache);
const struct tree *tree_cached(struct tree_cache *cache, const struct baseline_view *from,
                               const struct tree_query *query);

/* What stands before a node's name: a line down, a blank, a branch and a last branch. */
void tree_append_branches(struct buffer *out, const struct tree *tree, const struct tree_node *node,
                          const char *const glyphs[4]);
/* Says which devices the total leaves out; nothing if none. */
void tree_append_left_out(struct buffer *out, const struct tree *tree, size_t most_names);

/* NULL for none. */
const char *tree_grouping_name(enum tree_grouping grouping);

#endif
