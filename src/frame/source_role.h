/*
 * What each source's stats mean to the layers above the sources. It goes by the source's name,
 * which is all that a recording holds.
 */
#ifndef FRAME_SOURCE_ROLE_H
#define FRAME_SOURCE_ROLE_H

/* The source of the program's own cost. */
#define OWN_COST_SOURCE "profile"

enum source_role {
    SOURCE_ROLE_OTHER,
    SOURCE_ROLE_LINK,       /* the kernel's totals for an interface */
    SOURCE_ROLE_DRIVER,     /* counters that the driver names as it likes */
    SOURCE_ROLE_QUEUES,     /* the kernel's standard counters for each queue */
    SOURCE_ROLE_QDISC,      /* these nest, and count before the device does */
    SOURCE_ROLE_INTERRUPTS, /* of a device, or of the host */
    SOURCE_ROLE_SOFTNET,    /* each CPU's receive processing */
    SOURCE_ROLE_PROTOCOLS,
    SOURCE_ROLE_SOCKETS,
    SOURCE_ROLE_SETTINGS,
    SOURCE_ROLE_POLL_MODE, /* ports of a process, whose id is the first property, "pid" */
    SOURCE_ROLE_PUBLISHED, /* a program's counter block, with shards and spans */
    SOURCE_ROLE_OWN_COST,
    SOURCE_ROLE_RDMA,        /* some of its counters stop at their maximum */
    SOURCE_ROLE_XDP_SOCKETS, /* a socket's counts go when it closes */
    SOURCE_ROLE_PAGE_POOLS,  /* each new one has a new id */
};

/* Where several sources count the same traffic, the highest is believed. */
enum traffic_rank {
    TRAFFIC_RANK_INDIRECT = -1, /* it misses what bypasses it */
    TRAFFIC_RANK_BY_COVERAGE,   /* each counter ranks by how much of the traffic it covers */
    TRAFFIC_RANK_STANDARD,      /* the kernel defines what it counts */
};

struct source_traits {
    enum source_role role;
    enum traffic_rank traffic_rank;
    /* For Prometheus, which keeps `instance` for the host. NULL leaves instances out. */
    const char *instance_label;
    /* Sets apart the metric family of instances that another stat holds; NULL if none does. */
    const char *part_suffix;
};

/* Never NULL: a source that is not listed has SOURCE_ROLE_OTHER. A track keeps the result. */
const struct source_traits *source_traits_of(const char *source);

static inline enum source_role source_role_of(const char *source)
{
    return source_traits_of(source)->role;
}

#endif
