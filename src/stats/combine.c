#include "stats/combine.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

uint64_t stat_fold(enum stat_kind kind, uint64_t a, uint64_t b)
{
    if (kind == STAT_MIN)
        return (int64_t)a < (int64_t)b ? a : b;
    if (kind == STAT_MAX)
        return (int64_t)a > (int64_t)b ? a : b;
    return a + b;
}

/* Rounds down, and divides before adding so that no sum overflows. */
static uint64_t mean_level(const struct stat_value *parts, size_t count, int64_t present)
{
    uint64_t quotients = 0;
    int64_t remainders = 0;
    for (size_t i = 0; i < count; i++) {
        if (!(parts[i].flags & STAT_PRESENT))
            continue;
        quotients += (uint64_t)((int64_t)parts[i].raw / present);
        remainders += (int64_t)parts[i].raw % present;
    }
    return quotients + (uint64_t)(remainders / present - (remainders % present < 0));
}

static void combine_peak(enum stat_kind kind, enum stat_combination how, struct stat_value *result,
                         const struct stat_value *part)
{
    if (how == STAT_SHARDS || !(part->flags & STAT_HAS_PEAK))
        return;
    if (how == STAT_AGGREGATE || !(result->flags & STAT_HAS_PEAK))
        stat_raise_peak(kind, &result->peak, &result->flags, part->peak);
    else if (stat_accumulates(kind))
        result->peak.rate += part->peak.rate;
    else
        result->peak.level = (int64_t)((uint64_t)result->peak.level + (uint64_t)part->peak.level);
}

struct stat_value stat_combine(enum stat_kind kind, enum stat_combination how,
                               const struct stat_value *parts, size_t count)
{
    struct stat_value result = stat_absent();
    if (kind == STAT_HIWMARK && how == STAT_SHARDS)
        return result;
    enum stat_kind fold_as = kind == STAT_HIWMARK && how == STAT_AGGREGATE ? STAT_MAX : kind;
    int64_t present = 0;
    for (const struct stat_value *part = parts; part < parts + count; part++) {
        result.count += part->count;
        result.flags |= part->flags & (STAT_COUNTED | STAT_LOWER_BOUND | STAT_CHANGED);
        if (part->step_ms > result.step_ms)
            result.step_ms = part->step_ms;
        combine_peak(kind, how, &result, part);
        if (!(part->flags & STAT_PRESENT))
            continue;
        result.raw = present ? stat_fold(fold_as, result.raw, part->raw) : part->raw;
        /* One unknown rate makes the total unknown: NAN carries through the sum. */
        result.rate = present ? result.rate + part->rate : part->rate;
        result.flags |= STAT_PRESENT;
        present++;
    }
    if (present && kind == STAT_GAUGE && how == STAT_AGGREGATE)
        result.raw = mean_level(parts, count, present);
    return result;
}

struct stat_value stat_add_counts(struct stat_value a, struct stat_value b)
{
    const struct stat_value parts[] = {a, b};
    return stat_combine(STAT_COUNTER, STAT_SHARDS, parts, 2);
}

int stat_set_combine(struct stat_set *result, enum stat_combination how,
                     const struct stat_set *const *parts, size_t count)
{
    const struct stat_layout *layout = result->layout;
    struct stat_value *column = calloc(count + 1, sizeof *column);
    if (!column)
        return -ENOMEM;
    for (size_t i = 0; i < layout->count; i++) {
        for (size_t part = 0; part < count; part++) {
            int at = stat_layout_find(parts[part]->layout, &layout->stats[i]);
            column[part] =
                at == STAT_NONE ? stat_absent() : *stat_set_value(parts[part], (size_t)at);
        }
        *stat_set_edit(result, i) = stat_combine(layout->stats[i].kind, how, column, count);
    }
    free(column);
    return 0;
}
