/* The neighbours on watched links that have failed to answer, or have yet to. */
#ifndef SOURCES_ROUTE_NEIGHBOURS_H
#define SOURCES_ROUTE_NEIGHBOURS_H

#include <netinet/in.h>

#include "frame/event.h"
#include "sources/kernel/netlink.h"

enum { MAX_FAILING_LINKS = 256 };

struct link_failures {
    char name[DEVICE_NAME_SIZE];
    uint64_t count;
};

struct neighbour {
    int ifindex, family;
    struct in6_addr address; /* or one of IPv4, at its start */
    unsigned state;
    uint64_t probes;
    int64_t since_use, since_change;
};

/* All zeros is the start. */
struct neighbours {
    struct netlink notices;
    struct device_list *links, *earlier_links; /* watched in this round, and in the one before */
    struct neighbour suspect;                  /* failed, unless its deletion comes next */

    uint64_t failures;
    struct link_failures *failing_links;
    size_t failing_link_count, failing_link_capacity;
    char last_address[INET6_ADDRSTRLEN], last_link[DEVICE_NAME_SIZE];
    uint64_t announced; /* the failures at the last event */
    int64_t next_event;
};

struct unresolved {
    uint64_t all, overdue;
};

void neighbours_watch(struct neighbours *neighbours, const struct device_list *links);
/* Counts the failures since the last call. Returns 0 or -errno; -ENOBUFS if some were missed. */
int neighbours_take_failures(struct neighbours *neighbours, struct event_list *events);
/* Dumps the tables. An entry is overdue once it has waited for `patience`. Returns 0 or -errno. */
int neighbours_count_unresolved(const struct neighbours *neighbours, struct netlink *requests,
                                int64_t patience, struct unresolved *unresolved);
void neighbours_free(struct neighbours *neighbours);

#endif
