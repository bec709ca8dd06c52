/* Ticks on an absolute schedule. Those overslept are counted, never made up. */
#ifndef SAMPLER_SCHEDULE_H
#define SAMPLER_SCHEDULE_H

#include <stdint.h>

struct schedule {
    int64_t period; /* 0 for no ticks */
    int64_t next;
    uint64_t taken, missed;
};

/*
 * Takes the tick that is due. The next is the first that is more than `least_gap` ahead, and those
 * before it are missed.
 */
static inline void schedule_take(struct schedule *schedule, int64_t now, int64_t least_gap)
{
    int64_t skipped = (now + least_gap - schedule->next) / schedule->period;
    schedule->taken++;
    schedule->missed += (uint64_t)skipped;
    schedule->next += (skipped + 1) * schedule->period;
}

#endif
