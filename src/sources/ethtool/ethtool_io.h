/* SIOCETHTOOL calls. Each returns 0 or -errno unless it says otherwise. */
#ifndef SOURCES_ETHTOOL_ETHTOOL_IO_H
#define SOURCES_ETHTOOL_ETHTOOL_IO_H

#include <stdint.h>

#include "frame/device.h"
#include "sources/kernel/ifreq.h"

enum { ETHTOOL_NAME_SIZE = 32, ETHTOOL_MAX_STATS = 1 << 20 };

enum ethtool_counters { ETHTOOL_DRIVER_COUNTERS, ETHTOOL_PHY_COUNTERS };

struct ethtool_io {
    enum ethtool_counters counters; /* the set that it counts, names and reads */
    int socket;
    int ifindex;
    char name[IFNAMSIZ];
    /* Replies land here, in front of a page that cannot be written. */
    void *reply;
    size_t reply_size;
};

void ethtool_io_init(struct ethtool_io *io, enum ethtool_counters counters);
void ethtool_io_close(struct ethtool_io *io);

/* Aims the next calls at this device. The kernel takes only names, so it looks the name up. */
int ethtool_io_select(struct ethtool_io *io, int ifindex);
/* The same by the name that it had then, which saves a call. */
void ethtool_io_select_again(struct ethtool_io *io, int ifindex, const char name[IFNAMSIZ]);
/* False if the name has since passed to another device, or to none. */
bool ethtool_io_still_selected(const struct ethtool_io *io);

/* Returns the number of counters, which may be 0, or -errno. */
int ethtool_io_count(const struct ethtool_io *io);
/*
 * Both give -EAGAIN unless the device has exactly `count` counters, and a result that lasts until
 * the next call. Names take ETHTOOL_NAME_SIZE bytes each and need not be terminated.
 */
int ethtool_io_names(struct ethtool_io *io, uint32_t count, const char **names);
int ethtool_io_values(struct ethtool_io *io, uint32_t count, const uint64_t **values);

/* Fills in what the driver is willing to tell. */
void ethtool_io_details(const struct ethtool_io *io, const struct device *device,
                        struct device_details *details);

#endif
