/* A device's histogram of frame sizes. */
#ifndef ANALYSIS_SIZES_H
#define ANALYSIS_SIZES_H

#include "query/row.h"

enum { MAX_SIZE_BUCKETS = 24 };

struct size_histogram {
    struct row buckets[MAX_SIZE_BUCKETS]; /* rising */
    size_t count;
    uint64_t packets; /* since the mark */
};

/* With STAT_NO_DIR, the buckets that hold both directions. */
void sizes_of(struct size_histogram *sizes, const struct baseline_view *from,
              const struct device_state *device, enum stat_dir dir);

#endif
