/* The RTM_GETSTATS request for struct rtnl_link_stats64. */
#ifndef SOURCES_KERNEL_LINK_STATS_H
#define SOURCES_KERNEL_LINK_STATS_H

#include "frame/device.h"
#include "sources/kernel/netlink.h"

struct link_counters {
    int ifindex;
    uint32_t present; /* a bit for each value */
    uint64_t values[MAX_LINK_COUNTERS];
};

/* Index 0 asks for every link. Returns 0 or -errno. */
int link_stats_ask(struct netlink *netlink, int ifindex, netlink_handler *handler, void *context);
/* A handler that fills in a struct link_counters, unless the message has none. */
void link_stats_parse(struct nlmsghdr *message, void *counters);

#endif
