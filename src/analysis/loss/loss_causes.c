#include "analysis/loss/loss_causes.h"

#define RING_ADVICE                                                                                \
    {                                                                                              \
        "RX ring is {rx_ring} of a possible {rx_ring_room}: ethtool -G {dev} rx {rx_ring_room}",   \
            "The RX ring is at its largest, {rx_ring}, so spread the load: ethtool -l {dev}",      \
            "Enlarge the RX ring if it has room{ethtool_g}, or use more queues and CPUs"           \
    }

#define CABLE_ADVICE                                                                               \
    {                                                                                              \
        "Check the cable, the optics and the far port: ethtool -m {dev}; ethtool --show-fec "      \
        "{dev}",                                                                                   \
            "Check the cable, the optics and the far port"                                         \
    }

#define MEMORY_ADVICE                                                                              \
    {                                                                                              \
        "Look for allocation failures: dmesg; sysctl vm.min_free_kbytes"                           \
    }

#define TRACE_ADVICE                                                                               \
    {                                                                                              \
        "See the reasons: perf record -a -e skb:kfree_skb sleep 5; perf script"                    \
    }

#define COUNTER_ADVICE                                                                             \
    {                                                                                              \
        "Read what the counters mean: nicstat-tui --list -f 'trouble:*'"                           \
    }

/* clang-format off */
const struct cause loss_causes[CAUSE_COUNT] = {
    [BAD_CRC] = {"crc", STAT_RX, STAGE_WIRE, HARMFUL, "CRC errors",
        "Frames were damaged on the way: a bad cable, optic or far port, or a FEC mismatch.",
        CABLE_ADVICE},
    [BAD_FRAMING] = {"framing", STAT_RX, STAGE_WIRE, HARMFUL, "misaligned frames",
        "Frames did not end on a whole byte: a bad cable, or a duplex mismatch.", CABLE_ADVICE},
    [BAD_LENGTH] = {"length", STAT_RX, STAGE_WIRE, HARMFUL, "wrong length",
        "Frames were too long or too short: an MTU mismatch, or damage.",
        {"MTU is {mtu}; compare it with the sender's: ip link show dev {dev}",
         "Compare the MTU with the sender's"}},
    [RX_ERROR] = {"rx_error", STAT_RX, STAGE_UNKNOWN, HARMFUL, "receive errors",
        "The NIC or its driver rejected frames, and no counter known here says why.", COUNTER_ADVICE},
    [NIC_FULL] = {"nic_full", STAT_RX, STAGE_NIC, HARMFUL, "NIC buffer full",
        "The NIC's own buffer overflowed: a burst, a slow PCIe link, or back pressure from the host.",
        {"Check the PCIe link and flow control: lspci -vv -s {bus}; ethtool -a {dev}",
         "Check the PCIe link's speed and width, and flow control"}},
    [NIC_LIMIT] = {"nic_limit", STAT_RX, STAGE_NIC, HARMFUL, "rate limit",
        "The NIC dropped packets over a limit that was set for it.",
        {"Look at the limits of the VF or the cloud instance"}},
    [NIC_FILTER] = {"nic_filter", STAT_RX, STAGE_NIC, INTENDED, "filtered",
        "The NIC's filters turned away frames that were not for this host.",
        {"Nothing, unless they were wanted: ip maddr show dev {dev}", "Nothing, unless they were wanted"}},
    [RING_FULL] = {"ring_full", STAT_RX, STAGE_RING, HARMFUL, "RX ring full",
        "The receive ring had no free buffer: the host did not empty it fast enough.", RING_ADVICE},
    [MISSED] = {"missed", STAT_RX, STAGE_RING, HARMFUL, "missed: ring or FIFO full",
        "The NIC had no room for them: the ring was full, or else the bus was too slow. "
        "This counter cannot tell which.", RING_ADVICE},
    [NO_MEMORY] = {"no_memory", STAT_RX, STAGE_DRIVER, HARMFUL, "no memory",
        "The driver could not allocate a buffer for a packet that had arrived.", MEMORY_ADVICE},
    [RX_DRIVER] = {"rx_driver", STAT_RX, STAGE_DRIVER, HARMFUL, "dropped by driver",
        "The driver discarded packets that the NIC had delivered: no memory, or a bad descriptor.",
        {"Look for its messages: dmesg"}},
    [XDP_DROP] = {"xdp_drop", STAT_RX, STAGE_DRIVER, INTENDED, "XDP_DROP",
        "An XDP program chose to drop them. Some drivers count its faults here too.",
        {"Nothing, if that is its job: ip link show dev {dev}", "Nothing, if that is its job"}},
    [XDP_FAILED] = {"xdp_failed", STAT_RX, STAGE_DRIVER, HARMFUL, "XDP could not send",
        "An XDP program sent or redirected them, and there was no room.",
        {"Trace it: perf record -a -e 'xdp:*' sleep 5; perf script"}},
    [OTHER_HOST] = {"other_host", STAT_RX, STAGE_STACK, INTENDED, "for another host",
        "They were addressed to another MAC address, as a switch floods them.",
        {"Nothing, unless the sender's ARP entry is out of date"}},
    [NO_HANDLER] = {"no_handler", STAT_RX, STAGE_STACK, INTENDED, "on a standby link",
        "They came in on a link that is not meant to receive, such as a bond's backup.", {"Nothing"}},
    [TC_FILTER] = {"tc_filter", STAT_RX, STAGE_STACK, INTENDED, "tc filter",
        "A tc filter chose to drop them. clsact counts its egress filters here too.",
        {"Nothing, if that is its job: tc -s filter show dev {dev} ingress", "Nothing, if that is its job"}},
    [RX_DROPPED] = {"rx_dropped", STAT_RX, STAGE_UNKNOWN, PERHAPS_INTENDED, "unhandled or dropped",
        "Probably frames of an unknown EtherType or VLAN, which is harmless. Frames over the MTU "
        "and some drivers' drops count here too, and cannot be told from those.",
        {"See what arrives, which also stops the harmless kind from counting: "
         "tcpdump -eni {dev} not ip and not ip6 and not arp",
         "See what arrives that nothing handles"}},
    [RX_DROPPED_OR_MISSED] = {"dropped_or_missed", STAT_RX, STAGE_UNKNOWN, PERHAPS_INTENDED, "ring full, or unhandled",
        "This driver counts a full ring and frames of an unknown EtherType, which are harmless, in "
        "one counter. If it moves under load, suspect the ring.", RING_ADVICE},
    [RX_UNPLACED] = {"rx_unplaced", STAT_RX, STAGE_UNKNOWN, PERHAPS_INTENDED, "dropped, stage unknown",
        "A counter's name says that it drops, but nothing known here says where or why.", COUNTER_ADVICE},

    [QDISC_FULL] = {"qdisc", STAT_TX, STAGE_QDISC, HARMFUL, "qdisc dropped",
        "The queueing discipline was full, or dropped by its policy: more was sent than it or the "
        "link lets through. A larger socket buffer will not help.",
        {"Raise its rate or limit, or send more slowly: tc -s qdisc show dev {dev}",
         "Raise its rate or limit, or send more slowly"}},
    [TX_DRIVER] = {"tx_driver", STAT_TX, STAGE_DRIVER, HARMFUL, "not sent",
        "The driver refused them: no carrier, no memory, or on a veth or tap a far end that is "
        "full or has a smaller MTU.",
        {"Check the link and its far end: ip -s -s link show dev {dev}", "Check the link and its far end"}},
    [TX_NIC] = {"tx_nic", STAT_TX, STAGE_NIC, HARMFUL, "dropped by NIC",
        "The NIC did not send them: the link was down, a limit was reached, or they were malformed.",
        {"Check the link: ethtool {dev}", "Check the link"}},
    [TX_WIRE] = {"tx_wire", STAT_TX, STAGE_WIRE, HARMFUL, "collisions or no carrier",
        "Sending failed on the wire: a duplex mismatch, or a bad cable.",
        {"Compare speed and duplex with the far port: ethtool {dev}", "Compare speed and duplex with the far port"}},
    [TX_ERROR] = {"tx_error", STAT_TX, STAGE_UNKNOWN, HARMFUL, "transmit errors",
        "Sending failed, and no counter known here says why.", COUNTER_ADVICE},
    [TX_UNPLACED] = {"tx_unplaced", STAT_TX, STAGE_UNKNOWN, PERHAPS_INTENDED, "dropped, stage unknown",
        "A counter's name says that it drops, but nothing known here says where or why.", COUNTER_ADVICE},

    [BACKLOG_FULL] = {"backlog", STAT_RX, STAGE_BACKLOG, HARMFUL, "CPU backlog full",
        "A CPU's queue of packets, used by RPS and virtual devices, overflowed. They may be of any "
        "device or namespace.",
        {"The limit is {net.core.netdev_max_backlog}: "
         "sysctl -w net.core.netdev_max_backlog={4*net.core.netdev_max_backlog}",
         "Raise the limit in the host's own namespace: sysctl net.core.netdev_max_backlog"}},
    [BAD_PACKET] = {"bad_packet", STAT_RX, STAGE_STACK, HARMFUL, "bad IP packet",
        "They had a bad or cut IP header, an expired TTL, or a protocol that nothing handles.", TRACE_ADVICE},
    [BAD_CHECKSUM] = {"checksum", STAT_RX, STAGE_STACK, HARMFUL, "bad checksum",
        "Their UDP or TCP checksum was wrong: damage on the way, or a faulty offload at either end.",
        {"Find the sender: tcpdump -vvn | grep -E 'incorrect|bad'"}},
    [NOT_OURS] = {"not_ours", STAT_RX, STAGE_STACK, PERHAPS_INTENDED, "not our address",
        "They were for an address that is not this host's, and it does not forward.",
        {"If it should route them: sysctl net.ipv4.ip_forward; ip addr"}},
    [NO_ROUTE_IN] = {"no_route_in", STAT_RX, STAGE_STACK, HARMFUL, "no route",
        "There was no route to forward them by; for IPv6, forwarding may also be off.",
        {"Check the routes: ip route; ip -6 route"}},
    [REVERSE_PATH] = {"reverse_path", STAT_RX, STAGE_STACK, PERHAPS_INTENDED, "rp_filter",
        "The route back to their source leaves by another interface: spoofing, or asymmetric routing.",
        {"Check the setting: sysctl -ar '\\.rp_filter'"}},
    [IP_DISCARD] = {"ip_discard", STAT_RX, STAGE_STACK, PERHAPS_INTENDED, "discarded by IP",
        "IP discarded good packets: no memory, an IPsec policy, or IPv6 being off on that interface.",
        TRACE_ADVICE},
    [REASSEMBLY] = {"reassembly", STAT_RX, STAGE_STACK, HARMFUL, "fragments not joined",
        "Fragments could not be put together: some were lost earlier, or memory for them ran out.",
        {"Check the limit: sysctl net.ipv4.ipfrag_high_thresh"}},
    [NO_PORT] = {"no_port", STAT_RX, STAGE_SOCKET, HARMFUL, "closed UDP port",
        "Nothing was listening on the UDP port that they were sent to.",
        {"Compare the sender's port with those that are open: ss -ulnp"}},
    [UDP_FULL] = {"udp_full", STAT_RX, STAGE_SOCKET, HARMFUL, "UDP buffer full",
        "A UDP socket's receive buffer was full: its program did not read fast enough.",
        {"Its buffer is {udp_rcvbuf}. Read faster, or raise SO_RCVBUF; to go past "
         "{net.core.rmem_max}: sysctl -w net.core.rmem_max={4*net.core.rmem_max}",
         "Read faster, or raise SO_RCVBUF; to go past {net.core.rmem_max}: "
         "sysctl -w net.core.rmem_max={4*net.core.rmem_max}",
         "Read faster, or raise SO_RCVBUF and its limit: sysctl net.core.rmem_max"}},
    [UDP_MEMORY] = {"udp_memory", STAT_RX, STAGE_SOCKET, HARMFUL, "UDP memory limit",
        "All UDP sockets together, or their cgroup, were at the limit of their memory.",
        {"Check the limit: sysctl net.ipv4.udp_mem; cat /proc/net/sockstat"}},
    [UDP_OTHER] = {"udp_other", STAT_RX, STAGE_SOCKET, PERHAPS_INTENDED, "UDP not delivered",
        "A socket filter or an IPsec policy refused them, or they were malformed.", TRACE_ADVICE},
    [LISTEN_FULL] = {"listen_full", STAT_RX, STAGE_SOCKET, HARMFUL, "TCP listen overflow",
        "A listening socket's accept queue was full: its program did not accept fast enough. The "
        "count is of packets and includes retries.",
        {"Its backlog is {listen_backlog} of a possible {net.core.somaxconn}. Accept faster, or "
         "give listen() more: ss -ltnp",
         "Accept faster, or raise the backlog given to listen(), which may be up to "
         "{net.core.somaxconn}: ss -ltnp",
         "Accept faster, or raise the backlog given to listen(): ss -ltnp; sysctl net.core.somaxconn"}},
    [LISTEN_OTHER] = {"listen_other", STAT_RX, STAGE_SOCKET, HARMFUL, "dropped by TCP listener",
        "A listening socket dropped handshakes: a full SYN queue, no memory, or no route back.",
        {"Check for a flood: sysctl net.ipv4.tcp_syncookies net.ipv4.tcp_max_syn_backlog"}},
    [TCP_FULL] = {"tcp_full", STAT_RX, STAGE_SOCKET, HARMFUL, "TCP buffer full",
        "A TCP socket had no memory or window for them. They are sent again, so the cost is delay.",
        {"Read faster, or check the limits: sysctl net.ipv4.tcp_rmem net.ipv4.tcp_mem; ss -tm"}},
    [SEND_FULL] = {"send_full", STAT_TX, STAGE_SOCKET, HARMFUL, "UDP send buffer full",
        "Sends were refused because a UDP socket's send buffer was full, unless a qdisc that "
        "dropped them came and went between two readings.",
        {"Send more slowly, or raise SO_SNDBUF; to go past {net.core.wmem_max}: "
         "sysctl -w net.core.wmem_max={4*net.core.wmem_max}",
         "Send more slowly, or raise SO_SNDBUF and its limit: sysctl net.core.wmem_max"}},
    [SEND_UNPLACED] = {"send_unplaced", STAT_TX, STAGE_UNKNOWN, HARMFUL, "UDP not sent",
        "Either a UDP socket's send buffer was full, or they were dropped by a qdisc or driver "
        "that is gone or is not being read. These counters move alike for both.",
        {"Watch every interface, with every source: nicstat-tui"}},
    [NO_ROUTE_OUT] = {"no_route_out", STAT_TX, STAGE_SOCKET, PERHAPS_INTENDED, "no route",
        "Sends were refused for lack of a route, as when a program tries IPv6 first.",
        {"Check the routes: ip route; ip -6 route"}},
    [TOO_BIG] = {"too_big", STAT_TX, STAGE_SOCKET, HARMFUL, "too big to send",
        "They were over the next link's MTU, and could not be fragmented.",
        {"Check the path's MTU: tracepath ADDRESS"}},

    [SQUEEZED] = {"time_squeeze", STAT_RX, STAGE_BACKLOG, ONLY_A_WARNING, "receive budget used up",
        "Receive processing stopped with work left. If that lasts, rings overflow.",
        {"The budget is {net.core.netdev_budget}: sysctl -w net.core.netdev_budget={4*net.core.netdev_budget}",
         "Spread the load over more CPUs, or raise net.core.netdev_budget"}},
    [PAUSED_BY_PEER] = {"pause_received", STAT_TX, STAGE_WIRE, ONLY_A_WARNING, "pause frames received",
        "The far port is asking us to wait, so it or something behind it is congested.",
        {"Look at the far port; flow control is set by: ethtool -a {dev}", "Look at the far port"}},
    [PAUSING_PEER] = {"pause_sent", STAT_RX, STAGE_NIC, ONLY_A_WARNING, "pause frames sent",
        "The NIC is asking the far port to wait, as this host is not keeping up.", RING_ADVICE},
    [FEC_CORRECTED] = {"fec", STAT_RX, STAGE_WIRE, ONLY_A_WARNING, "FEC corrections",
        "Bit errors are being corrected. Fast links always have some; a rate that climbs means a "
        "failing cable or optic.", CABLE_ADVICE},
    [LINK_FLAPS] = {"link_flaps", STAT_NO_DIR, STAGE_WIRE, ONLY_A_WARNING, "link went down",
        "The link lost its carrier. What was sent to it meanwhile is counted nowhere here.", CABLE_ADVICE},
    [ALLOWANCE] = {"allowance", STAT_NO_DIR, STAGE_NIC, ONLY_A_WARNING, "cloud allowance exceeded",
        "The instance went over a limit of its type. Those packets were delayed or dropped, and "
        "the counters cannot tell which.", {"Smooth the bursts, or choose a larger instance"}},
    [RX_IMBALANCE] = {"rx_imbalance", STAT_RX, STAGE_RING, ONLY_A_WARNING, "uneven RX queues",
        "One queue takes far more than its share, so its CPU will fall behind first: few flows, "
        "or a poor hash.",
        {"Check the spread: ethtool -x {dev}; ethtool -n {dev} rx-flow-hash udp4", "Check the RSS settings"}},
    [TX_IMBALANCE] = {"tx_imbalance", STAT_TX, STAGE_DRIVER, ONLY_A_WARNING, "uneven TX queues",
        "One queue sends far more than its share: few flows, or one sending CPU.",
        {"Check the spread: grep . /sys/class/net/{dev}/queues/tx-*/xps_cpus", "Check how flows choose queues"}},
    [RX_SATURATED] = {"rx_saturated", STAT_RX, STAGE_WIRE, ONLY_A_WARNING, "link nearly full",
        "The link is near its speed, so the far port will drop bursts, and they are not counted here.",
        {"Look at the far port's drops, or use a faster link"}},
    [TX_SATURATED] = {"tx_saturated", STAT_TX, STAGE_WIRE, ONLY_A_WARNING, "link nearly full",
        "The link is near its speed, so packets will queue and then be dropped.",
        {"Send more slowly, or use a faster link"}},
};
/* clang-format on */

const char *loss_stage_name(enum loss_stage stage)
{
    static const char *const names[STAGE_COUNT] = {"wire",  "nic",    "ring",  "driver", "backlog",
                                                   "stack", "socket", "qdisc", "unknown"};
    return names[stage];
}
