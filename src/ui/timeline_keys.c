#include "ui/timeline_keys.h"

#include "run/timeline.h"
#include "ui/timeline_bar.h"

static void announce_damage(struct view *view, int64_t since)
{
    const struct event_list *events = &view->run->pipeline.monitor->events;
    for (size_t i = 0; i < events->count; i++)
        if (events->events[i].type == EVENT_REPLAY && events->events[i].wall >= since)
            view_notify(view, ROLE_WARN, "%s", events->events[i].message);
}

/* Keeps to the baseline that was chosen, and of all that happened on the way tells only of damage.
 */
static void go_to(struct view *view, uint64_t index)
{
    const struct monitor *monitor = view->from.monitor;
    const struct mark chosen = monitor->marks[view->from.mark];
    bool follows_newest = view->from.mark == monitor->newest_mark;
    int64_t left_at = monitor->wall;
    timeline_go_to(view->run->input->timeline, index);
    monitor = view->run->pipeline.monitor;
    view->events_seen = monitor->events.forgotten + monitor->events.count;
    view->monitors_seen = view->run->pipeline.monitors_made;
    view->marks_seen = monitor->marks_made;
    int found = follows_newest ? NO_MARK : monitor_find_mark(monitor, chosen.name);
    view->from.mark = found == NO_MARK ? monitor->newest_mark : (size_t)found;
    view_catch_up(view);
    announce_damage(view, left_at);
}

int timeline_go_to_typed(struct view *view, const char *text, struct error *error)
{
    const struct timeline *timeline = view->run->input->timeline;
    int64_t now = view->from.monitor->wall;
    struct time_spec spec;
    if (now == NO_WALL_TIME || timeline->first_wall == NO_WALL_TIME ||
        timeline->last_wall == NO_WALL_TIME)
        return FAIL(error, "this recording has no dates");
    if (time_spec_parse(text, &spec, error))
        return -1;
    const struct catalog *catalog = timeline->catalog;
    int64_t first = catalog_steady_time(catalog, timeline->first, timeline->first_wall);
    int64_t last = catalog_steady_time(catalog, timeline->last, timeline->last_wall);
    now = catalog_steady_time(catalog, timeline->index, now);
    int64_t time = spec.kind == TIME_OF_DAY ? catalog_resolve_time(catalog, spec, first, last)
                                            : catalog_resolve_time(catalog, spec, now, now);
    /* Frames come a little late or early, and a minute on should not be a frame more. */
    if (spec.kind == TIME_AFTER || spec.kind == TIME_BEFORE)
        time -= view->from.monitor->interval / 2;
    go_to(view, catalog_find_time(catalog, time).index);
    if (time > last || time < first - SECOND)
        view_notify(view, ROLE_WARN, "That is %s of the recording.",
                    time > last ? "after the end" : "before the start");
    return 0;
}

void timeline_show_frame(struct view *view, uint64_t index)
{
    struct timeline *timeline = view->run->input->timeline;
    if (!timeline)
        return;
    timeline->is_playing = false;
    go_to(view, index);
}

static void jump(struct view *view, uint32_t notes, const char *name, bool forward)
{
    const struct timeline *timeline = view->run->input->timeline;
    if (notes == NOTE_LOSS)
        episode_scan_finish(&view->scan, view->run);
    uint64_t index = notes == NOTE_LOSS && view->scan.has_ended
                         ? episode_scan_find(&view->scan, timeline->index, forward)
                         : timeline_find(timeline, notes, forward).index;
    if (index == NO_FRAME)
        view_notify(view, ROLE_PLAIN, "There is no %s %s.", forward ? "later" : "earlier", name);
    else
        timeline_show_frame(view, index);
}

static void step(struct view *view, bool forward)
{
    struct timeline *timeline = view->run->input->timeline;
    timeline->is_playing = false;
    if (timeline->index == (forward ? timeline->last : timeline->first))
        view_notify(view, ROLE_PLAIN, "This is the %s of the recording.",
                    forward ? "end" : "start");
    else
        go_to(view, forward ? timeline->index + 1 : timeline->index - 1);
}

bool timeline_act(struct view *view, enum action action)
{
    struct timeline *timeline = view->run->input->timeline;
    if (!timeline)
        return false;
    switch (action) {
    case ACTION_PAUSE:
        timeline_toggle_playing(timeline);
        break;
    case ACTION_SLOWER:
    case ACTION_FASTER:
        /* The key for a longer interval is +. */
        timeline_change_speed(timeline, action == ACTION_SLOWER);
        break;
    case ACTION_STEP_BACK:
    case ACTION_STEP_ON:
        step(view, action == ACTION_STEP_ON);
        break;
    case ACTION_NEXT_LOSS:
    case ACTION_PREVIOUS_LOSS:
        jump(view, NOTE_LOSS, "loss", action == ACTION_NEXT_LOSS);
        break;
    case ACTION_NEXT_BURST:
    case ACTION_PREVIOUS_BURST:
        jump(view, NOTE_BURST, "burst", action == ACTION_NEXT_BURST);
        break;
    case ACTION_NEXT_MARK:
    case ACTION_PREVIOUS_MARK:
        jump(view, NOTE_MARK, "mark", action == ACTION_NEXT_MARK);
        break;
    default:
        return false;
    }
    return true;
}

bool timeline_click(struct view *view, int y, int x)
{
    const struct timeline *timeline = view->run->input->timeline;
    struct pen bar = view->timeline_bar;
    if (!timeline || y != bar.y || x < bar.x || x >= bar.end)
        return false;
    go_to(view, timeline_bar_index(timeline, x - bar.x, bar.end - bar.x));
    return true;
}
