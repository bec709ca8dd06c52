/* The numbers by which one namespace knows others. A link's other end is told by such a number. */
#ifndef SOURCES_NETNS_NETNS_ID_H
#define SOURCES_NETNS_NETNS_ID_H

#include "frame/device.h"
#include "sources/kernel/netlink.h"

enum { NO_NSID = -1 };

/*
 * The id that the socket's namespace has for the one of this descriptor, or if that is negative, of
 * this process. It gives none a new id.
 */
int netns_id_of(struct netlink *route, int descriptor, int pid);
/* Leaves the name empty without CAP_NET_ADMIN. */
void netns_link_name(struct netlink *route, int nsid, int ifindex, char name[LINK_WORD_SIZE]);

#endif
