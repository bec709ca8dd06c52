#include "analysis/loss/forgotten.h"

#include <assert.h>

#include "analysis/loss/gap_signs.h"

static_assert((int)END_OF_LINK_TALLIES <= (int)MAX_FORGOTTEN_COUNTS, "a count for each tally");

/* Only its own echoes come off now. Those elsewhere go on being counted, and are taken off later.
 */
void forgotten_keep(struct forgotten_losses *kept, const struct monitor *monitor, size_t mark,
                    const struct device_state *device)
{
    const struct baseline_view from = {monitor, mark, false};
    struct loss_matches matches = {0};
    struct tally_graph graph = {.from = &from};
    loss_matches_find(&matches, &from, device);
    tally_graph_add_device(&graph, &matches);
    solver_run(&graph.solver);
    for (size_t i = 0; i < graph.count; i++)
        if (graph.nodes[i].tally < END_OF_LINK_TALLIES)
            kept->counts[graph.nodes[i].tally] += graph.solver.nodes[i].fewest;
    struct gaps gaps = {0};
    gaps_add_short_counters(&gaps, &matches);
    kept->short_devices += gaps.count > 0;
    gaps_free(&gaps);
    tally_graph_free(&graph);
    loss_matches_free(&matches);
}

void forgotten_add_tallies(struct tally_graph *graph)
{
    const struct forgotten_losses *kept = &graph->from->monitor->marks[graph->from->mark].forgotten;
    for (enum tally tally = FIRST_LINK_TALLY; tally < END_OF_LINK_TALLIES; tally++) {
        struct stat_value reading = {.count = kept->counts[tally],
                                     .flags = STAT_COUNTED | STAT_CHANGED};
        tally_graph_add(graph, (struct tally_node){tally, &forgotten_links, .reading = reading});
    }
}
