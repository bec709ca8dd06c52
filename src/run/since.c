#include "run/since.h"

#include <string.h>

#include "frame/frame_copy.h"
#include "marks/mark_store.h"
#include "monitor/monitor.h"
#include "run/trouble_events.h"
#include "util/alloc.h"

int since_load(struct since *since, struct error *error)
{
    const char *name = since->options->since;
    if (!name || strcmp(name, BOOT_MARK) == 0 || strcmp(name, START_MARK) == 0)
        return 0;
    if (mark_store_load(name, &since->saved, error))
        return -1;
    struct host_identity now = host_identity_now();
    if (host_identity_is_other_machine(&since->saved.host, &now))
        return FAIL(error, "baseline '%s' was saved on another machine", name);
    return 0;
}

struct frame *since_baseline_frame(struct since *since, struct frame *first)
{
    const struct options *options = since->options;
    const char *name = options->since;
    if (!name || strcmp(name, START_MARK) == 0)
        return NULL;
    if (options->replay)
        return baseline_frame_from_zero(first, name, 0);
    struct host_identity now = host_identity_of(first, &since->context);
    if (strcmp(name, BOOT_MARK) == 0)
        return baseline_frame_from_zero(first, name, now.uptime);
    struct frame *baseline =
        baseline_frame_from_mark(first, name, &since->saved, &now, &since->context);
    saved_mark_free(&since->saved);
    /* No report will say why the counts that --fail-if judges are short. Trouble is told anyway. */
    for (size_t i = 0; options->quiet && i < first->events.count; i++)
        if (!event_is_trouble(&first->events.events[i]))
            log_error("%s", event_line(&first->events.events[i]).text);
    return baseline;
}

static void flag_lower_bounds(struct frame_entry *entry, const struct source_track *track)
{
    const struct stat_set *set = track->block->set;
    for (size_t i = 0; set && i < set->layout->count; i++) {
        if (!(track_since(track, 0, i).flags & STAT_LOWER_BOUND))
            continue;
        if (entry->block == track->block) {
            block_unref(entry->block);
            entry->block = block_copy_without_set(track->block);
            entry->block->set = must_have(stat_set_new(set->layout));
            stat_set_embed(entry->block->set, 0, set);
        }
        stat_set_edit(entry->block->set, i)->flags |= STAT_LOWER_BOUND;
    }
}

struct frame *since_flag_lower_bounds(const void *monitor, const struct frame *frame)
{
    struct frame *copy = frame_copy(frame);
    for (struct frame_entry *entry = copy->entries; entry < copy->entries + copy->entry_count;
         entry++) {
        const struct device_state *state = monitor_device_state(monitor, entry->device_id);
        for (size_t i = 0; state && i < state->track_count; i++)
            if (state->tracks[i].block == entry->block)
                flag_lower_bounds(entry, &state->tracks[i]);
    }
    return copy;
}

void since_free(struct since *since)
{
    saved_mark_free(&since->saved);
}
