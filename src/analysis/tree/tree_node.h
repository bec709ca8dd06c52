/* The rows of the device tree, and their figures. */
#ifndef ANALYSIS_TREE_TREE_NODE_H
#define ANALYSIS_TREE_TREE_NODE_H

#include "query/filter.h"
#include "query/row.h"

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
    char name[DEVICE_NAME_SIZE + 40];
    uint64_t key; /* the same in every frame, never 0; a device's is its id */
    const struct device_state
        *device_state; /* the device, or the one that it belongs to; or NULL */
    int32_t queue;     /* or STAT_NONE */
    int parent, depth;
    bool is_last;                 /* among its siblings */
    bool is_counted;              /* in the total */
    bool is_namespace, is_folded; /* of a group; a folded one is listed without its children */
    uint32_t netns_id;
    uint64_t lost; /* in that namespace, as the verdict has it; intended drops are left out */
    struct stat_value figures[3][NODE_FIGURES]; /* by direction */
    struct node_counter {
        const struct source_track *track; /* NULL for none */
        size_t index;
    } bytes[3]; /* of a device, for its graphs */
};

/* All zeros is empty. */
struct tree {
    struct tree_node *nodes;
    size_t count, capacity;
    size_t *rows; /* of a finished tree: the nodes that are listed, in their order */
    size_t row_count;
    size_t device_count, left_out_count; /* the latter of the total */
};

enum tree_grouping { GROUP_BY_NOTHING, GROUP_BY_DRIVER, GROUP_BY_TYPE, GROUPING_COUNT };

struct loss_cache;

struct tree_query {
    const struct filter *filter; /* on the names of devices */
    bool filters_by_stats;       /* a device also passes if any of its stats does */
    enum tree_grouping grouping;
    bool hide_idle_queues;
    size_t most_queues; /* for each device, beyond which the quieter ones are added up; 0 for all */
    /* Optional: the order of siblings, which is otherwise that of their indices. */
    int (*compare)(const struct tree_node *a, const struct tree_node *b, void *context);
    void *context;
    /* These matter only with several namespaces, and are optional. */
    const char *home_name;
    struct loss_cache *losses;
    bool (*is_folded)(const struct tree_node *netns, void *context);
    unsigned order; /* differs whenever what `compare` goes by does */
};

static inline const struct tree_node *tree_row(const struct tree *tree, size_t row)
{
    return &tree->nodes[tree->rows[row]];
}

struct tree_node *tree_append(struct tree *tree, const struct tree_node *node);
/* Nodes are large, so growing by steps would leave much behind. */
void tree_reserve(struct tree *tree, size_t count);
void tree_free(struct tree *tree);

/* With no parent and no figures. */
struct tree_node node_new(enum node_type type, const char *name);
struct tree_node node_of_device(const struct baseline_view *from,
                                const struct device_state *device);
/*
 * A node for each number, with the receive and the transmit queue of that number. Beyond `most`,
 * unless that is 0, the quieter ones are added up in one.
 */
struct tree nodes_of_queues(const struct baseline_view *from, const struct device_state *device,
                            bool hide_idle, size_t most);
/* Sets what follows from being that node's child. */
void node_adopt(struct tree_node *node, const struct tree *tree, size_t parent);

/* A part that is not being read makes the rate of the whole unknown. */
void node_add_figures(struct tree_node *sum, const struct tree_node *part);
/* Takes the figures that it lacks from those below it. Of drops and errors, takes the larger. */
void node_cover_figures(struct tree_node *node, const struct tree_node *below);
/* Makes lower bounds of the figures, from `first` on, to which a part that is left out would add.
 */
void node_miss_figures(struct tree_node *sum, const struct tree_node *part, enum node_figure first);

#endif
