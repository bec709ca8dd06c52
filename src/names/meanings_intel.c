/* Intel's ice, i40e, ixgbe and igb. */
#include "names/meanings.h"

#include "util/alloc.h"

#define INTEL "ice|i40e|ixgbe|igb"

static const struct meaning entries[] = {
    {"ice", "rx_dropped",
     "Packets that the NIC dropped for this interface, as a rule at a ring with no free buffer. "
     "Real loss: drain faster or enlarge the rings."},

    {"i40e", "rx_dropped",
     "Packets dropped for this interface. Where rx_missed_errors is listed, ones refused as "
     "faulty or too big; otherwise full rings. Real loss."},
    {"i40e", "rx_missed_errors",
     "Packets dropped because a receive ring had no free buffer. Real loss: the host drains its "
     "rings too slowly, or they are too small."},
    {"i40e", "rx_errors",
     "The port's CRC errors and illegal bytes, added up. Real loss: check the cable and optics."},
    {"i40e", "tx_dropped",
     "Meant for packets that the NIC discarded on the way out, but Linux 6.12 never fills it "
     "in. Zero proves nothing."},
    {"i40e", "veb.*_discards|veb.tx_errors",
     "Packets that the NIC's internal switch discarded; the driver does not say why. Worry if "
     "virtual functions are missing traffic."},
    {"i40e", "veb.*",
     "Counted at the NIC's internal switch, which joins this interface and its virtual "
     "functions. Not a loss."},
    {"i40e", "port.arq_overflows",
     "Times that the queue of messages from firmware and virtual functions overflowed. No "
     "packet is lost, but a request may have been."},
    {"i40e", "port.VF_admin_queue_requests",
     "Requests from virtual functions to this driver. Normal when they start or are "
     "reconfigured."},
    {"i40e", "port.rx_priority_%_xon_%_xoff",
     "Times that the peer went from allowing this priority to pausing it. Not a loss; many mean "
     "congestion beyond this port."},
    {"i40e", "port.fdir_flush_cnt",
     "Times that the Flow Director table was emptied, as when full. No loss, but if frequent, "
     "flows change queue and may be reordered."},

    {"ice|i40e", "rx_dropped.nic|port.rx_dropped|port.rx_discards",
     "Packets dropped at the port's own buffer, before any ring. Real loss: the NIC or its PCIe "
     "link cannot keep up."},
    {"ice|i40e", "tx_errors",
     "Packets that the NIC refused to send for this interface; the driver does not say why. "
     "Real loss; see the kernel log."},
    {"ice|i40e", "tx_errors.nic|port.tx_errors",
     "Meant for the port's send errors, but Linux 6.12 never fills it in. Zero proves nothing."},
    {"ice|i40e", "*tx_dropped_link_down*",
     "Packets discarded because the link was down when their turn came. Expected around a link "
     "flap; worry about the flap."},
    {"ice|i40e", "*illegal_bytes*",
     "Frames that held an invalid line symbol. Real loss: check the cable and optics."},
    {"ice|i40e", "*mac_local_faults*",
     "Faults in the signal that this port receives. A few are usual when the link comes up; "
     "otherwise check the cable and optics."},
    {"ice|i40e", "*mac_remote_faults*",
     "Faults that the peer reports in the signal from this port. A few are usual when the link "
     "comes up; otherwise check the cable and optics."},
    {"ice|i40e", "rx_unknown_protocol",
     "Packets whose protocol the NIC did not recognize. As far as is known they are still "
     "delivered, so this is harmless."},
    {"ice|i40e", "rx_eipe_error.nic",
     "Tunnel packets whose outer IP header the NIC found faulty. The stack checks them again; "
     "worry if it keeps rising."},
    {"ice|i40e", "tx_force_wb",
     "Times that the driver prodded the NIC to report finished sends. Harmless."},
    {"ice|i40e", "*fdir_*_status",
     "Whether this kind of Flow Director steering is on. A state, not a count."},
    {"ice|i40e", "fdir_sb_status.nic",
     "Whether Flow Director rules set by hand are in force. A state, not a count."},
    {"ice|i40e", "rx_bytes.nic|tx_bytes.nic|port.rx_bytes|port.tx_bytes",
     "Bytes at the physical port, for all functions that share it. Ordinary traffic."},

    {"ixgbe", "rx_no_dma_resources",
     "Packets dropped because a receive ring had no free buffer. Real loss: the host drains its "
     "rings too slowly, or they are too small."},
    {"ixgbe", "rx_errors",
     "CRC errors and length errors, added up. Real loss: check the cable and optics, and the "
     "MTU at both ends."},
    {"ixgbe", "rx_dropped|tx_dropped",
     "The same as the link counter of this name: drops by the kernel, as the driver adds none. "
     "See that counter for the causes."},
    {"ixgbe", "rx_over_errors|rx_frame_errors|rx_fifo_errors",
     "Listed, but never filled in by this driver. Zero proves nothing."},
    {"ixgbe", "tx_errors|tx_aborted_errors|tx_carrier_errors|tx_fifo_errors|tx_heartbeat_errors",
     "Listed, but never filled in by this driver. Zero proves nothing."},
    {"ixgbe", "fdir_miss",
     "Packets that matched no Flow Director filter, and were spread by RSS instead. Not a loss."},
    {"ixgbe", "fdir_overflow",
     "Times that the Flow Director table filled up and was rebuilt. No loss, but if frequent, "
     "flows change queue and may be reordered."},
    {"ixgbe", "rx_fcoe_dropped|fcoe_bad_fccrc",
     "FCoE frames lost for lack of a buffer or to a bad CRC. Real loss, of storage traffic only."},
    {"ixgbe", "lsc_int",
     "Interrupts for a change of link state. Worry if it rises while nobody touches the link."},
    {"ixgbe", "non_eop_descs",
     "Receive buffers that held only part of a packet. Normal with jumbo frames or LRO."},
    {"ixgbe", "hw_rsc_*",
     "Work of the NIC's receive coalescing (LRO): frames merged, or large packets made of them. "
     "Normal."},
    {"ixgbe", "rx_pkts_nic|tx_pkts_nic",
     "Good packets as the NIC counted them, including any that never reached the driver. "
     "Ordinary traffic."},
    {"ixgbe", "rx_bytes_nic|tx_bytes_nic",
     "Bytes of good packets as the NIC counted them, FCS included. Ordinary traffic."},

    {"igb", "rx_queue_%_drops",
     "Packets dropped because this ring had no free buffer. Real loss: drain it faster or "
     "enlarge it. Part of rx_fifo_errors."},
    {"igb", "rx_fifo_errors",
     "The sum of rx_missed_errors and every queue's drops. Real loss; those counters say where."},
    {"igb", "rx_errors",
     "Bad frames of all kinds: CRC, alignment, length and line errors. Real loss: check the "
     "cable, the duplex and the MTU."},
    {"igb", "tx_errors",
     "The sum of tx_aborted_errors and late collisions. Real loss, which points to a duplex "
     "mismatch."},
    {"igb", "tx_aborted_errors",
     "Frames given up after too many collisions. Real loss: check the duplex at both ends. Part "
     "of tx_errors."},
    {"igb", "tx_window_errors|tx_abort_late_coll",
     "Collisions well into a frame, which is then lost. Usually a duplex mismatch. Part of "
     "tx_errors."},
    {"igb", "tx_carrier_errors",
     "Frames sent while the PHY showed no carrier. Meaningful only on half duplex, where it "
     "points to the cable."},
    {"igb", "tx_dropped|rx_over_errors|tx_fifo_errors|tx_heartbeat_errors",
     "Listed, but never filled in by this driver. Zero proves nothing."},
    {"igb", "tx_deferred_ok|tx_single_coll_ok|tx_multi_coll_ok",
     "Frames that got through after waiting or colliding. Not a loss, but a sign of half duplex."},
    {"igb", "tx_tcp_seg_good", "Large TCP packets that the NIC cut into frames (TSO). Normal."},
    {"igb", "tx_tcp_seg_failed",
     "Large TCP packets that the NIC failed to send in full. TCP resends them; should be zero."},
    {"igb", "tx_dma_out_of_sync",
     "Times that the NIC reported its DMA out of step, or a virtual function spoofing. Should "
     "be zero; see the kernel log."},
    {"igb", "dropped_smbus",
     "Packets for the management controller (BMC) that were dropped. The host's own traffic is "
     "not affected."},
    {"igb", "rx_smbus|tx_smbus",
     "Packets of the management controller (BMC) that shares this port. Normal."},
    {"igb", "rx_bytes|tx_bytes|rx_long_byte_count",
     "Bytes of good packets as the NIC counted them, FCS included. Ordinary traffic."},

    {"ixgbe|igb", "rx_missed_errors",
     "Packets dropped because the NIC's own buffer was full. Real loss: PCIe is too slow, or a "
     "full ring held the others up."},
    {"ixgbe|igb", "rx_no_buffer_count",
     "Times that a packet found no free buffer in its ring and waited in the NIC. Not yet a "
     "loss, but a warning of one."},
    {"ixgbe|igb", "os%bmc_*",
     "Packets between the host and the management controller (BMC) that shares this port. "
     "Normal."},

    {INTEL, "*rx_length_errors*",
     "Frames dropped for a wrong length: too short, too long, or not what their header says. "
     "Real loss: check the sender and the MTU."},
    {INTEL, "rx_alloc_fail|rx_pg_alloc_fail|alloc_rx_*_failed|rx_queue_%_alloc_failed",
     "Times that the driver got no memory for receiving. It tries again, but a steady rise "
     "means that memory is short and rings may run dry."},
    {INTEL, "tx_busy",
     "Packets handed back to the stack because the ring was full. They are tried again, so none "
     "is lost; should be rare."},
    {INTEL, "tx_restart|tx_restart_queue|tx_queue_%_restart",
     "Times that a queue was started again after its ring had filled. Not a loss; normal when "
     "sending at full speed."},
    {INTEL, "*x_hwtstamp_*",
     "Hardware timestamps that were not delivered. The packets themselves were, so this matters "
     "only to PTP and its like."},
    {INTEL, "*fdir_*match*", "Packets that a Flow Director filter steered to a queue. Normal."},
    {INTEL, "*link_xoff_rx*|rx_flow_control_xoff|*rx_priority_%_xoff*|rx_pb_%_pxoff",
     "Requests from the peer to stop sending for a while. Not a loss, but many mean congestion "
     "beyond this port."},
    {INTEL, "*link_xoff_tx*|tx_flow_control_xoff|*tx_priority_%_xoff*|tx_pb_%_pxoff",
     "Requests to the peer to stop sending for a while. Not a loss, but many mean that this "
     "host is falling behind."},
    {INTEL, "*link_xon_rx*|rx_flow_control_xon|*rx_priority_%_xon*|rx_pb_%_pxon",
     "Notices from the peer that sending may resume after a pause. Harmless in itself; see the "
     "matching xoff counter."},
    {INTEL, "*link_xon_tx*|tx_flow_control_xon|*tx_priority_%_xon*|tx_pb_%_pxon",
     "Notices to the peer that sending may resume after a pause. Harmless in itself; see the "
     "matching xoff counter."},
};

const struct meaning_table meanings_intel = {entries, COUNT_OF(entries)};
