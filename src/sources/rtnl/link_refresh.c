#include "sources/rtnl/link_refresh.h"

#include <linux/ethtool.h>
#include <linux/sockios.h>

#include "sources/kernel/ifreq.h"

const struct driver_timing *link_refresh_of(const struct device *device, int socket)
{
    char name[IFNAMSIZ];
    struct ethtool_drvinfo info = {.cmd = ETHTOOL_GDRVINFO};
    struct ifreq request = {.ifr_data = (char *)&info};
    if (device_counts_in_software(device))
        return NULL;
    if (ifreq_name(socket, device->ifindex, name) ||
        ifreq_call(socket, SIOCETHTOOL, name, &request))
        return driver_timing_of("");
    info.driver[sizeof info.driver - 1] = '\0';
    return driver_timing_of(info.driver);
}
