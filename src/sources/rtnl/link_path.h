/* Where a link's packets go next, which explains its failures to send. */
#ifndef SOURCES_RTNL_LINK_PATH_H
#define SOURCES_RTNL_LINK_PATH_H

#include "frame/device.h"
#include "sources/kernel/netlink.h"
#include "util/buffer.h"

/* Whether there is anything to look up for a link of this kind. */
bool link_has_path(const struct device *device);
/*
 * Adds the property "peer mtu" for a veth or netkit. For a tunnel it adds "underlay": the ifindexes
 * of the links that lead to its remote ends, or "none" if it has no such end. Adds nothing if that
 * cannot be known.
 */
void link_path_look_up(struct netlink *netlink, const struct device *device,
                       struct buffer *properties);

#endif
