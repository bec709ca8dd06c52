/* The `qdisc` source: each queueing discipline of a device, from RTM_GETQDISC dumps. */
#include "sources/rtnl/qdisc.h"

#include <errno.h>
#include <linux/gen_stats.h>
#include <linux/pkt_sched.h>
#include <linux/rtnetlink.h>
#include <stdlib.h>
#include <string.h>

#include "sources/kernel/attrs.h"
#include "sources/kernel/procfs.h"
#include "sources/rtnl/other_links.h"
#include "sources/rtnl/qdisc_limits.h"
#include "util/alloc.h"
#include "util/format.h"
#include "util/text.h"

/* TCA_STATS_PKT64, which older headers lack. */
enum { STATS_PACKETS_64 = 8 };

static const struct field queue_fields[QDISC_FIELDS] = {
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
    {"qlen_limit", STAT_TX, STAT_UNIT_PACKETS, .kind = STAT_GAUGE,
     .meaning = "The most packets that this qdisc is set to hold."},
    {"backlog_limit", STAT_TX, STAT_UNIT_BYTES, .kind = STAT_GAUGE,
     .meaning = "The most bytes that this qdisc is set to hold."},
    {"rate_limit", STAT_TX, .kind = STAT_GAUGE,
     .meaning = "The rate that this qdisc is set to shape to, in bytes a second."},
};

/* ingress and clsact only hold filters, and queue nothing. */
static const struct field hook_fields[QDISC_FIELDS] = {
    {"packets", STAT_RX, STAT_UNIT_PACKETS, .width = 32,
     .meaning = "Packets put to this hook's filters; none while it has no filter. clsact adds up "
                "both directions."},
    {"bytes", STAT_RX, STAT_UNIT_BYTES, .packets = FIELD(PACKETS), .fcs = STAT_FCS_EXCLUDED,
     .meaning = "Bytes of the packets put to this hook's filters."},
    {"drops", STAT_RX, STAT_UNIT_PACKETS, STAT_DROP, .width = 32,
     .meaning = "Packets that a filter chose to drop. clsact adds up both directions."},
};

const struct field *qdisc_fields(bool is_hook, size_t *count)
{
    *count = QDISC_FIELDS;
    return is_hook ? hook_fields : queue_fields;
}

/* A qdisc's place in the walk of its device's tree. */
struct visit {
    const struct qdisc *qdisc;
    const struct visit *parent;
    struct field_stats stats;
    bool was_known; /* in the previous layout */
};

struct qdisc_source {
    struct netlink requests, notifications;
    struct dump_cache replies;
    struct qdisc_table table;
    struct tc_filters filters;
    struct other_links others;
    const struct device_list *devices; /* of this round */
    int listen_error;
    bool has_packets_64;
    int asked_for;        /* the ifindex in the present request, or 0 */
    bool heard_of_others; /* so this kernel dumps every device, whichever is asked for */
    bool changes, lost_changes, lost_late_changes, must_tell_of_loss;

    struct visit *visits;
    bool *visited;
    size_t visit_capacity;
};

/* Since Linux 5.5 it does, but it sends the upper half only once that is not zero. */
static bool kernel_counts_packets_64(const struct source_paths *paths)
{
    struct buffer release = {0};
    (void)procfs_read(&release, paths->proc, "sys/kernel/osrelease");
    bool does = strverscmp(buffer_text(&release), "5.5") >= 0;
    buffer_free(&release);
    return does;
}

static void *qdisc_open(const struct source_paths *paths)
{
    struct qdisc_source *source = xcalloc(1, sizeof *source);
    source->has_packets_64 = kernel_counts_packets_64(paths);
    return source;
}

static void qdisc_close(void *shared)
{
    struct qdisc_source *source = shared;
    netlink_close(&source->requests);
    netlink_close(&source->notifications);
    dump_cache_free(&source->replies);
    qdisc_table_free(&source->table);
    tc_filters_free(&source->filters);
    free(source->others.list);
    free(source->visits);
    free(source->visited);
    free(source);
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

/* False if it is no qdisc that counts. */
static bool parse_qdisc(struct qdisc_source *source, const struct nlmsghdr *message,
                        struct reply_row *row)
{
    const struct tcmsg *header = NLMSG_DATA(message);
    struct attr attrs = attrs_of(message, sizeof *header);
    const char *kind = attr_text(attr_find(attrs, TCA_KIND));
    if (!kind[0])
        return false;
    *row = (struct reply_row){.ifindex = header->tcm_ifindex,
                              .key = qdisc_key(header->tcm_parent, header->tcm_handle)};
    text_copy(row->kind, sizeof row->kind, kind);
    if (IS_KIND(row->kind, "noqueue"))
        return false;
    take_stats(source, attr_find(attrs, TCA_STATS2), &row->numbers);
    qdisc_limits_read(row, attr_find(attrs, TCA_OPTIONS));
    return true;
}

static void take_qdisc(struct nlmsghdr *message, void *context)
{
    struct qdisc_source *source = context;
    struct reply_row parsed;
    parsed.ifindex = source->asked_for;
    bool counts = parse_qdisc(source, message, &parsed);
    source->heard_of_others |= source->asked_for && parsed.ifindex != source->asked_for;
    if (!counts)
        return;
    struct reply_row *row = dump_cache_add(&source->replies, parsed.ifindex, parsed.key);
    memcpy(row->kind, parsed.kind, sizeof row->kind);
    row->numbers = parsed.numbers;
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
    int result = source->listen_error;
    if (result == 0)
        result = netlink_open(&source->requests, NETLINK_ROUTE);
    if (result)
        return result;
    if (source->heard_of_others || devices->unwatched == 0 || worth_a_dump(devices))
        return ask(source, 0);
    for (size_t i = 0; i < devices->count + source->others.count && !source->heard_of_others; i++) {
        int ifindex = i < devices->count ? devices->devices[i].ifindex
                                         : source->others.list[i - devices->count].ifindex;
        if ((result = ask(source, ifindex)) && result != -ENODEV)
            return result;
    }
    return 0;
}

static void note_change(struct nlmsghdr *message, void *context)
{
    struct qdisc_source *source = context;
    struct reply_row row;
    source->changes = true;
    if (message->nlmsg_type == RTM_DELQDISC && parse_qdisc(source, message, &row))
        qdisc_table_delete(&source->table, &row);
    else if (message->nlmsg_type == RTM_NEWQDISC && parse_qdisc(source, message, &row))
        qdisc_table_create(&source->table, &row, message->nlmsg_flags & NLM_F_REPLACE);
}

/* False if some were lost. */
static bool hear_changes(struct qdisc_source *source)
{
    return !source->notifications.socket ||
           netlink_drain(&source->notifications, note_change, source) == 0;
}

/* Changes that were lost during a dump may show in this reading or the next, so both are short. */
static void read_qdiscs(struct qdisc_source *source, bool has_changes)
{
    source->table.is_dumping = false;
    source->lost_changes |= !hear_changes(source);
    dump_cache_refresh(&source->replies, source->devices,
                       has_changes || source->changes || source->lost_changes, fill, source);
    source->changes = false;
    source->table.is_dumping = true;
    source->lost_late_changes = !hear_changes(source);
    source->lost_changes |= source->lost_late_changes;
    if (!source->replies.error)
        qdisc_table_take_dump(&source->table, &source->replies, source->devices);
}

static void qdisc_prepare(void *shared, const struct device_list *devices)
{
    struct qdisc_source *source = shared;
    source->devices = devices;
    source->listen_error = listen_for_changes(&source->notifications);
    if (!source->listen_error)
        source->listen_error = tc_filters_listen(&source->filters);
    bool had_lost_changes = source->lost_changes;
    source->lost_changes = source->lost_late_changes;
    qdisc_table_begin(&source->table, devices);
    read_qdiscs(source, source->others.count > 0);
    if (!source->replies.error) {
        tc_filters_begin(&source->filters);
        for (size_t i = 0; source->table.count && i < devices->count; i++) {
            struct qdiscs hooks = qdisc_table_under(&source->table, devices->devices[i].ifindex,
                                                    TC_H_INGRESS, TC_H_INGRESS);
            if (hooks.count)
                tc_filters_read(&source->filters, &source->requests, hooks);
        }
        if (other_links_find(&source->others, devices, &source->filters))
            read_qdiscs(source, true);
    }
    source->must_tell_of_loss = source->lost_changes && !had_lost_changes;
}

/* As tc writes it. */
static struct short_text name_of(const struct qdisc *qdisc)
{
    uint32_t parent = qdisc->parent;
    struct short_text place = format_short("parent %.0x:%.0x", parent >> 16, TC_H_MIN(parent));
    if (parent == TC_H_ROOT || parent == TC_H_INGRESS)
        place = format_short("%s", parent == TC_H_ROOT ? "root" : "ingress");
    return format_short("%s %x: %s", qdisc->kind, qdisc->handle >> 16, place.text);
}

static enum stat_dir dir_of(const struct qdisc *qdisc)
{
    if (qdisc->parent != TC_H_INGRESS)
        return STAT_TX;
    return IS_KIND(qdisc->kind, "clsact") ? STAT_NO_DIR : STAT_RX;
}

static void relate_to_parent(struct stat_decl *decl, size_t at, const struct visit *visit)
{
    const struct qdisc *parent = visit->parent->qdisc;
    if (at < QLEN_LIMIT && ((at != OVERLIMITS && at != REQUEUES) || qdisc_only_sums(parent)))
        decl->part_of = visit->parent->stats.of[at];
    if (!qdisc_is_multiqueue(parent))
        return;
    decl->queue = (int32_t)TC_H_MIN(visit->qdisc->parent) - 1;
    if (at <= DROPS)
        decl->coverage = STAT_COVERS_ALL;
}

/* The default qdisc of a queue that comes back into use may hold counts from long ago. */
static bool began_at_zero(const struct visit *visit)
{
    return visit->qdisc->handle != 0 || !visit->parent || !visit->parent->was_known;
}

static int32_t list_field(struct source_call *call, struct listing *listing,
                          const struct stat_decl *decl, const struct qdisc *qdisc, size_t at)
{
    if (at >= QDISC_COUNTERS)
        return listing_add(listing, decl, qdisc->state == QDISC_LIVE ? qdisc->values[at] : 0);
    const struct qdisc_source *source = call->shared;
    bool is_deleted = qdisc->state == QDISC_DELETED;
    uint64_t value = is_deleted ? qdisc->carried[at] : qdisc->values[at];
    int32_t index = listing_add(listing, decl, value & (UINT64_MAX >> (64 - decl->width)));
    bool is_short =
        source->lost_changes || qdisc->state == QDISC_MISSING || qdisc->short_of >> at & 1;
    source_call_note(call, (struct reading_note){(size_t)index, is_deleted ? 0 : qdisc->carried[at],
                                                 is_short, qdisc->is_new, is_deleted});
    return index;
}

static void list_purged(struct source_call *call, struct listing *listing, uint64_t packets)
{
    struct stat_decl decl = stat_declare("purged", STAT_COUNTER, STAT_UNIT_PACKETS);
    decl.dir = STAT_TX;
    decl.trouble = STAT_DROP;
    decl.created_on_use = true;
    decl.meaning = "Packets that were waiting in a qdisc when it was deleted or replaced. Real "
                   "loss, and not in any qdisc's drops.";
    int32_t index = listing_add(listing, &decl, packets);
    source_call_note(call, (struct reading_note){(size_t)index, .is_final = true});
}

/* Most qdiscs never hold a queue, and are spared the stat. */
static void list_delay(struct listing *listing, const struct visit *visit, const char *instance)
{
    const struct qdisc *qdisc = visit->qdisc;
    struct stat_decl decl = stat_declare("delay_ms", STAT_GAUGE, STAT_UNIT_COUNT);
    decl.dir = STAT_TX;
    decl.instance = instance;
    decl.meaning = "Milliseconds that the backlog takes to leave this qdisc. Under fair queueing, "
                   "light flows wait less. Worry above 50.";
    listing_add(listing, &decl, qdisc->state == QDISC_LIVE ? qdisc->delay.milliseconds : 0);
}

static bool is_left_out(const struct visit *visit)
{
    const struct qdisc *qdisc = visit->qdisc;
    /* The default qdisc of a queue that is out of use is still there, and its root sums it. */
    if (qdisc->state == QDISC_MISSING)
        return qdisc->handle == 0 && visit->parent && visit->parent->qdisc->state == QDISC_LIVE;
    /* A storm of changes makes many that come and go without a packet. */
    return qdisc->state == QDISC_DELETED && qdisc->is_new && !qdisc->moved && !qdisc->short_of &&
           !qdisc->carried[PACKETS] && !qdisc->carried[DROPS];
}

static void list_qdisc(struct source_call *call, struct listing *listing, struct visit *visit)
{
    const struct qdisc_source *source = call->shared;
    const struct qdisc *qdisc = visit->qdisc;
    const struct field *fields = qdisc->parent == TC_H_INGRESS ? hook_fields : queue_fields;
    const struct short_text instance = name_of(qdisc);
    visit->stats = field_stats_none();
    for (size_t at = 0; at < QDISC_FIELDS && !is_left_out(visit); at++) {
        if (!fields[at].name || !(qdisc->present >> at & 1))
            continue;
        struct stat_decl decl = field_declare(fields, at, &visit->stats);
        decl.instance = instance.text;
        decl.dir = dir_of(qdisc);
        if (at == PACKETS && source->has_packets_64)
            decl.width = 64;
        if (visit->parent)
            relate_to_parent(&decl, at, visit);
        const struct stat_decl *previous = listing_previous(listing, &decl);
        decl.created_on_use = previous ? previous->created_on_use : began_at_zero(visit);
        visit->was_known = previous != NULL;
        visit->stats.of[at] = list_field(call, listing, &decl, qdisc, at);
    }
    if (qdisc->delay.has_stood && !is_left_out(visit))
        list_delay(listing, visit, instance.text);
}

/* Adds those of `next` that the walk has not met yet, and returns its new length. */
static size_t plan_visits(struct qdisc_source *source, struct qdiscs all, struct qdiscs next,
                          const struct visit *parent, size_t planned)
{
    for (size_t i = 0; i < next.count; i++) {
        bool *visited = &source->visited[&next.list[i] - all.list];
        /* A qdisc and one of another kind that it replaced may have the same handle. */
        if (*visited || (parent && parent->qdisc->state == QDISC_DELETED &&
                         next.list[i].state != QDISC_DELETED))
            continue;
        source->visits[planned++] = (struct visit){.qdisc = &next.list[i], .parent = parent};
        *visited = true;
    }
    return planned;
}

/* Parents come before their children. What hangs from no root, even in a cycle, comes last. */
static void list_tree(struct source_call *call, struct listing *listing, struct qdiscs all)
{
    struct qdisc_source *source = call->shared;
    if (all.count > source->visit_capacity) {
        source->visit_capacity = all.count;
        source->visits = must_have(reallocarray(source->visits, all.count, sizeof *source->visits));
        source->visited = must_have(reallocarray(source->visited, all.count, sizeof(bool)));
    }
    memset(source->visited, 0, all.count * sizeof(bool));
    struct qdiscs roots =
        qdisc_table_under(&source->table, all.list->ifindex, TC_H_ROOT, TC_H_ROOT);
    size_t planned = plan_visits(source, all, roots, NULL, 0);
    const struct visit *hook = NULL;
    uint64_t purged = 0;
    for (size_t i = 0; i < all.count; i++) {
        if (i == planned)
            planned = plan_visits(source, all, all, NULL, planned);
        struct visit *visit = &source->visits[i];
        list_qdisc(call, listing, visit);
        purged += visit->qdisc->purged;
        if (visit->qdisc->parent == TC_H_INGRESS && (!hook || visit->qdisc->state == QDISC_LIVE))
            hook = visit;
        planned = plan_visits(source, all, qdisc_table_children(&source->table, visit->qdisc),
                              visit, planned);
    }
    if (purged)
        list_purged(call, listing, purged);
    const struct link_filters *filters = tc_filters_of(&source->filters, all.list->ifindex);
    if (hook && filters)
        tc_filters_list(filters, call, listing, hook->stats.of[DROPS], dir_of(hook->qdisc));
}

/* A default qdisc is never announced, so only its link tells of one that no dump saw. */
static void list_unseen_root(struct source_call *call, struct listing *listing, struct qdiscs seen)
{
    const struct qdisc_source *source = call->shared;
    const struct removed_link *link = device_list_removed(source->devices, call->device->id);
    if (!link || !link->qdisc[0] || IS_KIND(link->qdisc, "noqueue"))
        return;
    for (const struct qdisc *root = seen.list; root < seen.list + seen.count; root++)
        if (root->parent == TC_H_ROOT &&
            (root->state == QDISC_MISSING || strcmp(root->kind, link->qdisc) == 0))
            return;
    struct qdisc root = {.parent = TC_H_ROOT, .state = QDISC_MISSING, .present = 1 << DROPS};
    text_copy(root.kind, sizeof root.kind, link->qdisc);
    list_qdisc(call, listing, &(struct visit){.qdisc = &root});
}

/* The qdiscs of an ifindex are listed under the last link that had it. */
static bool has_successor(const struct device_list *devices, const struct device *device)
{
    for (size_t i = devices->removed_count; i-- > 0 && devices->removed[i].id > device->id;)
        if (devices->removed[i].ifindex == device->ifindex)
            return true;
    return device_list_label(devices, device->ifindex) != NULL;
}

/* As of its last reading before it was removed. */
struct qdisc_device {
    bool is_read;
    uint32_t restarts;
};

static enum source_status qdisc_list(struct source_call *call, struct listing *listing)
{
    struct qdisc_source *source = call->shared;
    struct qdisc_device *state = call->state;
    const struct device *device = call->device;
    call->restarted |= source->lost_changes;
    if (source->must_tell_of_loss)
        event_add(&call->events, EVENT_OVERFLOW, NULL,
                  "qdiscs changed too fast, and the last counts of some are lost")
            ->is_gap = true;
    source->must_tell_of_loss = false;
    if (source->replies.error)
        return source_call_errno(call, -source->replies.error, "RTM_GETQDISC");
    call->window = source->replies.window;
    struct qdiscs all = qdisc_table_under(&source->table, device->ifindex, 0, UINT32_MAX);
    if (device->is_removed && has_successor(source->devices, device))
        all.count = 0;
    if (all.count)
        list_tree(call, listing, all);
    if (!device->is_removed)
        *state = (struct qdisc_device){true, device->restarts};
    else if (!state->is_read || state->restarts != device->restarts)
        list_unseen_root(call, listing, all);
    other_links_list(&source->others, &source->table, call, listing);
    if (all.count == 0)
        return source_call_say(call, SOURCE_OK, "the device has no qdisc that counts");
    return SOURCE_OK;
}

const struct source qdisc_source = {
    .name = "qdisc",
    .summary = "each queueing discipline, by transmit queue under mq",
    .scope = SCOPE_DEVICE,
    .starts_with_device = true,
    .counted_by_host = true,
    .reads_removed = true,
    .state_size = sizeof(struct qdisc_device),
    .open = qdisc_open,
    .close = qdisc_close,
    .prepare = qdisc_prepare,
    .describe = listing_describe,
    .sample = listing_sample,
    .list = qdisc_list,
};
