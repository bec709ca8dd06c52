#include "stats/cadence.h"

#include <math.h>

#include "stats/layout.h"

/* Three steps make two gaps that can be compared. */
enum { STEPS_TO_BE_SURE = 3, STEPS_AVERAGED = 32, SIMILAR_WITHIN = 4, MANY_STEPS = 20 };

/* The slowest refresh known in a driver is gve's, at 20 s. */
#define LONGEST_PERIOD 25.0
/* What fast samples see come more often than this is batches of packets. */
#define SHORTEST_PERIOD 0.02
#define DRIFT 0.05

/* Three samples in a row, and some leeway. */
#define LIVE_WITHIN_SAMPLES 3.0
#define AT_ONCE 1e-9
/* A driver counts a whole batch at once, which took the link this long at most. */
#define LONGEST_BATCH 0.01
#define CEILING_MARGIN 1.1

struct cadence cadence_start(int refresh_ms, double period)
{
    if (refresh_ms == STAT_REFRESH_LIVE)
        return (struct cadence){.longest_period = AT_ONCE, .resolution = AT_ONCE};
    double refresh = refresh_ms / 1e3;
    /* A sample that may hold one refresh or two cannot be divided by the period. */
    if (refresh < (1 + DRIFT) * period)
        return (struct cadence){.lags = refresh_ms != STAT_REFRESH_UNKNOWN};
    return (struct cadence){.since_step = refresh,
                            .period = refresh,
                            .steps = STEPS_TO_BE_SURE,
                            .has_period = true,
                            .lags = true};
}

double cadence_period(const struct cadence *cadence)
{
    return cadence->has_period ? cadence->period : 0;
}

double cadence_delay(const struct cadence *cadence, double period)
{
    if (cadence->has_period || cadence->resolution == 0)
        return INFINITY;
    return cadence->resolution <= LIVE_WITHIN_SAMPLES * period ? 0 : cadence->resolution;
}

bool cadence_is_ambiguous(const struct cadence *cadence, double period)
{
    if (cadence->has_period)
        return !cadence->lags || cadence->steps < STEPS_TO_BE_SURE;
    return cadence->has_leapt && cadence_delay(cadence, period) > STAT_LONGEST_BURST_DELAY;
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

static bool is_fast(const struct cadence_step *step)
{
    return step->period < step->interval;
}

static bool is_possible(const struct cadence *cadence, double period)
{
    return period <= (cadence->longest_period > 0 ? cadence->longest_period : LONGEST_PERIOD) &&
           (cadence->resolution == 0 || period <= cadence->resolution);
}

/* Once the period is known, a late step is only a pause in the traffic, and any size will do. */
static bool keeps_period(const struct cadence *cadence, const struct cadence_step *step)
{
    double longest_gap = cadence->since_step + cadence->step_samples[0];
    return is_possible(cadence, cadence->period) && step->period < cadence->period &&
           longest_gap >= (1 - 2 * DRIFT) * cadence->period;
}

static bool extends_run(const struct cadence *cadence, const struct cadence_step *step)
{
    double gap = cadence->since_step;
    bool similar = step->increment >= step->least_step &&
                   step->increment / SIMILAR_WITHIN <= cadence->last_step &&
                   cadence->last_step / SIMILAR_WITHIN <= step->increment;
    /* One gap can be a sample too long and the next a sample too short. */
    bool regular = cadence->steps == 1 ||
                   fabs(gap - cadence->period) <= tolerance(cadence->period, 2 * step->seconds);
    return cadence->steps > 0 && cadence->busy_samples == 1 && similar && regular &&
           is_possible(cadence, gap) && (!is_fast(step) || gap >= SHORTEST_PERIOD);
}

/* What the link could not have carried in that time outweighs all that spoke for a live counter. */
static void note_excess(struct cadence *cadence, const struct cadence_step *step)
{
    if (cadence->lags || !step->follows_rest || step->ceiling == 0 ||
        (double)step->increment <= step->ceiling * (CEILING_MARGIN * step->seconds + LONGEST_BATCH))
        return;
    cadence->lags = true;
    cadence->longest_period = cadence->resolution = 0;
}

/* Two readers can make a driver refresh twice in quick succession, so one short gap proves nothing.
 */
static void note_gap(struct cadence *cadence)
{
    double gap = cadence->last_step ? cadence->since_step : INFINITY;
    double window = cadence->last_gap + gap;
    if (isfinite(window) && (cadence->resolution == 0 || window < cadence->resolution))
        cadence->resolution = window;
    cadence->last_gap = gap;
}

static void take_step(struct cadence *cadence, const struct cadence_step *step)
{
    note_excess(cadence, step);
    note_gap(cadence);
    note_busy_sample(cadence, step->seconds);
    double error = cadence->since_step - cadence->period;
    if (!(cadence->has_period ? keeps_period(cadence, step) : extends_run(cadence, step))) {
        cadence->steps = 1;
    } else if (!cadence->has_period ||
               (cadence->last_step && fabs(error) <= tolerance(cadence->period, step->seconds))) {
        cadence->period += error / cadence->steps;
        if (cadence->steps < STEPS_AVERAGED)
            cadence->steps++;
    }
    /* Where a spike would be far out, one gap is enough to be going on with. */
    cadence->has_period = cadence->steps >= STEPS_TO_BE_SURE - (cadence->lags || is_fast(step));
    cadence->has_leapt = step->follows_rest && step->increment >= step->least_step;
    cadence->since_step = 0;
    cadence->last_step = step->increment;
    cadence->step_samples[1] = cadence->step_samples[0];
    cadence->step_samples[0] = step->seconds;
}

/* It all came since the step before, and within the counter's delay. */
static double sure_rate(const struct cadence *cadence, const struct cadence_step *step)
{
    double spread = fmin(cadence->last_gap, cadence_delay(cadence, step->period));
    double seconds =
        is_fast(step) ? fmax(step->seconds, fmin(spread, step->interval)) : step->seconds;
    double rate = (double)step->increment / seconds;
    return step->ceiling > 0 && (is_fast(step) || cadence->lags) ? fmin(rate, step->ceiling) : rate;
}

struct cadence_sample cadence_take(struct cadence *cadence, const struct cadence_step *step)
{
    bool was_known = cadence->has_period;
    cadence->since_step += step->seconds;
    if (step->increment)
        take_step(cadence, step);
    else
        cadence->busy_samples = 0;

    double period = cadence_period(cadence);
    if (period == 0) {
        cadence->rate = 0;
        return (struct cadence_sample){(double)step->increment / step->seconds,
                                       sure_rate(cadence, step),
                                       .begins_run = step->increment && cadence->steps == 1};
    }
    /* A long sample may hold as many refreshes as fit in it. */
    if (step->increment)
        cadence->rate =
            (double)step->increment / (period * fmax(1, ceil(step->seconds / period - DRIFT)));
    else if (cadence->since_step > period + tolerance(period, step->seconds))
        cadence->rate = 0;
    /* So many steps make a true mean as they are, and no spikes that would have to be withdrawn. */
    if (is_fast(step) && MANY_STEPS * period <= step->interval)
        return (struct cadence_sample){(double)step->increment / step->seconds,
                                       .sure_rate = cadence->rate};
    return (struct cadence_sample){cadence->rate, cadence->rate, .confirms_run = !was_known};
}
