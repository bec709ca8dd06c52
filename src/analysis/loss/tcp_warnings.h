/* What TCP shows of the path, the far end and slow readers. */
#ifndef ANALYSIS_LOSS_TCP_WARNINGS_H
#define ANALYSIS_LOSS_TCP_WARNINGS_H

#include "analysis/loss/finding.h"
#include "analysis/loss/gaps.h"
#include "analysis/tcp/connections.h"

/* False if TCP has been idle, so that there is nothing to add. */
bool tcp_has_signs(const struct baseline_view *from);
/* `of_all` holds the losses of every device, and may be `findings`. Returns the `elsewhere`. */
uint64_t tcp_add_warnings(struct findings *findings, struct gaps *gaps, struct gaps *notes,
                          const struct baseline_view *from, const struct findings *of_all);

/* The connections behind a finding; none unless it is one of these warnings. */
struct connections finding_connections(const struct baseline_view *from,
                                       const struct finding *finding);

#endif
