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

/* What a source knows of one counter beyond its reading, as when a qdisc is replaced. */
struct reading_note {
    size_t index;
    uint64_t carried; /* left the counter since the previous reading, and is added for this one */
    bool is_short;    /* some growth may have escaped it */
    bool is_new;      /* it has nothing to do with an absent counter of the same name */
    bool is_final;    /* it has ended; one that is read later under its name is another */
};

struct meter_context {
    const struct reading_note *notes; /* in order of index */
    size_t note_count;
    struct read_window window;
    int64_t period;   /* how often we mean to read */
    int64_t interval; /* how often sets are taken, if that is less often; or 0 */
    /* A mark falls here, so no later rate may reach back before this reading. */
    bool cut;
    bool is_untimed;      /* any time at all may have passed since the previous reading */
    bool restarted;       /* the link went down or up since the previous reading */
    bool may_be_short;    /* the source knows that some growth may have escaped it */
    bool may_be_reset;    /* and so much that there is no rate */
    bool starts_at_zero;  /* the counters began at zero while we watched, or when replaced */
    bool was_replaced;    /* they are new ones under the old names */
    bool may_lag;         /* hardware counters, which may be refreshed only now and then */
    bool may_be_stale;    /* the last reading, and too early for those that lag to have caught up */
    double lag;           /* seconds that they may be behind, by their driver; or 0 */
    double link_bits_s;   /* the link's real speed, or 0 */
    double stated_bits_s; /* the user's word for it, which only tells refreshes from bursts */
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

/* These start to bring it into the cache, and later what it compares readings with. NULL is fine.
 */
void stat_meter_prefetch(const struct stat_meter *meter);
void stat_meter_prefetch_readings(const struct stat_meter *meter);

/*
 * Declares what the next readings hold. Totals follow identity; a counter that is no longer listed
 * stays in the meter's sets, absent, with what it had counted, until it goes to a remainder
 * (remainder.h). Returns 0 or -ENOMEM.
 */
int stat_meter_set_layout(struct stat_meter *meter, struct stat_layout *layout);

/* Takes one reading for each stat of that layout. Returns 0 or -ENOMEM. */
int stat_meter_read(struct stat_meter *meter, const struct stat_reading *readings,
                    const struct meter_context *context, struct meter_breaks *breaks);

/* The source is left unread in this interval on purpose, so its last values and rates stand. */
void stat_meter_hold(struct stat_meter *meter);

/*
 * Ends the interval, and fills `*set`, which is NULL or a set to use again. If nothing was read,
 * every stat is absent and keeps its count. The meter must have a layout. Returns 0 or -ENOMEM.
 */
int stat_meter_take(struct stat_meter *meter, struct stat_set **set);

/*
 * An interval in which nothing moved costs next to nothing. This takes its samples out, which the
 * set then leaves out, and so equals that of any such interval before it. False for other
 * intervals.
 */
bool stat_meter_take_rest(struct stat_meter *meter, uint32_t *idle_samples);
/* Ends such an interval without making its set again. */
void stat_meter_pass(struct stat_meter *meter);

/* What follows is for watching single samples, and tells of the latest reading. */

/* False if it was too soon, or too doubtfully timed, to end a sample. */
bool stat_meter_has_sample(const struct stat_meter *meter);
/* True if no counter has moved in the latest sample, or since. */
bool stat_meter_is_resting(const struct stat_meter *meter);
uint64_t stat_meter_count(const struct stat_meter *meter, size_t index);
/* The rate that was surely reached in the sample; NAN if it has none. */
double stat_meter_sample_rate(const struct stat_meter *meter, size_t index);
/* How many seconds the counter may be behind: 0 if it is live, INFINITY if nothing limits that. */
double stat_meter_delay(const struct stat_meter *meter, size_t index);
/* The longest period, in seconds, at which any counter was found to step; or 0. */
double stat_meter_longest_refresh(const struct stat_meter *meter);

#endif
