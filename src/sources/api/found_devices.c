#include "sources/api/found_devices.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/text.h"

#define FIRST_ID (UINT32_C(1) << 31)

struct found_device {
    struct device device;
    bool listed;
};

struct found_devices {
    struct found_device *list; /* in order of id */
    size_t count, capacity;
    size_t last_found; /* discovery passes tend to repeat their order */
    uint32_t next_id, end_id;
    bool started, ran_out;
    struct event_list events;
    struct device_list *latest;
    const struct device_list *links;
    char altnames[ALTNAMES_SIZE];
};

struct found_devices *found_devices_new(uint32_t number)
{
    struct found_devices *found_devices = xcalloc(1, sizeof *found_devices);
    found_devices->next_id = FIRST_ID + number * IDS_PER_TARGET;
    found_devices->end_id = found_devices->next_id + IDS_PER_TARGET;
    return found_devices;
}

void found_devices_name_target(struct found_devices *found_devices, const char *source,
                               const char *text)
{
    char *names = found_devices->altnames;
    /* One that is cut short could be taken for another. */
    if (snprintf(names, ALTNAMES_SIZE, "%s:%s", source, text) >= ALTNAMES_SIZE)
        memset(names, 0, ALTNAMES_SIZE);
}

void found_devices_free(struct found_devices *found_devices)
{
    if (!found_devices)
        return;
    event_list_free(&found_devices->events);
    device_list_unref(found_devices->latest);
    free(found_devices->list);
    free(found_devices);
}

void found_devices_begin(struct found_devices *found_devices, const struct device_list *links)
{
    found_devices->links = links;
}

const struct device_list *found_devices_links(const struct found_devices *found_devices)
{
    return found_devices->links;
}

struct event_list *found_devices_events(struct found_devices *found_devices)
{
    return &found_devices->events;
}

static struct found_device *find(struct found_devices *found_devices, uint64_t key, size_t from)
{
    for (size_t i = 0; key && i < found_devices->count; i++) {
        struct found_device *found = &found_devices->list[(from + i) % found_devices->count];
        if (found->device.key == key)
            return found;
    }
    return NULL;
}

static struct found_device *add_new(struct found_devices *found_devices,
                                    const struct found_device_info *entry)
{
    if (found_devices->next_id == found_devices->end_id) {
        if (!found_devices->ran_out)
            event_add(&found_devices->events, EVENT_OVERFLOW, entry->name,
                      "it and later devices are not watched, as %u have come and gone",
                      IDS_PER_TARGET)
                ->is_gap = true;
        found_devices->ran_out = true;
        return NULL;
    }
    struct found_device *found =
        APPEND(found_devices->list, found_devices->count, found_devices->capacity);
    found->device = (struct device){
        .id = found_devices->next_id++,
        .key = entry->key,
        .origin = ORIGIN_USERSPACE,
        .starts_at_zero = found_devices->started && entry->is_fresh,
        .up = entry->link != FOUND_NO_LINK,
        .carrier = entry->link == FOUND_LINK_UP,
    };
    memcpy(found->device.altnames, found_devices->altnames, ALTNAMES_SIZE);
    if (found_devices->started)
        event_add(&found_devices->events, EVENT_ADDED, entry->name, "appeared; counting from %s",
                  found->device.starts_at_zero ? "zero" : "its first reading");
    return found;
}

void found_devices_add(struct found_devices *found_devices, const struct found_device_info *entry)
{
    const struct found_device *parent = find(found_devices, entry->parent_key, 0);
    uint32_t parent_id = parent ? parent->device.id : entry->link_id;
    struct found_device *found = find(found_devices, entry->key, found_devices->last_found);
    if (!found && !(found = add_new(found_devices, entry)))
        return;
    found_devices->last_found = (size_t)(found - found_devices->list);
    found->listed = true;

    struct device *device = &found->device;
    bool carrier = entry->link == FOUND_LINK_UP;
    if (carrier != device->carrier) {
        if (entry->link != FOUND_NO_LINK)
            event_add(&found_devices->events, EVENT_CARRIER, entry->name, "carrier %s",
                      carrier ? "up" : "lost");
        device->carrier_losses += entry->link == FOUND_LINK_DOWN;
        device->revision++;
        device->restarts++;
    }
    device->up = device->ethernet = entry->link != FOUND_NO_LINK;
    device->carrier = carrier;
    device->is_over_ports = entry->is_over_ports;
    device->real_speed_mbit = entry->real_speed_mbit;
    device->parent_id = parent_id < device->id ? parent_id : 0;
    text_copy_ends(device->name, sizeof device->name, entry->name);
    text_copy(device->kind, sizeof device->kind, entry->category ? entry->category : "");
}

/* Padding that differed would only cost a new list. */
static bool is_as_before(const struct found_devices *found_devices)
{
    bool is_same = found_devices->latest && found_devices->latest->count == found_devices->count;
    for (size_t i = 0; is_same && i < found_devices->count; i++)
        is_same = memcmp((const char *)&found_devices->latest->devices[i],
                         (const char *)&found_devices->list[i].device, sizeof(struct device)) == 0;
    return is_same;
}

struct device_list *found_devices_end(struct found_devices *found_devices)
{
    size_t kept = 0;
    for (size_t i = 0; i < found_devices->count; i++) {
        struct found_device *found = &found_devices->list[i];
        if (found->listed)
            found_devices->list[kept++] = (struct found_device){.device = found->device};
        else
            event_add(&found_devices->events, EVENT_REMOVED, found->device.name,
                      "removed; what it counted after the last reading is unknown");
    }
    found_devices->count = kept;
    found_devices->started = true;
    if (!is_as_before(found_devices)) {
        device_list_unref(found_devices->latest);
        found_devices->latest = device_list_new(kept);
        for (size_t i = 0; i < kept; i++)
            memcpy(&found_devices->latest->devices[i], &found_devices->list[i].device,
                   sizeof(struct device));
    }
    return device_list_ref(found_devices->latest);
}
