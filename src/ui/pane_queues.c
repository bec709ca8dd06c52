/* The device's traffic by queue. */
#include <math.h>
#include <stdlib.h>

#include "analysis/queues.h"
#include "analysis/traffic.h"
#include "ui/graph.h"
#include "ui/pane.h"
#include "util/alloc.h"

enum { QUEUE, PACKET_RATE, PEAK, BYTE_RATE, PACKETS, BYTES, DROPS, SHARE_NOW, SHARE, BAR };

static const struct column columns[] = {
    [QUEUE] = {"QUEUE", COLUMN_TEXT, 7, 0, false},
    [PACKET_RATE] = {"RATE", COLUMN_FIGURE, 9, 0, false},
    [PEAK] = {"PEAK", COLUMN_FIGURE, 9, 4, false},
    [BYTE_RATE] = {"DATA RATE", COLUMN_FIGURE, 9, 3, false},
    [PACKETS] = {"PACKETS", COLUMN_FIGURE, 7, 0, false},
    [BYTES] = {"BYTES", COLUMN_FIGURE, 7, 2, false},
    [DROPS] = {"DROPS", COLUMN_FIGURE, 5, 0, false},
    [SHARE_NOW] = {"SHARE NOW", COLUMN_FIGURE, 6, 5, false},
    [SHARE] = {"SHARE", COLUMN_FIGURE, 6, 1, false},
    [BAR] = {"", COLUMN_GRAPH, 8, 1, true},
};

/* Rows that are no queue carry one of these as their number. */
enum { ALL_QUEUES = -1, WHOLE_LINK = -2 };

struct listing {
    const struct view *view;
    struct queue_table table;
    struct queue *rows; /* the queues to show, then the totals */
    size_t count, capacity, queue_count;
    double largest_share[3]; /* by direction; it gets a full bar */
};

static double number_of(const struct listing *listing, const struct queue *queue, size_t column)
{
    const struct stat_value *packets = &queue->figures[QUEUE_PACKETS];
    const double numbers[] = {
        [QUEUE] = (int)queue->dir * 0x1p32 + queue->number,
        [PACKET_RATE] = packets->rate,
        [PEAK] = stat_peak_rate(packets),
        [BYTE_RATE] = queue->figures[QUEUE_BYTES].rate,
        [PACKETS] = stat_known_count(packets),
        [BYTES] = stat_known_count(&queue->figures[QUEUE_BYTES]),
        [DROPS] = stat_known_count(&queue->figures[QUEUE_DROPS]),
        [SHARE_NOW] = queue_share(&listing->table, queue, true),
        [SHARE] = queue_share(&listing->table, queue, false),
    };
    return numbers[column];
}

static int compare_queues(const void *a, const void *b, void *context)
{
    const struct listing *listing = context;
    const struct table *table = &listing->view->tables[PANE_QUEUES];
    int order = sort_compare_numbers(number_of(listing, a, table->sort_column),
                                     number_of(listing, b, table->sort_column), table->descending);
    return order ? order
                 : sort_compare_numbers(number_of(listing, a, QUEUE), number_of(listing, b, QUEUE),
                                        false);
}

/* The key of its packet counter, so that Enter opens that. */
static uint64_t key_of(void *context, size_t row)
{
    const struct queue *queue = &((struct listing *)context)->rows[row];
    if (queue->packet_counter.decl)
        return row_key(&queue->packet_counter);
    return (uint64_t)queue->dir << 32 | (uint32_t)queue->number;
}

static struct short_text figure_of(const struct listing *listing, const struct queue *queue,
                                   size_t column)
{
    const struct units *units = &listing->view->units;
    switch (column) {
    case PACKET_RATE:
    case PEAK:
        return figure_rate(units, number_of(listing, queue, column), STAT_UNIT_PACKETS);
    case BYTE_RATE:
        return figure_rate(units, number_of(listing, queue, column), STAT_UNIT_BYTES);
    case PACKETS:
        return figure_delta(units, &queue->figures[QUEUE_PACKETS], STAT_UNIT_PACKETS);
    case BYTES:
        return figure_delta(units, &queue->figures[QUEUE_BYTES], STAT_UNIT_BYTES);
    case DROPS:
        return figure_delta(units, &queue->figures[QUEUE_DROPS], STAT_UNIT_PACKETS);
    default:
        return queue->number < 0 ? (struct short_text){""}
                                 : figure_percent(number_of(listing, queue, column));
    }
}

static enum role text_of(void *context, size_t row, size_t column, struct buffer *out)
{
    const struct listing *listing = context;
    const struct queue *queue = &listing->rows[row];
    if (column == QUEUE) {
        const char *total = queue->number == ALL_QUEUES ? "sum" : "link";
        buffer_printf(out, "%s %s", stat_dir_name(queue->dir),
                      queue->number < 0 ? total : format_short("%d", queue->number).text);
        return role_of_dir(queue->dir);
    }
    buffer_puts(out, figure_of(listing, queue, column).text);
    if (column == DROPS && (queue->figures[QUEUE_DROPS].flags & STAT_CHANGED))
        return ROLE_BAD;
    if (queue->number == ALL_QUEUES)
        return ROLE_STRONG;
    return queue_is_idle(queue) ? ROLE_DIM : ROLE_PLAIN;
}

static void graph_of(void *context, size_t row, struct pen pen)
{
    const struct listing *listing = context;
    const struct queue *queue = &listing->rows[row];
    if (queue->number >= 0)
        graph_bar(pen, role_of_dir(queue->dir),
                  number_of(listing, queue, SHARE) / listing->largest_share[queue->dir]);
}

static void add_totals(struct listing *listing, enum stat_dir dir)
{
    const struct view *view = listing->view;
    if (listing->table.totals[dir].number == 0)
        return;
    struct queue sum = listing->table.totals[dir];
    sum.number = ALL_QUEUES;
    if (sum.figures[QUEUE_PACKETS].flags | sum.figures[QUEUE_BYTES].flags |
        sum.figures[QUEUE_DROPS].flags)
        *APPEND(listing->rows, listing->count, listing->capacity) = sum;

    struct traffic link = traffic_of(&view->from, view->device, dir);
    *APPEND(listing->rows, listing->count, listing->capacity) = (struct queue){
        .dir = dir,
        .number = WHOLE_LINK,
        .figures = {link.packets.value, link.bytes.value, link.drops},
    };
}

/* Returns how many it hid for being idle. */
static size_t list_queues(struct listing *listing)
{
    size_t idle = 0;
    for (size_t i = 0; i < listing->table.count; i++) {
        const struct queue *queue = &listing->table.queues[i];
        listing->largest_share[queue->dir] =
            fmax(listing->largest_share[queue->dir], number_of(listing, queue, SHARE));
        if (queue->passes_filter && !listing->view->show_idle && queue_is_idle(queue))
            idle++;
        else if (queue->passes_filter)
            *APPEND(listing->rows, listing->count, listing->capacity) = *queue;
    }
    if (listing->count > 1)
        qsort_r(listing->rows, listing->count, sizeof *listing->rows, compare_queues, listing);
    listing->queue_count = listing->count;
    add_totals(listing, STAT_RX);
    add_totals(listing, STAT_TX);
    return idle;
}

static const char *why_empty(const struct listing *listing, size_t idle)
{
    if (listing->table.count == 0)
        return "No source has per-queue counters for this device.";
    if (idle && view_awaits_reading(listing->view))
        return AWAITING_READING;
    return idle ? "No queue has counted since the baseline. Press z to show idle queues."
                : "No queue has a counter that passes the filter. Esc clears it.";
}

static void draw(struct view *view, struct area area)
{
    struct listing listing = {.view = view};
    queue_table_build(&listing.table, &view->from, view->device, view->filters[FILTER_STATS]);
    size_t idle = list_queues(&listing);

    struct box box = draw_box(area, ROLE_ACCENT, "Queues");
    box_caption(&box.top, ROLE_DIM,
                format_short("%zu of %zu", listing.queue_count, listing.table.count).text);
    if (idle)
        box_caption(&box.top, ROLE_DIM, format_short("%zu idle hidden", idle).text);
    if (listing.table.xdp_path_only)
        box_caption(&box.bottom, ROLE_WARN, "these queues count only XDP and GRO traffic");
    pane_source_notes(&box.inside, view->device);
    const struct table_model model = {
        .columns = columns,
        .column_count = COUNT_OF(columns),
        .row_count = listing.queue_count,
        .pinned_count = listing.count - listing.queue_count,
        .context = &listing,
        .key = key_of,
        .text = text_of,
        .graph = graph_of,
    };
    table_draw(&view->tables[PANE_QUEUES], &model, box.inside);
    if (listing.queue_count == 0)
        draw_message(view->tables[PANE_QUEUES].body, ROLE_DIM, why_empty(&listing, idle));
    queue_table_free(&listing.table);
    free(listing.rows);
}

const struct pane queues_pane = {
    .title = "Queues",
    .number = 3,
    .needs_device = true,
    .has_table = true,
    .footer = {ACTION_RESET, ACTION_FILTER, ACTION_SORT_RIGHT, ACTION_IDLE, ACTION_OPEN,
               ACTION_UNITS, ACTION_EXACT, ACTION_PAUSE},
    .draw = draw,
};
