#include "stats/baseline.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "stats/remainder.h"

#define UNLIKE_THE_RUN 1.5

/* Most counters never move, so one gets this only when it first has a rate. */
struct baseline_motion {
    double peak_before_run, peak_of_run;
    uint64_t growth;        /* kept only for remainder_may_take_largest() */
    struct histogram rates; /* without the idle samples */
};

struct baseline_stat {
    uint64_t remembered; /* the count, or for a level its first value */
    union stat_peak peak;
    uint64_t idle_samples;
    struct baseline_motion *motion;
    uint16_t flags; /* STAT_PRESENT once a level is remembered */
};

struct stat_baseline {
    struct stat_layout *layout;
    struct stat_slots *slots; /* as a rule those of the latest set */
    struct baseline_stat *by_slot;
};

static struct baseline_stat *baseline_stat(const struct stat_baseline *baseline, size_t index)
{
    return &baseline->by_slot[stat_slot(baseline->slots, index)];
}

struct stat_baseline *stat_baseline_new(void)
{
    return calloc(1, sizeof(struct stat_baseline));
}

static void drop_motion(struct baseline_stat *stat)
{
    if (stat->motion)
        histogram_free(&stat->motion->rates);
    free(stat->motion);
    stat->motion = NULL;
}

static struct baseline_motion *motion_of(struct baseline_stat *stat)
{
    return stat->motion ? stat->motion : (stat->motion = calloc(1, sizeof *stat->motion));
}

static void drop_stats(struct stat_baseline *baseline)
{
    size_t count = baseline->layout ? baseline->layout->count : 0;
    for (size_t slot = 0; slot < stat_slots_count(baseline->slots, count); slot++)
        drop_motion(&baseline->by_slot[slot]);
    free(baseline->by_slot);
    stat_slots_unref(baseline->slots);
    stat_layout_unref(baseline->layout);
}

void stat_baseline_free(struct stat_baseline *baseline)
{
    if (!baseline)
        return;
    drop_stats(baseline);
    free(baseline);
}

static void add_to_remainder(struct baseline_stat *remainder, enum stat_remainder kind,
                             const struct baseline_stat *stat)
{
    uint64_t growth = stat->motion ? stat->motion->growth : 0;
    /* The largest is one whose own count stays at zero. */
    if (kind != STAT_LARGEST_OF_NAMES)
        remainder->remembered += stat->remembered;
    else if (growth > 0 - remainder->remembered)
        remainder->remembered = 0 - growth;
    remainder->flags |= stat->flags & STAT_LOWER_BOUND;
    if (stat->flags & STAT_HAS_PEAK)
        stat_raise_peak(STAT_COUNTER, &remainder->peak, &remainder->flags, stat->peak);
}

static int find_same(const struct stat_layout *layout, const struct stat_decl *decl)
{
    int index = stat_layout_find(layout, decl);
    return index != STAT_NONE && (layout->stats[index].generation == decl->generation ||
                                  !stat_accumulates(decl->kind))
               ? index
               : STAT_NONE;
}

static int take_slots(struct stat_baseline *baseline, struct stat_slots *slots)
{
    if (baseline->slots == slots)
        return 0;
    struct baseline_stat *stats = stat_slots_spread(
        baseline->by_slot, sizeof *stats, baseline->layout->count, baseline->slots, slots);
    if (!stats)
        return -ENOMEM;
    free(baseline->by_slot);
    stat_slots_unref(baseline->slots);
    baseline->by_slot = stats;
    baseline->slots = stat_slots_ref(slots);
    return 0;
}

static void move_stats(struct stat_baseline *baseline, const struct stat_layout *layout,
                       struct baseline_stat *stats)
{
    for (size_t i = 0; i < layout->count; i++) {
        int old = find_same(baseline->layout, &layout->stats[i]);
        if (old != STAT_NONE) {
            stats[i] = baseline->by_slot[old];
            baseline->by_slot[old].motion = NULL;
        }
    }
    for (size_t i = 0; i < baseline->layout->count; i++) {
        const struct stat_decl *decl = &baseline->layout->stats[i];
        bool has_gone = stat_accumulates(decl->kind) && find_same(layout, decl) == STAT_NONE;
        int at = has_gone ? remainder_find(layout, decl) : STAT_NONE;
        if (at != STAT_NONE)
            add_to_remainder(&stats[at], layout->stats[at].remainder, &baseline->by_slot[i]);
    }
}

static int follow_layout(struct stat_baseline *baseline, struct stat_layout *layout,
                         struct stat_slots *slots)
{
    if (baseline->layout == layout)
        return take_slots(baseline, stat_slots_covering(baseline->slots, slots));
    /* After the first layout, counters that read zero have different pasts. */
    if (baseline->layout)
        slots = NULL;
    if (baseline->layout && take_slots(baseline, NULL))
        return -ENOMEM;
    size_t count = stat_slots_count(slots, layout->count);
    struct baseline_stat *stats = count ? calloc(count, sizeof *stats) : NULL;
    if (count && !stats)
        return -ENOMEM;
    if (baseline->layout && stats)
        move_stats(baseline, layout, stats);
    drop_stats(baseline);
    baseline->layout = stat_layout_ref(layout);
    baseline->slots = stat_slots_ref(slots);
    baseline->by_slot = stats;
    return 0;
}

static int copy_motion(struct baseline_stat *stat, const struct baseline_motion *from)
{
    if (!from)
        return 0;
    if (!motion_of(stat))
        return -ENOMEM;
    *stat->motion =
        (struct baseline_motion){from->peak_before_run, from->peak_of_run, from->growth, {0}};
    return histogram_merge(&stat->motion->rates, &from->rates);
}

struct stat_baseline *stat_baseline_clone(const struct stat_baseline *baseline)
{
    struct stat_baseline *clone = stat_baseline_new();
    if (!clone || !baseline->layout)
        return clone;
    int failed = follow_layout(clone, baseline->layout, baseline->slots);
    size_t count = stat_slots_count(baseline->slots, baseline->layout->count);
    for (size_t slot = 0; !failed && clone->by_slot && slot < count; slot++) {
        clone->by_slot[slot] = baseline->by_slot[slot];
        clone->by_slot[slot].motion = NULL;
        failed = copy_motion(&clone->by_slot[slot], baseline->by_slot[slot].motion);
    }
    if (!failed)
        return clone;
    stat_baseline_free(clone);
    return NULL;
}

static void consume_level(struct baseline_stat *stat, enum stat_kind kind, uint64_t level)
{
    if (!(stat->flags & STAT_PRESENT))
        stat->remembered = level;
    stat->flags |= STAT_PRESENT | (level != stat->remembered ? STAT_CHANGED : 0);
    if (kind == STAT_GAUGE)
        stat_raise_peak(kind, &stat->peak, &stat->flags,
                        (union stat_peak){.level = (int64_t)level});
}

int stat_baseline_mark(struct stat_baseline *baseline, const struct stat_set *set, bool late)
{
    if (follow_layout(baseline, set->layout, set->slots))
        return -ENOMEM;
    for (size_t i = 0; i < set->layout->count; i = stat_slots_next(baseline->slots, i)) {
        struct baseline_stat *stat = baseline_stat(baseline, i);
        const struct stat_value *value = stat_set_value(set, i);
        enum stat_kind kind = set->layout->stats[i].kind;
        drop_motion(stat);
        stat->idle_samples = 0;
        stat->remembered = value->count;
        stat->flags = late && stat_accumulates(kind) ? STAT_LOWER_BOUND : 0;
        if (!stat_accumulates(kind) && (value->flags & STAT_PRESENT))
            consume_level(stat, kind, value->raw);
    }
    return 0;
}

static int follow_run(struct baseline_stat *stat, const struct stat_value *value)
{
    double peak = value->flags & STAT_HAS_PEAK ? value->peak.rate : 0;
    if (peak == 0 && !(value->flags & (STAT_RUN_BEGINS | STAT_RUN_IS_VOID)))
        return 0;
    struct baseline_motion *motion = motion_of(stat);
    if (!motion)
        return -ENOMEM;
    if (value->flags & STAT_RUN_BEGINS) {
        motion->peak_before_run = stat->flags & STAT_HAS_PEAK ? stat->peak.rate : 0;
        motion->peak_of_run = 0;
    }
    if (value->flags & STAT_RUN_IS_VOID) {
        /* An earlier peak no higher than the run's spikes was most likely one of their kind. */
        bool stands = motion->peak_before_run > UNLIKE_THE_RUN * motion->peak_of_run;
        stat->peak.rate = stands ? motion->peak_before_run : 0;
        if (!stands) {
            histogram_clear(&motion->rates);
            stat->idle_samples = 0;
        }
    }
    if (peak > motion->peak_of_run)
        motion->peak_of_run = peak;
    return 0;
}

static int follow_growth(struct baseline_stat *stat, const struct stat_decl *decl, uint64_t count)
{
    if (count == stat->remembered || !remainder_may_take_largest(decl))
        return 0;
    if (!motion_of(stat))
        return -ENOMEM;
    stat->motion->growth = count - stat->remembered;
    return 0;
}

/* A new gauge began at zero; for the other levels, having a value at all is a change. */
static void consume_new_level(struct baseline_stat *stat, enum stat_kind kind)
{
    if (!(stat->flags & STAT_PRESENT))
        stat->remembered = 0;
    stat->flags |= STAT_PRESENT | (kind == STAT_GAUGE ? 0 : STAT_CHANGED);
}

static void consume_value(struct baseline_stat *stat, enum stat_kind kind,
                          const struct stat_value *value)
{
    if (value->flags & STAT_HAS_PEAK)
        stat_raise_peak(kind, &stat->peak, &stat->flags, value->peak);
    if (!stat_accumulates(kind)) {
        if (value->flags & STAT_CHANGED)
            consume_new_level(stat, kind);
        if (value->flags & STAT_PRESENT)
            consume_level(stat, kind, value->raw);
        return;
    }
    stat->flags |= value->flags & STAT_LOWER_BOUND;
    stat->idle_samples += value->idle_samples;
}

/* A source may keep a hi-wmark from samples of its own. If that moved, it is one since the mark. */
static void consume_hiwmark(struct stat_baseline *baseline, const struct stat_set *set,
                            size_t index)
{
    const struct stat_decl *decl = &set->layout->stats[index];
    if (decl->kind != STAT_HIWMARK || !(stat_set_value(set, index)->flags & STAT_PRESENT) ||
        !(baseline_stat(baseline, index)->flags & STAT_CHANGED) ||
        set->layout->stats[decl->watches].kind != STAT_GAUGE)
        return;
    struct baseline_stat *gauge = baseline_stat(baseline, (size_t)decl->watches);
    stat_raise_peak(STAT_GAUGE, &gauge->peak, &gauge->flags,
                    (union stat_peak){.level = (int64_t)stat_set_value(set, index)->raw});
}

int stat_baseline_consume(struct stat_baseline *baseline, const struct stat_set *set)
{
    if (follow_layout(baseline, set->layout, set->slots))
        return -ENOMEM;
    for (size_t i = 0; i < set->layout->count; i = stat_slots_next(baseline->slots, i)) {
        struct baseline_stat *stat = baseline_stat(baseline, i);
        const struct stat_value *value = stat_set_value(set, i);
        /* Most counters have never moved, and their declarations need not be read. */
        if (value->flags == (STAT_PRESENT | STAT_COUNTED | STAT_HAS_PEAK) &&
            value->peak.rate == 0 && value->count == stat->remembered &&
            (stat->flags & STAT_HAS_PEAK)) {
            stat->idle_samples += value->idle_samples;
            continue;
        }
        enum stat_kind kind = set->layout->stats[i].kind;
        if (stat_accumulates(kind) && follow_run(stat, value))
            return -ENOMEM;
        if (follow_growth(stat, &set->layout->stats[i], value->count))
            return -ENOMEM;
        consume_value(stat, kind, value);
        consume_hiwmark(baseline, set, i);
    }
    for (size_t i = 0; i < set->bin_count; i++) {
        const struct stat_rate_bin *bin = &set->bins[i];
        struct baseline_motion *motion = motion_of(baseline_stat(baseline, bin->stat));
        if (!motion || histogram_add(&motion->rates, bin->bucket, bin->samples))
            return -ENOMEM;
    }
    return 0;
}

void stat_baseline_add_idle(struct stat_baseline *baseline, const struct stat_set *set,
                            uint64_t samples)
{
    for (size_t i = 0; i < set->layout->count; i = stat_slots_next(baseline->slots, i))
        if (!isnan(stat_set_value(set, i)->rate))
            baseline_stat(baseline, i)->idle_samples += samples;
}

/* Twice the rate, halved upwards, rounds it. */
static uint64_t whole_rate(double rate)
{
    return rate < (double)INT64_MAX ? ((uint64_t)(2 * rate) + 1) / 2 : INT64_MAX;
}

static struct stat_value hiwmark_of(const struct stat_baseline *baseline, int32_t watched)
{
    const struct baseline_stat *stat = baseline_stat(baseline, (size_t)watched);
    struct stat_value value = stat_absent();
    if (!(stat->flags & STAT_HAS_PEAK))
        return value;
    bool of_rate = stat_accumulates(baseline->layout->stats[watched].kind);
    value.raw = of_rate ? whole_rate(stat->peak.rate) : (uint64_t)stat->peak.level;
    value.flags = STAT_PRESENT | (value.raw != (of_rate ? 0 : stat->remembered) ? STAT_CHANGED : 0);
    return value;
}

const struct stat_slots *stat_baseline_slots(const struct stat_baseline *baseline)
{
    return baseline->slots;
}

struct stat_value stat_baseline_since(const struct stat_baseline *baseline,
                                      const struct stat_set *set, size_t index)
{
    const struct stat_decl *decl = &set->layout->stats[index];
    if (decl->kind == STAT_HIWMARK)
        return hiwmark_of(baseline, decl->watches);
    const struct baseline_stat *stat = baseline_stat(baseline, index);
    struct stat_value value = *stat_set_value(set, index);
    value.peak = stat->peak;
    value.flags = (value.flags & (STAT_PRESENT | STAT_COUNTED | STAT_WITHHELD | STAT_AMBIGUOUS)) |
                  (stat->flags & (STAT_HAS_PEAK | STAT_LOWER_BOUND | STAT_CHANGED));
    if (value.flags & STAT_COUNTED) {
        value.count -= stat->remembered;
        if (value.count)
            value.flags |= STAT_CHANGED;
        /* It may have gone on counting after we last saw it. */
        if (!(stat_set_value(set, index)->flags & (STAT_PRESENT | STAT_FINAL)))
            value.flags |= STAT_LOWER_BOUND;
    }
    return value;
}

struct stat_set *stat_baseline_since_all(const struct stat_baseline *baseline,
                                         const struct stat_set *set)
{
    struct stat_set *since = stat_set_new(set->layout);
    for (size_t i = 0; since && i < set->layout->count; i++)
        *stat_set_edit(since, i) = stat_baseline_since(baseline, set, i);
    return since;
}

struct histogram stat_baseline_rates(const struct stat_baseline *baseline, size_t index)
{
    const struct baseline_stat *stat = baseline_stat(baseline, index);
    struct histogram rates = stat->motion ? stat->motion->rates : (struct histogram){0};
    rates.lowest += stat->idle_samples;
    rates.total += stat->idle_samples;
    return rates;
}
