#include "stats/histogram.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/compiler.h"

enum { MAX_PRECISION = 10 };

struct histogram_shape histogram_explicit(const uint64_t *bounds, uint32_t count)
{
    return (struct histogram_shape){
        .scale = HISTOGRAM_EXPLICIT, .buckets = count + 1, .bounds = bounds};
}

bool histogram_shape_valid(const struct histogram_shape *shape)
{
    if (shape->buckets == 0)
        return false;
    if (shape->scale == HISTOGRAM_LOG)
        return shape->precision <= MAX_PRECISION && shape->buckets <= (65 - shape->precision)
                                                                          << shape->precision;
    for (uint32_t i = 0; i + 1 < shape->buckets; i++)
        if (shape->bounds[i] == UINT64_MAX || (i > 0 && shape->bounds[i] <= shape->bounds[i - 1]))
            return false;
    return true;
}

static uint64_t log_bucket_of(unsigned precision, uint64_t value)
{
    if (value >> precision == 0)
        return value;
    unsigned shift = 63 - (unsigned)__builtin_clzll(value) - precision;
    return ((uint64_t)shift << precision) + (value >> shift);
}

static uint32_t explicit_bucket_of(const struct histogram_shape *shape, uint64_t value)
{
    uint32_t low = 0;
    uint32_t high = shape->buckets - 1;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (value <= shape->bounds[middle])
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

HOT uint32_t histogram_bucket_of(const struct histogram_shape *shape, uint64_t value)
{
    if (shape->scale == HISTOGRAM_EXPLICIT)
        return explicit_bucket_of(shape, value);
    uint64_t bucket = log_bucket_of(shape->precision, value);
    return bucket < shape->buckets ? (uint32_t)bucket : shape->buckets - 1;
}

uint64_t histogram_low(const struct histogram_shape *shape, uint32_t bucket)
{
    if (shape->scale == HISTOGRAM_EXPLICIT)
        return bucket ? shape->bounds[bucket - 1] + 1 : 0;
    uint32_t octave = bucket >> shape->precision;
    if (octave == 0)
        return bucket;
    return (uint64_t)(bucket - ((octave - 1) << shape->precision)) << (octave - 1);
}

uint64_t histogram_high(const struct histogram_shape *shape, uint32_t bucket)
{
    return bucket + 1 < shape->buckets ? histogram_low(shape, bucket + 1) - 1 : UINT64_MAX;
}

HOT static int cover(struct histogram *histogram, uint32_t bucket)
{
    uint32_t first = histogram->length ? histogram->first : bucket;
    uint32_t end = first + histogram->length;
    if (bucket >= first && bucket < end)
        return 0;
    uint32_t new_first = bucket < first ? bucket : first;
    uint32_t new_end = bucket >= end ? bucket + 1 : end;
    uint64_t *counts = calloc(new_end - new_first, sizeof *counts);
    if (!counts)
        return -ENOMEM;
    if (histogram->length)
        memcpy(counts + (first - new_first), histogram->counts, histogram->length * sizeof *counts);
    free(histogram->counts);
    histogram->counts = counts;
    histogram->first = new_first;
    histogram->length = new_end - new_first;
    return 0;
}

HOT int histogram_make_room(struct histogram *histogram, uint32_t bucket, uint32_t margin)
{
    if (bucket - histogram->first < histogram->length)
        return 0;
    if (histogram->total == histogram->lowest && histogram->length > 2 * margin) {
        histogram->first = bucket > histogram->length / 2 ? bucket - histogram->length / 2 : 1;
        return 0;
    }
    int result = cover(histogram, bucket + margin);
    return result ? result : cover(histogram, bucket > margin ? bucket - margin : 1);
}

HOT int histogram_add(struct histogram *histogram, uint32_t bucket, uint64_t count)
{
    if (bucket == 0) {
        histogram->lowest += count;
    } else if (count) {
        if (cover(histogram, bucket))
            return -ENOMEM;
        histogram->counts[bucket - histogram->first] += count;
    }
    histogram->total += count;
    return 0;
}

int histogram_merge(struct histogram *into, const struct histogram *from)
{
    if (from->length && (cover(into, from->first) || cover(into, from->first + from->length - 1)))
        return -ENOMEM;
    for (uint32_t i = 0; i < from->length; i++)
        into->counts[from->first + i - into->first] += from->counts[i];
    into->lowest += from->lowest;
    into->total += from->total;
    return 0;
}

uint64_t histogram_count(const struct histogram *histogram, uint32_t bucket)
{
    if (bucket == 0)
        return histogram->lowest;
    uint32_t offset = bucket - histogram->first;
    return offset < histogram->length ? histogram->counts[offset] : 0;
}

void histogram_clear(struct histogram *histogram)
{
    if (histogram->length)
        memset(histogram->counts, 0, histogram->length * sizeof *histogram->counts);
    histogram->total = histogram->lowest = 0;
}

void histogram_free(struct histogram *histogram)
{
    free(histogram->counts);
    *histogram = (struct histogram){0};
}

bool histogram_percentile(const struct histogram *histogram, double percent, uint32_t *bucket)
{
    if (histogram->total == 0)
        return false;
    /* The margin keeps 99.9% of 1000 at rank 999, which binary rounding would push to 1000. */
    double rank = (double)histogram->total * percent / 100 - 1e-9;
    uint64_t seen = histogram->lowest;
    *bucket = 0;
    for (uint32_t i = 0; i < histogram->length && (!seen || (double)seen < rank); i++) {
        seen += histogram->counts[i];
        if (histogram->counts[i])
            *bucket = histogram->first + i;
    }
    return true;
}
