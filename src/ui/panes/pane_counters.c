/* Every stat of the device, the namespace and the host. */
#include "ui/panes/chart.h"
#include "ui/panes/pane.h"
#include "util/alloc.h"

enum { DEVICE, SOURCE, NAME, QUEUE, VALUE, DELTA, RATE, WIRE, PEAK, HISTORY };
enum { MEANING_FROM_HEIGHT = 28 };

static const struct column columns[] = {
    [DEVICE] = {"DEVICE", COLUMN_NAME, 6, 0, false},
    [SOURCE] = {"SOURCE", COLUMN_TEXT, 7, 3, false},
    [NAME] = {"NAME", COLUMN_NAME, 12, 0, false},
    [QUEUE] = {"QUEUE", COLUMN_TEXT, 5, 5, false},
    [VALUE] = {"VALUE", COLUMN_FIGURE, 7, 2, false},
    [DELTA] = {"DELTA", COLUMN_FIGURE, 7, 0, false},
    [RATE] = {"RATE", COLUMN_FIGURE, 9, 0, false},
    [WIRE] = {"WIRE", COLUMN_FIGURE, 9, 1, true},
    [PEAK] = {"PEAK", COLUMN_FIGURE, 9, 1, false},
    [HISTORY] = {"TREND", COLUMN_GRAPH, 5, 4, true},
};

static const size_t column_of_key[] = {
    [SORT_SOURCE] = SOURCE, [SORT_DEVICE] = DEVICE, [SORT_NAME] = NAME, [SORT_QUEUE] = QUEUE,
    [SORT_VALUE] = VALUE,   [SORT_DELTA] = DELTA,   [SORT_RATE] = RATE, [SORT_PEAK] = PEAK,
};

struct counter_listing {
    const struct view *view;
    struct rows rows;
};

void counters_set_order(struct view *view, struct sort_order order)
{
    view->tables[PANE_COUNTERS].sort_column = column_of_key[order.key];
    view->tables[PANE_COUNTERS].descending = order.descending;
}

static struct sort_order order_of(const struct table *table)
{
    struct sort_order order = {SORT_SOURCE, table->descending};
    while (column_of_key[order.key] != table->sort_column)
        order.key++;
    return order;
}

static uint64_t key_of(void *context, size_t row)
{
    return row_key(&((struct counter_listing *)context)->rows.list[row]);
}

static enum role text_of(void *context, size_t at, size_t column, struct buffer *out)
{
    static const enum row_measure measures[] = {[VALUE] = MEASURE_VALUE,
                                                [DELTA] = MEASURE_DELTA,
                                                [RATE] = MEASURE_RATE,
                                                [PEAK] = MEASURE_PEAK};
    const struct counter_listing *listing = context;
    const struct view *view = listing->view;
    const struct row *row = &listing->rows.list[at];
    switch (column) {
    case DEVICE:
        buffer_puts(out, device_state_place(row->device_state) ? row->device_state->label : "-");
        return ROLE_PLAIN;
    case SOURCE:
        buffer_puts(out, row->track->block->source);
        return ROLE_DIM;
    case NAME:
        row_append_label(out, row);
        return role_of_row(row);
    case QUEUE:
        if (row->decl->queue != STAT_NONE)
            buffer_printf(out, "%d", row->decl->queue);
        return ROLE_DIM;
    case WIRE:
        if (row->decl->unit == STAT_UNIT_BYTES)
            buffer_puts(out, figure_wire(&view->units, row_wire_rate(&view->from, row)).text);
        return role_of_row(row);
    default:
        buffer_puts(out, figure_of_row(&view->units, row, measures[column]).text);
        return column == VALUE ? ROLE_DIM : role_of_row(row);
    }
}

static void graph_of(void *context, size_t row, struct pen pen)
{
    const struct counter_listing *listing = context;
    chart_sparkline(listing->view, pen, &listing->rows.list[row]);
}

static void draw_captions(struct box *box, const struct rows *rows)
{
    size_t all = rows->count + rows->hidden_idle + rows->filtered_out;
    box_caption(&box->top, ROLE_DIM, format_short("%zu of %zu", rows->count, all).text);
    if (rows->hidden_idle)
        box_caption(&box->top, ROLE_DIM, format_short("%zu idle hidden", rows->hidden_idle).text);
    for (size_t i = 0; i < rows->count; i++) {
        if (!device_state_name(rows->list[i].device_state)) {
            box_caption(&box->bottom, ROLE_DIM,
                        "softnet and softirqs are host-wide, snmp namespace-wide");
            break;
        }
    }
}

static const char *why_empty(const struct view *view, const struct rows *rows)
{
    if (rows->hidden_idle && view_awaits_reading(view))
        return AWAITING_READING;
    if (rows->hidden_idle && rows->filtered_out)
        return "What passes the filter is idle since the baseline. Press z to show it.";
    if (rows->hidden_idle)
        return "Nothing has changed since the baseline. Press z to show idle stats.";
    return rows->filtered_out ? "No stat passes the filter. Esc clears it." : "No stats.";
}

static void draw_meaning(struct area area, const struct row *row)
{
    struct buffer meaning = {0};
    row_append_meaning(&meaning, row);
    area_take_top(&area, 1);
    draw_paragraph(&area, ROLE_DIM, buffer_text(&meaning));
    buffer_free(&meaning);
}

static void draw(struct view *view, struct area area)
{
    struct table *table = &view->tables[PANE_COUNTERS];
    const struct filter *filter = view->filters[FILTER_STATS];
    const struct row_query query = {
        .filter = filter,
        .order = order_of(table),
        .device = filter_names_devices(filter) ? NULL : view->device,
        .hide_idle = !view->show_idle,
    };
    struct counter_listing listing = {.view = view};
    rows_select(&listing.rows, &view->from, &query);

    struct box box = draw_box(area, ROLE_ACCENT, "Counters");
    draw_captions(&box, &listing.rows);
    pane_source_notes(view, &box.inside, view_namespace(view));
    pane_source_notes(view, &box.inside, view->device);
    pane_unsupported_note(&box.inside, view->device);
    struct area meaning = area_take_bottom(&box.inside, area.height >= MEANING_FROM_HEIGHT ? 3 : 0);
    const struct table_model model = {
        .columns = columns,
        .column_count = COUNT_OF(columns),
        .omitted = (query.device ? 1U << DEVICE : 0) | (view->wire ? 0 : 1U << WIRE),
        .row_count = listing.rows.count,
        .context = &listing,
        .key = key_of,
        .text = text_of,
        .graph = graph_of,
    };
    table_draw(table, &model, box.inside);
    if (listing.rows.count)
        draw_meaning(meaning, &listing.rows.list[table->cursor]);
    else
        draw_message(table->body, ROLE_DIM, why_empty(view, &listing.rows));
    rows_free(&listing.rows);
}

const struct pane counters_pane = {
    .title = "Counters",
    .number = 2,
    .has_table = true,
    .columns = columns,
    .column_count = COUNT_OF(columns),
    .footer = {ACTION_RESET, ACTION_FILTER, ACTION_SORT_RIGHT, ACTION_IDLE, ACTION_OPEN,
               ACTION_EXACT, ACTION_SNAPSHOT, ACTION_LOG, ACTION_PAUSE},
    .draw = draw,
};
