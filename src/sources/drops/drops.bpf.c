/*
 * SPDX-License-Identifier: MIT OR GPL-2.0-only
 *
 * Runs in the kernel for each dropped buffer, and counts it by site and by flow.
 */
#include <linux/bpf.h>
#include <linux/if_ether.h>
#include <linux/in.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

#include "sources/drops/maps.h"

/* The kernel lets only a program that is compatible with the GPL read its structures. */
char licence[] SEC("license") = "Dual MIT/GPL";

/* libbpf finds each of these members by its name in the running kernel. */
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct net {
    __u64 net_cookie;
};
typedef struct {
    struct net *net;
} possible_net_t;
struct netdev_queue {
    struct net_device *dev;
};
struct net_device {
    int ifindex;
    const unsigned char *dev_addr;
    struct netdev_queue *_tx;
    possible_net_t nd_net;
};
struct sock_common {
    unsigned short skc_family;
    possible_net_t skc_net;
};
struct sock {
    struct sock_common __sk_common;
};
struct dst_entry {
    struct net_device *dev;
};
struct skb_shared_info {
    unsigned short gso_segs;
};
struct sk_buff {
    struct net_device *dev;
    struct sock *sk;
    unsigned long _skb_refdst;
    int skb_iif;
    __u8 pkt_type : 3;
    __be16 protocol;
    __u16 network_header, mac_header;
    unsigned int tail, end;
    unsigned char *head;
};
#pragma clang attribute pop

enum { AF_INET = 2, AF_INET6 = 10, AF_PACKET = 17 };
enum { PACKET_BROADCAST = 1, PACKET_MULTICAST = 2, PACKET_OTHERHOST = 3 };
enum { HOP_OPTIONS = 0, ROUTING = 43, FRAGMENT = 44, ICMPV6 = 58, DESTINATION_OPTIONS = 60 };
enum { IPV4_SIZE = 20, IPV6_SIZE = 40, MAX_EXTENSIONS = 4 };
enum { PORTS_SIZE = 4, TCP_FLAGS_AT = 13, TCP_SYN = 0x02, TCP_ACK = 0x10 };

#define MAP(name, kind, key_type, value_type, size)                                                \
    struct {                                                                                       \
        __uint(type, BPF_MAP_TYPE_##kind);                                                         \
        __uint(key_size, sizeof(key_type));                                                        \
        __uint(value_size, sizeof(value_type));                                                    \
        __uint(max_entries, size);                                                                 \
    } name SEC(".maps")

/* The watched namespaces, each with the drops that `sites` had no room for. */
MAP(namespaces, HASH, __u64, __u64, MAX_NAMESPACES);
MAP(sites, PERCPU_HASH, struct site_key, struct site_count, MAX_SITES);
MAP(functions, HASH, __u64, char[FUNCTION_SIZE], MAX_SITES);
/* The epoch says which of the two maps of flows is filled, while the source empties the other. */
MAP(epoch, ARRAY, __u32, __u32, 1);
MAP(even_flows, PERCPU_HASH, struct flow_key, __u64, MAX_FLOWS);
MAP(odd_flows, PERCPU_HASH, struct flow_key, __u64, MAX_FLOWS);
MAP(unplaced, PERCPU_ARRAY, __u32, __u64, 1);

static __always_inline bool is_ip(const struct sk_buff *skb)
{
    return skb->protocol == bpf_htons(ETH_P_IP) || skb->protocol == bpf_htons(ETH_P_IPV6);
}

/* False for what is no packet, such as a message on a Unix socket. */
static __always_inline bool place(struct site_key *site, struct sk_buff *skb, struct sock *receiver)
{
    /* Queues keep other things in this member, and only a device's queue points back at it. */
    struct net_device *device = skb->dev;
    if (device && device->_tx->dev == device) {
        site->netns = device->nd_net.net->net_cookie;
        site->ifindex = device->ifindex;
        return true;
    }
    site->ifindex = skb->skb_iif;
    /* The buffer's own socket may be the sender's, in another namespace. */
    struct sock *socket = receiver ? receiver : skb->sk;
    if (socket) {
        unsigned short family = socket->__sk_common.skc_family;
        site->netns = socket->__sk_common.skc_net.net->net_cookie;
        return family == AF_INET || family == AF_INET6 || family == AF_PACKET;
    }
    if (!is_ip(skb))
        return false;
    struct dst_entry *route = (struct dst_entry *)(skb->_skb_refdst & ~1UL);
    if (route)
        site->netns = BPF_CORE_READ(route, dev, nd_net.net, net_cookie);
    return true;
}

/* Headers that are not in the buffer's linear part are not read. */
static __always_inline bool read_header(void *to, __u32 size, const struct sk_buff *skb, __u32 at)
{
    return at + size <= skb->tail && bpf_probe_read_kernel(to, size, skb->head + at) == 0;
}

/* These two return where the transport header is, or 0. */
static __always_inline __u32 read_ipv4(struct flow_key *flow, const struct sk_buff *skb)
{
    __u8 header[IPV4_SIZE] __attribute__((aligned(4)));
    if (!read_header(header, sizeof header, skb, skb->network_header) || header[0] >> 4 != 4)
        return 0;
    flow->detail = FLOW_HAS_ADDRESSES;
    flow->protocol = header[9];
    __builtin_memcpy(flow->source, header + 12, 4);
    __builtin_memcpy(flow->destination, header + 16, 4);
    if (header[16] >= 224)
        flow->site.traffic_class = CLASS_MULTICAST;
    bool is_later_fragment = (header[6] & 0x1f) | header[7];
    return is_later_fragment ? 0 : skb->network_header + (header[0] & 0xf) * 4;
}

static __always_inline __u32 read_ipv6(struct flow_key *flow, const struct sk_buff *skb)
{
    __u8 header[IPV6_SIZE] __attribute__((aligned(8)));
    if (!read_header(header, sizeof header, skb, skb->network_header) || header[0] >> 4 != 6)
        return 0;
    flow->detail = FLOW_HAS_ADDRESSES;
    flow->protocol = header[6];
    __builtin_memcpy(flow->source, header + 8, 16);
    __builtin_memcpy(flow->destination, header + 24, 16);
    if (header[24] == 0xff)
        flow->site.traffic_class = CLASS_MULTICAST;
    __u32 at = skb->network_header + IPV6_SIZE;
    for (int i = 0; i < MAX_EXTENSIONS; i++) {
        __u8 kind = flow->protocol;
        if (kind != HOP_OPTIONS && kind != ROUTING && kind != FRAGMENT &&
            kind != DESTINATION_OPTIONS)
            break;
        if (!read_header(header, 4, skb, at))
            return 0;
        flow->protocol = header[0];
        if (kind == FRAGMENT && (header[2] | (header[3] & 0xf8)))
            return 0;
        at += kind == FRAGMENT ? 8 : (header[1] + 1) * 8;
    }
    return at;
}

static __always_inline enum traffic_class read_transport(struct flow_key *flow,
                                                         const struct sk_buff *skb, __u32 at)
{
    __u8 header[TCP_FLAGS_AT + 1] __attribute__((aligned(2)));
    __u8 protocol = flow->protocol;
    bool is_tcp = protocol == IPPROTO_TCP;
    bool is_udp = protocol == IPPROTO_UDP || protocol == IPPROTO_UDPLITE;
    if (protocol == IPPROTO_ICMP || protocol == ICMPV6)
        return CLASS_ICMP;
    if (!is_tcp && !is_udp && protocol != IPPROTO_SCTP)
        return CLASS_OTHER;
    header[TCP_FLAGS_AT] = 0;
    if (at && (is_tcp ? read_header(header, sizeof header, skb, at)
                      : read_header(header, PORTS_SIZE, skb, at))) {
        flow->detail = FLOW_HAS_PORTS;
        __builtin_memcpy(&flow->source_port, header, 2);
        __builtin_memcpy(&flow->destination_port, header + 2, 2);
    }
    if (is_tcp)
        return (header[TCP_FLAGS_AT] & (TCP_SYN | TCP_ACK)) == TCP_SYN ? CLASS_SYN : CLASS_TCP;
    return is_udp ? CLASS_UDP : CLASS_OTHER;
}

/* The kernel marks a frame of an unknown VLAN as another host's, and takes off its tag. */
static __always_inline bool is_for_own_address(struct sk_buff *skb)
{
    __u64 target = 0;
    __u64 own = 0;
    return read_header(&target, ETH_ALEN, skb, skb->mac_header) &&
           bpf_probe_read_kernel(&own, ETH_ALEN, BPF_CORE_READ(skb, dev, dev_addr)) == 0 &&
           target == own;
}

static __always_inline void read_flow(struct flow_key *flow, struct sk_buff *skb)
{
    __u32 transport = 0;
    flow->ethertype = skb->protocol;
    if (flow->ethertype == bpf_htons(ETH_P_IP))
        transport = read_ipv4(flow, skb);
    else if (flow->ethertype == bpf_htons(ETH_P_IPV6))
        transport = read_ipv6(flow, skb);
    enum traffic_class class = read_transport(flow, skb, transport);
    __u64 addressed_to = BPF_CORE_READ_BITFIELD(skb, pkt_type);
    if (flow->ethertype == bpf_htons(ETH_P_ARP))
        flow->site.traffic_class = CLASS_ARP;
    else if (addressed_to == PACKET_BROADCAST || addressed_to == PACKET_MULTICAST)
        flow->site.traffic_class = CLASS_MULTICAST;
    else if (addressed_to == PACKET_OTHERHOST && is_for_own_address(skb))
        flow->site.traffic_class = CLASS_VLAN;
    else if (flow->site.traffic_class != CLASS_MULTICAST)
        flow->site.traffic_class = class;
}

/* The kernel names its own function, which spares the source a pass over all its symbols. */
static __always_inline struct site_count *add_site(const struct site_key *site)
{
    static const char format[] = "%ps";
    char name[FUNCTION_SIZE] = {0};
    __u64 location = site->location;
    bpf_snprintf(name, sizeof name, format, &location, sizeof location);
    bpf_map_update_elem(&functions, &location, name, BPF_ANY);
    const struct site_count none = {0};
    bpf_map_update_elem(&sites, site, &none, BPF_NOEXIST);
    return bpf_map_lookup_elem(&sites, site);
}

static __always_inline void count_flow(void *flows, const struct flow_key *flow,
                                       struct site_count *site)
{
    __u64 *buffers = bpf_map_lookup_elem(flows, flow);
    if (!buffers && site->new_flows < MAX_NEW_FLOWS) {
        const __u64 none = 0;
        site->new_flows++;
        bpf_map_update_elem(flows, flow, &none, BPF_NOEXIST);
        buffers = bpf_map_lookup_elem(flows, flow);
    }
    if (buffers)
        ++*buffers;
}

/* The kernel never runs this twice at once on one CPU, so a CPU's own counts need no atomics. */
static __always_inline int count_drop(__u64 *arguments, struct sock *receiver)
{
    const __u32 first = 0;
    struct sk_buff *skb = (struct sk_buff *)arguments[0];
    struct flow_key flow = {.site = {.location = arguments[1], .reason = arguments[2]}};
    if (!skb || !place(&flow.site, skb, receiver))
        return 0;
    if (!flow.site.netns) {
        __u64 *count = bpf_map_lookup_elem(&unplaced, &first);
        if (count)
            ++*count;
        return 0;
    }
    __u64 *unlisted = bpf_map_lookup_elem(&namespaces, &flow.site.netns);
    __u32 *epoch_now = bpf_map_lookup_elem(&epoch, &first);
    if (!unlisted || !epoch_now)
        return 0;

    flow.site.was_received = skb->skb_iif != 0;
    read_flow(&flow, skb);
    struct site_count *site = bpf_map_lookup_elem(&sites, &flow.site);
    if (!site && !(site = add_site(&flow.site))) {
        __sync_fetch_and_add(unlisted, 1);
        return 0;
    }
    struct skb_shared_info *shared = (struct skb_shared_info *)(skb->head + skb->end);
    __u16 segments = BPF_CORE_READ(shared, gso_segs);
    site->buffers++;
    site->extra_segments += segments > 1 ? segments - 1 : 0;

    __u32 now = *(volatile __u32 *)epoch_now;
    if (site->epoch != now) {
        site->epoch = now;
        site->new_flows = 0;
    }
    if (now & 1)
        count_flow(&odd_flows, &flow, site);
    else
        count_flow(&even_flows, &flow, site);
    return 0;
}

/* One of these two is loaded, by the number of the tracepoint's arguments. */
SEC("tp_btf/kfree_skb")
int nicstat_drops3(__u64 *arguments)
{
    return count_drop(arguments, NULL);
}

SEC("tp_btf/kfree_skb")
int nicstat_drops4(__u64 *arguments)
{
    return count_drop(arguments, (struct sock *)arguments[3]);
}
