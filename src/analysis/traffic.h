/* One direction of a device's traffic, as a whole. */
#ifndef ANALYSIS_TRAFFIC_H
#define ANALYSIS_TRAFFIC_H

#include "analysis/row.h"

enum { MAX_SIZE_BUCKETS = 24 };

/*
 * From the link counters. Without them, as in a saved dump, from the driver's counters for the
 * device, and only as a last resort from a sum of its queues.
 */
struct traffic {
    struct row packets, bytes;
    struct stat_value drops, errors; /* added up as in /proc/net/dev */
};

struct size_histogram {
    struct row buckets[MAX_SIZE_BUCKETS]; /* rising */
    size_t count;
    uint64_t packets; /* since the mark */
};

struct traffic traffic_of(const struct viewpoint *from, const struct subject *device,
                          enum stat_dir dir);

/* 1 is the link's full speed. NAN if the speed is unknown. */
double traffic_link_share(const struct subject *device, double bits_per_second);

/* With STAT_NO_DIR, the buckets that hold both directions. */
void traffic_sizes(struct size_histogram *sizes, const struct viewpoint *from,
                   const struct subject *device, enum stat_dir dir);

#endif
