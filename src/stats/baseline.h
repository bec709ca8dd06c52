/*
 * Since-reset-state. A baseline remembers the counts at its mark and keeps hi-wmarks and rate
 * histograms from then on. The source is never cleared, so any number of baselines can follow it.
 */
#ifndef STATS_BASELINE_H
#define STATS_BASELINE_H

#include "stats/set.h"

struct stat_baseline;

/* A new baseline stands at zero for every stat. NULL when out of memory. */
struct stat_baseline *stat_baseline_new(void);
struct stat_baseline *stat_baseline_clone(const struct stat_baseline *baseline);
void stat_baseline_free(struct stat_baseline *baseline);

/*
 * Moves the baseline to this set. `late` says that the set was read some time after the mark was
 * wanted, which makes every count a lower bound. Returns 0 or -ENOMEM.
 */
int stat_baseline_mark(struct stat_baseline *baseline, const struct stat_set *set, bool late);

/* Must see every later set once, in order; follows layout changes. Returns 0 or -ENOMEM. */
int stat_baseline_consume(struct stat_baseline *baseline, const struct stat_set *set);

/* Adds samples of zero to each stat that has a rate in `set`, the one marked or consumed last. */
void stat_baseline_add_idle(struct stat_baseline *baseline, const struct stat_set *set,
                            uint64_t samples);

/* Stats that share one of these have the same value since the mark. */
const struct stat_slots *stat_baseline_slots(const struct stat_baseline *baseline);
/* One stat since the mark. `set` is the one marked or consumed last. */
struct stat_value stat_baseline_since(const struct stat_baseline *baseline,
                                      const struct stat_set *set, size_t index);
/* Every stat since the mark, as a new set. NULL when out of memory. */
struct stat_set *stat_baseline_since_all(const struct stat_baseline *baseline,
                                         const struct stat_set *set);
/* The rates sampled since the mark, in the buckets of rate_bucket(). It borrows its counts. */
struct histogram stat_baseline_rates(const struct stat_baseline *baseline, size_t index);

#endif
