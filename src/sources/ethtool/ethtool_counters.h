/* A set of ethtool counters, the driver's or the PHY's, as stats. Errors are -errno. */
#ifndef SOURCES_ETHTOOL_ETHTOOL_COUNTERS_H
#define SOURCES_ETHTOOL_ETHTOOL_COUNTERS_H

#include "sources/api/source.h"
#include "sources/ethtool/ethtool_io.h"

/* `names` are the selected device's, as ethtool_io_names() has just given them. */
int ethtool_counters_declare(struct ethtool_io *io, const char *names, uint32_t count,
                             const char *driver, struct stat_layout *layout);
/* Of the selected device. Gives -EAGAIN if they have to be declared again. */
int ethtool_counters_read(struct ethtool_io *io, struct stat_reading *readings, size_t count);

/* A hash of names as ethtool_io_names() gives them; 0 for none. */
uint64_t ethtool_counters_hash(const char *names, uint32_t count);
/* Whether the selected device still has the names with that hash. Allocates nothing. */
bool ethtool_counters_are_same(struct ethtool_io *io, uint64_t layout_hash);

#endif
