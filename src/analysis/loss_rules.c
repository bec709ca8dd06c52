#include "analysis/loss_rules.h"

#include <assert.h>

#include "util/alloc.h"

static_assert(CAUSE_COUNT <= 64, "`holds` has a bit for each cause");

#define ANY "*"
/* The sources whose names are a driver's own. */
#define NAMED "ethtool|shm|dpdk|pci"

#define BAD_FRAMES (HOLDS(BAD_CRC) | HOLDS(BAD_FRAMING) | HOLDS(BAD_LENGTH))
#define NO_ROOM (HOLDS(NIC_FULL) | HOLDS(RING_FULL) | HOLDS(MISSED))
#define IN_DRIVER (HOLDS(NO_MEMORY) | HOLDS(RX_DRIVER))
#define ALL_RX_DROPS                                                                               \
    (NO_ROOM | IN_DRIVER | HOLDS(NIC_LIMIT) | HOLDS(XDP_FAILED) | HOLDS(RX_DROPPED))
#define ALL_TX_DROPS (HOLDS(TX_DRIVER) | HOLDS(TX_NIC))

const struct driver_sign driver_signs[] = {
    {"port.rx_dropped", "i40e"},
    {"rx_dropped.nic", "ice"},
    {"rx_out_of_buffer", "mlx5_core"},
    {"rx_no_dma_resources", "ixgbe"},
    {"[0]: rx_ucast_packets", "bnxt_en"},
    {"drv dropped rx total", "vmxnet3"},
    {"rx_noskb_drops", "sfc"},
    {NULL, NULL},
};

/* clang-format off */
const struct loss_rule loss_rules[] = {
    /* No loss: the stack checks these packets again, and counts them if it drops them. */
    {NAMED "|qstats", ANY, "*csum*|*chksum*|*checksum*", .cause = NO_LOSS},
    {"dpdk", ANY, "rx_missed_errors|rx_errors|tx_errors|rx_mbuf_allocation_errors", .cause = NO_LOSS},

    /* Warnings. */
    {"softnet", ANY, "time_squeeze", .cause = SQUEEZED},
    {NAMED "|std", ANY, "rx_pause_frames|rx_pause|*_rx_pause|rx_pause_ctrl_phy|rx_flow_control_xoff|*link_xoff_rx*|rx_xoff_packets",
     PAUSED_BY_PEER, .may_overlap = true},
    {NAMED "|std", ANY, "tx_pause_frames|tx_pause|*_tx_pause|tx_pause_ctrl_phy|tx_flow_control_xoff|*link_xoff_tx*|tx_xoff_packets",
     PAUSING_PEER, .may_overlap = true},
    {NAMED "|std", ANY, "corrected_blocks|rx_fec_corrected_blocks", FEC_CORRECTED, .may_overlap = true},
    {NAMED, ANY, "rx_corrected_bits*", FEC_CORRECTED, .may_overlap = true},
    {NAMED "|std", ANY, "link_down_events*", LINK_FLAPS, .may_overlap = true},
    {NAMED, ANY, "*_allowance_exceeded", ALLOWANCE, .may_overlap = true},

    /* The wire. */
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

    /* Amazon, Google and VMware. */
    {"ethtool", "ena", "rx_drops", .cause = RING_FULL},
    {"ethtool", "gve", "rx_no_buffers_posted[%]", .cause = RING_FULL},
    {"ethtool", "gve", "rx_queue_drop_cnt[%]", RX_UNPLACED, .holds = HOLDS(RING_FULL)},
    {"ethtool", "gve", "rx_dropped|rx_dropped_pkt[%]", .cause = RX_DRIVER},
    {"ethtool", "vmxnet3", "pkts rx OOB", .cause = RING_FULL},
    {"ethtool", "vmxnet3", "drv dropped rx total", RX_DRIVER, .holds = BAD_FRAMES},
    {"ethtool", "vmxnet3", "drv dropped tx total", .cause = TX_DRIVER},
    {"ethtool", "vmxnet3", "pkts tx discard", .cause = TX_NIC},

    /* Broadcom. */
    {"ethtool", "bnxt_en", "[%]: rx_discards|rx_total_ring_discards", .cause = RING_FULL},
    {"ethtool", "bnxt_en", "[%]: tx_discards|tx_total_ring_discards", .cause = TX_NIC},
    {"ethtool", "bnxt_en", "rx_total_oom_discards", .cause = NO_MEMORY},
    {"ethtool", "bnxt_en", "rx_discard_packets_cos%", .cause = NIC_FULL},
    {"ethtool", "bnxt_en", "rx_stat_discard", .cause = NIC_FULL},

    /* Intel. */
    {"ethtool", "i40e|ice", "rx_missed_errors", .cause = RING_FULL},
    {"ethtool", "i40e|ice", "rx_dropped", RING_FULL, .unless = "rx_missed_errors"},
    {"ethtool", "i40e|ice", "port.rx_dropped|port.rx_discards|rx_dropped.nic", NIC_FULL, .may_overlap = true},
    {"ethtool", "i40e|ice", "*tx_dropped_link_down*", .cause = TX_NIC},
    {"ethtool", "ixgbe", "rx_no_dma_resources", .cause = RING_FULL},
    {"ethtool", "igb|igc", "rx_queue_%_drops", .cause = RING_FULL},
    {"link", "ixgbe|igb|igc", "rx_missed_errors", .cause = MISSED},

    /* Mellanox. */
    {"ethtool", "mlx5*", "rx_out_of_buffer", .cause = RING_FULL},
    {"ethtool", "mlx5*", "rx_discards_phy", .cause = NIC_FULL},
    {"ethtool", "mlx5*", "rx_steer_missed_packets", .cause = NIC_FILTER},
    {"ethtool", "mlx5*", "tx_discards_phy|tx_errors_phy", .cause = TX_NIC},
    {"ethtool", "mlx5*", "tx_queue_dropped|tx%_dropped", .cause = TX_DRIVER},

    /* Solarflare. */
    {"ethtool", "sfc*", "port_rx_nodesc_drops", .cause = RING_FULL},
    {"ethtool", "sfc*", "port_rx_overflow|port_rx_pm_discard_bb_overflow", NIC_FULL, .may_overlap = true},
    {"ethtool", "sfc*", "port_rx_dp_di_dropped_packets", .cause = NIC_FILTER},
    {"ethtool", "sfc*", "rx_noskb_drops", .cause = NO_MEMORY},

    /* XDP, and the virtual devices that count it among their drops. */
    {NAMED, ANY, "rx*xdp_drop|rx*xdp_drops", .cause = XDP_DROP},
    {NAMED, ANY, "rx*xdp_tx_full|rx*xdp_tx_errors|rx*xdp_bad_drops", .cause = XDP_FAILED},
    {"ethtool", "virtio_net", "rx%_drops|rx_queue_%_drops", RX_DRIVER, .holds = HOLDS(XDP_DROP)},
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
    {"link|ethtool", ANY, "rx_errors", RX_ERROR, .holds = BAD_FRAMES | HOLDS(NIC_FULL)},
    {"link", "mlx5*|i40e|ice|ena|sfc*|vmxnet3", "rx_dropped", RX_DROPPED, IN_DRIVER | HOLDS(RING_FULL), .unless = "rx_missed_errors"},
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
