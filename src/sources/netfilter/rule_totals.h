/*
 * What has been dropped under each rule's label. The kernel's counters will not do as they are:
 * rules move to other labels, are reloaded with their counts, and are zeroed.
 */
#ifndef SOURCES_NETFILTER_RULE_TOTALS_H
#define SOURCES_NETFILTER_RULE_TOTALS_H

#include "sources/netfilter/ruleset.h"

struct rule_total {
    struct rule_counter counter; /* as it was last read */
    uint64_t total;
    bool is_new; /* the total began since the last rule_totals_forget_gone() */
};

/* Of nftables, or of one legacy table. All zeros is empty. */
struct rule_totals {
    struct rule_total *list; /* those past `listed` are gone, but their labels may come back */
    size_t listed, count;
    struct ids unlisted;
    uint64_t uncounted[UNCOUNTED_GAUGES];
    size_t left_out;
    bool missed_start; /* so the counts that it finds may be from before the run */

    /* For the source to clear. */
    bool has_changed, was_zeroed, may_be_short;
};

/* Replaces the rules with at most `room` of these, and frees the ruleset. */
void rule_totals_adopt(struct rule_totals *totals, struct ruleset *ruleset, size_t room);
/* Once the meter has seen that they are gone. It keeps their counts, or their remainder does. */
void rule_totals_forget_gone(struct rule_totals *totals);
/* A new reading of a listed counter. */
void rule_totals_update(struct rule_totals *totals, size_t at, uint64_t packets);
void rule_totals_free(struct rule_totals *totals);

#endif
