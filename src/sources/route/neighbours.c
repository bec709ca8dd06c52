#include "sources/route/neighbours.h"

#include <arpa/inet.h>
#include <errno.h>
#include <inttypes.h>
#include <linux/rtnetlink.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sources/kernel/attrs.h"
#include "util/alloc.h"
#include "util/format.h"

/* The unit of an entry's ages. */
#define CLOCK_TICK (10 * MILLISECOND)
/* By default, IPv6 probes a failed router again after this long, with no packet to send to it. */
#define ROUTER_PROBE_INTERVAL (60 * SECOND)
#define EVENT_PERIOD (10 * SECOND)

static bool parse_neighbour(const struct nlmsghdr *message, struct neighbour *neighbour)
{
    const struct ndmsg *header = NLMSG_DATA(message);
    if (message->nlmsg_len < NLMSG_LENGTH(sizeof *header) ||
        (header->ndm_family != AF_INET && header->ndm_family != AF_INET6))
        return false;
    struct attr attrs = attrs_of(message, sizeof *header);
    struct attr address = attr_find(attrs, NDA_DST);
    struct attr ages = attr_find(attrs, NDA_CACHEINFO);
    struct nda_cacheinfo info;
    if (!address.size || address.size > sizeof neighbour->address || ages.size < sizeof info)
        return false;
    memcpy(&info, ages.data, sizeof info);
    *neighbour = (struct neighbour){.ifindex = header->ndm_ifindex,
                                    .family = header->ndm_family,
                                    .state = header->ndm_state,
                                    .since_use = info.ndm_used * CLOCK_TICK,
                                    .since_change = info.ndm_updated * CLOCK_TICK};
    memcpy(&neighbour->address, address.data, address.size);
    return attr_number(attr_find(attrs, NDA_PROBES), &neighbour->probes);
}

static const char *name_in(const struct device_list *links, int ifindex)
{
    for (size_t i = 0; links && i < links->count; i++)
        if (links->devices[i].ifindex == ifindex)
            return links->devices[i].name;
    return NULL;
}

void neighbours_watch(struct neighbours *neighbours, const struct device_list *links)
{
    device_list_unref(neighbours->earlier_links);
    neighbours->earlier_links = neighbours->links;
    neighbours->links = links ? device_list_ref((struct device_list *)links) : NULL;
}

static void count_for_link(struct neighbours *neighbours, const char *name)
{
    for (size_t i = 0; i < neighbours->failing_link_count; i++) {
        if (strcmp(neighbours->failing_links[i].name, name) == 0) {
            neighbours->failing_links[i].count++;
            return;
        }
    }
    if (neighbours->failing_link_count == MAX_FAILING_LINKS)
        return;
    struct link_failures *link = APPEND(neighbours->failing_links, neighbours->failing_link_count,
                                        neighbours->failing_link_capacity);
    snprintf(link->name, sizeof link->name, "%s", name);
    link->count = 1;
}

static void count_suspect(struct neighbours *neighbours)
{
    const struct neighbour failed = neighbours->suspect;
    neighbours->suspect.ifindex = 0;
    if (!failed.ifindex)
        return;
    const char *link = name_in(neighbours->links, failed.ifindex);
    if (!link)
        link = name_in(neighbours->earlier_links, failed.ifindex);
    if (!link)
        return;
    neighbours->failures++;
    count_for_link(neighbours, link);
    inet_ntop(failed.family, &failed.address, neighbours->last_address,
              sizeof neighbours->last_address);
    snprintf(neighbours->last_link, sizeof neighbours->last_link, "%s", link);
}

/* `arp -d` fails an entry in the kernel's name, and deletes it in the same call. */
static bool is_deleted_at_once(const struct neighbour *failed, const struct neighbour *deleted)
{
    return failed->ifindex == deleted->ifindex && failed->family == deleted->family &&
           memcmp(&failed->address, &deleted->address, sizeof failed->address) == 0 &&
           deleted->since_change <= failed->since_change + CLOCK_TICK &&
           (failed->since_change || !deleted->since_change);
}

static bool ran_out_of_probes(const struct neighbour *failed)
{
    return failed->probes && failed->since_change < SECOND &&
           !(failed->family == AF_INET6 && failed->since_use >= ROUTER_PROBE_INTERVAL);
}

static void take_notice(struct nlmsghdr *message, void *context)
{
    struct neighbours *neighbours = context;
    struct neighbour neighbour;
    if (!parse_neighbour(message, &neighbour) || neighbour.state != NUD_FAILED)
        return;
    if (message->nlmsg_type == RTM_DELNEIGH && is_deleted_at_once(&neighbours->suspect, &neighbour))
        neighbours->suspect.ifindex = 0;
    count_suspect(neighbours);
    /* A change that a program asked for bears its port. */
    if (message->nlmsg_type == RTM_NEWNEIGH && !message->nlmsg_pid && ran_out_of_probes(&neighbour))
        neighbours->suspect = neighbour;
}

static int subscribe(struct netlink *notices)
{
    struct sock_filter only_failed[] = {
        BPF_STMT(BPF_LD | BPF_H | BPF_ABS, NLMSG_HDRLEN + offsetof(struct ndmsg, ndm_state)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, htons(NUD_FAILED), 0, 1),
        BPF_STMT(BPF_RET | BPF_K, UINT32_MAX),
        BPF_STMT(BPF_RET | BPF_K, 0),
    };
    int result = netlink_open(notices, NETLINK_ROUTE);
    if (result)
        return result;
    /* It only saves work. */
    (void)netlink_filter(notices, only_failed, COUNT_OF(only_failed));
    result = netlink_subscribe(notices, RTNLGRP_NEIGH);
    if (result)
        netlink_close(notices);
    return result;
}

static void announce(struct neighbours *neighbours, struct event_list *events)
{
    uint64_t count = neighbours->failures - neighbours->announced;
    if (!count || clock_monotonic() < neighbours->next_event)
        return;
    event_add(events, EVENT_LINK, neighbours->last_link, "neighbour %s did not answer%s",
              neighbours->last_address,
              count > 1 ? format_short("; %" PRIu64 " failures in all", count).text : "");
    neighbours->announced = neighbours->failures;
    neighbours->next_event = clock_monotonic() + EVENT_PERIOD;
}

int neighbours_take_failures(struct neighbours *neighbours, struct event_list *events)
{
    int result = neighbours->notices.socket ? 0 : subscribe(&neighbours->notices);
    if (result)
        return result;
    result = netlink_drain(&neighbours->notices, take_notice, neighbours);
    count_suspect(neighbours);
    announce(neighbours, events);
    return result;
}

struct unresolved_dump {
    const struct device_list *links;
    int64_t patience;
    struct unresolved *unresolved;
};

static void take_entry(struct nlmsghdr *message, void *context)
{
    const struct unresolved_dump *dump = context;
    struct neighbour neighbour;
    if (!parse_neighbour(message, &neighbour) || neighbour.state != NUD_INCOMPLETE ||
        !name_in(dump->links, neighbour.ifindex))
        return;
    dump->unresolved->all++;
    dump->unresolved->overdue += neighbour.since_change >= dump->patience;
}

int neighbours_count_unresolved(const struct neighbours *neighbours, struct netlink *requests,
                                int64_t patience, struct unresolved *unresolved)
{
    struct ndmsg wanted = {.ndm_family = AF_UNSPEC};
    const struct netlink_request request = {RTM_GETNEIGH, NLM_F_DUMP, &wanted, sizeof wanted};
    struct unresolved_dump dump = {neighbours->links, patience, unresolved};
    *unresolved = (struct unresolved){0};
    return netlink_ask(requests, &request, take_entry, &dump);
}

void neighbours_free(struct neighbours *neighbours)
{
    netlink_close(&neighbours->notices);
    device_list_unref(neighbours->links);
    device_list_unref(neighbours->earlier_links);
    free(neighbours->failing_links);
}
