#include "analysis/sum_measure.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/queues.h"
#include "analysis/sum_rows.h"
#include "analysis/traffic.h"
#include "stats/rate.h"
#include "util/alloc.h"

struct sum {
    struct stat_decl decl;
    struct stat_value value;
};

struct sums {
    struct sum *list;
    size_t count, capacity;
};

static void add(struct sums *sums, struct sum_place place, struct stat_value value)
{
    if (value.flags & STAT_PRESENT)
        *APPEND(sums->list, sums->count, sums->capacity) = (struct sum){sum_declare(place), value};
}

static void add_queues(struct sums *sums, const struct queue_table *table)
{
    for (size_t at = 0; at < table->count; at++) {
        const struct queue *queue = &table->queues[at];
        if (queue->is_sum)
            add(sums, (struct sum_place){queue->dir, queue->number, STAT_UNIT_PACKETS},
                queue->figures[QUEUE_PACKETS]);
    }
    for (enum stat_dir dir = STAT_RX; dir <= STAT_TX; dir++)
        add(sums, (struct sum_place){dir, ALL_QUEUES, STAT_UNIT_PACKETS},
            table->sides[dir].total.figures[QUEUE_PACKETS]);
}

static void add_traffic(struct sums *sums, const struct baseline_view *from,
                        const struct device_state *device, const struct queue_table *table)
{
    for (enum stat_dir dir = STAT_RX; dir <= STAT_TX; dir++) {
        struct traffic traffic = traffic_without_link(from, device, table, dir);
        add(sums, (struct sum_place){dir, WHOLE_DEVICE, STAT_UNIT_PACKETS}, traffic.packets.value);
        add(sums, (struct sum_place){dir, WHOLE_DEVICE, STAT_UNIT_BYTES}, traffic.bytes.value);
    }
}

/* The old one, if it has them all; else that with the new ones after it. */
static struct stat_layout *layout_for(const struct sums *sums, struct stat_layout *old)
{
    size_t known = 0;
    while (known < sums->count && stat_layout_find(old, &sums->list[known].decl) != STAT_NONE)
        known++;
    if (known == sums->count)
        return stat_layout_ref(old);
    struct stat_layout *layout = must_have(stat_layout_new());
    for (size_t i = 0; old && i < old->count; i++)
        must_succeed(stat_layout_add(layout, &old->stats[i]));
    for (size_t i = known; i < sums->count; i++)
        if (stat_layout_find(layout, &sums->list[i].decl) == STAT_NONE)
            must_succeed(stat_layout_add(layout, &sums->list[i].decl));
    return layout;
}

static void put_sample(struct stat_set *set, const struct stat_set *previous, const struct sum *sum)
{
    size_t index = (size_t)stat_layout_find(set->layout, &sum->decl);
    struct stat_value *value = stat_set_edit(set, index);
    double rate = sum->value.rate;
    *value = (struct stat_value){.rate = rate,
                                 .flags = STAT_PRESENT | (sum->value.flags & STAT_AMBIGUOUS),
                                 .step_ms = sum->value.step_ms};
    /* The parts have just proved to be refreshed slowly, so the earlier rates were spikes. */
    if (value->step_ms && previous && index < previous->layout->count &&
        !stat_set_value(previous, index)->step_ms)
        value->flags |= STAT_RUN_IS_VOID;
    if (isnan(rate))
        return;
    stat_raise_peak(STAT_COUNTER, &value->peak, &value->flags, (union stat_peak){.rate = rate});
    if (rate > 0)
        set->bins[set->bin_count++] = (struct stat_rate_bin){(uint32_t)index, rate_bucket(rate), 1};
    else
        value->idle_samples = 1;
}

struct source_block *sums_measure(const struct monitor *monitor, const struct device_state *device)
{
    const struct baseline_view from = {.monitor = monitor};
    struct sums sums = {0};
    struct queue_table table = {0};
    bool has_queues = device_state_has_several_queues(device);
    bool has_link = device_state_role_track(device, SOURCE_ROLE_LINK);
    if (has_queues || !has_link)
        queue_table_build(&table, &from, device, NULL);
    if (has_queues)
        add_queues(&sums, &table);
    if (!has_link)
        add_traffic(&sums, &from, device, &table);
    queue_table_free(&table);
    if (sums.count == 0)
        return NULL;

    struct stat_layout *layout = layout_for(&sums, sums_layout(device));
    struct source_block *block = block_new();
    block->source = "sum";
    block->source_order = UINT32_MAX;
    block->set = must_have(stat_set_new(layout));
    block->set->bins = xcalloc(sums.count, sizeof *block->set->bins);
    block->set->bin_capacity = sums.count;
    for (size_t i = 0; i < sums.count; i++)
        put_sample(block->set, device->sums.block ? device->sums.block->set : NULL, &sums.list[i]);
    stat_layout_unref(layout);
    free(sums.list);
    return block;
}
