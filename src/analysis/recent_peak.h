/* The highest rate of the last minute, which outlasts the time between two scrapes. */
#ifndef ANALYSIS_RECENT_PEAK_H
#define ANALYSIS_RECENT_PEAK_H

#include "stats/set.h"

enum { RECENT_PEAK_SLOTS = 13 };

/* All zeros is empty. */
struct recent_peak {
    struct {
        int64_t time; /* of its latest sample */
        double rate;
    } slots[RECENT_PEAK_SLOTS];
    bool is_used[RECENT_PEAK_SLOTS], is_ambiguous[RECENT_PEAK_SLOTS]; /* apart, to save padding */
};

/* Takes a counter's value in one frame. */
void recent_peak_add(struct recent_peak *peak, int64_t time, const struct stat_value *value);
/* Of the frames of the last 60 to 65 seconds; NAN if none had a rate. */
double recent_peak_at(const struct recent_peak *peak, int64_t time);
/* Whether any of those rates may have come from a slow refresh rather than a burst. */
bool recent_peak_is_ambiguous(const struct recent_peak *peak, int64_t time);

#endif
