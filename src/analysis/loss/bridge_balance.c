#include "analysis/loss/bridge_balance.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "util/clock.h"

bool device_is_bridge(const struct device_state *device)
{
    return device->device.origin == ORIGIN_KERNEL && strcmp(device->device.kind, "bridge") == 0;
}

static bool is_port_of(const struct device_state *link, const struct device_state *bridge)
{
    return link->topology.master && link->topology.master == bridge->device.ifindex;
}

bool bridge_is_watched(const struct monitor *monitor, const struct device_state *bridge)
{
    const struct device_list *links = monitor->devices;
    size_t ports = 0;
    if (links->unwatched == 0)
        return true;
    for (size_t i = 0; i < links->topology_count; i++)
        ports += links->topologies[i].master == bridge->device.ifindex;
    for (size_t i = 0; i < monitor->device_state_count; i++) {
        const struct device_state *link = &monitor->device_states[i];
        ports -= ports && is_port_of(link, bridge) && !link->removed && !link->has_left_master;
    }
    return ports == 0;
}

/* Floods only add to what leaves, so this finds too few rather than too many. */
struct bridge_traffic {
    uint64_t in, out;
    double doubt;
    bool is_short;
    const struct device_state *suspect;
};

static uint64_t count_of(struct bridge_traffic *traffic, const struct baseline_view *from,
                         const struct device_state *link, const char *name)
{
    struct row row = row_in_role(from, link, SOURCE_ROLE_LINK, name);
    traffic->is_short |= row_is_lower_bound(&row);
    if (!row.track)
        return 0;
    /* A NIC may show what it sent only seconds later. */
    double behind = device_counts_in_software(&link->device) ? 0 : 2 * fmax(row.value.rate, 0);
    struct read_window window = row.track->window;
    traffic->doubt +=
        behind + fmax(stat_peak_rate(&row.value), 0) * clock_seconds(window.ended - window.begun);
    return row.value.count;
}

static void add_port(struct bridge_traffic *traffic, const struct baseline_view *from,
                     const struct device_state *port)
{
    const struct device *device = &port->device;
    traffic->out += count_of(traffic, from, port, "tx_packets");
    traffic->out += count_of(traffic, from, port, "multicast");
    traffic->out += row_in_role(from, port, SOURCE_ROLE_QDISC, "qlen").value.raw;
    if (port->removed || port->has_left_master)
        return;
    /* A NIC counts frames that GRO then merges, and so shows more than any port can send. */
    if (device_counts_in_software(device) &&
        port->joined_master_at <= from->monitor->marks[from->mark].time)
        traffic->in += count_of(traffic, from, port, "rx_packets");
    if (!device->up || !device->carrier || device->filters_frames ||
        device->carrier_losses != port->carrier_losses_at[from->mark])
        traffic->suspect = port;
}

void bridge_explain(struct gaps *gaps, const struct baseline_view *from,
                    const struct device_state *bridge, const struct findings *findings)
{
    const struct monitor *monitor = from->monitor;
    if (!bridge_is_watched(monitor, bridge) || monitor->marks[from->mark].forgotten.devices)
        return;
    struct bridge_traffic traffic = {.suspect = bridge->device.filters_frames ? bridge : NULL};
    const struct device_state *narrowest = NULL;
    unsigned widest = 0;
    traffic.in = count_of(&traffic, from, bridge, "tx_packets");
    traffic.out = count_of(&traffic, from, bridge, "rx_packets");
    for (size_t i = 0; i < monitor->device_state_count; i++) {
        const struct device_state *port = &monitor->device_states[i];
        if (!is_port_of(port, bridge))
            continue;
        add_port(&traffic, from, port);
        widest = port->device.mtu > widest ? port->device.mtu : widest;
        narrowest = narrowest && narrowest->device.mtu <= port->device.mtu ? narrowest : port;
    }
    if (!traffic.suspect && narrowest && narrowest->device.mtu < widest)
        traffic.suspect = narrowest;
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->list[i];
        if (cause_of(finding)->intent != ONLY_A_WARNING &&
            (is_port_of(finding->device_state, bridge) || finding->cause == FIREWALL_IN ||
             finding->cause == FIREWALL_OUT))
            traffic.out += finding->amount.count;
    }
    if (!traffic.suspect || traffic.is_short ||
        (double)traffic.in <= (double)traffic.out + traffic.doubt)
        return;
    gap_add(gaps, GAP_BRIDGE, bridge, 0,
            "The bridge took in at least %" PRIu64 " frames more than left it. Likely: %s, which "
            "was down, has a smaller MTU or filters frames. See: bridge -d link",
            traffic.in - traffic.out, traffic.suspect->label);
}
