#include "analysis/loss/readings/link_facts.h"

#include <stdlib.h>

#include "util/alloc.h"
#include "util/text.h"

static struct link_facts link_facts_of(const struct device_state *device)
{
    const struct link_topology *own = &device->topology;
    bool is_macvlan = own->lower && text_matches("macvlan|macvtap", device->device->kind);
    return (struct link_facts){own->ifindex, own->master, is_macvlan ? own->lower : 0,
                               device->device->netns_id, REFUSALS_UNKNOWN};
}

void link_index_resize(struct link_index *links, size_t count)
{
    if (count == links->count)
        return;
    links->facts = must_have(reallocarray(links->facts, count + 1, sizeof *links->facts));
    for (size_t i = links->count; i < count; i++)
        links->facts[i] = (struct link_facts){0};
    links->count = count;
    links->is_indexed = false;
}

void link_index_set(struct link_index *links, size_t place, const struct device_state *device)
{
    struct link_facts now = link_facts_of(device);
    struct link_facts *kept = &links->facts[place];
    links->is_indexed &= now.ifindex == kept->ifindex && now.master == kept->master &&
                         now.macvlan_on == kept->macvlan_on;
    links->refusals = REFUSALS_UNKNOWN;
    *kept = now;
}

static void add_if_any(struct index *index, int ifindex, size_t place)
{
    if (ifindex)
        index_add(index, (uint32_t)ifindex, place);
}

void link_index_update(struct link_index *links)
{
    if (links->is_indexed)
        return;
    index_reset(&links->by_ifindex, links->count);
    index_reset(&links->by_master, links->count);
    index_reset(&links->by_macvlan_on, links->count);
    for (size_t i = 0; i < links->count; i++) {
        add_if_any(&links->by_ifindex, links->facts[i].ifindex, i);
        add_if_any(&links->by_master, links->facts[i].master, i);
        add_if_any(&links->by_macvlan_on, links->facts[i].macvlan_on, i);
    }
    links->is_indexed = true;
}

struct link_index link_index_of(const struct monitor *monitor)
{
    struct link_index links = {0};
    link_index_resize(&links, monitor->device_state_count);
    for (size_t i = 0; i < links.count; i++)
        link_index_set(&links, i, &monitor->device_states[i]);
    link_index_update(&links);
    return links;
}

void link_index_free(struct link_index *links)
{
    free(links->facts);
    index_free(&links->by_ifindex);
    index_free(&links->by_master);
    index_free(&links->by_macvlan_on);
}
