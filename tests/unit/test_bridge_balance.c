/* Frames come in on a bridge's port and leave by one that filters, with readings that are slow. */
#include "support.h"

#include "analysis/loss/verdict.h"

enum { BRIDGE, INLET, OUTLET, LINKS };

#define INTERVAL (50 * MILLISECOND)

struct step {
    uint64_t in, out;
    int took_ms;
    const char *gap, *gap_in_summary; /* "" for none */
};

static struct device_list *bridge_and_ports(void)
{
    struct device_list *links = device_list_new(LINKS);
    links->devices[BRIDGE] = (struct device){.name = "br0", .kind = "bridge"};
    links->devices[INLET] = (struct device){.name = "in0", .kind = "veth"};
    links->devices[OUTLET] =
        (struct device){.name = "out0", .kind = "veth", .filters_frames = true};
    links->topology_count = LINKS;
    links->topologies = xcalloc(LINKS, sizeof *links->topologies);
    for (int i = 0; i < LINKS; i++) {
        struct device *link = &links->devices[i];
        link->ifindex = i + 1;
        link->id = (uint32_t)i + 1;
        link->up = link->carrier = true;
        links->topologies[i] =
            (struct link_topology){.ifindex = i + 1, .master = i == BRIDGE ? 0 : BRIDGE + 1};
    }
    return links;
}

static void tick(struct monitor *monitor, struct stat_meter **meters, const struct step *step,
                 int64_t time)
{
    struct frame *frame = xcalloc(1, sizeof *frame);
    frame->time = time;
    frame->interval = INTERVAL;
    frame->devices = bridge_and_ports();
    const struct meter_context context = {.window = {time, time + step->took_ms * MILLISECOND},
                                          .period = INTERVAL,
                                          .interval = INTERVAL};
    for (uint32_t i = 0; i < LINKS; i++) {
        const struct stat_reading readings[] = {{i == INLET ? step->in : 0, true},
                                                {i == OUTLET ? step->out : 0, true}};
        struct meter_breaks breaks;
        must_succeed(stat_meter_read(meters[i], readings, &context, &breaks));
        struct source_block *block = block_new();
        block->source = "link";
        block->state = STATE_OK;
        must_succeed(stat_meter_take(meters[i], &block->set));
        frame_add(frame, (struct frame_entry){block, context.window, .device_id = i + 1});
    }
    monitor_consume(monitor, frame);
    if (!monitor->mark_count)
        monitor_mark(monitor, START_MARK, &frame->events);
    frame_free(frame);
}

static void check_gap(const struct monitor *monitor, bool is_summary, const char *kind)
{
    const struct baseline_view from = {.monitor = monitor, .mean_rates = is_summary};
    struct verdict verdict = verdict_find(&from, NULL);
    assert_string_equal(verdict.gaps.count ? gap_kind_name(verdict.gaps.list->kind) : "", kind);
    verdict_free(&verdict);
}

static void check(const struct step *steps, size_t count)
{
    struct monitor *monitor = monitor_new((struct monitor_config){0});
    struct stat_layout *layout = must_have(stat_layout_new());
    for (const char *const *name = NAMES("rx_packets", "tx_packets"); *name; name++) {
        struct stat_decl decl = stat_declare(*name, STAT_COUNTER, STAT_UNIT_PACKETS);
        must_succeed(stat_layout_add(layout, &decl));
    }
    struct stat_meter *meters[LINKS];
    for (size_t i = 0; i < LINKS; i++) {
        meters[i] = must_have(stat_meter_new());
        must_succeed(stat_meter_set_layout(meters[i], layout));
    }
    for (size_t i = 0; i < count; i++) {
        tick(monitor, meters, &steps[i], (int64_t)(i + 1) * INTERVAL);
        check_gap(monitor, false, steps[i].gap);
        check_gap(monitor, true, steps[i].gap_in_summary);
    }
    for (size_t i = 0; i < LINKS; i++)
        stat_meter_free(meters[i]);
    stat_layout_unref(layout);
    monitor_free(monitor);
}

#define CHECK(...)                                                                                 \
    do {                                                                                           \
        const struct step steps[] = {__VA_ARGS__};                                                 \
        check(steps, COUNT_OF(steps));                                                             \
    } while (0)

/* clang-format off */
TEST(a_summary_declares_what_a_slow_reading_may_explain)
{
    CHECK({0, 0, 1, "", ""}, {1000, 900, 20, "", "unsettled"});
}

TEST(a_slight_difference_under_traffic_is_no_gap)
{
    CHECK({0, 0, 1, "", ""}, {1000, 995, 1, "", ""});
}

TEST(a_slow_reading_hides_nothing_once_the_traffic_has_ended)
{
    CHECK({0, 0, 1, "", ""}, {1000, 900, 1, "bridge", "bridge"}, {1000, 900, 1, "bridge", "bridge"},
          {1000, 900, 20, "bridge", "unsettled"});
}

TEST(frames_that_passed_within_the_baseline_are_no_loss)
{
    CHECK({500, 600, 20, "", ""}, {1500, 1500, 1, "", "unsettled"}, {1500, 1500, 1, "", "unsettled"});
}
/* clang-format on */

RUN_TESTS(CASE(a_summary_declares_what_a_slow_reading_may_explain),
          CASE(a_slight_difference_under_traffic_is_no_gap),
          CASE(a_slow_reading_hides_nothing_once_the_traffic_has_ended),
          CASE(frames_that_passed_within_the_baseline_are_no_loss))
