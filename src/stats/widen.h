/* Turns the readings of one counter into increments, without ever inventing one. */
#ifndef STATS_WIDEN_H
#define STATS_WIDEN_H

#include "stats/layout.h"

/* All zeros is a counter that has not been read. */
struct widener {
    uint64_t last;
    /* After a fall that may yet prove a bad read: where it stood, and what has been counted since.
     */
    uint64_t before_dip, since_dip;
    uint8_t rises_in_doubt;
    bool seen;
};

/* What is known about the time since the previous reading. */
struct widen_context {
    double seconds;      /* INFINITY if unknown */
    double ceiling;      /* the most it can grow in a second, or 0 if unknown */
    bool restarted;      /* something happened that may have reset it */
    bool starts_at_zero; /* a first reading is all growth, as it began at zero while we watched */
};

struct widen_step {
    uint64_t increment;
    bool timed;       /* the increment is what happened since the previous reading */
    bool broke;       /* a discontinuity */
    bool sprang_back; /* the increment is all since before a dip */
    bool lower_bound; /* more may have happened */
};

struct widen_step widen(struct widener *state, const struct stat_decl *decl, uint64_t raw,
                        const struct widen_context *context);

#endif
