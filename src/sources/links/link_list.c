#include "sources/links/link_list.h"

#include <net/if.h>
#include <net/if_arp.h>
#include <netlink/msg.h>
#include <netlink/route/link.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "sources/kernel/attrs.h"
#include "sources/kernel/ifreq.h"
#include "sources/kernel/netlink.h"
#include "sources/kernel/procfs.h"
#include "util/alloc.h"
#include "util/text.h"

/* IFF_LOWER_UP, IFLA_PROP_LIST and IFLA_ALT_IFNAME, which not every set of headers has. */
enum { FLAG_LOWER_UP = 1 << 16, PROPERTY_LIST = 52, PROPERTY_ALTNAME = 53 };
/* Likewise IFLA_BRPORT_LOCKED and BR_STATE_FORWARDING. */
enum { PORT_LOCKED = 39, PORT_FORWARDING = 3 };

static void set_type(struct device *device, unsigned hardware_type, const char *kind)
{
    device->ethernet = hardware_type == ARPHRD_ETHER;
    if (!kind)
        kind = hardware_type == ARPHRD_LOOPBACK ? "loopback" : "";
    text_copy(device->kind, sizeof device->kind, kind);
}

static void report_link(struct nl_object *object, void *context)
{
    struct rtnl_link *link = (struct rtnl_link *)object;
    struct link_report *report = context;
    struct device *device = &report->device;
    if (!rtnl_link_get_name(link))
        return;
    device->ifindex = rtnl_link_get_ifindex(link);
    text_copy(device->name, sizeof device->name, rtnl_link_get_name(link));
    set_type(device, rtnl_link_get_arptype(link), rtnl_link_get_type(link));
    if (rtnl_link_get_addr(link))
        nl_addr2str(rtnl_link_get_addr(link), device->address, sizeof device->address);
    device->mtu = rtnl_link_get_mtu(link);
    device->up = rtnl_link_get_flags(link) & IFF_UP;
    device->carrier = rtnl_link_get_flags(link) & FLAG_LOWER_UP;
    report->master = rtnl_link_get_master(link);
    if (rtnl_link_get_link_netnsid(link, &device->far_nsid) < 0)
        report->link = rtnl_link_get_link(link);
    else
        device->far_ifindex = rtnl_link_get_link(link);
    rtnl_link_get_carrier_changes(link, &report->carrier_changes);
    report->unused = true;
    for (rtnl_link_stat_id_t id = RTNL_LINK_RX_PACKETS; id <= RTNL_LINK_TX_DROPPED; id++)
        report->unused &= rtnl_link_get_stat(link, id) == 0;
}

/* libnl 3.7 does not know altnames. */
static void collect_altnames(struct nlmsghdr *message, struct buffer *names)
{
    struct nlattr *list = nlmsg_find_attr(message, sizeof(struct ifinfomsg), PROPERTY_LIST);
    if (!list)
        return;
    int left = nla_len(list);
    for (struct nlattr *name = nla_data(list); nla_ok(name, left); name = nla_next(name, &left)) {
        if (nla_type(name) != PROPERTY_ALTNAME)
            continue;
        buffer_append(names, nla_data(name), strnlen(nla_data(name), (size_t)nla_len(name)));
        buffer_append(names, "", 1);
    }
}

static void collect_names(struct nlmsghdr *message, void *names)
{
    const int header = sizeof(struct ifinfomsg);
    struct nlattr *name =
        nlmsg_valid_hdr(message, header) ? nlmsg_find_attr(message, header, IFLA_IFNAME) : NULL;
    if (!name)
        return;
    buffer_append(names, nla_data(name), strnlen(nla_data(name), (size_t)nla_len(name)));
    buffer_append(names, "", 1);
    collect_altnames(message, names);
}

void link_list_names(struct buffer *names)
{
    struct netlink netlink = {0};
    struct ifinfomsg all = {0};
    const struct netlink_request request = {RTM_GETLINK, NLM_F_DUMP, &all, sizeof all};
    if (netlink_open(&netlink, NETLINK_ROUTE) == 0)
        (void)netlink_ask(&netlink, &request, collect_names, names);
    netlink_close(&netlink);
}

static unsigned byte_or(struct attr nest, unsigned type, unsigned otherwise)
{
    struct attr attr = attr_find(nest, type);
    return attr.size ? (unsigned char)attr.data[0] : otherwise;
}

static bool port_filters_frames(struct attr port)
{
    return byte_or(port, IFLA_BRPORT_STATE, PORT_FORWARDING) != PORT_FORWARDING ||
           byte_or(port, IFLA_BRPORT_ISOLATED, 0) || byte_or(port, PORT_LOCKED, 0) ||
           !byte_or(port, IFLA_BRPORT_UNICAST_FLOOD, 1);
}

static void take_link_info(struct attr info, struct device *device)
{
    struct attr own = attr_find(info, IFLA_INFO_DATA);
    if (strcmp(device->kind, "bridge") == 0)
        device->filters_frames = byte_or(own, IFLA_BR_VLAN_FILTERING, 0);
    if (strcmp(device->kind, "tun") == 0)
        device->is_plain_tap = device->ethernet && !byte_or(own, IFLA_TUN_VNET_HDR, 1);
    if (strcmp(attr_text(attr_find(info, IFLA_INFO_SLAVE_KIND)), "bridge") == 0)
        device->filters_frames = port_filters_frames(attr_find(info, IFLA_INFO_SLAVE_DATA));
}

static void apply_removal(struct link_table *table, int ifindex, struct attr attrs)
{
    struct attr stats = attr_find(attrs, IFLA_STATS64);
    struct removed_link last = {.counter_count = stats.size / sizeof last.counters[0]};
    if (last.counter_count > MAX_LINK_COUNTERS)
        last.counter_count = MAX_LINK_COUNTERS;
    if (last.counter_count)
        memcpy(last.counters, stats.data, last.counter_count * sizeof last.counters[0]);
    link_table_remove(table, ifindex, last.counter_count ? &last : NULL,
                      attr_find(attrs, IFLA_NEW_IFINDEX).data != NULL);
}

void link_list_apply_message(struct link_table *table, struct nlmsghdr *message)
{
    const struct ifinfomsg *header = nlmsg_data(message);
    if (!nlmsg_valid_hdr(message, sizeof *header))
        return;
    struct attr attrs = attrs_of(message, sizeof *header);
    /* A port's changes are announced in the bridge family, and its leaving as a deletion there. */
    if (header->ifi_family == AF_BRIDGE) {
        struct attr port = attr_find(attrs, IFLA_PROTINFO);
        if (port.data)
            link_table_set_filtering(table, header->ifi_index,
                                     message->nlmsg_type == RTM_NEWLINK &&
                                         port_filters_frames(port));
    }
    if (header->ifi_family != AF_UNSPEC)
        return;
    if (message->nlmsg_type == RTM_DELLINK)
        apply_removal(table, header->ifi_index, attrs);
    if (message->nlmsg_type != RTM_NEWLINK)
        return;
    /* Wireless drivers send their own events as bare link messages. */
    if (nlmsg_find_attr(message, sizeof *header, IFLA_WIRELESS))
        return;

    struct link_report report = {0};
    struct nl_msg *copy = must_have(nlmsg_convert(message));
    nlmsg_set_proto(copy, NETLINK_ROUTE);
    nl_msg_parse(copy, report_link, &report);
    nlmsg_free(copy);
    take_link_info(attr_find(attrs, IFLA_LINKINFO), &report.device);
    report.qdisc = attr_text(attr_find(attrs, IFLA_QDISC));

    struct buffer altnames = {0};
    collect_altnames(message, &altnames);
    report.altnames = buffer_text(&altnames);
    if (report.device.ifindex)
        link_table_update(table, &report);
    buffer_free(&altnames);
}

static void report_proc_row(struct link_table *table, int socket, const struct netdev_row *row)
{
    struct link_report report = {
        .device.ifindex = ifreq_index(socket, row->name), .polled = true, .unused = true};
    struct device *device = &report.device;
    struct ifreq data = {0};
    if (device->ifindex <= 0 || ifreq_call(socket, SIOCGIFFLAGS, row->name, &data))
        return;
    text_copy(device->name, sizeof device->name, row->name);
    device->up = data.ifr_flags & IFF_UP;
    device->carrier = data.ifr_flags & IFF_RUNNING;
    if (ifreq_call(socket, SIOCGIFMTU, row->name, &data) == 0)
        device->mtu = (unsigned)data.ifr_mtu;
    if (ifreq_call(socket, SIOCGIFHWADDR, row->name, &data) == 0)
        set_type(device, data.ifr_hwaddr.sa_family, NULL);
    for (size_t i = 0; i < NETDEV_COLUMNS; i++)
        report.unused &= row->columns[i] == 0;
    link_table_update(table, &report);
}

int link_list_from_proc(struct link_table *table, const char *proc_root)
{
    int socket = ifreq_socket();
    if (socket < 0)
        return socket;
    struct buffer text = {0};
    int result = procfs_read(&text, proc_root, "net/dev");
    link_table_begin_listing(table);
    struct netdev_row row;
    for (struct span rest = span_of(&text); netdev_next_row(&rest, &row);)
        report_proc_row(table, socket, &row);
    link_table_end_listing(table, result == 0);
    buffer_free(&text);
    close(socket);
    return result;
}
