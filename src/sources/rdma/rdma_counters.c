#include "sources/rdma/rdma_counters.h"

#include "util/text.h"

#define TRAFFIC(dir, unit) dir, unit, .coverage = STAT_COVERS_ALL
#define PACKETS(dir, trouble) dir, STAT_UNIT_PACKETS, trouble
#define EVENTS(dir, trouble) dir, STAT_UNIT_EVENTS, trouble
#define FINE STAT_NO_TROUBLE

/* clang-format off */
const struct rdma_sum rdma_sums[] = {
    {"ipInOctets", "ip%InOctets"}, {"ipOutOctets", "ip%OutOctets"},
    {"ipInPkts", "ip%InPkts"}, {"ipOutPkts", "ip%OutPkts"},
    {NULL, NULL},
};

static const struct rdma_counter counters[] = {
    /* InfiniBand's standard counters. Those of traffic have 64 bits on most ports. */
    {{"port_rcv_data", TRAFFIC(STAT_RX, STAT_UNIT_BYTES), .meaning = "Bytes received. The port counts words of four bytes, and this is four times that."}, 32, true},
    {{"port_xmit_data", TRAFFIC(STAT_TX, STAT_UNIT_BYTES), .meaning = "Bytes sent. The port counts words of four bytes, and this is four times that."}, 32, true},
    {{"port_rcv_packets", TRAFFIC(STAT_RX, STAT_UNIT_PACKETS), .meaning = "Packets received."}, .stops_at = 32},
    {{"port_xmit_packets", TRAFFIC(STAT_TX, STAT_UNIT_PACKETS), .meaning = "Packets sent."}, .stops_at = 32},
    {{"symbol_error", EVENTS(STAT_RX, STAT_ERROR), .meaning = "Bit errors on a lane. If it keeps rising, check the cable."}, .stops_at = 16},
    {{"link_error_recovery", EVENTS(STAT_NO_DIR, STAT_ERROR), .meaning = "Times that the link had to train again after errors, and did."}, .stops_at = 8},
    {{"link_downed", EVENTS(STAT_NO_DIR, STAT_ERROR), .meaning = "Times that the link went down."}, .stops_at = 8},
    {{"local_link_integrity_errors", EVENTS(STAT_RX, STAT_ERROR), .meaning = "Times that physical errors passed the port's threshold."}, .stops_at = 4},
    {{"excessive_buffer_overrun_errors", EVENTS(STAT_RX, STAT_ERROR), .meaning = "Times that the receive buffer overran for several periods in a row."}, .stops_at = 4},
    {{"port_rcv_errors", PACKETS(STAT_RX, STAT_ERROR), .meaning = "Packets that arrived damaged or malformed. Real loss: check the cable."}, .stops_at = 16},
    {{"port_rcv_remote_physical_errors", PACKETS(STAT_RX, STAT_ERROR), .meaning = "Packets that an earlier hop had marked as damaged. Real loss, further up the path."}, .stops_at = 16},
    {{"port_rcv_switch_relay_errors", PACKETS(STAT_RX, STAT_DROP), .meaning = "Packets dropped because they could not be forwarded."}, .stops_at = 16},
    {{"port_xmit_discards", PACKETS(STAT_TX, STAT_DROP), .meaning = "Packets not sent because the port was down or congested. Real loss."}, .stops_at = 16},
    {{"port_rcv_constraint_errors", PACKETS(STAT_RX, STAT_DROP), .meaning = "Packets refused for their partition key or as raw packets."}, .stops_at = 8},
    {{"port_xmit_constraint_errors", PACKETS(STAT_TX, STAT_DROP), .meaning = "Packets not sent for their partition key or as raw packets."}, .stops_at = 8},
    {{"VL15_dropped", PACKETS(STAT_RX, STAT_DROP), .meaning = "Subnet management packets dropped for lack of buffers. No data is lost."}, .stops_at = 16},
    {{"port_xmit_wait", STAT_TX, .meaning = "Clock ticks in which the port had data but could not send. Congestion, and no loss."}, .stops_at = 32},

    /* The drivers' own. mlx5 keeps those of the transport in 32 bits. */
    {.field = {"rx_bytes|ipInOctets", TRAFFIC(STAT_RX, STAT_UNIT_BYTES), .meaning = "Bytes received."}},
    {.field = {"tx_bytes|ipOutOctets", TRAFFIC(STAT_TX, STAT_UNIT_BYTES), .meaning = "Bytes sent."}},
    {.field = {"rx_pkts|rcvd_pkts|ipInPkts", TRAFFIC(STAT_RX, STAT_UNIT_PACKETS), .meaning = "Packets received, acknowledgements included."}},
    {.field = {"tx_pkts|sent_pkts|ipOutPkts", TRAFFIC(STAT_TX, STAT_UNIT_PACKETS), .meaning = "Packets sent, acknowledgements included."}},
    {.field = {"out_of_buffer", PACKETS(STAT_RX, STAT_DROP), .width = 32, .meaning = "Packets dropped because the program had posted no receive buffer. Real loss."}},
    {.field = {"rx_out_of_buffer|send_rnr_err", PACKETS(STAT_RX, STAT_DROP), .meaning = "Packets dropped because the program had posted no receive buffer. Real loss."}},
    {.field = {"rx_roce_discards|rx_drops|ip%InDiscards", PACKETS(STAT_RX, STAT_DROP), .meaning = "Packets that the NIC dropped on arrival. Real loss."}},
    {.field = {"tx_roce_discards|ip%OutNoRoutes", PACKETS(STAT_TX, STAT_DROP), .meaning = "Packets that the NIC did not send. Real loss."}},
    {.field = {"rx_roce_errors|rx_icrc_encapsulated|ip%InTruncatedPkts|tcpIn*Errors|rxVlanErrors", PACKETS(STAT_RX, STAT_ERROR), .meaning = "Packets that arrived damaged or malformed. Real loss."}},
    {.field = {"tx_roce_errors", PACKETS(STAT_TX, STAT_ERROR), .meaning = "Packets that the NIC failed to send. Real loss."}},
    {.field = {"send_err", EVENTS(STAT_TX, STAT_ERROR), .meaning = "Times that the kernel's network stack refused a packet. What dropped it counts it too."}},
    {.field = {"out_of_sequence", EVENTS(STAT_RX, STAT_ERROR), .width = 32, .meaning = "Packets that came out of order, so an earlier one was lost or overtaken on the way here."}},
    {.field = {"out_of_seq_request|oos_drop_count", EVENTS(STAT_RX, STAT_ERROR), .meaning = "Packets that came out of order, so an earlier one was lost or overtaken on the way here."}},
    {.field = {"packet_seq_err|implied_nak_seq_err", EVENTS(STAT_TX, STAT_ERROR), .width = 32, .meaning = "Times that the peer missed a packet, which was sent again."}},
    {.field = {"seq_err_naks_rcvd|rcvd_seq_err|missing_resp", EVENTS(STAT_TX, STAT_ERROR), .meaning = "Times that the peer missed a packet, which was sent again."}},
    {.field = {"local_ack_timeout_err|roce_adp_retrans|roce_adp_retrans_to", EVENTS(STAT_TX, STAT_ERROR), .width = 32, .meaning = "Times that no acknowledgement came in time, so that packets were sent again."}},
    {.field = {"to_retransmits|completer_retry_err|tcpRetransSegs|retrans_pkts|retrans_timeout_events", EVENTS(STAT_TX, STAT_ERROR), .meaning = "Retransmissions: a packet or its acknowledgement was lost, or came too late."}},
    {.field = {"duplicate_request|dup_req", EVENTS(STAT_RX, FINE), .width = 32, .meaning = "Requests that came twice, as the peer had missed an acknowledgement."}},
    {.field = {"rnr_nak_retry_err|rnr_naks_rcvd|rcvd_rnr_err", EVENTS(STAT_TX, STAT_ERROR), .width = 32, .meaning = "Times that the peer dropped a packet because it had posted no receive buffer."}},
    {.field = {"*retries_exceeded|*retry*exceeded*", EVENTS(STAT_TX, STAT_ERROR), .width = 32, .meaning = "Work that failed after the last retry. The program got an error, and its connection broke."}},
    {.field = {"*_cqe_flush_error", EVENTS(STAT_NO_DIR, FINE), .width = 32, .meaning = "Work that was cancelled because its connection had broken or was being closed."}},
    {.field = {"*_cqe_error", EVENTS(STAT_NO_DIR, STAT_ERROR), .width = 32, .meaning = "Work that ended with an error, including that cancelled as a connection closed."}},
    {.field = {"np_ecn_marked_roce_packets|rx_ecn_marked_pkts|RxECNMrkd|cc_rx_ce_pkts", PACKETS(STAT_RX, FINE), .meaning = "Packets that a congested switch had marked with ECN. No loss."}},
    {.field = {"np_cnp_sent|tx_cnp_pkts|cnpSent|cc_tx_cnp_pkts", PACKETS(STAT_TX, FINE), .meaning = "Congestion notifications sent, which ask a peer to slow down. No loss."}},
    {.field = {"rp_cnp_handled|rx_cnp_pkts|cnpHandled|cc_rx_cnp_pkts", PACKETS(STAT_RX, FINE), .meaning = "Congestion notifications received, for which this port slowed down. No loss."}},
    {.field = {"rp_cnp_ignored|cnpIgnored", PACKETS(STAT_RX, FINE), .meaning = "Congestion notifications that were ignored. Check that congestion control is on."}},
    {.field = {"roce_slow_restart*", EVENTS(STAT_TX, FINE), .width = 32, .meaning = "Times that sending began again at a low rate, after a retransmission or a rest."}},
    {.field = {"active_*|watermark_*", .kind = STAT_GAUGE, .meaning = "How many of these objects are in use, or were at most."}},
    {.field = {"*_err|*_error|*_errors|req_remote_invalid_request|res_*", EVENTS(STAT_NO_DIR, STAT_ERROR), .width = 32, .meaning = "Work that failed for this reason. Its program got an error."}},
    {.field = {"rx_*bytes|recv_bytes|ip%In*Octets", STAT_RX, STAT_UNIT_BYTES, .meaning = "The bytes received of this kind."}},
    {.field = {"tx_*bytes|send_bytes|ip%Out*Octets", STAT_TX, STAT_UNIT_BYTES, .meaning = "The bytes sent of this kind."}},
    {.field = {"*_bytes", STAT_NO_DIR, STAT_UNIT_BYTES, .meaning = "The bytes of this kind of operation."}},
    {.field = {"*_rcv_packets|rx_*pkts|rx_*packets|ip%In*Pkts|tcpInSegs|RxUDP", PACKETS(STAT_RX, FINE), .meaning = "The packets received of this kind."}},
    {.field = {"*_xmit_packets|tx_*pkts|tx_*packets|ip%Out*Pkts|tcpOutSegs|TxUDP", PACKETS(STAT_TX, FINE), .meaning = "The packets sent of this kind."}},
    {.field = {"rx_*_requests|rx_dct_connect", EVENTS(STAT_RX, FINE), .width = 32, .meaning = "Requests of this kind from peers."}},
    {.field = {"rdma_sends|rdma_recvs|*_wrs|tx_*_req|rx_*_req|*_resp|iw*Rdma*", EVENTS(STAT_NO_DIR, FINE), .meaning = "Operations of this kind."}},
    {.field = {"ack_deferred", EVENTS(STAT_RX, FINE), .meaning = "Acknowledgements and replies that were queued for the sender's task. Normal."}},
    {.field = {"*", .meaning = "A counter of the RDMA driver's own."}},
};
/* clang-format on */

const struct rdma_counter *rdma_counter_named(const char *name)
{
    const struct rdma_counter *counter = counters;
    while (!text_matches(counter->field.name, name))
        counter++;
    return counter;
}
