/* Keeps work that grows with the host's configuration to a small share of one CPU. */
#ifndef SOURCES_NETFILTER_HOLD_OFF_H
#define SOURCES_NETFILTER_HOLD_OFF_H

#include "util/clock.h"

/* When to repeat the work that began at that clock_thread(). Brief work need not wait. */
static inline int64_t hold_off_until(int64_t begun)
{
    const int64_t brief = 2 * MILLISECOND;
    const int64_t longest = 60 * SECOND;
    int64_t spent = clock_thread() - begun;
    int64_t wait = spent < brief ? 0 : 500 * spent;
    return clock_monotonic() + (wait < longest ? wait : longest);
}

#endif
