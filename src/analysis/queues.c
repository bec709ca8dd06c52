#include "analysis/queues.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/cover.h"
#include "analysis/sum_rows.h"
#include "query/rows.h"
#include "stats/combine.h"
#include "util/alloc.h"

enum { LONG_TAIL = 8 };

struct queue_builder {
    struct queue_table *table;
    const struct baseline_view *from;
    const struct device_state *device;
    const struct filter *filter;
    struct rows rows;
    struct device_interrupts interrupts;
};

static int compare_queues(const void *a, const void *b)
{
    const struct row *left = a;
    const struct row *right = b;
    if (left->decl->dir != right->decl->dir)
        return (int)left->decl->dir - (int)right->decl->dir;
    if (left->decl->queue != right->decl->queue)
        return left->decl->queue < right->decl->queue ? -1 : 1;
    if (left->track != right->track)
        return left->track < right->track ? -1 : 1;
    return (left->index > right->index) - (left->index < right->index);
}

static bool is_of_queue(const struct stat_decl *decl)
{
    return decl->queue != STAT_NONE && decl->dir && decl->kind == STAT_COUNTER &&
           decl->cpu == STAT_NONE && decl->shard_of == STAT_NONE;
}

/*
 * Most of a queue's counters measure neither its traffic nor its drops. Of a run of those, one is
 * enough to show that the queue exists, and one that it passes the filter.
 */
static void list_counters_of(struct queue_builder *builder, const struct source_track *track)
{
    struct rows *rows = &builder->rows;
    const struct stat_decl *run = NULL;
    bool run_passes = false;
    for (size_t i = 0, count = track_stat_count(track); i < count; i++) {
        const struct stat_decl *decl = track_decl(track, i);
        if (!is_of_queue(decl))
            continue;
        bool is_in_run = run && run->queue == decl->queue && run->dir == decl->dir;
        bool is_needed = !is_in_run || decl->coverage || decl->trouble == STAT_DROP;
        if (!is_needed && run_passes)
            continue;
        struct row row = row_at(builder->from, builder->device, track, i);
        if (!track_lists(track, &row.value))
            continue;
        run = decl;
        run_passes = (is_in_run && run_passes) || filter_passes(builder->filter, &row);
        if (is_needed || run_passes)
            *APPEND(rows->list, rows->count, rows->capacity) = row;
    }
}

static void list_queue_counters(struct queue_builder *builder)
{
    struct rows *rows = &builder->rows;
    for (size_t at = 0; at < builder->device->track_count; at++)
        list_counters_of(builder, &builder->device->tracks[at]);
    if (rows->count > 1)
        qsort(rows->list, rows->count, sizeof *rows->list, compare_queues);
}

/* One source for the whole column, or shares would compare different things. */
static const struct row *best_counter(const struct rows *rows, enum stat_dir dir,
                                      enum stat_unit unit)
{
    const struct row *best = NULL;
    int best_rank = 0;
    for (size_t at = 0; at < rows->count; at++) {
        const struct row *row = &rows->list[at];
        int rank = row->decl->dir == dir ? cover_rank(row, unit) : 0;
        if (rank > best_rank) {
            best = row;
            best_rank = rank;
        }
    }
    return best;
}

static void start_side(struct queue_side *side, const struct rows *rows, enum stat_dir dir)
{
    const struct row *packets = best_counter(rows, dir, STAT_UNIT_PACKETS);
    const struct row *bytes = best_counter(rows, dir, STAT_UNIT_BYTES);
    side->packets_from = packets ? packets->track : NULL;
    side->bytes_from = bytes ? bytes->track : NULL;
    side->xdp_path_only = packets && packets->decl->coverage == STAT_COVERS_XDP_PATH;
    side->total = (struct queue){.dir = dir, .number = ALL_QUEUES, .interrupt = interrupt_none()};
    for (size_t i = 0; i < QUEUE_FIGURES; i++)
        side->total.figures[i] = stat_absent();
}

static struct stat_value with_peak(const struct queue_builder *builder, const struct queue *queue)
{
    const struct sum_place place = {queue->dir, queue->number, STAT_UNIT_PACKETS};
    return sums_row(builder->from, builder->device, place, queue->figures[QUEUE_PACKETS]).value;
}

static bool has_flag(const struct queue *queue, uint16_t flags)
{
    for (size_t i = 0; i < QUEUE_FIGURES; i++)
        if (queue->figures[i].flags & flags)
            return true;
    return false;
}

/* Where nothing tells the channels, a long tail of queues that have never counted is spare. */
static uint32_t guess_channels(const struct queue_table *table)
{
    int32_t last_used = 0;
    int32_t last = 0;
    for (size_t at = 0; at < table->count; at++) {
        const struct queue *queue = &table->queues[at];
        last = queue->number > last ? queue->number : last;
        if (queue->number > last_used &&
            (queue->figures[QUEUE_PACKETS].raw || queue->figures[QUEUE_BYTES].raw))
            last_used = queue->number;
    }
    return (uint32_t)(last - last_used >= LONG_TAIL ? last_used : last) + 1;
}

static void count_in_use(struct queue_table *table, const struct device_details *details)
{
    uint32_t guessed = guess_channels(table);
    for (size_t at = 0; at < table->count; at++) {
        const struct queue *queue = &table->queues[at];
        uint32_t channels = queue->dir == STAT_RX ? details->rx_queues : details->tx_queues;
        table->sides[queue->dir].is_guess = channels == 0;
        table->sides[queue->dir].in_use +=
            (uint32_t)queue->number < (channels ? channels : guessed) ||
            has_flag(queue, STAT_CHANGED);
    }
}

static void add_queue(struct queue_builder *builder, const struct row *rows, size_t count)
{
    struct queue queue = {.dir = rows->decl->dir, .number = rows->decl->queue};
    struct queue_side *side = &builder->table->sides[queue.dir];
    struct cover packets = cover_traffic(rows, count, side->packets_from, STAT_UNIT_PACKETS);
    queue.packet_counter = packets.first;
    queue.is_sum = packets.parts > 1;
    queue.figures[QUEUE_PACKETS] = packets.value;
    if (queue.is_sum)
        queue.figures[QUEUE_PACKETS] = with_peak(builder, &queue);
    queue.figures[QUEUE_BYTES] =
        cover_traffic(rows, count, side->bytes_from, STAT_UNIT_BYTES).value;
    queue.figures[QUEUE_DROPS] = cover_trouble(rows, count, STAT_DROP);
    queue.interrupt = interrupt_of_queue(&builder->interrupts, queue.dir, queue.number);
    for (size_t i = 0; i < count && !queue.passes_filter; i++)
        queue.passes_filter = filter_passes(builder->filter, &rows[i]);

    for (size_t i = 0; i < QUEUE_FIGURES; i++)
        side->total.figures[i] = side->count
                                     ? stat_add_counts(side->total.figures[i], queue.figures[i])
                                     : queue.figures[i];
    side->count++;
    *APPEND(builder->table->queues, builder->table->count, builder->table->capacity) = queue;
}

void queue_table_build(struct queue_table *table, const struct baseline_view *from,
                       const struct device_state *device, const struct filter *filter)
{
    *table = (struct queue_table){.queues = table->queues, .capacity = table->capacity};
    struct queue_builder builder = {
        .table = table, .from = from, .device = device, .filter = filter};
    const struct rows *rows = &builder.rows;
    list_queue_counters(&builder);
    device_interrupts_list(&builder.interrupts, from, device);
    for (enum stat_dir dir = STAT_RX; dir <= STAT_TX; dir++)
        start_side(&table->sides[dir], rows, dir);
    for (size_t first = 0, end = 0; first < rows->count; first = end) {
        const struct stat_decl *decl = rows->list[first].decl;
        while (end < rows->count && rows->list[end].decl->dir == decl->dir &&
               rows->list[end].decl->queue == decl->queue)
            end++;
        add_queue(&builder, rows->list + first, end - first);
    }
    for (enum stat_dir dir = STAT_RX; dir <= STAT_TX; dir++) {
        struct queue *total = &table->sides[dir].total;
        if (table->sides[dir].count > 1)
            total->figures[QUEUE_PACKETS] = with_peak(&builder, total);
    }
    /* A queue's peak may come from a stretch too short to give the sum one. */
    for (size_t at = 0; at < table->count; at++) {
        const struct queue *queue = &table->queues[at];
        struct stat_value *sum = &table->sides[queue->dir].total.figures[QUEUE_PACKETS];
        if (sum->flags & queue->figures[QUEUE_PACKETS].flags & STAT_HAS_PEAK)
            stat_raise_peak(STAT_COUNTER, &sum->peak, &sum->flags,
                            queue->figures[QUEUE_PACKETS].peak);
    }
    count_in_use(table, device->details);
    device_interrupts_free(&builder.interrupts);
    rows_free(&builder.rows);
}

void queue_table_free(struct queue_table *table)
{
    free(table->queues);
    *table = (struct queue_table){0};
}

/* One that was reset may have counted anything. */
bool queue_is_idle(const struct queue *queue)
{
    return !has_flag(queue, STAT_CHANGED | STAT_LOWER_BOUND);
}

double queue_share(const struct queue_table *table, const struct queue *queue, bool now)
{
    const struct stat_value *part = &queue->figures[QUEUE_PACKETS];
    const struct stat_value *whole = &table->sides[queue->dir].total.figures[QUEUE_PACKETS];
    if (now)
        return whole->rate > 0 ? part->rate / whole->rate : NAN;
    return whole->count > 0 ? stat_known_count(part) / (double)whole->count : NAN;
}

struct imbalance queue_imbalance(const struct queue_table *table, enum stat_dir dir, bool now)
{
    struct imbalance found = {NAN, STAT_NONE};
    size_t in_use = table->sides[dir].in_use;
    for (size_t i = 0; in_use > 1 && i < table->count; i++) {
        const struct queue *queue = &table->queues[i];
        double ratio = queue_share(table, queue, now) * (double)in_use;
        if (queue->dir == dir && !isnan(ratio) && !(ratio <= found.ratio))
            found = (struct imbalance){ratio, queue->number};
    }
    return found;
}

double queue_mean_size(const struct queue_table *table, const struct queue *queue)
{
    const struct queue_side *side = &table->sides[queue->dir];
    double packets = stat_known_count(&queue->figures[QUEUE_PACKETS]);
    bool one_layer = queue->number == WHOLE_DEVICE || side->packets_from == side->bytes_from;
    return one_layer && packets > 0 ? stat_known_count(&queue->figures[QUEUE_BYTES]) / packets
                                    : NAN;
}
