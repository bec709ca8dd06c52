/* Other stats may tell which of a counter's causes was at work. They never change a count. */
#ifndef ANALYSIS_LOSS_HINTS_H
#define ANALYSIS_LOSS_HINTS_H

#include "analysis/loss/tally_graph.h"

/* What is left in this node of a solved graph was lost to that. */
enum loss_cause hinted_cause(const struct tally_graph *graph, uint32_t index);
/* The cause from which a hint makes this one; itself if there is none. */
enum loss_cause cause_before_hints(enum loss_cause cause);

#endif
