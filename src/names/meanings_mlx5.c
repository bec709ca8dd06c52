/* Mellanox and NVIDIA ConnectX. */
#include "names/meanings.h"

#include "util/alloc.h"

#define MLX5 "mlx5|mlx5_core"

static const struct meaning entries[] = {
    /* Packets lost. */
    {MLX5, "rx_out_of_buffer",
     "Packets dropped because a receive ring had no free buffer. Real loss: the host drains its "
     "rings too slowly, or they are too small."},
    {MLX5, "rx_discards_phy",
     "Packets dropped because the port's own buffer was full. Real loss: the NIC or its PCIe "
     "link cannot keep up."},
    {MLX5, "rx_prio%_discards",
     "Packets of this priority dropped at the port's full buffer. Real loss: the NIC or its "
     "PCIe link cannot keep up."},
    {MLX5, "rx_prio%_buf_discard",
     "Packets of this priority dropped because the NIC's buffer for this host was full. Real "
     "loss."},
    {MLX5, "rx_prio%_cong_discard",
     "Packets of this priority that the NIC dropped because the way to this host was congested. "
     "Real loss."},
    {MLX5, "outbound_pci_buffer_overflow",
     "Packets dropped at a full buffer towards PCIe. Real loss: check the slot's width and "
     "speed against the traffic."},
    {MLX5, "dev_out_of_buffer|dev_internal_queue_oob",
     "A queue that the NIC itself owns, as for hairpin forwarding, had no buffer. Real loss, "
     "but not at the host's rings."},
    {MLX5, "rx_steer_missed_packets",
     "Packets that matched no steering rule, such as those for another MAC or VLAN. Usually "
     "intended."},
    {MLX5, "rx_if_down_packets",
     "Packets that arrived while the interface was down. Expected around a restart or a "
     "reconfiguration."},
    {MLX5, "rx_oversize_pkts_buffer",
     "Packets dropped for not fitting the ring's buffers. Real loss: the sender's MTU is "
     "probably larger than ours."},
    {MLX5, "rx*_oversize_pkts_sw_drop",
     "Packets that the driver dropped for exceeding the MTU. Real loss: compare the MTU at both "
     "ends."},
    {MLX5, "rx*_wqe_err",
     "Receptions that the NIC completed with an error, each costing its packet. Should be zero; "
     "see the kernel log."},
    {MLX5, "rx*_xsk_buff_alloc_err",
     "Times that an AF_XDP queue got no buffer. If it keeps rising, the application is probably "
     "slow to refill its fill ring."},
    {MLX5, "rx*_buff_alloc_err",
     "Times that the driver got no memory for a buffer or a packet. Not each costs a packet, "
     "but a steady rise means that memory is short."},
    {MLX5, "tx_queue_dropped|tx%_dropped",
     "Packets that the driver dropped instead of sending, mostly because DMA mapping failed. "
     "Real loss: check the IOMMU and memory."},
    {MLX5, "tx_discards_phy",
     "Good packets that the port did not send, as with the link down or paused for too long. "
     "Real loss."},
    {MLX5, "tx_errors_phy",
     "Packets that the port refused to send for exceeding its MTU. Real loss: check the MTU of "
     "whatever sends them."},
    {MLX5, "tx*_cqe_err",
     "Sends that the NIC completed with an error, after which the queue needs recovery. Should "
     "be zero; see the kernel log."},
    {MLX5, "rx*_recover|tx*_recover",
     "Times that the driver restarted a queue after an error, losing what was in it. Should be "
     "zero; see devlink health."},
    {MLX5, "ch*_eq_rearm",
     "Times that the driver revived an event queue after a lost interrupt. Traffic stalled "
     "meanwhile; should be zero."},
    {MLX5, "rx*_xdp_tx_full",
     "XDP_TX packets dropped at a full transmit ring. Real loss: use larger rings or more "
     "queues."},
    {MLX5, "rx*_xdp_tx_err",
     "XDP_TX packets dropped as unfit to send, such as too long or too short. Real loss: check "
     "the XDP program."},
    {MLX5, "tx*_xdp_full",
     "Packets redirected here by XDP and dropped at a full transmit ring. Real loss: use a "
     "larger ring."},
    {MLX5, "tx*_xdp_err",
     "Packets redirected here by XDP and dropped as unfit to send, such as too long. Real loss: "
     "compare the MTUs."},
    {MLX5, "tx*_xsk_full",
     "Times that an AF_XDP transmit ring was full. The application is sending faster than the "
     "NIC; worry only if it is constant."},
    {MLX5, "tx*_xsk_err",
     "AF_XDP frames that could not be sent, such as those over the MTU. Real loss: check the "
     "application."},
    {MLX5, "tx*_tls_drop_*",
     "Packets of offloaded TLS dropped because the NIC's crypto state could not be brought in "
     "step. TCP resends; worry if frequent."},
    {MLX5, "rx*_tls_err",
     "Packets on which TLS offload reported a problem. Worry if it keeps rising."},
    {MLX5, "*ipsec_*drop*",
     "Traffic dropped by IPsec offload, for a failed check or a missing state. If it rises, "
     "compare keys and policies at both ends."},
    {MLX5, "rx*_arfs_err",
     "Flow steering (aRFS) rules that could not be added. No loss, but those flows may land on "
     "a worse CPU."},
    {MLX5, "ptp_cq%_*",
     "Concerns hardware timestamps of sent packets, not the packets. Errors, aborts and late or "
     "lost ones matter only to PTP."},

    /* The wire. */
    {MLX5, "rx_in_range_len_errors_phy",
     "Frames dropped because their length field did not match their size. Should be zero: "
     "suspect the sender."},
    {MLX5, "rx_out_of_range_len_phy|rx_oversize_pkts_phy",
     "Frames dropped as longer than the port allows. Real loss: the sender's MTU is probably "
     "larger than ours."},
    {MLX5, "rx_symbol_err_phy",
     "Frames dropped for holding an invalid line symbol. Real loss: check the cable and optics."},
    {MLX5, "rx_unsupported_op_phy",
     "MAC control frames that asked for something this port cannot do. No data is lost; compare "
     "flow control at both ends."},
    {MLX5, "rx_err_lane_%_phy",
     "Raw errors on this lane, before FEC. Some are normal on fast links; one lane far above "
     "the rest suggests a bad cable or optic."},
    {MLX5, "rx_pci_signal_integrity|tx_pci_signal_integrity",
     "Times that the PCIe link had to recover from bad signals. A few at boot are usual; if it "
     "rises, reseat the card or change slots."},
    {MLX5, "module_unplug",
     "Times that the transceiver was pulled out. Worry if nobody touched it."},
    {MLX5, "module_high_temp",
     "Times that the transceiver overheated. Check the cooling, or replace it."},
    {MLX5, "module_bus_stuck|module_bad_shorted",
     "Times that a short circuit was found in the transceiver or its cable. Replace it if this "
     "rises."},

    /* Warnings. */
    {MLX5, "outbound_pci_stalled_rd|outbound_pci_stalled_wr",
     "The percentage of the last second that the NIC spent waiting for PCIe credits. If it "
     "stays high, the bus is the bottleneck."},
    {MLX5, "outbound_pci_stalled_*_events",
     "Seconds in which the NIC waited for PCIe over 30% of the time. Not a loss, but a warning "
     "that the bus is the bottleneck."},
    {MLX5, "tx_pause_storm_warning_events",
     "Times that the NIC kept its peer paused for a long while. Worry: the host had stopped "
     "taking packets."},
    {MLX5, "tx_pause_storm_error_events",
     "Times that the NIC paused its peer for so long that it gave up pausing. Worry: the host "
     "stalled, and packets were probably lost."},
    {MLX5, "rx_global_pause_duration|rx_prio%_pause_duration",
     "Microseconds for which the peer kept this port from sending. Not a loss; worry if it is a "
     "large share of the time."},
    {MLX5, "tx_global_pause_duration|tx_prio%_pause_duration",
     "Microseconds for which this port asked its peer not to send. Not a loss, but a large "
     "share means that this host is falling behind."},
    {MLX5, "rx_*_pause_transition",
     "Times that the peer let this port resume after a pause. Not a loss; many mean congestion "
     "beyond this port."},
    {MLX5, "rx_prio%_marked",
     "Packets of this priority that the NIC marked with ECN because it was congested. Not a "
     "loss, but a warning of one."},
    {MLX5, "rx*_ecn_mark",
     "Packets that the driver marked with ECN because the NIC reported congestion. Not a loss, "
     "but a warning of one."},
    {MLX5, "rx*_congst_umr",
     "Times that refilling a ring had to wait for the NIC to map earlier buffers. Not a loss; "
     "worry only beside rx_out_of_buffer."},

    /* Ordinary counters. */
    {MLX5, "*_vport_rdma_*",
     "RDMA traffic of this function, which bypasses the kernel and its counters. Ordinary "
     "traffic."},
    {MLX5, "*_vport_*cast_packets",
     "Packets of this kind of address that the NIC's switch passed for this function, whatever "
     "the driver then did. Ordinary traffic."},
    {MLX5, "*_vport_*cast_bytes",
     "Bytes of this kind of address that the NIC's switch passed for this function, whatever "
     "the driver then did. Ordinary traffic."},
    {MLX5, "rx_packets_phy|tx_packets_phy",
     "Good frames at the physical port, for all functions that share it and including RDMA. "
     "Ordinary traffic."},
    {MLX5, "rx_bytes_phy|tx_bytes_phy",
     "Bytes at the physical port, FCS included, for all functions that share it. Ordinary "
     "traffic."},
    {MLX5, "*_csum_complete*",
     "Packets that came with a sum of their bytes, for the stack to check. Normal."},
    {MLX5, "*_csum_partial*", "Packets whose checksum the NIC was asked to fill in. Normal."},
    {MLX5, "*_csum_none", "Packets that used no checksum offload, such as ARP. Harmless."},
    {MLX5, "*_added_vlan_packets|*_removed_vlan_packets",
     "Packets whose VLAN tag the NIC put in or took out. Normal."},
    {MLX5, "*_xmit_more",
     "Packets queued without notifying the NIC, because more were to follow. Normal, and saves "
     "work."},
    {MLX5, "tx*_nop|*_nops|*_mpwqe_filler*",
     "Padding that fills the end of a ring or a buffer. Normal."},
    {MLX5, "*_cqe_compress_*",
     "Completions that the NIC compressed to save PCIe bandwidth. Normal under load."},
    {MLX5, "*_cqes", "Completions taken from the NIC. Normal."},
    {MLX5, "rx*_pp_*",
     "Bookkeeping of the page pool that supplies receive buffers. No packet is lost, even where "
     "it says full or empty."},
    {MLX5, "ch*_events|ch*_poll|ch*_arm",
     "Interrupts, polls or rearmings of a channel. Normal; they show how the work is spread."},
};

const struct meaning_table meanings_mlx5 = {entries, COUNT_OF(entries)};
