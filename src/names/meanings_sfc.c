/* Solarflare. What begins with port_ is the physical port's, and the rest this function's. */
#include "names/meanings.h"

#include "util/alloc.h"

static const struct meaning entries[] = {
    {"sfc", "port_rx_nodesc_drops",
     "Packets dropped because a receive ring had no free buffer. Real loss: the host drains its "
     "rings too slowly, or they are too small."},
    {"sfc", "rx_nodesc_trunc|rx_frm_trunc",
     "Packets dropped after being cut short, as when the ring ran out of buffers partway. Real "
     "loss: enlarge the rings."},
    {"sfc", "rx_noskb_drops",
     "Packets that the driver dropped for lack of memory. Real loss. Part of the link's "
     "rx_dropped."},
    {"sfc", "port_rx_overflow|rx_overflow",
     "Packets dropped because a FIFO in the NIC was full. Real loss: the NIC or its PCIe link "
     "cannot keep up."},
    {"sfc", "port_rx_pm_*_bb_overflow|port_rx_pm_*_vfifo_full",
     "Packets cut short or discarded because the NIC's packet memory was full. Real loss: the "
     "NIC or its PCIe link cannot keep up."},
    {"sfc", "port_rx_pm_*_qbb",
     "Packets cut short or discarded in the NIC's packet memory, probably by priority flow "
     "control; the driver does not say. Real loss."},
    {"sfc", "port_rx_pm_discard_mapping",
     "Packets that the NIC's packet memory discarded at its mapping step. The driver says no "
     "more, so whether to worry is not known."},
    {"sfc", "port_rx_dp_q_disabled_packets",
     "Packets dropped because their queue was switched off. Expected while queues are set up or "
     "taken down."},
    {"sfc", "port_rx_dp_di_dropped_packets",
     "Packets that the NIC's dispatcher dropped, as a rule for matching no filter. Usually "
     "intended."},
    {"sfc", "port_rx_dp_streaming_packets",
     "Packets that the NIC handled without delivering them to the host. Not known to be a loss."},
    {"sfc", "port_rx_dp_hlb_*",
     "Times that the NIC had to fetch, or wait for, descriptors at the last moment. Not a loss, "
     "but a warning of one."},
    {"sfc", "port_rx_bad",
     "Frames that arrived damaged, as with a wrong FCS. Real loss: check the cable and optics."},
    {"sfc", "port_rx_bad_bytes",
     "Bytes at the port that belonged to no good frame. Worry if port_rx_bad rises too."},
    {"sfc", "port_rx_good|port_rx_good_bytes",
     "Undamaged traffic at the physical port, including what was dropped further in. Ordinary "
     "traffic."},
    {"sfc", "port_rx_length_error",
     "Frames whose length field did not match their size. Should be zero: suspect the sender."},
    {"sfc", "rx_bad|rx_bad_bytes|tx_bad|tx_bad_bytes",
     "Traffic of this function that the NIC counted as bad; the driver does not say why. Real "
     "loss."},
    {"sfc", "tx_overflow",
     "Packets of this function that overflowed in the NIC on the way out; the driver says no "
     "more. Probably real loss."},
    {"sfc", "rx_reset",
     "Resets after a fault in the NIC's receive path, which lose the packets in flight. Should "
     "be zero."},
    {"sfc", "rx_tobe_disc",
     "Packets that an older NIC marked to be thrown away, as damaged or not for this host. "
     "Worry only if error counters rise too."},
    {"sfc", "rx_mcast_mismatch",
     "Multicast packets that passed an older NIC's rough filter without being subscribed to. "
     "Harmless."},
    {"sfc", "rx_xdp_bad_drops",
     "Packets dropped because XDP could not run on them, send them or redirect them. Real loss; "
     "see the kernel log."},
    {"sfc", "rfs_failed",
     "Flow steering (aRFS) filters that could not be added. No loss, but those flows may land "
     "on a worse CPU."},
    {"sfc", "rfs_*", "Flow steering (aRFS) filters in place, or added so far. Normal."},
    {"sfc", "tx_tso_fallbacks",
     "Large packets that software had to cut into frames, as the NIC could not. Not a loss, but "
     "it costs CPU."},
    {"sfc", "*_merge_events|rx_merge_packets",
     "Completions that the NIC reported in batches. Normal under load."},
    {"sfc", "tx_pushes|tx_pio_packets|tx_cb_packets",
     "Packets sent by a shortcut for low latency or small sizes. Normal."},
    {"sfc", "port_rx_packets|port_tx_packets|port_rx_bytes|port_tx_bytes",
     "All traffic at the physical port, for all functions that share it. Ordinary traffic."},
    {"sfc", "port_rx_lt%|port_tx_lt%|port_rx_%|port_tx_%|port_rx_%*_to_*|port_tx_%*_to_*",
     "Frames in this range of sizes at the physical port. Ordinary traffic."},
};

const struct meaning_table meanings_sfc = {entries, COUNT_OF(entries)};
