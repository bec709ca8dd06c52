/* Which of the loss rules each counter falls under. */
#ifndef ANALYSIS_LOSS_RULES_MATCH_H
#define ANALYSIS_LOSS_RULES_MATCH_H

#include "analysis/loss/rules/rules.h"
#include "query/row.h"

struct loss_match {
    const struct loss_rule *rule;
    struct row row;
};

/* One device's counters of loss that have moved since the mark, or may have. Zeroed, it is empty.
 */
struct loss_matches {
    struct loss_match *list; /* by tally, then by rule, source and queue */
    size_t count, capacity;

    /* What was learnt from the names, by track, for the next time. */
    struct track_rules *tracks;
    size_t track_count, track_capacity;
};

/* Replaces what `matches` held. */
void loss_matches_find(struct loss_matches *matches, const struct baseline_view *from,
                       const struct device_state *device_state);
void loss_matches_free(struct loss_matches *matches);

/*
 * A bit for each stage at which the device has any counter of losses this way. What `learnt` keeps
 * from one call serves the next, if that is for a device of the same kind.
 */
unsigned loss_stages_seen(struct loss_matches *learnt, const struct baseline_view *from,
                          const struct device_state *device_state, enum stat_dir dir);
bool loss_source_has_rules(const char *source);
/* The cause that this counter counts; NO_LOSS for none. */
enum loss_cause loss_cause_of(const struct baseline_view *from, const struct row *row);

#endif
