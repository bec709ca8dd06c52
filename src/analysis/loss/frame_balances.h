/*
 * A bridge counts no drops, nor need a firewall rule on a device. Theirs show only as more frames
 * coming in than going out.
 */
#ifndef ANALYSIS_LOSS_FRAME_BALANCES_H
#define ANALYSIS_LOSS_FRAME_BALANCES_H

#include "analysis/loss/finding.h"
#include "analysis/loss/gaps.h"

bool device_is_bridge(const struct device_state *device);
/* False if some of its ports are not watched. */
bool bridge_is_watched(const struct monitor *monitor, const struct device_state *bridge);
/* Adds a gap if its ports took in more than left it, and something is set to drop. */
void bridge_explain(struct gaps *gaps, const struct baseline_view *from,
                    const struct device_state *bridge, const struct findings *findings);
/* The same between the links and IP, if a rule on a device can drop without counting. */
void device_hooks_explain(struct gaps *gaps, const struct baseline_view *from,
                          const struct findings *findings);

#endif
