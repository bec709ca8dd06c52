/* Counts at a bounded number of moments that span a run of any length, for plots. */
#ifndef ANALYSIS_EPISODES_SERIES_H
#define ANALYSIS_EPISODES_SERIES_H

#include "monitor/monitor.h"

enum { MAX_POINTS = 240, MAX_SERIES = 32 };

struct series_point {
    int64_t time, wall;
    uint64_t lost;
};

struct device_series {
    uint32_t device_id;
    uint64_t revision;
    double packets[MAX_POINTS][2]; /* received and sent; NAN where it is not known */
};

/* When full, every other point goes. All zeros is empty. */
struct series {
    struct series_point points[MAX_POINTS];
    size_t count;
    int64_t step;
    struct device_series *devices[MAX_SERIES];
    size_t device_count;
};

/* Adds a point if one is due, or if `is_needed`. */
void series_follow(struct series *series, const struct monitor *monitor, uint64_t lost,
                   bool is_needed);
/* The first devices are followed anyway. Others are from now on, while there is room. */
void series_add_device(struct series *series, uint32_t device_id);
/* What a point would hold now. */
double series_packets(const struct monitor *monitor, uint32_t device_id, enum stat_dir dir);
void series_clear(struct series *series);

#endif
