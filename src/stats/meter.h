/*
 * A meter takes the raw readings of one source and gives out, once an interval, a set of widened
 * totals with that interval's rates, peaks and rate histogram.
 */
#ifndef STATS_METER_H
#define STATS_METER_H

#include "stats/set.h"

struct stat_reading {
    uint64_t value;
    bool present;
};

/* Monotonic nanoseconds; the values were true at some moment in between. */
struct read_window {
    int64_t begun, ended;
};

struct meter_context {
    struct read_window window;
    int64_t period; /* how often we mean to read */
    /* A mark falls here, so no later rate may reach back before this reading. */
    bool cut;
    bool is_untimed;    /* any time at all may have passed since the previous reading */
    bool restarted;     /* the link went down or up since the previous reading */
    bool may_be_short;  /* the source knows that some growth may have escaped it */
    bool may_be_reset;  /* and so much that there is no rate */
    bool born;          /* the counters began at zero while we watched */
    bool reborn;        /* they are new ones under the old names; `born` says if from zero */
    bool may_lag;       /* hardware counters, which may be refreshed only now and then */
    double link_bits_s; /* the link's real speed, or 0 */
};

/* The discontinuities of one reading. */
struct meter_breaks {
    size_t count;
    const char *name; /* of the first; valid until the layout changes */
    uint64_t from, to;
};

struct stat_meter;

struct stat_meter *stat_meter_new(void);
void stat_meter_free(struct stat_meter *meter);

/*
 * Declares what the next readings hold. Totals follow identity; a counter that is no longer listed
 * stays in the meter's sets, absent, with what it had counted. Returns 0 or -ENOMEM.
 */
int stat_meter_set_layout(struct stat_meter *meter, struct stat_layout *layout);

/* Takes one reading for each stat of that layout. Returns 0 or -ENOMEM. */
int stat_meter_read(struct stat_meter *meter, const struct stat_reading *readings,
                    const struct meter_context *context, struct meter_breaks *breaks);

/*
 * Ends the interval. If nothing was read in it, every stat is absent and keeps its count. The
 * meter must have a layout. NULL when out of memory.
 */
struct stat_set *stat_meter_take(struct stat_meter *meter);

#endif
