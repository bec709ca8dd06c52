/* The tallies that have counted since a baseline, tied together for the solver. */
#ifndef ANALYSIS_LOSS_TALLY_GRAPH_H
#define ANALYSIS_LOSS_TALLY_GRAPH_H

#include "analysis/loss/readings/link_facts.h"
#include "analysis/loss/rules/match.h"
#include "analysis/loss/solver.h"

/* One tally of one device, or of the namespace. It has the solver's node of the same index. */
struct tally_node {
    enum tally tally;
    const struct device_state *device;
    const struct loss_rule *rule;     /* of its largest view; NULL if it has no counters */
    const struct source_track *track; /* that it was read from; or NULL */
    const struct loss_match *views;
    size_t view_count;
    struct stat_value reading;
    double doubt;        /* how much may be only from reading its own counters one after another */
    bool doubt_is_gap;   /* so much is declared, and not passed over */
    uint32_t site_index; /* of its stat, if it is one of the kernel's reasons */
};

/* All zeros is empty. */
struct tally_graph {
    const struct baseline_view *from;
    struct link_index *links; /* borrowed */
    struct tally_node *nodes;
    size_t count, capacity;
    struct index by_tally; /* of the nodes, by tally_key(); not to be searched if there are none */
    struct solver solver;
};

static inline uint64_t tally_key(enum tally tally, uint32_t netns_id)
{
    return (uint64_t)tally << 32 | netns_id;
}

/* Stands for all links that were removed and then forgotten. */
extern const struct device_state forgotten_links;

/* Does nothing, and returns NULL, if the reading is 0. */
struct tally_node *tally_graph_add(struct tally_graph *graph, struct tally_node node);
/* Adds one device's tallies, with the edges that their rules give. The matches are borrowed. */
void tally_graph_add_device(struct tally_graph *graph, const struct loss_matches *matches);
/* Adds the tallies that are sums of the counters of the view's namespace. */
void tally_graph_add_sums(struct tally_graph *graph, const struct baseline_view *from);
void tally_graph_free(struct tally_graph *graph);

/* What the counters of one rule and source add up to. `*end` is set past them. */
struct stat_value view_reading(const struct loss_match *first, const struct loss_match *last,
                               const struct loss_match **end);

#endif
