/* Which links see the same packets, because one is stacked on another. */
#ifndef ANALYSIS_STACKING_H
#define ANALYSIS_STACKING_H

#include "frame/device.h"

struct stacked_device {
    const struct device *device;
    bool is_counted;
    bool is_held; /* the counters of others hold all of its own, drops too */
};

/*
 * Marks the devices whose counters add up to the traffic of them all with no packet counted twice:
 * a bond rather than its members, a bridge's ports rather than the bridge or their far ends, a link
 * rather than its VLANs, and tunnels only if there is nothing that they could run over.
 */
void stacking_choose(const struct device_list *links, struct stacked_device *devices, size_t count);

#endif
