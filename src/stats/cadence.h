/*
 * Recognises a counter that its NIC refreshes more slowly than we read it, which would otherwise
 * read as zeros and then a spike. Strictly periodic traffic looks the same, and for both the mean
 * over a period is true.
 */
#ifndef STATS_CADENCE_H
#define STATS_CADENCE_H

#include <stdbool.h>
#include <stdint.h>

/* All zeros is the start. */
struct cadence {
    double since_step; /* seconds */
    double period;
    double rate;
    uint16_t steps;
    bool stood_still; /* in the previous sample */
    bool continuous;  /* it broke the pattern once, so its samples are taken as they come */
};

/* Takes one sample and returns the rate to report for it. */
double cadence_rate(struct cadence *cadence, uint64_t increment, double seconds);
/* Seconds between steps, or 0 unless they are known to be regular. */
double cadence_period(const struct cadence *cadence);

#endif
