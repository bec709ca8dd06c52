#include "analysis/loss/ledger.h"

#include <stdlib.h>

#include "analysis/loss/hints.h"
#include "analysis/loss/rules/match.h"
#include "util/alloc.h"

static struct loss_account *account_of(struct loss_ledger *ledger, const struct cause *cause)
{
    return &ledger->accounts[cause->dir][cause->stage][cause->intent];
}

void loss_ledger_free(struct loss_ledger *ledger)
{
    free(ledger->booked);
    free(ledger->by_cause);
}

void loss_ledger_open(struct loss_ledger *ledger, struct loss_matches *learnt,
                      const struct baseline_view *from, const struct device_state *device_state)
{
    unsigned stages[] = {[STAT_RX] = loss_stages_seen(learnt, from, device_state, STAT_RX),
                         [STAT_TX] = loss_stages_seen(learnt, from, device_state, STAT_TX)};
    if (!device_state_name(device_state) && (stages[STAT_TX] & 1U << loss_causes[SEND_FULL].stage))
        account_of(ledger, &loss_causes[SEND_UNPLACED])->is_open = true;
    for (const struct cause *cause = loss_causes + 1; cause < loss_causes + CAUSE_COUNT; cause++)
        if (cause->intent != ONLY_A_WARNING && (stages[cause->dir] & 1U << cause->stage))
            account_of(ledger, cause)->is_open = true;
}

void loss_ledger_book(struct loss_ledger *ledger, const struct finding_index *all,
                      const struct finding *finding)
{
    if (!ledger->booked) {
        ledger->booked = xcalloc(CAUSE_COUNT, sizeof *ledger->booked);
        ledger->by_cause = xcalloc(CAUSE_COUNT, sizeof *ledger->by_cause);
    }
    uint64_t *own = &ledger->by_cause[finding->cause];
    if (cause_of(finding)->intent == ONLY_A_WARNING || finding->is_of_forgotten ||
        finding->amount.count <= *own)
        return;
    /* A hint may give a count another name at any time, and that is no new loss. */
    enum loss_cause base = cause_before_hints(finding->cause);
    uint64_t total = 0;
    FOR_EACH_PLACE(at, &all->by_owner, (uintptr_t)finding->device_state) {
        const struct finding *other = &all->findings->list[at.place];
        total += cause_before_hints(other->cause) == base ? other->amount.count : 0;
    }
    if (total <= ledger->booked[base])
        return;
    uint64_t growth = finding->amount.count - *own;
    growth = growth < total - ledger->booked[base] ? growth : total - ledger->booked[base];
    struct loss_account *account = account_of(ledger, cause_of(finding));
    account->packets += growth;
    account->is_open = true;
    *own += growth;
    ledger->booked[base] += growth;
}
