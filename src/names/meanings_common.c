/* Spellings that several drivers share. Only drivers whose names were gone through get them. */
#include "names/meanings.h"

#include "util/alloc.h"

#define KNOWN "mlx5|mlx5_core|ice|i40e|ixgbe|igb|bnxt_en|ena|gve|virtio_net|vmxnet3|sfc"

static const struct meaning entries[] = {
    /* The wire. */
    {KNOWN, "*rx_crc_errors*|rx_fcs_err_frames|rx_eth_crc_err",
     "Frames dropped for a wrong FCS: they were damaged on the way. Real loss: check the cable, "
     "the optics and the peer's port."},
    {KNOWN, "*rx_align_err*|rx_frame_errors",
     "Damaged frames that did not end on a byte boundary. Real loss: check the cable and the "
     "duplex."},
    {KNOWN, "*rx_undersize*|rx_undrsz_frames|rx_short_length_errors",
     "Frames under 64 bytes but otherwise sound. Should be zero: suspect the sender."},
    {KNOWN, "*rx_fragments*",
     "Frames under 64 bytes with a wrong FCS; not IP fragments. Should be zero: check the "
     "cable, the optics and the duplex."},
    {KNOWN, "rx_oversize.nic|port.rx_oversize|rx_long_length_errors|port_rx_gtjumbo",
     "Frames longer than the port accepts. Real loss: the sender's MTU is probably larger than "
     "ours."},
    {KNOWN, "*rx_jabber*|rx_jbr_frames|port_rx_bad_gtjumbo",
     "Overlong frames with a wrong FCS. Should be zero: check the cable, the optics and the "
     "peer's port."},
    {KNOWN, "rx_pcs_symbol_err*",
     "Line errors that FEC did not repair, or that came with FEC off. Frames are lost to them: "
     "check the cable and optics."},
    {KNOWN, "rx_corrected_bits*|rx_fec_corrected_blocks",
     "Line errors that FEC repaired. No loss, and usual on fast links; worry if the rate grows."},
    {KNOWN, "rx_bits|rx_bits_phy",
     "Bits that the line carried, against which to judge the counts of line errors. Normal."},
    {KNOWN, "link_down_events*",
     "Times that the link went down. Worry if it rises while nobody touches the link: check the "
     "cable and optics."},
    {KNOWN, "*collisions",
     "Collisions while sending, which only a half-duplex link has. Anywhere else it should be "
     "zero."},

    /* Faults and warnings. */
    {KNOWN,
     "*rx_csum_bad*|*rx_bad_csum|*_csum_err|rx_csum_offload_errors|*_l%_csum_errors|*_chksum_err",
     "Packets whose IP, TCP or UDP checksum the NIC found wrong. The stack checks again and "
     "drops the bad; if many, suspect the sender."},
    {KNOWN, "*rx_skb_alloc_fail",
     "Times that the driver got no memory to pass a received packet on. Expect loss: memory is "
     "short."},
    {KNOWN, "*tx_timeout*|tx timeout count",
     "Times that a transmit queue hung until the kernel's watchdog fired. Should be zero; see "
     "the kernel log."},
    {KNOWN, "rx_buffer_passed_thres*",
     "Times that the port's receive buffer came close to full. Not yet a loss, but a warning of "
     "one."},
    {KNOWN,
     "rx_pause_ctrl_phy|rx_global_pause|rx_prio%_pause|rx_pause_frames|rx_pfc_*frames*|"
     "port_rx_pause",
     "Pause frames from the peer, which wants this port to hold back. Not a loss, but many mean "
     "congestion beyond this port."},
    {KNOWN,
     "tx_pause_ctrl_phy|tx_global_pause|tx_prio%_pause|tx_pause_frames|tx_pfc_*frames*|"
     "port_tx_pause",
     "Pause frames sent to make the peer hold back. Not a loss, but many mean that this host is "
     "falling behind."},
    {KNOWN, "tx*_stopped|*tx_queue_stop|tx_stop[%]",
     "Times that a full ring made the driver hold the stack back. Not a loss; normal when "
     "sending at full speed."},
    {KNOWN, "tx*_wake|*tx_queue_wakeup|tx_wake[%]",
     "Times that the driver let the stack send again after a full ring. Not a loss."},
    {KNOWN, "*tx_linearize",
     "Packets in too many pieces for the NIC, which had to be copied into one. Not a loss, but "
     "it costs CPU."},
    {KNOWN, "interface_up*|interface_down*",
     "Times that the interface was brought up, or down, resets included. Worry if it rises by "
     "itself."},

    /* XDP. */
    {KNOWN, "*xdp_drop|*xdp_drop[%]|rx_xdp_drops|xdp drops",
     "Packets dropped on the XDP path, as a rule by the program's verdict. Intended, unless the "
     "program is wrong."},
    {KNOWN, "*xdp_aborted|*xdp_aborted[%]|xdp aborted",
     "Packets dropped because the XDP program ended in an error. Should be zero: check the "
     "program."},
    {KNOWN, "*xdp_pass|*xdp_pass[%]",
     "Packets that the XDP program passed on to the stack. Normal with XDP."},
    {KNOWN, "*xdp_tx|*xdp_tx[%]|*xdp_tx_xmit|xdp tx",
     "Packets that the XDP program sent back out of this port. Normal with XDP."},
    {KNOWN, "*xdp_redirect|*xdp_redirects|*xdp_redirect[%]|xdp redirects",
     "Packets that the XDP program sent to another device, a CPU or an AF_XDP socket. Normal "
     "with XDP."},
    {KNOWN, "*xdp_xmit|*xdp_xmit[%]|xdp xmit",
     "Packets that XDP handed to this device for sending. Normal with XDP."},
    {KNOWN, "*xdp_packets|xdp packets",
     "Packets that the XDP program was run on. Normal with XDP."},

    /* Ordinary counters. */
    {KNOWN,
     "*x_size_*|rx_%_bytes_phy|rx_%_to_%_bytes_phy|rx_%b_frames|tx_%b_frames|rx_%b_%b_frames|"
     "tx_%b_%b_frames|rx_%_%b_frames|tx_%_%b_frames",
     "Frames in this range of sizes at the physical port. Ordinary traffic."},
    {KNOWN, "*_mac_control_phy|rx_ctrl_frames|port_rx_control|port_tx_control",
     "MAC control frames, which are mostly pause frames. Not a loss; see the pause counters."},
    {KNOWN, "*_lpi_*",
     "The state or use of Energy-Efficient Ethernet's idle mode. Harmless, though waking from "
     "it adds a little delay."},
    {KNOWN, "*_tso_*", "Work on large TCP packets that the NIC cuts into frames (TSO). Normal."},
    {KNOWN, "*_lro_*|*_gro_*",
     "Work of the NIC in merging received frames into large packets. Normal."},
    {KNOWN, "*_csum_unnecessary*|*_csum_good",
     "Packets whose checksum the NIC found right. Normal."},
    {KNOWN, "*_copybreak_pkt*",
     "Small packets that were copied, so that their buffer could be used again. Normal."},
    {KNOWN, "*_doorbells",
     "Times that the driver told the device of new packets. Normal; fewer for each packet is "
     "cheaper."},
    {KNOWN, "rx%_cache_*|rx%_page_reuse",
     "Bookkeeping of the driver's reuse of receive pages. No packet is lost, even where it says "
     "full, busy or empty."},
    {KNOWN, "*unicast_bytes|*ucast_bytes",
     "Bytes of packets addressed to a single host. Ordinary traffic."},
    {KNOWN, "*multicast_bytes|*mcast_bytes",
     "Bytes of packets addressed to a group. Ordinary traffic."},
    {KNOWN, "*broadcast_bytes|*bcast_bytes",
     "Bytes of packets addressed to every host. Ordinary traffic."},
    {KNOWN, "*unicast|*unicast.nic|*ucast_packets|*ucast_frames",
     "Packets addressed to a single host, as the NIC counted them. Ordinary traffic."},
    {KNOWN, "*multicast|*multicast.nic|*multicast_phy|*mcast_packets|*mcast_frames",
     "Packets addressed to a group, as the NIC counted them. Ordinary traffic."},
    {KNOWN, "*broadcast|*broadcast.nic|*broadcast_phy|*bcast_packets|*bcast_frames",
     "Packets addressed to every host, as the NIC counted them. Ordinary traffic, unless they "
     "come in a flood."},
    {KNOWN,
     "rx_prio%_packets|tx_prio%_packets|rx_packets_pri%|tx_packets_pri%|rx_packets_cos%|"
     "tx_packets_cos%",
     "Packets of this priority or class at the physical port. Ordinary traffic."},
    {KNOWN, "rx_prio%_bytes|tx_prio%_bytes|rx_bytes_pri%|tx_bytes_pri%|rx_bytes_cos%|tx_bytes_cos%",
     "Bytes of this priority or class at the physical port. Ordinary traffic."},
    {KNOWN, "rx%_packets|rx_queue_%_packets|rx-%.packets|rx-%.rx_packets",
     "Packets received, by the queue if one is named. Ordinary traffic."},
    {KNOWN, "tx%_packets|tx_queue_%_packets|tx-%.packets|tx-*.tx_packets",
     "Packets sent, by the queue if one is named. Ordinary traffic."},
    {KNOWN, "rx%_bytes|rx_queue_%_bytes|rx-%.*bytes|rx_bytes[%]|queue_%_rx_bytes",
     "Bytes received, by the queue if one is named. Ordinary traffic."},
    {KNOWN, "tx%_bytes|tx_queue_%_bytes|tx-%.*bytes|tx_bytes[%]|queue_%_tx_bytes",
     "Bytes sent, by the queue if one is named. Ordinary traffic."},
};

const struct meaning_table meanings_common = {entries, COUNT_OF(entries)};
