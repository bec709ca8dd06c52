/* Broadcom NetXtreme-C and -E. */
#include "names/meanings.h"

#include "util/alloc.h"

static const struct meaning entries[] = {
    {"bnxt_en", "[%]: rx_discards|rx_total_ring_discards",
     "Packets dropped because a receive ring had no free buffer. Real loss: the host drains its "
     "rings too slowly, or they are too small."},
    {"bnxt_en", "[%]: rx_errors|[%]: rx_drops",
     "Packets for this ring that the NIC dropped as faulty; the driver does not say why. "
     "Probably real loss."},
    {"bnxt_en", "[%]: tx_errors|[%]: tx_drops",
     "Packets from this ring that the NIC dropped as faulty; the driver does not say why. Real "
     "loss. Part of the link's tx_dropped."},
    {"bnxt_en", "[%]: tx_discards|tx_total_ring_discards",
     "Packets that the NIC took from a ring and discarded; the driver does not say why. "
     "Probably real loss."},
    {"bnxt_en", "[%]: rx_buf_errors|rx_total_buf_errors",
     "Packets dropped because the NIC reported a problem with their buffers. Real loss, and "
     "older chips then reset the ring."},
    {"bnxt_en", "[%]: rx_resets|rx_total_resets|tx_total_resets",
     "Times that a ring was reset after a fault, losing what was in it. Should be zero; see the "
     "kernel log."},
    {"bnxt_en", "[%]: missed_irqs|total_missed_irqs",
     "Times that the driver found work waiting with no interrupt for it. Not a loss, but a "
     "delay; worry if it keeps rising."},
    {"bnxt_en", "rx_total_oom_discards",
     "Packets that the driver dropped for lack of memory. Real loss. Part of the link's "
     "rx_dropped."},
    {"bnxt_en", "rx_total_netpoll_discards",
     "Packets thrown away while netpoll, as for netconsole, was driving the NIC. Real loss, but "
     "only at such times."},
    {"bnxt_en", "rx_stat_discard",
     "Frames that the port discarded before any ring; the driver does not say why. Worry if it "
     "rises with load."},
    {"bnxt_en", "rx_stat_err|tx_stat_error|tx_stat_discard|tx_err",
     "Frames that the port counted as failed or discarded; the driver does not say why. "
     "Probably real loss."},
    {"bnxt_en", "rx_discard_packets_cos%|rx_discard_bytes_cos%",
     "Traffic discarded from this class's queue at the port, probably because its buffer was "
     "full. Real loss."},
    {"bnxt_en", "rx_filter_miss",
     "Frames that matched no receive filter, such as those for another MAC. Usually intended."},
    {"bnxt_en", "rx_mtu_err_frames",
     "Frames longer than the port's MTU. Real loss: the sender's MTU is probably larger than "
     "ours."},
    {"bnxt_en", "rx_ovrsz_frames",
     "Frames that the MAC counted as oversize. Whether good jumbo frames count is not "
     "documented; worry if rx_mtu_err_frames rises too."},
    {"bnxt_en", "rx_runt_frames|rx_runt_bytes",
     "Scraps shorter than the smallest legal frame. Should be zero: check the cable, the optics "
     "and the duplex."},
    {"bnxt_en", "tx_jabber_frames|tx_fcs_err_frames",
     "Frames that left the port overlong or with a wrong FCS, so that the peer drops them. "
     "Should be zero: suspect the NIC."},
    {"bnxt_en", "tx_fifo_underruns",
     "Times that the port ran out of data in the middle of a frame, spoiling it. Should be "
     "zero: suspect the NIC or PCIe."},
    {"bnxt_en", "tx_xthol_frames",
     "Probably frames affected by head-of-line blocking at the port; the driver does not say. "
     "Whether they are lost is not known."},
    {"bnxt_en", "rx_fec_uncorrectable_blocks",
     "Blocks that FEC could not repair, which spoils any frames in them. Real loss: check the "
     "cable and optics."},
    {"bnxt_en", "continuous_*pause_events|resume_*pause_events",
     "Times that an unbroken spell of pausing began, or ended; the driver says no more. If it "
     "rises, look for a stalled receiver."},
    {"bnxt_en", "pfc_pri%_rx_*",
     "How long, or how often, the peer paused this priority. Not a loss, but much of it means "
     "congestion beyond this port."},
    {"bnxt_en", "pfc_pri%_tx_*",
     "How long, or how often, this port paused this priority. Not a loss, but much of it means "
     "that this host is falling behind."},
    {"bnxt_en", "[%]: *tpa_aborts|[%]: *tpa_errors",
     "Merges of received frames (TPA) that the NIC broke off or that failed. Whether packets "
     "are lost by it is not documented."},
    {"bnxt_en", "[%]: *tpa_*",
     "Work of the NIC in merging received frames into large packets (TPA, for GRO or LRO). "
     "Normal."},
    {"bnxt_en", "rx_total_frames|tx_total_frames",
     "All frames at the physical port, good or bad, for all functions that share it. Ordinary "
     "traffic."},
    {"bnxt_en", "rx_good_frames|tx_good_frames",
     "Good frames at the physical port, for all functions that share it. Ordinary traffic."},
    {"bnxt_en", "rx_bytes|tx_bytes",
     "Bytes at the physical port, for all functions that share it. Ordinary traffic."},
    {"bnxt_en", "*_tagged_frames|*_good_vlan_frames",
     "Frames with VLAN tags at the physical port. Ordinary traffic."},
};

const struct meaning_table meanings_bnxt = {entries, COUNT_OF(entries)};
