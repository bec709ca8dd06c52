#include "monitor/monitor.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/sums.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/text.h"

struct monitor *monitor_new(struct monitor_config config)
{
    struct monitor *monitor = xcalloc(1, sizeof *monitor);
    monitor->config = config;
    monitor->own_cost.device.id = NO_DEVICE;
    return monitor;
}

/* Those listed, then the program's own cost. */
static struct subject *any_subject(struct monitor *monitor, size_t at)
{
    return at < monitor->subject_count ? &monitor->subjects[at] : &monitor->own_cost;
}

struct monitor *monitor_clone(const struct monitor *monitor)
{
    struct monitor *clone = xmemdup(monitor, sizeof *monitor);
    clone->subjects = xmemdup(monitor->subjects, clone->subject_count * sizeof *clone->subjects);
    clone->subject_capacity = clone->subject_count;
    for (size_t i = 0; i <= clone->subject_count; i++) {
        struct subject *subject = any_subject(clone, i);
        subject->tracks = xmemdup(subject->tracks, subject->track_count * sizeof *subject->tracks);
        for (size_t at = 0; subject_any_track(subject, at); at++)
            track_unshare(subject_any_track(subject, at));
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
    for (size_t i = 0; i <= monitor->subject_count; i++)
        subject_clear(any_subject(monitor, i));
    free(monitor->bursts.list);
    free(monitor->subjects);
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
    const struct subject *subject = element;
    return (id > subject->device.id) - (id < subject->device.id);
}

static struct subject *find_subject(const struct monitor *monitor, uint32_t id)
{
    if (monitor->subject_count == 0)
        return NULL;
    return bsearch(&id, monitor->subjects, monitor->subject_count, sizeof *monitor->subjects,
                   compare_id);
}

const struct subject *monitor_subject(const struct monitor *monitor, uint32_t id)
{
    return find_subject(monitor, id);
}

const struct subject *monitor_subject_named(const struct monitor *monitor, const char *name)
{
    for (size_t i = 0; i < monitor->subject_count; i++) {
        const struct subject *subject = &monitor->subjects[i];
        if (subject_is_live_device(subject) && strcmp(subject->label, name) == 0)
            return subject;
    }
    return NULL;
}

static struct subject *find_or_add_subject(struct monitor *monitor, uint32_t id)
{
    struct subject *subject = find_subject(monitor, id);
    if (subject)
        return subject;
    subject = APPEND(monitor->subjects, monitor->subject_count, monitor->subject_capacity);
    for (; subject > monitor->subjects && subject[-1].device.id > id; subject--)
        *subject = subject[-1];
    *subject = (struct subject){0};
    subject->device.id = id;
    subject->appeared_at = monitor->time;
    subject->details.speed_mbit = id == NO_DEVICE ? 0 : monitor->config.speed_mbit;
    return subject;
}

static void give_name(struct monitor *monitor, struct subject *taker, const char *name)
{
    for (size_t i = 0; i < monitor->subject_count; i++) {
        struct subject *old = &monitor->subjects[i];
        if (!old->removed || strcmp(old->label, name) != 0)
            continue;
        old->revision++;
        snprintf(old->label, sizeof old->label, "%s (%s %u)", old->device.name,
                 old->device.ifindex ? "ifindex" : "number",
                 old->device.ifindex ? (unsigned)old->device.ifindex
                                     : old->device.id % IDS_PER_TARGET);
    }
    text_copy(taker->label, sizeof taker->label, name);
}

static bool has_counted(const struct subject *subject)
{
    for (const struct track *track = subject->tracks;
         track < subject->tracks + subject->track_count; track++)
        for (size_t i = 0; i < track_stat_count(track); i++)
            if (track_since(track, 0, i).flags & STAT_CHANGED)
                return true;
    return false;
}

/* The oldest that counted nothing, or else the oldest. */
static void forget_one_removed(struct monitor *monitor, struct event_list *events)
{
    struct subject *end = monitor->subjects + monitor->subject_count;
    struct subject *oldest = monitor->subjects;
    while (!oldest->removed)
        oldest++;
    struct subject *victim = oldest;
    while (victim < end && (!victim->removed || has_counted(victim)))
        victim++;
    if (victim == end) {
        victim = oldest;
        event_add(events, EVENT_OVERFLOW, victim->device.name,
                  "its counts are forgotten, as only %d removed devices are kept",
                  MAX_REMOVED_DEVICES);
    }
    subject_clear(victim);
    memmove(victim, victim + 1, (size_t)(end - victim - 1) * sizeof *victim);
    monitor->subject_count--;
}

static void end_subject(const struct monitor *monitor, struct subject *subject)
{
    subject->revision++;
    subject->removed = true;
    for (size_t at = 0; at < subject->track_count; at++)
        subject->tracks[at].ended = true;
    for (size_t at = 0; subject_any_track(subject, at); at++)
        history_stop(subject_any_track(subject, at)->history, &monitor->clock);
}

static void follow_devices(struct monitor *monitor, struct frame *frame)
{
    size_t removed = 0;
    for (size_t i = 0; i < monitor->subject_count; i++) {
        struct subject *subject = &monitor->subjects[i];
        if (subject->device.id == NO_DEVICE || device_list_find(frame->devices, subject->device.id))
            continue;
        removed++;
        if (!subject->removed)
            end_subject(monitor, subject);
    }
    for (; removed > MAX_REMOVED_DEVICES; removed--)
        forget_one_removed(monitor, &frame->events);
    for (size_t i = 0; i < frame->devices->count; i++) {
        const struct device *device = &frame->devices->devices[i];
        struct subject *subject = find_or_add_subject(monitor, device->id);
        if (strcmp(subject->label, device->name) != 0)
            give_name(monitor, subject, device->name);
        subject->device = *device;
        subject->revision++;
    }
}

static struct track *find_or_add_track(const struct monitor *monitor, struct subject *subject,
                                       const struct frame_entry *entry)
{
    const struct block *block = entry->block;
    for (size_t i = 0; i < subject->track_count; i++)
        if (subject->tracks[i].source_order == block->source_order)
            return &subject->tracks[i];
    /* A thousand devices have few tracks each, and seldom gain one. */
    subject->tracks =
        must_have(reallocarray(subject->tracks, subject->track_count + 1, sizeof *subject->tracks));
    struct track *track = &subject->tracks[subject->track_count++];
    *track = (struct track){.source_order = block->source_order};
    bool came_into_view = block->set && !subject->device.starts_at_zero;
    /* All that a newcomer counts comes after the marks there are. */
    for (size_t mark = 0; mark < monitor->mark_count; mark++)
        track_set_mark(
            track, mark,
            (struct track_mark){must_have(stat_baseline_new()),
                                came_into_view ? entry->window.ended : monitor->marks[mark].time});
    return track;
}

/* Does nothing unless the source has been read since the mark. */
static void mark_track(const struct monitor *monitor, struct track *track, size_t mark, bool late)
{
    const struct block *block = track->block;
    if (!block->set || track->window.begun < monitor->marks[mark].time)
        return;
    struct stat_baseline *baseline = must_have(stat_baseline_new());
    must_succeed(stat_baseline_mark(baseline, block->set, late));
    track_set_mark(track, mark, (struct track_mark){baseline, track->window.ended});
}

static bool awaits_reading(const struct monitor *monitor, const struct track *track)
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

static void take_block(const struct monitor *monitor, struct track *track, struct block *block)
{
    track_settle(track);
    block_ref(block);
    block_unref(track->block);
    track->block = block;
    if (!block->set)
        return;
    for (size_t mark = 0; mark < monitor->mark_count; mark++) {
        if (track_mark(track, mark).baseline)
            must_succeed(stat_baseline_consume(track_mark(track, mark).baseline, block->set));
        else
            mark_track(monitor, track, mark, true);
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
static void advance_sums(const struct monitor *monitor, struct subject *subject)
{
    if (subject->summed_revision == subject->revision) {
        if (subject->has_sums)
            subject->sums.idle_samples++;
        return;
    }
    subject->summed_revision = subject->revision;
    struct block *block = subject_is_live_device(subject) ? sums_measure(monitor, subject) : NULL;
    subject->has_sums = block != NULL;
    subject->sums.window = (struct read_window){monitor->time, monitor->time};
    if (block)
        take_block(monitor, &subject->sums, block);
    else
        history_stop(subject->sums.history, &monitor->clock);
    block_unref(block);
}

static void take_details(const struct monitor *monitor, struct subject *subject,
                         const struct device_details *details)
{
    subject->details = *details;
    if (monitor->config.speed_mbit) {
        subject->details.speed_mbit = monitor->config.speed_mbit;
        subject->details.speed_nominal = false;
    }
}

/* Entries and subjects are both in order of id, so the search goes on from `*at`. */
static struct subject *subject_of(struct monitor *monitor, const struct block *block, size_t *at)
{
    if (block->device_id == NO_DEVICE && strcmp(block->source, OWN_COST_SOURCE) == 0)
        return &monitor->own_cost;
    while (*at < monitor->subject_count && monitor->subjects[*at].device.id < block->device_id)
        ++*at;
    if (*at < monitor->subject_count && monitor->subjects[*at].device.id == block->device_id)
        return &monitor->subjects[*at];
    return find_or_add_subject(monitor, block->device_id);
}

static void take_entry(struct monitor *monitor, struct subject *subject,
                       const struct frame_entry *entry)
{
    struct track *track = find_or_add_track(monitor, subject, entry);
    track->window = entry->window;
    /* A baseline may be waiting for a reading, even one that tells of no change. */
    if (track->block != entry->block || track->awaits_reading) {
        if (entry->block->details)
            take_details(monitor, subject, entry->block->details);
        take_block(monitor, track, entry->block);
        track->awaits_reading = awaits_reading(monitor, track);
        subject->revision++;
    }
    track->idle_samples += entry->idle_samples;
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
    if (monitor->devices != frame->devices) {
        device_list_unref(monitor->devices);
        monitor->devices = device_list_ref(frame->devices);
        follow_devices(monitor, frame);
    }
    for (size_t i = 0, at = 0; i < frame->entry_count; i++)
        take_entry(monitor, subject_of(monitor, frame->entries[i].block, &at), &frame->entries[i]);
    /* A frame that a mark cut short has no rates of its own, only those of the one before. */
    for (size_t i = 0; monitor->config.keeps_history && !is_fragment && i < monitor->subject_count;
         i++)
        advance_sums(monitor, &monitor->subjects[i]);
}

void monitor_keep_history(struct monitor *monitor, bool keeps)
{
    monitor->config.keeps_history = keeps;
    if (!keeps_history(monitor))
        return;
    monitor->clock = (struct history_clock){0};
    history_clock_advance(&monitor->clock, monitor->time);
    for (size_t i = 0; i <= monitor->subject_count; i++) {
        struct subject *subject = any_subject(monitor, i);
        subject->revision++;
        for (size_t at = 0; subject_any_track(subject, at); at++) {
            struct track *track = subject_any_track(subject, at);
            history_free(track->history);
            bool goes_on = track->block->set && !track->ended && track != &subject->sums;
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
    monitor->marks[mark] = (struct mark){.time = monitor->time, .is_untimed = monitor->is_untimed};
    text_copy(monitor->marks[mark].name, MARK_NAME_SIZE, name);
    /* The start is no changes, even when a saved baseline comes before it. */
    bool is_change = monitor->marks_made++ > 0 && strcmp(name, START_MARK) != 0;
    monitor->newest_mark = is_change ? mark : 0;
    if (is_change)
        event_add(events, EVENT_MARK, NULL, "baseline '%s' marked", name);

    for (size_t i = 0; i <= monitor->subject_count; i++) {
        struct subject *subject = any_subject(monitor, i);
        subject->revision++;
        subject->carrier_losses_at[mark] = subject->device.carrier_losses;
        for (size_t at = 0; subject_any_track(subject, at); at++) {
            struct track *track = subject_any_track(subject, at);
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
    for (size_t i = 0; i < monitor->subject_count; i++) {
        for (size_t at = 0; subject_any_track(&monitor->subjects[i], at); at++) {
            struct track *track = subject_any_track(&monitor->subjects[i], at);
            struct stat_baseline *baseline = must_have(stat_baseline_new());
            must_succeed(stat_baseline_consume(baseline, track->block->set));
            track_set_mark(track, mark, (struct track_mark){.baseline = baseline});
        }
    }
}
