/* What is known about a network interface at one moment. */
#ifndef FRAME_DEVICE_H
#define FRAME_DEVICE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { DEVICE_NAME_SIZE = 64, DEVICE_WORD_SIZE = 33, ALTNAMES_SIZE = 128 };

/* The ids of one target's devices begin at a multiple of this. */
#define IDS_PER_TARGET (UINT32_C(1) << 24)

/* Other network namespaces, and their links, have ids above this and those of found devices. */
#define FIRST_FOREIGN_ID (UINT32_C(3) << 30)

/* Where `ip netns` keeps its names. */
#define NAMED_NAMESPACES "/run/netns"

/* A property of a saved link that has never been up. */
#define NO_QDISC_PROPERTY "root qdisc"

enum device_origin {
    ORIGIN_KERNEL,
    ORIGIN_SAVED,     /* known only from saved text, which tells no index, state or MTU */
    ORIGIN_USERSPACE, /* found by a target's source; it is `up` if it has a link at all */
};

enum { LINK_WORD_SIZE = 16, MAX_LINK_COUNTERS = 25 };

/*
 * Another network namespace is listed like a device, to own the stats of its stack. It has a
 * `name`, its cookie as `key`, and is `up` if it could be entered.
 */
struct device {
    /* Among one finder's devices, rises in the order found. Kept across a rename, never reused. */
    uint32_t id;
    enum device_origin origin;
    uint32_t parent_id; /* of a userspace device that is part of another; or 0 */
    uint64_t key;       /* by which its source knows a userspace device */
    uint32_t netns_id;  /* of the namespace that it is or is in; 0 for the program's own */
    int ifindex;
    int far_ifindex, far_nsid; /* its IFLA_LINK, if that is in another namespace; not recorded */
    unsigned mtu;
    uint32_t real_speed_mbit; /* as a source last told it; 0 if unknown or nominal */
    bool up, carrier, ethernet;
    bool is_over_ports;  /* it repeats the counts of some other ports named PROGRAM/... like it */
    bool starts_at_zero; /* created, with its counters at zero, while we watched */
    uint32_t revision;   /* rises with every link event */
    uint32_t carrier_losses;  /* while we watched */
    uint32_t carrier_changes; /* as the kernel counts them; not recorded */
    uint32_t restarts;        /* rises when it goes down or up */
    bool is_removed;          /* it is listed once more, for its last counts */
    /* A bridge or a bridge port that is set to discard some frames, which nothing counts. */
    bool filters_frames;
    bool is_plain_tap; /* without the virtio header that a guest's tap has, so likely a VPN's */

    /* The texts come last, as each reading looks at the fields above. */
    char name[DEVICE_NAME_SIZE];
    char kind[DEVICE_WORD_SIZE]; /* "veth", "bond"...; empty for hardware */
    union {
        char address[DEVICE_NAME_SIZE];
        char runtime[DEVICE_NAME_SIZE]; /* of a namespace */
    };
    union {
        char altnames[ALTNAMES_SIZE];  /* those that fit, with newlines between; a target first */
        char container[ALTNAMES_SIZE]; /* of a namespace */
    };
    /* The other end of a veth, as far as it is known. With no namespace, it is in the same. */
    union {
        char peer_netns[DEVICE_NAME_SIZE];
        char path[DEVICE_NAME_SIZE]; /* by which a namespace can be entered; may be empty */
    };
    char peer_name[LINK_WORD_SIZE];
};

/* A link's byte counters should leave out the FCS, but some drivers pass on the MAC's own. */
enum link_fcs { LINK_FCS_EXCLUDED, LINK_FCS_INCLUDED, LINK_FCS_UNKNOWN };

/* The bits of `offloads`. Recordings hold them, so new ones go on the end. */
enum offload {
    OFFLOAD_RX_CHECKSUM,
    OFFLOAD_TX_CHECKSUM,
    OFFLOAD_SG,
    OFFLOAD_TSO,
    OFFLOAD_GSO,
    OFFLOAD_GRO,
    OFFLOAD_LRO,
    OFFLOAD_RX_VLAN,
    OFFLOAD_TX_VLAN,
    OFFLOAD_NTUPLE,
    OFFLOAD_RX_HASH,
    OFFLOAD_COUNT,
};

/* From the driver. Zero or empty is unknown. */
struct device_details {
    char driver[DEVICE_WORD_SIZE], version[DEVICE_WORD_SIZE];
    char firmware[DEVICE_WORD_SIZE], bus[DEVICE_WORD_SIZE];
    uint32_t speed_mbit;
    bool speed_nominal; /* a made-up figure that limits nothing */
    bool half_duplex;
    bool single_frames; /* no offload merges frames, so a counted packet is one frame */
    enum link_fcs link_fcs;
    uint32_t rx_ring, rx_ring_max, tx_ring, tx_ring_max;
    uint32_t rx_queues, rx_queues_max, tx_queues, tx_queues_max;
    uint32_t known_offloads, offloads;
    uint32_t rx_usecs, rx_frames, tx_usecs, tx_frames;
    bool knows_coalescing, adaptive_rx, adaptive_tx;
    bool knows_pause, pause_autoneg, pause_rx, pause_tx;
};

/* How one link, watched or not, is stacked on others. Each is a device_link_key(), or 0 for none.
 */
struct link_topology {
    int ifindex;
    int master;          /* the bond, bridge or the like that it is a member of */
    int lower;           /* the link that it sends through, as a VLAN does */
    int peer;            /* the other end of a veth */
    bool counts_members; /* its counters hold all that its members count, as a bond's do */
};

/* What sources need to know of any link, watched or not. */
struct link_label {
    char name[LINK_WORD_SIZE];
    bool is_watched, is_ifb;
};

/* What the kernel said of a link as it left. */
struct removed_link {
    uint32_t id;
    int ifindex;
    char qdisc[LINK_WORD_SIZE];           /* the kind of its last root qdisc; may be empty */
    uint64_t counters[MAX_LINK_COUNTERS]; /* as in struct rtnl_link_stats64 */
    size_t counter_count;
    bool lacks_traffic; /* its packets and bytes leave out some that its peer counted for it */
};

/* The watched devices in order of id. Immutable and shared. */
struct device_list {
    atomic_uint references;
    size_t unwatched;                 /* how many others the namespace has */
    struct link_topology *topologies; /* owned; of every link, in order of ifindex */
    size_t topology_count;
    /* These are for sources, and only in a list that comes straight from the kernel. */
    uint32_t serial;              /* rises with each list */
    struct link_label *labels;    /* owned; one for each topology */
    struct removed_link *removed; /* owned; one for each removed device, in order of id */
    size_t removed_count;
    size_t count;
    struct device devices[];
};

struct device_list *device_list_new(size_t count);
struct device_list *device_list_ref(struct device_list *list);
void device_list_unref(struct device_list *list);
/*
 * Gives up `list`, and returns one that also has `more`, whose ids must be higher. A name that is
 * taken already gets a number.
 */
struct device_list *device_list_extend(struct device_list *list, const struct device_list *more);
const struct device *device_list_find(const struct device_list *list, uint32_t id);
/* These give NULL if there is none. */
const struct removed_link *device_list_removed(const struct device_list *list, uint32_t id);
const struct link_label *device_list_label(const struct device_list *list, int ifindex);
/* The link's place among the topologies, or `topology_count` if it is not known. */
size_t device_list_topology_place(const struct device_list *list, int ifindex);
/* All zeros if the link is not known. */
struct link_topology device_list_topology(const struct device_list *list, int ifindex);

bool device_details_equal(const struct device_details *a, const struct device_details *b);

/* True where the kernel counts each packet as it passes, rather than asking hardware. */
bool device_counts_in_software(const struct device *device);
/* Its packets are counted again, wrapped or copied, on whichever other link they are routed to. */
bool device_is_tunnel(const struct device *device);
/* Its rx_bytes are counted after the Ethernet header has been taken off. */
bool device_omits_rx_header(const struct device *device);
/* The topology of a link that has this master, and that IFLA_LINK in its own namespace. */
struct link_topology link_topology_of(const struct device *device, int master, int link);
/* It is one end of a pair, such as a veth. */
bool device_is_paired(const struct device *device);

static inline bool device_is_namespace(const struct device *device)
{
    return device->netns_id && device->netns_id == device->id;
}

static inline int foreign_link_key(uint32_t id)
{
    return -1 - (int)(id & INT32_MAX);
}

/* Its ifindex. Those repeat between namespaces, so a link of another has a number below -1. */
static inline int device_link_key(const struct device *device)
{
    return device->netns_id ? foreign_link_key(device->id) : device->ifindex;
}

static inline const char *device_name(const struct device *device)
{
    return device ? device->name : NULL;
}

const char *device_status_name(const struct device *device);

#endif
