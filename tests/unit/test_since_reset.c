/*
 * The meter and baselines against a naive model. The model is told what truly happened, writes down
 * every step, and works out each figure again from that whole record.
 */
#include "support.h"

#include "stats/baseline.h"
#include "stats/rate.h"

enum { SEEDS = 300, STEPS = 120, COUNTERS = 8, GAUGES = 2, STATS = COUNTERS + GAUGES, MARKS = 3 };
enum { LARGEST_STEP = 4000, FAR_FROM_ZERO = 30000 };

static const uint8_t widths[COUNTERS] = {16, 16, 32, 36, 48, 64, 64, 64};

struct step {
    uint64_t growth; /* that the monitor could know of */
    double rate;     /* NAN if that step gives none */
    bool listed;
    int64_t level;
};

struct model_stat {
    uint64_t raw;
    uint64_t unseen_growth;
    bool seen, wrapped_unseen, missed_mark;
    struct step steps[STEPS];
};

struct world {
    uint64_t seed;
    int now;
    int64_t time;
    struct model_stat stats[STATS];
    int order[STATS];
    int listed_count;
    int marked_at[MARKS];
    struct stat_meter *meter;
    struct stat_baseline *baselines[MARKS];
};

static bool one_in(struct world *world, uint64_t chances)
{
    return random_below(&world->seed, chances) == 0;
}

static uint64_t mask_of(int stat)
{
    return UINT64_MAX >> (64 - widths[stat]);
}

static struct stat_decl declare(int stat)
{
    struct stat_decl decl =
        stat_declare("stat", stat < COUNTERS ? STAT_COUNTER : STAT_GAUGE, STAT_UNIT_COUNT);
    decl.queue = stat;
    decl.width = stat < COUNTERS ? widths[stat] : 64;
    return decl;
}

/* Some of the stats, in a new order. */
static void change_layout(struct world *world)
{
    for (int i = 0; i < STATS; i++) {
        int other = (int)random_below(&world->seed, (uint64_t)i + 1);
        world->order[i] = world->order[other];
        world->order[other] = i;
    }
    world->listed_count = STATS - (int)random_below(&world->seed, STATS / 2);
    struct stat_layout *layout = must_have(stat_layout_new());
    for (int i = 0; i < world->listed_count; i++) {
        struct stat_decl decl = declare(world->order[i]);
        assert_int_equal(stat_layout_add(layout, &decl), i);
    }
    assert_int_equal(stat_meter_set_layout(world->meter, layout), 0);
    stat_layout_unref(layout);
}

struct happenings {
    double seconds;
    bool relaid, restarted, marked;
};

static void advance_counter(struct world *world, int index, const struct happenings *what)
{
    struct model_stat *stat = &world->stats[index];
    struct step *step = &stat->steps[world->now];
    bool steady = world->now > 0 && stat->steps[world->now - 1].listed && step->listed;
    /* Without a link event, only a 64-bit counter's reset can be told from a wrap. */
    bool may_reset = what->restarted || widths[index] == 64;
    /* One that soon overtook its old level could not be told from a bad read. */
    if (steady && stat->raw > FAR_FROM_ZERO && may_reset &&
        one_in(world, what->restarted ? 2 : 20)) {
        stat->raw = random_below(&world->seed, 100);
        return;
    }
    /* A hidden counter moves little, so that it cannot go all the way round unseen. */
    uint64_t growth =
        one_in(world, 4) ? 0 : random_below(&world->seed, steady ? LARGEST_STEP : 100);
    uint64_t raw = (stat->raw + growth) & mask_of(index);
    stat->wrapped_unseen |= raw < stat->raw;
    stat->unseen_growth += growth;
    stat->raw = raw;
    if (!step->listed) {
        stat->missed_mark |= what->marked;
        return;
    }
    bool doubtful = stat->wrapped_unseen && (what->restarted || what->relaid);
    if (stat->seen && !doubtful && !stat->missed_mark) {
        step->growth = stat->unseen_growth;
        step->rate = steady ? (double)growth / what->seconds : NAN;
    }
    stat->seen = true;
    stat->unseen_growth = 0;
    stat->wrapped_unseen = stat->missed_mark = false;
}

static struct stat_set *advance(struct world *world, bool marked)
{
    int64_t gap = 600 * MILLISECOND + (int64_t)random_below(&world->seed, SECOND);
    struct happenings what = {clock_seconds(gap), world->now == 0 || one_in(world, 12),
                              one_in(world, 15), marked};
    if (what.relaid)
        change_layout(world);
    struct stat_reading readings[STATS];
    for (int at = 0; at < STATS; at++) {
        int index = world->order[at];
        struct model_stat *stat = &world->stats[index];
        stat->steps[world->now] = (struct step){.rate = NAN, .listed = at < world->listed_count};
        if (index < COUNTERS) {
            advance_counter(world, index, &what);
        } else {
            stat->steps[world->now].level = (int64_t)random_below(&world->seed, 2000) - 1500;
            stat->raw = (uint64_t)stat->steps[world->now].level;
        }
        readings[at] = (struct stat_reading){stat->raw, true};
    }
    world->time += gap;
    const struct meter_context context = {.window = {world->time, world->time},
                                          .period = SECOND,
                                          .cut = marked,
                                          .restarted = what.restarted};
    assert_int_equal(stat_meter_read(world->meter, readings, &context, &(struct meter_breaks){0}),
                     0);
    struct stat_set *set = NULL;
    must_succeed(stat_meter_take(world->meter, &set));
    return set;
}

static void check_counter(const struct world *world, int index, int mark, struct stat_value value,
                          const struct histogram *rates)
{
    const struct step *steps = world->stats[index].steps;
    uint64_t growth = 0;
    uint64_t samples = 0;
    uint64_t idle = 0;
    double peak = NAN;
    for (int at = world->marked_at[mark] + 1; at <= world->now; at++) {
        growth += steps[at].growth;
        samples += isnan(steps[at].rate) ? 0 : 1;
        idle += steps[at].rate == 0;
        peak = fmax(peak, steps[at].rate);
    }
    assert_int_equal(value.count, growth);
    assert_int_equal(rates->total, samples);
    assert_int_equal(histogram_count(rates, 0), idle);
    assert_int_equal((value.flags & STAT_HAS_PEAK) != 0, samples > 0);
    assert_int_equal(isnan(value.rate) != 0, isnan(steps[world->now].rate) != 0);
    if (!isnan(value.rate))
        assert_near(value.rate, steps[world->now].rate, 1e-9);
    if (samples) {
        assert_near(value.peak.rate, peak, 1e-9);
        assert_near(rate_percentile(rates, 100, INFINITY), peak, 0.02);
    }
}

static void check_gauge(const struct world *world, int index, int mark, struct stat_value value)
{
    const struct step *steps = world->stats[index].steps;
    int64_t peak = INT64_MIN;
    for (int at = world->now; at >= world->marked_at[mark] && steps[at].listed; at--)
        peak = steps[at].level > peak ? steps[at].level : peak;
    assert_int_equal(value.peak.level, peak);
    assert_false(value.flags & STAT_COUNTED);
}

static void check(const struct world *world, int mark, const struct stat_set *set)
{
    for (int index = 0; index < STATS; index++) {
        const struct model_stat *stat = &world->stats[index];
        struct stat_decl decl = declare(index);
        int at = stat_layout_find(set->layout, &decl);
        bool listed = stat->steps[world->now].listed;
        assert_int_equal(at != STAT_NONE, listed || stat->seen);
        if (at == STAT_NONE)
            continue;
        struct stat_value value = stat_baseline_since(world->baselines[mark], set, (size_t)at);
        assert_int_equal((value.flags & STAT_PRESENT) != 0, listed);
        if (listed)
            assert_int_equal(value.raw, stat->raw);
        if (index < COUNTERS)
            check_counter(
                world, index, mark, value,
                (struct histogram[]){stat_baseline_rates(world->baselines[mark], (size_t)at)});
        else
            check_gauge(world, index, mark, value);
    }
}

static void run_world(uint64_t seed)
{
    struct world *world = xcalloc(1, sizeof *world);
    world->seed = seed;
    world->meter = must_have(stat_meter_new());
    /* Narrow counters start close to a wrap, and wide ones close to 2^32 or beyond 2^63. */
    for (int i = 0; i < COUNTERS; i++)
        world->stats[i].raw =
            (widths[i] < 64 ? mask_of(i) : (i % 2 ? UINT32_MAX : UINT64_MAX << 40)) -
            random_below(&world->seed, widths[i] == 16 ? 60000 : 500000);
    for (int mark = 0; mark < MARKS; mark++)
        world->baselines[mark] = must_have(stat_baseline_new());

    for (; world->now < STEPS; world->now++) {
        int moved = one_in(world, 10) ? 1 + (int)random_below(&world->seed, MARKS - 1) : -1;
        struct stat_set *set = advance(world, world->now == 0 || moved > 0);
        for (int mark = 0; mark < MARKS; mark++) {
            if (world->now == 0 || mark == moved) {
                world->marked_at[mark] = world->now;
                assert_int_equal(stat_baseline_mark(world->baselines[mark], set, false), 0);
            } else {
                assert_int_equal(stat_baseline_consume(world->baselines[mark], set), 0);
            }
            check(world, mark, set);
        }
        stat_set_free(set);
    }
    for (int mark = 0; mark < MARKS; mark++)
        stat_baseline_free(world->baselines[mark]);
    stat_meter_free(world->meter);
    free(world);
}

TEST(agrees_with_the_model_under_wraps_resets_layout_changes_and_marks)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++)
        run_world(seed);
}

/* Whatever a driver answers for a while, the total is never too high, and is right afterwards. */
TEST(bad_reads_never_add_to_a_total)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        uint64_t stream = seed;
        const uint64_t first = 1000000 + random_below(&stream, UINT64_C(1) << (20 + seed % 24));
        uint64_t truth = first;
        struct rig rig = rig_start(NAMES("rx_packets"));
        rig_frame(&rig, &truth, "start");
        for (int outage = 0; outage < 10; outage++) {
            const uint64_t answers[] = {0, 7, truth / 2, truth - 1, UINT64_MAX};
            uint64_t answer = answers[random_below(&stream, COUNT_OF(answers))];
            rig.context.restarted = random_below(&stream, 2);
            for (uint64_t left = 1 + random_below(&stream, 8); left > 0; left--) {
                truth += 100;
                rig_frame(&rig, VALUES(answer + (left == 1 && answer < truth / 3 ? 5 : 0)), NULL);
                assert_in_range(rig_row(&rig, "start", "rx_packets").value.count, 0, truth - first);
            }
            rig.context.restarted = false;
            for (int good = 0; good < 2; good++)
                rig_frame(&rig, VALUES(truth += 100), NULL);
            struct stat_value value = rig_row(&rig, "start", "rx_packets").value;
            assert_int_equal(value.count, truth - first);
            assert_near(value.peak.rate, 100, 0);
        }
        rig_stop(&rig);
    }
}

RUN_TESTS(CASE(bad_reads_never_add_to_a_total),
          CASE(agrees_with_the_model_under_wraps_resets_layout_changes_and_marks))
