/*
 * Recognises a counter that its NIC refreshes more slowly than we read it, which would otherwise
 * read as zeros and then a spike. Strictly periodic traffic looks the same, and for both the mean
 * over a period is true.
 */
#ifndef STATS_REFRESH_DETECTOR_H
#define STATS_REFRESH_DETECTOR_H

#include <stdbool.h>
#include <stdint.h>

/* All zeros is the start. Times are in seconds. */
struct refresh_detector {
    double since_step, last_gap, period, rate;
    double step_samples[2]; /* the lengths of the samples that held the last two steps */
    double longest_period;  /* that is still possible; 0 for any */
    double resolution;      /* the shortest time in which it was seen to move thrice; or 0 */
    uint64_t last_step;
    uint16_t steps;       /* in the present run of regular ones */
    uint8_t busy_samples; /* in a row */
    bool has_period;
    bool is_stated; /* the period is that of its driver's facts */
    bool lags;      /* by its driver's facts, or by a step beyond the link's speed */
    bool has_leapt; /* its last step was large, and came after a pause */
};

struct refresh_detector_step {
    uint64_t increment;
    double seconds;
    double period, interval; /* how often we mean to read, and to report */
    double lag;              /* the longest that the driver may hold counts back, or 0 */
    double ceiling;          /* the most that the link can add in a second, or 0 */
    uint64_t least_step;     /* smaller ones, such as keepalives, are no evidence of a period */
    bool follows_rest;       /* the sample before it saw no movement */
};

struct refresh_detector_sample {
    double rate;       /* towards the mean */
    double sure_rate;  /* what was reached at least, for peaks and histograms */
    bool begins_run;   /* if the run proves regular, the rates from here on were spikes */
    bool confirms_run; /* it has */
};

/* Starts from a declaration's `refresh_ms`, for a counter that is read every `period`. */
struct refresh_detector refresh_detector_start(int refresh_ms, double period);
struct refresh_detector_sample refresh_detector_take(struct refresh_detector *refresh,
                                                     const struct refresh_detector_step *step);

/* Seconds between steps, or 0 unless they are known to be regular. */
double refresh_detector_period(const struct refresh_detector *refresh);
/* How long before its sample a step's packets may have come: 0 if it is live, or INFINITY. */
double refresh_detector_delay(const struct refresh_detector *refresh, double period);
/* Whether its steps could as well be refreshes as bursts. */
bool refresh_detector_is_ambiguous(const struct refresh_detector *refresh, double period);

#endif
