/* Holds a costly request to a share of one core, while letting a few follow each other closely. */
#ifndef SOURCES_API_CPU_BUDGET_H
#define SOURCES_API_CPU_BUDGET_H

#include "util/clock.h"

/* All zeros has spent nothing. */
struct cpu_budget {
    int64_t paid_at; /* when the share will have covered all that was spent */
};

/* It may run ahead of its share by what that gives it in this time. */
#define CPU_BUDGET_ADVANCE (3 * SECOND)

static inline bool cpu_budget_allows(const struct cpu_budget *budget)
{
    return budget->paid_at <= clock_monotonic() + CPU_BUDGET_ADVANCE;
}

/* Charges the thread's time since `begun`, by clock_thread(), to a share of 1 in `one_in`. */
static inline void cpu_budget_charge(struct cpu_budget *budget, int64_t begun, int64_t one_in)
{
    int64_t now = clock_monotonic();
    budget->paid_at =
        (budget->paid_at > now ? budget->paid_at : now) + one_in * (clock_thread() - begun);
}

#endif
