/* The TCP retransmissions that nothing on this host explains. */
#ifndef ANALYSIS_LOSS_ELSEWHERE_H
#define ANALYSIS_LOSS_ELSEWHERE_H

#include "analysis/loss/finding.h"
#include "analysis/tcp/totals.h"

/* Whether so many segments, out of so many, are more than any healthy network shows. */
bool tcp_count_matters(uint64_t count, uint64_t out_of);

/* `findings` must be those of every device. 0 unless the count matters. */
uint64_t elsewhere_count(const struct baseline_view *from, const struct tcp_totals *totals,
                         const struct findings *findings);

/* Whether segments that arrived out of order may be this host's own doing. */
bool tcp_disorder_is_local(const struct baseline_view *from, const struct findings *findings);

#endif
