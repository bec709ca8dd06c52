/* The sources that read netlink, on replies that no software device gives. */
#include "fake_netlink.h"
#include "source_fixture.h"

#include <linux/gen_stats.h>
#include <linux/pkt_sched.h>
#include <linux/rtnetlink.h>

#include "output/exporter.h"
#include "output/report.h"

extern const struct source std_source, qstats_source, pagepool_source, qdisc_source;

enum { LINKSTATE_GET = 6, PAUSE_GET = 21, FEC_GET = 29, STATS_GET = 32 };
enum { POOL_GET = 5, POOL_STATS_GET = 9, QSTATS_GET = 12 };

#define BEYOND_32_BITS UINT64_C(0x100000005)

/* What the answers below depend on. */
static struct world {
    uint64_t count;
    int error;
    bool is_old;
    uint32_t pools[40];
} world;

static void start(struct fixture *fixture, const struct source *source, fake_kernel *answer)
{
    world = (struct world){0};
    use_kernel(answer);
    open_fixture(fixture, source);
}

static void put_bucket(struct attr_writer *into, unsigned type, unsigned low_type, uint32_t low,
                       uint32_t high, const uint64_t lanes[2])
{
    struct attr_writer bucket = {0};
    attr_put_u32(&bucket, low_type, low);
    attr_put_u32(&bucket, low_type + 1, high);
    put_uint(&bucket, low_type + 2, low + 1);
    if (lanes)
        attr_put(&bucket, low_type + 3, lanes, 2 * sizeof *lanes);
    attr_put_nest(into, type, &bucket);
}

/* Each counter reads 100 more than its id. */
static struct attr_writer group_of(uint32_t id, uint64_t counters)
{
    struct attr_writer group = {0};
    attr_put_u32(&group, 2, id);
    for (unsigned counter = 0; counter < 64; counter++) {
        struct attr_writer stat = {0};
        put_u64(&stat, counter, 100 + counter);
        if (counters >> counter & 1)
            attr_put_nest(&group, 4, &stat);
    }
    return group;
}

static int put_groups(const struct question *question, struct attr_writer *attrs)
{
    bool wants_phy = number_at(attr_find(question->attrs, 3), 4) & 0x10;
    if (wants_phy && world.is_old)
        return -EINVAL;
    struct attr_writer groups[] = {group_of(0, 0), group_of(1, 1 | 1 << 6 | 1 << 21 | 1 << 30),
                                   group_of(3, 1), group_of(9, 1), group_of(4, wants_phy ? 4 : 0)};
    put_bucket(&groups[2], 5, 7, 0, 64, NULL);
    put_bucket(&groups[2], 5, 7, 65, 127, NULL);
    put_bucket(&groups[2], 6, 7, 1519, 0, NULL);
    for (size_t i = 0; i < COUNT_OF(groups); i++)
        attr_put_nest(attrs, 4, &groups[i]);
    return 0;
}

static int answer_ethtool(const struct question *question)
{
    struct attr_writer attrs = {0};
    struct attr_writer header = {0};
    struct attr_writer stats = {0};
    attr_put_u32(&header, 1, IFINDEX);
    attr_put_nest(&attrs, question->command == STATS_GET ? 2 : 1, &header);
    int result = 0;
    if (question->command == STATS_GET) {
        result = put_groups(question, &attrs);
    } else if (question->command == PAUSE_GET) {
        result = world.error;
        attr_put(&stats, 1, "", 0);
        put_u64(&stats, 2, world.count);
    } else if (question->command == FEC_GET && !world.is_old) {
        attr_put(&stats, 2, (uint64_t[]){30, 10, 20}, 3 * sizeof(uint64_t));
        attr_put(&stats, 3, "", 0);
        put_bucket(&stats, 5, 2, 0, 0, NULL);
        put_bucket(&stats, 5, 2, 4, 7, (uint64_t[]){2, 3});
    } else if (question->command == LINKSTATE_GET) {
        result = world.is_old ? -EINVAL : 0;
        attr_put_u32(&attrs, 3, 6);
        attr_put_u32(&attrs, 7, 2);
    }
    attr_put_nest(&attrs, 5, &stats);
    if (result == 0)
        reply(question, &attrs);
    return result;
}

TEST(std_declares_only_what_the_driver_supplies_under_the_names_of_ethtool)
{
    struct fixture fixture;
    start(&fixture, &std_source, answer_ethtool);
    assert_int_equal(read_once(&fixture), STATE_OK);
    assert_int_equal(stat_count(&fixture), 17);
    struct found frames = stat_of(&fixture, "eth-mac-FramesTransmittedOK", NULL);
    assert_int_equal(frames.value.raw, 100);
    assert_int_equal(stat_of(&fixture, "eth-mac-OctetsTransmittedOK", NULL).decl.packets,
                     frames.index);
    assert_int_equal(stat_of(&fixture, "eth-mac-FrameTooLongErrors", NULL).value.raw, 121);
    assert_int_equal(stat_of(&fixture, "phydev-RxErrors", NULL).decl.trouble, STAT_ERROR);
    assert_int_equal(stat_of(&fixture, "link_down_events", NULL).value.raw, 2);
    assert_int_equal(stat_of(&fixture, "rx-rmon-etherStatsPkts64Octets", NULL).decl.bucket.high,
                     64);
    assert_int_equal(stat_of(&fixture, "rx-rmon-etherStatsPkts65to127Octets", NULL).value.raw, 66);
    struct found last = stat_of(&fixture, "tx-rmon-etherStatsPkts1519toMaxOctets", NULL);
    assert_true(last.decl.dir == STAT_TX && last.decl.bucket.high == UINT64_MAX);
    close_fixture(&fixture);
}

TEST(fec_lanes_are_parts_of_their_total_and_its_bins_are_no_frame_sizes)
{
    struct fixture fixture;
    start(&fixture, &std_source, answer_ethtool);
    read_once(&fixture);
    struct found total = stat_of(&fixture, "corrected_blocks", NULL);
    struct found lane = stat_of(&fixture, "corrected_blocks", "lane1");
    assert_true(total.value.raw == 30 && lane.value.raw == 20 && lane.decl.part_of == total.index);
    assert_false(value_of(&fixture, "uncorrectable_blocks", STAT_NONE).flags);
    struct found clean = stat_of(&fixture, "fec_symbols_err_0", NULL);
    assert_true(clean.decl.bucket.present && clean.decl.bucket.high == 0);
    assert_int_not_equal(clean.decl.unit, STAT_UNIT_PACKETS);
    assert_int_equal(stat_of(&fixture, "fec_symbols_err_4_to_7", "lane0").value.raw, 2);
    close_fixture(&fixture);
}

TEST(std_asks_only_what_was_answered_until_there_is_changes)
{
    struct fixture fixture;
    start(&fixture, &std_source, answer_ethtool);
    world.is_old = true;
    for (int round = 0; round < 3; round++)
        assert_int_equal(read_once(&fixture), STATE_OK);
    assert_int_equal(kernel.asked[STATS_GET], 1 + 3);
    assert_int_equal(kernel.asked[FEC_GET] + kernel.asked[LINKSTATE_GET], 2);

    world.error = -EIO;
    assert_int_equal(read_once(&fixture), STATE_OK);
    assert_non_null(strstr(fixture.block->remarks->message, "pause"));
    assert_false(value_of(&fixture, "tx_pause_frames", STAT_NONE).flags & STAT_PRESENT);

    world = (struct world){.count = 9};
    fixture.devices->devices[0].revision++;
    read_once(&fixture);
    assert_int_equal(value_of(&fixture, "tx_pause_frames", STAT_NONE).count, 9);
    assert_int_equal(value_of(&fixture, "corrected_blocks", STAT_NONE).raw, 30);
    close_fixture(&fixture);
}

TEST(a_missing_family_is_named_and_looked_for_once)
{
    const struct source *const sources[] = {&std_source, &qstats_source, &pagepool_source};
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        struct fixture fixture;
        start(&fixture, sources[i], NULL);
        read_once(&fixture);
        fixture.devices->devices[0].revision++;
        assert_int_equal(read_once(&fixture), STATE_UNSUPPORTED);
        assert_non_null(strstr(fixture.block->remarks->message, "netlink family"));
        assert_int_equal(kernel.asked[0], 1);
        close_fixture(&fixture);
    }
}

/* The device has counted 1000 more than its one remaining queue. */
static int answer_qstats(const struct question *question)
{
    if (world.error || (world.is_old && number_at(question->attrs, 1)))
        return world.error ? world.error : -EINVAL;
    bool by_queue = number_at(question->attrs, 4);
    struct attr_writer attrs = {0};
    attr_put_u32(&attrs, 1, IFINDEX);
    if (by_queue) {
        attr_put_u32(&attrs, 2, 0);
        attr_put_u32(&attrs, 3, 5);
    }
    put_uint(&attrs, 8, world.count + (by_queue ? 0 : 1000));
    put_uint(&attrs, 13, 3);
    put_uint(&attrs, 14, 2);
    put_uint(&attrs, 60, 1);
    reply(question, &attrs);
    reply(question, &attrs); /* as a resumed dump may */
    return 0;
}

TEST(qstats_reads_the_device_apart_from_its_queues_and_past_32_bits)
{
    for (int is_old = 0; is_old < 2; is_old++) {
        struct fixture fixture;
        start(&fixture, &qstats_source, answer_qstats);
        world = (struct world){.count = UINT32_MAX - 2000, .is_old = is_old};
        assert_int_equal(read_once(&fixture), STATE_OK);
        world.count += 5000;
        read_once(&fixture);
        assert_int_equal(stat_count(&fixture), 6);
        struct found device = stat_at(&fixture, 0);
        struct found queue = stat_at(&fixture, 3);
        assert_true(device.decl.queue == STAT_NONE && device.value.raw == world.count + 1000);
        assert_true(queue.decl.queue == 5 && queue.value.count == 5000);
        assert_int_equal(stat_at(&fixture, 4).decl.coverage, STAT_COVERS_ALL);
        assert_int_equal(stat_at(&fixture, 5).decl.part_of, 4);
        close_fixture(&fixture);
    }
}

TEST(qstats_leaves_a_driver_without_them_alone_until_there_is_changes)
{
    struct fixture fixture;
    start(&fixture, &qstats_source, answer_qstats);
    world.error = -EOPNOTSUPP;
    for (int round = 0; round < 3; round++)
        assert_int_equal(read_once(&fixture), STATE_UNSUPPORTED);
    assert_int_equal(kernel.asked[QSTATS_GET], 1);
    world.error = -EIO;
    fixture.devices->devices[0].revision++;
    assert_int_equal(read_once(&fixture), STATE_FAILED);
    world.error = 0;
    assert_int_equal(read_once(&fixture), STATE_OK);
    close_fixture(&fixture);
}

static int answer_pools(const struct question *question)
{
    if (question->command == POOL_STATS_GET && world.is_old)
        return -EOPNOTSUPP;
    for (size_t i = 0; i < COUNT_OF(world.pools) && world.pools[i]; i++) {
        struct attr_writer pool = {0};
        struct attr_writer stats = {0};
        put_uint(&pool, 1, world.pools[i]);
        attr_put_u32(&pool, 2, IFINDEX);
        attr_put_nest(&stats, 1, &pool);
        put_uint(&stats, 8, world.count);
        put_uint(&pool, 4, 16);
        put_uint(&pool, 8, 77777); /* no counter, in this reply */
        reply(question, question->command == POOL_GET ? &pool : &stats);
    }
    return 0;
}

TEST(page_pools_are_differenced_one_by_one_and_a_new_one_counts_from_zero)
{
    struct fixture fixture;
    start(&fixture, &pagepool_source, answer_pools);
    world = (struct world){.count = 1000, .pools = {11}};
    assert_int_equal(read_once(&fixture), STATE_OK);
    world = (struct world){.count = 1005, .pools = {11, 12}};
    read_once(&fixture);
    struct stat_value total = value_of(&fixture, "alloc_fast", STAT_NONE);
    assert_true(total.count == 5 + 1005 && !(total.flags & STAT_LOWER_BOUND));
    assert_near(total.rate, 1010, 1e-9);
    assert_int_equal(value_of(&fixture, "inflight", STAT_NONE).raw, 32);

    world = (struct world){.count = 1007, .pools = {12}};
    read_once(&fixture);
    total = value_of(&fixture, "alloc_fast", STAT_NONE);
    assert_true(total.count == 1012 && (total.flags & STAT_LOWER_BOUND));
    assert_int_equal(stat_of(&fixture, "alloc_fast", "12").value.count, 1007);
    close_fixture(&fixture);
}

static int answer_whole_pools(const struct question *question)
{
    if (question->command == POOL_STATS_GET && world.is_old)
        return -EOPNOTSUPP;
    for (size_t i = 0; i < COUNT_OF(world.pools) && world.pools[i]; i++) {
        struct attr_writer pool = {0};
        struct attr_writer stats = {0};
        put_uint(&pool, 1, world.pools[i]);
        attr_put_u32(&pool, 2, IFINDEX);
        attr_put_nest(&stats, 1, &pool);
        for (unsigned type = 4; type <= 18; type++)
            put_uint(type < 8 ? &pool : &stats, type, 10);
        reply(question, question->command == POOL_GET ? &pool : &stats);
    }
    return 0;
}

/* Replaces all the pools before each of the reports, and gives the last of those. */
static struct buffer export_pools(bool is_old, uint32_t at_once, uint32_t reports)
{
    struct fixture fixture;
    start(&fixture, &pagepool_source, answer_whole_pools);
    world.is_old = is_old;
    struct monitor *monitor = monitor_new((struct monitor_config){0});
    const struct report report = {.from = {.monitor = monitor},
                                  .query = &(struct row_query){0},
                                  .events = &(struct event_list){0},
                                  .exporter = exporter_new((struct exporter_config){0})};
    struct buffer out = {0};
    for (uint32_t round = 0; round < reports; round++) {
        for (uint32_t i = 0; i < at_once; i++)
            world.pools[i] = 1 + round * at_once + i;
        read_once(&fixture);
        struct frame *frame = xcalloc(1, sizeof *frame);
        frame->cause = round ? FRAME_TICK : FRAME_MARK;
        frame->time = fixture.time;
        frame->devices = device_list_ref(fixture.devices);
        frame_add(frame, (struct frame_entry){.block = block_ref(fixture.block),
                                              .device_id = 1,
                                              .window = {fixture.time, fixture.time}});
        monitor_consume(monitor, frame);
        if (round == 0)
            monitor_mark(monitor, START_MARK, &frame->events);
        exporter_follow(report.exporter, monitor, frame);
        frame_free(frame);
        buffer_clear(&out);
        prometheus_format.write(&out, &report, &(struct stream_state){0});
    }
    exporter_free(report.exporter);
    monitor_free(monitor);
    close_fixture(&fixture);
    return out;
}

static void assert_pool_series(const struct buffer *out, const char *name, const char *pool,
                               unsigned value)
{
    struct buffer line = {0};
    buffer_printf(&line, "nicstat_pagepool_pool_%s{device=\"eth0\",pool=\"%s\"} %u\n", name, pool,
                  value);
    if (!strstr(out->data, line.data))
        fail_msg("there is no %s", line.data);
    buffer_free(&line);
}

TEST(page_pools_keep_their_released_metrics_and_come_to_share_them)
{
    const char *const *names =
        NAMES("inflight", "inflight_mem_bytes", "alloc_fast_total", "alloc_slow_total",
              "alloc_slow_high_order_total", "alloc_empty_total", "alloc_refill_total",
              "alloc_waive_total", "recycle_cached_total", "recycle_cache_full_total",
              "recycle_ring_total", "recycle_ring_full_total", "recycle_released_refcnt_total");
    struct buffer out = export_pools(false, 2, 1);
    for (; *names; names++)
        assert_pool_series(&out, *names, "2", 10);
    buffer_free(&out);

    out = export_pools(false, 2, 50);
    assert_pool_series(&out, "alloc_fast_total", "*", (100 - (32 + 4 * 2)) * 10);
    assert_pool_series(&out, "inflight", "*", 10);
    assert_null(strstr(out.data, "pool=\"100\""));
    buffer_free(&out);

    out = export_pools(true, 40, 2);
    assert_pool_series(&out, "inflight", "80", 10);
    buffer_free(&out);
}

TEST(page_pools_have_their_gauges_on_a_kernel_without_their_counters)
{
    struct fixture fixture;
    start(&fixture, &pagepool_source, answer_pools);
    assert_int_equal(read_once(&fixture), STATE_UNSUPPORTED);
    world = (struct world){.is_old = true, .pools = {11}};
    read_once(&fixture);
    assert_int_equal(read_once(&fixture), STATE_OK);
    assert_int_equal(stat_count(&fixture), 2);
    assert_non_null(strstr(fixture.block->remarks->message, "CONFIG_PAGE_POOL_STATS"));
    assert_int_equal(kernel.asked[POOL_STATS_GET], 1);
    close_fixture(&fixture);
}

/* Its drops are the low half of its packets. */
static void reply_qdisc(const struct question *question, const char *kind, uint32_t handle,
                        uint32_t parent)
{
    enum { PKT64 = 8, BASIC_HW = 7 };
    const struct gnet_stats_basic basic = {.bytes = 1, .packets = (uint32_t)world.count};
    const struct gnet_stats_queue queue = {.drops = (uint32_t)world.count};
    struct attr_writer stats = {0};
    attr_put(&stats, TCA_STATS_BASIC, &basic, 12);
    if (world.count > UINT32_MAX)
        put_u64(&stats, PKT64, world.count);
    attr_put(&stats, BASIC_HW, &basic, sizeof basic);
    put_u64(&stats, PKT64, 12345);
    attr_put(&stats, TCA_STATS_QUEUE, &queue, sizeof queue);
    struct attr_writer attrs = {0};
    attr_put(&attrs, TCA_KIND, kind, strlen(kind) + 1);
    attr_put_nest(&attrs, TCA_STATS2, &stats);
    const struct tcmsg header = {
        .tcm_ifindex = IFINDEX, .tcm_handle = handle, .tcm_parent = parent};
    reply_with(question, &header, sizeof header, &attrs);
}

static int answer_qdiscs(const struct question *question)
{
    reply_qdisc(question, "pfifo", 0x30000, 0x20001);
    reply_qdisc(question, "htb", 0x20000, 0x10003);
    reply_qdisc(question, "noqueue", 0, 0x10002);
    reply_qdisc(question, "mqprio", 0x10000, TC_H_ROOT);
    reply_qdisc(question, "own", 0x70000, 0x70001);
    reply_qdisc(question, "hen", 0x80000, 0x90001);
    reply_qdisc(question, "egg", 0x90000, 0x80001);
    if (world.count)
        reply_qdisc(question, "pfifo_fast", 0, 0x10004);
    return 0;
}

TEST(each_qdisc_is_listed_once_and_only_a_roots_children_are_queues)
{
    struct fixture fixture;
    start(&fixture, &qdisc_source, answer_qdiscs);
    assert_int_equal(read_once(&fixture), STATE_OK);
    assert_int_equal(stat_count(&fixture), 6 * 7);
    struct found root = stat_of(&fixture, "drops", "mqprio 1: root");
    struct found child = stat_of(&fixture, "drops", "htb 2: parent 1:3");
    struct found leaf = stat_of(&fixture, "drops", "pfifo 3: parent 2:1");
    assert_true(child.decl.queue == 2 && child.decl.coverage == STAT_COVERS_ALL);
    assert_true(leaf.decl.queue == STAT_NONE && leaf.decl.coverage == STAT_COVERS_SOME);
    assert_true(child.decl.part_of == root.index && leaf.decl.part_of == child.index);
    for (int i = 0; i < 6 * 7; i++)
        assert_true(stat_at(&fixture, i).decl.part_of < i);

    /* A queue that returns to use brings its old counts. */
    world.count = 500;
    read_once(&fixture);
    assert_int_equal(stat_of(&fixture, "packets", "pfifo_fast 0: parent 1:4").value.count, 0);
    close_fixture(&fixture);
}

TEST(qdisc_counters_wrap_at_32_bits_unless_the_kernel_sends_more)
{
    struct fixture fixture;
    start(&fixture, &qdisc_source, answer_qdiscs);
    world.count = UINT32_MAX - 4;
    read_once(&fixture);
    world.count = 5;
    read_once(&fixture);
    assert_int_equal(stat_of(&fixture, "packets", "mqprio 1: root").value.count, 10);
    assert_int_equal(stat_of(&fixture, "drops", "mqprio 1: root").value.count, 10);
    world.count = BEYOND_32_BITS;
    read_once(&fixture);
    assert_int_equal(stat_of(&fixture, "packets", "mqprio 1: root").value.raw, BEYOND_32_BITS);
    close_fixture(&fixture);
}

TEST(a_fall_of_packets_is_no_wrap_on_a_kernel_that_counts_them_in_64_bits)
{
    struct fixture fixture;
    start(&fixture, &qdisc_source, answer_qdiscs);
    put_file(&fixture, "sys/kernel/osrelease", "5.10.0-9-amd64\n");
    qdisc_source.close(fixture.shared);
    fixture.shared = qdisc_source.open(&(struct source_paths){fixture.root, fixture.root});
    world.count = UINT32_MAX - 4;
    read_once(&fixture);
    world.count = BEYOND_32_BITS;
    read_once(&fixture);
    struct found packets = stat_of(&fixture, "packets", "mqprio 1: root");
    assert_true(packets.value.count == 10 && !(packets.value.flags & STAT_LOWER_BOUND));
    world.count = 7;
    read_once(&fixture);
    assert_int_equal(stat_of(&fixture, "packets", "mqprio 1: root").value.count, 10);
    close_fixture(&fixture);
}

TEST(a_bond_has_the_drops_of_a_member_while_that_is_not_watched)
{
    enum { BOND = 2 };
    struct fixture fixture;
    start(&fixture, &qdisc_source, answer_qdiscs);
    const struct link_topology topologies[] = {{.ifindex = BOND},
                                               {.ifindex = IFINDEX, .master = BOND}};
    const struct link_label labels[] = {{"bond0", .is_watched = true}, {.name = "eth1"}};
    struct device_list *devices = fixture.devices;
    devices->devices[0] = (struct device){.id = 1, .ifindex = BOND, .kind = "bond"};
    devices->topologies = xmemdup(topologies, sizeof topologies);
    devices->labels = xmemdup(labels, sizeof labels);
    devices->topology_count = COUNT_OF(topologies);
    devices->unwatched = 1;
    for (world.count = 100; world.count <= 400; world.count += 100) {
        devices->labels[1].is_watched = world.count >= 300;
        read_once(&fixture);
    }
    struct found drops = stat_of(&fixture, "other_link_drops", "eth1");
    assert_true(drops.decl.dir == STAT_TX && drops.value.count == 200);
    assert_int_equal(drops.value.flags & (STAT_PRESENT | STAT_FINAL), STAT_FINAL);
    close_fixture(&fixture);
}

RUN_TESTS(CASE(std_declares_only_what_the_driver_supplies_under_the_names_of_ethtool),
          CASE(fec_lanes_are_parts_of_their_total_and_its_bins_are_no_frame_sizes),
          CASE(std_asks_only_what_was_answered_until_there_is_changes),
          CASE(a_missing_family_is_named_and_looked_for_once),
          CASE(qstats_reads_the_device_apart_from_its_queues_and_past_32_bits),
          CASE(qstats_leaves_a_driver_without_them_alone_until_there_is_changes),
          CASE(page_pools_are_differenced_one_by_one_and_a_new_one_counts_from_zero),
          CASE(page_pools_keep_their_released_metrics_and_come_to_share_them),
          CASE(page_pools_have_their_gauges_on_a_kernel_without_their_counters),
          CASE(each_qdisc_is_listed_once_and_only_a_roots_children_are_queues),
          CASE(qdisc_counters_wrap_at_32_bits_unless_the_kernel_sends_more),
          CASE(a_fall_of_packets_is_no_wrap_on_a_kernel_that_counts_them_in_64_bits),
          CASE(a_bond_has_the_drops_of_a_member_while_that_is_not_watched))
