/* Spaces out a request whose cost grows with a table of the kernel's. */
#ifndef SOURCES_ROUTE_PACE_H
#define SOURCES_ROUTE_PACE_H

#include "util/clock.h"

enum { PAUSE_IN_COSTS = 1000 };

/* A request that costs no more than this may be made at every reading. */
#define TRIFLING_COST (300 * MICROSECOND)

/* All zeros is due. */
struct pace {
    int64_t ended, cost;
};

/* Whether `least` has passed since the last request, or longer if that was costly. */
static inline bool pace_allows(const struct pace *pace, int64_t least)
{
    int64_t pause = (pace->cost - TRIFLING_COST) * PAUSE_IN_COSTS;
    return !pace->ended || clock_monotonic() - pace->ended >= (pause > least ? pause : least);
}

/* After a request that began when clock_thread() was `begun`. */
static inline struct pace pace_after(int64_t begun)
{
    return (struct pace){clock_monotonic(), clock_thread() - begun};
}

#endif
