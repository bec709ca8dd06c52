/* Which counters hold the packets of each of the kernel's reasons, and what the rest of them are.
 */
#ifndef ANALYSIS_LOSS_REASONS_REASON_RULES_H
#define ANALYSIS_LOSS_REASONS_REASON_RULES_H

#include "analysis/loss/reasons/sites.h"
#include "analysis/loss/rules/rules.h"

enum { MAX_COUNTED_IN = 48 };

/* A site belongs to the first rule that it fits; the patterns are those of text_matches(). */
struct reason_rule {
    const char *reasons, *functions, *traffic;
    /*
     * For what no counter holds: the tally whose echoes it has, and its cause. With NO_LOSS it is
     * only ever evidence.
     */
    struct loss_rule rest;
    uint8_t counted_in[MAX_COUNTED_IN];
    enum stat_dir dir; /* if set, only sites so labelled */
    bool is_of_link;   /* its finding is the link's, and not the namespace's */
    bool is_harmless;  /* it fits only what is no loss, which no other rule does */
};

extern const struct reason_rule reason_rules[];
extern const size_t reason_rule_count;

/* NULL for what is no loss and explains nothing. */
const struct reason_rule *reason_rule_of(const struct stat_decl *decl, const struct site *site);

#endif
