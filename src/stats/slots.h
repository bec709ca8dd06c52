/*
 * Most counters read zero for ever, and all such counters of a set behave alike. They share one
 * slot in each array of state, and a counter gets a slot of its own when it first reads otherwise.
 * Slots never change once made. NULL stands for those in which each stat's slot is its index.
 */
#ifndef STATS_SLOTS_H
#define STATS_SLOTS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct stat_slots {
    atomic_uint references;
    uint32_t stat_count, count, shared;
    uint32_t table[]; /* the slot of each stat, the first stat of each slot, then `stat_count` */
};

/* Returns 0 or -ENOMEM. `*slots` is NULL if there is nothing to share. */
int stat_slots_new(struct stat_slots **slots, size_t stat_count,
                   bool (*may_share)(size_t index, const void *context), const void *context);
struct stat_slots *stat_slots_ref(struct stat_slots *slots);
void stat_slots_unref(struct stat_slots *slots);

static inline size_t stat_slots_count(const struct stat_slots *slots, size_t stat_count)
{
    return slots ? slots->count : stat_count;
}

static inline size_t stat_slot(const struct stat_slots *slots, size_t index)
{
    return slots ? slots->table[index] : index;
}

static inline bool stat_slot_is_shared(const struct stat_slots *slots, size_t index)
{
    return slots && slots->table[index] == slots->shared;
}

/* For a loop from stat 0 that visits each slot once, by the first of its stats. */
static inline size_t stat_slots_next(const struct stat_slots *slots, size_t index)
{
    return slots ? slots->table[slots->stat_count + slots->table[index] + 1] : index + 1;
}

/* `wanted`, if every stat that has its own slot in `held` has one there; otherwise NULL. */
struct stat_slots *stat_slots_covering(const struct stat_slots *held, struct stat_slots *wanted);

/*
 * Makes an array for the slots `to` from one for the slots `from`, which `to` must cover. The state
 * of the shared slot is copied, so it must own no memory. NULL when out of memory.
 */
void *stat_slots_spread(const void *array, size_t size, size_t stat_count,
                        const struct stat_slots *from, const struct stat_slots *to);

#endif
