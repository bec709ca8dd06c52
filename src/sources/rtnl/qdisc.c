/* The `qdisc` source: each queueing discipline of a device, from RTM_GETQDISC dumps. */
#include <errno.h>
#include <linux/gen_stats.h>
#include <linux/pkt_sched.h>
#include <linux/rtnetlink.h>
#include <stdlib.h>
#include <string.h>

#include "sources/kernel/attrs.h"
#include "sources/kernel/dump_cache.h"
#include "sources/kernel/netlink.h"
#include "util/alloc.h"
#include "util/format.h"

/* TCA_STATS_PKT64, which older headers lack. */
enum { STATS_PACKETS_64 = 8 };

enum { PACKETS, BYTES, DROPS, OVERLIMITS, REQUEUES, QLEN, BACKLOG, FIELD_COUNT };

static const struct field queue_fields[FIELD_COUNT] = {
    {"packets", STAT_TX, STAT_UNIT_PACKETS, .width = 32,
     .meaning = "Packets that left this qdisc, a GSO packet counting as its segments. A parent "
                "contains its children."},
    {"bytes", STAT_TX, STAT_UNIT_BYTES, .packets = FIELD(PACKETS), .fcs = STAT_FCS_EXCLUDED,
     .meaning = "Bytes that left this qdisc, with each segment's headers and any configured "
                "overhead."},
    {"drops", STAT_TX, STAT_UNIT_PACKETS, STAT_DROP, .width = 32,
     .meaning = "Packets that this qdisc or its children discarded, when full or by policy. Not "
                "in the link's tx_dropped."},
    {"overlimits", STAT_TX, STAT_UNIT_EVENTS, .width = 32,
     .meaning = "Times that a limit was reached, as when a shaper makes a packet wait. Not itself "
                "a loss."},
    {"requeues", STAT_TX, STAT_UNIT_EVENTS, .width = 32,
     .meaning = "Times that the driver could not take a packet, and it was put back. Not a loss."},
    {"qlen", STAT_TX, STAT_UNIT_PACKETS, .kind = STAT_GAUGE, .width = 32,
     .meaning = "Packets waiting in this qdisc now."},
    {"backlog", STAT_TX, STAT_UNIT_BYTES, .kind = STAT_GAUGE, .width = 32,
     .meaning = "Bytes waiting in this qdisc now."},
};

/* ingress and clsact only hold filters, and queue nothing. */
static const struct field hook_fields[FIELD_COUNT] = {
    {"packets", STAT_RX, STAT_UNIT_PACKETS, .width = 32,
     .meaning = "Packets put to this hook's filters; none while it has no filter. clsact adds up "
                "both directions."},
    {"bytes", STAT_RX, STAT_UNIT_BYTES, .packets = FIELD(PACKETS), .fcs = STAT_FCS_EXCLUDED,
     .meaning = "Bytes of the packets put to this hook's filters."},
    {"drops", STAT_RX, STAT_UNIT_PACKETS, STAT_DROP, .width = 32,
     .meaning = "Packets that a filter chose to drop. clsact adds up both directions."},
};

/* Roots whose class N holds the qdisc of transmit queue N - 1. */
static const struct multiqueue {
    char kind[REPLY_KIND_SIZE];
    bool only_sums; /* it counts nothing itself */
} multiqueues[] = {{"mq", true}, {"mqprio", true}, {"taprio", false}};

static const char no_queue[REPLY_KIND_SIZE] = "noqueue";
static const char both_hooks[REPLY_KIND_SIZE] = "clsact";

/* A qdisc's place in the walk of its device's tree. */
struct visit {
    const struct reply_row *row;
    const struct visit *parent;
    struct field_stats stats;
    bool was_known; /* in the previous layout */
};

struct qdisc_source {
    struct netlink requests, notifications;
    struct dump_cache replies;
    bool has_packets_64;
    int asked_for;        /* the ifindex in the present request, or 0 */
    bool heard_of_others; /* so this kernel dumps every device, whichever is asked for */

    bool changes, lost_changes, lost_late_changes;
    /* The devices that lost a qdisc. Those from `late` on were heard of after the dump began. */
    int *deleted_on;
    size_t deleted_count, deleted_capacity, late;

    struct visit *visits;
    bool *visited;
    size_t visit_capacity;
};

static void *qdisc_open(const struct source_paths *paths)
{
    (void)paths;
    return xcalloc(1, sizeof(struct qdisc_source));
}

static void qdisc_close(void *shared)
{
    struct qdisc_source *source = shared;
    netlink_close(&source->requests);
    netlink_close(&source->notifications);
    dump_cache_free(&source->replies);
    free(source->deleted_on);
    free(source->visits);
    free(source->visited);
    free(source);
}

/* Handles may all be 0, so the parent is part of the key. It also keeps siblings together. */
static uint64_t key_of(uint32_t parent, uint32_t handle)
{
    return (uint64_t)parent << 32 | handle;
}

static uint32_t parent_of(const struct reply_row *row)
{
    return (uint32_t)(row->key >> 32);
}

static uint32_t handle_of(const struct reply_row *row)
{
    return (uint32_t)row->key;
}

/* Kinds are padded with zeros, so this compares two numbers. */
static bool is_kind(const char kind[REPLY_KIND_SIZE], const char wanted[REPLY_KIND_SIZE])
{
    return memcmp(kind, wanted, REPLY_KIND_SIZE) == 0;
}

static const struct tcmsg *header_of(const struct nlmsghdr *message)
{
    return message->nlmsg_len >= NLMSG_LENGTH(sizeof(struct tcmsg)) ? NLMSG_DATA(message) : NULL;
}

static void take_stats(struct qdisc_source *source, struct attr stats, struct numbers *numbers)
{
    unsigned previous = TCA_STATS_UNSPEC;
    for (struct attr attr; attr_next(&stats, &attr); previous = attr.type) {
        struct gnet_stats_basic basic = {0};
        struct gnet_stats_queue queue;
        const size_t basic_size = sizeof basic.bytes + sizeof basic.packets;
        if (attr.type == TCA_STATS_BASIC && attr.size >= basic_size) {
            memcpy(&basic, attr.data, basic_size);
            numbers_set(numbers, BYTES, basic.bytes);
            numbers_set(numbers, PACKETS, basic.packets);
        } else if (attr.type == STATS_PACKETS_64 && previous == TCA_STATS_BASIC) {
            /* The offloaded share is followed by one of its own. */
            source->has_packets_64 |= attr_number(attr, &numbers->values[PACKETS]);
        } else if (attr.type == TCA_STATS_QUEUE && attr.size >= sizeof queue) {
            memcpy(&queue, attr.data, sizeof queue);
            numbers_set(numbers, DROPS, queue.drops);
            numbers_set(numbers, OVERLIMITS, queue.overlimits);
            numbers_set(numbers, REQUEUES, queue.requeues);
            numbers_set(numbers, QLEN, queue.qlen);
            numbers_set(numbers, BACKLOG, queue.backlog);
        }
    }
}

static void take_qdisc(struct nlmsghdr *message, void *context)
{
    struct qdisc_source *source = context;
    const struct tcmsg *header = header_of(message);
    struct attr attrs = attrs_of(message, sizeof *header);
    struct attr name = attr_find(attrs, TCA_KIND);
    if (!header || !name.data)
        return;
    source->heard_of_others |= source->asked_for && header->tcm_ifindex != source->asked_for;
    char kind[REPLY_KIND_SIZE] = "";
    memcpy(kind, name.data,
           strnlen(name.data, name.size < sizeof kind ? name.size : sizeof kind - 1));
    /* Its zeros are no counts. */
    if (is_kind(kind, no_queue))
        return;
    struct reply_row *row = dump_cache_add(&source->replies, header->tcm_ifindex,
                                           key_of(header->tcm_parent, header->tcm_handle));
    memcpy(row->kind, kind, sizeof kind);
    take_stats(source, attr_find(attrs, TCA_STATS2), &row->numbers);
}

static int listen_for_changes(struct netlink *notifications)
{
    if (notifications->socket)
        return 0;
    int result = netlink_open(notifications, NETLINK_ROUTE);
    if (result)
        return result;
    /* Without it, a flood of changes to filters may overflow the socket, which is noticed. */
    (void)netlink_keep_only(notifications, RTM_NEWQDISC, RTM_DELQDISC);
    result = netlink_subscribe(notifications, RTNLGRP_TC);
    if (result)
        netlink_close(notifications);
    return result;
}

/* Index 0 asks for every device. */
static int ask(struct qdisc_source *source, int ifindex)
{
    struct tcmsg header = {.tcm_ifindex = ifindex};
    const struct netlink_request request = {RTM_GETQDISC, NLM_F_DUMP, &header, sizeof header};
    source->asked_for = ifindex;
    return netlink_ask(&source->requests, &request, take_qdisc, source);
}

/* A dump holds rtnl while it goes through the devices, so it is narrowed where the kernel can. */
static int fill(void *shared, const struct device_list *devices)
{
    struct qdisc_source *source = shared;
    int result = listen_for_changes(&source->notifications);
    if (result == 0)
        result = netlink_open(&source->requests, NETLINK_ROUTE);
    if (result)
        return result;
    if (source->heard_of_others || devices->unwatched == 0 || worth_a_dump(devices))
        return ask(source, 0);
    for (size_t i = 0; i < devices->count && !source->heard_of_others; i++)
        if ((result = ask(source, devices->devices[i].ifindex)) && result != -ENODEV)
            return result;
    return 0;
}

static void note_change(struct nlmsghdr *message, void *context)
{
    struct qdisc_source *source = context;
    const struct tcmsg *header = header_of(message);
    source->changes = true;
    if (header && message->nlmsg_type == RTM_DELQDISC)
        *APPEND(source->deleted_on, source->deleted_count, source->deleted_capacity) =
            header->tcm_ifindex;
}

/* False if some were lost. */
static bool hear_changes(struct qdisc_source *source)
{
    return !source->notifications.socket ||
           netlink_drain(&source->notifications, note_change, source) == 0;
}

/*
 * A qdisc that is deleted and made again looks like the old one with other counts. If that happens
 * during a dump it may show in this reading or in the next, so it is held against both.
 */
static void qdisc_prepare(void *shared, const struct device_list *devices)
{
    struct qdisc_source *source = shared;
    source->deleted_count -= source->late;
    for (size_t i = 0; i < source->deleted_count; i++)
        source->deleted_on[i] = source->deleted_on[source->late + i];
    source->lost_changes = !hear_changes(source) || source->lost_late_changes;
    dump_cache_refresh(&source->replies, devices, source->changes || source->lost_changes, fill,
                       source);
    source->changes = false;
    source->late = source->deleted_count;
    source->lost_late_changes = !hear_changes(source);
}

static bool may_have_restarted(const struct qdisc_source *source, int ifindex)
{
    for (size_t i = 0; i < source->deleted_count; i++)
        if (source->deleted_on[i] == ifindex)
            return true;
    return source->lost_changes || source->lost_late_changes;
}

/* As tc writes it. */
static struct short_text name_of(const struct reply_row *row)
{
    uint32_t parent = parent_of(row);
    struct short_text place = format_short("parent %.0x:%.0x", parent >> 16, TC_H_MIN(parent));
    if (parent == TC_H_ROOT || parent == TC_H_INGRESS)
        place = format_short("%s", parent == TC_H_ROOT ? "root" : "ingress");
    return format_short("%s %x: %s", row->kind, handle_of(row) >> 16, place.text);
}

static const struct multiqueue *as_multiqueue(const struct visit *visit)
{
    for (size_t i = 0; visit && !visit->parent && i < COUNT_OF(multiqueues); i++)
        if (is_kind(visit->row->kind, multiqueues[i].kind))
            return &multiqueues[i];
    return NULL;
}

static void relate_to_parent(struct stat_decl *decl, size_t at, const struct visit *visit)
{
    const struct multiqueue *root = as_multiqueue(visit->parent);
    if ((at != OVERLIMITS && at != REQUEUES) || (root && root->only_sums))
        decl->part_of = visit->parent->stats.of[at];
    if (!root)
        return;
    decl->queue = (int32_t)TC_H_MIN(parent_of(visit->row)) - 1;
    if (at <= DROPS)
        decl->coverage = STAT_COVERS_ALL;
}

/* The default qdisc of a queue that comes back into use may hold counts from long ago. */
static bool began_at_zero(const struct visit *visit)
{
    return handle_of(visit->row) != 0 || !visit->parent || !visit->parent->was_known;
}

static void list_qdisc(const struct qdisc_source *source, struct listing *listing,
                       struct visit *visit)
{
    const struct reply_row *row = visit->row;
    const struct field *fields = parent_of(row) == TC_H_INGRESS ? hook_fields : queue_fields;
    const struct short_text instance = name_of(row);
    visit->stats = field_stats_none();
    for (size_t at = 0; at < FIELD_COUNT; at++) {
        if (!fields[at].name || !numbers_has(&row->numbers, at))
            continue;
        struct stat_decl decl = field_declare(fields, at, &visit->stats);
        decl.instance = instance.text;
        if (is_kind(row->kind, both_hooks))
            decl.dir = STAT_NO_DIR;
        if (at == PACKETS && source->has_packets_64)
            decl.width = 64;
        if (visit->parent)
            relate_to_parent(&decl, at, visit);
        const struct stat_decl *previous = listing_previous(listing, &decl);
        decl.created_on_use = previous ? previous->created_on_use : began_at_zero(visit);
        visit->was_known = previous != NULL;
        visit->stats.of[at] = listing_add(listing, &decl, row->numbers.values[at]);
    }
}

static struct reply_rows children_of(const struct dump_cache *replies, const struct reply_row *row)
{
    uint32_t major = TC_H_MAJ(handle_of(row));
    /* Of the qdiscs without a handle, only a root can have children. */
    if (parent_of(row) == TC_H_INGRESS || (major == 0 && parent_of(row) != TC_H_ROOT))
        return (struct reply_rows){0};
    uint32_t last = major == TC_H_MAJ(TC_H_INGRESS) ? TC_H_INGRESS - 1 : major | TC_H_MIN_MASK;
    return dump_cache_between(replies, row->ifindex, key_of(major, 0), key_of(last, UINT32_MAX));
}

/* Adds those of `next` that the walk has not met yet, and returns its new length. */
static size_t plan_visits(struct qdisc_source *source, struct reply_rows all,
                          struct reply_rows next, const struct visit *parent, size_t planned)
{
    for (size_t i = 0; i < next.count; i++) {
        bool *visited = &source->visited[&next.list[i] - all.list];
        if (!*visited)
            source->visits[planned++] = (struct visit){.row = &next.list[i], .parent = parent};
        *visited = true;
    }
    return planned;
}

/* Parents come before their children. What hangs from no root, even in a cycle, comes last. */
static void list_tree(struct qdisc_source *source, struct listing *listing, struct reply_rows all)
{
    if (all.count > source->visit_capacity) {
        source->visit_capacity = all.count;
        source->visits = must_have(reallocarray(source->visits, all.count, sizeof *source->visits));
        source->visited = must_have(reallocarray(source->visited, all.count, sizeof(bool)));
    }
    memset(source->visited, 0, all.count * sizeof(bool));
    struct reply_rows roots =
        dump_cache_between(&source->replies, all.list->ifindex, key_of(TC_H_ROOT, 0), UINT64_MAX);
    size_t planned = plan_visits(source, all, roots, NULL, 0);
    for (size_t i = 0; i < all.count; i++) {
        if (i == planned)
            planned = plan_visits(source, all, all, NULL, planned);
        struct visit *visit = &source->visits[i];
        list_qdisc(source, listing, visit);
        planned =
            plan_visits(source, all, children_of(&source->replies, visit->row), visit, planned);
    }
}

static enum source_status qdisc_list(struct source_call *call, struct listing *listing)
{
    struct qdisc_source *source = call->shared;
    call->restarted |= may_have_restarted(source, call->device->ifindex);
    if (source->replies.error)
        return source_call_errno(call, -source->replies.error, "RTM_GETQDISC");
    call->window = source->replies.window;
    struct reply_rows all = dump_cache_of(&source->replies, call->device->ifindex);
    if (all.count == 0)
        return source_call_say(call, SOURCE_OK, "the device has no qdisc that counts");
    list_tree(source, listing, all);
    return SOURCE_OK;
}

const struct source qdisc_source = {
    .name = "qdisc",
    .summary = "each queueing discipline, by transmit queue under mq",
    .scope = SCOPE_DEVICE,
    .starts_with_device = true,
    .counted_by_host = true,
    .open = qdisc_open,
    .close = qdisc_close,
    .prepare = qdisc_prepare,
    .describe = listing_describe,
    .sample = listing_sample,
    .list = qdisc_list,
};
