#include "sources/rtnl/link_path.h"

#include <linux/if_link.h>
#include <linux/neighbour.h>
#include <linux/rtnetlink.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>

/* After netinet/in.h, so that it leaves out what that declares. */
#include <linux/if_tunnel.h>

#include "sources/kernel/attrs.h"
#include "util/alloc.h"
#include "util/format.h"
#include "util/text.h"

enum { MAX_REMOTES = 64, MAX_UNDERLAYS = 16, LOOPBACK_IFINDEX = 1, IPV4_SIZE = 4, IPV6_SIZE = 16 };

/* The attributes of a kind's link data. One without `remote` keeps its ends as forwarding entries.
 */
static const struct tunnel_kind {
    const char *kinds;
    unsigned remote, remote6, local, local6, link, external;
} tunnel_kinds[] = {
    {"vxlan", 0, 0, IFLA_VXLAN_LOCAL, IFLA_VXLAN_LOCAL6, 0, IFLA_VXLAN_COLLECT_METADATA},
    {"geneve", IFLA_GENEVE_REMOTE, IFLA_GENEVE_REMOTE6, 0, 0, 0, IFLA_GENEVE_COLLECT_METADATA},
    {"gre|gretap|erspan|ip6gre|ip6gretap|ip6erspan", IFLA_GRE_REMOTE, 0, IFLA_GRE_LOCAL, 0,
     IFLA_GRE_LINK, IFLA_GRE_COLLECT_METADATA},
    {"ipip|sit|ip6tnl", IFLA_IPTUN_REMOTE, 0, IFLA_IPTUN_LOCAL, 0, IFLA_IPTUN_LINK,
     IFLA_IPTUN_COLLECT_METADATA},
    {"vti|vti6", IFLA_VTI_REMOTE, 0, IFLA_VTI_LOCAL, 0, IFLA_VTI_LINK, 0},
};

struct address {
    uint32_t size; /* 0 for none */
    unsigned char bytes[IPV6_SIZE];
};

struct remote {
    struct address address;
    uint32_t link; /* that it is bound to, or 0 */
};

struct path {
    int ifindex;
    const struct tunnel_kind *tunnel; /* or NULL */
    uint64_t mtu, link, link_namespace;
    bool is_answered, is_in_other_namespace, is_unknown;
    struct address local;
    struct remote remotes[MAX_REMOTES];
    size_t remote_count;
    uint32_t underlays[MAX_UNDERLAYS];
    size_t underlay_count;
};

static const struct tunnel_kind *tunnel_kind_of(const struct device *device)
{
    for (size_t i = 0; i < COUNT_OF(tunnel_kinds); i++)
        if (text_matches(tunnel_kinds[i].kinds, device->kind))
            return &tunnel_kinds[i];
    return NULL;
}

bool link_has_path(const struct device *device)
{
    return text_matches("veth|netkit", device->kind) || tunnel_kind_of(device);
}

/* An address of zeros is none. */
static struct address address_in(struct attr nest, unsigned type, unsigned other_type)
{
    struct address address = {0};
    struct attr attr = type ? attr_find(nest, type) : (struct attr){0};
    if (!attr.data && other_type)
        attr = attr_find(nest, other_type);
    if (attr.data && (attr.size == IPV4_SIZE || attr.size == IPV6_SIZE) &&
        memcmp(attr.data, address.bytes, attr.size) != 0) {
        address.size = (uint32_t)attr.size;
        memcpy(address.bytes, attr.data, attr.size);
    }
    return address;
}

static void add_remote(struct path *path, struct address address, struct attr link)
{
    uint64_t ifindex = 0;
    (void)attr_number(link, &ifindex);
    const struct remote remote = {address, (uint32_t)ifindex};
    for (size_t i = 0; i < path->remote_count; i++)
        if (memcmp(&path->remotes[i], &remote, sizeof remote) == 0)
            return;
    if (path->remote_count < MAX_REMOTES)
        path->remotes[path->remote_count++] = remote;
}

static void take_tunnel(struct path *path, struct attr data)
{
    const struct tunnel_kind *kind = path->tunnel;
    /* An external tunnel is told the remote end with each packet. Some kinds say so by a flag. */
    struct attr external = kind->external ? attr_find(data, kind->external) : (struct attr){0};
    path->is_unknown = external.data && (!external.size || external.data[0]);
    path->local = address_in(data, kind->local, kind->local6);
    if (!kind->remote)
        return;
    struct address remote = address_in(data, kind->remote, kind->remote6);
    /* Without one, the end is each packet's next hop. */
    path->is_unknown |= !remote.size;
    add_remote(path, remote, kind->link ? attr_find(data, kind->link) : (struct attr){0});
}

static void take_link(struct nlmsghdr *message, void *context)
{
    struct path *path = context;
    struct attr attrs = attrs_of(message, sizeof(struct ifinfomsg));
    path->is_answered = attr_number(attr_find(attrs, IFLA_MTU), &path->mtu);
    (void)attr_number(attr_find(attrs, IFLA_LINK), &path->link);
    path->is_in_other_namespace =
        attr_number(attr_find(attrs, IFLA_LINK_NETNSID), &path->link_namespace);
    if (path->tunnel)
        take_tunnel(path, attr_find(attr_find(attrs, IFLA_LINKINFO), IFLA_INFO_DATA));
}

/* A link of another namespace takes CAP_NET_ADMIN there. */
static bool ask_link(struct netlink *netlink, struct path *path, const uint32_t *namespace_id)
{
    const struct ifinfomsg header = {.ifi_index = path->ifindex};
    struct attr_writer payload = {.size = sizeof header};
    memcpy(payload.data, &header, sizeof header);
    if (namespace_id)
        attr_put_u32(&payload, IFLA_TARGET_NETNSID, *namespace_id);
    const struct netlink_request request = {RTM_GETLINK, 0, payload.data, payload.size};
    return netlink_ask(netlink, &request, take_link, path) == 0 && path->is_answered;
}

static void take_forwarding_entry(struct nlmsghdr *message, void *context)
{
    struct path *path = context;
    const struct ndmsg *header = NLMSG_DATA(message);
    struct attr attrs = attrs_of(message, sizeof *header);
    if (!attrs.size || header->ndm_ifindex != path->ifindex)
        return;
    path->is_unknown |= attr_find(attrs, NDA_NH_ID).data != NULL;
    struct address remote = address_in(attrs, NDA_DST, 0);
    if (remote.size)
        add_remote(path, remote, attr_find(attrs, NDA_IFINDEX));
}

static void add_underlay(struct path *path, uint32_t ifindex)
{
    for (size_t i = 0; i < path->underlay_count; i++)
        if (path->underlays[i] == ifindex)
            return;
    if (ifindex && path->underlay_count < MAX_UNDERLAYS)
        path->underlays[path->underlay_count++] = ifindex;
}

static void take_route(struct nlmsghdr *message, void *context)
{
    struct path *path = context;
    const struct rtmsg *header = NLMSG_DATA(message);
    struct attr attrs = attrs_of(message, sizeof *header);
    uint64_t ifindex = 0;
    if (!attrs.size)
        return;
    (void)attr_number(attr_find(attrs, RTA_OIF), &ifindex);
    add_underlay(path, header->rtm_type == RTN_LOCAL ? LOOPBACK_IFINDEX : (uint32_t)ifindex);
    struct attr hops = attr_find(attrs, RTA_MULTIPATH);
    struct rtnexthop hop;
    for (size_t at = 0; at + sizeof hop <= hops.size; at += hop.rtnh_len) {
        memcpy(&hop, hops.data + at, sizeof hop);
        if (hop.rtnh_len < sizeof hop)
            return;
        add_underlay(path, (uint32_t)hop.rtnh_ifindex);
    }
}

static int ask_route(struct netlink *netlink, struct path *path, const struct remote *remote,
                     unsigned flags)
{
    const struct address *to = &remote->address;
    const struct rtmsg header = {.rtm_family = to->size == IPV4_SIZE ? AF_INET : AF_INET6,
                                 .rtm_flags = flags};
    struct attr_writer payload = {.size = sizeof header};
    memcpy(payload.data, &header, sizeof header);
    attr_put(&payload, RTA_DST, to->bytes, to->size);
    if (path->local.size == to->size)
        attr_put(&payload, RTA_SRC, path->local.bytes, to->size);
    if (remote->link)
        attr_put_u32(&payload, RTA_OIF, remote->link);
    const struct netlink_request request = {RTM_GETROUTE, 0, payload.data, payload.size};
    return netlink_ask(netlink, &request, take_route, path);
}

static void add_underlays(struct netlink *netlink, struct path *path, struct buffer *properties)
{
    struct ifinfomsg header = {.ifi_family = AF_BRIDGE, .ifi_index = path->ifindex};
    const struct netlink_request entries = {RTM_GETNEIGH, NLM_F_DUMP, &header, sizeof header};
    if (path->is_in_other_namespace || path->is_unknown ||
        (!path->tunnel->remote && netlink_ask(netlink, &entries, take_forwarding_entry, path)) ||
        path->is_unknown)
        return;
    /* The whole route has every next hop. A group, or an end on a bound link, may have no route. */
    for (size_t i = 0; i < path->remote_count; i++)
        if (ask_route(netlink, path, &path->remotes[i], RTM_F_FIB_MATCH))
            (void)ask_route(netlink, path, &path->remotes[i], 0);
    char text[MAX_UNDERLAYS * sizeof " 4294967295"] = "";
    for (size_t i = 0, length = 0; i < path->underlay_count; i++)
        length += (size_t)snprintf(text + length, sizeof text - length, "%s%u", i ? " " : "",
                                   path->underlays[i]);
    properties_add(properties, "underlay", path->remote_count ? text : "none");
}

void link_path_look_up(struct netlink *netlink, const struct device *device,
                       struct buffer *properties)
{
    struct path path = {.ifindex = device->ifindex, .tunnel = tunnel_kind_of(device)};
    if (!ask_link(netlink, &path, NULL))
        return;
    if (path.tunnel) {
        add_underlays(netlink, &path, properties);
        return;
    }
    struct path peer = {.ifindex = (int)path.link};
    const uint32_t namespace_id = (uint32_t)path.link_namespace;
    if (peer.ifindex && ask_link(netlink, &peer, path.is_in_other_namespace ? &namespace_id : NULL))
        properties_add(properties, "peer mtu", format_short("%u", (unsigned)peer.mtu).text);
}
