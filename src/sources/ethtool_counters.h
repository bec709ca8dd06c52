/* A set of ethtool counters, the driver's or the PHY's, as stats. Both return 0 or -errno. */
#ifndef SOURCES_ETHTOOL_COUNTERS_H
#define SOURCES_ETHTOOL_COUNTERS_H

#include "sources/ethtool_io.h"
#include "sources/source.h"

/* `names` are the selected device's, as ethtool_io_names() has just given them. */
int ethtool_counters_declare(struct ethtool_io *io, const char *names, uint32_t count,
                             const char *driver, struct stat_layout *layout);
/* Gives -EAGAIN if they have to be declared again. */
int ethtool_counters_read(struct ethtool_io *io, int ifindex, struct stat_reading *readings,
                          size_t count);

#endif
