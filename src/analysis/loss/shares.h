/* How many packets were offered where some were lost, which makes a count a share. */
#ifndef ANALYSIS_LOSS_SHARES_H
#define ANALYSIS_LOSS_SHARES_H

#include "analysis/loss/finding.h"

/* Whether its link's count of packets leaves these out. */
bool loss_is_outside_traffic(const struct finding *finding);
/* Sets each loss's share. */
void shares_set(struct findings *findings, const struct baseline_view *from);
/* What a loss of that owner, scope and direction would be a share of. */
double shares_offered_at(const struct findings *findings, const struct baseline_view *from,
                         const struct device_state *owner, enum source_scope scope,
                         enum stat_dir dir);
/*
 * The packets offered to the device, or with NULL to all: in the directions that have harmful
 * losses, or else the busier one. A packet that IP forwards counts once. NAN if not known.
 */
double shares_offered(const struct findings *findings, const struct baseline_view *from,
                      const struct device_state *device);

#endif
