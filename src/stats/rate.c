#include "stats/rate.h"

#include <math.h>

#include "base/compiler.h"

/* Rates are stored in fixed point, so that one packet an hour still has a bucket of its own. */
#define RATE_SCALE 0x1p18

enum { PREAMBLE_AND_GAP_BYTES = 20, FCS_BYTES = 4 };

static const struct histogram_shape rate_shape = HISTOGRAM_LOG_SHAPE(5);

HOT uint32_t rate_bucket(double per_second)
{
    double scaled = per_second * RATE_SCALE;
    uint64_t whole = scaled < 0x1p64 ? (uint64_t)scaled : UINT64_MAX;
    return histogram_bucket_of(&rate_shape, whole + (whole < UINT64_MAX && (double)whole < scaled));
}

double rate_of_bucket(uint32_t bucket)
{
    double low = (double)histogram_low(&rate_shape, bucket);
    double high = (double)histogram_high(&rate_shape, bucket);
    return (low + high) / 2 / RATE_SCALE;
}

double rate_percentile(const struct histogram *rates, double percent, double peak)
{
    uint32_t bucket;
    if (!histogram_percentile(rates, percent, &bucket))
        return NAN;
    return fmin(rate_of_bucket(bucket), peak);
}

double wire_rate(double bytes_per_second, double packets_per_second, enum stat_fcs fcs)
{
    int overhead = PREAMBLE_AND_GAP_BYTES + (fcs == STAT_FCS_INCLUDED ? 0 : FCS_BYTES);
    return 8 * (bytes_per_second + packets_per_second * overhead);
}
