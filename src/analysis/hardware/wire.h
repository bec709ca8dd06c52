/* Figures that are worked out from a NIC's counters of its wire: time paused, and bit errors. */
#ifndef ANALYSIS_HARDWARE_WIRE_H
#define ANALYSIS_HARDWARE_WIRE_H

#include "analysis/hardware/health.h"

/* Appends pauses, ECN marks and bit errors. None is a warning, as loss rules give those. */
void health_check_wire(struct health *health, const struct baseline_view *from,
                       const struct device_state *device);
/* The figure that says how bad such a warning is; empty if there is none. */
struct short_text wire_remark(const struct baseline_view *from, const struct device_state *device,
                              enum loss_cause warning);

#endif
