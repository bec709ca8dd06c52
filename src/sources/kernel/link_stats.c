#include "sources/kernel/link_stats.h"

#include <linux/rtnetlink.h>
#include <netlink/attr.h>
#include <netlink/msg.h>
#include <string.h>

#include "base/compiler.h"

/* The one attribute that is asked for comes first, but for padding. */
static const struct nlattr *find_stats(struct nlmsghdr *message)
{
    const size_t offset = NLMSG_LENGTH(sizeof(struct if_stats_msg));
    if (message->nlmsg_type != RTM_NEWSTATS || message->nlmsg_len < offset + sizeof(struct nlattr))
        return NULL;
    const struct nlattr *first = (const void *)((const char *)message + offset);
    if (first->nla_type != IFLA_STATS_LINK_64)
        return nlmsg_find_attr(message, sizeof(struct if_stats_msg), IFLA_STATS_LINK_64);
    return first->nla_len >= sizeof(struct nlattr) && first->nla_len <= message->nlmsg_len - offset
               ? first
               : NULL;
}

HOT void link_stats_parse(struct nlmsghdr *message, void *counters)
{
    struct link_counters *link = counters;
    const struct nlattr *stats = find_stats(message);
    if (!stats)
        return;
    /* Older kernels send fewer fields, and newer ones may send more. */
    size_t count = (stats->nla_len - sizeof *stats) / sizeof link->values[0];
    if (count > MAX_LINK_COUNTERS)
        count = MAX_LINK_COUNTERS;
    memcpy(link->values, stats + 1, count * sizeof link->values[0]);
    link->present = (UINT32_C(1) << count) - 1;
    link->ifindex = (int)((const struct if_stats_msg *)(message + 1))->ifindex;
}

HOT int link_stats_ask(struct netlink *netlink, int ifindex, netlink_handler *handler,
                       void *context)
{
    struct if_stats_msg header = {.ifindex = (uint32_t)ifindex,
                                  .filter_mask = IFLA_STATS_FILTER_BIT(IFLA_STATS_LINK_64)};
    const struct netlink_request request = {RTM_GETSTATS, ifindex ? 0 : NLM_F_DUMP, &header,
                                            sizeof header};
    return netlink_ask(netlink, &request, handler, context);
}
