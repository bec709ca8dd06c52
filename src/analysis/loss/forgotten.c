#include "analysis/loss/forgotten.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

#include "analysis/loss/balances.h"
#include "analysis/loss/echoes.h"
#include "analysis/loss/gap_signs.h"
#include "analysis/loss/hints.h"
#include "analysis/loss/host_stats.h"
#include "analysis/loss/losses.h"
#include "analysis/loss/reason_tallies.h"
#include "util/alloc.h"

static_assert((int)END_OF_LINK_TALLIES <= (int)MAX_FORGOTTEN_COUNTS, "a count for each tally");

static_assert((int)CAUSE_COUNT <= (int)MAX_FORGOTTEN_CAUSES, "a count for each cause");

/* The other end of a pair may count these too, so they join the tallies of forgotten links. */
static void keep_pair_drops(struct forgotten_losses *kept, struct tally_graph *graph,
                            struct findings *findings)
{
    for (uint32_t i = 0; i < graph->count; i++) {
        const struct tally_node *node = &graph->nodes[i];
        if ((node->tally != T_TX_DROPPED && node->tally != T_RX_DROPPED) ||
            !device_is_paired(node->device->device))
            continue;
        enum loss_cause cause = hinted_cause(graph, i);
        for (struct finding *at = findings->list; at && at < findings->list + findings->count;
             at++) {
            if (at->device_state != node->device || at->cause != cause)
                continue;
            uint64_t own = graph->solver.nodes[i].fewest;
            own = own < at->amount.count ? own : at->amount.count;
            kept->counts[node->tally] += own;
            at->amount.count -= own;
        }
    }
}

static bool has_unexplained(const struct losses *losses, const struct baseline_view *from)
{
    struct gaps gaps = {0};
    struct gaps notes = {0};
    for (size_t i = 0; i < losses->unbalanced_count; i++)
        balances_explain(&gaps, &notes, from, losses->unbalanced[i].rests);
    bool has_any = gaps.count > 0;
    gaps_free(&gaps);
    gaps_free(&notes);
    return has_any;
}

/* Its sockets and its links may count the same packets, so they are solved together. */
static void keep_namespace(struct forgotten_losses *kept, const struct baseline_view *from)
{
    const struct monitor *monitor = from->monitor;
    struct loss_matches *matches = xcalloc(monitor->device_state_count, sizeof *matches);
    struct link_index links = link_index_of(monitor);
    struct tally_graph graph = {.from = from, .links = &links};
    struct gaps gaps = {0};
    for (size_t i = 0; i < monitor->device_state_count; i++) {
        if (!is_inside(from, &monitor->device_states[i]))
            continue;
        loss_matches_find(&matches[i], from, &monitor->device_states[i]);
        tally_graph_add_device(&graph, &matches[i]);
        gaps_add_short_counters(&gaps, &matches[i]);
    }
    tally_graph_add_sums(&graph, from);
    reason_tallies_add(&graph, from);
    echoes_add(&graph);
    gaps_add_namespace(&gaps, from, NULL);
    struct remainder *remainders = remainders_find(&graph);
    struct losses losses = losses_of(&graph, remainders, NULL);
    free(remainders);
    keep_pair_drops(kept, &graph, &losses.findings);
    for (size_t i = 0; i < losses.findings.count; i++)
        if (cause_of(&losses.findings.list[i])->intent != ONLY_A_WARNING)
            kept->of_namespaces[losses.findings.list[i].cause] +=
                losses.findings.list[i].amount.count;
    kept->short_devices +=
        gaps.count || has_unexplained(&losses, from) || !namespace_state(from)->device->up;
    struct findings findings = losses_keep_findings(losses);
    findings_free(&findings);
    gaps_free(&gaps);
    link_index_free(&links);
    tally_graph_free(&graph);
    for (size_t i = 0; i < monitor->device_state_count; i++)
        loss_matches_free(&matches[i]);
    free(matches);
}

/* Only its own echoes come off now. Those elsewhere go on being counted, and are taken off later.
 */
void forgotten_keep(struct forgotten_losses *kept, const struct monitor *monitor, size_t mark,
                    const struct device_state *device)
{
    const struct baseline_view from = {monitor, mark, .netns_id = device->device->netns_id};
    if (device_is_namespace(device->device)) {
        keep_namespace(kept, &from);
        return;
    }
    struct loss_matches matches = {0};
    struct link_index links = {0};
    struct tally_graph graph = {.from = &from, .links = &links};
    /* Only a bond asks for them. */
    if (device->topology.counts_members)
        links = link_index_of(monitor);
    loss_matches_find(&matches, &from, device);
    tally_graph_add_device(&graph, &matches);
    solver_run(&graph.solver);
    for (size_t i = 0; i < graph.count; i++) {
        if (graph.nodes[i].tally >= END_OF_LINK_TALLIES || !graph.solver.nodes[i].fewest)
            continue;
        kept->counts[graph.nodes[i].tally] += graph.solver.nodes[i].fewest;
        kept->has_foreign_links |= from.netns_id != 0;
    }
    struct gaps gaps = {0};
    gaps_add_short_counters(&gaps, &matches);
    gaps_add_device(&gaps, &from, device);
    kept->short_devices += gaps.count > 0;
    gaps_free(&gaps);
    link_index_free(&links);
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

uint64_t forgotten_add_findings(struct findings *findings, const struct baseline_view *from)
{
    const uint64_t *counts = from->monitor->marks[from->mark].forgotten.of_namespaces;
    uint64_t sum = 0;
    for (enum loss_cause cause = 0; from->monitor->has_namespaces && cause < CAUSE_COUNT; cause++) {
        if (!counts[cause])
            continue;
        *APPEND(findings->list, findings->count, findings->capacity) =
            (struct finding){&forgotten_links,
                             SCOPE_NAMESPACE,
                             cause,
                             {.count = counts[cause], .flags = STAT_COUNTED | STAT_CHANGED},
                             NAN,
                             true,
                             .remark = format_short("in namespaces that have gone")};
        sum += counts[cause];
    }
    return sum;
}
