#include "analysis/interrupts.h"

#include <stdlib.h>

#include "util/alloc.h"

struct interrupt interrupt_none(void)
{
    return (struct interrupt){
        .number = STAT_NONE, .queue = STAT_NONE, .cpu = STAT_NONE, .value = stat_absent()};
}

/* What a CPU took before the mark says nothing, as the affinity may have changed since. */
static void weigh_cpu(struct interrupt *interrupt, double *heaviest, const struct row *shard)
{
    double weight = interrupt->value.rate > 0 ? shard->value.rate : stat_known_count(&shard->value);
    if (!(weight > 0))
        return;
    interrupt->has_other_cpus |= interrupt->cpu != STAT_NONE;
    if (weight > *heaviest) {
        *heaviest = weight;
        interrupt->cpu = shard->decl->cpu;
    }
}

void device_interrupts_list(struct device_interrupts *interrupts, const struct baseline_view *from,
                            const struct device_state *device)
{
    const struct source_track *track = device_state_role_track(device, SOURCE_ROLE_INTERRUPTS);
    size_t count = track ? track_stat_count(track) : 0;
    if (count == 0)
        return;
    struct {
        size_t place; /* in the list, counted from 1 */
        double heaviest;
    } *totals = xcalloc(count, sizeof *totals);
    for (size_t i = 0; i < count; i++) {
        struct row row = row_at(from, device, track, i);
        const struct stat_decl *decl = row.decl;
        if (!(row.value.flags & STAT_PRESENT) || !decl->instance)
            continue;
        if (decl->cpu == STAT_NONE) {
            *APPEND(interrupts->list, interrupts->count, interrupts->capacity) = (struct interrupt){
                .number = (int32_t)strtol(decl->instance, NULL, 10),
                .queue = decl->queue,
                .dir = decl->dir,
                .value = row.value,
                .cpu = STAT_NONE,
            };
            totals[i].place = interrupts->count;
        } else if (decl->shard_of != STAT_NONE && totals[decl->shard_of].place) {
            weigh_cpu(&interrupts->list[totals[decl->shard_of].place - 1],
                      &totals[decl->shard_of].heaviest, &row);
        }
    }
    free(totals);
}

void device_interrupts_free(struct device_interrupts *interrupts)
{
    free(interrupts->list);
    *interrupts = (struct device_interrupts){0};
}

struct interrupt interrupt_of_queue(const struct device_interrupts *interrupts, enum stat_dir dir,
                                    int32_t queue)
{
    for (size_t i = 0; i < interrupts->count; i++) {
        const struct interrupt *interrupt = &interrupts->list[i];
        if (interrupt->queue == queue && (!interrupt->dir || interrupt->dir == dir))
            return *interrupt;
    }
    return interrupt_none();
}
