/* Histograms of unsigned values, with logarithmic or explicit bucket bounds. */
#ifndef STATS_HISTOGRAM_H
#define STATS_HISTOGRAM_H

#include <stdbool.h>
#include <stdint.h>

enum histogram_scale { HISTOGRAM_LOG, HISTOGRAM_EXPLICIT };

/* Buckets are inclusive and cover 0 to UINT64_MAX: the last one is open-ended. */
struct histogram_shape {
    enum histogram_scale scale;
    uint32_t buckets;
    unsigned precision;     /* log: 2^precision buckets for each power of two */
    const uint64_t *bounds; /* explicit, borrowed: rising upper bounds of all but the last bucket */
};

#define HISTOGRAM_LOG_SHAPE(bits)                                                                  \
    {                                                                                              \
        .scale = HISTOGRAM_LOG, .buckets = (65U - (bits)) << (bits), .precision = (bits)           \
    }

struct histogram_shape histogram_explicit(const uint64_t *bounds, uint32_t count);
bool histogram_shape_valid(const struct histogram_shape *shape);
uint32_t histogram_bucket_of(const struct histogram_shape *shape, uint64_t value);
uint64_t histogram_low(const struct histogram_shape *shape, uint32_t bucket);
uint64_t histogram_high(const struct histogram_shape *shape, uint32_t bucket);

/*
 * Counts by bucket; all zeros is an empty histogram. Only the span of buckets in use is stored,
 * with bucket 0 apart, so that a fine histogram of an idle or steady rate costs a few bytes.
 */
struct histogram {
    uint64_t total;
    uint64_t lowest; /* the count of bucket 0 */
    uint32_t first, length;
    uint64_t *counts;
};

/* These two return 0 or -ENOMEM. */
int histogram_add(struct histogram *histogram, uint32_t bucket, uint64_t count);
int histogram_merge(struct histogram *into, const struct histogram *from);

/*
 * Makes room for the bucket, and if that takes memory, for `margin` more on either side. An empty
 * histogram moves what it has. Returns 0 or -ENOMEM.
 */
int histogram_make_room(struct histogram *histogram, uint32_t bucket, uint32_t margin);

uint64_t histogram_count(const struct histogram *histogram, uint32_t bucket);
/* Empties it and keeps its memory. */
void histogram_clear(struct histogram *histogram);
void histogram_free(struct histogram *histogram);

/* Finds the bucket holding the nearest-rank percentile (0 to 100). False if there are no values. */
bool histogram_percentile(const struct histogram *histogram, double percent, uint32_t *bucket);

#endif
