#include "analysis/loss/rules/rules.h"

#include "util/alloc.h"

#define ANY "*"
/* The sources whose names are a driver's own. */
#define NAMED "ethtool|shm|dpdk|pci"
#define STMMAC "st_gmac|st_xgmac|st_mac100|stmmac*"
#define IP6_TUNNELS "ip6tnl|ip6gre|ip6gretap|ip6erspan|vti6|xfrm"
#define TUNNELS "vxlan|geneve|bareudp|gtp|gre|gretap|erspan|ipip|sit|vti|wireguard|" IP6_TUNNELS

#define BAD_FRAMES T_CRC, T_FRAMING, T_LENGTH
#define NO_ROOM T_NIC_FULL, T_RING, T_MISSED, T_OVERRUNS, T_RX_FIFO
#define IN_DRIVER T_NO_MEMORY, T_RX_DRIVER, T_RX_DRIVER_DROPS
#define RX_DROPS NO_ROOM, IN_DRIVER, T_NIC_LIMIT, T_XDP_FAILED
#define RX_FAULTS BAD_FRAMES, T_RX_FAULTS, T_RX_ERRORS
#define TX_DROPS T_TX_DRIVER, T_TX_NIC

/* clang-format off */
const struct driver_sign driver_signs[] = {
    {"port.rx_crc_errors", "i40e"}, {"port.rx_dropped", "i40e"}, {"port.rx_discards", "i40e"},
    {"rx_dropped.nic", "ice"}, {"rx_crc_errors.nic", "ice"}, {"rx_pg_alloc_fail", "ice"},
    {"rx_unknown_protocol", "iavf"}, /* which those two have as well */
    {"rx_no_dma_resources", "ixgbe"}, {"tx_dma_out_of_sync", "igb"}, {"rx_dma_failed", "e1000e"},
    {"rx_out_of_buffer", "mlx5_core"}, {"rx_discards_phy", "mlx5_core"}, {"rx_alloc_pages", "mlx4_en"},
    {"rx_brb_discard", "bnx2x"}, /* whose queues are spelt like bnxt_en's */
    {"[0]: rx_ucast_packets", "bnxt_en"}, {"[0]: rx_discards", "bnxt_en"}, {"rx_total_ring_discards", "bnxt_en"},
    {"rx_fw_discards", "bnx2"}, {"rxbds_empty", "tg3"}, {"rx_drops_no_pbuf", "be2net"}, {"rx_no_bufs", "enic"},
    {"rxq0: rx_drops_no_frags", "be2net"}, {"pkts rx OOB", "vmxnet3"},
    {"rx_noskb_drops", "sfc"}, {"rx_missed_cntr", "st_gmac"},
    {"IEEE_rx_macerr", "fec"}, {"[hw] rx nobuffer discards", "fsl_dpaa2_eth"},
    {"queue_0_tx_cnt", "ena"}, {"rx_posted_desc[0]", "gve"}, {"drv dropped rx total", "vmxnet3"},
    {"tx_send_full", "hv_netvsc"}, {"hc_rx_discards_no_wqe", "mana"},
    {"rx0_kicks", "virtio_net"}, {"rx_queue_0_kicks", "virtio_net"},
    {NULL, NULL},
};

const struct loss_rule loss_rules[] = {
    /* ifconfig and /proc/net/dev add missed packets to the drops, and all bad frames together. */
    {"link", "bnx*|tg3|be2net|enic|gve|e1000*|i40e|iavf|ice|ixgbe*|igb|igc|mlx*|r8169", "rx_dropped", T_RX_DROPPED, .may_hold = {RX_DROPS, RX_FAULTS, T_RX_NIC_DROPS}, .instances = "summed"},
    {"link", ANY, "rx_frame_errors", T_RX_OTHER_ERRORS, .may_hold = {RX_DROPS, RX_FAULTS}, .instances = "summed"},

#include "analysis/loss/rules/nic_rules.inc"

#include "analysis/loss/rules/hardware_rules.inc"

    /* No loss: the stack checks these packets again, and counts them if it drops them. */
    {NAMED "|qstats", ANY, "*csum*|*chksum*|*checksum*|rx_eipe_error*", .tally = NO_TALLY},
    {"dpdk", ANY, "rx_missed_errors|rx_errors|tx_errors|rx_mbuf_allocation_errors", .tally = NO_TALLY},
    /* Control frames of a kind that the NIC does not know carry no data. */
    {NAMED "|std", ANY, "*-UnsupportedOpcodesReceived|*unsupported_op*|*unknown_op*", .tally = NO_TALLY},

    /* Warnings. */
    {"softnet", ANY, "time_squeeze", .tally = T_SQUEEZED},
    {NAMED "|std", ANY, "*rx_pause_frames|rx_pause|*_rx_pause|rx_pause_ctrl_phy|rx_flow_control_xoff|*link_xoff_rx*|rx_xoff_packets|rx_pfc_frames|"
     "rx_prio%_pause|*rx_priority_%_xoff*|rx_pb_%_pxoff|rx_pfc_ena_frames_pri%|rx_global_pause|rx_pause_prio_%|rx_xoff_frames|"
     "rx_xoff_pause_rcvd|rx_priority_pause_frames|pfc_frames_received|IEEE_rx_fdxfc|in_pause|Pause Rx Frames|[mac] rx pause", T_PAUSED, .may_overlap = true},
    {NAMED "|std", ANY, "*tx_pause_frames|tx_pause|*_tx_pause|tx_pause_ctrl_phy|tx_flow_control_xoff|*link_xoff_tx*|tx_xoff_packets|tx_pfc_frames|"
     "tx_prio%_pause|*tx_priority_%_xoff*|tx_pb_%_pxoff|tx_pfc_ena_frames_pri%|tx_global_pause|tx_pause_prio_%|tx_xoff_frames|"
     "tx_xoff_sent|tx_*pauseframes|pfc_frames_sent|IEEE_tx_fdxfc|out_pause|Pause Tx Frames|[mac] tx b-pause|mmc_tx_pause_frame|"
     "tx_pause_storm_*", T_PAUSING, .may_overlap = true},
    {NAMED "|std", ANY, "corrected_blocks|rx_fec_corrected_blocks", T_FEC_CORRECTED, .may_overlap = true},
    {NAMED, ANY, "rx_corrected_bits*", T_FEC_CORRECTED, .may_overlap = true},
    {NAMED "|std", ANY, "*uncorrectable_blocks|rx_pcs_symbol_err*", T_FEC_FAILED, .may_overlap = true},
    {NAMED "|std", ANY, "link_down_events*", T_FLAPS, .may_overlap = true},
    {NAMED, ANY, "conntrack_allowance_exceeded|linklocal_allowance_exceeded", .tally = T_NIC_LIMIT}, /* these never queue */
    {NAMED, ANY, "*_allowance_exceeded", T_ALLOWANCE, .may_overlap = true},
    {NAMED, ANY, "tx*_cqe_err|*tx_timeout*|tx%_timeouts|tx timeout count", T_TX_QUEUE_FAILED, .may_overlap = true},

    /* Tunnels have no wire, and use its counters for faults of their own. */
    {"link", TUNNELS, "rx_crc_errors", T_CRC, .cause = TUNNEL_CHECKSUM},
    {"link", TUNNELS, "rx_length_errors|rx_frame_errors|rx_fifo_errors", T_RX_FAULTS, .cause = TUNNEL_RX_ERROR},
    {"link", TUNNELS, "rx_errors", T_RX_ERRORS, TUNNEL_RX_ERROR, .holds = {T_CRC, T_RX_FAULTS}},
    {"link", TUNNELS, "rx_dropped", .tally = T_RX_DROPPED},
    {"link", TUNNELS, "tx_carrier_errors|tx_fifo_errors", .tally = T_TUNNEL_NO_ROUTE},
    {"link", TUNNELS, "tx_aborted_errors", .tally = T_TUNNEL_ABORTED},
    {"link", "wireguard", "tx_errors", T_TX_ERRORS, TUNNEL_NO_PEER, .holds = {T_TUNNEL_ABORTED}},
    {"link", TUNNELS, "tx_errors", T_TX_ERRORS, TUNNEL_ERROR, .holds = {T_TUNNEL_NO_ROUTE, T_TUNNEL_ABORTED}},
    {"link", IP6_TUNNELS, "tx_dropped", T_TUNNEL_DROPPED, .may_hold = {T_TX_ERRORS}},
    {"link", TUNNELS, "tx_dropped", .tally = T_TUNNEL_DROPPED},

    /* Other virtual links. An ifb drops whatever was not redirected to it, such as its own IPv6. */
    {"link", "tun|macvtap|ipvtap", "tx_dropped", T_TX_DROPPED, .cause = READER_SLOW},
    {"link", "ifb", "rx_dropped", .tally = NO_TALLY},
    {"link", "macvlan|macvtap|ipvlan|ipvtap", "rx_errors", T_RX_ERRORS, .cause = MACVLAN_ERROR},
    {"link", "macvlan|macvtap|ipvlan|ipvtap", "rx_dropped", T_RX_DROPPED, .holds = {T_RX_ERRORS}},
    {"ethtool", "veth", "rx_queue_%_drops", .tally = T_RX_DRIVER},
    {"link", "veth", "rx_dropped", T_RX_DROPPED, .may_hold = {T_RX_DRIVER, T_XDP_FAILED}},

    /* The wire, where no driver above has claimed the counter. */
    {"link", ANY, "rx_crc_errors", .tally = T_CRC},
    {"link", ANY, "rx_frame_errors", .tally = T_FRAMING},
    {"link", ANY, "rx_length_errors", .tally = T_LENGTH},
    {"link", ANY, "tx_aborted_errors|tx_carrier_errors|tx_window_errors", .tally = T_TX_WIRE},
    {"std", ANY, "*-FrameCheckSequenceErrors|*-SymbolErrorDuringCarrier", T_CRC, .may_overlap = true},
    {"std", ANY, "*-AlignmentErrors", .tally = T_FRAMING},
    {"std", ANY, "*Length*|*TooLong*|*UndersizePkts|*Fragments", .tally = T_LENGTH},
    {"std", ANY, "*OversizePkts|*Jabbers", .tally = T_LENGTH}, /* which are also too long */
    {"std", ANY, "*-LateCollisions|*-FramesAbortedDueToXSColls|*-CarrierSenseErrors", .tally = T_TX_WIRE},
    {NAMED, ANY, "*crc*|*fcs*|*CRC*|*FCS*|*symbol_err*|*illegal_bytes*", T_CRC, .may_overlap = true, .trouble = STAT_ERROR},
    {NAMED, ANY, "*align*|*frame_err*", T_FRAMING, .may_overlap = true, .trouble = STAT_ERROR},
    {NAMED, ANY, "*length*|*_len_*|*oversize*|*undersize*|*ovrsz*|*undrsz*|*jabber*|*jbr*|*runt*|*fragment*|*too_long*|*gtjumbo|*mtu_err*",
     T_LENGTH, .may_overlap = true, .trouble = STAT_ERROR},
    {NAMED, ANY, "tx_aborted_errors|tx_carrier_errors|tx_window_errors", .tally = T_TX_WIRE},
    {NAMED, ANY, "tx_aborted|*late_coll*|*latecol|*excess*_coll*|*exesscol|*carrier*", T_TX_WIRE, .may_overlap = true, .trouble = STAT_ERROR},

    /* XDP. */
    {NAMED, ANY, "rx*xdp_drop|rx*xdp_drops", .tally = T_XDP_DROP},
    {NAMED, ANY, "rx*xdp_tx_full|rx*xdp_tx_errors|rx*xdp_bad_drops|rx*xdp_redirect_fail", .tally = T_XDP_FAILED},

    /* Userspace drivers. */
    {"dpdk", ANY, "imissed", .tally = T_MISSED},
    {"dpdk", ANY, "rx_q%_errors", T_RX_NIC_DROPS, .may_hold = {RX_DROPS}},
    {"dpdk", ANY, "ierrors", T_RX_ERRORS, .holds = {BAD_FRAMES}},
    {"dpdk", ANY, "oerrors", .tally = T_TX_ERRORS},
    {"pci", ANY, "rx_set_no_buffer", .tally = T_RING},
    {"pci", ANY, "rx_dropped", .tally = NO_TALLY},
    {"shm", ANY, "*ring.full|*ring_full", T_RING, .trouble = STAT_DROP},

    /* What any driver may have. */
    {"ethtool|qstats|dpdk", ANY, "*rx*alloc*fail*|*rx*alloc_err*|alloc_rx_*failed|rx_nombuf", T_REFILL_FAILED, .may_overlap = true},
    {NAMED, ANY, "rx_missed_errors|rx_missed|rx.missed", .tally = T_MISSED},
    {"qstats", ANY, "rx_hw_drop_overruns", T_OVERRUNS, .may_hold = {T_RING, T_MISSED}},
    {"qstats", ANY, "rx_hw_drop_ratelimits", .tally = T_NIC_LIMIT},
    {"qstats", ANY, "tx_hw_drops", .tally = T_TX_NIC},
    {"link", ANY, "rx_otherhost_dropped", .tally = T_OTHER_HOST},
    {"link", ANY, "rx_nohandler", .tally = T_NO_HANDLER},
    {"link", ANY, "tx_fifo_errors", .tally = T_TX_NIC},

    /* Traffic control. A root qdisc holds its children's drops, which are no view of their own. */
    {"qdisc", ANY, "drops", T_QDISC, .instances = "* root"},
    {"qdisc", ANY, "purged", .tally = T_QDISC_PURGED},
    {"qdisc", ANY, "drops", T_TC_HOOK, .holds = {T_INGRESS_ACTION, T_EGRESS_ACTION}, .instances = "* ingress"},
    {"qdisc", ANY, "ingress_action_drops", T_INGRESS_ACTION, .is_backed = true},
    {"qdisc", ANY, "egress_action_drops", T_EGRESS_ACTION, .is_backed = true},
    {"qdisc", ANY, "other_link_drops", T_RX_OTHER_LINK, .dir = STAT_RX},
    {"qdisc", ANY, "other_link_drops", .tally = T_TX_OTHER_LINK},

    /* The link's counters, which drivers fill from the above as they see fit. */
    {"link", ANY, "rx_missed_errors", T_MISSED, .may_hold = {T_RING, T_NIC_FULL}},
    {"link|ethtool", ANY, "rx_fifo_errors|rx_over_errors", T_RX_FIFO, .may_hold = {T_NIC_FULL, T_RING, T_MISSED, T_OVERRUNS}, .may_overlap = true},
    {"link|ethtool", ANY, "rx_errors", T_RX_ERRORS, .holds = {BAD_FRAMES}, .may_hold = {T_RX_FAULTS, NO_ROOM}},
    {"link", ANY, "rx_dropped", T_RX_DROPPED, .may_hold = {RX_DROPS, RX_FAULTS}},
    {"link|ethtool", ANY, "tx_dropped", T_TX_DROPPED, .may_hold = {TX_DROPS}},
    {"link|ethtool", ANY, "tx_errors", T_TX_ERRORS, .holds = {T_TX_WIRE}, .may_hold = {TX_DROPS, T_TX_FAULTS, T_TX_DROPPED}},

    /* The rest, by their labels. Any of them may repeat what has been placed. */
    {NAMED "|qstats|std", ANY, ANY, T_RX_OTHER_DROPS, .may_hold = {RX_DROPS, RX_FAULTS, T_RX_NIC_DROPS, T_RX_DROPPED}, .may_overlap = true, .trouble = STAT_DROP},
    {NAMED "|qstats|std", ANY, ANY, T_TX_OTHER_DROPS, .may_hold = {TX_DROPS, T_TX_DROPPED, T_TX_ERRORS}, .may_overlap = true, .trouble = STAT_DROP},
    {NAMED "|qstats|std", ANY, ANY, T_RX_OTHER_ERRORS, .may_hold = {RX_DROPS, RX_FAULTS, T_RX_NIC_DROPS, T_RX_DROPPED, T_RX_OTHER_DROPS}, .may_overlap = true, .trouble = STAT_ERROR},
    {NAMED "|qstats|std", ANY, ANY, T_TX_OTHER_ERRORS, .may_hold = {TX_DROPS, T_TX_WIRE, T_TX_FAULTS, T_TX_DROPPED, T_TX_ERRORS, T_TX_OTHER_DROPS}, .may_overlap = true, .trouble = STAT_ERROR},

    /* Netfilter. */
    {"firewall", ANY, "input_drops", T_RULE_INPUT, .is_backed = true},
    {"firewall", ANY, "forward_drops", T_RULE_FORWARD, .is_backed = true},
    {"firewall", ANY, "output_drops", T_RULE_OUTPUT, .is_backed = true},
    {"firewall", ANY, "mixed_drops", T_RULE_MIXED, .is_backed = true},
    {"firewall", ANY, "ingress_drops", .tally = T_RULE_INGRESS},
    {"firewall", ANY, "egress_drops", .tally = T_RULE_EGRESS},
    {"firewall", ANY, "bridge_drops", .tally = T_RULE_BRIDGE},
    {"netfilter", ANY, "conntrack_insert_failed", .tally = T_CONNTRACK_INSERT},
    {"netfilter", ANY, "conntrack_drop", .tally = T_CONNTRACK_DROP},
    {"netfilter", ANY, "nfqueue_dropped", .tally = T_NFQUEUE},

    /* The host and the namespace. Ip*OutDiscards only echoes others, and need not be a packet. */
    {"softnet", ANY, "dropped", .tally = T_BACKLOG},
    {"sockets", ANY, "packet_drops", .tally = T_CAPTURE},
    {"snmp", ANY, "XfrmInPolBlock|XfrmInNoPols|XfrmInTmplMismatch|XfrmInPolError|XfrmFwdHdrError", .tally = T_IPSEC_IN_POLICY},
    {"snmp", ANY, "XfrmIn*|XfrmAcquireError", .tally = T_IPSEC_IN},
    {"snmp", ANY, "XfrmOutPolBlock", .tally = T_IPSEC_OUT_POLICY},
    {"snmp", ANY, "XfrmOut*", .tally = T_IPSEC_OUT},
    {"snmp", ANY, "IpExtInCsumErrors", .tally = T_IP_CHECKSUM},
    {"snmp", ANY, "IpInHdrErrors", T_HEADER4, .holds = {T_IP_CHECKSUM}},
    {"snmp", ANY, "Ip6InHdrErrors", .tally = T_HEADER6},
    {"snmp", ANY, "Ip%InUnknownProtos|Ip*InTruncatedPkts", .tally = T_BAD_PACKET},
    {"snmp", ANY, "Ip%InAddrErrors", .tally = T_NOT_OURS},
    {"snmp", ANY, "IpExtInNoRoutes", .tally = T_NO_ROUTE4},
    {"snmp", ANY, "Ip6InNoRoutes", .tally = T_NO_ROUTE6},
    {"snmp", ANY, "TcpExtIPReversePathFilter", .tally = T_REVERSE_PATH},
    {"snmp", ANY, "IpInDiscards", .tally = T_DISCARD4},
    {"snmp", ANY, "Ip6InDiscards", .tally = T_DISCARD6},
    {"snmp", ANY, "Ip%ReasmFails", .tally = T_REASSEMBLY},
    {"snmp", ANY, "TcpInCsumErrors|Icmp%InCsumErrors", .tally = T_L4_CHECKSUM},
    {"snmp", ANY, "Udp%InCsumErrors", .tally = T_UDP_CHECKSUM},
    {"snmp", ANY, "Udp%NoPorts", .tally = T_NO_PORT},
    {"snmp", ANY, "Udp%RcvbufErrors", .tally = T_UDP_FULL},
    {"snmp", ANY, "Udp%MemErrors", .tally = T_UDP_MEMORY},
    {"snmp", ANY, "Udp%InErrors", T_UDP_ERRORS, .holds = {T_UDP_FULL, T_UDP_MEMORY, T_UDP_CHECKSUM}},
    {"snmp", ANY, "TcpExtListenOverflows", .tally = T_LISTEN_FULL},
    {"snmp", ANY, "TcpExtListenDrops", T_LISTEN_DROPS, .holds = {T_LISTEN_FULL}},
    {"snmp", ANY, "TcpExtTCPBacklogDrop|TcpExtTCPRcvQDrop|TcpExtTCPOFODrop|TcpExtTCPZeroWindowDrop|TcpExtPFMemallocDrop", .tally = T_TCP_FULL},
    {"snmp", ANY, "TcpExtTCPMinTTLDrop", .tally = T_TCP_MIN_TTL},
    {"snmp", ANY, "TcpExtTCPMD5NotFound|TcpExtTCPMD5Unexpected|TcpExtTCPMD5Failure|TcpExtTCPAOBad|TcpExtTCPAORequired|TcpExtTCPAOKeyNotFound", .tally = T_TCP_SIGNATURE},
    {"snmp", ANY, "Udp%SndbufErrors", .tally = T_SEND_BUFFER},
    {"snmp", ANY, "IpFragFails", .tally = T_FRAG_FAILS4},
    {"snmp", ANY, "Ip6FragFails", .tally = T_FRAG_FAILS6},
    {"snmp", ANY, "Ip%OutNoRoutes", .tally = T_LOOKUP_FAILED},
};
/* clang-format on */

const size_t loss_rule_count = COUNT_OF(loss_rules);
