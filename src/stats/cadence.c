#include "stats/cadence.h"

#include <math.h>

/* Three steps make two gaps that can be compared. */
enum { STEPS_TO_BE_SURE = 3, STEPS_AVERAGED = 32, SIMILAR_WITHIN = 4 };

/* The slowest refresh known in a driver is gve's, at 20 s. */
#define LONGEST_PERIOD 25.0
#define DRIFT 0.05

double cadence_period(const struct cadence *cadence)
{
    return cadence->steps >= STEPS_TO_BE_SURE ? cadence->period : 0;
}

/* A step is seen up to one sample late, and timers drift. */
static double tolerance(double period, double sample_seconds)
{
    return fmin(1.1 * sample_seconds + DRIFT * period, 0.6 * period);
}

/* Steps in three samples in a row mean that two periods fit in those. */
static void note_busy_sample(struct cadence *cadence, double seconds)
{
    if (cadence->busy_samples < STEPS_TO_BE_SURE)
        cadence->busy_samples++;
    double bound = (cadence->step_samples[0] + cadence->step_samples[1] + seconds) / 2;
    if (cadence->busy_samples == STEPS_TO_BE_SURE &&
        (cadence->longest_period == 0 || bound < cadence->longest_period))
        cadence->longest_period = bound;
}

static bool is_possible(const struct cadence *cadence, double period)
{
    return period <= (cadence->longest_period > 0 ? cadence->longest_period : LONGEST_PERIOD);
}

/* Once the period is known, a late step is only a pause in the traffic, and any size will do. */
static bool keeps_period(const struct cadence *cadence)
{
    double longest_gap = cadence->since_step + cadence->step_samples[0];
    return is_possible(cadence, cadence->period) &&
           longest_gap >= (1 - 2 * DRIFT) * cadence->period;
}

static bool extends_run(const struct cadence *cadence, uint64_t step, double seconds,
                        uint64_t least_step)
{
    double gap = cadence->since_step;
    bool similar = step >= least_step && step / SIMILAR_WITHIN <= cadence->last_step &&
                   cadence->last_step / SIMILAR_WITHIN <= step;
    /* One gap can be a sample too long and the next a sample too short. */
    bool regular = cadence->steps == 1 ||
                   fabs(gap - cadence->period) <= tolerance(cadence->period, 2 * seconds);
    return cadence->steps > 0 && cadence->busy_samples == 1 && similar && regular &&
           is_possible(cadence, gap);
}

static void take_step(struct cadence *cadence, uint64_t step, double seconds, uint64_t least_step)
{
    note_busy_sample(cadence, seconds);
    bool known = cadence_period(cadence) > 0;
    double error = cadence->since_step - cadence->period;
    if (!(known ? keeps_period(cadence) : extends_run(cadence, step, seconds, least_step))) {
        cadence->steps = 1;
    } else if (!known || fabs(error) <= tolerance(cadence->period, seconds)) {
        cadence->period += error / cadence->steps;
        if (cadence->steps < STEPS_AVERAGED)
            cadence->steps++;
    }
    cadence->since_step = 0;
    cadence->last_step = step;
    cadence->step_samples[1] = cadence->step_samples[0];
    cadence->step_samples[0] = seconds;
}

struct cadence_sample cadence_take(struct cadence *cadence, uint64_t increment, double seconds,
                                   uint64_t least_step)
{
    bool was_known = cadence_period(cadence) > 0;
    cadence->since_step += seconds;
    if (increment)
        take_step(cadence, increment, seconds, least_step);
    else
        cadence->busy_samples = 0;

    double period = cadence_period(cadence);
    if (period == 0)
        return (struct cadence_sample){(double)increment / seconds,
                                       .begins_run = increment && cadence->steps == 1};
    /* A long sample may hold as many refreshes as fit in it. */
    if (increment)
        cadence->rate = (double)increment / (period * fmax(1, ceil(seconds / period - DRIFT)));
    else if (cadence->since_step > period + tolerance(period, seconds))
        cadence->rate = 0;
    return (struct cadence_sample){cadence->rate, .confirms_run = !was_known};
}
