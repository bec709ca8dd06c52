/* Readings that have made other monitors print wrong numbers. */
#include "support.h"

#include "stats/rate.h"

static struct rig one_counter(uint8_t width, uint64_t first)
{
    struct rig rig = rig_start(NAMES("rx_packets"));
    rig.layout->stats[0].width = width;
    rig_frame(&rig, &first, "start");
    return rig;
}

static struct stat_value after(struct rig *rig, uint64_t value)
{
    rig_frame(rig, &value, NULL);
    return rig_row(rig, "start", "rx_packets").value;
}

static struct histogram rates_of(const struct rig *rig)
{
    return track_rates(rig_row(rig, "start", "rx_packets").track, 0, 0);
}

TEST(a_declared_width_wraps)
{
    struct rig rig = one_counter(32, 4294967000);
    struct stat_value value = after(&rig, 704);
    assert_int_equal(value.count, 1000);
    assert_false(value.flags & STAT_LOWER_BOUND);
    rig_stop(&rig);
}

TEST(a_wide_counter_passes_2_to_the_32_and_stays_exact_to_the_end)
{
    struct rig rig = one_counter(64, 4294967000);
    assert_int_equal(after(&rig, 4294968000).count, 1000);
    rig_stop(&rig);
    rig = one_counter(64, UINT64_MAX - 3);
    struct stat_value value = after(&rig, UINT64_MAX);
    assert_int_equal(value.raw, UINT64_MAX);
    assert_int_equal(value.count, 3);
    rig_stop(&rig);
}

TEST(a_marker_for_no_value_is_listed_as_absent)
{
    struct rig rig = rig_start(NAMES("rx_packets"));
    rig.layout->stats[0].no_value = UINT64_MAX;
    rig_frame(&rig, VALUES(UINT64_MAX), "start");
    struct row row = rig_row(&rig, "start", "rx_packets");
    assert_true(track_lists(row.track, &row.value));
    assert_true(isnan(row_measure(&row, MEASURE_VALUE)));
    assert_int_equal(after(&rig, 500).count, 0);
    assert_int_equal(after(&rig, 520).count, 20);
    rig_stop(&rig);
}

TEST(a_narrow_signed_level_keeps_its_sign)
{
    struct rig rig = rig_start(NAMES("rx_packets"));
    rig.layout->stats[0].kind = STAT_GAUGE;
    rig.layout->stats[0].width = 8;
    rig.layout->stats[0].sign_extends = true;
    rig_frame(&rig, VALUES(0), "start");
    assert_int_equal(after(&rig, 200).raw, -56);
    assert_int_equal(after(&rig, 127).raw, 127);
    assert_int_equal(after(&rig, 300).raw, 300);
    rig_stop(&rig);
}

TEST(a_wrap_must_be_plausible)
{
    struct rig rig = one_counter(32, 1000);
    assert_int_equal(after(&rig, 10).count, 0); /* more than half the range */
    rig_stop(&rig);

    rig = one_counter(32, 4000000000);
    rig.context.link_bits_s = 1e9;
    assert_int_equal(after(&rig, 10).count, 0); /* faster than the link */
    rig_stop(&rig);

    rig = one_counter(32, 4294967000);
    rig.context.restarted = true;
    assert_int_equal(after(&rig, 704).count, 0);
    rig_stop(&rig);
}

TEST(a_gap_that_could_hide_a_wrap_gives_a_lower_bound)
{
    struct rig rig = one_counter(16, 0);
    rig.context.link_bits_s = 1e7;
    assert_false(after(&rig, 100).flags & STAT_LOWER_BOUND);
    rig.time += 10 * SECOND;
    assert_true(after(&rig, 200).flags & STAT_LOWER_BOUND);
    rig_stop(&rig);
}

TEST(a_restart_keeps_what_was_counted_and_draws_no_spike)
{
    struct rig rig = one_counter(64, 900000);
    after(&rig, 901000);
    struct stat_value value = after(&rig, 40);
    assert_int_equal(value.count, 1000);
    assert_true(isnan(value.rate));
    value = after(&rig, 1040);
    assert_int_equal(value.count, 2000);
    assert_true(value.flags & STAT_LOWER_BOUND);
    assert_near(value.peak.rate, 1000, 0);
    assert_int_equal(rates_of(&rig).total, 2);
    rig_stop(&rig);
}

TEST(one_low_reading_invents_nothing)
{
    static const uint64_t dips[] = {18000099, 17000000, 0};
    for (size_t i = 0; i < COUNT_OF(dips); i++) {
        struct rig rig = one_counter(64, 18000000);
        after(&rig, 18000100);
        after(&rig, dips[i]);
        struct stat_value value = after(&rig, 18000300);
        assert_int_equal(value.count, 300);
        assert_near(value.peak.rate, 100, 0);
        rig_stop(&rig);
    }
}

TEST(a_dip_that_creeps_back_counts_only_its_excess)
{
    struct rig rig = one_counter(64, 1000000);
    after(&rig, 999000);
    after(&rig, 999500);
    assert_int_equal(after(&rig, 1000800).count, 800);
    rig_stop(&rig);
}

TEST(a_mark_during_a_dip_counts_nothing_from_before_it)
{
    struct rig rig = one_counter(64, 1000000);
    rig_frame(&rig, VALUES(0), "reset");
    after(&rig, 1000800);
    after(&rig, 1000801);
    struct stat_value value = rig_row(&rig, "reset", "rx_packets").value;
    assert_int_equal(value.count, 1);
    assert_true(value.flags & STAT_LOWER_BOUND);
    rig_stop(&rig);
}

TEST(an_impossible_rise_is_a_discontinuity)
{
    static const struct {
        uint64_t reading;
        double link_bits_s;
    } cases[] = {{UINT32_MAX, 0}, {UINT64_MAX, 0}, {UINT64_C(1) << 62, 0}, {3000000000, 1e10}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct rig rig = one_counter(64, 100);
        rig.context.link_bits_s = cases[i].link_bits_s;
        after(&rig, 200);
        assert_int_equal(after(&rig, cases[i].reading).count, 100);
        after(&rig, 400);
        struct stat_value value = after(&rig, 500);
        assert_in_range(value.count, 200, 400);
        assert_true(value.flags & STAT_LOWER_BOUND);
        assert_near(value.peak.rate, 100, 0);
        rig_stop(&rig);
    }
}

TEST(a_clear_on_read_counter_accumulates_after_its_first_read)
{
    struct rig rig = rig_start(NAMES("rx_packets"));
    rig.layout->stats[0].clear_on_read = true;
    rig_frame(&rig, VALUES(500), "start");
    assert_int_equal(after(&rig, 100).count, 100);
    assert_int_equal(after(&rig, 7).count, 107);
    rig_stop(&rig);
}

TEST(rates_divide_by_measured_time)
{
    struct rig rig = one_counter(64, 0);
    rig.time += 3 * SECOND;
    assert_near(after(&rig, 8000).rate, 2000, 1e-12);
    rig_stop(&rig);
}

TEST(a_mark_just_after_a_tick_makes_no_false_peak)
{
    struct rig rig = one_counter(64, 0);
    after(&rig, 100);
    rig.time -= SECOND - MILLISECOND;
    rig_frame(&rig, VALUES(102), "reset");
    assert_near(rig_row(&rig, "start", "rx_packets").value.peak.rate, 100, 0);
    rig_stop(&rig);
}

TEST(a_slowly_refreshed_counter_reads_as_its_true_mean)
{
    static const int64_t periods[] = {SECOND, MILLISECOND};
    for (size_t i = 0; i < COUNT_OF(periods); i++) {
        struct rig rig = rig_start(NAMES("rx_packets"));
        rig.context = (struct meter_context){.period = periods[i], .may_lag = true};
        rig_frame(&rig, VALUES(0), "start");
        while (rig.time < 12 * SECOND) {
            struct stat_value value =
                after(&rig, 2000 * (uint64_t)((rig.time + periods[i]) / (2 * SECOND)));
            if (rig.time < 7 * SECOND)
                continue;
            assert_near(value.rate, 1000, 0.01);
            assert_near(value.peak.rate, 1000, 0.01);
            assert_in_range(value.step_ms, 1990, 2010);
        }
        rig_stop(&rig);
    }
}

/* A NIC's counter, read once a second, that grows by these steps. */
static struct stat_value after_steps(const uint64_t *steps, size_t count)
{
    struct rig rig = one_counter(64, 0);
    rig.context.may_lag = true;
    struct stat_value value;
    for (uint64_t i = 0, total = 0; i < count; i++)
        value = after(&rig, total += steps[i]);
    rig_stop(&rig);
    return value;
}

TEST(regular_steps_cancel_no_true_peak)
{
    static const uint64_t keepalives_first[] = {1, 0, 0, 1, 0, 0, 1, 0, 0, 1000000, 0};
    static const uint64_t burst_first[] = {1000000, 0, 0, 50, 0, 0, 50, 0, 0, 50, 0, 0, 50};
    static const uint64_t seen_to_be_fast[] = {5, 5, 5, 0, 900, 0, 900, 0, 900, 0, 900};
    assert_near(after_steps(keepalives_first, COUNT_OF(keepalives_first)).peak.rate, 1e6, 0);
    assert_near(after_steps(burst_first, COUNT_OF(burst_first)).peak.rate, 1e6, 0);
    assert_near(after_steps(seen_to_be_fast, COUNT_OF(seen_to_be_fast)).rate, 900, 0);
}

TEST(a_refresh_period_is_found_after_stray_packets_and_kept_through_a_stop)
{
    static const uint64_t steps[] = {1,    1, 0,    1900, 0,    0, 0,    0, 0,
                                     2000, 0, 2000, 0,    2000, 0, 2000, 0};
    assert_near(after_steps(steps, COUNT_OF(steps)).peak.rate, 1000, 0);

    struct rig rig = one_counter(64, 0);
    rig.context.may_lag = true;
    while (rig.time < 30 * SECOND) {
        rig.time += rig.time == 13 * SECOND ? 2 * SECOND : 0;
        struct stat_value value =
            after(&rig, 2000 * (uint64_t)((rig.time + SECOND) / (2 * SECOND)));
        if (rig.time > 7 * SECOND) {
            assert_near(value.rate, 1000, 0.01);
            assert_near(value.peak.rate, 1000, 0.01);
        }
    }
    rig_stop(&rig);
}

TEST(refreshes_that_fall_on_either_side_of_a_reading_are_still_regular)
{
    static const uint64_t steps[] = {500, 0, 0, 0, 0, 0, 500, 0, 0, 0, 500};
    assert_near(after_steps(steps, COUNT_OF(steps)).peak.rate, 100, 0);
}

TEST(periodic_bursts_on_a_software_device_stay_bursts)
{
    struct rig rig = one_counter(64, 0);
    for (uint64_t second = 1; second < 12; second++)
        after(&rig, 2000 * (second / 2));
    assert_near(after(&rig, 12000).peak.rate, 2000, 0);
    rig_stop(&rig);
}

TEST(the_wire_rate_of_minimal_frames_is_the_line_rate)
{
    double packets = 1e10 / (84 * 8);
    assert_near(wire_rate(60 * packets, packets, STAT_FCS_EXCLUDED), 1e10, 1e-12);
    assert_near(wire_rate(64 * packets, packets, STAT_FCS_INCLUDED), 1e10, 1e-12);
}

RUN_TESTS(CASE(refreshes_that_fall_on_either_side_of_a_reading_are_still_regular),
          CASE(a_mark_during_a_dip_counts_nothing_from_before_it),
          CASE(a_dip_that_creeps_back_counts_only_its_excess),
          CASE(an_impossible_rise_is_a_discontinuity), CASE(regular_steps_cancel_no_true_peak),
          CASE(a_refresh_period_is_found_after_stray_packets_and_kept_through_a_stop),
          CASE(a_declared_width_wraps), CASE(a_marker_for_no_value_is_listed_as_absent),
          CASE(a_narrow_signed_level_keeps_its_sign),
          CASE(a_wide_counter_passes_2_to_the_32_and_stays_exact_to_the_end),
          CASE(a_wrap_must_be_plausible), CASE(a_gap_that_could_hide_a_wrap_gives_a_lower_bound),
          CASE(a_restart_keeps_what_was_counted_and_draws_no_spike),
          CASE(one_low_reading_invents_nothing),
          CASE(a_clear_on_read_counter_accumulates_after_its_first_read),
          CASE(rates_divide_by_measured_time), CASE(a_mark_just_after_a_tick_makes_no_false_peak),
          CASE(a_slowly_refreshed_counter_reads_as_its_true_mean),
          CASE(periodic_bursts_on_a_software_device_stay_bursts),
          CASE(the_wire_rate_of_minimal_frames_is_the_line_rate))
