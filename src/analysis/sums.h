/*
 * A sum of counters is added up when it is shown, but its peak, history and histogram must follow
 * every frame: the peaks of its parts may not have come together.
 */
#ifndef ANALYSIS_SUMS_H
#define ANALYSIS_SUMS_H

#include "query/row.h"

/* Beside the numbers of queues. */
enum { ALL_QUEUES = -1, WHOLE_DEVICE = -2 };

struct sum_place {
    enum stat_dir dir;
    int32_t queue;
    enum stat_unit unit; /* packets or bytes */
};

/* The sum as a row, with its peak. Its track is NULL if it is not being followed. */
struct row sums_row(const struct baseline_view *from, const struct device_state *device,
                    struct sum_place place, struct stat_value value);

/* The rates of the device's sums in the latest frame; NULL if it has none. */
struct source_block *sums_measure(const struct monitor *monitor, const struct device_state *device);

#endif
