/* The half of the monitor that follows devices as they come, change and go. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "monitor/monitor_internal.h"
#include "util/alloc.h"
#include "util/text.h"

void device_state_keep(struct device_state *device_state, const struct device *device)
{
    device_state->device = device_state->kept = xmemdup(device, sizeof *device);
}

static const struct device_details no_details;

/* Links of one kind share their details, unless the user states a speed. */
void monitor_take_details(const struct monitor *monitor, struct device_state *device_state,
                          struct source_remarks *remarks)
{
    if (monitor->config.speed_mbit && device_state->id != NO_DEVICE) {
        struct device_details details = remarks ? *remarks->details : no_details;
        details.speed_mbit = monitor->config.speed_mbit;
        details.speed_nominal = false;
        remarks_set(&device_state->details_owner,
                    (struct remarks_parts){"", &details, &(struct buffer){0}});
    } else if (remarks) {
        remarks_share(&device_state->details_owner, remarks);
    }
    device_state->details =
        device_state->details_owner ? device_state->details_owner->details : &no_details;
}

static int compare_id(const void *key, const void *element)
{
    uint32_t id = *(const uint32_t *)key;
    const struct device_state *device_state = element;
    return (id > device_state->id) - (id < device_state->id);
}

static struct device_state *find_device_state(const struct monitor *monitor, uint32_t id)
{
    if (monitor->device_state_count == 0)
        return NULL;
    return bsearch(&id, monitor->device_states, monitor->device_state_count,
                   sizeof *monitor->device_states, compare_id);
}

const struct device_state *monitor_device_state(const struct monitor *monitor, uint32_t id)
{
    return find_device_state(monitor, id);
}

const struct device_state *monitor_device_state_named(const struct monitor *monitor,
                                                      const char *name)
{
    for (size_t i = 0; i < monitor->device_state_count; i++) {
        const struct device_state *device_state = &monitor->device_states[i];
        if (device_state_is_live_device(device_state) && strcmp(device_state->label, name) == 0)
            return device_state;
    }
    return NULL;
}

const struct device_state *monitor_link_named(const struct monitor *monitor, const char *netns,
                                              const char *name)
{
    for (size_t i = 0; i < monitor->device_state_count; i++) {
        const struct device_state *link = &monitor->device_states[i];
        if (device_state_is_live_device(link) && strcmp(link->device->name, name) == 0 &&
            strcmp(link->netns, netns) == 0)
            return link;
    }
    return NULL;
}

const struct device_state *monitor_main_link(const struct monitor *monitor, uint32_t netns_id)
{
    const struct device_state *best = NULL;
    for (size_t i = 0, best_rank = 0; i < monitor->device_state_count; i++) {
        const struct device_state *link = &monitor->device_states[i];
        size_t rank = 1U + 4U * !link->removed + 2U * link->device->up +
                      (strcmp(link->device->kind, "loopback") != 0);
        if (device_state_name(link) && link->device->netns_id == netns_id && rank > best_rank) {
            best = link;
            best_rank = rank;
        }
    }
    return best;
}

struct device_state *monitor_find_or_add_device(struct monitor *monitor, uint32_t id)
{
    struct device_state *device_state = find_device_state(monitor, id);
    if (device_state)
        return device_state;
    device_state =
        APPEND(monitor->device_states, monitor->device_state_count, monitor->device_state_capacity);
    for (; device_state > monitor->device_states && device_state[-1].id > id; device_state--)
        *device_state = device_state[-1];
    *device_state = (struct device_state){.id = id};
    device_state_keep(device_state, &(struct device){.id = id});
    device_state->appeared_at = monitor->time;
    monitor_take_details(monitor, device_state, NULL);
    return device_state;
}

static void give_name(struct monitor *monitor, struct device_state *taker, const char *name)
{
    for (size_t i = 0; i < monitor->device_state_count; i++) {
        struct device_state *old = &monitor->device_states[i];
        if (!old->removed || strcmp(old->label, name) != 0)
            continue;
        old->revision++;
        size_t length = strlen(old->label);
        snprintf(old->label + length, sizeof old->label - length, " (%s %u)",
                 old->device->ifindex ? "ifindex" : "number",
                 old->device->ifindex ? (unsigned)old->device->ifindex
                                      : old->device->id % IDS_PER_TARGET);
    }
    text_copy(taker->label, sizeof taker->label, name);
}

static void follow_name(struct monitor *monitor, struct device_state *device_state,
                        const struct device *device)
{
    const struct device *netns =
        device->netns_id ? device_list_find(monitor->devices, device->netns_id) : NULL;
    char label[sizeof device_state->label];
    bool is_inside = netns && netns != device;
    text_copy(device_state->netns, sizeof device_state->netns, netns ? netns->name : "");
    snprintf(label, sizeof label, "%s%s%.*s", is_inside ? netns->name : "", is_inside ? "/" : "",
             is_inside ? LINK_WORD_SIZE : DEVICE_NAME_SIZE, device->name);
    if (strcmp(device_state->label, label) != 0)
        give_name(monitor, device_state, label);
    monitor->has_namespaces |= netns != NULL;
}

static enum device_worth worth_of(const struct device_state *device_state)
{
    enum device_worth worth = COUNTED_NOTHING;
    for (const struct source_track *track = device_state->tracks;
         track < device_state->tracks + device_state->track_count; track++) {
        for (size_t i = 0; i < track_stat_count(track); i++) {
            if (!(track_since(track, 0, i).flags & STAT_CHANGED))
                continue;
            if (track_decl(track, i)->trouble)
                return COUNTED_TROUBLE;
            worth = COUNTED_TRAFFIC;
        }
    }
    return worth;
}

/* The namespace that a link is in, if that has gone. The two are kept and forgotten together. */
static struct device_state *gone_namespace_of(const struct monitor *monitor,
                                              const struct device_state *link)
{
    struct device_state *netns =
        link->device->netns_id ? find_device_state(monitor, link->device->netns_id) : NULL;
    return netns && netns != link && netns->removed && device_is_namespace(netns->device) ? netns
                                                                                          : NULL;
}

static bool may_be_forgotten(const struct monitor *monitor, const struct device_state *device_state)
{
    return device_state->removed && !gone_namespace_of(monitor, device_state);
}

/* Returns how many went. */
static size_t drop_device_states(struct monitor *monitor, uint32_t id, bool is_namespace)
{
    size_t count = monitor->device_state_count;
    monitor->device_state_count = 0;
    for (struct device_state *at = monitor->device_states; at < monitor->device_states + count;
         at++) {
        if (at->device->id == id || (is_namespace && at->device->netns_id == id && at->removed))
            device_state_clear(at);
        else if (at != &monitor->device_states[monitor->device_state_count++])
            monitor->device_states[monitor->device_state_count - 1] = *at;
    }
    return count - monitor->device_state_count;
}

/* The oldest of those that are worth least. Returns how many went with it, itself included. */
static size_t forget_one_removed(struct monitor *monitor, struct event_list *events)
{
    struct device_state *end = monitor->device_states + monitor->device_state_count;
    struct device_state *victim = monitor->device_states;
    while (!may_be_forgotten(monitor, victim))
        victim++;
    for (struct device_state *next = victim; next < end && victim->worth; next++)
        if (next->worth < victim->worth && may_be_forgotten(monitor, next))
            victim = next;
    if (victim->worth)
        event_add(
            events, EVENT_OVERFLOW, victim->device->netns_id ? victim->label : victim->device->name,
            "its counts are forgotten, but not its losses, as only %d removed devices are kept",
            MAX_REMOVED_DEVICES);
    for (size_t mark = 0; mark < monitor->mark_count; mark++) {
        struct forgotten_losses *kept = &monitor->marks[mark].forgotten;
        kept->devices += victim->worth && victim->removed_at > monitor->marks[mark].time;
        if (monitor->config.keep_losses)
            monitor->config.keep_losses(kept, monitor, mark, victim);
    }
    return drop_device_states(monitor, victim->device->id, device_is_namespace(victim->device));
}

static void end_device_state(const struct monitor *monitor, struct device_state *device_state)
{
    device_state->revision++;
    device_state->removed = true;
    device_state->removed_at = monitor->time;
    device_state->worth = worth_of(device_state);
    struct device_state *netns = gone_namespace_of(monitor, device_state);
    if (netns && netns->worth < device_state->worth)
        netns->worth = device_state->worth;
    for (size_t at = 0; at < device_state->track_count; at++)
        device_state->tracks[at].ended = true;
    for (size_t at = 0; device_state_any_track(device_state, at); at++)
        history_stop(device_state_any_track(device_state, at)->history, &monitor->clock);
}

static void follow_topology(const struct monitor *monitor, struct device_state *device_state)
{
    struct link_topology now =
        device_list_topology(monitor->devices, device_link_key(device_state->device));
    struct link_topology *kept = &device_state->topology;
    if (!now.ifindex)
        return;
    if (now.master && (now.master != kept->master || device_state->has_left_master))
        device_state->joined_master_at = monitor->time;
    device_state->has_left_master = kept->master && !now.master;
    now.master = now.master ? now.master : kept->master;
    now.peer = now.peer ? now.peer : kept->peer;
    *kept = now;
}

void monitor_follow_devices(struct monitor *monitor, struct frame *frame)
{
    size_t removed = 0;
    for (size_t i = 0; i < monitor->device_state_count; i++) {
        struct device_state *device_state = &monitor->device_states[i];
        if (device_state->id == NO_DEVICE || device_list_find(frame->devices, device_state->id))
            continue;
        if (!device_state->kept)
            device_state_keep(device_state, device_state->device);
        removed++;
        if (!device_state->removed)
            end_device_state(monitor, device_state);
    }
    for (size_t gone = 0; gone + MAX_REMOVED_DEVICES < removed;)
        gone += forget_one_removed(monitor, &frame->events);
    for (size_t i = 0; i < frame->devices->count; i++) {
        const struct device *device = &frame->devices->devices[i];
        struct device_state *device_state = monitor_find_or_add_device(monitor, device->id);
        follow_name(monitor, device_state, device);
        free(device_state->kept);
        device_state->kept = NULL;
        device_state->device = device;
        /* At once, as a later device of this frame may take its name. */
        device_state->removed |= device->is_removed;
        follow_topology(monitor, device_state);
        device_state->revision++;
    }
}

void monitor_end_removed_devices(struct monitor *monitor, const struct device_list *devices)
{
    for (size_t i = 0; i < devices->count; i++)
        if (devices->devices[i].is_removed)
            end_device_state(monitor, find_device_state(monitor, devices->devices[i].id));
}
