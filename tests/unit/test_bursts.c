/* Fast samples of made-up traffic, through a real collector: bursts, slow refreshes and throttling.
 */
#include "support.h"

#include "analysis/sum_measure.h"
#include "sampler/collector.h"
#include "sampler/throttle.h"

/* One rx_packets counter with its drops, sampled each millisecond and reported each second. */
struct bench {
    struct collector *collector;
    struct collector_reader reader;
    struct monitor *monitor;
    struct device_list *devices;
    struct read_request round;
    struct burst_queue bursts;
    int16_t refresh_ms;
    uint64_t packets, drops;
    int64_t time, next_frame, read_time;
};

static enum source_status describe(struct source_call *call, struct stat_layout *layout)
{
    struct stat_decl decl = stat_declare("rx_packets", STAT_COUNTER, STAT_UNIT_PACKETS);
    decl.dir = STAT_RX;
    decl.coverage = STAT_COVERS_ALL;
    decl.refresh_ms = ((struct bench *)call->shared)->refresh_ms;
    must_succeed(stat_layout_add(layout, &decl));
    decl = stat_declare("rx_dropped", STAT_COUNTER, STAT_UNIT_PACKETS);
    decl.dir = STAT_RX;
    decl.trouble = STAT_DROP;
    must_succeed(stat_layout_add(layout, &decl));
    return SOURCE_OK;
}

static enum source_status sample(struct source_call *call, struct stat_reading *readings,
                                 size_t count)
{
    const struct bench *bench = call->shared;
    if (count == 0)
        return SOURCE_CHANGED;
    readings[0] = (struct stat_reading){bench->packets, true};
    readings[1] = (struct stat_reading){bench->drops, true};
    call->window = (struct read_window){bench->time - bench->read_time, bench->time};
    return SOURCE_OK;
}

static const struct source source = {
    .name = "link", .device_drops = "rx_dropped", .describe = describe, .sample = sample};

static void read_now(struct bench *bench, const char *mark)
{
    struct frame *frame = xcalloc(1, sizeof *frame);
    const struct device *device = bench->devices->devices;
    bench->round.cut = mark != NULL;
    collector_read(bench->collector, &bench->reader, device);
    collector_absorb(bench->collector, &bench->reader, &bench->round,
                     (struct collector_changes){&frame->events, &bench->bursts});
    if (mark || bench->time >= bench->next_frame) {
        frame->cause = mark ? FRAME_MARK : FRAME_TICK;
        frame->time = bench->time;
        frame->interval = bench->round.interval;
        frame->devices = device_list_ref(bench->devices);
        frame_add(frame, collector_publish(bench->collector, device, "", &frame->events));
        monitor_consume(bench->monitor, frame);
        if (mark)
            monitor_mark(bench->monitor, mark, &frame->events);
        bench->next_frame = bench->time + bench->round.interval;
    }
    frame_free(frame);
}

/* A kind of "" is hardware. */
static struct bench *start(const char *kind, int16_t refresh_ms, uint32_t speed_mbit)
{
    struct bench *bench = xcalloc(1, sizeof *bench);
    *bench = (struct bench){
        .reader.shared = bench,
        .monitor = monitor_new(
            (struct monitor_config){.keeps_history = true, .measure_sums = sums_measure}),
        .devices = device_list_new(1),
        .round = {.interval = SECOND, .period = MILLISECOND, .finds_bursts = true},
        .refresh_ms = refresh_ms,
        .time = SECOND,
    };
    struct device *device = bench->devices->devices;
    *device = (struct device){.id = 1, .name = "eth0", .real_speed_mbit = speed_mbit};
    memcpy(device->kind, kind, strlen(kind) + 1);
    bench->collector = collector_new(&source, 0, device);
    read_now(bench, START_MARK);
    return bench;
}

static void stop(struct bench *bench)
{
    collector_free(bench->collector);
    collector_reader_free(&bench->reader);
    monitor_free(bench->monitor);
    device_list_unref(bench->devices);
    free(bench->bursts.list);
    free(bench);
}

static void sample_after(struct bench *bench, int64_t time, uint64_t packets)
{
    bench->time += time;
    bench->packets += packets;
    read_now(bench, NULL);
}

static void flow(struct bench *bench, int samples, uint64_t packets_each)
{
    for (int i = 0; i < samples; i++)
        sample_after(bench, bench->round.period, packets_each);
}

/* `packets` at once, at the end of each period. */
static void step(struct bench *bench, int times, int period_samples, uint64_t packets)
{
    for (int i = 0; i < times; i++) {
        flow(bench, period_samples - 1, 0);
        flow(bench, 1, packets);
    }
}

static struct row packets_row(const struct bench *bench, size_t mark)
{
    return row_named(&(struct baseline_view){bench->monitor, mark, false, 0},
                     bench->monitor->device_states, "link", "rx_packets");
}

static struct stat_value packets_of(const struct bench *bench)
{
    return packets_row(bench, 0).value;
}

TEST(a_burst_has_its_partial_samples_and_its_pauses)
{
    struct bench *bench = start("veth", 0, 0);
    for (size_t i = 0; i < 5; i++) {
        flow(bench, 190, 0);
        int64_t begun = bench->time;
        flow(bench, 1, 1);
        flow(bench, 2, 154);
        flow(bench, 4, 0);
        bench->drops += 7;
        flow(bench, 3, 153);
        flow(bench, 1, 2);
        flow(bench, 9, 0);
        flow(bench, 1, 1); /* a stray one */
        flow(bench, 20, 0);
        assert_int_equal(bench->bursts.count, i + 1);
        const struct burst *burst = &bench->bursts.list[i];
        assert_int_equal(burst->packets, 770);
        assert_int_equal(burst->drops, 7);
        assert_int_equal(burst->flags, BURST_HAS_DROPS);
        assert_int_equal(burst->time, begun);
        assert_int_equal(burst->duration, 11 * MILLISECOND);
        assert_near(burst->peak, 154000, 1e-9);
    }
    assert_near(packets_of(bench).peak.rate, 154000, 1e-9);
    stop(bench);
}

static uint64_t poisson(uint64_t *seed, double mean)
{
    uint64_t count = 0;
    for (double time = 0;
         (time -= log((double)(random_below(seed, 1 << 30) + 1) / (1 << 30))) < mean;)
        count++;
    return count;
}

TEST(steady_traffic_has_none_however_it_starts_stalls_and_stops)
{
    static const double means[] = {0.01, 0.4, 1, 5, 150};
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT_OF(means); i++) {
        struct bench *bench = start("veth", 0, 0);
        flow(bench, i % 2 ? 300 : 0, 0);
        for (int turn = 0; turn < 8; turn++) {
            for (int at = 0; at < 1500; at++) {
                uint64_t packets = poisson(&seed, means[i]);
                bench->drops += packets;
                flow(bench, 1, packets);
            }
            flow(bench, 5 * turn, 0);
            bench->drops += (uint64_t)(5 * turn * means[i]);
            flow(bench, 1, (uint64_t)(5 * turn * means[i]));
        }
        flow(bench, 2000, 0);
        assert_int_equal(bench->bursts.count, 0);
        stop(bench);
    }
}

TEST(a_burst_stands_out_from_traffic_that_was_there_at_the_start)
{
    struct bench *bench = start("veth", 0, 0);
    step(bench, 15, 10, 100);
    flow(bench, 5, 154);
    step(bench, 200, 10, 100);
    assert_int_equal(bench->bursts.count, 1);
    assert_in_range(bench->bursts.list[0].packets, 770, 1070);
    stop(bench);
}

TEST(catching_up_is_a_burst_if_it_loses_packets)
{
    struct bench *bench = start("veth", 0, 0);
    flow(bench, 1000, 100);
    flow(bench, 20, 0);
    bench->drops = 900;
    flow(bench, 1, 1100);
    flow(bench, 100, 100);
    assert_int_equal(bench->bursts.count, 1);
    assert_int_equal(bench->bursts.list[0].drops, 900);
    stop(bench);
}

TEST(one_packet_counted_before_its_drop_turns_no_batches_into_bursts)
{
    struct bench *bench = start("veth", 0, 0);
    for (int turn = 0; turn < 200; turn++) {
        flow(bench, 8, 0);
        flow(bench, 1, turn == 100);
        bench->drops = bench->packets + 50;
        flow(bench, 1, 50);
    }
    assert_int_equal(bench->bursts.count, 0);
    stop(bench);
}

TEST(a_level_that_is_learnt_in_mid_batch_makes_no_burst_of_the_rest)
{
    struct bench *bench = start("veth", 0, 0);
    flow(bench, 100, 0);
    for (int turn = 0; turn < 100; turn++) {
        flow(bench, 8, 0);
        flow(bench, 1, 20);
        flow(bench, 1, 80);
    }
    assert_int_equal(bench->bursts.count, 0);
    stop(bench);
}

TEST(periodic_bursts_stay_bursts_where_the_counter_is_known_to_be_live)
{
    struct bench *benches[] = {start("veth", 0, 0), start("", STAT_REFRESH_LIVE, 10000),
                               start("", 0, 0)};
    flow(benches[2], 3, 1);
    for (size_t i = 0; i < COUNT_OF(benches); i++) {
        step(benches[i], 40, 100, 2000);
        flow(benches[i], 1000, 0);
        assert_int_equal(benches[i]->bursts.count, 40);
        assert_near(packets_of(benches[i]).peak.rate, 2e6, 1e-9);
        assert_int_equal(packets_of(benches[i]).step_ms, 0);
        assert_false(packets_of(benches[i]).flags & STAT_AMBIGUOUS);
        stop(benches[i]);
    }
}

TEST(a_counter_seen_to_move_between_steps_is_rated_no_more_finely_than_that)
{
    struct bench *bench = start("", 0, 0);
    for (int i = 0; i < 4; i++) {
        step(bench, 99, 10, 1);
        step(bench, 1, 10, 2000);
    }
    flow(bench, 1000, 0);
    assert_int_equal(bench->bursts.count, 4);
    assert_near(packets_of(bench).peak.rate, 2000 / 0.01, 1e-6);
    stop(bench);
}

TEST(slow_refreshes_read_as_their_mean_and_never_as_bursts)
{
    static const struct {
        int fact;
        uint32_t speed_mbit;
        int period_ms;
        bool is_ambiguous;
    } cases[] = {
        {0, 0, 2000, true},
        {0, 0, 250, true},
        {0, 0, 10000, true},
        {0, 0, 40, true},
        {2000, 0, 2000, false},
        {1000, 0, 250, false},
        {0, 10, 2000, false},
        {STAT_REFRESH_NOW_AND_THEN, 0, 2000, false},
        {STAT_REFRESH_LIVE, 10, 2000, false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct bench *bench = start("", (int16_t)cases[i].fact, cases[i].speed_mbit);
        for (int steps = 1; steps < 6 || bench->time < 4 * SECOND; steps++) {
            step(bench, 1, cases[i].period_ms, (uint64_t)cases[i].period_ms);
            /* Until the period is known, a peak is no finer than the interval. */
            const struct stat_value so_far = packets_of(bench);
            assert_false(stat_peak_rate(&so_far) > 1.001 * fmax(cases[i].period_ms, 1000));
        }
        struct stat_value value = packets_of(bench);
        assert_near(value.rate, 1000, 1e-6);
        assert_near(value.peak.rate, 1000, 1e-6);
        assert_int_equal(value.step_ms, cases[i].period_ms);
        assert_int_equal((value.flags & STAT_AMBIGUOUS) != 0, cases[i].is_ambiguous);
        assert_int_equal(bench->bursts.count, 0);
        stop(bench);
    }
}

TEST(a_period_taken_from_stray_gaps_gives_way_to_a_steady_one)
{
    static const struct {
        int fact, first_gaps[3], period_ms;
    } cases[] = {
        {0, {100, 700, 100}, 400},
        {0, {30, 770, 50}, 400},
        {STAT_REFRESH_NOW_AND_THEN, {100, 700, 100}, 400},
        /* Kept twice in a row, or stated, it stands. */
        {0, {100, 100, 100}, 100},
        {100, {100, 700, 100}, 100},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct bench *bench = start("", (int16_t)cases[i].fact, 0);
        step(bench, 1, 700, 400);
        for (size_t at = 0; at < COUNT_OF(cases[i].first_gaps); at++)
            step(bench, 1, cases[i].first_gaps[at], 400);
        step(bench, 12, 400, 400);
        struct stat_value value = packets_of(bench);
        assert_int_equal(value.step_ms, cases[i].period_ms);
        assert_near(value.peak.rate, 400e3 / cases[i].period_ms, 1e-6);
        if (cases[i].period_ms == 400)
            assert_near(value.rate, 1000, 1e-6);
        stop(bench);
    }
}

TEST(a_lone_step_is_ambiguous_unless_the_period_is_a_fact)
{
    struct bench *unknown = start("", 0, 0);
    struct bench *known = start("", 2000, 0);
    step(unknown, 1, 1000, 2000);
    step(known, 1, 1000, 2000);
    assert_true(packets_of(unknown).flags & STAT_AMBIGUOUS);
    assert_near(packets_of(unknown).peak.rate, 2000, 1e-9);
    assert_false(packets_of(known).flags & STAT_AMBIGUOUS);
    assert_near(packets_of(known).peak.rate, 1000, 1e-9);
    stop(unknown);
    stop(known);
}

TEST(quick_uneven_batches_hide_no_packets_and_no_peak)
{
    for (int gap = 5; gap <= 40; gap += 35) {
        struct bench *bench = start("", 0, 0);
        uint64_t before = 0;
        for (int second = 0; second < 3; second++) {
            before = bench->packets;
            for (int turn = 0; turn < 200 / gap; turn++) {
                step(bench, 1, gap + gap / 5, 100);
                step(bench, 1, gap + gap / 5, second == 2 && turn == 1 ? 5000 : 100);
                step(bench, 1, gap - gap / 5, 100);
                step(bench, 1, gap, 100);
                step(bench, 1, gap - gap / 5, 100);
            }
        }
        assert_near(packets_of(bench).rate, (double)(bench->packets - before), 1e-6);
        assert_true(packets_of(bench).peak.rate > 100000);
        if (gap == 5)
            assert_int_equal(bench->bursts.count, 1);
        stop(bench);
    }
}

TEST(readings_of_uneven_length_lose_nothing_to_the_rate)
{
    for (int phase = 0; phase < 3; phase++) {
        struct bench *bench = start("veth", 0, 0);
        bench->round.period = 100 * MICROSECOND;
        for (int at = 0; at < 10000; at++) {
            bench->read_time = at % 3 == 2 ? 0 : (at % 3 + 1) * 7 * MICROSECOND + 5 * MICROSECOND;
            flow(bench, 1, at == 5000 + phase ? 770 : 0);
        }
        assert_near(packets_of(bench).rate, 770, 0.01);
        stop(bench);
    }
}

/* Ten packets come together every 250 us. */
static void sample_batches_after(struct bench *bench, int64_t time)
{
    const int64_t each = 250 * MICROSECOND;
    sample_after(bench, time, (uint64_t)(10 * ((bench->time + time) / each - bench->time / each)));
}

TEST(a_late_wake_up_and_then_an_early_one_make_no_peak)
{
    struct bench *bench = start("veth", 0, 0);
    for (int late = 10; late < 1000; late += 10) {
        sample_batches_after(bench, (1000 + late) * MICROSECOND);
        sample_batches_after(bench, (1000 - late) * MICROSECOND);
        flow(bench, 20, 40);
    }
    /* No more than one batch too many in a whole sample. */
    assert_in_range(packets_of(bench).peak.rate, 40000, 50000);
    assert_near(packets_of(bench).rate, 40000, 1e-3);
    stop(bench);
}

TEST(a_threshold_takes_any_length_and_nothing_below_it)
{
    struct bench *bench = start("veth", 0, 0);
    bench->round.burst_threshold = 50000;
    step(bench, 5, 100, 49);
    flow(bench, 3000, 51);
    flow(bench, 30, 40);
    assert_int_equal(bench->bursts.count, 1);
    assert_int_equal(bench->bursts.list[0].packets, 3000 * 51);
    assert_int_equal(bench->bursts.list[0].duration, 3 * SECOND);
    stop(bench);
}

TEST(a_reset_is_no_burst_and_a_mark_does_not_cut_one)
{
    struct bench *bench = start("veth", 0, 0);
    step(bench, 10, 100, 10);
    bench->packets = 0;
    flow(bench, 100, 0);
    step(bench, 4, 100, 1);
    assert_int_equal(bench->bursts.count, 0);
    flow(bench, 100, 0);
    flow(bench, 2, 100);
    bench->time += 300 * MICROSECOND;
    bench->packets += 30;
    read_now(bench, "reset");
    flow(bench, 2, 100);
    flow(bench, 100, 0);
    assert_int_equal(bench->bursts.count, 1);
    assert_int_equal(bench->bursts.list[0].packets, 430);
    stop(bench);
}

TEST(an_idle_block_is_repeated_and_no_sample_is_lost)
{
    struct bench *bench = start("veth", 0, 0);
    flow(bench, 3000, 0);
    uint64_t revision = bench->monitor->device_states->revision;
    flow(bench, 2000, 0);
    assert_int_equal(bench->monitor->device_states->revision, revision);
    read_now(bench, "reset");
    flow(bench, 4000, 0);
    step(bench, 1, 1000, 500);
    assert_near(packets_of(bench).rate, 500, 1e-9);
    flow(bench, 4000, 0);
    for (size_t mark = 0; mark < 2; mark++) {
        const struct row row = packets_row(bench, mark);
        const struct histogram rates = track_rates(row.track, mark, row.index);
        assert_int_equal(rates.total, mark ? 9000 : 14000);
        assert_int_equal(rates.total - rates.lowest, 1);
    }
    float means[7];
    struct rate_spread spreads[7];
    const struct time_columns columns = {bench->time, SECOND, 7};
    const struct history *history = packets_row(bench, 0).track->history;
    history_read(history, &bench->monitor->clock, 0, columns, means);
    history_read_spread(history, &bench->monitor->clock, 0, columns, spreads);
    size_t band = 1;
    while (spread_band_low(band + 1) <= 500000)
        band++;
    for (size_t i = 0; i < 7; i++) {
        assert_near(means[i], i == 2 ? 500 : 0, 1e-6);
        assert_int_equal(spreads[i].weights[band], i == 2);
        assert_true(spreads[i].weights[0]);
    }
    stop(bench);
}

static int64_t period_after(struct throttle *throttle, int readings, int64_t cost, int64_t wanted)
{
    for (int i = 0; i < readings; i++)
        throttle_take(throttle, cost, wanted, SECOND);
    return throttle_period(throttle, wanted);
}

TEST(the_pace_follows_a_lasting_cost_and_not_a_stall)
{
    struct throttle throttle = {0};
    assert_int_equal(period_after(&throttle, 1000, 40 * MICROSECOND, 100 * MICROSECOND),
                     100 * MICROSECOND);
    assert_int_equal(period_after(&throttle, 2, 5 * SECOND, MILLISECOND), MILLISECOND);
    assert_int_equal(period_after(&throttle, 1, 9 * MICROSECOND, MILLISECOND), MILLISECOND);
    assert_int_equal(period_after(&throttle, 7, 3 * MILLISECOND, MILLISECOND), 50 * MILLISECOND);
    assert_int_equal(period_after(&throttle, 50, 1900 * MICROSECOND, MILLISECOND),
                     50 * MILLISECOND);
    assert_int_equal(period_after(&throttle, 3, 150 * MILLISECOND, MILLISECOND), 2 * SECOND);
    assert_int_equal(period_after(&throttle, 1, 9 * MICROSECOND, MILLISECOND), MILLISECOND);
    assert_int_equal(period_after(&throttle, 1, 150 * MILLISECOND, MILLISECOND), 2 * SECOND);
    assert_int_equal(period_after(&throttle, 3, 9 * MICROSECOND, MILLISECOND), MILLISECOND);
    assert_int_equal(throttle.least_period, 0);
}

RUN_TESTS(CASE(a_burst_has_its_partial_samples_and_its_pauses),
          CASE(steady_traffic_has_none_however_it_starts_stalls_and_stops),
          CASE(a_burst_stands_out_from_traffic_that_was_there_at_the_start),
          CASE(catching_up_is_a_burst_if_it_loses_packets),
          CASE(one_packet_counted_before_its_drop_turns_no_batches_into_bursts),
          CASE(a_level_that_is_learnt_in_mid_batch_makes_no_burst_of_the_rest),
          CASE(periodic_bursts_stay_bursts_where_the_counter_is_known_to_be_live),
          CASE(a_counter_seen_to_move_between_steps_is_rated_no_more_finely_than_that),
          CASE(slow_refreshes_read_as_their_mean_and_never_as_bursts),
          CASE(a_period_taken_from_stray_gaps_gives_way_to_a_steady_one),
          CASE(a_lone_step_is_ambiguous_unless_the_period_is_a_fact),
          CASE(quick_uneven_batches_hide_no_packets_and_no_peak),
          CASE(readings_of_uneven_length_lose_nothing_to_the_rate),
          CASE(a_late_wake_up_and_then_an_early_one_make_no_peak),
          CASE(a_threshold_takes_any_length_and_nothing_below_it),
          CASE(a_reset_is_no_burst_and_a_mark_does_not_cut_one),
          CASE(an_idle_block_is_repeated_and_no_sample_is_lost),
          CASE(the_pace_follows_a_lasting_cost_and_not_a_stall))
