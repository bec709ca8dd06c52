/* A qdisc and the macvlan above it count the same drops, and are read at made-up moments. */
#include "support.h"

#include "analysis/loss/verdict.h"

enum { QDISC, MACVLAN, SOURCES };

#define INTERVAL (50 * MILLISECOND)

/* Times are in microseconds after the tick. One that takes none gives no answer. */
struct answer {
    uint64_t drops;
    int begun, took;
};

struct run {
    struct monitor *monitor;
    struct stat_meter *meters[SOURCES];
    struct read_window windows[SOURCES];
    int64_t time;
};

static struct frame_entry entry_of(struct run *run, uint32_t source, struct answer answer)
{
    if (answer.took) {
        int64_t begun = run->time + answer.begun * MICROSECOND;
        run->windows[source] = (struct read_window){begun, begun + answer.took * MICROSECOND};
        const struct meter_context context = {
            .window = run->windows[source], .period = INTERVAL, .interval = INTERVAL};
        struct meter_breaks breaks;
        must_succeed(stat_meter_read(
            run->meters[source], &(struct stat_reading){answer.drops, true}, &context, &breaks));
    }
    struct source_block *block = block_new();
    block->source = source == QDISC ? "qdisc" : "link";
    block->state = answer.took ? STATE_OK : STATE_STALE;
    must_succeed(stat_meter_take(run->meters[source], &block->set));
    return (struct frame_entry){block, run->windows[source], .device_id = source + 1};
}

static void tick(struct run *run, struct answer qdisc, struct answer macvlan)
{
    struct frame *frame = xcalloc(1, sizeof *frame);
    frame->time = run->time += INTERVAL;
    frame->interval = INTERVAL;
    struct device_list *links = frame->devices = device_list_new(SOURCES);
    links->devices[QDISC] = (struct device){.id = 1, .ifindex = 1, .name = "eth0"};
    links->devices[MACVLAN] =
        (struct device){.id = 2, .ifindex = 2, .name = "mv0", .kind = "macvlan"};
    links->topology_count = SOURCES;
    links->topologies = xcalloc(SOURCES, sizeof *links->topologies);
    links->topologies[QDISC] = (struct link_topology){.ifindex = 1};
    links->topologies[MACVLAN] = (struct link_topology){.ifindex = 2, .lower = 1};
    frame_add(frame, entry_of(run, QDISC, qdisc));
    frame_add(frame, entry_of(run, MACVLAN, macvlan));
    monitor_consume(run->monitor, frame);
    if (!run->monitor->mark_count)
        monitor_mark(run->monitor, START_MARK, &frame->events);
    frame_free(frame);
}

struct step {
    struct answer qdisc, macvlan;
    uint64_t own; /* what the macvlan is then said to have lost itself */
};

static void check(const struct step *steps, size_t count)
{
    struct run run = {.monitor = monitor_new((struct monitor_config){0})};
    for (size_t i = 0; i < SOURCES; i++) {
        struct stat_layout *layout = must_have(stat_layout_new());
        struct stat_decl decl =
            stat_declare(i == QDISC ? "drops" : "tx_dropped", STAT_COUNTER, STAT_UNIT_PACKETS);
        decl.instance = i == QDISC ? "tbf 1: root" : NULL;
        must_succeed(stat_layout_add(layout, &decl));
        run.meters[i] = must_have(stat_meter_new());
        must_succeed(stat_meter_set_layout(run.meters[i], layout));
        stat_layout_unref(layout);
    }
    for (const struct step *step = steps; step < steps + count; step++) {
        tick(&run, step->qdisc, step->macvlan);
        struct verdict verdict =
            verdict_find(&(struct baseline_view){.monitor = run.monitor}, NULL);
        uint64_t own = 0;
        for (size_t i = 0; i < verdict.findings.count; i++)
            if (verdict.findings.list[i].device_state->topology.lower)
                own += verdict.findings.list[i].amount.count;
        assert_int_equal(own, step->own);
        assert_true(step == steps || verdict.state == VERDICT_LOSS);
        verdict_free(&verdict);
    }
    for (size_t i = 0; i < SOURCES; i++)
        stat_meter_free(run.meters[i]);
    monitor_free(run.monitor);
}

#define CHECK(...)                                                                                 \
    do {                                                                                           \
        const struct step steps[] = {__VA_ARGS__};                                                 \
        check(steps, COUNT_OF(steps));                                                             \
    } while (0)

/* clang-format off */
#define BOTH(drops) {{drops, 0, 50}, {drops, 60, 50}, 0}
/* The macvlan has lost 3 of its own, which show once nothing moves. */
#define AT_REST(drops) {{drops, 0, 50}, {(drops) + 3, 60, 50}, 0}, {{drops, 0, 50}, {(drops) + 3, 9000, 50}, 3}

TEST(both_readings_stall_and_have_no_rate)
{
    CHECK(BOTH(0), BOTH(20000), {{40000, 0, 8000}, {43000, 0, 9000}, 0}, BOTH(60000), AT_REST(80000));
}

TEST(the_origin_gives_no_answer)
{
    CHECK(BOTH(0), BOTH(20000), {{0}, {40000, 0, 50}, 0}, {{0}, {40000, 0, 50}, 0}, AT_REST(60000));
}

TEST(a_flood_begins_between_the_readings)
{
    CHECK(BOTH(0), BOTH(5), {{5, 0, 50}, {1500, 3000, 50}, 0}, AT_REST(20000));
    CHECK(BOTH(0), BOTH(5), {{5, 0, 50}, {3000, 0, 9000}, 0}, AT_REST(20000));
    CHECK(BOTH(0), {{2, 0, 50}, {9000, 20000, 50}, 0}, AT_REST(20000));
}

TEST(the_origin_has_no_peak_yet)
{
    CHECK(BOTH(0), {{20000, 0, 8000}, {23000, 9000, 50}, 0}, BOTH(40000), AT_REST(60000));
}

/* It has 3 ms in each interval, and had them between the two first readings. */
TEST(a_starved_sender_ran_within_the_baseline)
{
    CHECK({{2500, 3000, 50}, {1000, 0, 50}, 0}, BOTH(4000), BOTH(5500), BOTH(5500), BOTH(5500));
}

TEST(a_steady_second_cause_shows_beside_a_flood)
{
    CHECK(BOTH(0), {{20000, 0, 50}, {21000, 60, 50}, 0}, {{40000, 0, 50}, {42000, 60, 50}, 1000},
          {{40000, 0, 50}, {42000, 60, 50}, 2000});
}

TEST(drops_before_the_baseline_hide_nothing_beside_a_light_loss)
{
    CHECK({{900, 150, 50}, {900, 0, 50}, 0}, AT_REST(950));
}
/* clang-format on */

RUN_TESTS(CASE(both_readings_stall_and_have_no_rate), CASE(the_origin_gives_no_answer),
          CASE(a_flood_begins_between_the_readings), CASE(the_origin_has_no_peak_yet),
          CASE(a_starved_sender_ran_within_the_baseline),
          CASE(a_steady_second_cause_shows_beside_a_flood),
          CASE(drops_before_the_baseline_hide_nothing_beside_a_light_loss))
