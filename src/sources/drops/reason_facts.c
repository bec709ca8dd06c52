#include "sources/drops/reason_facts.h"

#include "util/text.h"

#define ANY "*"
#define UNSAID "NOT_SPECIFIED"
#define NO_LOSS(meaning)                                                                           \
    {                                                                                              \
        false, false, meaning " No loss."                                                          \
    }
#define LOSS(meaning)                                                                              \
    {                                                                                              \
        true, false, meaning                                                                       \
    }
#define LOSS_OUT(meaning)                                                                          \
    {                                                                                              \
        true, true, meaning                                                                        \
    }

/* The first that fits wins. Older kernels leave many reasons unsaid, so there the function tells.
 */
/* clang-format off */
static const struct row {
    const char *reasons, *functions, *traffic;
    struct reason_facts facts;
} rows[] = {
    {ANY, "skb_release_data|skb_release_all", ANY, NO_LOSS("A further piece of a buffer that is counted by itself.")},
    {UNSAID, "kfree_skb_list*", ANY, NO_LOSS("A further piece of a buffer that is counted by itself.")},
    {"QUEUE_PURGE|SOCKET_CLOSE", ANY, ANY, NO_LOSS("Left in a socket when its program closed it.")},
    {UNSAID, "*queue_purge*|sk_stream_kill_queues|*sock_destruct*|*_destruct_common|skb_rbtree_purge|packet_release|*_disconnect", ANY,
     NO_LOSS("Left in a socket when its program closed it.")},
    {UNSAID, "*dev_kfree_skb*|net_tx_action|napi_consume_skb", ANY,
     NO_LOSS("Freed by a driver, as many free what they have sent. They count their real drops.")},
    {UNSAID, "*recv_error|sock_recv_errqueue|*_icmp_error|*tstamp*|*timestamp*", ANY, NO_LOSS("A report of an error or a time, for a socket.")},
    {UNSAID, "*getroute*", ANY, NO_LOSS("The kernel's own buffer for a question about a route.")},
    {"NO_SOCKET|INVALID_PROTO|" UNSAID, "ping_rcv|icmp*", "icmp|multicast",
     NO_LOSS("ICMP that the kernel had no further use for, such as a reply that ping has read.")},
    {"SOCKET_FILTER|" UNSAID, "raw*", ANY, NO_LOSS("A copy that a raw socket did not want.")},
    {"SOCKET_FILTER", ANY, "icmp|other|multicast", NO_LOSS("A copy that a socket's filter did not want.")},
    {"NO_SOCKET", ANY, "tcp", NO_LOSS("A late segment of a TCP connection that has closed.")},
    {"TCP_OLD_*|TCP_TOO_OLD_ACK|TCP_OFOMERGE|TCP_RFC7323_*PAWS*|TCP_INVALID_SEQUENCE|TCP_INVALID_SYN|TCP_FASTOPEN", ANY, ANY,
     NO_LOSS("A TCP segment that repeats what has already come, or a keepalive.")},
    {"TCP_CLOSE|TCP_RESET|TCP_ABORT_ON_DATA|TCP_FLAGS", ANY, ANY, NO_LOSS("A TCP segment that ended its connection, or came after the end.")},
    {UNSAID, "tcp_*|__tcp_*|mptcp_*|__mptcp_*|inet_csk_*", ANY, NO_LOSS("TCP has dealt with it, or its connection had ended.")},
    {UNSAID, "*packet_rcv", ANY, LOSS("A packet socket had no room for its copy.")},
    {UNSAID "|NO_SOCKET|IP_NOPROTO|IPV6_NDISC_NS_OTHERHOST|NO_TX_TARGET|BRIDGE_INGRESS_STP_STATE|MAC_IEEE_MAC_CONTROL", ANY, "multicast|arp",
     NO_LOSS("Multicast, broadcast or ARP that nothing here wanted.")},
    {"IPV6_NDISC_NS_OTHERHOST", ANY, ANY, NO_LOSS("Neighbour discovery that asks for another host.")},

    {"NETFILTER_DROP", ANY, ANY, LOSS("A firewall rule or policy, conntrack or NAT dropped it.")},
    {"NO_SOCKET", ANY, ANY, LOSS("Nothing was listening on its port.")},
    {"SOCKET_RCVBUFF|SOCKET_BACKLOG", ANY, ANY, LOSS("Its socket was full: the program did not read fast enough.")},
    {"SOCKET_FILTER", ANY, ANY, LOSS("Its socket's filter, or a cgroup's BPF program, refused it.")},
    {"PROTO_MEM|NOMEM|PFMEMALLOC", ANY, ANY, LOSS("There was no memory for it.")},
    {"PACKET_SOCK_ERROR", ANY, ANY, LOSS("A packet socket had no room for its copy.")},
    {"*_CSUM", ANY, ANY, LOSS("Its checksum was wrong.")},
    {"PKT_TOO_SMALL|HDR_TRUNC|IPV6_*EXTHDR*", ANY, ANY, LOSS("Its headers were cut short or malformed.")},
    {"IP_INHDR", ANY, ANY, LOSS("Its IP header was bad or, where it was to be forwarded, its TTL ran out.")},
    {"IP_RPFILTER", ANY, ANY, LOSS("The route back to its source leaves by another interface.")},
    {"IP_INNOROUTES|IP_OUTNOROUTES", ANY, ANY, LOSS("There was no route for it.")},
    {"IP_INADDRERRORS", ANY, ANY, LOSS("It was for another address, and this host does not forward.")},
    {"IP_LOCAL_SOURCE|IP_INVALID_*|IP_LOCALNET", ANY, ANY, LOSS("Its source or destination cannot be right on that link.")},
    {"OTHERHOST", ANY, ANY, LOSS("It was for another host's MAC address, or for a VLAN that is not set up.")},
    {"UNHANDLED_PROTO|IP_NOPROTO", ANY, ANY, LOSS("Nothing here handles its protocol.")},
    {"IPV6DISABLED", ANY, ANY, LOSS("IPv6 is off on that link.")},
    {"XFRM_POLICY", ANY, ANY, LOSS("An IPsec policy refused it.")},
    {"DUP_FRAG|FRAG_*", ANY, ANY, LOSS("A fragment that was a repeat, or whose datagram was never completed.")},
    {"TCP_MD5*|TCP_AO*|TCP_AUTH_HDR", ANY, ANY, LOSS("Its TCP signature was wrong, missing or not expected.")},
    {"TCP_ZEROWINDOW|TCP_OVERWINDOW|TCP_OFO_*", ANY, ANY, LOSS("Its TCP socket had no window or memory for it.")},
    {"TCP_LISTEN_OVERFLOW", ANY, ANY, LOSS("The listener's accept queue was full.")},
    {"CPU_BACKLOG", ANY, ANY, LOSS("A CPU's backlog was full.")},
    {"TC_INGRESS|XDP", ANY, ANY, LOSS("A tc filter or an XDP program dropped it as it came in.")},
    {"BRIDGE_INGRESS_STP_STATE", ANY, ANY, LOSS("Its bridge port was not forwarding.")},
    {"OVS_DROP_*", ANY, ANY, LOSS("Open vSwitch dropped it.")},
    {UNSAID, "ip_error|dst_discard*", ANY, LOSS("Its route discards or rejects what it is given.")},
    {UNSAID "|NO_TX_TARGET", "br_*", ANY, LOSS("A bridge had no port to send it to.")},

    {"TC_EGRESS|BPF_CGROUP_EGRESS", ANY, ANY, LOSS_OUT("A tc filter or a cgroup's BPF program dropped it as it went out.")},
    {"QDISC_*", ANY, ANY, LOSS_OUT("Its qdisc was full, or chose to drop it.")},
    {"NEIGH_QUEUEFULL", ANY, ANY, LOSS_OUT("Too many were waiting for their next hop to answer ARP or neighbour discovery.")},
    {"NEIGH_*", ANY, ANY, LOSS_OUT("Its next hop did not answer ARP or neighbour discovery, or its entry could not be made.")},
    {"PKT_TOO_BIG", ANY, ANY, LOSS_OUT("It was over the next link's MTU, and could not be fragmented.")},
    {"FULL_RING", ANY, ANY, LOSS_OUT("The program behind a tun or tap did not read fast enough.")},
    {"DEV_READY|NO_TX_TARGET", ANY, ANY, LOSS_OUT("The device was not ready, or had nowhere to send it.")},
    {UNSAID, "*xmit*|*dev_forward_skb*|*neigh_*|*_error_report", ANY, LOSS_OUT("Dropped on its way out. The kernel gives no reason, but the function hints at it.")},
    {UNSAID, ANY, ANY, LOSS("The kernel gives no reason, but the function hints at it.")},
    {ANY, ANY, ANY, LOSS("Dropped for this reason, which the kernel's dropreason-core.h describes.")},
};
/* clang-format on */

struct reason_facts reason_facts_of(const char *reason, const char *function, const char *traffic)
{
    const struct row *row = rows;
    while (!text_matches(row->reasons, reason) || !text_matches(row->functions, function) ||
           !text_matches(row->traffic, traffic))
        row++;
    return row->facts;
}
