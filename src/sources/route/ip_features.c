#include "sources/route/ip_features.h"

#include <errno.h>
#include <linux/if.h>
#include <linux/ipv6.h>
#include <linux/rtnetlink.h>
#include <linux/xfrm.h>
#include <string.h>

#include "sources/kernel/attrs.h"
#include "sources/kernel/procfs.h"
#include "util/alloc.h"
#include "util/format.h"

static bool read_number(struct buffer *text, const char *root, const char *path, uint64_t *value)
{
    if (procfs_read(text, root, path))
        return false;
    struct span rest = span_of(text);
    struct span word;
    return span_next_word(&rest, &word) && span_number(word, 10, value);
}

static bool read_module_users(struct ip_features *features, const char *module, uint64_t *users)
{
    return read_number(&features->text, features->paths.sys,
                       format_short("module/%s/refcnt", module).text, users);
}

/* Opening a socket would load xfrm_user. Where that is built in, only its own socket shows it. */
static bool has_xfrm_user(struct ip_features *features)
{
    uint64_t number;
    if (features->has_looked_for_xfrm)
        return read_module_users(features, "xfrm_user", &number);
    features->has_looked_for_xfrm = true;
    struct buffer sockets = {0};
    (void)procfs_read(&sockets, features->paths.proc, "net/netlink");
    bool is_found = false;
    struct span rest = span_of(&sockets);
    for (struct span line, address, protocol; !is_found && span_next_line(&rest, &line);)
        is_found = span_next_word(&line, &address) && span_next_word(&line, &protocol) &&
                   span_number(protocol, 10, &number) && number == NETLINK_XFRM;
    buffer_free(&sockets);
    return is_found;
}

static void take_state_count(struct nlmsghdr *message, void *context)
{
    (void)attr_number(attr_find(attrs_of(message, sizeof(uint32_t)), XFRMA_SAD_CNT), context);
}

static bool ask_state_count(struct ip_features *features, uint64_t *states)
{
    if (features->is_refused_xfrm || !(features->xfrm.socket || has_xfrm_user(features)))
        return false;
    uint32_t flags = 0;
    const struct netlink_request request = {XFRM_MSG_GETSADINFO, 0, &flags, sizeof flags};
    features->is_refused_xfrm = netlink_open(&features->xfrm, NETLINK_XFRM) ||
                                netlink_ask(&features->xfrm, &request, take_state_count, states);
    if (features->is_refused_xfrm)
        netlink_close(&features->xfrm);
    return !features->is_refused_xfrm;
}

uint64_t ip_features_ipsec_states(struct ip_features *features)
{
    /* Each state holds a reference to the module of its protocol. */
    static const char *const modules[] = {"esp4", "esp6", "ah4", "ah6", "ipcomp", "ipcomp6"};
    uint64_t states = 0;
    if (ask_state_count(features, &states))
        return states;
    for (size_t i = 0; i < COUNT_OF(modules); i++) {
        uint64_t users;
        if (read_module_users(features, modules[i], &users) && (int64_t)users > 0)
            states += users;
    }
    return states;
}

bool ip_features_routes_multicast(struct ip_features *features)
{
    static const char *const switches[] = {"sys/net/ipv4/conf/all/mc_forwarding",
                                           "sys/net/ipv6/conf/all/mc_forwarding"};
    for (size_t i = 0; i < COUNT_OF(switches); i++) {
        uint64_t is_on;
        if (read_number(&features->text, features->paths.proc, switches[i], &is_on) && is_on)
            return true;
    }
    return false;
}

void ip_features_free(struct ip_features *features)
{
    netlink_close(&features->xfrm);
    buffer_free(&features->text);
}

static void take_link(struct nlmsghdr *message, void *context)
{
    const struct ifinfomsg *link = NLMSG_DATA(message);
    if (message->nlmsg_len < NLMSG_LENGTH(sizeof *link) || link->ifi_family != AF_INET6 ||
        (link->ifi_flags & (IFF_UP | IFF_LOOPBACK)) != IFF_UP)
        return;
    int32_t settings[DEVCONF_DISABLE_IPV6 + 1];
    struct attr attr =
        attr_find(attr_find(attrs_of(message, sizeof *link), IFLA_PROTINFO), IFLA_INET6_CONF);
    if (attr.size < sizeof settings)
        return;
    memcpy(settings, attr.data, sizeof settings);
    *(uint64_t *)context += settings[DEVCONF_DISABLE_IPV6] != 0;
}

int count_links_without_ipv6(struct netlink *requests, const struct device_list *watched,
                             uint64_t *count)
{
    /* IPv6's own list troubles no driver, but lacks the links whose MTU is too small for it. */
    *count = 0;
    for (size_t i = 0; watched && i < watched->count; i++)
        *count += watched->devices[i].up && watched->devices[i].mtu < IPV6_MIN_MTU;
    struct ifinfomsg wanted = {.ifi_family = AF_INET6};
    const struct netlink_request request = {RTM_GETLINK, NLM_F_DUMP, &wanted, sizeof wanted};
    return netlink_ask(requests, &request, take_link, count);
}
