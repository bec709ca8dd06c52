/* Applies the loss rules to one device, or to the host and the namespace. */
#ifndef ANALYSIS_LOSS_LOSS_TALLY_H
#define ANALYSIS_LOSS_LOSS_TALLY_H

#include "analysis/loss/finding.h"
#include "analysis/loss/loss_match.h"

/* Adds a finding for each cause that has counted since the mark. */
void loss_tally(struct findings *findings, const struct baseline_view *from,
                const struct loss_matches *matches);

#endif
