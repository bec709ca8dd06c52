#include "ui/view/view.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NOTICE_TIME (6 * SECOND)

void view_free(struct view *view)
{
    canvas_free(&view->canvas);
    tree_cache_free(view->tree);
    loss_cache_free(view->losses);
    monitor_free(view->paused);
    free(view->paused_episodes.list);
    episode_scan_free(&view->scan);
    for (size_t slot = 0; slot < FILTER_SLOTS; slot++)
        filter_free(view->filters[slot]);
}

bool view_input_has(const struct view *view, unsigned abilities)
{
    return input_has(view->run->input, abilities);
}

bool view_awaits_reading(const struct view *view)
{
    return !view_input_has(view, COMES_AT_ONCE) &&
           monitor_elapsed(view->from.monitor, view->from.mark) == 0;
}

bool view_has_rates(const struct view *view)
{
    const struct monitor *monitor = view->from.monitor;
    return !view_input_has(view, COMES_AT_ONCE) ||
           (!monitor->is_untimed && monitor->ticks_taken > 0);
}

bool view_allows(const struct view *view, enum action action)
{
    /* Any one of the abilities will do. */
    static const unsigned needs[ACTION_COUNT] = {
        [ACTION_RESET] = CAN_MARK,
        [ACTION_MARK] = CAN_MARK,
        [ACTION_LOG] = CAN_LOG,
        [ACTION_PAUSE] = CAN_PAUSE,
        [ACTION_SLOWER] = CAN_SET_INTERVAL | CAN_SEEK,
        [ACTION_FASTER] = CAN_SET_INTERVAL | CAN_SEEK,
        [ACTION_SAMPLE_FASTER] = CAN_SET_INTERVAL,
        [ACTION_SAMPLE_SLOWER] = CAN_SET_INTERVAL,
        [ACTION_THRESHOLD] = CAN_SET_INTERVAL,
        [ACTION_REASONS] = CAN_SET_INTERVAL,
    };
    unsigned needed = action >= ACTION_STEP_BACK ? CAN_SEEK : needs[action];
    return !needed || view_input_has(view, needed);
}

void view_refuse(struct view *view, enum action action)
{
    if (action >= ACTION_STEP_BACK)
        view_notify(view, ROLE_PLAIN, "That key is for a recording in a file.");
    else
        view_notify(view, ROLE_PLAIN, "That key is for live devices, not %s.",
                    view->run->input->ops->name);
}

struct action_spec view_action(const struct view *view, enum action action)
{
    return view_input_has(view, CAN_SEEK) ? action_on_timeline(action) : action_specs[action];
}

const struct device_state *view_namespace(const struct view *view)
{
    uint32_t id = view->device ? view->device->device->netns_id : 0;
    return monitor_device_state(view->from.monitor, id ? id : NO_DEVICE);
}

size_t view_device_count(const struct view *view)
{
    const struct device_list *devices = view->from.monitor->devices;
    size_t count = devices->count;
    for (size_t i = 0; view->from.monitor->has_namespaces && i < devices->count; i++)
        count -= device_is_namespace(&devices->devices[i]);
    return count;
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
    const struct device_state *replacement = NULL;
    if (view->device && view->device->removed)
        replacement = monitor_link_named(monitor, view->device->netns, view->device->device->name);
    for (size_t i = 0; !view->device && !replacement && i < monitor->device_state_count; i++)
        if (device_state_is_live_device(&monitor->device_states[i]))
            replacement = &monitor->device_states[i];
    if (replacement)
        view_select_device(view, replacement->device->id);
}

/* Panes say in place what is wrong with a source, and events of other devices belong to the list.
 */
static bool is_announced(const struct view *view, const struct event *event)
{
    if (view->pane == PANE_DEVICES)
        return true;
    return event->type != EVENT_SOURCE &&
           (!event->device[0] || !view->device ||
            (strcmp(event->device, view->device->device->name) == 0 &&
             strcmp(event->netns, view->device->netns) == 0));
}

enum role role_of_event(const struct event *event)
{
    if (event->type == EVENT_LOG || event->type == EVENT_REMOVED)
        return ROLE_BAD;
    return event->type == EVENT_MARK ? ROLE_GOOD : ROLE_WARN;
}

/* Of several new events the most serious is announced, and among equals the latest. */
static void announce_events(struct view *view)
{
    const struct event_list *events = &view->run->pipeline.monitor->events;
    uint64_t total = events->forgotten + events->count;
    uint64_t fresh = total - view->events_seen;
    const struct event *chosen = NULL;
    for (size_t i = fresh < events->count ? events->count - (size_t)fresh : 0; i < events->count;
         i++)
        if (is_announced(view, &events->events[i]) &&
            (!chosen || role_of_event(&events->events[i]) >= role_of_event(chosen)))
            chosen = &events->events[i];
    view->events_seen = total;
    if (chosen)
        view_notify(view, role_of_event(chosen), "%s", event_line(chosen).text);
}

void view_catch_up(struct view *view)
{
    const struct monitor *live = view->run->pipeline.monitor;
    if (view->run->pipeline.monitors_made != view->monitors_seen) {
        view->monitors_seen = view->run->pipeline.monitors_made;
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
    if (shown != view->from.monitor || !view_input_has(view, FOLLOWS_CLOCK)) {
        tree_cache_forget(view->tree);
        loss_cache_forget(view->losses);
    }
    view->from.monitor = shown;
    if (view_input_has(view, KNOWS_ORIGIN)) {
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
