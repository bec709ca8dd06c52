#include "analysis/stacking.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

struct link_state {
    bool is_wanted;
    bool is_held;    /* a wanted master counts all that it does */
    bool is_covered; /* something below it counts its packets */
};

static bool is_seen(const struct link_state *state)
{
    return state->is_wanted || state->is_held || state->is_covered;
}

static bool set_if(bool *flag, bool reason)
{
    bool is_change = reason && !*flag;
    *flag |= reason;
    return is_change;
}

/* These two go one level further each time, and are false once there is no more to do. */
static bool spread_holding(const struct device_list *links, struct link_state *states)
{
    bool spread = false;
    for (size_t i = 0; i < links->topology_count; i++) {
        size_t master = device_list_topology_place(links, links->topologies[i].master);
        if (master < links->topology_count && links->topologies[master].counts_members)
            spread |=
                set_if(&states[i].is_held, states[master].is_wanted || states[master].is_held);
    }
    return spread;
}

static bool spread_covering(const struct device_list *links, struct link_state *states)
{
    bool spread = false;
    for (size_t i = 0; i < links->topology_count; i++) {
        struct link_state *state = &states[i];
        size_t master = device_list_topology_place(links, links->topologies[i].master);
        spread |=
            set_if(&state->is_covered,
                   is_seen(&states[device_list_topology_place(links, links->topologies[i].lower)]));
        if (master < links->topology_count)
            spread |= set_if(&states[master].is_covered,
                             state->is_held ? state->is_covered : is_seen(state));
    }
    return spread;
}

/* What a bridge forwards to such an end was counted when it came in on another port. */
static bool is_far_end_of_port(const struct device_list *links, const struct link_state *states,
                               int ifindex)
{
    struct link_topology topology = device_list_topology(links, ifindex);
    if (topology.master || !states[device_list_topology_place(links, topology.peer)].is_wanted)
        return false;
    /* Of a pair that reaches into another namespace, the end nearer to home stands for both. */
    return device_list_topology(links, topology.peer).master ||
           (ifindex < 0 && ifindex < topology.peer);
}

/* The links that a tunnel may run over. It does not run over the other ports of its own bridge. */
struct carriers {
    bool exist;
    int common_master; /* or 0 */
};

static bool runs_over_others(const struct device *device)
{
    return device_is_tunnel(device) || device->is_plain_tap;
}

static bool may_carry_tunnels(const struct device *device)
{
    return device->origin == ORIGIN_KERNEL && !runs_over_others(device) &&
           strcmp(device->kind, "loopback") != 0;
}

static void add_carrier(struct carriers *carriers, int master)
{
    carriers->common_master = !carriers->exist || carriers->common_master == master ? master : 0;
    carriers->exist = true;
}

/* Which ports are its members is not known, so any of its program's may be. */
static bool may_repeat_ports(const struct device *device, const struct stacked_device *devices,
                             size_t count)
{
    const char *slash = device->is_over_ports ? strrchr(device->name, '/') : NULL;
    for (size_t i = 0; slash && i < count; i++)
        if (!devices[i].device->is_over_ports &&
            strncmp(devices[i].device->name, device->name, (size_t)(slash + 1 - device->name)) == 0)
            return true;
    return false;
}

void stacking_choose(const struct device_list *links, struct stacked_device *devices, size_t count)
{
    struct link_state *states = xcalloc(links->topology_count + 1, sizeof *states);
    for (size_t i = 0; i < count; i++)
        states[device_list_topology_place(links, device_link_key(devices[i].device))].is_wanted =
            true;
    states[links->topology_count].is_wanted = false;
    while (spread_holding(links, states))
        continue;
    while (spread_covering(links, states))
        continue;

    struct carriers carriers = {0};
    for (size_t i = 0; i < count; i++) {
        const struct device *device = devices[i].device;
        const struct link_state *state =
            &states[device_list_topology_place(links, device_link_key(device))];
        devices[i].is_held = state->is_held || may_repeat_ports(device, devices, count);
        devices[i].is_counted = !devices[i].is_held && !state->is_covered &&
                                !is_far_end_of_port(links, states, device_link_key(device));
        if (devices[i].is_counted && may_carry_tunnels(device))
            add_carrier(&carriers, device_list_topology(links, device_link_key(device)).master);
    }
    for (size_t i = 0; carriers.exist && i < count; i++) {
        int master = device_list_topology(links, device_link_key(devices[i].device)).master;
        if (runs_over_others(devices[i].device))
            devices[i].is_counted &= master && master == carriers.common_master;
    }
    free(states);
}
