/* Which counters count which loss. docs/internals/extending.md shows how to add a line. */
#ifndef ANALYSIS_LOSS_LOSS_RULES_H
#define ANALYSIS_LOSS_LOSS_RULES_H

#include "analysis/loss/loss_causes.h"

#define HOLDS(cause) (UINT64_C(1) << (cause))

/*
 * A counter belongs to the first rule that it fits; the patterns are those of text_matches(). A
 * rule's counters are added up, those of the device apart from those of its queues. Rules of one
 * cause are views of the same packets, so the largest is taken.
 */
struct loss_rule {
    const char *sources, *drivers, *names;
    enum loss_cause cause;
    /* It counts these causes' packets too, and only the rest are its own. Order matters here. */
    uint64_t holds;
    bool may_overlap; /* its counters are not added: the largest is taken */
    enum stat_trouble
        trouble;           /* if set, only packet counters so labelled, of the cause's direction */
    const char *instances; /* or NULL for any */
    const char *unless;    /* a counter of the same source, whose use tells a newer driver */
};

extern const struct loss_rule loss_rules[];
extern const size_t loss_rule_count;

/* Where a dump names no driver, a counter may give it away. Ends with a NULL name. */
struct driver_sign {
    const char *name, *driver;
};

extern const struct driver_sign driver_signs[];

#endif
