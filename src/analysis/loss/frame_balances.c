#include "analysis/loss/frame_balances.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "analysis/loss/host_stats.h"
#include "analysis/loss/readings/read_skew.h"
#include "analysis/loss/shares.h"
#include "util/clock.h"
#include "util/text.h"

bool device_is_bridge(const struct device_state *device)
{
    return device->device->origin == ORIGIN_KERNEL && strcmp(device->device->kind, "bridge") == 0;
}

static bool is_port_of(const struct device_state *link, const struct device_state *bridge)
{
    return link->topology.master && link->topology.master == device_link_key(bridge->device);
}

size_t bridge_unread_ports(const struct monitor *monitor, const struct link_index *links,
                           const struct device_state *bridge)
{
    const struct device_list *all = monitor->devices;
    int key = device_link_key(bridge->device);
    size_t ports = 0;
    if (all->unwatched == 0)
        return 0;
    for (size_t i = 0; i < all->topology_count; i++)
        ports += all->topologies[i].master == key;
    FOR_EACH_PLACE(at, &links->by_master, (uint32_t)key) {
        const struct device_state *link = &monitor->device_states[at.place];
        ports -= ports && is_port_of(link, bridge) && !link->removed && !link->has_left_master;
    }
    return ports;
}

/* Other links count what is refused below them, but a bridge tells nobody. */
void bridge_explain_unread(struct gaps *gaps, const struct baseline_view *from,
                           const struct device_state *bridge, size_t ports)
{
    struct buffer command = {0};
    advice_append_command(&command, from, bridge, "ip link show master {dev}");
    gap_add(
        gaps, GAP_NOTHING_WATCHED, bridge, 0,
        "A bridge counts neither what it forwards nor what its ports drop, and %zu of its ports %s "
        "not watched. Add what this lists to the targets: %s",
        ports, ports == 1 ? "is" : "are", buffer_text(&command));
    buffer_free(&command);
}

/* The counters of what came in, or of what left. All zeros has none. */
struct side {
    uint64_t frames;
    bool is_read, is_flooded, may_move;
    double top_rate;
    /* From the latest beginning to the earliest end of their readings, so as a rule backwards. */
    struct read_window now, at_mark;
};

/* Floods only add to what leaves, so this finds too few rather than too many. */
struct frames {
    struct side in, out;
    double doubt;
    bool is_short;
    const struct device_state *suspect;
};

static void narrow(struct read_window *shared, struct read_window window, bool is_first)
{
    if (is_first || window.begun > shared->begun)
        shared->begun = window.begun;
    if (is_first || window.ended < shared->ended)
        shared->ended = window.ended;
}

static void add_row(struct frames *traffic, struct side *side, const struct baseline_view *from,
                    struct row row)
{
    traffic->is_short |= row_is_lower_bound(&row);
    if (!row.track)
        return;
    /* A NIC may show what it sent only seconds later. */
    const struct device_state *link = row.device_state;
    bool may_lag = device_state_name(link) && !device_counts_in_software(link->device);
    bool may_move = counter_may_move(from, row.track, &row.value);
    double top = counter_top_rate(from, row.track, &row.value);
    double rate = may_move && isnan(row.value.rate) ? top : fmax(row.value.rate, 0);
    struct read_window at_mark = window_at_mark(from, row.track);
    double seconds = (may_move ? seconds_from_to(row.track->window, row.track->window) : 0) +
                     (row.value.raw != row.value.count ? seconds_from_to(at_mark, at_mark) : 0);
    traffic->doubt += (may_lag ? 2 * rate : 0) + top * seconds;
    side->frames += row.value.count;
    if (row.track->ended || !row.value.count)
        return;
    narrow(&side->now, row.track->window, !side->is_read);
    narrow(&side->at_mark, at_mark, !side->is_read);
    side->is_read = true;
    side->may_move |= may_move;
    side->is_flooded |= counter_is_flooded(&row.value, top);
    side->top_rate += top;
}

static void add_counter(struct frames *traffic, struct side *side, const struct baseline_view *from,
                        const struct device_state *link, const char *name)
{
    add_row(traffic, side, from, row_in_role(from, link, SOURCE_ROLE_LINK, name));
}

/* For how long what came in was counted, and what left was not. One dump leaves no such time. */
static double seconds_ahead(const struct side *in, const struct side *out)
{
    if (!in->is_flooded || !out->is_read)
        return 0;
    return fmax(clock_seconds(out->at_mark.begun - in->at_mark.ended), 0) +
           (in->may_move ? fmax(clock_seconds(in->now.begun - out->now.ended), 0) : 0);
}

/* 0 unless more came in than reading the counters one after another can explain. */
static uint64_t missing_of(const struct frames *traffic, const struct baseline_view *from,
                           struct gaps *gaps, const struct device_state *owner)
{
    const struct side *in = &traffic->in;
    const struct side *out = &traffic->out;
    double doubt = traffic->doubt + fmin(in->top_rate, out->top_rate) * seconds_ahead(in, out);
    uint64_t missing = traffic->is_short || in->frames < out->frames ? 0 : in->frames - out->frames;
    if ((double)missing > doubt)
        return missing;
    if (from->mean_rates && (double)missing > SLIGHT_SHARE * (double)in->frames)
        gap_add_unsettled(gaps, owner, missing);
    return 0;
}

static bool has_uncounted_rules(const struct baseline_view *from)
{
    return row_level(host_row(from, "uncounted_link")) > 0;
}

static uint64_t dropped_by_rules(const struct baseline_view *from, const struct findings *findings,
                                 const char *counters)
{
    uint64_t dropped = 0;
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->list[i];
        for (size_t at = 0; is_inside(from, finding->device_state) && at < finding->evidence_count;
             at++)
            if (text_matches(counters, finding->evidence[at].decl->name))
                dropped += finding->evidence[at].value.count;
    }
    return dropped;
}

static void add_port(struct frames *traffic, const struct baseline_view *from,
                     const struct device_state *port)
{
    const struct device *device = port->device;
    add_counter(traffic, &traffic->out, from, port, "tx_packets");
    add_counter(traffic, &traffic->out, from, port, "multicast");
    traffic->out.frames += row_in_role(from, port, SOURCE_ROLE_QDISC, "qlen").value.raw;
    if (port->removed || port->has_left_master)
        return;
    /* A NIC counts frames that GRO then merges, and so shows more than any port can send. */
    if (device_counts_in_software(device) &&
        port->joined_master_at <= from->monitor->marks[from->mark].time)
        add_counter(traffic, &traffic->in, from, port, "rx_packets");
    if (!device->up || !device->carrier || device->filters_frames ||
        device->carrier_losses != port->carrier_losses_at[from->mark])
        traffic->suspect = port;
}

void bridge_explain(struct gaps *gaps, const struct baseline_view *from,
                    const struct link_index *links, const struct device_state *bridge,
                    const struct findings *findings)
{
    const struct monitor *monitor = from->monitor;
    if (monitor->marks[from->mark].forgotten.devices)
        return;
    struct frames traffic = {.suspect = bridge->device->filters_frames ? bridge : NULL};
    const struct device_state *narrowest = NULL;
    unsigned widest = 0;
    int key = device_link_key(bridge->device);
    add_counter(&traffic, &traffic.in, from, bridge, "tx_packets");
    add_counter(&traffic, &traffic.out, from, bridge, "rx_packets");
    FOR_EACH_PLACE(at, &links->by_master, (uint32_t)key) {
        const struct device_state *port = &monitor->device_states[at.place];
        add_port(&traffic, from, port);
        widest = port->device->mtu > widest ? port->device->mtu : widest;
        narrowest = narrowest && narrowest->device->mtu <= port->device->mtu ? narrowest : port;
    }
    if (!traffic.suspect && narrowest && narrowest->device->mtu < widest)
        traffic.suspect = narrowest;
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->list[i];
        if (cause_of(finding)->intent != ONLY_A_WARNING &&
            is_port_of(finding->device_state, bridge))
            traffic.out.frames += finding->amount.count;
    }
    traffic.out.frames += dropped_by_rules(from, findings, "bridge_drops");
    if (!traffic.suspect && !has_uncounted_rules(from))
        return;
    uint64_t missing = missing_of(&traffic, from, gaps, bridge);
    if (missing && traffic.suspect) {
        struct buffer command = {0};
        advice_append_command(&command, from, bridge, "bridge -d link");
        gap_add(gaps, GAP_BRIDGE, bridge, 0,
                "The bridge took in at least %" PRIu64 " frame%s more than left it. Likely: %s, "
                "which was down, has a smaller MTU or filters frames. See: %s",
                missing, missing == 1 ? "" : "s", traffic.suspect->label, buffer_text(&command));
        buffer_free(&command);
    } else if (missing) {
        gap_add(gaps, GAP_BRIDGE, bridge, 0,
                "The bridge took in at least %" PRIu64 " frame%s more than left it. Likely: a "
                "firewall rule of the bridge or of a port that has no counter.",
                missing, missing == 1 ? "" : "s");
    }
}

/* What is known to have been lost between the links and IP. */
static uint64_t lost_below_ip(const struct baseline_view *from, const struct findings *findings,
                              enum stat_dir dir)
{
    uint64_t lost =
        dropped_by_rules(from, findings, dir == STAT_RX ? "ingress_drops" : "egress_drops");
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->list[i];
        if (cause_of(finding)->intent == ONLY_A_WARNING || cause_of(finding)->dir != dir ||
            !is_inside(from, finding->device_state))
            continue;
        if (finding->scope == SCOPE_DEVICE && (dir == STAT_TX || !loss_is_outside_traffic(finding)))
            lost += finding->amount.count;
    }
    return lost;
}

/* A frame is counted by the lowest link of a stack, and a port's by its master if IP is to get it.
 */
static bool feeds_ip(const struct device_state *link)
{
    return device_counts_in_software(link->device) && !link->topology.lower &&
           !link->topology.master && strcmp(link->device->kind, "ifb") != 0;
}

void device_hooks_explain(struct gaps *gaps, const struct baseline_view *from,
                          const struct findings *findings)
{
    const struct monitor *monitor = from->monitor;
    if (!has_uncounted_rules(from) || !host_row(from, "IpInReceives").decl)
        return;
    struct frames rx = {.out.frames = lost_below_ip(from, findings, STAT_RX)};
    struct frames tx = {.is_short = monitor->devices->unwatched ||
                                    monitor->marks[from->mark].forgotten.devices};
    add_row(&rx, &rx.out, from, host_row(from, "IpInReceives"));
    add_row(&rx, &rx.out, from, host_row(from, "Ip6InReceives"));
    add_row(&tx, &tx.in, from, host_row(from, "IpOutTransmits"));
    add_row(&tx, &tx.in, from, host_row(from, "Ip6OutTransmits"));
    for (size_t i = 0; i < monitor->device_state_count; i++) {
        const struct device_state *link = &monitor->device_states[i];
        if (!device_state_name(link) || link->device->origin != ORIGIN_KERNEL ||
            !is_inside(from, link))
            continue;
        if (feeds_ip(link))
            add_counter(&rx, &rx.in, from, link, "rx_packets");
        add_counter(&tx, &tx.out, from, link, "tx_packets");
        tx.out.frames += row_in_role(from, link, SOURCE_ROLE_QDISC, "qlen").value.raw;
        tx.is_short |= !device_state_role_track(link, SOURCE_ROLE_LINK);
    }
    uint64_t unreceived = missing_of(&rx, from, gaps, namespace_state(from));
    if (unreceived)
        gap_add(gaps, GAP_UNEXPLAINED, namespace_state(from), unreceived,
                "%" PRIu64 " came in on the links and never reached IP. Likely: a firewall rule "
                "at a device's ingress that has no counter; frames that are not IP, such as ARP, "
                "which is harmless.",
                unreceived);
    /* What the links dropped need not have come from IP, so it may not be the same packets. */
    uint64_t unsent = missing_of(&tx, from, gaps, namespace_state(from));
    uint64_t lost = lost_below_ip(from, findings, STAT_TX);
    if (unsent > lost)
        gap_add(gaps, GAP_UNEXPLAINED, namespace_state(from), 0,
                "At least %" PRIu64 " left IP and no link sent them. Likely: a firewall rule at a "
                "device's egress that has no counter.",
                unsent - lost);
    else if (unsent)
        gap_add(gaps, GAP_UNEXPLAINED, namespace_state(from), 0,
                "The links' own drops hide what a firewall rule at a device that has no counter "
                "may drop on the way out. Give it a counter.");
}
