/* The ways in which packets are lost, or are about to be, and what to try for each. */
#ifndef ANALYSIS_LOSS_LOSS_CAUSES_H
#define ANALYSIS_LOSS_LOSS_CAUSES_H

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
    MISSED,
    NO_MEMORY,
    RX_DRIVER,
    XDP_DROP,
    XDP_FAILED,
    OTHER_HOST,
    NO_HANDLER,
    TC_FILTER,
    RX_DROPPED,
    RX_DROPPED_OR_MISSED,
    RX_UNPLACED,

    QDISC_FULL,
    TX_DRIVER,
    TX_NIC,
    TX_WIRE,
    TX_ERROR,
    TX_UNPLACED,

    BACKLOG_FULL,
    BAD_PACKET,
    BAD_CHECKSUM,
    NOT_OURS,
    NO_ROUTE_IN,
    REVERSE_PATH,
    IP_DISCARD,
    REASSEMBLY,
    NO_PORT,
    UDP_FULL,
    UDP_MEMORY,
    UDP_OTHER,
    LISTEN_FULL,
    LISTEN_OTHER,
    TCP_FULL,
    SEND_FULL,
    SEND_UNPLACED,
    NO_ROUTE_OUT,
    TOO_BIG,

    SQUEEZED,
    PAUSED_BY_PEER,
    PAUSING_PEER,
    FEC_CORRECTED,
    LINK_FLAPS,
    ALLOWANCE,
    RX_IMBALANCE,
    TX_IMBALANCE,
    RX_SATURATED,
    TX_SATURATED,

    CAUSE_COUNT,
};

enum { ADVICE_CHOICES = 3 };

struct cause {
    const char *id; /* for reports; never changed */
    enum stat_dir dir;
    enum loss_stage stage;
    enum loss_intent intent;
    const char *title;
    const char *why;
    /* The first whose {placeholders} are all known is given; loss_advice.c lists those. */
    const char *advice[ADVICE_CHOICES];
};

extern const struct cause loss_causes[CAUSE_COUNT];

const char *loss_stage_name(enum loss_stage stage);

#endif
