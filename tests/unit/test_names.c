/* What is read from the shape of a counter's name, and from the facts about its driver. */
#include "support.h"

#include <inttypes.h>
#include <time.h>

#include "names/driver_table.h"
#include "names/names.h"
#include "util/buffer.h"
#include "util/format.h"

/* A name, and what should be read from it, in the words of describe(). */
struct reading {
    const char *name, *expected;
};

#define READINGS(...) ((const struct reading[]){__VA_ARGS__, {NULL, NULL}})

/* Every value is 2, which is therefore the queue that a heading opens. */
static struct stat_layout *read_names(const char *driver, const char *const *names)
{
    struct stat_layout *layout = must_have(stat_layout_new());
    struct name_reader reader = name_reader_start(layout, driver);
    for (; *names; names++)
        name_reader_add(&reader, *names, strlen(*names), 2);
    name_reader_finish(&reader);
    return layout;
}

static void describe(struct buffer *out, const struct stat_decl *decl)
{
    if (decl->dir)
        buffer_printf(out, "%s ", stat_dir_name(decl->dir));
    if (decl->queue != STAT_NONE)
        buffer_printf(out, "q%d ", decl->queue);
    if (decl->priority != STAT_NONE)
        buffer_printf(out, "p%d ", decl->priority);
    if (decl->bucket.present && decl->bucket.high == UINT64_MAX)
        buffer_printf(out, "%" PRIu64 "+ ", decl->bucket.low);
    else if (decl->bucket.present)
        buffer_printf(out, "%" PRIu64 "-%" PRIu64 " ", decl->bucket.low, decl->bucket.high);
    if (decl->kind != STAT_COUNTER)
        buffer_printf(out, "%s ", stat_kind_name(decl->kind));
    if (decl->trouble)
        buffer_printf(out, "%s ", stat_trouble_name(decl->trouble));
    buffer_puts(out, stat_unit_name(decl->unit));
    if (decl->width != 64)
        buffer_printf(out, " /%d", decl->width);
}

/* The names are read in order, as one driver's. */
static void check(const char *driver, const struct reading *readings)
{
    const char *names[64] = {0};
    for (size_t i = 0; readings[i].name; i++)
        names[i] = readings[i].name;
    struct stat_layout *layout = read_names(driver, names);
    for (size_t i = 0; readings[i].name; i++) {
        struct buffer got = {0};
        describe(&got, &layout->stats[i]);
        if (strcmp(buffer_text(&got), readings[i].expected) != 0)
            fail_msg("%s: %s, not %s", readings[i].name, buffer_text(&got), readings[i].expected);
        buffer_free(&got);
    }
    stat_layout_unref(layout);
}

TEST(queues_are_found_in_any_spelling)
{
    check("", READINGS({"tx_queue_0_packets", "tx q0 packets"}, {"rx12_bytes", "rx q12 bytes"},
                       {"rx64_bytes", "rx q64 bytes"}, {"rx-3.packets", "rx q3 packets"},
                       {"[7]: rx_ucast_packets", "rx q7 packets"}, {"tx_bytes[5]", "tx q5 bytes"},
                       {"queue_2_tx_cnt", "tx q2 packets"}, {"rxq1_drops", "rx q1 drop packets"},
                       {"TC1 Queue[9] OutPackets", "tx q9 p1 packets"},
                       {"4_1: xmit_pkts", "tx q4 p1 packets"}, {"tx-6-bytes", "tx q6 bytes"},
                       {"Rx ring  8 frames", "rx q8 packets"}));
}

TEST(other_numbers_are_no_queues)
{
    check("", READINGS({"rx_prio3_bytes", "rx p3 bytes"}, {"cpu2_rx_packets", "rx packets"},
                       {"rx packets [CPU 1]", "rx packets"}, {"tx_1588_pkts", "tx packets"},
                       {"tx_2_col", "tx packets"}, {"rx_l4_csum_errors", "rx error packets"},
                       {"rx_802_3_frames", "rx packets"}, {"rx_pause_1us_count", "rx count"},
                       {"tx_pri5", "tx p5 packets"}));
}

TEST(directions_are_stated_or_implied)
{
    check("", READINGS({"OutOctets", "tx bytes"}, {"good_frames_received", "rx packets"},
                       {"n_txbyte", "tx bytes"}, {"multicast", "rx packets"},
                       {"rx_queue_1_xdp_tx", "rx q1 packets"}, {"xdp_tx", "rx packets"},
                       {"queue_9_xdp_tx_bytes", "tx q9 bytes"}, {"Tx/Rx Octets", "bytes"},
                       {"p05_RxUnicast", "tx packets"}, {"frobnications", "count"}));
}

TEST(drops_errors_and_what_was_meant_to_happen)
{
    check("",
          READINGS(
              {"port.rx_dropped", "rx drop packets"}, {"rx_out_of_buffer", "rx drop packets"},
              {"rx_missed_errors", "rx drop packets"}, {"rx_fifo_errors", "rx drop packets"},
              {"tx_fifo_errors", "tx error packets"}, {"pps_allowance_exceeded", "drop packets"},
              {"rx_dropped_bad_crc", "rx error packets"}, {"RxTooLong", "rx error packets"},
              {"tx_latecol", "tx error packets"}, {"tx_single_col", "tx packets"},
              {"rx_fragments", "rx error packets"}, {"rx_ipv4_frags", "rx packets"},
              {"rx_page_alloc_fail", "rx error count"}, {"mbox_overflows", "error count"},
              {"rx_queue_4_xdp_drops", "rx q4 packets"}, {"tx4_xdp_tx_drops", "tx q4 drop packets"},
              {"mac_filter_discards", "rx packets"}, {"tx_qdisc_runs", "tx count"}));
}

TEST(a_setback_that_loses_no_packet_is_no_drop)
{
    check("",
          READINGS({"refill_no_mem", "rx error count"},
                   {"rx_alloc_no_mem_drops", "rx drop packets"}, {"rx_no_mem", "rx drop packets"},
                   {"lro_aborts", "rx count"}, {"false_carrier", "rx error count"}));
}

TEST(levels_are_not_counters)
{
    check("", READINGS({"flows_available", "gauge count"}, {"rx_lpi_status", "rx gauge count"},
                       {"tx pending frames", "tx gauge packets"}, {"max_tx_qlen", "tx max count"},
                       {"link_state_changes", "count"}, {"rx_passed_threshold", "rx count"},
                       {"rx_pause_duration", "rx count"}));
    check("", READINGS({"csum_enabled", "gauge count"}, {"intr_enabled", "count"},
                       {"rx_max_frame_size", "rx gauge count"}, {"tx_link_bw", "tx gauge count"},
                       {"tx_bw_40", "tx count"}, {"rx_ptp_signal", "rx packets"}));
}

TEST(size_buckets_count_packets_and_are_no_queues)
{
    static const struct reading cases[] = {
        {"rx_65_to_127_bytes_phy", "rx 65-127 packets"},
        {"tx_128_255_octet_packets", "tx 128-255 packets"},
        {"rx_64_bytes_phy", "rx 64-64 packets"},
        {"tx-64-frames", "tx 64-64 packets"},
        {"rx_1519_to_max_octets", "rx 1519+ packets"},
        {"Pkts256to511Octets", "256-511 packets"},
        {"rx_64B_or_less", "rx 0-64 packets"},
        {"tx_less_than_64b", "tx 0-63 packets"},
        {"RX Greater 1518 Byte Frames", "rx 1519+ packets"},
        {"tx_GTE2048byte", "tx 2048+ packets"},
        {"rx_1024_to_15xx", "rx 1024-1518 packets"},
        {"rx_15xx_to_jumbo", "rx 1519+ packets"},
        {"rx_size_1522", "rx 1024-1522 packets"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        check("", READINGS(cases[i]));
}

TEST(buckets_named_by_one_bound_follow_one_another)
{
    check("", READINGS({"Rx64Byte", "rx 64-64 packets"}, {"Rx128Byte", "rx 65-127 packets"},
                       {"Rx1518Byte", "rx 1024-1518 packets"}, {"RxMaxByte", "rx 1519+ packets"},
                       {"flush_due_to_max_pkts", "packets"}));
    check("", READINGS({"tx_lt_64b", "tx 0-63 packets"}, {"tx_lt_127b", "tx 64-127 packets"},
                       {"tx_1523_2000", "tx 1523-2000 packets"}, {"tx_2001", "tx 2001+ packets"}));
    check("", READINGS({"rx_1522_bytes_packets", "rx 1024-1522 packets"},
                       {"rx_1548_bytes_packets", "rx 1523-1548 packets"}));
}

TEST(other_histograms_have_no_size_buckets)
{
    check("",
          READINGS({"tx_latency_64_to_127_us", "tx count"}, {"tx_ampdu_len:80-103", "tx packets"},
                   {"rx_fec_hist_64_127", "rx count"}, {"tx_collide_15times", "tx packets"}));
}

TEST(among_queues_64_is_a_queue)
{
    check("", READINGS({"rx_63_bytes", "rx q63 bytes"}, {"rx_64_packets", "rx q64 packets"},
                       {"rx_64_bytes", "rx q64 bytes"}, {"rx_128_bytes", "rx q128 bytes"}));
}

TEST(a_heading_gives_its_queue_to_the_rows_under_it)
{
    check("", READINGS({"Tx Queue#", "tx q2 gauge count"},
                       {"  drv dropped tx total", "tx q2 drop packets"},
                       {"     odd reason", "tx q2 drop packets"}, {"  ring full", "tx q2 count"},
                       {"tx resets", "tx error count"}));
    check("", READINGS({"Rx Queue#", "rx q2 gauge count"}, {"ucast bytes rx", "rx q2 bytes"},
                       {"xdp tx", "rx q2 packets"}, {"tx timeout count", "tx error count"}));
    check("", READINGS({"---Loopback--- ", "gauge count"}, {"mcast_frames", "packets"}));
}

TEST(coverage_tells_all_of_a_queue_from_a_part)
{
    struct stat_layout *layout =
        read_names("", NAMES("rx0_packets", "rx0_mcast_packets", "rx0_xdp_packets",
                             "rx0_lro_packets", "rx0_xdp_tx_packets", "rx0_drops"));
    static const enum stat_coverage expected[] = {STAT_COVERS_ALL,      STAT_COVERS_ONE_CAST,
                                                  STAT_COVERS_XDP_PATH, STAT_COVERS_SOME,
                                                  STAT_COVERS_SOME,     STAT_COVERS_ALL};
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_int_equal(layout->stats[i].coverage, expected[i]);
    stat_layout_unref(layout);
}

TEST(bytes_pair_with_the_nearest_count_of_the_same_packets)
{
    struct stat_layout *layout =
        read_names("", NAMES("rx_packets", "rx_bytes", "tx_bytes", "rx_unicast", "rx_unicast_bytes",
                             "rx_bytes", "rx_total_frames", "q1_rx_bytes", "q0_rx_cnt"));
    assert_int_equal(layout->stats[1].packets, 0);
    assert_int_equal(layout->stats[2].packets, STAT_NONE);
    assert_int_equal(layout->stats[4].packets, 3);
    assert_int_equal(layout->stats[5].packets, 6);
    assert_int_equal(layout->stats[7].packets, STAT_NONE);
    stat_layout_unref(layout);
}

TEST(facts_apply_only_to_their_driver)
{
    check("r8169", READINGS({"rx_missed", "rx drop packets /16"}, {"rx_packets", "rx packets"}));
    check("r8169x", READINGS({"rx_missed", "rx drop packets"}));
    check("", READINGS({"rx_missed", "rx drop packets"}, {"rx_crc", "rx error packets"}));
    check("bcmgenet", READINGS({"rx_crc", "rx packets"}, {"rx_bytes", "rx bytes"},
                               {"rx_bytes", "rx bytes /32"}));
    check("gve", READINGS({"rx_consumed_desc[11]", "rx q11 gauge count"}));
    check("dsa", READINGS({"late", "tx error packets /32"}, {"in_good_octets", "rx bytes"}));
}

TEST(a_narrow_level_is_signed_and_has_a_marker)
{
    struct stat_layout *layout = read_names("ath10k_pci", NAMES("noise"));
    assert_true(layout->stats[0].sign_extends);
    assert_int_equal(layout->stats[0].width, 8);
    assert_true(layout->stats[0].no_value == UINT64_MAX);
    stat_layout_unref(layout);
}

TEST(wifi_is_recognized_whatever_its_driver_is_called)
{
    const char *const *drivers = NAMES("ath10k", "ath10k_pci", "wl18xx_driver", "");
    for (; *drivers; drivers++) {
        struct stat_layout *layout = read_names(
            *drivers, NAMES("rx_duplicates", "rx_fragments", "txrate", "signal", "ch_time_rx"));
        assert_int_equal(layout->stats[1].trouble, STAT_NO_TROUBLE);
        assert_true(layout->stats[3].sign_extends);
        for (size_t i = 2; i < layout->count; i++)
            assert_true(layout->stats[i].no_value == UINT64_MAX);
        stat_layout_unref(layout);
    }
}

TEST(a_part_belongs_to_its_own_queue_or_else_to_the_device)
{
    struct stat_layout *layout = read_names(
        "virtio_net", NAMES("rx_drops", "rx0_drops", "rx1_xdp_drops", "rx1_drops", "rx_xdp_drops"));
    assert_int_equal(layout->stats[1].part_of, STAT_NONE);
    assert_int_equal(layout->stats[2].part_of, 3);
    assert_int_equal(layout->stats[4].part_of, 0);
    stat_layout_unref(layout);

    layout = read_names("igb", NAMES("rx_fifo_errors", "rx_queue_3_drops", "rx_bytes"));
    assert_int_equal(layout->stats[1].part_of, 0);
    assert_int_equal(layout->stats[2].fcs, STAT_FCS_INCLUDED);
    stat_layout_unref(layout);
}

TEST(every_fact_says_something_and_none_is_for_an_unknown_driver)
{
    for (size_t i = 0; i < driver_table_size; i++) {
        const struct driver_fact *fact = &driver_table[i];
        assert_true(fact->is || fact->width || fact->no_value || fact->part_of || fact->refresh_ms);
        assert_in_range(fact->width, 0, 64);
    }
    struct driver_facts facts;
    driver_facts_select(&facts, "");
    assert_int_equal(facts.count, 0);
}

TEST(thousands_of_repeats_are_numbered_quickly)
{
    struct stat_layout *layout = must_have(stat_layout_new());
    struct name_reader reader = name_reader_start(layout, "");
    clock_t start = clock();
    for (int i = 0; i < 20000; i++)
        name_reader_add(&reader, "rx_bytes", strlen("rx_bytes"), 0);
    name_reader_finish(&reader);
    /* Trying each number in turn would take minutes. */
    assert_true(clock() - start < 10 * CLOCKS_PER_SEC);
    assert_string_equal(layout->stats[1].name, "rx_bytes#2");
    assert_string_equal(layout->stats[19999].name, "rx_bytes#20000");
    stat_layout_unref(layout);
}

TEST(any_bytes_make_exactly_one_stat)
{
    static const char *const parts[] = {
        "rx", "tx",   "_",    "queue", "64", "99999999999999999999", " ", "[", "]", "#", "to",
        ":",  "size", "\xff", "bytes", "-"};
    for (uint64_t seed = 0; seed < 5000; seed++) {
        uint64_t stream = seed;
        struct short_text name = {""};
        for (uint64_t length = random_below(&stream, 30); length > 0; length--)
            name = format_short("%s%s", name.text, parts[random_below(&stream, COUNT_OF(parts))]);
        struct rig rig = rig_start(NAMES(name.text, name.text));
        assert_int_equal(rig.layout->count, 2);
        assert_true(rig.layout->stats[0].id != rig.layout->stats[1].id);
        rig_stop(&rig);
    }
}

RUN_TESTS(CASE(queues_are_found_in_any_spelling), CASE(other_numbers_are_no_queues),
          CASE(directions_are_stated_or_implied), CASE(drops_errors_and_what_was_meant_to_happen),
          CASE(a_setback_that_loses_no_packet_is_no_drop), CASE(levels_are_not_counters),
          CASE(size_buckets_count_packets_and_are_no_queues),
          CASE(buckets_named_by_one_bound_follow_one_another),
          CASE(other_histograms_have_no_size_buckets), CASE(among_queues_64_is_a_queue),
          CASE(a_heading_gives_its_queue_to_the_rows_under_it),
          CASE(coverage_tells_all_of_a_queue_from_a_part),
          CASE(bytes_pair_with_the_nearest_count_of_the_same_packets),
          CASE(facts_apply_only_to_their_driver), CASE(a_narrow_level_is_signed_and_has_a_marker),
          CASE(wifi_is_recognized_whatever_its_driver_is_called),
          CASE(a_part_belongs_to_its_own_queue_or_else_to_the_device),
          CASE(every_fact_says_something_and_none_is_for_an_unknown_driver),
          CASE(thousands_of_repeats_are_numbered_quickly), CASE(any_bytes_make_exactly_one_stat))
