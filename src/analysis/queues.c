#include "analysis/queues.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/rows.h"
#include "stats/combine.h"
#include "util/alloc.h"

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

static void list_queue_counters(struct rows *rows, const struct viewpoint *from,
                                const struct subject *device)
{
    for (const struct track *track = device->tracks; track < device->tracks + device->track_count;
         track++) {
        for (size_t i = 0; i < track_stat_count(track); i++) {
            const struct stat_decl *decl = track_decl(track, i);
            if (decl->queue == STAT_NONE || !decl->dir || decl->kind != STAT_COUNTER)
                continue;
            struct row row = row_at(from, device, track, i);
            if (track_lists(track, &row.value))
                *APPEND(rows->list, rows->count, rows->capacity) = row;
        }
    }
    if (rows->count > 1)
        qsort(rows->list, rows->count, sizeof *rows->list, compare_queues);
}

static bool counts_traffic(const struct stat_decl *decl, enum stat_unit unit)
{
    return decl->unit == unit && !decl->trouble && decl->coverage != STAT_COVERS_SOME;
}

/* Casts add up, and so do a queue's traffic classes; any other two counters may overlap. */
static bool complements(const struct row *first, const struct row *other)
{
    const struct stat_decl *a = first->decl;
    const struct stat_decl *b = other->decl;
    if (first->track != other->track || a->coverage != b->coverage ||
        (a->priority == STAT_NONE) != (b->priority == STAT_NONE))
        return false;
    return a->coverage == STAT_COVERS_ONE_CAST || a->priority != b->priority;
}

/* Returns the counter that covers most; its decl is NULL if there is none, or if it is a sum. */
static struct row best_traffic(struct queue_table *table, const struct row *rows, size_t count,
                               enum stat_unit unit)
{
    const struct row *best = NULL;
    for (const struct row *row = rows; row < rows + count; row++)
        if (counts_traffic(row->decl, unit) &&
            (!best || row->decl->coverage > best->decl->coverage))
            best = row;
    if (!best)
        return (struct row){.value = stat_absent()};
    table->xdp_path_only |= best->decl->coverage == STAT_COVERS_XDP_PATH;
    struct row result = *best;
    for (const struct row *row = best + 1; row < rows + count; row++) {
        if (counts_traffic(row->decl, unit) && complements(best, row)) {
            result.value = stat_add_counts(result.value, row->value);
            result.decl = NULL;
        }
    }
    return result;
}

/* Drop counters often contain one another, so the largest is all that is sure. */
static struct stat_value most_drops(const struct row *rows, size_t count)
{
    struct stat_value most = stat_absent();
    int moved = 0;
    for (const struct row *row = rows; row < rows + count; row++) {
        if (row->decl->trouble != STAT_DROP || row->decl->unit != STAT_UNIT_PACKETS)
            continue;
        moved += !row_is_idle(row);
        if (!(most.flags & STAT_COUNTED) || row->value.count > most.count)
            most = row->value;
    }
    if (moved > 1)
        most.flags |= STAT_LOWER_BOUND;
    return most;
}

static void add_queue(struct queue_table *table, const struct row *rows, size_t count,
                      const struct filter *filter)
{
    struct queue queue = {.dir = rows->decl->dir, .number = rows->decl->queue};
    queue.packet_counter = best_traffic(table, rows, count, STAT_UNIT_PACKETS);
    queue.figures[QUEUE_PACKETS] = queue.packet_counter.value;
    queue.figures[QUEUE_BYTES] = best_traffic(table, rows, count, STAT_UNIT_BYTES).value;
    queue.figures[QUEUE_DROPS] = most_drops(rows, count);
    for (size_t i = 0; i < count && !queue.passes_filter; i++)
        queue.passes_filter = filter_passes(filter, &rows[i]);
    struct queue *total = &table->totals[queue.dir];
    for (size_t i = 0; i < QUEUE_FIGURES; i++)
        total->figures[i] = stat_add_counts(total->figures[i], queue.figures[i]);
    total->number++;
    *APPEND(table->queues, table->count, table->capacity) = queue;
}

void queue_table_build(struct queue_table *table, const struct viewpoint *from,
                       const struct subject *device, const struct filter *filter)
{
    *table = (struct queue_table){.queues = table->queues, .capacity = table->capacity};
    for (size_t dir = 0; dir < COUNT_OF(table->totals); dir++) {
        table->totals[dir].dir = (enum stat_dir)dir;
        for (size_t i = 0; i < QUEUE_FIGURES; i++)
            table->totals[dir].figures[i] = stat_absent();
    }
    struct rows rows = {0};
    list_queue_counters(&rows, from, device);
    for (size_t first = 0, end = 0; first < rows.count; first = end) {
        const struct stat_decl *decl = rows.list[first].decl;
        while (end < rows.count && rows.list[end].decl->dir == decl->dir &&
               rows.list[end].decl->queue == decl->queue)
            end++;
        add_queue(table, rows.list + first, end - first, filter);
    }
    rows_free(&rows);
}

void queue_table_free(struct queue_table *table)
{
    free(table->queues);
    *table = (struct queue_table){0};
}

bool queue_is_idle(const struct queue *queue)
{
    for (size_t i = 0; i < QUEUE_FIGURES; i++)
        if (queue->figures[i].flags & STAT_CHANGED)
            return false;
    return true;
}

double queue_share(const struct queue_table *table, const struct queue *queue, bool now)
{
    const struct stat_value *part = &queue->figures[QUEUE_PACKETS];
    const struct stat_value *whole = &table->totals[queue->dir].figures[QUEUE_PACKETS];
    if (now)
        return whole->rate > 0 ? part->rate / whole->rate : NAN;
    return whole->count > 0 ? stat_known_count(part) / (double)whole->count : NAN;
}
