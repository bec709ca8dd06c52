/*
 * One device's losses by stage, as counts that never fall. A finding can shrink, when a
 * counter that is read later explains part of it.
 */
#ifndef ANALYSIS_LOSS_LEDGER_H
#define ANALYSIS_LOSS_LEDGER_H

#include "analysis/loss/finding.h"

struct loss_matches;

struct loss_account {
    uint64_t packets;
    bool is_open; /* some counter watches it, so 0 means something */
};

/* All zeros is empty. */
struct loss_ledger {
    /* Each has CAUSE_COUNT, or is NULL until there has been a loss. */
    uint64_t *booked;   /* by the cause before any hint */
    uint64_t *by_cause; /* as it was named when it was booked */
    struct loss_account accounts[STAT_TX + 1][STAGE_COUNT][ONLY_A_WARNING];
};

void loss_ledger_free(struct loss_ledger *ledger);
/* Opens the accounts of the stages that the device's counters watch. */
void loss_ledger_open(struct loss_ledger *ledger, struct loss_matches *learnt,
                      const struct baseline_view *from, const struct device_state *device_state);
/* Books what one of `all` has above its highest so far. The baseline must always be the same. */
void loss_ledger_book(struct loss_ledger *ledger, const struct finding_index *all,
                      const struct finding *finding);

#endif
