/* What the program in the kernel counts, as both it and the source see it. */
#ifndef SOURCES_DROPS_MAPS_H
#define SOURCES_DROPS_MAPS_H

#include <linux/types.h>

enum {
    MAX_NAMESPACES = 4096,
    MAX_SITES = 2048,
    MAX_FLOWS = 2048,
    /* For each site, CPU and reading, so that one flood leaves room for the flows of other sites.
     */
    MAX_NEW_FLOWS = 256,
    FUNCTION_SIZE = 40,
    REASON_SIZE = 32,
};

/* Whether a drop is a loss can depend on this. */
enum traffic_class {
    CLASS_OTHER,
    CLASS_ARP,
    CLASS_ICMP,
    CLASS_UDP,
    CLASS_TCP,
    CLASS_SYN,
    CLASS_MULTICAST, /* or broadcast, of any protocol */
    CLASS_VLAN,      /* for this link's address, in a VLAN that it does not have */
    CLASS_COUNT,
};

/* Where and why buffers were dropped. */
struct site_key {
    __u64 netns;    /* its cookie, which unlike its inode is never reused */
    __u64 location; /* in the kernel's code */
    __u32 reason;
    __u32 ifindex; /* or 0 */
    __u32 traffic_class;
    __u32 was_received;
};

struct site_count {
    __u64 buffers;
    __u64 extra_segments;
    __u32 epoch, new_flows;
};

struct flow_key {
    struct site_key site;
    __u8 source[16], destination[16];
    __be16 source_port, destination_port;
    __be16 ethertype;
    __u8 protocol;
    __u8 detail;
};

enum flow_detail { FLOW_HAS_ETHERTYPE, FLOW_HAS_ADDRESSES, FLOW_HAS_PORTS };

#endif
