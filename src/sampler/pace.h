/* Slows down a source whose readings are costly, as they may hold the kernel's rtnl lock. */
#ifndef SAMPLER_PACE_H
#define SAMPLER_PACE_H

#include <stdbool.h>
#include <stdint.h>

/* All zeros is a source that is read as often as wanted. Times are in nanoseconds. */
struct pace {
    int64_t least_period; /* or 0 */
    int64_t cost;         /* that led to it */

    /* The latest readings, which all called for a change in the same direction. */
    int direction;
    unsigned streak;
    int64_t streak_time, streak_cost;
};

/* Takes the time that a reading took. True if that changes the pace. */
bool pace_take(struct pace *pace, int64_t cost, int64_t wanted_period, int64_t interval);

static inline int64_t pace_period(const struct pace *pace, int64_t wanted_period)
{
    return pace->least_period > wanted_period ? pace->least_period : wanted_period;
}

#endif
