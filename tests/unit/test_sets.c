/* Kinds, histograms, nesting, and combining peers and shards. */
#include "support.h"

#include <errno.h>

#include "stats/combine.h"

enum { SEEDS = 200, VALUE_COUNT = 300, SHARDS = 4 };

static int add(struct stat_layout *layout, const char *name, enum stat_kind kind, int32_t watches)
{
    struct stat_decl decl = stat_declare(name, kind, STAT_UNIT_COUNT);
    decl.watches = watches;
    return stat_layout_add(layout, &decl);
}

static int compare_values(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

static void check_percentiles(const struct histogram_shape *shape, uint64_t seed)
{
    static const unsigned percents[] = {0, 1, 50, 90, 99, 100};
    uint64_t values[VALUE_COUNT];
    struct histogram halves[2] = {{0}};
    size_t count = 1 + (size_t)random_below(&seed, VALUE_COUNT);
    for (size_t i = 0; i < count; i++) {
        values[i] = random_next(&seed) >> random_below(&seed, 64);
        assert_int_equal(histogram_add(&halves[i % 2], histogram_bucket_of(shape, values[i]), 1),
                         0);
    }
    assert_int_equal(histogram_merge(&halves[0], &halves[1]), 0);
    qsort(values, count, sizeof values[0], compare_values);
    for (size_t i = 0; i < COUNT_OF(percents); i++) {
        size_t rank = (percents[i] * count + 99) / 100;
        uint32_t bucket;
        assert_true(histogram_percentile(&halves[0], percents[i], &bucket));
        assert_in_range(values[rank ? rank - 1 : 0], histogram_low(shape, bucket),
                        histogram_high(shape, bucket));
    }
    histogram_free(&halves[0]);
    histogram_free(&halves[1]);
}

TEST(every_scale_covers_all_values_and_finds_the_percentiles_of_a_sorted_list)
{
    static const uint64_t bounds[] = {64, 127, 1518, UINT64_C(1) << 40};
    const struct histogram_shape shapes[] = {HISTOGRAM_LOG_SHAPE(0), HISTOGRAM_LOG_SHAPE(5),
                                             histogram_explicit(bounds, COUNT_OF(bounds))};
    for (const struct histogram_shape *shape = shapes; shape < shapes + COUNT_OF(shapes); shape++) {
        assert_true(histogram_shape_valid(shape));
        assert_int_equal(histogram_low(shape, 0), 0);
        assert_int_equal(histogram_high(shape, shape->buckets - 1), UINT64_MAX);
        for (uint32_t bucket = 1; bucket < shape->buckets; bucket++) {
            uint64_t low = histogram_low(shape, bucket);
            assert_int_equal(histogram_high(shape, bucket - 1), low - 1);
            assert_int_equal(histogram_bucket_of(shape, low), bucket);
            assert_int_equal(histogram_bucket_of(shape, low - 1), bucket - 1);
        }
        for (uint64_t seed = 0; seed < SEEDS; seed++)
            check_percentiles(shape, seed);
    }
    assert_false(histogram_percentile(&(struct histogram){0}, 50, &(uint32_t){0}));
}

TEST(each_kind_behaves_at_a_mark_as_declared)
{
    enum { COUNTER, GAUGE, HIWMARK, LOWEST, HIGHEST, SIZES };
    struct stat_layout *layout = must_have(stat_layout_new());
    add(layout, "sent", STAT_COUNTER, STAT_NONE);
    add(layout, "queued", STAT_GAUGE, STAT_NONE);
    add(layout, "most_queued", STAT_HIWMARK, GAUGE);
    add(layout, "fastest", STAT_MIN, STAT_NONE);
    add(layout, "slowest", STAT_MAX, STAT_NONE);
    add(layout, "small", STAT_HISTOGRAM, STAT_NONE);

    static const int64_t readings[][5] = {
        {10, 90, 0, 3, 70}, {15, -4, 0, 3, 70}, {40, 7, 0, 2, 80}, {41, 5, 0, 2, 80}};
    struct stat_set *set = must_have(stat_set_new(layout));
    struct stat_baseline *baseline = must_have(stat_baseline_new());
    for (size_t step = 0; step < COUNT_OF(readings); step++) {
        for (size_t i = 0; i < SIZES; i++)
            if (i != HIWMARK)
                stat_set_put(set, i, (uint64_t)readings[step][i]);
        stat_set_put(set, SIZES, step + 1);
        if (step <= 1)
            assert_int_equal(stat_baseline_mark(baseline, set, false), 0);
        else
            assert_int_equal(stat_baseline_consume(baseline, set), 0);
        if (step == 1)
            assert_int_equal(stat_baseline_since(baseline, set, HIWMARK).raw, (uint64_t)-4);
    }
    struct stat_set *since = must_have(stat_baseline_since_all(baseline, set));
    assert_int_equal(stat_set_value(since, COUNTER)->count, 26);
    assert_int_equal(stat_set_value(since, GAUGE)->raw, 5);
    assert_int_equal(stat_set_value(since, HIWMARK)->raw, 7);
    assert_int_equal(stat_set_value(since, LOWEST)->raw, 2);
    assert_int_equal(stat_set_value(since, HIGHEST)->raw, 80);
    assert_int_equal(stat_set_value(since, SIZES)->count, 2);

    stat_set_free(since);
    stat_set_free(set);
    stat_baseline_free(baseline);
    stat_layout_unref(layout);
}

TEST(peers_aggregate_and_sum_by_kind)
{
    static const struct {
        enum stat_kind kind;
        int64_t aggregate, sum;
    } cases[] = {
        {STAT_COUNTER, 42, 42}, {STAT_HISTOGRAM, 42, 42}, {STAT_GAUGE, 14, 42},
        {STAT_HIWMARK, 30, 42}, {STAT_MIN, 2, 2},         {STAT_MAX, 30, 30},
    };
    static const uint64_t values[] = {10, 30, 2};
    struct stat_value parts[] = {stat_absent(), stat_absent(), stat_absent(), stat_absent()};
    for (size_t i = 0; i < COUNT_OF(values); i++)
        parts[i + 1] = (struct stat_value){.raw = values[i], .flags = STAT_PRESENT};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(stat_combine(cases[i].kind, STAT_AGGREGATE, parts, 4).raw,
                         cases[i].aggregate);
        assert_int_equal(stat_combine(cases[i].kind, STAT_SUM, parts, 4).raw, cases[i].sum);
        assert_false(stat_combine(cases[i].kind, STAT_SUM, parts, 1).flags & STAT_PRESENT);
    }
    parts[1].raw = parts[2].raw = parts[3].raw = INT64_MAX;
    assert_int_equal(stat_combine(STAT_GAUGE, STAT_AGGREGATE, parts, 4).raw, INT64_MAX);
}

TEST(the_hiwmark_of_shards_is_the_highest_sum_not_the_sum_of_highest)
{
    struct stat_layout *layout = must_have(stat_layout_new());
    add(layout, "queued", STAT_GAUGE, STAT_NONE);
    add(layout, "most_queued", STAT_HIWMARK, 0);
    struct stat_set *shards[SHARDS];
    for (size_t i = 0; i < SHARDS; i++)
        shards[i] = must_have(stat_set_new(layout));
    struct stat_set *whole = must_have(stat_set_new(layout));
    struct stat_baseline *baseline = must_have(stat_baseline_new());

    int64_t highest = INT64_MIN;
    for (uint64_t seed = 1, step = 0; step < SEEDS; step++) {
        int64_t sum = 0;
        for (size_t i = 0; i < SHARDS; i++) {
            int64_t level = (int64_t)random_below(&seed, 200) - 100;
            stat_set_put(shards[i], 0, (uint64_t)level);
            sum += level;
        }
        highest = sum > highest ? sum : highest;
        assert_int_equal(
            stat_set_combine(whole, STAT_SHARDS, (const struct stat_set *const *)shards, SHARDS),
            0);
        assert_int_equal(stat_baseline_consume(baseline, whole), 0);
        assert_int_equal(stat_baseline_since(baseline, whole, 1).raw, highest);
    }
    for (size_t i = 0; i < SHARDS; i++)
        stat_set_free(shards[i]);
    stat_set_free(whole);
    stat_baseline_free(baseline);
    stat_layout_unref(layout);
}

TEST(narrow_shards_wrap_one_by_one_under_their_total)
{
    struct rig rig = rig_start(NAMES("processed"));
    struct stat_layout *layout = must_have(stat_layout_new());
    struct stat_decl decl = stat_declare("processed", STAT_COUNTER, STAT_UNIT_PACKETS);
    decl.shard_of = stat_layout_add(layout, &decl);
    decl.width = 32;
    for (decl.cpu = 0; decl.cpu < 2; decl.cpu++)
        stat_layout_add(layout, &decl);
    stat_layout_unref(rig.layout);
    rig.layout = layout;
    assert_int_equal(stat_meter_set_layout(rig.meter, layout), 0);

    rig_frame(&rig, VALUES(0, UINT32_MAX - 9, 50), "start");
    rig_frame(&rig, VALUES(0, 90, 50), NULL);
    rig_frame(&rig, VALUES(0, 90, 130), NULL);
    struct stat_value total = rig_row(&rig, "start", "processed").value;
    assert_int_equal(total.count, 180);
    assert_near(total.peak.rate, 100, 0);
    rig_stop(&rig);
}

TEST(sets_nest_under_a_dotted_prefix_and_names_are_unique)
{
    struct stat_layout *ring = must_have(stat_layout_new());
    add(ring, "used", STAT_GAUGE, STAT_NONE);
    add(ring, "most_used", STAT_HIWMARK, 0);
    assert_int_equal(add(ring, "used", STAT_GAUGE, STAT_NONE), -EEXIST);
    assert_int_equal(add(ring, "broken", STAT_HIWMARK, 7), -EINVAL);

    struct stat_layout *port = must_have(stat_layout_new());
    add(port, "resets", STAT_COUNTER, STAT_NONE);
    assert_int_equal(stat_layout_nest(port, "rx.ring", ring), 1);
    assert_int_equal(stat_layout_nest(port, "tx.ring", ring), 3);
    assert_int_equal(stat_layout_nest(port, "tx.ring", ring), -EEXIST);
    assert_string_equal(port->stats[4].name, "tx.ring.most_used");
    assert_int_equal(port->stats[4].watches, 3);

    struct stat_set *child = must_have(stat_set_new(ring));
    struct stat_set *parent = must_have(stat_set_new(port));
    stat_set_put(child, 0, 12);
    stat_set_embed(parent, 3, child);
    assert_int_equal(stat_set_value(parent, 3)->raw, 12);
    assert_false(stat_set_value(parent, 1)->flags & STAT_PRESENT);
    assert_int_equal(stat_set_combine(parent, STAT_SUM, (const struct stat_set *[]){child}, 1), 0);
    assert_false(stat_set_value(parent, 3)->flags & STAT_PRESENT);
    stat_set_free(child);
    stat_set_free(parent);
    stat_layout_unref(ring);
    stat_layout_unref(port);
}

RUN_TESTS(CASE(every_scale_covers_all_values_and_finds_the_percentiles_of_a_sorted_list),
          CASE(each_kind_behaves_at_a_mark_as_declared), CASE(peers_aggregate_and_sum_by_kind),
          CASE(the_hiwmark_of_shards_is_the_highest_sum_not_the_sum_of_highest),
          CASE(narrow_shards_wrap_one_by_one_under_their_total),
          CASE(sets_nest_under_a_dotted_prefix_and_names_are_unique))
