/* What one device's findings ask of all the others, indexed so that none needs a pass over them. */
#ifndef ANALYSIS_LOSS_READINGS_LINK_FACTS_H
#define ANALYSIS_LOSS_READINGS_LINK_FACTS_H

#include "analysis/index.h"
#include "monitor/monitor.h"

enum refusals { REFUSALS_UNKNOWN, REFUSALS_ALL_READ, REFUSALS_MISSED };

struct link_facts {
    int ifindex, master;
    int macvlan_on; /* the link below it, if it is a macvlan */
    uint32_t netns_id;
    enum refusals refusals; /* worked out when a hint first asks */
};

/* Its places are those of the monitor's device states. All zeros is empty. */
struct link_index {
    struct link_facts *facts;
    size_t count;
    struct index by_ifindex, by_master, by_macvlan_on;
    bool is_indexed;
    /* Of all the links of the namespace that a hint asked about last. */
    enum refusals refusals;
    uint32_t refusals_netns_id;
};

/* To follow a monitor: resize it, set each device that is new or has changed, then update it. */
void link_index_resize(struct link_index *links, size_t count);
void link_index_set(struct link_index *links, size_t place, const struct device_state *device);
void link_index_update(struct link_index *links);

struct link_index link_index_of(const struct monitor *monitor);
void link_index_free(struct link_index *links);

#endif
