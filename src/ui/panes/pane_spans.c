/* Where a program spends its time, by the spans that it publishes; and where we spend ours. */
#include <math.h>
#include <stdlib.h>

#include "analysis/spans.h"
#include "query/filter.h"
#include "ui/panes/pane.h"
#include "ui/toolkit/graph.h"
#include "util/alloc.h"

enum { SPAN, COUNT, RATE, MEAN, LONGEST, TIME, BUSY, BAR };

/* A tree has but one order. */
static const struct column columns[] = {
    [SPAN] = {"SPAN", COLUMN_NAME, 12, 0, true},    [COUNT] = {"COUNT", COLUMN_FIGURE, 7, 0, true},
    [RATE] = {"RATE", COLUMN_FIGURE, 8, 2, true},   [MEAN] = {"MEAN", COLUMN_FIGURE, 7, 0, true},
    [LONGEST] = {"MAX", COLUMN_FIGURE, 7, 0, true}, [TIME] = {"TIME", COLUMN_FIGURE, 7, 3, true},
    [BUSY] = {"BUSY", COLUMN_FIGURE, 6, 1, true},   [BAR] = {"", COLUMN_GRAPH, 8, 1, true},
};

struct span_listing {
    const struct view *view;
    const struct filter *filter;
    struct timed_spans spans;
};

static uint64_t key_of(void *context, size_t row)
{
    return row_key(&((struct span_listing *)context)->spans.list[row].time);
}

/* The share of one thread's time, so several threads can pass 1. */
static double busy_share(const struct timed_span *span)
{
    return span->time.value.rate / (double)SECOND;
}

static struct short_text figure_of(const struct units *units, const struct timed_span *span,
                                   size_t column)
{
    switch (column) {
    case COUNT:
        return figure_delta(units, &span->count.value, STAT_UNIT_EVENTS);
    case RATE:
        return figure_rate(units, span->count.value.rate, STAT_UNIT_EVENTS);
    case MEAN:
        return format_brief_time(span_mean(span));
    case LONGEST:
        return format_brief_time((double)row_measure(&span->longest, MEASURE_VALUE));
    case TIME:
        return format_brief_time(stat_known_count(&span->time.value));
    default:
        return figure_percent(busy_share(span));
    }
}

static enum role text_of(void *context, size_t row, size_t column, struct buffer *out)
{
    const struct span_listing *listing = context;
    const struct timed_span *span = &listing->spans.list[row];
    bool is_filtered = filter_text(listing->filter)[0];
    if (column == SPAN)
        buffer_printf(out, "%*s%s", is_filtered ? 0 : 2 * span->depth, "",
                      is_filtered ? span->path : span->name);
    else
        buffer_puts(out, figure_of(&listing->view->units, span, column).text);
    return role_of_row(&span->count);
}

static void graph_of(void *context, size_t row, struct pen pen)
{
    graph_bar(pen, ROLE_RX, busy_share(&((struct span_listing *)context)->spans.list[row]));
}

static void draw_table(struct view *view, struct area area, enum filter_slot slot,
                       const struct device_state *device, const char *if_none)
{
    struct table *table = &view->tables[view->pane];
    struct span_listing listing = {view, view->filters[slot], spans_of(&view->from, device)};
    size_t shown = 0;
    for (size_t i = 0; i < listing.spans.count; i++)
        if (listing.spans.list[i].time.decl &&
            filter_passes_text(listing.filter, listing.spans.list[i].path, device->label))
            listing.spans.list[shown++] = listing.spans.list[i];
    const struct table_model model = {
        .columns = columns,
        .column_count = COUNT_OF(columns),
        .row_count = shown,
        .context = &listing,
        .key = key_of,
        .text = text_of,
        .graph = graph_of,
    };
    table_draw(table, &model, area);
    if (shown == 0)
        draw_message(table->body, ROLE_DIM,
                     listing.spans.count ? "No span passes the filter. / changes it." : if_none);
    free(listing.spans.list);
}

static void draw(struct view *view, struct area area)
{
    struct box box = draw_box(area, ROLE_ACCENT, "Spans");
    box_caption(&box.bottom, ROLE_DIM, "MAX is the program's own, and not since the baseline");
    pane_source_notes(view, &box.inside, view->device);
    draw_table(view, box.inside, FILTER_SPANS, view->device,
               "This device publishes no timed spans.");
}

static void draw_profile(struct view *view, struct area area)
{
    const struct device_state *own_cost = &view->from.monitor->own_cost;
    struct box box = draw_box(area, ROLE_ACCENT, "Own cost");
    if (own_cost->track_count)
        box_caption(&box.top, ROLE_STRONG, own_cost_line(own_cost_of(&view->from)).text);
    box_caption(&box.bottom, ROLE_DIM, "times include waiting; MAX is not since the baseline");
    draw_table(view, box.inside, FILTER_PROFILE, own_cost,
               view_input_has(view, CAN_PROFILE) ? AWAITING_READING
                                                 : "This was not recorded with --profile.");
}

static bool applies(const struct view *view)
{
    return view->device && device_state_has_spans(view->device);
}

const struct pane spans_pane = {
    .title = "Spans",
    .number = 9,
    .needs_device = true,
    .has_table = true,
    .columns = columns,
    .column_count = COUNT_OF(columns),
    .filter = FILTER_SPANS,
    .footer = {ACTION_RESET, ACTION_FILTER, ACTION_OPEN, ACTION_EXACT, ACTION_PAUSE},
    .applies = applies,
    .draw = draw,
};

const struct pane profile_pane = {
    .title = "Own cost",
    .has_table = true,
    .filter = FILTER_PROFILE,
    .footer = {ACTION_BACK, ACTION_RESET, ACTION_FILTER, ACTION_SAMPLE_FASTER, ACTION_PAUSE},
    .draw = draw_profile,
};
