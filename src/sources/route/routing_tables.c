#include "sources/route/routing_tables.h"

#include <arpa/inet.h>
#include <errno.h>
#include <linux/fib_rules.h>
#include <linux/rtnetlink.h>
#include <string.h>

#include "sources/kernel/attrs.h"
#include "util/alloc.h"

/* How soon a rejecting route is missed when another has replaced it. */
#define RECOUNT_PERIOD (10 * SECOND)

/* What older headers lack. */
enum { NEW_NEXTHOP = 104, DEL_NEXTHOP, GET_NEXTHOP };
enum { NEXTHOP_HEADER_SIZE = 8, NEXTHOP_BLACKHOLE = 4, NEXTHOP_GROUP = 32 };
enum { RULE_L3MDEV = 19, STRICT_CHECKS = 12 };

#define NO_ENTRY ROUTING_ENTRY_KINDS

static enum routing_entry rejects(int family)
{
    return family == AF_INET ? REJECTS_IP4 : family == AF_INET6 ? REJECTS_IP6 : NO_ENTRY;
}

static enum routing_entry kind_of_route(const struct nlmsghdr *message)
{
    const struct rtmsg *route = NLMSG_DATA(message);
    if (message->nlmsg_len < NLMSG_LENGTH(sizeof *route) || route->rtm_type < RTN_BLACKHOLE ||
        route->rtm_type > RTN_PROHIBIT || (route->rtm_flags & RTM_F_CLONED))
        return NO_ENTRY;
    /* Older kernels list the null entry that ends each IPv6 table. */
    uint64_t metric = 0;
    (void)attr_number(attr_find(attrs_of(message, sizeof *route), RTA_PRIORITY), &metric);
    bool is_null_entry = route->rtm_protocol == RTPROT_KERNEL && metric == UINT32_MAX;
    return is_null_entry ? NO_ENTRY : rejects(route->rtm_family);
}

/* A dump by type passes over the routes that such a next hop makes into blackholes. */
static enum routing_entry kind_of_nexthop(const struct nlmsghdr *message)
{
    if (!attr_find(attrs_of(message, NEXTHOP_HEADER_SIZE), NEXTHOP_BLACKHOLE).data)
        return NO_ENTRY;
    return rejects(((const struct rtgenmsg *)NLMSG_DATA(message))->rtgen_family);
}

static enum routing_entry kind_of_rule(const struct nlmsghdr *message)
{
    const struct fib_rule_hdr *rule = NLMSG_DATA(message);
    if (message->nlmsg_len < NLMSG_LENGTH(sizeof *rule))
        return NO_ENTRY;
    if (rule->action >= FR_ACT_BLACKHOLE && rule->action <= FR_ACT_PROHIBIT)
        return rejects(rule->family);
    struct attr l3mdev = attr_find(attrs_of(message, sizeof *rule), RULE_L3MDEV);
    return l3mdev.size && l3mdev.data[0] ? SELECTS_VRF : NO_ENTRY;
}

static const struct {
    uint16_t added, deleted;
    enum routing_entry (*kind_of)(const struct nlmsghdr *message);
} messages[] = {
    {RTM_NEWROUTE, RTM_DELROUTE, kind_of_route},
    {NEW_NEXTHOP, DEL_NEXTHOP, kind_of_nexthop},
    {RTM_NEWRULE, RTM_DELRULE, kind_of_rule},
};

static void take_notice(struct nlmsghdr *message, void *context)
{
    struct routing_tables *tables = context;
    for (size_t i = 0; i < COUNT_OF(messages); i++) {
        bool is_added = message->nlmsg_type == messages[i].added;
        if (!is_added && message->nlmsg_type != messages[i].deleted)
            continue;
        enum routing_entry kind = messages[i].kind_of(message);
        if (kind == NO_ENTRY)
            return;
        struct routing_count *count =
            messages[i].added == RTM_NEWRULE ? &tables->rules : &tables->routes;
        count->of[kind] += is_added;
        count->has_changed = tables->was_seen[kind] = true;
    }
}

static int subscribe(struct netlink *notices)
{
    static const int groups[] = {RTNLGRP_IPV4_ROUTE, RTNLGRP_IPV6_ROUTE, RTNLGRP_IPV4_RULE,
                                 RTNLGRP_IPV6_RULE};
    struct sock_filter no_plain_routes[] = {
        BPF_STMT(BPF_LD | BPF_H | BPF_ABS, offsetof(struct nlmsghdr, nlmsg_type)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, htons(RTM_NEWROUTE), 1, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, htons(RTM_DELROUTE), 0, 2),
        BPF_STMT(BPF_LD | BPF_B | BPF_ABS, NLMSG_HDRLEN + offsetof(struct rtmsg, rtm_type)),
        BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, RTN_BLACKHOLE, 6, 7),
        /* A next hop must have the attribute. */
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, htons(NEW_NEXTHOP), 1, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, htons(DEL_NEXTHOP), 0, 4),
        BPF_STMT(BPF_LD | BPF_IMM, NLMSG_HDRLEN + NEXTHOP_HEADER_SIZE),
        BPF_STMT(BPF_LDX | BPF_IMM, NEXTHOP_BLACKHOLE),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, (uint32_t)(SKF_AD_OFF + SKF_AD_NLATTR)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 0, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, UINT32_MAX),
        BPF_STMT(BPF_RET | BPF_K, 0),
    };
    int result = netlink_open(notices, NETLINK_ROUTE);
    if (result)
        return result;
    /* It only saves work. */
    (void)netlink_filter(notices, no_plain_routes, COUNT_OF(no_plain_routes));
    for (size_t i = 0; result == 0 && i < COUNT_OF(groups); i++)
        result = netlink_subscribe(notices, groups[i]);
    if (result)
        netlink_close(notices);
    else
        (void)netlink_subscribe(notices, NEXTHOP_GROUP); /* from Linux 5.3 */
    return result;
}

static void take_dumped(struct nlmsghdr *message, void *context)
{
    uint64_t *counts = context;
    for (size_t i = 0; i < COUNT_OF(messages); i++)
        if (message->nlmsg_type == messages[i].added)
            counts[messages[i].kind_of(message)]++;
}

/* A kernel that lacks the kind of table has nothing in it. */
static int dump(struct netlink *requests, int type, struct rtmsg wanted, uint64_t *counts)
{
    const struct netlink_request request = {
        type, NLM_F_DUMP, &wanted, type == GET_NEXTHOP ? NEXTHOP_HEADER_SIZE : sizeof wanted};
    int result = netlink_ask(requests, &request, take_dumped, counts);
    return result == -EOPNOTSUPP || result == -EAFNOSUPPORT ? 0 : result;
}

static int dump_rules(struct netlink *requests, uint64_t *counts)
{
    return dump(requests, RTM_GETRULE, (struct rtmsg){0}, counts);
}

/* From Linux 4.20 the kernel can leave out the routes of other types. */
static int dump_routes(struct netlink *requests, uint64_t *counts)
{
    const int on = 1;
    int result = dump(requests, GET_NEXTHOP, (struct rtmsg){0}, counts);
    if (setsockopt(netlink_descriptor(requests), SOL_NETLINK, STRICT_CHECKS, &on, sizeof on))
        return result ? result : dump(requests, RTM_GETROUTE, (struct rtmsg){0}, counts);
    for (unsigned char type = RTN_BLACKHOLE; result == 0 && type <= RTN_PROHIBIT; type++)
        result = dump(requests, RTM_GETROUTE, (struct rtmsg){.rtm_type = type}, counts);
    return result;
}

static int recount_if_due(struct routing_count *count, struct netlink *requests,
                          int (*dump_all)(struct netlink *requests, uint64_t *counts))
{
    bool is_in_doubt = count->has_changed || !count->is_known;
    if (!(is_in_doubt || count->of[REJECTS_IP4] || count->of[REJECTS_IP6]) ||
        !pace_allows(&count->pace, is_in_doubt ? 0 : RECOUNT_PERIOD))
        return 0;
    uint64_t counts[NO_ENTRY + 1] = {0};
    int64_t begun = clock_thread();
    int result = dump_all(requests, counts);
    count->pace = pace_after(begun);
    if (result)
        return result == -EINTR ? 0 : result;
    memcpy(count->of, counts, sizeof count->of);
    count->is_known = true;
    count->has_changed = false;
    return 0;
}

int routing_tables_update(struct routing_tables *tables, struct netlink *requests)
{
    memset(tables->was_seen, 0, sizeof tables->was_seen);
    if (!tables->notices.socket && subscribe(&tables->notices))
        return 0;
    if (netlink_drain(&tables->notices, take_notice, tables)) {
        /* Any of the lost notices may have been of one. */
        tables->was_seen[REJECTS_IP4] = tables->was_seen[REJECTS_IP6] = true;
        tables->routes.is_known = tables->rules.is_known = false;
    }
    int result = recount_if_due(&tables->rules, requests, dump_rules);
    return result ? result : recount_if_due(&tables->routes, requests, dump_routes);
}

bool routing_tables_count(const struct routing_tables *tables, enum routing_entry kind,
                          uint64_t *count)
{
    *count = tables->routes.of[kind] + tables->rules.of[kind];
    if (*count == 0)
        *count = tables->was_seen[kind];
    return tables->routes.is_known && tables->rules.is_known;
}
