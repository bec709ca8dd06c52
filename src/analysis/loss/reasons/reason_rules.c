#include "analysis/loss/reasons/reason_rules.h"

#include "util/alloc.h"
#include "util/text.h"

#define ANY "*"
#define UNSAID "NOT_SPECIFIED"
#define REST(its_tally, its_cause) .rest = {.tally = (its_tally), .cause = (its_cause)}
#define ONLY_EVIDENCE REST(T_REASON, NO_LOSS)
#define IN(...) .counted_in = {__VA_ARGS__}
#define OF_LINK .is_of_link = true

#define RULES_IN T_RULE_INPUT, T_RULE_FORWARD, T_RULE_INGRESS, T_RULE_BRIDGE
#define RULES_OUT T_RULE_OUTPUT, T_RULE_EGRESS, T_RULE_MIXED
#define OTHER_HOOKS T_CONNTRACK_INSERT, T_CONNTRACK_DROP, T_NFQUEUE
#define QDISCS T_QDISC, T_QDISC_PURGED, T_TX_OTHER_LINK, T_RX_OTHER_LINK
#define TUNNELS T_TUNNEL_NO_ROUTE, T_TUNNEL_DROPPED, T_TUNNEL_ABORTED, T_TX_ERRORS
#define IPSEC T_IPSEC_IN, T_IPSEC_IN_POLICY, T_IPSEC_OUT, T_IPSEC_OUT_POLICY
#define BAD_HEADERS T_HEADER4, T_HEADER6, T_BAD_PACKET
/* Whatever is dropped once it has a buffer, as older kernels give no reason for most of it. */
#define SOFTWARE                                                                                   \
    QDISCS, TUNNELS, IPSEC, BAD_HEADERS, OTHER_HOOKS, T_TX_DROPPED, T_TX_DRIVER, T_RX_DROPPED,     \
        T_RX_DRIVER, T_RX_ERRORS, T_RX_FAULTS, T_CRC, T_NO_HANDLER, T_TC_HOOK, T_INGRESS_ACTION,   \
        T_EGRESS_ACTION, T_NOT_OURS, T_NO_ROUTE4, T_NO_ROUTE6, T_DISCARD4, T_DISCARD6,             \
        T_REASSEMBLY, T_L4_CHECKSUM, T_UDP_CHECKSUM, T_UDP_FULL, T_UDP_MEMORY, T_UDP_ERRORS,       \
        T_LISTEN_FULL, T_LISTEN_DROPS, T_TCP_FULL, T_FRAG_FAILS4, T_FRAG_FAILS6

/* A counter is matched with these in this order, so the narrowest come first. */
/* clang-format off */
const struct reason_rule reason_rules[] = {
    /* Multicast for a group that was not joined is missing from a balance. */
    {UNSAID, "ip_rcv_finish*|ip_list_rcv*|ip_sublist_rcv*|ip6_mc_input", "multicast", REST(T_REASON_ON_INPUT, NO_LOSS), .is_harmless = true},

    /* Newer kernels name nftables itself, which sets its rules apart from the other hooks. */
    {"NETFILTER_DROP", "nft_*", ANY, REST(T_RULE_MIXED, FIREWALL_OUT), IN(RULES_OUT, T_RULE_BRIDGE), STAT_TX},
    {"NETFILTER_DROP", "nft_*", ANY, REST(T_RULE_MIXED, FIREWALL_IN), IN(RULES_IN, RULES_OUT)},
    {"NETFILTER_DROP", ANY, ANY, REST(T_RULE_MIXED, FIREWALL_OUT), IN(RULES_OUT, T_RULE_BRIDGE, OTHER_HOOKS), STAT_TX},
    {"NETFILTER_DROP", ANY, ANY, REST(T_RULE_MIXED, FIREWALL_IN), IN(RULES_IN, RULES_OUT, OTHER_HOOKS)},
    {UNSAID, "nf_reinject|nfqnl_*|nf_queue", ANY, REST(T_RULE_MIXED, FIREWALL_IN), IN(OTHER_HOOKS, RULES_IN, RULES_OUT)},

    /* A link with no carrier refuses its own neighbour discovery, and that is no loss. */
    {"QDISC_*", ANY, "udp|tcp|syn|icmp|other", REST(T_QDISC, QDISC_FULL), IN(QDISCS, T_TX_DROPPED), OF_LINK},
    {"QDISC_*", ANY, ANY, ONLY_EVIDENCE, IN(QDISCS, T_TX_DROPPED), OF_LINK},
    {"TC_INGRESS", ANY, ANY, REST(T_REASON, TC_INGRESS), IN(T_INGRESS_ACTION, T_TC_HOOK), OF_LINK},
    {"TC_EGRESS", ANY, ANY, REST(T_EGRESS_ACTION, TC_EGRESS), IN(T_EGRESS_ACTION, T_TC_HOOK), OF_LINK},
    {"XDP", ANY, ANY, REST(T_REASON, XDP_DROP), IN(T_XDP_DROP, T_XDP_ABORTED, T_XDP_FAILED), OF_LINK},
    {"OTHERHOST", ANY, "vlan", REST(T_UNKNOWN_VLAN, UNKNOWN_VLAN), OF_LINK},
    {"OTHERHOST", ANY, ANY, REST(T_REASON, OTHER_HOST), IN(T_OTHER_HOST), OF_LINK},
    {"UNHANDLED_PROTO", ANY, ANY, ONLY_EVIDENCE, IN(T_NO_HANDLER, T_RX_DROPPED), OF_LINK},
    {"FULL_RING", ANY, ANY, ONLY_EVIDENCE, IN(T_TX_DROPPED), OF_LINK},
    {"CPU_BACKLOG", ANY, ANY, ONLY_EVIDENCE, IN(T_BACKLOG, T_RX_DROPPED)},
    {"NEIGH_*", ANY, ANY, REST(T_REASON, NEIGHBOUR_DEAD), OF_LINK},
    {UNSAID, "*neigh_*|arp_error_report|ndisc_error_report", ANY, REST(T_REASON, NEIGHBOUR_DEAD), OF_LINK},
    {"BRIDGE_*", ANY, ANY, REST(T_REASON, BRIDGE_DROP), OF_LINK},
    {ANY, "br_*", ANY, REST(T_REASON, BRIDGE_DROP), IN(T_TX_DROPPED), OF_LINK},

    {"IP_CSUM", ANY, ANY, ONLY_EVIDENCE, IN(T_IP_CHECKSUM)},
    {"IP_INHDR", ANY, ANY, ONLY_EVIDENCE, IN(BAD_HEADERS, T_DISCARD6)},
    {"IP_RPFILTER", ANY, ANY, ONLY_EVIDENCE, IN(T_REVERSE_PATH)},
    {"IP_INNOROUTES", ANY, ANY, ONLY_EVIDENCE, IN(T_NO_ROUTE4, T_NO_ROUTE6)},
    {"IP_INADDRERRORS", ANY, ANY, ONLY_EVIDENCE, IN(T_NOT_OURS)},
    {"IPV6DISABLED", ANY, ANY, ONLY_EVIDENCE, IN(T_DISCARD6)},
    {"IP_LOCAL_SOURCE|IP_INVALID_*|IP_LOCALNET", ANY, ANY, REST(T_REASON_ON_INPUT, MARTIAN), IN(T_NOT_OURS)},
    {UNSAID, "ip_rcv_finish*", ANY, REST(T_REASON_ON_INPUT, MARTIAN)},
    {UNSAID, "ip_error", ANY, REST(T_REASON_ON_INPUT, ROUTE_DISCARD)},
    {UNSAID, "dst_discard*", ANY, REST(T_REASON_IN_IP, ROUTE_DISCARD), IN(T_IPSEC_OUT)},
    {"PKT_TOO_BIG", ANY, ANY, REST(T_REASON_IN_IP, TOO_BIG), IN(T_FRAG_FAILS4, T_FRAG_FAILS6, TUNNELS, T_TX_DROPPED)},
    {"XFRM_POLICY", ANY, ANY, REST(T_IPSEC_IN_POLICY, IPSEC_IN_POLICY), IN(IPSEC, T_UDP_ERRORS, T_DISCARD6)},
    /* The counter is of whole datagrams, and these are their fragments. */
    {"FRAG_*", ANY, ANY, ONLY_EVIDENCE, IN(T_REASSEMBLY)},
    {UNSAID, "ip_expire|ip6_frag_expire|inet_frag_*", ANY, ONLY_EVIDENCE, IN(T_REASSEMBLY)},

    {"UDP_CSUM", ANY, ANY, ONLY_EVIDENCE, IN(T_UDP_CHECKSUM)},
    {"TCP_CSUM|ICMP_CSUM", ANY, ANY, ONLY_EVIDENCE, IN(T_L4_CHECKSUM)},
    {"NO_SOCKET", ANY, "udp", ONLY_EVIDENCE, IN(T_NO_PORT)},
    {"NO_SOCKET", ANY, "syn", REST(T_REASON, NO_TCP_PORT)},
    {"SOCKET_RCVBUFF|PROTO_MEM", "*udp*", ANY, ONLY_EVIDENCE, IN(T_UDP_FULL, T_UDP_MEMORY)},
    {"TCP_ZEROWINDOW|TCP_OFO_DROP|SOCKET_BACKLOG|SOCKET_RCVBUFF|PROTO_MEM|PFMEMALLOC", "*tcp*", ANY, ONLY_EVIDENCE, IN(T_TCP_FULL)},
    {"TCP_LISTEN_OVERFLOW", ANY, ANY, ONLY_EVIDENCE, IN(T_LISTEN_FULL, T_LISTEN_DROPS)},
    {"TCP_MINTTL", ANY, ANY, ONLY_EVIDENCE, IN(T_TCP_MIN_TTL)},
    {"TCP_MD5*|TCP_AO*|TCP_AUTH_HDR", ANY, ANY, REST(T_REASON, TCP_SIGNATURE), IN(T_TCP_SIGNATURE)},
    {ANY, "*packet_rcv", ANY, REST(T_REASON, CAPTURE_FULL), IN(T_CAPTURE)},

    {ANY, ANY, ANY, REST(T_REASON_IN_IP, KERNEL_DROP_OUT), IN(SOFTWARE), STAT_TX},
    {ANY, ANY, ANY, REST(T_REASON_IN_IP, KERNEL_DROP_IN), IN(SOFTWARE)},
};
/* clang-format on */

const size_t reason_rule_count = COUNT_OF(reason_rules);

const struct reason_rule *reason_rule_of(const struct stat_decl *decl, const struct site *site)
{
    for (const struct reason_rule *rule = reason_rules; rule < reason_rules + reason_rule_count;
         rule++)
        if (rule->is_harmless == !decl->trouble && (!rule->dir || rule->dir == decl->dir) &&
            text_matches(rule->reasons, decl->name) &&
            text_matches(rule->functions, site->function) &&
            text_matches(rule->traffic, site->traffic))
            return rule;
    return NULL;
}
