/* The losses of removed links outlast the rest of what the monitor knew of them. */
#ifndef ANALYSIS_LOSS_FORGOTTEN_H
#define ANALYSIS_LOSS_FORGOTTEN_H

#include "analysis/loss/finding.h"
#include "analysis/loss/tally_graph.h"

/* For monitor_config's keep_losses. */
void forgotten_keep(struct forgotten_losses *kept, const struct monitor *monitor, size_t mark,
                    const struct device_state *device);
/* Adds them as the tallies of `forgotten_links`. */
void forgotten_add_tallies(struct tally_graph *graph);
/* Adds the losses of the namespaces that were forgotten, and returns their sum. */
uint64_t forgotten_add_findings(struct findings *findings, const struct baseline_view *from);

#endif
