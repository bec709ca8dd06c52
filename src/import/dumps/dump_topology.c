#include "import/dumps/dump_topology.h"

#include <string.h>

#include "util/alloc.h"
#include "util/text.h"

/* The drivers that tell a link's kind. */
static const struct {
    const char *driver, *kind;
} kinds[] = {
    {"veth", "veth"},    {"bonding", "bond"},    {"team", "team"},     {"bridge", "bridge"},
    {"802.1Q*", "vlan"}, {"macvlan", "macvlan"}, {"ipvlan", "ipvlan"}, {"tun", "tun"},
    {"vxlan", "vxlan"},  {"geneve", "geneve"},   {"dummy", "dummy"},
};

static struct link_facts facts_of(struct dumps *dumps, const struct dump_device *device)
{
    return *dumps_link_facts(dumps, device->model->host, device->model->interface);
}

static int index_of(const struct dump_devices *devices, const struct dump_device *beside,
                    const char *name)
{
    for (size_t i = 0; name[0] && i < devices->count; i++) {
        const struct dump *model = devices->list[i].model;
        if (!devices->list[i].is_stack && &devices->list[i] != beside &&
            strcmp(model->interface, name) == 0 &&
            !names_conflict(model->host, beside->model->host))
            return (int)i + 1;
    }
    return 0;
}

static void describe(struct dump_device *device, const struct link_facts *facts)
{
    struct device_details *details = &device->details;
    text_copy(device->kind, sizeof device->kind, facts->kind);
    for (size_t i = 0; !device->kind[0] && i < COUNT_OF(kinds); i++)
        if (text_matches(kinds[i].driver, details->driver))
            text_copy(device->kind, sizeof device->kind, kinds[i].kind);
    device->has_no_qdisc = facts->was_noop && !facts->was_not_noop;
    bool says_nothing = !facts->tells_master && !facts->tells_membership;
    if (!device->kind[0] &&
        (facts->is_bond || (says_nothing && text_matches("bond%", device->model->interface))))
        text_copy(device->kind, sizeof device->kind, "bond");
    details->rx_ring = facts->settings.rx_ring;
    details->rx_ring_max = facts->settings.rx_ring_max;
    details->tx_ring = facts->settings.tx_ring;
    details->tx_ring_max = facts->settings.tx_ring_max;
    details->rx_queues = facts->settings.rx_queues;
    details->rx_queues_max = facts->settings.rx_queues_max;
    details->tx_queues = facts->settings.tx_queues;
    details->tx_queues_max = facts->settings.tx_queues_max;
}

/* ifconfig tells that a link is in a bond but not in which, and /proc/net/dev not even that. */
static int guess_bond(const struct dump_devices *devices, struct dumps *dumps,
                      const struct dump_device *member, const struct link_facts *facts)
{
    bool may_be_member =
        facts->tells_membership
            ? facts->is_member
            : !member->kind[0] && text_matches("e*|p%p%", facts->name) && !strchr(facts->name, '.');
    int found = 0;
    size_t bonds = 0;
    for (size_t i = 0; may_be_member && i < devices->count; i++) {
        const struct dump_device *bond = &devices->list[i];
        if (strcmp(bond->kind, "bond") == 0 && bond != member &&
            !names_conflict(bond->model->host, member->model->host)) {
            found = (int)i + 1;
            bonds++;
        }
    }
    if (bonds > 1)
        dumps_add_gap(dumps, (struct text_place){.file = member->model->place.file},
                      "does not say which bond each link is in, so a bond may repeat its members' "
                      "losses; `ip -s link` does say");
    return bonds == 1 ? found : 0;
}

void dump_topology_find(struct dump_devices *devices, struct dumps *dumps)
{
    struct dump_device *end = devices->list + devices->count;
    for (struct dump_device *device = devices->list; device < end; device++) {
        const struct link_facts facts = facts_of(dumps, device);
        if (!device->is_stack)
            describe(device, &facts);
    }
    for (struct dump_device *device = devices->list; device < end; device++) {
        const struct link_facts facts = facts_of(dumps, device);
        struct link_topology *topology = &device->topology;
        topology->ifindex = (int)(device - devices->list) + 1;
        if (device->is_stack)
            continue;
        topology->counts_members = text_matches("bond|team", device->kind);
        topology->master = facts.tells_master ? index_of(devices, device, facts.master)
                                              : guess_bond(devices, dumps, device, &facts);
        int other = index_of(devices, device, facts.lower);
        bool is_pair =
            other && strcmp(facts_of(dumps, &devices->list[other - 1]).lower, facts.name) == 0;
        *(is_pair ? &topology->peer : &topology->lower) = other;
        if (is_pair && !device->kind[0])
            text_copy(device->kind, sizeof device->kind, "veth");
        devices->are_stacked |= topology->master || other;
    }
}
