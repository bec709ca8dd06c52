/* Which counters read which tally, and what else those counters see on the same device. */
#ifndef ANALYSIS_LOSS_RULES_RULES_H
#define ANALYSIS_LOSS_RULES_RULES_H

#include "analysis/loss/rules/tallies.h"

enum { MAX_HELD = 20 };

/*
 * A counter belongs to the first rule that it fits; the patterns are those of text_matches(). A
 * rule's counters are added up, those of the device apart from those of its queues. Rules of one
 * tally are views of the same packets, so the largest is taken.
 */
struct loss_rule {
    const char *sources;
    const char *drivers; /* or kinds of link */
    const char *names;
    enum tally tally;
    enum loss_cause cause; /* of what is left, if not the tally's own */
    /* Tallies that it always counts too, and that do not overlap; and those that it may count. */
    uint8_t holds[MAX_HELD], may_hold[MAX_HELD];
    bool may_overlap;          /* its counters are not added: the largest is taken */
    bool is_backed;            /* another count shows what it misses, so that is no gap */
    enum stat_trouble trouble; /* if set, only packet counters so labelled, of its direction */
    enum stat_dir dir;         /* if set, only counters so labelled */
    const char *instances;     /* or NULL for any */
    const char *unless;        /* a counter of the same source, whose use tells a newer driver */
};

extern const struct loss_rule loss_rules[];
extern const size_t loss_rule_count;

static inline enum loss_cause rule_cause(const struct loss_rule *rule)
{
    return rule->cause ? rule->cause : tally_causes[rule->tally];
}

/* Where a dump names no driver, a counter may give it away. Ends with a NULL name. */
struct driver_sign {
    const char *name, *driver;
};

extern const struct driver_sign driver_signs[];

#endif
