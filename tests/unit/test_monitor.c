/* Baselines over frames, history, and the figures derived from them. */
#include "support.h"

#include "analysis/queues.h"
#include "analysis/sizes.h"
#include "analysis/traffic.h"
#include "util/format.h"

static struct stat_value packets(const struct rig *rig, const char *mark)
{
    return rig_row(rig, mark, "rx_packets").value;
}

TEST(a_mark_during_a_stall_counts_nothing_from_before_it)
{
    struct rig rig = rig_start(NAMES("rx_packets"));
    rig_frame(&rig, VALUES(0), "start");
    rig_frame(&rig, NULL, "reset");
    assert_false(packets(&rig, "reset").flags & (STAT_COUNTED | STAT_PRESENT));
    rig_frame(&rig, VALUES(500), NULL);
    rig_frame(&rig, VALUES(510), NULL);
    assert_int_equal(packets(&rig, "reset").count, 10);
    assert_true(packets(&rig, "reset").flags & STAT_LOWER_BOUND);
    assert_int_equal(packets(&rig, "start").count, 510);
    assert_false(packets(&rig, "start").flags & STAT_LOWER_BOUND);
    assert_near(packets(&rig, "start").peak.rate, 250, 0);
    rig_stop(&rig);
}

TEST(a_late_answer_has_its_mean_taken_over_its_own_time)
{
    struct rig rig = rig_start(NAMES("rx_packets"));
    rig_frame(&rig, VALUES(0), "start");
    rig.time += 3 * SECOND;
    rig_frame(&rig, VALUES(4000), NULL);
    rig.monitor->time -= 3 * SECOND;
    struct baseline_view from = {rig.monitor, 0, .mean_rates = true};
    struct row row = row_named(&from, rig.monitor->device_states, "ethtool", "rx_packets");
    assert_near(row.value.rate, 1000, 0);
    assert_near(row.value.peak.rate, 1000, 0);
    rig_stop(&rig);
}

TEST(a_copy_stands_still_and_outlives_the_original)
{
    struct rig rig = rig_start(NAMES("rx_packets"));
    rig_frame(&rig, VALUES(0), "start");
    rig_frame(&rig, VALUES(5), NULL);
    struct monitor *copy = monitor_clone(rig.monitor);
    rig_frame(&rig, VALUES(900), "start");
    monitor_free(rig.monitor);
    rig.monitor = copy;
    assert_int_equal(packets(&rig, "start").count, 5);
    assert_near(packets(&rig, "start").peak.rate, 5, 0);
    rig_stop(&rig);
}

TEST(named_marks_leave_room_for_the_reset_mark)
{
    struct rig rig = rig_start(NAMES("rx_packets"));
    rig_frame(&rig, VALUES(0), "start");
    for (int i = 0; i < 2 * MAX_MARKS; i++)
        rig_frame(&rig, VALUES(7), format_short("mark%d", i).text);
    rig_frame(&rig, VALUES(8), RESET_MARK);
    rig_frame(&rig, VALUES(10), NULL);
    assert_int_equal(rig.monitor->mark_count, MAX_MARKS);
    assert_int_equal(packets(&rig, RESET_MARK).count, 2);
    rig_stop(&rig);
}

TEST(removed_devices_are_kept_up_to_a_limit_and_idle_ones_go_first)
{
    struct rig rig = rig_start(NAMES("rx_packets"));
    rig_frame(&rig, VALUES(0), "start");
    rig_frame(&rig, VALUES(5), NULL);
    stat_meter_free(rig.meter);
    rig.meter = must_have(stat_meter_new());
    assert_int_equal(stat_meter_set_layout(rig.meter, rig.layout), 0);
    for (rig.device.id = 2; rig.device.id < 2 * MAX_REMOVED_DEVICES; rig.device.id++)
        rig_frame(&rig, VALUES(0), NULL);
    assert_int_equal(rig.monitor->device_state_count, MAX_REMOVED_DEVICES + 1);
    rig.device.id = 1;
    struct row row = rig_row(&rig, "start", "rx_packets");
    assert_string_equal(row.device_state->label, "eth0 (ifindex 2)");
    assert_int_equal(row.value.count, 5);
    assert_int_equal(row.value.flags & (STAT_PRESENT | STAT_LOWER_BOUND), STAT_LOWER_BOUND);
    rig_stop(&rig);
}

TEST(history_fills_at_any_interval_and_a_long_sample_covers_its_time)
{
    static const int64_t intervals[] = {100 * MILLISECOND, SECOND, 2 * SECOND, 10 * SECOND};
    for (size_t i = 0; i < COUNT_OF(intervals); i++) {
        struct rig rig = rig_start(NAMES("rx_packets"));
        rig.context.period = intervals[i];
        rig_frame(&rig, VALUES(0), "start");
        rig_frame(&rig, VALUES(100), NULL);
        rig.time += 2 * intervals[i];
        rig_frame(&rig, VALUES(700), NULL);
        rig_frame(&rig, VALUES(700), NULL);
        float values[6];
        history_read(rig_row(&rig, "start", "rx_packets").track->history, &rig.monitor->clock, 0,
                     (struct time_columns){rig.time, intervals[i], COUNT_OF(values)}, values);
        static const double per_interval[] = {100, 200, 200, 200, 0};
        assert_true(isnan(values[0]));
        for (size_t at = 0; at < COUNT_OF(per_interval); at++)
            assert_near(values[at + 1], per_interval[at] / clock_seconds(intervals[i]), 1e-6);
        rig_stop(&rig);
    }
}

TEST(history_keeps_its_latest_samples_when_the_ring_goes_round)
{
    struct rig rig = rig_start(NAMES("rx_packets"));
    rig_frame(&rig, VALUES(0), "start");
    for (uint64_t step = 1; step <= 1500; step++)
        rig_frame(&rig, VALUES(step * (step + 1) / 2), NULL);
    float values[2 * HISTORY_LENGTH];
    history_read(rig_row(&rig, "start", "rx_packets").track->history, &rig.monitor->clock, 0,
                 (struct time_columns){rig.time, SECOND, COUNT_OF(values)}, values);
    for (size_t back = 0; back < HISTORY_LENGTH - 1; back++)
        assert_near(values[COUNT_OF(values) - 1 - back], (double)(1500 - back), 0);
    assert_true(isnan(values[HISTORY_LENGTH]));
    rig_stop(&rig);
}

static struct queue_table queues_after(struct rig *rig, const uint64_t *values)
{
    static const uint64_t zeros[16];
    rig_frame(rig, zeros, "start");
    rig_frame(rig, values, NULL);
    struct baseline_view from = rig_from(rig, "start");
    struct queue_table table = {0};
    queue_table_build(&table, &from, monitor_device_state(rig->monitor, 1), NULL);
    return table;
}

TEST(queue_bytes_that_the_driver_lacks_are_absent)
{
    struct rig rig = rig_start(NAMES("rx0_packets", "rx1_packets", "rx_bytes"));
    struct queue_table table = queues_after(&rig, VALUES(30, 10, 4000));
    assert_int_equal(table.count, 2);
    assert_near(queue_share(&table, &table.queues[0], false), 0.75, 0);
    assert_int_equal(table.sides[STAT_RX].total.figures[QUEUE_PACKETS].count, 40);
    assert_near(stat_peak_rate(&table.sides[STAT_RX].total.figures[QUEUE_PACKETS]), 40, 0);
    assert_int_equal(table.sides[STAT_RX].total.figures[QUEUE_BYTES].flags, 0);
    assert_int_equal(table.queues[1].figures[QUEUE_BYTES].flags, 0);
    queue_table_free(&table);
    rig_stop(&rig);
}

TEST(a_queue_adds_casts_but_never_counters_that_overlap)
{
    struct rig rig = rig_start(NAMES("[0]: rx_ucast_packets", "[0]: rx_mcast_packets",
                                     "[0]: rx_tpa_packets", "rx1_xdp_packets", "rx1_packets",
                                     "rx1_lro_packets", "rx1_dropped", "rx1_nobuf_drops"));
    struct queue_table table = queues_after(&rig, VALUES(100, 5, 50, 7, 200, 90, 9, 4));
    assert_int_equal(table.queues[0].figures[QUEUE_PACKETS].count, 105);
    assert_int_equal(table.queues[1].figures[QUEUE_PACKETS].count, 200);
    assert_int_equal(table.queues[1].figures[QUEUE_DROPS].count, 9);
    assert_true(table.queues[1].figures[QUEUE_DROPS].flags & STAT_LOWER_BOUND);
    assert_false(table.sides[STAT_RX].xdp_path_only);
    queue_table_free(&table);
    rig_stop(&rig);
}

TEST(a_sum_of_queues_has_the_peak_that_happened_not_the_sum_of_peaks)
{
    struct rig rig = rig_start(NAMES("rx0_packets", "rx1_packets"));
    struct queue_table table = queues_after(&rig, VALUES(100, 10));
    rig_frame(&rig, VALUES(105, 100), NULL);
    rig_frame(&rig, VALUES(106, 101), "reset");
    rig_frame(&rig, VALUES(109, 105), NULL);
    static const struct {
        const char *mark;
        double peak;
    } cases[] = {{"start", 110}, {"reset", 7}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct baseline_view from = rig_from(&rig, cases[i].mark);
        queue_table_build(&table, &from, monitor_device_state(rig.monitor, 1), NULL);
        assert_near(stat_peak_rate(&table.sides[STAT_RX].total.figures[QUEUE_PACKETS]),
                    cases[i].peak, 0);
    }
    queue_table_free(&table);
    rig_stop(&rig);
}

TEST(a_mark_soon_after_another_gives_a_sum_no_peak_from_before)
{
    struct rig rig = rig_start(NAMES("rx0_packets", "rx1_packets"));
    struct queue_table table = queues_after(&rig, VALUES(100, 10));
    for (int i = 0; i < 2; i++) {
        rig.time -= SECOND - MILLISECOND;
        rig_frame(&rig, VALUES(100, 10), i ? "reset" : "named");
    }
    struct baseline_view from = rig_from(&rig, "named");
    queue_table_build(&table, &from, monitor_device_state(rig.monitor, 1), NULL);
    assert_false(stat_peak_rate(&table.sides[STAT_RX].total.figures[QUEUE_PACKETS]) > 0);
    queue_table_free(&table);
    rig_stop(&rig);
}

TEST(size_buckets_are_put_in_order_and_taken_once)
{
    struct rig rig = rig_start(
        NAMES("rx_128_to_255_bytes", "rx_64_bytes", "rx_65_to_127_bytes", "port.rx_size_64"));
    struct queue_table table = queues_after(&rig, VALUES(1, 20, 300, 4000));
    struct baseline_view from = rig_from(&rig, "start");
    struct size_histogram sizes;
    sizes_of(&sizes, &from, monitor_device_state(rig.monitor, 1), STAT_RX);
    assert_int_equal(sizes.packets, 321);
    assert_int_equal(sizes.buckets[2].decl->bucket.low, 128);
    queue_table_free(&table);
    rig_stop(&rig);
}

TEST(imbalance_leaves_out_queues_beyond_the_channels)
{
    struct rig rig = rig_start(NAMES("rx0_packets", "rx1_packets", "rx2_packets", "rx3_packets"));
    rig.details.rx_queues = 2;
    struct queue_table table = queues_after(&rig, VALUES(10, 30, 0, 0));
    struct imbalance imbalance = queue_imbalance(&table, STAT_RX, false);
    assert_near(imbalance.ratio, 1.5, 0);
    assert_int_equal(imbalance.queue, 1);
    assert_true(isnan(queue_imbalance(&table, STAT_TX, false).ratio));
    queue_table_free(&table);
    rig_stop(&rig);
}

TEST(with_unknown_channels_only_a_long_tail_of_unused_queues_is_left_out)
{
    struct rig rig = rig_start(NAMES("rx0_packets", "rx1_packets", "rx2_packets"));
    struct queue_table table = queues_after(&rig, VALUES(30, 30, 0));
    assert_near(queue_imbalance(&table, STAT_RX, false).ratio, 1.5, 0);
    queue_table_free(&table);
    rig_stop(&rig);

    rig = rig_start(NAMES("rx0_packets", "rx1_packets", "rx2_packets", "rx63_packets"));
    table = queues_after(&rig, VALUES(30, 30, 0, 0));
    assert_near(queue_imbalance(&table, STAT_RX, false).ratio, 1, 0);
    queue_table_free(&table);
    rig_stop(&rig);
}

TEST(a_drop_counter_known_to_be_part_of_another_leaves_no_doubt)
{
    struct rig rig = rig_start(NAMES("rx0_dropped", "rx0_nobuf_drops"));
    rig.layout->stats[1].part_of = 0;
    struct queue_table table = queues_after(&rig, VALUES(9, 4));
    assert_int_equal(table.queues[0].figures[QUEUE_DROPS].count, 9);
    assert_false(table.queues[0].figures[QUEUE_DROPS].flags & STAT_LOWER_BOUND);
    queue_table_free(&table);
    rig_stop(&rig);
}

TEST(without_link_counters_traffic_is_the_devices_own_or_a_whole_sum)
{
    struct rig rig = rig_start(NAMES("rx0_packets", "rx1_packets", "rx0_bytes", "rx_bytes",
                                     "rx_multicast", "tx_unicast", "tx_multicast", "tx_broadcast"));
    struct queue_table table = queues_after(&rig, VALUES(30, 10, 5, 4000, 3, 1, 2, 4));
    struct baseline_view from = rig_from(&rig, "start");
    struct traffic rx = traffic_of(&from, monitor_device_state(rig.monitor, 1), STAT_RX);
    struct traffic tx = traffic_of(&from, monitor_device_state(rig.monitor, 1), STAT_TX);
    assert_int_equal(rx.packets.value.count, 40);
    assert_int_equal(rx.bytes.value.count, 4000);
    assert_int_equal(tx.packets.value.count, 7);
    assert_near(stat_peak_rate(&tx.packets.value), 7, 0);
    assert_int_equal(tx.bytes.value.flags, 0);
    queue_table_free(&table);
    rig_stop(&rig);
}

TEST(a_wire_rate_is_an_estimate_unless_a_packet_is_surely_one_frame)
{
    struct rig rig = rig_start(NAMES("rx0_packets", "rx0_bytes"));
    rig_frame(&rig, VALUES(0, 0), "start");
    struct baseline_view from = rig_from(&rig, "start");
    static const struct {
        bool single_frames;
        uint64_t size;
        bool estimate;
    } cases[] = {{true, 60, false}, {false, 60, true}, {true, 9000, true}};
    for (uint64_t i = 0, bytes = 0; i < COUNT_OF(cases); i++) {
        rig.details.single_frames = cases[i].single_frames;
        rig_frame(&rig, VALUES(10 * (i + 1), bytes += 10 * cases[i].size), NULL);
        struct row row = rig_row(&rig, "start", "rx0_bytes");
        struct wire_figure wire = row_wire_rate(&from, &row);
        assert_near(wire.bits_per_second, 80.0 * (double)(cases[i].size + 24), 0);
        assert_int_equal(wire.estimate, cases[i].estimate);
    }
    rig_stop(&rig);
}

TEST(each_direction_has_the_whole_link_to_itself)
{
    struct device_details details = {.speed_mbit = 400000};
    struct device_state device = {.device = &(struct device){0}, .details = &details};
    assert_near(traffic_link_share(&device, 200e9), 0.5, 0);
    details.speed_mbit = 10000;
    assert_near(traffic_link_share(&device, 2.4e9), 0.24, 1e-12);
    assert_near(traffic_link_share(&device, 8e6), 0.0008, 1e-12);
    details.speed_mbit = 0;
    assert_true(isnan(traffic_link_share(&device, 8e6)));
}

RUN_TESTS(CASE(a_late_answer_has_its_mean_taken_over_its_own_time),
          CASE(a_mark_during_a_stall_counts_nothing_from_before_it),
          CASE(a_copy_stands_still_and_outlives_the_original),
          CASE(named_marks_leave_room_for_the_reset_mark),
          CASE(removed_devices_are_kept_up_to_a_limit_and_idle_ones_go_first),
          CASE(history_fills_at_any_interval_and_a_long_sample_covers_its_time),
          CASE(history_keeps_its_latest_samples_when_the_ring_goes_round),
          CASE(queue_bytes_that_the_driver_lacks_are_absent),
          CASE(a_queue_adds_casts_but_never_counters_that_overlap),
          CASE(a_sum_of_queues_has_the_peak_that_happened_not_the_sum_of_peaks),
          CASE(with_unknown_channels_only_a_long_tail_of_unused_queues_is_left_out),
          CASE(a_mark_soon_after_another_gives_a_sum_no_peak_from_before),
          CASE(size_buckets_are_put_in_order_and_taken_once),
          CASE(imbalance_leaves_out_queues_beyond_the_channels),
          CASE(a_drop_counter_known_to_be_part_of_another_leaves_no_doubt),
          CASE(without_link_counters_traffic_is_the_devices_own_or_a_whole_sum),
          CASE(a_wire_rate_is_an_estimate_unless_a_packet_is_surely_one_frame),
          CASE(each_direction_has_the_whole_link_to_itself))
