#include "sources/api/roster.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/text.h"

#define FIRST_ID (UINT32_C(1) << 31)

struct member {
    struct device device;
    bool listed;
};

struct roster {
    struct member *members; /* in order of id */
    size_t count, capacity;
    size_t last_found; /* surveys tend to repeat their order */
    uint32_t next_id, end_id;
    bool started, ran_out;
    struct event_list events;
    struct device_list *latest;
};

struct roster *roster_new(uint32_t number)
{
    struct roster *roster = xcalloc(1, sizeof *roster);
    roster->next_id = FIRST_ID + number * IDS_PER_TARGET;
    roster->end_id = roster->next_id + IDS_PER_TARGET;
    return roster;
}

void roster_free(struct roster *roster)
{
    if (!roster)
        return;
    event_list_free(&roster->events);
    device_list_unref(roster->latest);
    free(roster->members);
    free(roster);
}

struct event_list *roster_events(struct roster *roster)
{
    return &roster->events;
}

static struct member *find(struct roster *roster, uint64_t key, size_t from)
{
    for (size_t i = 0; key && i < roster->count; i++) {
        struct member *member = &roster->members[(from + i) % roster->count];
        if (member->device.key == key)
            return member;
    }
    return NULL;
}

static struct member *admit(struct roster *roster, const struct roster_entry *entry)
{
    if (roster->next_id == roster->end_id) {
        if (!roster->ran_out)
            event_add(&roster->events, EVENT_OVERFLOW, entry->name,
                      "it and later devices are not watched, as %u have come and gone",
                      IDS_PER_TARGET);
        roster->ran_out = true;
        return NULL;
    }
    struct member *member = APPEND(roster->members, roster->count, roster->capacity);
    member->device = (struct device){
        .id = roster->next_id++,
        .key = entry->key,
        .origin = ORIGIN_USERSPACE,
        .born = roster->started && entry->is_fresh,
        .up = entry->link != ROSTER_NO_LINK,
        .carrier = entry->link == ROSTER_LINK_UP,
    };
    if (roster->started)
        event_add(&roster->events, EVENT_ADDED, entry->name, "appeared; counting from %s",
                  member->device.born ? "zero" : "its first reading");
    return member;
}

void roster_add(struct roster *roster, const struct roster_entry *entry)
{
    const struct member *parent = find(roster, entry->parent_key, 0);
    uint32_t parent_id = parent ? parent->device.id : 0;
    struct member *member = find(roster, entry->key, roster->last_found);
    if (!member && !(member = admit(roster, entry)))
        return;
    roster->last_found = (size_t)(member - roster->members);
    member->listed = true;

    struct device *device = &member->device;
    bool carrier = entry->link == ROSTER_LINK_UP;
    if (carrier != device->carrier) {
        if (entry->link != ROSTER_NO_LINK)
            event_add(&roster->events, EVENT_CARRIER, entry->name, "carrier %s",
                      carrier ? "up" : "lost");
        device->carrier_losses += entry->link == ROSTER_LINK_DOWN;
        device->revision++;
        device->restarts++;
    }
    device->up = device->ethernet = entry->link != ROSTER_NO_LINK;
    device->carrier = carrier;
    device->is_over_ports = entry->is_over_ports;
    device->real_speed_mbit = entry->real_speed_mbit;
    device->parent_id = parent_id < device->id ? parent_id : 0;
    text_copy_ends(device->name, sizeof device->name, entry->name);
    text_copy(device->kind, sizeof device->kind, entry->category ? entry->category : "");
}

/* Padding that differed would only cost a new list. */
static bool is_as_before(const struct roster *roster)
{
    bool is_same = roster->latest && roster->latest->count == roster->count;
    for (size_t i = 0; is_same && i < roster->count; i++)
        is_same = memcmp((const char *)&roster->latest->devices[i],
                         (const char *)&roster->members[i].device, sizeof(struct device)) == 0;
    return is_same;
}

struct device_list *roster_end_survey(struct roster *roster)
{
    size_t kept = 0;
    for (size_t i = 0; i < roster->count; i++) {
        struct member *member = &roster->members[i];
        if (member->listed)
            roster->members[kept++] = (struct member){.device = member->device};
        else
            event_add(&roster->events, EVENT_REMOVED, member->device.name,
                      "removed; what it counted after the last reading is unknown");
    }
    roster->count = kept;
    roster->started = true;
    if (!is_as_before(roster)) {
        device_list_unref(roster->latest);
        roster->latest = device_list_new(kept);
        for (size_t i = 0; i < kept; i++)
            memcpy(&roster->latest->devices[i], &roster->members[i].device, sizeof(struct device));
    }
    return device_list_ref(roster->latest);
}
