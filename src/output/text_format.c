/* Reports as aligned tables, for people. */
#include <inttypes.h>
#include <math.h>

#include "output/report.h"
#include "output/tcp_report.h"
#include "output/text_table.h"
#include "output/verdict_parts.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/text.h"

enum report_column {
    DEVICE,
    SOURCE,
    NAME,
    VALUE,
    DELTA,
    RATE,
    PEAK,
    P50,
    P99,
    P999,
    WIRE,
    MEANING,
    COLUMNS
};

static const struct text_column columns[] = {
    [DEVICE] = {"DEVICE", false}, [SOURCE] = {"SOURCE", false},  [NAME] = {"NAME", false},
    [VALUE] = {"VALUE", true},    [DELTA] = {"DELTA", true},     [RATE] = {"RATE/s", true},
    [PEAK] = {"PEAK", true},      [P50] = {"P50", true},         [P99] = {"P99", true},
    [P999] = {"P99.9", true},     [WIRE] = {"WIRE-bit/s", true}, [MEANING] = {"MEANING", false},
};

/* After the first two, five for each direction. */
static const struct text_column tree_columns[] = {
    {"NAME", false},    {"DRIVER", false},   {"RX-PACKETS", true},   {"RX-BYTES", true},
    {"RX-DROPS", true}, {"RX-ERRORS", true}, {"RX-PACKETS/s", true}, {"TX-PACKETS", true},
    {"TX-BYTES", true}, {"TX-DROPS", true},  {"TX-ERRORS", true},    {"TX-PACKETS/s", true},
};

static struct short_text rate_text(double rate)
{
    if (isnan(rate))
        return (struct short_text){"-"};
    return rate > 0 && rate < 0.1 ? format_decimal(rate) : format_short("%.1f", rate);
}

static struct short_text delta_text(const struct stat_value *value)
{
    if (!(value->flags & STAT_COUNTED))
        return (struct short_text){"-"};
    return format_short("%s%" PRIu64, value->flags & STAT_LOWER_BOUND ? ">=" : "", value->count);
}

static struct short_text figure_text(const struct row *row, enum row_measure measure)
{
    struct short_text exact = report_figure(row, measure);
    if (!exact.text[0])
        return (struct short_text){"-"};
    if (measure == MEASURE_RATE || (measure == MEASURE_PEAK && stat_accumulates(row->decl->kind)))
        return rate_text((double)row_measure(row, measure));
    return measure == MEASURE_DELTA ? delta_text(&row->value) : exact;
}

static void append_cell(struct buffer *out, const void *context, size_t at, size_t column)
{
    const struct report *report = context;
    const struct row *row = &report->rows->list[at];
    const struct source_block *block = row->track->block;
    const char *device = device_state_place(row->device_state);
    if (column == DEVICE) {
        buffer_printf(out, device ? "%s" : "(%s)",
                      device ? device : source_scope_name(block->scope));
    } else if (column == SOURCE) {
        buffer_puts(out, block->source);
    } else if (column == NAME) {
        row_append_label(out, row);
    } else if (column == MEANING) {
        row_append_meaning(out, row);
    } else if (column >= P50 && column <= P999) {
        double rate = row_percentile(&report->from, row, column - P50);
        buffer_printf(out, "%s%s", rate > 0 ? "~" : "",
                      rate >= 1 ? format_si(rate, NULL).text : rate_text(rate).text);
    } else if (column == WIRE) {
        struct wire_figure wire = row_wire_rate(&report->from, row);
        buffer_printf(out, "%s%s", wire.estimate ? "~" : "", rate_text(wire.bits_per_second).text);
    } else {
        buffer_puts(out, figure_text(row, (enum row_measure)(MEASURE_VALUE + column - VALUE)).text);
    }
}

static bool shows_row(const void *context, size_t at)
{
    const struct report *report = context;
    return report->with_idle || !row_is_idle(&report->rows->list[at]);
}

static void write_stats(struct buffer *out, const struct report *report)
{
    const struct rows *rows = report->rows;
    /* A listing is one reading, from which nothing can have grown. */
    uint32_t omitted =
        report->with_meanings ? 1U << DELTA | 1U << RATE | 1U << PEAK : 1U << MEANING;
    if (report->with_meanings || !report->from.monitor->sampling.period)
        omitted |= 1U << P50 | 1U << P99 | 1U << P999;
    const struct text_table table = {
        .columns = columns,
        .column_count = COLUMNS,
        .omitted = omitted | (report->with_wire ? 0 : 1U << WIRE),
        .row_count = rows->count,
        .context = report,
        .shows = shows_row,
        .append = append_cell,
    };
    if (rows->count == 0)
        buffer_puts(out, rows->filtered_out ? "No stat passes the filter.\n" : "No stats.\n");
    else if (!text_table_write(out, &table))
        buffer_printf(out, "No change seen in %zu stat%s; --all shows them.\n", rows->count,
                      rows->count == 1 ? "" : "s");
}

static void append_tree_cell(struct buffer *out, const void *context, size_t at, size_t column)
{
    static const char *const branches[] = {"|  ", "   ", "|- ", "`- "};
    const struct tree *tree = ((const struct report *)context)->tree;
    const struct tree_node *node = tree_row(tree, at);
    if (column == 0) {
        tree_append_branches(out, tree, node, branches);
        buffer_puts(out, node->name);
    } else if (column == 1) {
        const char *driver =
            node->type == NODE_DEVICE ? device_state_driver(node->device_state) : "";
        /* A kind of link names its driver, but a program's category does not. */
        if (driver[0] && node->device_state->device->origin == ORIGIN_USERSPACE)
            driver = node->device_state->details->driver;
        buffer_puts(out, driver[0] ? driver : "-");
    } else {
        const struct stat_value *figures =
            node->figures[STAT_RX + (column - 2) / (NODE_FIGURES + 1)];
        size_t figure = (column - 2) % (NODE_FIGURES + 1);
        buffer_puts(out, (figure < NODE_FIGURES ? delta_text(&figures[figure])
                                                : rate_text(figures[NODE_PACKETS].rate))
                             .text);
    }
}

static void write_tree(struct buffer *out, const struct report *report)
{
    const struct text_table table = {
        .columns = tree_columns,
        .column_count = COUNT_OF(tree_columns),
        .row_count = report->tree->row_count,
        .context = report,
        .append = append_tree_cell,
    };
    text_table_write(out, &table);
    struct buffer left_out = {0};
    tree_append_left_out(&left_out, report->tree, SIZE_MAX);
    if (left_out.length)
        text_remark(out, "%s", left_out.data);
    buffer_free(&left_out);
}

/* What lasts is said once, and what may pass is said while it holds. */
static void write_sources(struct buffer *out, const struct report *report,
                          const struct device_state *device_state, bool first_report)
{
    const char *device = device_state_place(device_state);
    /* Hundreds of namespaces would each say the same. */
    first_report &= !device_state->device->netns_id || report->with_meanings;
    if (device_state->removed)
        return;
    for (size_t i = 0; i < device_state->track_count; i++) {
        const struct source_block *block = device_state->tracks[i].block;
        bool is_usual = device && block->state == STATE_UNSUPPORTED && !report->with_meanings;
        if (block->remarks->message[0] && !is_usual && (first_report || block_is_failing(block)))
            text_remark(out, "%s%s%s %s: %s", device ? device : "", device ? " " : "",
                        block->source, source_state_name(block->state), block->remarks->message);
    }
}

/* Nearly every device lacks several sources, so only a listing has a line for each. */
static void write_unsupported(struct buffer *out, const struct monitor *monitor)
{
    struct buffer names = {0};
    const char *last = NULL;
    size_t count = 0;
    for (size_t i = 0; i < monitor->device_state_count; i++) {
        const struct device_state *device_state = &monitor->device_states[i];
        const char *device = device_state_place(device_state);
        if (device && !device_state->removed && !device_state->device->netns_id &&
            device_state_append_unsupported(&names, device_state)) {
            last = device;
            count++;
        }
    }
    if (count == 1)
        text_remark(out, "%s %s unsupported; --list says why", last, names.data);
    else if (count)
        text_remark(out, "some sources are unsupported on %zu devices; --list says which", count);
    buffer_free(&names);
}

static void write_lag(struct buffer *out, const struct rows *rows)
{
    const struct row *slowest = NULL;
    const struct row *doubtful = NULL;
    for (const struct row *row = rows->list; row && row < rows->list + rows->count; row++) {
        if (row->value.step_ms > (slowest ? slowest->value.step_ms : 0))
            slowest = row;
        if (!doubtful && (row->value.flags & STAT_AMBIGUOUS))
            doubtful = row;
    }
    if (slowest)
        text_remark(
            out, "counters such as %s %s move only every %.2g s, so deltas may lag that much",
            slowest->device_state->label, slowest->decl->name, slowest->value.step_ms / 1e3);
    if (doubtful)
        text_remark(out, "ambiguous: the steps of %s %s may be slow refreshes or short bursts",
                    doubtful->device_state->label, doubtful->decl->name);
}

static struct short_text stamp(int64_t wall)
{
    return format_short("%s%s", format_utc(wall).text, wall == NO_WALL_TIME ? "" : "  ");
}

static void write_burst(struct buffer *out, const struct burst *burst)
{
    const char *dir = stat_dir_name(burst->dir);
    struct short_text queue = {0};
    struct short_text drops = {0};
    if (burst->queue != STAT_NONE)
        queue = format_short(" queue %d", burst->queue);
    if (burst->flags & BURST_HAS_DROPS)
        drops = format_short(", %s%" PRIu64 " dropped",
                             burst->flags & BURST_DROPS_MAY_LAG ? ">=" : "", burst->drops);
    text_remark(out, "%s%s%s%s%s: burst of %" PRIu64 " packets in %s, peak %s%s",
                stamp(burst->wall).text, burst->device, dir ? " " : "", dir ? dir : "", queue.text,
                burst->packets, format_brief_time((double)burst->duration).text,
                format_si(burst->peak, "pps").text, drops.text);
}

static void write_samples(struct buffer *out, const struct report *report,
                          struct stream_state *state)
{
    const struct sampling *sampling = &report->from.monitor->sampling;
    const struct report_bursts bursts = report_take_bursts(report, state);
    if (sampling->period && !report->with_meanings)
        text_remark(out, "sampled every %s: %" PRIu64 " taken, %" PRIu64 " missed",
                    format_duration(sampling->period).text, sampling->taken, sampling->missed);
    if (!bursts.is_whole)
        text_remark(out, "there were too many bursts to keep the earlier ones");
    for (size_t i = 0; i < bursts.count; i++)
        write_burst(out, &bursts.list[i].burst);
}

static void write_text(struct buffer *out, const struct report *report, struct stream_state *state)
{
    const struct monitor *monitor = report->from.monitor;
    if (state->has_reports)
        buffer_puts(out, "\n");
    double elapsed = monitor_elapsed(monitor, report->from.mark);
    text_remark(out, "%s%s since baseline '%s'%s%s", stamp(monitor->wall).text,
                isnan(elapsed) ? "unknown time" : format_short("%.3f s", elapsed).text,
                monitor->marks[report->from.mark].name, report->namespace_name[0] ? "  netns " : "",
                report->namespace_name);
    struct verdict verdict = verdict_to_report(report->losses, &report->from);
    if (!report->with_meanings || verdict_has_readings(&report->from))
        verdict_write_text(out, &report->from, &verdict);
    tcp_write_text(out, &report->from);
    if (report->journal)
        journal_write_text(out, report);
    (report->tree ? write_tree : write_stats)(out, report);
    write_lag(out, report->rows);
    write_samples(out, report, state);
    for (size_t i = 0; i < monitor->device_state_count; i++)
        write_sources(out, report, &monitor->device_states[i], !state->has_reports);
    if (!state->has_reports && !report->with_meanings)
        write_unsupported(out, monitor);
    for (size_t i = 0; i < report->events->count; i++) {
        const struct event *event = &report->events->events[i];
        text_remark(out, "%s%s", stamp(event->wall).text, event_line(event).text);
    }
    if (report->is_closing)
        verdict_write_closing(out, &verdict);
    verdict_free(&verdict);
}

const struct report_format text_format = {
    .name = "text",
    .extensions = {".txt", ".log"},
    .holds_events = true,
    .write = write_text,
};
