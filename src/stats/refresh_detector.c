#include "stats/refresh_detector.h"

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

struct refresh_detector refresh_detector_start(int refresh_ms, double period)
{
    if (refresh_ms == STAT_REFRESH_LIVE)
        return (struct refresh_detector){.longest_period = AT_ONCE, .resolution = AT_ONCE};
    double refresh = refresh_ms / 1e3;
    /* A sample that may hold one refresh or two cannot be divided by the period. */
    if (refresh < (1 + DRIFT) * period)
        return (struct refresh_detector){.lags = refresh_ms != STAT_REFRESH_UNKNOWN};
    return (struct refresh_detector){.since_step = refresh,
                                     .period = refresh,
                                     .steps = STEPS_TO_BE_SURE,
                                     .has_period = true,
                                     .is_stated = true,
                                     .lags = true};
}

double refresh_detector_period(const struct refresh_detector *refresh)
{
    return refresh->has_period ? refresh->period : 0;
}

double refresh_detector_delay(const struct refresh_detector *refresh, double period)
{
    if (refresh->has_period || refresh->resolution == 0)
        return INFINITY;
    return refresh->resolution <= LIVE_WITHIN_SAMPLES * period ? 0 : refresh->resolution;
}

bool refresh_detector_is_ambiguous(const struct refresh_detector *refresh, double period)
{
    if (refresh->has_period)
        return !refresh->lags || refresh->steps < STEPS_TO_BE_SURE;
    return refresh->has_leapt && refresh_detector_delay(refresh, period) > STAT_LONGEST_BURST_DELAY;
}

/* A step is seen up to one sample late, and timers drift. */
static double tolerance(double period, double sample_seconds)
{
    return fmin(1.1 * sample_seconds + DRIFT * period, 0.6 * period);
}

/* Steps in three samples in a row mean that two periods fit in those. */
static void note_busy_sample(struct refresh_detector *refresh, double seconds)
{
    if (refresh->busy_samples < STEPS_TO_BE_SURE)
        refresh->busy_samples++;
    double bound = (refresh->step_samples[0] + refresh->step_samples[1] + seconds) / 2;
    if (refresh->busy_samples == STEPS_TO_BE_SURE &&
        (refresh->longest_period == 0 || bound < refresh->longest_period))
        refresh->longest_period = bound;
}

static bool is_fast(const struct refresh_detector_step *step)
{
    return step->period < step->interval;
}

static bool is_possible(const struct refresh_detector *refresh, double period)
{
    return period <= (refresh->longest_period > 0 ? refresh->longest_period : LONGEST_PERIOD) &&
           (refresh->resolution == 0 || period <= refresh->resolution);
}

/* Once the period is known, a late step is only a pause in the traffic, and any size will do. */
static bool keeps_period(const struct refresh_detector *refresh,
                         const struct refresh_detector_step *step)
{
    double longest_gap = refresh->since_step + refresh->step_samples[0];
    return is_possible(refresh, refresh->period) && step->period < refresh->period &&
           longest_gap >= (1 - 2 * DRIFT) * refresh->period;
}

static bool is_like_last_step(const struct refresh_detector *refresh,
                              const struct refresh_detector_step *step)
{
    return step->increment >= step->least_step &&
           step->increment / SIMILAR_WITHIN <= refresh->last_step &&
           refresh->last_step / SIMILAR_WITHIN <= step->increment;
}

/*
 * Pauses do not come at equal gaps, so a period that was taken from stray short gaps gives way.
 * One that has been kept twice in a row has made the longer one impossible.
 */
static bool shows_longer_period(const struct refresh_detector *refresh,
                                const struct refresh_detector_step *step)
{
    double gap = refresh->since_step;
    double late = refresh->period + tolerance(refresh->period, 2 * step->seconds);
    return refresh->has_period && !refresh->is_stated && fmin(gap, refresh->last_gap) > late &&
           fabs(gap - refresh->last_gap) <= tolerance(gap, 2 * step->seconds) &&
           is_like_last_step(refresh, step) && is_possible(refresh, gap);
}

static bool extends_run(const struct refresh_detector *refresh,
                        const struct refresh_detector_step *step)
{
    double gap = refresh->since_step;
    /* One gap can be a sample too long and the next a sample too short. */
    bool regular = refresh->steps == 1 ||
                   fabs(gap - refresh->period) <= tolerance(refresh->period, 2 * step->seconds);
    return refresh->steps > 0 && refresh->busy_samples == 1 && is_like_last_step(refresh, step) &&
           regular && is_possible(refresh, gap) && (!is_fast(step) || gap >= SHORTEST_PERIOD);
}

/* What the link could not have carried in that time outweighs all that spoke for a live counter. */
static void note_excess(struct refresh_detector *refresh, const struct refresh_detector_step *step)
{
    if (refresh->lags || !step->follows_rest || step->ceiling == 0 ||
        (double)step->increment <= step->ceiling * (CEILING_MARGIN * step->seconds + LONGEST_BATCH))
        return;
    refresh->lags = true;
    refresh->longest_period = refresh->resolution = 0;
}

/* Two readers can make a driver refresh twice in quick succession, so one short gap proves nothing.
 */
static void note_gap(struct refresh_detector *refresh)
{
    double gap = refresh->last_step ? refresh->since_step : INFINITY;
    double window = refresh->last_gap + gap;
    if (isfinite(window) && (refresh->resolution == 0 || window < refresh->resolution))
        refresh->resolution = window;
    refresh->last_gap = gap;
}

/* Returns whether it has found a period that it did not have. */
static bool take_step(struct refresh_detector *refresh, const struct refresh_detector_step *step)
{
    bool was_known = refresh->has_period;
    note_excess(refresh, step);
    if (shows_longer_period(refresh, step)) {
        refresh->period = refresh->last_gap;
        refresh->steps = STEPS_TO_BE_SURE - 1;
        refresh->has_period = was_known = false;
    }
    note_gap(refresh);
    note_busy_sample(refresh, step->seconds);
    double error = refresh->since_step - refresh->period;
    if (!(refresh->has_period ? keeps_period(refresh, step) : extends_run(refresh, step))) {
        refresh->steps = 1;
        refresh->is_stated = false;
    } else if (!refresh->has_period ||
               (refresh->last_step && fabs(error) <= tolerance(refresh->period, step->seconds))) {
        refresh->period += error / refresh->steps;
        if (refresh->steps < STEPS_AVERAGED)
            refresh->steps++;
    }
    /* Where a spike would be far out, one gap is enough to be going on with. */
    refresh->has_period = refresh->steps >= STEPS_TO_BE_SURE - (refresh->lags || is_fast(step));
    refresh->has_leapt = step->follows_rest && step->increment >= step->least_step;
    refresh->since_step = 0;
    refresh->last_step = step->increment;
    refresh->step_samples[1] = refresh->step_samples[0];
    refresh->step_samples[0] = step->seconds;
    return refresh->has_period && !was_known;
}

/* It all came since the step before, and within the counter's delay. */
static double sure_rate(const struct refresh_detector *refresh,
                        const struct refresh_detector_step *step)
{
    double spread = fmin(refresh->last_gap, refresh_detector_delay(refresh, step->period));
    double longest = fmax(step->lag, is_fast(step) ? step->interval : 0);
    double seconds = fmax(step->seconds, fmin(spread, longest));
    double rate = (double)step->increment / seconds;
    return step->ceiling > 0 && (is_fast(step) || refresh->lags) ? fmin(rate, step->ceiling) : rate;
}

struct refresh_detector_sample refresh_detector_take(struct refresh_detector *refresh,
                                                     const struct refresh_detector_step *step)
{
    bool is_new_period = false;
    refresh->since_step += step->seconds;
    if (step->increment)
        is_new_period = take_step(refresh, step);
    else
        refresh->busy_samples = 0;

    double period = refresh_detector_period(refresh);
    if (period == 0) {
        refresh->rate = 0;
        return (struct refresh_detector_sample){
            (double)step->increment / step->seconds, sure_rate(refresh, step),
            .begins_run = step->increment && refresh->steps == 1};
    }
    /* A long sample may hold as many refreshes as fit in it. */
    if (step->increment)
        refresh->rate =
            (double)step->increment / (period * fmax(1, ceil(step->seconds / period - DRIFT)));
    else if (refresh->since_step > period + tolerance(period, step->seconds))
        refresh->rate = 0;
    /* So many steps make a true mean as they are, and no spikes that would have to be withdrawn. */
    if (is_fast(step) && MANY_STEPS * period <= step->interval)
        return (struct refresh_detector_sample){(double)step->increment / step->seconds,
                                                .sure_rate = refresh->rate};
    return (struct refresh_detector_sample){refresh->rate, refresh->rate,
                                            .confirms_run = is_new_period};
}
