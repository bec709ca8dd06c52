/* The recent rates (or levels) of a set's stats, for graphs. */
#ifndef ANALYSIS_HISTORY_H
#define ANALYSIS_HISTORY_H

#include "stats/set.h"

enum { HISTORY_LENGTH = 512 };

struct history;

/* Equal stretches of time that end at `end`, oldest first. */
struct time_columns {
    int64_t end, length;
    size_t count;
};

struct history *history_new(void);
struct history *history_clone(const struct history *history);
void history_free(struct history *history);

/* Adds the sample that covers the time from the previous one to this. */
void history_add(struct history *history, const struct stat_set *set, int64_t time);

/*
 * Fills in the highest sample of each column, or NAN. `index` is into the set added last, and
 * `history` may be NULL.
 */
void history_read(const struct history *history, size_t index, struct time_columns columns,
                  float *values);

#endif
