#include "sources/rtnl/qdisc_table.h"

#include <linux/pkt_sched.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

bool qdisc_only_sums(const struct qdisc *qdisc)
{
    return qdisc->parent == TC_H_ROOT &&
           (IS_KIND(qdisc->kind, "mq") || IS_KIND(qdisc->kind, "mqprio"));
}

bool qdisc_is_multiqueue(const struct qdisc *qdisc)
{
    return qdisc_only_sums(qdisc) || (qdisc->parent == TC_H_ROOT && IS_KIND(qdisc->kind, "taprio"));
}

/* Kinds are padded with zeros. */
static int compare_to(const struct qdisc *qdisc, int ifindex, uint64_t key, const char *kind)
{
    uint64_t own = qdisc_key(qdisc->parent, qdisc->handle);
    if (qdisc->ifindex != ifindex)
        return qdisc->ifindex < ifindex ? -1 : 1;
    return own != key ? (own > key) - (own < key) : memcmp(qdisc->kind, kind, REPLY_KIND_SIZE);
}

/* Where it is, or belongs. */
static size_t position_of(const struct qdisc_table *table, int ifindex, uint64_t key,
                          const char *kind)
{
    size_t low = 0;
    for (size_t high = table->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare_to(&table->entries[middle], ifindex, key, kind) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct qdiscs qdisc_table_under(const struct qdisc_table *table, int ifindex, uint32_t first,
                                uint32_t last)
{
    static const char first_kind[REPLY_KIND_SIZE];
    size_t start = position_of(table, ifindex, qdisc_key(first, 0), first_kind);
    size_t end = start;
    while (end < table->count && table->entries[end].ifindex == ifindex &&
           table->entries[end].parent <= last)
        end++;
    return (struct qdiscs){end > start ? table->entries + start : NULL, end - start};
}

struct qdiscs qdisc_table_children(const struct qdisc_table *table, const struct qdisc *qdisc)
{
    uint32_t major = TC_H_MAJ(qdisc->handle);
    /* Of the qdiscs without a handle, only a root can have children. */
    if (qdisc->parent == TC_H_INGRESS || (major == 0 && qdisc->parent != TC_H_ROOT))
        return (struct qdiscs){0};
    uint32_t last = major == TC_H_MAJ(TC_H_INGRESS) ? TC_H_INGRESS - 1 : major | TC_H_MIN_MASK;
    return qdisc_table_under(table, qdisc->ifindex, major, last);
}

/* One that is added is missing, until the caller knows better. */
static struct qdisc *find_or_add(struct qdisc_table *table, const struct reply_row *row)
{
    size_t at = position_of(table, row->ifindex, row->key, row->kind);
    if (at < table->count &&
        compare_to(&table->entries[at], row->ifindex, row->key, row->kind) == 0)
        return &table->entries[at];
    (void)APPEND(table->entries, table->count, table->capacity);
    struct qdisc *qdisc = &table->entries[at];
    memmove(qdisc + 1, qdisc, (table->count - 1 - at) * sizeof *qdisc);
    *qdisc = (struct qdisc){.ifindex = row->ifindex,
                            .parent = (uint32_t)(row->key >> 32),
                            .handle = (uint32_t)row->key,
                            .state = QDISC_MISSING,
                            .present = (uint16_t)row->numbers.present};
    memcpy(qdisc->kind, row->kind, sizeof qdisc->kind);
    return qdisc;
}

void qdisc_table_begin(struct qdisc_table *table, const struct device_list *devices)
{
    size_t kept = 0;
    for (size_t i = 0; i < table->count; i++) {
        struct qdisc *qdisc = &table->entries[i];
        qdisc->changed_in_dump = false;
        if (table->is_reported && !qdisc->awaits_link) {
            if (qdisc->state != QDISC_LIVE)
                continue;
            memset(qdisc->carried, 0, sizeof qdisc->carried);
            qdisc->purged = qdisc->new_drops = 0;
            qdisc->moved = qdisc->short_of = 0;
            qdisc->is_new = qdisc->was_deleted = false;
        }
        if (kept++ != i)
            table->entries[kept - 1] = *qdisc;
    }
    table->count = kept;
    table->serial = devices->serial;
    table->is_dumping = table->is_reported = false;
}

static void take_values(struct qdisc *qdisc, const struct numbers *numbers)
{
    qdisc->new_drops += (uint32_t)(numbers->values[DROPS] - qdisc->values[DROPS]);
    qdisc->present = (uint16_t)numbers->present;
    for (size_t at = 0; at < QDISC_FIELDS; at++) {
        qdisc->moved |=
            (uint8_t)((at < QLEN_LIMIT && numbers->values[at] != qdisc->values[at]) << at);
        qdisc->values[at] = numbers->values[at];
    }
}

static void mark_change(const struct qdisc_table *table, struct qdisc *qdisc)
{
    qdisc->changed_in_dump |= table->is_dumping;
    qdisc->heard_in = table->serial;
}

static void end_one(const struct qdisc_table *table, struct qdisc *qdisc, uint8_t short_of)
{
    for (size_t at = 0; at < QDISC_COUNTERS; at++)
        qdisc->carried[at] += qdisc->values[at];
    memset(qdisc->values, 0, sizeof qdisc->values);
    qdisc->short_of |= short_of;
    qdisc->state = QDISC_DELETED;
    qdisc->was_deleted = true;
    mark_change(table, qdisc);
}

/*
 * The qdiscs below a deleted one go with it unannounced. They can have counted more only where it
 * did, but it does not hold their overlimits and requeues.
 */
/* NOLINTNEXTLINE(misc-no-recursion): each qdisc ends once, and the kernel limits the depth. */
static void end_with_descendants(struct qdisc_table *table, struct qdisc *qdisc, uint8_t short_of)
{
    uint8_t below = short_of | qdisc->moved;
    if (below)
        below |= 1 << OVERLIMITS | 1 << REQUEUES;
    end_one(table, qdisc, short_of);
    struct qdiscs children = qdisc_table_children(table, qdisc);
    for (size_t i = 0; i < children.count; i++)
        if (children.list[i].state == QDISC_LIVE)
            end_with_descendants(table, &children.list[i], below);
}

void qdisc_table_create(struct qdisc_table *table, const struct reply_row *row, bool replaces)
{
    struct qdisc *qdisc = find_or_add(table, row);
    /* A change of settings is announced in the same way. */
    if (qdisc->state == QDISC_LIVE && !replaces)
        return;
    /* Its predecessor went unannounced, with a class. */
    if (qdisc->state == QDISC_LIVE)
        end_with_descendants(table, qdisc, ALL_QDISC_COUNTERS);
    qdisc->is_new |= replaces && qdisc->state == QDISC_MISSING;
    qdisc->state = QDISC_LIVE;
    qdisc->heard_in = table->serial;
    qdisc->changed_in_dump |= replaces && table->is_dumping;
}

/* The sums of such a root lose all that a deleted child had counted. */
static void carry_to_root(struct qdisc_table *table, const struct qdisc *child,
                          const struct numbers *last)
{
    struct qdiscs roots = qdisc_table_under(table, child->ifindex, TC_H_ROOT, TC_H_ROOT);
    for (size_t i = 0; i < roots.count; i++) {
        struct qdisc *root = &roots.list[i];
        if (root->state != QDISC_LIVE || !qdisc_only_sums(root) ||
            TC_H_MAJ(child->parent) != root->handle)
            continue;
        for (size_t at = 0; at < QDISC_COUNTERS; at++) {
            root->carried[at] += last->values[at];
            root->values[at] -= child->values[at];
        }
        /* Its other children go unread in this round. */
        root->short_of |= table->is_dumping ? ALL_QDISC_COUNTERS : 0;
        mark_change(table, root);
    }
}

void qdisc_table_delete(struct qdisc_table *table, const struct reply_row *row)
{
    struct qdisc *qdisc = find_or_add(table, row);
    /* By now it sums whatever took its children's places. */
    if (qdisc_only_sums(qdisc)) {
        end_with_descendants(table, qdisc, ALL_QDISC_COUNTERS);
        return;
    }
    if (qdisc->parent != TC_H_ROOT && qdisc->parent != TC_H_INGRESS)
        carry_to_root(table, qdisc, &row->numbers);
    take_values(qdisc, &row->numbers);
    qdisc->purged += row->numbers.values[QLEN];
    end_with_descendants(table, qdisc, 0);
}

static bool is_link_unknown(const struct device_list *devices, int ifindex)
{
    if (!devices->labels || device_list_label(devices, ifindex))
        return false;
    for (size_t i = 0; i < devices->removed_count; i++)
        if (devices->removed[i].ifindex == ifindex)
            return false;
    return true;
}

/* Once an ifindex is used again, nothing tells which of its two links had the qdiscs that ended. */
static void disown_ended(struct qdisc_table *table, int ifindex)
{
    struct qdiscs all = qdisc_table_under(table, ifindex, 0, UINT32_MAX);
    for (size_t i = 0; i < all.count; i++) {
        memset(all.list[i].carried, 0, sizeof all.list[i].carried);
        if (all.list[i].state != QDISC_LIVE)
            memset(all.list[i].values, 0, sizeof all.list[i].values);
    }
}

void qdisc_table_take_dump(struct qdisc_table *table, const struct dump_cache *dump,
                           const struct device_list *devices)
{
    for (size_t i = 0; i < table->count; i++) {
        struct qdisc *qdisc = &table->entries[i];
        qdisc->awaits_link =
            qdisc->heard_in == devices->serial && is_link_unknown(devices, qdisc->ifindex);
        if (qdisc->state == QDISC_LIVE && !qdisc->changed_in_dump && !qdisc->awaits_link)
            qdisc->state = QDISC_MISSING;
    }
    for (size_t i = 0; i < dump->count; i++) {
        struct qdisc *qdisc = find_or_add(table, &dump->rows[i]);
        if (qdisc->changed_in_dump)
            continue;
        take_values(qdisc, &dump->rows[i].numbers);
        qdisc->state = QDISC_LIVE;
        if (qdisc->values[BACKLOG] || qdisc->delay.since || qdisc->delay.milliseconds)
            qdisc_delay_update(&qdisc->delay, dump->window.ended, qdisc->values[BYTES],
                               qdisc->values[BACKLOG], qdisc->values[RATE_LIMIT]);
    }
    for (size_t i = 0; i < devices->removed_count; i++)
        if (device_list_label(devices, devices->removed[i].ifindex))
            disown_ended(table, devices->removed[i].ifindex);
    table->is_reported = true;
}

void qdisc_table_free(struct qdisc_table *table)
{
    free(table->entries);
    *table = (struct qdisc_table){0};
}
