/* The verdict in words, for text reports, the screen and --fail-on-loss. */
#ifndef OUTPUT_VERDICT_WORDING_H
#define OUTPUT_VERDICT_WORDING_H

#include "analysis/loss/verdict.h"

/* "22%", "0.31%" or "<0.01%"; empty for NAN. Only all of it is "100%". */
struct short_text share_text(double share);
/* "loss: 500 lost (22% of the traffic), 30 that may be intended, 1 gap in the count". */
void verdict_append_summary(struct buffer *out, const struct verdict *verdict);
/* "reason socket_full, 22% of the traffic, counted in buffers". */
void finding_append_facts(struct buffer *out, const struct finding *finding);
/* "eth0: " and its message. */
void gap_append_line(struct buffer *out, const struct gap *gap);
void unwatched_append_names(struct buffer *out, unsigned unwatched, const char *separator);

#endif
