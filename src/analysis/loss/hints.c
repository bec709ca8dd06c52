#include "analysis/loss/hints.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/loss/echoes.h"
#include "analysis/loss/host_stats.h"
#include "util/alloc.h"

typedef bool hint_test(const struct tally_graph *graph, const struct tally_node *node);

/* `device` may be NULL for any in the namespace. */
static const struct solver_node *solved(const struct tally_graph *graph, enum tally tally,
                                        const struct device_state *device)
{
    FOR_EACH_PLACE(at, &graph->by_tally, tally_key(tally, graph->from->netns_id))
        if (!device || graph->nodes[at.place].device == device)
            return &graph->solver.nodes[at.place];
    return NULL;
}

static bool has_rest(const struct tally_graph *graph, enum tally tally)
{
    const struct solver_node *node = solved(graph, tally, NULL);
    return node && node->fewest;
}

/*
 * Rate limits let few of these errors through, and none if other errors have used up the allowance.
 * A malformed header earns no error at all.
 */
static bool owed_time_exceeded(const struct tally_graph *graph, const struct tally_node *node)
{
    static const struct counter_sum held_back[] = {
        {{"IcmpOutRateLimitHost", "IcmpOutRateLimitGlobal", "IcmpOutDestUnreachs"},
         {"UdpNoPorts", "IpFragFails"}},
        {{"Icmp6OutRateLimitHost", "Icmp6OutDestUnreachs"}, {"Udp6NoPorts", "Ip6InNoRoutes"}},
    };
    bool is_ipv6 = node->tally == T_HEADER6;
    return host_count(graph->from, is_ipv6 ? "Icmp6OutTimeExcds" : "IcmpOutTimeExcds") > 0 ||
           2 * host_sum_of(graph->from, &held_back[is_ipv6]).value.count >
               graph->solver.nodes[node - graph->nodes].fewest;
}

static bool has_rejecting_routes(const struct tally_graph *graph, const struct tally_node *node)
{
    (void)node;
    return row_highest_level(host_row(graph->from, "rejecting_routes6")) > 0;
}

static bool has_link_without_ipv6(const struct tally_graph *graph, const struct tally_node *node)
{
    (void)node;
    return row_highest_level(host_row(graph->from, "links_without_ipv6")) > 0;
}

static bool failed_to_refill(const struct tally_graph *graph, const struct tally_node *node)
{
    return solved(graph, T_REFILL_FAILED, node->device);
}

static bool has_macvlans(const struct tally_graph *graph, const struct tally_node *node)
{
    uint32_t ifindex = (uint32_t)node->device->topology.ifindex;
    return index_find(&graph->links->by_macvlan_on, ifindex).place != NO_PLACE;
}

static bool filters_only_egress(const struct tally_graph *graph, const struct tally_node *node)
{
    return hook_may_filter(graph->from, node, STAT_TX) &&
           !hook_may_filter(graph->from, node, STAT_RX);
}

/* 0 if it is not known. */
static unsigned peer_mtu(const struct tally_graph *graph, const struct tally_node *node)
{
    const struct device_state *link = node->device;
    const struct monitor *monitor = graph->from->monitor;
    const struct solver *solver = &graph->solver;
    const char *told = device_state_property(link, "peer mtu");
    if (told)
        return (unsigned)strtoul(told, NULL, 10);
    size_t peer = index_find(&graph->links->by_ifindex, (uint32_t)link->topology.peer).place;
    if (peer != NO_PLACE)
        return monitor->device_states[peer].device->mtu;
    for (size_t i = 0; link->removed && i < solver->echo_count; i++) {
        const struct tally_node *echo = &graph->nodes[solver->echoes[i].node];
        if (&graph->nodes[solver->echoes[i].origin] == node && echo->tally == T_RX_DROPPED)
            return echo->device->device->mtu;
    }
    return 0;
}

static bool has_narrower_peer(const struct tally_graph *graph, const struct tally_node *node)
{
    const struct device_state *link = node->device;
    unsigned mtu = peer_mtu(graph, node);
    return mtu && mtu < link->device->mtu &&
           (link->removed ||
            link->device->carrier_losses == link->carrier_losses_at[graph->from->mark]);
}

static bool has_wider_peer(const struct tally_graph *graph, const struct tally_node *node)
{
    return peer_mtu(graph, node) > node->device->device->mtu;
}

static bool has_whole_qdiscs(const struct baseline_view *from, const struct device_state *device)
{
    const struct source_track *qdiscs = device_state_role_track(device, SOURCE_ROLE_QDISC);
    if (!qdiscs || block_is_failing(qdiscs->block))
        return false;
    for (size_t i = 0; i < track_stat_count(qdiscs); i++) {
        struct row row = row_at(from, device, qdiscs, i);
        if (row.decl->trouble == STAT_DROP && row_is_lower_bound(&row))
            return false;
    }
    return true;
}

static enum refusals refusals_of(const struct baseline_view *from,
                                 const struct device_state *device)
{
    return !device_state_name(device) || device->device->origin != ORIGIN_KERNEL ||
                   (has_whole_qdiscs(from, device) &&
                    device_state_role_track(device, SOURCE_ROLE_LINK))
               ? REFUSALS_ALL_READ
               : REFUSALS_MISSED;
}

static enum refusals refusals_in_namespace(const struct baseline_view *from,
                                           struct link_index *links)
{
    for (size_t i = 0; i < links->count; i++) {
        struct link_facts *link = &links->facts[i];
        if (link->netns_id != from->netns_id)
            continue;
        if (link->refusals == REFUSALS_UNKNOWN)
            link->refusals = refusals_of(from, &from->monitor->device_states[i]);
        if (link->refusals == REFUSALS_MISSED)
            return REFUSALS_MISSED;
    }
    return REFUSALS_ALL_READ;
}

static bool misses_some_refusals(const struct tally_graph *graph, const struct tally_node *node)
{
    const struct baseline_view *from = graph->from;
    const struct monitor *monitor = from->monitor;
    (void)node;
    if (monitor->devices->unwatched || monitor->devices->topology_count == 0 ||
        monitor->marks[from->mark].forgotten.short_devices)
        return true;
    struct link_index *links = graph->links;
    if (links->refusals == REFUSALS_UNKNOWN || links->refusals_netns_id != from->netns_id)
        links->refusals = refusals_in_namespace(from, links);
    links->refusals_netns_id = from->netns_id;
    return links->refusals == REFUSALS_MISSED ||
           row_highest_level(host_row(from, "uncounted_link")) > 0;
}

static bool sends_through_unread_link(const struct tally_graph *graph,
                                      const struct tally_node *node)
{
    return node->device->topology.lower && misses_some_refusals(graph, node);
}

/* If nothing below it refused them, it never wrapped them. */
static bool lacks_forwarding_entry(const struct tally_graph *graph, const struct tally_node *node)
{
    const char *underlay = device_state_property(node->device, "underlay");
    if (strcmp(node->device->device->kind, "vxlan") != 0)
        return false;
    return (underlay && strcmp(underlay, "none") == 0) ||
           !(has_rest(graph, T_OUTPUT_BALANCE4) || misses_some_refusals(graph, node));
}

/* The first packet that is too big lowers the route's MTU, and IP refuses the later ones. */
static bool found_smaller_path(const struct tally_graph *graph, const struct tally_node *node)
{
    (void)node;
    return solved(graph, T_FRAG_FAILS4, NULL) || solved(graph, T_FRAG_FAILS6, NULL);
}

static const struct hint {
    enum tally tally;
    enum loss_cause before, after;
    hint_test *applies;
} hints[] = {
    {T_HEADER4, BAD_PACKET, TTL_EXPIRED, owed_time_exceeded},
    {T_HEADER6, BAD_PACKET, TTL_EXPIRED, owed_time_exceeded},
    {T_NO_ROUTE6, NO_ROUTE_IN, ROUTE_REJECTED, has_rejecting_routes},
    {T_DISCARD6, IP_DISCARD, IPV6_OFF, has_link_without_ipv6},
    {T_RING, RING_FULL, RING_STARVED, failed_to_refill},
    {T_OVERRUNS, RING_FULL, RING_STARVED, failed_to_refill},
    {T_RX_FIFO, RING_FULL, RING_STARVED, failed_to_refill},
    {T_MISSED, MISSED, MISSED_STARVED, failed_to_refill},
    {T_RX_DROPPED, RX_DROPPED, RX_DROPPED_BY_MACVLAN, has_macvlans},
    {T_RX_DROPPED, RX_DROPPED, RX_DROPPED_OR_TOO_BIG, has_wider_peer},
    {T_TC_HOOK, TC_INGRESS, TC_EGRESS, filters_only_egress},
    {T_TX_DROPPED, TX_DRIVER, PEER_MTU, has_narrower_peer},
    {T_TX_DROPPED, TX_DRIVER, LOWER_REFUSED, sends_through_unread_link},
    {T_TUNNEL_DROPPED, TUNNEL_REFUSED, TUNNEL_NO_PEER, lacks_forwarding_entry},
    {T_TX_ERRORS, TUNNEL_ERROR, TUNNEL_TOO_BIG, found_smaller_path},
    {T_SEND_BUFFER, SEND_FULL, SEND_UNPLACED, misses_some_refusals},
};

enum loss_cause hinted_cause(const struct tally_graph *graph, uint32_t index)
{
    const struct tally_node *node = &graph->nodes[index];
    const struct baseline_view from = view_inside(graph->from, node->device);
    struct tally_graph inside = *graph;
    inside.from = &from;
    enum loss_cause cause = node->rule ? rule_cause(node->rule) : tally_causes[node->tally];
    for (const struct hint *hint = hints; hint < hints + COUNT_OF(hints); hint++)
        if (hint->tally == node->tally && hint->before == cause && hint->applies(&inside, node))
            return hint->after;
    return cause;
}

enum loss_cause cause_before_hints(enum loss_cause cause)
{
    for (const struct hint *hint = hints; hint < hints + COUNT_OF(hints); hint++)
        if (hint->after == cause)
            return hint->before;
    return cause;
}
