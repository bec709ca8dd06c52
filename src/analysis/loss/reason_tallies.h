/* Enters the kernel's reasons in the graph, so that a packet that a counter holds is not added. */
#ifndef ANALYSIS_LOSS_REASON_TALLIES_H
#define ANALYSIS_LOSS_REASON_TALLIES_H

#include "analysis/loss/finding.h"
#include "analysis/loss/gaps.h"
#include "analysis/loss/tally_graph.h"

/* After all the counters' tallies, and before their echoes. */
void reason_tallies_add(struct tally_graph *graph, const struct baseline_view *from);
/* Gives each finding its sites. `places` holds each node's finding, counted from 1. */
void reason_tallies_attach(struct findings *findings, const struct tally_graph *graph,
                           const size_t *places);
void gaps_add_missed_reasons(struct gaps *gaps, const struct baseline_view *from);

#endif
