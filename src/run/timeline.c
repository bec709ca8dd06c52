#include "run/timeline.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/signals.h"
#include "util/text.h"

enum { TRUE_SPEED_STEP = 3 };
/* How many frames the graphs have after a long jump. */
enum { GRAPHED_FRAMES = 192 };

/* How often the end of a file is looked at for more, and how far playing may fall behind. */
#define GROWTH_CHECK (250 * MILLISECOND)
#define LONGEST_LAG (250 * MILLISECOND)

static const double speeds[] = {0.1, 0.25, 0.5, 1, 2, 5, 10, 30, 60, 300, 1000, 3600};

static void find_end(struct timeline *timeline)
{
    const struct catalog *catalog = timeline->catalog;
    int64_t to = timeline->cursor->to;
    struct moment beyond =
        to == INT64_MAX ? (struct moment){.index = NO_FRAME} : catalog_find_time(catalog, to + 1);
    timeline->is_open_ended = beyond.index == NO_FRAME || beyond.index <= timeline->first;
    timeline->last = (timeline->is_open_ended ? catalog->frame_count : beyond.index) - 1;
    timeline->last_wall = timeline->is_open_ended
                              ? catalog->segments[catalog->segment_count - 1].last_wall
                              : to + clock_steps_offset(&catalog->clock, timeline->last);
}

struct timeline *timeline_new(struct recording_cursor *cursor, uint64_t first)
{
    struct timeline *timeline = xcalloc(1, sizeof *timeline);
    timeline->cursor = cursor;
    timeline->catalog = recording_stream_catalog(cursor->stream);
    timeline->first = first;
    timeline->first_wall = catalog_find_time(timeline->catalog, cursor->from).wall;
    timeline->index = NO_FRAME;
    timeline->speed_step = TRUE_SPEED_STEP;
    find_end(timeline);
    return timeline;
}

void timeline_free(struct timeline *timeline)
{
    free(timeline);
}

static void show_ahead(struct timeline *timeline, bool is_reported)
{
    struct recording_cursor *cursor = timeline->cursor;
    if (cursor->ahead.begins_run)
        timeline->summed_from = INT64_MIN;
    timeline->index = cursor->ahead_index;
    cursor_take_ahead(cursor, is_reported);
    for (size_t i = 0; i < timeline->mark_count; i++)
        if (timeline->marks[i].index == timeline->index)
            pipeline_mark(cursor->pipeline, timeline->marks[i].name);
}

static uint64_t first_graphed(uint64_t target)
{
    return target > GRAPHED_FRAMES ? target - GRAPHED_FRAMES : 0;
}

static void resume_history(struct timeline *timeline)
{
    struct monitor *monitor = timeline->cursor->pipeline->monitor;
    monitor_keep_history(monitor, true);
    timeline->summed_from = monitor->time;
    timeline->summed_from_wall = monitor->wall;
}

/* Graphs and sums cannot follow seek summaries, so after one they stop until the target is near. */
static void suspend_history(struct timeline *timeline, uint64_t target)
{
    const struct recording_cursor *cursor = timeline->cursor;
    struct monitor *monitor = cursor->pipeline->monitor;
    if (cursor->ahead.is_seek_summary) {
        monitor_keep_history(monitor, false);
    } else if (!monitor->config.keeps_history && cursor->ahead_index >= first_graphed(target)) {
        resume_history(timeline);
    }
}

/* Graphs need the frames before the target as they were, and a baseline needs its own frame. */
static uint64_t first_needed(const struct timeline *timeline, uint64_t target)
{
    uint64_t needed = first_graphed(target);
    for (size_t i = 0; i < timeline->mark_count; i++) {
        uint64_t index = timeline->marks[i].index;
        if (index < needed && (timeline->index == NO_FRAME || index > timeline->index))
            needed = index;
    }
    return needed;
}

static bool is_on_the_way(const struct timeline *timeline, uint64_t target)
{
    if (timeline->index == NO_FRAME || timeline->index > target)
        return false;
    const struct segment *segment = catalog_segment_of(timeline->catalog, target);
    while (!segment->begins_run)
        segment--;
    return timeline->index >= segment->first_index;
}

void timeline_go_to(struct timeline *timeline, uint64_t index)
{
    struct recording_cursor *cursor = timeline->cursor;
    uint64_t target = index < timeline->first ? timeline->first : index;
    target = target > timeline->last ? timeline->last : target;
    uint64_t shown = timeline->index;
    if (shown == target)
        return;
    if (!is_on_the_way(timeline, target)) {
        cursor_drop_ahead(cursor);
        recording_stream_go_to_run(cursor->stream, target);
        timeline->index = NO_FRAME;
    }
    /* The target itself may be a frame that is repeated or damaged, and is not played. */
    for (bool has_moved = false; !(has_moved && signals_stop_was_asked()); has_moved = true) {
        recording_stream_skip_to(cursor->stream, first_needed(timeline, target));
        bool may_stop = has_moved && pipeline_has_baseline(cursor->pipeline);
        if (cursor_look_ahead(cursor) != PLAY_FRAME || (may_stop && cursor->ahead_index > target))
            break;
        suspend_history(timeline, target);
        show_ahead(timeline, false);
    }
    if (!cursor->pipeline->monitor->config.keeps_history)
        resume_history(timeline);
    /* The file may be gone. */
    if (timeline->index == NO_FRAME)
        timeline->index = shown;
    recording_stream_skip_to(cursor->stream, 0);
    timeline->shown_at = clock_monotonic();
}

double timeline_speed(const struct timeline *timeline)
{
    return speeds[timeline->speed_step];
}

static bool is_at_end(const struct timeline *timeline)
{
    const struct recording_cursor *cursor = timeline->cursor;
    return !cursor->ahead.frame || cursor->ahead_index > timeline->last;
}

/* Where nothing was recorded, one interval passes. */
static int64_t next_due(const struct timeline *timeline)
{
    const struct frame_read *ahead = &timeline->cursor->ahead;
    if (is_at_end(timeline))
        return timeline->shown_at + GROWTH_CHECK;
    int64_t gap = ahead->frame->time - timeline->cursor->pipeline->monitor->time;
    if (ahead->begins_run || ahead->missing || gap < 0 || gap > LONGEST_INTERVAL)
        gap = ahead->frame->interval < LONGEST_INTERVAL ? ahead->frame->interval : LONGEST_INTERVAL;
    return timeline->shown_at + (int64_t)((double)gap / timeline_speed(timeline));
}

static enum input_status open_first_frame(struct timeline *timeline)
{
    /* A run's first frame has no rates. */
    timeline_go_to(timeline, timeline->first ? timeline->first : 1);
    if (pipeline_has_baseline(timeline->cursor->pipeline))
        return INPUT_ADVANCED;
    log_error("no frame of this recording can be read");
    return INPUT_FAILED;
}

enum input_status timeline_advance(struct timeline *timeline)
{
    if (!pipeline_has_baseline(timeline->cursor->pipeline))
        return open_first_frame(timeline);
    if (!timeline->is_playing)
        return INPUT_WAITS;
    cursor_look_ahead(timeline->cursor);
    int64_t now = clock_monotonic();
    int64_t due = next_due(timeline);
    if (now < due)
        return INPUT_WAITS;
    timeline->shown_at = due > now - LONGEST_LAG ? due : now - LONGEST_LAG;
    if (!is_at_end(timeline)) {
        show_ahead(timeline, true);
        return INPUT_ADVANCED;
    }
    if (timeline->is_open_ended && recording_stream_grow(timeline->cursor->stream))
        find_end(timeline);
    else
        timeline->is_playing = timeline->is_open_ended && catalog_is_growing(timeline->catalog);
    return INPUT_ADVANCED;
}

int timeline_timeout_ms(const struct timeline *timeline)
{
    if (timeline->index == NO_FRAME)
        return 0;
    if (!timeline->is_playing)
        return -1;
    if (!timeline->cursor->ahead.frame && !timeline->cursor->has_ended)
        return 0;
    int64_t left = next_due(timeline) - clock_monotonic();
    return left > 0 ? (int)(left / MILLISECOND) + 1 : 0;
}

void timeline_toggle_playing(struct timeline *timeline)
{
    timeline->is_playing = !timeline->is_playing;
    timeline->shown_at = clock_monotonic();
}

void timeline_change_speed(struct timeline *timeline, bool faster)
{
    if (faster && timeline->speed_step + 1 < COUNT_OF(speeds))
        timeline->speed_step++;
    if (!faster && timeline->speed_step > 0)
        timeline->speed_step--;
    timeline->shown_at = clock_monotonic();
}

void timeline_keep_mark(struct timeline *timeline, const char *name)
{
    size_t at = 0;
    while (at < timeline->mark_count && strcmp(timeline->marks[at].name, name) != 0)
        at++;
    if (at == MAX_MARKS)
        at = 0;
    /* The newest goes last, so that it is set last where two share a frame. */
    if (at < timeline->mark_count)
        memmove(&timeline->marks[at], &timeline->marks[at + 1],
                (--timeline->mark_count - at) * sizeof timeline->marks[0]);
    struct placed_mark *mark = &timeline->marks[timeline->mark_count++];
    mark->index = timeline->index;
    text_copy(mark->name, sizeof mark->name, name);
}

struct moment timeline_find(const struct timeline *timeline, uint32_t notes, bool forward)
{
    struct moment found = catalog_find_note(timeline->catalog, timeline->index, notes, forward);
    for (size_t i = 0; (notes & NOTE_MARK) && i < timeline->mark_count; i++) {
        uint64_t index = timeline->marks[i].index;
        bool is_nearer =
            found.index == NO_FRAME || (forward ? index < found.index : index > found.index);
        if (is_nearer && (forward ? index > timeline->index : index < timeline->index))
            found = (struct moment){.index = index, .notes = NOTE_MARK};
    }
    if (found.index < timeline->first || found.index > timeline->last)
        found.index = NO_FRAME;
    return found;
}
