/* The ways in which packets are lost, or are about to be, and what to try for each. */
#ifndef ANALYSIS_LOSS_RULES_CAUSES_H
#define ANALYSIS_LOSS_RULES_CAUSES_H

#include "stats/layout.h"

/* In the order that a received packet passes them. */
enum loss_stage {
    STAGE_WIRE,
    STAGE_NIC,
    STAGE_RING,
    STAGE_DRIVER,
    STAGE_BACKLOG,
    STAGE_STACK,
    STAGE_SOCKET,
    STAGE_QDISC,
    STAGE_UNKNOWN,
    STAGE_PATH, /* beyond this host, so only warnings are placed there */
    STAGE_COUNT,
};

enum loss_intent { HARMFUL, PERHAPS_INTENDED, INTENDED, ONLY_A_WARNING };

enum loss_cause {
    NO_LOSS, /* for counters that sound like one */

    BAD_CRC,
    BAD_FRAMING,
    BAD_LENGTH,
    RX_ERROR,
    NIC_FULL,
    NIC_LIMIT,
    NIC_FILTER,
    RING_FULL,
    RING_STARVED,
    MISSED,
    MISSED_STARVED,
    NO_MEMORY,
    RX_DRIVER,
    XDP_DROP,
    XDP_FAILED,
    XDP_ABORTED,
    OTHER_HOST,
    NO_HANDLER,
    TC_INGRESS,
    INGRESS_QDISC,
    RX_DROPPED,
    RX_DROPPED_BY_MACVLAN,
    RX_DROPPED_OR_TOO_BIG,
    MACVLAN_ERROR,
    TUNNEL_CHECKSUM,
    TUNNEL_RX_ERROR,
    RX_DROPPED_OR_MISSED,
    RX_UNPLACED,

    TC_EGRESS,
    QDISC_FULL,
    QDISC_PURGED,
    OTHER_QDISC,
    TX_DRIVER,
    LOWER_REFUSED,
    PEER_MTU,
    READER_SLOW,
    TUNNEL_NO_ROUTE,
    TUNNEL_NO_PEER,
    TUNNEL_TOO_BIG,
    TUNNEL_REFUSED,
    TUNNEL_ERROR,
    TX_NIC,
    TX_WIRE,
    TX_ERROR,
    TX_UNPLACED,

    RDMA_NO_BUFFER,
    RDMA_RX_DROPPED,
    RDMA_TX_DROPPED,
    RDMA_DAMAGED,
    VF_RX_DROPPED,
    VF_TX_DROPPED,
    XSK_FULL,
    XSK_NO_BUFFER,
    XSK_INVALID,

    BACKLOG_FULL,
    FIREWALL_IN,
    FIREWALL_OUT,
    CONNTRACK_FULL,
    CONNTRACK_INSERT,
    NFQUEUE_FULL,
    IPSEC_IN,
    IPSEC_IN_POLICY,
    IPSEC_OUT,
    IPSEC_OUT_POLICY,
    BAD_PACKET,
    BAD_IP_CHECKSUM,
    TTL_EXPIRED,
    MARTIAN,
    BAD_CHECKSUM,
    NOT_OURS,
    NO_ROUTE_IN,
    ROUTE_REJECTED,
    REVERSE_PATH,
    IP_DISCARD,
    IPV6_OFF,
    REASSEMBLY,
    NO_PORT,
    UDP_FULL,
    UDP_MEMORY,
    UDP_OTHER,
    LISTEN_FULL,
    LISTEN_OTHER,
    TCP_FULL,
    TCP_MIN_TTL,
    TCP_SIGNATURE,
    CAPTURE_FULL,
    SEND_FULL,
    SEND_UNPLACED,
    TOO_BIG,

    /* Only the kernel's reasons show these. */
    NEIGHBOUR_DEAD,
    BRIDGE_DROP,
    UNKNOWN_VLAN,
    ROUTE_DISCARD,
    NO_TCP_PORT,
    KERNEL_DROP_IN,
    KERNEL_DROP_OUT,

    PATH_LOSS,
    BLACK_HOLE,
    SLOW_PEER,
    SLOW_READER,
    TCP_TIMING_OUT,
    TCP_REORDERED,
    QUEUE_DELAY,
    NEARLY_FULL,
    SQUEEZED,
    PAUSED_BY_PEER,
    PAUSING_PEER,
    FEC_CORRECTED,
    FEC_FAILED,
    REFILL_FAILED,
    TX_QUEUE_FAILED,
    NIC_FAULT,
    RDMA_LINK_ERRORS,
    RDMA_RETRIES,
    RDMA_PEER_FULL,
    RDMA_CONGESTION,
    RDMA_FAILED,
    PCIE_DEGRADED,
    PCIE_TOO_SLOW,
    PCIE_CORRECTED,
    PCIE_FAILED,
    WRONG_NODE,
    REPORTED_FAULT,
    MODULE_LIMIT,
    NO_ROUTE_OUT,
    LINK_FLAPS,
    ALLOWANCE,
    RX_IMBALANCE,
    TX_IMBALANCE,
    RX_SATURATED,
    TX_SATURATED,

    CAUSE_COUNT,
};

/* What one count of a finding stands for. */
enum loss_unit {
    UNIT_BY_STAGE, /* frames before the host has them, and buffers from there on */
    UNIT_FRAMES,
    UNIT_BUFFERS, /* a bundle that GSO or GRO made of many packets is one */
    UNIT_DATAGRAMS,
    UNIT_SENDS,
};

enum { ADVICE_CHOICES = 3 };

struct cause {
    const char *id; /* for reports; never changed, and shared by the finer causes that it had */
    enum stat_dir dir;
    enum loss_stage stage;
    enum loss_intent intent;
    const char *title;
    const char *why;
    /* The first whose {placeholders} are all known is given; advice.c lists those. */
    const char *advice[ADVICE_CHOICES];
    const char *reason; /* a finer word for reports; NULL where `id` says it all */
    enum loss_unit unit;
    bool may_hide_loss; /* of a warning: some of what it counts may be lost packets */
};

extern const struct cause loss_causes[CAUSE_COUNT];

const char *loss_stage_name(enum loss_stage stage);
const char *cause_reason(const struct cause *cause);
/* Never UNIT_BY_STAGE. */
enum loss_unit cause_unit(const struct cause *cause);
const char *loss_unit_name(enum loss_unit unit);

#endif
