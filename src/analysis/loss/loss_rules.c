#include "analysis/loss/loss_rules.h"

#include <assert.h>

#include "util/alloc.h"

static_assert(CAUSE_COUNT <= 64, "`holds` has a bit for each cause");

#define ANY "*"
/* The sources whose names are a driver's own. */
#define NAMED "ethtool|shm|dpdk|pci"

#define BAD_FRAMES (HOLDS(BAD_CRC) | HOLDS(BAD_FRAMING) | HOLDS(BAD_LENGTH))
#define NO_ROOM (HOLDS(NIC_FULL) | HOLDS(RING_FULL) | HOLDS(MISSED))
#define IN_DRIVER (HOLDS(NO_MEMORY) | HOLDS(RX_DRIVER))
#define IN_XDP (HOLDS(XDP_DROP) | HOLDS(XDP_FAILED))
#define ALL_RX_DROPS                                                                               \
    (NO_ROOM | IN_DRIVER | HOLDS(NIC_LIMIT) | HOLDS(XDP_FAILED) | HOLDS(RX_DROPPED))
#define ALL_TX_DROPS (HOLDS(TX_DRIVER) | HOLDS(TX_NIC))

const struct driver_sign driver_signs[] = {
    {"port.rx_crc_errors", "i40e"},       {"port.rx_dropped", "i40e"},
    {"port.rx_discards", "i40e"},         {"rx_dropped.nic", "ice"},
    {"rx_out_of_buffer", "mlx5_core"},    {"rx_no_dma_resources", "ixgbe"},
    {"rx_brb_discard", "bnx2x"}, /* whose queues are spelt like bnxt_en's */
    {"[0]: rx_ucast_packets", "bnxt_en"}, {"[0]: rx_discards", "bnxt_en"},
    {"drv dropped rx total", "vmxnet3"},  {"rx_noskb_drops", "sfc"},
    {"tx_dma_out_of_sync", "igb"},        {"queue_0_tx_cnt", "ena"},
    {"rx_posted_desc[0]", "gve"},         {"rx0_kicks", "virtio_net"},
    {"rx_queue_0_kicks", "virtio_net"},   {NULL, NULL},
};

/* clang-format off */
const struct loss_rule loss_rules[] = {
    {"ethtool", "gve", "rx_drops_invalid_checksum[%]", .cause = RX_ERROR}, /* by the device */
    /* No loss: the stack checks these packets again, and counts them if it drops them. */
    {NAMED "|qstats", ANY, "*csum*|*chksum*|*checksum*", .cause = NO_LOSS},
    {"dpdk", ANY, "rx_missed_errors|rx_errors|tx_errors|rx_mbuf_allocation_errors", .cause = NO_LOSS},

    /* Warnings. */
    {"softnet", ANY, "time_squeeze", .cause = SQUEEZED},
    {NAMED "|std", ANY, "rx_pause_frames|rx_pause|*_rx_pause|rx_pause_ctrl_phy|rx_flow_control_xoff|*link_xoff_rx*|rx_xoff_packets|rx_pfc_frames|rx_prio%_pause",
     PAUSED_BY_PEER, .may_overlap = true},
    {NAMED "|std", ANY, "tx_pause_frames|tx_pause|*_tx_pause|tx_pause_ctrl_phy|tx_flow_control_xoff|*link_xoff_tx*|tx_xoff_packets|tx_pfc_frames|tx_prio%_pause",
     PAUSING_PEER, .may_overlap = true},
    {NAMED "|std", ANY, "corrected_blocks|rx_fec_corrected_blocks", FEC_CORRECTED, .may_overlap = true},
    {NAMED, ANY, "rx_corrected_bits*", FEC_CORRECTED, .may_overlap = true},
    {NAMED "|std", ANY, "link_down_events*", LINK_FLAPS, .may_overlap = true},
    {NAMED, ANY, "*_allowance_exceeded", ALLOWANCE, .may_overlap = true},

    /*
     * A driver's link counters are listed with it where they hold more or less than is usual.
     * The kernel adds its own drops to every link's rx_dropped and tx_dropped.
     */

    /* Amazon. */
    {"ethtool", "ena", "rx_drops", .cause = RING_FULL}, /* only Amazon's own driver lists it */
    {"ethtool", "ena", "queue_%_rx_skb_alloc_fail", .cause = NO_MEMORY},
    {"ethtool", "ena", "queue_%_rx_xdp_drop", .cause = XDP_DROP},
    {"ethtool", "ena", "queue_%_tx_linearize_failed|queue_%_tx_dma_mapping_err|queue_%_tx_prepare_ctx_err", .cause = TX_DRIVER},
    {"link", "ena", "rx_dropped", RX_DROPPED_OR_MISSED, .holds = HOLDS(RING_FULL) | HOLDS(XDP_DROP)},
    {"link", "ena", "tx_dropped", .cause = TX_NIC},

    /* Broadcom. */
    {"ethtool", "bnx2x", "rx_brb_discard", .cause = NIC_FULL},
    {"ethtool", "bnxt_en", "[%]: rx_discards|rx_total_ring_discards", .cause = RING_FULL},
    {"ethtool", "bnxt_en", "[%]: tx_discards|tx_total_ring_discards", .cause = TX_NIC},
    {"ethtool", "bnxt_en", "[%]: rx_errors|[%]: rx_buf_errors|rx_total_buf_errors", .cause = RX_ERROR},
    {"ethtool", "bnxt_en", "[%]: tx_errors", .cause = TX_ERROR},
    {"ethtool", "bnxt_en", "rx_total_oom_discards", .cause = NO_MEMORY},
    {"ethtool", "bnxt_en", "rx_total_netpoll_discards", .cause = RX_DRIVER},
    {"ethtool", "bnxt_en", "rx_discard_packets_cos%", .cause = NIC_FULL},
    {"ethtool", "bnxt_en", "rx_stat_discard", .cause = NIC_FULL},
    {"ethtool", "bnxt_en", "rx_filter_miss", .cause = NIC_FILTER},
    {"ethtool", "bnxt_en", "tx_fifo_underruns", .cause = TX_NIC},
    {"link", "bnxt_en", "rx_missed_errors", .cause = RING_FULL},
    {"link", "bnxt_en", "rx_errors", RX_ERROR, .holds = HOLDS(BAD_LENGTH)}, /* jabbers, but no CRC errors */
    {"link", "bnxt_en", "tx_dropped", TX_DRIVER, .holds = HOLDS(TX_ERROR)},

    /* Google. None of these reaches the link's counters. */
    {"ethtool", "gve", "rx_no_buffers_posted[%]", .cause = RING_FULL},
    {"ethtool", "gve", "rx_drops_packet_over_mru[%]", .cause = BAD_LENGTH},
    {"ethtool", "gve", "rx_queue_drop_cnt[%]", RX_UNPLACED, .holds = HOLDS(RING_FULL) | HOLDS(BAD_LENGTH) | HOLDS(RX_ERROR)},
    {"ethtool", "gve", "rx_skb_alloc_fail", .cause = NO_MEMORY},
    {"ethtool", "gve", "rx_xdp_drop[%]", .cause = XDP_DROP},
    {"ethtool", "gve", "rx_xdp_tx_errors[%]|rx_xdp_redirect_errors[%]", .cause = XDP_FAILED},
    {"ethtool", "gve", "rx_dropped|rx_dropped_pkt[%]", RX_DRIVER, .holds = HOLDS(NO_MEMORY) | HOLDS(XDP_FAILED)},
    {"link", "gve", "rx_dropped", .cause = RX_DROPPED},

    /* Intel. i40e counted full rings in rx_dropped until it had an rx_missed_errors. */
    {"link|ethtool", "i40e", "rx_missed_errors", .cause = RING_FULL},
    {"ethtool", "i40e", "rx_dropped", RING_FULL, .unless = "rx_missed_errors"},
    {"ethtool", "i40e", "rx_dropped", .cause = RX_ERROR},
    {"link", "i40e", "rx_dropped", RX_DROPPED, HOLDS(RING_FULL) | HOLDS(RX_ERROR), .unless = "rx_missed_errors"},
    {"link", "i40e", "rx_dropped", RX_DROPPED, .holds = HOLDS(RX_ERROR)},
    {"ethtool", "ice", "rx_dropped", .cause = RING_FULL},
    {"link", "ice", "rx_dropped", RX_DROPPED, .holds = HOLDS(RING_FULL)},
    {"link", "ice", "rx_missed_errors", .cause = NIC_FULL},
    {"ethtool", "i40e|ice", "port.rx_dropped|port.rx_discards|rx_dropped.nic", NIC_FULL, .may_overlap = true},
    {"ethtool", "i40e|ice", "*rx_undersize*|*rx_oversize*|*rx_fragments*|*rx_jabber*", .cause = BAD_LENGTH},
    /* This adds illegal bytes to CRC errors, and one damaged frame may be both. */
    {"link|ethtool", "i40e|ice", "rx_errors", RX_ERROR, BAD_FRAMES, .unless = "rx_crc_errors"},
    {"link|ethtool", "i40e|ice", "rx_errors", .cause = NO_LOSS},
    {"ethtool", "i40e|ice", "*tx_dropped_link_down*", .cause = TX_NIC},
    {"link|ethtool", "i40e|ice", "tx_dropped", .cause = TX_DRIVER},
    {"link|ethtool", "i40e|ice", "tx_errors", .cause = TX_ERROR},
    {"ethtool", "ixgbe", "rx_no_dma_resources", .cause = RING_FULL},
    {"link|ethtool", "ixgbe", "rx_dropped", .cause = RX_DROPPED},
    {"ethtool", "igb|igc", "rx_queue_%_drops", .cause = RING_FULL},
    {"link|ethtool", "igb|igc", "rx_fifo_errors", RING_FULL, .holds = HOLDS(MISSED)},
    /* The BMC's traffic, and frames that waited for a buffer in the NIC. */
    {"ethtool", ANY, "dropped_smbus|rx_no_buffer_count", .cause = NO_LOSS},
    {"link", "ixgbe|igb|igc", "rx_missed_errors", .cause = MISSED},

    /* Mellanox. Older kernels put rx_out_of_buffer in rx_dropped. */
    {"ethtool", "mlx5*", "rx_out_of_buffer", .cause = RING_FULL},
    {"link", "mlx5*", "rx_missed_errors", .cause = RING_FULL},
    {"link", "mlx5*", "rx_dropped", RX_DROPPED, HOLDS(RING_FULL), .unless = "rx_missed_errors"},
    {"link", "mlx5*", "rx_dropped", .cause = RX_DROPPED},
    {"ethtool", "mlx5*", "rx_discards_phy|outbound_pci_buffer_overflow", NIC_FULL, .may_overlap = true},
    {"ethtool", "mlx5*", "rx_prio%_discards", .cause = NIC_FULL},
    {"ethtool", "mlx5*", "rx_prio%_buf_discard|rx_prio%_cong_discard", .cause = NIC_FULL},
    {"ethtool", "mlx5*", "rx_steer_missed_packets", .cause = NIC_FILTER},
    {"ethtool", "mlx5*", "rx_oversize_pkts_buffer", .cause = BAD_LENGTH},
    {"ethtool", "mlx5*", "rx*_wqe_err|rx*_oversize_pkts_sw_drop", .cause = RX_DRIVER},
    {"ethtool", "mlx5*", "rx*_xdp_tx_full|rx*_xdp_tx_err", .cause = XDP_FAILED},
    {"ethtool", "mlx5*", "rx*_xdp_drop", XDP_DROP, .holds = HOLDS(XDP_FAILED)},
    {"ethtool", "mlx5*", "rx_unsupported_op_phy|module_*", .cause = NO_LOSS},
    {"ethtool", "mlx5*", "tx_discards_phy|tx_errors_phy", .cause = TX_NIC},
    {"link", "mlx5*", "tx_aborted_errors", .cause = TX_NIC}, /* tx_discards_phy again */
    {"ethtool", "mlx5*", "tx_queue_dropped|tx%_dropped", .cause = TX_DRIVER},
    {"link", "mlx5*", "tx_dropped", .cause = TX_DRIVER},

    /* Solarflare. */
    {"ethtool", "sfc*", "port_rx_nodesc_drops|rx_nodesc_trunc", .cause = RING_FULL},
    {"ethtool", "sfc*", "port_rx_overflow|rx_overflow|port_rx_pm_*_bb_overflow|port_rx_pm_*_vfifo_full", NIC_FULL, .may_overlap = true},
    {"link", "sfc*", "rx_fifo_errors", .cause = NIC_FULL},
    {"ethtool", "sfc*", "port_rx_bad|rx_bad", BAD_CRC, .may_overlap = true},
    {"ethtool", "sfc*", "port_rx_gtjumbo|port_rx_length_error", .cause = BAD_LENGTH},
    {"ethtool", "sfc*", "port_rx_dp_di_dropped_packets", .cause = NIC_FILTER},
    {"ethtool", "sfc*", "rx_noskb_drops", .cause = NO_MEMORY},
    {"link", "sfc*", "rx_dropped", RX_DROPPED, .holds = HOLDS(RING_FULL) | HOLDS(NO_MEMORY)},

    /* Virtio. There is no wire: a wrong length is the host's, and mostly among the drops too. */
    {"ethtool", "virtio_net", "tx*_xdp_tx_drops", .cause = XDP_FAILED},
    {"ethtool", "virtio_net", "rx*_xdp_drops", XDP_DROP, .holds = HOLDS(XDP_FAILED)},
    {"ethtool", "virtio_net", "rx%_drops|rx_queue_%_drops", RX_DRIVER, .holds = IN_XDP},
    {"link", "virtio_net", "rx_length_errors", .cause = RX_DRIVER},
    {"link", "virtio_net", "rx_frame_errors", .cause = RX_ERROR}, /* a bad offload header */
    {"link", "virtio_net", "rx_dropped", RX_DROPPED, .holds = HOLDS(RX_DRIVER) | IN_XDP},
    {"link", "virtio_net", "tx_dropped|tx_fifo_errors", TX_DRIVER, .may_overlap = true},
    {"link", "virtio_net", "tx_errors", .cause = NO_LOSS}, /* timeouts, not packets */

    /* VMware. Full rings reach none of the link's counters. */
    {"ethtool", "vmxnet3", "pkts rx OOB", .cause = RING_FULL},
    {"ethtool", "vmxnet3", "drv dropped rx total", RX_DRIVER, .holds = HOLDS(BAD_CRC)},
    {"ethtool", "vmxnet3", "xdp drops", .cause = XDP_DROP},
    {"link|ethtool", "vmxnet3", "rx_errors|pkts rx err", .cause = RX_ERROR},
    {"link", "vmxnet3", "rx_dropped", RX_DROPPED, .holds = HOLDS(RX_DRIVER) | HOLDS(BAD_CRC)},
    {"link|ethtool", "vmxnet3", "tx_dropped|drv dropped tx total", .cause = TX_DRIVER},
    {"link|ethtool", "vmxnet3", "tx_errors|pkts tx err", .cause = TX_ERROR},
    {"ethtool", "vmxnet3", "pkts tx discard", .cause = TX_NIC},

    /* The wire, where no driver above has claimed the counter. */
    {"link", ANY, "rx_crc_errors", .cause = BAD_CRC},
    {"link", ANY, "rx_frame_errors", .cause = BAD_FRAMING},
    {"link", ANY, "rx_length_errors", .cause = BAD_LENGTH},
    {"link", ANY, "tx_aborted_errors|tx_carrier_errors|tx_window_errors", .cause = TX_WIRE},
    {"std", ANY, "*-FrameCheckSequenceErrors|*-SymbolErrorDuringCarrier", BAD_CRC, .may_overlap = true},
    {"std", ANY, "*-AlignmentErrors", .cause = BAD_FRAMING},
    {"std", ANY, "*Length*|*TooLong*|*UndersizePkts|*OversizePkts|*Fragments|*Jabbers", BAD_LENGTH, .may_overlap = true},
    {"std", ANY, "*-LateCollisions|*-FramesAbortedDueToXSColls|*-CarrierSenseErrors", .cause = TX_WIRE},
    {NAMED, ANY, "*crc*|*fcs*|*CRC*|*FCS*|*symbol_err*|*illegal_bytes*", BAD_CRC, .may_overlap = true, .trouble = STAT_ERROR},
    {NAMED, ANY, "*align*|*frame_err*", BAD_FRAMING, .may_overlap = true, .trouble = STAT_ERROR},
    {NAMED, ANY, "*length*|*_len_*|*oversize*|*undersize*|*ovrsz*|*undrsz*|*jabber*|*jbr*|*runt*|*fragment*|*too_long*|*gtjumbo|*mtu_err*",
     BAD_LENGTH, .may_overlap = true, .trouble = STAT_ERROR},
    {NAMED, ANY, "tx_aborted_errors|tx_carrier_errors|tx_window_errors", .cause = TX_WIRE},

    /* XDP, and the virtual devices that count it among their drops. */
    {NAMED, ANY, "rx*xdp_drop|rx*xdp_drops", .cause = XDP_DROP},
    {NAMED, ANY, "rx*xdp_tx_full|rx*xdp_tx_errors|rx*xdp_bad_drops", .cause = XDP_FAILED},
    {"ethtool", "veth", "rx_queue_%_drops", .cause = RX_DRIVER},

    /* Userspace drivers. */
    {"dpdk", ANY, "imissed", .cause = MISSED},
    {"dpdk", ANY, "rx_q%_errors", RX_UNPLACED, .holds = ALL_RX_DROPS},
    {"dpdk", ANY, "ierrors", RX_ERROR, .holds = BAD_FRAMES},
    {"dpdk", ANY, "oerrors", .cause = TX_ERROR},
    {"pci", ANY, "rx_set_no_buffer", .cause = RING_FULL},
    {"pci", ANY, "rx_dropped", .cause = NO_LOSS},
    {"shm", ANY, "*ring.full|*ring_full", RING_FULL, .trouble = STAT_DROP},

    /* What any driver may have. */
    {NAMED, ANY, "rx_missed_errors|rx_missed|rx.missed", .cause = MISSED},
    {"qstats", ANY, "rx_hw_drop_overruns", RING_FULL, .holds = HOLDS(MISSED)},
    {"qstats", ANY, "rx_hw_drop_ratelimits", .cause = NIC_LIMIT},
    {"qstats", ANY, "tx_hw_drops", .cause = TX_NIC},
    {"qdisc", ANY, "drops", QDISC_FULL, .instances = "* root"},
    {"qdisc", ANY, "drops", TC_FILTER, .instances = "* ingress"},
    {"qdisc", ANY, "drops", .cause = NO_LOSS}, /* a root holds its children's */
    {"link", ANY, "rx_otherhost_dropped", .cause = OTHER_HOST},
    {"link", ANY, "rx_nohandler", .cause = NO_HANDLER},
    {"link", ANY, "tx_fifo_errors", .cause = TX_NIC},

    /* The link's counters, which hold some of the above. */
    {"link", ANY, "rx_missed_errors", MISSED, .holds = HOLDS(RING_FULL) | HOLDS(NIC_FULL)},
    {"link|ethtool", ANY, "rx_fifo_errors|rx_over_errors", NIC_FULL, HOLDS(RING_FULL) | HOLDS(MISSED), .may_overlap = true},
    {"link|ethtool", "mlx5*|ixgbe|igb|sfc*", "rx_errors", RX_ERROR, .holds = BAD_FRAMES},
    {"link|ethtool", ANY, "rx_errors", RX_ERROR, .holds = BAD_FRAMES | HOLDS(NIC_FULL)},
    {"link", "veth", "rx_dropped", RX_DROPPED, .holds = IN_DRIVER | HOLDS(XDP_FAILED)},
    {"link", ANY, "rx_dropped", RX_DROPPED, .holds = IN_DRIVER},
    {"link|ethtool", ANY, "tx_dropped", TX_DRIVER, .holds = HOLDS(TX_NIC)},
    {"link|ethtool", ANY, "tx_errors", TX_ERROR, .holds = HOLDS(TX_WIRE) | ALL_TX_DROPS},

    /* The rest, by their labels. Any of them may repeat what has been placed. */
    {NAMED "|qstats|std", ANY, ANY, RX_UNPLACED, ALL_RX_DROPS, true, .trouble = STAT_DROP},
    {NAMED "|qstats|std", ANY, ANY, TX_UNPLACED, ALL_TX_DROPS, true, .trouble = STAT_DROP},
    {NAMED "|qstats|std", ANY, ANY, RX_ERROR, BAD_FRAMES | ALL_RX_DROPS, true, .trouble = STAT_ERROR},
    {NAMED "|qstats|std", ANY, ANY, TX_ERROR, HOLDS(TX_WIRE) | ALL_TX_DROPS, true, .trouble = STAT_ERROR},

    /* The host and the namespace. Ip*OutDiscards only echoes others, and need not be a packet. */
    {"softnet", ANY, "dropped", .cause = BACKLOG_FULL},
    {"snmp", ANY, "Ip%InHdrErrors|Ip%InUnknownProtos|Ip*InTruncatedPkts", .cause = BAD_PACKET},
    {"snmp", ANY, "Udp%InCsumErrors|TcpInCsumErrors", .cause = BAD_CHECKSUM},
    {"snmp", ANY, "Ip%InAddrErrors", .cause = NOT_OURS},
    {"snmp", ANY, "Ip*InNoRoutes", .cause = NO_ROUTE_IN},
    {"snmp", ANY, "TcpExtIPReversePathFilter", .cause = REVERSE_PATH},
    {"snmp", ANY, "Ip%InDiscards", .cause = IP_DISCARD},
    {"snmp", ANY, "Ip%ReasmFails", .cause = REASSEMBLY},
    {"snmp", ANY, "Udp%NoPorts", .cause = NO_PORT},
    {"snmp", ANY, "Udp%RcvbufErrors", .cause = UDP_FULL},
    {"snmp", ANY, "Udp%MemErrors", .cause = UDP_MEMORY},
    {"snmp", ANY, "Udp%InErrors", UDP_OTHER, .holds = HOLDS(UDP_FULL) | HOLDS(UDP_MEMORY) | HOLDS(BAD_CHECKSUM)},
    {"snmp", ANY, "TcpExtListenOverflows", .cause = LISTEN_FULL},
    {"snmp", ANY, "TcpExtListenDrops", LISTEN_OTHER, .holds = HOLDS(LISTEN_FULL)},
    {"snmp", ANY, "TcpExtTCPBacklogDrop|TcpExtTCPRcvQDrop|TcpExtTCPOFODrop|TcpExtTCPZeroWindowDrop|TcpExtPFMemallocDrop",
     .cause = TCP_FULL},
    {"snmp", ANY, "Udp%SndbufErrors", .cause = SEND_FULL},
    {"snmp", ANY, "Ip%OutNoRoutes", .cause = NO_ROUTE_OUT},
    {"snmp", ANY, "Ip%FragFails", .cause = TOO_BIG},
};
/* clang-format on */

const size_t loss_rule_count = COUNT_OF(loss_rules);
