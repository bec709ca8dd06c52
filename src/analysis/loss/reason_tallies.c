#include "analysis/loss/reason_tallies.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/loss/reasons/reason_rules.h"
#include "util/alloc.h"

struct ruled_site {
    const struct reason_rule *rule;
    struct row row;
    const struct device_state *link; /* NULL if it is not known */
};

static int compare_sites(const void *a, const void *b)
{
    const struct ruled_site *left = a;
    const struct ruled_site *right = b;
    if (left->rule != right->rule)
        return left->rule < right->rule ? -1 : 1;
    return left->row.index < right->row.index ? -1 : 1;
}

static bool counts(const struct reason_rule *rule, enum tally tally)
{
    return memchr(rule->counted_in, (int)tally, sizeof rule->counted_in);
}

enum nearness { SAME_PLACE, MAY_BE_SAME, ELSEWHERE };

static enum nearness nearness_of(const struct ruled_site *site, const struct tally_node *counter)
{
    const struct device_state *owner = counter->device;
    if (owner->device->origin != ORIGIN_KERNEL || !counts(site->rule, counter->tally))
        return ELSEWHERE;
    if (owner->device->netns_id != site->row.device_state->device->netns_id)
        return owner == &forgotten_links || counter->tally == T_BACKLOG ? MAY_BE_SAME : ELSEWHERE;
    if (owner == site->link || owner == site->row.device_state)
        return SAME_PLACE;
    /*
     * A link that has gone may have had the name that another has now. A tunnel counts what was
     * dropped once it had passed it down.
     */
    return !site->link || owner->removed ||
                   (!site->rule->is_of_link && device_is_tunnel(owner->device))
               ? MAY_BE_SAME
               : ELSEWHERE;
}

static bool is_of_unwatched_link(const struct baseline_view *from, const struct reason_rule *rule,
                                 const struct site *site, const struct device_state *link)
{
    return rule->is_of_link && site->device[0] && !link && from->monitor->devices->unwatched;
}

/* Each counter takes from the sites of its own place before any other. */
static void add_sites(struct tally_graph *graph, const struct ruled_site *sites, size_t count)
{
    uint32_t counters = (uint32_t)graph->count;
    for (const struct ruled_site *site = sites; site < sites + count; site++) {
        const struct loss_rule *rest = &site->rule->rest;
        const struct device_state *owner =
            site->rule->is_of_link && site->link ? site->link : site->row.device_state;
        tally_graph_add(graph, (struct tally_node){rest->tally, owner, rest, site->row.track,
                                                   .reading = site->row.value,
                                                   .site_index = (uint32_t)site->row.index});
        graph->solver.nodes[graph->count - 1].is_event = true;
    }
    for (enum nearness wanted = SAME_PLACE; wanted < ELSEWHERE; wanted++)
        for (uint32_t i = 0; i < count; i++)
            for (uint32_t at = 0; at < counters; at++)
                if (!graph->solver.nodes[at].is_event &&
                    nearness_of(&sites[i], &graph->nodes[at]) == wanted)
                    solver_add_echo(&graph->solver, at, counters + i, ECHO_ALONE);
}

void reason_tallies_add(struct tally_graph *graph, const struct baseline_view *from)
{
    struct row any = reasons_row(from, "drops_skipped");
    if (!any.decl)
        return;
    struct ruled_site *sites = xcalloc(track_stat_count(any.track), sizeof *sites);
    size_t count = 0;
    for (size_t i = 0; i < track_stat_count(any.track); i++) {
        struct row row = row_at(from, any.device_state, any.track, i);
        struct site site;
        const struct reason_rule *rule =
            row.value.count && site_of(row.decl, &site) ? reason_rule_of(row.decl, &site) : NULL;
        const struct device_state *link =
            rule && site.device[0]
                ? monitor_link_named(from->monitor, any.device_state->netns, site.device)
                : NULL;
        if (rule && !is_of_unwatched_link(from, rule, &site, link))
            sites[count++] = (struct ruled_site){rule, row, link};
    }
    qsort(sites, count, sizeof *sites, compare_sites);
    add_sites(graph, sites, count);
    free(sites);
}

void reason_tallies_attach(struct findings *findings, const struct tally_graph *graph,
                           const size_t *places)
{
    const struct solver *solver = &graph->solver;
    for (uint32_t at = 0; at < graph->count; at++) {
        if (!solver->nodes[at].is_event)
            continue;
        size_t first = places[at];
        struct site_share share = {graph->nodes[at].site_index, false, solver->nodes[at].fewest};
        for (size_t i = 0; i < solver->echo_count; i++) {
            size_t place = solver->echoes[i].node == at ? places[solver->echoes[i].origin] : 0;
            share.is_shared |= first && place && place != first;
            first = first ? first : place;
        }
        if (places[at])
            finding_sites_add(&findings->list[places[at] - 1].sites, share);
        for (size_t i = 0; i < solver->echo_count; i++) {
            const struct solver_echo *echo = &solver->echoes[i];
            share.packets = echo->count;
            if (echo->node == at && places[echo->origin])
                finding_sites_add(&findings->list[places[echo->origin] - 1].sites, share);
        }
    }
}

void gaps_add_missed_reasons(struct gaps *gaps, const struct baseline_view *from)
{
    struct row skipped = reasons_row(from, "drops_skipped");
    if (!skipped.decl)
        return;
    uint64_t unlisted = reasons_row(from, "drops_unlisted").value.count;
    const struct source_block *block = skipped.track->block;
    if (block_is_failing(block))
        gap_add(gaps, block->state == STATE_FAILED ? GAP_SOURCE_FAILED : GAP_SOURCE_STALE,
                namespace_state(from), 0, "The kernel's reasons are not being read: %s.",
                block->remarks->message);
    /* Every namespace has the same count, of the whole host. */
    bool is_told =
        from->netns_id &&
        reasons_row(&(struct baseline_view){.monitor = from->monitor}, "drops_skipped").decl;
    if (skipped.value.count && !is_told)
        gap_add(gaps, GAP_EVENTS_MISSED, namespace_state(from), skipped.value.count,
                "The kernel gave no reason for %" PRIu64 " of its drops, here or in another "
                "namespace, as each came while another was being counted.",
                skipped.value.count);
    if (unlisted)
        gap_add(gaps, GAP_EVENTS_MISSED, namespace_state(from), unlisted,
                "The table of the kernel's reasons was full, so %" PRIu64 " of its drops are not "
                "listed. Starting again empties it.",
                unlisted);
}
