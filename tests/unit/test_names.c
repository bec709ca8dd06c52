/* What is read from the shape of a counter's name. */
#include "support.h"

#include "util/format.h"

enum { NO = STAT_NONE };

TEST(direction_queue_unit_and_trouble)
{
    static const struct {
        const char *name;
        enum stat_dir dir;
        int32_t queue;
        enum stat_unit unit;
        enum stat_trouble trouble;
    } cases[] = {
        {"tx_queue_0_packets", STAT_TX, 0, STAT_UNIT_PACKETS, STAT_NO_TROUBLE},
        {"rx12_bytes", STAT_RX, 12, STAT_UNIT_BYTES, STAT_NO_TROUBLE},
        {"rx-3.packets", STAT_RX, 3, STAT_UNIT_PACKETS, STAT_NO_TROUBLE},
        {"[7]: rx_ucast_packets", STAT_RX, 7, STAT_UNIT_PACKETS, STAT_NO_TROUBLE},
        {"queue_2_tx_cnt", STAT_TX, 2, STAT_UNIT_PACKETS, STAT_NO_TROUBLE},
        {"tx_bytes[5]", STAT_TX, 5, STAT_UNIT_BYTES, STAT_NO_TROUBLE},
        {"rxq1_drops", STAT_RX, 1, STAT_UNIT_PACKETS, STAT_DROP},
        {"rx_queue_4_xdp_drops", STAT_RX, 4, STAT_UNIT_PACKETS, STAT_NO_TROUBLE},
        {"port.rx_dropped", STAT_RX, NO, STAT_UNIT_PACKETS, STAT_DROP},
        {"rx_out_of_buffer", STAT_RX, NO, STAT_UNIT_PACKETS, STAT_DROP},
        {"rx_crc_errors", STAT_RX, NO, STAT_UNIT_PACKETS, STAT_ERROR},
        {"rx_prio3_bytes", STAT_RX, NO, STAT_UNIT_BYTES, STAT_NO_TROUBLE},
        {"OutOctets", STAT_TX, NO, STAT_UNIT_BYTES, STAT_NO_TROUBLE},
        {"pps_allowance_exceeded", STAT_NO_DIR, NO, STAT_UNIT_PACKETS, STAT_DROP},
        {"conntrack_allowance_available", STAT_NO_DIR, NO, STAT_UNIT_COUNT, STAT_NO_TROUBLE},
        {"frobnications", STAT_NO_DIR, NO, STAT_UNIT_COUNT, STAT_NO_TROUBLE},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct rig rig = rig_start(NAMES(cases[i].name));
        const struct stat_decl *decl = rig.layout->stats;
        if (decl->dir != cases[i].dir || decl->queue != cases[i].queue ||
            decl->unit != cases[i].unit || decl->trouble != cases[i].trouble ||
            decl->bucket.present)
            fail_msg("%s: dir %d, queue %d, unit %d, trouble %d", decl->name, decl->dir,
                     decl->queue, decl->unit, decl->trouble);
        rig_stop(&rig);
    }
}

TEST(size_buckets_count_packets_and_are_no_queues)
{
    static const struct {
        const char *name;
        uint64_t low, high;
    } cases[] = {
        {"rx_65_to_127_bytes_phy", 65, 127}, {"tx_128_255_octet_packets", 128, 255},
        {"rx_64_bytes_phy", 64, 64},         {"rx_1519_to_max_octets", 1519, UINT64_MAX},
        {"rx_frames_256_511", 256, 511},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct rig rig = rig_start(NAMES(cases[i].name));
        const struct stat_decl *decl = rig.layout->stats;
        assert_true(decl->bucket.present);
        assert_int_equal(decl->bucket.low, cases[i].low);
        assert_int_equal(decl->bucket.high, cases[i].high);
        assert_int_equal(decl->unit, STAT_UNIT_PACKETS);
        assert_int_equal(decl->queue, NO);
        rig_stop(&rig);
    }
}

TEST(buckets_named_by_their_upper_bound_follow_one_another)
{
    struct rig rig = rig_start(NAMES("port.rx_size_64", "port.rx_size_127", "port.rx_size_255"));
    assert_int_equal(rig.layout->stats[2].bucket.low, 128);
    assert_int_equal(rig.layout->stats[2].bucket.high, 255);
    rig_stop(&rig);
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

RUN_TESTS(CASE(direction_queue_unit_and_trouble),
          CASE(size_buckets_count_packets_and_are_no_queues),
          CASE(buckets_named_by_their_upper_bound_follow_one_another),
          CASE(any_bytes_make_exactly_one_stat))
