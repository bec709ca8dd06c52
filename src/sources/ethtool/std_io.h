/* The requests of ethtool's netlink family that carry standard counters, and their replies. */
#ifndef SOURCES_ETHTOOL_STD_IO_H
#define SOURCES_ETHTOOL_STD_IO_H

#include "sources/ethtool/std_fields.h"
#include "sources/kernel/dump_cache.h"
#include "sources/kernel/genl_family.h"

enum std_request { STD_ASK_GROUPS, STD_ASK_PAUSE, STD_ASK_FEC, STD_ASK_LINK, STD_REQUESTS };

/*
 * A section of plain counters is one row, with each at the place of its field. A bucket or a FEC
 * counter is a row of its own, with these places.
 */
enum { STD_TOTAL, STD_FIRST_LANE, STD_LOW = MAX_FIELDS - 2, STD_HIGH };

/* `index` is a FEC counter's field, or a bucket's position. */
static inline uint64_t std_key(enum std_section section, uint32_t index)
{
    return (uint64_t)section << 32 | index;
}

struct std_io {
    struct genl_family family;
    bool lacks_phy_group;
};

/* Adds a row for all that holds a counter. Index 0 asks every device. Returns 0 or -errno. */
int std_io_ask(struct std_io *io, enum std_request request, int ifindex,
               struct dump_cache *replies);
const char *std_request_name(enum std_request request);

#endif
