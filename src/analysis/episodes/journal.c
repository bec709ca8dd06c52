#include "analysis/episodes/journal.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/text.h"

/* A count may wait for a slower counter to agree, so a sign holds for some frames. */
enum { LOOKS_AFTER_SIGN = 3, MOST_FRAMES_UNBOOKED = 64 };

struct old_parameters {
    uint32_t device_id;
    struct parameters parameters;
};

struct journal *journal_new(bool is_whole)
{
    struct journal *journal = xcalloc(1, sizeof *journal);
    journal->is_whole = is_whole;
    return journal;
}

void journal_free(struct journal *journal)
{
    if (!journal)
        return;
    growth_free(&journal->growth);
    stretches_free(&journal->stretches);
    series_clear(&journal->series);
    frame_signs_free(&journal->signs);
    free(journal->old);
    free(journal);
}

static bool follows_losses(const struct journal *journal, const struct monitor *monitor)
{
    return journal->is_whole && journal->has_begun && !monitor->is_untimed;
}

static void keep_parameters(struct journal *journal, const struct monitor *monitor, uint32_t id)
{
    const struct device_state *device = monitor_device_state(monitor, id);
    for (size_t i = 0; i < journal->old_count; i++)
        if (journal->old[i].device_id == id)
            return;
    if (!device)
        return;
    struct old_parameters *old = APPEND(journal->old, journal->old_count, journal->old_capacity);
    old->device_id = id;
    parameters_find(&old->parameters, device);
}

void journal_expect(struct journal *journal, const struct monitor *monitor,
                    const struct frame *frame, const struct frame *previous)
{
    struct frame_signs *signs = &journal->signs;
    if (!journal->has_begun || !previous)
        return;
    journal->follows_gap = frame->ticks_taken > previous->ticks_taken + 1;
    frame_signs_find(signs, monitor, frame, previous);
    for (size_t i = 0; i < signs->count; i++)
        if (signs->list[i].signs & SIGN_OF_SETTING)
            keep_parameters(journal, monitor, signs->list[i].device_id);
    if (!follows_losses(journal, monitor) || !(signs->all & SIGN_OF_LOSS))
        return;
    growth_prepare(&journal->growth, monitor, signs, journal->before, journal->now);
    journal->looks_due = LOOKS_AFTER_SIGN;
}

static void tell_of_change(const struct journal *journal, const struct setting_change *change,
                           struct event_list *events)
{
    struct event *event =
        event_add(events, EVENT_SETTING, change->device, "%s changed from %s to %s%s", change->name,
                  change->before, change->after, journal->follows_gap ? ", now or earlier" : "");
    event->wall = journal->now.wall;
    text_copy(event->netns, sizeof event->netns, change->netns);
}

/* What is only unknown on one side has not changed. */
static void find_changes(struct journal *journal, const struct monitor *monitor,
                         const struct old_parameters *old, struct setting_change *change,
                         struct event_list *events)
{
    const struct device_state *device = monitor_device_state(monitor, old->device_id);
    if (!device || device->removed)
        return;
    struct parameters now = {0};
    parameters_find(&now, device);
    change->device_id = old->device_id;
    text_copy(change->device, sizeof change->device,
              device_state_name(device) ? device_state_bare_name(device) : "");
    text_copy(change->netns, sizeof change->netns, device->netns);
    for (size_t i = 0; i < now.count; i++) {
        const struct parameter *was = parameter_named(&old->parameters, now.list[i].name);
        if (!was || strcmp(was->value, now.list[i].value) == 0)
            continue;
        memcpy(change->name, was->name, PARAMETER_SIZE);
        memcpy(change->before, was->value, PARAMETER_SIZE);
        memcpy(change->after, now.list[i].value, PARAMETER_SIZE);
        if (!was->is_announced)
            tell_of_change(journal, change, events);
        if (journal->is_whole && change->at.time != monitor->time)
            change->at = progress_of(monitor);
        if (journal->is_whole)
            stretches_add_change(&journal->stretches, change);
    }
    free(now.list);
}

static void book(struct journal *journal, const struct monitor *monitor)
{
    const struct episodes *episodes = &journal->growth.episodes;
    growth_book(&journal->growth, monitor, journal->before, journal->now);
    journal->frames_unbooked = 0;
    for (size_t i = episodes->count; i-- > 0 && episodes->list[i].end.time == monitor->time;)
        if (episodes->list[i].scope == SCOPE_DEVICE)
            series_add_device(&journal->series, episodes->list[i].device_id);
}

void journal_settle(struct journal *journal, const struct monitor *monitor)
{
    if (follows_losses(journal, monitor) && journal->frames_unbooked)
        book(journal, monitor);
}

void journal_begin_at(struct journal *journal, const struct monitor *monitor, const char *name)
{
    if (!journal->is_whole)
        return;
    stretches_begin(&journal->stretches, monitor, name);
    series_clear(&journal->series);
    series_follow(&journal->series, monitor, journal->growth.lost, true);
}

void journal_take(struct journal *journal, const struct monitor *monitor, const struct frame *frame,
                  struct event_list *events)
{
    journal->before = journal->now;
    journal->now = (struct instant){frame->time, frame->wall, journal->position};
    if (!journal->has_begun) {
        journal->has_begun = true;
        journal->before = journal->now;
        /* What was lost before the run, since a saved baseline, has no known time. */
        if (journal->is_whole && monitor->mark_count > 1)
            growth_start(&journal->growth, monitor);
        journal_begin_at(journal, monitor, START_MARK);
        return;
    }
    struct setting_change change;
    change.at.time = INT64_MIN;
    for (size_t i = 0; i < journal->old_count; i++) {
        find_changes(journal, monitor, &journal->old[i], &change, events);
        free(journal->old[i].parameters.list);
    }
    journal->old_count = 0;
    if (!follows_losses(journal, monitor))
        return;
    journal->frames_unbooked += journal->signs.has_traffic;
    if (journal->looks_due || journal->frames_unbooked == MOST_FRAMES_UNBOOKED)
        book(journal, monitor);
    journal->looks_due -= journal->looks_due > 0;
    growth_note(&journal->growth, monitor, &frame->events);
    growth_note(&journal->growth, monitor, events);
    series_follow(&journal->series, monitor, journal->growth.lost, false);
}

void journal_mark(struct journal *journal, const struct monitor *monitor, const char *name)
{
    if (!follows_losses(journal, monitor) || !monitor_has_room_for_mark(monitor, name))
        return;
    journal_settle(journal, monitor);
    growth_cut(&journal->growth, monitor);
    stretches_mark(&journal->stretches, monitor, name);
    series_follow(&journal->series, monitor, journal->growth.lost, true);
}
