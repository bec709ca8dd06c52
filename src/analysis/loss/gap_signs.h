/* The gaps that no arithmetic is needed for: what was not read, and drops that nothing counts. */
#ifndef ANALYSIS_LOSS_GAP_SIGNS_H
#define ANALYSIS_LOSS_GAP_SIGNS_H

#include "analysis/loss/finding.h"
#include "analysis/loss/gaps.h"
#include "analysis/loss/rules/match.h"

/* One for each of a device's sources that has a counter of losses that may be short. */
void gaps_add_short_counters(struct gaps *gaps, const struct loss_matches *matches);
/* Whether gaps_add_device() may find any. */
bool device_has_gap_signs(const struct baseline_view *from, const struct device_state *device);
/* Sources that are failing, and a carrier that was lost. */
void gaps_add_device(struct gaps *gaps, const struct baseline_view *from,
                     const struct device_state *device);
/* One for each warning that may stand for packets that were lost. */
void gaps_add_warnings(struct gaps *gaps, const struct findings *findings);
/* Neighbours, fragments, missed events and forgotten links. `device` may be NULL for all. */
void gaps_add_run(struct gaps *gaps, const struct baseline_view *from,
                  const struct device_state *device);
void gaps_add_namespace(struct gaps *gaps, const struct baseline_view *from,
                        const struct device_state *device);

#endif
