#include "sampler/throttle.h"

#include "base/compiler.h"
#include "util/clock.h"

/* A source may take a tenth of the time. */
enum { PERIOD_PER_COST = 10, LEAST_STREAK = 3 };

/* Any reading may take this long: it is what the user asked for. */
#define FREE_COST (50 * MICROSECOND)
/* Nor is any report left without a reading that costs less than this. */
#define COST_WORTH_A_REPORT (2 * MILLISECOND)
/* One slow reading, or a few short ones, may only have waited for a CPU or a lock. */
#define LEAST_STREAK_TIME (20 * MILLISECOND)
#define LONGEST_PERIOD (20 * SECOND)

/* Up to 1, 2 or 5 times a power of ten. */
static int64_t round_up(int64_t period)
{
    for (int64_t power = MICROSECOND;; power *= 10)
        for (int64_t digit = 1; digit <= 5; digit = digit * 5 / 2)
            if (period <= digit * power)
                return digit * power;
}

/* 0 if the wanted one will do. */
static int64_t period_for(int64_t cost, int64_t wanted_period, int64_t interval)
{
    int64_t period = (cost - FREE_COST) * PERIOD_PER_COST;
    if (period <= wanted_period)
        return 0;
    period = period < LONGEST_PERIOD ? round_up(period) : LONGEST_PERIOD;
    if (cost < COST_WORTH_A_REPORT && period > interval)
        period = interval;
    return period > wanted_period ? period : 0;
}

/* It speeds up only with room to spare, so that it does not swing to and fro. */
static int64_t period_with_room(int64_t cost, int64_t wanted_period, int64_t interval)
{
    return period_for(cost + cost / 2, wanted_period, interval);
}

HOT bool throttle_take(struct throttle *throttle, int64_t cost, int64_t wanted_period,
                       int64_t interval)
{
    int direction = 0;
    if (period_for(cost, wanted_period, interval) > throttle->least_period)
        direction = 1;
    else if (throttle->least_period &&
             period_with_room(cost, wanted_period, interval) < throttle->least_period)
        direction = -1;
    if (direction != throttle->direction)
        *throttle = (struct throttle){throttle->least_period, throttle->cost, direction,
                                      .streak_cost = cost};
    if (direction == 0)
        return false;

    /* The reading that speaks least for the change decides its size. */
    if (direction * cost < direction * throttle->streak_cost)
        throttle->streak_cost = cost;
    throttle->streak_time += cost;
    throttle->trial_period = period_with_room(throttle->streak_cost, wanted_period, interval);
    if (++throttle->streak < LEAST_STREAK ||
        (direction > 0 && throttle->streak_time < LEAST_STREAK_TIME))
        return false;
    cost = throttle->streak_cost;
    *throttle = (struct throttle){
        (direction > 0 ? period_for : period_with_room)(cost, wanted_period, interval),
        .cost = cost};
    return true;
}
