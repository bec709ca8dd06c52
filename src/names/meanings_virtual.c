/* The NICs of virtual machines: ena, gve, virtio_net and vmxnet3. */
#include "names/meanings.h"

#include "util/alloc.h"

static const struct meaning entries[] = {
    {"ena", "bw_in_allowance_exceeded",
     "Packets that AWS delayed or dropped for exceeding the instance's inbound bandwidth; it "
     "does not say which. Worry if it keeps rising."},
    {"ena", "bw_out_allowance_exceeded",
     "Packets that AWS delayed or dropped for exceeding the instance's outbound bandwidth; it "
     "does not say which. Worry if it keeps rising."},
    {"ena", "pps_allowance_exceeded",
     "Packets that AWS delayed or dropped for exceeding the instance's packet rate; it does not "
     "say which. Worry if it keeps rising."},
    {"ena", "conntrack_allowance_exceeded",
     "Packets that AWS dropped because it tracks no more connections for this instance. Real "
     "loss: new connections fail."},
    {"ena", "conntrack_allowance_available",
     "How many more connections AWS will track for this instance. Worry as it nears zero."},
    {"ena", "linklocal_allowance_exceeded",
     "Packets to AWS's DNS, metadata or time service dropped for exceeding their rate limit. "
     "Real loss: cache those lookups."},
    {"ena", "wd_expired",
     "Times that the device stopped sending signs of life, so that the driver reset it. Traffic "
     "was lost; should be zero."},
    {"ena", "reset_fail", "Resets of the device that failed. Worry: see the kernel log."},
    {"ena", "admin_q_pause",
     "Times that the device's command queue was found stopped, which forces a reset. Should be "
     "zero."},
    {"ena", "ena_admin_q_aborted_cmd|ena_admin_q_out_of_space|ena_admin_q_no_completion",
     "Commands to the device that were aborted, found no room or got no answer. Not packets, "
     "but should be zero; see the kernel log."},
    {"ena", "ena_admin_q_*", "Commands to the device, such as requests for statistics. Normal."},
    {"ena", "*suspend|*resume",
     "Times that the device was suspended or resumed, as for hibernation. Harmless if intended."},
    {"ena", "queue_%_*tx_missed_tx",
     "Packets whose sending the device did not confirm in time. They may have gone out; too "
     "many force a reset. Should be zero."},
    {"ena", "queue_%_*_bad_req_id",
     "Completions that named a buffer the driver had not given out, which forces a reset. "
     "Should be zero."},
    {"ena", "queue_%_*tx_prepare_ctx_err",
     "Packets dropped because they could not be described to the device; most causes also force "
     "a reset. Should be zero."},
    {"ena", "queue_%_*tx_linearize_failed",
     "Packets in too many pieces, dropped for lack of memory to join them. Real loss: memory is "
     "short."},
    {"ena", "queue_%_*tx_dma_mapping_err",
     "Packets dropped because they could not be mapped for DMA. Real loss: check the IOMMU and "
     "memory."},
    {"ena", "queue_%_rx_dma_mapping_err|queue_%_rx_page_alloc_fail",
     "Times that a receive buffer could not be allocated or mapped. Not itself a loss, but the "
     "ring may run dry if it keeps rising."},
    {"ena", "queue_%_rx_refil_partial",
     "Times that the ring could be only partly refilled. Not itself a loss, but a sign that "
     "memory is short."},
    {"ena", "queue_%_rx_empty_rx_ring",
     "Times that the ring stayed without any buffer until the watchdog stepped in. Worry: the "
     "queue could receive nothing meanwhile."},
    {"ena", "queue_%_rx_bad_desc_num",
     "Packets spread over more buffers than allowed, which forces a reset. Should be zero."},
    {"ena", "queue_%_rx_csum_unchecked",
     "Packets whose checksum the device left to the stack. Harmless."},
    {"ena", "queue_%_rx_xdp_invalid",
     "Packets dropped because the XDP program gave an unknown verdict. Real loss: check the "
     "program."},
    {"ena", "queue_%_*tx_napi_comp|queue_%_*tx_tx_poll|queue_%_*tx_unmask_interrupt",
     "Rounds of the driver's work on this queue. Normal."},
    {"ena", "queue_%_*tx_llq_buffer_copy",
     "Packets whose headers were gathered from pieces before being pushed to the device. "
     "Harmless."},
    {"ena", "queue_%_rx_cnt|queue_%_tx_cnt",
     "Packets that the driver handled on this queue. Ordinary traffic."},
    {"ena", "ena_srd_*",
     "The state or use of ENA Express, AWS's own transport between instances. Not a loss."},

    {"gve", "rx_dropped|rx_dropped_pkt[%]",
     "Packets that the driver dropped: no memory, a bad descriptor or a failed XDP send. Real "
     "loss. Some kernels add failed refills."},
    {"gve", "tx_dropped",
     "Packets that the driver could not send, as when DMA mapping failed or the device never "
     "finished with them. Real loss."},
    {"gve", "rx_desc_err_dropped_pkt",
     "Packets dropped because the device flagged them as bad or described them wrongly. Real "
     "loss. Part of rx_dropped."},
    {"gve", "rx_buf_alloc_fail|page_alloc_fail",
     "Times that the driver got no memory for a buffer. Not itself a loss, but rings may run "
     "dry if it keeps rising."},
    {"gve", "dma_mapping_error|tx_dma_mapping_error[%]",
     "Times that memory could not be mapped for DMA; when sending, that costs the packet. "
     "Should be zero."},
    {"gve", "rx_queue_drop_cnt[%]",
     "Packets that the device reports dropping for this queue. Real loss; whether it contains "
     "the reasons listed after it is not documented."},
    {"gve", "rx_no_buffers_posted[%]",
     "The device's report of finding no free buffer in this ring. Probably one lost packet "
     "each: drain the ring faster or enlarge it."},
    {"gve", "rx_drops_packet_over_mru[%]",
     "Packets that the device dropped as too large to receive. Real loss: compare the MTU with "
     "the network's."},
    {"gve", "rx_drops_invalid_checksum[%]",
     "Packets that the device dropped for a wrong checksum. Real loss: suspect the sender."},
    {"gve", "rx_xdp_tx_errors[%]|rx_xdp_redirect_errors[%]|tx_xdp_xmit_errors[%]",
     "Packets that XDP wanted sent or redirected, and that were dropped instead, as at a full "
     "ring. Real loss."},
    {"gve", "rx_xdp_alloc_fails[%]",
     "Times that there was no memory to copy a packet for XDP to redirect. Real loss: memory is "
     "short."},
    {"gve", "reset_cnt",
     "Resets of the device, each losing the packets in flight. Worry unless a reconfiguration "
     "explains it."},
    {"gve", "adminq_cmd_fail|adminq_timeouts",
     "Commands to the device that failed or got no answer. Not packets, but should be zero; see "
     "the kernel log."},
    {"gve", "adminq_*", "Commands given to the device, mostly in setting it up. Normal."},
    {"gve", "*_posted_desc[%]|*_completed_desc[%]|tx_event_counter[%]",
     "A running position in this ring: how much was handed to the device, or finished. Normal."},
    {"gve", "*_consumed_desc[%]",
     "Descriptors handed to the device and not yet finished. Normal, unless a transmit ring "
     "stays full."},
    {"gve", "rx_copied_pkt[%]|rx_frag_*_cnt[%]|rx_cont_packet_cnt[%]|rx_hsplit_*",
     "How the driver handled receive buffers: by copying, reusing, chaining or splitting them. "
     "Not a loss."},

    {"virtio_net", "rx%_drops|rx_queue_%_drops",
     "Packets that the driver dropped: by XDP's verdict, for lack of memory, or as malformed. "
     "Real loss where it exceeds xdp_drops."},
    {"virtio_net", "rx*_xdp_drops",
     "Packets dropped on the XDP path, by the program's verdict or because sending them on "
     "failed. Usually intended. Part of drops."},
    {"virtio_net", "tx*_xdp_tx_drops",
     "XDP packets that could not be sent, as at a full ring. Real loss: the host takes them too "
     "slowly."},
    {"virtio_net", "tx*_xdp_tx",
     "XDP packets offered to this transmit ring, including those in xdp_tx_drops. Normal with "
     "XDP."},
    {"virtio_net", "*_hw_ratelimit_bytes",
     "Bytes that the device dropped for exceeding its rate limit. Real loss: send less or have "
     "the limit raised."},
    {"virtio_net", "*_kicks|*_hw_notifications",
     "Times that the driver notified the host of new buffers. Normal; fewer for each packet is "
     "cheaper."},
    {"virtio_net", "*_hw_interrupts", "Interrupts that the device raised. Normal."},
    {"virtio_net", "*_hw_packets|*_hw_bytes",
     "Traffic as the device, not the driver, counted it. Ordinary traffic."},

    {"vmxnet3", "Tx Queue#*|Rx Queue#*",
     "Not a counter: the number of the queue that the rows after it describe."},
    {"vmxnet3", "pkts rx OOB",
     "Packets that the hypervisor dropped because the ring was out of buffers. Real loss: "
     "enlarge the rings, or give the guest more CPU."},
    {"vmxnet3", "pkts rx err|pkts tx err",
     "Packets that the hypervisor counted as errors; it does not say why. Probably real loss: "
     "look at the host's own statistics."},
    {"vmxnet3", "pkts tx discard",
     "Packets that the hypervisor discarded instead of sending; it does not say why. Real loss: "
     "look at the host's own statistics."},
    {"vmxnet3", "drv dropped tx total",
     "Packets that the driver dropped instead of sending. Real loss; the rows under it give "
     "most of the reasons."},
    {"vmxnet3", "too many frags",
     "Packets dropped for being in too many pieces, which could not be joined. Real loss. Part "
     "of drv dropped tx total."},
    {"vmxnet3", "giant hdr",
     "Packets dropped because their headers were too long for the offload asked for. Real loss. "
     "Part of drv dropped tx total."},
    {"vmxnet3", "giant hdr#%",
     "Packets whose headers were too long for the usual copy into the ring. Unlike the drop "
     "reason of the same name, not counted as a loss."},
    {"vmxnet3", "hdr err",
     "Packets dropped because the driver could not parse their headers. Real loss. Part of drv "
     "dropped tx total."},
    {"vmxnet3", "tso",
     "TSO packets dropped for lack of memory to copy their headers. Real loss. Part of drv "
     "dropped tx total."},
    {"vmxnet3", "ring full",
     "Times that the transmit ring was full. The stack's packets wait and are tried again; "
     "enlarge the ring if it is frequent."},
    {"vmxnet3", "pkts linearized|hdr cloned",
     "Packets that had to be copied, in whole or in part, before sending. Not a loss, but it "
     "costs CPU."},
    {"vmxnet3", "drv dropped rx total",
     "Packets that the driver dropped, as flagged bad or for lack of memory. Real loss."},
    {"vmxnet3", "err",
     "Packets dropped because the device flagged them as bad. Real loss. Part of drv dropped rx "
     "total."},
    {"vmxnet3", "fcs",
     "Packets that the device flagged as having a wrong FCS. Real loss: suspect the host's "
     "physical link. Part of err."},
    {"vmxnet3", "rx buf alloc fail",
     "Times that the driver got no receive buffer, which often costs a packet. If it rises, the "
     "guest is short of memory."},
    {"vmxnet3", "xdp xmit err",
     "XDP packets that could not be sent, as at a full ring. Real loss."},
    {"vmxnet3", "LRO *", "Traffic that the hypervisor merged into large packets. Normal."},
    {"vmxnet3", "TSO *",
     "Traffic handed over as large packets, for the hypervisor to cut into frames. Normal."},
    {"vmxnet3", "*cast pkts *|*cast bytes *",
     "Traffic of this kind of address on this queue, as the hypervisor counted it. Ordinary "
     "traffic."},
};

const struct meaning_table meanings_virtual = {entries, COUNT_OF(entries)};
