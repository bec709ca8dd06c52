#include "stats/burst_detector.h"

#include "base/compiler.h"
#include "stats/layout.h"

/* Senders are often preempted, so a run ends only after a pause this long, and as long as itself.
 */
#define SHORTEST_PAUSE 0.02
/* What lasts longer is the new level. */
#define LONGEST_BURST 0.5
/* What is there from the start is taken for the level sooner, so as not to hide bursts for long. */
#define LONGEST_FIRST_BURST 0.05
#define LEVEL_MEMORY 0.25
#define SHORTFALL_MEMORY 0.1

#define ALLOWED_OVER_LEVEL 2
#define BURST_OVER_LEVEL 3
#define LEAST_BURST_RATE 1000
#define LEAST_BURST_PACKETS 32
/* A trickle below this rate begins or prolongs no run. */
#define TRICKLE 500

/* Near enough to exp(-x), and to fmax(), without a call: see compiler.h. */
static double decay(double x)
{
    return 1 / (1 + x * (1 + x / 2 * (1 + x / 3 * (1 + x / 4))));
}

static double larger(double a, double b)
{
    return a > b ? a : b;
}

static double allowance(const struct burst_detector *detector,
                        const struct burst_detector_sample *sample)
{
    if (sample->threshold > 0)
        return sample->threshold * sample->seconds;
    return larger(ALLOWED_OVER_LEVEL * detector->level * sample->seconds,
                  sample->seconds < 0.5 / TRICKLE ? TRICKLE * sample->seconds : 0.5);
}

HOT static void learn_level(struct burst_detector *detector, uint64_t packets, double seconds)
{
    double shortfall = detector->shortfall + detector->level * seconds - (double)packets;
    detector->shortfall = larger(shortfall, 0) * decay(seconds / SHORTFALL_MEMORY);
    if (seconds > 0)
        detector->level +=
            ((double)packets / seconds - detector->level) * (1 - decay(seconds / LEVEL_MEMORY));
}

/* A packet is counted a moment before its drop, so a few without one prove nothing. */
static void learn_drops(struct burst_detector *detector, uint64_t packets, bool has_drops)
{
    if (has_drops)
        detector->drops_usual_for = LEAST_BURST_PACKETS;
    else
        detector->drops_usual_for -=
            packets < detector->drops_usual_for ? packets : detector->drops_usual_for;
}

static bool is_burst(const struct burst_detector *detector,
                     const struct burst_detector_sample *sample)
{
    if (sample->delay > STAT_LONGEST_BURST_DELAY)
        return false;
    if (sample->threshold > 0)
        return detector->run.peak > sample->threshold;
    double packets = (double)detector->run.packets;
    double seconds = detector->run.seconds + sample->delay;
    /* A sender that catches up after a pause is no event, unless packets were lost by it. */
    double credit = detector->has_drops && !detector->drops_usual_for
                        ? 0
                        : ALLOWED_OVER_LEVEL * detector->credit;
    return detector->age_at_start > 0 &&
           packets >= larger(BURST_OVER_LEVEL * detector->level, LEAST_BURST_RATE) * seconds &&
           packets >= ALLOWED_OVER_LEVEL * detector->level * seconds + credit + LEAST_BURST_PACKETS;
}

/* Bursts stay out of the level, or periodic ones would come to hide themselves. */
static bool end_run(struct burst_detector *detector, const struct burst_detector_sample *sample)
{
    bool was_burst = is_burst(detector, sample);
    /* Part of it may have fallen in a sample that a mark cut short, which has no rate. */
    detector->run.peak = larger(detector->run.peak, (double)detector->run.packets /
                                                        (detector->run.seconds + sample->delay));
    if (!was_burst) {
        learn_level(detector, detector->run.packets, detector->run.seconds);
        learn_drops(detector, detector->run.packets, detector->has_drops);
    }
    learn_level(detector, detector->tail.packets, detector->tail.seconds);
    detector->is_running = false;
    return was_burst;
}

static void begin_run(struct burst_detector *detector)
{
    detector->run = detector->tail = (struct burst_run){0};
    detector->excess = detector->tail_excess = detector->longest_pause = 0;
    detector->age_at_start = detector->age;
    detector->credit = detector->shortfall;
    detector->has_drops = false;
    detector->is_running = true;
}

static void become_level(struct burst_detector *detector)
{
    detector->level = (double)detector->run.packets / detector->run.seconds;
    /* The rest of a batch may be yet to come. */
    detector->shortfall = detector->level * detector->longest_pause;
    learn_drops(detector, detector->run.packets, detector->has_drops);
    detector->is_running = false;
}

static void extend_run(struct burst_detector *detector, double sample_seconds)
{
    detector->longest_pause =
        larger(detector->longest_pause, detector->tail.seconds - sample_seconds);
    detector->run.packets += detector->tail.packets;
    detector->run.seconds += detector->tail.seconds;
    detector->run.peak = larger(detector->run.peak, detector->tail.peak);
    detector->excess += detector->tail_excess;
    detector->tail = (struct burst_run){0};
    detector->tail_excess = 0;
}

HOT unsigned burst_detector_take(struct burst_detector *detector,
                                 const struct burst_detector_sample *sample)
{
    double excess = (double)sample->packets - allowance(detector, sample);
    unsigned change = !detector->is_running && excess > 0 ? RUN_BEGINS : 0;
    if (change)
        begin_run(detector);
    detector->age += sample->seconds;
    if (!detector->is_running) {
        learn_level(detector, sample->packets, sample->seconds);
        learn_drops(detector, sample->packets, sample->has_drops);
        return 0;
    }
    detector->tail.packets += sample->packets;
    detector->tail.seconds += sample->seconds;
    detector->tail.peak = larger(detector->tail.peak, sample->sure_rate);
    detector->tail_excess += excess;
    detector->has_drops |= sample->has_drops;
    if (detector->tail_excess <= 0) {
        double pause = larger(SHORTEST_PAUSE, sample->threshold > 0 ? 0 : detector->run.seconds);
        bool is_over =
            detector->tail.seconds >= pause || detector->excess + detector->tail_excess <= 0;
        return is_over && end_run(detector, sample) ? RUN_IS_BURST : 0;
    }
    extend_run(detector, sample->seconds);
    double longest = detector->age_at_start < SHORTEST_PAUSE ? LONGEST_FIRST_BURST : LONGEST_BURST;
    if (sample->threshold == 0 && detector->run.seconds > longest)
        become_level(detector);
    return change | RUN_EXTENDS;
}

bool burst_detector_finish(struct burst_detector *detector,
                           const struct burst_detector_sample *last)
{
    return detector->is_running && detector->tail.seconds > detector->longest_pause &&
           end_run(detector, last);
}
