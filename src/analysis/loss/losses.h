/* Turns what the solver leaves in each tally into findings, each packet once. */
#ifndef ANALYSIS_LOSS_LOSSES_H
#define ANALYSIS_LOSS_LOSSES_H

#include "analysis/loss/balances.h"
#include "analysis/loss/finding.h"
#include "analysis/loss/remainders.h"
#include "analysis/loss/tally_graph.h"

/* What IP's balances are left with in one namespace. */
struct unbalanced {
    const struct device_state *owner;
    struct balance_rest rests[IP_BALANCE_COUNT];
};

struct losses {
    struct findings findings;
    uint64_t at_most, unsettled;
    struct unbalanced *unbalanced;
    size_t unbalanced_count, unbalanced_capacity;
};

/* Whether what belongs to `owner` matters to `device`, which is NULL for all. */
bool loss_concerns(const struct monitor *monitor, const struct device_state *owner,
                   const struct device_state *device);

/* Of a solved graph, which has every device, keeps what concerns this one. */
struct losses losses_of(const struct tally_graph *graph, const struct remainder *remainders,
                        const struct device_state *device);
/* Frees the rest, and returns the findings. */
struct findings losses_keep_findings(struct losses losses);

#endif
