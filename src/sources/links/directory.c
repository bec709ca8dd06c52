#include "sources/links/directory.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/buffer.h"

enum { LISTED_NAMES_SIZE = 800 };

struct entry {
    struct device device; /* id 0 while unwatched */
    struct device_tie tie;
    uint32_t carrier_changes;
    bool listed;
};

struct directory {
    struct targets targets;
    bool *target_matched;
    struct entry *entries; /* in order of ifindex */
    size_t count, capacity;
    uint32_t last_id;
    bool started;                 /* what appears from now on is changes */
    struct device_list *snapshot; /* NULL once out of date */
    struct event_list events;
};

struct directory *directory_new(struct targets targets)
{
    struct directory *directory = xcalloc(1, sizeof *directory);
    directory->targets = targets;
    directory->target_matched = xcalloc(targets.count, sizeof *directory->target_matched);
    return directory;
}

static void outdate_snapshot(struct directory *directory)
{
    device_list_unref(directory->snapshot);
    directory->snapshot = NULL;
}

void directory_free(struct directory *directory)
{
    if (!directory)
        return;
    outdate_snapshot(directory);
    event_list_free(&directory->events);
    free(directory->target_matched);
    free(directory->entries);
    free(directory);
}

/* Where this ifindex is, or belongs. */
static size_t position_of(const struct directory *directory, int ifindex)
{
    size_t low = 0;
    size_t high = directory->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (directory->entries[middle].device.ifindex < ifindex)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool holds(const struct directory *directory, size_t position, int ifindex)
{
    return position < directory->count && directory->entries[position].device.ifindex == ifindex;
}

static bool pattern_matches(const char *pattern, const char *name)
{
    return strcmp(pattern, name) == 0 || fnmatch(pattern, name, 0) == 0;
}

static bool is_target(struct directory *directory, const struct link_report *report)
{
    bool wanted = directory->targets.count == 0;
    for (size_t i = 0; i < directory->targets.count; i++) {
        const char *pattern = directory->targets.patterns[i];
        bool matches = pattern_matches(pattern, report->device.name);
        for (const char *name = report->altnames; name && *name; name += strlen(name) + 1)
            matches |= pattern_matches(pattern, name);
        directory->target_matched[i] |= matches;
        wanted |= matches;
    }
    return wanted;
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

static struct entry *insert_entry(struct directory *directory, size_t position)
{
    (void)APPEND(directory->entries, directory->count, directory->capacity);
    struct entry *entry = &directory->entries[position];
    memmove(entry + 1, entry, (directory->count - 1 - position) * sizeof *entry);
    return entry;
}

void directory_update(struct directory *directory, const struct link_report *report)
{
    size_t position = position_of(directory, report->device.ifindex);
    struct entry now = {report->device,
                        device_tie_of(&report->device, report->master, report->link),
                        report->carrier_changes, .listed = true};
    struct entry *entry;
    if (holds(directory, position, report->device.ifindex)) {
        entry = &directory->entries[position];
        const struct device *was = &entry->device;
        bool restarted = was->up != now.device.up || was->carrier != now.device.carrier ||
                         entry->carrier_changes != now.carrier_changes;
        now.device.id = was->id;
        now.device.born = was->born;
        now.device.revision = was->revision + (!report->polled || restarted);
        /* A link that has been down may come up at another speed. */
        now.device.real_speed_mbit = restarted ? 0 : was->real_speed_mbit;
        uint32_t changes = now.carrier_changes - entry->carrier_changes;
        bool lost_carrier = was->carrier && !now.device.carrier;
        now.device.carrier_losses =
            was->carrier_losses + (changes ? (changes + was->carrier) / 2 : lost_carrier);
        now.device.restarts = was->restarts + restarted;
        if (was->id)
            announce_changes(&directory->events, entry, &now);
    } else {
        entry = insert_entry(directory, position);
        /* One that moved in from another namespace brings its old counts along. */
        now.device.born = directory->started && report->unused;
    }
    /* Once watched, a device stays so under any name. */
    if (is_target(directory, report) && !now.device.id) {
        now.device.id = ++directory->last_id;
        if (directory->started)
            event_add(&directory->events, EVENT_ADDED, now.device.name,
                      "appeared as ifindex %d; counting from %s", now.device.ifindex,
                      now.device.born ? "zero" : "its first reading");
    }
    *entry = now;
    outdate_snapshot(directory);
}

void directory_remove(struct directory *directory, int ifindex)
{
    size_t position = position_of(directory, ifindex);
    if (!holds(directory, position, ifindex))
        return;
    struct entry *entry = &directory->entries[position];
    if (entry->device.id)
        event_add(&directory->events, EVENT_REMOVED, entry->device.name,
                  "removed or moved to another namespace (was ifindex %d); what it counted after "
                  "the last reading is unknown",
                  ifindex);
    memmove(entry, entry + 1, (--directory->count - position) * sizeof *entry);
    outdate_snapshot(directory);
}

void directory_set_speed(struct directory *directory, const struct device *device, uint32_t mbit)
{
    size_t position = position_of(directory, device->ifindex);
    if (!holds(directory, position, device->ifindex))
        return;
    struct device *present = &directory->entries[position].device;
    if (present->id == device->id && present->revision == device->revision) {
        present->real_speed_mbit = mbit;
        outdate_snapshot(directory);
    }
}

void directory_begin_listing(struct directory *directory)
{
    for (size_t i = 0; i < directory->count; i++)
        directory->entries[i].listed = false;
}

void directory_end_listing(struct directory *directory, bool complete)
{
    for (size_t i = directory->count; complete && i-- > 0;)
        if (!directory->entries[i].listed)
            directory_remove(directory, directory->entries[i].device.ifindex);
}

int directory_check_targets(const struct directory *directory, bool globs_may_wait,
                            struct error *error)
{
    for (size_t i = 0; i < directory->targets.count; i++) {
        const char *pattern = directory->targets.patterns[i];
        bool is_glob = strpbrk(pattern, "*?[") != NULL;
        if (directory->target_matched[i] || (is_glob && globs_may_wait))
            continue;
        struct buffer names = {0};
        size_t shown = 0;
        for (; shown < directory->count && names.length < LISTED_NAMES_SIZE; shown++)
            buffer_printf(&names, "%s%s", shown ? ", " : "", directory->entries[shown].device.name);
        if (shown < directory->count)
            buffer_printf(&names, " and %zu more", directory->count - shown);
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

static struct device_list *list_watched(struct directory *directory)
{
    size_t watched = 0;
    for (size_t i = 0; i < directory->count; i++)
        watched += directory->entries[i].device.id != 0;
    struct device_list *list = device_list_new(watched);
    list->unwatched = directory->count - watched;
    list->ties = xcalloc(directory->count, sizeof *list->ties);
    list->tie_count = directory->count;
    for (size_t i = 0, out = 0; i < directory->count; i++) {
        list->ties[i] = directory->entries[i].tie;
        struct device *device = &directory->entries[i].device;
        if (device->id)
            list->devices[out++] = *device;
        else
            device->born = false; /* if it is watched later, a mark may lie between */
    }
    qsort(list->devices, list->count, sizeof list->devices[0], compare_id);
    return list;
}

struct device_list *directory_snapshot(struct directory *directory, struct event_list *events)
{
    if (!directory->snapshot)
        directory->snapshot = list_watched(directory);
    directory->started = true;
    event_list_take(events, &directory->events);
    return device_list_ref(directory->snapshot);
}
