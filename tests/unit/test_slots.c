/* Counters that share a slot give the same figures as ones that each have their own. */
#include "support.h"
#include "util/format.h"

enum { STATS = 24, RUNS = 150, STEPS = 60, COLUMNS = 16 };

struct side {
    struct stat_meter *meter;
    struct stat_set *set;
    struct stat_baseline *baseline;
    struct history *history;
};

static struct stat_layout *random_layout(uint64_t *seed, size_t count)
{
    struct stat_layout *layout = must_have(stat_layout_new());
    for (size_t i = 0; i < count; i++) {
        struct stat_decl decl =
            stat_declare("", i % 11 == 7 ? STAT_GAUGE : STAT_COUNTER, (enum stat_unit)(i % 4));
        const struct short_text name = format_short("stat%zu", i);
        decl.name = name.text;
        decl.trouble = (enum stat_trouble)(i % 3);
        decl.width = random_below(seed, 4) ? 64 : 32;
        decl.refresh_ms = (int16_t[]){0, 0, 500, STAT_REFRESH_LIVE,
                                      STAT_REFRESH_NOW_AND_THEN}[random_below(seed, 5)];
        decl.created_on_use = !random_below(seed, 12);
        decl.clear_on_read = decl.kind == STAT_COUNTER && !random_below(seed, 12);
        decl.zero_is_no_value = !random_below(seed, 12);
        decl.shard_of = i == 13 || i == 14 ? 12 : STAT_NONE;
        decl.unit = decl.shard_of == STAT_NONE ? decl.unit : STAT_UNIT_COUNT;
        must_succeed(stat_layout_add(layout, &decl));
    }
    return layout;
}

static struct meter_context random_context(uint64_t *seed, int64_t time, bool is_fast)
{
    static const struct reading_note note = {.index = 5, .carried = 3, .is_short = true};
    return (struct meter_context){
        .notes = &note,
        .note_count = !random_below(seed, 200),
        .window = {time - (random_below(seed, 15) ? MICROSECOND : SECOND / 5), time},
        .period = SECOND,
        .interval = is_fast ? 3 * SECOND : SECOND,
        .cut = !random_below(seed, 12),
        .is_untimed = !random_below(seed, 40),
        .restarted = !random_below(seed, 40),
        .may_be_short = !random_below(seed, 40),
        .may_be_reset = !random_below(seed, 40),
        .starts_at_zero = random_below(seed, 2),
        .was_replaced = !random_below(seed, 40),
        .may_lag = is_fast,
        .may_be_stale = !random_below(seed, 40),
    };
}

static void assert_same_value(struct stat_value a, struct stat_value b)
{
    assert_memory_equal(&a, &b, sizeof a);
}

static void assert_same_stat(const struct side *sides, const struct history_clock *clock,
                             struct time_columns columns, size_t i)
{
    assert_same_value(*stat_set_value(sides[0].set, i), *stat_set_value(sides[1].set, i));
    assert_same_value(stat_baseline_since(sides[0].baseline, sides[0].set, i),
                      stat_baseline_since(sides[1].baseline, sides[1].set, i));
    assert_int_equal(stat_baseline_rates(sides[0].baseline, i).total,
                     stat_baseline_rates(sides[1].baseline, i).total);
    float graphs[2][COLUMNS];
    for (size_t at = 0; at < 2; at++)
        history_read(sides[at].history, clock, i, columns, graphs[at]);
    assert_memory_equal(graphs[0], graphs[1], sizeof graphs[0]);
}

static void end_interval(struct side *side, const struct history_clock *clock, bool is_mark)
{
    must_succeed(stat_meter_take(side->meter, &side->set));
    must_succeed(is_mark ? stat_baseline_mark(side->baseline, side->set, false)
                         : stat_baseline_consume(side->baseline, side->set));
    stat_baseline_add_idle(side->baseline, side->set, 2);
    history_add(side->history, clock, side->set);
}

static void set_layouts(struct side *sides, uint64_t *seed, size_t count)
{
    struct stat_layout *layout = random_layout(seed, count);
    for (size_t at = 0; at < 2; at++)
        must_succeed(stat_meter_set_layout(sides[at].meter, layout));
    /* A meter shares slots only in its first layout. */
    if (!sides[1].set)
        must_succeed(stat_meter_set_layout(sides[1].meter, layout));
    stat_layout_unref(layout);
}

static void move_readings(struct stat_reading *readings, uint64_t *seed)
{
    for (size_t i = 0; i < STATS; i++) {
        readings[i].present = random_below(seed, 600);
        if (!random_below(seed, readings[i].value ? 8 : 150))
            readings[i].value = random_below(seed, 9) ? readings[i].value + 100 : 0;
    }
}

/* Returns in how many intervals some counters shared a slot. */
static size_t compare_one_run(uint64_t seed)
{
    struct side sides[2];
    for (size_t at = 0; at < 2; at++)
        sides[at] = (struct side){must_have(stat_meter_new()), NULL, must_have(stat_baseline_new()),
                                  history_new()};
    set_layouts(sides, &seed, STATS - 2);
    struct history_clock *clock = xcalloc(1, sizeof *clock);
    struct stat_reading readings[STATS] = {{0}};
    bool is_fast = random_below(&seed, 2);
    size_t shared = 0;
    for (int64_t step = 0, time = SECOND; step < STEPS; step++) {
        time += random_below(&seed, 10) ? SECOND : SECOND / 20;
        move_readings(readings, &seed);
        if (step && !random_below(&seed, 150))
            set_layouts(sides, &seed, STATS - random_below(&seed, 5));
        const struct meter_context context = random_context(&seed, time, is_fast);
        bool is_read = !step || random_below(&seed, 20);
        for (size_t at = 0; is_read && at < 2; at++)
            must_succeed(
                stat_meter_read(sides[at].meter, readings, &context, &(struct meter_breaks){0}));
        if (is_fast && step % 3 && !context.cut)
            continue;
        history_clock_advance(clock, time);
        for (size_t at = 0; at < 2; at++)
            end_interval(&sides[at], clock, context.cut);
        assert_null(sides[1].set->slots);
        shared += sides[0].set->slots != NULL;
        for (size_t i = 0; i < sides[0].set->layout->count; i++)
            assert_same_stat(sides, clock, (struct time_columns){time, SECOND, COLUMNS}, i);
    }
    for (size_t at = 0; at < 2; at++) {
        stat_meter_free(sides[at].meter);
        stat_set_free(sides[at].set);
        stat_baseline_free(sides[at].baseline);
        history_free(sides[at].history);
    }
    free(clock);
    return shared;
}

TEST(sharing_changes_no_figure)
{
    size_t shared = 0;
    for (uint64_t seed = 1; seed <= RUNS; seed++)
        shared += compare_one_run(seed);
    assert_true(shared > RUNS * STEPS / 4);
}

TEST(only_counters_that_have_counted_take_a_slot)
{
    struct rig rig = rig_start(NAMES("a", "b", "c", "d", "e"));
    rig_frame(&rig, VALUES(0, 9, 0, 0, 0), "start");
    assert_int_equal(rig_row(&rig, "start", "a").track->block->set->slots->count, 2);
    rig_frame(&rig, VALUES(4, 9, 0, 0, 0), NULL);
    assert_int_equal(rig_row(&rig, "start", "a").track->block->set->slots->count, 3);
    assert_int_equal(rig_row(&rig, "start", "a").value.count, 4);
    assert_int_equal(rig_row(&rig, "start", "c").value.count, 0);
    rig_stop(&rig);
}

RUN_TESTS(CASE(sharing_changes_no_figure), CASE(only_counters_that_have_counted_take_a_slot))
