#include "sources/rtnl/tc_filters.h"

#include <linux/gen_stats.h>
#include <linux/pkt_cls.h>
#include <linux/pkt_sched.h>
#include <linux/rtnetlink.h>
#include <linux/tc_act/tc_bpf.h>
#include <linux/tc_act/tc_gact.h>
#include <linux/tc_act/tc_mirred.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sources/kernel/attrs.h"
#include "util/alloc.h"
#include "util/text.h"

/* For one link. Beyond the first number, an action is listed only once it has dropped. */
enum { MAX_IDLE_ACTIONS = 32, MAX_ACTIONS = 256 };

static const struct {
    const char *name;
    unsigned actions; /* the attribute of its options that holds them */
} classifiers[] = {
    {"u32", TCA_U32_ACT},           {"bpf", TCA_BPF_ACT},      {"flower", TCA_FLOWER_ACT},
    {"matchall", TCA_MATCHALL_ACT}, {"basic", TCA_BASIC_ACT},  {"fw", TCA_FW_ACT},
    {"flow", TCA_FLOW_ACT},         {"route", TCA_ROUTE4_ACT}, {"cgroup", TCA_CGROUP_ACT},
};

enum { MIRRED };

static const struct {
    const char *name;
    unsigned parameters; /* the attribute of its options that begins with its index */
} action_kinds[] = {
    [MIRRED] = {"mirred", TCA_MIRRED_PARMS},
    {"gact", TCA_GACT_PARMS},
    {"police", TCA_POLICE_TBF},
    {"bpf", TCA_ACT_BPF_PARMS},
};

static const struct {
    uint32_t minor;
    enum stat_dir dir;
    const char *filters, *drops;
} hook_facts[HOOK_COUNT] = {
    {TC_H_MIN_INGRESS, STAT_RX, "ingress_filters", "ingress_action_drops"},
    {TC_H_MIN_EGRESS, STAT_TX, "egress_filters", "egress_action_drops"},
};

static size_t position_of(const struct tc_filters *filters, int ifindex)
{
    size_t low = 0;
    for (size_t high = filters->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (filters->links[middle].ifindex < ifindex)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct link_filters *find_or_add(struct tc_filters *filters, int ifindex)
{
    size_t at = position_of(filters, ifindex);
    if (at < filters->count && filters->links[at].ifindex == ifindex)
        return &filters->links[at];
    (void)APPEND(filters->links, filters->count, filters->capacity);
    struct link_filters *link = &filters->links[at];
    memmove(link + 1, link, (filters->count - 1 - at) * sizeof *link);
    *link = (struct link_filters){.ifindex = ifindex};
    return link;
}

const struct link_filters *tc_filters_of(const struct tc_filters *filters, int ifindex)
{
    size_t at = position_of(filters, ifindex);
    return at < filters->count && filters->links[at].ifindex == ifindex &&
                   filters->links[at].is_read
               ? &filters->links[at]
               : NULL;
}

int tc_listen(struct netlink *notifications, uint16_t created, uint16_t deleted)
{
    if (notifications->socket)
        return 0;
    int result = netlink_open(notifications, NETLINK_ROUTE);
    if (result)
        return result;
    /* Without it, a flood of other changes may overflow the socket, which is noticed. */
    (void)netlink_keep_only(notifications, created, deleted);
    result = netlink_subscribe(notifications, RTNLGRP_TC);
    if (result)
        netlink_close(notifications);
    return result;
}

/* A socket of its own, so that a flood of filters cannot crowd out a qdisc's last counts. */
int tc_filters_listen(struct tc_filters *filters)
{
    return tc_listen(&filters->notifications, RTM_NEWTFILTER, RTM_DELTFILTER);
}

/* A preference of 0 is every one. */
static void doubt_actions(struct link_filters *link, uint32_t preference)
{
    link->is_current = false;
    for (size_t i = 0; i < link->action_count; i++)
        link->actions[i].may_be_remade |= !preference || link->actions[i].preference == preference;
}

static void note_change(struct nlmsghdr *message, void *context)
{
    struct tc_filters *filters = context;
    const struct tcmsg *header = NLMSG_DATA(message);
    bool is_deletion = message->nlmsg_type == RTM_DELTFILTER;
    if (message->nlmsg_len < NLMSG_LENGTH(sizeof *header) ||
        (!is_deletion && message->nlmsg_type != RTM_NEWTFILTER))
        return;
    /* It does not say which links share the block. */
    if ((uint32_t)header->tcm_ifindex == TCM_IFINDEX_MAGIC_BLOCK) {
        for (size_t i = 0; i < filters->count; i++) {
            filters->links[i].is_current = false;
            if (is_deletion)
                doubt_actions(&filters->links[i], header->tcm_info >> 16);
        }
        return;
    }
    if (TC_H_MAJ(header->tcm_parent) != TC_H_MAJ(TC_H_INGRESS))
        return;
    struct link_filters *link = find_or_add(filters, header->tcm_ifindex);
    link->had_filter[TC_H_MIN(header->tcm_parent) == TC_H_MIN_EGRESS] = true;
    link->is_heard = true;
    link->is_current = false;
    if (is_deletion)
        doubt_actions(link, header->tcm_info >> 16);
}

static void forget_last_round(struct link_filters *link)
{
    size_t kept = 0;
    for (size_t i = 0; i < link->action_count; i++) {
        link->actions[i].carried = 0;
        link->actions[i].is_short = false;
        if (link->actions[i].is_dumped)
            link->actions[kept++] = link->actions[i];
    }
    link->action_count = kept;
    for (size_t hook = 0; hook < HOOK_COUNT; hook++)
        link->had_filter[hook] = link->counts[hook] > 0;
}

void tc_filters_begin(struct tc_filters *filters)
{
    size_t kept = 0;
    for (size_t i = 0; i < filters->count; i++) {
        struct link_filters *link = &filters->links[i];
        /* What was heard waits one round, as its link may be newer than the list of links. */
        if (!link->is_read && !link->is_heard) {
            free(link->actions);
            continue;
        }
        if (link->is_read)
            forget_last_round(link);
        link->is_read = link->is_heard = false;
        filters->links[kept++] = *link;
    }
    filters->count = kept;
    if (filters->notifications.socket &&
        netlink_drain(&filters->notifications, note_change, filters))
        for (size_t i = 0; i < filters->count; i++)
            doubt_actions(&filters->links[i], 0);
}

struct filter_dump {
    struct link_filters *link;
    uint8_t hook;
    uint64_t hook_drops; /* since the last round */
};

static struct tc_action *place_action(struct link_filters *link, const struct tc_action *seen)
{
    /* Filters may share an action, which is then listed under the first. */
    for (size_t i = 0; i < link->action_count; i++)
        if (link->actions[i].kind == seen->kind && link->actions[i].index == seen->index &&
            (link->actions[i].is_dumped || (link->actions[i].hook == seen->hook &&
                                            link->actions[i].preference == seen->preference)))
            return link->actions[i].is_dumped ? NULL : &link->actions[i];
    bool matters = seen->drops || seen->failures || seen->redirects_to;
    if (link->action_count >= (matters ? MAX_ACTIONS : MAX_IDLE_ACTIONS))
        return NULL;
    struct tc_action *action = APPEND(link->actions, link->action_count, link->action_capacity);
    *action = *seen;
    action->drops = action->failures = 0;
    return action;
}

static void update_action(const struct filter_dump *dump, const struct tc_action *seen)
{
    struct tc_action *action = place_action(dump->link, seen);
    if (!action)
        return;
    if (action->may_be_remade &&
        (seen->drops < action->drops || seen->failures < action->failures)) {
        action->carried += action->drops + action->dropped_failures;
        action->drops = action->failures = action->dropped_failures = 0;
    }
    action->is_short |= action->may_be_remade && dump->hook_drops;
    /* A redirect fails too when the other link's qdisc drops, which is no drop of this hook. */
    uint32_t failures = seen->failures - action->failures;
    uint64_t most = (uint64_t)failures + action->late_failures;
    uint32_t dropped = (uint32_t)(most < dump->hook_drops ? most : dump->hook_drops);
    action->dropped_failures += dropped;
    action->late_failures = most - dropped < failures ? (uint32_t)(most - dropped) : failures;
    action->drops = seen->drops;
    action->failures = seen->failures;
    action->redirects_to = seen->redirects_to;
    action->is_dumped = true;
    action->may_be_remade = false;
}

/* `seen` comes with what its filter tells. */
static void take_action(const struct filter_dump *dump, struct attr nest, struct tc_action seen)
{
    const char *kind = attr_text(attr_find(nest, TCA_ACT_KIND));
    while (seen.kind < COUNT_OF(action_kinds) && strcmp(action_kinds[seen.kind].name, kind) != 0)
        seen.kind++;
    if (seen.kind == COUNT_OF(action_kinds))
        return;
    struct attr parameters =
        attr_find(attr_find(nest, TCA_ACT_OPTIONS), action_kinds[seen.kind].parameters);
    struct attr counts = attr_find(attr_find(nest, TCA_ACT_STATS), TCA_STATS_QUEUE);
    struct gnet_stats_queue queue;
    struct tc_mirred mirred;
    if (parameters.size < sizeof seen.index || counts.size < sizeof queue)
        return;
    memcpy(&seen.index, parameters.data, sizeof seen.index);
    memcpy(&queue, counts.data, sizeof queue);
    seen.drops = queue.drops;
    if (seen.kind == MIRRED && parameters.size >= sizeof mirred) {
        memcpy(&mirred, parameters.data, sizeof mirred);
        /* It counts what it could not pass on as overlimits. A mirror then loses only the copy. */
        if (mirred.eaction == TCA_EGRESS_REDIR || mirred.eaction == TCA_INGRESS_REDIR)
            seen.failures = queue.overlimits;
        if (mirred.eaction == TCA_EGRESS_REDIR)
            seen.redirects_to = (int)mirred.ifindex;
    }
    update_action(dump, &seen);
}

static void take_filter(struct nlmsghdr *message, void *context)
{
    const struct filter_dump *dump = context;
    const struct tcmsg *header = NLMSG_DATA(message);
    struct attr attrs = attrs_of(message, sizeof *header);
    const char *kind = attr_text(attr_find(attrs, TCA_KIND));
    /* Each preference is announced by itself first, and u32 lists its hash tables too. */
    if (!kind[0] || !header->tcm_handle ||
        (strcmp(kind, "u32") == 0 && !TC_U32_KEY(header->tcm_handle)))
        return;
    dump->link->counts[dump->hook]++;
    struct tc_action seen = {.hook = dump->hook, .preference = (uint16_t)(header->tcm_info >> 16)};
    text_copy(seen.classifier, sizeof seen.classifier, kind);
    for (size_t i = 0; i < COUNT_OF(classifiers); i++) {
        if (strcmp(classifiers[i].name, kind) != 0)
            continue;
        struct attr actions = attr_find(attr_find(attrs, TCA_OPTIONS), classifiers[i].actions);
        for (struct attr action; attr_next(&actions, &action);)
            take_action(dump, action, seen);
    }
}

/* `live` is NULL if the qdisc is gone, and so has no filters. */
static void dump_filters(struct filter_dump *dump, struct netlink *requests,
                         const struct qdisc *live)
{
    struct link_filters *link = dump->link;
    size_t hooks = !live ? 0 : strcmp(live->kind, "clsact") == 0 ? HOOK_COUNT : 1;
    memset(link->counts, 0, sizeof link->counts);
    for (size_t i = 0; i < link->action_count; i++)
        link->actions[i].is_dumped = false;
    link->is_current = true;
    for (dump->hook = 0; dump->hook < hooks; dump->hook++) {
        struct tcmsg header = {.tcm_ifindex = link->ifindex,
                               .tcm_parent = TC_H_MAKE(TC_H_CLSACT, hook_facts[dump->hook].minor)};
        const struct netlink_request request = {RTM_GETTFILTER, NLM_F_DUMP, &header, sizeof header};
        link->is_current &= netlink_ask(requests, &request, take_filter, dump) == 0;
    }
    link->is_known = link->is_current;
}

void tc_filters_read(struct tc_filters *filters, struct netlink *requests, struct qdiscs hooks)
{
    struct link_filters *link = find_or_add(filters, hooks.list->ifindex);
    if (link->is_read)
        return;
    link->is_read = true;
    struct filter_dump dump = {.link = link};
    const struct qdisc *live = NULL;
    bool may_have_dropped = false;
    for (const struct qdisc *hook = hooks.list; hook < hooks.list + hooks.count; hook++) {
        dump.hook_drops += hook->new_drops;
        may_have_dropped |= hook->new_drops || hook->state == QDISC_MISSING;
        live = hook->state == QDISC_LIVE ? hook : live;
        if (hook->was_deleted || hook->state != QDISC_LIVE)
            doubt_actions(link, 0);
    }
    for (size_t i = 0; !dump.hook_drops && i < link->action_count; i++)
        link->actions[i].late_failures = 0;
    if (link->is_current && !dump.hook_drops)
        return;
    dump_filters(&dump, requests, live);
    for (struct tc_action *action = link->actions; action < link->actions + link->action_count;
         action++) {
        action->is_short |= !action->is_dumped && may_have_dropped;
        /* A dump that failed does not show that it is gone. */
        action->is_dumped |= !link->is_current;
    }
}

static void list_action(const struct tc_action *action, struct source_call *call,
                        struct listing *listing, struct stat_decl decl)
{
    char instance[2 * REPLY_KIND_SIZE + 32];
    snprintf(instance, sizeof instance, "pref %u %s action %u %s", action->preference,
             action->classifier, action->index, action_kinds[action->kind].name);
    decl.name = hook_facts[action->hook].drops;
    decl.instance = instance;
    int32_t index = listing_add(listing, &decl, action->drops + action->dropped_failures);
    source_call_note(call, (struct reading_note){(size_t)index, action->carried, action->is_short,
                                                 .is_final = !action->is_dumped});
}

void tc_filters_list(const struct link_filters *link, struct source_call *call,
                     struct listing *listing, int32_t hook_drops, enum stat_dir dir)
{
    for (size_t hook = 0; link->is_known && hook < HOOK_COUNT; hook++) {
        struct stat_decl decl = stat_declare(hook_facts[hook].filters, STAT_GAUGE, STAT_UNIT_COUNT);
        decl.dir = hook_facts[hook].dir;
        decl.created_on_use = true;
        decl.meaning = "How many tc filters this hook has. It is at least 1 if the hook had any "
                       "since the previous reading.";
        listing_add(listing, &decl,
                    link->counts[hook] ? link->counts[hook] : link->had_filter[hook]);
    }
    struct stat_decl decl = stat_declare("", STAT_COUNTER, STAT_UNIT_PACKETS);
    /* With the direction of the hook's drops, sums see that those hold these. */
    decl.dir = dir;
    decl.part_of = hook_drops;
    decl.trouble = STAT_DROP;
    decl.width = 32;
    decl.created_on_use = true;
    decl.meaning = "Packets that this action of a tc filter dropped, or could not redirect. Part "
                   "of the drops of the ingress or clsact qdisc.";
    for (size_t i = 0; i < link->action_count; i++)
        list_action(&link->actions[i], call, listing, decl);
}

void tc_filters_free(struct tc_filters *filters)
{
    netlink_close(&filters->notifications);
    for (size_t i = 0; i < filters->count; i++)
        free(filters->links[i].actions);
    free(filters->links);
}
