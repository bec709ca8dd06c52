/* The network load of each CPU. */
#include <math.h>
#include <stdlib.h>

#include "analysis/cpus.h"
#include "analysis/interrupts.h"
#include "ui/panes/pane.h"
#include "ui/toolkit/graph.h"
#include "ui/toolkit/heat_map.h"
#include "util/alloc.h"

enum {
    CPU,
    RATE,
    PACKETS,
    DROPS,
    SQUEEZES,
    BACKLOG,
    NET_RX,
    NET_TX,
    ALL_IRQS,
    DEVICE_IRQS,
    QUEUES,
    SHARE,
    BAR,
};

static const struct column columns[] = {
    [CPU] = {"CPU", COLUMN_TEXT, 4, 0, false},
    [RATE] = {"RATE", COLUMN_FIGURE, 9, 0, false},
    [PACKETS] = {"PACKETS", COLUMN_FIGURE, 7, 3, false},
    [DROPS] = {"DROPS", COLUMN_FIGURE, 5, 0, false},
    [SQUEEZES] = {"SQUEEZE", COLUMN_FIGURE, 7, 1, false},
    [BACKLOG] = {"BACKLOG", COLUMN_FIGURE, 7, 7, false},
    [NET_RX] = {"NET_RX", COLUMN_FIGURE, 8, 1, false},
    [NET_TX] = {"NET_TX", COLUMN_FIGURE, 8, 6, false},
    [ALL_IRQS] = {"ALL IRQS", COLUMN_FIGURE, 8, 2, false},
    [DEVICE_IRQS] = {"NIC IRQS", COLUMN_FIGURE, 8, 2, false},
    [QUEUES] = {"QUEUES", COLUMN_TEXT, 6, 5, true},
    [SHARE] = {"SHARE", COLUMN_FIGURE, 6, 1, false},
    [BAR] = {"", COLUMN_GRAPH, 8, 4, true},
};

static const struct {
    enum cpu_figure figure;
    bool is_rate;
} contents[COUNT_OF(columns)] = {
    [RATE] = {CPU_PROCESSED, true},
    [PACKETS] = {CPU_PROCESSED, false},
    [DROPS] = {CPU_DROPPED, false},
    [SQUEEZES] = {CPU_SQUEEZED, false},
    [BACKLOG] = {CPU_BACKLOG, false},
    [NET_RX] = {CPU_NET_RX, true},
    [NET_TX] = {CPU_NET_TX, true},
    [ALL_IRQS] = {CPU_INTERRUPTS, true},
    [DEVICE_IRQS] = {CPU_DEVICE_INTERRUPTS, true},
};

enum { MOST_QUEUES_NAMED = 3 };

struct cpu_listing {
    const struct view *view;
    struct cpu_table table;
    struct device_interrupts interrupts;
    struct cpu *rows; /* the CPUs to show, then the total */
    size_t count, capacity, idle;
    double most_packets;
};

static double number_of(const struct cpu_listing *listing, const struct cpu *cpu, size_t column)
{
    const struct stat_value *value = &cpu->figures[contents[column].figure];
    if (column == CPU)
        return cpu->number;
    if (column == SHARE)
        return stat_known_count(&cpu->figures[CPU_PROCESSED]) /
               stat_known_count(&listing->table.total.figures[CPU_PROCESSED]);
    if (column == BACKLOG)
        return value->flags & STAT_PRESENT ? (double)value->raw : NAN;
    return contents[column].is_rate ? value->rate : stat_known_count(value);
}

static int compare_cpus(const void *a, const void *b, void *context)
{
    const struct cpu_listing *listing = context;
    const struct table *table = &listing->view->tables[PANE_CPUS];
    int order = sort_compare_numbers(number_of(listing, a, table->sort_column),
                                     number_of(listing, b, table->sort_column), table->descending);
    return order ? order : ((const struct cpu *)a)->number - ((const struct cpu *)b)->number;
}

static uint64_t key_of(void *context, size_t row)
{
    return row_key(&((struct cpu_listing *)context)->rows[row].first_counter);
}

static void append_queues(struct buffer *out, const struct cpu_listing *listing, int32_t cpu)
{
    size_t count = 0;
    for (size_t i = 0; cpu != STAT_NONE && i < listing->interrupts.count; i++) {
        const struct interrupt *interrupt = &listing->interrupts.list[i];
        if (interrupt->cpu == cpu && interrupt->queue != STAT_NONE && count++ < MOST_QUEUES_NAMED)
            buffer_printf(out, "%s%s%d", count > 1 ? "," : "",
                          interrupt->dir ? stat_dir_name(interrupt->dir) : "", interrupt->queue);
    }
    if (count > MOST_QUEUES_NAMED)
        buffer_printf(out, " +%zu", count - MOST_QUEUES_NAMED);
}

static struct short_text figure_of(const struct cpu_listing *listing, const struct cpu *cpu,
                                   size_t column)
{
    const struct units *units = &listing->view->units;
    double number = number_of(listing, cpu, column);
    if (column == CPU)
        return cpu->number == STAT_NONE ? format_short("all") : format_short("%d", cpu->number);
    if (column == SHARE)
        return cpu->number == STAT_NONE ? (struct short_text){""} : figure_percent(number);
    if (column == BACKLOG)
        return isnan(number) ? format_short("-") : format_grouped((uint64_t)number);
    if (contents[column].is_rate)
        return figure_rate(units, number, column == RATE ? STAT_UNIT_PACKETS : STAT_UNIT_EVENTS);
    return figure_delta(units, &cpu->figures[contents[column].figure], STAT_UNIT_PACKETS);
}

static enum role text_of(void *context, size_t row, size_t column, struct buffer *out)
{
    const struct cpu_listing *listing = context;
    const struct cpu *cpu = &listing->rows[row];
    if (column == QUEUES)
        append_queues(out, listing, cpu->number);
    else
        buffer_puts(out, figure_of(listing, cpu, column).text);
    if ((column == DROPS || column == SQUEEZES) && number_of(listing, cpu, column) > 0)
        return column == DROPS ? ROLE_BAD : ROLE_WARN;
    if (cpu->number == STAT_NONE)
        return ROLE_STRONG;
    return cpu_is_idle(cpu) ? ROLE_DIM : ROLE_PLAIN;
}

static void graph_of(void *context, size_t row, struct pen pen)
{
    const struct cpu_listing *listing = context;
    if (listing->rows[row].number != STAT_NONE)
        graph_bar(pen, ROLE_RX,
                  number_of(listing, &listing->rows[row], PACKETS) / listing->most_packets);
}

static size_t heat_column(const struct cpu_listing *listing)
{
    size_t column = listing->view->tables[PANE_CPUS].sort_column;
    return column == CPU ? PACKETS : column;
}

static void list_cpus(struct cpu_listing *listing, struct heat_band *band)
{
    for (size_t i = 0; i < listing->table.count; i++) {
        const struct cpu *cpu = &listing->table.cpus[i];
        listing->most_packets = fmax(listing->most_packets, number_of(listing, cpu, PACKETS));
        *APPEND(band->cells, band->count, band->capacity) = (struct heat_cell){
            .number = cpu->number,
            .key = row_key(&cpu->first_counter),
            .load = number_of(listing, cpu, heat_column(listing)),
            .has_drops = number_of(listing, cpu, DROPS) > 0,
        };
        if (cpu->passes_filter && !listing->view->show_idle && cpu_is_idle(cpu))
            listing->idle++;
        else if (cpu->passes_filter)
            *APPEND(listing->rows, listing->count, listing->capacity) = *cpu;
    }
    if (listing->count > 1)
        qsort_r(listing->rows, listing->count, sizeof *listing->rows, compare_cpus, listing);
}

static const char *why_empty(const struct cpu_listing *listing)
{
    if (listing->table.count == 0)
        return !view_input_has(listing->view, KNOWS_SYSTEM)
                   ? "Saved dumps say nothing of CPUs."
                   : "This needs the softnet or the irq source.";
    if (listing->idle && view_awaits_reading(listing->view))
        return AWAITING_READING;
    return listing->idle ? "No CPU has had network work since the baseline. Press z to show them."
                         : "No CPU has a counter that passes the filter. Esc clears it.";
}

static void draw_captions(const struct cpu_listing *listing, struct box *box)
{
    box_caption(&box->top, ROLE_DIM,
                format_short("%zu of %zu", listing->count, listing->table.count).text);
    if (listing->idle)
        box_caption(&box->top, ROLE_DIM, format_short("%zu idle hidden", listing->idle).text);
    struct buffer scope = {0};
    buffer_puts(&scope, "of every device and namespace");
    if (listing->interrupts.count)
        buffer_printf(&scope, "; only NIC IRQS is %s's own", listing->view->device->label);
    box_caption(&box->bottom, ROLE_DIM, buffer_text(&scope));
    buffer_free(&scope);
}

static void draw(struct view *view, struct area area)
{
    struct table *table = &view->tables[PANE_CPUS];
    struct cpu_listing listing = {.view = view};
    struct heat_band band = {.name = "cpu", .role = ROLE_PLAIN};
    cpu_table_build(&listing.table, &view->from, view->device, view->filters[FILTER_STATS]);
    if (view->device)
        device_interrupts_list(&listing.interrupts, &view->from, view->device);
    list_cpus(&listing, &band);

    struct box box = draw_box(area, ROLE_ACCENT, "CPUs, host-wide");
    draw_captions(&listing, &box);
    pane_source_notes(view, &box.inside, monitor_device_state(view->from.monitor, NO_DEVICE));
    bool with_map = pane_wants_heat_map(view, &band, 1);
    struct area map =
        with_map ? heat_map_reserve(&box.inside, &band, 1, box.inside.height * 2 / 5) : area;
    const struct table_model model = {
        .columns = columns,
        .column_count = COUNT_OF(columns),
        .omitted = listing.interrupts.count ? 0 : 1U << DEVICE_IRQS | 1U << QUEUES,
        .row_count = listing.count,
        .pinned_count = listing.table.count > 0,
        .context = &listing,
        .key = key_of,
        .text = text_of,
        .graph = graph_of,
    };
    *APPEND(listing.rows, listing.count, listing.capacity) = listing.table.total;
    table_draw(table, &model, box.inside);
    if (model.row_count == 0)
        draw_message(table->body, ROLE_DIM, why_empty(&listing));
    if (with_map)
        heat_map_draw(map, &band, 1, columns[heat_column(&listing)].heading, table->cursor_key);
    free(band.cells);
    free(listing.rows);
    device_interrupts_free(&listing.interrupts);
    cpu_table_free(&listing.table);
}

const struct pane cpus_pane = {
    .title = "CPUs",
    .number = 6,
    .has_table = true,
    .columns = columns,
    .column_count = COUNT_OF(columns),
    .footer = {ACTION_RESET, ACTION_FILTER, ACTION_SORT_RIGHT, ACTION_IDLE, ACTION_HEAT_MAP,
               ACTION_OPEN, ACTION_EXACT, ACTION_PAUSE},
    .draw = draw,
};
