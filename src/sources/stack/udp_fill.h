/* Looks at how full the receive buffers of UDP sockets are, while datagrams arrive. */
#ifndef SOURCES_STACK_UDP_FILL_H
#define SOURCES_STACK_UDP_FILL_H

#include "frame/items.h"
#include "sources/api/cpu_budget.h"
#include "sources/stack/socket_diag.h"
#include "sources/stack/socket_owners.h"

/* All zeros has not looked yet. */
struct udp_fill {
    bool has_begun;
    int64_t changed_at, recheck_at;
    uint64_t arrivals;        /* at the last look */
    uint32_t latest, highest; /* in percent: at the last look, and in this round */
    struct socket_owner owner;
    struct cpu_budget dumps, searches;
};

/* `arrivals` rises with the datagrams that reach sockets. A nearly full one is added to `items`. */
void udp_fill_look(struct udp_fill *fill, struct netlink *netlink, uint64_t arrivals,
                   struct item_list *items, const char *proc);
/* Gives the round's highest. */
uint32_t udp_fill_end_round(struct udp_fill *fill);

#endif
