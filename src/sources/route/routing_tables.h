/* Counts the routes, next hops and policy rules that reject packets, and the rules of VRFs. */
#ifndef SOURCES_ROUTE_ROUTING_TABLES_H
#define SOURCES_ROUTE_ROUTING_TABLES_H

#include "sources/kernel/netlink.h"
#include "sources/route/pace.h"

enum routing_entry { REJECTS_IP4, REJECTS_IP6, SELECTS_VRF, ROUTING_ENTRY_KINDS };

/* Exact after a dump. Until the next one it only rises, as a replacement removes in silence. */
struct routing_count {
    uint64_t of[ROUTING_ENTRY_KINDS];
    bool is_known, has_changed;
    struct pace pace;
};

/* All zeros is the start. */
struct routing_tables {
    struct netlink notices;
    struct routing_count routes, rules;
    bool was_seen[ROUTING_ENTRY_KINDS]; /* since the previous update */
};

/* Returns 0, or the -errno of a dump that left `requests` unfit for use. */
int routing_tables_update(struct routing_tables *tables, struct netlink *requests);
/* At least 1 if there has been one since the previous update. False if that is unknown. */
bool routing_tables_count(const struct routing_tables *tables, enum routing_entry kind,
                          uint64_t *count);

#endif
