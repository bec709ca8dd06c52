/*
 * A counter that has long been gone is added to a remainder: one stat for all those like it, which
 * the loss rules still match. The meter adds its count there, and each baseline what it remembered.
 */
#ifndef STATS_REMAINDER_H
#define STATS_REMAINDER_H

#include "stats/layout.h"

/* The index of the remainder that takes this counter, or STAT_NONE. */
int remainder_find(const struct stat_layout *layout, const struct stat_decl *counter);
/*
 * Declares that remainder unless it is there, or there are too many. `*count` is how many there
 * are. As none is ever taken away, remainder_find() gives the same one in all later layouts.
 * Returns 0 or -ENOMEM.
 */
int remainder_add(struct stat_layout *layout, const struct stat_decl *counter, size_t *count);

/* Whether a remainder might take only the largest growth of this counter and its like. */
static inline bool remainder_may_take_largest(const struct stat_decl *counter)
{
    return counter->trouble && counter->kind == STAT_COUNTER && counter->unit == STAT_UNIT_PACKETS;
}

#endif
