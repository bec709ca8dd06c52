/* Where a program spends its time, by the spans that it publishes. */
#include <math.h>
#include <stdlib.h>

#include "analysis/filter.h"
#include "analysis/spans.h"
#include "ui/graph.h"
#include "ui/pane.h"
#include "util/alloc.h"

enum { SPAN, COUNT, RATE, MEAN, LONGEST, TIME, BUSY, BAR };

/* A tree has but one order. */
static const struct column columns[] = {
    [SPAN] = {"SPAN", COLUMN_NAME, 12, 0, true},    [COUNT] = {"COUNT", COLUMN_FIGURE, 7, 0, true},
    [RATE] = {"RATE", COLUMN_FIGURE, 8, 2, true},   [MEAN] = {"MEAN", COLUMN_FIGURE, 7, 0, true},
    [LONGEST] = {"MAX", COLUMN_FIGURE, 7, 0, true}, [TIME] = {"TIME", COLUMN_FIGURE, 7, 3, true},
    [BUSY] = {"BUSY", COLUMN_FIGURE, 6, 1, true},   [BAR] = {"", COLUMN_GRAPH, 8, 1, true},
};

struct listing {
    const struct view *view;
    struct timed_spans spans;
};

static uint64_t key_of(void *context, size_t row)
{
    return row_key(&((struct listing *)context)->spans.list[row].time);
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
    const struct listing *listing = context;
    const struct timed_span *span = &listing->spans.list[row];
    bool is_filtered = filter_text(listing->view->filters[FILTER_SPANS])[0];
    if (column == SPAN)
        buffer_printf(out, "%*s%s", is_filtered ? 0 : 2 * span->depth, "",
                      is_filtered ? span->path : span->name);
    else
        buffer_puts(out, figure_of(&listing->view->units, span, column).text);
    return role_of_row(&span->count);
}

static void graph_of(void *context, size_t row, struct pen pen)
{
    graph_bar(pen, ROLE_RX, busy_share(&((struct listing *)context)->spans.list[row]));
}

static void draw(struct view *view, struct area area)
{
    struct listing listing = {view, spans_of(&view->from, view->device)};
    size_t shown = 0;
    for (size_t i = 0; i < listing.spans.count; i++)
        if (listing.spans.list[i].time.decl &&
            filter_passes_text(view->filters[FILTER_SPANS], listing.spans.list[i].path,
                               view->device->label))
            listing.spans.list[shown++] = listing.spans.list[i];

    struct box box = draw_box(area, ROLE_ACCENT, "Spans");
    box_caption(&box.bottom, ROLE_DIM, "MAX is the program's own, and not since the baseline");
    pane_source_notes(view, &box.inside, view->device);
    const struct table_model model = {
        .columns = columns,
        .column_count = COUNT_OF(columns),
        .row_count = shown,
        .context = &listing,
        .key = key_of,
        .text = text_of,
        .graph = graph_of,
    };
    table_draw(&view->tables[PANE_SPANS], &model, box.inside);
    if (shown == 0)
        draw_message(view->tables[PANE_SPANS].body, ROLE_DIM,
                     listing.spans.count ? "No span passes the filter. Esc clears it."
                                         : "This device publishes no timed spans.");
    free(listing.spans.list);
}

static bool applies(const struct view *view)
{
    return view->device && subject_has_spans(view->device);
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
