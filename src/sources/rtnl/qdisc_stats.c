#include "sources/rtnl/qdisc_stats.h"

#include <linux/pkt_sched.h>
#include <stdlib.h>
#include <string.h>

#include "sources/rtnl/qdisc_fields.h"
#include "util/alloc.h"
#include "util/format.h"
#include "util/text.h"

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

static int32_t list_field(const struct qdisc_reader *reader, struct source_call *call,
                          struct listing *listing, const struct stat_decl *decl,
                          const struct qdisc *qdisc, size_t at)
{
    if (at >= QDISC_COUNTERS)
        return listing_add(listing, decl, qdisc->state == QDISC_LIVE ? qdisc->values[at] : 0);
    bool is_deleted = qdisc->state == QDISC_DELETED;
    uint64_t value = is_deleted ? qdisc->carried[at] : qdisc->values[at];
    int32_t index = listing_add(listing, decl, value & (UINT64_MAX >> (64 - decl->width)));
    bool is_short =
        reader->lost_changes || qdisc->state == QDISC_MISSING || qdisc->short_of >> at & 1;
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
    decl.created_on_use = true;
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

static void list_qdisc(const struct qdisc_reader *reader, struct source_call *call,
                       struct listing *listing, struct visit *visit)
{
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
        if (at == PACKETS && reader->has_packets_64)
            decl.width = 64;
        if (visit->parent)
            relate_to_parent(&decl, at, visit);
        const struct stat_decl *previous = listing_previous(listing, &decl);
        decl.created_on_use = previous ? previous->created_on_use : began_at_zero(visit);
        visit->was_known = previous != NULL;
        visit->stats.of[at] = list_field(reader, call, listing, &decl, qdisc, at);
    }
    if (qdisc->delay.has_stood && !is_left_out(visit))
        list_delay(listing, visit, instance.text);
}

/* Adds those of `next` that the walk has not met yet, and returns its new length. */
static size_t plan_visits(struct qdisc_walk *walk, struct qdiscs all, struct qdiscs next,
                          const struct visit *parent, size_t planned)
{
    for (size_t i = 0; i < next.count; i++) {
        bool *visited = &walk->visited[&next.list[i] - all.list];
        /* A qdisc and one of another kind that it replaced may have the same handle. */
        if (*visited || (parent && parent->qdisc->state == QDISC_DELETED &&
                         next.list[i].state != QDISC_DELETED))
            continue;
        walk->visits[planned++] = (struct visit){.qdisc = &next.list[i], .parent = parent};
        *visited = true;
    }
    return planned;
}

void qdisc_list_tree(struct qdisc_walk *walk, const struct qdisc_reader *reader,
                     struct source_call *call, struct listing *listing, struct qdiscs all)
{
    if (all.count > walk->capacity) {
        walk->capacity = all.count;
        walk->visits = must_have(reallocarray(walk->visits, all.count, sizeof *walk->visits));
        walk->visited = must_have(reallocarray(walk->visited, all.count, sizeof(bool)));
    }
    memset(walk->visited, 0, all.count * sizeof(bool));
    struct qdiscs roots =
        qdisc_table_under(&reader->table, all.list->ifindex, TC_H_ROOT, TC_H_ROOT);
    size_t planned = plan_visits(walk, all, roots, NULL, 0);
    const struct visit *hook = NULL;
    uint64_t purged = 0;
    for (size_t i = 0; i < all.count; i++) {
        if (i == planned)
            planned = plan_visits(walk, all, all, NULL, planned);
        struct visit *visit = &walk->visits[i];
        list_qdisc(reader, call, listing, visit);
        purged += visit->qdisc->purged;
        if (visit->qdisc->parent == TC_H_INGRESS && (!hook || visit->qdisc->state == QDISC_LIVE))
            hook = visit;
        planned = plan_visits(walk, all, qdisc_table_children(&reader->table, visit->qdisc), visit,
                              planned);
    }
    if (purged)
        list_purged(call, listing, purged);
    const struct link_filters *filters = tc_filters_of(&reader->filters, all.list->ifindex);
    if (hook && filters)
        tc_filters_list(filters, call, listing, hook->stats.of[DROPS], dir_of(hook->qdisc));
}

void qdisc_list_unseen_root(const struct qdisc_reader *reader, struct source_call *call,
                            struct listing *listing, struct qdiscs seen)
{
    const struct removed_link *link = device_list_removed(reader->devices, call->device->id);
    if (!link || !link->qdisc[0] || IS_KIND(link->qdisc, "noqueue"))
        return;
    for (const struct qdisc *root = seen.list; root < seen.list + seen.count; root++)
        if (root->parent == TC_H_ROOT &&
            (root->state == QDISC_MISSING || strcmp(root->kind, link->qdisc) == 0))
            return;
    struct qdisc root = {.parent = TC_H_ROOT, .state = QDISC_MISSING, .present = 1 << DROPS};
    text_copy(root.kind, sizeof root.kind, link->qdisc);
    list_qdisc(reader, call, listing, &(struct visit){.qdisc = &root});
}

void qdisc_walk_free(struct qdisc_walk *walk)
{
    free(walk->visits);
    free(walk->visited);
}
