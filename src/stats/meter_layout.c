/* How a meter follows its source's layout: it keeps the counters that have gone, within a limit. */
#include <errno.h>
#include <stdlib.h>

#include "stats/meter_internal.h"
#include "stats/remainder.h"

/* Or as many as the source has listed at once, so that a NIC's queues are always kept by name. */
enum { FEWEST_RETIRED = 128 };

/* A stat's generation is that of the layout in which it first was. */
static int add_listed(struct stat_layout *merged, const struct stat_layout *listed,
                      const struct stat_meter *meter)
{
    for (size_t i = 0; i < listed->count; i++) {
        struct stat_decl decl = listed->stats[i];
        int old = stat_layout_find(meter->layout, &decl);
        decl.generation =
            old == STAT_NONE ? meter->generation : meter->layout->stats[old].generation;
        if (stat_layout_add(merged, &decl) < 0)
            return -ENOMEM;
    }
    return 0;
}

/* Those that went last come first, so it is the oldest that find no room. */
static int add_retired(struct stat_layout *merged, const struct stat_meter *meter,
                       size_t *remainders)
{
    const struct stat_layout *old = meter->layout;
    size_t end =
        merged->count + (meter->most_listed > FEWEST_RETIRED ? meter->most_listed : FEWEST_RETIRED);
    for (size_t i = 0; i < old->count; i++) {
        struct stat_decl retired = old->stats[i];
        retired.shard_of = retired.packets = retired.part_of = STAT_NONE;
        *remainders += retired.remainder != STAT_NO_REMAINDER;
        /* Those still listed are refused as repeats. */
        if (stat_accumulates(retired.kind) && (retired.remainder || merged->count < end) &&
            stat_layout_add(merged, &retired) == -ENOMEM)
            return -ENOMEM;
    }
    return 0;
}

/* Where a stat of the old layout now is, itself or in a remainder; or STAT_NONE. */
static int successor_of(const struct stat_layout *merged, const struct stat_decl *old)
{
    int index = stat_layout_find(merged, old);
    return index == STAT_NONE && stat_accumulates(old->kind) ? remainder_find(merged, old) : index;
}

/* A part must stay one, or sums would count it beside its whole. */
static void relate_parts(struct stat_layout *merged, size_t listed, const struct stat_layout *old)
{
    for (const struct stat_decl *decl = old->stats; decl < old->stats + old->count; decl++) {
        int part = decl->part_of == STAT_NONE ? STAT_NONE : successor_of(merged, decl);
        if (part < (int)listed || merged->stats[part].remainder == STAT_LARGEST_OF_NAMES)
            continue;
        int whole = successor_of(merged, &old->stats[decl->part_of]);
        if (whole != part && whole != STAT_NONE)
            merged->stats[part].part_of = whole;
    }
}

/* The source's stats, then the retired ones, then the remainders. NULL when out of memory. */
static struct stat_layout *with_retired(struct stat_meter *meter, struct stat_layout *listed)
{
    const struct stat_layout *old = meter->layout;
    if (!old)
        return stat_layout_ref(listed);
    struct stat_layout *merged = stat_layout_new();
    size_t remainders = 0;
    bool failed =
        !merged || add_listed(merged, listed, meter) || add_retired(merged, meter, &remainders);
    bool lets_go = false;
    for (size_t i = 0; !failed && i < old->count; i++) {
        const struct stat_decl *decl = &old->stats[i];
        if (!stat_accumulates(decl->kind) || stat_layout_find(merged, decl) != STAT_NONE)
            continue;
        lets_go = true;
        failed = remainder_add(merged, decl, &remainders) != 0;
    }
    meter->generation += lets_go;
    if (!failed && (merged->count > listed->count || meter->generation)) {
        relate_parts(merged, listed->count, old);
        return merged;
    }
    stat_layout_unref(merged);
    return failed ? NULL : stat_layout_ref(listed);
}

static void add_to_remainder(struct stat_value *remainder, enum stat_remainder kind,
                             const struct stat_value *value)
{
    /* Which of them grew most depends on the baseline, so only that can tell. */
    bool is_sum = kind != STAT_LARGEST_OF_NAMES;
    bool is_final = is_sum && (value->flags & STAT_FINAL) &&
                    (remainder->flags & (STAT_COUNTED | STAT_FINAL)) != STAT_COUNTED;
    remainder->count += is_sum ? value->count : 0;
    remainder->flags = (uint16_t)(((remainder->flags | value->flags) & STAT_LOWER_BOUND) |
                                  STAT_COUNTED | (is_final ? STAT_FINAL : 0));
}

static void move_stats(struct stat_meter *meter, const struct stat_layout *merged,
                       struct meter_stat *stats)
{
    for (size_t i = 0; i < merged->count; i++) {
        int old = stat_layout_find(meter->layout, &merged->stats[i]);
        if (old != STAT_NONE) {
            stats[i] = meter->by_slot[old];
            meter->by_slot[old] = (struct meter_stat){0};
        }
    }
    for (size_t i = 0; i < meter->layout->count; i++) {
        const struct stat_value *value = &meter->by_slot[i].value;
        int at = value->flags & STAT_COUNTED ? remainder_find(merged, &meter->layout->stats[i])
                                             : STAT_NONE;
        if (at != STAT_NONE)
            add_to_remainder(&stats[at].value, merged->stats[at].remainder, value);
    }
}

void meter_drop_stats(struct stat_meter *meter)
{
    size_t count = meter->layout ? stat_slots_count(meter->slots, meter->layout->count) : 0;
    for (size_t slot = 0; slot < count; slot++) {
        if (meter->by_slot[slot].motion)
            histogram_free(&meter->by_slot[slot].motion->rates);
        free(meter->by_slot[slot].motion);
    }
    free(meter->by_slot);
    free(meter->last_readings);
    stat_slots_unref(meter->slots);
    stat_layout_unref(meter->layout);
}

int meter_take_slots(struct stat_meter *meter, struct stat_slots *slots)
{
    size_t count = meter->layout->count;
    struct meter_stat *stats =
        stat_slots_spread(meter->by_slot, sizeof *stats, count, meter->slots, slots);
    struct stat_reading *readings =
        stat_slots_spread(meter->last_readings, sizeof *readings, count, meter->slots, slots);
    if (!stats || !readings) {
        free(stats);
        free(readings);
        stat_slots_unref(slots);
        return -ENOMEM;
    }
    free(meter->by_slot);
    free(meter->last_readings);
    stat_slots_unref(meter->slots);
    meter->by_slot = stats;
    meter->last_readings = readings;
    meter->slots = slots;
    return 0;
}

/* While such a counter reads zero, nothing in its declaration bears on its state. */
static bool is_plain_counter(size_t index, const void *layout)
{
    const struct stat_decl *decl = &((const struct stat_layout *)layout)->stats[index];
    return stat_accumulates(decl->kind) && !decl->is_total && decl->shard_of == STAT_NONE &&
           !decl->clear_on_read && !decl->created_on_use && !decl->zero_is_no_value &&
           decl->refresh_ms != STAT_REFRESH_LIVE;
}

int stat_meter_set_layout(struct stat_meter *meter, struct stat_layout *layout)
{
    /* After the first layout, counters that read zero have different pasts. */
    struct stat_slots *slots = NULL;
    if (meter->layout ? meter->slots && meter_take_slots(meter, NULL)
                      : stat_slots_new(&slots, layout->count, is_plain_counter, layout))
        return -ENOMEM;
    if (layout->count > meter->most_listed)
        meter->most_listed = (uint32_t)layout->count;
    struct stat_layout *merged = with_retired(meter, layout);
    size_t count = merged ? stat_slots_count(slots, merged->count) : 0;
    struct meter_stat *stats = count ? calloc(count, sizeof *stats) : NULL;
    struct stat_reading *last_readings = count ? calloc(count, sizeof *last_readings) : NULL;
    if (!merged || (count && (!stats || !last_readings))) {
        stat_slots_unref(slots);
        stat_layout_unref(merged);
        free(stats);
        free(last_readings);
        return -ENOMEM;
    }
    for (size_t slot = 0; slot < count; slot++)
        stats[slot].value = stat_absent();
    meter_settle_rest(meter);
    if (meter->layout && stats)
        move_stats(meter, merged, stats);
    meter_drop_stats(meter);
    meter->layout = merged;
    meter->listed = layout->count;
    meter->slots = slots;
    meter->by_slot = stats;
    meter->last_readings = last_readings;
    meter->relaid = true;
    meter->is_resting = false;
    return 0;
}
