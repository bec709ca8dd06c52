/* Slows down a source whose readings are costly, as they may hold the kernel's rtnl lock. */
#ifndef SAMPLER_THROTTLE_H
#define SAMPLER_THROTTLE_H

#include <stdbool.h>
#include <stdint.h>

/* All zeros is a source that is read as often as wanted. Times are in nanoseconds. */
struct throttle {
    int64_t least_period; /* or 0 */
    int64_t cost;         /* that led to it */

    /* The latest readings, which all called for a change in the same direction. */
    int direction;
    unsigned streak;
    int64_t streak_time, streak_cost, trial_period;
};

/* Takes the time that a reading took. True if that changes the period. */
bool throttle_take(struct throttle *throttle, int64_t cost, int64_t wanted_period,
                   int64_t interval);

/* Whether a reading's cost is worth finding out with care. */
static inline bool throttle_is_in_question(const struct throttle *throttle)
{
    return throttle->least_period || throttle->direction;
}

/* After a cheap reading the next ones come soon, to see if it lasts. */
static inline int64_t throttle_period(const struct throttle *throttle, int64_t wanted_period)
{
    int64_t least = throttle->direction < 0 ? throttle->trial_period : throttle->least_period;
    return least > wanted_period ? least : wanted_period;
}

#endif
