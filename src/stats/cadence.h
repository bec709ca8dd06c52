/*
 * Recognises a counter that its NIC refreshes more slowly than we read it, which would otherwise
 * read as zeros and then a spike. Strictly periodic traffic looks the same, and for both the mean
 * over a period is true.
 */
#ifndef STATS_CADENCE_H
#define STATS_CADENCE_H

#include <stdbool.h>
#include <stdint.h>

/* All zeros is the start. Times are in seconds. */
struct cadence {
    double since_step, period, rate;
    double step_samples[2]; /* the lengths of the samples that held the last two steps */
    double longest_period;  /* that is still possible; 0 for any */
    uint64_t last_step;
    uint16_t steps;       /* in the present run of regular ones */
    uint8_t busy_samples; /* in a row */
};

struct cadence_sample {
    double rate;
    bool begins_run;   /* if the run proves regular, the rates from here on were spikes */
    bool confirms_run; /* it has */
};

/* Steps under `least_step`, such as keepalives, are no evidence of a period. */
struct cadence_sample cadence_take(struct cadence *cadence, uint64_t increment, double seconds,
                                   uint64_t least_step);
/* Seconds between steps, or 0 unless they are known to be regular. */
double cadence_period(const struct cadence *cadence);

#endif
