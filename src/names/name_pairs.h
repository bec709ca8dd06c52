/* Pairs each byte counter with the counter of the same packets, going by their names. */
#ifndef NAMES_NAME_PAIRS_H
#define NAMES_NAME_PAIRS_H

#include "stats/layout.h"

/* Among the stats from `first` on. */
void name_pair_counters(struct stat_layout *layout, size_t first);

#endif
