/* Turns the readings of one counter into increments, without ever inventing one. */
#ifndef STATS_WIDEN_H
#define STATS_WIDEN_H

#include "stats/layout.h"

/* All zeros is a counter that has not been read. */
struct widener {
    uint64_t last;
    uint64_t before_dip; /* where it stood before a fall that may yet prove a bad read */
    uint8_t dip_patience;
    bool seen;
};

/* What is known about the time since the previous reading. */
struct widen_context {
    double seconds;
    double ceiling;     /* the most it can grow in a second, or 0 if unknown */
    double recent_rate; /* stands in for an unknown ceiling when judging a gap; or NAN */
    bool restarted;     /* something happened that may have reset it */
    bool stopped;       /* the device is down, when some drivers answer with zeros */
    bool born;          /* a first reading is all growth, as it began at zero while we watched */
};

struct widen_step {
    uint64_t increment;
    bool timed;       /* the increment is what happened since the previous reading */
    bool fell;        /* a discontinuity */
    bool lower_bound; /* more may have happened */
};

struct widen_step widen(struct widener *state, const struct stat_decl *decl, uint64_t raw,
                        const struct widen_context *context);

#endif
