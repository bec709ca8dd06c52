/* The recent rates (or levels) of a set's stats, for graphs. */
#ifndef MONITOR_HISTORY_H
#define MONITOR_HISTORY_H

#include "stats/set.h"

enum { HISTORY_LENGTH = 512, SPREAD_LENGTH = 256, SPREAD_BANDS = 64 };

/* When the latest intervals ended. One serves every history. All zeros is the start. */
struct history_clock {
    uint64_t count;
    int64_t times[HISTORY_LENGTH];
};

struct history;

/* Equal stretches of time that end at `end`, oldest first. */
struct time_columns {
    int64_t end, length;
    size_t count;
};

/* How samples are spread over rates: in each band, the number of bits in their count. */
struct rate_spread {
    uint8_t weights[SPREAD_BANDS];
};

void history_clock_advance(struct history_clock *clock, int64_t time);

struct history *history_new(void);
struct history *history_clone(const struct history *history);
void history_free(struct history *history);

/* Gives the clock's latest interval this set's figures. They stand for later ones until the next.
 */
void history_add(struct history *history, const struct history_clock *clock,
                 const struct stat_set *set);
/* Leaves that interval and the later ones without any. `history` may be NULL. */
void history_stop(struct history *history, const struct history_clock *clock);

/*
 * Fills in the highest sample of each column, or NAN. `index` is into the set added last, and
 * `history` may be NULL.
 */
void history_read(const struct history *history, const struct history_clock *clock, size_t index,
                  struct time_columns columns, float *values);
/* The same with all samples, which are kept for counters of a device's packets. Others give means.
 */
void history_read_spread(const struct history *history, const struct history_clock *clock,
                         size_t index, struct time_columns columns, struct rate_spread *spreads);

/* True if it has no sample but zeros. `history` may be NULL. */
bool history_is_all_zero(const struct history *history, size_t index);

/* Band 0 is for no traffic, and each two above it double the rate, from 1 a second. */
double spread_band_low(size_t band);

#endif
