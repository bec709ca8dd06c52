/* The device's traffic by queue. */
#include <math.h>
#include <stdlib.h>

#include "analysis/queues.h"
#include "analysis/sum_rows.h"
#include "analysis/traffic.h"
#include "query/sort.h"
#include "ui/panes/pane.h"
#include "ui/toolkit/graph.h"
#include "ui/toolkit/heat_map.h"
#include "util/alloc.h"

enum {
    QUEUE,
    PACKET_RATE,
    PEAK,
    BYTE_RATE,
    PACKETS,
    BYTES,
    MEAN_SIZE,
    DROPS,
    IRQ,
    CPU,
    IRQ_RATE,
    SHARE_NOW,
    SHARE,
    BAR,
};

static const struct column columns[] = {
    [QUEUE] = {"QUEUE", COLUMN_TEXT, 7, 0, false},
    [PACKET_RATE] = {"RATE", COLUMN_FIGURE, 9, 0, false},
    [PEAK] = {"PEAK", COLUMN_FIGURE, 9, 5, false},
    [BYTE_RATE] = {"DATA RATE", COLUMN_FIGURE, 9, 3, false},
    [PACKETS] = {"PACKETS", COLUMN_FIGURE, 7, 0, false},
    [BYTES] = {"BYTES", COLUMN_FIGURE, 7, 4, false},
    [MEAN_SIZE] = {"AVG", COLUMN_FIGURE, 5, 2, false},
    [DROPS] = {"DROPS", COLUMN_FIGURE, 5, 0, false},
    [IRQ] = {"IRQ", COLUMN_FIGURE, 3, 2, false},
    [CPU] = {"CPU", COLUMN_FIGURE, 3, 2, false},
    [IRQ_RATE] = {"IRQ RATE", COLUMN_FIGURE, 8, 6, false},
    [SHARE_NOW] = {"SHARE NOW", COLUMN_FIGURE, 6, 7, false},
    [SHARE] = {"SHARE", COLUMN_FIGURE, 6, 1, false},
    [BAR] = {"", COLUMN_GRAPH, 8, 1, true},
};

/* A row's number, beside those in sum_rows.h. */
enum { MEAN_QUEUE = WHOLE_DEVICE - 1 };

/* Under this height, the rows for the link and then the means give way to the queues. */
enum { ROOM_FOR_LINK = 13, ROOM_FOR_MEAN = 9 };

/* A few packets are bound to fall unevenly. */
enum { UNEVEN = 2, PACKETS_TO_JUDGE = 100 };

struct queue_listing {
    const struct view *view;
    struct queue_table table;
    struct queue *rows; /* the queues to show, then the totals */
    size_t count, capacity, queue_count;
    double largest_share[3]; /* by direction; it gets a full bar */
};

static double known(int32_t label)
{
    return label == STAT_NONE ? NAN : (double)label;
}

static double number_of(const struct queue_listing *listing, const struct queue *queue,
                        size_t column)
{
    const struct stat_value *packets = &queue->figures[QUEUE_PACKETS];
    const double numbers[] = {
        [QUEUE] = (int)queue->dir * 0x1p32 + queue->number,
        [PACKET_RATE] = packets->rate,
        [PEAK] = stat_peak_rate(packets),
        [BYTE_RATE] = queue->figures[QUEUE_BYTES].rate,
        [PACKETS] = stat_known_count(packets),
        [BYTES] = stat_known_count(&queue->figures[QUEUE_BYTES]),
        [MEAN_SIZE] = queue_mean_size(&listing->table, queue),
        [DROPS] = stat_known_count(&queue->figures[QUEUE_DROPS]),
        [IRQ] = known(queue->interrupt.number),
        [CPU] = known(queue->interrupt.cpu),
        [IRQ_RATE] = queue->interrupt.value.rate,
        [SHARE_NOW] = queue_share(&listing->table, queue, true),
        [SHARE] = queue_share(&listing->table, queue, false),
    };
    return numbers[column];
}

static int compare_queues(const void *a, const void *b, void *context)
{
    const struct queue_listing *listing = context;
    const struct table *table = &listing->view->tables[PANE_QUEUES];
    int order = sort_compare_numbers(number_of(listing, a, table->sort_column),
                                     number_of(listing, b, table->sort_column), table->descending);
    return order ? order
                 : sort_compare_numbers(number_of(listing, a, QUEUE), number_of(listing, b, QUEUE),
                                        false);
}

/* The key of its packet counter, so that Enter opens that. */
static uint64_t key_of_queue(const struct queue *queue)
{
    if (queue->packet_counter.decl)
        return row_key(&queue->packet_counter);
    return (uint64_t)queue->dir << 32 | (uint32_t)queue->number;
}

static uint64_t key_of(void *context, size_t row)
{
    return key_of_queue(&((struct queue_listing *)context)->rows[row]);
}

static struct short_text count_of(const struct queue_listing *listing, const struct queue *queue,
                                  enum queue_figure figure)
{
    const struct units *units = &listing->view->units;
    enum stat_unit unit = figure == QUEUE_BYTES ? STAT_UNIT_BYTES : STAT_UNIT_PACKETS;
    if (queue->number != MEAN_QUEUE)
        return figure_delta(units, &queue->figures[figure], unit);
    return figure_mean(units, &queue->figures[figure], listing->table.sides[queue->dir].in_use,
                       unit);
}

/* After a reset, the two sides of a ratio may have lost different parts. */
static const char *rough_sign(const struct queue *queue)
{
    uint16_t flags = queue->figures[QUEUE_PACKETS].flags | queue->figures[QUEUE_BYTES].flags;
    return flags & STAT_LOWER_BOUND ? "~" : "";
}

static struct short_text figure_of(const struct queue_listing *listing, const struct queue *queue,
                                   size_t column)
{
    const struct units *units = &listing->view->units;
    double number = number_of(listing, queue, column);
    bool is_mean = queue->number == MEAN_QUEUE;
    double queues = is_mean ? (double)listing->table.sides[queue->dir].in_use : 1;
    if ((queue->number < 0 && column >= IRQ) ||
        (is_mean && (column == PEAK || column == MEAN_SIZE)))
        return (struct short_text){""};
    switch (column) {
    case PACKET_RATE:
    case PEAK:
        return figure_rate(units, number / queues, STAT_UNIT_PACKETS);
    case BYTE_RATE:
        return figure_rate(units, number / queues, STAT_UNIT_BYTES);
    case IRQ_RATE:
        return figure_rate(units, number, STAT_UNIT_EVENTS);
    case PACKETS:
        return count_of(listing, queue, QUEUE_PACKETS);
    case BYTES:
        return count_of(listing, queue, QUEUE_BYTES);
    case DROPS:
        return count_of(listing, queue, QUEUE_DROPS);
    case MEAN_SIZE:
        return isnan(number) ? format_short("-")
                             : format_short("%s%.0f B", rough_sign(queue), number);
    case IRQ:
    case CPU:
        return isnan(number)
                   ? format_short("-")
                   : format_short("%.0f%s", number,
                                  column == CPU && queue->interrupt.has_other_cpus ? "+" : "");
    default:
        return format_short("%s%s",
                            column == SHARE && !isnan(number)
                                ? rough_sign(&listing->table.sides[queue->dir].total)
                                : "",
                            figure_percent(number).text);
    }
}

static enum role text_of(void *context, size_t row, size_t column, struct buffer *out)
{
    static const char *const totals[] = {
        [-ALL_QUEUES] = "sum", [-WHOLE_DEVICE] = "link", [-MEAN_QUEUE] = "mean"};
    const struct queue_listing *listing = context;
    const struct queue *queue = &listing->rows[row];
    if (column == QUEUE) {
        buffer_printf(out, "%s %s", stat_dir_name(queue->dir),
                      queue->number < 0 ? totals[-queue->number]
                                        : format_short("%d", queue->number).text);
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
    const struct queue_listing *listing = context;
    const struct queue *queue = &listing->rows[row];
    if (queue->number >= 0)
        graph_bar(pen, role_of_dir(queue->dir),
                  number_of(listing, queue, SHARE) / listing->largest_share[queue->dir]);
}

static void add_row(struct queue_listing *listing, struct queue queue, int32_t number)
{
    queue.number = number;
    *APPEND(listing->rows, listing->count, listing->capacity) = queue;
}

static bool has_figures(const struct queue *queue)
{
    const struct stat_value *figures = queue->figures;
    return figures[QUEUE_PACKETS].flags | figures[QUEUE_BYTES].flags | figures[QUEUE_DROPS].flags;
}

static void add_totals(struct queue_listing *listing, enum stat_dir dir, int room)
{
    const struct view *view = listing->view;
    const struct queue_side *side = &listing->table.sides[dir];
    struct queue total = side->total;
    if (has_figures(&total))
        add_row(listing, total, ALL_QUEUES);
    if (has_figures(&total) && side->in_use > 1 && room >= ROOM_FOR_MEAN)
        add_row(listing, total, MEAN_QUEUE);
    if (side->count == 0 || room < ROOM_FOR_LINK ||
        !device_state_role_track(view->device, SOURCE_ROLE_LINK))
        return;
    struct traffic link = traffic_of(&view->from, view->device, dir);
    total.figures[QUEUE_PACKETS] = link.packets.value;
    total.figures[QUEUE_BYTES] = link.bytes.value;
    total.figures[QUEUE_DROPS] = link.drops;
    add_row(listing, total, WHOLE_DEVICE);
}

/* Returns how many it hid for being idle. */
static size_t list_queues(struct queue_listing *listing)
{
    size_t idle = 0;
    for (size_t i = 0; i < listing->table.count; i++) {
        const struct queue *queue = &listing->table.queues[i];
        listing->largest_share[queue->dir] =
            fmax(listing->largest_share[queue->dir], number_of(listing, queue, SHARE));
        if (queue->passes_filter && !listing->view->show_idle && queue_is_idle(queue))
            idle++;
        else if (queue->passes_filter)
            add_row(listing, *queue, queue->number);
    }
    if (listing->count > 1)
        qsort_r(listing->rows, listing->count, sizeof *listing->rows, compare_queues, listing);
    listing->queue_count = listing->count;
    return idle;
}

static const char *why_empty(const struct queue_listing *listing, size_t idle)
{
    if (listing->table.count == 0)
        return "No source has per-queue counters for this device.";
    if (idle && view_awaits_reading(listing->view))
        return AWAITING_READING;
    return idle ? "No queue has counted since the baseline. Press z to show idle queues."
                : "No queue has a counter that passes the filter. Esc clears it.";
}

/* A figure that applies to no queue would only push out others. */
static uint32_t empty_columns(const struct queue_listing *listing)
{
    uint32_t empty = 1U << IRQ | 1U << CPU | 1U << IRQ_RATE;
    for (size_t i = 0; i < listing->table.count; i++)
        if (listing->table.queues[i].interrupt.number != STAT_NONE)
            empty = 0;
    if (!view_has_rates(listing->view))
        empty |= 1U << PACKET_RATE | 1U << PEAK | 1U << BYTE_RATE | 1U << SHARE_NOW;
    return empty;
}

/* Queues that never counted may be spare, or may be the very fault, so both figures are given. */
static struct short_text basis_of(const struct queue_side *side, struct imbalance imbalance)
{
    if (side->is_guess && side->in_use < side->count)
        return format_short(" of %zu used, %.1fx of %zu", side->in_use,
                            imbalance.ratio * (double)side->count / (double)side->in_use,
                            side->count);
    return format_short(" (queue %d of %zu)", imbalance.queue, side->in_use);
}

static void draw_imbalance(const struct queue_listing *listing, struct area *area)
{
    const struct queue_side *sides = listing->table.sides;
    if (sides[STAT_RX].in_use < 2 && sides[STAT_TX].in_use < 2)
        return;
    struct pen line = area_take_line(area);
    pen_put(&line, ROLE_DIM, "imbalance ");
    int width = pen_room(&line) / 2 < 60 ? pen_room(&line) / 2 : 60;
    for (enum stat_dir dir = STAT_RX; dir <= STAT_TX; dir++) {
        struct imbalance since = queue_imbalance(&listing->table, dir, false);
        struct imbalance now = queue_imbalance(&listing->table, dir, true);
        if (sides[dir].in_use < 2)
            continue;
        struct pen pen = pen_take(&line, width);
        pen_printf(&pen, role_of_dir(dir), " %s ", stat_dir_name(dir));
        if (isnan(since.ratio)) {
            pen_put(&pen, ROLE_DIM, "-");
            continue;
        }
        bool is_uneven = since.ratio >= UNEVEN &&
                         sides[dir].total.figures[QUEUE_PACKETS].count >= PACKETS_TO_JUDGE;
        pen_printf(&pen, is_uneven ? ROLE_WARN : ROLE_STRONG, "%s%.2fx",
                   rough_sign(&sides[dir].total), since.ratio);
        pen_put_whole(&pen, ROLE_PLAIN, basis_of(&sides[dir], since).text);
        if (!isnan(now.ratio))
            pen_put_whole(&pen, ROLE_DIM, format_short(", now %.2fx", now.ratio).text);
    }
}

/* The map shows the sorted column, if that is a load. */
static size_t heat_column(const struct queue_listing *listing)
{
    size_t column = listing->view->tables[PANE_QUEUES].sort_column;
    if (column != QUEUE && column != IRQ && column != CPU)
        return column;
    return listing->table.sides[STAT_RX].packets_from || listing->table.sides[STAT_TX].packets_from
               ? PACKETS
               : BYTES;
}

static void fill_bands(const struct queue_listing *listing, struct heat_band bands[2])
{
    for (enum stat_dir dir = STAT_RX; dir <= STAT_TX; dir++)
        bands[dir - STAT_RX] =
            (struct heat_band){.name = stat_dir_name(dir), .role = role_of_dir(dir)};
    for (size_t i = 0; i < listing->table.count; i++) {
        const struct queue *queue = &listing->table.queues[i];
        struct heat_band *band = &bands[queue->dir - STAT_RX];
        if (!has_figures(&listing->table.sides[queue->dir].total))
            continue;
        *APPEND(band->cells, band->count, band->capacity) = (struct heat_cell){
            .number = queue->number,
            .key = key_of_queue(queue),
            .load = number_of(listing, queue, heat_column(listing)),
            .has_drops = queue->figures[QUEUE_DROPS].flags & STAT_CHANGED,
        };
    }
}

static void draw_captions(const struct queue_listing *listing, struct box *box, size_t idle)
{
    const struct queue_side *sides = listing->table.sides;
    box_caption(&box->top, ROLE_DIM,
                format_short("%zu of %zu", listing->queue_count, listing->table.count).text);
    if (idle)
        box_caption(&box->top, ROLE_DIM, format_short("%zu idle hidden", idle).text);
    for (enum stat_dir dir = STAT_TX; dir >= STAT_RX; dir--) {
        const char *name = stat_dir_name(dir);
        if (sides[dir].xdp_path_only)
            box_caption(&box->bottom, ROLE_WARN,
                        format_short("%s counts only XDP and GRO traffic", name).text);
        else if (sides[dir].packets_from)
            box_caption(
                &box->bottom, ROLE_DIM,
                format_short("%s from %s", name, sides[dir].packets_from->block->source).text);
    }
}

static void draw(struct view *view, struct area area)
{
    struct table *table = &view->tables[PANE_QUEUES];
    struct queue_listing listing = {.view = view};
    queue_table_build(&listing.table, &view->from, view->device, view->filters[FILTER_STATS]);
    size_t idle = list_queues(&listing);

    struct box box = draw_box(area, ROLE_ACCENT, "Queues");
    draw_captions(&listing, &box, idle);
    pane_source_notes(view, &box.inside, view->device);
    if (listing.table.count == 0)
        pane_unsupported_note(&box.inside, view->device);
    draw_imbalance(&listing, &box.inside);
    struct heat_band bands[2];
    fill_bands(&listing, bands);
    bool with_map = pane_wants_heat_map(view, bands, COUNT_OF(bands));
    struct area map =
        with_map ? heat_map_reserve(&box.inside, bands, COUNT_OF(bands), box.inside.height * 2 / 5)
                 : area;
    add_totals(&listing, STAT_RX, box.inside.height);
    add_totals(&listing, STAT_TX, box.inside.height);

    const struct table_model model = {
        .columns = columns,
        .column_count = COUNT_OF(columns),
        .omitted = empty_columns(&listing),
        .row_count = listing.queue_count,
        .pinned_count = listing.count - listing.queue_count,
        .context = &listing,
        .key = key_of,
        .text = text_of,
        .graph = graph_of,
    };
    table_draw(table, &model, box.inside);
    if (listing.queue_count == 0)
        draw_message(table->body, ROLE_DIM, why_empty(&listing, idle));
    if (with_map)
        heat_map_draw(map, bands, COUNT_OF(bands), columns[heat_column(&listing)].heading,
                      table->cursor_key);
    free(bands[0].cells);
    free(bands[1].cells);
    queue_table_free(&listing.table);
    free(listing.rows);
}

const struct pane queues_pane = {
    .title = "Queues",
    .number = 3,
    .needs_device = true,
    .has_table = true,
    .columns = columns,
    .column_count = COUNT_OF(columns),
    .footer = {ACTION_RESET, ACTION_FILTER, ACTION_SORT_RIGHT, ACTION_IDLE, ACTION_HEAT_MAP,
               ACTION_OPEN, ACTION_UNITS, ACTION_EXACT, ACTION_PAUSE},
    .draw = draw,
};
