#include "ui/control.h"

#include <stdlib.h>

#include "ui/files.h"
#include "ui/panes/registry.h"
#include "ui/preferences.h"
#include "ui/prompt.h"
#include "ui/timeline_keys.h"
#include "util/alloc.h"

enum { WHEEL_ROWS = 3, HELP_PAGE = 10, TAB_COUNT = PANE_DETAILS };

static void show_pane(struct view *view, enum pane_id pane)
{
    if (panes[view->pane]->number)
        view->covered_pane = view->pane;
    if (pane == PANE_LOSS && view->pane == PANE_DEVICES)
        loss_lead_to_worst(view);
    view->pane = pane;
}

static void show_numbered_pane(struct view *view, int number)
{
    for (enum pane_id id = 0; id < PANE_COUNT; id++)
        if (panes[id]->number == (number ? number : 10))
            show_pane(view, id);
}

static void step_pane(struct view *view, unsigned steps)
{
    enum pane_id from = panes[view->pane]->number ? view->pane : view->covered_pane;
    do
        from = (from + steps) % TAB_COUNT;
    while (!pane_has_tab(view, from));
    show_pane(view, from);
}

static void step_baseline(struct view *view, bool forward)
{
    size_t count = view->from.monitor->mark_count;
    view->from.mark = (view->from.mark + (forward ? 1 : count - 1)) % count;
    if (count == 1)
        view_notify(view, ROLE_PLAIN, "There is only one baseline; r and m add others.");
}

static void step_interval(struct view *view, bool longer)
{
    static const int milliseconds[] = {50,   100,   250,   500,   1000,  2000,
                                       5000, 10000, 30000, 60000, 300000};
    for (size_t i = 0; i < COUNT_OF(milliseconds); i++) {
        int64_t step = milliseconds[longer ? i : COUNT_OF(milliseconds) - 1 - i] * MILLISECOND;
        if (longer ? step > view->interval : step < view->interval) {
            view->interval = step;
            input_set_interval(view->run->input, step);
            return;
        }
    }
}

static void step_sample(struct view *view, bool longer)
{
    static const int microseconds[] = {100, 1000, 10000, 100000};
    int64_t now = view->sample && view->sample < view->interval ? view->sample : view->interval;
    int64_t chosen = longer ? 0 : view->sample;
    for (size_t i = 0; i < COUNT_OF(microseconds); i++) {
        int64_t step = microseconds[longer ? COUNT_OF(microseconds) - 1 - i : i] * MICROSECOND;
        if (step < view->interval && (longer ? step > now : step < now))
            chosen = step;
    }
    view->sample = chosen;
    input_set_sampling(view->run->input, view->sample, view->burst_threshold);
}

/* Timing costs something, so it is on only while it is asked for. */
static void follow_profile(const struct view *view)
{
    input_set_profiling(view->run->input,
                        view->pane == PANE_PROFILE || view->run->options->profile);
}

static void toggle_pause(struct view *view)
{
    struct monitor *was_paused = view->paused;
    view->paused = was_paused ? NULL : monitor_clone(view->run->pipeline.monitor);
    monitor_free(was_paused);
    struct episodes *still = &view->paused_episodes;
    free(still->list);
    *still = view->run->pipeline.journal->growth.episodes;
    still->list = xmemdup(still->list, still->count * sizeof *still->list);
    view_catch_up(view);
}

static void toggle(struct view *view, bool *setting)
{
    *setting = !*setting;
    view_forget_widths(view);
}

static void show_episodes(struct view *view, bool shows)
{
    view->shows_episodes = shows;
    view->tables[PANE_LOSS] = (struct table){0};
    show_pane(view, PANE_LOSS);
}

static void open_row(struct view *view)
{
    const struct table *table = &view->tables[view->pane];
    if (!panes[view->pane]->number) {
        show_pane(view, view->covered_pane);
    } else if (view->pane == PANE_LOSS && view->shows_episodes) {
        if (table->row_count)
            timeline_show_frame(view, view->episode_position);
        show_episodes(view, false);
    } else if (view->pane == PANE_LOSS) {
        view->loss_in_full = !view->loss_in_full && table->row_count;
    } else if (table->row_count && view->pane == PANE_DEVICES && view->fold_of_tree_row.key) {
        devices_toggle_fold(view);
    } else if (table->row_count && view->pane == PANE_DEVICES) {
        show_pane(view, view->pane_of_tree_row);
    } else if (table->row_count && view->pane != PANE_EVENTS && view->pane != PANE_BURSTS) {
        view->details_key = table->cursor_key;
        show_pane(view, PANE_DETAILS);
    }
}

static void go_back(struct view *view)
{
    enum filter_slot slot = panes[view->pane]->filter;
    if (!panes[view->pane]->number)
        show_pane(view, view->covered_pane);
    else if (view->pane == PANE_LOSS && view->shows_episodes)
        show_episodes(view, false);
    else if (view->pane == PANE_LOSS && view->loss_in_full)
        view->loss_in_full = false;
    else if (panes[view->pane]->has_table && filter_text(view->filters[slot])[0])
        view_set_filter(view, slot, NULL);
    else if (view_device_count(view) > 1)
        show_pane(view, PANE_DEVICES);
}

static void ask_for_reasons(struct view *view)
{
    struct error error;
    if (input_add_reasons(view->run->input, &error))
        view_notify(view, ROLE_WARN, "%s", error.text);
    else
        view_notify(view, ROLE_PLAIN, "Drops now have reasons and flows; r counts all from here.");
}

static void start_filter(struct view *view)
{
    if (!panes[view->pane]->has_table || view->pane == PANE_LOSS)
        show_pane(view, PANE_COUNTERS);
    prompt_for_filter(view);
}

static void move(struct view *view, enum action action)
{
    static const int help_lines[ACTION_COUNT] = {
        [ACTION_UP] = -1,
        [ACTION_DOWN] = 1,
        [ACTION_PAGE_UP] = -HELP_PAGE,
        [ACTION_PAGE_DOWN] = HELP_PAGE,
        [ACTION_FIRST] = -INT16_MAX,
        [ACTION_LAST] = INT16_MAX,
    };
    if (view->pane == PANE_HELP)
        view->help_top += help_lines[action];
    else if (panes[view->pane]->has_table)
        table_act(&view->tables[view->pane], action);
}

static void act(struct view *view, enum action action, int argument)
{
    if (!view_allows(view, action)) {
        view_refuse(view, action);
        return;
    }
    if (timeline_act(view, action))
        return;
    switch (action) {
    case ACTION_RESET:
        input_mark(view->run->input, RESET_MARK);
        view_catch_up(view);
        break;
    case ACTION_MARK:
        prompt_for_mark(view);
        break;
    case ACTION_PREVIOUS_BASELINE:
    case ACTION_NEXT_BASELINE:
        step_baseline(view, action == ACTION_NEXT_BASELINE);
        break;
    case ACTION_SNAPSHOT:
        files_save_snapshot(view);
        break;
    case ACTION_DOCUMENT:
        files_save_document(view);
        break;
    case ACTION_EPISODES:
        show_episodes(view, !view->shows_episodes || view->pane != PANE_LOSS);
        break;
    case ACTION_LOG:
        files_toggle_logging(view);
        break;
    case ACTION_PAUSE:
        toggle_pause(view);
        break;
    case ACTION_SLOWER:
    case ACTION_FASTER:
        step_interval(view, action == ACTION_SLOWER);
        break;
    case ACTION_SAMPLE_FASTER:
    case ACTION_SAMPLE_SLOWER:
        step_sample(view, action == ACTION_SAMPLE_SLOWER);
        break;
    case ACTION_THRESHOLD:
        prompt_for_threshold(view);
        break;
    case ACTION_GO_TO:
        prompt_for_time(view);
        break;
    case ACTION_REASONS:
        ask_for_reasons(view);
        break;
    case ACTION_PROFILE:
        show_pane(view, view->pane == PANE_PROFILE ? view->covered_pane : PANE_PROFILE);
        break;
    case ACTION_FILTER:
        start_filter(view);
        break;
    case ACTION_IDLE:
        toggle(view, &view->show_idle);
        break;
    case ACTION_HEAT_MAP:
        view->flips_heat_map[view->pane] = !view->flips_heat_map[view->pane];
        break;
    case ACTION_GROUP:
        view->grouping = (view->grouping + 1) % GROUPING_COUNT;
        show_pane(view, PANE_DEVICES);
        break;
    case ACTION_EXPAND:
        toggle(view, &view->every_queue);
        show_pane(view, PANE_DEVICES);
        break;
    case ACTION_UNITS:
        toggle(view, &view->units.bytes);
        break;
    case ACTION_WIRE:
        toggle(view, &view->wire);
        break;
    case ACTION_EXACT:
        toggle(view, &view->units.exact);
        break;
    case ACTION_SAVE_VIEW:
        preferences_save(view);
        break;
    case ACTION_PANE:
        show_numbered_pane(view, argument);
        break;
    case ACTION_HARDWARE:
        show_pane(view, PANE_HARDWARE);
        break;
    case ACTION_NEXT_PANE:
    case ACTION_PREVIOUS_PANE:
        step_pane(view, action == ACTION_NEXT_PANE ? 1 : TAB_COUNT - 1);
        break;
    case ACTION_OPEN:
        open_row(view);
        break;
    case ACTION_BACK:
        go_back(view);
        break;
    case ACTION_REDRAW:
        terminal_refit();
        break;
    case ACTION_HELP:
        show_pane(view, view->pane == PANE_HELP ? view->covered_pane : PANE_HELP);
        break;
    case ACTION_QUIT:
        view->quitting = true;
        break;
    default:
        move(view, action);
    }
}

static void click(struct view *view, int y, int x)
{
    for (size_t i = 0; i < view->hotspot_count; i++) {
        const struct hotspot *spot = &view->hotspots[i];
        if (y == spot->place.y && x >= spot->place.x && x < spot->place.end) {
            act(view, spot->action, spot->argument);
            return;
        }
    }
    if (!timeline_click(view, y, x) && panes[view->pane]->has_table &&
        table_click(&view->tables[view->pane], y, x))
        open_row(view);
}

void control_take_event(struct view *view, const struct key_event *event)
{
    view->notice.until = 0;
    if (event->type == MOUSE_WHEEL && view->pane == PANE_HELP)
        view->help_top += event->turn * WHEEL_ROWS;
    else if (event->type == MOUSE_WHEEL)
        table_scroll(&view->tables[view->pane], event->turn * WHEEL_ROWS);
    else if (event->type == MOUSE_CLICK && !view->prompt.kind)
        click(view, event->y, event->x);
    else if (event->type == KEY_PRESS && !(view->prompt.kind && prompt_key(view, event->key)))
        act(view, action_of_key(event->key), event->key - '0');
    follow_profile(view);
}
