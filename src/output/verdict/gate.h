/* --fail-on-loss: judges each run as a whole, once it has ended. */
#ifndef OUTPUT_VERDICT_GATE_H
#define OUTPUT_VERDICT_GATE_H

#include "query/row.h"

/* The gravest last. */
enum gate_result { GATE_PASSED, GATE_CANNOT_TELL, GATE_FAILED };

struct loss_limit {
    const char *text; /* as it was given; NULL for no limit */
    long double amount;
    bool is_percent;
};

/* Reads "0", "1.5k" or "0.1%", and borrows the text. Returns 0 or -1. */
int loss_limit_parse(const char *text, struct loss_limit *limit, struct error *error);

/* All zeros has judged nothing. A recording may hold several runs, which add up. */
struct loss_gate {
    uint64_t counted, in_gaps;
    double offered; /* NAN if it is not known */
    bool has_runs, has_unbounded_gap;
    struct buffer losses, gaps; /* a line for each */
};

void loss_gate_add_run(struct loss_gate *gate, const struct monitor *monitor, size_t mark,
                       bool is_strict);
/* Says on stderr why it did not pass, and frees it. `cut_short` says how the run was, or is NULL.
 */
enum gate_result loss_gate_finish(struct loss_gate *gate, const struct loss_limit *limit,
                                  const char *cut_short);

#endif
