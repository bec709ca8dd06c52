/* How promptly a driver's link counters of packets and bytes follow the traffic. */
#ifndef SOURCES_RTNL_LINK_REFRESH_H
#define SOURCES_RTNL_LINK_REFRESH_H

#include "frame/device.h"

/* As a declaration's `refresh_ms`. It asks the device for its driver, through that ioctl socket. */
int16_t link_refresh_of(const struct device *device, int socket);

#endif
