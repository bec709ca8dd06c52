/* Packets that came in and were neither passed on nor counted as dropped by IP. */
#ifndef ANALYSIS_LOSS_BALANCES_H
#define ANALYSIS_LOSS_BALANCES_H

#include "analysis/loss/gaps.h"
#include "frame/ip_balance.h"
#include "query/row.h"

struct balance_reading {
    bool is_watched; /* its counters exist, and nothing is in use that upsets it */
    struct stat_value missing;
    double doubt;
    bool doubt_is_gap; /* something could have dropped them, and no later reading will tell */
    const struct source_track *track;
};

struct balance_reading balance_read(const struct baseline_view *from, enum ip_balance balance);

/* Whether a rule or route is known that drops packets of this balance without counting them. */
bool balance_has_suspects(const struct baseline_view *from, enum ip_balance balance);
/* Whether such a rule or route cannot be ruled out, as when the firewall is not read. */
bool balance_may_drop(const struct baseline_view *from, enum ip_balance balance);

struct balance_rest {
    uint64_t missing;   /* what no finding explains */
    uint64_t explained; /* what findings took off it */
};

/*
 * Takes what is left of the balances. Each is a gap, or a note where harmless traffic is
 * the likely cause. Returns how many packets in the notes may be lost all the same.
 */
uint64_t balances_explain(struct gaps *gaps, struct gaps *notes, const struct baseline_view *from,
                          const struct balance_rest rests[IP_BALANCE_COUNT]);
/* Adds a gap if a rule drops without counting where the balance cannot show it. */
void balance_explain_surplus(struct gaps *gaps, const struct baseline_view *from);

#endif
