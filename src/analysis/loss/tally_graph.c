#include "analysis/loss/tally_graph.h"

#include <stdlib.h>

#include "analysis/loss/balances.h"
#include "analysis/loss/host_stats.h"
#include "analysis/loss/readings/read_skew.h"
#include "stats/combine.h"
#include "util/alloc.h"

const struct device_state forgotten_links = {.removed = true,
                                             .id = NO_DEVICE,
                                             .device = &(const struct device){.id = NO_DEVICE},
                                             .details =
                                                 &(const struct device_details){.speed_mbit = 0},
                                             .topology = {.ifindex = -1, .peer = -1}};

/*
 * What has fewer echoes to choose from chooses first. Of the senders, netfilter and IPsec have only
 * tunnels, where a link also has the sockets.
 */
static unsigned rank_of(enum tally tally)
{
    return tally >= T_RULE_INPUT && tally <= T_IPSEC_OUT_POLICY && tally != T_RULE_EGRESS
               ? tally
               : TALLY_COUNT + tally;
}

struct tally_node *tally_graph_add(struct tally_graph *graph, struct tally_node node)
{
    if (node.reading.count == 0)
        return NULL;
    if (graph->count == 0)
        index_reset(&graph->by_tally, graph->from->monitor->device_state_count);
    index_add(&graph->by_tally, tally_key(node.tally, node.device->device->netns_id), graph->count);
    solver_add(&graph->solver, node.reading.count, rank_of(node.tally));
    struct tally_node *added = APPEND(graph->nodes, graph->count, graph->capacity);
    *added = node;
    return added;
}

void tally_graph_free(struct tally_graph *graph)
{
    free(graph->nodes);
    index_free(&graph->by_tally);
    solver_free(&graph->solver);
}

static struct stat_value larger(struct stat_value a, struct stat_value b)
{
    return b.count > a.count ? b : a;
}

/* The peak of a sum is not known, but that of its parts together is never less. */
static struct stat_value add_with_peaks(struct stat_value a, struct stat_value b)
{
    return stat_combine(STAT_COUNTER, STAT_SUM, (const struct stat_value[]){a, b}, 2);
}

struct stat_value view_reading(const struct loss_match *first, const struct loss_match *last,
                               const struct loss_match **end)
{
    struct stat_value of_device = stat_absent();
    struct stat_value of_queues = stat_absent();
    struct stat_value of_queue = stat_absent();
    struct stat_value of_departed_queues = stat_absent();
    const struct loss_match *at = first;
    for (; at < last && at->rule == first->rule && at->row.track == first->row.track; at++) {
        const struct stat_decl *decl = at->row.decl;
        if (at > first && decl->queue != at[-1].row.decl->queue) {
            of_queues = add_with_peaks(of_queues, of_queue);
            of_queue = stat_absent();
        }
        struct stat_value *sum = decl->queue == STAT_NONE ? &of_device : &of_queue;
        if (decl->remainder == STAT_SUM_OF_QUEUES)
            sum = &of_departed_queues;
        if (decl->shard_of == STAT_NONE)
            *sum = (first->rule->may_overlap ? larger : add_with_peaks)(*sum, at->row.value);
    }
    *end = at;
    of_queues = add_with_peaks(of_queues, of_departed_queues);
    return larger(of_device, add_with_peaks(of_queues, of_queue));
}

/* A bond adds its members' link counters to its own, each under the same name. */
static void take_off_members(struct tally_node *bond, const struct tally_graph *graph,
                             const struct loss_match *first, const struct loss_match *end)
{
    const struct baseline_view *from = graph->from;
    const struct monitor *monitor = from->monitor;
    struct stat_value *own = &bond->reading;
    FOR_EACH_PLACE(link, &graph->links->by_master, (uint32_t)bond->device->topology.ifindex) {
        const struct device_state *member = &monitor->device_states[link.place];
        struct stat_value held = stat_absent();
        for (const struct loss_match *at = first; at < end; at++)
            held = (first->rule->may_overlap ? larger : add_with_peaks)(
                held, row_in_role(from, member, SOURCE_ROLE_LINK, at->row.decl->name).value);
        if (held.count == 0)
            continue;
        own->count -= held.count < own->count ? held.count : own->count;
        own->rate = own->rate < held.rate ? 0 : own->rate - held.rate;
        /* Unless one dump had them all, each link was asked for by itself. */
        const struct source_track *track = device_state_role_track(member, SOURCE_ROLE_LINK);
        double seconds = 0;
        if (held.raw != held.count && !track->ended)
            seconds =
                seconds_from_to(window_at_mark(from, bond->track), window_at_mark(from, track));
        if (counter_may_move(from, track, &held) || counter_may_move(from, bond->track, own))
            seconds += track->ended ? 0 : seconds_from_to(track->window, bond->track->window);
        bond->doubt += counter_top_rate(from, track, &held) * seconds;
    }
}

static bool lists(const uint8_t tallies[MAX_HELD], enum tally tally)
{
    for (size_t i = 0; i < MAX_HELD && tallies[i]; i++)
        if (tallies[i] == tally)
            return true;
    return false;
}

/* NOLINTNEXTLINE(misc-no-recursion): no tally holds itself, which a test checks. */
static bool covers(const struct tally_node *nodes, size_t count, const uint8_t tallies[MAX_HELD],
                   enum tally tally)
{
    for (const struct tally_node *node = nodes; node < nodes + count; node++)
        if (lists(tallies, node->tally) &&
            (node->tally == tally || covers(nodes, count, node->rule->holds, tally)))
            return true;
    return false;
}

static void add_own_edges(struct tally_graph *graph, uint32_t first)
{
    const struct tally_node *nodes = graph->nodes + first;
    size_t count = graph->count - first;
    for (uint32_t whole = first; whole < graph->count; whole++) {
        const struct loss_rule *rule = graph->nodes[whole].rule;
        for (uint32_t part = first; part < graph->count; part++) {
            if (part == whole)
                continue;
            if (covers(nodes, count, rule->holds, graph->nodes[part].tally))
                solver_add_part(&graph->solver, part, whole);
            else if (covers(nodes, count, rule->may_hold, graph->nodes[part].tally))
                solver_add_echo(&graph->solver, part, whole, ECHO_ALONE);
        }
    }
}

void tally_graph_add_device(struct tally_graph *graph, const struct loss_matches *matches)
{
    const struct loss_match *last = matches->list + matches->count;
    uint32_t first_node = (uint32_t)graph->count;
    for (const struct loss_match *at = matches->list; at < last;) {
        const struct loss_match *views = at;
        struct tally_node largest = {0};
        while (at < last && at->rule->tally == views->rule->tally) {
            const struct loss_match *first = at;
            struct tally_node view = {first->rule->tally, first->row.device_state, first->rule,
                                      first->row.track, .reading = view_reading(first, last, &at)};
            if (view.device->topology.counts_members &&
                view.track->traits->role == SOURCE_ROLE_LINK)
                take_off_members(&view, graph, first, at);
            if (view.reading.count > largest.reading.count)
                largest = view;
        }
        largest.views = views;
        largest.view_count = (size_t)(at - views);
        tally_graph_add(graph, largest);
    }
    if (graph->count > first_node)
        add_own_edges(graph, first_node);
}

/*
 * Upper bounds, which stand only as far as another count confirms them. A packet that is too big
 * earns an ICMP error that is never rate-limited, and a refused fragment earns none. The count of
 * martians is of the whole host, so it names nothing that a rule or route here may have dropped.
 */
static const struct bound {
    enum tally tally;
    const char *needs; /* the counter that must have moved */
    struct counter_sum sum;
} bounds[] = {
    {T_TOO_BIG4,
     "IpFragFails",
     {{"IcmpOutDestUnreachs", "IcmpOutTimeExcds", "IcmpOutRateLimitHost", "IcmpOutRateLimitGlobal",
       "IpExtInCsumErrors"},
      {"UdpNoPorts", "IpExtInNoRoutes", "IpInHdrErrors", "IpInUnknownProtos", "IpReasmTimeout"}}},
    {T_TOO_BIG6, "Ip6FragFails", {{"Ip6InTooBigErrors"}, {NULL}}},
    {T_MARTIAN, "martians", {{"martians"}, {"TcpExtIPReversePathFilter"}}},
};

void tally_graph_add_sums(struct tally_graph *graph, const struct baseline_view *from)
{
    const struct device_state *host = namespace_state(from);
    for (const struct bound *bound = bounds; bound < bounds + COUNT_OF(bounds); bound++) {
        if (!host_count(from, bound->needs) ||
            (bound->tally == T_MARTIAN && balance_may_drop(from, IP4_INPUT)))
            continue;
        struct host_sum sum = host_sum_of(from, &bound->sum);
        if (tally_graph_add(graph, (struct tally_node){bound->tally, host, .reading = sum.value}))
            graph->solver.nodes[graph->count - 1].only_if_echoed = true;
    }
    size_t before = graph->count;
    for (enum ip_balance balance = 0; balance < IP_BALANCE_COUNT; balance++) {
        struct balance_reading read = balance_read(from, balance);
        tally_graph_add(graph,
                        (struct tally_node){T_INPUT_BALANCE4 + balance, host, .track = read.track,
                                            .reading = read.missing, .doubt = read.doubt,
                                            .doubt_is_gap = read.doubt_is_gap});
    }
    int64_t waiting = graph->count > before ? row_level(host_row(from, "nfqueue_waiting")) : 0;
    if (waiting > 0)
        tally_graph_add(graph, (struct tally_node){T_NFQUEUE_WAITING, host,
                                                   .reading.count = (uint64_t)waiting});
}
