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

struct stat_set *stat_set_new(struct stat_layout *layout)
{
    struct stat_set *set = malloc(sizeof *set + layout->count * sizeof set->values[0]);
    if (!set)
        return NULL;
    set->layout = stat_layout_ref(layout);
    set->bins = NULL;
    set->bin_count = set->bin_capacity = 0;
    /* Not stat_absent(), which GCC builds anew on the stack for each, and then waits to copy. */
    static const struct stat_value absent = {.rate = NAN};
    for (size_t i = 0; i < layout->count; i++)
        set->values[i] = absent;
    return set;
}

void stat_set_free(struct stat_set *set)
{
    if (!set)
        return;
    stat_layout_unref(set->layout);
    free(set->bins);
    free(set);
}

void stat_set_put(struct stat_set *set, size_t index, uint64_t value)
{
    struct stat_value *stored = &set->values[index];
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
    memcpy(&set->values[first], child->values, child->layout->count * sizeof child->values[0]);
}

void stat_raise_peak(enum stat_kind kind, union stat_peak *peak, uint16_t *flags,
                     union stat_peak candidate)
{
    if (!(*flags & STAT_HAS_PEAK) ||
        (stat_accumulates(kind) ? candidate.rate > peak->rate : candidate.level > peak->level))
        *peak = candidate;
    *flags |= STAT_HAS_PEAK;
}
