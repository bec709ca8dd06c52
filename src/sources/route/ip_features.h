/* Features of IP under which its counters do not add up, or count what is harmless. */
#ifndef SOURCES_ROUTE_IP_FEATURES_H
#define SOURCES_ROUTE_IP_FEATURES_H

#include "sources/api/source.h"
#include "sources/kernel/netlink.h"
#include "util/buffer.h"

/* All zeros, and the paths, is the start. */
struct ip_features {
    struct source_paths paths;
    struct buffer text;
    struct netlink xfrm;
    bool has_looked_for_xfrm, is_refused_xfrm;
};

uint64_t ip_features_ipsec_states(struct ip_features *features);
bool ip_features_routes_multicast(struct ip_features *features);
void ip_features_free(struct ip_features *features);

/* The links that are up with IPv6 disabled, but for loopback. Returns 0 or -errno. */
int count_links_without_ipv6(struct netlink *requests, const struct device_list *watched,
                             uint64_t *count);

#endif
