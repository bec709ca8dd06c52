/* Solves a graph of tallies, and tells what is left in each from the noise of reading them. */
#ifndef ANALYSIS_LOSS_REMAINDERS_H
#define ANALYSIS_LOSS_REMAINDERS_H

#include "analysis/loss/tally_graph.h"

struct remainder {
    struct stat_value amount; /* what is believed */
    uint64_t unsettled;       /* more, that the next reading has yet to confirm */
};

/* One for each node, for the caller to free. The solver is left with the latest readings. */
struct remainder *remainders_find(struct tally_graph *graph);

#endif
