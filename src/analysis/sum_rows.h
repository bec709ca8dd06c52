/*
 * A sum of counters is added up when it is shown, but its peak, history and histogram must follow
 * every frame: the peaks of its parts may not have come together.
 */
#ifndef ANALYSIS_SUM_ROWS_H
#define ANALYSIS_SUM_ROWS_H

#include "query/row.h"

/* Beside the numbers of queues. */
enum { ALL_QUEUES = -1, WHOLE_DEVICE = -2 };

struct sum_place {
    enum stat_dir dir;
    int32_t queue;
    enum stat_unit unit; /* packets or bytes */
};

struct stat_decl sum_declare(struct sum_place place);
/* Of the sums that are being followed; NULL if there are none. */
struct stat_layout *sums_layout(const struct device_state *device);

/* The sum as a row, with its peak. Its track is NULL if it is not being followed. */
struct row sums_row(const struct baseline_view *from, const struct device_state *device,
                    struct sum_place place, struct stat_value value);

#endif
