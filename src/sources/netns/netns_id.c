#include "sources/netns/netns_id.h"

#include <linux/net_namespace.h>
#include <linux/rtnetlink.h>
#include <string.h>

#include "sources/kernel/attrs.h"
#include "util/text.h"

/* A request with one attribute of 32 bits. */
struct number_attr {
    struct nlattr header;
    int32_t value;
};

static struct number_attr number_attr(uint16_t type, int value)
{
    return (struct number_attr){{sizeof(struct number_attr), type}, value};
}

static void take_id(struct nlmsghdr *message, void *id)
{
    struct attr attr =
        attr_find(attrs_of(message, NLMSG_ALIGN(sizeof(struct rtgenmsg))), NETNSA_NSID);
    if (attr.size == sizeof(int))
        memcpy(id, attr.data, sizeof(int));
}

int netns_id_of(struct netlink *route, int descriptor, int pid)
{
    struct {
        uint32_t family;
        struct number_attr other;
    } body = {0,
              descriptor < 0 ? number_attr(NETNSA_PID, pid) : number_attr(NETNSA_FD, descriptor)};
    const struct netlink_request request = {RTM_GETNSID, 0, &body, sizeof body};
    int id = NO_NSID;
    return netlink_ask(route, &request, take_id, &id) ? NO_NSID : id;
}

static void take_name(struct nlmsghdr *message, void *name)
{
    text_copy(name, LINK_WORD_SIZE,
              attr_text(attr_find(attrs_of(message, sizeof(struct ifinfomsg)), IFLA_IFNAME)));
}

void netns_link_name(struct netlink *route, int nsid, int ifindex, char name[LINK_WORD_SIZE])
{
    struct {
        struct ifinfomsg link;
        struct number_attr target;
    } body = {{.ifi_index = ifindex}, number_attr(IFLA_TARGET_NETNSID, nsid)};
    const struct netlink_request request = {RTM_GETLINK, 0, &body, sizeof body};
    name[0] = '\0';
    (void)netlink_ask(route, &request, take_name, name);
}
