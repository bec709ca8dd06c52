#include "frame/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

struct device_list *device_list_new(size_t count)
{
    struct device_list *list = xcalloc(1, sizeof *list + count * sizeof list->devices[0]);
    atomic_init(&list->references, 1);
    list->count = count;
    return list;
}

struct device_list *device_list_ref(struct device_list *list)
{
    atomic_fetch_add(&list->references, 1);
    return list;
}

void device_list_unref(struct device_list *list)
{
    if (!list || atomic_fetch_sub(&list->references, 1) != 1)
        return;
    free(list->topologies);
    free(list->labels);
    free(list->removed);
    free(list);
}

static bool has_name(const struct device_list *list, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(list->devices[i].name, name) == 0)
            return true;
    return false;
}

struct device_list *device_list_extend(struct device_list *list, const struct device_list *more)
{
    struct device_list *both = device_list_new(list->count + more->count);
    both->unwatched = list->unwatched;
    both->topology_count = list->topology_count;
    both->topologies = xmemdup(list->topologies, list->topology_count * sizeof *list->topologies);
    memcpy(both->devices, list->devices, list->count * sizeof list->devices[0]);
    for (size_t i = 0; i < more->count; i++) {
        struct device *device = &both->devices[list->count + i];
        *device = more->devices[i];
        for (unsigned number = 2; has_name(both, list->count, device->name); number++)
            snprintf(device->name, sizeof device->name, "%.52s#%u", more->devices[i].name, number);
    }
    device_list_unref(list);
    return both;
}

static int compare_id(const void *key, const void *element)
{
    uint32_t id = *(const uint32_t *)key;
    const struct device *device = element;
    return (id > device->id) - (id < device->id);
}

const struct device *device_list_find(const struct device_list *list, uint32_t id)
{
    return bsearch(&id, list->devices, list->count, sizeof list->devices[0], compare_id);
}

static int compare_removed(const void *key, const void *element)
{
    uint32_t id = *(const uint32_t *)key;
    const struct removed_link *link = element;
    return (id > link->id) - (id < link->id);
}

const struct removed_link *device_list_removed(const struct device_list *list, uint32_t id)
{
    if (list->removed_count == 0)
        return NULL;
    return bsearch(&id, list->removed, list->removed_count, sizeof *list->removed, compare_removed);
}

static int compare_ifindex(const void *key, const void *element)
{
    int ifindex = *(const int *)key;
    const struct link_topology *topology = element;
    return (ifindex > topology->ifindex) - (ifindex < topology->ifindex);
}

const struct link_label *device_list_label(const struct device_list *list, int ifindex)
{
    size_t place = device_list_topology_place(list, ifindex);
    return list->labels && place < list->topology_count ? &list->labels[place] : NULL;
}

size_t device_list_topology_place(const struct device_list *list, int ifindex)
{
    const struct link_topology *topology =
        ifindex && list->topology_count ? bsearch(&ifindex, list->topologies, list->topology_count,
                                                  sizeof *topology, compare_ifindex)
                                        : NULL;
    return topology ? (size_t)(topology - list->topologies) : list->topology_count;
}

struct link_topology device_list_topology(const struct device_list *list, int ifindex)
{
    size_t place = device_list_topology_place(list, ifindex);
    return place < list->topology_count ? list->topologies[place] : (struct link_topology){0};
}

bool device_details_equal(const struct device_details *a, const struct device_details *b)
{
    return strcmp(a->driver, b->driver) == 0 && strcmp(a->version, b->version) == 0 &&
           strcmp(a->firmware, b->firmware) == 0 && strcmp(a->bus, b->bus) == 0 &&
           a->speed_mbit == b->speed_mbit && a->speed_nominal == b->speed_nominal &&
           a->half_duplex == b->half_duplex && a->single_frames == b->single_frames &&
           a->link_fcs == b->link_fcs && a->rx_ring == b->rx_ring &&
           a->rx_ring_max == b->rx_ring_max && a->tx_ring == b->tx_ring &&
           a->tx_ring_max == b->tx_ring_max && a->rx_queues == b->rx_queues &&
           a->rx_queues_max == b->rx_queues_max && a->tx_queues == b->tx_queues &&
           a->tx_queues_max == b->tx_queues_max && a->known_offloads == b->known_offloads &&
           a->offloads == b->offloads && a->rx_usecs == b->rx_usecs &&
           a->rx_frames == b->rx_frames && a->tx_usecs == b->tx_usecs &&
           a->tx_frames == b->tx_frames && a->knows_coalescing == b->knows_coalescing &&
           a->adaptive_rx == b->adaptive_rx && a->adaptive_tx == b->adaptive_tx &&
           a->knows_pause == b->knows_pause && a->pause_autoneg == b->pause_autoneg &&
           a->pause_rx == b->pause_rx && a->pause_tx == b->pause_tx;
}

enum trait {
    OVER_HARDWARE = 1 << 0, /* passes on the counters of hardware */
    COUNTS_MEMBERS = 1 << 1,
    STACKED = 1 << 2, /* its IFLA_LINK is a lower link */
    PAIRED = 1 << 3,  /* its IFLA_LINK is its other end */
    TUNNEL = 1 << 4,
    OMITS_RX_HEADER = 1 << 5,
};

/* Hardware has no kind. As a master, it is a failover pair such as hv_netvsc and its VF. */
static const struct {
    const char *kind;
    unsigned traits;
} kinds[] = {
    {"", OVER_HARDWARE | COUNTS_MEMBERS},
    {"bond", OVER_HARDWARE | COUNTS_MEMBERS},
    {"team", OVER_HARDWARE | COUNTS_MEMBERS | OMITS_RX_HEADER},
    {"bridge", OMITS_RX_HEADER},
    {"dsa", OVER_HARDWARE | STACKED},
    {"ipoib", OVER_HARDWARE},
    {"can", OVER_HARDWARE},
    {"veth", PAIRED},
    {"netkit", PAIRED},
    {"vlan", STACKED | OMITS_RX_HEADER},
    {"macvlan", STACKED},
    {"macvtap", STACKED},
    {"ipvlan", STACKED},
    {"ipvtap", STACKED},
    {"macsec", STACKED | OMITS_RX_HEADER},
    {"vxlan", TUNNEL | OMITS_RX_HEADER},
    {"geneve", TUNNEL | OMITS_RX_HEADER},
    {"gre", TUNNEL},
    {"gretap", TUNNEL},
    {"erspan", TUNNEL},
    {"ip6gre", TUNNEL},
    {"ip6gretap", TUNNEL | OMITS_RX_HEADER},
    {"ip6erspan", TUNNEL | OMITS_RX_HEADER},
    {"ipip", TUNNEL},
    {"sit", TUNNEL},
    {"ip6tnl", TUNNEL},
    {"vti", TUNNEL},
    {"vti6", TUNNEL},
    {"xfrm", TUNNEL},
    {"wireguard", TUNNEL},
    {"ovpn", TUNNEL},
    {"bareudp", TUNNEL},
    {"gtp", TUNNEL},
    {"ppp", TUNNEL},
    {"ifb", TUNNEL},
};

static bool has_trait(const struct device *device, enum trait trait)
{
    /* Its kind is a word of the program's own, and it may publish only now and then. */
    if (device->origin == ORIGIN_USERSPACE)
        return trait == OVER_HARDWARE;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if ((kinds[i].traits & trait) && strcmp(device->kind, kinds[i].kind) == 0)
            return true;
    return false;
}

bool device_counts_in_software(const struct device *device)
{
    return !has_trait(device, OVER_HARDWARE);
}

bool device_is_tunnel(const struct device *device)
{
    /* A tap, which has the same kind, is usually a guest's NIC. */
    return has_trait(device, TUNNEL) || (device->origin == ORIGIN_KERNEL &&
                                         strcmp(device->kind, "tun") == 0 && !device->ethernet);
}

bool device_is_paired(const struct device *device)
{
    return has_trait(device, PAIRED);
}

bool device_omits_rx_header(const struct device *device)
{
    return has_trait(device, OMITS_RX_HEADER);
}

struct link_topology link_topology_of(const struct device *device, int master, int link)
{
    return (struct link_topology){
        device_link_key(device), master, has_trait(device, STACKED) ? link : 0,
        has_trait(device, PAIRED) ? link : 0, has_trait(device, COUNTS_MEMBERS)};
}

const char *device_status_name(const struct device *device)
{
    if (device->origin == ORIGIN_SAVED)
        return "saved";
    if (device->origin == ORIGIN_USERSPACE && !device->up)
        return "userspace";
    if (!device->up)
        return "down";
    return device->carrier ? "up" : "no carrier";
}
