/* When a link's driver refreshes the kernel's counters. */
#ifndef SOURCES_RTNL_LINK_REFRESH_H
#define SOURCES_RTNL_LINK_REFRESH_H

#include "frame/device.h"
#include "names/driver_timing.h"

/* NULL for a link that counts in software. */
const struct driver_timing *link_refresh_of(const struct device *device, int socket);

#endif
