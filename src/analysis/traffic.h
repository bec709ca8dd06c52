/* One direction of a device's traffic, as a whole. */
#ifndef ANALYSIS_TRAFFIC_H
#define ANALYSIS_TRAFFIC_H

#include "query/row.h"

/*
 * From the link counters. Without them, as in a saved dump, from the driver's counters for the
 * device, and only as a last resort from a sum of its queues.
 */
struct traffic {
    struct row packets, bytes;
    struct stat_value drops, errors; /* added up as in /proc/net/dev */
};

struct traffic traffic_of(const struct baseline_view *from, const struct device_state *device,
                          enum stat_dir dir);
/* Only its packets, which costs less. */
struct row traffic_packets(const struct baseline_view *from, const struct device_state *device,
                           enum stat_dir dir);
/* The same for a device that has no link counters, where its queues are listed already. */
struct queue_table;
struct traffic traffic_without_link(const struct baseline_view *from,
                                    const struct device_state *device,
                                    const struct queue_table *queues, enum stat_dir dir);

#define NEAR_SATURATION 0.9

/* 1 is the link's full speed. NAN if the speed is unknown. */
double traffic_link_share(const struct device_state *device, double bits_per_second);

/* Those of its root qdisc, and of any that it had before. The link counters leave them out. */
struct stat_value traffic_qdisc_drops(const struct baseline_view *from,
                                      const struct device_state *device);

#endif
