#include "names/driver_table.h"

#include <assert.h>

#include "stats/layout.h"
#include "util/alloc.h"

#define INTEL_1G "e1000e|igb|igc"
#define STMMAC "st_gmac|st_xgmac|st_mac100|stmmac*"
/* The commonest; the rest are recognized by their rows. */
#define MAC80211 "mac80211*|ath*k*|iwl*|mt76*|mt79*|rtw*"
/* Every DSA switch port calls its driver "dsa", so these patterns must suit one family alone. */
#define MV88E6XXX "dsa|mv88e6*"
#define KSZ "dsa|ksz*"
#define SJA1105 "dsa|sja1105"

/* clang-format off */
const struct driver_fact driver_table[] = {
    /* Counters that the NIC hands over on a timer, and those that the driver keeps for each ring. */
    {"bnx2x|tg3", "*rx_*cast_packets|*tx_*cast_packets|*x_bytes|*x_octets", .refresh_ms = 1000},
    {"bnxt_en", "[%]: *cast_packets|[%]: *cast_bytes", .refresh_ms = 1000},
    {"sfc", "port_*", .refresh_ms = 1000},
    {"idpf", "*cast_pkts|rx-bytes|tx-bytes", .refresh_ms = 10000},
    {"ixgbe|virtio_net", "*x_queue_%_packets|*x_queue_%_bytes", .refresh_ms = STAT_REFRESH_LIVE},
    {"i40e|iavf", "*x-%.packets|*x-%.bytes", .refresh_ms = STAT_REFRESH_LIVE},
    {"mlx5_core", "rx%_packets|rx%_bytes|tx%_packets|tx%_bytes", .refresh_ms = STAT_REFRESH_LIVE},

    /* Amazon, Google and Microsoft. */
    {"ena", "queue_%_tx_missed_tx", .is = ERROR},
    {"gve", "*_consumed_desc[%]", .is = GAUGE},
    {"gve", "*_posted_desc[%]|*_completed_desc[%]|tx_event_counter[%]", .width = 32},
    {"gve", "rx_dropped_pkt[%]", .part_of = "rx_dropped"},
    {"gve", "rx_skb_alloc_fail|rx_desc_err_dropped_pkt", .part_of = "rx_dropped"},
    {"hv_netvsc", "tx_too_big", .is = DROP},
    {"hv_netvsc", "vlan_error", .is = IS_TX},

    /* Broadcom and Emulex. */
    {"bcmgenet|bcmsysport", "rx_crc", .is = HARMLESS}, /* frames whose CRC matched */
    {"bcmgenet", "*_oct|*_octets|*_pkts|*_bytes#2|rx_runt_*|*cast", .width = 32},
    {"bcmgenet", "multicast", .width = 64},
    {"be2net", "rxq%: rx_compl|rxq%: rx_mcast_pkts|rxq%: rx_drops_*|rx_*|tx_*", .width = 32},
    {"be2net", "pmem_fifo_overflow_drop|rxpp_fifo_overflow_drop|eth_red_drops", .width = 32},
    {"bnxt_en", "[%]: rx_discards", .part_of = "rx_total_ring_discards"},
    {"bnxt_en", "[%]: tx_discards", .part_of = "tx_total_ring_discards"},
    {"bnxt_en", "[%]: rx_l4_csum_errors", .part_of = "rx_total_l4_csum_errors"},

    /* Intel. */
    {"e1000|ixgbe|" INTEL_1G, "rx_no_buffer_count", .is = HARMLESS}, /* held in the FIFO */
    {"e1000|" INTEL_1G, "rx_bytes|tx_bytes|rx_long_byte_count", .is = WITH_FCS},
    {"e1000|" INTEL_1G, "rx_*_length_errors", .part_of = "rx_length_errors"},
    {"e1000|" INTEL_1G, "rx_frame_errors", .part_of = "rx_align_errors"},
    {"e1000|" INTEL_1G, "tx_abort_late_coll", .part_of = "tx_window_errors"},
    {"e1000|" INTEL_1G, "tx_aborted_errors|tx_window_errors", .part_of = "tx_errors"},
    {INTEL_1G, "rx_crc_errors|rx_align_errors|rx_length_errors", .part_of = "rx_errors"},
    {"igb|igc", "rx_missed_errors|rx_queue_%_drops", .part_of = "rx_fifo_errors"},
    {"ixgbe", "rx_crc_errors|rx_length_errors", .part_of = "rx_errors"},
    {"ixgbe", "*_bytes_nic", .is = WITH_FCS},
    {"ixgbe", "fdir_overflow", .is = NO_DIR | OTHER_UNIT | ERROR},
    {"ixgbe|i40e", "rx_bytes|tx_bytes", .is = WITHOUT_FCS},
    {"i40e", "*cast|port.*_bytes|veb.*_bytes|veb.tc_*|port.*_size_*", .width = 48},
    {"i40e", "port.*_errors|port.illegal_bytes|port.mac_*|port.*_xon*|port.*_xoff*", .width = 32},
    {"i40e", "port.*_dropped*|port.rx_discards|veb.tx_discards|*unknown_protocol", .width = 32},
    {"i40e", "port.*ersize|port.rx_fragments|port.rx_jabber", .width = 32},
    {"i40e", "tx_errors|rx_crc_errors|rx_length_errors", .width = 32},
    {"i40e", "rx_crc_errors|port.illegal_bytes", .part_of = "rx_errors"},
    {"i40e", "port.rx_crc_errors", .part_of = "rx_crc_errors"},
    {"i40e", "*_xon_2_xoff", .is = OTHER_UNIT},

    /* Marvell and Aquantia. */
    {"atlantic", "*] AllocFails|*] Polls", .is = IS_RX},
    {"mv643xx_eth", "frames_*|*_frames_*", .width = 32},
    {"sky2", "*", .width = 32},
    {"sky2", "rx_bytes|tx_bytes", .width = 64},
    {MV88E6XXX, "single|multiple|late|excessive", .is = IS_TX | PACKETS, .width = 32},
    {MV88E6XXX, "late|excessive", .is = ERROR},
    {MV88E6XXX, "in_*|out_*|hist_*|sw_in_discards", .width = 32},
    {MV88E6XXX, "in_good_octets|out_octets", .width = 64},
    {MV88E6XXX, "sw_in_filtered|sw_out_filtered", .width = 16},
    {MV88E6XXX, "sw_in_*|sw_out_*", .no_value = UINT64_MAX},

    /* Mellanox. */
    {"mlx5*", "outbound_pci_stalled_rd|outbound_pci_stalled_wr", .is = GAUGE},
    {"mlx5*", "*_pci_signal_integrity", .is = ERROR},
    {"mlx5*", "rx_bytes_phy|tx_bytes_phy", .is = WITH_FCS},
    {"mlx5*", "tx%_dropped", .part_of = "tx_queue_dropped"},
    {"mlx5*", "rx%_xdp_tx_full", .part_of = "rx_xdp_tx_full"},
    {"mlxsw*", "tc_transmit_queue_tc*", .is = GAUGE | BYTES},
    {"mlxsw*", "tc_no_buffer_*", .is = IS_TX},
    {"mlxsw*", "ether_pkts*", .is = IS_RX},

    /* NXP. */
    {"fec", "rx_*|tx_*|IEEE_*", .width = 16}, /* as i.MX chips fill the 32-bit registers */
    {"fec", "*_octets|*_octets_ok", .width = 32},
    {"fec", "*_xdp_*|rx_pp_*", .width = 64},
    {"fec", "tx_dropped|IEEE_*_drop", .is = HARMLESS}, /* frames that were not counted */
    {"fec", "IEEE_rx_macerr", .is = DROP},             /* FIFO overflow */
    {"fsl_dpaa2_eth", "[hw] rx frames|[hw] rx bytes|[hw] tx frames|[hw] tx bytes", .is = COVERS_ALL},
    {"fsl_dpaa2_eth", "[qbman] buffer count", .is = GAUGE},
    {"fsl_dpaa2_eth", "[drv] enqueue portal busy", .is = IS_TX},
    {"fsl_dpa", "bpool [*|congested *", .is = GAUGE},
    {SJA1105, "n_*err", .is = IS_RX | PACKETS},
    {SJA1105, "n_qfull", .is = DROP | PACKETS},
    /* These are flags, and priorities at which something happened. */
    {SJA1105, "typeerr|sizeerr|priorerr|memerr|domerr|policeerr|spcerr|drpnona664err", .is = GAUGE},
    {SJA1105, "tctimeout|nomaster|memov|invtyp|intcyov|spcprior|ageprior", .is = GAUGE},
    {SJA1105, "portdrop|lendrop|bagdrop|pcfbagdrop|agedrp", .is = GAUGE | OTHER_UNIT},

    /* Virtual devices. */
    {"vif", "tx_zerocopy_fail|tx_frag_overflow", .is = HARMLESS}, /* copied, not lost */
    {"virtio_net", "rx%_hw_packets|rx%_hw_bytes|tx%_hw_packets|tx%_hw_bytes", .is = COVERS_ALL},
    {"virtio_net", "rx%_xdp_drops", .part_of = "rx%_drops"},
    {"virtio_net", "rx_queue_%_xdp_drops", .part_of = "rx_queue_%_drops"},
    /* The next three are for saved dumps that have lost the indents which say the same. */
    {"vmxnet3", "too many frags|giant hdr|hdr err|tso", .is = DROP | PACKETS},
    {"vmxnet3", "too many frags|giant hdr|hdr err|tso", .part_of = "drv dropped tx total"},
    {"vmxnet3", "err", .part_of = "drv dropped rx total"},
    {"vmxnet3", "fcs", .part_of = "err"},
    {"vmxnet3", "giant hdr#2", .is = HARMLESS}, /* the header was not copied; the packet went */

    /* Wi-Fi. */
    {MAC80211, "rx_fragments", .is = HARMLESS},
    {MAC80211, "signal|txrate|rxrate|channel", .is = NONE_IF_ZERO},
    {MAC80211, "signal|noise", .is = SIGNED, .width = 8},
    {MAC80211, "signal|noise|txrate|rxrate|channel|ch_time*", .no_value = UINT64_MAX},
    {"ath10k*", "d_rx_status", .is = COUNTER},
    {"mac80211_hwsim", "d_group", .is = GAUGE},

    /* Others. */
    {"am65-cpsw*", "*", .width = 32},
    {"bna", "netif_queue_stopped", .is = GAUGE},
    {"bna", "cq%_*", .is = IS_RX},
    {"cdc_ncm", "tx_reason_timeout", .is = HARMLESS}, /* a batch was sent before it was full */
    {"cdc_ncm", "*_overhead", .is = BYTES},
    {"cpsw*", "* Frames|* Errors|* Octets|*Collisions|*Overruns|* DMA chan *", .width = 32},
    {"cpsw*", "Rx Jabbers|Rx Fragments|Tx Underrun", .width = 32},
    {"cpsw*", "* DMA chan %: good_dequeue", .is = PACKETS | COVERS_ALL},
    {"cpsw*", "* DMA chan %: runt_*", .is = HARMLESS}, /* padded, not lost */
    {"ehea", "sig_comp_iv|swqe_refill_th|* free_swqes", .is = GAUGE | NO_DIR},
    {"gmac-gemini", "TX_FRAGS[*", .is = NO_QUEUE | PACKETS | HARMLESS},
    {"hns", "*_fbd_num", .is = GAUGE},
    {KSZ, "rx_total|tx_total|rx|tx|rx_hi|tx_hi", .is = BYTES | COVERS_SOME},
    {KSZ, "rx_total|tx_total", .is = WITH_FCS},
    {"lan743x", "* Byte Count|* Queue % Frames", .width = 32},
    {"lan966x*", "dr_*", .is = DROP | PACKETS},
    {"myri10ge", "dropped_*", .is = IS_RX},
    {"myri10ge", "dropped_pause", .is = HARMLESS},
    {"myri10ge", "tx_boundary|irq|MSI|MSIX|*_bw_MBs|serial_number|dca_*|link_up", .is = GAUGE},
    {"Neterion", "link_up_time|link_down_time", .is = GAUGE}, /* of the last spell */
    {"nfp*", "bpf_*", .is = IS_RX},
    {"nfp*", "hw_tls_no_space", .is = OTHER_UNIT | ERROR}, /* connections, not packets */
    {"niu", "pause_*_state*", .is = COUNTER},
    {"r8169|r8152", "rx_missed|align_errors|tx_aborted|tx_underrun", .width = 16},
    {"r8169|r8152", "rx_errors|multicast|rx_multicast|tx_*_collisions", .width = 32},
    {"ravb|sh-eth", "*_current|*_dirty", .is = COUNTER, .width = 32},
    {"sfc*", "rfs_filter_count", .is = GAUGE | OTHER_UNIT},
    {STMMAC, "mmc_*", .width = 32},
    {STMMAC, "mmc_rx_octetcount_gb|mmc_tx_octetcount_gb", .is = COVERS_ALL},
    {STMMAC, "mmc_*_irq_n", .width = 64},
    {STMMAC, "mtl_*", .is = COUNTER}, /* times that a debug register was seen in that state */
    {STMMAC, "mmc_tx_gate_overrun_cntr", .is = OTHER_UNIT | ERROR},
};
/* clang-format on */

const size_t driver_table_size = COUNT_OF(driver_table);

static_assert(COUNT_OF(driver_table) <= MAX_DRIVER_FACTS, "raise MAX_DRIVER_FACTS");
