#include "sources/links/link_table.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/buffer.h"
#include "util/text.h"

enum { LISTED_NAMES_SIZE = 800, MAX_REMOVED = 4096, PEER_LOOKS = 2 };

/* The first link counters. */
enum { RX_PACKETS, TX_PACKETS, RX_BYTES, TX_BYTES, TRAFFIC_COUNTERS };

struct entry {
    struct device device; /* id 0 while unwatched */
    struct link_topology topology;
    uint32_t carrier_changes;
    bool listed;
    unsigned peer_looks; /* that are still to come */
    /* A link that is being deleted no longer tells these, so they are the last that it did. */
    int peer;
    char qdisc[LINK_WORD_SIZE];
};

struct removal {
    struct device device; /* id 0 if it was not watched */
    struct removed_link last;
    int peer;
};

struct link_table {
    struct targets targets;
    bool *target_matched;
    struct entry *entries; /* in order of ifindex */
    size_t count, capacity;
    struct removal *removals; /* in the order that they happened */
    size_t removal_count, removal_capacity, removals_in_snapshot;
    bool has_lost_removals;
    uint32_t own_last_id, *last_id, last_serial;
    bool is_in_new_namespace, has_peers_to_find;
    bool started;                 /* what appears from now on is an event */
    struct device_list *snapshot; /* NULL once out of date */
    struct event_list events;
};

struct link_table *link_table_new(struct targets targets)
{
    struct link_table *table = xcalloc(1, sizeof *table);
    table->targets = targets;
    table->last_id = &table->own_last_id;
    table->target_matched = xcalloc(targets.count, sizeof *table->target_matched);
    return table;
}

void link_table_join(struct link_table *table, uint32_t *last_id, bool is_new)
{
    table->last_id = last_id;
    table->is_in_new_namespace = is_new;
}

static void outdate_snapshot(struct link_table *table)
{
    device_list_unref(table->snapshot);
    table->snapshot = NULL;
}

void link_table_free(struct link_table *table)
{
    if (!table)
        return;
    outdate_snapshot(table);
    event_list_free(&table->events);
    free(table->target_matched);
    free(table->entries);
    free(table->removals);
    free(table);
}

/* Where this ifindex is, or belongs. */
static size_t position_of(const struct link_table *table, int ifindex)
{
    size_t low = 0;
    size_t high = table->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (table->entries[middle].device.ifindex < ifindex)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool holds(const struct link_table *table, size_t position, int ifindex)
{
    return position < table->count && table->entries[position].device.ifindex == ifindex;
}

static bool pattern_matches(const char *pattern, const char *name)
{
    return strcmp(pattern, name) == 0 || fnmatch(pattern, name, 0) == 0;
}

static bool is_target(struct link_table *table, const struct link_report *report)
{
    bool wanted = table->targets.count == 0;
    for (size_t i = 0; i < table->targets.count; i++) {
        const char *pattern = table->targets.patterns[i];
        bool matches = pattern_matches(pattern, report->device.name);
        for (const char *name = report->altnames; name && *name; name += strlen(name) + 1)
            matches |= pattern_matches(pattern, name);
        table->target_matched[i] |= matches;
        wanted |= matches;
    }
    return wanted;
}

static bool matches_a_target(const struct link_table *table, const char *name)
{
    for (size_t i = 0; i < table->targets.count; i++)
        if (pattern_matches(table->targets.patterns[i], name))
            return true;
    return false;
}

static void keep_altnames(const struct link_table *table, const char *altnames, char *kept)
{
    size_t length = 0;
    for (int of_targets = 1; of_targets >= 0; of_targets--)
        for (const char *name = altnames; name && *name; name += strlen(name) + 1)
            if (matches_a_target(table, name) == of_targets &&
                length + (length > 0) + strlen(name) < ALTNAMES_SIZE)
                length += (size_t)snprintf(kept + length, ALTNAMES_SIZE - length, "%s%s",
                                           length ? "\n" : "", name);
}

static void announce_changes(struct event_list *events, const struct entry *old,
                             const struct entry *now)
{
    const struct device *was = &old->device;
    const struct device *is = &now->device;
    uint32_t carrier_changes = now->carrier_changes - old->carrier_changes;
    if (strcmp(was->name, is->name) != 0)
        event_add(events, EVENT_RENAMED, is->name, "renamed from %s", was->name);
    if (was->up != is->up)
        event_add(events, EVENT_LINK, is->name, "set %s", is->up ? "up" : "down");
    if (was->carrier != is->carrier)
        event_add(events, EVENT_CARRIER, is->name, "carrier %s", is->carrier ? "up" : "lost");
    else if (carrier_changes >= 2 && is->up)
        event_add(events, EVENT_CARRIER, is->name, "carrier changed %u times", carrier_changes);
    if (was->mtu != is->mtu)
        event_add(events, EVENT_LINK, is->name, "MTU changed from %u to %u", was->mtu, is->mtu);
}

static struct entry *insert_entry(struct link_table *table, size_t position)
{
    (void)APPEND(table->entries, table->count, table->capacity);
    struct entry *entry = &table->entries[position];
    memmove(entry + 1, entry, (table->count - 1 - position) * sizeof *entry);
    return entry;
}

static void keep_far_end(struct entry *now, const struct device *was)
{
    if (now->topology.peer)
        return;
    /* The kernel stops telling of the other end once either is being deleted. */
    if (!now->device.far_ifindex) {
        now->device.far_ifindex = was->far_ifindex;
        now->device.far_nsid = was->far_nsid;
    }
    if (now->device.far_ifindex) {
        memcpy(now->device.peer_netns, was->peer_netns, sizeof was->peer_netns);
        memcpy(now->device.peer_name, was->peer_name, sizeof was->peer_name);
    }
}

static void plan_peer_looks(struct link_table *table, struct entry *entry)
{
    const struct device *link = &entry->device;
    if (!link->id || !link->far_ifindex || !device_is_paired(link) || table->targets.knows_peers)
        return;
    entry->peer_looks = PEER_LOOKS;
    table->has_peers_to_find = true;
}

static bool starts_at_zero(const struct link_table *table, const struct link_report *report)
{
    return table->started
               ? report->unused
               : table->is_in_new_namespace && device_counts_in_software(&report->device);
}

void link_table_update(struct link_table *table, const struct link_report *report)
{
    size_t position = position_of(table, report->device.ifindex);
    struct entry now = {report->device,
                        link_topology_of(&report->device, report->master, report->link),
                        report->carrier_changes, .listed = true};
    now.device.carrier_changes = report->carrier_changes;
    keep_altnames(table, report->altnames, now.device.altnames);
    now.peer = now.topology.peer;
    if (report->qdisc && strcmp(report->qdisc, "noop") != 0)
        text_copy(now.qdisc, sizeof now.qdisc, report->qdisc);
    struct entry *entry;
    if (holds(table, position, report->device.ifindex)) {
        entry = &table->entries[position];
        const struct device *was = &entry->device;
        bool restarted = was->up != now.device.up || was->carrier != now.device.carrier ||
                         entry->carrier_changes != now.carrier_changes;
        if (!now.peer)
            now.peer = entry->peer;
        if (!now.qdisc[0])
            memcpy(now.qdisc, entry->qdisc, sizeof now.qdisc);
        keep_far_end(&now, was);
        now.device.id = was->id;
        now.device.starts_at_zero = was->starts_at_zero;
        now.device.revision = was->revision + (!report->polled || restarted);
        /* A link that has been down may come up at another speed. */
        now.device.real_speed_mbit = restarted ? 0 : was->real_speed_mbit;
        uint32_t changes = now.carrier_changes - entry->carrier_changes;
        bool lost_carrier = was->carrier && !now.device.carrier;
        now.device.carrier_losses =
            was->carrier_losses + (changes ? (changes + was->carrier) / 2 : lost_carrier);
        now.device.restarts = was->restarts + restarted;
        if (was->id)
            announce_changes(&table->events, entry, &now);
    } else {
        entry = insert_entry(table, position);
        /* One that moved in from another namespace brings its old counts along. */
        now.device.starts_at_zero = starts_at_zero(table, report);
    }
    /* Once watched, a device stays so under any name. */
    if (is_target(table, report) && !now.device.id) {
        now.device.id = ++*table->last_id;
        if (table->started)
            event_add(&table->events, EVENT_ADDED, now.device.name,
                      "appeared as ifindex %d; counting from %s", now.device.ifindex,
                      now.device.starts_at_zero ? "zero" : "its first reading");
    }
    plan_peer_looks(table, &now);
    *entry = now;
    outdate_snapshot(table);
}

/*
 * A veth reads most of its traffic from its peer's counters, and deletion parts the two before
 * either is announced. Each then lacks just what the other has in the opposite direction.
 */
static void join_veth_ends(struct link_table *table, struct removal *end)
{
    end->last.lacks_traffic = true;
    for (struct removal *other = end; other-- > table->removals;) {
        if (!other->last.lacks_traffic ||
            (other->device.ifindex != end->peer && other->peer != end->device.ifindex))
            continue;
        const struct removed_link own = end->last;
        for (size_t i = 0; i < TRAFFIC_COUNTERS; i++)
            end->last.counters[i] += other->last.counters[i ^ 1];
        for (size_t i = 0; i < TRAFFIC_COUNTERS; i++)
            other->last.counters[i] += own.counters[i ^ 1];
        end->last.lacks_traffic = other->last.lacks_traffic = false;
        return;
    }
}

/* False if there is no room. */
static bool keep_removal(struct link_table *table, const struct entry *entry,
                         const struct removed_link *last, bool has_moved)
{
    if (table->removal_count == MAX_REMOVED) {
        if (entry->device.id && !table->has_lost_removals)
            event_add(&table->events, EVENT_OVERFLOW, NULL,
                      "links were removed too fast, and the last counts of some are lost")
                ->is_gap = true;
        table->has_lost_removals |= entry->device.id != 0;
        return false;
    }
    struct removal *removal =
        APPEND(table->removals, table->removal_count, table->removal_capacity);
    *removal = (struct removal){entry->device, *last, entry->peer};
    removal->device.is_removed = true;
    removal->last.id = entry->device.id;
    removal->last.ifindex = entry->device.ifindex;
    memcpy(removal->last.qdisc, entry->qdisc, sizeof entry->qdisc);
    if (!has_moved && strcmp(entry->device.kind, "veth") == 0)
        join_veth_ends(table, removal);
    return true;
}

void link_table_remove(struct link_table *table, int ifindex, const struct removed_link *last,
                       bool has_moved)
{
    size_t position = position_of(table, ifindex);
    if (!holds(table, position, ifindex))
        return;
    struct entry *entry = &table->entries[position];
    bool is_kept = last && table->started && keep_removal(table, entry, last, has_moved);
    if (entry->device.id)
        event_add(&table->events, EVENT_REMOVED, entry->device.name,
                  "removed or moved to another namespace (was ifindex %d)%s", ifindex,
                  is_kept ? "" : "; what it counted after the last reading is unknown");
    memmove(entry, entry + 1, (--table->count - position) * sizeof *entry);
    outdate_snapshot(table);
}

void link_table_forget_removed(struct link_table *table)
{
    if (table->removals_in_snapshot == 0)
        return;
    table->removal_count -= table->removals_in_snapshot;
    memmove(table->removals, table->removals + table->removals_in_snapshot,
            table->removal_count * sizeof *table->removals);
    table->removals_in_snapshot = 0;
    table->has_lost_removals = false;
    outdate_snapshot(table);
}

void link_table_set_filtering(struct link_table *table, int ifindex, bool filters_frames)
{
    size_t position = position_of(table, ifindex);
    if (!holds(table, position, ifindex) ||
        table->entries[position].device.filters_frames == filters_frames)
        return;
    table->entries[position].device.filters_frames = filters_frames;
    outdate_snapshot(table);
}

struct far_peer *link_table_take_far_peers(struct link_table *table, size_t *count)
{
    struct far_peer *peers = NULL;
    size_t capacity = *count = 0;
    for (size_t i = 0; table->has_peers_to_find && i < table->count; i++) {
        struct entry *entry = &table->entries[i];
        if (!entry->peer_looks)
            continue;
        entry->peer_looks--;
        *APPEND(peers, *count, capacity) = (struct far_peer){
            entry->device.ifindex, entry->device.far_ifindex, .nsid = entry->device.far_nsid};
    }
    table->has_peers_to_find = *count > 0;
    return peers;
}

bool link_table_has_peers_to_find(const struct link_table *table)
{
    return table->has_peers_to_find;
}

void link_table_set_peer(struct link_table *table, const struct far_peer *peer)
{
    size_t position = position_of(table, peer->ifindex);
    if (!holds(table, position, peer->ifindex) || !peer->netns[0])
        return;
    struct device *link = &table->entries[position].device;
    if (strcmp(link->peer_netns, peer->netns) == 0 && strcmp(link->peer_name, peer->name) == 0)
        return;
    text_copy(link->peer_netns, sizeof link->peer_netns, peer->netns);
    text_copy(link->peer_name, sizeof link->peer_name, peer->name);
    outdate_snapshot(table);
}

void link_table_set_speed(struct link_table *table, const struct device *device, uint32_t mbit)
{
    size_t position = position_of(table, device->ifindex);
    if (!holds(table, position, device->ifindex))
        return;
    struct device *present = &table->entries[position].device;
    if (present->id == device->id && present->revision == device->revision) {
        present->real_speed_mbit = mbit;
        outdate_snapshot(table);
    }
}

void link_table_begin_listing(struct link_table *table)
{
    for (size_t i = 0; i < table->count; i++)
        table->entries[i].listed = false;
}

void link_table_end_listing(struct link_table *table, bool complete)
{
    for (size_t i = table->count; complete && i-- > 0;)
        if (!table->entries[i].listed)
            link_table_remove(table, table->entries[i].device.ifindex, NULL, false);
}

int link_table_check_targets(const struct link_table *table, bool globs_may_wait,
                             struct error *error)
{
    for (size_t i = 0; i < table->targets.count; i++) {
        const char *pattern = table->targets.patterns[i];
        bool is_glob = strpbrk(pattern, "*?[") != NULL;
        if (table->target_matched[i] || table->targets.may_be_elsewhere ||
            (is_glob && globs_may_wait))
            continue;
        struct buffer names = {0};
        size_t shown = 0;
        for (; shown < table->count && names.length < LISTED_NAMES_SIZE; shown++)
            buffer_printf(&names, "%s%s", shown ? ", " : "", table->entries[shown].device.name);
        if (shown < table->count)
            buffer_printf(&names, " and %zu more", table->count - shown);
        error_set(error, "no interface %s '%.128s'; this network namespace has: %s",
                  is_glob ? "matches" : "is called", pattern, buffer_text(&names));
        buffer_free(&names);
        return -1;
    }
    return 0;
}

static int compare_id(const void *a, const void *b)
{
    const struct device *left = a;
    const struct device *right = b;
    return (left->id > right->id) - (left->id < right->id);
}

static int compare_removed(const void *a, const void *b)
{
    const struct removed_link *left = a;
    const struct removed_link *right = b;
    return (left->id > right->id) - (left->id < right->id);
}

/* They go at the end of the list's devices. */
static void list_removed(struct link_table *table, struct device_list *list)
{
    table->removals_in_snapshot = table->removal_count;
    if (list->removed_count == 0)
        return;
    list->removed = xcalloc(list->removed_count, sizeof *list->removed);
    struct device *devices = list->devices + list->count - list->removed_count;
    for (size_t i = 0, out = 0; i < table->removal_count; i++) {
        if (!table->removals[i].device.id)
            continue;
        devices[out] = table->removals[i].device;
        list->removed[out++] = table->removals[i].last;
    }
    qsort(list->removed, list->removed_count, sizeof *list->removed, compare_removed);
}

static struct device_list *list_watched(struct link_table *table)
{
    size_t watched = 0;
    size_t removed = 0;
    for (size_t i = 0; i < table->count; i++)
        watched += table->entries[i].device.id != 0;
    for (size_t i = 0; i < table->removal_count; i++)
        removed += table->removals[i].device.id != 0;
    struct device_list *list = device_list_new(watched + removed);
    list->serial = ++table->last_serial;
    list->unwatched = table->count - watched;
    list->removed_count = removed;
    list->topologies = xcalloc(table->count, sizeof *list->topologies);
    list->labels = xcalloc(table->count, sizeof *list->labels);
    list->topology_count = table->count;
    for (size_t i = 0, out = 0; i < table->count; i++) {
        list->topologies[i] = table->entries[i].topology;
        struct device *device = &table->entries[i].device;
        list->labels[i] = (struct link_label){.is_watched = device->id != 0,
                                              .is_ifb = strcmp(device->kind, "ifb") == 0};
        text_copy(list->labels[i].name, sizeof list->labels[i].name, device->name);
        size_t peer = position_of(table, table->entries[i].topology.peer);
        if (holds(table, peer, table->entries[i].topology.peer))
            text_copy(device->peer_name, sizeof device->peer_name,
                      table->entries[peer].device.name);
        if (device->id)
            list->devices[out++] = *device;
        else
            device->starts_at_zero = false; /* if it is watched later, a mark may lie between */
    }
    list_removed(table, list);
    qsort(list->devices, list->count, sizeof list->devices[0], compare_id);
    return list;
}

struct device_list *link_table_snapshot(struct link_table *table, struct event_list *events)
{
    if (!table->snapshot)
        table->snapshot = list_watched(table);
    table->started = true;
    event_list_take(events, &table->events);
    return device_list_ref(table->snapshot);
}
