/*
 * A tally is one set of lost packets, of a link or of the namespace. Several counters may read it,
 * and it may hold or repeat other tallies. docs/internals/loss-engine.md explains the model.
 */
#ifndef ANALYSIS_LOSS_RULES_TALLIES_H
#define ANALYSIS_LOSS_RULES_TALLIES_H

#include "analysis/loss/rules/causes.h"

/* Where two could explain the same echo, the earlier one does. */
enum tally {
    NO_TALLY, /* for counters that only sound like a loss */
    T_TOO_BIG4,
    T_TOO_BIG6,

    /* A link's. */
    FIRST_LINK_TALLY,
    T_CRC = FIRST_LINK_TALLY,
    T_FRAMING,
    T_LENGTH,
    T_RX_FAULTS,
    T_NIC_FULL,
    T_NIC_LIMIT,
    T_NIC_FILTER,
    T_RING,
    T_MISSED,
    T_NO_MEMORY,
    T_RX_DRIVER,
    T_XDP_FAILED,
    T_XDP_ABORTED,
    T_XDP_DROP,
    T_OTHER_HOST,
    T_NO_HANDLER,
    T_OVERRUNS,
    T_RX_FIFO,
    T_RX_NIC_DROPS,
    T_RX_DRIVER_DROPS,
    T_RX_ERRORS,
    T_RX_DROPPED,
    T_RX_OTHER_DROPS,
    T_RX_OTHER_ERRORS,
    T_RX_OTHER_LINK,
    T_QDISC,
    T_QDISC_PURGED,
    T_TX_OTHER_LINK,
    T_INGRESS_ACTION,
    T_EGRESS_ACTION,
    T_TC_HOOK,
    T_TX_WIRE,
    T_TX_NIC,
    T_TX_DRIVER,
    T_TX_FAULTS,
    T_TUNNEL_NO_ROUTE,
    T_TUNNEL_DROPPED,
    T_TUNNEL_ABORTED,
    T_TX_DROPPED,
    T_TX_ERRORS,
    T_TX_OTHER_DROPS,
    T_TX_OTHER_ERRORS,
    END_OF_LINK_TALLIES,

    /* The namespace's and the host's. */
    T_BACKLOG = END_OF_LINK_TALLIES,
    T_RULE_INPUT,
    T_RULE_FORWARD,
    T_RULE_OUTPUT,
    T_RULE_MIXED,
    T_RULE_INGRESS,
    T_RULE_EGRESS,
    T_RULE_BRIDGE,
    T_CONNTRACK_INSERT,
    T_CONNTRACK_DROP,
    T_NFQUEUE,
    T_IPSEC_IN,
    T_IPSEC_IN_POLICY,
    T_IPSEC_OUT,
    T_IPSEC_OUT_POLICY,
    T_IP_CHECKSUM,
    T_HEADER4,
    T_HEADER6,
    T_BAD_PACKET,
    T_NOT_OURS,
    T_NO_ROUTE4,
    T_NO_ROUTE6,
    T_REVERSE_PATH,
    T_DISCARD4,
    T_DISCARD6,
    T_REASSEMBLY,
    T_L4_CHECKSUM,
    T_UDP_CHECKSUM,
    T_NO_PORT,
    T_UDP_FULL,
    T_UDP_MEMORY,
    T_UDP_ERRORS,
    T_LISTEN_FULL,
    T_LISTEN_DROPS,
    T_TCP_FULL,
    T_TCP_MIN_TTL,
    T_TCP_SIGNATURE,
    T_CAPTURE,
    T_FRAG_FAILS4,
    T_FRAG_FAILS6,
    T_SEND_BUFFER,
    /* The kernel's reasons, by which balances lack them. Their rules give their causes. */
    T_REASON_ON_INPUT,
    T_REASON_IN_IP,
    T_REASON,
    T_MARTIAN,

    /* No findings: packets that are merely waiting, and what the balances lack. */
    T_NFQUEUE_WAITING,
    T_INPUT_BALANCE4,
    T_INPUT_BALANCE6,
    T_OUTPUT_BALANCE4,
    T_OUTPUT_BALANCE6,

    /* Counts of warnings, which are no packets. */
    FIRST_WARNING_TALLY,
    T_SQUEEZED = FIRST_WARNING_TALLY,
    T_PAUSED,
    T_PAUSING,
    T_FEC_CORRECTED,
    T_FEC_FAILED,
    T_FLAPS,
    T_ALLOWANCE,
    T_REFILL_FAILED,
    T_TX_QUEUE_FAILED,
    T_NIC_FAULT,
    T_LOOKUP_FAILED,

    TALLY_COUNT,
};

/* What is left in each once all else is explained, unless its rule or a hint knows better. */
extern const enum loss_cause tally_causes[TALLY_COUNT];

#endif
