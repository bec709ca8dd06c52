/* Reports as aligned tables, for people. */
#include <math.h>
#include <string.h>

#include "output/report.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/text.h"

enum column { DEVICE, SOURCE, NAME, VALUE, DELTA, RATE, PEAK, WIRE, MEANING, COLUMNS };

static const struct {
    const char *heading;
    bool is_figure;
} columns[] = {
    [DEVICE] = {"DEVICE", false}, [SOURCE] = {"SOURCE", false},  [NAME] = {"NAME", false},
    [VALUE] = {"VALUE", true},    [DELTA] = {"DELTA", true},     [RATE] = {"RATE/s", true},
    [PEAK] = {"PEAK", true},      [WIRE] = {"WIRE-bit/s", true}, [MEANING] = {"MEANING", false},
};

struct table {
    const struct report *report;
    size_t widths[COLUMNS];
    struct buffer raw, cell;
};

static struct short_text rate_text(double rate)
{
    if (isnan(rate))
        return (struct short_text){"-"};
    return rate > 0 && rate < 0.1 ? format_decimal(rate) : format_short("%.1f", rate);
}

static struct short_text figure_text(const struct row *row, enum row_measure measure)
{
    struct short_text exact = report_figure(row, measure);
    if (!exact.text[0])
        return (struct short_text){"-"};
    if (measure == MEASURE_RATE || (measure == MEASURE_PEAK && stat_accumulates(row->decl->kind)))
        return rate_text((double)row_measure(row, measure));
    bool at_least = measure == MEASURE_DELTA && (row->value.flags & STAT_LOWER_BOUND);
    return format_short("%s%s", at_least ? ">=" : "", exact.text);
}

static void append_cell(struct buffer *out, const struct report *report, const struct row *row,
                        enum column column)
{
    const struct block *block = row->track->block;
    const char *device = subject_name(row->subject);
    if (column == DEVICE) {
        buffer_printf(out, device ? "%s" : "(%s)",
                      device ? device : source_scope_name(block->scope));
    } else if (column == SOURCE) {
        buffer_puts(out, block->source);
    } else if (column == NAME) {
        row_append_label(out, row);
    } else if (column == MEANING) {
        row_append_meaning(out, row);
    } else if (column == WIRE) {
        struct wire_figure wire = row_wire_rate(&report->from, row);
        buffer_printf(out, "%s%s", wire.estimate ? "~" : "", rate_text(wire.bits_per_second).text);
    } else {
        buffer_puts(out, figure_text(row, (enum row_measure)(MEASURE_VALUE + column - VALUE)).text);
    }
}

/* A NULL row is the headings. */
static void fill_cell(struct table *table, const struct row *row, enum column column)
{
    buffer_clear(&table->raw);
    buffer_clear(&table->cell);
    if (row)
        append_cell(&table->raw, table->report, row, column);
    text_append_escaped(&table->cell, row ? buffer_text(&table->raw) : columns[column].heading,
                        TEXT_UTF8);
}

static bool has_column(const struct report *report, enum column column)
{
    if (column == MEANING || column == WIRE)
        return column == WIRE ? report->with_wire : report->with_meanings;
    /* A listing is one reading, from which nothing can have grown. */
    return !report->with_meanings || column <= VALUE;
}

static void measure_line(struct table *table, const struct row *row)
{
    for (enum column column = DEVICE; column < MEANING; column++) {
        if (!has_column(table->report, column))
            continue;
        fill_cell(table, row, column);
        if (table->cell.length > table->widths[column])
            table->widths[column] = table->cell.length;
    }
}

static void write_line(struct buffer *out, struct table *table, const struct row *row)
{
    for (enum column column = DEVICE; column < COLUMNS; column++) {
        if (!has_column(table->report, column))
            continue;
        fill_cell(table, row, column);
        int width = (int)table->widths[column];
        buffer_printf(out, "%s%*s", column == DEVICE ? "" : "  ",
                      columns[column].is_figure ? width : -width, buffer_text(&table->cell));
    }
    buffer_puts(out, "\n");
}

static void write_table(struct buffer *out, const struct report *report)
{
    const struct rows *rows = report->rows;
    struct table table = {.report = report};
    size_t shown = 0;
    measure_line(&table, NULL);
    for (size_t i = 0; i < rows->count; i++)
        if (report->with_idle || !row_is_idle(&rows->list[i]))
            measure_line(&table, &rows->list[i]);
    for (size_t i = 0; i < rows->count; i++) {
        if (!report->with_idle && row_is_idle(&rows->list[i]))
            continue;
        if (shown++ == 0)
            write_line(out, &table, NULL);
        write_line(out, &table, &rows->list[i]);
    }
    if (rows->count == 0)
        buffer_puts(out, rows->filtered_out ? "No stat passes the filter.\n" : "No stats.\n");
    else if (shown == 0)
        buffer_printf(out, "No change seen in %zu stat%s; --all shows them.\n", rows->count,
                      rows->count == 1 ? "" : "s");
    buffer_free(&table.raw);
    buffer_free(&table.cell);
}

PRINTF_LIKE(2) static void write_remark(struct buffer *out, const char *format, ...)
{
    struct buffer line = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&line, format, arguments);
    va_end(arguments);
    buffer_puts(out, "# ");
    text_append_escaped(out, buffer_text(&line), TEXT_UTF8);
    buffer_puts(out, "\n");
    buffer_free(&line);
}

/* What lasts is said once, and what may pass is said while it holds. */
static void write_sources(struct buffer *out, const struct subject *subject, bool first_report)
{
    const char *device = subject_name(subject);
    for (size_t i = 0; !subject->removed && i < subject->track_count; i++) {
        const struct block *block = subject->tracks[i].block;
        if (block->message[0] && (first_report || block_is_failing(block)))
            write_remark(out, "%s%s%s %s: %s", device ? device : "", device ? " " : "",
                         block->source, source_state_name(block->state), block->message);
    }
}

static void write_lag(struct buffer *out, const struct rows *rows)
{
    const struct row *slowest = NULL;
    for (size_t i = 0; i < rows->count; i++)
        if (rows->list[i].value.step_ms > (slowest ? slowest->value.step_ms : 0))
            slowest = &rows->list[i];
    if (slowest)
        write_remark(out,
                     "counters such as %s %s move only every %.2g s, so deltas may lag that much",
                     slowest->subject->label, slowest->decl->name, slowest->value.step_ms / 1e3);
}

static struct short_text stamp(int64_t wall)
{
    return format_short("%s%s", format_utc(wall).text, wall == NO_WALL_TIME ? "" : "  ");
}

static void write_text(struct buffer *out, const struct report *report, struct stream_state *state)
{
    const struct monitor *monitor = report->from.monitor;
    if (state->has_reports)
        buffer_puts(out, "\n");
    double elapsed = monitor_elapsed(monitor, report->from.mark);
    write_remark(out, "%s%s since baseline '%s'%s%s", stamp(monitor->wall).text,
                 isnan(elapsed) ? "unknown time" : format_short("%.3f s", elapsed).text,
                 monitor->marks[report->from.mark].name,
                 report->namespace_name[0] ? "  netns " : "", report->namespace_name);
    write_table(out, report);
    write_lag(out, report->rows);
    for (size_t i = 0; i < monitor->subject_count; i++)
        write_sources(out, &monitor->subjects[i], !state->has_reports);
    for (size_t i = 0; i < report->events->count; i++) {
        const struct event *event = &report->events->events[i];
        write_remark(out, "%s%s", stamp(event->wall).text, event_line(event).text);
    }
}

const struct report_format text_format = {
    .name = "text",
    .extensions = {".txt", ".log"},
    .holds_events = true,
    .write = write_text,
};
