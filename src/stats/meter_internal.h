/* What the parts of a meter share: meter.c counts, meter_rates.c times, meter_layout.c lists. */
#ifndef STATS_METER_INTERNAL_H
#define STATS_METER_INTERNAL_H

#include "stats/meter.h"
#include "stats/refresh_detector.h"
#include "stats/widen.h"

/* Most counters never move, so one gets this only when it first does. */
struct meter_motion {
    struct refresh_detector refresh;
    struct histogram rates;
    double interval_growth;
    double sample_rate;
    struct widener in_doubt; /* stands in for the last reading after a fall */
};

struct meter_stat {
    struct stat_value value; /* what the next set will hold */
    uint64_t last_reading;
    struct meter_motion *motion;
    uint64_t span_start; /* the count when the present span began */
    double interval_seconds;
    bool seen, is_in_doubt;
    bool span_timed;  /* the growth since then happened within the span */
    bool missed_mark; /* a mark fell while it was out of view */
    bool marked_in_dip;
    bool had_level; /* at the previous reading */
    bool was_idle;  /* in the previous sample */
};

/*
 * A span is the stretch between two readings over which one rate sample is taken. While the meter
 * rests, readings that equal the last are only tallied, and the stats are brought up to date later.
 */
struct stat_meter {
    struct read_window span_start, previous;
    int64_t fastest_read;
    double rest_seconds, earlier_rest_seconds; /* in this interval, and in those before it */
    uint32_t rest_samples;
    bool is_resting, has_sample, ever_read, relaid;
    bool read_in_interval, woke_in_interval;
    bool may_lag, is_fast; /* as of the latest reading */
    size_t listed;         /* how many stats the source has */
    struct stat_slots *slots;
    struct stat_reading *last_readings; /* by slot */

    struct stat_layout *layout; /* the source's stats, then the retired ones */
    struct meter_stat *by_slot;
    uint32_t most_listed;
    uint32_t generation; /* rises whenever counters are let go */
    double period, lag;
};

static inline struct meter_stat *meter_stat(const struct stat_meter *meter, size_t index)
{
    return &meter->by_slot[stat_slot(meter->slots, index)];
}

/* The most that the stat can grow in a second on such a link, or 0 if unknown. */
double meter_ceiling(const struct stat_decl *decl, double link_bits_s);

void meter_drop_stats(struct stat_meter *meter);
/* Takes over slots that cover its present ones. Returns 0 or -ENOMEM. */
int meter_take_slots(struct stat_meter *meter, struct stat_slots *slots);

/* NULL when out of memory. */
struct meter_motion *meter_motion_of(struct stat_meter *meter, size_t index);

/* Follows a reading that was taken in. Returns 0 or -ENOMEM. */
int meter_take_rates(struct stat_meter *meter, const struct meter_context *context);
/* Follows one that equals the last, while resting. */
void meter_tally_rest(struct stat_meter *meter, const struct meter_context *context);
/* Gives the stats what was tallied. */
void meter_settle_rest(struct stat_meter *meter);
/* Moves the interval's rate samples to the set, which has its values. Returns 0 or -ENOMEM. */
int meter_end_rates(struct stat_meter *meter, struct stat_set *set);

#endif
