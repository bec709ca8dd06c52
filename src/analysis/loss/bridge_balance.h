/* A bridge counts no drops, so they show only as more frames coming in than going out. */
#ifndef ANALYSIS_LOSS_BRIDGE_BALANCE_H
#define ANALYSIS_LOSS_BRIDGE_BALANCE_H

#include "analysis/loss/finding.h"
#include "analysis/loss/gaps.h"

bool device_is_bridge(const struct device_state *device);
/* False if some of its ports are not watched. */
bool bridge_is_watched(const struct monitor *monitor, const struct device_state *bridge);
/* Adds a gap if its ports took in more than left it, and something is set to drop. */
void bridge_explain(struct gaps *gaps, const struct baseline_view *from,
                    const struct device_state *bridge, const struct findings *findings);

#endif
