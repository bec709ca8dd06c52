/* Names the other ends of veths that lead into namespaces which are not watched. */
#ifndef SOURCES_LINKS_LINK_PEERS_H
#define SOURCES_LINKS_LINK_PEERS_H

#include "sources/kernel/netlink.h"
#include "sources/links/link_table.h"

/* Fills in what it can find of each. It keeps no namespace open. */
void link_peers_find(struct netlink *route, struct far_peer *peers, size_t count);

#endif
