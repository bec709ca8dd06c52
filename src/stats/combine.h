/* Combining the same stat across peers or shards. */
#ifndef STATS_COMBINE_H
#define STATS_COMBINE_H

#include "stats/set.h"

enum stat_combination {
    STAT_AGGREGATE, /* a typical peer: gauges are averaged, peaks take the highest */
    STAT_SUM,       /* gauges and peaks are added */
    /*
     * Parts of one thing. Peaks are dropped, as their sum may never have happened: pass the result
     * to a baseline, which takes the peak of the sum.
     */
    STAT_SHARDS,
};

/* One step of a sum of two readings; min and max keep their meaning. */
uint64_t stat_fold(enum stat_kind kind, uint64_t a, uint64_t b);

/* Absent parts are left out; with none present the result is absent. */
struct stat_value stat_combine(enum stat_kind kind, enum stat_combination how,
                               const struct stat_value *parts, size_t count);

/* Two counters as shards of one. */
struct stat_value stat_add_counts(struct stat_value a, struct stat_value b);

/* Fills in each of the result's stats from the parts that have it. Returns 0 or -ENOMEM. */
int stat_set_combine(struct stat_set *result, enum stat_combination how,
                     const struct stat_set *const *parts, size_t count);

#endif
