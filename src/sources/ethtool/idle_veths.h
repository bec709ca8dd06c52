/*
 * A veth's `ethtool -S` counts only packets that its link counters count too. So one dump of those
 * tells which of many veths still read zero, and saves taking the rtnl lock for each.
 */
#ifndef SOURCES_ETHTOOL_IDLE_VETHS_H
#define SOURCES_ETHTOOL_IDLE_VETHS_H

#include "sources/api/source.h"
#include "sources/kernel/netlink.h"

/* All zeros is the start. */
struct idle_veths {
    struct netlink netlink;
    struct link_sum *sums; /* of this round's dump, in order of ifindex */
    size_t count, capacity, next;
    struct read_window window;
    size_t at_zero; /* how many veths have been found so in this round */
};

/* What is kept for each veth. All zeros is the start. */
struct idle_veth {
    uint64_t link_sum; /* from before its last reading */
    uint32_t peer_ifindex;
    bool is_at_zero, has_link_sum;
};

void idle_veths_prepare(struct idle_veths *veths, const struct device_list *devices);
void idle_veths_free(struct idle_veths *veths);

/* Fills in the readings and their window, if they cannot have changed. */
bool idle_veth_recall(struct idle_veths *veths, struct idle_veth *veth, struct source_call *call,
                      struct stat_reading *readings, size_t count);
/* Follows each reading that was made instead. */
void idle_veth_note(struct idle_veths *veths, struct idle_veth *veth,
                    const struct stat_reading *readings, size_t count);

#endif
