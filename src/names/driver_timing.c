#include "names/driver_timing.h"

#include "stats/layout.h"
#include "util/alloc.h"
#include "util/text.h"

enum { LIVE = STAT_REFRESH_LIVE, RESETS_ALL = RESETS_LINK_COUNTERS | RESETS_OWN_COUNTERS };

/* From ndo_get_stats64 and get_ethtool_stats. Readings that contradict a period outweigh it. */
static const struct driver_timing timings[] = {
    /* These add up their rings' own counts, or ask the device, in each call. */
    {"e1000e|igb|igc|ixgbevf|r8169|virtio_net", LIVE, 0, 0, 0},
    {"gve|hv_netvsc|vmxnet3", LIVE, 0, 0, RESETS_ALL},
    /* The link's errors and drops are copied by a watchdog, and by each `ethtool -S`. */
    {"e1000|ixgbe", LIVE, 0, 2000, 0},
    {"i40e|ice", LIVE, 0, 1000, RESETS_OWN_COUNTERS},
    /* Or in the background, after each reading of the link's. */
    {"mlx5_core", LIVE, 0, 100, 0},
    /* Errors and drops come on a timer alone. */
    {"be2net", LIVE, 1000, 1000, 0},
    {"ena", LIVE, 1000, 1000, RESETS_ALL},
    {"mlx4_en", LIVE, 250, 250, RESETS_ALL},
    /* Everything does. bnxt_en has two timers in a row, the firmware's and its own. */
    {"bnx2x|sfc|tg3", 1000, 1000, 1000, 0},
    {"bnxt_en", 1000, 2000, 2000, RESETS_OWN_COUNTERS},
    {"idpf", 10000, 10000, 10000, RESETS_OWN_COUNTERS},
    /* Every 2 s, and some time after each `ethtool -S`. */
    {"iavf", STAT_REFRESH_NOW_AND_THEN, 2000, 2000, RESETS_OWN_COUNTERS},
    /* These add up their members, whose drivers may be any. */
    {"bonding|team", STAT_REFRESH_UNKNOWN, 2000, 2000, 0},
};

/* Few watchdogs are slower than this. */
static const struct driver_timing unlisted = {NULL, STAT_REFRESH_UNKNOWN, 2000, 2000, RESETS_ALL};

const struct driver_timing *driver_timing_of(const char *driver)
{
    for (size_t i = 0; i < COUNT_OF(timings); i++)
        if (text_matches(timings[i].drivers, driver))
            return &timings[i];
    return &unlisted;
}
