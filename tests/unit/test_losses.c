/* Losses that two devices, or a device and the host, both count. */
#include "support.h"

#include "analysis/loss/verdict.h"
#include "util/text.h"

enum { ETH0 = 1, ETH1, BOND, VLAN, DEVICES = VLAN };

struct count {
    uint32_t device;
    const char *source, *name, *instance;
    uint64_t value;
};

static void add_frame(struct monitor *monitor, const char *driver, const struct count *counts,
                      bool is_first)
{
    static const char *const names[][2] = {
        {"eth0", ""}, {"eth1", ""}, {"bond0", "bond"}, {"vlan9", "vlan"}};
    struct frame *frame = xcalloc(1, sizeof *frame);
    frame->devices = device_list_new(DEVICES);
    frame->devices->topologies = xcalloc(DEVICES, sizeof(struct link_topology));
    frame->devices->topology_count = DEVICES;
    for (int i = 0; i < DEVICES; i++) {
        struct device *device = &frame->devices->devices[i];
        *device = (struct device){.id = (uint32_t)i + 1, .ifindex = i + 1};
        text_copy(device->name, sizeof device->name, names[i][0]);
        text_copy(device->kind, sizeof device->kind, names[i][1]);
        frame->devices->topologies[i] = link_topology_of(device, i + 1 < BOND ? BOND : 0, BOND);
    }
    for (const struct count *count = counts; count->name; count++) {
        struct stat_layout *layout = stat_layout_new();
        struct stat_decl decl = stat_declare(count->name, STAT_COUNTER, STAT_UNIT_PACKETS);
        decl.instance = count->instance;
        must_succeed(stat_layout_add(layout, &decl));
        struct source_block *block = block_new();
        block->source_order = (uint32_t)(count - counts);
        block->source = count->source;
        block->remarks->details = xcalloc(1, sizeof *block->remarks->details);
        text_copy(block->remarks->details->driver, sizeof block->remarks->details->driver, driver);
        block->scope = count->device == NO_DEVICE ? SCOPE_HOST : SCOPE_DEVICE;
        block->set = must_have(stat_set_new(layout));
        stat_set_put(block->set, 0, is_first ? 0 : count->value);
        stat_layout_unref(layout);
        frame_add(frame, (struct frame_entry){.block = block, .device_id = count->device});
    }
    monitor_consume(monitor, frame);
    if (is_first)
        monitor_mark(monitor, START_MARK, &frame->events);
    frame_free(frame);
}

static void check(const char *driver, const struct count *counts, const char *expected)
{
    struct monitor *monitor = monitor_new((struct monitor_config){0});
    add_frame(monitor, driver, counts, true);
    add_frame(monitor, driver, counts, false);
    struct verdict verdict = verdict_find(&(struct baseline_view){.monitor = monitor}, NULL);
    const struct findings findings = verdict.findings;
    struct buffer text = {0};
    for (size_t i = 0; i < findings.count; i++) {
        const struct finding *finding = &findings.list[i];
        buffer_printf(&text, "%s %s %s%u; ", finding_owner(finding), cause_of(finding)->id,
                      finding->amount.flags & STAT_LOWER_BOUND ? ">=" : "",
                      (unsigned)finding->amount.count);
    }
    assert_string_equal(buffer_text(&text), expected);
    buffer_free(&text);
    verdict_free(&verdict);
    monitor_free(monitor);
}

#define COUNTS(...) ((const struct count[]){__VA_ARGS__, {0}})

TEST(a_bond_repeats_its_members)
{
    check("",
          COUNTS({ETH0, "link", "rx_missed_errors", NULL, 70},
                 {ETH1, "link", "rx_missed_errors", NULL, 30},
                 {BOND, "link", "rx_missed_errors", NULL, 100},
                 {BOND, "link", "rx_dropped", NULL, 4}),
          "eth0 missed 70; eth1 missed 30; bond0 rx_dropped 4; ");
}

TEST(a_vlan_repeats_the_qdisc_below_it)
{
    check("",
          COUNTS({BOND, "qdisc", "drops", "tbf 1: root", 50},
                 {BOND, "qdisc", "drops", "pfifo 2: parent 1:1", 50},
                 {VLAN, "link", "tx_dropped", NULL, 53}),
          "bond0 qdisc 50; vlan9 tx_driver >=3; ");
    check(
        "",
        COUNTS({ETH1, "qdisc", "drops", "tbf 1: root", 50}, {VLAN, "link", "tx_dropped", NULL, 50}),
        "eth1 qdisc 50; ");
}

TEST(backlog_drops_are_the_hosts_and_excuse_each_devices_only_once)
{
    check("",
          COUNTS({ETH0, "link", "rx_dropped", NULL, 100}, {ETH1, "link", "rx_dropped", NULL, 25},
                 {NO_DEVICE, "softnet", "dropped", NULL, 110}),
          "host backlog 110; eth1 rx_dropped >=15; ");
}

#define LINK(name, value)                                                                          \
    {                                                                                              \
        ETH0, "link", name, NULL, value                                                            \
    }
#define DRIVER(name, value)                                                                        \
    {                                                                                              \
        ETH0, "ethtool", name, NULL, value                                                         \
    }

TEST(link_counters_repeat_the_drivers_own)
{
    check("mlx5_core",
          COUNTS(LINK("rx_missed_errors", 50), LINK("rx_crc_errors", 7), LINK("rx_errors", 7),
                 DRIVER("rx_out_of_buffer", 50), DRIVER("rx_discards_phy", 9)),
          "eth0 ring_full 50; eth0 nic_full 9; eth0 crc 7; ");
    check("igb",
          COUNTS(LINK("rx_missed_errors", 10), LINK("rx_fifo_errors", 40),
                 DRIVER("rx_queue_0_drops", 30)),
          "eth0 ring_full 30; eth0 missed 10; ");
    check("virtio_net",
          COUNTS(LINK("rx_dropped", 25), DRIVER("rx0_drops", 20), DRIVER("rx0_xdp_drops", 18)),
          "eth0 rx_driver 2; eth0 rx_dropped 5; eth0 xdp_drop 18; ");
    check("ena", COUNTS(LINK("rx_dropped", 8)), "eth0 dropped_or_missed 8; ");
}

TEST(a_source_that_was_late_for_a_removed_link_leaves_a_gap)
{
    struct monitor *monitor = monitor_new((struct monitor_config){0});
    add_frame(monitor, "", COUNTS(LINK("rx_packets", 0)), true);
    struct frame *frame = xcalloc(1, sizeof *frame);
    frame->time = 1;
    frame->devices = device_list_new(DEVICES + 1);
    memcpy(frame->devices->devices, monitor->devices->devices, DEVICES * sizeof(struct device));
    frame->devices->devices[DEVICES] =
        (struct device){.id = DEVICES + 1, .name = "brief", .kind = "veth", .is_removed = true};
    struct source_block *block = block_new();
    block->source = "qdisc";
    block->state = STATE_STALE;
    frame_add(frame, (struct frame_entry){.block = block, .device_id = DEVICES + 1});
    monitor_consume(monitor, frame);
    frame_free(frame);

    struct verdict verdict = verdict_find(&(struct baseline_view){.monitor = monitor}, NULL);
    assert_int_equal(verdict.state, VERDICT_UNSURE);
    assert_int_equal(verdict.gaps.count, 1);
    assert_string_equal(verdict.gaps.list->device->label, "brief");
    verdict_free(&verdict);
    monitor_free(monitor);
}

TEST(every_cause_has_words_and_advice_that_needs_no_value)
{
    for (enum loss_cause cause = NO_LOSS + 1; cause < CAUSE_COUNT; cause++) {
        struct monitor monitor = {0};
        struct device_state device = {.device = &(struct device){.origin = ORIGIN_USERSPACE},
                                      .details = &(struct device_details){.speed_mbit = 0}};
        struct buffer advice = {0};
        finding_append_advice(&advice, &(struct baseline_view){.monitor = &monitor},
                              &(struct finding){.device_state = &device, .cause = cause});
        assert_true(loss_causes[cause].id && loss_causes[cause].title && loss_causes[cause].why);
        assert_true(advice.length > 0);
        assert_null(strchr(advice.data, '{'));
        buffer_free(&advice);
    }
}

RUN_TESTS(CASE(link_counters_repeat_the_drivers_own), CASE(a_bond_repeats_its_members),
          CASE(a_vlan_repeats_the_qdisc_below_it),
          CASE(backlog_drops_are_the_hosts_and_excuse_each_devices_only_once),
          CASE(a_source_that_was_late_for_a_removed_link_leaves_a_gap),
          CASE(every_cause_has_words_and_advice_that_needs_no_value))
