/* Which tallies of other devices, or of the namespace, may count a tally's packets again. */
#ifndef ANALYSIS_LOSS_ECHOES_H
#define ANALYSIS_LOSS_ECHOES_H

#include "analysis/loss/tally_graph.h"

/* Adds those edges, once the graph has all its nodes. */
void echoes_add(struct tally_graph *graph);

/* Whether the link's tc hooks had filters this way since the mark, or may have had. */
bool hook_may_filter(const struct baseline_view *from, const struct tally_node *hook,
                     enum stat_dir dir);

#endif
