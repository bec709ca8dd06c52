/* Turns what the solver leaves in each tally into findings, each packet once. */
#ifndef ANALYSIS_LOSS_LOSSES_H
#define ANALYSIS_LOSS_LOSSES_H

#include "analysis/loss/balances.h"
#include "analysis/loss/finding.h"
#include "analysis/loss/tally_graph.h"

struct losses {
    struct findings findings;
    uint64_t at_most, unsettled;
    struct balance_rest balances[IP_BALANCE_COUNT];
};

/* Whether what belongs to `owner` matters to `device`, which is NULL for all. */
bool loss_concerns(const struct monitor *monitor, const struct device_state *owner,
                   const struct device_state *device);

/* Solves the graph, which has every device, and keeps what concerns this one. */
struct losses losses_of(struct tally_graph *graph, const struct device_state *device);

#endif
