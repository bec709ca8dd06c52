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
    int64_t streak_time, streak_cost, trial_period;
};

/* Takes the time that a reading took. True if that changes the pace. */
bool pace_take(struct pace *pace, int64_t cost, int64_t wanted_period, int64_t interval);

/* Whether a reading's cost is worth finding out with care. */
static inline bool pace_is_in_question(const struct pace *pace)
{
    return pace->least_period || pace->direction;
}

/* After a cheap reading the next ones come soon, to see if it lasts. */
static inline int64_t pace_period(const struct pace *pace, int64_t wanted_period)
{
    int64_t least = pace->direction < 0 ? pace->trial_period : pace->least_period;
    return least > wanted_period ? least : wanted_period;
}

#endif
