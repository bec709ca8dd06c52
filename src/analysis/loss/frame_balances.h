/*
 * A bridge counts no drops, nor need a firewall rule on a device. Theirs show only as more frames
 * coming in than going out.
 */
#ifndef ANALYSIS_LOSS_FRAME_BALANCES_H
#define ANALYSIS_LOSS_FRAME_BALANCES_H

#include "analysis/loss/finding.h"
#include "analysis/loss/gaps.h"
#include "analysis/loss/readings/link_facts.h"

bool device_is_bridge(const struct device_state *device);
/* How many of its ports are not watched, and the gap that they leave. */
size_t bridge_unread_ports(const struct monitor *monitor, const struct link_index *links,
                           const struct device_state *bridge);
void bridge_explain_unread(struct gaps *gaps, const struct baseline_view *from,
                           const struct device_state *bridge, size_t ports);
/* With all of them watched: a gap if they took in more than left, and something is set to drop. */
void bridge_explain(struct gaps *gaps, const struct baseline_view *from,
                    const struct link_index *links, const struct device_state *bridge,
                    const struct findings *findings);
/* The same between the links and IP, if a rule on a device can drop without counting. */
void device_hooks_explain(struct gaps *gaps, const struct baseline_view *from,
                          const struct findings *findings);

#endif
