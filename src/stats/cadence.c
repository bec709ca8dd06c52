#include "stats/cadence.h"

#include <math.h>

/* Three steps make two gaps that can be compared. */
enum { STEPS_TO_BE_SURE = 3, STEPS_AVERAGED = 32 };

/* The slowest refresh known in a driver is gve's, at 20 s. */
#define LONGEST_PERIOD 25.0

double cadence_period(const struct cadence *cadence)
{
    return !cadence->continuous && cadence->steps >= STEPS_TO_BE_SURE ? cadence->period : 0;
}

/* A step is seen up to one sample late, and timers drift. */
static double tolerance(const struct cadence *cadence, double sample_seconds)
{
    return fmin(1.1 * sample_seconds + 0.05 * cadence->period, 0.6 * cadence->period);
}

static void take_step(struct cadence *cadence, double sample_seconds)
{
    double gap = cadence->since_step;
    cadence->since_step = 0;
    if (cadence->steps == 0) {
        cadence->steps = 1;
        return;
    }
    double error = cadence->steps > 1 ? gap - cadence->period : 0;
    double allowed = tolerance(cadence, sample_seconds);
    /* Once the period is known, a longer gap is only a pause in the traffic. */
    if (error > allowed && cadence_period(cadence) > 0)
        return;
    if (!cadence->stood_still || fabs(error) > allowed || gap > LONGEST_PERIOD) {
        cadence->continuous = true;
        return;
    }
    cadence->period += (gap - cadence->period) / cadence->steps;
    if (cadence->steps < STEPS_AVERAGED)
        cadence->steps++;
}

double cadence_rate(struct cadence *cadence, uint64_t increment, double seconds)
{
    if (cadence->continuous)
        return (double)increment / seconds;
    cadence->since_step += seconds;
    if (increment)
        take_step(cadence, seconds);
    cadence->stood_still = increment == 0;

    double period = cadence_period(cadence);
    if (period == 0)
        return (double)increment / seconds;
    if (increment)
        cadence->rate = (double)increment / fmax(period, seconds);
    else if (cadence->since_step > period + tolerance(cadence, seconds))
        cadence->rate = 0;
    return cadence->rate;
}
