#include "ui/view/view.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define NOTICE_TIME (6 * SECOND)

void view_free(struct view *view)
{
    canvas_free(&view->canvas);
    tree_cache_free(view->tree);
    loss_cache_free(view->losses);
    monitor_free(view->paused);
    for (size_t slot = 0; slot < FILTER_SLOTS; slot++)
        filter_free(view->filters[slot]);
}

bool view_awaits_reading(const struct view *view)
{
    return !view->run->replay && monitor_elapsed(view->from.monitor, view->from.mark) == 0;
}

bool view_has_rates(const struct view *view)
{
    const struct monitor *monitor = view->from.monitor;
    return !view->run->replay || (!monitor->is_untimed && monitor->ticks_taken > 0);
}

const char *view_refusal(const struct view *view, enum action action)
{
    enum { DUMPS = 1, PIPES = 2, TIMELINES = 4, ALL = 7 };
    static const unsigned refused_by[ACTION_COUNT] = {
        [ACTION_RESET] = DUMPS,           [ACTION_MARK] = DUMPS,
        [ACTION_LOG] = DUMPS | TIMELINES, [ACTION_PAUSE] = DUMPS,
        [ACTION_SLOWER] = DUMPS | PIPES,  [ACTION_FASTER] = DUMPS | PIPES,
        [ACTION_SAMPLE_FASTER] = ALL,     [ACTION_SAMPLE_SLOWER] = ALL,
        [ACTION_THRESHOLD] = ALL,
    };
    const struct run *run = view->run;
    if (action >= ACTION_STEP_BACK && !run_timeline(run))
        return "That key is for a recording in a file.";
    if (run->replay && (refused_by[action] & DUMPS))
        return "That key is for live devices, not saved dumps.";
    if (run->player && (refused_by[action] & (run_timeline(run) ? TIMELINES : PIPES)))
        return "That key is for live devices, not recordings.";
    return NULL;
}

struct action_spec view_action(const struct view *view, enum action action)
{
    return run_timeline(view->run) ? action_on_timeline(action) : action_specs[action];
}

bool view_allows(const struct view *view, enum action action)
{
    return !view_refusal(view, action);
}

size_t view_device_count(const struct view *view)
{
    return view->from.monitor->devices->count;
}

void view_select_device(struct view *view, uint32_t id)
{
    view->device_id = id;
    view->device = monitor_device_state(view->from.monitor, id);
}

static void follow_device(struct view *view)
{
    const struct monitor *monitor = view->from.monitor;
    view_select_device(view, view->device_id);
    const struct device_state *heir = NULL;
    if (view->device && view->device->removed)
        heir = monitor_device_state_named(monitor, view->device->device.name);
    for (size_t i = 0; !view->device && !heir && i < monitor->device_state_count; i++)
        if (device_state_is_live_device(&monitor->device_states[i]))
            heir = &monitor->device_states[i];
    if (heir)
        view_select_device(view, heir->device.id);
}

/* Panes say in place what is wrong with a source, and other devices are the list's business. */
static bool is_change(const struct view *view, const struct event *event)
{
    if (view->pane == PANE_DEVICES)
        return true;
    return event->type != EVENT_SOURCE && (!event->device[0] || !view->device ||
                                           strcmp(event->device, view->device->device.name) == 0);
}

enum role role_of_event(const struct event *event)
{
    if (event->type == EVENT_LOG || event->type == EVENT_REMOVED)
        return ROLE_BAD;
    return event->type == EVENT_MARK ? ROLE_GOOD : ROLE_WARN;
}

/* A burst of events is announced by its gravest, and among those by the latest. */
static void announce_events(struct view *view)
{
    const struct event_list *events = &view->run->monitor->events;
    uint64_t total = events->forgotten + events->count;
    uint64_t fresh = total - view->events_seen;
    const struct event *chosen = NULL;
    for (size_t i = fresh < events->count ? events->count - (size_t)fresh : 0; i < events->count;
         i++)
        if (is_change(view, &events->events[i]) &&
            (!chosen || role_of_event(&events->events[i]) >= role_of_event(chosen)))
            chosen = &events->events[i];
    view->events_seen = total;
    if (chosen)
        view_notify(view, role_of_event(chosen), "%s", event_line(chosen).text);
}

void view_catch_up(struct view *view)
{
    const struct monitor *live = view->run->monitor;
    if (view->run->monitors_made != view->monitors_seen) {
        view->monitors_seen = view->run->monitors_made;
        view->marks_seen = view->events_seen = 0;
    }
    /* A new baseline is what the user wants to see, and a paused display does not have it. */
    if (live->marks_made != view->marks_seen) {
        view->marks_seen = live->marks_made;
        view->from.mark = live->newest_mark;
        monitor_free(view->paused);
        view->paused = NULL;
    }
    const struct monitor *shown = view->paused ? view->paused : live;
    /* A replay may have built its monitor anew, at the same address. */
    if (shown != view->from.monitor || view->run->options->replay) {
        tree_cache_forget(view->tree);
        loss_cache_forget(view->losses);
    }
    view->from.monitor = shown;
    if (view->run->player) {
        view->interval = shown->interval;
        view->sample = shown->sampling.period;
        view->burst_threshold = shown->sampling.burst_threshold;
    }
    follow_device(view);
    announce_events(view);
}

void view_forget_widths(struct view *view)
{
    for (enum pane_id id = 0; id < PANE_COUNT; id++)
        table_forget_widths(&view->tables[id]);
}

void view_set_filter(struct view *view, enum filter_slot slot, struct filter *filter)
{
    filter_free(view->filters[slot]);
    view->filters[slot] = filter;
}

void view_notify(struct view *view, enum role role, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(view->notice.message.text, sizeof view->notice.message.text, format, arguments);
    va_end(arguments);
    view->notice.role = role;
    view->notice.until = clock_monotonic() + NOTICE_TIME;
}
