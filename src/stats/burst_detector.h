/*
 * Finds bursts in the samples of one packet counter. A run is the stretch whose packets most exceed
 * an allowance (twice the recent level, or the threshold), so it takes in the partial samples at
 * its ends and any short pause within.
 */
#ifndef STATS_BURST_DETECTOR_H
#define STATS_BURST_DETECTOR_H

#include <stdbool.h>
#include <stdint.h>

/* Times are in seconds, and rates in packets a second. */
struct burst_detector_sample {
    uint64_t packets;
    double seconds;
    double sure_rate; /* for the peak */
    double delay;     /* how far the counter may be behind */
    double threshold; /* or 0 */
    bool has_drops;
};

struct burst_run {
    uint64_t packets;
    double seconds, peak;
};

/* All zeros is the start. */
struct burst_detector {
    double level;
    double shortfall;         /* of late, which a sender that was held up will make good */
    double age;               /* since the start, or since the counter was last out of view */
    uint64_t drops_usual_for; /* so many more packets, after a drop outside any burst */
    bool is_running;

    struct burst_run run;  /* up to its last rise */
    struct burst_run tail; /* since then */
    double tail_excess, excess, longest_pause;
    double age_at_start, credit;
    bool has_drops;
};

enum burst_detector_change {
    RUN_BEGINS = 1 << 0,  /* a run begins with this sample */
    RUN_EXTENDS = 1 << 1, /* it reaches to the end of this sample */
    RUN_IS_BURST = 1 << 2 /* it is over, and `run` holds a burst until the next sample */
};

/* Returns a set of burst_detector_change. */
unsigned burst_detector_take(struct burst_detector *detector,
                             const struct burst_detector_sample *sample);
/* For the end of watching: true if a run that has all but ended is a burst. */
bool burst_detector_finish(struct burst_detector *detector,
                           const struct burst_detector_sample *last);

#endif
