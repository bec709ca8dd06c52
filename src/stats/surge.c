#include "stats/surge.h"

#include "base/compiler.h"
#include "stats/layout.h"

/* Senders are often put aside, so a run ends only after a pause this long, and as long as itself.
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

static double allowance(const struct surge *surge, const struct surge_sample *sample)
{
    if (sample->threshold > 0)
        return sample->threshold * sample->seconds;
    return larger(ALLOWED_OVER_LEVEL * surge->level * sample->seconds,
                  sample->seconds < 0.5 / TRICKLE ? TRICKLE * sample->seconds : 0.5);
}

HOT static void learn_level(struct surge *surge, uint64_t packets, double seconds)
{
    double shortfall = surge->shortfall + surge->level * seconds - (double)packets;
    surge->shortfall = larger(shortfall, 0) * decay(seconds / SHORTFALL_MEMORY);
    if (seconds > 0)
        surge->level +=
            ((double)packets / seconds - surge->level) * (1 - decay(seconds / LEVEL_MEMORY));
}

/* A packet is counted a moment before its drop, so a few without one prove nothing. */
static void learn_drops(struct surge *surge, uint64_t packets, bool has_drops)
{
    if (has_drops)
        surge->drops_usual_for = LEAST_BURST_PACKETS;
    else
        surge->drops_usual_for -=
            packets < surge->drops_usual_for ? packets : surge->drops_usual_for;
}

static bool is_burst(const struct surge *surge, const struct surge_sample *sample)
{
    if (sample->delay > STAT_LONGEST_BURST_DELAY)
        return false;
    if (sample->threshold > 0)
        return surge->run.peak > sample->threshold;
    double packets = (double)surge->run.packets;
    double seconds = surge->run.seconds + sample->delay;
    /* A sender that catches up after a pause is no changes, unless packets were lost by it. */
    double credit =
        surge->has_drops && !surge->drops_usual_for ? 0 : ALLOWED_OVER_LEVEL * surge->credit;
    return surge->age_at_start > 0 &&
           packets >= larger(BURST_OVER_LEVEL * surge->level, LEAST_BURST_RATE) * seconds &&
           packets >= ALLOWED_OVER_LEVEL * surge->level * seconds + credit + LEAST_BURST_PACKETS;
}

/* Bursts stay out of the level, or periodic ones would come to hide themselves. */
static bool end_run(struct surge *surge, const struct surge_sample *sample)
{
    bool was_burst = is_burst(surge, sample);
    /* Part of it may have fallen in a sample that a mark cut short, which has no rate. */
    surge->run.peak =
        larger(surge->run.peak, (double)surge->run.packets / (surge->run.seconds + sample->delay));
    if (!was_burst) {
        learn_level(surge, surge->run.packets, surge->run.seconds);
        learn_drops(surge, surge->run.packets, surge->has_drops);
    }
    learn_level(surge, surge->tail.packets, surge->tail.seconds);
    surge->is_running = false;
    return was_burst;
}

static void begin_run(struct surge *surge)
{
    surge->run = surge->tail = (struct surge_run){0};
    surge->excess = surge->tail_excess = surge->longest_pause = 0;
    surge->age_at_start = surge->age;
    surge->credit = surge->shortfall;
    surge->has_drops = false;
    surge->is_running = true;
}

static void become_level(struct surge *surge)
{
    surge->level = (double)surge->run.packets / surge->run.seconds;
    /* The rest of a batch may be yet to come. */
    surge->shortfall = surge->level * surge->longest_pause;
    learn_drops(surge, surge->run.packets, surge->has_drops);
    surge->is_running = false;
}

static void extend_run(struct surge *surge, double sample_seconds)
{
    surge->longest_pause = larger(surge->longest_pause, surge->tail.seconds - sample_seconds);
    surge->run.packets += surge->tail.packets;
    surge->run.seconds += surge->tail.seconds;
    surge->run.peak = larger(surge->run.peak, surge->tail.peak);
    surge->excess += surge->tail_excess;
    surge->tail = (struct surge_run){0};
    surge->tail_excess = 0;
}

HOT unsigned surge_take(struct surge *surge, const struct surge_sample *sample)
{
    double excess = (double)sample->packets - allowance(surge, sample);
    unsigned change = !surge->is_running && excess > 0 ? SURGE_BEGINS : 0;
    if (change)
        begin_run(surge);
    surge->age += sample->seconds;
    if (!surge->is_running) {
        learn_level(surge, sample->packets, sample->seconds);
        learn_drops(surge, sample->packets, sample->has_drops);
        return 0;
    }
    surge->tail.packets += sample->packets;
    surge->tail.seconds += sample->seconds;
    surge->tail.peak = larger(surge->tail.peak, sample->sure_rate);
    surge->tail_excess += excess;
    surge->has_drops |= sample->has_drops;
    if (surge->tail_excess <= 0) {
        double pause = larger(SHORTEST_PAUSE, sample->threshold > 0 ? 0 : surge->run.seconds);
        bool is_over = surge->tail.seconds >= pause || surge->excess + surge->tail_excess <= 0;
        return is_over && end_run(surge, sample) ? SURGE_IS_BURST : 0;
    }
    extend_run(surge, sample->seconds);
    double longest = surge->age_at_start < SHORTEST_PAUSE ? LONGEST_FIRST_BURST : LONGEST_BURST;
    if (sample->threshold == 0 && surge->run.seconds > longest)
        become_level(surge);
    return change | SURGE_EXTENDS;
}

bool surge_finish(struct surge *surge, const struct surge_sample *last)
{
    return surge->is_running && surge->tail.seconds > surge->longest_pause && end_run(surge, last);
}
