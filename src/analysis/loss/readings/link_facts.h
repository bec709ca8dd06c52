/* What one device's findings ask of all the others, packed so that a pass over them is cheap. */
#ifndef ANALYSIS_LOSS_READINGS_LINK_FACTS_H
#define ANALYSIS_LOSS_READINGS_LINK_FACTS_H

#include "monitor/monitor.h"

enum refusals { REFUSALS_UNKNOWN, REFUSALS_ALL_READ, REFUSALS_MISSED };

/* They are kept in arrays, with one for each of the monitor's device states. */
struct link_facts {
    int ifindex, master;
    int macvlan_on; /* the link below it, if it is a macvlan */
    uint32_t netns_id;
    enum refusals refusals; /* worked out when a hint first asks */
};

struct link_facts link_facts_of(const struct device_state *device);
/* For the caller to free. */
struct link_facts *link_facts_of_all(const struct monitor *monitor);

#endif
