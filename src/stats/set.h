/* A stat set: one value for each stat of a layout. */
#ifndef STATS_SET_H
#define STATS_SET_H

#include "stats/layout.h"
#include "stats/slots.h"

enum stat_flag {
    STAT_PRESENT = 1 << 0,     /* `raw` holds a reading */
    STAT_COUNTED = 1 << 1,     /* `count` is known; it outlives the reading */
    STAT_HAS_PEAK = 1 << 2,    /* `peak` is known */
    STAT_LOWER_BOUND = 1 << 3, /* more may have happened than `count` says */
    STAT_CHANGED = 1 << 4,     /* it moved since the baseline */
    /* For baselines: the rates of a run of steps may prove to be spikes from reading too often. */
    STAT_RUN_BEGINS = 1 << 5,
    STAT_RUN_IS_VOID = 1 << 6,
    STAT_WITHHELD = 1 << 7, /* the device lists it, but answers that it has no value */
    /* It moves in steps, and nothing tells slow refreshes from short bursts. */
    STAT_AMBIGUOUS = 1 << 8,
    STAT_FINAL = 1 << 9, /* the counter has ended, and was read as it did */
};

union stat_peak {
    double rate;   /* of a stat that accumulates */
    int64_t level; /* of the others */
};

struct stat_value {
    uint64_t raw;   /* as read; a level is its two's complement */
    uint64_t count; /* the widened total, or in a baseline's view its growth since the mark */
    double rate;    /* per second, or NAN */
    union stat_peak peak;
    uint32_t idle_samples; /* samples at rate 0, which `bins` leaves out */
    uint16_t flags;
    uint16_t step_ms; /* the period of a counter that moves in regular steps, or 0 */
};

/* How many samples of one stat fell in one bucket of the rate histogram. */
struct stat_rate_bin {
    uint32_t stat, bucket, samples;
};

struct stat_set {
    struct stat_layout *layout;
    struct stat_slots *slots; /* only a meter's sets have any */
    struct stat_rate_bin *bins;
    size_t bin_count, bin_capacity;
    struct stat_value by_slot[];
};

static inline const struct stat_value *stat_set_value(const struct stat_set *set, size_t index)
{
    return &set->by_slot[stat_slot(set->slots, index)];
}

/* A change is to every stat of its slot. */
static inline struct stat_value *stat_set_edit(struct stat_set *set, size_t index)
{
    return &set->by_slot[stat_slot(set->slots, index)];
}

struct stat_value stat_absent(void);
/* For comparing and drawing; both are NAN if unknown. */
double stat_known_count(const struct stat_value *value);
double stat_peak_rate(const struct stat_value *value);

/* Every stat starts absent. NULL when out of memory. */
struct stat_set *stat_set_new(struct stat_layout *layout);
struct stat_set *stat_set_new_with_slots(struct stat_layout *layout, struct stat_slots *slots);
void stat_set_free(struct stat_set *set);

/* Stores a value that needs no widening: a 64-bit count or a level. */
void stat_set_put(struct stat_set *set, size_t index, uint64_t value);
/* Copies a child's values to where stat_layout_nest() placed its stats. */
void stat_set_embed(struct stat_set *set, size_t first, const struct stat_set *child);

/* Raises the peak of a stat of this kind, or sets its first. */
void stat_raise_peak(enum stat_kind kind, union stat_peak *peak, uint16_t *flags,
                     union stat_peak candidate);

#endif
