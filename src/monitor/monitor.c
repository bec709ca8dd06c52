#include "monitor/monitor.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "monitor/monitor_internal.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/text.h"

struct monitor *monitor_new(struct monitor_config config)
{
    struct monitor *monitor = xcalloc(1, sizeof *monitor);
    monitor->config = config;
    monitor->own_cost.id = NO_DEVICE;
    device_state_keep(&monitor->own_cost, &(struct device){.id = NO_DEVICE});
    monitor_take_details(monitor, &monitor->own_cost, NULL);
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
            device_state_keep(device_state, device_state->device);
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
    return monitor_find_or_add_device(monitor, id);
}

static void take_entry(struct monitor *monitor, struct device_state *device_state,
                       const struct frame_entry *entry)
{
    struct source_track *track = find_or_add_track(monitor, device_state, entry);
    track->window = entry->window;
    /* A baseline may be waiting for a reading, even one that tells of no change. */
    if (track->block != entry->block || track->awaits_reading) {
        if (entry->block->remarks->details)
            monitor_take_details(monitor, device_state, entry->block->remarks);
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
        monitor_follow_devices(monitor, frame);
        device_list_unref(old);
    }
    for (size_t i = 0, at = 0; i < frame->entry_count; i++)
        take_entry(monitor, device_state_of(monitor, &frame->entries[i], &at), &frame->entries[i]);
    if (has_other_devices)
        monitor_end_removed_devices(monitor, frame->devices);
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
