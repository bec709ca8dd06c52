/* One device at a glance. */
#include <math.h>

#include "analysis/traffic.h"
#include "ui/panes/chart.h"
#include "ui/panes/loss_path.h"
#include "ui/panes/overview_boxes.h"
#include "ui/panes/pane.h"
#include "ui/toolkit/graph.h"
#include "util/alloc.h"

enum { WIDEST_FIGURE = 24, TWO_GRAPHS_HEIGHT = 14, EVENTS_FROM_WIDTH = 140 };

/* A figure that does not fit in exact digits is rounded. */
static void put_figures(const struct view *view, struct pen line, int width, const struct row *row)
{
    static const enum row_measure measures[] = {MEASURE_RATE, MEASURE_PEAK, MEASURE_DELTA};
    struct units rounded = view->units;
    rounded.exact = false;
    for (size_t i = 0; i < COUNT_OF(measures); i++) {
        struct pen cell = pen_take(&line, width);
        enum role role = measures[i] == MEASURE_RATE ? ROLE_STRONG : ROLE_PLAIN;
        pen_take(&cell, i > 0);
        if (!pen_put_right(&cell, role, figure_of_row(&view->units, row, measures[i]).text))
            pen_put_figure(cell, role, figure_of_row(&rounded, row, measures[i]).text);
    }
}

static void draw_figures(const struct view *view, struct area *area, const struct traffic *traffic)
{
    static const char *const headings[] = {"now", "peak", "total"};
    int width = area->width / 3 < WIDEST_FIGURE ? area->width / 3 : WIDEST_FIGURE;
    struct pen line = area_take_line(area);
    for (size_t i = 0; i < COUNT_OF(headings); i++) {
        struct pen cell = pen_take(&line, width);
        pen_put_right(&cell, ROLE_DIM, headings[i]);
    }
    put_figures(view, area_take_line(area), width, &traffic->bytes);
    put_figures(view, area_take_line(area), width, &traffic->packets);
    if (!view->wire)
        return;
    line = area_take_line(area);
    struct pen cell = pen_take(&line, width);
    struct wire_figure wire = row_wire_rate(&view->from, &traffic->bytes);
    struct units units = view->units;
    units.exact &= width >= WIDEST_FIGURE;
    pen_put_figure(cell, ROLE_STRONG, figure_wire(&units, wire).text);
    pen_put(&line, ROLE_DIM, wire.estimate ? " on the wire, estimated" : " on the wire");
}

static void draw_link_share(const struct view *view, struct pen line, const struct traffic *traffic,
                            enum stat_dir dir)
{
    const struct device_details *details = view->device->details;
    if (!details->speed_mbit) {
        pen_put(&line, ROLE_DIM, "link speed unknown");
        return;
    }
    double bits = view->wire ? row_wire_rate(&view->from, &traffic->bytes).bits_per_second
                             : 8 * traffic->bytes.value.rate;
    double share = traffic_link_share(view->device, bits);
    bool saturated = share >= NEAR_SATURATION && !details->speed_nominal;
    pen_put_right(&line, ROLE_DIM,
                  format_short(" of %s%s", details->speed_nominal ? "nominal " : "",
                               figure_speed(details).text)
                      .text);
    pen_put_right(&line, saturated ? ROLE_BAD : ROLE_PLAIN,
                  format_short(" %6s", figure_percent(share).text).text);
    graph_bar(line, saturated ? ROLE_BAD : role_of_dir(dir), share);
}

static void caption_steps(struct box *box, const struct stat_value *packets)
{
    const struct short_text period = format_short("every %.2g s", packets->step_ms / 1e3);
    if (packets->flags & STAT_AMBIGUOUS)
        box_caption(
            &box->top, ROLE_WARN,
            format_short("ambiguous: %s", packets->step_ms ? period.text : "in steps").text);
    else if (packets->step_ms)
        box_caption(&box->top, ROLE_WARN, format_short("refreshed %s", period.text).text);
}

static void caption_bursts(const struct view *view, struct box *box, enum stat_dir dir)
{
    const struct burst_list *bursts = &view->from.monitor->bursts;
    int64_t since = view->from.monitor->marks[view->from.mark].time;
    size_t count = 0;
    for (size_t i = burst_list_after(bursts, since); i < bursts->count; i++) {
        const struct burst *burst = &bursts->list[i].burst;
        count +=
            burst->device_id == view->device_id && burst->dir == dir && burst->queue == STAT_NONE;
    }
    if (count)
        box_caption(
            &box->bottom, ROLE_WARN,
            format_short("%s%zu burst%s: see 0",
                         burst_list_is_whole(bursts, since) ? "" : view->theme.glyphs->at_least,
                         count, count > 1 ? "s" : "")
                .text);
}

static void draw_direction(const struct view *view, struct area area, enum stat_dir dir)
{
    struct traffic traffic = traffic_of(&view->from, view->device, dir);
    struct box box = draw_box(area, role_of_dir(dir), dir == STAT_RX ? "Receive" : "Transmit");
    caption_steps(&box, &traffic.packets.value);
    caption_bursts(view, &box, dir);
    draw_figures(view, &box.inside, &traffic);
    draw_link_share(view, area_take_line(&box.inside), &traffic, dir);
    bool has_bytes = traffic.bytes.value.flags & STAT_COUNTED;
    if (has_bytes && box.inside.height >= TWO_GRAPHS_HEIGHT) {
        area_take_top(&box.inside, 1);
        chart_history(view, area_take_bottom(&box.inside, box.inside.height / 2), &traffic.packets);
    }
    chart_history(view, box.inside, has_bytes ? &traffic.bytes : &traffic.packets);
}

static void draw(struct view *view, struct area area)
{
    pane_source_notes(view, &area, view_namespace(view));
    pane_source_notes(view, &area, view->device);
    bool is_clear = loss_verdict_draw(view, area_take_line(&area), view->device);
    struct area lower = area_take_bottom(&area, area.height / 6 + 4);
    int half = area.width / 2;
    draw_direction(view, area_take_left(&area, half), STAT_RX);
    draw_direction(view, area, STAT_TX);

    bool with_events = lower.width >= EVENTS_FROM_WIDTH;
    overview_trouble(view, area_take_left(&lower, with_events ? half : lower.width * 3 / 5),
                     is_clear);
    overview_device(view, area_take_left(&lower, with_events ? lower.width * 2 / 5 : lower.width));
    if (with_events)
        overview_events(view, lower);
}

const struct pane overview_pane = {
    .title = "Overview",
    .number = 1,
    .needs_device = true,
    .footer = {ACTION_RESET, ACTION_MARK, ACTION_SNAPSHOT, ACTION_LOG, ACTION_UNITS, ACTION_WIRE,
               ACTION_PAUSE, ACTION_EXACT, ACTION_NEXT_PANE},
    .draw = draw,
};
