#include "analysis/loss/losses.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/loss/hints.h"
#include "analysis/loss/reason_tallies.h"
#include "stats/combine.h"
#include "util/alloc.h"

/* A program's object answers for those below it. */
bool loss_concerns(const struct monitor *monitor, const struct device_state *owner,
                   const struct device_state *device)
{
    if (device && !device_state_name(owner))
        return device->device->origin == ORIGIN_KERNEL && owner != &forgotten_links &&
               owner->device->netns_id == device->device->netns_id;
    while (device && owner && owner != device)
        owner = monitor_device_state(monitor, owner->device->parent_id);
    return owner != NULL;
}

static void add_views(struct finding *finding, const struct tally_node *node)
{
    for (size_t i = 0; i < node->view_count; i++)
        finding_add_evidence(finding, &node->views[i].row);
}

/* Tallies share no packets once they are solved, so those of one cause add up. */
static size_t add_finding(struct findings *findings, const struct tally_node *node,
                          enum loss_cause cause, struct stat_value amount)
{
    size_t at = findings->count;
    /* A device's counters come together, and the kernel's reasons after all of them. */
    bool is_reason = node->rule && !node->views;
    while (at > 0 && (findings->list[at - 1].device_state == node->device
                          ? findings->list[at - 1].cause != cause
                          : is_reason))
        at--;
    if (at > 0 && findings->list[at - 1].device_state == node->device) {
        findings->list[at - 1].amount = stat_add_counts(findings->list[at - 1].amount, amount);
        add_views(&findings->list[at - 1], node);
        return at;
    }
    struct finding *finding = APPEND(findings->list, findings->count, findings->capacity);
    *finding = (struct finding){
        node->device, node->track ? node->track->block->scope : SCOPE_NAMESPACE, cause, amount,
        .share = NAN, .is_of_forgotten = node->device == &forgotten_links};
    if (is_reason && device_state_name(node->device))
        finding->scope = SCOPE_DEVICE;
    if (finding->is_of_forgotten)
        finding->remark = format_short("on links that have been removed");
    add_views(finding, node);
    return findings->count;
}

/* clsact has one count for both of its hooks. What a sender saw refused was on its way out. */
static size_t add_findings(struct findings *findings, const struct tally_graph *graph,
                           uint32_t index, struct stat_value amount)
{
    const struct tally_node *node = &graph->nodes[index];
    enum loss_cause cause = hinted_cause(graph, index);
    uint64_t refused = node->tally == T_TC_HOOK ? graph->solver.nodes[index].echoed : 0;
    if (refused && refused < amount.count && cause == TC_INGRESS) {
        struct stat_value incoming = amount;
        incoming.count -= refused;
        incoming.rate *= (double)incoming.count / (double)amount.count;
        add_finding(findings, node, TC_INGRESS, incoming);
        amount.count = refused;
        amount.rate -= incoming.rate;
    }
    return add_finding(findings, node, refused ? TC_EGRESS : cause, amount);
}

/* A counter that only repeats a loss is evidence for it. `places` are counted from 1. */
static void add_echoes(struct findings *findings, const struct tally_graph *graph,
                       const size_t *places)
{
    const struct solver *solver = &graph->solver;
    for (const struct solver_echo *echo = solver->echoes;
         echo && echo < solver->echoes + solver->echo_count; echo++)
        if (places[echo->origin])
            add_views(&findings->list[places[echo->origin] - 1], &graph->nodes[echo->node]);
    for (const struct solver_edge *edge = solver->edges;
         edge && edge < solver->edges + solver->edge_count; edge++)
        if (!edge->is_echo && places[edge->from] && !places[edge->to])
            add_views(&findings->list[places[edge->from] - 1], &graph->nodes[edge->to]);
}

/* Some drivers count there the very packets that they also count as dropped. */
static bool only_repeats_loss(const struct tally_graph *graph, const struct tally_node *warning)
{
    for (const struct tally_node *node = warning;
         warning->tally == T_REFILL_FAILED && node > graph->nodes &&
         node[-1].device == warning->device;
         node--)
        if (node[-1].tally == T_NO_MEMORY)
            return node[-1].reading.count >= warning->reading.count;
    return false;
}

/* ICMP errors confirm only some of what failed to fragment, and a qdisc may take the rest. */
static bool may_be_more(const struct tally_graph *graph, uint32_t index)
{
    const struct solver *solver = &graph->solver;
    uint32_t edge = solver->nodes[index].first_out;
    if (graph->nodes[index].tally != T_TOO_BIG4 || !edge)
        return false;
    const struct solver_node *all = &solver->nodes[solver->edges[edge - 1].to];
    return solver->nodes[index].fewest + all->fewest < all->most;
}

/* A namespace's balances come together. */
static struct unbalanced *unbalanced_of(struct losses *losses, const struct device_state *owner)
{
    size_t count = losses->unbalanced_count;
    if (!count || losses->unbalanced[count - 1].owner != owner)
        *APPEND(losses->unbalanced, losses->unbalanced_count, losses->unbalanced_capacity) =
            (struct unbalanced){.owner = owner};
    return &losses->unbalanced[losses->unbalanced_count - 1];
}

struct losses losses_of(const struct tally_graph *graph, const struct remainder *remainders,
                        const struct device_state *device)
{
    struct losses losses = {0};
    size_t *places = xcalloc(graph->count, sizeof *places);
    for (uint32_t i = 0; i < graph->count; i++) {
        const struct tally_node *node = &graph->nodes[i];
        const struct remainder *rest = &remainders[i];
        bool is_of_host = node->track && node->track->block->scope == SCOPE_HOST;
        if (!loss_concerns(graph->from->monitor, node->device, device) &&
            !(is_of_host && device && device->device->netns_id))
            continue;
        if (node->tally >= T_INPUT_BALANCE4 && node->tally <= T_OUTPUT_BALANCE6)
            unbalanced_of(&losses, node->device)->rests[node->tally - T_INPUT_BALANCE4] =
                (struct balance_rest){rest->amount.count,
                                      node->reading.count - graph->solver.nodes[i].fewest};
        bool is_only_evidence = node->rule && !node->views && !rule_cause(node->rule);
        losses.unsettled += is_only_evidence ? 0 : rest->unsettled;
        if (!(node->rule ? rule_cause(node->rule) : tally_causes[node->tally]) ||
            only_repeats_loss(graph, node))
            continue;
        if (node->tally < FIRST_WARNING_TALLY)
            losses.at_most += graph->solver.nodes[i].most;
        if (node->tally == T_MARTIAN)
            losses.at_most += rest->amount.count;
        if (rest->amount.count == 0)
            continue;
        struct stat_value amount = rest->amount;
        amount.flags |= may_be_more(graph, i) ? STAT_LOWER_BOUND : 0;
        places[i] = add_findings(&losses.findings, graph, i, amount);
    }
    add_echoes(&losses.findings, graph, places);
    reason_tallies_attach(&losses.findings, graph, places);
    free(places);
    return losses;
}

struct findings losses_keep_findings(struct losses losses)
{
    free(losses.unbalanced);
    return losses.findings;
}
