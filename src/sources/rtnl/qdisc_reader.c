#include "sources/rtnl/qdisc_reader.h"

#include <errno.h>
#include <linux/gen_stats.h>
#include <linux/pkt_sched.h>
#include <linux/rtnetlink.h>
#include <stdlib.h>
#include <string.h>

#include "sources/kernel/attrs.h"
#include "sources/kernel/procfs.h"
#include "sources/rtnl/qdisc_limits.h"
#include "util/text.h"

/* TCA_STATS_PKT64, which older headers lack. */
enum { STATS_PACKETS_64 = 8 };

/* Since Linux 5.5 it does, but it sends the upper half only once that is not zero. */
static bool kernel_counts_packets_64(const struct source_paths *paths)
{
    struct buffer release = {0};
    (void)procfs_read(&release, paths->proc, "sys/kernel/osrelease");
    bool does = strverscmp(buffer_text(&release), "5.5") >= 0;
    buffer_free(&release);
    return does;
}

void qdisc_reader_open(struct qdisc_reader *reader, const struct source_paths *paths)
{
    *reader = (struct qdisc_reader){.has_packets_64 = kernel_counts_packets_64(paths)};
}

void qdisc_reader_close(struct qdisc_reader *reader)
{
    netlink_close(&reader->requests);
    netlink_close(&reader->notifications);
    dump_cache_free(&reader->replies);
    qdisc_table_free(&reader->table);
    tc_filters_free(&reader->filters);
    free(reader->others.list);
}

static void take_stats(struct qdisc_reader *reader, struct attr stats, struct numbers *numbers)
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
            reader->has_packets_64 |= attr_number(attr, &numbers->values[PACKETS]);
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
static bool parse_qdisc(struct qdisc_reader *reader, const struct nlmsghdr *message,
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
    take_stats(reader, attr_find(attrs, TCA_STATS2), &row->numbers);
    qdisc_limits_read(row, attr_find(attrs, TCA_OPTIONS));
    return true;
}

static void take_qdisc(struct nlmsghdr *message, void *context)
{
    struct qdisc_reader *reader = context;
    struct reply_row parsed;
    parsed.ifindex = reader->asked_for;
    bool counts = parse_qdisc(reader, message, &parsed);
    reader->heard_of_others |= reader->asked_for && parsed.ifindex != reader->asked_for;
    if (!counts)
        return;
    struct reply_row *row = dump_cache_add(&reader->replies, parsed.ifindex, parsed.key);
    memcpy(row->kind, parsed.kind, sizeof row->kind);
    row->numbers = parsed.numbers;
}

/* Index 0 asks for every device. */
static int ask(struct qdisc_reader *reader, int ifindex)
{
    struct tcmsg header = {.tcm_ifindex = ifindex};
    const struct netlink_request request = {RTM_GETQDISC, NLM_F_DUMP, &header, sizeof header};
    reader->asked_for = ifindex;
    return netlink_ask(&reader->requests, &request, take_qdisc, reader);
}

/* A dump holds rtnl while it goes through the devices, so it is narrowed where the kernel can. */
static int fill(void *shared, const struct device_list *devices)
{
    struct qdisc_reader *reader = shared;
    int result = reader->listen_error;
    if (result == 0)
        result = netlink_open(&reader->requests, NETLINK_ROUTE);
    if (result)
        return result;
    if (reader->heard_of_others || devices->unwatched == 0 || worth_a_dump(devices))
        return ask(reader, 0);
    for (size_t i = 0; i < devices->count + reader->others.count && !reader->heard_of_others; i++) {
        int ifindex = i < devices->count ? devices->devices[i].ifindex
                                         : reader->others.list[i - devices->count].ifindex;
        if ((result = ask(reader, ifindex)) && result != -ENODEV)
            return result;
    }
    return 0;
}

static void note_change(struct nlmsghdr *message, void *context)
{
    struct qdisc_reader *reader = context;
    struct reply_row row;
    reader->changes = true;
    if (message->nlmsg_type == RTM_DELQDISC && parse_qdisc(reader, message, &row))
        qdisc_table_delete(&reader->table, &row);
    else if (message->nlmsg_type == RTM_NEWQDISC && parse_qdisc(reader, message, &row))
        qdisc_table_create(&reader->table, &row, message->nlmsg_flags & NLM_F_REPLACE);
}

/* False if some were lost. */
static bool hear_changes(struct qdisc_reader *reader)
{
    return !reader->notifications.socket ||
           netlink_drain(&reader->notifications, note_change, reader) == 0;
}

/* Changes that were lost during a dump may show in this reading or the next, so both are short. */
static void read_qdiscs(struct qdisc_reader *reader, bool has_changes)
{
    reader->table.is_dumping = false;
    reader->lost_changes |= !hear_changes(reader);
    dump_cache_refresh(&reader->replies, reader->devices,
                       has_changes || reader->changes || reader->lost_changes, fill, reader);
    reader->changes = false;
    reader->table.is_dumping = true;
    reader->lost_late_changes = !hear_changes(reader);
    reader->lost_changes |= reader->lost_late_changes;
    if (!reader->replies.error)
        qdisc_table_take_dump(&reader->table, &reader->replies, reader->devices);
}

void qdisc_reader_read(struct qdisc_reader *reader, const struct device_list *devices)
{
    reader->devices = devices;
    reader->listen_error = tc_listen(&reader->notifications, RTM_NEWQDISC, RTM_DELQDISC);
    if (!reader->listen_error)
        reader->listen_error = tc_filters_listen(&reader->filters);
    bool had_lost_changes = reader->lost_changes;
    reader->lost_changes = reader->lost_late_changes;
    qdisc_table_begin(&reader->table, devices);
    read_qdiscs(reader, reader->others.count > 0);
    if (!reader->replies.error) {
        tc_filters_begin(&reader->filters);
        for (size_t i = 0; reader->table.count && i < devices->count; i++) {
            struct qdiscs hooks = qdisc_table_under(&reader->table, devices->devices[i].ifindex,
                                                    TC_H_INGRESS, TC_H_INGRESS);
            if (hooks.count)
                tc_filters_read(&reader->filters, &reader->requests, hooks);
        }
        if (other_links_find(&reader->others, devices, &reader->filters))
            read_qdiscs(reader, true);
    }
    reader->must_tell_of_loss = reader->lost_changes && !had_lost_changes;
}
