#include "monitor/monitor.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/clock.h"
#include "util/text.h"

static void keep_device(struct device_state *device_state, const struct device *device)
{
    device_state->device = device_state->kept = xmemdup(device, sizeof *device);
}

static const struct device_details no_details;

/* `remarks` may be NULL. Links of one kind share their details, unless the user states a speed. */
static void take_details(const struct monitor *monitor, struct device_state *device_state,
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

struct monitor *monitor_new(struct monitor_config config)
{
    struct monitor *monitor = xcalloc(1, sizeof *monitor);
    monitor->config = config;
    monitor->own_cost.id = NO_DEVICE;
    keep_device(&monitor->own_cost, &(struct device){.id = NO_DEVICE});
    take_details(monitor, &monitor->own_cost, NULL);
    return monitor;
}

/* Those listed, then the program's own cost. */
static struct device_state *any_device_state(struct monitor *monitor, size_t at)
{
    return at < monitor->device_state_count ? &monitor->device_states[at] : &monitor->own_cost;
}

struct monitor *monitor_clone(const struct monitor *monitor)
{
    struct monitor *clone = xmemdup(monitor, sizeof *monitor);
    clone->device_states =
        xmemdup(monitor->device_states, clone->device_state_count * sizeof *clone->device_states);
    clone->device_state_capacity = clone->device_state_count;
    for (size_t i = 0; i <= clone->device_state_count; i++) {
        struct device_state *device_state = any_device_state(clone, i);
        if (device_state->details_owner)
            remarks_ref(device_state->details_owner);
        if (device_state->kept)
            keep_device(device_state, device_state->device);
        device_state->tracks =
            xmemdup(device_state->tracks, device_state->track_count * sizeof *device_state->tracks);
        for (size_t at = 0; device_state_any_track(device_state, at); at++)
            track_unshare(device_state_any_track(device_state, at));
    }
    if (clone->devices)
        device_list_ref(clone->devices);
    clone->bursts.list =
        xmemdup(monitor->bursts.list, monitor->bursts.count * sizeof *clone->bursts.list);
    clone->bursts.capacity = clone->bursts.count;
    clone->events.capacity = clone->events.count;
    clone->events.events =
        xmemdup(monitor->events.events, monitor->events.count * sizeof(struct event));
    return clone;
}

void monitor_free(struct monitor *monitor)
{
    if (!monitor)
        return;
    for (size_t i = 0; i <= monitor->device_state_count; i++)
        device_state_clear(any_device_state(monitor, i));
    free(monitor->bursts.list);
    free(monitor->device_states);
    device_list_unref(monitor->devices);
    event_list_free(&monitor->events);
    free(monitor);
}

int monitor_find_mark(const struct monitor *monitor, const char *name)
{
    for (size_t i = 0; i < monitor->mark_count; i++)
        if (strcmp(monitor->marks[i].name, name) == 0)
            return (int)i;
    return NO_MARK;
}

bool monitor_has_room_for_mark(const struct monitor *monitor, const char *name)
{
    bool reset_needs_room =
        strcmp(name, RESET_MARK) != 0 && monitor_find_mark(monitor, RESET_MARK) == NO_MARK;
    return monitor_find_mark(monitor, name) != NO_MARK ||
           monitor->mark_count + reset_needs_room < MAX_MARKS;
}

double monitor_elapsed(const struct monitor *monitor, size_t mark)
{
    if (monitor->marks[mark].is_untimed)
        return NAN;
    return clock_seconds(monitor->time - monitor->marks[mark].time);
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

static struct device_state *find_or_add_device_state(struct monitor *monitor, uint32_t id)
{
    struct device_state *device_state = find_device_state(monitor, id);
    if (device_state)
        return device_state;
    device_state =
        APPEND(monitor->device_states, monitor->device_state_count, monitor->device_state_capacity);
    for (; device_state > monitor->device_states && device_state[-1].id > id; device_state--)
        *device_state = device_state[-1];
    *device_state = (struct device_state){.id = id};
    keep_device(device_state, &(struct device){.id = id});
    device_state->appeared_at = monitor->time;
    take_details(monitor, device_state, NULL);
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

static void follow_devices(struct monitor *monitor, struct frame *frame)
{
    size_t removed = 0;
    for (size_t i = 0; i < monitor->device_state_count; i++) {
        struct device_state *device_state = &monitor->device_states[i];
        if (device_state->id == NO_DEVICE || device_list_find(frame->devices, device_state->id))
            continue;
        if (!device_state->kept)
            keep_device(device_state, device_state->device);
        removed++;
        if (!device_state->removed)
            end_device_state(monitor, device_state);
    }
    for (size_t gone = 0; gone + MAX_REMOVED_DEVICES < removed;)
        gone += forget_one_removed(monitor, &frame->events);
    for (size_t i = 0; i < frame->devices->count; i++) {
        const struct device *device = &frame->devices->devices[i];
        struct device_state *device_state = find_or_add_device_state(monitor, device->id);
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

/* Follows the entries that hold their last counts. */
static void end_removed_devices(struct monitor *monitor, const struct device_list *devices)
{
    for (size_t i = 0; i < devices->count; i++)
        if (devices->devices[i].is_removed)
            end_device_state(monitor, find_device_state(monitor, devices->devices[i].id));
}

static struct source_track *find_or_add_track(const struct monitor *monitor,
                                              struct device_state *device_state,
                                              const struct frame_entry *entry)
{
    const struct source_block *block = entry->block;
    for (size_t i = 0; i < device_state->track_count; i++)
        if (device_state->tracks[i].source_order == block->source_order)
            return &device_state->tracks[i];
    /* A thousand devices have few tracks each, and seldom gain one. */
    device_state->tracks = must_have(reallocarray(
        device_state->tracks, device_state->track_count + 1, sizeof *device_state->tracks));
    struct source_track *track = &device_state->tracks[device_state->track_count++];
    *track = (struct source_track){.source_order = block->source_order};
    bool came_into_view = block->set && !device_state->device->starts_at_zero;
    /* All that a new track counts comes after the marks there are. */
    for (size_t mark = 0; mark < monitor->mark_count; mark++)
        track_set_mark(track, mark,
                       (struct track_mark){.baseline = must_have(stat_baseline_new()),
                                           .read_at = came_into_view ? entry->window.ended
                                                                     : monitor->marks[mark].time});
    return track;
}

/* Does nothing unless the source has been read since the mark. */
static void mark_track(const struct monitor *monitor, struct source_track *track, size_t mark,
                       bool late)
{
    const struct source_block *block = track->block;
    if (!block->set || track->window.begun < monitor->marks[mark].time)
        return;
    struct stat_baseline *baseline = must_have(stat_baseline_new());
    must_succeed(stat_baseline_mark(baseline, block->set, late));
    track_set_mark(track, mark,
                   (struct track_mark){.baseline = baseline,
                                       .read_at = track->window.ended,
                                       .read_took = track->window.ended - track->window.begun});
    /* Nobody knows on which side of the mark these grew. */
    if (late && !item_list_is_empty(block->items))
        item_list_merge(&track->marks[mark].items, &(struct item_list){.is_short = true});
}

static bool awaits_reading(const struct monitor *monitor, const struct source_track *track)
{
    for (size_t mark = 0; track->block->set && mark < monitor->mark_count; mark++)
        if (!track_mark(track, mark).baseline)
            return true;
    return false;
}

static bool keeps_history(const struct monitor *monitor)
{
    return monitor->config.keeps_history && !monitor->is_untimed;
}

static void take_block(const struct monitor *monitor, struct source_track *track,
                       struct source_block *block)
{
    track_settle(track);
    if (!track->block || track->block->source != block->source)
        track->traits = source_traits_of(block->source);
    const struct item_list *items = block == track->block ? NULL : block->items;
    block_ref(block);
    block_unref(track->block);
    track->block = block;
    if (!block->set)
        return;
    for (size_t mark = 0; mark < monitor->mark_count; mark++) {
        if (!track_mark(track, mark).baseline) {
            mark_track(monitor, track, mark, true);
            continue;
        }
        must_succeed(stat_baseline_consume(track->marks[mark].baseline, block->set));
        item_list_merge(&track->marks[mark].items, items);
    }
    /* It would no longer follow the layout. */
    if (monitor->is_untimed) {
        history_free(track->history);
        track->history = NULL;
    }
    if (!keeps_history(monitor) || (!track->history && !block->set->layout->count))
        return;
    if (!track->history)
        track->history = history_new();
    history_add(track->history, &monitor->clock, block->set);
}

/* Devices that have not changed add up as before, to zeros. */
static void advance_sums(const struct monitor *monitor, struct device_state *device_state)
{
    if (device_state->summed_revision == device_state->revision) {
        if (device_state->has_sums)
            device_state->sums.idle_samples++;
        return;
    }
    device_state->summed_revision = device_state->revision;
    struct source_block *block = device_state_is_live_device(device_state)
                                     ? monitor->config.measure_sums(monitor, device_state)
                                     : NULL;
    device_state->has_sums = block != NULL;
    device_state->sums.window = (struct read_window){monitor->time, monitor->time};
    if (block)
        take_block(monitor, &device_state->sums, block);
    else
        history_stop(device_state->sums.history, &monitor->clock);
    block_unref(block);
}

/* Entries and device states are both in order of id, so the search goes on from `*at`. */
static struct device_state *device_state_of(struct monitor *monitor,
                                            const struct frame_entry *entry, size_t *at)
{
    uint32_t id = entry->device_id;
    if (id == NO_DEVICE && source_role_of(entry->block->source) == SOURCE_ROLE_OWN_COST)
        return &monitor->own_cost;
    while (*at < monitor->device_state_count && monitor->device_states[*at].id < id)
        ++*at;
    if (*at < monitor->device_state_count && monitor->device_states[*at].id == id)
        return &monitor->device_states[*at];
    return find_or_add_device_state(monitor, id);
}

static void take_entry(struct monitor *monitor, struct device_state *device_state,
                       const struct frame_entry *entry)
{
    struct source_track *track = find_or_add_track(monitor, device_state, entry);
    track->window = entry->window;
    /* A baseline may be waiting for a reading, even one that tells of no change. */
    if (track->block != entry->block || track->awaits_reading) {
        if (entry->block->remarks->details)
            take_details(monitor, device_state, entry->block->remarks);
        take_block(monitor, track, entry->block);
        track->awaits_reading = awaits_reading(monitor, track);
        device_state->revision++;
    }
    track->idle_samples += entry->idle_samples;
}

/* It was read once more after its last process had left, so nothing is missing from its counts. */
static void end_own_namespace(struct monitor *monitor)
{
    for (size_t i = 0; i < monitor->device_state_count; i++) {
        struct device_state *device_state = &monitor->device_states[i];
        device_state->revision++;
        for (size_t at = 0; at < device_state->track_count; at++) {
            struct source_track *track = &device_state->tracks[at];
            track->is_final |= !track->ended && !block_is_failing(track->block);
            track->ended = true;
            history_stop(track->history, &monitor->clock);
        }
    }
}

void monitor_consume(struct monitor *monitor, struct frame *frame)
{
    bool is_fragment = frame->cause == FRAME_MARK && monitor->mark_count &&
                       frame->time - monitor->time < frame->interval / 2;
    monitor->time = frame->time;
    monitor->wall = frame->wall;
    monitor->interval = frame->interval;
    monitor->is_untimed = frame->is_untimed;
    monitor->ticks_taken = frame->ticks_taken;
    monitor->sampling = frame->sampling;
    if (keeps_history(monitor))
        history_clock_advance(&monitor->clock, frame->time);
    burst_list_add(&monitor->bursts, frame);
    for (size_t i = 0; i < frame->events.count; i++) {
        if (frame->events.events[i].is_gap) {
            monitor->gap_events++;
            monitor->last_gap_event = frame->events.events[i];
        }
    }
    bool has_other_devices = monitor->devices != frame->devices;
    if (has_other_devices) {
        struct device_list *old = monitor->devices;
        monitor->devices = device_list_ref(frame->devices);
        follow_devices(monitor, frame);
        device_list_unref(old);
    }
    for (size_t i = 0, at = 0; i < frame->entry_count; i++)
        take_entry(monitor, device_state_of(monitor, &frame->entries[i], &at), &frame->entries[i]);
    if (has_other_devices)
        end_removed_devices(monitor, frame->devices);
    for (size_t i = 0; i < frame->events.count; i++)
        if (event_ends_namespace(&frame->events.events[i]))
            end_own_namespace(monitor);
    /* A frame that a mark cut short has no rates of its own, only those of the one before. */
    for (size_t i = 0;
         monitor->config.keeps_history && !is_fragment && i < monitor->device_state_count; i++)
        advance_sums(monitor, &monitor->device_states[i]);
}

void monitor_keep_history(struct monitor *monitor, bool keeps)
{
    monitor->config.keeps_history = keeps;
    if (!keeps_history(monitor))
        return;
    monitor->clock = (struct history_clock){0};
    history_clock_advance(&monitor->clock, monitor->time);
    for (size_t i = 0; i <= monitor->device_state_count; i++) {
        struct device_state *device_state = any_device_state(monitor, i);
        device_state->revision++;
        for (size_t at = 0; device_state_any_track(device_state, at); at++) {
            struct source_track *track = device_state_any_track(device_state, at);
            history_free(track->history);
            bool goes_on = track->block->set && !track->ended && track != &device_state->sums;
            track->history = goes_on ? history_new() : NULL;
            if (goes_on)
                history_add(track->history, &monitor->clock, track->block->set);
        }
    }
}

void monitor_mark(struct monitor *monitor, const char *name, struct event_list *events)
{
    if (!monitor_has_room_for_mark(monitor, name))
        return;
    int found = monitor_find_mark(monitor, name);
    size_t mark = found == NO_MARK ? monitor->mark_count++ : (size_t)found;
    monitor->marks[mark] = (struct mark){.time = monitor->time,
                                         .is_untimed = monitor->is_untimed,
                                         .gap_events_before = monitor->gap_events};
    text_copy(monitor->marks[mark].name, MARK_NAME_SIZE, name);
    /* The start is no event, even when a saved baseline comes before it. */
    bool is_change = monitor->marks_made++ > 0 && strcmp(name, START_MARK) != 0;
    monitor->newest_mark = is_change ? mark : 0;
    if (is_change)
        event_add(events, EVENT_MARK, NULL, "baseline '%s' marked", name);

    for (size_t i = 0; i <= monitor->device_state_count; i++) {
        struct device_state *device_state = any_device_state(monitor, i);
        device_state->revision++;
        device_state->carrier_losses_at[mark] = device_state->device->carrier_losses;
        for (size_t at = 0; device_state_any_track(device_state, at); at++) {
            struct source_track *track = device_state_any_track(device_state, at);
            track_settle(track);
            track_set_mark(track, mark, (struct track_mark){0});
            mark_track(monitor, track, mark, false);
            track->awaits_reading = awaits_reading(monitor, track);
        }
    }
}

void monitor_mark_boot(struct monitor *monitor)
{
    size_t mark = monitor->mark_count++;
    monitor->marks[mark] = (struct mark){BOOT_MARK, monitor->time, .is_untimed = true};
    for (size_t i = 0; i < monitor->device_state_count; i++) {
        for (size_t at = 0; device_state_any_track(&monitor->device_states[i], at); at++) {
            struct source_track *track = device_state_any_track(&monitor->device_states[i], at);
            struct stat_baseline *baseline = must_have(stat_baseline_new());
            must_succeed(stat_baseline_consume(baseline, track->block->set));
            track_set_mark(track, mark, (struct track_mark){.baseline = baseline});
        }
    }
}
