#include "stats/set.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct stat_value stat_absent(void)
{
    return (struct stat_value){.rate = NAN};
}

double stat_known_count(const struct stat_value *value)
{
    return value->flags & STAT_COUNTED ? (double)value->count : NAN;
}

double stat_peak_rate(const struct stat_value *value)
{
    return value->flags & STAT_HAS_PEAK ? value->peak.rate : NAN;
}

struct stat_set *stat_set_new_with_slots(struct stat_layout *layout, struct stat_slots *slots)
{
    size_t count = stat_slots_count(slots, layout->count);
    struct stat_set *set = malloc(sizeof *set + count * sizeof set->by_slot[0]);
    if (!set)
        return NULL;
    *set = (struct stat_set){.layout = stat_layout_ref(layout), .slots = stat_slots_ref(slots)};
    /* Not stat_absent(), which GCC builds anew on the stack for each, and then waits to copy. */
    static const struct stat_value absent = {.rate = NAN};
    for (size_t slot = 0; slot < count; slot++)
        set->by_slot[slot] = absent;
    return set;
}

struct stat_set *stat_set_new(struct stat_layout *layout)
{
    return stat_set_new_with_slots(layout, NULL);
}

void stat_set_free(struct stat_set *set)
{
    if (!set)
        return;
    stat_layout_unref(set->layout);
    stat_slots_unref(set->slots);
    free(set->bins);
    free(set);
}

void stat_set_put(struct stat_set *set, size_t index, uint64_t value)
{
    struct stat_value *stored = stat_set_edit(set, index);
    *stored = stat_absent();
    stored->raw = value;
    if (stat_accumulates(set->layout->stats[index].kind)) {
        stored->count = value;
        stored->flags = STAT_PRESENT | STAT_COUNTED;
    } else {
        stored->flags = STAT_PRESENT;
    }
}

void stat_set_embed(struct stat_set *set, size_t first, const struct stat_set *child)
{
    size_t count = child->layout->count;
    if (!child->slots)
        memcpy(&set->by_slot[first], child->by_slot, count * sizeof child->by_slot[0]);
    for (size_t i = 0; child->slots && i < count; i++)
        set->by_slot[first + i] = *stat_set_value(child, i);
}

void stat_raise_peak(enum stat_kind kind, union stat_peak *peak, uint16_t *flags,
                     union stat_peak candidate)
{
    if (!(*flags & STAT_HAS_PEAK) ||
        (stat_accumulates(kind) ? candidate.rate > peak->rate : candidate.level > peak->level))
        *peak = candidate;
    *flags |= STAT_HAS_PEAK;
}
