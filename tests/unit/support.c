#include "support.h"

#include "analysis/sum_measure.h"
#include "names/names.h"
#include "util/text.h"

void check_near(double actual, double expected, double tolerance, const char *file, int line)
{
    if (!(fabs(actual - expected) <= tolerance * fabs(expected)))
        fail_msg("%s:%d: %.12g is not within %g of %.12g", file, line, actual, tolerance, expected);
}

/* SplitMix64. */
uint64_t random_next(uint64_t *seed)
{
    uint64_t mixed = *seed += UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ mixed >> 31;
}

uint64_t random_below(uint64_t *seed, uint64_t limit)
{
    return random_next(seed) % limit;
}

struct rig rig_start(const char *const *names)
{
    struct rig rig = {
        .monitor = monitor_new(
            (struct monitor_config){.keeps_history = true, .measure_sums = sums_measure}),
        .meter = must_have(stat_meter_new()),
        .layout = must_have(stat_layout_new()),
        .device = {.id = 1, .ifindex = 2, .name = "eth0", .mtu = 1500, .ethernet = true},
        .context = {.period = SECOND},
    };
    struct name_reader reader = name_reader_start(rig.layout, "");
    for (; *names; names++)
        name_reader_add(&reader, *names, strlen(*names), 0);
    name_reader_finish(&reader);
    must_succeed(stat_meter_set_layout(rig.meter, rig.layout));
    return rig;
}

void rig_stop(struct rig *rig)
{
    monitor_free(rig->monitor);
    stat_meter_free(rig->meter);
    stat_layout_unref(rig->layout);
}

static void read_values(struct rig *rig, const uint64_t *values)
{
    struct stat_reading *readings = xcalloc(rig->layout->count, sizeof *readings);
    for (size_t i = 0; i < rig->layout->count; i++)
        readings[i] = (struct stat_reading){values[i], true};
    rig->context.window = (struct read_window){rig->time, rig->time};
    must_succeed(stat_meter_read(rig->meter, readings, &rig->context, &(struct meter_breaks){0}));
    free(readings);
}

void rig_frame(struct rig *rig, const uint64_t *values, const char *mark)
{
    struct frame *frame = xcalloc(1, sizeof *frame);
    frame->cause = mark ? FRAME_MARK : FRAME_TICK;
    text_copy(frame->mark, sizeof frame->mark, mark ? mark : "");
    frame->interval = rig->context.period;
    frame->time = rig->time += frame->interval;
    frame->devices = device_list_new(rig->device_gone ? 0 : 1);
    rig->context.cut = mark != NULL;
    if (values)
        read_values(rig, values);
    if (!rig->device_gone) {
        frame->devices->devices[0] = rig->device;
        struct source_block *block = block_new();
        block->source = "ethtool";
        block->state = values ? STATE_OK : STATE_STALE;
        block->remarks->details = xmemdup(&rig->details, sizeof rig->details);
        must_succeed(stat_meter_take(rig->meter, &block->set));
        frame_add(frame, (struct frame_entry){.block = block,
                                              .device_id = rig->device.id,
                                              .window = rig->context.window});
    }
    monitor_consume(rig->monitor, frame);
    if (mark)
        monitor_mark(rig->monitor, mark, &frame->events);
    frame_free(frame);
}

struct baseline_view rig_from(const struct rig *rig, const char *mark)
{
    int index = monitor_find_mark(rig->monitor, mark);
    assert_int_not_equal(index, NO_MARK);
    return (struct baseline_view){.monitor = rig->monitor, .mark = (size_t)index};
}

struct row rig_row(const struct rig *rig, const char *mark, const char *name)
{
    struct baseline_view from = rig_from(rig, mark);
    struct row row =
        row_named(&from, monitor_device_state(rig->monitor, rig->device.id), "ethtool", name);
    assert_non_null(row.decl);
    return row;
}
