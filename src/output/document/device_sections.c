/* What a vendor asks for: traffic, queues, the system, counters and events. */
#include <math.h>
#include <stdlib.h>

#include "analysis/episodes/parameters.h"
#include "analysis/queues.h"
#include "analysis/traffic.h"
#include "output/document/sections.h"
#include "output/verdict/wording.h"
#include "recording/format.h"
#include "util/alloc.h"

enum { MOST_DEVICES = 32, MOST_QUEUES = 16, MOST_COUNTERS = 400, MOST_EVENTS = 200 };

static struct short_text count_text(const struct stat_value *value)
{
    if (!(value->flags & STAT_COUNTED))
        return format_short("-");
    return format_short("%s%s", value->flags & STAT_LOWER_BOUND ? "≥" : "",
                        format_grouped(value->count).text);
}

static struct short_text rate_text(double rate)
{
    return isnan(rate) ? format_short("-") : format_si(rate, NULL);
}

static void say_left_out(struct document *document, size_t count, size_t most, const char *what)
{
    if (count > most)
        document_paragraph(document, "Not listed", "%zu %s.", count - most, what);
}

struct chosen_devices {
    const struct device_state *list[MOST_DEVICES];
    size_t count, of;
};

/* Those with drops or errors first, then those with traffic. */
static struct chosen_devices choose_devices(const struct report *report)
{
    const struct monitor *monitor = report->from.monitor;
    struct chosen_devices chosen = {0};
    for (int wanted = 2; wanted >= 0; wanted--) {
        for (size_t i = 0; i < monitor->device_state_count; i++) {
            const struct device_state *device = &monitor->device_states[i];
            if (!device_state_name(device))
                continue;
            const struct traffic rx = traffic_of(&report->from, device, STAT_RX);
            const struct traffic tx = traffic_of(&report->from, device, STAT_TX);
            bool has_trouble = rx.drops.count || rx.errors.count || tx.drops.count ||
                               tx.errors.count || traffic_qdisc_drops(&report->from, device).count;
            int rank = has_trouble ? 2 : rx.packets.value.count || tx.packets.value.count;
            if (rank == wanted && chosen.of++ < MOST_DEVICES)
                chosen.list[chosen.count++] = device;
        }
    }
    return chosen;
}

void document_traffic(struct document *document, const struct report *report)
{
    static const struct text_column columns[] = {
        {"Device", false}, {"Way", false},   {"Packets", true},    {"Bytes", true},
        {"Mean/s", true},  {"Peak/s", true}, {"Link drops", true}, {"Errors", true},
    };
    const struct chosen_devices chosen = choose_devices(report);
    if (!chosen.count)
        return;
    document_heading(document, 2, "Traffic");
    document_table(document, columns, COUNT_OF(columns));
    for (size_t i = 0; i < chosen.count; i++) {
        for (enum stat_dir dir = STAT_RX; dir <= STAT_TX; dir++) {
            const struct traffic traffic = traffic_of(&report->from, chosen.list[i], dir);
            document_cell(document, "%s", chosen.list[i]->label);
            document_cell(document, "%s", stat_dir_name(dir));
            document_cell(document, "%s", count_text(&traffic.packets.value).text);
            document_cell(document, "%s", count_text(&traffic.bytes.value).text);
            document_cell(document, "%s", rate_text(traffic.packets.value.rate).text);
            document_cell(document, "%s", rate_text(stat_peak_rate(&traffic.packets.value)).text);
            document_cell(document, "%s", count_text(&traffic.drops).text);
            document_cell(document, "%s", count_text(&traffic.errors).text);
        }
    }
    document_end_table(document);
    say_left_out(document, chosen.of, MOST_DEVICES, "further devices, here or below");
}

static int compare_queues(const void *a, const void *b)
{
    const struct queue *left = a;
    const struct queue *right = b;
    static const enum queue_figure order[] = {QUEUE_DROPS, QUEUE_PACKETS};
    for (size_t i = 0; i < COUNT_OF(order); i++)
        if (left->figures[order[i]].count != right->figures[order[i]].count)
            return left->figures[order[i]].count > right->figures[order[i]].count ? -1 : 1;
    return (left->number > right->number) - (left->number < right->number);
}

static void write_queues(struct document *document, const struct queue_table *table,
                         enum stat_dir dir)
{
    static const struct text_column columns[] = {
        {"Queue", true}, {"Packets", true}, {"Share", true}, {"Drops", true}};
    struct queue *queues = xcalloc(table->count, sizeof *queues);
    size_t count = 0;
    for (size_t i = 0; i < table->count; i++)
        if (table->queues[i].dir == dir)
            queues[count++] = table->queues[i];
    qsort(queues, count, sizeof *queues, compare_queues);
    document_table(document, columns, COUNT_OF(columns));
    for (size_t i = 0; i < count && i < MOST_QUEUES; i++) {
        document_cell(document, "%d", queues[i].number);
        document_cell(document, "%s", count_text(&queues[i].figures[QUEUE_PACKETS]).text);
        document_cell(document, "%s", share_text(queue_share(table, &queues[i], false)).text);
        document_cell(document, "%s", count_text(&queues[i].figures[QUEUE_DROPS]).text);
    }
    document_end_table(document);
    say_left_out(document, count, MOST_QUEUES, "queues with fewer drops or packets");
    free(queues);
}

void document_queues(struct document *document, const struct report *report)
{
    const struct chosen_devices chosen = choose_devices(report);
    struct queue_table table = {0};
    bool has_heading = false;
    for (size_t i = 0; i < chosen.count; i++) {
        queue_table_build(&table, &report->from, chosen.list[i], NULL);
        for (enum stat_dir dir = STAT_RX; dir <= STAT_TX; dir++) {
            struct imbalance imbalance = queue_imbalance(&table, dir, false);
            if (isnan(imbalance.ratio))
                continue;
            if (!has_heading)
                document_heading(document, 2, "Queue balance");
            has_heading = true;
            document_heading(document, 3, "Queues of %s, %s", chosen.list[i]->label,
                             stat_dir_name(dir));
            document_paragraph(document, NULL, "Queue %d has %.1f times the mean of %zu queues.",
                               imbalance.queue, imbalance.ratio, table.sides[dir].in_use);
            write_queues(document, &table, dir);
        }
    }
    queue_table_free(&table);
}

static void add_pair(struct document *document, const char *name, const char *value)
{
    if (!value[0])
        return;
    document_cell(document, "%s", name);
    document_cell(document, "%s", value);
}

/* Two pairs to a row. */
static void end_pairs(struct document *document, const struct device_state *device)
{
    static const struct text_column columns[] = {
        {"Name", false}, {"Value", false}, {"Name", false}, {"Value", false}};
    struct parameters parameters = {0};
    if (device)
        parameters_find(&parameters, device);
    for (size_t i = 0; i < parameters.count; i++)
        add_pair(document, parameters.list[i].name, parameters.list[i].value);
    while (document->cell_count % COUNT_OF(columns))
        document_cell(document, "%s", "");
    document_table(document, columns, COUNT_OF(columns));
    document_end_table(document);
    free(parameters.list);
}

static void add_limit(struct document *document, const char *name, uint32_t limit)
{
    add_pair(document, name, limit ? format_integer(limit).text : "");
}

void document_system(struct document *document, const struct report *report)
{
    const struct origin *origin = report->origin;
    document_heading(document, 2, "System and settings");
    document_paragraph(document, NULL, "These are as they were at the end.");
    add_pair(document, "host", origin && origin->host[0] ? origin->host : "not known");
    add_pair(document, "kernel", origin && origin->kernel[0] ? origin->kernel : "not known");
    add_pair(document, "namespace", report->namespace_name);
    add_pair(document, "written by", "nicstat-tui " VERSION);
    end_pairs(document, monitor_device_state(report->from.monitor, NO_DEVICE));
    const struct chosen_devices chosen = choose_devices(report);
    for (size_t i = 0; i < chosen.count; i++) {
        const struct device_state *device = chosen.list[i];
        document_heading(document, 3, "Device %s", device->label);
        add_pair(document, "state",
                 device->removed ? "removed" : device_status_name(device->device));
        add_pair(document, "bus", device->details->bus);
        add_limit(document, "rx_ring_max", device->details->rx_ring_max);
        add_limit(document, "tx_ring_max", device->details->tx_ring_max);
        add_limit(document, "rx_queues_max", device->details->rx_queues_max);
        add_limit(document, "tx_queues_max", device->details->tx_queues_max);
        end_pairs(document, device);
    }
}

static void add_counter(struct document *document, const struct row *row)
{
    const char *device = device_state_place(row->device_state);
    struct buffer label = {0};
    row_append_label(&label, row);
    document_cell(document, "%s", device ? device : source_scope_name(row->track->block->scope));
    document_cell(document, "%s", row->track->block->source);
    document_cell(document, "%s", buffer_text(&label));
    document_cell(document, "%s", count_text(&row->value).text);
    document_cell(document, "%s", rate_text(row->value.rate).text);
    document_cell(document, "%s", rate_text(stat_peak_rate(&row->value)).text);
    buffer_free(&label);
}

void document_counters(struct document *document, const struct report *report)
{
    static const struct text_column columns[] = {
        {"Of", false},    {"Source", false}, {"Name", false},
        {"Growth", true}, {"Mean/s", true},  {"Peak/s", true},
    };
    size_t count = 0;
    document_table(document, columns, COUNT_OF(columns));
    for (int of_trouble = 1; of_trouble >= 0; of_trouble--) {
        for (size_t i = 0; i < report->rows->count; i++) {
            const struct row *row = &report->rows->list[i];
            bool is_noise = row->track->block->scope == SCOPE_HOST && !row->decl->trouble;
            if (stat_accumulates(row->decl->kind) && !row_is_idle(row) && !is_noise &&
                (row->decl->trouble != STAT_NO_TROUBLE) == of_trouble && count++ < MOST_COUNTERS)
                add_counter(document, row);
        }
    }
    if (count)
        document_heading(document, 2, "Counters that moved");
    document_end_table(document);
    say_left_out(document, count, MOST_COUNTERS, "further counters, which -o csv gives");
}

void document_events(struct document *document, const struct report *report)
{
    static const struct text_column columns[] = {{"Time (UTC)", true}, {"Event", false}};
    const struct event_list *events = &report->from.monitor->events;
    if (!events->count)
        return;
    document_heading(document, 2, "Events");
    document_table(document, columns, COUNT_OF(columns));
    size_t first = events->count > MOST_EVENTS ? events->count - MOST_EVENTS : 0;
    for (size_t i = first; i < events->count; i++) {
        document_cell(document, "%s", document_time(events->events[i].wall).text);
        document_cell(document, "%s", event_line(&events->events[i]).text);
    }
    document_end_table(document);
    say_left_out(document, first + (size_t)events->forgotten, 0, "earlier events");
}
