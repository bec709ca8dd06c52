/* Reads the nftables ruleset, which also holds the rules of iptables-nft. */
#ifndef SOURCES_NETFILTER_NFTABLES_H
#define SOURCES_NETFILTER_NFTABLES_H

#include "sources/kernel/netlink.h"
#include "sources/netfilter/rule_totals.h"

/* All zeros is one that has not been read. */
struct nftables {
    struct netlink netlink;
    struct rule_totals totals;
    uint64_t generation; /* of the rules in `totals`; 0 before the first dump */
    int64_t next_dump;
};

/* Returns 0 or -errno. Any request makes the kernel load nf_tables. */
int nftables_read(struct nftables *nftables, size_t room, bool may_hold_off);

#endif
