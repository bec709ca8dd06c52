#include "analysis/loss/rules/causes.h"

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
        "Ask the kernel for its reasons and the flows: nicstat-tui --reasons"                      \
    }

#define STACK_ADVICE                                                                               \
    {                                                                                              \
        "See what led to that function: perf record -ag -e skb:kfree_skb sleep 5; perf script"     \
    }

#define COUNTER_ADVICE                                                                             \
    {                                                                                              \
        "Read what the counters mean: nicstat-tui --list -f 'trouble:*'"                           \
    }

#define FIREWALL_ADVICE                                                                            \
    {                                                                                              \
        "Most fell to {rule}. If they were wanted, change it: nft -a list ruleset; "               \
        "iptables-save -c",                                                                        \
            "No counter names the rule, but a trace does: nft 'add table inet trace; add chain "   \
            "inet trace c {trace_chain}'; nft -a monitor trace; nft delete table inet trace",      \
            "If they were wanted, look up the rule: nft -a list ruleset; iptables-save -c"         \
    }

#define IPSEC_ADVICE                                                                               \
    {                                                                                              \
        "Check the policies and states: ip -s xfrm policy; ip -s xfrm state"                       \
    }

/* clang-format off */
const struct cause loss_causes[CAUSE_COUNT] = {
    [BAD_CRC] = {"crc", STAT_RX, STAGE_WIRE, HARMFUL, "CRC errors",
        "Frames were damaged on the way: a bad cable, optic or far port, or a FEC mismatch.",
        .advice = CABLE_ADVICE,
        .reason = "checksum"},
    [BAD_FRAMING] = {"framing", STAT_RX, STAGE_WIRE, HARMFUL, "misaligned frames",
        "Frames did not end on a whole byte: a bad cable, or a duplex mismatch.",
        .advice = CABLE_ADVICE},
    [BAD_LENGTH] = {"length", STAT_RX, STAGE_WIRE, HARMFUL, "wrong length",
        "Frames were too long or too short: an MTU mismatch, or damage.",
        .advice = {"MTU is {mtu}; compare it with the sender's: ip link show dev {dev}",
                   "Compare the MTU with the sender's"}},
    [RX_ERROR] = {"rx_error", STAT_RX, STAGE_UNKNOWN, HARMFUL, "receive errors",
        "The NIC or its driver rejected frames, and no counter known here says why.",
        .advice = COUNTER_ADVICE},
    [NIC_FULL] = {"nic_full", STAT_RX, STAGE_NIC, HARMFUL, "NIC buffer full",
        "The NIC's own buffer overflowed: a burst, a slow PCIe link, or back pressure from the host.",
        .advice = {"Check the PCIe link and flow control: lspci -vv -s {bus}; ethtool -a {dev}",
                   "Check the PCIe link's speed and width, and flow control"}},
    [NIC_LIMIT] = {"nic_limit", STAT_RX, STAGE_NIC, HARMFUL, "rate limit",
        "The NIC dropped packets over a limit that was set for it.",
        .advice = {"Look at the limits of the VF or the cloud instance"}},
    [NIC_FILTER] = {"nic_filter", STAT_RX, STAGE_NIC, INTENDED, "filtered",
        "The NIC's filters turned away frames that were not for this host.",
        .advice = {"Nothing, unless they were wanted: ip maddr show dev {dev}", "Nothing, unless they were wanted"}},
    [RING_FULL] = {"ring_full", STAT_RX, STAGE_RING, HARMFUL, "RX ring full",
        "The receive ring had no free buffer: the host did not empty it fast enough.",
        .advice = RING_ADVICE},
    [RING_STARVED] = {"ring_full", STAT_RX, STAGE_RING, HARMFUL, "RX ring not refilled",
        "The receive ring had no free buffer, and the driver failed to allocate new ones. A larger "
        "ring will not help.", .advice = MEMORY_ADVICE},
    [MISSED] = {"missed", STAT_RX, STAGE_RING, HARMFUL, "missed: ring or FIFO full",
        "The NIC had no room for them: the ring was full, or else the bus was too slow. "
        "This counter cannot tell which.", .advice = RING_ADVICE},
    [MISSED_STARVED] = {"missed", STAT_RX, STAGE_RING, HARMFUL, "missed: ring not refilled",
        "The NIC had no room for them, and the driver failed to allocate new buffers. A larger "
        "ring will not help.", .advice = MEMORY_ADVICE},
    [NO_MEMORY] = {"no_memory", STAT_RX, STAGE_DRIVER, HARMFUL, "no memory",
        "The driver could not allocate a buffer for a packet that had arrived.",
        .advice = MEMORY_ADVICE},
    [RX_DRIVER] = {"rx_driver", STAT_RX, STAGE_DRIVER, HARMFUL, "dropped by driver",
        "The driver discarded packets that the NIC had delivered: no memory, or a bad descriptor.",
        .advice = {"Look for its messages: dmesg"}},
    [XDP_DROP] = {"xdp_drop", STAT_RX, STAGE_DRIVER, INTENDED, "XDP_DROP",
        "An XDP program chose to drop them. Some drivers count its faults here too.",
        .advice = {"Nothing, if that is its job: ip link show dev {dev}", "Nothing, if that is its job"}},
    [XDP_FAILED] = {"xdp_failed", STAT_RX, STAGE_DRIVER, HARMFUL, "XDP could not send",
        "An XDP program sent or redirected them, and there was no room.",
        .advice = {"Trace it: perf record -a -e 'xdp:*' sleep 5; perf script"}},
    [XDP_ABORTED] = {"xdp_failed", STAT_RX, STAGE_DRIVER, HARMFUL, "XDP aborted",
        "An XDP program returned XDP_ABORTED or an unknown action, or its redirect failed.",
        .advice = {"Trace it: perf record -a -e 'xdp:*' sleep 5; perf script"}},
    [OTHER_HOST] = {"other_host", STAT_RX, STAGE_STACK, INTENDED, "for another host",
        "They were addressed to another MAC address, as a switch floods them, or tagged for a VLAN "
        "that this host does not have.",
        .advice = {"Nothing, unless the sender's ARP entry is out of date or a VLAN is missing. --reasons "
                   "tells a missing VLAN apart"}},
    [NO_HANDLER] = {"no_handler", STAT_RX, STAGE_STACK, INTENDED, "on a standby link",
        "They came in on a link that is not meant to receive, such as a bond's backup.",
        .advice = {"Nothing"}},
    [TC_INGRESS] = {"tc_filter", STAT_RX, STAGE_STACK, INTENDED, "tc filter",
        "A tc filter chose to drop them. Where both of clsact's hooks have filters, this may "
        "include the egress ones.",
        .advice = {"Nothing, if that is its job: tc -s filter show dev {dev} ingress", "Nothing, if that is its job"}},
    [INGRESS_QDISC] = {"qdisc", STAT_RX, STAGE_STACK, HARMFUL, "ifb's qdisc dropped",
        "A tc filter redirects what this link receives to an ifb, whose queueing discipline was "
        "full or dropped them by its policy.",
        .advice = {"Raise its rate or limit: tc -s qdisc show dev {instance}", "Raise its rate or limit"}},
    [RX_DROPPED] = {"rx_dropped", STAT_RX, STAGE_UNKNOWN, PERHAPS_INTENDED, "unhandled or dropped",
        "This counter mixes frames of an unknown EtherType, which nothing wanted, with real loss: "
        "frames over the MTU, a full macvlan multicast queue, and some drivers' drops.",
        .advice = {"See what arrives, which also stops the unwanted kind from counting: "
                   "tcpdump -eni {dev} not ip and not ip6 and not arp",
                   "See what arrives that nothing handles"}},
    [RX_DROPPED_BY_MACVLAN] = {"rx_dropped", STAT_RX, STAGE_UNKNOWN, PERHAPS_INTENDED, "macvlan queue full, or unhandled",
        "The link has macvlans, and counts here the multicast and broadcast frames that overflow "
        "their queue, which is real loss. Frames of an unknown EtherType count here too.",
        .advice = {"If it moves with multicast, lengthen the queue: "
                   "ip link set MACVLAN type macvlan bcqueuelen 10000"}},
    [RX_DROPPED_OR_TOO_BIG] = {"rx_dropped", STAT_RX, STAGE_UNKNOWN, PERHAPS_INTENDED, "over the MTU, or unhandled",
        "The far end of this pair has a larger MTU, and this end drops the longer frames. It counts "
        "frames of an unknown EtherType in the same place.",
        .advice = {"Give both ends the same MTU; this one has {mtu}: ip link show dev {dev}",
                   "Give both ends the same MTU"}, .reason = "mtu"},
    [MACVLAN_ERROR] = {"rx_error", STAT_RX, STAGE_UNKNOWN, HARMFUL, "not delivered to macvlan",
        "The link below could not hand them to this macvlan: no memory, or a full CPU backlog.",
        .advice = TRACE_ADVICE, .unit = UNIT_BUFFERS},
    [TUNNEL_CHECKSUM] = {"checksum", STAT_RX, STAGE_DRIVER, HARMFUL, "bad tunnel checksum",
        "The tunnel header's checksum was wrong, or only one end is set up to use one.",
        .advice = {"Compare the two ends: ip -d link show dev {dev}", "Compare the two ends"}, .unit = UNIT_BUFFERS},
    [TUNNEL_RX_ERROR] = {"rx_error", STAT_RX, STAGE_DRIVER, HARMFUL, "not unwrapped",
        "The tunnel could not unwrap them: a bad or cut header, a wrong sequence number, an ECN "
        "conflict, or a source that is not allowed.",
        .advice = {"Compare the two ends: ip -d link show dev {dev}", "Compare the two ends"}, .unit = UNIT_BUFFERS},
    [RX_DROPPED_OR_MISSED] = {"dropped_or_missed", STAT_RX, STAGE_UNKNOWN, PERHAPS_INTENDED, "ring full, or unhandled",
        "This driver counts a full ring and frames of an unknown EtherType, which are harmless, in "
        "one counter. If it moves under load, suspect the ring.", .advice = RING_ADVICE},
    [RX_UNPLACED] = {"rx_unplaced", STAT_RX, STAGE_UNKNOWN, PERHAPS_INTENDED, "dropped, stage unknown",
        "A counter's name says that it drops, but nothing known here says where or why.",
        .advice = COUNTER_ADVICE},

    [TC_EGRESS] = {"tc_filter", STAT_TX, STAGE_QDISC, INTENDED, "tc filter",
        "A tc filter chose to drop them.",
        .advice = {"Nothing, if that is its job: tc -s filter show dev {dev} egress", "Nothing, if that is its job"}},
    [QDISC_FULL] = {"qdisc", STAT_TX, STAGE_QDISC, HARMFUL, "qdisc dropped",
        "The queueing discipline was full, or dropped by its policy: more was sent than it or the "
        "link lets through. A larger socket buffer will not help.",
        .advice = {"It is {qdisc}. Raise its rate or limit, or send more slowly: tc -s qdisc show dev {dev}",
                   "Raise its rate or limit, or send more slowly: tc -s qdisc show dev {dev}",
                   "Raise its rate or limit, or send more slowly"}},
    [QDISC_PURGED] = {"qdisc", STAT_TX, STAGE_QDISC, HARMFUL, "qdisc deleted while in use",
        "They were waiting in a queueing discipline when it was deleted or replaced.",
        .advice = {"Use tc qdisc change, which keeps the queue, or wait until it is empty"}},
    [OTHER_QDISC] = {"qdisc", STAT_TX, STAGE_QDISC, HARMFUL, "qdisc below dropped",
        "This link sends through another, an ifb or a member of its bond, whose queueing "
        "discipline was full or dropped them by its policy.",
        .advice = {"Raise its rate or limit: tc -s qdisc show dev {instance}", "Raise its rate or limit"}},
    [TX_DRIVER] = {"tx_driver", STAT_TX, STAGE_DRIVER, HARMFUL, "not sent",
        "The driver refused them: no carrier, no memory, or on a veth or tap a far end that is "
        "full or has a smaller MTU.",
        .advice = {"Check the link and its far end: ip -s -s link show dev {dev}", "Check the link and its far end"}},
    [LOWER_REFUSED] = {"tx_driver", STAT_TX, STAGE_DRIVER, HARMFUL, "refused by the link below",
        "The link that this one sends through refused them, most often in its qdisc or in that of "
        "a bond's member, and that link's own count is not being read.",
        .advice = {"Watch every interface, with every source: nicstat-tui"}},
    [PEER_MTU] = {"tx_driver", STAT_TX, STAGE_DRIVER, HARMFUL, "too big for the far end",
        "The far end of this pair has a smaller MTU, and drops longer frames without telling the sender.",
        .advice = {"Give both ends the same MTU; this one has {mtu}: ip link show dev {dev}",
                   "Give both ends the same MTU"}, .reason = "mtu"},
    [READER_SLOW] = {"tx_driver", STAT_TX, STAGE_DRIVER, HARMFUL, "reader too slow",
        "The program behind this tun or tap did not read fast enough, or was not attached.",
        .advice = {"Give that program more CPU, or lengthen its queue: ip link set {dev} txqueuelen 10000",
                   "Give that program more CPU"}, .reason = "reader_slow"},
    [TUNNEL_NO_ROUTE] = {"tunnel_no_route", STAT_TX, STAGE_DRIVER, HARMFUL, "no route to the far end",
        "The tunnel has no route to its remote address.",
        .advice = {"Look up the remote address: ip -d link show dev {dev}; ip route get ADDRESS",
                   "Check the route to the remote address"}, .reason = "no_route"},
    [TUNNEL_NO_PEER] = {"tunnel_no_peer", STAT_TX, STAGE_DRIVER, HARMFUL, "no far end known",
        "The tunnel has no forwarding entry or peer for their destination, and no default one.",
        .advice = {"Check the entries: bridge fdb show dev {dev}, or for WireGuard: wg show {dev}",
                   "Check the tunnel's forwarding entries"}, .reason = "no_route"},
    [TUNNEL_TOO_BIG] = {"tx_error", STAT_TX, STAGE_DRIVER, HARMFUL, "too big for the tunnel",
        "With the tunnel's header they were over the path's MTU, and could not be fragmented.",
        .advice = {"Lower the tunnel's MTU, which is {mtu}: ip link show dev {dev}", "Lower the tunnel's MTU"},
        .reason = "mtu"},
    [TUNNEL_REFUSED] = {"tx_driver", STAT_TX, STAGE_DRIVER, HARMFUL, "not sent by the tunnel",
        "The wrapped packets were refused by a firewall or by a link that is not being read, or "
        "the tunnel had no forwarding entry for them.",
        .advice = {"Watch every interface, with every source: nicstat-tui"}},
    [TUNNEL_ERROR] = {"tx_error", STAT_TX, STAGE_DRIVER, HARMFUL, "not wrapped",
        "The tunnel could not send them: they were too big for the path, its route leads back "
        "into it, or memory ran out.",
        .advice = {"Check its MTU and remote address: ip -d link show dev {dev}", "Check its MTU and remote address"}},
    [TX_NIC] = {"tx_nic", STAT_TX, STAGE_NIC, HARMFUL, "dropped by NIC",
        "The NIC did not send them: the link was down, a limit was reached, or they were malformed.",
        .advice = {"Check the link: ethtool {dev}", "Check the link"}},
    [TX_WIRE] = {"tx_wire", STAT_TX, STAGE_WIRE, HARMFUL, "collisions or no carrier",
        "Sending failed on the wire: a duplex mismatch, or a bad cable.",
        .advice = {"Compare speed and duplex with the far port: ethtool {dev}", "Compare speed and duplex with the far port"}},
    [TX_ERROR] = {"tx_error", STAT_TX, STAGE_UNKNOWN, HARMFUL, "transmit errors",
        "Sending failed, and no counter known here says why.", .advice = COUNTER_ADVICE},
    [TX_UNPLACED] = {"tx_unplaced", STAT_TX, STAGE_UNKNOWN, PERHAPS_INTENDED, "dropped, stage unknown",
        "A counter's name says that it drops, but nothing known here says where or why.",
        .advice = COUNTER_ADVICE},

    [BACKLOG_FULL] = {"backlog", STAT_RX, STAGE_BACKLOG, HARMFUL, "CPU backlog full",
        "A CPU's queue of packets, used by RPS and virtual devices, overflowed. They may be of any "
        "device or namespace.",
        .advice = {"The limit is {net.core.netdev_max_backlog} packets: "
                   "sysctl -w net.core.netdev_max_backlog={4*net.core.netdev_max_backlog}",
                   "Raise the limit in the host's own namespace: sysctl net.core.netdev_max_backlog"}},
    [FIREWALL_IN] = {"firewall", STAT_RX, STAGE_STACK, PERHAPS_INTENDED, "firewall rule",
        "A netfilter rule or policy dropped or rejected them, on their way in or through.",
        .advice = FIREWALL_ADVICE},
    [FIREWALL_OUT] = {"firewall", STAT_TX, STAGE_STACK, PERHAPS_INTENDED, "firewall rule",
        "A netfilter rule or policy dropped or rejected them, on their way out.",
        .advice = FIREWALL_ADVICE},
    [CONNTRACK_FULL] = {"conntrack_full", STAT_RX, STAGE_STACK, HARMFUL, "conntrack table full",
        "Connection tracking had no room for their new connections.",
        .advice = {"The limit is {conntrack_max} flows: sysctl -w net.netfilter.nf_conntrack_max={4*conntrack_max}",
                   "Raise the limit: sysctl net.netfilter.nf_conntrack_max"}},
    [CONNTRACK_INSERT] = {"conntrack_insert", STAT_TX, STAGE_STACK, HARMFUL, "no conntrack entry or NAT port",
        "Their connection could not be entered in the table: NAT had no free port, or two packets "
        "raced for the same one.",
        .advice = {"Give NAT more ports or addresses, and choose them fully at random: conntrack -S"}},
    [NFQUEUE_FULL] = {"nfqueue", STAT_RX, STAGE_STACK, HARMFUL, "netfilter queue full",
        "The program behind a netfilter queue did not take them fast enough.",
        .advice = {"The last to drop was {nfqueue}. Speed up its reader, or lengthen it: "
                   "cat /proc/net/netfilter/nfnetlink_queue",
                   "Speed it up, or lengthen its queue: cat /proc/net/netfilter/nfnetlink_queue"}},
    [IPSEC_IN] = {"ipsec", STAT_RX, STAGE_STACK, HARMFUL, "IPsec could not decode",
        "IPsec had no valid state for them, or they failed its checks of integrity or replay.",
        .advice = IPSEC_ADVICE},
    [IPSEC_IN_POLICY] = {"ipsec", STAT_RX, STAGE_STACK, PERHAPS_INTENDED, "IPsec policy",
        "An IPsec policy blocks them, or they were not protected as it demands.",
        .advice = IPSEC_ADVICE},
    [IPSEC_OUT] = {"ipsec", STAT_TX, STAGE_STACK, HARMFUL, "IPsec could not encode",
        "A policy demands IPsec for them, and there was no valid state: the keys are not yet "
        "agreed, or have expired.", .advice = IPSEC_ADVICE},
    [IPSEC_OUT_POLICY] = {"ipsec", STAT_TX, STAGE_STACK, PERHAPS_INTENDED, "IPsec policy",
        "An IPsec policy blocks them.", .advice = IPSEC_ADVICE},
    [BAD_PACKET] = {"bad_packet", STAT_RX, STAGE_STACK, HARMFUL, "bad IP packet",
        "They had a bad or cut IP header, or a protocol that nothing handles. An expired TTL "
        "counts here if no ICMP error could be sent for it.", .advice = TRACE_ADVICE},
    [BAD_IP_CHECKSUM] = {"bad_packet", STAT_RX, STAGE_STACK, HARMFUL, "bad IP checksum",
        "Their IP header's checksum was wrong: damage on the way, or a fault in the last router.",
        .advice = {"Find the sender: tcpdump -vvn | grep 'bad cksum'"}, .reason = "checksum"},
    [TTL_EXPIRED] = {"ttl", STAT_RX, STAGE_STACK, HARMFUL, "TTL expired",
        "Their hop limit ran out here: a routing loop, a sender that set it too low, or traceroute.",
        .advice = {"Find the sender: tcpdump -n 'ip[8] < 2 or ip6[7] < 2'"}},
    [MARTIAN] = {"martian", STAT_RX, STAGE_STACK, PERHAPS_INTENDED, "impossible address",
        "Their source or destination cannot be right on that link, such as a loopback address or "
        "one of this host's own.",
        .advice = {"Have the kernel log them: sysctl -w net.ipv4.conf.all.log_martians=1; dmesg"}},
    [BAD_CHECKSUM] = {"checksum", STAT_RX, STAGE_STACK, HARMFUL, "bad checksum",
        "Their UDP, TCP or ICMP checksum was wrong: damage on the way, or a faulty offload at "
        "either end.",
        .advice = {"Find the sender: tcpdump -vvn | grep -E 'incorrect|bad'"}},
    [NOT_OURS] = {"not_ours", STAT_RX, STAGE_STACK, PERHAPS_INTENDED, "not our address",
        "They were for an address that is not this host's, and it does not forward.",
        .advice = {"If it should route them: sysctl net.ipv4.ip_forward; ip addr"}},
    [NO_ROUTE_IN] = {"no_route_in", STAT_RX, STAGE_STACK, HARMFUL, "no route",
        "There was no route to forward them by; for IPv6, forwarding may also be off.",
        .advice = {"Check the routes: ip route; ip -6 route"},
        .reason = "no_route"},
    [ROUTE_REJECTED] = {"no_route_in", STAT_RX, STAGE_STACK, HARMFUL, "rejected by a route",
        "IPv6 has a prohibit or unreachable route, and counts what that rejects together with "
        "what has no route at all.",
        .advice = {"Check the routes: ip -6 route show table all; ip -6 rule"}, .reason = "route_rejected"},
    [REVERSE_PATH] = {"reverse_path", STAT_RX, STAGE_STACK, PERHAPS_INTENDED, "rp_filter",
        "The route back to their source leaves by another interface: spoofing, or asymmetric routing.",
        .advice = {"Check the setting: sysctl -ar '\\.rp_filter'"}},
    [IP_DISCARD] = {"ip_discard", STAT_RX, STAGE_STACK, PERHAPS_INTENDED, "discarded by IP",
        "IP discarded good packets: no memory, an IPsec policy, or IPv6 being off on that interface.",
        .advice = TRACE_ADVICE},
    [IPV6_OFF] = {"ip_discard", STAT_RX, STAGE_STACK, ONLY_A_WARNING, "IPv6 is off",
        "IPv6 packets, mostly the neighbours' discovery, came in on a link where it is switched off.",
        .advice = {"Nothing, unless it should be on: sysctl -ar disable_ipv6"}},
    [REASSEMBLY] = {"reassembly", STAT_RX, STAGE_STACK, HARMFUL, "fragments not joined",
        "Fragments could not be put together: some were lost earlier, or memory for them ran out.",
        .advice = {"Check the limit: sysctl net.ipv4.ipfrag_high_thresh"},
        .unit = UNIT_DATAGRAMS},
    [NO_PORT] = {"no_port", STAT_RX, STAGE_SOCKET, HARMFUL, "closed UDP port",
        "Nothing was listening on the UDP port that they were sent to.",
        .advice = {"Compare the sender's port with those that are open: ss -ulnp"},
        .reason = "no_socket"},
    [UDP_FULL] = {"udp_full", STAT_RX, STAGE_SOCKET, HARMFUL, "UDP buffer full",
        "A UDP socket's receive buffer was full: its program did not read fast enough.",
        .advice = {"{buffer}. Read faster, or raise SO_RCVBUF; to go past "
                   "{net.core.rmem_max} bytes: sysctl -w net.core.rmem_max={4*net.core.rmem_max}",
                   "Read faster, or raise SO_RCVBUF; to go past {net.core.rmem_max} bytes: "
                   "sysctl -w net.core.rmem_max={4*net.core.rmem_max}",
                   "Read faster, or raise SO_RCVBUF and its limit: sysctl net.core.rmem_max"},
        .reason = "socket_full"},
    [UDP_MEMORY] = {"udp_memory", STAT_RX, STAGE_SOCKET, HARMFUL, "UDP memory limit",
        "All UDP sockets together, or their cgroup, were at the limit of their memory.",
        .advice = {"Check the limit: sysctl net.ipv4.udp_mem; cat /proc/net/sockstat"}},
    [UDP_OTHER] = {"udp_other", STAT_RX, STAGE_SOCKET, PERHAPS_INTENDED, "UDP not delivered",
        "A socket filter or an IPsec policy refused them, or they were malformed.",
        .advice = TRACE_ADVICE},
    [LISTEN_FULL] = {"listen_full", STAT_RX, STAGE_SOCKET, HARMFUL, "TCP listen overflow",
        "A listening socket's accept queue was full: its program did not accept fast enough. The "
        "count is of packets and includes retries.",
        .advice = {"{backlog} of a possible {net.core.somaxconn}. Accept faster, or "
                   "give listen() more: ss -ltnp",
                   "Accept faster, or raise the backlog given to listen(), which may be up to "
                   "{net.core.somaxconn}: ss -ltnp",
                   "Accept faster, or raise the backlog given to listen(): ss -ltnp; sysctl net.core.somaxconn"},
        .reason = "socket_full"},
    [LISTEN_OTHER] = {"listen_other", STAT_RX, STAGE_SOCKET, HARMFUL, "dropped by TCP listener",
        "A listening socket dropped handshakes: a full SYN queue, no memory, or no route back.",
        .advice = {"Check for a flood: sysctl net.ipv4.tcp_syncookies net.ipv4.tcp_max_syn_backlog"}},
    [TCP_FULL] = {"tcp_full", STAT_RX, STAGE_SOCKET, HARMFUL, "TCP buffer full",
        "A TCP socket had no memory or window for them. They are sent again, so the cost is delay.",
        .advice = {"Read faster, or check the limits: sysctl net.ipv4.tcp_rmem net.ipv4.tcp_mem; ss -tm"},
        .reason = "socket_full"},
    [TCP_MIN_TTL] = {"tcp_min_ttl", STAT_RX, STAGE_SOCKET, PERHAPS_INTENDED, "TTL below a socket's limit",
        "A TCP socket accepts only close peers, as BGP may, and these had come too far.",
        .advice = {"Compare the peer's distance with the program's TTL security"}, .reason = "ttl"},
    [TCP_SIGNATURE] = {"tcp_signature", STAT_RX, STAGE_SOCKET, HARMFUL, "bad TCP signature",
        "Their MD5 or TCP-AO signature was wrong, missing or not expected.",
        .advice = {"Compare the keys at both ends: ss -ti"}},
    [CAPTURE_FULL] = {"capture_full", STAT_RX, STAGE_SOCKET, HARMFUL, "capture buffer full",
        "A packet socket's buffer was full, so its program missed them. Other readers of the same "
        "packets did not.",
        .advice = {"{buffer}. Read faster, filter more, or raise SO_RCVBUF: ss -0mp",
                   "Read faster, filter more, or raise its SO_RCVBUF: ss -0mp"}},
    [SEND_FULL] = {"send_full", STAT_TX, STAGE_SOCKET, HARMFUL, "UDP send buffer full",
        "Sends were refused because a UDP socket's send buffer was full, unless a qdisc that "
        "dropped them came and went between two readings.",
        .advice = {"Send more slowly, or raise SO_SNDBUF; to go past {net.core.wmem_max} bytes: "
                   "sysctl -w net.core.wmem_max={4*net.core.wmem_max}",
                   "Send more slowly, or raise SO_SNDBUF and its limit: sysctl net.core.wmem_max"},
        .reason = "socket_full", .unit = UNIT_SENDS},
    [SEND_UNPLACED] = {"send_unplaced", STAT_TX, STAGE_UNKNOWN, HARMFUL, "UDP not sent",
        "Either a UDP socket's send buffer was full, or they were dropped by a qdisc or driver "
        "that is gone or is not being read. These counters move alike for both.",
        .advice = {"Watch every interface, with every source: nicstat-tui"},
        .unit = UNIT_SENDS},
    [TOO_BIG] = {"too_big", STAT_TX, STAGE_SOCKET, HARMFUL, "too big to send",
        "They were over the next link's MTU, and could not be fragmented.",
        .advice = {"Check the path's MTU: tracepath ADDRESS"},
        .reason = "mtu"},

    [NEIGHBOUR_DEAD] = {"neighbour", STAT_TX, STAGE_STACK, HARMFUL, "next hop did not answer",
        "Their next hop did not answer ARP or neighbour discovery in time, or the table of "
        "neighbours was full.",
        .advice = {"Check the next hop: ip neigh show dev {dev}", "Check the next hop: ip neigh show nud failed"}},
    [BRIDGE_DROP] = {"bridge", STAT_RX, STAGE_STACK, PERHAPS_INTENDED, "no bridge port",
        "A bridge had no port to send them to: that port is down, blocked or isolated, lacks their "
        "VLAN, or has a smaller MTU.",
        .advice = {"Check the ports: bridge -d link; bridge fdb; bridge vlan"}},
    [UNKNOWN_VLAN] = {"unknown_vlan", STAT_RX, STAGE_STACK, HARMFUL, "no such VLAN",
        "They were addressed to this link, and tagged for a VLAN that it does not have.",
        .advice = {"Add the VLAN, or correct the switch's port. See the tags: tcpdump -eni {dev} vlan",
                   "Add the VLAN, or correct the switch's port"}},
    [ROUTE_DISCARD] = {"route_rejected", STAT_RX, STAGE_STACK, PERHAPS_INTENDED, "rejected by a route",
        "Their route, or a routing rule, is a blackhole, or is of the type prohibit or unreachable.",
        .advice = {"Check the routes: ip route show table all; ip -6 route show table all; ip rule"}},
    [NO_TCP_PORT] = {"no_tcp_port", STAT_RX, STAGE_SOCKET, PERHAPS_INTENDED, "closed TCP port",
        "They asked to connect to a TCP port on which nothing listens, and were refused.",
        .advice = {"Compare their port with those that are open: ss -tlnp"}, .reason = "no_socket"},
    [KERNEL_DROP_IN] = {"kernel_drop", STAT_RX, STAGE_STACK, PERHAPS_INTENDED, "dropped by the kernel",
        "The kernel dropped them after receiving them, and no counter holds them.",
        .advice = STACK_ADVICE},
    [KERNEL_DROP_OUT] = {"kernel_drop", STAT_TX, STAGE_STACK, PERHAPS_INTENDED, "dropped by the kernel",
        "The kernel dropped them on their way out, and no counter holds them.",
        .advice = STACK_ADVICE},

    [PATH_LOSS] = {"path_loss", STAT_TX, STAGE_PATH, ONLY_A_WARNING, "lost beyond this host",
        "TCP had to send these segments again, and no drop that was counted here explains them. "
        "They were lost on the path, at the far end, or in a place that is not watched.",
        .advice = {"Run nicstat-tui at the far end, and look for the hop that loses: mtr -T -P {peer_port} {peer}",
                   "Run nicstat-tui at the far end, and look for the hop that loses: mtr -T ADDRESS"}},
    [BLACK_HOLE] = {"tcp_timeouts", STAT_TX, STAGE_PATH, ONLY_A_WARNING, "likely MTU black hole",
        "The handshake got through, but full-sized segments time out again and again. A hop with a "
        "smaller MTU may be dropping them, and its ICMP errors do not arrive.",
        .advice = {"It is one if a plain ping is answered and this is not: ping -M do -s {ping_size} {peer}",
                   "It is one if a plain ping is answered and this is not: ping -M do -s 1472 ADDRESS"},
        .reason = "mtu_black_hole"},
    [SLOW_PEER] = {"zero_window", STAT_TX, STAGE_PATH, ONLY_A_WARNING, "slow reader at the far end",
        "The peer closed its window, so sending had to wait. Its program is not reading fast "
        "enough; the network is not at fault.",
        .advice = {"Find the program on {peer}: ss -tmp sport = :{peer_port}",
                   "Find the program at the far end: ss -tmp"},
        .reason = "peer_zero_window"},
    [SLOW_READER] = {"zero_window", STAT_RX, STAGE_SOCKET, ONLY_A_WARNING, "slow TCP reader",
        "A socket's buffer filled and it closed its window, so the sender had to wait. Its program "
        "is not reading fast enough.",
        .advice = {"Read faster. The sockets with a long Recv-Q are behind: ss -tmp"}},
    [TCP_TIMING_OUT] = {"tcp_timeouts", STAT_TX, STAGE_PATH, ONLY_A_WARNING, "TCP timeouts",
        "Connections heard nothing until their timer ran out, which stops each for 200 ms or more. "
        "Many segments in a row were lost, or the peer has gone.",
        .advice = {"See whether the peer answers, and at full size: ping -M do -s {ping_size} {peer}",
                   "Look for connections with a backoff: ss -tio"}},
    [TCP_REORDERED] = {"tcp_reordering", STAT_RX, STAGE_PATH, ONLY_A_WARNING, "TCP arrives out of order",
        "Segments arrived ahead of earlier ones, which were lost or overtaken on the way here. "
        "Only the sender can tell which.",
        .advice = {"Run nicstat-tui on the sender"}},
    [QUEUE_DELAY] = {"queue_delay", STAT_TX, STAGE_QDISC, ONLY_A_WARNING, "standing queue",
        "A qdisc holds so much that packets wait long in it. That slows every reply, and drops "
        "follow once it is full.",
        .advice = {"Lower the limit of {instance}, or use fq_codel in or under it: tc -s qdisc show dev {dev}",
                   "Lower the qdisc's limit, or use fq_codel: tc -s qdisc"}},
    [NEARLY_FULL] = {"buffer_nearly_full", STAT_RX, STAGE_SOCKET, ONLY_A_WARNING, "UDP buffer nearly full",
        "A UDP socket's receive buffer was at least three quarters full. A longer burst, or a "
        "longer pause of its program, will overflow it.",
        .advice = {"Read faster, or raise SO_RCVBUF; to go past {net.core.rmem_max} bytes: "
                   "sysctl -w net.core.rmem_max={4*net.core.rmem_max}",
                   "Read faster, or raise SO_RCVBUF and its limit: sysctl net.core.rmem_max"}},
#include "analysis/loss/rules/hardware_causes.inc"

    [SQUEEZED] = {"time_squeeze", STAT_RX, STAGE_BACKLOG, ONLY_A_WARNING, "receive budget used up",
        "Receive processing stopped with work left. If that lasts, rings overflow.",
        .advice = {"The budget is {net.core.netdev_budget} packets: sysctl -w net.core.netdev_budget={4*net.core.netdev_budget}",
                   "Spread the load over more CPUs, or raise net.core.netdev_budget"}},
    [PAUSED_BY_PEER] = {"pause_received", STAT_TX, STAGE_WIRE, ONLY_A_WARNING, "pause frames received",
        "The far port is asking us to wait, so it or something behind it is congested.",
        .advice = {"Look at the far port; flow control is set by: ethtool -a {dev}", "Look at the far port"}},
    [PAUSING_PEER] = {"pause_sent", STAT_RX, STAGE_NIC, ONLY_A_WARNING, "pause frames sent",
        "The NIC is asking the far port to wait, as this host is not keeping up.",
        .advice = RING_ADVICE},
    [FEC_CORRECTED] = {"fec", STAT_RX, STAGE_WIRE, ONLY_A_WARNING, "FEC corrections",
        "Bit errors are being corrected. Fast links always have some; a rate that climbs means a "
        "failing cable or optic.", .advice = CABLE_ADVICE},
    [FEC_FAILED] = {"fec_uncorrectable", STAT_RX, STAGE_WIRE, ONLY_A_WARNING, "FEC could not correct",
        "Some blocks had too many bit errors to be corrected. Any frames in them were lost, and "
        "may not all be counted.", .advice = CABLE_ADVICE,
        .may_hide_loss = true},
    [REFILL_FAILED] = {"alloc_failed", STAT_RX, STAGE_DRIVER, ONLY_A_WARNING, "buffer allocation failed",
        "The driver could not allocate receive buffers. The ring may run dry, and some drivers "
        "count here a packet that they dropped for it.", .advice = MEMORY_ADVICE,
        .may_hide_loss = true},
    [TX_QUEUE_FAILED] = {"tx_queue_failed", STAT_TX, STAGE_NIC, ONLY_A_WARNING, "send queue failed",
        "A send queue hung or reported an error. The packets that were in it may be lost uncounted.",
        .advice = {"Look for the driver's messages: dmesg"},
        .may_hide_loss = true},
    [NIC_FAULT] = {"nic_fault", STAT_NO_DIR, STAGE_NIC, ONLY_A_WARNING, "NIC fault or reset",
        "The NIC reported a fault, or the driver reset it or a ring. The packets that were in it "
        "may be lost uncounted.", .advice = {"Look for the driver's messages: dmesg"}},
    [NO_ROUTE_OUT] = {"no_route_out", STAT_TX, STAGE_SOCKET, ONLY_A_WARNING, "no route for a call",
        "Calls to connect or send were refused for lack of a route, as when a program tries IPv6 "
        "first. The program was told, and no packet was made.",
        .advice = {"Check the routes: ip route; ip -6 route"}},
    [LINK_FLAPS] = {"link_flaps", STAT_NO_DIR, STAGE_WIRE, ONLY_A_WARNING, "link went down",
        "The link lost its carrier. What was sent to it meanwhile is counted nowhere here.",
        .advice = CABLE_ADVICE},
    [ALLOWANCE] = {"allowance", STAT_NO_DIR, STAGE_NIC, ONLY_A_WARNING, "cloud allowance exceeded",
        "The instance went over a limit of its type. Those packets were delayed or dropped, and "
        "the counters cannot tell which.",
        .advice = {"Smooth the bursts, or choose a larger instance"},
        .may_hide_loss = true},
    [RX_IMBALANCE] = {"rx_imbalance", STAT_RX, STAGE_RING, ONLY_A_WARNING, "uneven RX queues",
        "One queue takes far more than its share, so its CPU will fall behind first: few flows, "
        "or a poor hash.",
        .advice = {"Check the spread: ethtool -x {dev}; ethtool -n {dev} rx-flow-hash udp4", "Check the RSS settings"}},
    [TX_IMBALANCE] = {"tx_imbalance", STAT_TX, STAGE_DRIVER, ONLY_A_WARNING, "uneven TX queues",
        "One queue sends far more than its share: few flows, or one sending CPU.",
        .advice = {"Check the spread: grep . /sys/class/net/{dev}/queues/tx-*/xps_cpus", "Check how flows choose queues"}},
    [RX_SATURATED] = {"rx_saturated", STAT_RX, STAGE_WIRE, ONLY_A_WARNING, "link nearly full",
        "The link is near its speed, so the far port will drop bursts, and they are not counted here.",
        .advice = {"Look at the far port's drops, or use a faster link"}},
    [TX_SATURATED] = {"tx_saturated", STAT_TX, STAGE_WIRE, ONLY_A_WARNING, "link nearly full",
        "The link is near its speed, so packets will queue and then be dropped.",
        .advice = {"Send more slowly, or use a faster link"}},
};
/* clang-format on */

const char *loss_stage_name(enum loss_stage stage)
{
    static const char *const names[STAGE_COUNT] = {"wire",  "nic",    "ring",  "driver",  "backlog",
                                                   "stack", "socket", "qdisc", "unknown", "path"};
    return names[stage];
}

const char *cause_reason(const struct cause *cause)
{
    return cause->reason ? cause->reason : cause->id;
}

enum loss_unit cause_unit(const struct cause *cause)
{
    if (cause->unit)
        return cause->unit;
    bool is_in_host = cause->dir == STAT_TX
                          ? cause->stage >= STAGE_DRIVER
                          : cause->stage > STAGE_DRIVER && cause->stage != STAGE_UNKNOWN;
    return is_in_host ? UNIT_BUFFERS : UNIT_FRAMES;
}

const char *loss_unit_name(enum loss_unit unit)
{
    static const char *const names[] = {NULL, "frames", "buffers", "datagrams", "sends"};
    return names[unit];
}
