/* Rows of loss_rules[] for RDMA ports, VFs and AF_XDP sockets. */

    {"rdma", ANY, "out_of_buffer|rx_out_of_buffer|send_rnr_err", .tally = T_RDMA_NO_BUFFER},
    {"rdma", ANY, "rx_roce_discards", T_RDMA_RX_DROPS, .may_hold = {T_RDMA_NO_BUFFER}},
    {"rdma", ANY, "rx_drops|ip%InDiscards|port_rcv_switch_relay_errors|port_rcv_constraint_errors", .tally = T_RDMA_RX_DROPS},
    {"rdma", ANY, "port_xmit_discards|port_xmit_constraint_errors|tx_roce_discards|tx_roce_errors|ip%OutNoRoutes", .tally = T_RDMA_TX_DROPS},
    {"rdma", ANY, "port_rcv_errors|port_rcv_remote_physical_errors|rx_roce_errors|rx_icrc_encapsulated|ip%InTruncatedPkts|"
     "tcpIn*Errors|rxVlanErrors", .tally = T_RDMA_DAMAGED},
    {"rdma", ANY, "symbol_error|link_error_recovery|local_link_integrity_errors|excessive_buffer_overrun_errors", T_RDMA_LINK, .may_overlap = true},
    {"rdma", ANY, "link_downed", T_FLAPS, .may_overlap = true},
    /* One lost packet may move several of these, or one of them many times. */
    {"rdma", ANY, "out_of_sequence|out_of_seq_request|oos_drop_count|packet_seq_err|implied_nak_seq_err|seq_err_naks_rcvd|rcvd_seq_err|"
     "missing_resp|local_ack_timeout_err|roce_adp_retrans|roce_adp_retrans_to|to_retransmits|completer_retry_err|tcpRetransSegs|"
     "retrans_pkts|retrans_timeout_events|send_err", T_RDMA_RETRIES, .may_overlap = true},
    {"rdma", ANY, "rnr_nak_retry_err|rnr_naks_rcvd|rcvd_rnr_err", T_RDMA_PEER_FULL, .may_overlap = true},
    {"rdma", ANY, "np_ecn_marked_roce_packets|rx_ecn_marked_pkts|RxECNMrkd|*_cnp_sent|rp_cnp_*|*_cnp_pkts|cnp*|cc_rx_ce_pkts|port_xmit_wait",
     T_RDMA_CONGESTION, .may_overlap = true},
    /* Closing a connection cancels its work, which counts there too. */
    {"rdma", ANY, "*_cqe_error|*_cqe_flush_error", .tally = NO_TALLY},
    {"rdma", ANY, "*retries_exceeded|*retry*exceeded*|*_err|*_error|*_errors|req_remote_invalid_request|res_*", T_RDMA_FAILED, .may_overlap = true},

    /* A VF whose own link is watched has another kind, and that link counts the same drops. */
    {"vf", "vf", "rx_dropped", .tally = T_VF_RX},
    {"vf", "vf", "tx_dropped", .tally = T_VF_TX},

    {"xsk", ANY, "rx_ring_full", .tally = T_XSK_FULL},
    {"xsk", ANY, "rx_dropped", .tally = T_XSK_NO_BUFFER},
    {"xsk", ANY, "tx_invalid_descs", .tally = T_XSK_INVALID},
