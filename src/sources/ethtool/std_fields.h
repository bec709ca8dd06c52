/* The names and meanings of ethtool's standard counters. */
#ifndef SOURCES_ETHTOOL_STD_FIELDS_H
#define SOURCES_ETHTOOL_STD_FIELDS_H

#include "sources/api/listing.h"

/* The first five are the kernel's group ids. */
enum std_section {
    STD_ETH_PHY,
    STD_ETH_MAC,
    STD_ETH_CTRL,
    STD_RMON,
    STD_PHY,
    STD_RX_SIZES,
    STD_TX_SIZES,
    STD_PAUSE,
    STD_FEC,
    STD_FEC_BINS,
    STD_LINK,
    STD_SECTIONS,
};

/* By counter id or attribute type. A histogram has one field, for all its buckets. */
struct std_fields {
    const struct field *list;
    size_t count;
};

extern const struct std_fields std_fields[STD_SECTIONS];

#endif
