#include "analysis/loss/readings/link_facts.h"

#include "util/alloc.h"
#include "util/text.h"

struct link_facts link_facts_of(const struct device_state *device)
{
    const struct link_topology *own = &device->topology;
    bool is_macvlan = own->lower && text_matches("macvlan|macvtap", device->device->kind);
    return (struct link_facts){own->ifindex, own->master, is_macvlan ? own->lower : 0,
                               device->device->netns_id, REFUSALS_UNKNOWN};
}

struct link_facts *link_facts_of_all(const struct monitor *monitor)
{
    struct link_facts *links = xcalloc(monitor->device_state_count, sizeof *links);
    for (size_t i = 0; i < monitor->device_state_count; i++)
        links[i] = link_facts_of(&monitor->device_states[i]);
    return links;
}
