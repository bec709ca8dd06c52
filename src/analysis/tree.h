/* The watched devices as a tree, with sums that count each packet once. */
#ifndef ANALYSIS_TREE_H
#define ANALYSIS_TREE_H

#include "analysis/filter.h"

enum tree_grouping { GROUP_BY_NOTHING, GROUP_BY_DRIVER, GROUP_BY_TYPE, GROUPING_COUNT };

enum node_type { NODE_DEVICE, NODE_QUEUE, NODE_GROUP, NODE_TOTAL };

/* What a node is to its parent. Children are listed in this order. */
enum node_relation {
    RELATION_NONE,
    RELATION_MEMBER,
    RELATION_SUM, /* of its members */
    RELATION_UPPER,
    RELATION_QUEUE,
    RELATION_REST, /* of its queues */
};

enum node_figure { NODE_PACKETS, NODE_BYTES, NODE_DROPS, NODE_ERRORS, NODE_FIGURES };

enum { NO_PARENT = -1 };

struct tree_node {
    enum node_type type;
    enum node_relation relation;
    char name[DEVICE_NAME_SIZE + 24];
    uint64_t key;                  /* the same in every frame, never 0; a device's is its id */
    const struct subject *subject; /* the device, or the one that it belongs to; or NULL */
    int32_t queue;                 /* or STAT_NONE */
    int parent, depth;
    bool is_last;                               /* among its siblings */
    bool is_counted;                            /* in the total */
    struct stat_value figures[3][NODE_FIGURES]; /* by direction */
    struct row bytes[3];                        /* of a device */
};

struct tree_query {
    const struct filter *filter; /* on the names of devices */
    bool filters_by_stats;       /* a device also passes if any of its stats does */
    enum tree_grouping grouping;
    bool hide_idle_queues;
    size_t most_queues; /* for each device, beyond which the quieter ones are added up; 0 for all */
    /* Optional: the order of siblings, which is otherwise that of their indices. */
    int (*compare)(const struct tree_node *a, const struct tree_node *b, void *context);
    void *context;
};

/* Parents come before their children, and the total last. */
struct tree {
    struct tree_node *nodes;
    size_t count, capacity;
    size_t device_count;
};

struct tree tree_build(const struct viewpoint *from, const struct tree_query *query);
void tree_free(struct tree *tree);

/* What stands before a node's name: a line down, a blank, a branch and a last branch. */
void tree_append_branches(struct buffer *out, const struct tree *tree, const struct tree_node *node,
                          const char *const glyphs[4]);
/* Says which devices the total leaves out; nothing if none. */
void tree_append_left_out(struct buffer *out, const struct tree *tree, size_t most_names);

/* NULL for none. */
const char *tree_grouping_name(enum tree_grouping grouping);

#endif
