/*
 * The rules for single NIC drivers, by vendor. They are the first rows of the table in rules.c.
 *
 * A driver's link counters are listed with it where its source shows what they hold. The kernel
 * adds its own drops to every link's rx_dropped and tx_dropped.
 */

    /* Amazon. Its own driver also puts overruns in the link's errors. */
    {"ethtool", "ena", "rx_drops", .tally = T_RING}, /* only Amazon's own driver lists it */
    {"ethtool", ANY, "queue_%_rx_bp_missed", .tally = NO_TALLY}, /* a busy poll found nothing */
    {"ethtool", "ena", "queue_%_rx_dma_mapping_err|queue_%_rx_empty_rx_ring", T_REFILL_FAILED, .may_overlap = true},
    {"ethtool", "ena", "queue_%_tx_missed_tx", .tally = T_TX_QUEUE_FAILED}, /* completions that are late */
    {"ethtool", "ena", "wd_expired|reset_fail|*_bad_req_id|*bad_desc_num", T_NIC_FAULT, .may_overlap = true},
    {"ethtool", "ena", "queue_%_rx_xdp_aborted|queue_%_rx_xdp_invalid", .tally = T_XDP_ABORTED},
    {"ethtool", "ena", "queue_%_rx_skb_alloc_fail", .tally = T_NO_MEMORY},
    {"ethtool", "ena", "queue_%_rx_xdp_drop", .tally = T_XDP_DROP},
    {"ethtool", "ena", "queue_%_tx_linearize_failed|queue_%_tx_dma_mapping_err|queue_%_tx_prepare_ctx_err", .tally = T_TX_DRIVER},
    {"link|ethtool", "ena", "rx_over_errors|rx_overruns", T_OVERRUNS, .may_hold = {T_RING}},
    {"link", "ena", "rx_errors", T_RX_ERRORS, .holds = {T_OVERRUNS}, .may_hold = {T_RING}},
    {"link", "ena", "rx_dropped", T_RX_DROPPED, RX_DROPPED_OR_MISSED, .holds = {T_RING, T_XDP_DROP}, .may_hold = {T_OVERRUNS}},
    {"link|ethtool", "ena", "tx_dropped|tx_drops", .tally = T_TX_NIC},

    /* Broadcom. */
    {"ethtool", "bnx2", "rx_ftq_discards|rx_discards", .tally = T_NIC_FULL},
    {"ethtool", "bnx2", "rx_fw_discards", .tally = T_RING},
    {"link", "bnx2", "rx_missed_errors", T_MISSED, .holds = {T_NIC_FULL, T_RING}},
    {"link", "bnx2|bnx2x", "rx_over_errors", .tally = T_NIC_FULL},
    {"link", "bnx2", "rx_errors", T_RX_ERRORS, .holds = {BAD_FRAMES, T_NIC_FULL}},
    {"ethtool", "bnx2x", "rx_brb_discard|rx_brb_truncate", .tally = T_NIC_FULL},
    {"link|ethtool", "bnx2x", "rx_fifo_errors|*rx_discards", .tally = T_RING},
    {"ethtool", "bnx2x", "*rx_skb_alloc_discard", .tally = T_NO_MEMORY},
    {"ethtool", "bnx2x", "*rx_phy_ip_err_discards", .tally = T_RX_FAULTS},
    {"ethtool", "bnx2x", "rx_mf_tag_discard", .tally = T_NIC_FILTER},
    {"ethtool", "bnx2x", "recoverable_errors|unrecoverable_errors", .tally = T_NIC_FAULT},
    {"link", "bnx2x", "rx_errors", T_RX_ERRORS, .holds = {BAD_FRAMES, T_NIC_FULL, T_RING}},
    {"ethtool", "bnx2|bnx2x", "rx_undersize_packets|rx_oversize_packets|rx_fragments|rx_jabbers", .tally = T_LENGTH},
    {"link", "bnx2|bnx2x", "rx_dropped", .tally = T_RX_DROPPED},
    {"ethtool", "bnxt_en", "[%]: rx_discards|rx_total_ring_discards", .tally = T_RING},
    {"ethtool", "bnxt_en", "[%]: tx_discards|tx_total_ring_discards", .tally = T_TX_NIC},
    {"ethtool", "bnxt_en", "[%]: rx_errors|[%]: rx_buf_errors|rx_total_buf_errors", .tally = T_RX_FAULTS},
    {"ethtool", "bnxt_en", "[%]: tx_errors", .tally = T_TX_FAULTS},
    {"ethtool", "bnxt_en", "rx_total_oom_discards", .tally = T_NO_MEMORY},
    {"ethtool", "bnxt_en", "rx_total_netpoll_discards", .tally = T_RX_DRIVER},
    {"ethtool", "bnxt_en", "rx_discard_packets_cos%", .tally = T_NIC_FULL},
    {"ethtool", "bnxt_en", "rx_stat_discard", .tally = T_NIC_FULL},
    {"ethtool", "bnxt_en", "rx_filter_miss", .tally = T_NIC_FILTER},
    {"ethtool", "bnxt_en", "tx_fifo_underruns", .tally = T_TX_NIC},
    {"ethtool", "bnxt_en", "rx_undrsz_frames|rx_ovrsz_frames|rx_runt_frames|rx_jbr_frames", .tally = T_LENGTH},
    {"ethtool", "bnxt_en", "[%]: rx_resets|rx_total_resets|tx_total_resets", .tally = T_NIC_FAULT},
    {"std", "bnxt_en", "*-SymbolErrorDuringCarrier", .tally = T_FEC_FAILED}, /* symbols, not frames */
    {"link", "bnxt_en", "rx_missed_errors", .tally = T_RING},
    {"link", "bnxt_en", "rx_errors", T_RX_ERRORS, .may_hold = {T_LENGTH}}, /* jabbers, but no CRC errors */
    {"link", "bnxt_en", "rx_dropped", T_RX_DROPPED, .holds = {T_NO_MEMORY, T_RX_DRIVER}},
    {"link", "bnxt_en", "tx_dropped", T_TX_DROPPED, .holds = {T_TX_FAULTS}},
    {"link|ethtool", "tg3", "rx_missed_errors|rx_discards", .tally = T_MISSED},
    {"ethtool", "tg3", "rx_frame_too_long_errors|rx_undersize_packets|rx_fragments", .tally = T_LENGTH},
    {"link", "tg3", "rx_dropped", T_RX_DROPPED, .may_hold = {RX_FAULTS}}, /* a bad frame may reach the ring */
    {"link|ethtool", "tg3", "tx_aborted_errors|tx_discards", .tally = T_TX_NIC},
    {"link", "tg3", "tx_dropped", .tally = T_TX_DROPPED},

    /* Cisco. A frame is cut short when the NIC's FIFO or the buffer overflows. */
    {"ethtool", "enic", "rx_no_bufs", .tally = T_RING},
    {"ethtool", "enic", "rx_drop", .tally = T_RX_NIC_DROPS},
    {"link|ethtool|qstats", "enic", "rx_over_errors|rq[%]_pkt_truncated|rx_hw_drop_overruns", .tally = T_NIC_FULL},
    {"qstats", "enic", "rx_hw_drops", T_RX_DRIVER_DROPS, .holds = {T_NIC_FULL}, .may_hold = {T_CRC}},
    {"ethtool", "enic", "rq[%]_no_skb", .tally = T_REFILL_FAILED},
    {"link", "enic", "rx_dropped", T_RX_DROPPED, .holds = {T_RING, T_RX_NIC_DROPS}},
    {"ethtool", "enic", "wq[%]_skb_linear_fail|wq[%]_null_pkt", .tally = T_TX_DRIVER},
    {"ethtool", "enic", "tx_drops", .tally = T_TX_NIC},
    {"link", "enic", "tx_dropped", T_TX_DROPPED, .holds = {T_TX_NIC}},

    /* Emulex. */
    {"ethtool", "be2net", "rxq%: rx_drops_no_frags", .tally = T_RING},
    {"ethtool", "be2net", "rxq%: rx_drops_no_skbs", .tally = T_NO_MEMORY},
    {"ethtool", "be2net", "rxq%: rx_post_fail", .tally = T_REFILL_FAILED},
    {"ethtool", "be2net", "*_fifo_overflow_drop|rx_drops_no_pbuf|rx_drops_no_*_descr|eth_red_drops", .tally = T_NIC_FULL},
    {"link", "be2net", "rx_fifo_errors", .tally = T_NIC_FULL},
    {"ethtool", "be2net", "rx_alignment_symbol_errors", .tally = T_FRAMING},
    {"ethtool", "be2net", "rx_in_range_errors|rx_out_range_errors|rx_frame_too_long|rx_dropped_runt", .tally = T_LENGTH},
    {"ethtool", "be2net", "rx_drops_mtu", .tally = T_LENGTH},
    {"ethtool", "be2net", "rx_dropped_*too_*|rx_dropped_tcp_length", .tally = T_RX_FAULTS}, /* bad IP headers */
    {"link", "be2net", "rx_errors", T_RX_ERRORS, .holds = {BAD_FRAMES, T_RX_FAULTS}},
    {"link", "be2net", "rx_dropped", T_RX_DROPPED, .holds = {T_RING, T_NO_MEMORY}},
    {"ethtool", "be2net", "txq%: tx_drv_drops", .tally = T_TX_DRIVER},
    {"ethtool", "be2net", "txq%: tx_*_err", .tally = T_TX_NIC},
    {"link", "be2net", "tx_dropped", .tally = T_TX_DROPPED},

    /* Google. None of these reaches the link's counters. */
    {"ethtool", "gve", "rx_no_buffers_posted[%]", .tally = T_RING},
    {"ethtool", "gve", "rx_drops_packet_over_mru[%]", .tally = T_LENGTH},
    {"ethtool", "gve", "rx_drops_invalid_checksum[%]", .tally = T_RX_FAULTS}, /* by the device */
    {"ethtool", "gve", "rx_queue_drop_cnt[%]", T_RX_NIC_DROPS, .may_hold = {T_RING, T_LENGTH, T_RX_FAULTS}},
    {"ethtool", "gve", "rx_skb_alloc_fail", .tally = T_NO_MEMORY},
    {"ethtool", "gve", "rx_desc_err_dropped_pkt", .tally = T_RX_DRIVER},
    {"ethtool", "gve", "page_alloc_fail", .tally = T_REFILL_FAILED},
    {"ethtool", "gve", "reset_cnt", .tally = T_NIC_FAULT},
    {"ethtool", "gve", "rx_xdp_aborted[%]", .tally = T_XDP_ABORTED},
    {"ethtool", "gve", "rx_xdp_drop[%]", .tally = T_XDP_DROP},
    {"ethtool", "gve", "rx_xdp_tx_errors[%]|rx_xdp_redirect_errors[%]", .tally = T_XDP_FAILED},
    {"ethtool", "gve", "rx_dropped|rx_dropped_pkt[%]", T_RX_DRIVER_DROPS, .holds = {T_NO_MEMORY, T_RX_DRIVER, T_XDP_FAILED}},
    {"link", "gve", "rx_dropped", .tally = T_RX_DROPPED},

    /* Intel. i40e counted full rings in rx_dropped until it had an rx_missed_errors. */
    {"link|ethtool", "i40e", "rx_missed_errors", .tally = T_RING},
    {"ethtool", "i40e", "rx_dropped", T_RING, .unless = "rx_missed_errors"},
    {"ethtool", "i40e", "rx_dropped", .tally = T_RX_FAULTS},
    {"link", "i40e", "rx_dropped", T_RX_DROPPED, .holds = {T_RING, T_RX_FAULTS}, .unless = "rx_missed_errors"},
    {"link", "i40e", "rx_dropped", T_RX_DROPPED, .holds = {T_RX_FAULTS}},
    {"ethtool", "ice", "rx_dropped", .tally = T_RING},
    {"link", "ice", "rx_dropped", T_RX_DROPPED, .holds = {T_RING}},
    {"link", "ice", "rx_missed_errors", .tally = T_NIC_FULL},
    {"ethtool", "i40e|ice", "port.rx_dropped|port.rx_discards|rx_dropped.nic", T_NIC_FULL, .may_overlap = true},
    {"ethtool", "i40e|ice", "*rx_undersize*|*rx_oversize*|*rx_fragments*|*rx_jabber*", .tally = T_LENGTH},
    /* This adds illegal bytes to CRC errors, and one damaged frame may be both. */
    {"link|ethtool", "i40e|ice", "rx_errors", T_RX_ERRORS, .holds = {BAD_FRAMES}, .unless = "rx_crc_errors"},
    {"link|ethtool", "i40e|ice", "rx_errors", .tally = NO_TALLY},
    {"ethtool", "i40e|ice", "*tx_dropped_link_down*", .tally = T_TX_NIC},
    {"link|ethtool", "i40e|ice", "tx_dropped", .tally = T_TX_DROPPED},
    {"link|ethtool", "i40e|ice", "tx_errors", .tally = T_TX_ERRORS},
    {"ethtool", "i40e|ice", "rx_alloc_fail", .tally = T_NO_MEMORY}, /* failed refills are rx_pg_alloc_fail */
    {"ethtool", "iavf|i40evf", "rx_discards", .tally = T_RING},
    {"link", "iavf|i40evf", "rx_dropped", T_RX_DROPPED, .holds = {T_RING}},
    {"ethtool", "iavf|i40evf", "tx_discards", .tally = T_TX_NIC},
    {"link", "iavf|i40evf", "tx_dropped", T_TX_DROPPED, .holds = {T_TX_NIC}},
    {"link|ethtool", "iavf|i40evf", "tx_errors", .tally = T_TX_ERRORS},
    {"ethtool", "ixgbe", "rx_no_dma_resources", .tally = T_RING},
    {"link|ethtool", "ixgbe", "rx_dropped", .tally = T_RX_DROPPED},
    {"ethtool", "igb|igc", "rx_queue_%_drops", .tally = T_RING},
    {"link|ethtool", "igb|igc", "rx_fifo_errors", T_RX_FIFO, RING_FULL, .holds = {T_RING, T_MISSED}},
    {"link", "e1000e|igb|igc|ixgbevf", "rx_dropped", .tally = T_RX_DROPPED},
    /* The BMC's traffic, and frames that waited for a buffer in the NIC. */
    {"ethtool", ANY, "dropped_smbus|rx_no_buffer_count", .tally = NO_TALLY},
    {"link", "e1000e|ixgbe|igb|igc", "rx_missed_errors", .tally = T_MISSED},
    {"ethtool", "e1000e|ixgbe|igb|igc", "rx_long_length_errors|rx_short_length_errors", .tally = T_LENGTH},
    {"link|ethtool", "e1000e|igb|igc", "tx_errors", T_TX_ERRORS, .may_hold = {T_TX_WIRE}}, /* but not a lost carrier */
    {"ethtool", "e1000e", "rx_dma_failed", .tally = T_REFILL_FAILED},
    {"ethtool", "e1000e|igb|igc", "uncorr_ecc_errors|tx_dma_out_of_sync", .tally = T_NIC_FAULT},

    /* Mellanox. Older kernels put rx_out_of_buffer in rx_dropped. */
    {"ethtool", "mlx4_en", "rx%_dropped", .tally = T_RX_NIC_DROPS},
    {"link", "mlx4_en", "rx_dropped", T_RX_DROPPED, .holds = {T_RX_NIC_DROPS}},
    {"ethtool", "mlx5*", "rx_out_of_buffer", .tally = T_RING},
    {"link", "mlx5*", "rx_missed_errors", .tally = T_RING},
    {"link", "mlx5*", "rx_dropped", T_RX_DROPPED, .holds = {T_RING}, .unless = "rx_missed_errors"},
    {"link", "mlx5*", "rx_dropped", .tally = T_RX_DROPPED},
    {"ethtool", "mlx5*", "rx_discards_phy|outbound_pci_buffer_overflow", T_NIC_FULL, .may_overlap = true},
    {"ethtool", "mlx5*", "rx_prio%_discards", .tally = T_NIC_FULL},
    {"ethtool", "mlx5*", "rx_prio%_buf_discard|rx_prio%_cong_discard", .tally = T_NIC_FULL},
    {"ethtool", "mlx5*", "rx_steer_missed_packets", .tally = T_NIC_FILTER},
    {"ethtool", "mlx5*", "rx_oversize_pkts_buffer|rx*_oversize_pkts_sw_drop|rx_oversize_pkts_phy|rx_undersize_pkts_phy|rx_fragments_phy|"
     "rx_in_range_len_errors_phy|rx_out_of_range_len_phy", .tally = T_LENGTH},
    {"ethtool", "mlx5*", "rx_if_down_packets", .tally = T_RX_NIC_DROPS},
    {"ethtool", "mlx5*", "rx*_wqe_err", .tally = T_RX_DRIVER},
    {"ethtool", "mlx5*", "rx*_xdp_tx_full|rx*_xdp_tx_err", .tally = T_XDP_FAILED},
    {"ethtool", "mlx5*", "rx*_xdp_drop", T_XDP_DROP, .holds = {T_XDP_FAILED}},
    /* Steering rules, optics, TLS that software takes over, and AF_XDP frames that stay queued. */
    {"ethtool", "mlx5*", "rx*_arfs_*|module_*|rx%_tls_err|tx%_xsk_full", .tally = NO_TALLY},
    {"ethtool", "mlx5*", "rx%_recover", .tally = T_NIC_FAULT},
    {"ethtool", "mlx5*", "tx%_recover", .tally = T_TX_QUEUE_FAILED},
    {"ethtool", "mlx5*", "tx_discards_phy|tx_errors_phy", .tally = T_TX_NIC},
    {"link", "mlx5*", "tx_aborted_errors", .tally = T_TX_NIC}, /* tx_discards_phy again */
    {"ethtool", "mlx5*", "tx_queue_dropped|tx%_dropped", .tally = T_TX_DRIVER},
    {"link", "mlx5*", "tx_dropped", T_TX_DROPPED, .holds = {T_TX_DRIVER}},
    {"link", "mlx5*", "tx_errors", T_TX_ERRORS, .may_hold = {T_TX_NIC}},

    /* Microsoft. */
    {"ethtool", "hv_netvsc", "rx_no_memory", .tally = T_NO_MEMORY},
    {"link", "hv_netvsc", "rx_dropped", .tally = T_RX_DROPPED},
    {"ethtool", "hv_netvsc", "tx_no_memory|tx_no_space|tx_too_big|vlan_error|vf_tx_dropped", .tally = T_TX_DRIVER},
    {"ethtool", "mana", "hc_rx_discards_no_wqe", .tally = T_RING},
    {"link", "mana", "rx_dropped", T_RX_DROPPED, .holds = {T_XDP_DROP}},
    {"ethtool", "mana", "tx_%_mana_map_err", .tally = T_TX_DRIVER},
    {"ethtool", "mana", "hc_tx_err_*", T_TX_NIC, .may_overlap = true},
    {"ethtool", "mana", "tx_cq_err|tx_cqe_unknown_type", .tally = T_TX_QUEUE_FAILED},
    {"ethtool", "mana", "rx_coalesced_err|rx_cqe_unknown_type", .tally = T_NIC_FAULT},
    {"link", "hv_netvsc|mana", "tx_dropped", T_TX_DROPPED, .holds = {T_TX_DRIVER}},

    /* NXP. */
    {"ethtool", "fec", "tx_dropped", .tally = NO_TALLY}, /* frames that were not counted */
    {"ethtool", "fec", "IEEE_rx_macerr", .tally = T_NIC_FULL},
    {"ethtool", "fsl_dpaa2_eth", "[hw] rx nobuffer discards", .tally = T_RING},
    {"ethtool", "fsl_dpaa2_eth", "[drv] xdp drop", .tally = T_XDP_DROP},
    {"ethtool", "fsl_dpaa2_eth", "[drv] xdp tx errors", .tally = T_XDP_FAILED},

    /* Realtek raises rx_dropped beside the error for a frame that is too long, but not for a runt. */
    {"link", "r8169", "rx_dropped", T_RX_DROPPED, .may_hold = {T_LENGTH}},
    {"link|ethtool", "r8169", "rx_errors", T_RX_ERRORS, .holds = {T_CRC}, .may_hold = {T_FRAMING, T_LENGTH}},
    {"link", "r8169", "tx_dropped", .tally = T_TX_DROPPED},

    /* Solarflare. */
    {"ethtool", "sfc*", "port_rx_nodesc_drops|rx_nodesc_trunc", .tally = T_RING},
    {"ethtool", "sfc*", "port_rx_overflow|rx_overflow|port_rx_pm_*_bb_overflow|port_rx_pm_*_vfifo_full|port_rx_pm_*_qbb", T_NIC_FULL, .may_overlap = true},
    {"link", "sfc*", "rx_fifo_errors", .tally = T_NIC_FULL},
    {"ethtool", "sfc*", "port_rx_bad|rx_bad", T_CRC, .may_overlap = true},
    {"ethtool", "sfc*", "port_rx_gtjumbo|port_rx_length_error", .tally = T_LENGTH},
    {"ethtool", "sfc*", "port_rx_dp_di_dropped_packets", .tally = T_NIC_FILTER},
    {"ethtool", "sfc*", "rx_noskb_drops", .tally = T_NO_MEMORY},
    {"ethtool", "sfc*", "port_rx_dp_q_disabled_packets", .tally = T_RX_NIC_DROPS},
    {"ethtool", "sfc*", "rx_reset", .tally = T_NIC_FAULT},
    {"link", "sfc*", "rx_dropped", T_RX_DROPPED, .holds = {T_RING, T_NO_MEMORY}},

    /* Synopsys. The MAC (mmc_) and the descriptors may both report one frame. */
    {"link|ethtool", STMMAC, "rx_missed_errors|rx_missed_cntr", .tally = T_MISSED},
    {"link|ethtool", STMMAC, "rx_over_errors|rx_overflow_cntr|mmc_rx_fifo_overflow|rx_gmac_overflow|overflow_error", T_NIC_FULL, .may_overlap = true},
    {"ethtool", STMMAC, "mmc_rx_run_error|mmc_rx_watchdog_error|rx_watchdog", T_LENGTH, .may_overlap = true},
    {"ethtool", STMMAC, "fatal_bus_error_irq", .tally = T_NIC_FAULT},
    /* Packets that the stack checks again, and long ones that were sent. */
    {"ethtool", STMMAC, "ip_hdr_err|ip_payload_err|mmc_tx_oversize_g", .tally = NO_TALLY},

    /* Virtio. There is no wire: a wrong length is the host's, and mostly among the drops too. */
    {"ethtool", "virtio_net", "tx*_xdp_tx_drops", .tally = T_XDP_FAILED},
    {"ethtool", "virtio_net", "rx*_xdp_drops", T_XDP_DROP, .may_hold = {T_XDP_FAILED}}, /* not those of other links */
    {"ethtool", "virtio_net", "rx%_drops|rx_queue_%_drops", T_RX_DRIVER_DROPS, .holds = {T_XDP_DROP}, .may_hold = {T_RX_DRIVER}},
    {"link", "virtio_net", "rx_length_errors", .tally = T_RX_DRIVER},
    {"link", "virtio_net", "rx_frame_errors", .tally = T_RX_FAULTS}, /* a bad offload header */
    {"link", "virtio_net", "rx_dropped", T_RX_DROPPED, .holds = {T_RX_DRIVER_DROPS, T_XDP_DROP}, .may_hold = {T_RX_DRIVER}},
    {"link", "virtio_net", "tx_dropped|tx_fifo_errors", T_TX_DROPPED, .may_overlap = true},
    {"link", "virtio_net", "tx_errors", .tally = T_TX_QUEUE_FAILED}, /* timeouts, not packets */
    {"qstats", "virtio_net", "rx_hw_drops", T_RX_NIC_DROPS, .holds = {T_OVERRUNS}, .may_hold = {T_NIC_LIMIT}},

    /* VMware. Full rings reach none of the link's counters. */
    {"ethtool", "vmxnet3", "pkts rx OOB", .tally = T_RING},
    {"ethtool", "vmxnet3", "err", T_RX_ERRORS, .holds = {T_CRC}},
    {"ethtool", "vmxnet3", "drv dropped rx total", T_RX_DRIVER_DROPS, .holds = {T_RX_ERRORS, T_CRC}},
    {"ethtool", "vmxnet3", "xdp aborted", .tally = T_XDP_ABORTED},
    {"ethtool", "vmxnet3", "xdp drops", .tally = T_XDP_DROP},
    {"link|ethtool", "vmxnet3", "rx_errors|pkts rx err", .tally = T_RX_FAULTS},
    {"link", "vmxnet3", "rx_dropped", T_RX_DROPPED, .holds = {T_RX_DRIVER_DROPS, T_CRC}},
    {"ethtool", "vmxnet3", "too many frags|giant hdr|hdr err|tso", .tally = T_TX_DRIVER},
    {"link|ethtool", "vmxnet3", "tx_dropped|drv dropped tx total", T_TX_DROPPED, .holds = {T_TX_DRIVER}},
    {"link|ethtool", "vmxnet3", "tx_errors|pkts tx err", .tally = T_TX_ERRORS},
    {"ethtool", "vmxnet3", "pkts tx discard", .tally = T_TX_NIC},

    /* Their labels say that these lose nothing, but not in a dump that names no driver. */
    {"ethtool", ANY, "fdir_overflow|giant hdr#*|IEEE_*_drop|* DMA chan %: runt_*|mmc_tx_gate_overrun_cntr", .tally = NO_TALLY},

    /* Wi-Fi. A radio hears noise and other networks all the time, and frames are sent again. */
    {"ethtool", ANY, "d_rx_crc_err|d_rx_phy_err*|d_rx_mpdu_errors|d_rts_bad|d_tx_ppdu_abort|d_tx_timeout", .tally = NO_TALLY},

    /* These drivers' errors hold no packet that was dropped for lack of room. */
    {"link|ethtool", "e1000e|enic|igb|igc|ixgbe|mlx4_en|mlx5*|sfc*|tg3", "rx_errors", T_RX_ERRORS, .holds = {BAD_FRAMES}, .may_hold = {T_RX_FAULTS}},
