#include "sources/rtnl/link_refresh.h"

#include <linux/ethtool.h>
#include <linux/sockios.h>

#include "sources/kernel/ifreq.h"
#include "stats/layout.h"
#include "util/alloc.h"
#include "util/text.h"

/* From each driver's ndo_get_stats64. Readings that contradict a line outweigh it. */
static const struct {
    const char *drivers;
    int16_t refresh_ms;
} facts[] = {
    /* These add up their rings' own counts, or ask the device, in each call. */
    {"be2net|e1000|e1000e|ena|gve|hv_netvsc|i40e|igb|igc|ixgbe", STAT_REFRESH_LIVE},
    {"mlx4_en|mlx5_core|r8169|virtio_net|vmxnet3", STAT_REFRESH_LIVE},
    {"bnx2x|bnxt_en|sfc|tg3", 1000},
    {"idpf", 10000},
    /* Every 2 s, and after each `ethtool -S`. */
    {"iavf", STAT_REFRESH_NOW_AND_THEN},
};

int16_t link_refresh_of(const struct device *device, int socket)
{
    char name[IFNAMSIZ];
    struct ethtool_drvinfo info = {.cmd = ETHTOOL_GDRVINFO};
    struct ifreq request = {.ifr_data = (char *)&info};
    if (device_counts_in_software(device) || ifreq_name(socket, device->ifindex, name) ||
        ifreq_call(socket, SIOCETHTOOL, name, &request))
        return STAT_REFRESH_UNKNOWN;
    info.driver[sizeof info.driver - 1] = '\0';
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        if (text_matches(facts[i].drivers, info.driver))
            return facts[i].refresh_ms;
    return STAT_REFRESH_UNKNOWN;
}
