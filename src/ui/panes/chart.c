#include "ui/panes/chart.h"

#include <math.h>
#include <stdlib.h>

#include "stats/rate.h"
#include "ui/toolkit/graph.h"
#include "util/alloc.h"

enum { IDLE_WIDTH = 4, BAR_WIDTH = 2, LABEL_SPACING = 12, FIGURE_WIDTH = 14 };

static const char *why_no_rates(const struct view *view)
{
    return view->from.monitor->ticks_taken ? "No rates without dates or -i."
                                           : "One dump gives no rates.";
}

/* Where no more frames are to come, those that are kept are spread over the whole width. */
struct time_columns chart_columns(const struct view *view, size_t count)
{
    const struct monitor *monitor = view->from.monitor;
    struct time_columns columns = {monitor->time, monitor->interval, count};
    int64_t kept =
        monitor->ticks_taken < HISTORY_LENGTH ? (int64_t)monitor->ticks_taken : HISTORY_LENGTH - 1;
    /* A file may claim any interval, and the whole width must still be a time. */
    int64_t longest = INT64_MAX / 2 / (HISTORY_LENGTH + (int64_t)count);
    columns.length = columns.length < longest ? columns.length : longest;
    if (view_input_has(view, COMES_AT_ONCE) && kept)
        columns.length = (kept * columns.length + (int64_t)count - 1) / (int64_t)count;
    return columns;
}

/* Returns the highest. */
static double read_history(const struct view *view, const struct row *row, float *values,
                           size_t count)
{
    history_read(row->track ? row->track->history : NULL, &view->from.monitor->clock, row->index,
                 chart_columns(view, count), values);
    double highest = 0;
    for (size_t i = 0; i < count; i++)
        highest = values[i] > highest ? values[i] : highest;
    return highest;
}

static void divide(float *values, size_t count, double top)
{
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(values[i] / top);
}

static void draw_value_axis(struct area axis, double top)
{
    axis.width--;
    struct pen first = area_line(axis, 0);
    struct pen middle = area_line(axis, axis.height / 2);
    struct pen last = area_line(axis, axis.height - 1);
    pen_put_right(&first, ROLE_DIM, format_si(top, NULL).text);
    /* A label stands for the top of its line. */
    if (axis.height >= 6 && axis.height % 2 == 0)
        pen_put_right(&middle, ROLE_DIM, format_si(top / 2, NULL).text);
    if (axis.height > 1)
        pen_put_right(&last, ROLE_DIM, "0");
}

void chart_time_axis(const struct view *view, struct pen time_axis, const struct row *row,
                     size_t count)
{
    bool is_rate = stat_accumulates(row->decl->kind);
    struct pen unit = pen_take(&time_axis, CHART_AXIS_WIDTH - 1);
    pen_put_right(&unit, ROLE_DIM, is_rate ? units_rate_name(&view->units, row->decl->unit) : "");
    pen_take(&time_axis, 1);
    pen_put_right(&time_axis, ROLE_DIM, view_input_has(view, COMES_AT_ONCE) ? "end" : "now");
    pen_put_whole(
        &time_axis, ROLE_DIM,
        format_short("-%s", format_span((int64_t)count * chart_columns(view, count).length).text)
            .text);
}

void chart_history(const struct view *view, struct area area, const struct row *row)
{
    if (area.height < 2 || area.width <= CHART_AXIS_WIDTH || !row->decl)
        return;
    if (!view_has_rates(view)) {
        draw_message(area, ROLE_DIM, why_no_rates(view));
        return;
    }
    struct pen time_axis = area_line(area_take_bottom(&area, 1), 0);
    int per_column = graph_samples_per_column(area.theme);
    struct area axis = area_take_left(&area, CHART_AXIS_WIDTH);
    size_t count = (size_t)area.width * (size_t)per_column;
    float *values = xcalloc(count, sizeof *values);

    bool is_rate = stat_accumulates(row->decl->kind);
    double scale = is_rate ? units_scale(&view->units, row->decl->unit) : 1;
    double top = graph_round_up(read_history(view, row, values, count) * scale);
    divide(values, count, top / scale);
    graph_area(area, role_of_dir(row->decl->dir), values);
    draw_value_axis(axis, top);
    free(values);

    chart_time_axis(view, time_axis, row, count);
}

void chart_sparkline(const struct view *view, struct pen pen, const struct row *row)
{
    if (!row->decl || pen_room(&pen) <= 0 || !row->track ||
        history_is_all_zero(row->track->history, row->index))
        return;
    size_t count = (size_t)pen_room(&pen);
    float *values = xcalloc(count, sizeof *values);
    double highest = read_history(view, row, values, count);
    if (highest > 0) {
        divide(values, count, highest);
        graph_sparkline(pen, row->decl->trouble ? ROLE_BAD : role_of_dir(row->decl->dir), values);
    }
    free(values);
}

/* Percentiles come from buckets, so more digits would be noise. */
static void draw_percentiles(const struct view *view, struct area *area, const struct row *row)
{
    enum { FIGURES = PERCENTILE_COUNT + 1 };
    struct units rounded = view->units;
    rounded.exact = false;
    struct area lines = area_take_top(area, 2);
    int width = lines.width > FIGURES * FIGURE_WIDTH ? FIGURE_WIDTH : (lines.width + 1) / FIGURES;
    for (size_t i = 0; i < FIGURES; i++) {
        bool is_max = i == PERCENTILE_COUNT;
        double rate = is_max ? stat_peak_rate(&row->value) : row_percentile(&view->from, row, i);
        struct short_text figure = figure_rate(&rounded, rate, row->decl->unit);
        if (width < FIGURE_WIDTH - 2 && !isnan(rate))
            figure = format_si(rate * units_scale(&rounded, row->decl->unit), NULL);
        struct area cell = area_take_left(&lines, width - 1);
        area_take_left(&lines, 1);
        struct pen name = area_line(cell, 0);
        pen_put_right(&name, ROLE_DIM, is_max ? "max" : row_percentiles[i].name);
        pen_put_figure(area_line(cell, 1), ROLE_STRONG,
                       format_short("%s%s", !is_max && rate > 0 ? "~" : "", figure.text).text);
    }
}

/* Buckets are logarithmic, so equal runs of them make a logarithmic axis. */
struct bars {
    int count;
    uint32_t first_bucket, buckets_each;
};

static struct bars fit_bars(const struct histogram *rates, int count)
{
    uint32_t low = rates->first;
    uint32_t end = rates->first + rates->length;
    while (low < end && !histogram_count(rates, low))
        low++;
    while (end > low && !histogram_count(rates, end - 1))
        end--;
    uint32_t each = (end - low) / (uint32_t)count + 1;
    uint32_t margin = (each * (uint32_t)count - (end - low)) / 2;
    return (struct bars){count, low > margin ? low - margin : 1, each};
}

static uint64_t bar_samples(const struct histogram *rates, struct bars bars, int bar)
{
    uint64_t samples = 0;
    for (uint32_t i = 0; i < bars.buckets_each; i++)
        samples +=
            histogram_count(rates, bars.first_bucket + (uint32_t)bar * bars.buckets_each + i);
    return samples;
}

/* Among fast samples it is the rare ones that matter, so their heights are logarithmic. */
static double bar_height(const struct view *view, uint64_t samples, uint64_t tallest)
{
    if (view->from.monitor->sampling.period)
        return log1p((double)samples) / log1p((double)tallest);
    return (double)samples / (double)tallest;
}

static void draw_rate_axis(struct pen pen, struct bars bars, double scale)
{
    for (int bar = 0; bar < bars.count; bar += LABEL_SPACING / BAR_WIDTH) {
        struct pen label = pen_take(&pen, LABEL_SPACING);
        double rate = rate_of_bucket(bars.first_bucket + (uint32_t)bar * bars.buckets_each);
        pen_put_whole(&label, ROLE_DIM, format_si(rate * scale, NULL).text);
    }
}

void chart_rate_histogram(const struct view *view, struct area area, const struct row *row)
{
    const struct histogram sampled = row_rates(&view->from, row);
    const struct histogram *rates = &sampled;
    if (rates->total == 0) {
        draw_message(area, ROLE_DIM,
                     view_has_rates(view) ? "No samples since the baseline yet."
                                          : why_no_rates(view));
        return;
    }
    draw_percentiles(view, &area, row);
    if (area.height < 2 || area.width < IDLE_WIDTH + LABEL_SPACING)
        return;
    struct pen axis = area_line(area_take_bottom(&area, 1), 0);
    struct bars bars = fit_bars(rates, (area.width - IDLE_WIDTH) / BAR_WIDTH);
    uint64_t tallest = rates->lowest;
    for (int bar = 0; bar < bars.count; bar++)
        if (bar_samples(rates, bars, bar) > tallest)
            tallest = bar_samples(rates, bars, bar);

    enum role role = role_of_dir(row->decl->dir);
    struct area idle = area_take_left(&area, IDLE_WIDTH);
    graph_column(area_take_left(&idle, BAR_WIDTH), role, bar_height(view, rates->lowest, tallest));
    for (int bar = 0; bar < bars.count; bar++)
        graph_column(area_take_left(&area, BAR_WIDTH), role,
                     bar_height(view, bar_samples(rates, bars, bar), tallest));

    struct pen zero = pen_take(&axis, IDLE_WIDTH);
    pen_printf(&zero, ROLE_DIM, "0 %s", area.theme->glyphs->vertical);
    if (rates->total > rates->lowest)
        draw_rate_axis(axis, bars, units_scale(&view->units, row->decl->unit));
}
