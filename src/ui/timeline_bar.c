#include "ui/timeline_bar.h"

#include <stdlib.h>

#include "run/timeline.h"
#include "util/alloc.h"

enum { STATE_WIDTH = 15, WIDE_ENOUGH_FOR_DATES = 100 };

/* The most serious first. */
static const struct {
    uint32_t note;
    enum role role;
    const char *sign;
} signs[] = {
    {NOTE_LOSS, ROLE_BAD, "!"}, {NOTE_BURST, ROLE_WARN, "^"}, {NOTE_MARK, ROLE_ACCENT, "|"}};

uint64_t timeline_bar_index(const struct timeline *timeline, int column, int width)
{
    uint64_t steps = width > 1 ? (uint64_t)width - 1 : 1;
    return timeline->first +
           ((timeline->last - timeline->first) * (uint64_t)column + steps / 2) / steps;
}

static int column_of(const struct timeline *timeline, uint64_t index, int width)
{
    uint64_t length = timeline->last - timeline->first;
    if (index <= timeline->first || index >= timeline->last)
        return index < timeline->last ? 0 : width - 1;
    return (int)(((index - timeline->first) * (uint64_t)(width - 1) + length / 2) / length);
}

static void place_note(const struct timeline *timeline, uint32_t *columns, int width,
                       uint64_t index, uint32_t note)
{
    if (index >= timeline->first && index <= timeline->last)
        columns[column_of(timeline, index, width)] |= note;
}

static uint32_t *find_notes(const struct timeline *timeline, int width)
{
    uint32_t *columns = xcalloc((size_t)width, sizeof *columns);
    const struct catalog *catalog = timeline->catalog;
    for (const struct segment *segment = catalog->segments;
         segment < catalog->segments + catalog->segment_count; segment++)
        for (unsigned kind = 0; kind < NOTE_KINDS; kind++)
            for (uint32_t part = 0; part < NOTE_PARTS; part++)
                if (segment->noted_parts[kind] >> part & 1)
                    place_note(timeline, columns, width,
                               segment->first_index + (uint64_t)part * segment->frames_per_part,
                               1U << kind);
    for (size_t i = 0; i < timeline->mark_count; i++)
        place_note(timeline, columns, width, timeline->marks[i].index, NOTE_MARK);
    return columns;
}

/* A recording notes any drop. Once the episodes are known, they take the place of those notes. */
static void place_episodes(const struct timeline *timeline, uint32_t *columns, int width,
                           const struct episode_listing *episodes)
{
    for (int column = 0; column < width; column++)
        columns[column] &= ~(uint32_t)NOTE_LOSS;
    for (size_t i = 0; i < episodes->count; i++)
        for (int column = column_of(timeline, episodes->list[i].first_position, width);
             column <= column_of(timeline, episodes->list[i].end.position, width); column++)
            columns[column] |= NOTE_LOSS;
}

static void draw_track(const struct timeline *timeline, const struct episode_scan *scan,
                       struct pen track)
{
    int width = pen_room(&track);
    const struct glyphs *glyphs = track.theme->glyphs;
    uint32_t *notes = find_notes(timeline, width);
    if (scan->has_ended)
        place_episodes(timeline, notes, width, &scan->episodes);
    int here = column_of(timeline, timeline->index, width);
    for (int column = 0; column < width; column++) {
        const char *glyph = glyphs->horizontal;
        enum role role = ROLE_FRAME;
        if (column < here) {
            glyph = glyphs->unicode ? "━" : "=";
            role = ROLE_ACCENT;
        }
        for (size_t i = COUNT_OF(signs); i-- > 0;) {
            glyph = notes[column] & signs[i].note ? signs[i].sign : glyph;
            role = notes[column] & signs[i].note ? signs[i].role : role;
        }
        if (column == here && !notes[column])
            pen_put(&track, ROLE_STRONG, glyphs->unicode ? "●" : "O");
        else
            pen_put(&track, column == here ? ROLE_CURSOR : role, glyph);
    }
    free(notes);
}

/* Seek summaries hold each counter's peak, and the peak of a sum cannot be told from those. */
static bool sums_lack_frames(const struct view *view, const struct timeline *timeline)
{
    const struct monitor *monitor = view->from.monitor;
    for (size_t i = 0; i < monitor->device_state_count; i++)
        if (monitor->device_states[i].sums.block)
            return monitor->marks[view->from.mark].time < timeline->summed_from;
    return false;
}

static const char *state_of(const struct timeline *timeline)
{
    if (timeline->index == timeline->last)
        return timeline->is_playing ? "following" : "end";
    return timeline->is_playing ? "playing" : "paused";
}

void timeline_bar_draw(struct view *view, struct area *area)
{
    const struct timeline *timeline = view->run->input->timeline;
    if (!timeline)
        return;
    struct pen line = area_line(area_take_bottom(area, 1), 0);
    bool has_dates = pen_room(&line) >= WIDE_ENOUGH_FOR_DATES;
    struct pen state = pen_take(&line, STATE_WIDTH + 1);
    pen_printf(&state, timeline->is_playing ? ROLE_GOOD : ROLE_STRONG, " %s", state_of(timeline));
    pen_printf(&state, ROLE_PLAIN, " %gx", timeline_speed(timeline));
    const char *format = has_dates ? " %Y-%m-%d %H:%M:%S " : " %H:%M:%S ";
    pen_put(&line, ROLE_DIM, format_local(timeline->first_wall, format).text);
    pen_put_right(&line, ROLE_DIM, format_local(timeline->last_wall, format).text);
    view->timeline_bar = line;
    draw_track(timeline, &view->scan, line);

    if (!sums_lack_frames(view, timeline))
        return;
    line = area_line(area_take_bottom(area, 1), 0);
    pen_printf(&line, ROLE_WARN,
               " Peaks and histograms of summed counters leave out all before %s.",
               format_local(timeline->summed_from_wall, "%H:%M:%S").text);
}
