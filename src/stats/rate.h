/* Rate histograms and wire rates. */
#ifndef STATS_RATE_H
#define STATS_RATE_H

#include "stats/layout.h"

/* The one shape of rate histograms: bucket 0 is idle, and the others are about 3% wide at most. */
uint32_t rate_bucket(double per_second);
/* The rate in the middle of a bucket. */
double rate_of_bucket(uint32_t bucket);
/* Within 2% of the true percentile and never above `peak`; NAN if there are no samples. */
double rate_percentile(const struct histogram *rates, double percent, double peak);

/* Bits a second on an Ethernet wire. An unknown FCS is taken as left out. */
double wire_rate(double bytes_per_second, double packets_per_second, enum stat_fcs fcs);

#endif
